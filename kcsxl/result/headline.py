"""How good a fit is and what to be careful of. The Summary, the terminal, the window and the JSON all present this."""

from dataclasses import dataclass

from kcsxl.messages import Message, RowCount, _, paragraph, short_list
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.result import cautions, key_figures, plans, words
from kcsxl.result.findings import Findings
from kcsxl.result.key_figures import Figure
from kcsxl.result.task_views import view_of
from kcsxl.training.metrics import ClassificationMetrics, Metrics
from kcsxl.training.tasks.classification import FEWEST_OF_A_CLASS

MOST_FIGURES = 4


@dataclass(frozen=True)
class Headline:
    title: str
    verdict: str
    has_failed: bool
    """Whether the verdict is a reason not to rely on the model."""
    solution: list[Figure]
    """λ, w0 and L, if the user set the problem and so came for them."""
    main_figure: Figure
    beside_the_main_figure: list[Figure]
    """Those without which the main figure would mislead."""
    spare_figures: list[Figure]
    """Those that fill any room that is left."""
    testing: str
    """Which rows the figures are from."""
    cautions: list[Message]
    """The worst comes first."""

    @property
    def figures(self) -> list[Figure]:
        """Those that are shown large."""
        beside = [figure for figure in self.beside_the_main_figure if not figure.is_small_print]
        return [*self.solution, self.main_figure, *beside, *self.spare_figures][:MOST_FIGURES]

    @property
    def small_print(self) -> str:
        """How the model was tested, and any figure that must be told but has no room among the large ones."""
        further = [figure for figure in self.beside_the_main_figure if figure not in self.figures]
        return paragraph([self.testing, *map(words.sentence, further)])

    def __str__(self) -> str:
        return paragraph([self.verdict, *map(words.sentence, self.figures), self.small_print])


def headline_of(findings: Findings) -> Headline:
    (main, *beside), spare = key_figures.figures(findings)
    failures, doubts = list(cautions.failures(findings)), list(cautions.doubts(findings))
    if failures:
        worst, *others = failures
        advice = [remedy if isinstance(remedy, Message) else Message(remedy) for remedy in worst.remedies]
        verdict, doubts = worst.cause(), [*advice, *others, *doubts]
    else:
        verdict = _result(findings)
    title = view_of(findings.head).title(findings.model.target)
    solution = key_figures.of_solution(findings) if key_figures.leads_with_solution(findings) else []
    return Headline(title, verdict, bool(failures), solution, main, beside, spare, _testing(findings), doubts)


def headlines_of(findings: Findings) -> dict[str, Headline]:
    """Return the headline of every target, by its name."""
    return {each.model.target: headline_of(each) for each in findings.each}


def title_of_all(findings: Findings) -> str:
    targets = [each.model.target for each in findings.each]
    return _("Predicting {names!q:4}", names=targets) if findings.others else view_of(findings.head).title(targets[0])


def testing_of_all(headlines: dict[str, Headline]) -> list[str]:
    """Return how the targets were tested. Of several, only the main figure is large, so the others are told here."""
    if len(headlines) == 1:
        return [headline.small_print for headline in headlines.values()]
    shared = {headline.testing for headline in headlines.values()}
    lines = list(shared) if len(shared) == 1 else []
    for target, headline in headlines.items():
        own = [headline.testing] * (len(shared) > 1) + list(map(words.sentence, headline.beside_the_main_figure))
        lines += [words.of_target(target, paragraph(own))] if own else []
    return lines


def verdict_of_all(findings: Findings, headlines: dict[str, Headline]) -> str:
    if not findings.others:
        return next(iter(headlines.values())).verdict
    if failed := [target for target, headline in headlines.items() if headline.has_failed]:
        return _("Do not rely on the predictions of {names!q:4}.", names=failed)
    if untested := [each.model.target for each in findings.each if not each.is_tested]:
        return _("The predictions of {names!q:4} were not tested.", names=untested)
    return _("Every target is predicted better than with no model.")


def cautions_of_all(findings: Findings, headlines: dict[str, Headline]) -> list[object]:
    """Return the cautions of every target and any plan, the worst first. One that is not for all names its target."""
    failed = [target for target, headline in headlines.items() if headline.has_failed]
    shared, own = words.shared_and_own({target: headlines[target].cautions for target in [*failed, *headlines]})
    verdicts = [
        words.of_target(short_list([target for target in failed if headlines[target].verdict == verdict], 8), verdict)
        for verdict in dict.fromkeys(headlines[target].verdict for target in failed if findings.others)
    ]
    of_plans = list(plans.cautions(findings))
    return [*verdicts, *own, *shared, *of_plans] if failed else [*of_plans, *shared, *own]


def _result(findings: Findings) -> str:
    """Return the verdict on a model that has not failed."""
    metrics = key_figures.main_metrics(findings)
    if metrics is None:
        outliers = findings.answers.classes == 0
        return _("{count:,} of {rows} stand out from the rest.", count=outliers.sum(), rows=RowCount(len(outliers)))
    if not findings.is_tested:
        return _result_in_training(findings, metrics)
    baseline = key_figures.baseline_of(metrics).figure
    if findings.between_levels:
        names, between = findings.between_levels
        return _(
            "The model is typically off by {error} at your values of {names!q:3}, and by about {between} between them.",
            error=words.amount(findings, metrics.error).text,
            names=names,
            between=words.amount(findings, between).text,
        )
    if not isinstance(metrics, ClassificationMetrics):
        return _(
            "The model is typically off by {error}, against {baseline} with no model.",
            error=words.amount(findings, metrics.error).text,
            baseline=words.amount(findings, baseline).text,
        )
    if key_figures.is_about_catching(findings, metrics):
        recall, flagged = map(words.percent, key_figures.recall_and_flagged(metrics))
        return _(
            "The model catches {recall} of {label!q} by flagging {flagged} of the rows.",
            recall=recall.text,
            label=metrics.classes[metrics.decision.focus],
            flagged=flagged.text,
        )
    return _(
        "The model is right {accuracy} of the time, against {baseline} with no model.",
        accuracy=words.percent(metrics.accuracy, 1).text,
        baseline=words.percent(baseline, 1).text,
    )


def _result_in_training(findings: Findings, metrics: Metrics) -> str:
    if isinstance(metrics, ClassificationMetrics):
        accuracy, rows = words.percent(metrics.accuracy).text, RowCount(metrics.rows)
        return _(
            "The model is right on {accuracy} of the {rows} that it learned from, but is untested.",
            accuracy=accuracy,
            rows=rows,
        )
    error = words.amount(findings, metrics.error).text
    return _("The model is typically off by {error} on the rows that it learned from, but is untested.", error=error)


def _testing(findings: Findings) -> str:
    if not findings.table.target:
        return _("With no labels, the model cannot be tested. Decisions lists the most unusual rows.")
    if not (validation := findings.fit.validation):
        if findings.test:
            return _("Tested on {rows} of {name!q}.", rows=RowCount(findings.test.rows), name=findings.test_name)
        return _why_untested(findings)
    held, splitter = validation.held_out, validation.splitter
    rows = RowCount(held.rows)
    if splitter.scheme == "time":
        line = _("Tested on {rows}, each later in {name!q} than the rows learned from.", rows=rows, name=splitter.by)
        is_by_series = held.series and key_figures.baseline_of(held).is_last_value
        return paragraph([line, _("Last time is taken for each {names!q}.", names=held.series) if is_by_series else ""])
    if splitter.scheme == "group":
        return _("Tested on {rows}, each of a {name!q} that the model had not seen.", rows=rows, name=splitter.by)
    if names := list(findings.for_new):
        return _("Tested on {rows}, each hidden from the model in turn, for a known {names!q}.", rows=rows, names=names)
    return _("Tested on {rows}, each hidden from the model in turn (cross-validation).", rows=rows)


def _why_untested(findings: Findings) -> str:
    if findings.fit.settings.values.folds == 0:
        return _("Not tested, because cross-validation is off.")
    if findings.head.classes:
        return _(
            "Not tested, because that needs {rows} different rows, with {each} each of two classes.",
            rows=FEWEST_ROWS,
            each=FEWEST_OF_A_CLASS,
        )
    return _("Not tested, because that needs {rows} different rows.", rows=FEWEST_ROWS)

"""The few figures that say how good a fit is, each beside what could be had with no model."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Label
from kcsxl.messages import RowCount, _
from kcsxl.result import words
from kcsxl.result.findings import Findings
from kcsxl.result.words import Shown
from kcsxl.training.metrics import ClassificationMetrics, Metrics, RegressionMetrics


class Figure(NamedTuple):
    name: str
    shown: Shown
    detail: str = ""
    baseline: str = ""
    is_small_print: bool = False
    """Whether it is for a case so rare that it would mislead as a large figure."""

    def __str__(self) -> str:
        remarks = "; ".join(filter(None, [self.detail, self.baseline]))
        return f"{self.name}: {self.shown.text}" + (f" ({remarks})" if remarks else "")


class Baseline(NamedTuple):
    """The best rule that needs no model."""

    name: str
    figure: float
    is_last_value: bool = False


def figures(findings: Findings) -> tuple[list[Figure], list[Figure]]:
    """Return the figures that must be told, the main one first, and then those that fill any room that is left."""
    metrics = main_metrics(findings)
    main, spare = _of_metrics(findings, metrics) if metrics else _of_outliers(findings)
    if metrics and not findings.is_tested:  # more figures for the training rows would only flatter
        spare = [] if leads_with_solution(findings) else of_solution(findings)
        main = [
            main[0]._replace(name=_("{figure} {condition}", figure=main[0].name, condition=_("in training"))),
            *main[1:],
        ]
    return [*main, *_between_levels(findings, main[0]), *_under_other_conditions(findings)], spare


def main_metrics(findings: Findings) -> Metrics | None:
    """Return the figures on held-out rows, or else on the test table, or else on the training rows."""
    return (findings.held_out or findings.test or findings.training) if findings.table.target else None


def leads_with_solution(findings: Findings) -> bool:
    """Return whether the user set the problem, as the textbook does, and so came for λ, w0 and L."""
    asked = findings.table.options
    return findings.fit.solves_the_dual and (bool(asked.textbook) or asked.gives_numbers)


def is_about_catching(findings: Findings, metrics: Metrics) -> bool:
    """Return whether one class's recall leads. Among many classes, it does so only if the user asked about it."""
    if not isinstance(metrics, ClassificationMetrics) or not metrics.catch.caught + metrics.catch.missed:
        return False
    if len(metrics.classes) == 2:
        return metrics.is_about_catching
    return any(map(findings.fit.settings.is_users, ("focus", "catch", "cutoff")))


def baseline_of(metrics: Metrics) -> Baseline:
    last, is_error = metrics.naive_figure, isinstance(metrics, RegressionMetrics)
    if last is not None and (last < metrics.baseline if is_error else last > metrics.baseline):
        return Baseline(_("Same as last time"), last, is_last_value=True)
    return Baseline(_("Always the mean") if is_error else _("Always the commonest class"), metrics.baseline)


def recall_and_flagged(metrics: ClassificationMetrics) -> tuple[float, float]:
    """Return the share of the class to catch that is caught, and the share of all rows that are flagged."""
    caught, missed, false_alarms, others = metrics.catch
    return caught / (caught + missed), (caught + false_alarms) / (caught + missed + others)


def _of_metrics(findings: Findings, metrics: Metrics) -> tuple[list[Figure], list[Figure]]:
    """Return the main figures of some answers, and the spare ones."""
    if isinstance(metrics, RegressionMetrics):
        rmse, *spare = _of_numbers(findings, metrics)
        return [rmse], spare
    assert isinstance(metrics, ClassificationMetrics)
    spare = []
    if metrics.auc is not None:
        spare.append(Figure("AUC", words.score(metrics.auc), _("1 is a perfect ranking"), _at_random(words.score(0.5))))
    if not is_about_catching(findings, metrics):
        return [_accuracy(metrics)], [*_by_class(metrics), *spare]
    caught, false_alarms, *precision = _of_catching(metrics)
    return [caught, false_alarms], [*precision, *([_accuracy(metrics)] if len(metrics.classes) > 2 else spare)]


def _beside(name: str, shown: Shown) -> str:
    return _("{target}: {text}", target=name, text=shown.text)


def _at_random(shown: Shown) -> str:
    return _beside(_("At random"), shown)


def _part_of_class(part: float, whole: float, label: Label) -> str:
    return _("{part:,.0f} of {whole:,.0f} {label!q}", part=part, whole=whole, label=label)


def _accuracy(metrics: ClassificationMetrics) -> Figure:
    baseline, confusion = baseline_of(metrics), metrics.confusion
    detail = _("{part:,.0f} of {whole:,.0f} right", part=confusion.trace(), whole=confusion.sum())
    beside = _beside(baseline.name, words.percent(baseline.figure, 1))
    return Figure(_("Accuracy"), words.percent(metrics.accuracy, 1), detail, beside)


def _by_class(metrics: ClassificationMetrics) -> list[Figure]:
    recalls = {index: recall for index, recall in enumerate(metrics.recall) if recall is not None}
    worst, confusion = min(recalls, key=recalls.__getitem__), metrics.confusion
    right, whole = confusion[worst, worst], confusion[worst].sum()
    counts = _("{part:,.0f} of {whole:,.0f} {label!q} found", part=right, whole=whole, label=metrics.classes[worst])
    chance = _at_random(words.percent(1 / len(recalls)))
    return [
        Figure(_("Balanced accuracy"), words.percent(metrics.balanced_accuracy), _("each class counts alike"), chance),
        Figure(_("Hardest class"), words.percent(recalls[worst]), counts, chance),
    ]


def _of_catching(metrics: ClassificationMetrics) -> list[Figure]:
    """Return the recall, the false alarms and, if any row is flagged, the precision.

    Flagging as many rows at random would catch the share that is flagged. Catching as many at random would raise
    false alarms at the rate of the recall.
    """
    (caught, missed, false_alarms, others), label = metrics.catch, metrics.classes[metrics.decision.focus]
    recall, flagged = map(words.percent, recall_and_flagged(metrics))
    found = [
        Figure(_("Share caught"), recall, _part_of_class(caught, caught + missed, label), _at_random(flagged)),
        Figure(
            _("False alarm rate"),
            words.percent(false_alarms / (others or 1)),
            _("{part:,.0f} of the other {whole:,.0f}", part=false_alarms, whole=others),
            _beside(_("To catch as many at random"), recall),
        ),
    ]
    if alarms := caught + false_alarms:
        detail = _("{part:,.0f} of {whole:,.0f} alarms are real", part=caught, whole=alarms)
        usual = words.percent((caught + missed) / (caught + missed + others))
        found.append(Figure(_("Precision"), words.percent(caught / alarms), detail, _at_random(usual)))
    return found


def _of_numbers(findings: Findings, metrics: RegressionMetrics) -> list[Figure]:
    baseline = baseline_of(metrics)
    mean = np.average(metrics.y, weights=metrics.weights) if metrics.mean is None else metrics.mean
    answers = metrics.last if baseline.is_last_value and metrics.last is not None else mean
    rival = replace(metrics, scores=np.broadcast_to(answers, metrics.y.shape)[:, None])

    def amounts(name: str, detail: str, own: float, theirs: float) -> Figure:
        return Figure(name, words.amount(findings, own), detail, _beside(baseline.name, words.amount(findings, theirs)))

    found = [amounts(_("Typical error"), "RMSE", metrics.rmse, rival.rmse)]
    if not findings.model.dated and metrics.percentage_error is not None and rival.percentage_error is not None:
        own, theirs = words.percent(metrics.percentage_error), words.percent(rival.percentage_error)
        found.append(Figure(_("Median error"), own, _("half the errors are smaller"), _beside(baseline.name, theirs)))
    if metrics.r2 is not None and rival.r2 is not None:
        beside = _beside(baseline.name, words.score(rival.r2))
        found.append(Figure("R²", words.score(metrics.r2), _("1 is a perfect fit"), beside))
    return [*found, amounts(_("Mean absolute error"), "MAE", metrics.mae, rival.mae)]


def _of_outliers(findings: Findings) -> tuple[list[Figure], list[Figure]]:
    answers, nu = findings.answers, findings.fit.parameters.numbers["nu"]
    count, rows = int((answers.classes == 0).sum()), len(answers.classes)

    def expected(shown: Shown) -> str:
        return _beside(_("Expected in healthy data"), shown)

    among = _("of {rows}", rows=RowCount(rows))
    outliers = Figure(_("Outliers"), words.count(count), among, expected(words.count(round(nu * rows))))
    spare = [Figure(_("Share flagged"), words.percent(count / rows), "", expected(words.percent(nu)))]
    if count and not np.isnan(findings.unusualness).all():
        worst = int(np.nanargmax(findings.unusualness))
        row = int(findings.table.rows[worst])
        columns = [reason.column for reason in findings.reasons[worst][:1]]
        detail = _("mainly in {names!q}", names=columns) if columns else ""
        spare.append(Figure(_("Most unusual row"), Shown(row, str(row), "0"), detail))
    return [outliers], [*spare, Figure(_("Rows checked"), words.count(rows))]


def of_solution(findings: Findings) -> list[Figure]:
    fit, model = findings.fit, findings.model
    among = _("of {rows} have λ ≠ 0", rows=RowCount(fit.trained_on.sum()))
    bounded = _("{count:,} at the bound C", count=fit.bounded_count) if math.isfinite(fit.bounds.min()) else ""
    found = [Figure(_("Support vectors"), words.count(fit.support_count), among, bounded)]
    if model.head.has_one_machine:
        found.append(Figure("w0", words.precise(model.w0), _("the constant in f(x)"), words.decision_rule(model.head)))
    return [*found, Figure("L", words.precise(model.objective), _("the dual objective"), words.status(model))]


def _between_levels(findings: Findings, main: Figure) -> list[Figure]:
    if not findings.between_levels:
        return []
    _names, rmse = findings.between_levels
    name = _("{figure} {condition}", figure=main.name, condition=_("between your values"))
    return [main._replace(name=name, shown=words.amount(findings, rmse), detail=_("an estimate"))]


def _under_other_conditions(findings: Findings) -> list[Figure]:
    """Return the main figure again: without the leaks, for new members, and on the test table."""
    conditions = []
    if without := findings.leaks.without_them:
        conditions.append((_("without {names!q:2}", names=findings.leaks.columns), without))
    conditions += [(_("for a new {name!q}", name=name), metrics) for name, metrics in findings.for_new.items()]
    if findings.test and findings.held_out:
        conditions.append((_("on {name!q}", name=findings.test_name), findings.test))
    lots, found = [column.name for column in findings.fit.data.lot_columns], []
    for_rare_members = [metrics for name, metrics in findings.for_new.items() if name not in lots]
    for condition, metrics in conditions:
        first, *further = _of_metrics(findings, metrics)[0]
        detail = _beside(further[0].name, further[0].shown) if further else first.detail
        name = _("{figure} {condition}", figure=first.name, condition=condition)
        is_rare = any(metrics is other for other in for_rare_members)
        found.append(first._replace(name=name, detail=detail, is_small_print=is_rare))
    return found

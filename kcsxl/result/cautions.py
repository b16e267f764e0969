"""What to be careful of in a fit, the worst first."""

from collections.abc import Iterator

import numpy as np

from kcsxl.columns import Label, label_text
from kcsxl.messages import Message, RowCount, _
from kcsxl.model.limits import is_extreme
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.result.findings import Findings
from kcsxl.result.key_figures import baseline_of, is_about_catching
from kcsxl.result.words import percent, reach_line
from kcsxl.training.metrics import FEW_TO_CATCH, ClassificationMetrics, Metrics, RegressionMetrics, wilson_interval
from kcsxl.training.splitting import among

_FEWEST_OF_A_SERIES = 8
_FEWEST_TO_TEST_A_CLASS = 10
_MOST_EXTREMES = 2


def failures(findings: Findings) -> Iterator[Message]:
    """Yield the reasons not to rely on the model at all. The first one becomes the verdict."""
    fit, held, test = findings.fit, findings.held_out, findings.test
    if fit.isolates_its_rows:
        advice = Message(
            "Each row reaches only {reach}.",
            "Give a smaller {--beta} or a larger {--radius}, or leave them out.",
            reach=reach_line(findings.model),
        )
        yield Message("The kernel is too narrow: the model has only memorised its rows.", advice)
    if not findings.table.target and fit.model.kernel.is_linear and abs(fit.model.w0) < 1e-9:
        yield Message(
            "The linear kernel cannot find outliers among rows that surround the origin.", "Use another kernel."
        )
    fails_everywhere = held and _is_no_better(findings, held)
    if held and fails_everywhere:
        yield _no_better_than_baseline(findings, held)
    lots = [column.name for column in fit.data.lot_columns]  # a new one among a few makes is too rare to warn of
    if names := [name for name, metrics in findings.for_new.items() if metrics.no_better and name in lots]:
        yield Message("For a new {names!q}, the model is no better than guessing.", names=names)
    if test and not fails_everywhere and len(test.y) >= FEWEST_ROWS and _is_no_better(findings, test):
        yield Message("On {name!q}, the model is no better than guessing.", name=findings.test_name)
    yield from _leaks(findings)


def doubts(findings: Findings) -> Iterator[Message]:
    """Yield the reasons to take the figures with care."""
    held = findings.held_out
    if not findings.table.target:
        share = percent(findings.fit.parameters.numbers["nu"], 0).text
        yield Message("An outlier need not be a fault: about {share} of healthy rows are flagged too.", share=share)
    elif not findings.is_tested:
        yield Message("These figures are for the training rows. The model may do much worse on new rows.")
    if (tested := held or findings.test) and tested.few:
        span = []
        if isinstance(tested, ClassificationMetrics):
            span = [Message("The true accuracy may be from {ends[0]:.0%} to {ends[1]:.0%}.", ends=tested.interval)]
        if tested.rows > 2 * len(tested.y):
            yield Message("Only {count} of the rows differ, so the figures are rough.", *span, count=len(tested.y))
        else:
            yield Message("Only {rows} could be tested, so the figures are rough.", *span, rows=RowCount(tested.rows))
    if (validation := findings.fit.validation) and (names := validation.interpolation.coarse_names):
        yield Message(
            "With only three values of {names!q:3}, the error between those values may be larger than stated.",
            "Confirm such a setting with a run.",
            names=names,
        )
    yield from _extreme_values(findings)
    if weak := _weak_series(findings):
        yield Message("For {weak!q:6}, the same as last time beats the model.", "Fit those rows apart.", weak=weak)
    if isinstance(held, ClassificationMetrics):
        yield from _about_classes(findings, held)


def _is_no_better(findings: Findings, metrics: Metrics) -> bool:
    """Return whether the figure that leads fails to beat its baseline. A good ranking cannot excuse an accuracy."""
    is_accuracy = isinstance(metrics, ClassificationMetrics) and not is_about_catching(findings, metrics)
    return metrics.no_better or (is_accuracy and metrics.main_figure <= baseline_of(metrics).figure)


def _no_better_than_baseline(findings: Findings, held: Metrics) -> Message:
    if is_about_catching(findings, held):
        return Message("The model is no better than guessing.")
    if baseline_of(held).is_last_value:
        return Message("The model is no better than answering the same as last time.")
    if isinstance(held, ClassificationMetrics):
        return Message("The model is no better than always answering the commonest class.")
    return Message("The model is no better than always answering the mean.")


def _leaks(findings: Findings) -> Iterator[Message]:
    sets = findings.leaks.sets
    alone = [names[0] for names in sets if len(names) == 1]
    advice = Message(
        "If {names!q} is filled in only after the answer is known, it is a leak, and the figures are too good.",
        "In that case, leave it out with {--ignore}.",
        names=findings.leaks.columns,
    )
    if alone:
        yield Message(
            "Check that {names!q} is known beforehand: by itself it all but gives the answer.", advice, names=alone
        )
    for names in (names for names in sets if len(names) > 1):
        yield Message(
            "Check that {names!q:8} are known beforehand: together they all but give the answer.", advice, names=names
        )


def _extreme_values(findings: Findings) -> Iterator[Message]:
    table = findings.table
    columns = filter(None, [None if findings.head.classes else table.target, *table.features])
    found = [(column, np.flatnonzero(is_extreme(column.values))) for column in columns if column.kind == "number"]
    found = [(column, odd) for column, odd in found if odd.size]
    for column, odd in found[:_MOST_EXTREMES]:
        yield Message(
            "{name!q} is {value:.12g} in row {rows}, far from its other values.",
            "Correct it, or clear it if it means unknown.",
            name=column.name,
            value=column.values[odd[0]],
            rows=table.rows[odd].tolist(),
        )
    if further := found[_MOST_EXTREMES:]:
        places = [_("{note!q} (row {row})", note=column.name, row=table.rows[odd[0]]) for column, odd in further]
        yield Message("Such values are also in {places:8}.", places=places)


def _about_classes(findings: Findings, held: ClassificationMetrics) -> Iterator[Message]:
    catch = held.catch
    if findings.fit.settings.is_users("catch") and 2 * catch.false_alarms > catch.others:
        yield Message(
            "Catching that many means flagging most rows.", "Check the doubtful labels on Decisions, or catch fewer."
        )
    if is_about_catching(findings, held) and catch.caught and (wanted := catch.caught + catch.missed) < FEW_TO_CATCH:
        yield Message(
            "Only {count:,.0f} {label!q} were tested, so the true share caught may be as low as {least:.0%}.",
            count=wanted,
            label=held.classes[held.decision.focus],
            least=wilson_interval(catch.caught / wanted, wanted)[0],
        )
    if not (is_about_catching(findings, held) or held.accuracy_beats_the_baselines or held.no_better):
        yield Message("The model seldom answers a rare class. To catch one, name it with {--focus}.")
    if too_new := _classes_too_new(findings):
        yield Message("{labels!q} first appears in the last period, so it is too new to test.", labels=too_new)
    sizes = np.bincount(held.y.astype(np.intp), held.counts, len(held.classes))
    rare = [label for label, size in zip(held.classes, sizes, strict=True) if size < _FEWEST_TO_TEST_A_CLASS]
    if not held.few and (rare := [label for label in rare if label not in too_new]):
        yield Message("Too few rows of {rare!q} were tested to tell how well the model finds them.", rare=rare)
    if held.unanswered:
        yield Message(
            "The figures count {rows} with no answer as wrong. No training row was like them.",
            rows=RowCount(held.unanswered),
        )


def _classes_too_new(findings: Findings) -> list[Label]:
    validation = findings.fit.validation
    if not validation or validation.splitter.scheme != "time":
        return []
    splitter = validation.splitter
    earlier = validation.data.y[among(splitter.parts, splitter.folds[-1].training)]
    return [label for index, label in enumerate(findings.head.classes) if index not in earlier]


def _weak_series(findings: Findings) -> list[str]:
    """Return the series that the naive forecast suits far better. A large shop's errors hide a small one's."""
    validation = findings.fit.validation
    if not validation or not isinstance(held := validation.held_out, RegressionMetrics) or not held.series:
        return []
    assert held.last is not None
    columns = [column.take(validation.rows) for column in validation.data.columns if column.name in held.series]
    keys = [" / ".join(map(label_text, cells)) for cells in zip(*(column.cells() for column in columns), strict=True)]
    names, series = np.unique(keys, return_inverse=True)
    own, naive = (np.bincount(series, (answers - held.y) ** 2) for answers in (held.scores[:, 0], held.last))
    return names[(own > 4 * naive) & (np.bincount(series) >= _FEWEST_OF_A_SERIES)].tolist()

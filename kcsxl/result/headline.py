"""How good a fit is and what to beware of, in plain words, for the Summary sheet and the terminal alike."""

from collections.abc import Iterator

import numpy as np

from kcsxl.columns import Label, label_text
from kcsxl.messages import Message, RowCount, _
from kcsxl.model.limits import is_extreme
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.result.findings import Findings
from kcsxl.result.task_views import view_of
from kcsxl.result.words import number, reach_line
from kcsxl.training.metrics import FEW_TO_CATCH, ClassificationMetrics, Metrics, RegressionMetrics, wilson_interval
from kcsxl.training.splitting import among
from kcsxl.training.tasks.classification import FEWEST_OF_A_CLASS
from kcsxl.training.validation import Validation

_FEWEST_OF_A_SERIES = 8


def quality_line(findings: Findings) -> str:
    """Return the headline: how good the fit is, on held-out rows if there were any."""
    fit = findings.fit
    if line := view_of(findings.head).unvalidated_line(findings):
        return line
    if line := _isolation_line(findings):
        return line
    if fit.validation:
        held = fit.validation.held_out
        score = _score_line(held, _held_out_phrase(fit.validation))
        lines = [
            _verdict(held),
            *_verdicts_for_new(findings),
            score,
            *_new_member_lines(findings),
            _leak_line(findings),
        ]
        return " ".join(filter(None, lines))
    own = findings.training
    if isinstance(own, ClassificationMetrics):
        line = _("It is right on {share:.1%} of its own {rows}.", share=own.accuracy, rows=RowCount(own.rows))
        if own.confusion.sum() == own.rows:
            line = _("It gets {right:,.0f} of its own {rows:,} rows right.", right=own.confusion.trace(), rows=own.rows)
        needs = _(
            "that takes {rows} different rows, and {each} each of two classes", rows=FEWEST_ROWS, each=FEWEST_OF_A_CLASS
        )
    else:
        line = _("On its own rows it is typically off by {rmse} (RMSE).", rmse=number(own.error, 3))
        needs = _("that takes {rows} different rows", rows=FEWEST_ROWS)
    reason = _("validation was turned off") if fit.settings.values.folds == 0 else needs
    return " ".join(
        filter(None, [line, _("It was not tested on other rows: {reason}.", reason=reason), _leak_line(findings)])
    )


def test_line(findings: Findings) -> str:
    return _score_line(findings.test, findings.test_name) if findings.test else ""


def warnings(findings: Findings) -> list[str]:
    """Return what the headline says that is bad news, for a report that has figures in its place."""
    held = findings.held_out
    return list(
        filter(
            None,
            [
                _isolation_line(findings),
                _verdict(held) if held else "",
                *_verdicts_for_new(findings),
                _leak_line(findings),
            ],
        )
    )


def cautions(findings: Findings) -> Iterator[Message]:
    """Yield the warnings about the data and the fit."""
    fit, table = findings.fit, findings.table
    held = findings.held_out
    if held and held.few:
        span = []
        if isinstance(held, ClassificationMetrics):
            span = [
                Message("The true accuracy may be anywhere from {ends[0]:.0%} to {ends[1]:.0%}.", ends=held.interval)
            ]
        yield Message("{count} different rows are too few for these figures to mean much.", *span, count=len(held.y))
    if too_new := _classes_too_new(findings):
        yield Message("{labels!q} first appears in the last period, so it is too new to test.", labels=too_new)
    if isinstance(held, ClassificationMetrics) and (not held.few or fit.settings.is_users("catch")):
        sizes = np.bincount(held.y.astype(np.intp), held.counts, len(findings.head.classes))
        by_label = dict(zip(findings.head.classes, sizes, strict=True))
        if rare := [label for label, size in by_label.items() if size < 10 and label not in too_new]:
            yield Message("{rare!q}: too few rows were judged for the figures of such a class to mean much.", rare=rare)
    if (
        isinstance(held, ClassificationMetrics)
        and fit.settings.is_users("catch")
        and 2 * held.catch.false_alarms > held.catch.others
    ):
        yield Message(
            "To catch that many it flags most rows, because the last few to catch look like any other.",
            "Check their labels on Decisions, or catch fewer.",
        )
    if isinstance(held, ClassificationMetrics) and fit.settings.is_users("catch"):
        wanted = held.catch.caught + held.catch.missed
        if 0 < wanted < FEW_TO_CATCH:
            yield Message(
                "With only {count:,.0f} {label!q} to go by, it may catch as few as {least:.0%} of new ones.",
                count=wanted,
                label=held.classes[held.decision.focus],
                least=wilson_interval(held.catch.caught / wanted, wanted)[0],
            )
    if weak := _weak_series(findings):
        yield Message(
            "For {weak!q:6}, the same as last time is much closer than the model.", "Fit those rows apart.", weak=weak
        )
    for column in (*table.features, None if findings.head.classes else table.target):
        if column and column.kind == "number" and (odd := np.flatnonzero(is_extreme(column.values))).size:
            yield Message(
                "{name!q} is {value:.12g} in row {rows}, wildly far from its other values.",
                "Correct it, or clear it if it means that the value is not known.",
                name=column.name,
                value=column.values[odd[0]],
                rows=table.rows[odd].tolist(),
            )
    if not table.target and fit.model.kernel.is_linear and abs(fit.model.w0) < 1e-9:
        yield Message(
            "The linear kernel cannot find outliers among rows that surround the origin.", "Use another kernel."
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


def _held_out_phrase(validation: Validation) -> str:
    splitter = validation.splitter
    if splitter.scheme == "group":
        return _("rows of a {name!q} that it had not seen", name=splitter.by)
    if splitter.scheme == "time":
        return _("rows later in {name!q} than any that it had seen", name=splitter.by)
    if validation.for_new:
        return _("new rows of a known {names!q}", names=[new.splitter.by for new in validation.for_new])
    return _("rows that it had not seen")


def _for_new(findings: Findings) -> dict[str, Metrics]:
    """Return the figures for new members of each column whose new members are harder."""
    validation = findings.fit.validation
    return {new.splitter.by: new.held_out for new in validation.for_new} if validation else {}


def _verdicts_for_new(findings: Findings) -> Iterator[str]:
    """Yield the warning for columns such as lots. A new one among a few makes is too rare to warn of."""
    lots = [column.name for column in findings.fit.data.lot_columns]
    if names := [name for name, held in _for_new(findings).items() if held.no_better and name in lots]:
        yield _("For a new {names!q}, the model is no better than guessing.", names=names)


def _new_member_lines(findings: Findings) -> Iterator[str]:
    for name, held in _for_new(findings).items():
        if isinstance(held, RegressionMetrics):
            yield _("For a new {name!q}, it is typically off by {rmse}.", name=name, rmse=number(held.rmse, 3))
        elif isinstance(held, ClassificationMetrics) and held.is_about_catching:
            yield _("For a new {name!q}: {catch}", name=name, catch=_catch_line(held))
        else:
            yield _("For a new {name!q}, it is right {share:.1%} of the time.", name=name, share=held.main_figure)


def _naive_forecast_phrase(metrics: Metrics) -> str:
    if metrics.series:
        return _("the same as last time for each {names!q}", names=metrics.series)
    return _("the same as last time")


def _isolation_line(findings: Findings) -> str:
    if not findings.fit.isolates_its_rows:
        return ""
    return _(
        "Each row reaches only {reach}, which is too little to meet the others. So the model has only memorised its "
        "rows, and tells nothing about new ones. Give a smaller {--beta} or a larger {--radius}, or leave them out.",
        reach=reach_line(findings.model),
    )


def _verdict(held: Metrics) -> str:
    if not held.no_better:
        return ""
    last = held.naive_figure
    if isinstance(held, ClassificationMetrics) and held.is_about_catching:
        return _("The model is no better than guessing.")
    if last is not None and (last > held.baseline if isinstance(held, ClassificationMetrics) else last < held.baseline):
        return _("The model is no better than answering the same as last time.")
    if isinstance(held, ClassificationMetrics):
        return _("The model is no better than always answering the commonest class.")
    return _("The model is no better than always answering the mean.")


def _leak_line(findings: Findings) -> str:
    sets, without = findings.leaks
    if not sets:
        return ""
    lines = [_("Together, {names!q:8} give the answer away.", names=names) for names in sets if len(names) > 1]
    if len(alone := [names[0] for names in sets if len(names) == 1]) == 1:
        lines.append(_("{names!q} alone gives the answer away.", names=alone))
    elif alone:
        lines.append(_("Each of {names!q} alone gives the answer away.", names=alone))
    them = _("it") if len(findings.leaks.columns) == 1 else _("them")
    if isinstance(without, RegressionMetrics):
        lines.append(_("Without {them}, the model is off by {rmse}.", them=them, rmse=number(without.rmse, 3)))
    elif isinstance(without, ClassificationMetrics):
        right = without.accuracy
        lines.append(_("Without {them}, the model is right {share:.1%} of the time.", them=them, share=right))
        if without.is_about_catching:
            lines.append(_("Then: {catch}", catch=_catch_line(without)))
    return " ".join([*lines, _("What is not known beforehand should be left out with {--ignore}.")])


def _catch_line(metrics: ClassificationMetrics) -> str:
    catch = metrics.catch
    return _(
        "It catches {catch.caught:,.0f} of {wanted:,.0f} {label!q} ({share:.0%}), "
        "with false alarms on {catch.false_alarms:,.0f} of the other {catch.others:,.0f}.",
        catch=catch,
        wanted=catch.caught + catch.missed,
        label=metrics.classes[metrics.decision.focus],
        share=catch.caught / (catch.caught + catch.missed),
    )


def _score_line(metrics: Metrics, where: str) -> str:
    rows, last = RowCount(metrics.rows), metrics.naive_figure
    if isinstance(metrics, RegressionMetrics):
        explained = "" if metrics.r2 is None or last is not None else f", R² = {metrics.r2:.3f}"
        lines = [
            _(
                "On {where}, it is typically off by {rmse} (RMSE over {rows}{explained}).",
                where=where,
                rmse=number(metrics.rmse, 3),
                rows=rows,
                explained=explained,
            )
        ]
        if metrics.percentage_error is not None:
            lines.append(_("Half its answers are within {share}%.", share=number(100 * metrics.percentage_error, 2)))
        lines.append(_("Always answering the mean would be off by {rmse}.", rmse=number(metrics.baseline, 3)))
        if last is not None:
            lines.append(
                _(
                    "Answering {same} would be off by {rmse}.",
                    same=_naive_forecast_phrase(metrics),
                    rmse=number(last, 3),
                )
            )
        gaps = _(
            "Rows with no data nearby or an unseen value are judged by f(x) all the same: {n:,}.", n=metrics.unanswered
        )
    else:
        assert isinstance(metrics, ClassificationMetrics)
        if metrics.is_about_catching:
            lines = [_catch_line(metrics), _("That is on {where} ({rows}).", where=where, rows=rows)]
            if len(metrics.classes) > 2:
                lines.append(_("Over all the classes, it is right {share:.1%} of the time.", share=metrics.accuracy))
        else:
            lines = [
                _(
                    "On {where}, it is right {share:.1%} of the time ({rows}).",
                    where=where,
                    share=metrics.accuracy,
                    rows=rows,
                ),
                _("Always answering the commonest class would score {share:.1%}.", share=metrics.baseline),
            ]
            if last is not None:
                lines.append(
                    _("Answering {same} would score {share:.1%}.", same=_naive_forecast_phrase(metrics), share=last)
                )
        gaps = _("Rows with no data nearby or an unseen value count as misses: {n:,}.", n=metrics.unanswered)
    return " ".join([*lines, gaps] if metrics.unanswered else lines)

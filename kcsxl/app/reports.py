"""The outcome of a command as the words, figures and drawings of its page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kcsxl.app import listings
from kcsxl.app.controls import worded
from kcsxl.app.drawing import Drawing, drawing_of
from kcsxl.layout.workings import Workings
from kcsxl.messages import RowCount, _, short_list
from kcsxl.result import headline, plans, words
from kcsxl.result.findings import Findings
from kcsxl.result.notes import notes_on_all
from kcsxl.result.sheets.forecast_grid import write_forecast
from kcsxl.result.task_views import view_of
from kcsxl.training.metrics import ClassificationMetrics, RegressionMetrics

if TYPE_CHECKING:
    from kcsxl.api.outcome import Outcome
    from kcsxl.api.predict import Predictions
    from kcsxl.checking.compare import Reconciliation

_MOST_CHARTS, _MOST_COLUMNS = 6, 8


class Figure(NamedTuple):
    value: str
    name: str
    detail: str = ""


@dataclass(frozen=True)
class ModelReport:
    title: str
    figures: list[Figure]
    lines: list[str]
    cautions: list[str]
    importances: dict[str, float]
    """The columns that matter most, each as a share of the first."""
    chart: Drawing | None
    model: str


@dataclass(frozen=True)
class Report:
    title: str
    output: Path | None = None
    backup: Path | None = None
    lead: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    tables: list[listings.Listing] = field(default_factory=list)
    models: list[ModelReport] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def of_fit(outcome: "Outcome") -> Report:
    findings = outcome.findings
    models = [_of_model(each, is_charted=place < _MOST_CHARTS) for place, each in enumerate(findings.each)]
    targets = [each.model.target for each in findings.each]
    return Report(
        _("Predicting {names!q:4}", names=targets) if findings.others else models[0].title,
        outcome.output,
        outcome.backup,
        lead=list(map(worded, [*plans.lines(findings), *findings.changes])),
        cautions=list(map(worded, outcome.left_behind)),
        tables=list(listings.of_fit(findings)),
        models=models,
        notes=list(map(worded, notes_on_all(findings))),
    )


def of_answers(result: "Predictions") -> Report:
    rows, cautions = result.table.rows.tolist(), []
    if beyond := [row for row, found in zip(rows, result.cautions, strict=True) if found]:
        why = next(filter(None, result.cautions))[0]
        cautions.append(_("Take care with row {rows:5} (row {rows[0]}: {why}).", rows=beyond, why=why))
    unanswered = [row for row, answered in zip(rows, result.answers.answered, strict=True) if not answered]
    if unanswered and not result.model.head.answers_everywhere:
        reason = result.figures["prediction"][rows.index(unanswered[0])]
        cautions.append(_("No answer for row {rows:5} (row {rows[0]}: {reason}).", rows=unanswered, reason=reason))
    skipped = [_("Row {row} is not data: {reason}.", row=row, reason=why) for row, why in result.table.skipped.items()]
    return Report(
        _("Answers for {rows}", rows=RowCount(len(rows))),
        result.output,
        result.backup,
        cautions=cautions,
        tables=[listings.of_answers(result)],
        notes=[*skipped[:10], *map(worded, result.notes)],
    )


def of_check(result: "Reconciliation") -> Report:
    lead = [_("It was compared with: {model}", model=result.model)]
    if result.not_found:
        lead.append(_("Not found, and so not compared: {names}.\n", names=result.not_found).strip())
    cautions = [_("Likely cause. {cause}", cause=cause) for cause in result.causes]
    cautions += [_("{name} is off in {cells:10}.", name=name, cells=cells) for name, cells in result.cells.items()]
    if result.changed_rows:
        cautions.append(_("The class changes on row {rows:10}.", rows=result.changed_rows))
    used = "; ".join(f"{role} {short_list(cells, 10)}" for role, cells in result.used.items())
    return Report(
        _("Your sheet agrees with the exact solve") if result.agrees else _("Your sheet differs from the exact solve"),
        lead=[*lead, _("Cells used: {used}.", used=used)],
        cautions=list(map(worded, cautions)),
        tables=[listings.of_check(result)],
        notes=list(map(worded, result.notes)),
    )


def _of_model(findings: Findings, is_charted: bool) -> ModelReport:
    fit, warnings = findings.fit, headline.warnings(findings)
    quality = headline.quality_line(findings)
    for warning in warnings:  # these are shown apart, among the cautions
        quality = quality.replace(warning, "").strip()
    return ModelReport(
        view_of(findings.head).title(findings.model.target),
        list(_figures(findings)),
        list(map(worded, filter(None, [quality, headline.test_line(findings), words.data_line(findings)]))),
        list(map(worded, [*warnings, *headline.cautions(findings)])),
        _importances(findings),
        drawing_of(lambda workings: _main_chart(workings, findings)) if is_charted else None,
        words.model_line(fit),
    )


def _figures(findings: Findings) -> Iterator[Figure]:
    fit, held = findings.fit, findings.held_out
    if isinstance(held, ClassificationMetrics) and held.is_about_catching:
        catch, label = held.catch, held.classes[held.decision.focus]
        wanted = catch.caught + catch.missed
        detail = _("{part:,.0f} of {whole:,.0f} {label!q}", part=catch.caught, whole=wanted, label=label)
        yield Figure(f"{catch.caught / wanted:.0%}", _("Share caught"), detail)
        detail = _("{part:,.0f} of the other {whole:,.0f}", part=catch.false_alarms, whole=catch.others)
        yield Figure(f"{catch.false_alarms / (catch.others or 1):.1%}", _("False alarm rate"), detail)
    elif isinstance(held, ClassificationMetrics):
        yield Figure(f"{held.accuracy:.1%}", _("Accuracy"), _("on held-out rows"))
        yield Figure(f"{held.baseline:.1%}", _("With no model"), _("always the commonest class"))
    elif isinstance(held, RegressionMetrics):
        yield Figure(words.number(held.rmse, 3), _("Typical error"), _("RMSE on held-out rows"))
        yield Figure(words.number(held.baseline, 3), _("With no model"), _("always the mean"))
    elif not findings.table.target:
        yield Figure(f"{(findings.answers.classes == 0).sum():,}", _("Unusual rows"))
        yield Figure(f"{len(findings.table.rows):,}", _("Rows"))
    else:
        yield Figure(f"{fit.model.objective:.6g}", "L", words.status_line(fit.model).partition(":")[0])
        if findings.head.has_one_machine:
            yield Figure(f"{fit.model.w0:.6g}", "w0")
        yield Figure(f"{fit.support_count:,}", _("Support vectors"))
    if held:
        yield Figure(f"{held.rows:,}", _("Rows tested"), _("each by a model that had not seen it"))


def _importances(findings: Findings) -> dict[str, float]:
    validation = findings.fit.validation
    if not validation or not words.drivers_line(findings.fit):
        return {}
    rises = list(validation.importances.items())[:_MOST_COLUMNS]
    return {name: max(rise, 0.0) / rises[0][1] for name, rise in rises}


def _main_chart(workings: Workings, findings: Findings) -> Any:
    """Return the chart of SVM Forecast if there is a forecast, and else that of SVM Summary."""
    if not findings.forecast:
        return view_of(findings.head).main_chart(workings, findings)
    page = workings.page.book.page("Forecast")
    write_forecast(page, findings.forecast, workings)
    return page.sheet._charts[0]

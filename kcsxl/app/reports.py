"""The outcome of a command as the words, figures and drawings of its page."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kcsxl.app import listings
from kcsxl.app.controls import worded
from kcsxl.app.drawing import Drawing, drawing_of
from kcsxl.messages import RowCount, _, short_list
from kcsxl.result import plans, words
from kcsxl.result.findings import Findings
from kcsxl.result.headline import headline_of, title_of_all
from kcsxl.result.key_figures import Figure
from kcsxl.result.notes import notes_on_all
from kcsxl.result.sheets.summary_charts import main_chart

if TYPE_CHECKING:
    from kcsxl.api.outcome import Outcome
    from kcsxl.api.predict import Predictions
    from kcsxl.checking.compare import Reconciliation

_MOST_CHARTS, _MOST_COLUMNS = 6, 8


@dataclass(frozen=True)
class ModelReport:
    title: str
    verdict: str
    has_failed: bool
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
    return Report(
        title_of_all(findings),
        outcome.output,
        outcome.backup,
        lead=list(map(worded, [*plans.lines(findings), *findings.changes])),
        cautions=list(map(worded, [*plans.cautions(findings), *outcome.left_behind, *findings.notes])),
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
    headline = headline_of(findings)
    return ModelReport(
        headline.title,
        headline.verdict,
        headline.has_failed,
        headline.figures,
        [headline.small_print, words.data_line(findings)],
        list(map(worded, headline.cautions)),
        dict(list(words.leading_columns(findings.fit).items())[:_MOST_COLUMNS]),
        drawing_of(lambda workings: main_chart(workings, findings)) if is_charted else None,
        words.model_line(findings.fit) + words.w0_clause(findings.model),
    )

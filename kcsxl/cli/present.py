"""Results as a few lines for the terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.layout.look import text_width
from kcsxl.messages import RowCount, _, short_list
from kcsxl.model.reasons import reasons_for
from kcsxl.result import headline, plans, words
from kcsxl.result.notes import notes_on_all
from kcsxl.result.sheets.details import comparison_table
from kcsxl.result.table_answers import reason_texts
from kcsxl.result.task_views import view_of

if TYPE_CHECKING:
    from kcsxl.api.outcome import Outcome
    from kcsxl.api.predict import Predictions
    from kcsxl.api.preview import Preview
    from kcsxl.checking.compare import Reconciliation
    from kcsxl.result.findings import Findings
    from kcsxl.training.fit import Fit

_MOST_ROWS = 40


def fitted(outcome: "Outcome") -> Iterator[object]:
    findings = outcome.findings
    for each in findings.each:
        title = view_of(each.head).title(each.model.target)
        yield _("{title}, from {cells}", title=title, cells=each.table.region.title)
        yield from _in_short(each)
        yield from [""] if findings.others else _solution(each.fit)
    if said := list(plans.lines(findings)):
        yield from [*said, ""]
    yield from [*notes_on_all(findings), *findings.changes]
    yield _("Updated {path}", path=outcome.output) if outcome.in_place else _("Wrote {path}", path=outcome.output)
    yield from outcome.left_behind


def _in_short(findings: "Findings") -> Iterator[object]:
    yield from filter(None, [words.data_line(findings), headline.quality_line(findings), headline.test_line(findings)])
    yield from (_("Take care: {caution}", caution=caution) for caution in headline.cautions(findings))
    yield from filter(None, [words.drivers_line(findings.fit)])


def _solution(fit: "Fit") -> Iterator[object]:
    yield from filter(None, [words.form_line(fit)])
    yield f"\n  {words.model_line(fit)}"
    if fit.solves_the_dual:
        w0, support = words.w0_clause(fit.model), words.support_vectors(fit)
        status = _("optimal") if fit.model.status == "optimal" else _("local optimum")
        yield _("  L = {L:.8g}{w0}; {status}, gap {gap:.0e}", L=fit.model.objective, gap=fit.gap, w0=w0, status=status)
        yield _("  {support}, {count:,} at the bound", support=support, count=fit.bounded_count)
    yield ""
    if len(fit.by_kernel) > 1:
        yield from [*_table(comparison_table(fit), 4), ""]


def previewed(result: "Preview") -> Iterator[object]:
    yield _("{cells}: {rows}", cells=result.table.region.title, rows=RowCount(len(result.table.rows)))
    yield from _table([[_("Column"), _("Kind"), _("Role"), _("Reason")], *result.columns], 0)
    if result.question:
        yield from ["", result.question]


def predicted(result: "Predictions") -> Iterator[object]:
    rows = result.table.rows.tolist()
    if not result.output:
        model, first = result.model, np.arange(min(len(rows), _MOST_ROWS))
        reasons = reasons_for(model, result.table.features, result.answers, first)[:_MOST_ROWS]
        columns = result.figures | {"reason": reason_texts(model.head, reasons, None)[0]}
        if "probability" in columns:
            columns["probability"] = result.shown_probabilities
        if any(result.cautions[:_MOST_ROWS]):
            columns["caution"] = ["; ".join(map(str, found)) for found in result.cautions[:_MOST_ROWS]]
        captions = {"prediction": _("prediction"), "reason": _("reason"), "caution": _("caution")}
        captions |= {"low": _("low"), "high": _("high")}
        captions["probability"] = view_of(model.head).probability_header() if "probability" in columns else ""
        if result.others:
            columns = {each.model.target: each.figures["prediction"] for each in (result, *result.others)}
        header = list(columns) if result.others else [captions.get(key, key) for key in columns]
        yield from _table([[_("row"), *header], *zip(rows[:_MOST_ROWS], *columns.values(), strict=False)], 6)
        if len(rows) > _MOST_ROWS:
            yield _("and {count:,} more. Write them all with {--o}.", count=len(rows) - _MOST_ROWS)
    for row, reason in list(result.table.skipped.items())[:10]:
        yield _("Row {row} is not data: {reason}.", row=row, reason=reason)
    yield from result.notes if result.output else result.table.notes
    if beyond := [row for row, found in zip(rows, result.cautions, strict=True) if found]:
        yield _(
            "Take care with row {rows:5} (row {rows[0]}: {why}).",
            rows=beyond,
            why=next(filter(None, result.cautions))[0],
        )
    unanswered = [row for row, answered in zip(rows, result.answers.answered, strict=True) if not answered]
    if unanswered and not result.model.head.answers_everywhere:
        reason = result.figures["prediction"][rows.index(unanswered[0])]
        yield _("No answer for row {rows:5} (row {rows[0]}: {reason}).", rows=unanswered, reason=reason)
    if result.output:
        yield _("Wrote {rows} to {path}", rows=RowCount(len(rows)), path=result.output)
    if result.backup:
        yield _("The previous version is kept as {backup}.", backup=result.backup)


def checked(result: "Reconciliation") -> Iterator[object]:
    where = _("Sheet {sheet!q}", sheet=result.sheet) if result.sheet else _("The workbook")
    if not result.agrees:
        yield _("{where} DIFFERS from the exact solve: {model}", where=where, model=result.model)
    elif result.not_found:
        yield _("{where} agrees with the exact solve in what was found: {model}", where=where, model=result.model)
    else:
        yield _("{where} agrees with the exact solve: {model}", where=where, model=result.model)
    yield _("Not found, and so not compared: {names}.\n", names=result.not_found) if result.not_found else ""
    verdicts = {True: _("ok"), False: _("OFF"), None: ""}
    rows = [
        [f"{line.name} {line.cell or ''}", line.theirs, line.ours, f"{line.difference:.2g}", verdicts[line.within]]
        if line.theirs is not None
        else [line.name, _("not found"), line.ours, "", ""]
        for line in result.lines
    ]
    yield from _table([["", _("theirs"), _("ours"), _("difference"), ""], *rows], 8)
    yield _("  (For λ and f, the cell that is furthest off. L and Σλt are worked out from the sheet's λ.)\n")
    yield _(
        "Cells used: {used}.", used="; ".join(f"{role} {short_list(cells, 10)}" for role, cells in result.used.items())
    )
    yield from (_("{name} is off in {cells:10}.", name=name, cells=cells) for name, cells in result.cells.items())
    if result.changed_rows:
        yield _("The class changes on row {rows:10}.", rows=result.changed_rows)
    elif not result.agrees:
        yield _("No row changes class.")
    yield from (_("Likely cause. {cause}", cause=cause) for cause in result.causes)
    yield from result.notes


def _table(rows: Sequence[Sequence[Any]], digits: int) -> Iterator[str]:
    def text(cell: Any) -> str:
        return (
            f"{cell:.{digits}g}"
            if isinstance(cell, float)
            else " ".join(label_text("" if cell is None else cell).split())
        )

    texts = [list(map(text, row)) for row in rows]
    widths = [max(map(text_width, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        yield "".join(
            f"  {cell}{' ' * (width - text_width(cell))}" for cell, width in zip(row, widths, strict=True)
        ).rstrip()

"""The reports of the commands, as lines for the terminal."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from kcsxl.cli import fit_report, tables
from kcsxl.columns import moment_text
from kcsxl.messages import RowCount, _, short_list
from kcsxl.model.reasons import reasons_for
from kcsxl.result.table_answers import TableAnswers, reason_texts
from kcsxl.result.task_views import view_of

if TYPE_CHECKING:
    from kcsxl.api.predict import Predictions
    from kcsxl.api.preview import Preview
    from kcsxl.checking.compare import Reconciliation

_MOST_ROWS = 40

fitted = fit_report.report


def previewed(result: "Preview") -> Iterator[object]:
    yield _("{cells}: {rows}", cells=result.table.region.title, rows=RowCount(len(result.table.rows)))
    yield ""
    yield from tables.with_header([_("Column"), _("Kind"), _("Role"), _("Reason")], result.columns, wraps_last=True)
    if result.question:
        yield from ["", result.question]


def predicted(result: "Predictions") -> Iterator[object]:
    rows = result.table.rows.tolist()
    if not result.output:
        model, first = result.model, np.arange(min(len(rows), _MOST_ROWS))
        reasons = reasons_for(model, result.table.features, result.answers, first)[:_MOST_ROWS]
        columns = _figures(result) | {"reason": reason_texts(model.head, reasons, result.answers.classes)[0]}
        if "probability" in columns:
            columns["probability"] = [
                None if share is None else f"{share:.1%}" for share in result.shown_probabilities[:_MOST_ROWS]
            ]
        if any(result.cautions[:_MOST_ROWS]):
            columns["caution"] = ["; ".join(map(str, found)) for found in result.cautions[:_MOST_ROWS]]
        captions = {"prediction": _("Predicted"), "reason": _("Main reason"), "caution": _("Caution"), "f": "f(x)"}
        captions |= {"low": _("90% range, from"), "high": _("90% range, to")}
        captions["probability"] = view_of(model.head).probability_header() if "probability" in columns else ""
        if result.others:
            columns = {each.model.target: _figures(each)["prediction"] for each in (result, *result.others)}
        header = list(columns) if result.others else [captions.get(key, key) for key in columns]
        body = list(zip(rows[:_MOST_ROWS], *columns.values(), strict=False))
        yield from tables.with_header([_("Row"), *header], body)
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


def _figures(result: TableAnswers) -> dict[str, list[Any]]:
    """Return the first rows' figures, with predicted numbers in the format that the target has in the user's table."""
    columns = {key: values[:_MOST_ROWS] for key, values in result.figures.items()}
    if not result.model.head.classes:
        numbers = [value for values in columns.values() for value in values if isinstance(value, float)]
        text = moment_text if result.model.dated else result.model.encoding.target_format.for_estimates(numbers).text
        for values in columns.values():
            values[:] = [text(value) if isinstance(value, float) else value for value in values]
    return columns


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
        [
            f"{line.name} {line.cell or ''}",
            line.theirs,
            line.ours,
            float(f"{line.difference:.2g}"),
            verdicts[line.within],
        ]
        if line.theirs is not None
        else [line.name, _("not found"), line.ours, None, ""]
        for line in result.lines
    ]
    yield from tables.with_header(["", _("Your sheet"), _("The exact solve"), _("Difference"), ""], rows, digits=8)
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

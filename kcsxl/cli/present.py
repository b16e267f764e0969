"""Results as a few lines for the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kcsxl.columns import label_text
from kcsxl.messages import counted, quoted, some
from kcsxl.options import KERNEL_SETTINGS
from kcsxl.report import words
from kcsxl.report.look import text_width
from kcsxl.report.sheets.details import comparison_rows

if TYPE_CHECKING:
    from kcsxl.api.fit_workbook import Outcome
    from kcsxl.api.predict import Predictions
    from kcsxl.checking.compare import Reconciliation

_MOST_ROWS = 40


def fitted(outcome: "Outcome") -> list[str]:
    study, fit, destination = outcome.study, outcome.model, outcome.destination
    w0 = f", w0 = {fit.w0:.7g}" if len(fit.intercepts) == 1 else ""
    lines = [
        f"{words.title(fit)}, from {study.table.region.title}",
        words.data_line(study),
        *filter(None, [words.quality_line(study), words.test_line(study)]),
        *(f"Take care: {caution}" for caution in words.cautions(study)),
        "",
        f"  {words.model_line(study)}",
        f"  L = {fit.objective:.8g}{w0}; {fit.status}, gap {fit.gap:.0e}",
        f"  {counted(fit.support_count, 'support vector')}, {fit.bounded_count:,} at the bound",
    ]
    if len(fit.comparison) > 1:
        header = ["Kernel", "RMSE" if fit.task == "regress" else "Accuracy", *KERNEL_SETTINGS, "C"]
        lines += ["", *_table([header, *comparison_rows(study)], 4)]
    lines += ["", *words.notes(study), f"{'Updated' if destination.in_place else 'Wrote'} {outcome.output}"]
    if destination.backup:
        edits = f" Your edits on {some([quoted(title) for title in destination.edited])} are there." * bool(
            destination.edited
        )
        lines.append(f"The previous version is {destination.backup}.{edits}")
    return lines


def predicted(result: "Predictions") -> list[str]:
    rows, skipped = result.table.rows.tolist(), result.table.skipped
    lines = [f"Row {row} is not data: {reason}." for row, reason in list(skipped.items())[:10]] + result.table.notes
    unanswered = [row for row, answered in zip(rows, result.answers.answered, strict=True) if not answered]
    if unanswered and result.model.task != "outliers":
        first = result.columns["prediction"][rows.index(unanswered[0])]
        lines.append(f"No answer for row {some(unanswered, 5)} ({'the first: ' * (len(unanswered) > 1)}{first}).")
    if result.output:
        return [*lines, f"Wrote {counted(len(rows), 'row')} to {result.output}"]
    shown = list(zip(rows[:_MOST_ROWS], *result.columns.values(), strict=False))
    more = [f"and {len(rows) - _MOST_ROWS:,} more. Write them all with -o."] * (len(rows) > _MOST_ROWS)
    return [*_table([["row", *result.columns], *shown], 6), *more, *lines]


def checked(result: "Reconciliation") -> list[str]:
    verdicts = {True: "ok", False: "OFF", None: ""}
    rows = [
        [f"{line.name} {line.cell or ''}", line.theirs, line.ours, f"{line.difference:.2g}", verdicts[line.within]]
        for line in result.lines
    ]
    where = f"Sheet {quoted(result.sheet)}" if result.sheet else "The workbook"
    lines = [
        f"{where} {'agrees with' if result.agrees else 'DIFFERS from'} the exact solve: {result.model}",
        "",
    ]
    lines += [
        *_table([["", "theirs", "ours", "difference", ""], *rows], 8),
        "  (For λ and f, the cell that is furthest off.)",
        "",
    ]
    used = "; ".join(f"{role} {some(cells, 10)}" for role, cells in result.used.items())
    lines.append(f"Cells used: {used}.")
    lines += [f"{name} is off in {some(cells, 10)}." for name, cells in result.cells.items()]
    if not result.agrees:
        lines.append(
            f"The class changes on row {some(result.changed_rows, 10)}."
            if result.changed_rows
            else "No row changes class."
        )
    return lines + [f"Likely cause. {cause}" for cause in result.causes] + result.notes


def _table(rows: Sequence[Sequence[Any]], digits: int) -> list[str]:
    texts = [
        [
            f"{cell:.{digits}g}"
            if isinstance(cell, float)
            else " ".join(label_text("" if cell is None else cell).split())
            for cell in row
        ]
        for row in rows
    ]
    widths = [max(map(text_width, column)) for column in zip(*texts, strict=True)]
    return [
        "  "
        + "  ".join(text + " " * (width - text_width(text)) for text, width in zip(row, widths, strict=True)).rstrip()
        for row in texts
    ]

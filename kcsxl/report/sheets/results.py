"""SVM Results: every source row with its λ, f(x) and class."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.cells.kinds import MISSING_TEXT, is_fault, native_value
from kcsxl.columns import Column, label_text
from kcsxl.report import look
from kcsxl.report.sheets.formulas import RowFormulas, Rows
from kcsxl.report.sheets.model import ModelCells
from kcsxl.report.sheets.staleness import Watch, show_status
from kcsxl.report.study import Study
from kcsxl.xlsx.address import Area, address
from kcsxl.xlsx.page import Book, Formula, Page
from kcsxl.xlsx.styles import Style

HEADER = 4
LIVE_ROWS = 2000
LIVE_WORK = 10_000_000
"""Rows × stored rows × (features + machines). Past this or `LIVE_ROWS`, recalculating would be slow."""

SNAPSHOT_CELLS = 5_000_000


def is_live(study: Study) -> bool:
    fit, rows = study.fit, len(study.table.rows)
    return rows <= LIVE_ROWS and rows * (fit.rows.size + fit.coefficients.size) <= LIVE_WORK


def snapshot(column: Column, day_shift: int, missing: str | None = MISSING_TEXT) -> Any:
    """A column as a sheet shows it."""
    if column.kind == "date":
        column = replace(column, values=column.values - day_shift)
    if column.kind != "category" and not np.isnan(column.values).any():
        return column.values
    return [missing if cell is None else cell for cell in column.cells()]


def column_style(kind: str, base: Style = look.CELL) -> Style:
    if kind == "date":
        return replace(base, number_format=look.DATE_FORMAT)
    return replace(base, align="center") if kind == "category" else base


def write_results(book: Book, page: Page, study: Study, block: ModelCells, watch: Watch, day_shift: int) -> None:
    fit, table, live = study.fit, study.table, is_live(study)
    how = "The answers are live formulas." if live else "With this many rows the answers are values; Predict is live."
    look.open_page(page, "Results for each row", f"Shaded rows are support vectors. {how}", len(table.features) > 3)
    names: list[str] = []
    widths: list[float] = []

    def add(name: str, values: Any, style: Style, samples: Any = ()) -> Area:
        names.append(name)
        widths.append(look.fitting_width([name[:18], *samples]))
        return page.down(HEADER + 1, len(names), values, style)

    add("Row", table.rows, look.CENTRED)
    if table.identifier:
        shown = [_identifier(cell) for cell in table.raw(table.identifier)]
        add(table.identifier, shown, look.CENTRED, shown[:200])
    shown_features = table.features if len(table.rows) * len(table.features) <= SNAPSHOT_CELLS else []
    cells = [snapshot(column, day_shift) for column in shown_features]
    areas = [add(c.name, v, column_style(c.kind), c.levels) for c, v in zip(shown_features, cells, strict=True)]
    if table.target:
        cells.append(snapshot(table.target, day_shift, None))
        style = column_style("category" if fit.task == "classify" else table.target.kind)
        areas.append(add(table.target.name, cells[-1], style, fit.classes))
    for area, values in zip(areas, cells, strict=True) if live else ():
        watch.column(area, values.tolist() if isinstance(values, np.ndarray) else values, source=False)

    many, lambdas = len(fit.classes) > 2, np.where(fit.trained_on, fit.lambdas, np.nan)
    weights = add("Σλ" if many else "λ − λ*" if fit.task == "regress" else "λ", lambdas, look.figures(lambdas))
    book.name("svm_lambda", weights)
    watch.numbers(weights, lambdas[:, None], source=False)

    formulas = None
    if live:
        inputs = replace(areas[0], right=areas[0].left + len(shown_features) - 1)
        typed = list(zip(*cells[: len(shown_features)], strict=True))
        formulas = RowFormulas(
            page, fit, block, Rows(inputs, HEADER, typed, study.stored, study.answers), len(names) + 5
        )
    f = study.answers.f[:, 0].copy()
    f[list(study.answers.obstacles)] = np.nan
    if not many:
        book.name("svm_f", add("f(x)", formulas.f() if formulas else f, look.figures(f)))
    style = look.figures(f) if fit.task == "regress" else look.CENTRED
    verdicts = formulas.verdict(len(names)) if formulas else study.verdicts
    answers = add("Predicted", verdicts, style, [*fit.classes, "no data nearby"])
    if table.target:
        marks = _marks(study, areas[-1], answers, live)
        area = add("Error" if fit.task == "regress" else "Right?", marks, style)
        page.highlight(area, f'{area.row(0).plain}="wrong"', look.ALARM)
    elif fit.task == "outliers":
        page.highlight(answers, f'{answers.row(0).plain}="outlier"', look.ALARM)

    body = page.area(HEADER + 1, 1, len(table.rows), len(names))
    page.highlight(replace(body, right=weights.right), f"${weights.row(0).plain}<>0", look.MARKED)
    look.header_row(page, HEADER, names, widths, frozen_columns=1)
    page.sheet.print_area = replace(body, top=1, right=max(body.right, 7)).plain
    show_status(page, 3, max(len(names), 7))


def _marks(study: Study, labels: Area, answers: Area, live: bool) -> list[Any]:
    """Right or wrong, or the error, for each row that has a label."""
    fit, target = study.fit, study.table.target
    assert target
    truths = target.cells()
    values: list[Any]
    if fit.task == "regress":
        text = 'IF(COUNT({0},{1})=2,{1}-{0},"")'
        pairs = zip(truths, study.verdicts, strict=True)
        values = ["" if truth is None or isinstance(value, str) else value - truth for truth, value in pairs]
    else:
        text = 'IF(ISBLANK({0}),"",IF({0}={1},"right","wrong"))'
        pairs = zip(truths, study.verdicts, strict=True)
        values = ["" if truth is None else "right" if truth == verdict else "wrong" for truth, verdict in pairs]
    if not live:
        return [None if value == "" else value for value in values]
    return [
        Formula(text.format(address(row, labels.left), address(row, answers.left)), value)
        for row, value in enumerate(values, labels.top)
    ]


def _identifier(cell: Any) -> Any:
    if isinstance(cell, str):
        return int(cell) if cell.isascii() and cell.isdigit() and cell[0] != "0" and len(cell) < 16 else cell or None
    return label_text(cell) if is_fault(cell) or hasattr(cell, "year") else native_value(cell)

"""SVM Results: every source row with its class, f(x) and λ, which come before the features and so never move."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.cells.kinds import MISSING_TEXT, is_fault, native_value
from kcsxl.columns import Column, label_text
from kcsxl.messages import _
from kcsxl.model.fitted import NO_DATA, OUTLIER_CLASSES
from kcsxl.report import look
from kcsxl.report.sheets.formulas import RowFormulas
from kcsxl.report.sheets.model import ModelCells
from kcsxl.report.sheets.staleness import StaleChecks, fingerprint, if_present, labels_fingerprint
from kcsxl.report.study import Study
from kcsxl.workbook.names import HEADER
from kcsxl.xlsx.address import Area, address
from kcsxl.xlsx.page import Book, Formula, Page, literal

ROW, IDENTIFIER, TARGET, PREDICTED, MARK, F, LAMBDA, FIRST_FEATURE = range(1, 9)
LIVE_ROWS = 2000
LIVE_WORK = 10_000_000
"""Rows × stored rows × (features + machines). Past this or `LIVE_ROWS`, recalculating would be slow."""

SNAPSHOT_CELLS = 5_000_000


def snapshot(column: Column, day_shift: int, missing: str | None = MISSING_TEXT) -> Any:
    """A column as a sheet shows it."""
    if column.kind == "date":
        column = replace(column, values=column.values - day_shift)
    if column.kind != "category" and not np.isnan(column.values).any():
        return column.values
    return [missing if cell is None else cell for cell in column.cells()]


def write_results(book: Book, page: Page, study: Study, block: ModelCells, checks: StaleChecks) -> None:
    fit, table, count, shift = study.fit, study.table, len(study.table.rows), checks.day_shift
    live = count <= LIVE_ROWS and count * (fit.rows.size + fit.coefficients.size) <= LIVE_WORK
    how = (
        _("The answers are live formulas.")
        if live
        else _("With this many rows the answers are values; Predict is live.")
    )
    look.open_page(
        page, _("Results for each row"), f"{_('Shaded rows are support vectors.')} {how}", len(table.features) > 3
    )
    for number in range(1, FIRST_FEATURE):
        look.unused(page, HEADER, number)

    def add(number: int, name: str, values: Any, style: look.Style, samples: Any = ()) -> Area:
        look.header(page, HEADER, number, name, look.fitting_width([name[:18], *samples]))
        return page.down(HEADER + 1, number, values, style)

    # The checks weigh each cell by its row's number, so the rows may be sorted.
    keys, watched = (add(ROW, _("Row"), table.rows, look.CENTRED), table.rows.astype(float)), []
    if table.identifier:
        shown = [_identifier(cell) for cell in table.raw(table.identifier)]
        add(IDENTIFIER, table.identifier, shown, look.CENTRED, shown[:200])
    features = table.features if count * len(table.features) <= SNAPSHOT_CELLS else []
    cells = [snapshot(column, shift) for column in features]
    for number, (column, values) in enumerate(zip(features, cells, strict=True), FIRST_FEATURE):
        add(number, column.name, values, look.column_style(column.kind), column.levels)
    body = page.area(HEADER + 1, 1, count, LAMBDA + len(features))

    many, lambdas = len(fit.classes) > 2, np.where(fit.trained_on, fit.lambdas, np.nan)
    weights = add(LAMBDA, "Σλ" if many else "λ − λ*" if fit.task == "regress" else "λ", lambdas, look.figures(lambdas))
    book.name("svm_lambda", weights)
    watched.append(fingerprint(weights, lambdas, keys))

    formulas, f = None, study.answers.f[:, 0].copy()
    f[list(study.answers.obstacles)] = np.nan
    if live:
        inputs = replace(body, left=FIRST_FEATURE)
        formulas = RowFormulas(page, fit, block, inputs, cells, body.right + 3, shift)
        usable = np.flatnonzero(~np.isnan(formulas.scoring.stored).any(axis=0)).tolist()
        watched += [
            fingerprint(formulas.scoring.x.column(index), formulas.scoring.stored[:, index], keys) for index in usable
        ]
    if not many:
        book.name("svm_f", add(F, "f(x)", formulas.scoring.f() if formulas else f, look.figures(f)))
    style = look.figures(f) if fit.task == "regress" else look.CENTRED
    verdicts = formulas.verdict(F) if formulas else study.verdicts
    answers = add(PREDICTED, _("Predicted"), verdicts, style, [*fit.classes, NO_DATA])
    book.name("svm_class", answers)

    if table.target:
        kind, truths = "category" if fit.classes else table.target.kind, snapshot(table.target, shift, None)
        labels = add(TARGET, table.target.name, truths, look.column_style(kind), fit.classes)
        marks = add(MARK, _("Right?") if fit.classes else _("Error"), _marks(study, live), style)
        page.highlight(marks, f"{marks.row(0).plain}={literal(_('wrong'))}", look.ALARM)
        if live and fit.classes and not table.target.reading.capitals:  # a sheet's = ignores case
            codes = np.array([fit.classes.index(label) if label in fit.classes else np.nan for label in truths])
            watched.append(labels_fingerprint(labels, block.row("classes", len(fit.classes)), codes, keys))
        elif live and not fit.classes:
            watched.append(fingerprint(labels, truths, keys))
    else:
        page.highlight(answers, f"{answers.row(0).plain}={literal(OUTLIER_CLASSES[0])}", look.ALARM)

    checks.fit += [if_present(keys[0], condition) for condition in watched]
    page.highlight(body, f"${weights.row(0).plain}<>0", look.MARKED)
    look.keep_in_view(page, HEADER, columns=1)
    page.sheet.print_area = replace(body, top=1).plain


def _marks(study: Study, live: bool) -> list[Any]:
    """Right or wrong, or the error, for each row that has a label."""
    assert study.table.target
    pairs, right, wrong = zip(study.table.target.cells(), study.verdicts, strict=True), _("right"), _("wrong")
    values: list[Any]
    if study.fit.task == "regress":
        text = 'IF(COUNT({0},{1})=2,{1}-{0},"")'
        values = ["" if truth is None or isinstance(value, str) else value - truth for truth, value in pairs]
    else:
        same = "EXACT({0},{1})" if study.table.target.reading.capitals else "{0}={1}"
        text = f'IF(ISBLANK({{0}}),"",IF({same},{literal(right)},{literal(wrong)}))'
        values = ["" if truth is None else right if truth == verdict else wrong for truth, verdict in pairs]
    if not live:
        return [None if value == "" else value for value in values]
    return [
        Formula(text.format(address(row, TARGET), address(row, PREDICTED)), value)
        for row, value in enumerate(values, HEADER + 1)
    ]


def _identifier(cell: Any) -> Any:
    if isinstance(cell, str):
        return int(cell) if cell.isascii() and cell.isdigit() and cell[0] != "0" and len(cell) < 16 else cell or None
    return label_text(cell) if is_fault(cell) or hasattr(cell, "year") else native_value(cell)

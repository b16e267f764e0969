"""Putting the sheets of a result together."""

import re
from collections.abc import Mapping
from dataclasses import replace

from kcsxl.report import look
from kcsxl.report.sheets.data import write_data
from kcsxl.report.sheets.details import write_details
from kcsxl.report.sheets.model import write_model
from kcsxl.report.sheets.predict import Typed, write_predict
from kcsxl.report.sheets.results import write_results
from kcsxl.report.sheets.solver import SolverSheet, why_absent
from kcsxl.report.sheets.staleness import Watch
from kcsxl.report.sheets.summary import write_summary
from kcsxl.report.study import Study
from kcsxl.report.workings import Workings
from kcsxl.tables.grid import Grid
from kcsxl.xlsx.address import MAX_COLUMNS, MAX_ROWS
from kcsxl.xlsx.page import Book

TITLES = {
    role: f"SVM {role.title()}" for role in ("summary", "results", "predict", "details", "model", "solver", "workings")
}


_OUR_NAME = re.compile(
    "svm_(?:model|classes|kind|rows|coef|w0|centre|scale|beta|gamma|radius|power|degree|coef0|reach|lambda|f|status"
    r"|settings|source|source_end|(?:predict|solver|sheet)_\w+)"
)


def marker(role: str) -> str:
    """The hidden name that marks a sheet as ours. It covers every cell, so that deleting some does not break it."""
    return f"svm_sheet_{role}"


def is_our_name(name: str) -> bool:
    """Whether a result, of any task and kernel, may define this name."""
    return bool(_OUR_NAME.fullmatch(name))


def roles_of(study: Study) -> list[str]:
    absent = {"solver": why_absent(study), "details": not (study.fit.validation or study.test)}
    return [role for role in TITLES if not absent.get(role)]


def model_book(study: Study, typed: Typed) -> Book:
    """Only what predicting needs: no identifier, and no row that the model does not store."""
    book, watch = Book(), Watch()
    pages = {role: book.page(TITLES[role]) for role in ("predict", "model")}
    block = write_model(book, pages["model"], study.fit, watch)
    write_predict(book, pages["predict"], study.fit, block, typed, 0)
    workings = Workings(pages["model"], block.right + 2)
    book.name("svm_status", watch.write(workings))
    for column in range(block.right + 2, workings.next):
        pages["model"].width(column, 10, hidden=True)
    for role, page in pages.items():
        book.name(marker(role), page.area(1, 1, MAX_ROWS, MAX_COLUMNS), hidden=True)
    return book


def result_book(study: Study, titles: Mapping[str, str], typed: Typed, data_title: str | None, day_shift: int) -> Book:
    """A sheet for each role in `titles`, and one with the data if it is given a title."""
    book, watch, needed = Book(), Watch(), roles_of(study)
    pages = {role: book.page(title) for role, title in titles.items()}
    grid = write_data(book.page(data_title), study.table) if data_title else study.table.region.grid
    _watch_source(book, watch, study, grid, day_shift)
    workings = Workings(pages["workings"])
    pages["workings"].sheet.sheet_state = "hidden"

    block = write_model(book, pages["model"], study.fit, watch)
    write_results(book, pages["results"], study, block, watch, day_shift)
    write_predict(book, pages["predict"], study.fit, block, typed, day_shift)
    write_summary(book, pages["summary"], study, workings, grid.sheet or "", list(filter(None, [why_absent(study)])))
    if "details" in needed:
        write_details(pages["details"], study, workings)
    if "solver" in needed:
        SolverSheet(book, pages["solver"], study).write()
    book.name("svm_status", watch.write(workings))

    for role, page in pages.items():
        book.name(marker(role), page.area(1, 1, MAX_ROWS, MAX_COLUMNS), hidden=True)
        if role not in needed:
            # An earlier fit had this sheet. It stays, since the user's formulas may refer to it.
            look.open_page(
                page, "Not used by this fit", (role == "solver" and why_absent(study)) or "It was not validated."
            )
    return book


def _watch_source(book: Book, watch: Watch, study: Study, grid: Grid, day_shift: int) -> None:
    table = study.table
    whole = replace(table.region.area, sheet=grid.sheet)
    book.name("svm_source", whole, hidden=True)
    open_ended = whole.bottom + 3 <= MAX_ROWS
    for column in table.typed_columns:
        number = table.sheet_column(column.name)
        area = replace(whole, top=int(table.rows[0]), left=number, right=number)
        watch.column(area, grid.values(area)[:, 0].tolist(), source=True, day_shift=day_shift)
        if table.region.header is not None:
            header = replace(area, top=whole.top, bottom=whole.top)
            watch.column(header, grid.values(header)[0].tolist(), source=True, day_shift=day_shift)
        if open_ended:
            below = grid.values(watch.under(area))[:, 0]
            watch.below(area, below)
    if open_ended and not (grid.values(watch.under(whole))[0] != "").any():
        book.name("svm_source_end", watch.under(whole).row(0), hidden=True)

"""Putting a result's sheets into the user's workbook, or into a new one."""

import itertools
from collections.abc import Collection
from typing import Any

from kcsxl.errors import InputError
from kcsxl.report.book import TITLES, is_our_name, model_book, result_book, roles_of
from kcsxl.report.study import DAYS_FROM_1900_TO_1904, Study
from kcsxl.workbook.destination import Destination
from kcsxl.workbook.previous import Earlier, record_names, records
from kcsxl.workbook.settings import setting_rows
from kcsxl.xlsx.graft import Graft, new_workbook
from kcsxl.xlsx.package import DefinedName, Package
from kcsxl.xlsx.page import Book


def assemble_model(study: Study, destination: Destination) -> Graft:
    book, titles = model_book(study, destination.typed), {role: TITLES[role] for role in ("predict", "model")}
    return _with_records(new_workbook(book), book, titles, [], destination)


def assemble_result(study: Study, host: Package | None, earlier: Earlier | None, destination: Destination) -> Graft:
    known, sheet = earlier.titles if earlier else {}, study.table.region.grid.sheet
    taken = [entry.name for entry in host.sheets] if host else []
    roles = [role for role in TITLES if role in roles_of(study) or role in known]
    titles = {role: known.get(role) or _free_title(TITLES[role], taken) for role in roles}
    data_title = None if host else _free_title(_legal(sheet or "Data"), titles.values())
    day_shift = DAYS_FROM_1900_TO_1904 if host and host.date1904 else 0
    book = result_book(study, titles, destination.typed, data_title, day_shift)

    graft = _onto(host, book) if host else new_workbook(book)
    if earlier:
        graft.recalculate_on_opening()  # the user's formulas may refer to the cells that changed
    return _with_records(graft, book, titles, setting_rows(study, data_title or sheet or ""), destination)


def _with_records(graft: Graft, book: Book, titles: dict[str, str], settings: list[Any], to: Destination) -> Graft:
    # A workbook that is fitted in place is the user's own, and is never recorded as a copy that may be replaced.
    found = records(graft, book, titles, settings, with_others=not to.in_place)
    graft.define(record_names(found | to.records))
    return graft


def _onto(host: Package, book: Book) -> Graft:
    titles = {page.title for page in book.pages}
    outdated = [name for name in host.names if _was_ours(name, titles)]
    wanted = {name.name.casefold() for name in book.names if name.sheet is None}
    for name in host.names:
        if name.sheet is None and name.name.casefold() in wanted and name not in outdated:
            raise InputError(f"{host.label} has a name of its own called {name.name}. Rename it in the Name Manager.")
    graft = Graft(host)
    graft.define([], removing=outdated)
    graft.put(book)
    return graft


def _was_ours(name: DefinedName, titles: set[str]) -> bool:
    """Whether an earlier fit defined this name. The user's own names stay, even those for our cells."""
    if name.sheet:
        return name.sheet in titles and name.name.startswith(("solver_", "_xlnm."))
    on_our_sheets = name.area.sheet in titles if name.area else "#REF!" in name.text
    return is_our_name(name.name) and (on_our_sheets or name.name.startswith("svm_source"))


def _free_title(title: str, taken: Collection[str]) -> str:
    folded = {name.casefold() for name in taken}
    titles = (title if number == 1 else f"{title[:25]} ({number})" for number in itertools.count(1))
    return next(candidate for candidate in titles if candidate.casefold() not in folded)


def _legal(title: str) -> str:
    return title.translate(str.maketrans(dict.fromkeys("\\/?*[]:", "_")))[:31].strip("'") or "Data"

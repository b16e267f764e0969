"""Putting the sheets of a result together, in the user's workbook or in a new one."""

import itertools
from collections.abc import Collection, Mapping
from dataclasses import replace

from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.model.block import VERSION
from kcsxl.model.frozen import FrozenModel
from kcsxl.result.findings import Findings
from kcsxl.result.names import TITLES, marker, our_sheets, was_defined_by_us
from kcsxl.result.record import SOURCE_SHEET, Record
from kcsxl.result.refresh.carried import Carried
from kcsxl.result.refresh.changes import changes_between
from kcsxl.result.refresh.entered_cases import EnteredCases
from kcsxl.result.sheets import solver, what_if
from kcsxl.result.sheets.column_roles import write_columns
from kcsxl.result.sheets.data_copy import write_data
from kcsxl.result.sheets.decisions import write_decisions
from kcsxl.result.sheets.details import write_details
from kcsxl.result.sheets.model_block import name_model, put_cutoff, write_model
from kcsxl.result.sheets.predict import write_predict
from kcsxl.result.sheets.results import ResultsSheet
from kcsxl.result.sheets.scored_list import write_list
from kcsxl.result.sheets.summary import write_summary
from kcsxl.result.staleness import StaleChecks, show_status
from kcsxl.xlsx.graft import Graft, new_workbook
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.page import Book, Page


def model_workbook(model: FrozenModel) -> Graft:
    """Return only what predicting needs: no identifier, no typed case, and no row that the model does not store."""
    book = Book()
    pages = _open_pages(book, {role: TITLES[role] for role in ("predict", "model")})
    block = write_model(pages["model"], model)
    checks = StaleChecks(block.workings)
    if model.head.has_probabilities:
        pages["model"].put(5, 1, _("Cut-off"), replace(look.SIDE, align="left"))
        put_cutoff(pages["model"], 5, 2, model.head)
    name_model(block, model, checks)
    write_predict(pages["predict"], model, block, EnteredCases())
    checks.write(manual=False)
    show_status(pages["predict"])
    return new_workbook(book)


def result_workbook(findings: Findings, host: Package | None, carried: Carried) -> tuple[Graft, list[Message]]:
    """Return the workbook, and what has changed since the last fit.

    A sheet that an earlier fit had stays, though this one has no use for it, since formulas may refer to it.
    """
    absent = {"solver": solver.why_absent(findings), "whatif": what_if.why_absent(findings)}
    remarks = list(absent.values())
    if not findings.has_rows_to_review:
        absent["decisions"] = _("It was not validated.")
    if not findings.listed:
        absent["list"] = _("It has no score sheet.")
    known, taken = our_sheets(host), [sheet.name for sheet in host.sheets] if host else []
    roles = [role for role in TITLES if role in known or not absent.get(role)]
    book = Book(host.day_shift if host else 0)
    pages = _open_pages(book, {role: known.get(role) or _free_title(TITLES[role], taken) for role in roles})
    pages["workings"].sheet.sheet_state = "hidden"
    workings = Workings(pages["workings"])
    checks = StaleChecks(workings)
    record = _place_tables(book, findings, checks, carried, taken)
    changes = changes_between(carried.record, record, carried.changes) if carried.record else []
    findings = replace(findings, changes=changes)

    block = write_model(pages["model"], findings.model)
    name_model(block, findings.model, checks)
    results = ResultsSheet(pages["results"], findings, block, checks).write(carried.notes)
    write_predict(pages["predict"], findings.model, block, carried.cases)
    settings = write_summary(pages["summary"], findings, record, block, workings, remarks)
    book.name("svm_settings", settings)
    asked = checks.against_a_copy(settings.column(1), [row[1] for row in record.option_rows()])
    checks.settings.append(asked.if_present(settings))
    write_details(pages["details"], findings, workings)
    for role in filter(pages.__contains__, ("decisions", "whatif", "list", "solver")):
        if reason := absent.get(role):
            look.open_page(pages[role], _("Not used by this fit"), reason)
        elif role == "decisions":
            write_decisions(pages[role], findings, block, workings, carried.cells)
        elif role == "whatif":
            what_if.WhatIf(pages[role], findings, block).write(results, carried.cells)
        elif role == "list" and findings.listed:
            write_list(pages[role], findings.listed, block)
        else:
            solver.SolverSheet(pages[role], findings).write()
    write_columns(pages["columns"], findings.table, checks)
    checks.write(manual=bool(host and host.manual_calculation))
    for role in filter(pages.__contains__, ("summary", "decisions", "whatif", "results", "predict", "list", "columns")):
        show_status(pages[role])
    if host and host.precision_as_displayed:
        for role in pages.keys() - {"summary", "details"}:  # no formula reads the figures on those two
            look.drop_number_formats(pages[role])

    charts = {f"charts on {role}": len(page.sheet._charts) for role, page in pages.items()}
    rows = replace(record, facts=record.facts | charts).rows()
    columns = [workings.column(_("record"), cells) for cells in zip(*rows, strict=True)]
    book.name("svm_record", replace(columns[0], right=columns[-1].right), hidden=True)
    return _grafted_onto(host, book) if host else new_workbook(book), findings.changes


def _open_pages(book: Book, titles: Mapping[str, str]) -> dict[str, Page]:
    pages = {role: book.page(title) for role, title in titles.items()}
    for role, page in pages.items():
        book.name(marker(role), page.area(1, 1, MAX_ROWS, MAX_COLUMNS), hidden=True)
    book.name("svm_format", str(VERSION), hidden=True)
    return pages


def _place_tables(book: Book, findings: Findings, checks: StaleChecks, carried: Carried, taken: list[str]) -> Record:
    """Watch the table, the test sheet and the score sheet. They are copied first if sheets cannot be added to them."""
    sheets = {}
    for option, table in ({"sheet": findings.table} | findings.watched).items():
        grid = table.region.grid
        if option in carried.copies:
            title = (grid.sheet or "Data").translate(str.maketrans(dict.fromkeys("\\/?*[]:", "_")))[:31].strip("'")
            title = carried.copies[option] or _free_title(title or "Data", [*taken, *(p.title for p in book.pages)])
            grid = write_data(book.page(title), table)
        closed = table is not findings.table or table.options.features or table.options.range
        whole = checks.watch_table(table, grid, bool(closed))
        sheets[option] = grid.sheet or ""
        if table is findings.table:
            book.name("svm_source", whole, hidden=True)
            if whole.bottom < MAX_ROWS and not (grid.values(whole.row(whole.height)) != "").any():
                book.name("svm_source_end", whole.row(whole.height), hidden=True)
    record = Record.of(findings.fit, findings.table, **sheets)
    copies = {SOURCE_SHEET + sheets[option]: True for option in carried.copies}
    return replace(record, facts={**record.facts, **carried.facts, **copies})


def _grafted_onto(host: Package, book: Book) -> Graft:
    outdated = [name for name in host.names if was_defined_by_us(name, [page.title for page in book.pages])]
    wanted = {name.name.casefold() for name in book.names if name.sheet is None}
    for name in host.names:
        if name.sheet is None and name.name.casefold() in wanted and name not in outdated:
            remedy = Message("Rename it in the Name Manager.")
            raise InputError("{file} has a name of its own called {name}.", remedy, file=host.label, name=name.name)
    graft = Graft(host)
    graft.define([], removing=outdated)
    graft.put(book)
    return graft


def _free_title(title: str, taken: Collection[str]) -> str:
    folded = {name.casefold() for name in taken}
    titles = (title if number == 1 else f"{title[:25]} ({number})" for number in itertools.count(1))
    return next(candidate for candidate in titles if candidate.casefold() not in folded)

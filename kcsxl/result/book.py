"""Putting the sheets of a result together, in the user's workbook or in a new one."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.model.block import VERSION
from kcsxl.model.frozen import FrozenModel
from kcsxl.reading.roles import goals
from kcsxl.result.findings import Findings
from kcsxl.result.known_rows import write_known_rows
from kcsxl.result.names import TITLES, marker, our_sheets, suffix_of, was_defined_by_us
from kcsxl.result.record import GOALS, SOURCE_SHEET, Record
from kcsxl.result.refresh.carried import Carried
from kcsxl.result.refresh.changes import changes_of_all
from kcsxl.result.refresh.entered_cases import EnteredCases
from kcsxl.result.sheets import solver, what_if
from kcsxl.result.sheets.best_settings import BestSettingsSheet, goal_cells
from kcsxl.result.sheets.column_roles import write_columns
from kcsxl.result.sheets.data_copy import write_data
from kcsxl.result.sheets.decisions import write_decisions
from kcsxl.result.sheets.details import write_details
from kcsxl.result.sheets.forecast_grid import write_forecast
from kcsxl.result.sheets.model_block import BlockCells, name_model, put_cutoff, write_model, write_other_models
from kcsxl.result.sheets.predict import write_predict
from kcsxl.result.sheets.results import ResultsSheet
from kcsxl.result.sheets.scored_list import write_list
from kcsxl.result.sheets.summary import write_summary
from kcsxl.result.staleness import StaleChecks, show_status
from kcsxl.xlsx.graft import Graft, new_workbook
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.page import Book, Page

_WITH_A_STATUS = ("summary", "best", "forecast", "decisions", "whatif", "results", "predict", "list", "columns")


def model_workbook(models: Sequence[FrozenModel]) -> Graft:
    """Return only what predicting needs: no identifier, no typed case, and no row that the models do not store."""
    book, roles = Book(), ("predict", "model", "models")[: 2 + (len(models) > 1)]
    pages = _open_pages(book, {role: TITLES[role] for role in roles})
    blocks = _write_models(pages, models)
    checks = StaleChecks(blocks[0].workings)
    if models[0].head.has_probabilities:
        pages["model"].put(5, 1, _("Cut-off"), replace(look.SIDE, align="left"))
        put_cutoff(pages["model"], 5, 2, models[0].head)
    for block in blocks:
        name_model(block, checks)
    write_predict(pages["predict"], blocks, EnteredCases())
    checks.write(manual=False)
    show_status(pages["predict"])
    return new_workbook(book)


def result_workbook(findings: Findings, host: Package | None, carried: Carried) -> tuple[Graft, list[Message]]:
    """Return the workbook, and what has changed since the last fit.

    A sheet that an earlier fit had stays, though this one has no use for it, since formulas may refer to it.
    """
    absent = _absent_sheets(findings)
    known, taken = our_sheets(host), [sheet.name for sheet in host.sheets] if host else []
    roles = [role for role in TITLES if role in known or role not in absent]
    book = Book(host.day_shift if host else 0)
    pages = _open_pages(book, {role: known.get(role) or _free_title(TITLES[role], taken) for role in roles})
    pages["workings"].sheet.sheet_state = "hidden"
    workings = Workings(pages["workings"])
    checks = StaleChecks(workings)
    records = _place_tables(book, findings, checks, carried, taken)
    findings = replace(findings, changes=changes_of_all(carried.records, records, carried.changes))

    for role in pages.keys() & absent.keys():
        look.open_page(pages[role], _("Not used by this fit"), absent[role])
    in_use = {role: page for role, page in pages.items() if role not in absent}
    remarks = [absent.get(role) for role in ("solver", "whatif")]
    _write_sheets(in_use, findings, records[0], checks, carried, remarks)
    checks.write(manual=bool(host and host.manual_calculation))
    for role in filter(pages.__contains__, _WITH_A_STATUS):
        show_status(pages[role])
    if host and host.precision_as_displayed:
        for role in pages.keys() - {"summary", "details"}:  # no formula reads the figures on those two
            look.drop_number_formats(pages[role])

    charts = {f"charts on {role}": len(page.sheet._charts) for role, page in pages.items()}
    for index, record in enumerate(records):
        rows = replace(record, facts=record.facts | charts).rows()
        columns = [workings.column(_("record"), cells) for cells in zip(*rows, strict=True)]
        book.name(f"svm_record{suffix_of(index)}", replace(columns[0], right=columns[-1].right), hidden=True)
    return _grafted_onto(host, book) if host else new_workbook(book), findings.changes


def _absent_sheets(findings: Findings) -> dict[str, str]:
    """Return the reason for each sheet that this fit has no use for."""
    reasons = {
        "solver": solver.why_absent(findings),
        "whatif": what_if.why_absent(findings),
        "decisions": None if findings.has_rows_to_review else _("It was not validated."),
        "list": None if findings.listed else _("It has no score sheet."),
        "best": None if findings.best else _("It has no goals."),
        "forecast": None if findings.forecast else _("It has no horizon."),
        "models": None if findings.others else _("It has one target."),
    }
    return {role: reason for role, reason in reasons.items() if reason}


def _write_models(pages: Mapping[str, Page], models: Sequence[FrozenModel]) -> list[BlockCells]:
    first, *others = models
    return [write_model(pages["model"], first), *(write_other_models(pages["models"], others) if others else [])]


def _write_sheets(
    pages: Mapping[str, Page],
    findings: Findings,
    record: Record,
    checks: StaleChecks,
    carried: Carried,
    remarks: Collection[str | None],
) -> None:
    workings, blocks = checks.workings, _write_models(pages, [each.model for each in findings.each])
    for block in blocks:
        name_model(block, checks)
    results = ResultsSheet(pages["results"], findings, blocks[0], checks).write(carried.notes)
    write_predict(pages["predict"], blocks, carried.cases)
    settings = write_summary(pages["summary"], findings, record, blocks[0], workings, remarks)
    checks.book.name("svm_settings", settings)
    asked = checks.against_a_copy(settings.column(1), [row[1] for row in record.option_rows()])
    checks.settings.append(asked.if_present(settings))
    write_details(pages["details"], findings, workings)
    write_columns(pages["columns"], findings.table, checks)

    known = [write_known_rows(workings, each.known_rows, suffix_of(at)) for at, each in enumerate(findings.each)]
    recipes = BestSettingsSheet(pages["best"], findings, findings.best, checks).write() if findings.best else None
    if findings.forecast:
        write_forecast(pages["forecast"], findings.forecast, workings, findings.target_formats)
    if "decisions" in pages:
        write_decisions(pages["decisions"], findings, blocks[0], workings, carried.cells)
    if "whatif" in pages:
        what_if.WhatIf(pages["whatif"], findings, blocks).write(results, recipes, known[0], carried.cells)
    if findings.listed:
        write_list(pages["list"], findings.listed, blocks[0], findings.table.identifiers, carried.list_notes, workings)
    if "solver" in pages:
        solver.SolverSheet(pages["solver"], findings).write()


def _open_pages(book: Book, titles: Mapping[str, str]) -> dict[str, Page]:
    pages = {role: book.page(title) for role, title in titles.items()}
    for role, page in pages.items():
        book.name(marker(role), page.area(1, 1, MAX_ROWS, MAX_COLUMNS), hidden=True)
    book.name("svm_format", str(VERSION), hidden=True)
    return pages


def _place_tables(
    book: Book, findings: Findings, checks: StaleChecks, carried: Carried, taken: list[str]
) -> list[Record]:
    """Watch the table, the test sheet and the score sheet. Return the record of each target's fit.

    The tables are copied first if sheets cannot be added to them.
    """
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
    facts = {**carried.facts, **{SOURCE_SHEET + sheets[option]: True for option in carried.copies}}
    facts |= {GOALS: goals.as_text(goal_cells(findings))} if findings.best else {}
    records = [Record.of(each.fit, each.table, **sheets) for each in findings.each]
    return [replace(record, facts=record.facts | facts) for record in records]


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

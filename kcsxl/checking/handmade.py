"""Checking a sheet that a person laid out."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from kcsxl.checking.claim import Claim, Figures, column_area, read_figures
from kcsxl.checking.compare import Reconciliation, Tolerances, reconcile
from kcsxl.checking.data_finder import DataFinder
from kcsxl.checking.locate import locate_f, locate_lambdas, locate_objective, locate_w0
from kcsxl.errors import InputError, KcsxlError
from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.messages import Message
from kcsxl.options import Options
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table
from kcsxl.training.fit import fit_table


def check_handmade(
    source: Source, options: Options, lambdas: str | None, w0: str | None, f: str | None, tolerances: Tolerances
) -> Reconciliation:
    """Return the comparison of a hand-made sheet with an exact solve.

    Columns of formulas are mostly workings. They are the features if that alone makes the sheet agree.
    """
    options = replace(options, textbook=True, folds=0, task="classify")
    claim = _read_claim(source, options, lambdas, w0, f)
    formulas = [name for name, reason in claim.table.left_out.items() if reason is Exclusion.FORMULAS]

    def judge(claim: Claim) -> Reconciliation:
        return reconcile(claim, fit_table(claim.table, options), tolerances)

    def with_formulas() -> Reconciliation | None:
        for features in (formulas, [column.name for column in claim.table.features] + formulas):
            with suppress(KcsxlError):
                result = judge(_read_claim(source, replace(options, features=tuple(features)), lambdas, w0, f))
                if result.agrees:
                    return result
        return None

    if options.features or not formulas:
        return judge(claim)
    try:
        result = judge(claim)
    except KcsxlError:
        if agreeing := with_formulas():
            return agreeing
        raise
    if result.agrees:
        return result
    remedy = Message("If any of them is a feature, name the features with {--features}.")
    hint = Message("{names!q:5}: these formulas were not used as features.", remedy, names=formulas)
    return with_formulas() or replace(result, notes=[*result.notes, str(hint)])


def _read_claim(source: Source, options: Options, lambdas: str | None, w0: str | None, f: str | None) -> Claim:
    grid, place = locate_lambdas(source, options.sheet, lambdas)
    table = DataFinder(source, options, grid, place, f).table()
    claimed = _for_each_row(table, grid, place, required=True)
    assert claimed
    data, inputs = table.region.grid, [column_area(table, column.name) for column in table.typed_columns]
    last_input = max(*(area.left for area in inputs), place.left if place.width == 1 and data is grid else 0)
    f_place = locate_f(data, int(table.rows[0]) - 1, f, last_input)
    shown = _for_each_row(table, data, f_place, required=False) if f_place else None
    intercept, objective = (
        read_figures(*cell, required=False) if cell else None
        for cell in (locate_w0(source, grid, w0, inputs), locate_objective(source, grid, inputs))
    )
    notes = []
    if not intercept:
        notes.append(Message("No value of w0 was found.", "To check yours, give {--w0:CELL}."))
    if not shown:
        notes.append(Message("No values of f were found.", "To check yours, give {--f:COL}."))
    return Claim(table, claimed, intercept, shown, objective, [str(note) for note in notes], ("w0", "f", "L"))


def _for_each_row(table: Table, grid: Grid, place: Area, required: bool) -> Figures | None:
    """Return the figures of the labelled rows: those beside them in a column, or all the cells of a range."""
    assert table.target
    rows = table.rows[~np.isnan(table.target.values)]
    places = {"where": grid.where, "data": table.region.title}
    if place.bottom == MAX_ROWS and place.top > rows[-1]:
        raise InputError(
            "{where}: the column from {top} is not beside the data in {data}.",
            "Name its cells with {option}.",
            option="lambdas" if required else "f",
            top=place.row(0).plain,
            **places,
        )
    if place.bottom == MAX_ROWS or (place.top, place.bottom, place.width) == (rows[0], rows[-1], 1):
        figures = read_figures(grid, Area(int(rows[0]), place.left, int(rows[-1]), place.left), required)
        return figures.take(rows - rows[0]) if figures else None
    if place.height * place.width != len(rows):
        raise InputError(
            "{where}, {cells} is {count} cells, but the data in {data} has {rows} labelled rows.",
            "Name the data with {--range}.",
            cells=place.plain,
            count=place.height * place.width,
            rows=len(rows),
            **places,
        )
    return read_figures(grid, place, required)

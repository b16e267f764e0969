"""Formulas that notice when the data, a setting or a fitted cell differs from what was fitted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area
from kcsxl.formula.arrays import Array, Error
from kcsxl.formula.expression import Constant, Expression, Known, Name, multiplied, ones_and_zeros
from kcsxl.formula.functions import ABS, COLUMN, COUNT, IF, IFERROR, ISERROR, ISREF, ROW, SUM, SUMPRODUCT
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.entries import Entries
from kcsxl.reading.cells.kinds import cell_number, cell_value, is_error_cell
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.table import Table
from kcsxl.rounding import round_significant
from kcsxl.terms import STALE
from kcsxl.xlsx.page import Page

_ROWS_BELOW = 1000
_MOST_COPIED = 200_000
"""The most cells in a table that is copied whole for checking.

In a larger one, a column of numbers is checked by one sum, or the copy would double the file.
"""
_MILLISECOND = 1 / 86_400_000
"""The share of a day to which times are read."""


class StaleCheck(NamedTuple):
    """A formula that is 0 when it is written, and above 0 once something has changed."""

    formula: Expression
    array: bool = False

    @staticmethod
    def of(has_changed: Expression, array: bool = False) -> "StaleCheck":
        """Return the check of a condition. An error in it counts as a change."""
        return StaleCheck(IFERROR(ones_and_zeros(has_changed), 1), array)

    def if_present(self, area: Area) -> "StaleCheck":
        """Return a check that passes once the area is gone. Deleting a sheet that no answer needs is no change."""
        return self._replace(formula=IF(ISREF(area), self.formula, 0))


class RowKeys(NamedTuple):
    """A column of numbers by which rows are known wherever they are sorted to."""

    cells: Area
    values: Floats


class StaleChecks:
    """The checks of a workbook, by what they watch."""

    def __init__(self, workings: Workings) -> None:
        self.workings, self.book = workings, workings.page.book
        self.fit: list[StaleCheck] = []
        self.data: list[StaleCheck] = []
        self.settings: list[StaleCheck] = []

    def against_a_copy(self, area: Area, cells: Sequence[Any]) -> StaleCheck:
        """Write a copy of a column's cells, and return the check that compares them one by one.

        As text, a blank is not 0 or FALSE. Numbers may lose their last digits in a save.
        """
        timed = any(issubclass(kind, date | time | timedelta) for kind in set(map(type, cells)))
        copy = self.workings.column(_("copy"), [self._as_held(cell) for cell in cells])
        apart = ABS(area - copy) > 1e-12 * ABS(copy) + (round_significant(_MILLISECOND) if timed else 0)
        # Text compares above every number, and TRUE above text. Not every program applies ISNUMBER to each cell.
        both_numbers = multiplied(test for side in (area, copy) for test in (side < 1e300, side.differs_from("")))
        differs = IF(both_numbers, apart, (area & "").differs_from(copy & ""))
        return StaleCheck.of(SUM(IF(ISERROR(copy), 0, differs) + 0), array=True)

    def watch_table(self, table: Table, grid: Grid, closed: bool) -> Area:
        """Add the checks of a table, and return its cells.

        `grid` has the cells as this workbook does. A table is `closed` if a new column would not be taken in.
        """
        whole = replace(table.region.area, sheet=grid.sheet)
        dormant = [name for name, why in table.left_out.items() if why in (Exclusion.EMPTY, Exclusion.CONSTANT)]
        names = [*dormant, *(column.name for column in table.typed_columns)]
        for name in names:
            column = replace(whole, left=table.sheet_column(name), right=table.sheet_column(name))
            body = replace(column, top=int(table.rows[0]))
            if table.region.header is not None:
                self.data.append(self.against_a_copy(column.row(0), grid.values(column.row(0))[0].tolist()))
            self._watch_column(body, grid.values(body)[:, 0].tolist(), whole.height * len(names))
            if name not in dormant and whole.bottom + 3 <= MAX_ROWS:
                self._watch_for_added_rows(body, grid, is_last=name == names[-1])
        if not closed:
            self._watch_for_added_columns(whole.row(0), grid)
        return whole

    def write(self, manual: bool) -> None:
        """Write the checks, and the status that `show_status` shows. Programs look at `svm_stale`."""
        current = _("The fit is up to date.")
        if manual:
            current = _("This workbook calculates manually. Press F9 to update the predictions and this line.")
        status: Expression = Constant(current)
        columns = []
        for checks, line in (
            (self.settings, _("a setting has changed. Save, and drop this workbook on Fit or run kcsxl fit on it.")),
            (self.data, _("the data has changed. Save, and drop this workbook on Fit or run kcsxl fit on it.")),
            (self.fit, _("a fitted cell was edited, so the answers may be wrong. Undo that, or run kcsxl fit again.")),
        ):
            columns.append(self._write_checks(checks))
            status = IF(SUM(columns[-1]) > 0, f"{STALE}: {line}", status)
        # After opening, LibreOffice passes an array formula's first change on only to other array formulas.
        cells = self.workings.formulas(_("status"), [status, SUM(*columns)], array=True)
        self.book.name("svm_status", cells.row(0))
        self.book.name("svm_stale", cells.row(1), hidden=True)

    def _write_checks(self, checks: list[StaleCheck]) -> Area:
        """Write the checks in a column, each with the stored value 0, and return their cells.

        Most of the cells that they watch are on the user's own sheets, which are not calculated here.
        """
        page, column, unchanged = self.workings.page, self.workings.captioned(_("changed")), Array.of(0)
        for row, check in enumerate(checks, 2):
            page.put(row, column, Known(check.formula, lambda: unchanged), array=check.array)
        return page.area(2, column, max(len(checks), 1))

    def _watch_column(self, area: Area, cells: list[Any], table_size: int) -> None:
        kinds = set(map(type, cells))
        all_numbers = all(kind is not bool and issubclass(kind, float | int | date) for kind in kinds)
        if table_size <= _MOST_COPIED or not all_numbers:
            self.data.append(self.against_a_copy(area, cells))
            return
        dated = not kinds <= {float, int}
        numbers = np.array(list(map(self._as_held, cells)) if dated else cells, float)
        self.data.append(StaleCheck.of(ABS(COUNT(area) - area.height)))
        self.data.append(fingerprint(area, numbers, noise=_MILLISECOND if dated else 0.0))

    def _watch_for_added_rows(self, area: Area, grid: Grid, is_last: bool) -> None:
        """Add checks for rows at both ends of a column, where the table's ranges do not stretch.

        A user's formula may refer to the status, so a cell that was in use is never read, and past the first row
        only the last column is, which holds the label or the weight.
        """
        below = grid.values(replace(area, top=area.bottom + 1, bottom=min(area.bottom + _ROWS_BELOW, MAX_ROWS)))
        blanks, last = int(np.append(below[:, 0] != "", True).argmax()), area.row(area.height - 1)
        if blanks:
            # Starting inside the table, the range takes in an inserted row and survives deleted ones.
            reach = replace(last, bottom=last.bottom + (blanks if is_last else 1))
            self.data.append(StaleCheck.of(_entries_in(reach) > ones_and_zeros(last.differs_from(""))))
        elif is_last:
            self.data.append(StaleCheck.of(ROW(area.row(area.height)) - ROW(last) > 1))
        if is_last:
            self.data.append(StaleCheck.of(ROW(area.row(0)) - (ROW(area.row(-1)) if area.top > 1 else 0) > 1))

    def _watch_for_added_columns(self, header: Area, grid: Grid) -> None:
        if header.left == 1:
            self.data.append(StaleCheck.of(COLUMN(header.column(0)) > 1))
        elif grid.values(header.column(-1))[0, 0] == "":
            header = replace(header, left=header.left - 1)
        if header.right < MAX_COLUMNS and grid.values(header.column(header.width))[0, 0] == "":
            header = replace(header, right=header.right + 1)
        self.data.append(StaleCheck.of(_entries_in(header) > int((grid.values(header) != "").sum())))

    def _as_held(self, cell: Any) -> Any:
        """Return a cell as the sheet holds it, with a date as its serial. What an error will become is not known."""
        if type(cell) is float or cell is None:
            return cell
        if is_error_cell(cell):
            return Error.NOT_AVAILABLE
        if not isinstance(cell, date):
            return None if cell == "" else cell_value(cell)
        serial, day_shift = cell_number(cell) or 0.0, self.book.day_shift
        return serial - 1 if serial < 61 and not day_shift else serial - day_shift  # Excel counts a 29 February 1900


def fingerprint(area: Area, values: Any, keys: RowKeys | None = None, noise: float = 0.0) -> StaleCheck:
    """Return the check of one sum, in which each cell has its own weight, from its place or from the key beside it.

    The cells count by their eighth roots, so that a huge one hides no change in another. A blank counts as 0. Each
    value may be off by the `noise`.
    """
    if not isinstance(values, Entries):
        values = Entries.of(np.nan_to_num(np.array(values, float).reshape(area.height, area.width)))
    sizes = np.abs(values.values)
    floor = round_significant(1e-6 * np.median(sizes), 1) if len(sizes) else 1
    weights = _weights(area, keys, values.rows, values.columns, keys and keys.values[values.rows])
    terms = _terms(values.values, sizes, floor, weights)
    # A formula keeps 15 digits of a number, and a long sum gathers rounding.
    tolerance = np.abs(terms).sum() * (2e-14 + 2e-16 * math.sqrt(area.height * area.width))
    tolerance += _terms(noise, sizes, floor, weights).sum()
    found = SUMPRODUCT(_terms(area, ABS(area), floor, _weight_formula(area, keys)))
    return StaleCheck.of(ABS(found - terms.sum()) > round_significant(tolerance), array=True)


def labels_fingerprint(area: Area, classes: Area, codes: Floats, keys: RowKeys) -> StaleCheck:
    """Return the check of a column that holds the `classes`, which are in a row. `codes` count them from 0."""
    total = float(np.nan_to_num(codes + 1) @ _weights(area, keys, 0, 0, keys.values))
    numbers = COLUMN(classes) - COLUMN(classes.column(0)) + 1
    return StaleCheck.of(ABS(SUMPRODUCT(area.equals(classes) * numbers * _weight_formula(area, keys)) - total) > 0.001)


def show_status(page: Page) -> None:
    page.put(3, 1, Name("svm_status"), replace(look.NOTE, italic=True), array=True)
    page.highlight(page.area(3, 1, width=8), Name("svm_stale") > 0, look.ALARM)


def _entries_in(area: Area) -> Expression:
    return SUMPRODUCT(ones_and_zeros(area.differs_from("")))


def _terms(cells: Any, sizes: Any, floor: float, weights: Any) -> Any:
    """Return the terms of a fingerprint. Like `_weights`, this gives a formula of formulas, and numbers of numbers."""
    return cells / (sizes + floor) ** 0.875 * weights


def _weights(area: Area, keys: RowKeys | None, down: Any, across: Any, key: Any) -> Any:
    """Return the weights of cells that are so far `down` and `across` in the area, or else of those with each `key`."""
    if keys:
        return (1 + key / round_significant(keys.values.max(), 6)) ** 0.5
    return (1 + down / area.height + across / area.width / 3.7) ** 0.5


def _weight_formula(area: Area, keys: RowKeys | None) -> Expression:
    corner = area.row(0).column(0)
    return _weights(area, keys, ROW(area) - ROW(corner), COLUMN(area) - COLUMN(corner), keys and keys.cells)

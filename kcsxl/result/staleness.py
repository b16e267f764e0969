"""Formulas that notice when the data, a setting or a fitted cell no longer is what was fitted."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.reading.cells.kinds import cell_number, cell_value, is_error_cell
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.table import Table
from kcsxl.xlsx.page import NOT_AVAILABLE, Book, Formula, Page, literal

_ROWS_BELOW = 1000
_MOST_COPIED = 200_000
"""Cells. In a larger table a column of numbers is checked by one sum, or the copy would double the file."""

_MILLISECOND = 1 / 86_400_000
"""Times are read to this."""


class StaleChecks:
    """Each list holds conditions that are 0 now, and above 0 or an error once something has changed."""

    def __init__(self, workings: Workings, day_shift: int = 0) -> None:
        self.workings, self.day_shift = workings, day_shift
        self.fit: list[Formula] = []
        self.data: list[Formula] = []
        self.settings: list[Formula] = []

    def copy(self, area: Area, cells: Sequence[Any]) -> Formula:
        """Cell by cell. As text, a blank is not 0 or FALSE. Numbers may lose the last digits in a save."""
        timed = any(issubclass(kind, date | time | timedelta) for kind in set(map(type, cells)))
        copy = self.workings.column(_("copy"), [self._as_held(cell) for cell in cells])
        apart = f"ABS({area}-{copy})>1E-12*ABS({copy})+{_MILLISECOND if timed else 0:.2G}"
        # Text compares above every number, and TRUE above text. Not every program applies ISNUMBER to each cell.
        numbers = "*".join(f'({cells}<1E+300)*({cells}<>"")' for cells in (area, copy))
        differs = f'IF({numbers},{apart},{area}&""<>{copy}&"")'
        return _condition(f"SUM(IF(ISERROR({copy}),0,{differs})+0)", array=True)

    def table(self, table: Table, grid: Grid, closed: bool) -> Area:
        """`grid` has the cells as this workbook does. A table is `closed` if a new column would not be taken in."""
        whole = replace(table.region.area, sheet=grid.sheet)
        dormant = [name for name, reason in table.left_out.items() if reason in (Exclusion.EMPTY, Exclusion.CONSTANT)]
        names = [*dormant, *(column.name for column in table.typed_columns)]
        for name in names:
            column = replace(whole, left=table.sheet_column(name), right=table.sheet_column(name))
            body = replace(column, top=int(table.rows[0]))
            if table.region.header is not None:
                self.data.append(self.copy(column.row(0), grid.values(column.row(0))[0].tolist()))
            self.data.append(self._column(body, grid.values(body)[:, 0].tolist(), whole.height * len(names)))
            if name not in dormant and whole.bottom + 3 <= MAX_ROWS:
                self._added_rows(body, grid, is_last=name == names[-1])
        if not closed:
            self._added_columns(whole.row(0), grid)
        return whole

    def write(self, book: Book, manual: bool) -> Formula:
        """Returns the formula with which a sheet shows the status. STALE is what programs look for."""
        status = current = _("The fit is up to date.")
        if manual:
            status = current = _(
                "This workbook calculates manually. Press F9, or the answers and this line may be old."
            )
        text, counts = literal(current), []
        for conditions, line in (
            (self.settings, _("a setting has changed. Save, and drop this workbook on Fit or run kcsxl fit on it.")),
            (self.data, _("the data has changed. Save, and drop this workbook on Fit or run kcsxl fit on it.")),
            (self.fit, _("a fitted cell was edited, so the answers may be wrong. Undo that, or run kcsxl fit again.")),
        ):
            counts.append(self.workings.column(_("changed"), conditions).local)
            text = f"IF(SUM({counts[-1]})>0,{literal(f'STALE: {line}')},{text})"
        # After opening, LibreOffice passes an array formula's first change on only to other array formulas.
        total = Formula(f"SUM({','.join(counts)})", 0, array=True)
        cells = self.workings.column(_("status"), [Formula(text, status, array=True), total])
        book.name("svm_status", cells.row(0))
        book.name("svm_stale", cells.row(1), hidden=True)
        return Formula("svm_status", status, array=True)

    def _column(self, area: Area, cells: list[Any], table_size: int) -> Formula:
        kinds = set(map(type, cells))
        if table_size <= _MOST_COPIED or not all(
            kind is not bool and issubclass(kind, float | int | date) for kind in kinds
        ):
            return self.copy(area, cells)
        numbers = np.array(cells if kinds <= {float, int} else list(map(self._as_held, cells)), float)
        self.data.append(_condition(f"ABS(COUNT({area})-{area.height})"))
        return fingerprint(area, numbers, noise=0.0 if kinds <= {float, int} else _MILLISECOND)

    def _added_rows(self, area: Area, grid: Grid, is_last: bool) -> None:
        """At either end, where the table's ranges do not stretch.

        A user's formula may refer to the status, so a cell that was in use is never read, and past the first row
        only the last column is, which holds the label or the weight.
        """
        below = grid.values(replace(area, top=area.bottom + 1, bottom=min(area.bottom + _ROWS_BELOW, MAX_ROWS)))
        blanks, last = int(np.append(below[:, 0] != "", True).argmax()), area.row(area.height - 1)
        if blanks:
            # Starting inside the table, the range takes in an inserted row and survives deleted ones.
            reach = replace(last, bottom=last.bottom + (blanks if is_last else 1))
            self.data.append(_condition(f'SUMPRODUCT(--({reach}<>""))>--({last}<>"")'))
        elif is_last:
            self.data.append(_condition(f"ROW({area.row(area.height)})-ROW({last})>1"))
        if is_last:
            self.data.append(_condition(f"ROW({area.row(0)})-{f'ROW({area.row(-1)})' if area.top > 1 else 0}>1"))

    def _added_columns(self, header: Area, grid: Grid) -> None:
        if header.left == 1:
            self.data.append(_condition(f"COLUMN({header.column(0)})>1"))
        elif grid.values(header.column(-1))[0, 0] == "":
            header = replace(header, left=header.left - 1)
        if header.right < MAX_COLUMNS and grid.values(header.column(header.width))[0, 0] == "":
            header = replace(header, right=header.right + 1)
        self.data.append(_condition(f'SUMPRODUCT(--({header}<>""))>{(grid.values(header) != "").sum()}'))

    def _as_held(self, cell: Any) -> Any:
        """A date as the workbook's own serial. What an error or an uncalculated formula will be is not known."""
        if type(cell) is float or cell is None:
            return cell
        if is_error_cell(cell):
            return NOT_AVAILABLE
        if not isinstance(cell, date):
            return None if cell == "" else cell_value(cell)
        serial = (cell_number(cell) or 0.0) - self.day_shift
        return serial - 1 if serial < 61 and not self.day_shift else serial  # Excel counts a 29 February 1900


def fingerprint(area: Area, values: Any, keys: tuple[Area, Floats] | None = None, noise: float = 0.0) -> Formula:
    """One sum in which each cell has its own weight, from its place or from the key beside it. A blank counts as 0.

    The cells count by their eighth roots, so that a huge one hides no change in another.
    """
    values = np.nan_to_num(np.array(values, float).reshape(area.height, area.width))
    floor = float(f"{1e-6 * np.median(np.abs(values[values != 0])) if values.any() else 1:.1g}")
    text, weights = _weights(area, keys)
    terms = values / (np.abs(values) + floor) ** 0.875 * weights
    # A formula keeps 15 digits of a number, and a long sum gathers rounding.
    tolerance = np.abs(terms).sum() * (2e-14 + 2e-16 * math.sqrt(terms.size))
    tolerance += noise * (weights / (np.abs(values) + floor) ** 0.875).sum()
    total = f"SUMPRODUCT({area}/(ABS({area})+{floor:G})^0.875*{text})"
    return _condition(f"ABS({total}-({terms.sum():.15G}))>{tolerance:.2G}", array=True)


def labels_fingerprint(area: Area, classes: Area, codes: Floats, keys: tuple[Area, Floats]) -> Formula:
    """For a column that holds the `classes`, which are in a row. `codes` count them from 0."""
    text, weights = _weights(area, keys)
    total = float(np.nan_to_num(codes + 1) @ weights[:, 0])
    found = f"SUMPRODUCT(({area}={classes})*(COLUMN({classes})-COLUMN({classes.column(0)})+1)*{text})"
    return _condition(f"ABS({found}-{total:.15G})>0.001")


def if_present(area: Area, condition: Formula) -> Formula:
    """Deleting a sheet that the answers do not need makes nothing stale."""
    return replace(condition, text=f"IF(ISREF({area}),{condition.text},0)")


def show_status(page: Page, status: Formula) -> None:
    page.put(3, 1, status, replace(look.NOTE, italic=True))
    page.highlight(page.area(3, 1, width=8), "svm_stale>0", look.ALARM)


def _weights(area: Area, keys: tuple[Area, Floats] | None) -> tuple[str, Floats]:
    if keys:
        return f"(1+{keys[0]}/{keys[1].max():G})^0.5", np.sqrt(1 + keys[1][:, None] / float(f"{keys[1].max():G}"))
    corner, (rows, columns) = area.row(0).column(0), np.ogrid[: area.height, : area.width]
    text = f"(1+(ROW({area})-ROW({corner}))/{area.height}+(COLUMN({area})-COLUMN({corner}))/{area.width}/3.7)^0.5"
    return text, np.sqrt(1 + rows / area.height + columns / area.width / 3.7)


def _condition(text: str, array: bool = False) -> Formula:
    return Formula(f"IFERROR(--({text}),1)", 0, array)

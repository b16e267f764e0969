"""Formulas that notice when the data, or a fitted cell, no longer is what was fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_fault, is_number, native_value
from kcsxl.columns import Floats
from kcsxl.report import look
from kcsxl.report.workings import Workings
from kcsxl.xlsx.address import MAX_ROWS, Area
from kcsxl.xlsx.page import Formula, Page

CURRENT = "The fit is up to date."
DATA_CHANGED = "STALE: the data has changed since this fit. Run kcsxl fit on this workbook to refresh it."
FIT_EDITED = "STALE: a fitted cell was edited, so the answers may be wrong. Undo that, or run kcsxl fit again."

_ROWS_BELOW = 1000


class Watch:
    """Collects ranges with the values that they should hold, and then writes one check for each."""

    def __init__(self) -> None:
        self.sums: list[tuple[bool, Area, Floats]] = []
        self.copies: list[tuple[bool, Area, Sequence[Sequence[Any]]]] = []
        self.room: list[tuple[Area, int]] = []

    def numbers(self, area: Area, values: Floats, source: bool) -> None:
        """Checked by a sum in which every cell has its own weight. A blank counts as 0."""
        self.sums.append((source, area, np.nan_to_num(values)))

    def cells(self, area: Area, values: Sequence[Sequence[Any]], source: bool) -> None:
        """Checked against a copy."""
        self.copies.append((source, area, values))

    def column(self, area: Area, cells: Sequence[Any], source: bool, day_shift: int = 0) -> None:
        """A column of cells of any kind. Only one of numbers alone can do without a copy."""
        types = set(map(type, cells))
        if not types <= {float, int, str, bool}:
            if any(map(is_fault, cells)):
                return
            cells = [_as_stored(cell, day_shift) for cell in cells]
            types = set(map(type, cells))
        if types <= {float, int}:
            self.numbers(area, np.array(cells, float)[:, None], source)
        else:
            self.cells(area, np.array(cells, object)[:, None], source)  # type: ignore[arg-type]

    def below(self, area: Area, cells: np.ndarray) -> None:
        """A table's column and the cells `under` it, where rows may be added. Give the label or weight last."""
        self.room.append((area, int(np.append(cells != "", True).argmax())))

    @staticmethod
    def under(area: Area) -> Area:
        return replace(area, top=area.bottom + 1, bottom=min(area.bottom + _ROWS_BELOW, MAX_ROWS))

    def _added_rows(self) -> Iterator[str]:
        """Conditions that hold once a row is added at either end, where the table's ranges do not stretch.

        A user's formula may refer to the status, so a cell that was in use is never read, and past the first row
        only the column that was given last is.
        """
        for area, blanks in self.room:
            last, is_label = area.row(area.height - 1), area == self.room[-1][0]
            if blanks:
                # Starting inside the table, the range takes in an inserted row and survives deleted ones.
                reach = replace(last, bottom=last.bottom + (blanks if is_label else 1))
                yield f'SUMPRODUCT(--({reach}<>""))>--({last}<>"")'
            elif is_label:
                yield f"ROW({area.row(area.height)})-ROW({last})>1"
            if is_label:
                yield f"ROW({area.row(0)})-{f'ROW({area.row(-1)})' if area.top > 1 else 0}>1"

    def write(self, workings: Workings) -> Area:
        """Returns the cell that says whether the fit is stale."""
        checks: dict[bool, list[Formula]] = {True: [], False: []}
        for source, area, values in self.sums:
            rows, columns = np.ogrid[1 : area.height + 1, 1 : area.width + 1]
            terms = values * np.sqrt(rows + (columns - 1) / 3.7)
            corner = area.row(0).column(0)
            across = f"+(COLUMN({area})-COLUMN({corner}))/3.7" if area.width > 1 else ""
            weights = f"(ROW({area})-ROW({corner})+1{across})^0.5"
            difference = f"ABS(SUMPRODUCT({area}*{weights})-({float(terms.sum()):.17G}))"
            checks[source].append(Formula(f"IFERROR(--({difference}>{1e-12 * float(np.abs(terms).sum()):.3G}),1)", 0))
        for source, area, cells in self.copies:
            parts = [
                workings.column("copy", [None if cell == "" else cell for cell in column])
                for column in np.array(cells, object).reshape(area.height, area.width).T.tolist()
            ]
            copy = replace(parts[0], right=parts[-1].right)
            checks[source].append(Formula(f"IFERROR(SUMPRODUCT(--({area}<>{copy})),1)", 0))
        checks[True] += [Formula(f"IFERROR(--({condition}),1)", 0) for condition in self._added_rows()]

        data, fitted = (workings.column("data changed", checks[True]), workings.column("fit edited", checks[False]))
        status = f'IF(SUM({data.local})>0,"{DATA_CHANGED}",IF(SUM({fitted.local})>0,"{FIT_EDITED}","{CURRENT}"))'
        return workings.column("status", [Formula(status, CURRENT)])


def show_status(page: Page, row: int, columns: int) -> None:
    cell = page.put(row, 1, Formula("svm_status", CURRENT), replace(look.NOTE, italic=True))
    page.highlight(page.area(row, 1, width=columns), f'LEFT({cell.local},5)="STALE"', look.ALARM)


def _as_stored(cell: Any, day_shift: int) -> Any:
    """A date as the serial that the workbook holds."""
    if isinstance(cell, str | bool) or is_number(cell) or (value := native_value(cell)) is None:
        return "" if cell is None else cell
    return value - day_shift if hasattr(cell, "year") else value

"""Telling data from the calculations around it (its "workings"), by what the sheet's formulas refer to."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Indices, Mask
from kcsxl.formula.address import Area
from kcsxl.reading.cells.kinds import NUMBER, WORD, cell_type, is_blank
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.own_model import OwnModel
from kcsxl.reading.regions.pasted_statistics import pasted_statistics
from kcsxl.reading.regions.profile import TableProfile
from kcsxl.reading.sources.grid import Grid

if TYPE_CHECKING:
    from kcsxl.xlsx.formula_runs import Formulas, Precedent, Run

_FILLS_A_GAP = re.compile(r"\b(?:AVERAGE|MEDIAN|MODE|FORECAST|TREND|VLOOKUP|XLOOKUP|INDEX)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class RegionFormulas:
    """The formulas in some rows and columns of a grid. Positions count within those."""

    grid: Grid
    rows: Indices
    columns: Indices

    @cached_property
    def runs(self) -> list[list["Run"]]:
        """For each column, the runs of one filled-down formula that have a cell in the rows."""
        formulas = self.grid.formulas
        if formulas is None or not len(self.rows):
            return [[] for _column in self.columns]
        found = (formulas.within(self._area(position)) for position in range(len(self.columns)))
        return [[run for run in runs if self._count(run)] for runs in found]

    @cached_property
    def computed(self) -> Mask:
        """The mask of the cells that hold a formula."""
        mask = np.zeros((len(self.rows), len(self.columns)), bool)
        for position, runs in enumerate(self.runs):
            for run in runs:
                mask[self._span(run), position] = True
        return mask

    @cached_property
    def calculated_columns(self) -> list[int]:
        """The columns that hold a formula in most rows."""
        return [at for at, runs in enumerate(self.runs) if runs and 2 * self.computed[:, at].sum() > len(self.rows)]

    @cached_property
    def calculation_columns(self) -> list[int]:
        """The columns that hold statistics of the rows beside them, and the captions of those statistics.

        However full such a column is, few of its cells say anything about their own row.
        """
        if not any(self.runs):
            return pasted_statistics(self.grid, self.rows, self.columns)
        statistics = [self._statistics(position) for position in range(len(self.columns))]
        summed = np.zeros(len(self.rows), bool)
        for run in (run for runs in statistics for run in runs):
            summed |= self._rows_summed_beside(run)
        if not summed.any():
            return []
        top, bottom = self._row_numbers[summed][[0, -1]]
        found = {
            position
            for position, runs in enumerate(statistics)
            if any(top - 1 <= run.top <= bottom for run in runs)
            and 2 * self._count_entries(position, summed, runs) <= summed.sum()
        }
        found |= {at - 1 for at in found if at > 0 and not self._count_entries(at - 1, summed, statistics[at - 1])}
        return sorted(found) if len(found) < len(self.columns) else []

    def rows_of_workings(self, profile: TableProfile) -> dict[int, Exclusion]:
        """Return the rows that sum others up, and those that hold calculations where the others hold data."""
        if not any(self.runs):
            return {}
        filled = self.grid.filled[np.ix_(self.rows, self.columns)]
        typed = filled & ~self.computed
        usually_typed = 2 * typed.sum(axis=0) > len(self.rows)
        in_table = 2 * filled.sum(axis=0) > len(self.rows)
        summing: Counter[int] = Counter()
        totals: set[int] = set()
        for position in np.flatnonzero(in_table).tolist():
            for run in self._exceptional_runs(position):
                ranges = [use.swept for use in self.book.uses(run) if use.first.height > 1]
                if any(self._rows_in(area) > 1 for area in ranges):
                    rows = range(len(self.rows))[self._span(run)]
                    summing.update(rows)
                    if any(map(self._area(position).overlaps, ranges)) and not _FILLS_A_GAP.search(run.text):
                        totals.update(rows)

        reasons = {}
        lacking = self.computed[:, in_table].any(axis=1) & ~typed[:, usually_typed].all(axis=1)
        for row in {*summing, *np.flatnonzero(lacking).tolist()}:
            entries = sum(self._is_data(row, at, profile) for at in np.flatnonzero(typed[row] & in_table).tolist())
            complete = usually_typed.any() and typed[row, usually_typed].all() and entries
            if not complete and row in summing and (entries <= summing[row] or (row in totals and usually_typed.any())):
                reasons[row] = Exclusion.TOTAL if row in totals else Exclusion.WORKINGS
            elif (
                usually_typed.any()
                and not typed[row, usually_typed].any()
                and not self.computed[row, usually_typed].any()
            ):
                reasons[row] = Exclusion.NO_VALUES  # formulas that were filled down beyond the data
            elif usually_typed.any() and not entries and self._refers_to_other_rows(row, in_table):
                reasons[row] = Exclusion.WORKINGS
        return reasons

    def side_columns(self) -> list[int]:
        """Return the columns that hold statistics of the table, or a few constants for its formulas."""
        if not any(self.runs):
            return self.calculation_columns
        sparse = 2 * self.grid.filled[np.ix_(self.rows, self.columns)].sum(axis=0) <= len(self.rows)
        uses = [use for runs in self.runs for run in runs if run.height > 2 for use in self.book.uses(run)]
        constants = [use.first for use in uses if use.first == use.last and use.first.height == 1]
        found = {
            position
            for position in np.flatnonzero(sparse).tolist()
            if any(map(self._area(position).overlaps, constants)) or any(map(self._leaves_its_row, self.runs[position]))
        }
        return sorted({*found, *self.calculation_columns})

    def dependent_on(self, column: int, among: Collection[int]) -> list[int]:
        """Return the columns in `among` that depend on `column`, or on the cells that it merely links to.

        The predictions of a model that was fitted to `column` depend on it too.
        """
        fitted = OwnModel(self, column).columns()
        areas = [self._area(at) for at in (column, *fitted)]
        for run in self.runs[column]:
            if run.is_link:
                areas += [use.swept for use in self.book.uses(run)]
        others = (position for position in among if position != column and self.runs[position])
        return [
            at
            for at in others
            if at in fitted or any(area.overlaps(source) for area in areas for source in self._sources(at))
        ]

    def computed_from(self, among: Collection[int]) -> list[int]:
        """Return the columns in `among` that are calculated from others in it."""
        return [
            position
            for position in among
            if position in self.calculated_columns
            and any(self._area(at).overlaps(area) for area in self._sources(position) for at in among if at != position)
        ]

    def is_calculation(self, tables: Sequence[Area]) -> bool:
        """Return whether nearly all columns are calculated from one of `tables`, or each row from the one before.

        Two typed columns could be a feature and a target, however many formulas stand beside them.
        """
        calculated = self.calculated_columns
        if not calculated or len(self.columns) - len(calculated) > 1:
            return False
        derived = any(table.overlaps(area) for at in calculated for area in self._sources(at) for table in tables)
        return derived or any(self._is_recurrence(run) for at in calculated for run in self.runs[at])

    def log_of_iterations(self) -> slice | None:
        """Return two or more columns in which each row follows from the last and uses no other column, or None."""
        tall = [[run for run in runs if run.height > 2] for runs in self.runs]
        for first in (at for at, runs in enumerate(tall) if any(map(self._refers_to_row_above, runs))):
            stop = next((at for at in range(first, len(tall)) if not tall[at]), len(tall))
            runs, area = (
                [run for runs in tall[first:stop] for run in runs],
                self.grid.area(self.rows, self.columns[first:stop]),
            )
            moving = (use.last for run in runs for use in self.book.uses(run) if use.first != use.last)
            if stop - first > 1 and any(map(self._is_recurrence, runs)) and all(map(area.overlaps, moving)):
                return slice(first, stop)
        return None

    def columns_in(self, area: Area) -> list[int]:
        """Return the columns that have a cell in an area of any sheet."""
        numbers = self.grid.columns[self.columns]
        return np.flatnonzero((area.left <= numbers) & (numbers <= area.right)).tolist() if self._rows_in(area) else []

    @property
    def book(self) -> "Formulas":
        """The formulas of the whole workbook."""
        assert self.grid.formulas
        return self.grid.formulas.book

    @cached_property
    def _row_numbers(self) -> Indices:
        return self.grid.rows[self.rows]

    @cached_property
    def _known_sources(self) -> dict[int, set[Area]]:
        return {}

    def _sources(self, position: int) -> set[Area]:
        if position not in self._known_sources:
            self._known_sources[position] = self.book.sources(self.runs[position])
        return self._known_sources[position]

    def _area(self, position: int) -> Area:
        return self.grid.area(self.rows, self.columns[position : position + 1])

    def _span(self, cells: "Run | Area") -> slice:
        return slice(*np.searchsorted(self._row_numbers, (cells.top, cells.bottom + 1)).tolist())

    def _count(self, cells: "Run | Area") -> int:
        span = self._span(cells)
        return int(span.stop - span.start)

    def _rows_in(self, area: Area) -> int:
        return self._count(area) if area.overlaps(self.grid.area(self.rows, self.columns)) else 0

    def _exceptional_runs(self, position: int) -> list["Run"]:
        """Return the runs that differ from the column's usual formula, which may be a running total or a share."""
        shapes: Counter[object] = Counter()
        for run in self.runs[position]:
            shapes[run.shape] += self._count(run)
        return [run for run in self.runs[position] if 2 * shapes[run.shape] <= len(self.rows)]

    def _statistics(self, position: int) -> list["Run"]:
        """Return a column's formulas that were not filled down, and that draw only on other rows of the table."""
        found = []
        for run in (run for run in self._exceptional_runs(position) if run.height <= 2):
            rows = {(use.first.top, use.first.bottom) for use in self._uses_of_table(run)}
            if rows and (run.top, run.top) not in rows:
                found.append(run)
        return found

    def _uses_of_table(self, run: "Run") -> list["Precedent"]:
        return [use for use in self.book.uses(run) if self._rows_in(use.first)]

    def _rows_summed_beside(self, run: "Run") -> Mask:
        """Return the mask of the rows that a formula sums up in other columns, if it stands beside them."""
        summed = np.zeros(len(self.rows), bool)
        for area in (use.first for use in self._uses_of_table(run)):
            if area.height > 2 and area.top - 1 <= run.top <= area.bottom and not area.left <= run.column <= area.right:
                span = self._span(area)
                summed[span] |= self.grid.filled[np.ix_(self.rows[span], self.columns[self.columns_in(area)])].any(1)
        return summed

    def _count_entries(self, position: int, rows: Mask, statistics: list["Run"]) -> int:
        """Return how many of a column's cells in these rows are neither statistics nor words that stand only once."""
        rows = rows.copy()
        for run in statistics:
            rows[self._span(run)] = False
        counts = Counter(self.grid.cells[self.rows[rows], self.columns[position]].tolist())
        return sum(n for cell, n in counts.items() if not is_blank(cell) and (n > 1 or cell_type(cell) != WORD))

    def _is_data(self, row: int, position: int, profile: TableProfile) -> bool:
        """Return whether a typed cell is data, and not a caption."""
        cell = self.grid.cells[self.rows[row], self.columns[position]]
        return not is_blank(cell) and (cell_type(cell) == NUMBER or profile.is_familiar(position, cell))

    def _refers_to_other_rows(self, row: int, columns: Mask) -> bool:
        runs = (run for at in np.flatnonzero(columns).tolist() for run in self._exceptional_runs(at))
        return any(run.top <= self._row_numbers[row] <= run.bottom and self._leaves_its_row(run) for run in runs)

    def _leaves_its_row(self, run: "Run") -> bool:
        here = (use.first for use in self.book.uses(run) if use.first.sheet == run.sheet)
        return any((area.top, area.bottom) != (run.top, run.top) for area in here)

    def _refers_to_row_above(self, run: "Run") -> bool:
        """Return whether each cell of the run refers to the row above it."""
        above = replace(self.grid.area(self.rows, self.columns), top=run.bottom - 1, bottom=run.bottom - 1)
        return run.height > 1 and any(u.first != u.last and u.last.overlaps(above) for u in self.book.uses(run))

    def _is_recurrence(self, run: "Run") -> bool:
        """Return whether each cell of the run follows from the row above. A counter such as =A2+1 does not."""
        return self._refers_to_row_above(run) and not run.is_counter

"""Finding the tables on a sheet."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Indices, label_key
from kcsxl.formula.address import Area, letters
from kcsxl.reading.cells.kinds import NUMBER, WORD, cell_type
from kcsxl.reading.column_lookup import Headings
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.column_names import column_names
from kcsxl.reading.regions.expected import ANY_COLUMNS, ExpectedColumns
from kcsxl.reading.regions.extra_rows import extra_rows
from kcsxl.reading.regions.header import find_header
from kcsxl.reading.regions.profile import TableProfile, only_words
from kcsxl.reading.regions.region_formulas import RegionFormulas
from kcsxl.reading.sources.grid import Grid

_WIDEST_SPACER = 2


@dataclass(frozen=True, eq=False)
class Region(Headings):
    """A table's place in a grid. Rows and columns are indices into the grid."""

    grid: Grid
    columns: Indices
    named: list[bool]
    """Whether each column's name comes from a header."""
    heading: tuple[int, ...]
    """The rows of the header, if there is one."""
    rows: Indices
    """The rows of data."""
    skipped: dict[int, Exclusion] = field(default_factory=dict)
    """The rows within the table that are not data, and what they are."""
    profile: TableProfile = TableProfile([], [], 0)
    """The profile of the columns, apart from any calculations beside the data."""
    smaller_tables: tuple[str, ...] = ()
    """The titles of smaller tables that were passed over for this one."""
    calculation_tables: tuple[str, ...] = ()
    """The titles of the tables that were taken for calculations."""

    @property
    def header(self) -> int | None:
        """The last row of the header, if there is one."""
        return self.heading[-1] if self.heading else None

    @property
    def area(self) -> Area:
        """The cells from the header to the last row of data."""
        top = self.rows[0] if self.header is None else self.header
        return self.grid.area(np.array([top, self.rows[-1]]), self.columns)

    @property
    def title(self) -> str:
        """The region's address, as it would be given to --range."""
        area = self.area
        return f"{str(area).rpartition('!')[0]}!{area.plain}" if area.sheet else area.plain

    @cached_property
    def formulas(self) -> RegionFormulas:
        return RegionFormulas(self.grid, self.rows, self.columns)

    def values(self, column: int) -> list[Any]:
        """Return the data in one of the grid's columns. A cell merged downwards counts in each of its rows."""
        if not len(self.rows):
            return []
        grid, first, last = self.grid, self.rows[0], self.rows[-1]
        contiguous = last - first + 1 == len(self.rows)
        cells = grid.cells[first : last + 1, column] if contiguous else grid.cells[self.rows, column]
        number = int(grid.columns[column])
        if merged := [area for area in grid.merged if area.left == number]:
            cells, numbers = cells.copy(), grid.rows[self.rows]
            for area in merged:
                top, end = np.searchsorted(numbers, (area.top, area.bottom + 1))
                if top < end and numbers[top] == area.top:
                    cells[top:end] = cells[top]
        return cells.tolist()


def find_regions(grid: Grid, within: Area | None = None, expected: ExpectedColumns = ANY_COLUMNS) -> list[Region]:
    """Return all the tables in a grid, or in one area of it."""
    if within:
        return list(_search(grid, *grid.within(within), expected))
    everything = np.arange(len(grid.rows)), np.arange(len(grid.columns))
    if grid.headed:
        return [region] if (region := _region(grid, *everything, expected)) else []
    found = list(_search(grid, *everything, expected))
    for area in grid.tables.values():
        if not any(_extends_table(region, area) for region in found):
            found = [region for region in found if not region.area.overlaps(area)]
            found += filter(None, [region_at(grid, area, expected)])
    return found


def region_at(grid: Grid, area: Area, expected: ExpectedColumns = ANY_COLUMNS) -> Region | None:
    """Return the table that fills an area which the user named, or None if it has no data."""
    return _region(grid, *grid.within(area), expected)


def region_under(grid: Grid, heading: Indices, rows: Indices, columns: Indices) -> Region:
    """Return the table with these rows of data, under these rows of header."""
    names = _names(grid, heading, columns)
    lettered = [letters(number) for number in grid.columns[columns].tolist()]
    full = _distinct_names([name or f"Column {letter}" for name, letter in zip(names, lettered, strict=True)])
    return Region(grid.where, full, lettered, grid, columns, list(map(bool, names)), tuple(heading.tolist()), rows)


def _extends_table(region: Region, table: Area) -> bool:
    """Return whether a region is an Excel table with more rows below it.

    An Excel table knows its own edges, unless a program that does not know it has added rows.
    """
    area = region.area
    return (area.top, area.left, area.right) == (table.top, table.left, table.right) and area.bottom > table.bottom


def _search(grid: Grid, rows: Indices, columns: Indices, expected: ExpectedColumns) -> Iterator[Region]:
    """Yield the tables in these cells, cutting at empty columns and new headers until nothing more comes apart."""
    bands = _column_bands(grid, rows, columns)
    for band in bands:
        parts = _split_at_headers(grid, rows[grid.filled[np.ix_(rows, band)].any(axis=1)], band)
        for part in parts:
            if len(bands) > 1 or len(parts) > 1:
                yield from _search(grid, part, band, expected)
            elif region := _region(grid, part, band, expected):
                yield region


def _column_bands(grid: Grid, rows: Indices, columns: Indices) -> list[Indices]:
    """Return the runs of columns that are in use."""
    used = columns[grid.filled[np.ix_(rows, columns)].any(axis=0)]
    bands: list[Indices] = []
    for run in np.split(used, np.flatnonzero(np.diff(used) > 1) + 1) if len(used) else ():
        if bands and _only_spaced_apart(grid, rows, bands[-1], run):
            bands[-1] = np.append(bands[-1], run)
        else:
            bands.append(run)
    return [part for band in bands for part in _split_off_iteration_log(grid, rows, band)]


def _split_off_iteration_log(grid: Grid, rows: Indices, band: Indices) -> list[Indices]:
    log = RegionFormulas(grid, rows, band).log_of_iterations()
    return [part for part in np.split(band, [log.start, log.stop]) if len(part)] if log else [band]


def _only_spaced_apart(grid: Grid, rows: Indices, left: Indices, right: Indices) -> bool:
    """Return whether two runs of columns are one table: they fill the same rows, and their headers differ."""
    if grid.columns[right[0]] - grid.columns[left[-1]] > _WIDEST_SPACER + 1:
        return False
    on_left, on_right = (grid.filled[np.ix_(rows, side)].mean(axis=1) > 0.5 for side in (left, right))
    shared = rows[on_left & on_right]
    if len(shared) < max(3, 0.8 * (on_left | on_right).sum()):
        return False
    words = [{label_key(c) for c in grid.cells[shared[0], side] if cell_type(c) == WORD} for side in (left, right)]
    return not words[0] & words[1]


def _split_at_headers(grid: Grid, rows: Indices, columns: Indices) -> list[Indices]:
    """Split non-empty rows wherever, after a gap, a header unlike the last one stands above numbers."""
    counts = grid.filled[np.ix_(rows, columns)].sum(axis=1)
    wide = np.flatnonzero(counts > 1)
    after_gap = wide[np.append(True, np.diff(rows[wide]) > 1)] if len(wide) else wide
    starts, current = [0], None
    for index in after_gap.tolist():
        if not only_words(grid.cells[rows[index], columns].tolist()):
            continue
        last = index
        while last + 1 < len(rows) and last < index + 3 and only_words(grid.cells[rows[last + 1], columns].tolist()):
            last += 1
        if last + 1 < len(rows) and NUMBER in map(cell_type, grid.cells[rows[last + 1], columns].tolist()):
            header = [label_key(cell) for cell in grid.cells[rows[last], columns]]
            if header != current and (current or (wide < index).sum() > 1):
                starts.append(index)
            current = header
    return np.split(rows, starts[1:])


def _region(grid: Grid, rows: Indices, columns: Indices, expected: ExpectedColumns) -> Region | None:
    """Return these cells as one table, with its header found and its extra rows skipped, or None if it has no data."""
    filled = grid.filled[np.ix_(rows, columns)]
    rows, columns = rows[filled.any(axis=1)], columns[filled.any(axis=0)]
    if not len(rows):
        return None
    if grid.headed:
        return region_under(grid, rows[:1], rows[1:], columns) if len(rows) > 1 else None

    # Calculations beside the data say nothing about its rows, so they are not looked at.
    main = np.delete(columns, RegionFormulas(grid, rows, columns).calculation_columns)
    counts = grid.filled[np.ix_(rows, main)].sum(axis=1)
    rows, beside, counts = rows[counts > 0], rows[counts == 0], counts[counts > 0]
    cells = grid.cells if grid.cells.shape == (len(rows), len(main)) else grid.cells[np.ix_(rows, main)]
    profile = TableProfile.of(cells)
    header = find_header(cells, grid.rows[rows], profile, expected.names)
    if not header:
        declared = _header_of_excel_table(grid, rows, main)
        header = declared or _header_of_typed_columns(grid, rows, main, header.start) or header
    heading, body = slice(header.start, header.stop), slice(header.stop, None)

    features = expected.kinds_by_position(_names(grid, rows[heading], main), bool(header))
    workings = RegionFormulas(grid, rows[body], main).rows_of_workings(profile)
    extras = extra_rows(cells[body], grid.rows[rows[body]], counts[body], cells[heading], profile, workings, features)
    data = np.delete(rows[body], list(extras))
    if not len(data):
        return None
    skipped: dict[int, Exclusion] = {int(rows[body][i]): why for i, why in extras.items() if why is not Exclusion.EMPTY}
    skipped |= dict.fromkeys(beside[beside > data[0]].tolist(), Exclusion.WORKINGS)
    for index in range(header.start):
        if counts[index] >= profile.width and not only_words(cells[index].tolist()):
            skipped[int(rows[index])] = Exclusion.ABOVE_HEADER
    return replace(region_under(grid, rows[heading], data, columns), skipped=skipped, profile=profile)


def _header_of_typed_columns(grid: Grid, rows: Indices, columns: Indices, first: int) -> range | None:
    """Return a header that names only the typed columns, beside a wide block of formulas such as a kernel matrix.

    `first` is the position of the first row of data.
    """
    typed = columns[~RegionFormulas(grid, rows[first : first + 1], columns).computed[0]]
    if not 1 < len(typed) < len(columns):
        return None
    cells = grid.cells[np.ix_(rows, typed)]
    return find_header(cells, grid.rows[rows], TableProfile.of(cells))


def _header_of_excel_table(grid: Grid, rows: Indices, columns: Indices) -> range | None:
    """Return the first of these rows, if an Excel table has it for a header."""
    return range(1) if any(map(grid.area(rows[:1], columns).overlaps, grid.table_headers)) else None


def _names(grid: Grid, heading: Indices, columns: Indices) -> list[str]:
    """Return the name that the header gives each column, or "" where it gives none."""
    return column_names(grid.cells[np.ix_(heading, columns)].tolist()) if len(heading) else [""] * len(columns)


def _distinct_names(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        candidates = (name if copy == 1 else f"{name} ({copy})" for copy in range(1, len(names) + 1))
        free = next(candidate for candidate in candidates if label_key(candidate) not in taken)
        taken[label_key(free)] = free
    return list(taken.values())

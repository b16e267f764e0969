"""Finding the tables on a sheet: which rectangles they are, and which of their rows are data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kcsxl.cells import kinds
from kcsxl.cells.numbers import parse_number
from kcsxl.columns import Indices, label_key, label_text
from kcsxl.reading.grid import Grid
from kcsxl.reading.header import NUMBER, WORD, Profile, column_names, find_header, sort_of
from kcsxl.xlsx.address import Area, letters

_TOTAL = re.compile(
    r"(?:(?:grand |sub ?-?)?totals?|sum|summe|gesamt|mean|average|avg|median|count|min|max|std|stdev|sd)\b.{0,12}"
    r"|.{0,20} total|.{0,10}(?:合計|総計|小計|平均値?)|計|件数|最大値?|最小値?|標準偏差"
)


@dataclass(frozen=True, eq=False)
class Region:
    """A table's place in a grid. Rows and columns are indices into the grid."""

    grid: Grid
    columns: Indices
    names: list[str]
    named: list[bool]
    """Whether each column's name comes from a header."""
    header: int | None
    rows: Indices
    skipped: dict[int, str]
    """The rows within the table that are not data, and what they are."""
    profile: Profile

    @property
    def area(self) -> Area:
        top = self.rows[0] if self.header is None else self.header
        return self.grid.area(np.array([top, self.rows[-1]]), self.columns)

    @property
    def title(self) -> str:
        """As it would be given to --range."""
        area = self.area
        return f"{str(area).rpartition('!')[0]}!{area.plain}" if area.sheet else area.plain


def find_regions(grid: Grid) -> list[Region]:
    everything = np.arange(len(grid.rows)), np.arange(len(grid.columns))
    if grid.headed:
        return [region] if (region := _region(grid, *everything, headed=True)) else []
    found = list(_search(grid, *everything))
    for area in grid.tables.values():
        # An Excel table knows its own edges, unless rows were added below it by a program that does not.
        clashing = [region for region in found if region.area.overlaps(area)]
        if not any(
            region.area.top == area.top
            and region.area.bottom > area.bottom
            and not region.skipped
            and region.area.width == area.width
            for region in clashing
        ):
            found = [region for region in found if region not in clashing]
            found += filter(None, [region_at(grid, area)])
    return found


def region_at(grid: Grid, area: Area) -> Region | None:
    """The table that fills an area which the user named."""
    return _region(grid, *grid.within(area))


def _search(grid: Grid, rows: Indices, columns: Indices) -> Iterator[Region]:
    """Cut at empty columns, then at new headers, until nothing more comes apart."""
    bands = _bands(grid, rows, columns)
    for band in bands:
        parts = _stacked(grid, rows[grid.filled[np.ix_(rows, band)].any(axis=1)], band)
        for part in parts:
            if len(bands) > 1 or len(parts) > 1:
                yield from _search(grid, part, band)
            elif region := _region(grid, part, band):
                yield region


def _bands(grid: Grid, rows: Indices, columns: Indices) -> list[Indices]:
    """Runs of columns in use. A gap is a mere spacer if both sides end on the same row under different headers."""
    filled = grid.filled[np.ix_(rows, columns)]
    used = np.flatnonzero(filled.any(axis=0))
    bands: list[Indices] = []
    for run in np.split(used, np.flatnonzero(np.diff(used) > 1) + 1) if len(used) else ():
        if bands and run[0] - bands[-1][-1] <= 3:
            left, right = (filled[:, side].mean(axis=1) > 0.5 for side in (bands[-1], run))
            both = np.flatnonzero(left & right)
            if len(both) >= max(3, 0.8 * (left | right).sum()) and not _same_words(
                grid, rows[both[0]], columns[bands[-1]], columns[run]
            ):
                bands[-1] = np.append(bands[-1], run)
                continue
        bands.append(run)
    return [columns[band] for band in bands]


def _same_words(grid: Grid, row: int, left: Indices, right: Indices) -> bool:
    words = [{label_key(cell) for cell in grid.cells[row, side] if sort_of(cell) == WORD} for side in (left, right)]
    return bool(words[0] & words[1])


def _stacked(grid: Grid, rows: Indices, columns: Indices) -> list[Indices]:
    """Split non-empty rows wherever, after a gap, a header unlike the last one stands above numbers."""
    counts = grid.filled[np.ix_(rows, columns)].sum(axis=1)
    wide = np.flatnonzero(counts > 1)
    after_gap = wide[np.append(True, np.diff(rows[wide]) > 1)] if len(wide) else wide
    starts, current = [0], None
    for index in after_gap.tolist():
        if not _only_words(grid.cells[rows[index], columns].tolist()):
            continue
        last = index
        while last + 1 < len(rows) and last < index + 3 and _only_words(grid.cells[rows[last + 1], columns].tolist()):
            last += 1
        if last + 1 < len(rows) and NUMBER in map(sort_of, grid.cells[rows[last + 1], columns].tolist()):
            header = [label_key(cell) for cell in grid.cells[rows[last], columns]]
            if header != current and (current or (wide < index).sum() > 1):
                starts.append(index)
            current = header
    return np.split(rows, starts[1:])


def _only_words(row: list[Any]) -> bool:
    return all(kinds.is_blank(cell) or sort_of(cell) == WORD for cell in row)


def _region(grid: Grid, rows: Indices, columns: Indices, headed: bool = False) -> Region | None:
    filled = grid.filled[np.ix_(rows, columns)]
    rows, columns = rows[filled.any(axis=1)], columns[filled.any(axis=0)]
    if not len(rows):
        return None
    cells = grid.cells if grid.cells.shape == (len(rows), len(columns)) else grid.cells[np.ix_(rows, columns)]
    header, profile = (range(1), Profile.of(cells)) if headed else find_header(cells)
    names = column_names(cells[header.start : header.stop].tolist()) if header else [""] * len(columns)

    body, counts = cells[header.stop :], grid.filled[np.ix_(rows[header.stop :], columns)].sum(axis=1)
    reasons = {} if headed else _not_data(body, counts, cells[header.start : header.stop], profile)
    data = np.delete(rows[header.stop :], list(reasons))
    if not len(data):
        return None
    skipped = {int(rows[header.stop + index]): reason for index, reason in sorted(reasons.items()) if reason}
    full = [name or f"Column {letters(grid.columns[column])}" for name, column in zip(names, columns, strict=True)]
    top = int(rows[header[-1]]) if header else None
    return Region(grid, columns, _distinct(full), [bool(name) for name in names], top, data, skipped, profile)


def _not_data(body: np.ndarray, counts: Indices, header: np.ndarray, profile: Profile) -> dict[int, str]:
    """Repeated headers, totals and notes. Only rows that stand out are looked at, so this is quick."""
    reasons = {}
    for row in header:
        column = int((row != "").argmax())
        for index in np.flatnonzero(body[:, column] == row[column]).tolist():
            if list(map(label_key, body[index])) == list(map(label_key, row)):
                reasons[index] = "a repeated header"

    numeric = np.array(profile.numeric)
    odd = np.union1d(np.flatnonzero(counts < profile.width), np.arange(len(body))[-6:]).tolist()
    for index in odd:
        if index not in reasons and (reason := _what_else(body, index, numeric, profile)) is not None:
            reasons[index] = reason
    last = max((index for index in odd if index not in reasons), default=0)
    if last >= 5 and counts[last] < profile.width and _adds_up(body, last, numeric, reasons):
        reasons[last] = "a total"
    return reasons


def _what_else(body: np.ndarray, index: int, numeric: np.ndarray, profile: Profile) -> str | None:
    """What a row is if it is not data. The empty reason is for a row of spaces, which goes unmentioned."""
    row = body[index].tolist()
    filled = [column for column, cell in enumerate(row) if not kinds.is_blank(cell)]
    if not filled:
        return ""
    first = row[filled[0]]
    if not isinstance(first, str) or sort_of(first) != WORD:
        texts = [
            column for column in filled if isinstance(row[column], str) and _TOTAL.fullmatch(label_key(row[column]))
        ]
        trailing = index >= len(body) - 3
        return "a total" if trailing and any((body[:, column] == row[column]).sum() == 1 for column in texts) else None
    familiar = not numeric[filled[0]] and profile.words[filled[0]][label_key(first)] > 1
    if _TOTAL.fullmatch(label_key(first)) and (
        not familiar or len(filled) < profile.width > 2 and "total" in label_key(first)
    ):
        return "a total"
    if len(row) > 1 and len(filled) == 1:
        return "a note"
    if numeric.any() and not familiar and len(filled) < profile.width and all(sort_of(row[c]) == WORD for c in filled):
        return None if any(profile.words[c][label_key(row[c])] > 1 for c in filled) else "a note"
    return None


def _adds_up(body: np.ndarray, last: int, numeric: np.ndarray, others: dict[int, str]) -> bool:
    """Whether a row without a caption holds the sums of the rows above it."""

    def number(cell: Any) -> float:
        return (parse_number(cell, ".") if isinstance(cell, str) else kinds.native_value(cell)) or 0.0

    columns = [column for column in np.flatnonzero(numeric) if body[last, column] != ""]
    above = np.delete(body[:last], [index for index in others if index < last], axis=0)
    return any(number(body[last, column]) for column in columns) and all(
        np.isclose(sum(map(number, above[:, column])), number(body[last, column]), rtol=1e-6) for column in columns
    )


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, str] = {}
    for name in names:
        candidates = (name if copy == 1 else f"{name} ({copy})" for copy in range(1, len(names) + 1))
        free = next(candidate for candidate in candidates if label_key(candidate) not in taken)
        taken[label_key(free)] = label_text(free)
    return list(taken.values())

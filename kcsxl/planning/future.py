"""The rows of the coming periods: one for each series, with every column that can be known beforehand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from kcsxl.columns import Column, Floats, Indices, label_text
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.options import listed
from kcsxl.planning.periods import calendar_keys, captions, next_periods
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles.copies import row_keys
from kcsxl.reading.roles.members import holds_whole_numbers
from kcsxl.reading.roles.schema import RowStructure
from kcsxl.reading.several_targets import series_side_by_side
from kcsxl.reading.table import Table

_STILL_RUNNING = 4
"""A series that has no row in so many last periods has ended."""
_NEARLY_ALL = 0.97


@dataclass(frozen=True, eq=False)
class Future:
    """A row for each series in each period, series by series."""

    periods: RowStructure
    series: list[str | None]
    """The name of each. It is None if the table is a single series."""
    series_of_rows: Indices
    """The series of each row of the table, or −1 if that has ended."""
    columns: list[Column]
    unknown: list[str]
    """The features whose values cannot be known."""


def with_known_features(table: Table) -> Table:
    """Return the table without any other products' columns. Ask for the future of any further unknown column."""
    future = future_of(table)
    if not future.unknown:
        return table
    assert table.target
    gaps = np.isnan([column.values for column in future.columns]).any(axis=0).reshape(len(future.series), -1)
    supply = Message(
        "To use such a column, add rows for {periods:4} with its values, and leave {target!q} empty there.",
        periods=list(map(label_text, compress(captions(future.periods), np.atleast_1d(gaps.any(axis=0))))),
        target=table.target.name,
    )
    if not table.options.features and set(future.unknown) <= set(series_side_by_side(table)):
        note = Message(
            "Left out of the forecast, because their future values are not known: {names!q:6}.",
            supply,
            names=future.unknown,
        )
        known = [column.name for column in table.features if column.name not in future.unknown]
        return replace(table.with_features(known, Exclusion.UNKNOWN_AHEAD), notes=[*table.notes, note])
    ignored = listed([*(table.options.ignore or ()), *future.unknown])
    choices = [Choice("ignore", ignored, Message("Forecast without them"))]
    raise UnclearError(
        "The forecast needs the future values of {names!q:8}.",
        supply,
        "Or:",
        *(choice.line for choice in choices),
        choices=choices,
        names=future.unknown,
    )


def future_of(table: Table) -> Future:
    structure, moments, count = table.structure, table.structure.moments, table.options.horizon
    if moments is None or not table.target or not count:
        raise InputError(
            "{option} needs a column of dates or periods, and none was found.",
            "Name it with {--time}.",
            option="horizon",
        )
    is_past = ~np.isnan(table.target.values + moments)
    periods, keys = next_periods(structure, moments[is_past], count), _series_columns(table, moments)
    own_keys = row_keys([np.zeros(len(moments)), *(column.values for column in keys)])
    is_recent = is_past & (moments >= np.unique(moments[is_past])[-_STILL_RUNNING:][0])
    running = own_keys[is_past & np.isin(own_keys, own_keys[is_recent])]
    running = running[np.sort(np.unique(running, return_index=True)[1])]
    series = _looked_up(own_keys, running, np.arange(len(running), dtype=float), -1).astype(np.intp)
    examples = [int(np.argmax(series == index)) for index in range(len(running))]
    names = [" / ".join(label_text(c.take(np.array([row])).cells()[0]) for c in keys) or None for row in examples]

    later = periods.take(np.tile(np.arange(count), len(running)))
    calendar = {column.name: column for column in (later.time, later.year_part) if column}
    clues = list(_clues(structure, later, series, np.repeat(np.arange(len(running)), count)))
    columns = [calendar.get(column.name) or _continued(column, clues) for column in table.features]
    unknown = [column.name for column in columns if np.isnan(column.values).any()]
    return Future(periods, names, series, columns, unknown)


def _series_columns(table: Table, moments: Floats) -> list[Column]:
    """Return the fewest columns that tell apart the rows of one period."""
    structure = table.structure
    calendar = [column.name for column in (structure.time, structure.year_part) if column]
    columns = [c for c in filter(None, [*table.features, structure.group]) if c.name not in calendar]

    def size(chosen: Sequence[Column]) -> int:
        return len(np.unique(row_keys([np.zeros(len(moments)), *(column.values for column in chosen)])))

    def tells_apart(chosen: Sequence[Column]) -> bool:
        cells = np.unique(row_keys([moments, *(column.values for column in chosen)]))
        return len(cells) >= _NEARLY_ALL * len(moments)

    codes = [c for c in columns if (c.kind == "category" or holds_whole_numbers(c)) and 3 * size([c]) <= len(moments)]
    if not tells_apart(codes):
        raise InputError(
            "{option} needs one row for each series and period, but several rows have the same {time!q}.",
            "Sum the rows by day, week or month first.",
            option="horizon",
            time=calendar[0],
        )
    for column in sorted(codes, key=lambda column: (column.kind == "category", -size([column]))):
        if tells_apart(others := [other for other in codes if other is not column]):
            codes = others
    return codes


def _clues(
    past: RowStructure, later: RowStructure, series: Indices, later_series: Indices
) -> Iterator[tuple[np.ndarray, np.ndarray, bool]]:
    """Yield the keys that may fix a column, of the table's rows and of the future's, and whether they must repeat.

    The first is the period itself, for the rows that the user has added.
    """
    assert past.time and later.time and past.moments is not None and later.moments is not None
    yield (
        row_keys([past.moments.round(5), series.astype(float)]),
        row_keys([later.moments.round(5), later_series.astype(float)]),
        False,
    )
    yield series, later_series, True
    if past.year_part and later.year_part:
        yield past.year_part.values, later.year_part.values, True
    elif past.time.kind == "date":
        own, others = calendar_keys(past.time.values), calendar_keys(later.time.values)
        yield from ((own[name], others[name], True) for name in own)


def _continued(column: Column, clues: Sequence[tuple[np.ndarray, np.ndarray, bool]]) -> Column:
    """Return a column's future, which is NaN where nothing fixes it."""
    known, values = ~np.isnan(column.values), np.full(len(clues[0][1]), np.nan)
    for keys, later_keys, must_repeat in clues:
        if (column.values == keys)[known].all() and must_repeat:  # it is the year of the date
            return replace(column, values=later_keys.astype(float))
        rows = known & (keys != -1)
        is_fixed = (_looked_up(keys[rows], keys[rows], column.values[rows], np.nan) == column.values[rows]).all()
        if rows.any() and (not must_repeat or (is_fixed and 2 * len(np.unique(keys[rows])) <= rows.sum())):
            values = np.where(np.isnan(values), _looked_up(later_keys, keys[rows], column.values[rows], np.nan), values)
    return replace(column, values=values)


def _looked_up(wanted: np.ndarray, keys: np.ndarray, values: Floats, otherwise: float) -> Floats:
    table = dict(zip(keys.tolist(), values.tolist(), strict=True))
    return np.array([table.get(key, otherwise) for key in wanted.tolist()], float)

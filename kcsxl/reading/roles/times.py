"""Evidence that a column is the time at which its rows were recorded. It comes from the values, in any order."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, label_text
from kcsxl.reading.cells.dates import month_number
from kcsxl.reading.roles.members import holds_whole_numbers, known_values, pair_count
from kcsxl.reading.vocabulary import is_headed

FEWEST_MOMENTS = 5
_FIRST_CALENDAR_SERIAL = 366
"""Smaller serials are times of day or durations."""
_STILL_WRONG = 0.25
_PERIODS_IN_A_YEAR = (4, 12, 52, 53)


class Time(NamedTuple):
    """A column that could be the time."""

    column: int
    moves_on: bool
    """Whether it ticks along as a calendar does, so that new rows will be later."""
    part: int | None = None
    """For a year, the column that has its month, quarter or week."""
    parts_in_a_year: int = 1


def calendar_time(columns: Mapping[int, Column], classes: Column | None) -> Time | None:
    """Return the date or the year that is likeliest to be the time, if there is any."""
    found = [time for index in columns if (time := as_calendar_time(index, columns))]
    found = [time for time in found if not (classes and _parts_the_classes(columns[time.column], classes))]

    def likelihood(time: Time) -> tuple[bool, bool, bool, int]:
        column = columns[time.column]
        return time.moves_on, column.kind == "date", is_headed(column.name, "record_date"), -time.column

    return max((time for time in found if not _is_a_birthday(time, columns)), key=likelihood, default=None)


def as_calendar_time(index: int, columns: Mapping[int, Column]) -> Time | None:
    """Return the evidence that a column of dates or years is a time.

    A year is one if it tells the rows apart: by itself, with its month, or within each series of a panel. The model
    year of used cars does not.
    """
    column = columns[index]
    if column.kind == "category" or len(known := known_values(column)) < 0.9 * len(column.values):
        return None
    if column.kind == "date":
        is_time = len(np.unique(known)) >= FEWEST_MOMENTS and known.min() >= _FIRST_CALENDAR_SERIAL
        return Time(index, _is_regular(known)) if is_time else None
    if not (known.min() >= 1900 and known.max() <= 2100 and holds_whole_numbers(column) and _is_regular(known)):
        return None
    others = {at: other for at, other in columns.items() if at != index}
    for part, count in _parts_of_a_year(others):
        moments = column.values + (part_numbers(others[part]) - 1) / count
        is_unbroken = _is_regular(moments[~np.isnan(moments)], 0.97)
        if is_unbroken and (tells_rows_apart(moments, others) or is_headed(others[part].name, "month")):
            return Time(index, tells_rows_apart(moments, others), part, count)
    return Time(index, False) if tells_rows_apart(column.values, others) else None


def counts_up(column: Column) -> bool:
    """Return whether the different values are consecutive whole numbers, as weeks are."""
    return holds_whole_numbers(column) and bool((np.diff(np.unique(known_values(column))) == 1).all())


def tells_rows_apart(moments: Floats, others: Mapping[int, Column]) -> bool:
    """Return whether each moment has one row, or one for each series of a panel that is at least half full."""
    count, rows = len(np.unique(moments)), len(moments)
    if count < FEWEST_MOMENTS:
        return False
    series = [column.values for column in others.values() if column.kind == "category" or holds_whole_numbers(column)]
    if categories := [np.nan_to_num(column.values, nan=-1) for column in others.values() if column.kind == "category"]:
        series.append(np.unique(categories, axis=1, return_inverse=True)[1].ravel().astype(float))
    return count >= 0.97 * rows or any(
        count * len(np.unique(members)) <= 2 * rows and pair_count(moments, members) >= 0.97 * rows
        for members in series
    )


def _is_a_birthday(time: Time, columns: Mapping[int, Column]) -> bool:
    """Return whether the header says so, and the values do not make a series, which birthdays never would."""
    column, others = columns[time.column], {at: other for at, other in columns.items() if at != time.column}
    if not is_headed(column.name, "birth_date"):
        return False
    return not (time.moves_on and (time.part is not None or tells_rows_apart(column.values, others)))


def _parts_the_classes(dates: Column, classes: Column) -> bool:
    """Return whether one cut-off in the dates all but gives the class, as a last contact gives who has left.

    Such a date follows from the class, and earlier rows could not be tested by later ones.
    """
    known = ~np.isnan(dates.values + classes.values)
    labels = classes.values[known][np.argsort(dates.values[known])]
    if len(distinct := np.unique(labels)) != 2:
        return False
    before = np.cumsum(labels[:, None] == distinct, axis=0)[np.diff(np.sort(dates.values[known]), append=np.inf) > 0]
    mistakes = before.min(axis=1) + (before[-1] - before).min(axis=1)
    return bool(mistakes.min() < _STILL_WRONG * mistakes[-1])


def _is_regular(moments: Floats, share: float = 0.7) -> bool:
    """Return whether this share of the steps between the different moments are about as long as the usual one."""
    steps = np.diff(np.unique(moments))
    return bool(len(steps)) and bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.2) >= share)


def part_numbers(column: Column) -> Floats:
    """Return the number of each row's month, quarter or week, though the months may be written by name."""
    if column.kind != "category":
        return column.values
    months = np.array([*(month_number(label_text(level)) for level in column.levels), np.nan], float)
    return months[np.nan_to_num(column.values, nan=-1).astype(np.intp)]


def _parts_of_a_year(columns: Mapping[int, Column]) -> Iterator[tuple[int, int]]:
    """Yield each column that runs through the months, quarters or weeks of a year, with how many there are."""
    for index, column in columns.items():
        if column.kind == "number" or len(column.levels) == 12:
            distinct = np.unique((numbers := part_numbers(column))[~np.isnan(numbers)])
            if len(distinct) in _PERIODS_IN_A_YEAR and (distinct == np.arange(len(distinct)) + 1).all():
                yield index, len(distinct)

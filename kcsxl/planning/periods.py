"""The periods that follow a table's last one."""

from dataclasses import replace

import numpy as np

from kcsxl.columns import DAY_ZERO, Column, Floats
from kcsxl.errors import InputError
from kcsxl.reading.roles.schema import RowStructure
from kcsxl.reading.roles.times import part_numbers

_REGULAR = 0.6
"""The share of the steps that must be the usual one."""
_DAY_ZERO = np.datetime64(DAY_ZERO, "D")


def next_periods(structure: RowStructure, past: Floats, count: int) -> RowStructure:
    """Return the time, and any part of a year, of the periods after the `past` moments."""
    time, part, past = structure.time, structure.year_part, np.unique(past)
    assert time
    if not part:
        later = _next_dates(time, past, count) if time.kind == "date" else _at_the_usual_step(time, past, count)
        return replace(structure, time=replace(time, values=later))
    size = structure.parts_in_a_year
    years, numbers = np.divmod(round(past[-1] * size) + np.arange(1.0, count + 1), size)
    written = dict(zip(part_numbers(part).tolist(), part.values.tolist(), strict=True))
    parts = replace(part, values=np.array([written[number] for number in (numbers + 1).tolist()]))
    return replace(structure, time=replace(time, values=years), year_part=parts)


def captions(periods: RowStructure) -> list[str | float]:
    """Return each period as people write it, such as 2024-01-05, 2024 Q1 or 53."""
    assert periods.time
    if not periods.year_part:
        return periods.time.cells_with_dates_as_text()
    form = {4: "{:.0f} Q{:.0f}", 12: "{:.0f}-{:02.0f}"}.get(periods.parts_in_a_year, "{:.0f} W{:02.0f}")
    return list(map(form.format, periods.time.values, part_numbers(periods.year_part)))


def calendar_keys(serials: Floats) -> dict[str, Floats]:
    """Return the weekday, the month and the year of some dates."""
    months = _as_days(serials).astype("datetime64[M]").astype(float)
    return {"weekday": np.floor(serials) % 7, "month": months % 12, "year": 1970 + months // 12}


def _next_dates(time: Column, past: Floats, count: int) -> Floats:
    """Return dates by the month if the past ones go so, and otherwise by the day, on the weekdays that it has."""
    days = _as_days(past)
    months = days.astype("datetime64[M]")
    if len(np.unique(months)) == len(past) and np.median(np.diff(past)) > 27:
        later = _at_the_usual_step(time, months.astype(float), count).astype(int).astype("datetime64[M]")
        ends = (later + 1).astype("datetime64[D]") - 1
        are_ends = ((days + 1).astype("datetime64[M]") != months).all()
        dates = ends if are_ends else np.minimum(later.astype("datetime64[D]") + (days[-1] - months[-1]), ends)
        return (dates - _DAY_ZERO).astype(float)
    if np.median(np.diff(past)) == 1 and np.ptp(past) > 14:
        later_days = past[-1] + np.arange(1, 7 * count + 1)
        return later_days[np.isin(np.floor(later_days) % 7, np.floor(past) % 7)][:count]
    return _at_the_usual_step(time, past, count)


def _at_the_usual_step(time: Column, past: Floats, count: int) -> Floats:
    steps = np.diff(past)
    step = np.sort(steps)[len(steps) // 2] if len(steps) else np.nan
    if not np.mean(np.isclose(steps, step, rtol=0.02)) >= _REGULAR:
        raise InputError(
            "{name!q} is not evenly spaced, so {option} cannot tell what the next periods are.",
            "Sum the rows by day, week or month first.",
            option="horizon",
            name=time.name,
        )
    return past[-1] + step * np.arange(1, count + 1)


def _as_days(serials: Floats) -> np.ndarray:
    return _DAY_ZERO + np.floor(np.nan_to_num(serials)).astype(int)

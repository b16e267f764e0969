"""Dates that are written as a number or as a quarter: 20190101, 201901 and 2010 Q1.

One cell cannot show that 201901 is a month, but a column can in which every cell is one.
"""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from kcsxl.columns import label_key
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import ABS, AND, DATE, IF, IFERROR, INT, ISNUMBER, MID, MOD, MONTH, NOT, TRIM
from kcsxl.reading.cells.kinds import is_missing

DAYS, MONTHS = "yyyymmdd", "yyyymm"
YEAR, QUARTER = "yyyy", "#"
"""What stands for the digits in the form of a quarter, which is "yyyy q#" for 2010 Q1."""

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NUMBER = re.compile(rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)?")
_QUARTERS = [
    re.compile(rf"(?:fy ?)?{_YEAR}(?:年度?)?[-/. ]?[q第](?P<quarter>[1-4])(?:四半期)?"),
    re.compile(rf"(?:fy ?)?{_YEAR}(?:年度?|[-/. ]) ?(?P<quarter>[1-4])q"),
    re.compile(rf"q(?P<quarter>[1-4])[-/. ]?(?:fy ?)?{_YEAR}"),
    re.compile(rf"(?P<quarter>[1-4])q[-/. ]?{_YEAR}"),
]
_FEWEST_NUMBERS = 5
"""Fewer different numbers could all be dates by chance."""


def period_form(values: Any) -> str | None:
    """Return the form in which a column writes its periods, or None if it holds anything else."""
    if not _period(next((cell for cell in values if not is_missing(cell)), None)):
        return None
    periods = [_period(cell) for cell in set(values) if not is_missing(cell)]
    forms = sorted(period[1] for period in periods if period)
    if len(forms) < len(periods):
        return None
    if {DAYS, MONTHS} & set(forms):
        return forms[0] if len(set(forms)) == 1 and len(forms) >= _FEWEST_NUMBERS else None
    return forms[len(forms) // 2]


def with_periods_as_dates(values: list[Any]) -> list[Any]:
    """Return the cells with the first day of each period in its place."""
    days = {cell: period[0] for cell in set(values) if (period := _period(cell))}
    return [days.get(cell, cell) for cell in values]


def serial_formula(cell: Expression, form: str) -> Expression:
    """Return the formula for the date of a typed period. A date, or anything that is no period, stays as it is."""
    year: Expression
    month: Expression
    if form in (DAYS, MONTHS):
        months = INT(cell / 100) if form == DAYS else cell
        year, month, day = INT(months / 100), MOD(months, 100), MOD(cell, 100) if form == DAYS else 1
        is_period = AND(year >= 1900, MONTH(DATE(year, month, day)).equals(month))
    else:
        year, quarter = (1 * MID(TRIM(cell), form.index(digits) + 1, len(digits)) for digits in (YEAR, QUARTER))
        month, day, is_period = 3 * quarter - 2, 1, AND(NOT(ISNUMBER(cell)), year >= 1900, ABS(quarter - 2.5) < 2)
    return IFERROR(IF(is_period, DATE(year, month, day), cell), cell)


def _period(cell: Any) -> tuple[datetime, str] | None:
    """Return the first day of the period that a cell spells, and its form."""
    text = label_key(cell).removesuffix(".0")
    if match := _NUMBER.fullmatch(text):
        with suppress(ValueError):
            day = datetime(int(match["year"]), int(match["month"]), int(match["day"] or 1))
            return day, DAYS if match["day"] else MONTHS
    for match in filter(None, (pattern.fullmatch(text) for pattern in _QUARTERS)):
        form = text[: match.start("quarter")] + QUARTER + text[match.end("quarter") :]
        return datetime(int(match["year"]), 3 * int(match["quarter"]) - 2, 1), form.replace(match["year"], YEAR)
    return None

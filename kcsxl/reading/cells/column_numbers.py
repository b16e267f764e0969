"""The numbers and dates in a column, read together.

One cell cannot show whether 1,250 has a decimal mark, whether 1/2/2024 has the day first, or whether the A of 12A is
a unit. The rest of its column often can.
"""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple, NoReturn

import numpy as np

from kcsxl.columns import CellReading, Floats, label_text
from kcsxl.errors import Choice, UnclearError
from kcsxl.messages import Message
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.column_cells import ColumnCells, count_cells
from kcsxl.reading.cells.dates import is_season, parse_date
from kcsxl.reading.cells.number_or_category import MOST_SCALE_VALUES
from kcsxl.reading.cells.numbers import decimal_mark, is_unit, limit_text, parse_bound, parse_number, split_unit

_LARGEST = 1e100
_FIRST_DATE_SERIAL = 100
"""The least serial that is a date. A time or a duration is read as a serial too, but as a smaller one."""


class ColumnNumbers(NamedTuple):
    """The cells of a column that are numbers or dates, and how they were read."""

    values: dict[Any, float]
    """The number that each such cell stands for."""
    dates: list[Any]
    """The cells among them that are dates."""
    unit: str
    reading: CellReading


def plain_numbers(cells: ColumnCells) -> Floats | None:
    """Return the values of a column that holds nothing but plain numbers, and otherwise None. This is the fast path."""
    values = cells.values
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
        return None if (np.abs(values) >= _LARGEST).any() else values.astype(float)
    types = set(map(type, values))
    default_mark = None if cells.conventions.delimiter == ";" else "."
    mark = cells.conventions.decimal or _mark_from_context(cells) or default_mark
    # Python's float() would read 1_000 as a number.
    float_can_parse = types == {str} and mark == "." and "_" not in "".join(values)
    if types <= {float, int} or float_can_parse:
        with suppress(ValueError, OverflowError):
            numbers = np.fromiter(map(float, values), float, len(values))
            return None if (np.abs(numbers) >= _LARGEST).any() else numbers
    return None


def read_numbers(cells: ColumnCells, counts: Counter[Any], present: list[Any], must_be_numeric: bool) -> ColumnNumbers:
    """Return the numbers and dates among `present`, which are the column's different values that are not missing."""
    values = {cell: value for cell in present if (value := kinds.cell_number(cell)) is not None}
    date_cells: list[Any] = [cell for cell in values if isinstance(cell, date)]
    texts = [cell for cell in present if isinstance(cell, str) and any(map(str.isdigit, cell))]

    without_unit, unit = _common_unit(cells, counts, present, texts) or (dict(zip(texts, texts, strict=True)), "")
    mark = _column_decimal_mark(cells, without_unit)
    if values and texts and not cells.conventions.decimal and not decimal_mark(texts):
        _ask_about_unlikely_thousands(cells, list(values.values()), texts, mark)
    values |= {text: number for text in texts if (number := parse_number(without_unit[text], mark)) is not None}
    mark_mattered = any(text in values and "," in text for text in texts) or (mark == "," and bool(values))

    unparsed = [text for text in texts if text not in values]
    dates, date_order = _read_dates(cells, unparsed)
    date_cells += [text for text, value in dates.items() if value >= _FIRST_DATE_SERIAL]
    bounds = _read_bounds(cells, counts, unparsed, values, mark, must_be_numeric)
    reading = CellReading(
        bounds=tuple(sorted({_canonical_bound(text, mark) for text in bounds})),
        decimal=(mark,) if mark_mattered else (),
        dates=date_order,
    )
    return ColumnNumbers(values | dates | bounds, date_cells, unit, reading)


def refuse_huge(cells: ColumnCells, numbers: dict[Any, float]) -> None:
    """Refuse the numbers that are too large to compute with."""
    if huge := [cell for cell, value in numbers.items() if not abs(value) < _LARGEST]:
        cells.refuse(huge, Message("{found!q} is too large to compute with."))


def refuse_mixed_percentages(cells: ColumnCells, counts: Counter[Any], numbers: dict[Any, float]) -> None:
    """Refuse a column in which only some of the percentages have their % sign.

    Beside 77.8%, 0.446 is a percentage too, but 44.6 has probably lost its sign.
    """
    signed = {cell for cell in numbers if isinstance(cell, str) and ("%" in cell or "％" in cell)}
    if not signed:
        return
    mostly_signed = 2 * sum(counts[cell] for cell in signed) >= sum(counts[cell] for cell in numbers)
    limit = max(2 * max(abs(numbers[cell]) for cell in signed), 0 if mostly_signed else 1)
    large = [cell for cell, value in numbers.items() if abs(value) > limit]
    if large and mostly_signed:
        cells.refuse(large, Message("{found!q} has no % sign, unlike the rest of column {name!q}."))
    if large:
        cells.refuse(signed, Message("{found!q} has a % sign, unlike the rest of column {name!q}."))


def _common_unit(
    cells: ColumnCells, counts: Counter[Any], present: list[Any], texts: list[str]
) -> tuple[dict[str, str], str] | None:
    """Return each text without its unit, and that unit, if the whole column has one.

    If only a few cells lack the unit, they are refused.
    """
    if not any(split_unit(text) and not kinds.is_number_or_date(limit_text(text)) for text in texts[:5]):
        return None
    parts = {text: part for text in texts if (part := split_unit(text))}
    unit = Counter(parts[cell][1] for cell in cells.values if cell in parts).most_common(1)[0][0]
    with_unit = {text: number for text, (number, its_unit) in parts.items() if its_unit == unit}
    are_new_rows = cells.trained is not None
    if len(with_unit) < 3 and not (are_new_rows and is_unit(unit)):
        return None
    lacking = {cell for cell in present if cell not in with_unit and not kinds.stands_for_no_number(cell)}
    if not lacking:
        cells.note(Message("{name!q} was read as numbers, without the unit {unit!q}.", unit=unit))
        return with_unit, unit
    count_with, count_lacking = (sum(counts[cell] for cell in values) for values in (with_unit, lacking))
    are_measurements = len(with_unit) > 10 or are_new_rows
    # Codes such as 1A and 2B have the same form, so an unknown unit or a short list needs a large majority.
    majority = 1 if are_measurements and is_unit(unit) else 9
    if count_with >= majority * count_lacking and (are_measurements or count_lacking <= 2):
        cause = Message("{found!q} is not a number in {unit!q}, but the rest of column {name!q} is.", unit=unit)
        cells.refuse(lacking, cause)
    return None


def _column_decimal_mark(cells: ColumnCells, without_unit: dict[str, str]) -> str:
    """Return the decimal mark of a column's texts, or ask for it."""
    conventions, digits = cells.conventions, {cell: limit_text(text) for cell, text in without_unit.items()}
    if mark := conventions.decimal or decimal_mark(digits.values()) or _mark_from_context(cells):
        return mark
    unclear = {cell for cell, text in digits.items() if parse_number(text, ".") != parse_number(text, ",")}
    # Where commas part the fields, a point is the mark. A sign for money says so too.
    unclear_commas = {cell for cell in unclear if "," in cell and not set(cell) & set("$£¥￥円\\")}
    if conventions.delimiter == ";" and unclear:
        _ask_for_decimal_mark(cells, unclear)
    if conventions.delimiter not in (None, ",") and unclear_commas:
        _ask_for_decimal_mark(cells, unclear_commas)
    if unclear_commas and all(parse_number(text, ".") is not None for text in digits.values()):
        remedy, text = Message("If it is a decimal mark, give {--decimal:,}."), min(unclear_commas)
        cells.note(Message("In {name!q}, the comma of {text!q} was read as a thousands separator.", remedy, text=text))
    return "."


def _mark_from_context(cells: ColumnCells) -> str | None:
    """Return the decimal mark of the rest of the table or else, unless commas part the fields, of the model's rows."""
    remembered = cells.trained.decimal if cells.trained and cells.conventions.delimiter != "," else ()
    return cells.conventions.likely_decimal or next(iter(remembered), None)


def _ask_about_unlikely_thousands(cells: ColumnCells, numbers: list[float], texts: list[str], mark: str) -> None:
    """Ask about a text such as 1,250 among numbers such as 2.07, where it is as likely to mean 1.25."""
    if any(number % 1 for number in numbers):
        limit, other_mark = 10 * max(map(abs, numbers)), "," if mark == "." else "."
        readings = {text: (parse_number(text, mark), parse_number(text, other_mark)) for text in texts}
        if unclear := {text for text, (a, b) in readings.items() if a and b and abs(a) > limit > abs(b)}:
            _ask_for_decimal_mark(cells, unclear)


def _ask_for_decimal_mark(cells: ColumnCells, unclear: Collection[str]) -> NoReturn:
    text = limit_text(next(cell for cell in cells.values if cell in unclear))
    digits = part[0] if (part := split_unit(text)) else text
    raise UnclearError(
        "{placed}",
        "Type it as a number.",
        "Or give {--decimal:.} or {--decimal:,} to say which.",
        placed=cells.message_about(unclear, Message("{found!q} could have a decimal mark or a thousands separator.")),
        choices=[
            Choice("decimal", mark, Message("It is {number}", number=label_text(parse_number(digits, mark))))
            for mark in ",."
        ],
    )


def _read_dates(cells: ColumnCells, texts: list[str]) -> tuple[dict[str, float], tuple[str, ...]]:
    """Return the serial of each text that is a date, and the order of day and month if any serial depends on it."""
    if all(map(is_season, texts)) and len(texts) > 1:
        return {}, ()
    readings = {
        order: {text: value for text in texts if (value := parse_date(text, order)) is not None}
        for order in ("dmy", "mdy")
    }
    day_first, month_first = readings.values()
    if day_first == month_first:
        return day_first, ()
    if cells.conventions.dates:
        order = cells.conventions.dates
    elif len(day_first) != len(month_first):
        order = "dmy" if len(day_first) > len(month_first) else "mdy"
    else:
        order = _order_of_unclear_dates(cells, [text for text in day_first if day_first[text] != month_first.get(text)])
    return readings[order], (order,)


def _order_of_unclear_dates(cells: ColumnCells, unclear: list[str]) -> str:
    """Return "dmy" or "mdy" for a column that can be read either way, or ask which it is."""
    if cells.trained and cells.trained.dates:
        (order,) = cells.trained.dates
        return order
    if all(text.count(".") > 1 for text in unclear):  # nearly all who write points put the day first
        remedy = Message("If the month is first, give {--dates:mdy}.")
        cells.note(Message("In {name!q}, {text!q} was read with the day first.", remedy, text=unclear[0]))
        return "dmy"
    raise UnclearError(
        "{placed}",
        "Write the year first, as in 2024-01-05.",
        "Or give {--dates:dmy} or {--dates:mdy}.",
        placed=cells.message_about(set(unclear), Message("{found!q} could have the day or the month first.")),
        choices=[
            Choice("dates", "dmy", Message("The day is first")),
            Choice("dates", "mdy", Message("The month is first")),
        ],
    )


def _read_bounds(
    cells: ColumnCells,
    counts: Counter[Any],
    texts: list[str],
    numbers: dict[Any, float],
    mark: str,
    must_be_numeric: bool,
) -> dict[str, float]:
    """Return the number that stands in for each text such as <0.1, if the column holds measurements.

    In a scale such as 1, 2, 3 and >3, such a text is a category instead.
    """
    bounds = {text: value for text in texts if (value := parse_bound(text, mark)) is not None}
    plain = set(numbers.values())
    is_scale = len(plain) <= MOST_SCALE_VALUES and (len(plain) < 3 or not plain.isdisjoint(bounds.values()))
    has_fractions = any(number % 1 for number in plain)
    mostly_numbers = len(numbers) > len(texts) - len(bounds)
    are_measurements = (has_fractions or not is_scale) and mostly_numbers
    if not bounds or not (must_be_numeric or are_measurements):
        return {}
    cells.note(
        Message(
            "In {name!q}, {found!q:4} could not be measured ({cells}). "
            "A value below a limit was read as half that limit, and one above a limit as the limit.",
            found=sorted(bounds),
            cells=count_cells(sum(counts[text] for text in bounds)),
        )
    )
    return bounds


def _canonical_bound(text: str, mark: str) -> str:
    """Return a text such as ≤0,1 in the one spelling that a model keeps, <0.1."""
    limit = parse_number(limit_text(text), mark)
    return f"{'>' if parse_bound(text, mark) == limit else '<'}{label_text(limit)}"

"""What one cell holds: a blank, a number, a word or an error. A blank is None or "", and an error is an `ErrorCell`."""

import math
import re
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

from kcsxl.columns import excel_serial, label_key, label_text
from kcsxl.reading.cells.dates import parse_date
from kcsxl.reading.cells.numbers import parse_number, parse_plain_number
from kcsxl.reading.vocabulary import pattern, words

MISSING_TEXT = "NA"
MISSING_WORDS = words("missing") | {""}
BLANK_CATEGORY = "(blank)"
"""The name of the missing category in a column where NA is a real one."""
DITTO_MARKS = words("ditto")
_DASHES = words("dash")
NO_NUMBER_WORDS = _DASHES | words("no_number")
_PADDED = re.compile(r"[0０]\d+|=\"0\d+\"|'0\d+")
_WRAPPED_CODE = re.compile(r"(-?\d+)\.0|(?:=\"|')(\d+)\"?")
_ERROR = re.compile(r"#(?:N/A|NV|[A-ZÄÖÜ¡¿][A-ZÄÖÜ/0_]+[!?]|GETTING_DATA|#{2,})|Err:5\d\d")

BLANK, NUMBER, WORD = range(3)
"""The values of `cell_type`."""


@dataclass(frozen=True)
class ErrorCell:
    """An error value such as #N/A, or a formula that was never calculated."""

    text: str

    def __str__(self) -> str:
        return self.text


UNCALCULATED = ErrorCell("a formula with no stored value")


def is_blank(cell: Any) -> bool:
    """Return whether the cell is empty or holds only spaces."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_missing(cell: Any) -> bool:
    """Return whether the cell is blank, NaN, or a word for "not known" such as NA."""
    return cell is None or (label_key(cell) in MISSING_WORDS if not is_number(cell) else math.isnan(cell))


def stands_for_no_number(cell: Any) -> bool:
    """Return whether the cell is a dash or the like: missing among numbers, but perhaps a category among words."""
    return isinstance(cell, str) and label_key(cell) in NO_NUMBER_WORDS


def is_ditto(cell: Any) -> bool:
    """Return whether the cell is a ditto mark, which stands for the value above it."""
    return isinstance(cell, str) and cell.strip() in DITTO_MARKS


def is_padded(cell: Any) -> bool:
    """Return whether the cell is digits with a leading zero, such as 007, which a measurement would not have."""
    return isinstance(cell, str) and bool(_PADDED.fullmatch(cell.strip()))


def category_text(cell: Any) -> str:
    """Return a cell as the text of a category.

    Programs write the code 7 as 7.0, and write 007 as ="007" to keep its zeros.
    """
    text = " ".join(label_text(cell).split())
    return match[1] or match[2] if (match := _WRAPPED_CODE.fullmatch(text)) else text


def is_dash(cell: Any) -> bool:
    return label_key(cell) in _DASHES


def is_placeholder(cell: Any) -> bool:
    """Return whether the cell is a word such as n.d. or tbd, which stands where a number should."""
    return stands_for_no_number(cell) or bool(pattern("values", "placeholder").fullmatch(label_key(cell)))


def is_error_cell(cell: Any) -> bool:
    """Return whether the cell is an `ErrorCell`, or the text of an error value such as #N/A."""
    return isinstance(cell, ErrorCell) or (isinstance(cell, str) and bool(_ERROR.fullmatch(cell.strip())))


def is_number(cell: Any) -> bool:
    """Return whether the cell is stored as a number. Text, dates and logical values are not."""
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def cell_number(cell: Any) -> float | None:
    """Return the number that Excel would hold for a number, date, time or duration. Any other cell gives None."""
    if type(cell) is float or is_number(cell):  # the first test is much the faster
        return float(cell)
    if isinstance(cell, date):
        return excel_serial(cell)
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond)
    return cell / timedelta(days=1) if isinstance(cell, timedelta) else None


def cell_value(cell: Any) -> str | bool | float | None:
    """Return the value that Excel would hold: text or a logical value as it is, and otherwise the cell's number."""
    return cell if isinstance(cell, str | bool) else cell_number(cell)


def apparent_number(cell: Any) -> float | None:
    """Return the cell's number, or the one that its text spells with a decimal point or else with a decimal comma.

    This is for a cell on its own. A column that is learned from has one decimal mark, which `column_numbers` finds.
    """
    if not isinstance(cell, str):
        return cell_number(cell)
    number = parse_number(cell, ".")
    return parse_number(cell, ",") if number is None else number


def is_number_or_date(cell: Any) -> bool:
    """Return whether the cell is a number or a date, or spells one under any convention."""
    if not isinstance(cell, str):
        return cell_number(cell) is not None
    if not any(map(str.isdigit, cell[:12])):
        return False
    return apparent_number(cell) is not None or any(parse_date(cell, order) is not None for order in ("dmy", "mdy"))


def cell_type(cell: Any) -> int:
    """Return BLANK, NUMBER or WORD, which is all that finding a table needs to know. A date counts as a number."""
    if type(cell) is str and parse_plain_number(cell) is not None:  # most cells of a text file, and much the faster
        return NUMBER
    if is_missing(cell) or is_error_cell(cell) or is_ditto(cell):
        return BLANK
    return NUMBER if is_number_or_date(cell) else WORD

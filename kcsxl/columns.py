"""The typed column that the readers produce and the learners consume, and how labels are shown and compared."""

import unicodedata
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kcsxl.number_format import GENERAL, NumberFormat

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Label = str | int | float | bool
ColumnKind = Literal["number", "date", "category"]

AS_ABOVE = "as above"
WORDS, CODES = "words", "codes"
DAY_ZERO = datetime(1899, 12, 30)
LOOK_ALIKES = dict(zip("〇◯⚪✕✖✗✘☓╳−_", "○○○××××××- ", strict=True))
"""Each character that is typed in place of a more usual one, and that usual one."""
_KEY_TRANSLATION = str.maketrans(LOOK_ALIKES | dict.fromkeys("\ufeff\u200b\u200e\u200f\ufe0f", ""))


class CellReading(NamedTuple):
    """How a column's cells were read in training, so that new rows are read alike. Each field is a tuple of texts."""

    missing: tuple[str, ...] = ()
    """Codes that stand for a missing value, such as 9999."""
    real: tuple[str, ...] = ()
    """Words such as NA that are categories here."""
    capitals: tuple[str, ...] = ()
    """The letters whose case tells categories apart."""
    bounds: tuple[str, ...] = ()
    """The values beyond a limit of detection, such as <0.1."""
    decimal: tuple[str, ...] = ()
    """The decimal mark, if it mattered. It serves where new rows do not show theirs."""
    dates: tuple[str, ...] = ()
    """The order of day and month, if it mattered. It serves where new rows do not show theirs."""
    period: tuple[str, ...] = ()
    """The form of dates that are written as a number or a quarter, such as yyyymm."""
    blank: tuple[str, ...] = ()
    """`AS_ABOVE`, if a value is written once for its block of rows."""
    text: tuple[str, ...] = ()
    """`WORDS` or `CODES`, if a category is learned from by its terms, and not by a dimension for each value."""

    @property
    def marks(self) -> dict[str, str]:
        """The spelling, such as ^a, of each capital that matters. Keys and spreadsheets both ignore case."""
        return {letter: f"^{letter.lower()}" for letter in self.capitals}

    def key(self, label: object) -> str:
        """Return the text that all spellings of one category share."""
        return label_key(label_text(label).translate(str.maketrans(self.marks)) if self.capitals else label)


class Input(NamedTuple):
    """A column that a model needs."""

    name: str
    kind: ColumnKind
    reading: CellReading = CellReading()


@dataclass(frozen=True, eq=False)
class Column:
    """A typed column: one float64 for each row, with NaN where the value is missing.

    A date is its Excel serial in the 1900 system. A category is an index into `levels`, which differ from each other
    even as `reading.key` sees them.
    """

    name: str
    kind: ColumnKind
    values: Floats
    levels: tuple[Label, ...] = ()
    unit: str = ""
    """The unit that was taken off every cell, such as the kg of "12 kg"."""
    reading: CellReading = CellReading()
    number_format: NumberFormat = GENERAL
    """How the user's table shows its numbers."""

    @property
    def as_input(self) -> Input:
        return Input(self.name, self.kind, self.reading)

    @property
    def holds_words(self) -> bool:
        return self.reading.text == (WORDS,)

    @property
    def shown_kind(self) -> str:
        """The kind as users know it, to whom text is no category."""
        return "text" if self.holds_words else self.kind

    def take(self, rows: Indices | Mask) -> "Column":
        """Return a column of only these rows."""
        return replace(self, values=self.values[rows])

    def cells(self) -> list[Any]:
        """Return the values as a sheet would hold them, with None where one is missing."""
        if self.kind == "category":
            return [None if code != code else self.levels[int(code)] for code in self.values.tolist()]
        return [None if value != value else value for value in self.values.tolist()]

    def cells_with_dates_as_text(self) -> list[Any]:
        """Return the same as `cells`, but with each date as text such as 2024-01-05."""
        if self.kind != "date":
            return self.cells()
        moments = [None if days is None else moment_of(days) for days in self.cells()]
        return [moment and str(moment).removesuffix(" 00:00:00") for moment in moments]


def label_text(label: object) -> str:
    """Return a label as Excel shows it: 1.0 is "1" and True is "TRUE"."""
    if isinstance(label, bool | np.bool_):
        return "TRUE" if label else "FALSE"
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def label_key(label: object) -> str:
    """Return the key for comparing labels or headers, which ignores spacing, case and look-alike characters."""
    return " ".join(unicodedata.normalize("NFKC", label_text(label)).translate(_KEY_TRANSLATION).split()).casefold()


def lower_case(text: str) -> str:
    """Return text in lower case as a spreadsheet has it, letter by letter. Python makes two letters of İ."""
    return text.lower() if text.isascii() else "".join(c if len(c.lower()) > 1 else c.lower() for c in text)


def moment_of(serial: float) -> datetime:
    """Return the date and time of a serial, to the second."""
    return DAY_ZERO + timedelta(seconds=round(86_400 * serial))


def moment_text(serial: float) -> str:
    """Return a serial as its date and time, to the minute."""
    return f"{moment_of(serial):%Y-%m-%d %H:%M}"


def excel_serial(moment: date) -> float:
    """Return the Excel serial of a date, with any time of day as its fraction."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return (moment.replace(tzinfo=None) - DAY_ZERO) / timedelta(days=1)


def int_if_whole(label: Label) -> Label:
    """Return a whole float as an int, and any other label as it is.

    Sheets hold every number as a float, but the class 1 should come back as 1.
    """
    return int(label) if isinstance(label, float) and label.is_integer() and abs(label) < 1e15 else label

"""A typed column: what the readers produce and the learners consume."""

import unicodedata
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Label = str | int | float | bool
ColumnKind = Literal["number", "date", "category"]

DAY_ZERO = datetime(1899, 12, 30)
LOOK_ALIKES = dict(zip("〇◯⚪✕✖✗✘☓╳−_", "○○○××××××- ", strict=True))
_KEY_TRANSLATION = str.maketrans(LOOK_ALIKES | dict.fromkeys("\ufeff\u200b\u200e\u200f\ufe0f", ""))


class CellReading(NamedTuple):
    """What was settled about a column's cells in training, so that new rows are read alike. Each is a list of texts."""

    missing: tuple[str, ...] = ()
    """Codes that stand for a missing value, such as 9999."""
    real: tuple[str, ...] = ()
    """Words such as NA that are categories here."""
    capitals: tuple[str, ...] = ()
    """The letters whose case tells categories apart."""
    bounds: tuple[str, ...] = ()
    """The values beyond a limit of detection, such as <0.1."""
    decimal: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    """The decimal mark and the order of dates, if they mattered. They serve where new rows do not tell."""

    @property
    def marks(self) -> dict[str, str]:
        """Keys and spreadsheets both ignore case, so a capital that matters is spelt with a mark."""
        return {letter: f"^{letter.lower()}" for letter in self.capitals}

    def key(self, label: object) -> str:
        """What is the same in all spellings of one category."""
        return label_key(label_text(label).translate(str.maketrans(self.marks)) if self.capitals else label)


class Input(NamedTuple):
    """A column that a model needs."""

    name: str
    kind: ColumnKind
    reading: CellReading = CellReading()


@dataclass(frozen=True, eq=False)
class Column:
    """One value a row, as float64, with NaN where the value is missing.

    A date is its Excel serial in the 1900 system. A category is an index into `levels`, which differ
    from each other even as `reading.key` sees them.
    """

    name: str
    kind: ColumnKind
    values: Floats
    levels: tuple[Label, ...] = ()
    unit: str = ""
    """The unit that was taken off every cell, such as the kg of "12 kg"."""
    reading: CellReading = CellReading()

    @property
    def as_input(self) -> Input:
        return Input(self.name, self.kind, self.reading)

    def take(self, rows: Indices | Mask) -> "Column":
        return replace(self, values=self.values[rows])

    def cells(self) -> list[Any]:
        """The values as a sheet would hold them, with None where one is missing."""
        if self.kind == "category":
            return [None if code != code else self.levels[int(code)] for code in self.values.tolist()]
        return [None if value != value else value for value in self.values.tolist()]

    def cells_with_dates_as_text(self) -> list[Any]:
        """The same, but with dates as text."""
        if self.kind != "date":
            return self.cells()
        moments = [
            None if days is None else DAY_ZERO + timedelta(seconds=round(86_400 * days)) for days in self.cells()
        ]
        return [moment and str(moment).removesuffix(" 00:00:00") for moment in moments]


def label_text(label: object) -> str:
    """A label as Excel shows it: 1.0 is "1" and True is "TRUE"."""
    if isinstance(label, bool | np.bool_):
        return "TRUE" if label else "FALSE"
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def label_key(label: object) -> str:
    """What is left of a label or a header once spacing, letter case and look-alike characters are set aside."""
    return " ".join(unicodedata.normalize("NFKC", label_text(label)).translate(_KEY_TRANSLATION).split()).casefold()


def excel_serial(moment: date) -> float:
    """The Excel serial of a date or a time of day on a date."""
    if not isinstance(moment, datetime):
        moment = datetime(moment.year, moment.month, moment.day)
    return (moment.replace(tzinfo=None) - DAY_ZERO) / timedelta(days=1)


def int_if_whole(label: Label) -> Label:
    """Sheets hold every number as a float, but the class 1 should come back as 1."""
    return int(label) if isinstance(label, float) and label.is_integer() and abs(label) < 1e15 else label

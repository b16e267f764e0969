"""Why a column was left out, or a row skipped."""

from enum import Enum

from kcsxl.messages import Message


class Exclusion(Enum):
    """The reason for leaving out a column (the first group) or for skipping a row (the second)."""

    IGNORED = Message("ignored")
    DERIVED = Message("computed from the model's predictions")
    FORMULAS = Message("formulas")
    OF_TARGET = Message("computed from the target")
    WORKINGS = Message("an intermediate calculation")
    EMPTY = Message("empty")
    CONSTANT = Message("constant")
    IDENTIFIER = Message("an identifier")
    ROW_NUMBERS = Message("row numbers")
    GROUP = Message("the group column")
    TIME = Message("the date column")
    SPLIT = Message("a mark of training and test rows")
    NOTES = Message("notes")
    FREE_TEXT = Message("free text")
    OTHER_TARGET = Message("another target")
    UNKNOWN_AHEAD = Message("not known for future periods")
    NO_INPUT = Message("not used by the last fit")

    ABOVE_HEADER = Message("above the header")
    REPEATED_HEADER = Message("a repeated header")
    NOTE = Message("a note")
    TOTAL = Message("a total")
    STRAY_CELL = Message("a stray cell")
    NO_VALUES = Message("no values")

    @property
    def in_english(self) -> str:
        """The reason in English whatever the language, for programs to read."""
        return _FOR_PROGRAMS.get(self, self.value.template)

    def __str__(self) -> str:
        return str(self.value)


_FOR_PROGRAMS = {
    Exclusion.DERIVED: "computed from the model's answers",
    Exclusion.WORKINGS: "workings",
    Exclusion.GROUP: "the groups that are held out together",
    Exclusion.TIME: "the time of record",
}
"""The reasons whose value in JSON differs from their wording for people."""

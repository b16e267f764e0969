"""A column of raw cells, with what is needed to read it and to name its cells in a message."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np

from kcsxl.columns import CellReading
from kcsxl.errors import InputError, UnclearError
from kcsxl.messages import Message, one_per_line, plural
from kcsxl.reading.cells.ambiguities import Ambiguity
from kcsxl.reading.cells.overrides import ColumnOverrides

SAMPLED_ROWS = 200
"""The number of rows that is enough to tell a table's decimal mark."""
_MOST_ERRORS_SHOWN = 30


class BadCellsError(InputError):
    """Some cells must be corrected."""

    bad_values: Collection[Any] = ()


@dataclass(frozen=True)
class Conventions:
    """How a table writes its numbers and dates."""

    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    likely_decimal: str | None = None
    """The decimal mark that the table as a whole shows, for a column that does not show its own."""
    dates: str | None = None
    """The order of day and month, "dmy" or "mdy", if the user gave it."""
    delimiter: str | None = None
    """The character between the fields, if the table is a text file."""


@dataclass(frozen=True)
class ColumnCells:
    """A column's cells before they are typed. Typing them adds to `notes` and `ambiguities`."""

    name: str
    values: Any
    """A list of cells, or an array of numbers."""
    place: Callable[[Sequence[int]], str]
    """A function that names the cells at some positions, for a message."""
    conventions: Conventions = Conventions()
    overrides: ColumnOverrides = ColumnOverrides()
    remedy: Message = Message("Correct these cells.")
    trained: CellReading | None = None
    """How the model's own rows were read. Nothing is then ambiguous, and even one cell may have a unit taken off."""
    is_filled_down: bool = False
    notes: list[Message] = field(default_factory=list)
    """The decisions about these cells that the user should know of."""
    ambiguities: list[Ambiguity] = field(default_factory=list)

    @property
    def missing_codes(self) -> tuple[str, ...]:
        """The codes for a missing value, from the model and from the options."""
        return tuple(dict.fromkeys([*(self.trained or CellReading()).missing, *self.overrides.missing]))

    def as_list(self) -> list[Any]:
        return self.values.tolist() if isinstance(self.values, np.ndarray) else self.values

    def scratch_copy(self) -> "ColumnCells":
        """Return a copy that can be typed without adding to this column's notes and ambiguities."""
        return replace(self, notes=[], ambiguities=[])

    def note(self, note: Message) -> None:
        """Add a note for the user. Its template may call the column {name}."""
        self.notes.append(Message(note.template, *note.remedies, name=self.name, **note.values))

    def message_about(self, values: Collection[Any], cause: Message) -> Message:
        """Return `cause` after the addresses of all the cells that hold these values.

        Its template may call the first such cell {found}, and the column {name}.
        """
        positions = [index for index, cell in enumerate(self.as_list()) if cell in values]
        cause = Message(cause.template, found=self.values[positions[0]], name=self.name, **cause.values)
        return Message("{place}: {why}", place=self.place(positions), why=cause)

    def refuse(self, bad_values: Iterable[Any], cause: Message, *remedies: Message) -> NoReturn:
        """Raise an error that names all the cells with these values. `cause` is as for `message_about`."""
        bad_values = set(bad_values)
        error = BadCellsError("{placed}", *(remedies or [self.remedy]), placed=self.message_about(bad_values, cause))
        error.bad_values = bad_values
        raise error


def combined_error(errors: Sequence[InputError]) -> InputError:
    """Return one error that reports all the bad cells. A question waits until they are corrected."""
    definite = [error for error in errors if not isinstance(error, UnclearError)]
    if len(definite) < 2:
        return (definite or errors)[0]
    shown = [error.message for error in definite[:_MOST_ERRORS_SHOWN]]
    if len(definite) > len(shown):
        shown.append(Message("There are {count:,} more of these.", count=len(definite) - len(shown)))
    return InputError("{all}", all=one_per_line(shown))


def count_cells(count: int) -> str:
    """Return "1 cell", "2 cells" and so on, in the current language."""
    return plural("{count:,} cell", "{count:,} cells", count)

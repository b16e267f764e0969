"""What the live workbook holds, and how its data is referred to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kcsxl.formula.expression import Expression, Name, RowConstants
from kcsxl.formula.functions import INDEX
from kcsxl.messages import Message
from kcsxl.model.heads import ClassesHead
from kcsxl.reading.table import Table
from kcsxl.reading.worksheet_ranges import Range
from kcsxl.training.fit import Fit

X, T, OPTIONS, MODEL = Name("kcs_x"), Name("kcs_t"), Name("kcs_options"), Name("kcs_model")
"""The defined names of the features, the target, the options and the model's block."""
SPARE_CLASSES = 2
SPARE_ROWS = 200
"""The room for rows that are inserted, beyond the empty ones that the Data sheet starts with."""


@dataclass(frozen=True)
class Live:
    """A fit, and what each function returns for it."""

    fit: Fit
    table: Table
    settings: Range
    block: Range
    lambdas: Range
    f: Range
    predictions: Range
    boundary: Range
    """The points of the boundary. It is empty if the model has none that can be drawn."""
    interpreter: str
    steps: Sequence[Message]
    """What the user has to do before the functions work."""

    @property
    def most_classes(self) -> int:
        """How many classes there is room for, which is 0 unless the task is to classify."""
        return len(head.classes) + SPARE_CLASSES if isinstance(head := self.fit.model.head, ClassesHead) else 0


def data_columns(table: Table) -> list[list[Any]]:
    """Return the features and then the target, each with its header and with empty rows to grow into."""
    spare = [None] * max(len(table.rows), 200 - len(table.rows))
    return [[column.name, *column.cells(), *spare] for column in table.typed_columns]


def data_cell(table: Table, column: int, row_count: int) -> Expression:
    """Return the formula that fetches each of so many cells below the header of a column, which counts from 0.

    It goes by position, since a reference to the cell itself would break when its row is deleted.
    """
    position = RowConstants(range(2, row_count + 2))
    return INDEX(X, position, column + 1) if column < len(table.features) else INDEX(T, position, 1)

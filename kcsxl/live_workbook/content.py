"""What the live workbook holds, and how its data is referred to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kcsxl.messages import Message
from kcsxl.reading.table import Table
from kcsxl.reading.worksheet_ranges import Range
from kcsxl.training.fit import Fit

SPARE_CLASSES = 2
SPARE_ROWS = 200
"""For rows that are inserted, beyond the empty ones that the Data sheet starts with."""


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
    """Empty if the model has none that can be drawn."""
    interpreter: str
    steps: Sequence[Message]
    """What the user has to do before the functions work."""

    @property
    def most_classes(self) -> int:
        """0 unless the task is to classify."""
        return len(self.fit.classes) + SPARE_CLASSES if self.fit.task == "classify" else 0


def data_columns(table: Table) -> list[list[Any]]:
    """The features and then the target, each with its header and with empty rows to grow into."""
    spare = [None] * max(len(table.rows), 200 - len(table.rows))
    return [[column.name, *column.cells(), *spare] for column in table.typed_columns]


def data_cell(table: Table, row: int, column: int) -> str:
    """By position, from 0 for the header: a reference to the cell itself would break when its row is deleted."""
    if column < len(table.features):
        return f"INDEX(kcs_x,{row + 1},{column + 1})"
    return f"INDEX(kcs_t,{row + 1},1)"

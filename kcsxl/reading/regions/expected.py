"""What a model tells about a table of new rows before that table is found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kcsxl.columns import ColumnKind, Input
from kcsxl.errors import InputError
from kcsxl.reading.column_lookup import model_columns


@dataclass(frozen=True)
class ExpectedColumns:
    """The columns that a model needs. They are evidence of which row is the header, and of which rows are cases."""

    features: Sequence[Input] = ()
    target: Input | None = None
    """The target, if the rows are to test the model."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in (*self.features, self.target) if column]

    def kinds_to_predict_from(self, names: list[str], headed: bool) -> dict[int, ColumnKind]:
        """Return each feature's kind by its position among `names`, or nothing unless these are rows to predict."""
        if self.features and self.target is None:
            with suppress(InputError):
                positions = model_columns("", names, self.names, headed)
                return {position: feature.kind for position, feature in zip(positions, self.features, strict=True)}
        return {}


ANY_COLUMNS = ExpectedColumns()
"""What is expected of a table to learn from."""

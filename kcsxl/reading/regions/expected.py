"""What the options or a model tell about a table before that table is found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from kcsxl.columns import ColumnKind
from kcsxl.errors import InputError
from kcsxl.reading.column_lookup import model_columns


@dataclass(frozen=True)
class ExpectedColumns:
    """Columns that the table should have. They are evidence of which row is the header, and of which rows are cases."""

    names: Sequence[str] = ()
    kinds: Sequence[ColumnKind] = ()
    """The kind of each, if they are a model's features and the rows are to be predicted."""

    def kinds_by_position(self, names: list[str], headed: bool) -> dict[int, ColumnKind]:
        """Return each feature's kind by its position among a table's `names`, or nothing if any is absent."""
        if self.kinds:
            with suppress(InputError):
                return dict(zip(model_columns("", names, list(self.names), headed), self.kinds, strict=True))
        return {}


ANY_COLUMNS = ExpectedColumns()

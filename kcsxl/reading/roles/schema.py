"""What was settled about a table's columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kcsxl.columns import Column, Floats, Indices, Mask
from kcsxl.messages import Message
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles.times import part_numbers

FEWEST_ROWS = 20
"""The fewest rows of which some can be held out."""


@dataclass(frozen=True, eq=False)
class RowStructure:
    """Which rows belong together, when each was recorded, and so how they are to be held out."""

    group: Column | None = None
    """The column by which rows are always held out."""
    time: Column | None = None
    year_part: Column | None = None
    """Where the time is a year, the column that has its month, quarter or week."""
    parts_in_a_year: int = 1
    time_moves_on: bool = True
    """Whether new rows will surely be later. A model year or a date of joining may as well be within the range."""
    time_is_required: bool = False
    """Whether the user named the time as a feature."""
    harder_when_new: tuple[str, ...] = ()
    """The features whose new members are harder to answer for than their known ones, the hardest first."""
    expects_new: tuple[str, ...] = ()
    """The features whose new members are to get an answer."""
    task: str | None = None
    """The task, where that was measured."""

    def take(self, rows: Indices | Mask) -> "RowStructure":
        group, time, part = (column and column.take(rows) for column in (self.group, self.time, self.year_part))
        return replace(self, group=group, time=time, year_part=part)

    @property
    def summary(self) -> list[object]:
        """What tells it from another structure of the same columns."""
        return [part.name if isinstance(part, Column) else part for part in vars(self).values()]

    @property
    def year_shares(self) -> Floats | None:
        """The share of its year that had passed in each row, if another column than the time tells that."""
        return (part_numbers(self.year_part) - 1) / self.parts_in_a_year if self.year_part else None

    def of_rows(self, columns: Sequence[Column]) -> "RowStructure":
        """Return the structure of other rows, which have these columns."""
        named = {column.name: column for column in columns}
        group, time, part = (column and named.get(column.name) for column in (self.group, self.time, self.year_part))
        return replace(self, group=group, time=time, year_part=part)

    @property
    def moments(self) -> Floats | None:
        """The time of each row, with its month if that is in another column."""
        shares = 0.0 if self.year_shares is None else self.year_shares
        return self.time.values + shares if self.time else None


@dataclass(frozen=True, eq=False)
class Schema:
    """Each column's role and the reasons for it, by the column's index."""

    features: Mapping[int, Column]
    left_out: Mapping[int, Exclusion]
    reasons: Mapping[int, tuple[Message, ...]]
    structure: RowStructure

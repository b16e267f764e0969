"""Training rows in an order that depends only on their values, with repeated rows merged."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Label, Mask
from kcsxl.evidence.text import TextScores, learn_scores
from kcsxl.model.features import Feature
from kcsxl.model.heads import Head
from kcsxl.reading.roles.probe import as_outputs
from kcsxl.training.tasks import SupervisedTask, Task

_FEWEST_PIECES, _ROWS_KEPT_APART = 5, 2000
_MANY_MEMBERS = 20
_FEWEST_IN_A_SAMPLE = 50  # rows of each class, so that every part still has some to test by


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows to train on: their columns, targets and weights, and the source rows that each stands for."""

    task: Task
    head: Head
    """The head of any model that is trained on these rows, before calibration."""
    target: str
    columns: tuple[Column, ...]
    y: Floats
    """The index of the class, or the value to regress on."""
    weights: Floats
    counts: Indices
    """How many source rows each row stands for."""
    points: Indices
    """A number that rows with equal features share, whatever their labels."""
    groups: Indices
    """A number that the rows of one lot, customer or subject share."""
    sources: Indices
    """The first source row that each stands for. Only this depends on the order in which the rows were given."""
    group: str = ""
    time: str = ""
    """The names of the column that the groups are from, and of the time column, which is among `columns`."""
    gaps: frozenset[str] = frozenset()
    """The columns that have missing values anywhere in the table."""
    expects_new: frozenset[str] = frozenset()
    """The columns in which new categories are to be expected."""
    harder_when_new: tuple[str, ...] = ()
    """Those of them whose new categories are harder to answer for, the hardest first."""
    year_shares: Floats | None = None
    """What is added to each row's time, where that is a year and another column has its month."""
    time_moves_on: bool = True
    time_is_required: bool = False
    """These two are as a `RowStructure` has them."""
    is_split: bool = False
    """Whether equal rows stand apart, so that some can test a model that has learned from the others."""
    row_numbers: Indices | None = None
    """The number on the sheet of each source row. Without a sheet, the rows count from 1."""
    _learned_texts: dict[bytes, dict[str, TextScores]] = field(default_factory=dict, repr=False)
    """The `text_scores` so far. The samples of one table share them, since several forms are tried on each."""

    @cached_property
    def learned_features(self) -> dict[object, Feature]:
        """The features that have been learned from just these rows. Several forms are tried on them, and share most."""
        return {}

    def text_scores(self, y: Floats) -> dict[str, TextScores]:
        """Return the scores of each column of text, for the target as the machines see it."""
        if not (columns := [column for column in self.columns if column.reading.text]):
            return {}
        key = hashlib.sha256(
            np.array([y, self.weights, self.units, *(column.values for column in columns)]).tobytes()
        ).digest()
        if key not in self._learned_texts:
            outputs = as_outputs(y, np.arange(len(self.classes))) if self.classes else y[:, None]
            self._learned_texts[key] = {c.name: learn_scores(c, outputs, self.weights, self.units) for c in columns}
        return self._learned_texts[key]

    def merged(self, splitting: bool = False) -> tuple["Dataset", Indices]:
        """Return the rows sorted and merged, and the row that each of these became.

        With `splitting`, a run of equal rows becomes several rows, and in a small table stays as it is.
        """
        # The time comes last, where it also stands once a fit has left it out, so that a refit has the same order.
        keys = [np.fmin(column.values, np.inf) for column in sorted(self.columns, key=lambda c: c.name == self.time)]
        keys += [] if self.year_shares is None else [np.nan_to_num(self.year_shares)]
        order, new_point = _sorted_by(keys, [self.y, self.groups, self.weights])
        new_row = new_point | _changes(self.y[order]) | _changes(self.groups[order])
        if is_split := splitting and not new_row.all():
            new_row |= _cuts(new_row)
        position, starts = np.empty_like(order), np.flatnonzero(new_row)
        position[order] = np.cumsum(new_row) - 1
        return replace(
            self.take(order[starts]),
            weights=np.add.reduceat(self.weights[order], starts),
            counts=np.add.reduceat(self.counts[order], starts),
            points=np.cumsum(new_point)[starts] - 1,
            gaps=frozenset(column.name for column in self.columns if np.isnan(column.values).any()),
            is_split=is_split,
            sources=np.minimum.reduceat(self.sources[order], starts),
        ), position

    def grouped_by(self, column: Column) -> "Dataset":
        """Return the rows with the groups of one of their columns. A row with no group is in one of its own."""
        groups = np.where(np.isnan(column.values), -1 - np.arange(len(self)), column.values).astype(np.intp)
        return replace(self, group=column.name, groups=groups)

    def row_number(self, source: int) -> int:
        """Return the number by which the user knows one of the `sources`."""
        return source + 1 if self.row_numbers is None else int(self.row_numbers[source])

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices | Mask) -> "Dataset":
        each = {name: getattr(self, name)[rows] for name in ("y", "weights", "counts", "points", "groups", "sources")}
        each["year_shares"] = None if self.year_shares is None else self.year_shares[rows]
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), **each)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.head.classes

    @property
    def supervised_task(self) -> SupervisedTask:
        """The task, where it is known to have a target."""
        assert isinstance(self.task, SupervisedTask)
        return self.task

    @property
    def strata(self) -> Indices:
        return self.task.strata(self.y)

    @property
    def class_totals(self) -> Floats:
        return np.bincount(self.strata, self.weights, len(self.classes)).astype(float)

    @property
    def times(self) -> Floats | None:
        """The time of each row, if there is a time column. A row that has none counts among the earliest."""
        values = next((column.values for column in self.columns if column.name == self.time), None)
        if values is None:
            return None
        return np.nan_to_num(values, nan=np.nanmin(values)) + (
            0 if self.year_shares is None else np.nan_to_num(self.year_shares)
        )

    @property
    def harder_columns(self) -> list[Column]:
        return [column for name in self.harder_when_new for column in self.columns if column.name == name]

    @property
    def lot_columns(self) -> list[Column]:
        """Those of the `harder_columns` that have so many members that new ones must be common."""
        return [column for column in self.harder_columns if len(column.levels) >= _MANY_MEMBERS]

    @property
    def needs_its_time(self) -> bool:
        """Whether the model must learn from the time: the user said so, or there is nothing else."""
        return self.time_is_required or len(self.columns) == 1

    @property
    def units(self) -> Indices:
        """A number that rows share if they must be held out together."""
        return self.groups if self.group else np.arange(len(self))

    @property
    def has_series(self) -> bool:
        """Whether rows of several shops or products may run side by side, sharing their moments."""
        times, categories = self.times, any(column.shown_kind == "category" for column in self.columns)
        return categories and times is not None and len(self) >= 1.5 * len(np.unique(times))

    @property
    def mean(self) -> float:
        return float(np.average(self.y, weights=self.weights))

    @property
    def spread(self) -> float:
        """The size of f that C, ε and tolerances are relative to."""
        return self.task.spread(self)

    def thin(self, size: int) -> tuple["Dataset", Mask]:
        """Return about `size` rows, and which they are. A rare class keeps more than its share, at a lower weight."""
        if size >= len(self):
            return self, np.ones(len(self), bool)
        share = size / len(self)
        sizes = np.maximum(np.bincount(self.strata), 1)
        shares = np.minimum(np.maximum(share, _FEWEST_IN_A_SAMPLE / sizes), 1.0)[self.strata]
        kept = np.random.RandomState(1).random_sample(len(self)) < shares
        return replace(self, weights=self.weights * share / shares).take(kept), kept


def _sorted_by(keys: list[Floats], tie_breakers: list[Any]) -> tuple[Indices, Mask]:
    """Return the order of the rows by these keys in turn, and whether each row's keys then differ from the last one's.

    Only the rows that are still tied are sorted by further keys, a few at a time.
    """
    order = np.argsort(keys[0])
    differs = _changes(keys[0][order])
    for further in (*(keys[first : first + 4] for first in range(1, len(keys), 4)), tie_breakers):
        if not len(tied := np.flatnonzero(~(differs & np.append(differs[1:], True)))):
            break
        rows = order[tied]
        order[tied] = rows = rows[np.lexsort([*(key[rows] for key in further[::-1]), np.cumsum(differs[tied])])]
        if further is not tie_breakers:
            differs[tied] |= np.logical_or.reduce([_changes(key[rows]) for key in further])
    return order, differs


def _cuts(starts_a_run: Mask) -> Mask:
    """Return where to cut runs of equal rows into pieces: one for each fold, or more if the table stays small."""
    starts, run = np.flatnonzero(starts_a_run), np.cumsum(starts_a_run) - 1
    pieces = max(_FEWEST_PIECES, _ROWS_KEPT_APART // len(starts))
    return _changes((np.arange(len(run)) - starts[run]) * pieces // np.bincount(run)[run])


def _changes(values: Floats | Indices) -> Mask:
    return np.append(True, values[1:] != values[:-1])

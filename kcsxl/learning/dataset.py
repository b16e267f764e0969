"""Training rows in an order that depends only on their values, with repeated rows merged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Label, Mask

_FEWEST_OF_A_CLASS = 50


@dataclass(frozen=True, eq=False)
class Dataset:
    task: str
    target: str
    classes: tuple[Label, ...]
    columns: tuple[Column, ...]
    gaps: tuple[bool, ...]
    """Whether each column has missing values anywhere in the table."""
    y: Floats
    """The index of the class, or the value to regress on."""
    weights: Floats
    counts: Indices
    """How many source rows each row stands for."""
    groups: Indices
    """Rows with equal features share a group, whatever their labels."""

    @staticmethod
    def merge(
        task: str, target: str, classes: tuple[Label, ...], columns: Sequence[Column], y: Floats, weights: Floats
    ) -> tuple["Dataset", Indices]:
        """The dataset, and the row of it that each source row became."""
        keys = [np.nan_to_num(column.values, nan=np.inf) for column in columns]
        order = np.argsort(keys[0])
        new_group = _changes(keys[0][order])
        if not new_group.all():  # only ties need the slower sort by every column
            order = np.lexsort((weights, y, *keys[::-1]))
            new_group = np.logical_or.reduce([_changes(key[order]) for key in keys])
        new_row = new_group | _changes(y[order])
        merged, first = np.cumsum(new_row) - 1, order[new_row]
        position = np.empty_like(order)
        position[order] = merged
        dataset = Dataset(
            task,
            target,
            classes,
            tuple(column.take(first) for column in columns),
            tuple(bool(np.isnan(column.values).any()) for column in columns),
            y[first],
            np.bincount(merged, weights[order]).astype(float),
            np.bincount(merged),
            (np.cumsum(new_group) - 1)[new_row],
        )
        return dataset, position

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices | Mask) -> "Dataset":
        return replace(
            self,
            columns=tuple(column.take(rows) for column in self.columns),
            y=self.y[rows],
            weights=self.weights[rows],
            counts=self.counts[rows],
            groups=self.groups[rows],
        )

    @property
    def strata(self) -> Indices:
        return self.y.astype(np.intp) if self.task == "classify" else np.zeros(len(self), np.intp)

    @property
    def class_totals(self) -> Floats:
        return np.bincount(self.strata, self.weights, len(self.classes)).astype(float)

    @property
    def spread(self) -> float:
        """The standard deviation of y for regression, and otherwise 1."""
        if self.task != "regress":
            return 1.0
        return float(np.sqrt(np.cov(self.y, aweights=self.weights, ddof=0))) or 1.0

    def deal(self, parts: int) -> Indices:
        """Deal the rows into parts, evenly by class. Equal rows stay together, or they would flatter the score."""
        _, first, group = np.unique(self.groups, return_index=True, return_inverse=True)
        shuffled = np.random.RandomState(0).permutation(len(first))
        dealt = np.empty(len(first), np.intp)
        dealt[shuffled[np.argsort(self.strata[first][shuffled], kind="stable")]] = np.arange(len(first)) % parts
        return dealt[group]

    def thin(self, size: int) -> tuple["Dataset", Mask]:
        """About `size` rows, and which they are. A rare class keeps more than its share, at a lower weight."""
        if size >= len(self):
            return self, np.ones(len(self), bool)
        share = size / len(self)
        sizes = np.maximum(np.bincount(self.strata), 1)
        shares = np.minimum(np.maximum(share, _FEWEST_OF_A_CLASS / sizes), 1.0)[self.strata]
        kept = np.random.RandomState(1).random_sample(len(self)) < shares
        return replace(self, weights=self.weights * share / shares).take(kept), kept


def _changes(values: Floats) -> Mask:
    return np.append(True, values[1:] != values[:-1])

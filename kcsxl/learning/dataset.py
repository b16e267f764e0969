"""Training rows in an order that depends only on their values, with repeated rows merged."""

from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Label, Mask

_FEWEST_IN_A_SAMPLE = 50  # rows of each class, so that every part still has some to judge by


@dataclass(frozen=True, eq=False)
class Dataset:
    task: str
    target: str
    classes: tuple[Label, ...]
    columns: tuple[Column, ...]
    y: Floats
    """The index of the class, or the value to regress on."""
    weights: Floats
    counts: Indices
    """How many source rows each row stands for."""
    groups: Indices
    """Rows with equal features share a group, whatever their labels."""
    sources: Indices
    """The first source row that each stands for. Only this depends on the order in which the rows were given."""
    gaps: tuple[bool, ...] = ()
    """Whether each column has missing values anywhere in the table."""

    def merged(self) -> tuple["Dataset", Indices]:
        """Sorted and merged, and the row that each of these became."""
        keys = [np.nan_to_num(column.values, nan=np.inf) for column in self.columns]
        order = np.argsort(keys[0])
        new_group = _changes(keys[0][order])
        if not new_group.all():  # only ties need the slower sort by every column
            order = np.lexsort((self.weights, self.y, *keys[::-1]))
            new_group = np.logical_or.reduce([_changes(key[order]) for key in keys])
        new_row = new_group | _changes(self.y[order])
        rows, position, starts = self.take(order), np.empty_like(order), np.flatnonzero(new_row)
        position[order] = np.cumsum(new_row) - 1
        return replace(
            rows.take(starts),
            weights=np.add.reduceat(rows.weights, starts),
            counts=np.add.reduceat(rows.counts, starts),
            groups=np.cumsum(new_group)[starts] - 1,
            gaps=tuple(bool(np.isnan(column.values).any()) for column in self.columns),
            sources=np.minimum.reduceat(rows.sources, starts),
        ), position

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Indices | Mask) -> "Dataset":
        each = {name: getattr(self, name)[rows] for name in ("y", "weights", "counts", "groups", "sources")}
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), **each)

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

    def thin(self, size: int) -> tuple["Dataset", Mask]:
        """About `size` rows, and which they are. A rare class keeps more than its share, at a lower weight."""
        if size >= len(self):
            return self, np.ones(len(self), bool)
        share = size / len(self)
        sizes = np.maximum(np.bincount(self.strata), 1)
        shares = np.minimum(np.maximum(share, _FEWEST_IN_A_SAMPLE / sizes), 1.0)[self.strata]
        kept = np.random.RandomState(1).random_sample(len(self)) < shares
        return replace(self, weights=self.weights * share / shares).take(kept), kept


def _changes(values: Floats) -> Mask:
    return np.append(True, values[1:] != values[:-1])

"""Which rows train and which judge, in validation and in the search alike.

A splitter puts each row into a part, and then speaks of parts only, so that its splits hold for any sample of the
rows. Another way to hold rows out is another class with these members, chosen in `splitter_for`.
"""

import math
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Indices, Mask
from kcsxl.learning.dataset import Dataset

FOLDS = 5
FEWEST_ROWS = 20
FEWEST_OF_A_CLASS = 3
ONE_FOLD_ABOVE = 10_000
"""Above this many rows one fold is ample to judge by, unless a number of folds was asked for."""
_TWO_TRIALS_ABOVE = 2500
"""Above this many rows two parts are enough to choose by."""


class Split(NamedTuple):
    training: frozenset[int]
    judging: frozenset[int]


class Splitter:
    """Deals the rows at random, evenly by class. Fold k is made of the parts k, k + fold_count, and so on."""

    def __init__(self, data: Dataset, folds: int | None) -> None:
        self.fold_count = folds or FOLDS
        # With few folds, each has several parts, so that the search within one still has parts to judge by.
        self._count = self.fold_count * math.ceil(FOLDS / self.fold_count)
        self.parts = _deal(data, self._count)
        judged = self.fold_count if folds or len(data) <= ONE_FOLD_ABOVE else 1
        held = [frozenset(range(fold, self._count, self.fold_count)) for fold in range(judged)]
        self.folds = [Split(frozenset(range(self._count)) - judging, judging) for judging in held]

    def within(self, fold: Split) -> list[Split]:
        """The splits of a fold's training rows that its search goes by. Neighbouring folds get the same trials."""
        offsets = (1, -1) if len(self.parts) > _TWO_TRIALS_ABOVE else (1, -1, 2, -2)
        others = dict.fromkeys((min(fold.judging) + offset) % self._count for offset in offsets)
        return [Split(fold.training - {part}, frozenset({part})) for part in others if part in fold.training]


def splitter_for(data: Dataset, folds: int | None) -> Splitter | None:
    """None if no rows are to be held out, or there are too few. `folds` is the number asked for."""
    fewest = 2 * max(folds, FOLDS) if folds else FEWEST_ROWS
    if data.task == "outliers" or folds == 0 or data.groups[-1] + 1 < fewest:
        return None
    if data.task == "classify" and np.sort(np.bincount(data.strata))[-2] < FEWEST_OF_A_CLASS:
        return None
    return Splitter(data, folds)


def among(parts: Indices, wanted: frozenset[int]) -> Mask:
    return np.isin(parts, list(wanted))


def _deal(data: Dataset, parts: int) -> Indices:
    """Equal rows stay together, or they would flatter the score."""
    _, first, group = np.unique(data.groups, return_index=True, return_inverse=True)
    shuffled = np.random.RandomState(0).permutation(len(first))
    dealt = np.empty(len(first), np.intp)
    dealt[shuffled[np.argsort(data.strata[first][shuffled], kind="stable")]] = np.arange(len(first)) % parts
    return dealt[group]

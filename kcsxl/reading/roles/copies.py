"""Telling rows that were copied from rows that are equal by chance."""

from collections.abc import Sequence

import numpy as np

from kcsxl.columns import Floats

_BEYOND_CHANCE = 4
_MOST_COPIES = 10
"""If the usual row is there more often, new rows will be repeats too."""


def row_keys(columns: Sequence[Floats]) -> np.ndarray:
    """Return a number that equal rows share. It has nothing to do with their order or their size."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        keys = (keys ^ np.nan_to_num(values + 0.0, nan=np.inf).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys


def are_copies(columns: Sequence[Floats]) -> bool:
    """Return whether equal rows are far commoner than they are once each column is shuffled.

    Two machines and four materials can only make eight rows, but two rows of measurements agree only if one is a copy.
    """
    counts = np.unique(row_keys(columns), return_counts=True)[1]
    if counts.max() == 1 or counts.mean() >= _MOST_COPIES:
        return False
    random = np.random.RandomState(0)
    by_chance = np.unique(row_keys([random.permutation(np.sort(values)) for values in columns]), return_counts=True)[1]
    return bool(counts @ (counts - 1) > _BEYOND_CHANCE * (by_chance @ (by_chance - 1)))

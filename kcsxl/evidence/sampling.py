"""Samples in which a rare class has enough rows to be seen."""

import numpy as np

from kcsxl.columns import Floats, Indices


def rare_ones_first(classes: Floats | Indices) -> Indices:
    """Return an order of the rows that begins with each class in proportion to the square root of its size."""
    turns = np.empty(len(classes))
    for label, size in zip(*np.unique(classes, return_counts=True), strict=True):
        turns[classes == label] = np.arange(size) / np.sqrt(size)
    return np.argsort(turns, kind="stable")

"""Columns that all but fix the target, found by how well each predicts it alone."""

from dataclasses import replace

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.training.dataset import Dataset
from kcsxl.training.splitting import FOLDS

_FEWEST_ROWS = 20
_UNEXPLAINED = 0.02
"""Of a quantity's variance."""
_STILL_WRONG = 0.15
"""Of the mistakes made by always answering the commonest class."""


def leaking_columns(data: Dataset) -> list[str]:
    """The time of record is none, as it is always known beforehand."""
    if data.task == "outliers" or len(data.columns) < 2 or len(data) < _FEWEST_ROWS:
        return []
    sample = data.take(np.random.RandomState(0).permutation(len(data))[:5000])
    # A value that only marks its own lot would look like one, so lots are held out whole.
    parts = np.unique(sample.groups, return_inverse=True)[1] if data.group else np.arange(len(sample))
    columns = (column for column in sample.columns if column.name != data.time)
    # A few huge values hold nearly all the variance, so a column must tell the order of the others too.
    views = [sample, replace(sample, y=_ranks(sample.y))] if data.task == "regress" else [sample]
    return [column.name for column in columns if all(_tells(column, view, parts % FOLDS) for view in views)]


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2


def _tells(column: Column, data: Dataset, parts: Indices) -> bool:
    y, known = data.y, ~np.isnan(column.values)
    target = np.eye(len(data.classes))[data.strata] if data.task == "classify" else y[:, None]
    # One neighbour follows a code or a sharp curve, and many see a cut-off through noise.
    guesses = [_held_out(column, target, parts, reach) for reach in (1, int(len(y) ** 0.5 / 2))]
    if data.task == "classify":
        mistakes = len(y) - np.bincount(data.strata).max()
        wrong = min((guess.argmax(axis=1) != y).sum() for guess in guesses)
        return bool(mistakes >= 5 and wrong <= max(_STILL_WRONG * mistakes, 1))
    unexplained = min(np.mean((guess[:, 0] - y) ** 2) for guess in guesses) / (y.var() or 1.0)
    if column.kind != "category" and known.mean() > 0.9 and column.values[known].std() and y[known].std():
        values = column.values[known]
        unexplained = min(unexplained, *(1 - np.corrcoef(x, y[known])[0, 1] ** 2 for x in (values, _ranks(values))))
    return bool(y.var() and unexplained < _UNEXPLAINED)


def _held_out(column: Column, target: Floats, parts: Indices, reach: int) -> Floats:
    """For each row, the mean target of other parts' rows with its value or else, for a number, of those around it."""
    values, guesses = np.nan_to_num(column.values, nan=np.inf), np.tile(target.mean(axis=0), (len(target), 1))
    for part in np.unique(parts):
        held, others = np.flatnonzero(parts == part), np.flatnonzero(parts != part)
        others = others[np.argsort(values[others], kind="stable")]
        sums = np.vstack([np.zeros(target.shape[1]), np.cumsum(target[others], axis=0)])
        first, last = (np.searchsorted(values[others], values[held], side) for side in ("left", "right"))
        if column.kind != "category":
            spare = np.where(np.isfinite(values[held]), np.maximum(reach - (last - first), 0), 0)
            first, last = np.maximum(first - spare, 0), np.minimum(last + spare, len(others))
        found = last > first
        guesses[held[found]] = ((sums[last] - sums[first]) / np.maximum(last - first, 1)[:, None])[found]
    return guesses

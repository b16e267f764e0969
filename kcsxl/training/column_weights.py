"""How much each feature tells about the target, alone or with one other. The kernel weighs it accordingly."""

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.model.coded_features import Coded
from kcsxl.model.encoding import Encoding
from kcsxl.training.dataset import Dataset

_BINS, _PAIR_BINS = 8, 3
_LEAST_SHARE = 1e-4
_WEIGHT_POWER = 0.25
"""The power to which the share of variance explained is raised.

Weights are this power of the share of variance explained, so that a weak column is damped and not dropped.
"""
_FARTHEST = 5.0
"""The most standard deviations that a row may lie out before its column's weight is reduced."""
_MOST_PAIRED = 150
_CHANCE_MULTIPLE = 6.0
"""The multiple of the chance level that is taken off what a pair explains.

Among thousands of idle pairs, hardly one explains more than this many times what chance would.
"""


def column_weights(encoding: Encoding, stored: Floats, data: Dataset) -> Floats:
    """Return a weight for each feature, from the share of the target's variance that it explains."""
    shares = data.weights / data.weights.sum()
    target, chance = _target(encoding, stored, data, shares), 1 / len(data)
    explained = np.zeros(len(encoding.features))
    for index, (feature, values) in enumerate(zip(encoding.features, stored.T, strict=True)):
        bins = values.astype(np.intp) if isinstance(feature, Coded) else _binned(values, _BINS)
        sizes = np.bincount(bins, shares)
        sums = np.array([np.bincount(bins, shares * column) for column in target.T])
        explained[index] = (sums[:, sizes > 0] ** 2 / sizes[sizes > 0]).sum() - (np.count_nonzero(sizes) - 1) * chance
    if 1 < len(explained) <= _MOST_PAIRED and target.shape[1] <= 4:
        explained = np.maximum(explained, _explained_in_pairs(stored, target, shares, chance))
    # A column that is nearly always 0 would put its few other rows far from everything.
    farthest = np.abs(stored - shares @ stored).max(axis=0) / (stored.std(axis=0) + 1e-300)
    farthest[[not feature.is_measurement for feature in encoding.features]] = 0.0
    return np.maximum(explained, _LEAST_SHARE) ** _WEIGHT_POWER * _FARTHEST / np.maximum(farthest, _FARTHEST)


def _target(encoding: Encoding, stored: Floats, data: Dataset, shares: Floats) -> Floats:
    """Return the target with a column for each class, a total variance of 1, and any trend taken off."""
    target = np.eye(len(data.classes))[data.strata] if len(data.classes) > 2 else data.y[:, None]
    target = target - shares @ target
    if encoding.has_trend:
        time = stored[:, encoding.kernel_order[-1]]
        time = time - shares @ time
        target = target - np.outer(time, (shares * time) @ target / (shares @ time**2 or 1.0))
    return target / np.sqrt((shares @ target**2).sum() or 1.0)


def _binned(values: Floats, count: int) -> Indices:
    """Return each value's quantile bin. If there are few distinct values, each has a bin of its own."""
    ordered = np.sort(values)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    edges = distinct[:-1] if len(distinct) <= count else ordered[len(values) * np.arange(1, count) // count]
    return np.searchsorted(edges, values)


def _explained_in_pairs(stored: Floats, target: Floats, shares: Floats, chance: float) -> Floats:
    """Return half of what each feature explains with its best partner, beyond what the two explain apart."""
    count = stored.shape[1]
    members = np.eye(_PAIR_BINS)[np.column_stack([_binned(values, _PAIR_BINS) for values in stored.T])]
    members = members.reshape(len(stored), -1)

    def by_pair(values: Floats) -> Floats:
        """Return the sums of the values, indexed by [feature, partner, bin, partner's bin]."""
        return (members.T @ (members * values[:, None])).reshape(count, _PAIR_BINS, count, _PAIR_BINS).swapaxes(1, 2)

    sizes, together = by_pair(shares), np.zeros((count, count))
    for column in target.T:
        sums = by_pair(shares * column)
        for axis in (2, 3) * 3:  # takes out what either explains alone
            sums -= sizes * sums.sum(axis, keepdims=True) / (sizes.sum(axis, keepdims=True) + 1e-300)
        together += (sums**2 / (sizes + 1e-12)).sum(axis=(2, 3))
    np.fill_diagonal(together, 0.0)
    return (together.max(axis=1) - _CHANCE_MULTIPLE * (_PAIR_BINS - 1) ** 2 * chance) / 2

"""Outliers by density: a row is normal if the mean kernel to the *other* rows is high enough.

In a one-class SVM each row vouches for itself, so it flags far more new rows than training rows. Here the threshold
comes from rows that were held out, and a row that is flagged is not stored.
"""

import math

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.model.frozen import FrozenModel
from kcsxl.rounding import round_significant
from kcsxl.svm.kernels import Kernel, make_kernel
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.parameters import Parameters

_MOST_STORED, _MOST_TESTED = 2000, 6000
_PERIODS = 10


def width_for(rows: EncodedRows) -> float:
    """Return the β at which a row's nearest tenth of the others count for most of its density."""
    from scipy.spatial.distance import cdist

    vectors = rows.vectors[_sample(len(rows.data), _MOST_STORED)]
    distances = np.sort(cdist(vectors[_sample(len(vectors), 200)], vectors, "sqeuclidean"), axis=1)
    return round_significant(2 / (np.median(distances[:, min(max(len(vectors) // 10, 10), len(vectors) - 1)]) or 1.0))


def train_density(rows: EncodedRows, parameters: Parameters) -> tuple[FrozenModel, Floats]:
    """Return a model whose f is the density over its threshold, less 1, and each row's coefficient in it."""
    data, nu = rows.data, parameters["nu"]
    kernel = make_kernel(parameters.form.kernel, parameters.numbers, rows.encoding.dimensions)
    tested = _sample(len(data), _MOST_TESTED)
    stored = tested[_sample(len(tested), _MOST_STORED)]
    K, far = _kernel_to_other_rows(kernel, rows, tested, stored), rows.encoding.far(rows.stored[tested])
    K[far] = 0.0
    counts = data.weights[tested] / data.weights.min()

    density = K.sum(axis=1)
    kept = (density > _threshold(density, counts, nu))[np.searchsorted(tested, stored)]
    kept = kept if kept.any() else ~kept
    threshold = _threshold(K[:, kept].sum(axis=1), counts, nu)

    coefficients = np.zeros(len(data))
    coefficients[stored[kept]] = data.weights[stored[kept]] / data.weights[stored].sum() / threshold
    problem = data.head, data.target, kernel, rows.encoding
    held = coefficients != 0
    return FrozenModel(*problem, rows.stored[held], coefficients[held, None], -np.ones(1), 0.0, "optimal"), coefficients


def _kernel_to_other_rows(kernel: Kernel, rows: EncodedRows, tested: Indices, stored: Indices) -> Floats:
    """Return K times each stored row's share, without a row's own lot, its own stretch of time, or itself."""
    data = rows.data
    weights, times = np.tile(data.weights[stored], (len(tested), 1)), data.times
    if data.group and len(np.unique(data.groups)) > 2:
        weights[data.groups[tested, None] == data.groups[stored]] = 0.0
    elif times is not None and len(np.unique(times)) >= _PERIODS:
        periods = np.searchsorted(np.sort(times), times) * _PERIODS // len(times)
        weights[periods[tested, None] == periods[stored]] = 0.0
    else:
        weights[tested[:, None] == stored] -= data.weights.min()  # its repeats may vouch for it
    weights /= weights.sum(axis=1, keepdims=True) + 1e-300
    return weights * kernel(rows.vectors[tested], rows.vectors[stored])


def _threshold(density: Floats, counts: Floats, nu: float) -> float:
    """Return the density below which a share ν of new rows will fall.

    It lies between the k-th and the next lowest of n, which a new row is below with a chance of (k + ½) / (n + 1).
    It is never 0, so a row that nothing reaches is always below it.
    """
    order = np.argsort(density)
    density, below = density[order], (np.cumsum(counts[order]) + 0.5) / (counts.sum() + 1)
    floor = 1e-6 * np.median(density[density > 0]) if density.any() else 1e-6
    flagged = min(int(np.searchsorted(below, nu, "right")), len(density) - 1)
    if not flagged or density[flagged] <= 1.0001 * density[flagged - 1]:  # no row is parted from its equals
        return max(density[flagged] / (1.001 if flagged else 2), floor)
    return max(math.sqrt(density[flagged] * density[flagged - 1]), floor)


def _sample(count: int, most: int) -> Indices:
    return np.sort(np.random.RandomState(0).permutation(count)[:most])

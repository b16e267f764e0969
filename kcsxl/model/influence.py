"""How much each feature moves a model's answers."""

from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.kernels import Dimensions

if TYPE_CHECKING:
    from kcsxl.model.frozen import FrozenModel

_ROWS = 64


def influences(model: "FrozenModel", stored: Floats) -> Floats:
    """Return each feature's share of the change in the kernel sums, as one feature at a time takes other rows' values.

    It is measured on a few of the `stored` rows. A measure is a sum over the features, so only one term changes.
    """
    encoding, kernel, base = model.encoding, model.kernel, model.kernel.base
    random = np.random.RandomState(0)
    own, others = (encoding.vectors(stored[random.randint(len(stored), size=_ROWS)]) for _side in range(2))
    rows = model.vectors[:: len(model.rows) // 5000 + 1]
    coefficients = model.weights_of_rows[:: len(model.rows) // 5000 + 1]
    slopes = kernel.added_features(rows).T @ coefficients
    measure = base.measure(base.dimensions.of(own), base.dimensions.of(rows))
    before = base.curve(measure) @ coefficients + kernel.added_features(own) @ slopes

    changes, first = np.zeros(len(encoding.features)), 0
    for index in encoding.kernel_order:
        feature = encoding.features[index]
        part, first = slice(first, first + feature.size), first + feature.size
        if feature.is_idle:
            continue
        changed, moved = own.copy(), measure
        changed[:, part] = others[:, part]
        if not feature.is_trend or base.dimensions is Dimensions.ALL:
            moved = measure - base.measure(own[:, part], rows[:, part]) + base.measure(others[:, part], rows[:, part])
        after = base.curve(moved) @ coefficients + kernel.added_features(changed) @ slopes
        changes[index] = np.sqrt(np.mean(np.square(after - before)))
    return np.round(changes / (changes.sum() or 1.0), 4).astype(float)

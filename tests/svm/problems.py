"""What the solver's tests share."""

import numpy as np

from kcsxl.svm.programme import Batch, Box, Programme

AS_GIVEN = {"scale": "none", "folds": 0}


def assert_optimal(K, t, lambdas, w0, C, tolerance):
    """The optimality conditions, written out afresh."""
    margins = t * (K @ (lambdas * t) + w0)
    assert abs(lambdas @ t) <= 1e-9 * lambdas.sum()
    assert lambdas.min() >= 0
    assert lambdas.max() <= C * (1 + 1e-12)
    assert margins[lambdas < C * (1 - 1e-9)].min(initial=1) >= 1 - tolerance
    assert margins[lambdas > 0].max() <= 1 + tolerance


def classification(kernel, x, t, C):
    return Batch.of(Programme(kernel, x, t.astype(float), Box(np.minimum(0.0, t * C), np.maximum(0.0, t * C))))

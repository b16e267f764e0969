"""Loading the compiled solver ahead of a fit. For a new user, that includes the seconds that compiling it takes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from kcsxl.api.fit import fit
from kcsxl.svm.solve import EXACT_ROWS
from kcsxl.training.search.hill_climbing import COMPILED_ABOVE


def warm_ups(rows: int) -> Iterator[Callable[[], object]]:
    """Yield small fits which need the same compiled loops as a table of so many rows does."""
    x = np.random.default_rng(0).normal(size=(EXACT_ROWS + 1, 2))
    labels, few = x[:, 0] * x[:, 1] > 0, COMPILED_ABOVE + 1
    if rows > COMPILED_ABOVE:
        yield partial(fit, x[:few], labels[:few], folds=2)
    if rows > EXACT_ROWS:
        yield partial(fit, x, labels, beta=1, linear_term=1, folds=0)
        yield partial(fit, x, x[:, 0], beta=1, linear_term=1, loss="squared", folds=0)

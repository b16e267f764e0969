"""Permutation importance: which columns a model leans on."""

from collections.abc import Sequence

import numpy as np

from kcsxl import progress
from kcsxl.columns import Floats
from kcsxl.model.frozen import FrozenModel
from kcsxl.training.dataset import Dataset

_SHUFFLED_ROWS = 3000  # enough to see a rise of about one point
_SHUFFLING_WORK = 2e10  # multiplications: about a second


def importances(folds: Sequence[tuple[FrozenModel, Dataset]], data: Dataset, compiled: bool) -> dict[str, float]:
    """Return how much the held-out error rises when each column is shuffled, the greatest rise first.

    A fold may span only a moment, so its times are drawn from those of all the `data`.
    """
    random = np.random.RandomState(0)
    names = folds[0][0].encoding.names
    rises = np.zeros(len(names))
    for model, held in progress.steps(folds):
        cost = (
            len(folds) * len(names) * (model.vectors.size + 4 * len(model.rows) * max(len(model.head.classes) - 1, 5))
        )
        wanted = int(np.clip(_SHUFFLING_WORK / cost, 20, _SHUFFLED_ROWS / len(folds)))
        # A small fold is used several times over, with a different shuffle each time.
        held = held.thin(wanted)[0]
        sample = held.take(np.resize(np.arange(len(held)), max(min(wanted, 10 * len(held)), len(held))))
        stored = model.encoding.stored(sample.columns)
        before = _error(model, stored, sample, compiled)
        for index, name in enumerate(progress.steps(names)):
            shuffled, places = stored.copy(), model.encoding.places(name)
            shuffled[:, places] = random.permutation(stored[:, places])
            if name == data.time:
                others = data.take(random.randint(len(data), size=len(stored)))
                shuffled[:, places] = model.encoding.stored(others.columns)[:, places]
            rises[index] += (_error(model, shuffled, sample, compiled) - before) / len(folds)
    return dict(sorted(zip(names, rises.tolist(), strict=True), key=lambda item: -item[1]))


def _error(model: FrozenModel, stored: Floats, truth: Dataset, compiled: bool) -> float:
    return truth.supervised_task.permutation_error(model.head, model.answer_stored(stored, compiled=compiled), truth)

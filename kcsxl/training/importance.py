"""Permutation importance: which columns a model leans on."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from kcsxl.columns import Floats
from kcsxl.model.encoding import Encoding
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.influence import influences
from kcsxl.svm import cores
from kcsxl.training.dataset import Dataset

MOST_COLUMNS = 100
"""In a wider table, only the columns with the most influence are measured."""
_SHUFFLED_ROWS = 3000  # enough to see a rise of about one point
_SHUFFLING_WORK = 5e9  # multiplications: about half a second
_NUMBERS_AT_ONCE = 400_000


def importances(folds: Sequence[tuple[FrozenModel, Dataset]], data: Dataset, compiled: bool) -> dict[str, float]:
    """Return how much the held-out error rises when each column is shuffled, the greatest rise first."""
    names = _columns_to_measure(*folds[0])

    def rises_in(fold: int) -> Floats:
        (model, held), random = folds[fold], np.random.RandomState(fold)
        row_cost = model.vectors.size + 4 * len(model.rows) * max(len(model.head.classes) - 1, 5)
        wanted = int(np.clip(_SHUFFLING_WORK / (len(folds) * len(names) * row_cost), 20, _SHUFFLED_ROWS / len(folds)))
        # A small fold is used several times over, with a different shuffle each time.
        held = held.thin(wanted)[0]
        sample = held.take(np.resize(np.arange(len(held)), max(min(wanted, 10 * len(held)), len(held))))
        stored = model.encoding.stored(sample.columns)
        versions = chain([stored], (_shuffled(model.encoding, stored, name, data, random) for name in names))
        errors: list[float] = []
        while batch := list(islice(versions, _NUMBERS_AT_ONCE // (len(stored) * model.encoding.dimensions) + 1)):
            scores = np.split(model.answer_stored(np.vstack(batch), compiled=compiled).scores, len(batch))
            errors += [sample.supervised_task.permutation_error(model.head, own, sample) for own in scores]
        return np.array(errors[1:]) - errors[0]

    rises = np.mean(cores.each(rises_in, range(len(folds)), compiled, as_steps=True), axis=0)
    return dict(sorted(zip(names, rises.tolist(), strict=True), key=lambda item: -item[1]))


def _columns_to_measure(model: FrozenModel, rows: Dataset) -> list[str]:
    encoding, by_column = model.encoding, Counter[str]()
    if len(encoding.names) <= MOST_COLUMNS:
        return encoding.names
    for feature, share in zip(encoding.features, influences(model, encoding.stored(rows.columns)), strict=True):
        by_column[feature.name] += share
    leading = dict(by_column.most_common(MOST_COLUMNS))
    return [name for name in encoding.names if name in leading]


def _shuffled(encoding: Encoding, stored: Floats, name: str, data: Dataset, random: np.random.RandomState) -> Floats:
    """Return the rows with a column shuffled. A fold may span only a moment, so times come from all the `data`."""
    shuffled, places = stored.copy(), encoding.places(name)
    shuffled[:, places] = random.permutation(stored[:, places])
    if name == data.time:
        others = data.take(random.randint(len(data), size=len(stored)))
        shuffled[:, places] = encoding.stored(others.columns)[:, places]
    return shuffled

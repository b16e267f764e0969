"""Which columns a model leans on."""

from collections.abc import Sequence

import numpy as np

from kcsxl.columns import Floats
from kcsxl.model.frozen import Model
from kcsxl.training.dataset import Dataset

_SHUFFLED_ROWS = 3000  # enough to see a rise of about one point
_SHUFFLING_WORK = 2e10  # multiplications: about a second


def importances(folds: Sequence[tuple[Model, Dataset]], compiled: bool) -> dict[str, float]:
    """How much the held-out error rises when one column is shuffled: the RMSE, or the mean over classes of misses."""
    random = np.random.RandomState(0)
    names = folds[0][0].encoding.names
    rises = np.zeros(len(names))
    for model, held in folds:
        cost = len(folds) * len(names) * (model.vectors.size + 4 * len(model.rows) * max(len(model.classes) - 1, 5))
        wanted = int(np.clip(_SHUFFLING_WORK / cost, 20, _SHUFFLED_ROWS / len(folds)))
        # A small fold is used several times over, with a different shuffle each time.
        held = held.thin(wanted)[0]
        sample = held.take(np.resize(np.arange(len(held)), max(min(wanted, 10 * len(held)), len(held))))
        stored = model.encoding.stored(sample.columns)
        before = _error(model, stored, sample, compiled)
        for index, name in enumerate(names):
            shuffled, places = stored.copy(), model.encoding.places(name)
            shuffled[:, places] = random.permutation(stored[:, places])
            rises[index] += (_error(model, shuffled, sample, compiled) - before) / len(folds)
    return dict(sorted(zip(names, rises.tolist(), strict=True), key=lambda item: -item[1]))


def _error(model: Model, stored: Floats, truth: Dataset, compiled: bool) -> float:
    answers = model.answer_stored(stored, compiled=compiled)
    if truth.task == "regress":
        return float(np.sqrt(np.average((answers.f[:, 0] - truth.y) ** 2, weights=truth.weights)))
    totals = truth.class_totals
    # As if the classes were equally common, so that neither a rare class nor the cut-off decides what matters.
    odds = model.decision.probabilities(answers.scores) / np.where(totals > 0, totals, np.inf)
    # A row is missed by the chance that other classes get, so a lesser cause shows though it turns no answer.
    own = odds[np.arange(len(odds)), truth.strata] / (odds.sum(axis=1) + 1e-300)
    missed = np.bincount(truth.strata, truth.weights * (1 - own), len(totals))
    return float(np.mean(missed[totals > 0] / totals[totals > 0]))

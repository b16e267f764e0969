"""Understanding a model: its probabilities, the columns it leans on, and columns that give the label away."""

from collections.abc import Sequence

import numpy as np

from kcsxl.columns import Floats
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.metrics import Scored, judge
from kcsxl.model.fitted import Model

_SHUFFLED_ROWS = 3000  # enough to see a rise of about one point
_SHUFFLING_WORK = 1e11  # multiplications: a few seconds


def probability_slopes(held_out: Scored) -> tuple[float, ...]:
    """The slopes with which a softmax of the scores best fits held-out labels.

    There is no offset, so the probability can never contradict the class. With two classes each side has its
    own slope instead, which does the same job on unbalanced data.
    """
    rows = np.flatnonzero(held_out.answered)[:: len(held_out.y) // 20_000 + 1]
    scores, y, counts = held_out.scores[rows], held_out.y[rows].astype(np.intp), held_out.counts[rows]
    count = scores.shape[1]
    sides = [scores.argmax(axis=1) == index for index in range(2)] if count == 2 else [np.ones(len(y), bool)]
    slopes = [_slope(scores[side], y[side], counts[side]) if side.any() else 1.0 for side in sides]
    return tuple(slopes if count == 2 else slopes * count)


def _slope(scores: Floats, y: np.ndarray, counts: np.ndarray) -> float:
    # As in Platt (1999), the labels are softened a little, so that a perfect record does not mean certainty.
    doubt = scores.shape[1] / (len(y) + scores.shape[1])
    lead = scores - scores.max(axis=1, keepdims=True)
    observed = (1 - doubt) * lead[np.arange(len(y)), y] + doubt * lead.mean(axis=1)
    low, high = 1e-3, 1e3
    for _ in range(30):
        slope = (low * high) ** 0.5
        odds = np.exp(slope * lead)
        expected = (odds * lead).sum(axis=1) / odds.sum(axis=1)
        low, high = (slope, high) if counts @ (observed - expected) > 0 else (low, slope)
    return float(f"{slope:.4g}")


def importances(folds: Sequence[tuple[Model, Dataset]], compiled: bool) -> dict[str, float]:
    """How much the held-out error rate, or RMSE, rises when one source column is shuffled."""
    random = np.random.RandomState(0)
    names = folds[0][0].encoding.names
    rises = np.zeros(len(names))
    for model, held in folds:
        cost = len(folds) * len(names) * (model.vectors.size + 4 * np.count_nonzero(model.coefficients))
        wanted = int(np.clip(_SHUFFLING_WORK / cost, 20, _SHUFFLED_ROWS / len(folds)))
        # A small fold is used several times over, with a different shuffle each time.
        sample = held.take(np.resize(random.permutation(len(held)), min(wanted, 10 * len(held))))
        stored = model.encoding.stored(sample.columns)
        before = _error(model, stored, sample, compiled)
        for index in range(len(names)):
            shuffled = stored.copy()
            shuffled[:, index] = random.permutation(stored[:, index])
            rises[index] += (_error(model, shuffled, sample, compiled) - before) / len(folds)
    return dict(sorted(zip(names, rises.tolist(), strict=True), key=lambda item: -item[1]))


def _error(model: Model, stored: Floats, truth: Dataset, compiled: bool) -> float:
    scores = model.answer_stored(stored, compiled=compiled).scores
    return judge(truth.y, scores, np.ones(len(truth), bool), truth.counts, truth.classes).error


def giveaways(data: Dataset) -> list[str]:
    """The columns from which, each alone, the target can be read off."""
    if data.task == "outliers" or len(data.columns) < 2 or len(data) < 20:
        return []
    sample = data.take(np.random.RandomState(0).permutation(len(data))[:20_000])
    found = []
    for column in sample.columns:
        values = np.nan_to_num(column.values, nan=np.inf)
        distinct, code = np.unique(values, return_inverse=True)
        if column.kind == "category" or len(distinct) <= len(data.classes):
            if 5 * len(distinct) > len(sample):
                continue
            values = (np.bincount(code, sample.y) / np.bincount(code))[code]
        # In the order of a giveaway column, the target hardly ever turns back.
        y = sample.y[np.argsort(values, kind="stable")]
        if data.task == "regress":
            telling = len(distinct) > 1 and np.mean(np.diff(y) ** 2) / 2 < 0.002 * y.var() + 6 * y.var() / len(y) ** 2
        else:
            minority = len(y) - np.bincount(sample.strata).max()
            telling = minority >= 5 and np.count_nonzero(np.diff(y)) <= len(data.classes) - 1 + 0.04 * minority
        if telling:
            found.append(column.name)
    return found

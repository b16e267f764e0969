"""Calibrated probabilities, and the cut-off on them. Both are fitted to held-out scores, with row weights."""

import math
from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.model.decision import Decision
from kcsxl.rounding import round_significant
from kcsxl.training.metrics import FEW_TO_CATCH, STRAY_ROWS, mean_of_classes

_LEAST_SLOPE = 1e-2
"""The least slope. It is above 0, so that probabilities rank rows as f does even where f tells nothing."""
_PRIOR = 0.01
"""The precision of a prior on the slope and the offsets. It keeps them finite where the classes never overlap."""
_LEAST_RECALL = 0.25


def calibrate(scores: Floats, y: Indices, weights: Floats, precision: float = 1e-9) -> tuple[float, Floats, float]:
    """Return the slope and the offsets with which a softmax of the scores best fits the labels, and its log-loss.

    Class weights steer the fit and play no part here, so the offsets undo them.
    """
    count, weights = scores.shape[1], weights / weights.mean()
    scores = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).clip(-40).T)
    totals = np.bincount(y, weights, count)
    # As in Platt (1999), each class lends one row to the others, so that a perfect record does not mean certainty.
    doubt = (1 / (np.bincount(y, minlength=count) + 2))[y]
    wanted = np.where(np.arange(count)[:, None] == y, 1 - doubt, doubt / (count - 1)) * weights
    wanted_totals, wanted_score = wanted.sum(axis=1), float((wanted * scores).sum())

    def tried(point: Floats) -> tuple[float, Floats]:
        logits = point[0] * scores + point[1:, None]
        top = logits.max(axis=0)
        odds = np.exp(logits - top)
        total = odds.sum(axis=0)
        loss = weights @ (np.log(total) + top) - point[0] * wanted_score - point[1:] @ wanted_totals
        return float(loss + _PRIOR * (point @ point) / 2), odds / total

    point = np.append(_LEAST_SLOPE, np.log((totals + 1) / (totals + 1).mean()))
    loss, chances = tried(point)
    for _newton_step in range(50):
        weighted, expected = chances * weights, (chances * scores).sum(axis=0)
        moments = weighted * (scores - expected)
        gradient = np.append(weights @ expected - wanted_score, weighted.sum(axis=1) - wanted_totals) + _PRIOR * point
        hessian = np.diag(np.append((moments * scores).sum(), weighted.sum(axis=1)) + _PRIOR)
        hessian[0, 1:] = hessian[1:, 0] = moments.sum(axis=1)
        hessian[1:, 1:] -= weighted @ chances.T
        step = np.linalg.solve(hessian, -gradient)
        if point[0] + step[0] < _LEAST_SLOPE:
            step[0] = _LEAST_SLOPE - point[0]
            step[1:] = np.linalg.solve(hessian[1:, 1:], -gradient[1:] - hessian[1:, 0] * step[0])
        if -(gradient @ step) < precision * len(y):
            break
        while (result := tried(point + step))[0] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        point, (loss, chances) = point + step, result
    return float(point[0]), point[1:] - point[1], loss / len(y)


def calibrated_decision(scores: Floats, y: Indices, weights: Floats, focus: int) -> Decision:
    """Return the decision whose probabilities are fitted to these held-out scores. It has no cut-off."""
    slope, offsets, _loss = calibrate(scores, y, weights)
    tested = np.bincount(y, minlength=len(offsets)) > 0
    offsets[~tested] = offsets[tested].mean()  # a class that was too new to test is not thereby unlikely
    return Decision((round_significant(slope, 6),) * len(offsets), tuple(np.round(offsets, 6).tolist()), focus)


def cutoff_for_recall(decision: Decision, scores: Floats, y: Indices, weights: Floats, share: float) -> Decision:
    """Return the decision with a cut-off whose recall of the focus class is `share`, on new rows and on these.

    On these rows it is no less, and on new rows it is so in expectation. The k-th lowest of n rows has k / (n + 1) of
    all future ones below it.
    """
    mine = y == decision.focus
    chances = decision.probabilities(scores[mine])[:, decision.focus]
    order = np.argsort(chances, kind="stable")
    running = np.cumsum(weights[mine][order])
    expected = np.interp(1 - share, running / (running[-1] + weights[mine].mean()), chances[order])
    spared = min(int((running <= (1 - share + 1e-12) * running[-1]).sum()), len(order) - 1)
    cutoff = float(min(expected, chances[order[spared]]))
    if 1 < len(chances) < FEW_TO_CATCH:
        cutoff = min(cutoff, _prediction_bound(chances, share))
    return replace(decision, cutoff=cutoff_just_below(cutoff))


def _prediction_bound(chances: Floats, share: float) -> float:
    """Return the probability that a new row exceeds with this chance, if the log-odds of such rows are normal.

    The lowest of a few rows say little about the tail. Student's bound draws on all of them, and widens as they thin.
    """
    from scipy.special import expit, logit, stdtrit

    log_odds, count = logit(chances.clip(1e-12, 1 - 1e-12)), len(chances)
    return float(expit(log_odds.mean() - stdtrit(count - 1, share) * log_odds.std(ddof=1) * math.sqrt(1 + 1 / count)))


def cutoff_just_below(chance: float) -> float:
    """Return a cut-off that flags this probability, and is round enough to type."""
    unit = 10.0 ** (math.floor(math.log10(max(min(chance, 1 - chance), 1e-12))) - 2)
    return max(round_significant((math.ceil(chance / unit) - 1) * unit, 14), 1e-15)


def best_f1_cutoff(decision: Decision, scores: Floats, y: Indices, weights: Floats) -> Decision:
    """Return the decision with the cut-off that has the best F1, if a rare class would hardly ever be the answer.

    F1 is worked out from the probabilities, which is steadier than counting a few rare rows.
    """
    mine, chances = y == decision.focus, decision.probabilities(scores)[:, decision.focus]
    rate = float(np.average(mine, weights=weights))
    if not 0 < rate < 0.7 / scores.shape[1] or mine.sum() < STRAY_ROWS:
        return decision
    caught = np.average(decision.classes(scores[mine]) == decision.focus, weights=weights[mine])
    if caught >= _LEAST_RECALL:
        return decision
    order = np.argsort(-chances, kind="stable")
    found = np.cumsum((weights * chances)[order])
    best = order[(found / (np.cumsum(weights[order]) + found[-1])).argmax()]
    moved = replace(decision, cutoff=round_significant(float(chances[best])))
    # A cut-off that is near the class's own rate would take many right answers from the others, and find little.
    return max(decision, moved, key=lambda one: mean_of_classes(one.classes(scores) == y, y, weights))

"""How good some answers are, on rows whose labels are known."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Label, Mask, int_if_whole, label_text
from kcsxl.model.decision import Decision

FEW_ROWS = 100  # on fewer, an accuracy is uncertain by up to ten points or more
FEW_TO_CATCH = 60
"""With fewer rows of the class to catch, the share that is caught may be off by more than five points."""
_TELLING_AUC = 0.85
_LEAST_GAIN, _SURE_GAIN = 0.98, 0.75
"""The shares of a baseline's RMSE that a model must be under: in any case, and if its lead is within chance."""
STRAY_ROWS = 5  # a class with fewer is too small to steer the cut-off, or the headline of many classes


@dataclass(frozen=True, eq=False, repr=False)
class Metrics:
    """The figures for some answers, beside the truth.

    A row stands for `counts` equal source rows, whose weights add up to `weights`.
    """

    main_name: ClassVar[str]

    y: Floats
    scores: Floats
    answered: Mask
    weights: Floats
    counts: Indices
    classes: tuple[Label, ...]
    decision: Decision
    groups: Indices | None = None
    mean: Floats | None = None
    last: Floats | None = None
    """When tested forward in time, the mean known beforehand, and the answer that was right last time."""
    series: tuple[str, ...] = ()
    """The columns, such as the shop, within which that last time is sought."""

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def unanswered(self) -> int:
        return int(self.counts[~self.answered].sum())

    @property
    def few(self) -> bool:
        """Whether there are too few different rows for the figures to mean much."""
        return len(self.y) < FEW_ROWS

    def _mean(self, values: Any) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def main_figure(self) -> float:
        """The accuracy or the RMSE, whichever `main_name` says."""
        return getattr(self, self.main_name)

    @property
    def error(self) -> float:
        raise NotImplementedError

    @property
    def baseline(self) -> float:
        raise NotImplementedError

    @property
    def naive_figure(self) -> float | None:
        """The figure that repeating the last answer would reach."""
        raise NotImplementedError

    @property
    def no_better(self) -> bool:
        """Whether the model fails to beat its baselines by more than chance."""
        raise NotImplementedError

    def figures(self) -> dict[str, Any]:
        last = {} if self.last is None else {"same_as_last": self.naive_figure}
        return last | {"rows": self.rows, "unanswered": self.unanswered}


class RegressionMetrics(Metrics):
    """The figures for a number. Rows with no data nearby count by their f, which is w0 there."""

    main_name = "rmse"

    @property
    def rmse(self) -> float:
        return math.sqrt(self._mean((self.scores[:, 0] - self.y) ** 2))

    error = rmse

    @property
    def mae(self) -> float:
        return self._mean(np.abs(self.scores[:, 0] - self.y))

    @property
    def baseline(self) -> float:
        """The RMSE of always answering the mean."""
        return math.sqrt(self._mean((self.y - (self._mean(self.y) if self.mean is None else self.mean)) ** 2))

    @property
    def naive_figure(self) -> float | None:
        return None if self.last is None else math.sqrt(self._mean((self.y - self.last) ** 2))

    @property
    def no_better(self) -> bool:
        return not self.beats_the_mean or self.rmse >= _LEAST_GAIN * (self.naive_figure or math.inf)

    @property
    def beats_the_mean(self) -> bool:
        """Whether the answers are closer than the mean, by more than chance."""
        rival = self._mean(self.y) if self.mean is None else self.mean
        gains = np.abs(rival - self.y) - np.abs(self.scores[:, 0] - self.y)
        ratio = self.rmse / (self.baseline or math.nan)
        gains = gains if self.groups is None else np.bincount(np.unique(self.groups, return_inverse=True)[1], gains)
        may_be_luck = gains.mean() < 2 * gains.std() / math.sqrt(len(gains))
        return ratio < (_SURE_GAIN if may_be_luck else _LEAST_GAIN)

    @property
    def percentage_error(self) -> float | None:
        """The median error as a share of the value. It means something only if all values are well above 0."""
        if self.y.min() <= 0:
            return None
        return float(np.median(np.repeat(np.abs(self.scores[:, 0] / self.y - 1), self.counts)))

    @property
    def r2(self) -> float | None:
        return 1 - (self.rmse / self.baseline) ** 2 if self.baseline else None

    def figures(self) -> dict[str, Any]:
        figures = {"rmse": self.rmse, "mae": self.mae, "r2": self.r2, "baseline": self.baseline}
        return figures | {"percentage_error": self.percentage_error} | super().figures()


class Catch(NamedTuple):
    """The counts for the class to catch, in weighted rows."""

    caught: float
    missed: float
    false_alarms: float
    others: float


class ClassificationMetrics(Metrics):
    """The figures for classes. A row without an answer is a miss."""

    main_name = "accuracy"

    @cached_property
    def confusion(self) -> Floats:
        """The weighted counts, with a row for each true class, a column for each answer, and a last one for none."""
        count = len(self.classes)
        answers = np.where(self.answered, self.decision.classes(self.scores), count)
        cells = np.bincount(self.y.astype(np.intp) * (count + 1) + answers, self.weights, count * (count + 1))
        return cells.reshape(count, count + 1).astype(float)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @cached_property
    def probabilities(self) -> Floats | None:
        return self.decision.probabilities(self.scores) if self.decision.slopes else None

    @property
    def log_loss(self) -> float | None:
        if self.probabilities is None:
            return None
        return self._mean(-np.log(self.probabilities[np.arange(len(self.y)), self.y.astype(np.intp)] + 1e-15))

    @property
    def catch(self) -> Catch:
        focus, confusion = self.decision.focus, self.confusion
        caught, wanted = confusion[focus, focus], confusion[focus].sum()
        return Catch(caught, wanted - caught, confusion[:, focus].sum() - caught, confusion.sum() - wanted)

    @cached_property
    def gains(self) -> tuple[Floats, Floats]:
        """The rows so far and those of the class to catch among them, from 0, in the order of their probability."""
        chances = self.decision.probabilities(self.scores)[:, self.decision.focus]
        rank = np.unique(np.where(self.answered, -chances, 1.0), return_inverse=True)[1]  # equal rows go together
        rows, found = (np.bincount(rank, self.weights * among) for among in (1, self.y == self.decision.focus))
        return np.append(0, rows.cumsum()), np.append(0, found.cumsum())

    @property
    def can_doubt_labels(self) -> bool:
        """Whether the model is so good that a row which it gets badly wrong is likely to be mislabelled."""
        return not self.no_better and ((self.auc or 0.0) >= _TELLING_AUC or 2 * self.error < 1 - self.baseline)

    @property
    def is_about_catching(self) -> bool:
        """Whether accuracy would mislead: the class to catch is rare, or has a cut-off of its own."""
        share = self.confusion[self.decision.focus].sum() / self.confusion.sum()
        stray = len(self.classes) > 2 and self.counts[self.y == self.decision.focus].sum() < STRAY_ROWS
        return bool(share) and ((share < 0.5 / len(self.classes) and not stray) or self.decision.cutoff is not None)

    @cached_property
    def effective_rows(self) -> float:
        """The effective sample size. It is less, the more the rows of a group share a label or a mistake."""
        if self.groups is None:
            return len(self.y)
        group = np.unique(self.groups, return_inverse=True)[1]
        facts = [self.y == self.decision.focus, self.decision.classes(self.scores) == self.y]
        deviations = [fact - fact.mean() for fact in facts if 0 < fact.mean() < 1]
        effects = [np.square(np.bincount(group, each)).sum() / np.square(each).sum() for each in deviations]
        return len(self.y) / max([1.0, *effects])

    @property
    def naive_figure(self) -> float | None:
        return None if self.last is None else self._mean(self.y == self.last)

    @property
    def no_better(self) -> bool:
        return not (self.accuracy_beats_the_baselines or (self.is_about_catching and self.auc_beats_chance))

    @property
    def accuracy_beats_the_baselines(self) -> bool:
        """Whether the accuracy is above the commonest class's and the last value's, by a standard error."""
        best = max(self.baseline, self.naive_figure or 0.0)
        return self.accuracy > best + math.sqrt(best * (1 - best) / self.effective_rows)

    @property
    def auc_beats_chance(self) -> bool:
        """Whether the AUC is above chance by two standard errors."""
        sizes = np.bincount(self.y.astype(np.intp)) * self.effective_rows / len(self.y)
        return (self.auc or 0.5) > 0.5 + 2 * math.sqrt(np.mean(1 / sizes[sizes > 0]) * 2 / 12)

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, counting repeated rows, or a group, once."""
        return wilson_interval(self.accuracy, self.effective_rows)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self.confusion.sum(axis=1).max() / self.confusion.sum())

    @property
    def recall(self) -> list[float | None]:
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @property
    def precision(self) -> list[float | None]:
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=0)[:-1])

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean([recall for recall in self.recall if recall is not None]))

    def roc(self, index: int) -> Floats | None:
        """Return the false and true positive rates of one class against the rest, at every threshold."""
        _, threshold = np.unique(-self.scores[:, index], return_inverse=True)
        mine = self.y == index
        found = np.cumsum([np.bincount(threshold, self.weights * side) for side in (~mine, mine)], axis=1).T
        return np.vstack([[0, 0], found / found[-1]]) if found[-1].all() else None

    @property
    def aucs(self) -> list[float | None]:
        curves = map(self.roc, range(len(self.classes)))
        return [None if curve is None else float(np.trapezoid(curve[:, 1], curve[:, 0])) for curve in curves]

    @property
    def auc(self) -> float | None:
        known = [auc for auc in self.aucs if auc is not None]
        return float(np.mean(known)) if known else None

    def figures(self) -> dict[str, Any]:
        names = [label_text(label) for label in self.classes]
        return {
            "accuracy": self.accuracy,
            "baseline": self.baseline,
            "balanced_accuracy": self.balanced_accuracy,
            "auc": self.auc,
            "precision": dict(zip(names, self.precision, strict=True)),
            "recall": dict(zip(names, self.recall, strict=True)),
            "confusion": {
                "classes": names,
                "counts": [list(map(int_if_whole, row[:-1])) for row in self.confusion.tolist()],
            },
            "log_loss": self.log_loss,
            "focus": names[self.decision.focus],
            **{name: int_if_whole(float(getattr(self.catch, name))) for name in ("caught", "missed", "false_alarms")},
        } | super().figures()


def _shares(parts: Floats, wholes: Floats) -> list[float | None]:
    return [part / total if total else None for part, total in zip(parts.tolist(), wholes.tolist(), strict=True)]


def mean_of_classes(values: Floats | Mask, y: Indices, weights: Floats) -> float:
    """Return the mean of the values, with each class that has rows counting alike."""
    totals = np.bincount(y, weights)
    return float(np.mean(np.bincount(y, weights * values)[totals > 0] / totals[totals > 0]))


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share that was seen among so many."""
    pull = 1.96**2 / count
    half = math.sqrt(share * (1 - share) * pull + pull**2 / 4)
    return (share + pull / 2 - half) / (1 + pull), (share + pull / 2 + half) / (1 + pull)

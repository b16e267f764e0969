"""How good some answers are, on rows whose labels are known."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, Label, Mask, label_text

FEW_ROWS = 100  # on fewer, an accuracy is uncertain by up to ten points or more


@dataclass(frozen=True, eq=False)
class Scored:
    """Answers beside the truth. A row stands for `counts` equal source rows."""

    y: Floats = field(repr=False)
    scores: Floats = field(repr=False)
    answered: Mask = field(repr=False)
    counts: Indices = field(repr=False)
    classes: tuple[Label, ...] = ()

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
        return float(np.average(values, weights=self.counts))

    @property
    def error(self) -> float:
        raise NotImplementedError

    def figures(self) -> dict[str, Any]:
        return {"rows": self.rows, "unanswered": self.unanswered}


class Regressed(Scored):
    """Rows with no data nearby are judged by f, which is w0 there."""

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
        return math.sqrt(self._mean((self.y - self._mean(self.y)) ** 2))

    @property
    def r2(self) -> float | None:
        return 1 - (self.rmse / self.baseline) ** 2 if self.baseline else None

    def figures(self) -> dict[str, Any]:
        return {"rmse": self.rmse, "mae": self.mae, "r2": self.r2, "baseline": self.baseline} | super().figures()


class Classified(Scored):
    """A row without an answer is a miss."""

    @property
    def confusion(self) -> Indices:
        """Rows by true class, columns by answer, and a last column for no answer."""
        count = len(self.classes)
        answers = np.where(self.answered, self.scores.argmax(axis=1), count)
        cells = np.bincount(self.y.astype(np.intp) * (count + 1) + answers, self.counts, count * (count + 1))
        return cells.reshape(count, count + 1).astype(np.intp)

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.rows)

    @property
    def error(self) -> float:
        return 1 - self.accuracy

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, counting repeated rows once."""
        p, share = self.accuracy, 1.96**2 / len(self.y)
        half = math.sqrt(p * (1 - p) * share + share**2 / 4)
        return (p + share / 2 - half) / (1 + share), (p + share / 2 + half) / (1 + share)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self.confusion.sum(axis=1).max() / self.rows)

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
        """False and true positive rates for one class against the rest, at every threshold on its score."""
        _, threshold = np.unique(-self.scores[:, index], return_inverse=True)
        mine = self.y == index
        found = np.cumsum([np.bincount(threshold, self.counts * side) for side in (~mine, mine)], axis=1).T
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
            "confusion": {"classes": names, "counts": self.confusion[:, :-1].tolist()},
        } | super().figures()


def judge(y: Floats, scores: Floats, answered: Mask, counts: Indices, classes: tuple[Label, ...]) -> Scored:
    return (Classified if classes else Regressed)(y, scores, answered, counts, classes)


def _shares(parts: Indices, wholes: Indices) -> list[float | None]:
    return [part / whole if whole else None for part, whole in zip(parts.tolist(), wholes.tolist(), strict=True)]

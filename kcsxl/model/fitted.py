"""A fitted model, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, Label, Mask
from kcsxl.errors import InputError
from kcsxl.kernels import Kernel
from kcsxl.model.encoding import Encoding
from kcsxl.solver import evaluate
from kcsxl.tables.arrays import new_columns

NO_DATA = "no data nearby"
OUTLIER_CLASSES = ("outlier", "normal")
OUTLIER_BELOW = -1e-6
"""The rows that define the edge have f = 0 give or take rounding, and count as normal."""


def pairs(classes: int) -> list[tuple[int, int]]:
    """The two classes of each machine. Its f is negative for the first and positive for the second."""
    return list(combinations(range(classes), 2))


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model says about some rows."""

    f: Floats
    """A column for each machine."""
    scores: Floats
    """A column for each class, of which the highest wins. For regression, the value."""
    covered: Mask
    obstacles: dict[int, str]
    """The rows that could not be put to the model, and why."""

    @property
    def answered(self) -> Mask:
        mask = self.covered.copy()
        mask[list(self.obstacles)] = False
        return mask


@dataclass(frozen=True, eq=False)
class Model:
    """f(x) = Σ coefficient · K(x, stored row) + w0, for each of its machines.

    Two classes, regression and outlier detection have one machine. More classes have one for each pair.
    """

    task: str
    target: str
    classes: tuple[Label, ...]
    """With two classes, the negative one and then the positive one."""
    kernel: Kernel
    encoding: Encoding
    rows: Floats = field(repr=False)
    coefficients: Floats = field(repr=False)
    intercepts: Floats = field(repr=False)
    objective: float
    """L, summed over the machines."""
    status: str
    slopes: tuple[float, ...] = field(default=(), repr=False)
    """For each class, how quickly probability grows with the score where that class wins."""
    lambdas: Floats | None = field(default=None, repr=False)
    """λ of each training row, in the order given. For regression it is signed; for many classes, summed."""
    inputs: tuple[str, ...] = field(default=(), repr=False)
    """After `fit(X, y)`, all the columns of X, so that an array like it can be scored though some were left out."""

    @property
    def w0(self) -> Any:
        """A number, or with many classes an array that has one for each machine."""
        return float(self.intercepts[0]) if len(self.intercepts) == 1 else self.intercepts

    @property
    def binary(self) -> bool:
        return self.task == "classify" and len(self.classes) == 2

    @cached_property
    def vectors(self) -> Floats:
        """The stored rows as the kernel sees them."""
        return self.encoding.vectors(self.rows)

    def decision_function(self, X: Any) -> Floats:
        """f(x) for each row. With many classes, a score for each class: its worst f against any other."""
        answers = self._answer_all(X)
        return answers.scores if len(self.classes) > 2 else answers.f[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """The class or value that f gives for each row, even where no data is nearby: see `covers`."""
        scores = self._answer_all(X).scores
        return scores[:, 0] if self.task == "regress" else self._labels()[scores.argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes`. The predicted class always has the highest."""
        if not self.slopes:
            raise InputError(
                "This model has no probabilities.", "They come from validation, so fit classes with folds."
            )
        return self.probabilities(self._answer_all(X).scores)

    def covers(self, X: Any) -> Mask:
        """Whether any stored row reaches each row of X. Where none does, f is merely w0."""
        return self._answer_all(X).covered

    def answer(self, columns: Sequence[Column]) -> Answers:
        stored = self.encoding.stored(columns)
        return self.answer_stored(stored, self.encoding.obstacles(columns, stored))

    def answer_stored(self, stored: Floats, obstacles: dict[int, str] | None = None, compiled: bool = False) -> Answers:
        sums, covered = evaluate(self.kernel, self.encoding.vectors(stored), self.vectors, self.coefficients, compiled)
        f = sums + self.intercepts
        return Answers(f, self._scores(f), covered, obstacles or {})

    def verdicts(self, answers: Answers) -> list[Any]:
        """What a sheet shows for each row: the class or value, or else the reason that there is none."""
        values = answers.scores[:, 0] if self.task == "regress" else self._labels()[answers.scores.argmax(axis=1)]
        shown = values.tolist()
        for row in np.flatnonzero(~answers.covered).tolist():
            shown[row] = OUTLIER_CLASSES[0] if self.task == "outliers" else NO_DATA
        for row, reason in answers.obstacles.items():
            shown[row] = reason
        return shown

    def probabilities(self, scores: Floats) -> Floats:
        lead = scores - scores.max(axis=1, keepdims=True)
        odds = np.exp(lead * np.array(self.slopes)[scores.argmax(axis=1), None])
        return odds / odds.sum(axis=1, keepdims=True)

    def _scores(self, f: Floats) -> Floats:
        """Scoring a class by its worst contest elects the class that wins all of its contests, if one does.

        Unlike counting votes it seldom ties, and it varies smoothly, as probabilities need.
        """
        if self.task == "regress":
            return f
        if self.task == "outliers":
            return np.column_stack([OUTLIER_BELOW - f[:, 0], f[:, 0] - OUTLIER_BELOW])
        scores, by_machine, first = np.full((len(self.classes), len(f)), np.inf), np.ascontiguousarray(f.T), 0
        for index in range(len(scores) - 1):
            against_later = by_machine[first : first + len(scores) - 1 - index]
            first += len(against_later)
            np.minimum(scores[index], -against_later.max(axis=0), out=scores[index])
            np.minimum(scores[index + 1 :], against_later, out=scores[index + 1 :])
        return np.ascontiguousarray(scores.T)

    def _labels(self) -> np.ndarray:
        return np.array(self.classes, dtype=None if len(set(map(type, self.classes))) == 1 else object)

    def _answer_all(self, X: Any) -> Answers:
        features = [(feature.name, feature.kind) for feature in self.encoding.features]
        answers = self.answer(new_columns(X, features, self.inputs))
        if answers.obstacles:
            raise InputError(
                "X, row {rows:1}: {obstacle}. The training rows had nothing like it.",
                "Correct the value, or fit again with rows that include it.",
                rows=[row + 1 for row in answers.obstacles],
                obstacle=next(iter(answers.obstacles.values())),
            )
        return answers

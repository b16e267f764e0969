"""A fitted model, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Label, Mask
from kcsxl.errors import InputError
from kcsxl.model.decision import Decision
from kcsxl.model.encoding import Encoding
from kcsxl.model.intervals import Intervals
from kcsxl.model.reasons import Reason, leading_columns, reasons_for
from kcsxl.reading.arrays import new_columns
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.kernels import Kernel

NO_DATA = "no data nearby"
OUTLIER_CLASSES = ("outlier", "normal")
OUTLIER_BELOW = -1e-6
"""The rows that define the edge have f = 0 give or take rounding, and count as normal."""
GREATEST_EXPONENT = 100
_CONTESTS_AT_ONCE = 1_500_000
"""12 MB of f. With 100 classes, each row has 4,950."""


def pairs(classes: int) -> list[tuple[int, int]]:
    """The two classes of each machine. Its f is negative for the first and positive for the second."""
    return list(combinations(range(classes), 2))


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model says about some rows."""

    stored: Floats
    f: Floats
    """A column with f(x). With many classes, the scores."""
    scores: Floats
    """A column for each class. For regression, the value."""
    classes: Indices
    """The index of the class that is the answer."""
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
    weights_of_rows: Any = field(repr=False)
    """The `coefficients`, perhaps as a sparse array: of 100 classes' machines, a row takes part in one in fifty."""
    intercepts: Floats = field(repr=False)
    objective: float
    """L, summed over the machines."""
    status: str
    decision: Decision = field(default=Decision(), repr=False)
    intervals: Intervals | None = field(default=None, repr=False)
    typical: Floats | None = field(default=None, repr=False)
    """Stored rows against which a row's reasons are measured."""
    lambdas: Floats | None = field(default=None, repr=False)
    """λ of each training row, in the order given. For regression it is signed; for many classes, summed."""
    inputs: tuple[str, ...] = field(default=(), repr=False)
    """After `fit(X, y)`, all the columns of X, so that an array like it can be scored though some were left out."""
    dated: bool = field(default=False, repr=False)
    """Whether the target was a date, so that the classes or values are serials."""
    logarithmic: bool = field(default=False, repr=False)
    """Whether the sum is the logarithm of the quantity, so that f is its exponential."""

    @property
    def w0(self) -> Any:
        """A number, or with many classes an array that has one for each machine."""
        return float(self.intercepts[0]) if len(self.intercepts) == 1 else self.intercepts

    @property
    def binary(self) -> bool:
        return self.task == "classify" and len(self.classes) == 2

    @property
    def cutoff(self) -> float | None:
        """The probability from which the class to catch is the answer. With many classes there need be none."""
        decision = self.decision
        return decision.at_zero if decision.cutoff is None and decision.slopes and self.binary else decision.cutoff

    @cached_property
    def coefficients(self) -> Floats:
        """[stored row, machine]"""
        held = self.weights_of_rows
        return held if isinstance(held, np.ndarray) else held.toarray()

    @cached_property
    def vectors(self) -> Floats:
        """The stored rows as the kernel sees them."""
        return self.encoding.vectors(self.rows)

    def decision_function(self, X: Any) -> Floats:
        """f(x) for each row. With many classes, a score for each class: its worst f against any other."""
        f = self._answer_all(X).f
        return f if len(self.classes) > 2 else f[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """The class or value that f gives for each row, even where no data is nearby: see `covers`."""
        return self._values(self._answer_all(X))

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes`."""
        if not self.decision.slopes:
            raise InputError(
                "This model has no probabilities.", "They come from validation, so fit classes with folds."
            )
        return self.decision.probabilities(self._answer_all(X).scores)

    def predict_range(self, X: Any) -> Floats:
        """For each row, the low and the high end of a range that holds nine values in ten."""
        if not self.intervals:
            raise InputError("This model has no ranges.", "They come from validation, so fit a quantity with folds.")
        answers = self._answer_all(X)
        return np.column_stack(self.intervals.ends(answers.f[:, 0], answers.stored))

    def covers(self, X: Any) -> Mask:
        """Whether each row of X is near the training data. Where it is not, f says little."""
        return self._answer_all(X).covered

    def cautions(self, X: Any) -> list[list[str]]:
        """For each row, a line for each column whose value is outside the training data."""
        return self.encoding.cautions(self._answer_all(X).stored)

    def reasons(self, X: Any) -> list[list[Reason]]:
        """For each row, up to three columns that do most for its answer, each with its `value` and `effect`."""
        columns = new_columns(X, self.encoding.inputs, self.inputs)
        return reasons_for(self, columns, self.answer(columns), np.arange(len(columns[0].values)))

    @cached_property
    def leading_columns(self) -> list[str]:
        return leading_columns(self)

    def answer(self, columns: Sequence[Column]) -> Answers:
        stored = self.encoding.stored(columns)
        return self.answer_stored(stored, self.encoding.obstacles(columns, stored))

    def answer_stored(self, stored: Floats, obstacles: dict[int, str] | None = None, compiled: bool = False) -> Answers:
        parts, stride = [], _CONTESTS_AT_ONCE // len(self.intercepts)
        for first in range(0, max(len(stored), 1), stride):
            f, covered = self.contests(stored[first : first + stride], compiled)
            scores = self._scores(f)
            parts.append((scores if len(self.classes) > 2 else f, scores, covered))
        f, scores, covered = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        return Answers(stored, f, scores, self.decision.classes(scores), covered, obstacles or {})

    def contests(self, stored: Floats, compiled: bool = False) -> tuple[Floats, Mask]:
        """Each machine's f, and whether each row is near the training data."""
        sums, reached = evaluate(
            self.kernel, self.encoding.vectors(stored), self.vectors, self.weights_of_rows, compiled
        )
        far = self.encoding.far(stored)
        if self.task == "outliers":
            sums[far] = 0.0
        f = sums + self.intercepts
        return np.exp(np.minimum(f, GREATEST_EXPONENT)) if self.logarithmic else f, reached & ~far

    def verdicts(self, answers: Answers) -> list[Any]:
        """What a sheet shows for each row: the class or value, or else the reason that there is none."""
        shown = self._values(answers).tolist()
        for row in np.flatnonzero(~answers.covered).tolist():
            shown[row] = OUTLIER_CLASSES[0] if self.task == "outliers" else NO_DATA
        for row, reason in answers.obstacles.items():
            shown[row] = reason
        return shown

    def shown_probability(self, answers: Answers) -> Floats:
        """Of the positive class or, with many classes, of the one that is the answer."""
        chances = self.decision.probabilities(answers.scores)
        return chances[:, 1] if self.binary else chances[np.arange(len(chances)), answers.classes]

    def _values(self, answers: Answers) -> np.ndarray:
        if self.task == "regress":
            return answers.f[:, 0]
        return np.array(self.classes, None if len(set(map(type, self.classes))) == 1 else object)[answers.classes]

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

    def _answer_all(self, X: Any) -> Answers:
        answers = self.answer(new_columns(X, self.encoding.inputs, self.inputs))
        if answers.obstacles:
            raise InputError(
                "X, row {rows:1}: {obstacle}. The training rows had nothing like it.",
                "Correct the value, or fit again with rows that include it.",
                rows=[row + 1 for row in answers.obstacles],
                obstacle=next(iter(answers.obstacles.values())),
            )
        return answers

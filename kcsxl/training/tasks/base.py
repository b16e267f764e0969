"""What training asks of a task. The defaults suit a task with one machine and no classes."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Mask
from kcsxl.errors import NoSolutionError
from kcsxl.model.heads import Head
from kcsxl.model.limits import Limits, beyond_range
from kcsxl.options import Options
from kcsxl.settings import Settings
from kcsxl.svm.programme import Batch, Box, Solution
from kcsxl.training.metrics import Metrics

if TYPE_CHECKING:
    from kcsxl.training.dataset import Dataset
    from kcsxl.training.encoded_rows import EncodedRows
    from kcsxl.training.parameters import Form, Parameters
    from kcsxl.training.validation import Validation


class Machines(NamedTuple):
    """Each machine's rows and y, as a `Batch` has them. With many classes there is a machine for each pair.

    A search keeps them for every split, so those of classes are in small types.
    """

    trained: Indices
    """The machines that have rows. A fold can lack a rare class, and so cannot train all of them."""
    rows: np.ndarray
    edges: Indices
    y: np.ndarray
    offsets: Floats
    """What is added to each w0. For a machine that is not trained it is all of f, and the missing class loses."""


class Task(ABC):
    name: ClassVar[str]

    # Preparing

    @abstractmethod
    def head_and_y(self, target: Column | None, rows: Indices, options: Options) -> tuple[Head, Floats]:
        """Return the head, as yet uncalibrated, and `Dataset.y` for these rows of the target."""

    def settled(self, data: Dataset, options: Options) -> Dataset:
        """Return the merged rows with anything that depends on all of them, or refuse rows that have no solution."""
        return data

    def strata(self, y: Floats) -> Indices:
        """Return the stratum of each row. Folds and samples take their share of each."""
        return np.zeros(len(y), np.intp)

    def spread(self, data: Dataset) -> float:
        """Return the size of f that C, ε and tolerances are relative to."""
        return 1.0

    def limits(self, values: Floats) -> Limits:
        """Return how far a feature with these training values may go."""
        return beyond_range(values)

    def for_form(self, data: Dataset, form: Form) -> Dataset:
        """Return the rows with the target as the machines of this form see it."""
        return data

    # Solving

    def machines(self, data: Dataset) -> Machines:
        # The median is taken off the target and put back into w0, so that a large offset costs no digits.
        centre, first = np.median(data.y, keepdims=True), np.zeros(1, np.intp)
        return Machines(first, np.arange(len(data)), np.array([0, len(data)]), data.y - centre, centre)

    def row_weights(self, data: Dataset, form: Form) -> Floats:
        """Return what C is multiplied by for each row."""
        return data.weights

    @abstractmethod
    def constraints(self, y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
        """Return the programme's box and its Σc."""

    def unit(self, data: Dataset, total: float) -> float:
        """Return the programme's unit, given its Σc."""
        return self.spread(data)

    def adjusted(self, data: Dataset, batch: Batch, solution: Solution, compiled: bool) -> tuple[Solution, Floats]:
        """Return the solution with any tie broken, and the coefficients to store."""
        return solution, solution.c

    def lambdas(self, c: Floats) -> Floats:
        """Return the λ that is reported for each of the programme's variables."""
        return np.abs(c)

    def no_hard_margin(self) -> NoSolutionError | None:
        """Return the error for an infinite C that has no solution, if this task has words of its own for that."""
        return None


class SupervisedTask(Task):
    """A task with a target, against which its answers can be tested."""

    metrics_type: ClassVar[type[Metrics]]
    calibrates_on_refits: ClassVar[bool] = False
    """Whether every fold is fitted with the final parameters too, because the scale of f depends on them."""
    least_noise: ClassVar[float] = 1e-6
    """The share of the target's variance that the evidence takes for noise in any case."""
    most_signal: ClassVar[float] = math.inf
    """The most variance that the evidence may give a radial kernel, as a multiple of the noise."""
    numbers_of_the_squared_loss: ClassVar[dict[str, float]] = {}

    def can_be_validated(self, data: Dataset) -> bool:
        return True

    @abstractmethod
    def tuning_targets(self, data: Dataset) -> Floats:
        """Return the columns of numbers whose evidence a kernel is tuned by."""

    def may_take_the_logarithm(self, data: Dataset) -> bool:
        return False

    def cost_of_scale(self, data: Dataset) -> float:
        """Return what turns the negative log-likelihood of y, as the machines see it, into that of the user's y."""
        return 0.0

    def offset_for_scale(self, data: Dataset, held_out_errors: Callable[[], Floats]) -> float:
        """Return what to add to w0, so that the answers are right on average in the user's units."""
        return 0.0

    def relative_loss(self, loss: float) -> float:
        """Return a trial's loss on a scale where a difference of 0.01 is one per cent."""
        return loss

    @abstractmethod
    def y_for(self, head: Head, target: Column, where: str) -> Floats:
        """Return `Dataset.y` for the target of another table, which `where` names."""

    def metrics(
        self, head: Head, y: Floats, scores: Floats, answered: Mask, weights: Floats, counts: Indices
    ) -> Metrics:
        return self.metrics_type(y, scores, answered, weights, counts, head.classes, head.decision)

    @abstractmethod
    def calibrated(self, head: Head, validation: Validation, rows: EncodedRows, settings: Settings) -> Head:
        """Return the head with the probabilities or the ranges that held-out rows bear out."""

    @abstractmethod
    def for_new_members(self, head: Head, validation: Validation) -> tuple[tuple[float, ...], Metrics]:
        """Return the numbers of a `NewMember` for a calibrated head, and the held-out answers once they apply."""

    @abstractmethod
    def permutation_error(self, head: Head, scores: Floats, truth: Dataset) -> float:
        """Return the error by whose rise a shuffled column's importance is measured."""

    @abstractmethod
    def losses(self, predictions: Floats, y: Floats) -> Floats:
        """Return how wrong each prediction of y is."""

    @abstractmethod
    def consensus(self, data: Dataset, groups: Indices) -> Floats:
        """Return the one y that best stands for each group of rows."""


def cost_terms(weights: Floats, parameters: Parameters) -> tuple[Floats, Floats | None]:
    """Return each λ's upper bound, and any ridge. The hinge loss bounds λ by C; the squared loss adds 1/C to K."""
    costs = parameters["C"] * weights
    if parameters.form.loss == "hinge" or np.isinf(costs).all():
        return costs, None
    return np.full(len(costs), np.inf), 1 / costs

"""Training for a number: ε-insensitive regression, and then ranges from held-out errors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.errors import InputError, NoSolutionError
from kcsxl.messages import Message
from kcsxl.model.heads import Head, RegressionHead
from kcsxl.options import Options
from kcsxl.settings import Settings
from kcsxl.svm.programme import Box
from kcsxl.training.conformal import autocorrelated_intervals, conformal_intervals, interval_for_new_members
from kcsxl.training.metrics import Metrics, RegressionMetrics
from kcsxl.training.tasks.base import SupervisedTask, cost_terms

if TYPE_CHECKING:
    from kcsxl.training.dataset import Dataset
    from kcsxl.training.encoded_rows import EncodedRows
    from kcsxl.training.parameters import Form, Parameters
    from kcsxl.training.validation import Validation


class Regression(SupervisedTask):
    name = RegressionHead.task
    metrics_type = RegressionMetrics
    numbers_of_the_squared_loss: ClassVar = {"epsilon": 0.0}

    def head_and_y(self, target: Column | None, rows: Indices, options: Options) -> tuple[Head, Floats]:
        assert target
        if target.kind == "category":
            raise InputError(
                "Regression needs numbers, but {name!q} holds text.", "Use {--task:classify}.", name=target.name
            )
        return RegressionHead(), target.values[rows]

    def y_for(self, head: Head, target: Column, where: str) -> Floats:
        return target.values

    def spread(self, data: Dataset) -> float:
        """Return the standard deviation of the target."""
        return float(np.sqrt(np.cov(data.y, aweights=data.weights, ddof=0))) or 1.0

    def for_form(self, data: Dataset, form: Form) -> Dataset:
        """Return the rows with the logarithm of the target, in which effects that multiply add up, if the form has it.

        A learned model of a target that was never negative gives no negative answer.
        """
        nonnegative = bool(data.y.min() >= 0 and form.keeps_to_the_data)
        if form.target_scale == "linear":
            return replace(data, head=RegressionHead(nonnegative=nonnegative))
        if not self.may_take_the_logarithm(data):
            remedy = Message("Give {--target-scale:linear}.")
            raise InputError(
                "{name!q} has values of 0 or less, which have no logarithm.",
                remedy,
                option="target_scale",
                name=data.target,
            )
        return replace(data, y=np.log(data.y), head=RegressionHead(logarithmic=True, nonnegative=True))

    def may_take_the_logarithm(self, data: Dataset) -> bool:
        return bool(data.y.min() > 0)

    def tuning_targets(self, data: Dataset) -> Floats:
        return data.y[:, None]

    def cost_of_scale(self, data: Dataset) -> float:
        return float(data.y.sum()) if data.head.logarithmic else 0.0

    def offset_for_scale(self, data: Dataset, held_out_errors: Callable[[], Floats]) -> float:
        """Return what makes the held-out answers add up to the true total, or Duan's smearing estimate if that is less.

        The total may rest on one huge value, so the row that raises the offset most is left out.
        """
        if not data.head.logarithmic:
            return 0.0
        errors = held_out_errors()[:, 0]
        true, predicted = data.weights * np.exp(data.y), data.weights * np.exp(data.y - errors)
        with np.errstate(divide="ignore", invalid="ignore"):  # beside a vast value, the rest can round to nothing
            for_the_total = np.nanmin((true.sum() - true) / (predicted.sum() - predicted))
        smearing = np.average(np.exp(errors), weights=data.weights)
        return float(np.log(max(min(for_the_total, smearing), 1.0)))

    def constraints(self, y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
        most, ridge = cost_terms(weights, parameters)
        return Box(-most, most, parameters["epsilon"], ridge), 0.0

    def lambdas(self, c: Floats) -> Floats:
        """Return λ − λ*, which has a sign."""
        return c

    def no_hard_margin(self) -> NoSolutionError:
        remedies = Message("Give a finite C, such as {--C:10}."), Message("Or give a larger {--epsilon}.")
        return NoSolutionError("No curve of this kernel passes within epsilon of every row.", *remedies)

    def calibrated(self, head: Head, validation: Validation, rows: EncodedRows, settings: Settings) -> Head:
        truth, splitter, intervals = rows.data.take(validation.rows), validation.splitter, None
        f, stored = validation.held_out.scores[:, 0], rows.stored[validation.rows]
        errors = _errors(head, validation.held_out)
        if splitter.scheme == "time" and truth.times is not None:
            intervals = autocorrelated_intervals(f, errors, truth.times, len(splitter.folds), stored, rows.encoding)
        intervals = intervals or conformal_intervals(f, errors, truth.weights, stored, rows.encoding)
        between = (
            validation.interpolation.widenings if validation.interpolation.matters(validation.held_out.error) else ()
        )
        intervals = replace(intervals, relative=head.logarithmic, between_levels=between)
        return RegressionHead(intervals, head.logarithmic, head.nonnegative)

    def for_new_members(self, head: Head, validation: Validation) -> tuple[tuple[float, ...], Metrics]:
        held = validation.held_out
        assert held.groups is not None
        return interval_for_new_members(_errors(head, held), held.weights, len(np.unique(held.groups))), held

    def permutation_error(self, head: Head, scores: Floats, truth: Dataset) -> float:
        """Return the RMSE."""
        return float(np.sqrt(np.average(self.losses(scores[:, 0], truth.y), weights=truth.weights)))

    def losses(self, predictions: Floats, y: Floats) -> Floats:
        return (predictions - y) ** 2

    def consensus(self, data: Dataset, groups: Indices) -> Floats:
        return np.bincount(groups, data.weights * data.y) / np.bincount(groups, data.weights)


def _errors(head: Head, held: Metrics) -> Floats:
    """Return the held-out errors. Those of a model of the logarithm are shares of f."""
    return (held.y - held.scores[:, 0]) / (held.scores[:, 0] if head.logarithmic else 1.0)

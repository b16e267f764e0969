"""What a model expects of an untried run, and how sure it is."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # it loads each of its slow parts on first use

from kcsxl.columns import Column, Floats
from kcsxl.model.heads import Answers
from kcsxl.model.intervals import COVERAGE
from kcsxl.training.fit import Fit

_ROWS = 600
_RIDGES = 10.0 ** np.arange(-6, 1.5, 0.5)


class Expectation(NamedTuple):
    """A number's distribution for some runs, on the scale on which it was learned."""

    mean: Floats
    doubt: Floats
    """The standard deviation of that mean, which further runs would narrow."""
    noise: float
    """The standard deviation between runs with the same settings."""


class Outlook:
    """A model, read as a Gaussian process with its own kernel (Rasmussen and Williams, chapter 2)."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.model = fit, fit.model

    def answers(self, columns: Sequence[Column]) -> Answers:
        return self.model.answer_stored(self.model.encoding.stored(self.model.own_columns(columns)))

    def on_its_scale(self, values: Floats | float) -> Floats:
        """Return values of the target as they were learned. On a log scale, 0 and below count as almost 0."""
        return np.log(np.maximum(values, 1e-300)) if self.model.head.logarithmic else np.asarray(values)

    def in_its_units(self, values: Floats) -> Floats:
        return np.exp(values) if self.model.head.logarithmic else values

    def expectation(self, answers: Answers) -> Expectation:
        kernel, vectors = self.model.kernel, self.model.encoding.vectors(answers.stored)
        rows, whitening, constant, ridge, variance = self._process
        explained = np.square((kernel(vectors, rows) + constant) @ whitening).sum(axis=1)
        doubt = np.sqrt(variance * np.maximum(kernel.diagonal(vectors) + constant - explained, 0.0))
        if intervals := self.model.head.intervals:
            deviations_in_a_width = scipy.special.ndtri((1 + COVERAGE) / 2)
            doubt = np.hypot(doubt, intervals.width_between_levels(answers.stored) / deviations_in_a_width)
        return Expectation(self.on_its_scale(answers.f[:, 0]), doubt, math.sqrt(variance * ridge))

    @cached_property
    def _process(self) -> tuple[Floats, Floats, float, float, float]:
        """Some rows, a root of their inverse covariance, the variances of the intercept and the noise, and their unit.

        The noise is that of the squared loss, or else the one that best predicts each row from the others. The unit
        makes those predictions' errors as large as they are said to be.
        """
        fit, data = self.fit, self.fit.data.thin(_ROWS)[0]
        rows, y = self.model.encoding.vectors(self.model.encoding.stored(data.columns)), self.on_its_scale(data.y)
        covariance = self.model.kernel(rows, rows)
        constant = float(covariance.diagonal().mean())
        values, directions = np.linalg.eigh(covariance + constant)
        values, along = values.clip(0), directions.T @ (y - y.mean())

        def held_out(ridge: float) -> tuple[Floats, Floats]:
            precisions = np.square(directions) @ (1 / (values + ridge))
            return directions @ (along / (values + ridge)) / precisions, precisions

        ridges = [1 / fit.parameters["C"]] if fit.parameters.form.learned else (constant * _RIDGES).tolist()
        ridge = min(ridges, key=lambda ridge: np.square(held_out(ridge)[0]).sum())
        errors, precisions = held_out(ridge)
        variance = float(np.mean(np.square(errors) * precisions)) or 1e-30
        if fit.validation:  # those errors are flattered by weights that were tuned on the same rows
            held = fit.validation.held_out
            nested = np.mean(np.square(self.on_its_scale(held.y) - self.on_its_scale(held.scores[:, 0])))
            variance *= max(1.0, math.sqrt(nested / (np.mean(np.square(errors)) or math.inf)))
        return rows, directions / np.sqrt(values + ridge), constant, ridge, variance

"""A whole fit, in its phases: prepare, split, tune, solve, validate and calibrate."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Mask
from kcsxl.model.baselines import ready_to_explain
from kcsxl.model.frozen import FrozenModel
from kcsxl.number_format import GENERAL
from kcsxl.options import OWN_NUMBERS, Options
from kcsxl.reading.roles.schema import RowStructure
from kcsxl.settings import Origin, Settings
from kcsxl.svm.cores import one_blas_thread
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.kernels import Kernel
from kcsxl.training.attempts import best_attempt
from kcsxl.training.dataset import Dataset
from kcsxl.training.parameters import LearnedKernel, Parameters
from kcsxl.training.preparing import Problem, prepare
from kcsxl.training.search.trials import Candidate
from kcsxl.training.splitting import split
from kcsxl.training.validation import Validation, calibrate

if TYPE_CHECKING:
    from kcsxl.reading.table import Table

_ISOLATION_SAMPLE, _UNSEEN, _NEARLY_ALL = 200, 1e-3, 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model, and how it was fitted. Its arrays have an entry for each row that was given."""

    predictor: FrozenModel
    """The `model` without the baselines of its reasons. A caller that only predicts is spared working them out."""
    problem: Problem
    settings: Settings
    parameters: Parameters
    lambdas: Floats
    """The λ of each row. For regression it is signed; for many classes it is summed over the machines."""
    gap: float
    engine: str
    dual_kernel: Kernel
    validation: Validation | None
    comparison: list[Candidate]
    """The best parameters for each form that was tried, the winner first. It is empty if there was no search."""

    @cached_property
    def model(self) -> FrozenModel:
        return ready_to_explain(self.predictor)

    @property
    def data(self) -> Dataset:
        return self.problem.data

    @cached_property
    def used(self) -> Options:
        """The options that fit the same model with nothing left to choose. A share to catch has become its cut-off."""
        return replace(self.settings.values, catch=None)

    @cached_property
    def trained_on(self) -> Mask:
        return self.problem.for_each_given_row(self.problem.unmerged.weights) > 0

    @cached_property
    def y(self) -> Floats:
        """The index of each row's class, or its value. It is NaN where the row was not trained on."""
        return self.problem.for_each_given_row(self.problem.unmerged.y, math.nan)

    @cached_property
    def merged(self) -> Indices:
        """The row of `data` that each became, or −1."""
        return self.problem.for_each_given_row(self.problem.merged_into.astype(float), -1).astype(np.intp)

    @cached_property
    def costs(self) -> Floats:
        """C times each row's weight and its class's."""
        weights = self.data.task.row_weights(self.data, self.parameters.form)
        return self.problem.shared_out(self.parameters.numbers.get("C", 1.0) * weights)

    @property
    def bounds(self) -> Floats:
        """The upper limit of each λ."""
        return np.full(len(self.costs), math.inf) if self.parameters.form.loss == "squared" else self.costs

    @property
    def ridge(self) -> Floats:
        """What is added to the diagonal of K, for each row that was trained on."""
        costs = self.costs[self.trained_on]
        return 1 / costs if self.parameters.form.loss == "squared" else np.zeros(len(costs))

    @property
    def solves_the_dual(self) -> bool:
        """Whether λ maximises L. Outliers that are found by density have no L, bounds or gap."""
        return self.parameters.form.outliers_by != "density"

    @property
    def is_learned(self) -> bool:
        """Whether the rows chose the parameters, and not the user."""
        was_tuned = bool(self.comparison) or not self.solves_the_dual
        return bool(self.parameters.form.learned) or (was_tuned and not any(map(self.settings.is_users, OWN_NUMBERS)))

    @cached_property
    def isolates_its_rows(self) -> bool:
        """Whether given parameters make the kernel so narrow that hardly any row sees another."""
        model, data = self.model, self.data
        if self.is_learned or not model.kernel.radial or model.kernel.has_added_terms or len(data) < 3:
            return False
        points = model.encoding.vectors(model.encoding.stored(data.columns))[np.diff(data.points, prepend=-1) > 0]
        sample = points[:: len(points) // _ISOLATION_SAMPLE + 1]
        of_the_others = evaluate(model.kernel, sample, points, np.ones((len(points), 1)))[0] - 1
        return bool(np.mean(of_the_others < _UNSEEN) >= _NEARLY_ALL)

    @property
    def support_count(self) -> int:
        return int(np.count_nonzero(self.lambdas))

    @property
    def bounded_count(self) -> int:
        return int(np.count_nonzero(self.trained_on & (np.abs(self.lambdas) >= self.bounds * (1 - 1e-12))))

    @property
    def by_kernel(self) -> list[Candidate]:
        """The best of the `comparison` for each kernel."""
        best = {candidate.parameters.form.kernel: candidate for candidate in reversed(self.comparison)}
        return [candidate for candidate in self.comparison if candidate is best[candidate.parameters.form.kernel]]


def fit_table(
    table: "Table", options: Options, learned: LearnedKernel | None = None, kept: Collection[str] = ()
) -> Fit:
    weights = table.weights.values if table.weights else None
    return fit_columns(table.features, table.target, options, weights, table.structure, table.rows, learned, kept)


@one_blas_thread()
def fit_columns(
    columns: Sequence[Column],
    target: Column | None,
    options: Options,
    weights: Floats | None = None,
    structure: RowStructure = RowStructure(),  # noqa: B008
    row_numbers: Indices | None = None,
    learned: LearnedKernel | None = None,
    kept: Collection[str] = (),
) -> Fit:
    """Return the fit of typed columns. `row_numbers` name their rows in messages.

    `prepare` takes `kept`, and `tune` takes `learned`.
    """
    problem = prepare(columns, target, options, weights, structure, row_numbers, kept)
    data, splitter = split(problem.data, problem.options)
    tuning, solved, validation = best_attempt(replace(problem, data=data), splitter, learned)
    head, settings = solved.model.head, tuning.settings(problem.settings)
    if validation:
        head, validation = calibrate(head, validation, tuning.rows, problem.settings)
        settings = Settings.of({"cutoff": head.decision.cutoff}, Origin.LEARNED) | settings

    learned_from = tuning.rows.stored, data.weights
    target_format = target.number_format if target and not head.classes else GENERAL
    encoding = replace(solved.model.encoding, target_format=target_format)
    model = replace(solved.model, head=head, encoding=encoding, learned_from=learned_from, dated=problem.dated)
    fit = Fit(
        predictor=model,
        problem=replace(problem, data=data),
        settings=settings,
        parameters=tuning.parameters,
        lambdas=problem.shared_out(solved.lambdas),
        gap=solved.gap,
        engine=solved.engine,
        dual_kernel=solved.kernel,
        validation=validation,
        comparison=tuning.comparison,
    )
    has_limits = tuning.parameters.form.outside == "refuse" and not head.answers_everywhere
    refuses = has_limits and (fit.is_learned or settings.is_users("outside"))
    return replace(fit, predictor=replace(model, refuses_far_rows=refuses))

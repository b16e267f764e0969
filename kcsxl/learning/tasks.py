"""Each task as a short builder of the solver's programme, and training a model from those programmes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import FAINT, RadialKernel, make_kernel
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.labels import class_weights
from kcsxl.learning.parameters import Parameters
from kcsxl.model.encoding import Encoding
from kcsxl.model.fitted import OUTLIER_BELOW, Model, pairs
from kcsxl.solver.evaluate import evaluate, reaching_rows
from kcsxl.solver.programme import Batch, Box, Solution
from kcsxl.solver.solve import solve


@dataclass(frozen=True, eq=False)
class Encoded:
    """Training rows with the encoding learned from them, and from no others."""

    data: Dataset
    scaling: str

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding.learn(self.data.columns, self.data.weights, self.scaling, self.data.gaps)

    @cached_property
    def stored(self) -> Floats:
        return self.encoding.stored(self.data.columns)

    @cached_property
    def vectors(self) -> Floats:
        return self.encoding.vectors(self.stored)

    @cached_property
    def variance(self) -> float:
        """Summed over the dimensions. For d standardised columns it is d."""
        deviations = self.vectors - np.average(self.vectors, 0, self.data.weights)
        return float(np.average(np.square(deviations).sum(axis=1), weights=self.data.weights)) or 1.0

    @cached_property
    def machines(self) -> "Machines":
        data = self.data
        if data.task != "classify":
            # The median is taken off the target and put back into w0, so that a large offset costs no digits.
            centre, first = np.median(data.y, keepdims=True), np.zeros(1, np.intp)
            return Machines(first, np.arange(len(data)), np.array([0, len(data)]), data.y - centre, centre)
        members = [np.flatnonzero(data.strata == label) for label in range(len(data.classes))]
        present, both = np.array([len(rows) > 0 for rows in members]), np.array(pairs(len(members)))
        held = np.flatnonzero(present[both].all(axis=1))
        rows = [np.sort(np.concatenate([members[label] for label in both[index]])) for index in held]
        sizes = [len(part) for part in rows]
        joined = np.concatenate([np.empty(0, np.intp), *rows])
        t = np.where(data.y[joined] == np.repeat(both[held, 1], sizes), 1.0, -1.0)
        return Machines(held, joined, np.cumsum([0, *sizes]), t, present[both] @ [-1.0, 1.0])


class Machines(NamedTuple):
    """Each machine's rows and y, as a `Batch` has them. With many classes there is a machine for each pair."""

    trained: Indices
    """A fold can lack a rare class, and so cannot train all of them."""
    rows: Indices
    edges: Indices
    y: Floats
    offsets: Floats
    """Added to each w0. For a machine that is not trained it is all of f, and the missing class loses."""


def train(
    rows: Encoded, parameters: Parameters, compiled: bool, start: Floats | None = None, budget: float = 0.0
) -> tuple[Model, Batch, Solution]:
    """The last three arguments are those of `solve`. The status is left at what holds for any kernel."""
    data, encoding, machines = rows.data, rows.encoding, rows.machines
    kernel = make_kernel(parameters.kernel, parameters.numbers, encoding.dimensions)
    box, total = _CONSTRAINTS[data.task](machines.y, weights_of(data, parameters)[machines.rows], parameters)
    batch = Batch(kernel, rows.vectors, machines.y, box, total, data.spread, rows=machines.rows, edges=machines.edges)
    solution = solve(batch, parameters.tol, compiled, start, budget)

    w0 = machines.offsets.copy()
    w0[machines.trained] += solution.w0
    if solution.w is not None:
        stored = encoding.axes()
        coefficients = np.zeros((len(stored), len(w0)))
        # Each length is 1, but for rounding in centre + scale.
        coefficients[:, machines.trained] = (solution.w / encoding.vectors(stored).diagonal()).T
    else:
        kept, support = _kept_rows(data, batch, solution, compiled), solution.c != 0
        stored, coefficients = rows.stored[kept], np.zeros((kept.sum(), len(w0)))
        c = _with_loners_outside(data, batch, solution, compiled) if data.task == "outliers" else solution.c
        coefficients[(np.cumsum(kept) - 1)[batch.rows[support]], machines.trained[batch.owners[support]]] = c[support]
    problem = data.task, data.target, data.classes, kernel, encoding
    return Model(*problem, stored, coefficients, w0, solution.objective, "local optimum"), batch, solution


def weights_of(data: Dataset, parameters: Parameters) -> Floats:
    """Row weights times class weights."""
    if data.task != "classify":
        return data.weights
    return data.weights * class_weights(parameters.class_weight, data.classes, data.class_totals)[data.strata]


def _classification(t: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
    ends = t * parameters["C"] * weights
    return Box(np.minimum(ends, 0.0), np.maximum(ends, 0.0)), 0.0


def _regression(y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
    return Box(-parameters["C"] * weights, parameters["C"] * weights, parameters["epsilon"]), 0.0


def _outliers(y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
    return Box(np.zeros(len(y)), weights), parameters["nu"] * float(weights.sum())


_CONSTRAINTS = {"classify": _classification, "regress": _regression, "outliers": _outliers}
"""The box and Σc of each task."""


def _with_loners_outside(data: Dataset, batch: Batch, solution: Solution, compiled: bool) -> Floats:
    """A row far from all others holds itself on the edge, at f = 0, and would count as normal. Break that tie.

    A loner is a row that the others could not hold in even at their full weights.
    """
    c = solution.c.copy()
    if isinstance(batch.kernel, RadialKernel):
        edge = np.flatnonzero(batch.box.free(c))
        crowd = evaluate(batch.kernel, batch.x[edge], batch.x, data.weights[:, None], compiled)[0][:, 0]
        loners = edge[crowd - np.minimum(data.weights[edge], 1.0) < -solution.w0[0]]
        c[loners] -= np.maximum(solution.f[loners] - 1.5 * OUTLIER_BELOW, 0.0)
    return c


def _kept_rows(data: Dataset, batch: Batch, solution: Solution, compiled: bool) -> Mask:
    """The support vectors, and the few more rows that it takes to reach every training row."""
    kept, reached = np.zeros((2, len(data)), bool)
    kept[batch.rows[solution.c != 0]] = True
    if data.task != "outliers":
        # Faint kernel values alone could not have moved f this far from w0.
        owners = batch.owners
        faint = 2 * FAINT * np.bincount(owners, np.abs(solution.c))
        reached[batch.rows[np.abs(solution.f - solution.w0[owners]) > faint[owners]]] = True
        kept[reaching_rows(batch.kernel, batch.x, kept, reached, compiled)] = True
    if not kept.any():
        kept[0] = True
    return kept

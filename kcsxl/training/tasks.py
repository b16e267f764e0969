"""Each task as a short builder of the solver's programme, and training a model from those programmes."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.model.frozen import OUTLIER_BELOW, Model
from kcsxl.svm.evaluate import evaluate, reaching_rows
from kcsxl.svm.kernels import FAINT, Kernel, RadialKernel, make_kernel
from kcsxl.svm.programme import Batch, Box, Solution
from kcsxl.svm.solve import solve
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.labels import class_weights
from kcsxl.training.parameters import Parameters

_MOST_DENSE_MACHINES = 100


def train(
    rows: EncodedRows, parameters: Parameters, compiled: bool, start: Floats | None = None, budget: float = 0.0
) -> tuple[Model, Batch, Solution]:
    """The last three arguments are those of `solve`. The status is left at what holds for any kernel."""
    data, encoding, machines = rows.learned, rows.encoding, rows.machines
    kernel = kernel_for(rows, parameters)
    y, members = np.asarray(machines.y, float), np.asarray(machines.rows, np.intp)
    box, total = _CONSTRAINTS[data.task](y, weights_of(data, parameters)[members], parameters)
    # A one-class f is no larger than Σc, which may be tiny.
    unit = min(total, 1.0) if data.task == "outliers" else data.spread
    batch = Batch(kernel, rows.vectors, y, box, total, unit, rows=members, edges=machines.edges)
    solution = solve(batch, parameters.tol, compiled, start, budget)
    if data.task == "outliers":
        solution = _with_the_edge_inside(batch, solution)

    w0 = machines.offsets.copy()
    w0[machines.trained] += solution.w0
    if solution.w is not None:
        stored = encoding.axes()
        coefficients = np.zeros((len(stored), len(w0)))
        coefficients[:, machines.trained] = (solution.w / encoding.vectors(stored).diagonal()).T
    else:
        kept, support = _kept_rows(data, batch, solution, compiled), solution.c != 0
        c = _with_loners_outside(data, batch, solution, compiled) if data.task == "outliers" else solution.c
        places = (np.cumsum(kept) - 1)[batch.rows[support]], machines.trained[batch.owners[support]]
        stored, coefficients = rows.stored[kept], _spread_out(c[support], places, (int(kept.sum()), len(w0)))
    problem = data.task, data.target, data.classes, kernel, encoding
    model = Model(*problem, stored, coefficients, w0, solution.objective, "local optimum", logarithmic=rows.logarithmic)
    return model, batch, solution


def _spread_out(values: Floats, places: tuple[Indices, Indices], shape: tuple[int, int]) -> Any:
    if shape[1] > _MOST_DENSE_MACHINES:
        from scipy.sparse import csr_array

        return csr_array((values, places), shape)
    array = np.zeros(shape)
    array[places] = values
    return array


def kernel_for(rows: EncodedRows, parameters: Parameters) -> Kernel:
    form = parameters.form
    kernel = make_kernel(form.kernel, parameters.numbers, rows.encoding.dimensions)
    linear_term = form.linear_term and form.linear_term / rows.variance
    trend = rows.encoding.has_trend and not kernel.linear
    growth = 1 / rows.variance if "growth" in form.time_as and isinstance(kernel, RadialKernel) else 0.0
    return replace(kernel, cityblock=form.distance == "cityblock", linear_term=linear_term, trend=trend, growth=growth)


def weights_of(data: Dataset, parameters: Parameters) -> Floats:
    """Row weights times class weights."""
    if data.task != "classify":
        return data.weights
    return data.weights * class_weights(parameters.form.class_weight, data.classes, data.class_totals)[data.strata]


def _cost(weights: Floats, parameters: Parameters) -> tuple[Floats, Floats | None]:
    """The hinge loss bounds λ by C. The squared loss adds 1/C to the diagonal instead."""
    costs = parameters["C"] * weights
    if parameters.form.loss == "hinge" or np.isinf(costs).all():
        return costs, None
    return np.full(len(costs), np.inf), 1 / costs


def _classification(t: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
    most, ridge = _cost(weights, parameters)
    return Box(np.minimum(t * most, 0.0), np.maximum(t * most, 0.0), ridge=ridge), 0.0


def _regression(y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
    most, ridge = _cost(weights, parameters)
    return Box(-most, most, parameters["epsilon"], ridge), 0.0


def _outliers(y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
    return Box(np.zeros(len(y)), weights), parameters["nu"] * float(weights.sum())


_CONSTRAINTS = {"classify": _classification, "regress": _regression, "outliers": _outliers}
"""The box and Σc of each task."""


def _with_the_edge_inside(batch: Batch, solution: Solution) -> Solution:
    """Within the tolerance, rows on the edge fall on either side of it. Take the w0 that has them all in."""
    lowest = min(solution.f[solution.c < batch.box.upper].min(initial=0.0), 0.0)
    return replace(solution, w0=solution.w0 - lowest, f=solution.f - lowest)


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
        if not batch.kernel.has_product:
            reached[batch.rows[np.abs(solution.f - solution.w0[owners]) > faint[owners]]] = True
        kept[reaching_rows(batch.kernel, batch.x, kept, reached, compiled)] = True
    if not kept.any():
        kept[0] = True
    return kept

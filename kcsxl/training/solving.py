"""Solving a task's programmes for given parameters, and storing the solution as a model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.influence import influences
from kcsxl.svm.evaluate import reaching_rows
from kcsxl.svm.kernels import FAINT, Kernel, extended, make_kernel
from kcsxl.svm.programme import Batch, Solution
from kcsxl.svm.solve import EXACT_ROWS, is_concave, solve
from kcsxl.training.budget import MOST_EXACT_ROWS, solve_within_budget
from kcsxl.training.dataset import Dataset
from kcsxl.training.density import train_density
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.parameters import Parameters

if TYPE_CHECKING:
    from kcsxl.training.tuning import Tuning

_MOST_DENSE_MACHINES = 100


class Solved(NamedTuple):
    model: FrozenModel
    lambdas: Floats
    """The λ of each merged row."""
    gap: float
    engine: str
    kernel: Kernel
    """The kernel of the dual. It is the model's, unless that was projected onto a budget of rows."""


def solve_on_all_rows(tuning: "Tuning", exactly: bool) -> Solved:
    """Return the final model. If it is wanted `exactly`, a small table is solved to rounding error."""
    rows, parameters = tuning.rows, tuning.parameters
    if parameters.form.outliers_by == "density":
        model, votes = train_density(rows, parameters)
        return Solved(model, votes, 0.0, "none", model.kernel)
    if rows.data.is_split:
        return _with_equal_rows_merged(tuning, exactly)
    small, start = len(rows.data) <= EXACT_ROWS, None
    if small and tuning.search and tuning.search.compiled and parameters.form.loss == "squared":
        # The compiled loops are loaded already. This L has one peak, so a head start from them changes nothing.
        start = train(rows, replace(parameters, tol=1e-7), compiled=True)[2].c
    model, batch, solution = train(
        rows, replace(parameters, tol=0.0) if small and exactly else parameters, not small, start, is_final=True
    )
    lambdas = np.bincount(batch.rows, rows.data.task.lambdas(solution.c), len(rows.data))
    model = replace(model, status="optimal") if is_concave(batch) else model
    if parameters.form.keeps_to_the_data and not model.head.answers_everywhere:
        model = replace(model, encoding=model.encoding.with_influences(influences(model, rows.stored)))
    return Solved(model, lambdas.astype(float), solution.gap, solution.engine, batch.kernel)


def _with_equal_rows_merged(tuning: "Tuning", exactly: bool) -> Solved:
    """Return the final model, which stores equal rows once. They share its λ by their weights."""
    pieces = tuning.rows.data
    data, merged_into = pieces.merged()
    solved = solve_on_all_rows(replace(tuning, rows=EncodedRows(data, tuning.parameters.form)), exactly)
    return solved._replace(lambdas=solved.lambdas[merged_into] * pieces.weights / data.weights[merged_into])


def train(
    rows: EncodedRows,
    parameters: Parameters,
    compiled: bool,
    start: Floats | None = None,
    budget: float = 0.0,
    is_final: bool = False,
    table_rows: int = 0,
) -> tuple[FrozenModel, Batch, Solution]:
    """Return a model, with the programmes and the solution behind it.

    `compiled`, `start` and `budget` are those of `solve`. On a large table, a model that `is_final` may store more
    rows than that of a trial. A fold gives the `table_rows` of the whole table, so that it is projected if the final
    model is. The model's status is left at what holds for any kernel.
    """
    data, encoding, machines, task = rows.learned, rows.encoding, rows.machines, rows.data.task
    kernel = kernel_for(rows, parameters)
    y, members = np.asarray(machines.y, float), np.asarray(machines.rows, np.intp)
    box, total = task.constraints(y, task.row_weights(data, parameters.form)[members], parameters)
    batch = Batch(kernel, rows.vectors, y, box, total, task.unit(data, total), rows=members, edges=machines.edges)
    w0 = machines.offsets + (parameters.form.learned.offset if parameters.form.learned else 0.0)
    has_a_budget = parameters.form.learned is not None and not parameters.numbers.get("epsilon")
    if not has_a_budget or max(len(data), table_rows) <= MOST_EXACT_ROWS:
        solution, c = task.adjusted(data, batch, solve(batch, parameters.tol, compiled, start, budget), compiled)
        stored, coefficients = _stored_form(rows, batch, solution, c, compiled)
    else:
        batch, solution, basis, values = solve_within_budget(batch, data, parameters.tol, is_final)
        stored, coefficients = rows.stored[basis], np.zeros((len(basis), len(w0)))
        coefficients[:, machines.trained] = values
    w0[machines.trained] += solution.w0
    model = FrozenModel(
        data.head, data.target, kernel, encoding, stored, coefficients, w0, solution.objective, "local optimum"
    )
    return model, batch, solution


def _stored_form(rows: EncodedRows, batch: Batch, solution: Solution, c: Floats, compiled: bool) -> tuple[Floats, Any]:
    """Return the rows to store, and their coefficients in each machine. A linear model is stored as w."""
    encoding, trained, count = rows.encoding, rows.machines.trained, len(rows.machines.offsets)
    if solution.w is not None:
        axes = encoding.axes()
        coefficients = np.zeros((len(axes), count))
        coefficients[:, trained] = (solution.w / encoding.vectors(axes).diagonal()).T
        return axes, coefficients
    kept, support = _rows_to_store(rows.learned, batch, solution, compiled), solution.c != 0
    places = (np.cumsum(kept) - 1)[batch.rows[support]], trained[batch.owners[support]]
    return rows.stored[kept], _as_table(c[support], places, (int(kept.sum()), count))


def kernel_for(rows: EncodedRows, parameters: Parameters) -> Kernel:
    form, trend = parameters.form, rows.encoding.has_trend
    base = make_kernel(form.kernel, parameters.numbers, rows.encoding.dimensions)
    base, grows = replace(base, cityblock=form.distance == "cityblock"), trend and "growth" in form.time_as
    if form.learned:
        return extended(base, form.linear_term, trend, form.learned.growth * grows, rows.encoding.linear_weights)
    linear_term = form.linear_term and form.linear_term / rows.variance
    return extended(base, linear_term, trend, 1 / rows.variance if grows and base.radial else 0.0)


def _as_table(values: Floats, places: tuple[Indices, Indices], shape: tuple[int, int]) -> Any:
    """Return an array that has these values and is otherwise 0. With many machines it is a sparse one."""
    if shape[1] > _MOST_DENSE_MACHINES:
        from scipy.sparse import csr_array

        return csr_array((values, places), shape)
    array = np.zeros(shape)
    array[places] = values
    return array


def _rows_to_store(data: Dataset, batch: Batch, solution: Solution, compiled: bool) -> Mask:
    """Return the support vectors, and the few more rows that it takes for every training row to get an answer."""
    kept, reached = np.zeros((2, len(data)), bool)
    kept[batch.rows[solution.c != 0]] = True
    if not data.head.answers_everywhere:
        # Faint kernel values alone could not have moved f this far from w0.
        owners = batch.owners
        faint = 2 * FAINT * np.bincount(owners, np.abs(solution.c))
        if not batch.kernel.has_added_terms:
            reached[batch.rows[np.abs(solution.f - solution.w0[owners]) > faint[owners]]] = True
        kept[reaching_rows(batch.kernel, batch.x, kept, reached, compiled)] = True
    if not kept.any():
        kept[0] = True
    return kept

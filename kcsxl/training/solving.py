"""Solving a task's programmes for given parameters, and storing the solution as a model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.model.frozen import FrozenModel
from kcsxl.svm.evaluate import reaching_rows
from kcsxl.svm.kernels import FAINT, Kernel, extended, make_kernel
from kcsxl.svm.programme import Batch, Solution
from kcsxl.svm.solve import EXACT_ROWS, is_concave, solve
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


def solve_on_all_rows(tuning: "Tuning", exactly: bool) -> Solved:
    """Return the final model. If it is wanted `exactly`, a small table is solved to rounding error."""
    rows, parameters = tuning.rows, tuning.parameters
    if parameters.form.outliers_by == "density":
        return Solved(*train_density(rows, parameters), 0.0, "none")
    small, start = len(rows.data) <= EXACT_ROWS, None
    if small and tuning.search and tuning.search.compiled and parameters.form.loss == "squared":
        # The compiled loops are loaded already. This L has one peak, so a head start from them changes nothing.
        start = train(rows, replace(parameters, tol=1e-7), compiled=True)[2].c
    model, batch, solution = train(
        rows, replace(parameters, tol=0.0) if small and exactly else parameters, not small, start
    )
    lambdas = np.bincount(batch.rows, rows.data.task.lambdas(solution.c), len(rows.data))
    model = replace(model, status="optimal") if is_concave(batch) else model
    return Solved(model, lambdas.astype(float), solution.gap, solution.engine)


def train(
    rows: EncodedRows, parameters: Parameters, compiled: bool, start: Floats | None = None, budget: float = 0.0
) -> tuple[FrozenModel, Batch, Solution]:
    """Return a model, with the programmes and the solution behind it. The last three arguments are those of `solve`.

    The model's status is left at what holds for any kernel.
    """
    data, encoding, machines, task = rows.learned, rows.encoding, rows.machines, rows.data.task
    kernel = kernel_for(rows, parameters)
    y, members = np.asarray(machines.y, float), np.asarray(machines.rows, np.intp)
    box, total = task.constraints(y, task.row_weights(data, parameters.form)[members], parameters)
    batch = Batch(kernel, rows.vectors, y, box, total, task.unit(data, total), rows=members, edges=machines.edges)
    solution, c = task.adjusted(data, batch, solve(batch, parameters.tol, compiled, start, budget), compiled)

    w0 = machines.offsets.copy()
    w0[machines.trained] += solution.w0
    if solution.w is not None:
        stored = encoding.axes()
        coefficients = np.zeros((len(stored), len(w0)))
        coefficients[:, machines.trained] = (solution.w / encoding.vectors(stored).diagonal()).T
    else:
        kept, support = _rows_to_store(data, batch, solution, compiled), solution.c != 0
        places = (np.cumsum(kept) - 1)[batch.rows[support]], machines.trained[batch.owners[support]]
        stored, coefficients = rows.stored[kept], _as_table(c[support], places, (int(kept.sum()), len(w0)))
    model = FrozenModel(
        data.head, data.target, kernel, encoding, stored, coefficients, w0, solution.objective, "local optimum"
    )
    return model, batch, solution


def kernel_for(rows: EncodedRows, parameters: Parameters) -> Kernel:
    form, trend = parameters.form, rows.encoding.has_trend
    base = make_kernel(form.kernel, parameters.numbers, rows.encoding.dimensions)
    linear_term = form.linear_term and form.linear_term / rows.variance
    growth = 1 / rows.variance if trend and "growth" in form.time_as and base.radial else 0.0
    return extended(replace(base, cityblock=form.distance == "cityblock"), linear_term, trend, growth)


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

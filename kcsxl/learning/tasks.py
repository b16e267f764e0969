"""Each task as a short builder of the solver's programme, and training a model from those programmes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import FAINT, Kernel, Linear, RadialKernel, make_kernel
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.labels import class_weights
from kcsxl.model.encoding import Encoding
from kcsxl.model.fitted import OUTLIER_BELOW, Model, pairs
from kcsxl.options import Options
from kcsxl.solver import Batch, Box, Programme, Solutions, evaluate, is_concave, reaching_rows, solve_all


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
    def contests(self) -> "Contests":
        data = self.data
        members = [np.flatnonzero(data.strata == label) for label in range(len(data.classes))]
        present, both = np.array([len(rows) > 0 for rows in members]), np.array(pairs(len(members)))
        held = np.flatnonzero(present[both].all(axis=1))
        rows = [np.sort(np.concatenate([members[label] for label in both[index]])) for index in held]
        sizes = [len(part) for part in rows]
        joined = np.concatenate([np.empty(0, np.intp), *rows])
        t = np.where(data.y[joined] == np.repeat(both[held, 1], sizes), 1.0, -1.0)
        return Contests(held, joined, np.cumsum([0, *sizes]), t, present[both] @ [-1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Contests:
    """The rows of each pair of classes, as a `Batch` has them. A fold can lack a rare class, and so some pairs."""

    held: Indices
    rows: Indices
    edges: Indices
    t: Floats
    walkovers: Floats
    """f for each pair that is not held: the missing class loses."""


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    batch: Batch
    solutions: Solutions

    def certified(self) -> Model:
        """The model, marked as optimal if L is known to be concave."""
        batch = self.batch
        concave = all(is_concave(batch.kernel, batch[k].x) for k in range(len(batch)))
        return replace(self.model, status="optimal") if concave else self.model


def train(
    rows: Encoded, options: Options, *, start: Floats | None = None, compiled: bool = False, budget: float | None = None
) -> Trained:
    """Fit with options that leave nothing to choose. The other arguments are those of `solve_all`."""
    data, encoding = rows.data, rows.encoding
    kernel = make_kernel(options.kernel or "", options.given(), encoding.dimensions)
    batch = _BUILDERS[data.task](kernel, rows, options)
    solutions = solve_all(batch, options.tol, start, compiled, budget)

    classify = data.task == "classify"
    held, intercepts = (rows.contests.held, rows.contests.walkovers.copy()) if classify else (np.arange(1), np.zeros(1))
    intercepts[held] = solutions.w0 + (_centre(data) if data.task == "regress" else 0.0)
    if isinstance(kernel, Linear):
        stored = encoding.axes()
        coefficients = np.zeros((len(stored), len(intercepts)))
        # Each length is 1, but for rounding in centre + scale.
        coefficients[:, held] = (solutions.w / encoding.vectors(stored).diagonal()).T
    else:
        kept, support = _kept_rows(rows, batch, solutions, compiled), solutions.c != 0
        stored, coefficients = rows.stored[kept], np.zeros((kept.sum(), len(intercepts)))
        c = _with_loners_outside(data, batch, solutions, compiled) if data.task == "outliers" else solutions.c
        coefficients[(np.cumsum(kept) - 1)[batch.rows[support]], held[batch.owners[support]]] = c[support]
    model = Model(
        task=data.task,
        target=data.target,
        classes=data.classes,
        kernel=kernel,
        encoding=encoding,
        rows=stored,
        coefficients=coefficients,
        intercepts=intercepts,
        objective=float(solutions.objective.sum()),
        status="local optimum",
    )
    return Trained(model, batch, solutions)


def weights_of(data: Dataset, options: Options) -> Floats:
    """Row weights times class weights."""
    if data.task != "classify":
        return data.weights
    return data.weights * class_weights(options.class_weight, data.classes, data.class_totals)[data.strata]


def _classification(kernel: Kernel, rows: Encoded, options: Options) -> Batch:
    contests = rows.contests
    ends = contests.t * (options.C or 0.0) * weights_of(rows.data, options)[contests.rows]
    box = Box(np.minimum(ends, 0.0), np.maximum(ends, 0.0))
    return Batch(kernel, rows.vectors, contests.rows, contests.edges, contests.t, box)


def _regression(kernel: Kernel, rows: Encoded, options: Options) -> Batch:
    data = rows.data
    bounds = (options.C or 0.0) * data.weights
    box = Box(-bounds, bounds, options.epsilon or 0.0)
    return Batch.of(Programme(kernel, rows.vectors, data.y - _centre(data), box, unit=data.spread))


def _centre(data: Dataset) -> float:
    """Taken off a regression's target and put back into w0, so that a large offset costs no digits."""
    return float(np.median(data.y))


def _outliers(kernel: Kernel, rows: Encoded, options: Options) -> Batch:
    data, zeros = rows.data, np.zeros(len(rows.data))
    box, total = Box(zeros, data.weights), (options.nu or 0.0) * float(data.weights.sum())
    return Batch.of(Programme(kernel, rows.vectors, zeros, box, total))


_BUILDERS = {"classify": _classification, "regress": _regression, "outliers": _outliers}


def _with_loners_outside(data: Dataset, batch: Batch, solutions: Solutions, compiled: bool) -> Floats:
    """A row far from all others holds itself on the edge, at f = 0, and would count as normal. Break that tie.

    A loner is a row that the others could not hold in even at their full weights.
    """
    c = solutions.c.copy()
    if isinstance(batch.kernel, RadialKernel):
        edge = np.flatnonzero(batch.box.free(c))
        crowd = evaluate(batch.kernel, batch.x[edge], batch.x, data.weights[:, None], compiled)[0][:, 0]
        loners = edge[crowd - np.minimum(data.weights[edge], 1.0) < -solutions.w0[0]]
        c[loners] -= np.maximum(solutions.f[loners] - 1.5 * OUTLIER_BELOW, 0.0)
    return c


def _kept_rows(rows: Encoded, batch: Batch, solutions: Solutions, compiled: bool) -> Mask:
    """The support vectors, and the few more rows that it takes to reach every training row."""
    kept, reached = np.zeros((2, len(rows.data)), bool)
    kept[batch.rows[solutions.c != 0]] = True
    if rows.data.task != "outliers":
        # Faint kernel values alone could not have moved f this far from w0.
        owners = batch.owners
        faint = 2 * FAINT * np.bincount(owners, np.abs(solutions.c))
        reached[batch.rows[np.abs(solutions.f - solutions.w0[owners]) > faint[owners]]] = True
        kept[reaching_rows(batch.kernel, rows.vectors, kept, reached, compiled)] = True
    kept[0] |= not kept.any()
    return kept

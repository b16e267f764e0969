"""Each task as a short builder of the solver's programme, and training a model from those programmes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.features import Encoding
from kcsxl.kernels import FAINT, Kernel, Linear, make_kernel
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.labels import class_weights
from kcsxl.model import Model, pairs
from kcsxl.options import Options
from kcsxl.solver import Box, Programme, Solution, cores, is_concave, reaching_rows, solve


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


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    machines: list[tuple[Indices, Solution]]
    """The rows of each machine, and its solution."""

    @property
    def work(self) -> float:
        return sum(solution.work for _, solution in self.machines)


def train(
    rows: Encoded,
    options: Options,
    *,
    starts: Sequence[Floats] | None = None,
    compiled: bool = False,
    budget: float | None = None,
) -> Trained:
    """Fit with options that leave nothing to choose. The other arguments are those of `solve`."""
    data, encoding = rows.data, rows.encoding
    kernel = make_kernel(options.kernel or "", options.given(), encoding.dimensions)
    problems = list(_BUILDERS[data.task](kernel, rows.vectors, data, options))

    def run(index: int) -> tuple[Indices, Solution]:
        members, programme = problems[index]
        if data.task == "classify" and len(np.unique(programme.y)) < 2:
            return members, _unopposed(programme)
        start = starts[index] if starts else None
        return members, solve(programme, options.tol, start=start, compiled=compiled, budget=budget)

    indices = range(len(problems))
    machines = cores.each(run, indices) if compiled else [run(index) for index in indices]
    stored, coefficients = _stored_rows(kernel, rows, machines, compiled)
    concave = budget is None and all(is_concave(kernel, programme.x) for _, programme in problems)
    model = Model(
        task=data.task,
        target=data.target,
        classes=data.classes,
        kernel=kernel,
        encoding=encoding,
        rows=stored,
        coefficients=coefficients,
        intercepts=np.array([solution.w0 for _, solution in machines]),
        objective=sum(solution.objective for _, solution in machines),
        status="optimal" if concave else "local optimum",
    )
    return Trained(model, machines)


def weights_of(data: Dataset, options: Options) -> Floats:
    """Row weights times class weights."""
    if data.task != "classify":
        return data.weights
    return data.weights * class_weights(options.class_weight, data.classes, data.class_totals)[data.strata]


Problems = Iterator[tuple[Indices, Programme]]


def _classification(kernel: Kernel, x: Floats, data: Dataset, options: Options) -> Problems:
    bounds = (options.C or 0.0) * weights_of(data, options)
    for negative, positive in pairs(len(data.classes)):
        rows = np.flatnonzero((data.y == negative) | (data.y == positive))
        t = np.where(data.y[rows] == positive, 1.0, -1.0)
        box = Box(np.minimum(t * bounds[rows], 0.0), np.maximum(t * bounds[rows], 0.0))
        yield rows, Programme(kernel, x[rows], t, box)


def _regression(kernel: Kernel, x: Floats, data: Dataset, options: Options) -> Problems:
    bounds = (options.C or 0.0) * data.weights
    yield (
        np.arange(len(x)),
        Programme(kernel, x, data.y, Box(-bounds, bounds, options.epsilon or 0.0), unit=data.spread),
    )


def _outliers(kernel: Kernel, x: Floats, data: Dataset, options: Options) -> Problems:
    zeros, total = np.zeros(len(x)), (options.nu or 0.0) * float(data.weights.sum())
    yield np.arange(len(x)), Programme(kernel, x, zeros, Box(zeros, data.weights), total)


_BUILDERS = {"classify": _classification, "regress": _regression, "outliers": _outliers}


def _unopposed(programme: Programme) -> Solution:
    """A fold can lack a rare class, which then loses every contest."""
    w = np.zeros(programme.x.shape[1])
    return Solution(np.zeros(len(programme.y)), float(programme.y[:1].sum()), programme.y, w, 0.0, 0.0, "exact", 0.0)


def _stored_rows(
    kernel: Kernel, rows: Encoded, machines: list[tuple[Indices, Solution]], compiled: bool
) -> tuple[Floats, Floats]:
    """The rows that a model keeps, and their coefficients."""
    if isinstance(kernel, Linear):
        axes = rows.encoding.axes()
        lengths = rows.encoding.vectors(axes).diagonal()  # 1, but for rounding in centre + scale
        return axes, np.column_stack([np.divide(solution.w, lengths) for _, solution in machines])  # type: ignore[arg-type]

    kept, reached = np.zeros((2, len(rows.data)), bool)
    for members, solution in machines:
        kept[members[solution.c != 0]] = True
        # Faint kernel values alone could not have moved f this far from w0.
        reached[members] |= np.abs(solution.f - solution.w0) > 2 * FAINT * np.abs(solution.c).sum()
    if rows.data.task != "outliers":
        kept[reaching_rows(kernel, rows.vectors, kept, reached, compiled)] = True
    kept[0] |= not kept.any()
    position = np.cumsum(kept) - 1
    coefficients = np.zeros((kept.sum(), len(machines)))
    for index, (members, solution) in enumerate(machines):
        coefficients[position[members[solution.c != 0]], index] = solution.c[solution.c != 0]
    return rows.stored[kept], coefficients

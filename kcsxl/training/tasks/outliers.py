"""Training the one-class SVM. Finding outliers by density, which is the default, is in `training.density`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.model.heads import OUTLIER_BELOW, Head, OutliersHead
from kcsxl.model.limits import Limits, fences
from kcsxl.options import Options
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.programme import Batch, Box, Solution
from kcsxl.training.tasks.base import Task

if TYPE_CHECKING:
    from kcsxl.training.dataset import Dataset
    from kcsxl.training.parameters import Parameters


class OutlierDetection(Task):
    name = OutliersHead.task

    def head_and_y(self, target: Column | None, rows: Indices, options: Options) -> tuple[Head, Floats]:
        return OutliersHead(), np.zeros(len(rows))

    def limits(self, values: Floats) -> Limits:
        return fences(values)

    def constraints(self, y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
        return Box(np.zeros(len(y)), weights), parameters["nu"] * float(weights.sum())

    def unit(self, data: Dataset, total: float) -> float:
        """Return the size of f that tolerances are relative to.

        A one-class f is no larger than Σc, which may be tiny.
        """
        return min(total, 1.0)

    def adjusted(self, data: Dataset, batch: Batch, solution: Solution, compiled: bool) -> tuple[Solution, Floats]:
        solution = _with_the_edge_inside(batch, solution)
        return solution, _with_isolated_rows_outside(data, batch, solution, compiled)


def _with_the_edge_inside(batch: Batch, solution: Solution) -> Solution:
    """Return the solution with the w0 that takes in all rows on the edge, which fall on either side by rounding."""
    lowest = min(solution.f[solution.c < batch.box.upper].min(initial=0.0), 0.0)
    return replace(solution, w0=solution.w0 - lowest, f=solution.f - lowest)


def _with_isolated_rows_outside(data: Dataset, batch: Batch, solution: Solution, compiled: bool) -> Floats:
    """Return coefficients with which an isolated row is an outlier.

    It is a row that the others could not hold in even at their full weights. It holds itself on the edge, at f = 0,
    and so would count as normal.
    """
    c = solution.c.copy()
    if batch.kernel.radial:
        edge = np.flatnonzero(batch.box.free(c))
        crowd = evaluate(batch.kernel, batch.x[edge], batch.x, data.weights[:, None], compiled)[0][:, 0]
        isolated = edge[crowd - np.minimum(data.weights[edge], 1.0) < -solution.w0[0]]
        c[isolated] -= np.maximum(solution.f[isolated] - 1.5 * OUTLIER_BELOW, 0.0)
    return c

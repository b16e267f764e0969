"""Solving for a large table within a budget of stored rows, so that the fit, the file and its formulas stay small."""

import math
from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.evidence.sampling import rare_ones_first
from kcsxl.svm import cores
from kcsxl.svm.programme import Batch, Solution
from kcsxl.svm.projection import REDUNDANT, Projected, solve_projected
from kcsxl.training.dataset import Dataset

STORED_ROWS = 2000
MOST_EXACT_ROWS = 4096
"""Up to this many rows, solving with the whole kernel takes less time than projecting it, and is more accurate."""
_FEWEST_STORED_ROWS = 500
_FINAL_WORK, _PASSING_WORK = 8e10, 4e9
"""The rows times the square of the stored rows, for the final model and for that of a trial or a fold.

A larger table stores fewer rows, so that the final solve stays within about ten seconds.
"""


def solve_within_budget(
    batch: Batch, data: Dataset, tol: float, is_final: bool
) -> tuple[Batch, Solution, Indices, Floats]:
    """Return the batch as it was solved, its solution, the rows to store and their coefficients in each machine.

    Each machine's kernel is projected onto those of the stored rows that it learns from.
    """
    is_stored = _rows_to_store(data, _FINAL_WORK if is_final else _PASSING_WORK)

    def solve(index: int) -> tuple[Projected, Solution, Indices, Floats]:
        programme, rows = batch[index], batch.rows[batch.span(index)]
        assert programme.box.ridge is not None
        offered = rows[is_stored[rows]]
        kernel, chosen = Projected.onto(batch.kernel, batch.x[offered], REDUNDANT * programme.box.ridge.min())
        solution = solve_projected(replace(programme, kernel=kernel), tol)
        return kernel, solution, offered[chosen], kernel.coefficients(programme.x, solution.c[:, None])[:, 0]

    kernels, solutions, bases, parts = zip(*cores.each(solve, range(len(batch)), as_steps=True), strict=True)
    stored = np.unique(np.concatenate(bases))
    coefficients = np.zeros((len(stored), len(batch)))
    for index, (basis, part) in enumerate(zip(bases, parts, strict=True)):
        coefficients[np.searchsorted(stored, basis), index] = part
    c, w0, f = (np.concatenate([getattr(one, name) for one in solutions]) for name in ("c", "w0", "f"))
    objective, gap = sum(one.objective for one in solutions), max(one.gap for one in solutions)
    solution = Solution(c, w0, f, None, objective, gap, "projected", 0.0)
    return replace(batch, kernel=kernels[0]) if len(batch) == 1 else batch, solution, stored, coefficients


def _rows_to_store(data: Dataset, work: float) -> Mask:
    """Return whether each row is in a random sample. A rare class has more than its share, as it has of the margin."""
    budget = int(np.clip(math.sqrt(work / len(data)), _FEWEST_STORED_ROWS, STORED_ROWS))
    order = np.random.RandomState(0).permutation(len(data))
    return np.isin(np.arange(len(data)), order[rare_ones_first(data.strata[order])[:budget]])

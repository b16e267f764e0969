"""One quadratic programme, and the engines that solve it."""

from kcsxl.solver.batch import Batch, Solutions, solve_all
from kcsxl.solver.evaluate import evaluate, reaching_rows
from kcsxl.solver.programme import Box, Programme, UnsolvedError
from kcsxl.solver.solve import EXACT_ROWS, TOLERANCE, is_concave, solve

__all__ = [
    "EXACT_ROWS",
    "TOLERANCE",
    "Batch",
    "Box",
    "Programme",
    "Solutions",
    "UnsolvedError",
    "evaluate",
    "is_concave",
    "reaching_rows",
    "solve",
    "solve_all",
]

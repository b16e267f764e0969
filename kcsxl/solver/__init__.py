"""One quadratic programme, and the engines that solve it."""

from kcsxl.solver.evaluate import evaluate, reaching_rows
from kcsxl.solver.programme import Box, Programme, Solution, UnsolvedError
from kcsxl.solver.solve import EXACT_ROWS, TOLERANCE, is_concave, solve

__all__ = [
    "EXACT_ROWS",
    "TOLERANCE",
    "Box",
    "Programme",
    "Solution",
    "UnsolvedError",
    "evaluate",
    "is_concave",
    "reaching_rows",
    "solve",
]

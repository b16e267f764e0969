"""One quadratic programme, the engines that solve it, and one verification."""

from kcsxl.solver.evaluate import evaluate
from kcsxl.solver.programme import Box

__all__ = ["Box", "evaluate"]

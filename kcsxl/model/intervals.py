"""The range around a regression's answer: the held-out errors of rows like it."""

from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Floats

COVERAGE = 0.9


@dataclass(frozen=True)
class Intervals:
    """Rows are alike if they fall into the same band of one feature, or of f itself."""

    feature: int | None
    starts: tuple[float, ...]
    """Where each band begins. The first also takes whatever is below it."""
    below: tuple[float, ...]
    above: tuple[float, ...]
    """What is added to f for the two ends."""

    def ends(self, f: Floats, stored: Floats) -> tuple[Floats, Floats]:
        bands = np.searchsorted(self.starts[1:], f if self.feature is None else stored[:, self.feature], "right")
        return f + np.array(self.below)[bands], f + np.array(self.above)[bands]

"""The boundary of a model of two features, as lines that a chart can draw. A row of NaN separates pieces."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from contourpy import contour_generator

from kcsxl.columns import Floats, Mask
from kcsxl.model.decision import Decision
from kcsxl.model.frozen import FrozenModel

MOST_BOUNDARY_POINTS = 1500
"""What KCS_BOUNDARY returns at most, and so what a sheet keeps room for."""

_BREAK = np.full((1, 2), np.nan)
_DIGITS = 9
"""Where f lies flat on a level, its further digits are rounding error, and their contours would speckle the map."""


@dataclass(frozen=True, eq=False)
class Surface:
    """A model's answers on a grid."""

    x: Floats
    y: Floats
    heights: Floats
    """The values by [layer, y, x]. There is one layer of f, or with many classes one for each class's score."""
    covered: Mask

    @staticmethod
    def of(model: FrozenModel, x: Floats, y: Floats) -> "Surface":
        answers = model.answer_stored(np.column_stack([axis.ravel() for axis in np.meshgrid(x, y)]))
        return Surface(x, y, answers.f.T.reshape(-1, len(y), len(x)), answers.covered.reshape(len(y), len(x)))

    def turned(self) -> "Surface":
        """Return the surface with its axes swapped."""
        return Surface(self.y, self.x, self.heights.swapaxes(1, 2), self.covered.T)

    def by_lead(self, decision: Decision) -> "Surface":
        """Return each class's lead over the best of the others, so that the regions above 0 leave no gaps."""
        merits = decision.merits(self.heights.T).T
        second, best = np.partition(merits, -2, axis=0)[-2:]
        return replace(self, heights=merits - np.where(merits == best, second, best))

    def contour(self, level: float) -> Floats:
        parts: list[Any] = [np.empty((0, 2))]
        for layer in self.heights:
            above = np.round(layer - level, _DIGITS)
            for piece in contour_generator(self.x, self.y, np.ma.array(above, mask=~self.covered)).lines(0.0):
                parts += [_BREAK, piece]
        return np.vstack(parts)[1:]

    def hatching(self, level: float = 0.0, layer: int = 0) -> Floats:
        """Return a line along each row of the grid, across the region that is above a level and near the data."""
        f = np.where(self.covered, self.heights[layer] - level, -np.abs(self.heights[layer] - level))
        rows, edges = np.nonzero(np.diff(f > 0, axis=1, prepend=False, append=False))
        before, after = np.maximum(edges - 1, 0), np.minimum(edges, len(self.x) - 1)
        drop = f[rows, before] - f[rows, after]
        share = np.divide(f[rows, before], drop, out=np.zeros(len(rows)), where=drop != 0)
        ends = np.column_stack([self.x[before] + share * (self.x[after] - self.x[before]), self.y[rows]])
        lines = ends.reshape(-1, 2, 2)
        return np.concatenate([lines, np.full((len(lines), 1, 2), np.nan)], axis=1).reshape(-1, 2)[:-1]

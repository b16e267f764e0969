"""The training rows that are most like a case, by the model's own kernel."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import ROW
from kcsxl.model.frozen import FrozenModel
from kcsxl.rounding import round_significant
from kcsxl.svm.inner_loops import loops_for
from kcsxl.svm.kernels import KernelCells

SIMILAR = 3
_BY_PLACE, _BY_DISTANCE = 1e-12, 1e-4
"""Rows that are out of the kernel's reach go by their distance, and rows that are as near by their order."""
_VALUES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class KnownRows:
    """Training rows, as a model stores them and as the user knows them."""

    model: FrozenModel
    numbers: Indices
    """Each row's number on the table's sheet."""
    identifiers: list[Any]
    truths: list[Any]
    stored: Floats

    @property
    def own_values(self) -> Floats:
        """K of each row with itself."""
        return self.model.kernel.diagonal(self.model.encoding.vectors(self.stored))

    def nearest(self, stored: Floats) -> Indices:
        """Return the places of the rows that are most like each case, nearest first.

        The kernel's squared distance is K(x, x) − 2 K(x, row) + K(row, row), and its first term is the same for all.
        """
        kernel, encoding, own = self.model.kernel, self.model.encoding, self.own_values
        rows, count, found = encoding.vectors(self.stored), min(SIMILAR, len(self.stored)), []
        base, added, unit = kernel.base, kernel.added_features(rows), self._unit
        loops = loops_for(len(stored) * len(rows), rows.shape[1])
        for cases in np.array_split(encoding.vectors(stored), len(stored) * len(rows) // _VALUES_AT_ONCE + 1):
            measures = loops.measures(base, cases, rows)
            apart = (own - 2 * (base.curve(measures) + kernel.added_features(cases) @ added.T)) / unit
            apart += self._per_distance * measures + _BY_PLACE * np.arange(len(rows))
            best = np.argpartition(apart, count - 1, axis=1)[:, :count]
            found.append(np.take_along_axis(best, np.take_along_axis(apart, best, 1).argsort(axis=1), 1))
        return np.vstack(found)

    def remoteness_formula(self, cells: KernelCells, own_values: Area) -> Expression:
        """Return the formula for a column of the figures by which `nearest` goes. `cells` measure to these rows."""
        kernel = self.model.kernel
        apart = (own_values - 2 * kernel.formula(cells)) / self._unit
        if radial := kernel.radial:
            apart += self._per_distance * cells.measure(radial.measure_name, radial.dimensions)
        return apart + _BY_PLACE * ROW(own_values)

    @property
    def _unit(self) -> float:
        return round_significant(float(self.own_values.mean())) or 1.0

    @property
    def _per_distance(self) -> float:
        radial = self.model.kernel.radial
        return round_significant(_BY_DISTANCE * radial.width) if radial else 0.0

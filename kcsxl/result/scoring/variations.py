"""The formulas for one case with one column, or one set of linked columns, changed at a time.

The case's measure to each stored row is worked out once, and a variation only swaps the terms that change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import ABS, COUNT, IF
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.changes import Change
from kcsxl.result.scoring.kernel_sums import SumFormulas
from kcsxl.result.scoring.stored_rows import StoredRows
from kcsxl.svm.kernels import BaseKernel, Dimensions, KernelCells, Measure

_MOST_SWAPPED = 4
"""The most terms that a variation swaps. With more, its formula would be longer and slower than a whole measure."""


class VariedRows(SumFormulas):
    """The formulas for a row for each value of each variation, in working columns beside the case's own row."""

    def __init__(self, case: StoredRows, variations: Sequence[Change]) -> None:
        ends = list(accumulate(len(variation.values) for variation in variations))
        super().__init__(case.workings, case.block, range(case.x.top, case.x.top + ends[-1]))
        self.case, self.variations = case, variations
        self.places = list(map(range, [0, *ends], ends))
        """The rows of each variation, counting from 0."""

        leaves = (leaf for leaf in case.model.kernel.leaves if isinstance(leaf, BaseKernel))
        measures = {leaf.measure_name: leaf.dimensions for leaf in leaves if leaf.dimensions is not Dimensions.LAST}
        self.case_measures = {measure: self._write_case_measure(measure, seen) for measure, seen in measures.items()}
        width = max(len(variation.features) for variation in variations)
        given, self.x = (self._working_area(range(len(self.rows)), width) for _part in range(2))
        self._runs: list[tuple[range, KernelCells]] = []
        for variation, run in zip(variations, self.places, strict=True):
            top, own = self.x.top + run.start, [case.x.column(index) for index in variation.features]
            values = [
                self.page.down(top, *numbered, look.NOTE) for numbered in enumerate(variation.values.T, given.left)
            ]
            for column, formula in enumerate(
                variation.formulas(own, [cells.each_row for cells in values]), self.x.left
            ):
                self.page.fill_down(top, column, len(run), self.when_ready(formula), look.NOTE)
            if len(variation.features) > _MOST_SWAPPED:
                self._runs.append((run, self._whole_rows(run)))
            else:
                self._runs.append((run, _VariedCells(self, variation.features, self.x.part(run))))

    def runs(self) -> Iterator[tuple[range, KernelCells]]:
        return iter(self._runs)

    def read_stored(self) -> Floats:
        stored = np.tile(self.case.read_stored(), (len(self.rows), 1))
        for variation, run in zip(self.variations, self.places, strict=True):
            if variation.features:
                cells = self.x.part(run, range(len(variation.features)))
                stored[run.start : run.stop, variation.features] = self.page.book.read(cells).numbers_only()[0]
        return stored

    def stored_value(self, run: range, feature: int) -> Expression:
        varied = self.variations[self.places.index(run)].features
        return (
            self.x.part(run).column(varied.index(feature)).each_row
            if feature in varied
            else self.case.x.column(feature)
        )

    @property
    def is_ready(self) -> Expression:
        return COUNT(self.case.x).equals(self.case.x.width)

    def _working_area(self, run: range, width: int) -> Area:
        return self.page.area(self.rows.start + run.start, self.workings.take(width), len(run), width)

    @cached_property
    def _whole(self) -> Area:
        """The columns for every feature. The variations that need them have different rows, and so share them."""
        return self._working_area(range(len(self.rows)), self.case.x.width)

    def _whole_rows(self, run: range) -> StoredRows:
        """Write a variation's rows with every feature, so that they are measured afresh."""
        x = self._whole.part(run)
        for index in range(x.width):
            self.page.fill_down(x.top, x.left + index, x.height, self.stored_value(run, index), look.NOTE)
        rows = StoredRows(self.workings, self.block, x)
        self.is_array |= rows.is_array
        return rows

    def _write_case_measure(self, measure: Measure, dimensions: Dimensions) -> Area:
        cells = self.page.area(self.rows.start, self.workings.take(), len(self.model.rows))
        self.page.put(cells.top - 1, cells.left, _("to each stored row"), look.NOTE)
        return self.page.fill_array(cells, IF(self.is_ready, self.case.measure(measure, dimensions), 0), look.NOTE)


@dataclass(frozen=True)
class _VariedCells:
    """The `KernelCells` of one variation, whose values for its `features` are in `x`."""

    rows: VariedRows
    features: list[int]
    x: Area

    def parameter(self, name: str) -> Expression:
        return self.rows.case.parameter(name)

    def measure(self, measure: Measure, dimensions: Dimensions) -> Expression:
        case, seen = self.rows.case, self.rows.case.features_in(dimensions)
        varied = {index: self.x.column(place).each_row for place, index in enumerate(self.features) if index in seen}
        if dimensions is Dimensions.LAST:
            return case.term(seen[0], varied.get(seen[0], case.x.column(seen[0])), measure)
        total = 0 + self.rows.case_measures[measure]  # not every program applies ABS to each cell of a bare range
        for index, value in varied.items():
            total = total - case.term(index, case.x.column(index), measure) + case.term(index, value, measure)
        return total if measure == "dot" else ABS(total)  # rounding may leave a distance just below 0

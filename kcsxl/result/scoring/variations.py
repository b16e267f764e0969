"""Formulas for one case with one column changed at a time.

The case's distance to each stored row is worked out once, and a variation only swaps one term of it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area, address
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.features import Measure
from kcsxl.result.scoring.stored_rows import Scoring, measure_of
from kcsxl.xlsx.page import Formula


class Variation(NamedTuple):
    places: list[int]
    """The features of the column."""
    values: Floats


class Variations(Scoring):
    """A row for each, below the case's own and from column `left` on."""

    def __init__(self, case: Scoring, variations: Sequence[Variation], left: int) -> None:
        page, model, top = case.page, case.model, case.x.top
        self.case, self.by_row = case, dict(enumerate(variations, top))
        self.bases = {measure: self._write_base(measure, left + at) for at, measure in enumerate(_measures(case))}
        x = page.area(top, left + len(self.bases), len(variations), max(len(each.places) for each in variations))
        stored = np.tile(case.stored, (len(variations), 1))
        for row, (places, values) in enumerate(variations):
            stored[row, places] = values
            page.across(top + row, x.left, values.tolist(), look.NOTE)
        super().__init__(page, model, case.block, x, stored if case.ready[0] else stored * np.nan, x.right + 1, False)

    def for_each_row(self, text: Callable[[int], str]) -> list[str]:
        return list(map(text, self.rows))

    def is_ready(self, row: int) -> str:
        return self.case.is_ready(self.case.x.top)

    def measure(self, row: int, measure: Measure) -> str:
        text = f"0+{self.bases[measure].local}"  # not every program applies ABS to each cell of a bare range
        for index in (index for index in self.by_row[row].places if index in self.case.measured):
            old, new = (
                self.term(index, cell, measure)
                for cell in (self.case.cell(self.case.x.top, index), self.cell(row, index))
            )
            text += f"-{old}+{new}"
        return f"({text})" if measure == "dot" else f"ABS({text})"

    def cell(self, row: int, index: int) -> str:
        places = self.by_row[row].places
        return (
            f"${address(row, self.x.left + places.index(index))}"
            if index in places
            else self.case.cell(self.case.x.top, index)
        )

    def _write_base(self, measure: Measure, column: int) -> Area:
        case, kernel, top = self.case, self.case.model.kernel, self.case.x.top
        a, b = (kernel.measured(x) for x in (case.model.encoding.vectors(case.stored), case.model.vectors))
        values = ((a @ b.T if measure == "dot" else kernel.measure(a, b))[0] * case.ready[0]).tolist()
        case.page.put(top - 1, column, _("to each stored row"), look.NOTE)
        area = case.page.down(top, column, values, look.NOTE)
        text = f"IF({case.is_ready(top)},{case.measure(top, measure)},0)"
        case.page.put(top, column, Formula(text, values[0], area), look.NOTE)
        return area


def _measures(case: Scoring) -> list[Measure]:
    kernel = case.model.kernel
    return [measure_of(case.model), "dot"] if kernel.linear_term or kernel.growth else [measure_of(case.model)]

"""Calculating new sheets, so that each formula is stored with its value, for previews and other readers to see."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.formula.arrays import BLANK, NUMBER, Array, where
from kcsxl.formula.evaluation import evaluated
from kcsxl.xlsx.blocks import Block, FormulaBlock, UserFormula, ValueBlock, overlap, places


class Calculation:
    """The values of some sheets as they are now. A block of formulas is evaluated when it is first needed."""

    def __init__(self, sheets: Mapping[str, Sequence[Block]], names: Mapping[str, Area], day_shift: int) -> None:
        self.sheets, self.names, self.day_shift = sheets, names, day_shift
        self._results: dict[FormulaBlock, Array | None] = {}
        self._areas: dict[Area, Array] = {}
        self._bounds: dict[str, np.ndarray] = {}

    def area_named(self, name: str) -> Area:
        return self.names[name]

    def read(self, area: Area) -> Array:
        """Return the values of some cells. Whole columns end at their last entry."""
        if area not in self._areas:
            self._areas[area] = replace(self._gathered(area), is_reference=True)
        return self._areas[area]

    def result(self, block: FormulaBlock) -> Array:
        """Return the values of a block's cells, as one table."""
        if block not in self._results:
            self._results[block] = None
            self._results[block] = self._evaluated(block)
        if (result := self._results[block]) is None:
            raise ValueError(f"The formula {block.rendering} depends on itself.")
        return result

    def _evaluated(self, block: FormulaBlock) -> Array:
        values, count = evaluated(block.expression, self, block.formula_rows), len(block.formula_rows)
        if values.has(BLANK):  # a formula that refers to an empty cell gives 0
            values = where(values.are(BLANK), Array(NUMBER, values.numbers), values)
        height, width = len(block.rows), len(block.columns)
        values = values.repeated_to((count, height // count, width))
        return values.rearranged(lambda part: part.reshape(1, height, width))

    def _gathered(self, area: Area) -> Array:
        blocks = self._blocks_within(area)
        if area.height == MAX_ROWS:
            area = replace(area, bottom=max((block.rows[-1] for block in blocks), default=1))
        shape, pieces = (1, area.height, area.width), list[tuple[slice, slice, Array]]()
        for block in reversed(blocks):
            rows, columns = overlap(block.rows, area.top, area.bottom), overlap(block.columns, area.left, area.right)
            if not block.rows[rows]:
                continue
            values = self._values(block, rows, columns)
            if values.shape == shape and not pieces:
                return values.simplified()
            pieces.append((places(block.rows[rows], area.top), places(block.columns[columns], area.left), values))
        kinds, numbers, texts = np.full(shape, BLANK, np.int8), np.zeros(shape), np.full(shape, "", object)
        for rows, columns, values in reversed(pieces):
            at = slice(None), rows, columns
            kinds[at], numbers[at], texts[at] = values.kinds, values.numbers, values.texts
        return Array(kinds, numbers, texts).simplified()

    def _values(self, block: Block, rows: slice, columns: slice) -> Array:
        if isinstance(block, FormulaBlock):
            return self.result(block).rearranged(lambda part: part[:, rows, columns])
        assert isinstance(block, ValueBlock)
        cells = block.values[rows]
        if not isinstance(cells, np.ndarray):
            cells = [cell.value if isinstance(cell, UserFormula) else cell for cell in cells]
        return Array.of(cells[0] if len(cells) == 1 else cells)

    def _blocks_within(self, area: Area) -> list[Block]:
        assert area.sheet
        blocks = self.sheets[area.sheet]
        if area.sheet not in self._bounds:
            corners = [(one.rows.start, one.rows.stop, one.columns.start, one.columns.stop) for one in blocks]
            self._bounds[area.sheet] = np.array(corners, np.int32).reshape(-1, 4).T.copy()
        tops, below, lefts, beside = self._bounds[area.sheet]
        within = (tops <= area.bottom) & (below > area.top) & (lefts <= area.right) & (beside > area.left)
        return [blocks[index] for index in np.flatnonzero(within).tolist()]

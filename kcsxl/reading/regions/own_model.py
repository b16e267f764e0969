"""Finding the columns in which a sheet's author predicts the target with a model of their own.

Its coefficients were fitted to the target, by Solver or elsewhere, but they look as if they were typed in. So no chain
of formulas leads from its predictions back to the target.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import label_key
from kcsxl.formula.address import Area
from kcsxl.formula.lexer import tokens
from kcsxl.reading.cells.kinds import is_blank, is_number

if TYPE_CHECKING:
    from kcsxl.reading.regions.region_formulas import RegionFormulas
    from kcsxl.xlsx.formula_runs import Precedent, Run

_LOOKS_UP = re.compile(r"LOOKUP\(|INDEX\(|MATCH\(", re.IGNORECASE)
_ROUND_NUMBER = re.compile(r"0|2|10*")
"""The constants of ordinary arithmetic, such as a square or a percentage."""
_FEWEST_COEFFICIENTS = 2  # a single one is a rate or a change of unit
_SAMPLE_ROWS = 500


@dataclass(frozen=True, eq=False)
class OwnModel:
    """The search for a fitted model of the column `target`, among a region's formulas."""

    formulas: "RegionFormulas"
    target: int

    def columns(self) -> set[int]:
        """Return the model's predictions, and the steps towards them that use its coefficients.

        A prediction is worked out from other columns and from coefficients. Either a formula compares it with the
        target, or its values are close to the target's.
        """
        found: set[int] = set()
        for column in self._filled_down:
            steps = self._steps(column)
            is_model = sum(self._coefficients[step] for step in steps) >= _FEWEST_COEFFICIENTS
            if is_model and all(map(self._stays_in_table, steps)) and self._aims_at_target(column):
                found |= {column, *(step for step in steps if self._coefficients[step])}
        return found

    @cached_property
    def _filled_down(self) -> dict[int, "Run"]:
        """The main formula of each calculated column."""
        calculated = (at for at in self.formulas.calculated_columns if at != self.target)
        return {at: max(self.formulas.runs[at], key=lambda run: run.height) for at in calculated}

    @cached_property
    def _table(self) -> Area:
        return self.formulas.grid.area(self.formulas.rows, self.formulas.columns)

    @cached_property
    def _inputs(self) -> dict[int, set[int]]:
        """The columns to which each calculated column refers directly."""
        return {
            column: {at for use in self._uses(column) for at in self.formulas.columns_in(use.swept)}
            for column in self._filled_down
        }

    @cached_property
    def _coefficients(self) -> dict[int, int]:
        """The number of coefficients in each calculated column's formula."""
        return {at: self._fixed_cells(at) + _written_coefficients(run.text) for at, run in self._filled_down.items()}

    def _uses(self, column: int) -> list["Precedent"]:
        return self.formulas.book.uses(self._filled_down[column])

    def _steps(self, column: int) -> set[int]:
        """Return a calculated column with all the calculated columns that lead to it."""
        found, waiting = set(), {column}
        while waiting:
            found |= waiting
            waiting = {at for step in waiting for at in self._inputs[step] if at in self._filled_down} - found
        return found

    def _fixed_cells(self, column: int) -> int:
        """Return how many cells every row refers to, other than statistics of the table and lists to look up."""
        if _LOOKS_UP.search(self._filled_down[column].text):
            return 0
        book, count = self.formulas.book, 0
        for area in {use.first for use in self._uses(column) if use.first == use.last}:
            behind = book.sources(book.sheet(area.sheet or "").within(area))
            if not any(map(self._table.overlaps, {area, *behind})):
                count += area.height * area.width
        return count

    def _stays_in_table(self, column: int) -> bool:
        """Return whether a column takes its rows' values from the table alone, so that it adds nothing to them."""
        return all(use.first == use.last or use.swept.overlaps(self._table) for use in self._uses(column))

    def _aims_at_target(self, column: int) -> bool:
        """Return whether a column is compared with the target, or with a recoding of it, or else resembles it."""
        recodings = {self.target, *(at for at, inputs in self._inputs.items() if inputs == {self.target})}
        return any(column in inputs and inputs & recodings for inputs in self._inputs.values()) or self._is_close(
            column
        )

    def _is_close(self, column: int) -> bool:
        """Return whether a column is nearer to the target than its mean is, or mostly has the target's label."""
        formulas = self.formulas
        rows = formulas.rows[:: len(formulas.rows) // _SAMPLE_ROWS + 1]
        cells = formulas.grid.cells[np.ix_(rows, formulas.columns[[self.target, column]])].tolist()
        pairs = [pair for pair in cells if not any(map(is_blank, pair))]
        numbers = np.array([pair for pair in pairs if all(map(is_number, pair))], float)
        if 2 * len(numbers) > len(pairs):
            actual, predicted = numbers.T
            return bool(np.mean((actual - predicted) ** 2) < actual.var())
        return 2 * sum(label_key(actual) == label_key(predicted) for actual, predicted in pairs) > len(pairs)


def _written_coefficients(formula: str) -> int:
    """Return the number of constants in a sum of terms, such as the equation of a chart's trendline."""
    found = list(tokens(formula))
    is_sum = any(token.kind == "symbol" and token.text in "+-" for token in found)
    return sum(token.kind == "number" and not _ROUND_NUMBER.fullmatch(token.text) for token in found) if is_sum else 0

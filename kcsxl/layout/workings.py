"""Hidden columns for what formulas, charts and checks need, handed out one after another."""

from collections.abc import Sequence

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.xlsx.blocks import Contents
from kcsxl.xlsx.page import Page


class Workings:
    """The columns of a page from `left` on. They also take the parts of any formula there that is too long."""

    def __init__(self, page: Page, left: int = 1, hidden_width: float | None = None) -> None:
        """Start at column `left`. With a `hidden_width`, columns are hidden one by one, as a visible sheet needs."""
        self.page, self.columns, self.hidden_width = page, range(left, left), hidden_width
        page.spare_column = self.take

    def take(self, count: int = 1) -> int:
        """Return the first of so many free columns."""
        first, self.columns = self.columns.stop, range(self.columns.start, self.columns.stop + count)
        if self.hidden_width:
            for column in range(first, first + count):
                self.page.width(column, self.hidden_width, hidden=True)
        return first

    def column(self, caption: str, values: Contents) -> Area:
        """Write a column of values, and return their cells."""
        return self.page.down(2, self.captioned(caption), values if len(values) else [None])

    def formulas(self, caption: str, formulas: Sequence[Expression], array: bool = False) -> Area:
        """Write a column of different formulas, and return their cells."""
        return self.page.fill_down(2, self.captioned(caption), len(formulas), formulas, array=array)

    def filled_down(self, caption: str, height: int, formula: Expression) -> Area:
        """Write one formula down a column, and return its cells."""
        return self.page.fill_down(2, self.captioned(caption), height, formula)

    def captioned(self, caption: str) -> int:
        """Return a free column, whose first row is given this caption."""
        return self.page.put(1, self.take(), caption.strip()).left

"""What the live workbook holds, and how a function is entered into it."""

from dataclasses import dataclass
from typing import Any

from kcsxl.learning.fit import Fit
from kcsxl.tables.ranges import Range
from kcsxl.tables.table import Table
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import NOT_AVAILABLE, Formula, Page
from kcsxl.xlsx.styles import Style


@dataclass(frozen=True)
class Live:
    """A fit, and what each function returns for it."""

    fit: Fit
    table: Table
    settings: Range
    block: Range
    lambdas: Range
    f: Range
    predictions: Range
    boundary: Range
    """Empty if the model has none that can be drawn."""
    interpreter: str


def data_columns(table: Table) -> list[list[Any]]:
    """The features and then the target, each with its header and with empty rows to grow into."""
    spare = [None] * max(len(table.rows), 200 - len(table.rows))
    return [[column.name, *column.cells(), *spare] for column in table.typed_columns]


def enter_array(page: Page, area: Area, text: str, values: Range, style: Style, top_style: Style | None = None) -> None:
    """A plain formula in a file does not spill, so a function is array-entered. Its spare cells are #N/A."""
    for offset in range(area.width):
        cells = [row[offset] if offset < len(row) else NOT_AVAILABLE for row in values]
        cells += [NOT_AVAILABLE] * (area.height - len(cells))
        page.down(area.top, area.left + offset, cells, style)
        page.put(
            area.top, area.left + offset, cells[0] if offset else Formula(text, cells[0], area), top_style or style
        )

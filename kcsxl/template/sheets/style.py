"""What the sheets that people use have in common: the header's row, cell styles, widths and drop-down lists."""

from dataclasses import replace

from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.rendering import Rendering
from kcsxl.layout import look
from kcsxl.template.plan import DataColumn
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

HEADER_ROW = 5
"""The row of the headers. Row 4 stays empty, so that a sort does not take in the lines above it."""
ANY_SIZE = "[=0]0;[<0.01]0.000E+00;0.0000"
"""A format for a positive number whose size changes with the data."""
DECISION_VALUE = replace(look.CELL, number_format="0.0000")
PREDICTED = replace(look.CENTRED, bold=True)
REMARK = replace(look.TEXT, colour=look.GREY, italic=True, indent=1)


def column_style(kind: str, base: Style) -> Style:
    """Return the style for a column of this kind. NA lines up with the numbers around it."""
    return replace(base, align="right") if kind == "number" else look.column_style(kind, base)


def input_style(kind: str) -> Style:
    """Return the style for a column of yellow cells. A category is text, or Excel would make a date of 5-9."""
    style = column_style(kind, look.INPUT)
    return replace(style, number_format="@") if kind == "category" else style


def column_width(column: DataColumn) -> float:
    words = {cell for cell in column.cells if isinstance(cell, str)}
    return look.fitting_width([column.name[:20], *words], 13 if column.kind == "date" else 14)


def add_drop_down(page: Page, area: Area, choices: Expression) -> None:
    """Offer a list of choices. Anything may still be typed, since the status names what is wrong."""
    source = str(Rendering(choices, page.title))
    page.sheet.add_data_validation(DataValidation("list", formula1=source, allow_blank=True, sqref=area.plain))

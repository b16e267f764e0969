"""Printing a wide table at a size that can be read."""

from kcsxl.formula.address import letters
from kcsxl.xlsx.page import Page

_CHARACTERS_A_PAGE = 190
"""The total width of columns that A4 holds across its long side at about three quarters of their size."""


def print_what_fits(page: Page, bottom: int, needed: int, last: int) -> None:
    """Print the columns up to the `needed` one, and as many more up to the `last` as fit across the page."""
    right, width = needed, 0.0
    for column in range(1, last + 1):
        dimension = page.sheet.column_dimensions[letters(column)]
        width += 0 if dimension.hidden else dimension.width
        right = max(right, column) if width <= _CHARACTERS_A_PAGE else right
    page.sheet.print_area = page.area(1, 1, bottom, right).plain

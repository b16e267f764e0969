"""Reading back what was typed into a Predict sheet."""

import re
from collections.abc import Iterable
from typing import Any

from openpyxl.formula.translate import Translator

from kcsxl.columns import label_text
from kcsxl.report.predict_sheet import Typed
from kcsxl.xlsx.address import Area, address
from kcsxl.xlsx.page import Formula
from kcsxl.xlsx.scan import Cell


def read_typed(cells: Iterable[Cell], areas: list[Area]) -> Typed:
    """Everything in the areas' columns from their top down, however far the user went."""
    top = areas[0].top
    found: dict[int, dict[int, Any]] = {column: {} for area in areas for column in range(area.left, area.right + 1)}
    headers: dict[int, str] = {}
    shared: dict[str, Translator] = {}
    for cell in cells:
        if cell.column in found and cell.row == top - 1:
            headers[cell.column] = label_text(cell.value)
        elif cell.column in found and cell.row >= top:
            found[cell.column][cell.row - top] = _entry(cell, shared)

    columns: dict[str, list[Any]] = {}
    for column, entries in found.items():
        name = headers.get(column, "")
        name = name if name and name not in columns else f"{name} {address(top - 1, column)}".strip()
        columns[name] = [entries.get(row) for row in range(max(entries, default=-1) + 1)]
    return Typed(columns)


def _entry(cell: Cell, shared: dict[str, Translator]) -> Any:
    """A value or a formula. Excel stores a formula that was filled down once, for its first cell."""
    formula, place = cell.formula, address(cell.row, cell.column)
    if group := re.search(r'\bsi="(\d+)"', cell.formula_settings):
        if formula:
            shared[group[1]] = Translator(f"={formula}", place)
        elif group[1] in shared:
            formula = shared[group[1]].translate_formula(place).removeprefix("=")
    array = "array" in cell.formula_settings
    # LibreOffice saves TRUE as a formula. Of one that spills over several cells, the values are kept.
    if not formula or formula in ("TRUE()", "FALSE()") or (array and ":" in cell.formula_settings):
        return cell.value
    return Formula(formula, cell.value, array)

"""Reading back what was typed into a Predict sheet."""

import re
from collections import defaultdict
from typing import Any

from openpyxl.formula.translate import Translator

from kcsxl.columns import label_text
from kcsxl.report.sheets.predict import PREDICTED, Typed
from kcsxl.xlsx.address import Area, address
from kcsxl.xlsx.page import Formula
from kcsxl.xlsx.scan import Cell

_OUR_HEADER = re.compile(r'f\(x\)$|Probability(?:$| of ")')


def read_typed(cells: list[Cell], verdicts: Area | None, notes: Area | None, workings: Area | None) -> Typed:
    """Everything that the user put below the header, though rows and columns were inserted or deleted."""
    anchors = [cell for cell in cells if cell.value == PREDICTED and cell.formula is None]
    anchors = [cell for cell in anchors if verdicts is None or cell.column == verdicts.left]
    if anchors:
        header, first_answer = anchors[0].row, anchors[0].column
    elif verdicts:
        header, first_answer = verdicts.top - 1, verdicts.left
    else:
        return Typed()

    def within(area: Area | None, column: int) -> bool:
        return area is not None and area.left <= column <= area.right

    headers = {cell.column: label_text(cell.value) for cell in cells if cell.row == header}
    found: dict[int, dict[int, Any]] = defaultdict(dict)
    shared: dict[str, Translator] = {}
    for cell in cells:
        # Among the answers, a formula is one of ours, and a value typed over it is not a case.
        remark = cell.formula is None and not _OUR_HEADER.match(headers.get(cell.column, ""))
        theirs = cell.column < first_answer or within(notes, cell.column) or remark
        if cell.row > header and theirs and cell.column != first_answer and not within(workings, cell.column):
            found[cell.column][cell.row - header - 1] = _entry(cell, shared)

    columns: dict[str, list[Any]] = {}
    for column, entries in sorted(found.items()):
        name = headers.get(column, "")
        name = name if name and name not in columns else f"{name} {address(header, column)}".strip()
        columns[name] = [entries.get(row) for row in range(max(entries) + 1)]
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

"""The single yellow cells that a user may have set: the cut-off, the costs, and the case on What if."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.reading.cells.kinds import cell_value, is_blank, is_error_cell, is_number
from kcsxl.reading.sources.source import Source


@dataclass(frozen=True)
class EnteredCells:
    """The entered cells that change no model, and are simply carried over."""

    miss_cost: float | None = None
    alarm_cost: float | None = None
    row: float | None = None
    case: dict[str, Any] = field(default_factory=dict)
    """The values on What if, by the key of each column's name. A date is its serial from 1900."""

    @staticmethod
    def read(source: Source, renames: Mapping[str, str]) -> "EnteredCells":
        cells = [_cell(source, name) for name in ("svm_cost_miss", "svm_cost_alarm", "svm_whatif_row")]
        miss, alarm, row = (float(cell) if is_number(cell) else None for cell in cells)
        typed = source.named("svm_whatif_case")
        entries = [] if typed is None or typed.shape[1] != 2 else typed.tolist()
        case = {
            label_key(renames.get(name, name)): cell_value(cell)
            for name, cell in entries
            if not (is_blank(cell) or is_error_cell(cell))
        }
        return EnteredCells(miss, alarm, row, case)


def typed_cutoff(source: Source, fitted: float | None) -> float | None:
    """Return what `svm_cutoff` says, if that is not what was `fitted`."""
    cell = _cell(source, "svm_cutoff")
    if is_blank(cell):
        return None
    if not (is_number(cell) and 0 <= cell <= 1):
        assert source.package
        place = source.package.area("svm_cutoff")
        raise InputError(
            "{file}, {place}: the cut-off is {cell!q}.",
            "Type a probability between 0% and 100% there, and save.",
            file=source.label,
            place=str(place).replace("$", ""),
            cell=cell,
        )
    return None if fitted is not None and math.isclose(cell, fitted, rel_tol=1e-12) else float(cell)


def _cell(source: Source, name: str) -> Any:
    cells = source.named(name)
    return None if cells is None else cells[0, 0]

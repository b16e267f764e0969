"""The yellow cells that a user may have set on Decisions, What if and Best settings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kcsxl.columns import label_key, label_text
from kcsxl.errors import InputError
from kcsxl.planning.factors import TypedLimits
from kcsxl.reading.cells.kinds import apparent_number, cell_value, is_blank, is_error_cell, is_number
from kcsxl.reading.roles import goals
from kcsxl.reading.sources.source import Source
from kcsxl.result.typed_percentages import factor_cells


@dataclass(frozen=True)
class EnteredCells:
    """The entered cells that change no model, and are simply carried over."""

    miss_cost: float | None = None
    alarm_cost: float | None = None
    row: float | None = None
    case: dict[str, Any] = field(default_factory=dict)
    """The values on What if, by the key of each column's name. A date is its serial from 1900."""
    recipe: float | None = None
    top_n: float | None = None
    factors: dict[str, TypedLimits] = field(default_factory=dict)
    """The limits on Best settings, by each factor's name."""

    @staticmethod
    def read(source: Source, renames: Mapping[str, str]) -> "EnteredCells":
        names = "cost_miss", "cost_alarm", "whatif_row", "whatif_recipe", "top_n"
        cells = [_cell(source, f"svm_{name}") for name in names]
        miss, alarm, row, recipe, top_n = (float(cell) if is_number(cell) else None for cell in cells)
        typed = source.named("svm_whatif_case")
        entries = [] if typed is None or typed.shape[1] != 2 else typed.tolist()
        case = {
            label_key(renames.get(name, name)): cell_value(cell)
            for name, cell in entries
            if not (is_blank(cell) or is_error_cell(cell))
        }
        factors = {renames.get(name, name): limits for name, limits in _typed_limits(source)}
        return EnteredCells(miss, alarm, row, case, recipe, top_n, factors)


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


def typed_goals(source: Source) -> str | None:
    """Return what the goals on Best settings ask for, as the option is written, or None if there is no such table."""
    cells = source.named("svm_best_goals")
    return None if cells is None or cells.shape[1] != 4 else goals.as_text(map(tuple, cells.tolist()))


def _typed_limits(source: Source) -> Iterator[tuple[str, TypedLimits]]:
    area, cells = source.package and source.package.area("svm_best_factors"), factor_cells(source)
    if not area or cells is None or area.width != 1 + len(TypedLimits._fields):
        return
    for row, (name, *limits, fixed) in enumerate(cells.tolist()):
        for column, cell in enumerate(limits, 1):
            if not is_blank(cell) and apparent_number(cell) is None:
                raise InputError(
                    "Sheet {sheet!q}, {cell}: {value!q} is not a number.",
                    "Correct that cell, or clear it.",
                    sheet=area.sheet,
                    cell=area.row(row).column(column).plain,
                    value=cell,
                )
        low, high, step = map(apparent_number, limits)
        yield label_text(name), TypedLimits(low, high, step, None if is_blank(fixed) else cell_value(fixed))


def _cell(source: Source, name: str) -> Any:
    cells = source.named(name)
    return None if cells is None else cells[0, 0]

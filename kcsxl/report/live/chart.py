"""The live chart. A chart takes text for 0 but passes over #N/A, so it is fed through columns that swap the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_number
from kcsxl.columns import label_text
from kcsxl.messages import _
from kcsxl.model.contours import MOST_BOUNDARY_POINTS
from kcsxl.report import look
from kcsxl.report.charts.native import MARKERS, Axis, Linked, Plot
from kcsxl.report.live.content import Live, data_columns, enter_array
from kcsxl.report.workings import Workings
from kcsxl.xlsx.address import Area
from kcsxl.xlsx.page import NOT_AVAILABLE, Formula, Page
from kcsxl.xlsx.styles import Style


@dataclass(frozen=True)
class _Coordinate:
    title: str
    cells: Sequence[object]
    values: Sequence[Any]

    @staticmethod
    def under(area: Area, values: Sequence[Any]) -> "_Coordinate":
        """A column whose first cell is its header."""
        return _Coordinate(values[0], [area.row(row) for row in range(1, area.height)], values[1:])


def live_chart(page: Page, live: Live, data: Area, f: Area) -> Any:
    """The rows in the plane of two features; against f(x) for one; and otherwise f(x) by row."""
    fit, workings = live.fit, Workings(page, 4)
    columns = [_Coordinate.under(data.column(index), cells) for index, cells in enumerate(data_columns(live.table))]
    planar = bool(live.boundary) and len(fit.encoding.features) == 2
    x = columns[0] if live.boundary else _Coordinate(_("Row"), range(1, data.height), range(1, data.height))
    y = _Coordinate.under(f.column(0), ["f(x)", *(row[0] for row in live.f[1:])])
    if planar or (live.boundary and fit.task == "regress"):
        y = columns[1]
    plot = Plot(workings, _("Refits as rows are added"), Axis(x.title), Axis(y.title))

    if fit.task != "classify":
        plot.linked_dots(_("Rows"), _fed(workings, x, y), _fed(workings, y, y), look.BLUE, 7, "circle")
    for index, label in enumerate(fit.classes[: len(look.PALETTE)][::-1] if fit.task == "classify" else ()):
        only = columns[-1], workings.column(_("class"), [label]), label
        across, up = _fed(workings, x, y, only), _fed(workings, y, y, only)
        plot.linked_dots(label_text(label), across, up, look.PALETTE[index], 7, MARKERS[index % len(MARKERS)])

    if live.boundary:
        area = page.area(2, 1, MOST_BOUNDARY_POINTS, 2)
        enter_array(page, area, "KCS_BOUNDARY(kcs_model)", live.boundary, Style())
        spare = [None] * (area.height - len(live.boundary))
        x, y = (
            _Coordinate("", [area.row(row).column(axis).plain for row in range(area.height)], [*values, *spare])
            for axis, values in enumerate(zip(*live.boundary, strict=True))
        )
        name = _("Boundary f(x) = 0") if planar else "f(x)"
        plot.linked_dots(name, _fed(workings, x, y), _fed(workings, y, y), look.INK, 2, "circle")
    return plot.chart


def _fed(
    workings: Workings, source: _Coordinate, gate: _Coordinate, only: tuple[_Coordinate, Area, Any] | None = None
) -> Linked:
    """A column with the source where the gate is a number. `only` has the labels, and the cell and value to match."""
    formulas = []
    for row, (cell, value) in enumerate(zip(source.cells, source.values, strict=True)):
        test, shown = f"ISNUMBER({gate.cells[row]})", is_number(gate.values[row])
        if only:
            test, shown = f"AND({test},{only[0].cells[row]}={only[1]})", shown and only[0].values[row] == only[2]
        formulas.append(Formula(f"IF({test},{cell},NA())", (value or 0) if shown else NOT_AVAILABLE))
    values = [np.nan if formula.value is NOT_AVAILABLE else formula.value for formula in formulas]
    return workings.column(_("for the chart"), formulas), values

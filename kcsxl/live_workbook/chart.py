"""The live chart. A chart takes text for 0 but passes over #N/A, so it is fed through columns that swap the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.charts import MARKERS, Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.live_workbook.content import SPARE_ROWS, Live, data_cell, data_columns
from kcsxl.live_workbook.function_calls import Results
from kcsxl.messages import _
from kcsxl.reading.cells.kinds import is_number
from kcsxl.xlsx.page import NOT_AVAILABLE, Formula


@dataclass(frozen=True)
class _Cells:
    """What a formula writes for each point, and its value now."""

    texts: Sequence[object]
    values: Sequence[Any]
    title: str = ""

    @staticmethod
    def of(area: Area, values: Sequence[Any], title: str = "", first: int = 0) -> "_Cells":
        padded = [*values, *[None] * (area.height - len(values))]
        return _Cells([area.row(row).plain for row in range(first, area.height)], padded[first:], title)


def live_chart(workings: Workings, live: Live, results: Results) -> Any:
    """The rows in the plane of two features; against f(x) for one; and otherwise f(x) by row."""
    fit, rows = live.fit, range(1, results.f.height)
    columns = [
        _Cells([data_cell(live.table, row, index) for row in rows], [*cells[1:], *[None] * SPARE_ROWS], cells[0])
        for index, cells in enumerate(data_columns(live.table))
    ]
    planar = bool(live.boundary) and len(fit.encoding.features) == 2
    x = columns[0] if live.boundary else _Cells(rows, rows, _("Row"))
    y = _Cells.of(results.f.column(0), [row[0] for row in live.f], "f(x)", first=1)
    if planar or (live.boundary and fit.task == "regress"):
        y = columns[1]
    plot = Plot(workings, _("Refits as rows are added"), Axis(x.title), Axis(y.title))
    least = Formula("MIN(INDEX(kcs_x,0,1))" if live.boundary else "1", min(filter(is_number, x.values)))
    across = _across(workings, x, least)

    if fit.task == "classify":
        for index, (name, members) in enumerate(_classes(workings, live, columns[-1])):
            colour, marker = look.PALETTE[index], MARKERS[index % len(MARKERS)]
            plot.linked_dots(name, across, _up(workings, x, y, members), colour, 7, marker)
    else:
        plot.linked_dots(_("Each row"), across, _up(workings, x, y), look.BLUE, 7, "circle")

    if results.boundary:
        x, y = (_Cells.of(results.boundary.column(axis), [point[axis] for point in live.boundary]) for axis in (0, 1))
        name = _("Boundary f(x) = 0") if planar else "f(x)"
        plot.linked_dots(name, _across(workings, x, least), _up(workings, x, y), look.INK, 2, "circle")
    return plot.chart


def _classes(workings: Workings, live: Live, labels: _Cells) -> list[tuple[str, _Cells]]:
    """The name of each series, and the test of whether a row is in it. The last takes labels that are typed later."""
    known = live.fit.classes[: len(look.PALETTE) - 1][::-1]
    area = workings.column(_("class"), known)
    series = []
    for index, label in enumerate(known):
        tests = [f'AND({cell}<>"",{cell}={area.row(index).local})' for cell in labels.texts]  # a blank equals 0
        series.append((label_text(label), _Cells(tests, [value == label for value in labels.values])))
    tests = [f'AND({cell}<>"",SUMPRODUCT(--({area.local}={cell}))=0)' for cell in labels.texts]
    others = [value is not None and value not in known for value in labels.values]
    return [*series, (_("Other labels"), _Cells(tests, others))]


def _across(workings: Workings, x: _Cells, otherwise: Formula) -> Area:
    """Always a number, since a series with no x at all would be drawn against 1, 2, 3 and stretch the axis."""
    spare = workings.column(_("for the chart"), [otherwise]).local
    values = [value if is_number(value) else otherwise.value for value in x.values]
    formulas = [Formula(f"IF(ISNUMBER({text}),{text},{spare})", v) for text, v in zip(x.texts, values, strict=True)]
    return workings.column(_("for the chart"), formulas)


def _up(workings: Workings, x: _Cells, y: _Cells, only: _Cells | None = None) -> Area:
    """y where both are numbers, and where the test `only` holds."""
    formulas = []
    for row, point in enumerate(zip(x.values, y.values, strict=True)):
        test, shown = f"ISNUMBER({x.texts[row]}),ISNUMBER({y.texts[row]})", all(map(is_number, point))
        if only:
            test, shown = f"{test},IFERROR({only.texts[row]},FALSE)", shown and only.values[row]
        formulas.append(Formula(f"IF(AND({test}),{y.texts[row]},NA())", point[1] if shown else NOT_AVAILABLE))
    return workings.column(_("for the chart"), formulas)

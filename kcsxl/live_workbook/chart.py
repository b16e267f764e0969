"""The live chart. A chart takes text for 0 but passes over #N/A, so it is fed through columns that swap the two."""

from typing import Any

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression, RowConstants, ones_and_zeros
from kcsxl.formula.functions import AND, IF, IFERROR, INDEX, ISNUMBER, MIN, NA, SUMPRODUCT
from kcsxl.layout import look
from kcsxl.layout.charts import MARKERS, Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.live_workbook.content import Live, X, data_cell
from kcsxl.live_workbook.function_calls import Results
from kcsxl.messages import _


def live_chart(workings: Workings, live: Live, results: Results) -> Any:
    """Return a chart of the rows in the plane of two features, against f(x) for one, and otherwise of f(x) by row."""
    fit, columns, count = live.fit, live.table.typed_columns, results.f.height - 1
    is_planar = bool(live.boundary) and len(fit.model.encoding.features) == 2
    x: Expression
    least_x: Expression
    if live.boundary:
        x_title, x, least_x = columns[0].name, data_cell(live.table, 0, count), MIN(INDEX(X, 0, 1))
    else:
        x_title, x, least_x = _("Row"), RowConstants(range(1, count + 1)), Constant(1)
    if is_planar or (live.boundary and not fit.model.head.classes):
        y_title, y = columns[1].name, data_cell(live.table, 1, count)
    else:
        y_title, y = "f(x)", results.f.part(range(1, count + 1), range(1)).each_row
    plot = Plot(workings, _("Refits as rows are added"), Axis(x_title), Axis(y_title))
    across = _write_x(workings, count, x, least_x)

    if live.most_classes:
        label = data_cell(live.table, len(columns) - 1, count)
        for index, (name, is_member) in enumerate(_class_series(workings, live, label)):
            colour, marker = look.PALETTE[index], MARKERS[index % len(MARKERS)]
            plot.dots(name, across, _write_y(workings, count, x, y, is_member), colour, 7, marker)
    else:
        plot.dots(_("Each row"), across, _write_y(workings, count, x, y), look.BLUE, 7, "circle")

    if boundary := results.boundary:
        x, y = boundary.column(0).each_row, boundary.column(1).each_row
        across, up = _write_x(workings, boundary.height, x, least_x), _write_y(workings, boundary.height, x, y)
        plot.dots(_("Boundary f(x) = 0") if is_planar else "f(x)", across, up, look.INK, 2, "circle")
    return plot.chart


def _class_series(workings: Workings, live: Live, label: Expression) -> list[tuple[str, Expression]]:
    """Return the name of each series, and the test of whether a row is in it. The last takes labels typed later."""
    known = live.fit.model.head.classes[: len(look.PALETTE) - 1][::-1]
    cells = workings.column(_("class"), known)
    is_labelled = label.differs_from("")  # a blank equals 0
    series: list[tuple[str, Expression]] = [
        (label_text(name), AND(is_labelled, label.equals(cells.row(index)))) for index, name in enumerate(known)
    ]
    is_new = SUMPRODUCT(ones_and_zeros(cells.equals(label))).equals(0)
    return [*series, (_("Other labels"), AND(is_labelled, is_new))]


def _write_x(workings: Workings, count: int, x: Expression, otherwise: Expression) -> Area:
    """Write a column that has x where that is a number, and else another number.

    A series with no x at all would be drawn against 1, 2, 3 and stretch the axis.
    """
    stand_in = workings.formulas(_("for the chart"), [otherwise])
    return workings.filled_down(_("for the chart"), count, IF(ISNUMBER(x), x, stand_in))


def _write_y(workings: Workings, count: int, x: Expression, y: Expression, only_if: Expression | None = None) -> Area:
    """Write a column that has y for each point that is to be drawn, and else #N/A."""
    conditions = [ISNUMBER(x), ISNUMBER(y)]
    if only_if is not None:
        conditions.append(IFERROR(only_if, False))
    return workings.filled_down(_("for the chart"), count, IF(AND(*conditions), y, NA()))

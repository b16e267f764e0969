"""The chart, in the look of the Summary's, with every point and caption linked to a cell."""

from typing import Any

import numpy as np
from openpyxl.chart import data_source as data
from openpyxl.chart.series import SeriesLabel
from openpyxl.chart.text import Text

from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.charts import MARKERS, Axis, Plot, printable
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.template.plan import Plan
from kcsxl.template.workings.drawing import INSET, SHADE_LINES, Drawing, Points
from kcsxl.xlsx.page import Book

_STAND_IN = [0.0], [0.0]


def live_chart(drawing: Drawing, plan: Plan) -> Any:
    """`Plot` styles each series, around a point on a page that is thrown away. Then the series is linked."""
    read = drawing.work.calculator.read
    dated = [column.kind == "date" and len(plan.features) <= 2 for column in plan.features]
    formats = [look.DATE_FORMAT if is_date else "General" for is_date in (*dated, False)]
    x, y = (Axis("-", number_format=code) for code in formats[:2])
    plot = Plot(Workings(Book().page("-")), _("The rows and the boundary"), x, y)

    def numbers(area: Area) -> data.NumRef:
        values = np.array(read(area), float).ravel().tolist()
        points = [data.NumVal(idx=index, v=f"{value:.9g}") for index, value in enumerate(values) if value == value]
        return data.NumRef(f=str(area), numCache=data.NumData(formatCode="General", ptCount=area.height, pt=points))

    def text(cell: Area) -> data.StrRef:
        return data.StrRef(f=str(cell), strCache=data.StrData(1, [data.StrVal(0, printable(read(cell)))]))

    def link(points: Points, name: Area | None = None) -> None:
        series = plot.chart.series[-1]
        series.xVal, series.yVal = data.AxDataSource(numRef=numbers(points.x)), data.NumDataSource(numbers(points.y))
        if name:
            series.tx = SeriesLabel(strRef=text(name))

    plot.wash("-", *_STAND_IN, round(SHADE_LINES / (1 - 2 * INSET)))
    link(drawing.shade, drawing.shade_name)
    for level, name, colour in ((1, _("Margin f(x) = +1"), look.BLUE), (-1, _("Margin f(x) = −1"), look.ORANGE)):
        plot.line(name, *_STAND_IN, colour, 1, "sysDash")
        link(drawing.contours[level])
    plot.line(_("Boundary f(x) = 0"), *_STAND_IN, look.INK, 2)
    link(drawing.contours[0])
    plot.chart.series[-1].spPr.ln.cap = "rnd"  # so that its pieces join
    for sign, colour, shape in ((1, look.BLUE, MARKERS[0]), (-1, look.ORANGE, MARKERS[1])):
        plot.dots("-", *_STAND_IN, colour, 7, shape)
        link(drawing.classes[sign], drawing.names[sign])
    plot.line(_("○ Support vectors"), *_STAND_IN, look.INK, 0.9)
    link(drawing.rings)
    plot.line("", *_STAND_IN, look.GREY, 1.5)
    link(drawing.curve)
    plot.dots("", *_STAND_IN, look.INK)
    link(drawing.corners)
    plot.chart.series[-1].marker.symbol = "none"

    for axis, cell in zip((plot.chart.x_axis, plot.chart.y_axis), drawing.titles, strict=True):
        look_of_title = axis.title.tx.rich
        look_of_title.p[0].r = []
        axis.title.tx, axis.title.txPr = Text(strRef=text(cell)), look_of_title
    return plot.chart

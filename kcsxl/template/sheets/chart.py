"""The chart, in the look of a result's, with every point and caption linked to a cell."""

from typing import Any

from openpyxl.chart import data_source as data
from openpyxl.chart.series import SeriesLabel
from openpyxl.chart.text import Text

from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.charts import MARKERS, Axis, Plot, printable
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.template.plan import Plan
from kcsxl.template.workings.chart.drawing import Drawing
from kcsxl.template.workings.chart.grid import COVERED_SHARE
from kcsxl.template.workings.chart.strokes import SHADE_LINES
from kcsxl.xlsx.page import Book

_FROM_A_CELL = "-"
"""A title or a name that holds the place for one which is linked to a cell."""


def linked_chart(drawing: Drawing, plan: Plan) -> Any:
    """Return a chart of the points that the workings have drawn."""
    book, marks = drawing.work.page.book, drawing.marks
    is_date = [column.kind == "date" and len(plan.features) <= 2 for column in plan.features]
    x, y = (
        Axis(_FROM_A_CELL, number_format=look.DATE_FORMAT if dated else "General") for dated in [*is_date, False][:2]
    )
    plot = Plot(Workings(drawing.work.page), _("The rows and the boundary"), x, y)

    plot.shade(_FROM_A_CELL, *drawing.shade, round(SHADE_LINES / COVERED_SHARE))
    plot.chart.series[-1].tx = SeriesLabel(strRef=_linked_text(book, drawing.shade_name))
    for level, name, colour in ((1, _("Margin f(x) = +1"), look.BLUE), (-1, _("Margin f(x) = −1"), look.ORANGE)):
        plot.line(name, *drawing.contours[level], colour, 1, "sysDash")
    plot.line(_("Boundary f(x) = 0"), *drawing.contours[0], look.INK, 2)
    plot.chart.series[-1].spPr.ln.cap = "rnd"  # so that its pieces join
    for sign, colour, shape in ((1, look.BLUE, MARKERS[0]), (-1, look.ORANGE, MARKERS[1])):
        plot.dots(_FROM_A_CELL, *marks.classes[sign], colour, 7, shape)
        plot.chart.series[-1].tx = SeriesLabel(strRef=_linked_text(book, drawing.class_names[sign]))
    plot.line(_("○ Support vectors"), *marks.rings, look.INK, 0.9)
    plot.line("", *drawing.curve, look.GREY)
    plot.dots("", *marks.corners, look.INK, 6, "none")

    for axis, cell in zip((plot.chart.x_axis, plot.chart.y_axis), drawing.axis_titles, strict=True):
        look_of_title = axis.title.tx.rich
        look_of_title.p[0].r = []
        axis.title.tx, axis.title.txPr = Text(strRef=_linked_text(book, cell)), look_of_title
    return plot.chart


def _linked_text(book: Book, cell: Area) -> data.StrRef:
    """Return a chart's link to a cell of text. Previews show the copy of that text which it is given."""
    reference = data.StrRef(f=str(cell))

    def copy_text() -> None:
        reference.strCache = data.StrData(1, [data.StrVal(0, printable(book.read(cell).cells().item()))])

    book.after_calculating.append(copy_text)
    return reference

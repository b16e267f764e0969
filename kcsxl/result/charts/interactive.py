"""The charts that follow yellow cells: the trade of a cut-off, and an answer along one column."""

from typing import Any, NamedTuple

from kcsxl.columns import Column, Floats, Label
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot, by_category
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.xlsx.page import Book

_TITLE_AND_TICKS = 2.3
"""The height of a chart outside its plot, in cm."""


class SharedScale(NamedTuple):
    """What the charts of one answer have in common, so that their effects can be compared by eye.

    An axis cannot take its limits from cells. So each chart has an unseen series through the same two `ends`, and
    the spreadsheet then chooses the same limits for all of them, whatever case is typed.
    """

    caption: str
    number_format: str
    ends: Area
    from_zero: bool
    width: float
    height: float


def trade_off(
    workings: Workings, label: Label, alarms: Floats, caught: Floats, alarms_now: float, x: Area, y: Area
) -> Any:
    across = Axis.around(_("False alarms"), [0, max(alarms.max(), alarms_now, 5)], "#,##0", margin=0)
    up = Axis(_("Share of {label!q} caught", label=label), 0, 1, 0.1, "0%")
    plot = Plot(workings, _("Caught against false alarms"), across, up, 7.6, width=13.0, legend=False)
    plot.line(_("Cut-off"), alarms, caught, look.BLUE, 2)
    plot.dots(_("Your cut-off"), x, y, look.ORANGE, 10, "circle")
    plot.label_last_series("r")
    return plot.chart


def along_number(
    workings: Workings, title: str, column: Column, x: Area, y: Area, here: tuple[Area, Area], scale: SharedScale
) -> Any:
    points, shift = workings.page.book.read(x).numbers_only(), workings.page.book.day_shift
    across = (
        Axis.of_dates("", points, shift, 3)
        if column.kind == "date"
        else Axis.around("", points, column.number_format, margin=0, ticks=round(scale.width * 0.6))
    )
    up, height = Axis(scale.caption, number_format=scale.number_format), scale.height - _TITLE_AND_TICKS
    plot = Plot(workings, title, across, up, height, width=scale.width, legend=False, day_shift=shift)
    plot.chart.y_axis.scaling.min = 0 if scale.from_zero else None
    plot.line(column.name, x, y, look.BLUE)
    plot.dots(_("This case"), *here, look.ORANGE, 8, "circle")
    plot.unseen(x.part(range(2)), scale.ends)
    return plot.chart


def along_categories(book: Book, title: str, labels: Area, texts: list[str], heights: Area, scale: SharedScale) -> Any:
    """Return bars if the scale starts at zero. On any other they would mislead, so it has dots."""
    up, size = Axis(scale.caption, number_format=scale.number_format), (scale.width, scale.height)
    return by_category(book, title, up, labels, texts, heights, scale.ends, scale.from_zero, size)

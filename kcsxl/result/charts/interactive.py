"""The charts that follow yellow cells: the trade of a cut-off, and an answer along one column."""

from typing import Any

from kcsxl.columns import Column, Floats, Label
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot, linked_bars
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.xlsx.page import Book

WIDE, NARROW, _HEIGHT = 7.9, 5.9, 6.6
"""The sizes of a chart along one column, in cm."""


def trade_off(
    workings: Workings, label: Label, alarms: Floats, caught: Floats, alarms_now: float, x: Area, y: Area
) -> Any:
    across = Axis.around(_("False alarms on held-out rows"), [0, max(alarms.max(), alarms_now, 5)], "#,##0", margin=0)
    up = Axis(_("Share of {label!q} caught", label=label), 0, 1, 0.1, "0%")
    plot = Plot(
        workings, _("What a lower cut-off catches, and what it costs"), across, up, 7.6, width=13.0, legend=False
    )
    plot.line(_("Every cut-off"), alarms, caught, look.BLUE, 2)
    plot.dots(_("Your cut-off"), x, y, look.ORANGE, 10, "circle")
    plot.label_last_series("r")
    return plot.chart


def along_number(
    workings: Workings,
    column: Column,
    caption: str,
    x: Area,
    y: Area,
    here: tuple[Area, Area],
    number_format: str,
    width: float,
) -> Any:
    points, shift = workings.page.book.read(x).numbers_only(), workings.page.book.day_shift
    across = (
        Axis.of_dates("", points, shift, 3)
        if column.kind == "date"
        else Axis.around("", points, margin=0, ticks=round(width * 0.6))
    )
    up = Axis(caption, number_format=number_format)
    plot = Plot(workings, column.name, across, up, _HEIGHT - 2.3, width=width, legend=False, day_shift=shift)
    plot.chart.y_axis.scaling.min = 0 if "%" in number_format else None
    plot.line(column.name, x, y, look.BLUE)
    plot.dots(_("This case"), *here, look.ORANGE, 8, "circle")
    return plot.chart


def by_category(
    book: Book, name: str, caption: str, labels: Any, texts: list[str], heights: Area, number_format: str, width: float
) -> Any:
    chart = linked_bars(book, name, caption, labels, texts, heights, number_format, (width, _HEIGHT))
    chart.y_axis.scaling.min = 0 if "%" in number_format else None
    return chart

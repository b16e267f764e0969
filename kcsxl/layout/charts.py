"""Native charts. Every setting is written out, since the defaults differ between programs and workbooks."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from openpyxl.chart import BarChart, LineChart, ScatterChart
from openpyxl.chart import data_source as data
from openpyxl.chart.label import DataLabelList
from openpyxl.chart.layout import Layout, ManualLayout
from openpyxl.chart.legend import LegendEntry
from openpyxl.chart.marker import Marker
from openpyxl.chart.series import Series, SeriesLabel, XYSeries
from openpyxl.chart.shapes import GraphicalProperties
from openpyxl.chart.text import RichText, Text
from openpyxl.chart.title import Title
from openpyxl.drawing import text as drawn
from openpyxl.drawing.colors import ColorChoice
from openpyxl.drawing.line import LineProperties
from openpyxl.xml.constants import DRAWING_NS
from openpyxl.xml.functions import Element, SubElement

from kcsxl.columns import DAY_ZERO, excel_serial
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.xlsx.page import Book
from kcsxl.xlsx.styles import font_name

EMU_A_POINT = 12_700
POINTS_A_CM = 72 / 2.54
_DATE_STEPS = (1 / 24, 1 / 4, 1, 2, 7, 14, 31, 62, 92, 184)
"""The steps between the ticks of a date axis, in days.

Months count at their longest, so that no tick slips into the month before its own.
"""
_SHARE_FOR_A_TITLE, _LETTER_WIDTH = 0.8, 0.5
"""The share of a chart's width at which its title wraps, and the width of a letter as a share of its size."""
_MOST_SLANTED_LABELS, _LETTERS_A_CM = 7, 6
MARKERS = ("circle", "diamond", "square", "triangle")

Points = ArrayLike | Area
"""One coordinate of a series: cells for the chart to follow, or numbers, which are put on the hidden sheet."""


@dataclass(frozen=True)
class Axis:
    """An axis of a chart. Without a step, the spreadsheet chooses its limits."""

    title: str
    low: float = 0.0
    high: float = 0.0
    step: float = 0.0
    number_format: str = "General"

    @staticmethod
    def around(
        title: str, values: ArrayLike, number_format: str | NumberFormat = GENERAL, margin: float = 0.02, ticks: int = 9
    ) -> "Axis":
        """Return an axis with round limits that hold the values."""
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        width = high - low or abs(high) or 1.0
        spare = width / 2 if high == low else margin * width
        ticks = min(ticks, 6) if max(-low, high) >= 1e5 else ticks  # long labels would be turned on their side
        rough = (high - low + 2 * spare) / (ticks if number_format != look.DATE_FORMAT else 3)
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))
        ends = math.floor((low - spare) / step + 1e-9) * step, math.ceil((high + spare) / step - 1e-9) * step
        code = number_format if isinstance(number_format, str) else number_format.for_steps(step).code
        return Axis(title, float(f"{ends[0]:.12g}"), float(f"{ends[1]:.12g}"), step, code)

    @staticmethod
    def of_dates(title: str, values: np.ndarray, shift: int, ticks: int = 6) -> "Axis":
        """Return an axis with ticks on whole days, weeks, months or years.

        The values count from the workbook's own first day.
        """
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        years = 366 * math.ceil((high - low) / 366 / ticks)
        step = next((days for days in _DATE_STEPS if days * ticks >= high - low), years)
        start, shown = math.floor(low / min(step, 1)) * min(step, 1), "mm-dd hh:mm" if step < 1 else look.DATE_FORMAT
        if step > 30:
            months, day = min(step // 30, 12), DAY_ZERO + timedelta(days=low + shift)
            start = excel_serial(date(day.year, int((day.month - 1) // months * months) + 1, 1)) - shift
            shown = "yyyy" if months == 12 else "yyyy-mm"
        return Axis(title, start, start + step * max(math.ceil((high - start) / step), 1), step, shown)

    @property
    def span(self) -> float:
        return self.high - self.low

    def points(self, count: int) -> np.ndarray:
        return np.linspace(self.low, self.high, count)


class _Translucent(ColorChoice):
    def to_tree(self, *arguments: Any, **keywords: Any) -> Any:
        fill = Element(f"{{{DRAWING_NS}}}solidFill")
        SubElement(
            SubElement(fill, f"{{{DRAWING_NS}}}srgbClr", val=self.srgbClr), f"{{{DRAWING_NS}}}alpha", val="15000"
        )
        return fill


class _Scatter(ScatterChart):
    """A scatter chart that states its own calendar (1900 or 1904), which openpyxl does not write."""

    __elements__, __nested__ = ScatterChart.__elements__, ScatterChart.__nested__
    from_1904 = False

    def _write(self) -> Any:
        tree = super()._write()
        tree.insert(0, Element("date1904", val=str(int(self.from_1904))))
        return tree


class Plot:
    """A scatter chart with a plot area of known size, so that circles are round.

    Excel draws later series on top and LibreOffice earlier ones, so no series may depend on covering another.
    """

    WIDTH = 19.0
    PLOT_WIDTH = 11.0

    def __init__(
        self,
        workings: Workings,
        title: str,
        x: Axis,
        y: Axis,
        plot_height: float = 11.0,
        width: float = WIDTH,
        legend: bool = True,
        day_shift: int = 0,
    ) -> None:
        self.workings, self.x, self.y, self.plot_height = workings, x, y, plot_height
        self.plot_width, height = self.PLOT_WIDTH if legend else width - 3.0, plot_height + (3.0 if x.title else 2.3)
        self.chart = chart = _framed(_Scatter(scatterStyle="lineMarker"), title, width, height)
        chart.from_1904, chart.legend = bool(day_shift), chart.legend if legend else None
        for axis, scale, side in ((chart.x_axis, x, "b"), (chart.y_axis, y, "l")):
            _style_axis(axis, scale.title, side, scale.number_format)
            axis.crosses = "min"
            if scale.step:
                axis.scaling.min, axis.scaling.max, axis.majorUnit = scale.low, scale.high, scale.step
        chart.layout = _inner_layout(width, height, self.plot_width, plot_height)
        chart.plot_area.graphicalProperties = GraphicalProperties(noFill=True, ln=_line(look.GREY, 0.5))

    def line(self, name: str, x: Points, y: Points, colour: str, width: float = 1.5, dash: str = "solid") -> None:
        """Draw a line, which a NaN breaks. A series without a name stays out of the legend."""
        self._add(name, x, y, Marker("none"), _line(colour, width, dash))

    def shade(self, name: str, x: Points, y: Points, lines: int, colour: str = look.BLUE) -> None:
        """Draw a translucent shade from level lines, of which `lines` would fill the plot."""
        line = _line(colour, self.plot_height * POINTS_A_CM / lines)
        line.solidFill = _Translucent(srgbClr=colour)
        self._add(name, x, y, Marker("none"), line)

    def dots(self, name: str, x: Points, y: Points, colour: str, size: int = 6, shape: str = "circle") -> None:
        self._add(name, x, y, _marker(colour, size, shape), LineProperties(noFill=True))

    def unseen(self, x: Points, y: Points) -> None:
        """Add points that are not drawn, but that an axis without limits makes room for."""
        self._add("", x, y, Marker("none"), LineProperties(noFill=True))

    def rings(self, name: str, x: ArrayLike, y: ArrayLike, radius: float = 0.2) -> None:
        """Draw a ring round each point, as a line, because LibreOffice fills hollow markers. The radius is in cm."""
        turn = np.append(np.linspace(0, 2 * np.pi, 21), np.nan)
        across = np.add.outer(x, np.cos(turn) * radius * self.x.span / self.plot_width)
        up = np.add.outer(y, np.sin(turn) * radius * self.y.span / self.plot_height)
        self.line(name, across.ravel(), up.ravel(), look.INK, 0.9)

    def label(self, text: str, x: float, y: float) -> None:
        """Write words at a point."""
        self._add(text, [x], [y], Marker("none"), LineProperties(noFill=True))
        self.label_last_series("ctr")

    def label_last_series(self, position: str) -> None:
        """Show the last series' name at its points, instead of in the legend."""
        series, hidden = self.chart.series[-1], ("LegendKey", "Val", "CatName", "Percent", "BubbleSize")
        flags = {f"show{name}": False for name in hidden}
        series.dLbls = DataLabelList(dLblPos=position, showSerName=True, txPr=_text_style(10, bold=True), **flags)
        self._leave_out_of_legend(series.idx)

    def _leave_out_of_legend(self, index: int) -> None:
        if legend := self.chart.legend:
            legend.legendEntry = [*legend.legendEntry, LegendEntry(index, delete=True)]

    def _link(self, caption: str, points: Points) -> data.NumRef:
        if isinstance(points, Area):
            return linked_numbers(self.workings.page.book, points)
        return _numbers(self.workings, caption, points)

    def _add(self, name: str, x: Points, y: Points, marker: Marker, line: LineProperties) -> None:
        if not isinstance(x, Area) and not np.size(x):
            return
        index, label = len(self.chart.series), SeriesLabel(v=printable(name) or " ")
        series = XYSeries(
            idx=index, order=index, tx=label, spPr=GraphicalProperties(ln=line), marker=marker, smooth=False
        )
        series.xVal = data.AxDataSource(numRef=self._link(f"{name} x", x))
        series.yVal = data.NumDataSource(numRef=self._link(f"{name} y", y))
        self.chart.series.append(series)
        if not name:
            self._leave_out_of_legend(index)


def bars(
    workings: Workings,
    title: str,
    axis_titles: tuple[str, str],
    labels: Sequence[str],
    series: Sequence[tuple[str, ArrayLike, str]],
    number_format: str = "General",
    sideways: bool = False,
) -> BarChart:
    """Return a bar chart. `series` holds a name, values and a colour for each set of bars."""
    size = Plot.WIDTH, 2.8 + 0.5 * len(labels) if sideways else 9.0
    linked = [(name, _numbers(workings, name, values), colour) for name, values, colour in series]
    chart = _bars(title, axis_titles, workings.column(title, labels), labels, linked, number_format, sideways, size)
    heights = np.concatenate([np.ravel(values) for _name, values, _colour in series])
    chart.y_axis.scaling.min = None if (heights < 0).any() else 0  # left alone, a spreadsheet may start above zero
    return chart


def by_category(
    book: Book,
    title: str,
    up: Axis,
    cells: Area,
    labels: Sequence[str],
    heights: Area,
    unseen: Area,
    as_bars: bool,
    size: tuple[float, float],
) -> Any:
    """Return bars from zero, or else dots, that follow cells on a sheet. The axis makes room for `unseen` values."""
    series = [(up.title, linked_numbers(book, heights), look.BLUE), (" ", linked_numbers(book, unseen), look.BLUE)]
    chart = _bars(title, ("", up.title), cells, labels, series, up.number_format, False, size)
    shown, hidden = chart.series
    no_line = LineProperties(noFill=True)
    hidden.spPr = GraphicalProperties(noFill=True, ln=no_line)
    if as_bars:
        chart.overlap, chart.y_axis.scaling.min = 100, 0
    else:
        axes, chart = (chart.x_axis, chart.y_axis), _framed(LineChart(), title, *size)
        (chart.x_axis, chart.y_axis), chart.series = axes, [shown, hidden]
        shown.spPr, shown.marker = GraphicalProperties(ln=no_line), _marker(look.BLUE, 7, "circle")
        shown.smooth, hidden.smooth, hidden.marker = False, False, Marker("none")
    chart.legend, chart.x_axis.tickLblSkip = None, 1
    if len(labels) > _MOST_SLANTED_LABELS:
        chart.x_axis.txPr.bodyPr = drawn.RichTextProperties(rot=-5_400_000, vert="horz")
    elif len(labels) * max(map(look.text_width, labels)) <= _LETTERS_A_CM * (size[0] - 3.0):
        chart.layout = _inner_layout(*size, size[0] - 3.0, size[1] - 2.3)  # that of a `Plot` beside it
    return chart


def _inner_layout(width: float, height: float, plot_width: float, plot_height: float) -> Layout:
    """Return the place of a plot area within its chart, from their sizes in cm."""
    across, down = {"x": 2.2 / width, "w": plot_width / width}, {"y": 1.3 / height, "h": plot_height / height}
    return Layout(ManualLayout("inner", "edge", "edge", **across, **down))


def _bars(
    title: str,
    axis_titles: tuple[str, str],
    cells: Area,
    labels: Sequence[str],
    series: Sequence[tuple[str, data.NumRef, str]],
    number_format: str,
    sideways: bool,
    size: tuple[float, float],
) -> BarChart:
    chart = BarChart(barDir="bar" if sideways else "col", grouping="clustered", gapWidth=40, overlap=0)
    _framed(chart, title, *size)
    _style_axis(chart.x_axis, axis_titles[0], "l" if sideways else "b", "General")
    _style_axis(chart.y_axis, axis_titles[1], "b" if sideways else "l", number_format)
    chart.y_axis.crossBetween = "between"
    if sideways:
        chart.x_axis.scaling.orientation, chart.y_axis.crosses, chart.y_axis.tickLblPos = "maxMin", "max", "nextTo"
    if len(series) == 1:
        chart.legend = None
    cache = data.StrData(len(labels), [data.StrVal(index, printable(label)) for index, label in enumerate(labels)])
    categories = data.AxDataSource(strRef=data.StrRef(f=str(cells), strCache=cache))
    for index, (name, values, colour) in enumerate(series):
        label, fill = SeriesLabel(v=printable(name)), GraphicalProperties(solidFill=colour)
        entry = Series(idx=index, order=index, tx=label, spPr=fill, cat=categories)
        entry.val, entry.invertIfNegative = data.NumDataSource(numRef=values), False
        chart.series.append(entry)
    return chart


def retitled(chart: Any, title: str, height: float) -> Any:
    """Return a chart with another title, and so many centimetres high."""
    chart.title, chart.height = _heading(title, chart.width), height
    if chart.layout:
        chart.layout.manualLayout.y, chart.layout.manualLayout.h = 1.1 / height, 1 - 2.7 / height
    return chart


def printable(text: str, limit: int = 70) -> str:
    text = re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _numbers(workings: Workings, caption: str, values: ArrayLike) -> data.NumRef:
    """Put values on the hidden sheet, to the precision that a chart can show."""
    shown = np.asarray(values, float)
    known = shown[~np.isnan(shown)]
    if len(known) and np.ptp(known) > 1e-200:
        shown = np.round(shown, 5 - math.floor(math.log10(np.ptp(known))))
    return linked_numbers(workings.page.book, workings.column(caption, shown))


def linked_numbers(book: Book, area: Area) -> data.NumRef:
    """Return a chart's link to a column of cells. Previews draw from the copy of their values that it is given."""
    reference = data.NumRef(f=str(area))

    def copy_values() -> None:
        values = book.read(area).numbers_only().ravel().tolist()
        points = [data.NumVal(idx=index, v=repr(value)) for index, value in enumerate(values) if value == value]
        reference.numCache = data.NumData(formatCode="General", ptCount=len(values), pt=points)

    book.after_calculating.append(copy_values)
    return reference


def _marker(colour: str, size: int, shape: str) -> Marker:
    return Marker(shape, size, GraphicalProperties(solidFill=colour, ln=_line(colour, 0.25)))


def _framed(chart: Any, title: str, width: float, height: float) -> Any:
    chart.title, chart.width, chart.height = _heading(title, width), width, height
    chart.varyColors = chart.roundedCorners = chart.visible_cells_only = False
    chart.display_blanks = "gap"
    chart.graphical_properties = GraphicalProperties(solidFill="FFFFFF", ln=_line(look.LINE, 0.75))
    chart.legend.position, chart.legend.overlay, chart.legend.txPr = "r", False, _text_style(9)
    return chart


def _style_axis(axis: Any, title: str, side: str, number_format: str) -> None:
    axis.title = _title(title, 9, upright=side != "l") if title else None
    axis.axPos, axis.delete, axis.majorGridlines, axis.tickLblPos = side, False, None, "low"
    axis.majorTickMark, axis.minorTickMark, axis.txPr = "out", "none", _text_style(9)
    axis.numFmt = data.NumFmt(number_format, False)
    axis.graphicalProperties = GraphicalProperties(ln=_line(look.GREY, 0.5))


def _line(colour: str, width: float, dash: str = "solid") -> LineProperties:
    return LineProperties(w=round(width * EMU_A_POINT), cap="flat", solidFill=colour, prstDash=dash)


def _font(size: int, bold: bool = False) -> drawn.CharacterProperties:
    face = drawn.Font(font_name())
    return drawn.CharacterProperties(sz=100 * size, b=bold, solidFill=look.INK, latin=face, ea=face)


def _text_style(size: int, bold: bool = False) -> RichText:
    return RichText(p=[drawn.Paragraph(drawn.ParagraphProperties(defRPr=_font(size, bold)), _font(size), r=[])])


def _heading(text: str, width: float) -> Title:
    """Return a chart's title, made smaller and then shorter until it fits one line. A second would cover the plot."""
    room = _SHARE_FOR_A_TITLE * width * POINTS_A_CM / _LETTER_WIDTH
    size = max(min(12 if width > 10 else 10, int(room / max(look.text_width(text), 1))), 9)
    while look.text_width(text) * size > room:
        text = text[:-2] + "…"
    return _title(text, size, bold=True)


def _title(text: str, size: int, bold: bool = False, upright: bool = True) -> Title:
    run = drawn.RegularTextRun(_font(size, bold), printable(text, 90))
    body = drawn.RichTextProperties(rot=0 if upright else -5_400_000, vert="horz")
    return Title(
        Text(rich=RichText(body, p=[drawn.Paragraph(drawn.ParagraphProperties(defRPr=_font(size, bold)), r=[run])])),
        overlay=False,
    )

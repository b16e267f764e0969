"""Native charts. Every setting is written out, since the defaults differ between programs and workbooks."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from openpyxl.chart import BarChart, ScatterChart
from openpyxl.chart import data_source as data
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

from kcsxl.report import look
from kcsxl.report.workings import Workings
from kcsxl.xlsx.address import Area

EMU_A_POINT = 12_700
POINTS_A_CM = 72 / 2.54
MARKERS = ("circle", "diamond", "square", "triangle")

Linked = tuple[Area, list[float]]
"""Cells, and the values that they hold now."""


@dataclass(frozen=True)
class Axis:
    """Without a step, the spreadsheet chooses the limits."""

    title: str
    low: float = 0.0
    high: float = 0.0
    step: float = 0.0
    number_format: str = "General"

    @staticmethod
    def around(title: str, values: ArrayLike, number_format: str = "General", margin: float = 0.02) -> "Axis":
        """Round limits that hold the values."""
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        width = high - low or abs(high) or 1.0
        spare = width / 2 if high == low else margin * width
        rough = (high - low + 2 * spare) / (9 if number_format != look.DATE_FORMAT else 3)
        power = 10 ** math.floor(math.log10(rough))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough * (1 - 1e-9))
        ends = math.floor((low - spare) / step + 1e-9) * step, math.ceil((high + spare) / step - 1e-9) * step
        return Axis(title, float(f"{ends[0]:.12g}"), float(f"{ends[1]:.12g}"), step, number_format)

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


class Plot:
    """A scatter chart with a plot area of known size, so that circles are round.

    Excel draws later series on top and LibreOffice earlier ones, so no series may depend on covering another.
    """

    WIDTH = 19.0
    PLOT_WIDTH = 11.0

    def __init__(self, workings: Workings, title: str, x: Axis, y: Axis, plot_height: float = 11.0) -> None:
        self.workings, self.x, self.y, self.plot_height = workings, x, y, plot_height
        self.chart = chart = _framed(ScatterChart(scatterStyle="lineMarker"), title, self.WIDTH, plot_height + 3.0)
        for axis, scale, side in ((chart.x_axis, x, "b"), (chart.y_axis, y, "l")):
            _dress_axis(axis, scale.title, side, scale.number_format)
            axis.crosses = "min"
            if scale.step:
                axis.scaling.min, axis.scaling.max, axis.majorUnit = scale.low, scale.high, scale.step
        across = {"x": 2.2 / self.WIDTH, "w": self.PLOT_WIDTH / self.WIDTH}
        down = {"y": 1.3 / chart.height, "h": plot_height / chart.height}
        chart.layout = Layout(ManualLayout("inner", "edge", "edge", **across, **down))
        chart.plot_area.graphicalProperties = GraphicalProperties(noFill=True, ln=_line(look.GREY, 0.5))

    def line(self, name: str, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.5, dash: str = "solid") -> None:
        """A NaN breaks the line. A series without a name stays out of the legend."""
        self._add(name, x, y, Marker("none"), _line(colour, width, dash))

    def wash(self, name: str, x: ArrayLike, y: ArrayLike, lines: int) -> None:
        """Level lines, of which `lines` would fill the plot, as a translucent shade."""
        line = _line(look.BLUE, self.plot_height * POINTS_A_CM / lines)
        line.solidFill = _Translucent(srgbClr=look.BLUE)
        self._add(name, x, y, Marker("none"), line)

    def dots(self, name: str, x: ArrayLike, y: ArrayLike, colour: str, size: int = 6, shape: str = "circle") -> None:
        self._add(name, x, y, _marker(colour, size, shape), LineProperties(noFill=True))

    def rings(self, name: str, x: ArrayLike, y: ArrayLike, radius: float = 0.2) -> None:
        """Drawn as lines, because LibreOffice fills hollow markers. The radius is in cm."""
        turn = np.append(np.linspace(0, 2 * np.pi, 21), np.nan)
        across = np.add.outer(x, np.cos(turn) * radius * self.x.span / self.PLOT_WIDTH)
        up = np.add.outer(y, np.sin(turn) * radius * self.y.span / self.plot_height)
        self.line(name, across.ravel(), up.ravel(), look.INK, 0.9)

    def linked_line(self, name: str, x: Linked, y: Linked, colour: str, dash: str = "solid") -> None:
        """A line that follows cells which are already on a sheet."""
        self._series(name, _reference(*x), _reference(*y), Marker("none"), _line(colour, 1.5, dash))

    def linked_dots(self, name: str, x: Linked, y: Linked, colour: str, size: int, shape: str) -> None:
        self._series(name, _reference(*x), _reference(*y), _marker(colour, size, shape), LineProperties(noFill=True))

    def _add(self, name: str, x: ArrayLike, y: ArrayLike, marker: Marker, line: LineProperties) -> None:
        if np.size(x):
            self._series(
                name, _numbers(self.workings, f"{name} x", x), _numbers(self.workings, f"{name} y", y), marker, line
            )

    def _series(self, name: str, x: data.NumRef, y: data.NumRef, marker: Marker, line: LineProperties) -> None:
        index, label = len(self.chart.series), SeriesLabel(v=printable(name) or " ")
        series = XYSeries(
            idx=index, order=index, tx=label, spPr=GraphicalProperties(ln=line), marker=marker, smooth=False
        )
        series.xVal, series.yVal = data.AxDataSource(numRef=x), data.NumDataSource(numRef=y)
        self.chart.series.append(series)
        if not name:
            self.chart.legend.legendEntry = [*self.chart.legend.legendEntry, LegendEntry(index, delete=True)]


def bars(
    workings: Workings,
    title: str,
    axis_titles: tuple[str, str],
    labels: Sequence[str],
    series: Sequence[tuple[str, ArrayLike, str]],
    number_format: str = "General",
    sideways: bool = False,
) -> BarChart:
    """`series` holds a name, values and a colour for each set of bars."""
    chart = BarChart(barDir="bar" if sideways else "col", grouping="clustered", gapWidth=40, overlap=0)
    _framed(chart, title, Plot.WIDTH, 3.5 + 0.55 * len(labels) if sideways else 10.0)
    _dress_axis(chart.x_axis, axis_titles[0], "l" if sideways else "b", "General")
    _dress_axis(chart.y_axis, axis_titles[1], "b" if sideways else "l", number_format)
    chart.y_axis.crossBetween = "between"
    if sideways:
        chart.x_axis.scaling.orientation, chart.y_axis.crosses, chart.y_axis.tickLblPos = "maxMin", "max", "nextTo"
    if len(series) == 1:
        chart.legend = None
    cache = data.StrData(len(labels), [data.StrVal(index, printable(label)) for index, label in enumerate(labels)])
    categories = data.AxDataSource(strRef=data.StrRef(f=str(workings.column(title, labels)), strCache=cache))
    for index, (name, values, colour) in enumerate(series):
        entry = Series(
            idx=index,
            order=index,
            tx=SeriesLabel(v=printable(name)),
            spPr=GraphicalProperties(solidFill=colour),
            cat=categories,
        )
        entry.val, entry.invertIfNegative = data.NumDataSource(numRef=_numbers(workings, name, values)), False
        chart.series.append(entry)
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
    return _reference(workings.column(caption, shown), shown.tolist())


def _reference(area: Area, values: list[float]) -> data.NumRef:
    """With the copy of the values that previews draw from."""
    points = [data.NumVal(idx=index, v=repr(value)) for index, value in enumerate(values) if value == value]
    return data.NumRef(f=str(area), numCache=data.NumData(formatCode="General", ptCount=len(values), pt=points))


def _marker(colour: str, size: int, shape: str) -> Marker:
    return Marker(shape, size, GraphicalProperties(solidFill=colour, ln=_line(colour, 0.25)))


def _framed(chart: Any, title: str, width: float, height: float) -> Any:
    chart.title, chart.width, chart.height = _title(title, 12, bold=True), width, height
    chart.varyColors = chart.roundedCorners = chart.visible_cells_only = False
    chart.display_blanks = "gap"
    chart.graphical_properties = GraphicalProperties(solidFill="FFFFFF", ln=_line(look.LINE, 0.75))
    chart.legend.position, chart.legend.overlay, chart.legend.txPr = "r", False, _text_style(9)
    return chart


def _dress_axis(axis: Any, title: str, side: str, number_format: str) -> None:
    axis.title = _title(title, 10, upright=side != "l") if title else None
    axis.axPos, axis.delete, axis.majorGridlines, axis.tickLblPos = side, False, None, "low"
    axis.majorTickMark, axis.minorTickMark, axis.txPr = "out", "none", _text_style(9)
    axis.numFmt = data.NumFmt(number_format, False)
    axis.graphicalProperties = GraphicalProperties(ln=_line(look.GREY, 0.5))


def _line(colour: str, width: float, dash: str = "solid") -> LineProperties:
    return LineProperties(w=round(width * EMU_A_POINT), cap="flat", solidFill=colour, prstDash=dash)


def _font(size: int, bold: bool = False) -> drawn.CharacterProperties:
    return drawn.CharacterProperties(sz=100 * size, b=bold, solidFill=look.INK, latin=drawn.Font("Calibri"))


def _text_style(size: int) -> RichText:
    return RichText(p=[drawn.Paragraph(drawn.ParagraphProperties(defRPr=_font(size)), _font(size), r=[])])


def _title(text: str, size: int, bold: bool = False, upright: bool = True) -> Title:
    run = drawn.RegularTextRun(_font(size, bold), printable(text, 90))
    body = drawn.RichTextProperties(rot=0 if upright else -5_400_000, vert="horz")
    return Title(
        Text(rich=RichText(body, p=[drawn.Paragraph(drawn.ParagraphProperties(defRPr=_font(size, bold)), r=[run])])),
        overlay=False,
    )

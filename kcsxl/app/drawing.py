"""A chart of the workbook as shapes for a page, so that both show the same picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from openpyxl.drawing.colors import ColorChoice

from kcsxl.columns import DAY_ZERO, Floats
from kcsxl.layout.charts import EMU_A_POINT, POINTS_A_CM, Axis
from kcsxl.layout.workings import Workings
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.xlsx.page import Book

_WIDTH, _HEIGHT_OF_BARS = 380.0, 230.0
"""The size of the plotting area, in pixels."""
_MARKERS = {
    "circle": "m-{r},0a{r},{r} 0 1,0 {d},0a{r},{r} 0 1,0 -{d},0",
    "diamond": "m-{r},0l{r},-{r} {r},{r} -{r},{r}z",
    "square": "m-{r},-{r}h{d}v{d}h-{d}z",
    "triangle": "m0,-{r}l{r},{d}h-{d}z",
}
_DATE_FORMATS = {"yyyy": "%Y", "yyyy-mm": "%Y-%m", "yyyy-mm-dd": "%Y-%m-%d", "mm-dd hh:mm": "%m-%d %H:%M"}


class Shape(NamedTuple):
    """One series, as an SVG path. One with no name stays out of the legend."""

    name: str
    path: str
    sample: str
    """The path of its entry in the legend, about the origin."""
    colour: str
    line_width: float = 0.0
    """It is 0 for a shape that is filled."""
    is_dashed: bool = False
    is_shade: bool = False


@dataclass(frozen=True)
class Drawing:
    title: str
    x_title: str
    y_title: str
    width: float
    height: float
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    shapes: list[Shape] = field(default_factory=list)
    labels: list[tuple[float, float, str]] = field(default_factory=list)


def drawing_of(make_chart: Callable[[Workings], Any]) -> Drawing:
    """Return the drawing of the chart that a function makes, which is given a spare sheet for its numbers."""
    book = Book()
    chart = make_chart(Workings(book.page("Numbers")))
    for copy_numbers_into_the_chart in book.after_calculating:
        copy_numbers_into_the_chart()
    return _bars(chart) if chart.tagname == "barChart" else _scatter(chart)


def _scatter(chart: Any) -> Drawing:
    x, y, layout = _axis(chart.x_axis), _axis(chart.y_axis), chart.layout.manualLayout
    pixels_a_cm = _WIDTH / (layout.w * chart.width)
    height, pixels_a_point = pixels_a_cm * layout.h * chart.height, pixels_a_cm / POINTS_A_CM
    y_ticks = [(height - place, text) for place, text in _ticks(y, height)]
    drawing = Drawing(_words(chart.title), x.title, y.title, _WIDTH, height, _ticks(x, _WIDTH), y_ticks)
    for series in chart.series:
        across = (_numbers(series.xVal) - x.low) / x.span * _WIDTH
        down = (y.high - _numbers(series.yVal)) / y.span * height
        name, line, marker = series.tx.v.strip(), series.spPr.ln, series.marker
        if series.dLbls:
            drawing.labels.append((float(across[0]), float(down[0]), name))
        elif marker.symbol:
            radius = round(marker.size * pixels_a_point * (0.6 if marker.symbol == "diamond" else 0.48), 1)
            dot = _MARKERS[marker.symbol].format(r=radius, d=2 * radius)
            path = "".join(f"M{a:.1f},{b:.1f}{dot}" for a, b in zip(across, down, strict=True) if math.isfinite(a + b))
            drawing.shapes.append(Shape(name, path, f"M0,0{dot}", _colour(marker.spPr)))
        else:
            is_shade, width = type(line.solidFill) is not ColorChoice, line.w / EMU_A_POINT * pixels_a_point
            width *= 1.3 if is_shade else 1  # the lines of a shade must overlap, or hairlines would show between them
            sample = "" if name.startswith("○") else "M-9,0h18"
            path, is_dashed = _broken_line(across, down), line.prstDash == "dash"
            drawing.shapes.append(Shape(name, path, sample, _colour(line), width, is_dashed, is_shade))
    return drawing


def _bars(chart: Any) -> Drawing:
    heights = [_numbers(series.val) for series in chart.series]
    captions = [point.v for point in chart.series[0].cat.strRef.strCache.pt]
    y = Axis.around("", [0, *np.concatenate(heights)], chart.y_axis.numFmt.formatCode, margin=0, ticks=6)
    slot, every = _WIDTH / len(captions), math.ceil(len(captions) / 10)
    x_ticks = [((index + 0.5) * slot, caption) for index, caption in enumerate(captions)][::every]
    y_ticks = [(_HEIGHT_OF_BARS - place, text) for place, text in _ticks(y, _HEIGHT_OF_BARS)]
    title, x_title, y_title = map(_words, (chart.title, chart.x_axis.title, chart.y_axis.title))
    drawing, width = (
        Drawing(title, x_title, y_title, _WIDTH, _HEIGHT_OF_BARS, x_ticks, y_ticks),
        0.8 * slot / len(heights),
    )
    for place, (series, values) in enumerate(zip(chart.series, heights, strict=True)):
        path = "".join(
            f"M{(index + 0.1) * slot + place * width:.1f},{_HEIGHT_OF_BARS}v-{tall:.1f}h{width:.1f}v{tall:.1f}z"
            for index, tall in enumerate(values / y.high * _HEIGHT_OF_BARS)
        )
        drawing.shapes.append(Shape(series.tx.v, path, "M-5,-5h10v10h-10z", _colour(series.spPr)))
    return drawing


def _axis(axis: Any) -> Axis:
    return Axis(_words(axis.title), axis.scaling.min, axis.scaling.max, axis.majorUnit, axis.numFmt.formatCode)


def _ticks(axis: Axis, length: float) -> list[tuple[float, str]]:
    """Return the place and the caption of each tick. Where the captions would collide, only some are kept."""
    values = axis.low + axis.step * np.arange(int(axis.span / axis.step + 1e-6) + 1)
    ticks = [((value - axis.low) / axis.span * length, _caption(value, axis)) for value in values.tolist()]
    needed = 8 * max(len(text) for _place, text in ticks) + 6 if length == _WIDTH else 18
    return ticks[:: math.ceil(needed / (length * axis.step / axis.span))]


def _caption(value: float, axis: Axis) -> str:
    if axis.number_format in _DATE_FORMATS:
        return (DAY_ZERO + timedelta(days=value)).strftime(_DATE_FORMATS[axis.number_format])
    if (own := NumberFormat.parse(axis.number_format)) != GENERAL:
        return own.text(value)
    if axis.number_format.endswith("%"):
        return f"{value:.0%}"
    if axis.number_format != "General":
        return ""
    return "0" if abs(value) < axis.step / 1e6 else f"{value:,.10g}" if abs(value) >= 1e4 else f"{value:.10g}"


def _broken_line(across: Floats, down: Floats) -> str:
    """Return the path through some points, which a NaN breaks."""
    known = np.isfinite(across + down)
    starts = known & ~np.append(False, known[:-1])
    return "".join(
        f"{'M' if starts[index] else 'L'}{across[index]:.1f},{down[index]:.1f}" for index in np.flatnonzero(known)
    )


def _numbers(source: Any) -> Floats:
    cache = source.numRef.numCache
    values = np.full(cache.ptCount, np.nan)
    values[[point.idx for point in cache.pt]] = [float(point.v) for point in cache.pt]
    return values


def _words(title: Any) -> str:
    return title.tx.rich.p[0].r[0].t if title else ""


def _colour(filled: Any) -> str:
    colour = filled.solidFill.srgbClr
    return f"#{getattr(colour, 'val', colour)}"

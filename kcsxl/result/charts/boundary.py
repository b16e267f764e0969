"""A model drawn over its features, in the user's units: a curve for one feature, and a map for two."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats, label_key, label_text
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.contours import Surface
from kcsxl.model.features import Feature
from kcsxl.model.heads import Head
from kcsxl.number_format import GENERAL
from kcsxl.result import words
from kcsxl.result.charts.training_rows import CROWDED, PlottedRows, class_colour, draw_rows
from kcsxl.result.findings import Findings

_MOST_REGIONS = 60
"""Each region takes three of the 255 series that a chart can have."""
_INTRICATE = 3000
"""The count of stored rows from which a boundary needs a finer grid and a thinner line, and has no room for margins."""
_DEGREES = re.compile(r"\blat(?:itude)?\b|緯|breite")
_NORTH = re.compile(rf"{_DEGREES.pattern}|\bnorth(?:ing)?\b|南北|北")
_EAST = re.compile(r"\b(?:lon|lng|long|longitude|east|easting)\b|経度|東|länge")


def curve(workings: Workings, findings: Findings, rows: PlottedRows) -> Any:
    """Return the chart of f(x) along a model's only feature."""
    model, head, places = findings.model, findings.head, findings.answers.stored[:, 0]
    x = _feature_axis(model.encoding.features[0], places)
    across = x.points(241)
    answers = model.answer_stored(across[:, None])
    inside = (across >= np.nanmin(places)) & (across <= np.nanmax(places))
    caption, margins = ("f(x)", [-1.0, 1.0]) if head.classes else (model.target, [])
    y = Axis.around(
        caption,
        [*rows.heights, *answers.f[inside].ravel(), *margins],
        GENERAL if head.classes else findings.target_axis_format,
    )
    plot = Plot(workings, words.model_line(findings.fit), x, y, 8.0)
    if rows.has_margins:
        plot.line(_("Margin f(x) = +1"), [x.low, x.high], [1, 1], look.BLUE, 1, "dash")
        plot.line(_("Margin f(x) = −1"), [x.low, x.high], [-1, -1], look.ORANGE, 1, "dash")
    if head.classes:
        plot.line(_("Boundary f(x) = 0"), [x.low, x.high], [0, 0], look.GREY, 1)
    shown = np.where(answers.covered[:, None] & (answers.f >= y.low) & (answers.f <= y.high), answers.f, np.nan)
    for index in np.flatnonzero(~np.isnan(shown).all(axis=0)).tolist():
        if head.has_one_machine:
            plot.line("f(x)", across, shown[:, index], look.INK, 2)
        else:
            plot.line("", across, shown[:, index], class_colour(head, index), 1.25)
    draw_rows(plot, findings, rows, places, rows.heights)
    return plot.chart


def region_map(workings: Workings, findings: Findings, rows: PlottedRows) -> Any:
    """Return the chart of where each class is the answer, over a model's two features."""
    model, head, features = findings.model, findings.head, findings.model.encoding.features
    north_first = bool(_NORTH.search(label_key(features[0].name)) and _EAST.search(label_key(features[1].name)))
    order = slice(None, None, -1 if north_first else 1)
    points = findings.answers.stored[:, order]
    x, y, height = _map_axes(features[order], points)
    title = _("Where each answer is given") if findings.held_out else words.model_line(findings.fit)
    plot, intricate, level = Plot(workings, title, x, y, height), len(model.rows) >= _INTRICATE, head.boundary

    detail = 241 if intricate else 121
    surface = Surface.of(model, *[x.points(detail), y.points(detail)][order])
    surface = surface.turned() if north_first else surface
    if head.has_one_machine:
        label = label_text(head.classes[1])[:20]
        plot.shade(f"f(x) > {level:.2g}: {label}", *_xy(surface.hatching(level)), detail - 1)
    else:
        surface = surface.by_lead(head.decision)
        _draw_regions(plot, head, surface)
    if rows.has_margins and not intricate and not level:
        plot.line(_("Margin f(x) = +1"), *_xy(surface.contour(1.0)), look.BLUE, 1, "dash")
        plot.line(_("Margin f(x) = −1"), *_xy(surface.contour(-1.0)), look.ORANGE, 1, "dash")
    boundary, weight = _xy(surface.contour(level)), 2 if head.has_one_machine and not intricate else 0.75
    name = _("Boundary f(x) = {level:.2g}", level=level) if head.has_one_machine else _("Boundary")
    plot.line(name, *boundary, look.INK, weight)
    draw_rows(plot, findings, rows, *_xy(points))
    if findings.fit.trained_on.sum() > CROWDED:
        plot.line("", *boundary, look.INK, weight)  # again, to lie on top of the rows in Excel too
    return plot.chart


def _feature_axis(feature: Feature, values: Floats) -> Axis:
    return Axis.around(feature.name, values, look.DATE_FORMAT if feature.kind == "date" else feature.number_format)


def _map_axes(features: tuple[Feature, ...], points: Floats) -> tuple[Axis, Axis, float]:
    """Return the two axes and the plot's height. East and north are to scale, and so are any columns of like spread."""
    x, y = (_feature_axis(feature, values) for feature, values in zip(features, points.T, strict=True))
    across, up = (label_key(feature.name) for feature in features)
    if _EAST.search(across) and _NORTH.search(up):
        in_degrees = _DEGREES.search(up) and np.nanmax(np.abs(points[:, 1])) <= 90
        return _to_scale(x, y, math.cos(math.radians(np.nanmean(points[:, 1]))) if in_degrees else 1.0)
    if x.step == y.step and max(x.span, y.span) <= 1.5 * min(x.span, y.span):
        x, y = replace(x, high=x.low + max(x.span, y.span)), replace(y, high=y.low + max(x.span, y.span))
    return x, y, Plot.PLOT_WIDTH


def _to_scale(x: Axis, y: Axis, narrowing: float) -> tuple[Axis, Axis, float]:
    """Return the axes and the plot height of a map that is true to scale.

    A degree east is shorter than a degree north by this `narrowing`.
    """
    while y.span > 1.1 * x.span * narrowing:
        x = replace(x, low=x.low - x.step, high=x.high + x.step)
    while y.span < 0.4 * x.span * narrowing:
        y = replace(y, low=y.low - y.step, high=y.high + y.step)
    x, y = (replace(axis, step=axis.step * math.ceil(axis.span / axis.step / 10)) for axis in (x, y))
    return x, y, Plot.PLOT_WIDTH * y.span / (x.span * narrowing)


def _draw_regions(plot: Plot, head: Head, surface: Surface) -> None:
    """Shade each class, and name it where its region is thickest."""
    from scipy.ndimage import distance_transform_edt

    for index, label in enumerate(head.classes[:_MOST_REGIONS]):
        depth = distance_transform_edt(np.pad((surface.heights[index] > 0) & surface.covered, 1))[1:-1, 1:-1]
        if depth.any():
            row, column = np.unravel_index(depth.argmax(), depth.shape)
            plot.label(label_text(label)[:20], float(surface.x[column]), float(surface.y[row]))
            plot.shade("", *_xy(surface.hatching(layer=index)), len(surface.y) - 1, class_colour(head, index))


def _xy(points: Floats) -> tuple[Floats, Floats]:
    return points[:, 0], points[:, 1]

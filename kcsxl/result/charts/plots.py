"""The charts of a fit. Points are in the user's units."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, label_key, label_text
from kcsxl.layout import look
from kcsxl.layout.charts import MARKERS, Axis, Plot, bars
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.contours import Surface
from kcsxl.model.features import Feature
from kcsxl.result import words
from kcsxl.result.charts.forecast import over_time
from kcsxl.result.findings import Findings
from kcsxl.svm.kernels import Gaussian, RadialKernel
from kcsxl.training.metrics import ClassificationMetrics, Metrics

MOST_POINTS = 3000
_MOST_RINGS = 120
_CROWDED = 600
_LEGEND_CLASSES = 14
_MOST_REGIONS = 60
"""Each takes three of the 255 series that a chart can have."""
_DEGREES = re.compile(r"\blat(?:itude)?\b|緯|breite")
_NORTH = re.compile(rf"{_DEGREES.pattern}|\bnorth(?:ing)?\b|南北|北")
_EAST = re.compile(r"\b(?:lon|lng|long|longitude|east|easting)\b|経度|東|länge")


def main_chart(workings: Workings, findings: Findings, shift: int) -> Any:
    fit = findings.fit
    count = len(fit.encoding.features) if fit.encoding.numeric else 0
    held = fit.validation.held_out if fit.validation else None
    if fit.intervals and fit.data.time:
        return over_time(workings, findings, shift)
    if count == 1:
        return _curve(workings, findings)
    if fit.task == "regress":
        which = _("held-out rows") if held else _("training rows")
        return predicted_against_actual(
            workings, held or findings.training, which, 6.5 if len(fit.encoding.names) > 2 else 11.0
        )
    if count == 2:
        return _map(workings, findings)
    return (
        _chances(workings, held)
        if isinstance(held, ClassificationMetrics) and fit.binary
        else _spread(workings, findings)
    )


def profile(workings: Workings, kernel: RadialKernel, scaled: bool) -> Any:
    """Out to the edge of the support, unless both curves have long since flattened."""
    edge, gaussian = kernel.support, Gaussian(kernel.width)
    distances = np.linspace(-1, 1, 161) * min(1.2 * edge, 1.2 * gaussian.reach)
    x = Axis.around(_("Distance r, after scaling") if scaled else _("Distance r"), distances, margin=0)
    plot = Plot(workings, _("The kernel, beside the Gaussian of the same β"), x, Axis("K", 0, 1, 0.25), 4.5)
    beta = words.number(kernel.width, 3)
    plot.line(_("Gaussian, β = {beta}", beta=beta), distances, gaussian.curve(distances**2), look.ORANGE, 1.25, "dash")
    plot.line(str(kernel.title), distances, kernel.curve(distances**2), look.BLUE, 1.5)
    ends = np.array([[-edge, 0], [edge, 0]]) * (1 if edge <= x.high else np.nan)
    plot.dots(_("Exactly 0 beyond {r}", r=words.number(edge, 3)), *_xy(ends), look.INK, 5)
    return plot.chart


def predicted_against_actual(workings: Workings, scored: Metrics, which: str, height: float = 11.0) -> Any:
    shown = _sample(len(scored.y))
    actual, predicted = scored.y[shown], scored.scores[shown, 0]
    axis = Axis.around(_("Actual"), np.append(actual, predicted))
    plot = Plot(
        workings, _("Predicted against actual, {which}", which=which), axis, replace(axis, title=_("Predicted")), height
    )
    plot.dots(_("Each row"), actual, predicted, look.BLUE, _dot_size(len(shown)))
    plot.line(_("Perfect"), [axis.low, axis.high], [axis.low, axis.high], look.INK, 1, "dash")
    return plot.chart


def roc(workings: Workings, scored: ClassificationMetrics, which: str) -> Any:
    x, y = Axis(_("False positive rate"), 0, 1, 0.2, "0%"), Axis(_("True positive rate"), 0, 1, 0.2, "0%")
    plot = Plot(workings, _("ROC, {which}", which=which), x, y, 9.0)
    plot.line(_("Chance"), [0, 1], [0, 1], look.GREY, 1, "dash")
    aucs = scored.aucs
    hardest = sorted((index for index, auc in enumerate(aucs) if auc is not None), key=lambda index: aucs[index] or 0)
    for colour, index in zip(
        look.PALETTE, hardest if len(aucs) > 2 else [i for i in hardest if i == scored.decision.focus], strict=False
    ):
        curve = scored.roc(index)
        assert curve is not None
        curve = curve[np.unique(np.linspace(0, len(curve) - 1, 400 if len(aucs) == 2 else 60).astype(int))]
        plot.line(f"{label_text(scored.classes[index])[:20]}, AUC {aucs[index]:.3f}", curve[:, 0], curve[:, 1], colour)
    return plot.chart


def importance(workings: Workings, rises: dict[str, float], regression: bool, most: int = 20) -> Any:
    names = list(rises)[:most]
    what = _("Rise in RMSE") if regression else _("Loss of recall")
    series = [(what, [max(rises[name], 0.0) for name in names], look.BLUE)]
    titles = "", _("{what} when the column is shuffled", what=what)
    return bars(workings, _("Which columns matter"), titles, names, series, "General" if regression else "0%", True)


def feature_axis(feature: Feature, values: Floats) -> Axis:
    return Axis.around(feature.name, values, look.DATE_FORMAT if feature.kind == "date" else "General")


def map_axes(features: tuple[Feature, ...], points: Floats) -> tuple[Axis, Axis]:
    """Columns of like spread, such as east and north, get the same scale."""
    x, y = (feature_axis(feature, values) for feature, values in zip(features, points.T, strict=True))
    if x.step == y.step and max(x.span, y.span) <= 1.5 * min(x.span, y.span):
        x, y = replace(x, high=x.low + max(x.span, y.span)), replace(y, high=y.low + max(x.span, y.span))
    return x, y


def _map(workings: Workings, findings: Findings) -> Any:
    fit, features = findings.fit, findings.fit.encoding.features
    keys = [label_key(feature.name) for feature in features]
    turned = bool(_NORTH.search(keys[0]) and _EAST.search(keys[1]))
    order = slice(None, None, -1 if turned else 1)
    points, (east, north) = findings.stored[:, order], keys[order]
    x, y = map_axes(features[order], points)
    height = Plot.PLOT_WIDTH
    if _EAST.search(east) and _NORTH.search(north):
        in_degrees = _DEGREES.search(north) and np.nanmax(np.abs(points[:, 1])) <= 90
        x, y, height = _to_scale(
            features[order], points, math.cos(math.radians(np.nanmean(points[:, 1]))) if in_degrees else 1.0
        )
    plot = Plot(
        workings, words.model_line(findings) if not fit.validation else _("Where each answer is given"), x, y, height
    )
    detail = 121 if len(fit.rows) < 3000 else 241
    surface = Surface.of(fit, *[x.points(detail), y.points(detail)][order])
    surface = surface.turned() if turned else surface

    level = fit.decision.threshold if fit.binary else 0.0
    if len(fit.classes) == 2:
        label = label_text(fit.classes[1])[:20]
        plot.wash(f"f(x) > {level:.2g}: {label}", *_xy(surface.hatching(level)), detail - 1)
    else:
        surface = surface.by_lead()
        _regions(plot, findings, surface)
    if fit.binary and len(fit.rows) < 3000 and not level:
        plot.line(_("Margin f(x) = +1"), *_xy(surface.contour(1.0)), look.BLUE, 1, "dash")
        plot.line(_("Margin f(x) = −1"), *_xy(surface.contour(-1.0)), look.ORANGE, 1, "dash")
    boundary, weight = _xy(surface.contour(level)), 2 if len(fit.rows) < 3000 and len(fit.classes) == 2 else 0.75
    plot.line(_("Boundary f(x) = {level:.2g}", level=level), *boundary, look.INK, weight)
    _rows(plot, findings, points[:, 0], points[:, 1])
    if fit.trained_on.sum() > _CROWDED:
        plot.line("", *boundary, look.INK, weight)  # again, to lie on top of the rows in Excel too
    return plot.chart


def _to_scale(features: tuple[Feature, ...], points: Floats, narrowing: float) -> tuple[Axis, Axis, float]:
    """The axes and the plot's height. A degree east is shorter than a degree north by this `narrowing`."""
    x, y = (feature_axis(feature, values) for feature, values in zip(features, points.T, strict=True))
    while y.span > 1.1 * x.span * narrowing:
        x = replace(x, low=x.low - x.step, high=x.high + x.step)
    while y.span < 0.4 * x.span * narrowing:
        y = replace(y, low=y.low - y.step, high=y.high + y.step)
    x, y = (replace(axis, step=axis.step * math.ceil(axis.span / axis.step / 10)) for axis in (x, y))
    return x, y, Plot.PLOT_WIDTH * y.span / (x.span * narrowing)


def _regions(plot: Plot, findings: Findings, surface: Surface) -> None:
    """Each class shaded, and named where its region is thickest."""
    from scipy.ndimage import distance_transform_edt

    for index, label in enumerate(findings.fit.classes[:_MOST_REGIONS]):
        depth = distance_transform_edt(np.pad((surface.heights[index] > 0) & surface.covered, 1))[1:-1, 1:-1]
        if depth.any():
            row, column = np.unravel_index(depth.argmax(), depth.shape)
            plot.label(label_text(label)[:20], float(surface.x[column]), float(surface.y[row]))
            plot.wash("", *_xy(surface.hatching(layer=index)), len(surface.y) - 1, _colour(findings, index))


def _chances(workings: Workings, held: ClassificationMetrics) -> Any:
    """Each class by its own total, so that a rare one is as easy to see as the other."""
    assert held.chances is not None
    focus, chances = held.decision.focus, held.chances[:, held.decision.focus]
    step = next(step for step in (0.005, 0.01, 0.02, 0.05, 0.1) if 10 * step >= np.quantile(chances, 0.995))
    bands = np.minimum(chances / step, 9).astype(np.intp)
    series = []
    for index, colour in ((1 - focus, look.BLUE), (focus, look.ORANGE)):
        weights = np.bincount(bands, held.weights * (held.y == index), 10)
        series.append((label_text(held.classes[index]), weights / (weights.sum() or 1), colour))
    labels = [f"{100 * step * band:g}%–" for band in range(10)]
    titles = words.probability_of(held.classes[focus]), _("Share of the class")
    return bars(
        workings, _("How far the model parts the classes, on held-out rows"), titles, labels, series, '[>1]"";0%'
    )


def _curve(workings: Workings, findings: Findings) -> Any:
    fit = findings.fit
    x = feature_axis(fit.encoding.features[0], findings.stored[:, 0])
    across = x.points(241)
    answers = fit.answer_stored(across[:, None])
    curves = answers.f
    heights = fit.y if fit.task == "regress" else _own_scores(findings)
    inside = (across >= np.nanmin(findings.stored)) & (across <= np.nanmax(findings.stored))
    levels = [] if fit.task == "regress" else [-1.0, 1.0]
    y = Axis.around(fit.target if fit.task == "regress" else "f(x)", [*heights, *curves[inside].ravel(), *levels])
    plot = Plot(workings, words.model_line(findings), x, y, 8.0)

    if fit.binary:
        plot.line(_("Margin f(x) = +1"), [x.low, x.high], [1, 1], look.BLUE, 1, "dash")
        plot.line(_("Margin f(x) = −1"), [x.low, x.high], [-1, -1], look.ORANGE, 1, "dash")
    if levels:
        plot.line(_("Boundary f(x) = 0"), [x.low, x.high], [0, 0], look.GREY, 1)
    shown = np.where(answers.covered[:, None] & (curves >= y.low) & (curves <= y.high), curves, np.nan)
    for index, curve in enumerate(shown.T):
        if not np.isnan(curve).all():
            one = shown.shape[1] == 1
            plot.line(
                "f(x)" if one else "", across, curve, look.INK if one else _colour(findings, index), 2 if one else 1.25
            )
    _rows(plot, findings, findings.stored[:, 0], heights)
    return plot.chart


def _spread(workings: Workings, findings: Findings) -> Any:
    fit, scores = findings.fit, _own_scores(findings)
    if len(fit.classes) > 2:
        shown = _shown(findings)
        classes = fit.y[shown]
        heights = len(fit.classes) - classes + np.random.RandomState(0).uniform(-0.3, 0.3, len(shown))
        x = Axis.around(_("Score of the row's own class (above 0 is right)"), [*scores[shown], 0])
        y = Axis(_("One band for each class"), 0, len(fit.classes) + 1, len(fit.classes) + 1, ";;;")
        plot = Plot(
            workings, _("The spread of f by class, training rows"), x, y, 6.0 if len(fit.classes) < 12 else 11.0
        )
        plot.line("", [0, 0], [y.low, y.high], look.INK, 1)
        for index, label in enumerate(fit.classes):
            name = label_text(label)[:24] if len(fit.classes) <= 2 * _LEGEND_CLASSES else ""
            plot.dots(name, scores[shown][classes == index], heights[classes == index], _colour(findings, index), 3)
        return plot.chart

    rows = fit.trained_on
    axis = Axis.around("", [*np.quantile(scores[rows], [0.005, 0.995]), 0], margin=0)
    step = axis.step / (4 if axis.span / axis.step <= 6 else 2)
    edges = np.arange(round(axis.low / step), round(axis.high / step) + 1) * step
    classes = _classes(findings)[rows]
    values = np.clip(scores[rows], edges[0], edges[-1])
    series = [
        (label_text(fit.classes[i]), np.histogram(values[classes == i], edges)[0], _colour(findings, i)) for i in (0, 1)
    ]
    titles = _("f(x), from this value up. Above 0 means {label!q}", label=fit.classes[1]), _("Rows")
    labels = [f"{edge:.6g}" for edge in edges[:-1]]
    return bars(workings, _("The spread of f(x) by class, training rows"), titles, labels, series)


def _rows(plot: Plot, findings: Findings, places: Floats, heights: Floats) -> None:
    """The training rows by class. Support vectors are ringed or, where there are too many for that, darker."""
    fit, shown = findings.fit, _shown(findings)
    across, up, size = places[shown], heights[shown], _dot_size(len(shown))
    support = fit.lambdas[shown] != 0
    ringed, count = (
        support.sum() <= _MOST_RINGS and (support.mean() <= 0.7 or len(shown) < 30) and len(fit.classes) <= 2,
        max(len(fit.classes), 1),
    )
    classes = _classes(findings)[shown]
    for index in range(count)[:: -1 if count == 2 else 1]:
        name = label_text(fit.classes[index])[:20] if fit.classes else _("Each row")
        if fit.binary:
            name += " (+1)" if index else " (−1)"
        shape, colour = MARKERS[(1 - index if count == 2 else index) % len(MARKERS)], _colour(findings, index)
        named, mine = count <= _LEGEND_CLASSES, classes == index
        rare = count > 1 and mine.mean() < 0.2 / count
        if ringed or rare or count > 2 or support.mean() > 0.7:
            plot.dots(name if named else "", across[mine], up[mine], colour, max(size, 6) if rare else size, shape)
        else:
            plot.dots(
                _("{name}, support vector", name=name), across[mine & support], up[mine & support], colour, size, shape
            )
            plot.dots(name, across[mine & ~support], up[mine & ~support], look.paler(colour), size, shape)
    if ringed:
        plot.rings(_("○ Support vectors"), across[support], up[support], 0.2 if size > 4 else 0.13)
    if len(shown) < fit.trained_on.sum():
        share = _("({shown:,} of {rows:,} rows)", shown=len(shown), rows=fit.trained_on.sum())
        plot.dots(share, [np.nan], [np.nan], "FFFFFF")


def _xy(points: Floats) -> tuple[Floats, Floats]:
    return points[:, 0], points[:, 1]


def _classes(findings: Findings) -> Floats:
    """The index of each row's class. Outlier detection has only its verdicts, and regression has one class."""
    if findings.fit.task == "classify":
        return findings.fit.y
    return (~findings.outliers).astype(float) if findings.fit.task == "outliers" else np.zeros(len(findings.fit.y))


def _own_scores(findings: Findings) -> Floats:
    """f(x) or, with many classes, the score of each row's own class."""
    if len(findings.fit.classes) <= 2:
        return findings.answers.f[:, 0]
    return np.take_along_axis(findings.answers.scores, np.nan_to_num(findings.fit.y).astype(np.intp)[:, None], 1)[:, 0]


def _shown(findings: Findings) -> Indices:
    """A sample of the training rows, in which a rare class has more than its share."""
    rows = np.flatnonzero(findings.fit.trained_on)
    classes = _classes(findings)[rows]
    few = [
        rows[classes == index][: MOST_POINTS // 10 // len(findings.fit.classes)]
        for index in range(len(findings.fit.classes))
    ]
    return np.unique(np.concatenate([rows[_sample(len(rows))], *few]))


def _sample(count: int) -> Indices:
    return np.sort(np.random.RandomState(0).permutation(count)[:MOST_POINTS])


def _dot_size(count: int) -> int:
    return 7 if count <= 100 else 5 if count <= _CROWDED else 3


def _colour(findings: Findings, index: int) -> str:
    return look.PALETTE[1 - index if len(findings.fit.classes) == 2 else index % len(look.PALETTE)]

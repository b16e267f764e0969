"""The charts of a fit. Points are in the user's units."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Indices, label_text
from kcsxl.kernels import Gaussian, RadialKernel
from kcsxl.learning.metrics import Classified, Scored
from kcsxl.messages import _
from kcsxl.model.contours import Surface
from kcsxl.model.features import Feature
from kcsxl.report import look, words
from kcsxl.report.charts.native import MARKERS, Axis, Plot, bars
from kcsxl.report.study import Study
from kcsxl.report.workings import Workings

MOST_POINTS = 3000
_MOST_RINGS = 120
_CROWDED = 600
_LEGEND_CLASSES = 14


def main_chart(workings: Workings, study: Study) -> Any:
    fit = study.fit
    count = len(fit.encoding.features) if fit.encoding.numeric else 0
    if count == 1:
        return _curve(workings, study)
    if fit.task == "regress":
        held = fit.validation.held_out if fit.validation else None
        return predicted_against_actual(
            workings, held or study.training, _("held-out rows") if held else _("training rows")
        )
    return _map(workings, study) if count == 2 else _spread(workings, study)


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


def predicted_against_actual(workings: Workings, scored: Scored, which: str) -> Any:
    shown = _sample(len(scored.y))
    actual, predicted = scored.y[shown], scored.scores[shown, 0]
    axis = Axis.around(_("Actual"), np.append(actual, predicted))
    plot = Plot(
        workings, _("Predicted against actual, {which}", which=which), axis, replace(axis, title=_("Predicted"))
    )
    plot.dots(_("Rows"), actual, predicted, look.BLUE, _dot_size(len(shown)))
    plot.line(_("Perfect"), [axis.low, axis.high], [axis.low, axis.high], look.INK, 1, "dash")
    return plot.chart


def roc(workings: Workings, scored: Classified, which: str) -> Any:
    x, y = Axis(_("False positive rate"), 0, 1, 0.2, "0%"), Axis(_("True positive rate"), 0, 1, 0.2, "0%")
    plot = Plot(workings, _("ROC, {which}", which=which), x, y, 9.0)
    plot.line(_("Chance"), [0, 1], [0, 1], look.GREY, 1, "dash")
    aucs = scored.aucs
    hardest = sorted((index for index, auc in enumerate(aucs) if auc is not None), key=lambda index: aucs[index] or 0)
    for colour, index in zip(look.PALETTE, hardest if len(aucs) > 2 else [i for i in hardest if i == 1], strict=False):
        curve = scored.roc(index)
        assert curve is not None
        curve = curve[np.unique(np.linspace(0, len(curve) - 1, 400).astype(int))]
        plot.line(f"{label_text(scored.classes[index])[:20]}, AUC {aucs[index]:.3f}", curve[:, 0], curve[:, 1], colour)
    return plot.chart


def importance(workings: Workings, rises: dict[str, float], regression: bool) -> Any:
    names = list(rises)[:20]
    what = _("Rise in RMSE") if regression else _("Loss of accuracy")
    series = [(what, [rises[name] for name in names], look.BLUE)]
    titles = "", _("{what} when the column is shuffled", what=what)
    return bars(workings, _("Which columns matter"), titles, names, series, "General" if regression else "0.0%", True)


def feature_axis(feature: Feature, values: Floats) -> Axis:
    return Axis.around(feature.name, values, look.DATE_FORMAT if feature.kind == "date" else "General")


def map_axes(features: tuple[Feature, ...], points: Floats) -> tuple[Axis, Axis]:
    """Columns of like spread, such as east and north, get the same scale."""
    x, y = (feature_axis(feature, values) for feature, values in zip(features, points.T, strict=True))
    if x.step == y.step and max(x.span, y.span) <= 1.5 * min(x.span, y.span):
        x, y = replace(x, high=x.low + max(x.span, y.span)), replace(y, high=y.low + max(x.span, y.span))
    return x, y


def _map(workings: Workings, study: Study) -> Any:
    fit = study.fit
    x, y = map_axes(fit.encoding.features, study.stored)
    plot = Plot(workings, words.model_line(study), x, y)
    detail = 121 if len(fit.rows) < 3000 else 241
    surface = Surface.of(fit, x.points(detail), y.points(detail))
    if len(fit.classes) == 2:
        plot.wash(f"f(x) > 0: {label_text(fit.classes[1])[:20]}", *_xy(surface.hatching()), detail - 1)
    if fit.binary and len(fit.rows) < 3000:
        plot.line(_("Margin f(x) = +1"), *_xy(surface.contour(1.0)), look.BLUE, 1, "dash")
        plot.line(_("Margin f(x) = −1"), *_xy(surface.contour(-1.0)), look.ORANGE, 1, "dash")
    boundary, weight = _xy(surface.contour(0.0)), 2 if len(fit.rows) < 3000 else 0.75
    plot.line(_("Boundary f(x) = 0"), *boundary, look.INK, weight)
    _rows(plot, study, study.stored[:, 1])
    if fit.trained_on.sum() > _CROWDED:
        plot.line("", *boundary, look.INK, weight)  # again, to lie on top of the rows in Excel too
    return plot.chart


def _curve(workings: Workings, study: Study) -> Any:
    fit = study.fit
    x = feature_axis(fit.encoding.features[0], study.stored[:, 0])
    across = x.points(241)
    answers = fit.answer_stored(across[:, None])
    curves = answers.f
    heights = fit.y if fit.task == "regress" else _own_scores(study)
    inside = (across >= np.nanmin(study.stored)) & (across <= np.nanmax(study.stored))
    levels = [] if fit.task == "regress" else [-1.0, 1.0]
    y = Axis.around(fit.target if fit.task == "regress" else "f(x)", [*heights, *curves[inside].ravel(), *levels])
    plot = Plot(workings, words.model_line(study), x, y, 8.0)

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
                "f(x)" if one else "", across, curve, look.INK if one else _colour(study, index), 2 if one else 1.25
            )
    _rows(plot, study, heights)
    return plot.chart


def _spread(workings: Workings, study: Study) -> Any:
    fit, scores = study.fit, _own_scores(study)
    if len(fit.classes) > 2:
        shown = _shown(study)
        classes = fit.y[shown]
        heights = len(fit.classes) - classes + np.random.RandomState(0).uniform(-0.3, 0.3, len(shown))
        x = Axis.around(_("Score of the row's own class (above 0 is right)"), [*scores[shown], 0])
        y = Axis(_("One band for each class"), 0, len(fit.classes) + 1, len(fit.classes) + 1, ";;;")
        plot = Plot(workings, _("The spread of f by class, training rows"), x, y)
        plot.line("", [0, 0], [y.low, y.high], look.INK, 1)
        for index, label in enumerate(fit.classes):
            name = label_text(label)[:24] if len(fit.classes) <= 2 * _LEGEND_CLASSES else ""
            plot.dots(name, scores[shown][classes == index], heights[classes == index], _colour(study, index), 3)
        return plot.chart

    rows = fit.trained_on
    axis = Axis.around("", [*np.quantile(scores[rows], [0.005, 0.995]), 0], margin=0)
    step = axis.step / (4 if axis.span / axis.step <= 6 else 2)
    edges = np.arange(round(axis.low / step), round(axis.high / step) + 1) * step
    classes = _classes(study)[rows]
    values = np.clip(scores[rows], edges[0], edges[-1])
    series = [
        (label_text(fit.classes[i]), np.histogram(values[classes == i], edges)[0], _colour(study, i)) for i in (0, 1)
    ]
    titles = _("f(x), from this value up. Above 0 means {label!q}", label=fit.classes[1]), _("Rows")
    labels = [f"{edge:.6g}" for edge in edges[:-1]]
    return bars(workings, _("The spread of f(x) by class, training rows"), titles, labels, series)


def _rows(plot: Plot, study: Study, heights: Floats) -> None:
    """The training rows by class. Support vectors are ringed or, where there are too many for that, darker."""
    fit, shown = study.fit, _shown(study)
    across, up, size = study.stored[shown, 0], heights[shown], _dot_size(len(shown))
    support = fit.lambdas[shown] != 0
    ringed, count = support.sum() <= _MOST_RINGS, max(len(fit.classes), 1)
    classes = _classes(study)[shown]
    for index in range(count)[:: -1 if count == 2 else 1]:
        name = label_text(fit.classes[index])[:20] if fit.classes else _("Rows")
        if fit.binary:
            name += " (+1)" if index else " (−1)"
        shape, colour = MARKERS[(1 - index if count == 2 else index) % len(MARKERS)], _colour(study, index)
        named, mine = count <= _LEGEND_CLASSES, classes == index
        if ringed or count > 2:
            plot.dots(name if named else "", across[mine], up[mine], colour, size, shape)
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


def _classes(study: Study) -> Floats:
    """The index of each row's class. Outlier detection has only its verdicts, and regression has one class."""
    if study.fit.task == "classify":
        return study.fit.y
    return (~study.outliers).astype(float) if study.fit.task == "outliers" else np.zeros(len(study.fit.y))


def _own_scores(study: Study) -> Floats:
    """f(x) or, with many classes, the score of each row's own class."""
    if len(study.fit.classes) <= 2:
        return study.answers.f[:, 0]
    return np.take_along_axis(study.answers.scores, np.nan_to_num(study.fit.y).astype(np.intp)[:, None], 1)[:, 0]


def _shown(study: Study) -> Indices:
    rows = np.flatnonzero(study.fit.trained_on)
    return rows[_sample(len(rows))]


def _sample(count: int) -> Indices:
    return np.sort(np.random.RandomState(0).permutation(count)[:MOST_POINTS])


def _dot_size(count: int) -> int:
    return 7 if count <= 100 else 5 if count <= _CROWDED else 3


def _colour(study: Study, index: int) -> str:
    return look.PALETTE[1 - index if len(study.fit.classes) == 2 else index % len(look.PALETTE)]

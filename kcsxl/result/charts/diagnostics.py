"""The charts by which to judge a model: its errors, its ROC curves, its columns and its kernel."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot, bars
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.result import words
from kcsxl.result.charts.training_rows import dot_size, sample
from kcsxl.svm.kernels import Gaussian, RadialKernel
from kcsxl.training.metrics import ClassificationMetrics, Metrics


def kernel_profile(workings: Workings, kernel: RadialKernel, scaled: bool) -> Any:
    """Return the chart of K, out to the edge of its support unless it and the Gaussian have long since flattened."""
    edge, gaussian = kernel.support, Gaussian(kernel.width)
    distances = np.linspace(-1, 1, 161) * min(1.2 * edge, 1.2 * gaussian.reach)
    x = Axis.around(_("Distance r, after scaling") if scaled else _("Distance r"), distances, margin=0)
    plot = Plot(workings, _("The kernel, beside the Gaussian of the same β"), x, Axis("K", 0, 1, 0.25), 4.5)
    beta = words.number(kernel.width, 3)
    plot.line(_("Gaussian, β = {beta}", beta=beta), distances, gaussian.curve(distances**2), look.ORANGE, 1.25, "dash")
    plot.line(str(kernel.title), distances, kernel.curve(distances**2), look.BLUE, 1.5)
    ends = np.array([[-edge, edge], [0, 0]]) * (1 if edge <= x.high else np.nan)
    plot.dots(_("Exactly 0 beyond {r}", r=words.number(edge, 3)), ends[0], ends[1], look.INK, 5)
    return plot.chart


def predicted_against_actual(
    workings: Workings, metrics: Metrics, which: str, height: float = 11.0, number_format: str | NumberFormat = GENERAL
) -> Any:
    shown = sample(len(metrics.y))
    actual, predicted = metrics.y[shown], metrics.scores[shown, 0]
    axis = Axis.around(_("Actual"), np.append(actual, predicted), number_format)
    plot = Plot(
        workings, _("Predicted against actual, {which}", which=which), axis, replace(axis, title=_("Predicted")), height
    )
    plot.dots(_("Each row"), actual, predicted, look.BLUE, dot_size(len(shown)))
    plot.line(_("Perfect"), [axis.low, axis.high], [axis.low, axis.high], look.INK, 1, "dash")
    return plot.chart


def roc(workings: Workings, metrics: ClassificationMetrics, which: str) -> Any:
    """Return the ROC curve of the class to catch or, with many classes, those of the hardest."""
    x, y = Axis(_("False positive rate"), 0, 1, 0.2, "0%"), Axis(_("True positive rate"), 0, 1, 0.2, "0%")
    plot = Plot(workings, _("ROC, {which}", which=which), x, y, 9.0)
    plot.line(_("Chance"), [0, 1], [0, 1], look.GREY, 1, "dash")
    aucs = {index: auc for index, auc in enumerate(metrics.aucs) if auc is not None}
    drawn, points = sorted(aucs, key=aucs.__getitem__), 60
    if len(metrics.classes) == 2:
        drawn, points = [index for index in drawn if index == metrics.decision.focus], 400
    for colour, index in zip(look.PALETTE, drawn, strict=False):
        curve = metrics.roc(index)
        assert curve is not None
        curve = curve[np.unique(np.linspace(0, len(curve) - 1, points).astype(int))]
        plot.line(f"{label_text(metrics.classes[index])[:20]}, AUC {aucs[index]:.3f}", curve[:, 0], curve[:, 1], colour)
    return plot.chart


def importance(workings: Workings, rises: dict[str, float], what: str, number_format: str, most: int = 20) -> Any:
    """Return the bars of the columns that matter most. `what` says which error rises."""
    names = list(rises)[:most]
    series = [(what, [max(rises[name], 0.0) for name in names], look.BLUE)]
    titles = "", _("{what} when the column is shuffled", what=what)
    return bars(workings, _("Which columns matter"), titles, names, series, number_format, sideways=True)

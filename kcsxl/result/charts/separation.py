"""How far a model parts its classes, for a model with too many features to draw."""

from typing import Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot, bars
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result import words
from kcsxl.result.charts.training_rows import LEGEND_CLASSES, PlottedRows, class_colour, shown_rows
from kcsxl.result.findings import Findings
from kcsxl.training.metrics import ClassificationMetrics


def probability_histogram(workings: Workings, held: ClassificationMetrics) -> Any:
    """Return the held-out probabilities of two classes. Each adds up to 100%, so that a rare one is easy to see."""
    focus = held.decision.focus
    probabilities = held.decision.probabilities(held.scores)[:, focus]
    step = next(step for step in (0.005, 0.01, 0.02, 0.05, 0.1) if 10 * step >= np.quantile(probabilities, 0.995))
    bands = np.minimum(probabilities / step, 9).astype(np.intp)
    series = []
    for index, colour in ((1 - focus, look.BLUE), (focus, look.ORANGE)):
        weights = np.bincount(bands, held.weights * (held.y == index), 10)
        series.append((label_text(held.classes[index]), weights / (weights.sum() or 1), colour))
    labels = [f"{100 * step * band:g}%–" for band in range(10)]
    titles = words.probability_of(held.classes[focus]), _("Share of the class")
    return bars(workings, _("Probability by actual class, held-out rows"), titles, labels, series, '[>1]"";0%')


def f_histogram(workings: Workings, findings: Findings, rows: PlottedRows) -> Any:
    """Return the f(x) of the training rows, for each of two classes."""
    head, f, classes = findings.head, rows.heights[findings.fit.trained_on], rows.classes[findings.fit.trained_on]
    axis = Axis.around("", [*np.quantile(f, [0.005, 0.995]), 0], margin=0)
    step = axis.step / (4 if axis.span / axis.step <= 6 else 2)
    edges = np.arange(round(axis.low / step), round(axis.high / step) + 1) * step
    f = np.clip(f, edges[0], edges[-1])
    series = [
        (label_text(label), np.histogram(f[classes == index], edges)[0], class_colour(head, index))
        for index, label in enumerate(head.classes)
    ]
    titles = _("f(x), from this value up. Above 0 means {label!q}", label=head.classes[1]), _("Rows")
    labels = [f"{edge:.6g}" for edge in edges[:-1]]
    return bars(workings, _("f(x) by class, training rows"), titles, labels, series)


def score_strips(workings: Workings, findings: Findings, rows: PlottedRows) -> Any:
    """Return each training row's score for its own class, with a strip for each of many classes."""
    head, shown, count = findings.head, shown_rows(findings, rows), len(findings.head.classes)
    classes, scores = rows.classes[shown], rows.heights[shown]
    heights = count - classes + np.random.RandomState(0).uniform(-0.3, 0.3, len(shown))
    x = Axis.around(_("Score of the row's own class (above 0 is right)"), [*scores, 0])
    y = Axis(_("One band for each class"), 0, count + 1, count + 1, ";;;")
    plot = Plot(workings, _("f(x) by class, training rows"), x, y, 6.0 if count < 12 else 11.0)
    plot.line("", [0, 0], [y.low, y.high], look.INK, 1)
    for index, label in enumerate(head.classes):
        name = label_text(label)[:24] if count <= 2 * LEGEND_CLASSES else ""
        plot.dots(name, scores[classes == index], heights[classes == index], class_colour(head, index), 3)
    return plot.chart

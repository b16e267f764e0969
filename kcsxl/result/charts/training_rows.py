"""Drawing the training rows as points, by class."""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, label_text
from kcsxl.layout import look
from kcsxl.layout.charts import MARKERS, Plot
from kcsxl.messages import _
from kcsxl.model.heads import Head
from kcsxl.result.findings import Findings

CROWDED = 600
LEGEND_CLASSES = 14
_MOST_POINTS = 3000
_MOST_RINGS = 120


class PlottedRows(NamedTuple):
    """What is drawn of each row of the table."""

    classes: Floats
    """The index of its class. Regression has just one."""
    heights: Floats
    """Where it stands on an axis of f(x)."""
    has_margins: bool = False
    """Whether the classes are t = −1 and t = +1, with margins at those values of f."""


def draw_rows(plot: Plot, findings: Findings, rows: PlottedRows, places: Floats, heights: Floats) -> None:
    """Draw the training rows. Support vectors are ringed or, where there are too many for that, darker."""
    fit, head, shown = findings.fit, findings.head, shown_rows(findings, rows)
    across, up, classes, size = places[shown], heights[shown], rows.classes[shown], dot_size(len(shown))
    support, count = fit.lambdas[shown] != 0, max(len(head.classes), 1)
    stand_out = support.mean() <= 0.7
    ringed = head.has_one_machine and support.sum() <= _MOST_RINGS and (stand_out or len(shown) < 30)
    for place, index in enumerate(_drawing_order(head)):
        name = label_text(head.classes[index])[:20] if head.classes else _("Each row")
        name += (" (−1)", " (+1)")[index] if rows.has_margins else ""
        shape, colour, mine = MARKERS[place % len(MARKERS)], class_colour(head, index), classes == index
        rare = count > 1 and mine.mean() < 0.2 / count
        if ringed or rare or not head.has_one_machine or not stand_out:
            name = name if count <= LEGEND_CLASSES else ""
            plot.dots(name, across[mine], up[mine], colour, max(size, 6) if rare else size, shape)
        else:
            darker, paler = mine & support, mine & ~support
            plot.dots(_("{name}, support vector", name=name), across[darker], up[darker], colour, size, shape)
            plot.dots(name, across[paler], up[paler], look.paler(colour), size, shape)
    if ringed:
        plot.rings(_("○ Support vectors"), across[support], up[support], 0.2 if size > 4 else 0.13)
    if len(shown) < fit.trained_on.sum():
        share = _("({shown:,} of {rows:,} rows)", shown=len(shown), rows=fit.trained_on.sum())
        plot.dots(share, [np.nan], [np.nan], "FFFFFF")


def shown_rows(findings: Findings, rows: PlottedRows) -> Indices:
    """Return a sample of the training rows, in which a rare class has more than its share."""
    trained, count = np.flatnonzero(findings.fit.trained_on), len(findings.head.classes)
    few_of_each = [trained[rows.classes[trained] == index][: _MOST_POINTS // 10 // count] for index in range(count)]
    return np.unique(np.concatenate([trained[sample(len(trained))], *few_of_each]))


def sample(count: int) -> Indices:
    """Return as many of `count` rows as a chart draws."""
    return np.sort(np.random.RandomState(0).permutation(count)[:_MOST_POINTS])


def dot_size(count: int) -> int:
    return 7 if count <= 100 else 5 if count <= CROWDED else 3


def class_colour(head: Head, index: int) -> str:
    return look.PALETTE[_drawing_order(head).index(index) % len(look.PALETTE)]


def _drawing_order(head: Head) -> range:
    """Return the classes in the order to draw them. With one f, the class for which it is above 0 comes first."""
    classes = range(max(len(head.classes), 1))
    return classes[::-1] if head.has_one_machine else classes

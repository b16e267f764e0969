"""The part of SVM Decisions on working down a ranked list: how many are reached, the lift table and the gains chart."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats, Label
from kcsxl.formula.functions import IF, INDEX, INT, ISNUMBER, MAX, MIN
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result.findings import Findings
from kcsxl.result.lift import lift_table, reached_by_rank, top_n
from kcsxl.training.metrics import ClassificationMetrics
from kcsxl.xlsx.page import Page

HEIGHT = 17
_TIMES = replace(look.CELL, number_format='0.0"×"')
_MOST_KNOTS = 20_000


def write_gains(
    page: Page, top: int, findings: Findings, held: ClassificationMetrics, workings: Workings, typed: float | None
) -> None:
    """Write the section. `typed` is the number of rows that the user has asked about before."""
    label, (rows, found) = held.classes[held.decision.focus], held.gains
    look.heading(page, top, _("Gains and lift"), 4)
    expected = reached_by_rank(findings, held)
    size = len(expected) - 1
    page.put(top + 1, 1, _("Top rows to act on"), replace(look.TEXT, bold=True))
    count = page.put(top + 1, 2, top_n(size, typed), replace(look.INPUT, number_format="#,##0", bold=True))
    among = _("of the {size:,} on List", size=size) if findings.listed else _("of {size:,} held-out rows", size=size)
    page.put(top + 1, 3, among, look.ASIDE)

    stride = math.ceil(size / _MOST_KNOTS)
    knots = workings.column(_("reached"), np.interp(np.arange(0, size + 2 * stride, stride), range(size + 1), expected))
    worked = MAX(0, MIN(count, size))
    before, after = (INDEX(knots, INT(worked / stride) + offset) for offset in (1, 2))
    reached = before + (worked / stride - INT(worked / stride)) * (after - before)
    page.down(top + 2, 1, [_("{label!q} among them", label=label), _("In a random order")], look.TEXT)
    page.book.name("svm_top_n", count)
    page.book.name(
        "svm_top_reached", page.put(top + 2, 2, IF(ISNUMBER(count), reached, ""), replace(look.COUNT, bold=True))
    )
    page.put(top + 3, 2, IF(ISNUMBER(count), worked * expected[-1] / size, ""), look.COUNT)

    table = lift_table(held)
    header = [_("Top of the held-out rows"), _("Share reached"), _("Hit rate"), _("Lift")]
    page.across(top + 5, 1, header, look.HEADER)
    styles = replace(look.TEXT, number_format="0%"), *[replace(look.CELL, number_format="0%")] * 2
    for column, (values, style) in enumerate(zip(table.values(), (*styles, _TIMES), strict=True), 1):
        page.down(top + 6, column, values, style)
    look.place(page, _chart(workings, label, rows / rows[-1], found / found[-1]), top, 5, right=0.4)


def _chart(workings: Workings, label: Label, worked: Floats, reached: Floats) -> Any:
    across = Axis(_("Share of the held-out rows, likeliest first"), 0, 1, 0.2, "0%")
    up = Axis(_("Share of {label!q} reached", label=label), 0, 1, 0.2, "0%")
    plot = Plot(workings, _("Gains"), across, up, 5.0, width=13.0, legend=False)
    shares = np.linspace(0, 1, 101)
    plot.line(_("In a random order"), [0, 1], [0, 1], look.GREY, 1, "dash")
    plot.line(_("Gains"), shares, np.interp(shares, worked, reached), look.BLUE, 2)
    return plot.chart

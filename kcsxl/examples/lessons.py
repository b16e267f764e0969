"""The lessons on kernels that two of the examples have."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.formula.evaluation import evaluated
from kcsxl.formula.expression import Constant
from kcsxl.formula.functions import EXP, SQRT, SUMPRODUCT
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.svm.kernels import KCS
from kcsxl.xlsx.page import Page

_GAMMAS = (1, 2, 5, 10, 20)


def write_lesson(page: Page, name: str, rows: list[list[Any]]) -> None:
    """Write the lesson of the example that has this name, if it has one."""
    if name == "delivery":
        _kernel_trick(page, rows)
        _towards_the_gaussian(page, 13)
    elif name == "dose":
        _lifted_doses(page, rows)


def _kernel_trick(page: Page, rows: list[list[Any]]) -> None:
    """Show on two of the rows that a kernel gives the dot product of their lifted points."""
    page.put(4, 1, _("The kernel trick"), look.STEP)
    page.put(
        5,
        1,
        _(
            "Φ(x, y) = (x², y², √2·xy) lifts the map into three dimensions, where a plane separates the ring "
            "from its centre."
        ),
        look.NOTE,
    )
    page.across(6, 1, [_("Point"), "x", "y", "x²", "y²", "√2·xy"], look.HEADER)
    for row, name, point in ((7, "a", rows[0][:2]), (8, "b", rows[6][:2])):
        page.put(row, 1, name, look.SIDE)
        page.across(row, 2, point, look.INPUT)
    points, lifted = page.area(7, 2, 2, 2), page.area(7, 4, 2, 3)
    x, y = points.column(0).each_row, points.column(1).each_row
    for column, coordinate in enumerate((x**2, y**2, SQRT(2) * x * y), lifted.left):
        page.fill_down(lifted.top, column, lifted.height, coordinate, look.figures(100))

    with_lift, without_lift = SUMPRODUCT(lifted.row(0), lifted.row(1)), SUMPRODUCT(points.row(0), points.row(1)) ** 2
    style = look.figures(evaluated(without_lift, page.book.calculation).numbers)
    for row, name, formula, remark in (
        (10, "Φ(a)·Φ(b)", with_lift, _("Lift both points, and then take their dot product.")),
        (11, "(a·b)²", without_lift, _("The kernel gives the same number with no lift. Change a or b to see.")),
    ):
        page.put(row, 1, name, look.SIDE)
        page.put(row, 2, formula, style)
        page.put(row, 3, remark, look.ASIDE)


def _towards_the_gaussian(page: Page, top: int) -> None:
    """Tabulate and chart KCS for several γ, beside the Gaussian."""
    page.put(top, 1, _("KCS approaches the Gaussian as γ grows"), look.STEP)
    page.put(
        top + 1, 1, _("Here β = 1. KCS is exactly 0 from r = √γ on, so distant rows need no calculation."), look.NOTE
    )
    header = page.across(top + 2, 1, ["r", *_GAMMAS], replace(look.HEADER, number_format='"γ = "0'))
    distances = page.down(top + 3, 1, np.arange(31) / 10, replace(look.SIDE, number_format="0.0"))
    squared_distance, style = distances.each_row**2, replace(look.CELL, number_format="0.0000")
    plot = Plot(
        Workings(page),
        _("KCS beside the Gaussian, β = 1"),
        Axis(_("Distance r"), 0, 3, 0.5),
        Axis("K", 0, 1, 0.25),
        7,
    )
    for index, gamma in enumerate(_GAMMAS):
        gamma_cell = header.column(index + 1)
        curve = KCS.curve_formula(squared_distance, {"beta": Constant(1), "gamma": gamma_cell})
        heights = page.fill_down(distances.top, gamma_cell.left, distances.height, curve, style)
        plot.line(f"γ = {gamma}", distances, heights, look.PALETTE[index])
    page.put(header.top, header.right + 1, _("Gaussian"), look.HEADER)
    heights = page.fill_down(distances.top, header.right + 1, distances.height, EXP(-squared_distance), style)
    plot.line(_("Gaussian"), distances, heights, look.INK, dash="dash")
    page.sheet.add_chart(plot.chart, f"I{top + 2}")


def _lifted_doses(page: Page, rows: list[list[Any]]) -> None:
    """Chart each dose against its square, with a straight line that parts the classes."""
    page.put(4, 1, _("Lifted to (x, x²), the doses can be separated by a straight line"), look.STEP)
    page.put(
        5,
        1,
        _("No single threshold on x separates them. The kernel (x·y + coef0)² makes this lift without computing it."),
        look.NOTE,
    )
    page.across(6, 1, [_("Works"), "x", "x²"], look.HEADER)
    plot = Plot(
        Workings(page), _("The doses, lifted"), Axis(_("Dose x (mg)"), 0, 100, 20), Axis("x²", 0, 10_000, 2000), 9
    )
    row = 7
    for label, colour, shape in (("yes", look.BLUE, "circle"), ("no", look.ORANGE, "diamond")):
        doses = [dose for dose, works in rows if works == label]
        page.down(row, 1, [label] * len(doses), look.CENTRED)
        x = page.down(row, 2, doses, look.CELL)
        y = page.fill_down(row, 3, x.height, x.each_row**2, look.CELL)
        plot.dots(label, x, y, colour, 7, shape)
        row += len(doses)

    page.put(row + 1, 1, _("A line through the parabola at 30 and 65 mg:"), look.NOTE)
    x, low, high = page.down(row + 2, 2, [21.0, 100.0], look.CELL), Constant(30), Constant(65)
    y = page.fill_down(x.top, 3, x.height, (low + high) * x.each_row - low * high, look.CELL)
    plot.line(_("A straight boundary"), x, y, look.INK)
    page.sheet.add_chart(plot.chart, "E6")

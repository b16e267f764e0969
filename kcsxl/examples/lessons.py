"""The example workbooks: a table, a word on where it is from, and for two of them a lesson on kernels."""

import csv
import math
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.examples import ABOUT, data_file
from kcsxl.formula.address import address
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result.sheets.data_copy import as_cell
from kcsxl.svm.kernels import KCS, Gaussian
from kcsxl.xlsx.page import Book, Formula, Page

_GAMMAS = (1, 2, 5, 10, 20)


def example_book(name: str) -> Book:
    with data_file(name).open(encoding="utf-8", newline="") as file:
        header, *rows = ([as_cell(cell, keep_text=False) for cell in row] for row in csv.reader(file))
    book = Book()
    data = book.page("Data")
    for column, (title, *values) in enumerate(zip(header, *rows, strict=True), 1):
        data.down(2, column, values, replace(look.CELL, align="center" if isinstance(values[0], str) else "right"))
        look.header(data, 1, column, title, look.fitting_width([title], 13))
    look.keep_in_view(data, 1)
    data.sheet.sheet_properties.pageSetUpPr.fitToPage, data.sheet.page_setup.fitToHeight = True, 0

    lesson = book.page("About")
    look.open_page(lesson, str(ABOUT[name][0]), str(ABOUT[name][1]))
    for column in range(1, 9):
        lesson.width(column, 12)
    lesson.sheet.page_setup.fitToHeight = 1
    if name == "delivery":
        _kernel_trick(lesson, rows)
        _towards_the_gaussian(lesson, 13)
    elif name == "dose":
        _lifted_doses(lesson, rows)
    return book


def _kernel_trick(page: Page, rows: list[list[Any]]) -> None:
    page.put(4, 1, _("The kernel trick"), look.STEP)
    page.put(
        5,
        1,
        _("Φ(x, y) = (x², y², √2·xy) lifts the map so that a flat cut parts the ring from its centre."),
        look.NOTE,
    )
    page.across(6, 1, [_("Point"), "x", "y", "x²", "y²", "√2·xy"], look.HEADER)
    for row, name, (x, y) in ((7, "a", rows[0][:2]), (8, "b", rows[6][:2])):
        page.put(row, 1, name, look.SIDE)
        page.across(row, 2, [x, y], look.INPUT)
        lifted = [
            Formula(f"B{row}^2", x**2),
            Formula(f"C{row}^2", y**2),
            Formula(f"SQRT(2)*B{row}*C{row}", math.sqrt(2) * x * y),
        ]
        page.across(row, 4, lifted, look.figures(100))
    value = float(np.dot(rows[0][:2], rows[6][:2]) ** 2)
    for row, name, text, remark in (
        (10, "Φ(a)·Φ(b)", "SUMPRODUCT(D7:F7,D8:F8)", _("Lift both points, then multiply.")),
        (11, "(a·b)²", "SUMPRODUCT(B7:C7,B8:C8)^2", _("The same, with no lift. Change a or b and see.")),
    ):
        page.put(row, 1, name, look.SIDE)
        page.put(row, 2, Formula(text, value), look.figures(value))
        page.put(row, 3, remark, look.ASIDE)


def _towards_the_gaussian(page: Page, top: int) -> None:
    page.put(top, 1, _("KCS approaches the Gaussian as γ grows"), look.STEP)
    page.put(top + 1, 1, _("Here β = 1. KCS is exactly 0 from r = √γ on, so far rows cost nothing."), look.NOTE)
    page.across(top + 2, 1, ["r", *_GAMMAS], replace(look.HEADER, number_format='"γ = "0'))
    r = np.arange(31) / 10
    rows, style = range(top + 3, top + 3 + len(r)), replace(look.CELL, number_format="0.0000")
    distances = page.down(rows[0], 1, r, replace(look.SIDE, number_format="0.0"))
    plot = Plot(
        Workings(page),
        _("KCS beside the Gaussian, β = 1"),
        Axis(_("Distance r"), 0, 3, 0.5),
        Axis("K", 0, 1, 0.25),
        7,
    )
    for column, gamma in enumerate(_GAMMAS, 2):
        kernel, cell = KCS(1, gamma), {"beta": "1", "gamma": f"{address(top + 2, column)[0]}${top + 2}"}
        values = kernel.curve(r**2).tolist()
        formulas = [Formula(kernel.formula(f"$A{row}^2", cell), value) for row, value in zip(rows, values, strict=True)]
        plot.linked_line(
            f"γ = {gamma}",
            distances,
            page.down(rows[0], column, formulas, style),
            look.PALETTE[column - 2],
        )
    values = Gaussian(1).curve(r**2).tolist()
    page.put(top + 2, 7, _("Gaussian"), look.HEADER)
    formulas = [Formula(f"EXP(-($A{row}^2))", value) for row, value in zip(rows, values, strict=True)]
    plot.linked_line(_("Gaussian"), distances, page.down(rows[0], 7, formulas, style), look.INK, "dash")
    page.sheet.add_chart(plot.chart, f"I{top + 2}")


def _lifted_doses(page: Page, rows: list[list[Any]]) -> None:
    page.put(4, 1, _("Lifted to (x, x²), a straight line parts the doses"), look.STEP)
    page.put(
        5,
        1,
        _("No single threshold on x can. The kernel (x·y + coef0)² makes this lift without computing it."),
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
        squares = [Formula(f"B{number}^2", dose**2) for number, dose in enumerate(doses, row)]
        x, y = page.down(row, 2, doses, look.CELL), page.down(row, 3, squares, look.CELL)
        plot.linked_dots(label, x, y, colour, 7, shape)
        row += len(doses)

    page.put(row + 1, 1, _("A line through the parabola at 30 and 65 mg:"), look.NOTE)
    ends = [21.0, 100.0]
    heights = [Formula(f"(30+65)*B{number}-30*65", 95 * x - 1950) for number, x in enumerate(ends, row + 2)]
    x, y = page.down(row + 2, 2, ends, look.CELL), page.down(row + 2, 3, heights, look.CELL)
    plot.linked_line(_("A flat cut"), x, y, look.INK)
    page.sheet.add_chart(plot.chart, "E6")

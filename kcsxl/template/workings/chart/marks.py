"""Workings: the chart's marks for the rows of each class, and its rings around the support vectors."""

import math

from kcsxl.formula.expression import RowConstants
from kcsxl.formula.functions import AND, COS, IF, ISNUMBER, NA, SIN
from kcsxl.messages import _
from kcsxl.template.workings.chart.grid import COVERED_SHARE, GRID_SQUARES, ChartGrid, Points
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.sheet_fit import SheetFit

_RING_POINTS = 17
_RING_RADIUS = 0.018
"""The radius of a ring, as a share of the length of an axis."""


class Marks:
    """The points of the `classes` by their t, of the grid's `corners`, and of the `rings`."""

    def __init__(self, work: WorkingsPage, fit: SheetFit, rows: Points, grid: ChartGrid) -> None:
        work.step(_("The rows of each class"), _("And two unseen corners, which hold the axes steady."))
        work.table(fit.rows.room)
        x, y, t = rows.x.each_row, rows.y.each_row, fit.rows.t.each_row
        across = work.column("x", IF(ISNUMBER(x), x, grid.across.first))
        self.classes = {
            sign: Points(across, work.column(f"y, t = {sign:+}", IF(AND(t.equals(sign), ISNUMBER(y)), y, NA())))
            for sign in (1, -1)
        }
        ends = RowConstants([0, GRID_SQUARES])
        self.corners = Points(
            work.column("x", grid.across.at(ends), height=2), work.column("y", grid.up.at(ends), height=2)
        )
        self.rings = _write_rings(work, fit, rows, grid)


def _write_rings(work: WorkingsPage, fit: SheetFit, rows: Points, grid: ChartGrid) -> Points:
    """Write an array formula for each row's ring, with an empty cell before the next."""
    work.step(_("Rings around the support vectors"), _("Each is a line, because not every program draws hollow marks."))
    solution, cells_a_ring = fit.solution, _RING_POINTS + 1
    work.table(fit.rows.room * cells_a_ring)
    rings = Points(work.reserve("x"), work.reserve("y"))
    angles = fit.rows.index.part(range(_RING_POINTS)) * (math.tau / (_RING_POINTS - 1))
    radius = _RING_RADIUS * GRID_SQUARES / COVERED_SHARE
    across, up = radius * grid.across.pitch * COS(angles), radius * grid.up.pitch * SIN(angles)
    for index in range(fit.rows.room):
        cells = range(index * cells_a_ring, index * cells_a_ring + _RING_POINTS)
        is_support = IF(solution.solved, solution.lambdas.row(index) > 0, False)
        work.page.fill_array(rings.x.part(cells), IF(is_support, rows.x.row(index) + across, grid.across.first))
        work.page.fill_array(rings.y.part(cells), IF(is_support, rows.y.row(index) + up, NA()))
    return rings

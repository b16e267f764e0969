"""Workings: f(x) at every point of the chart's grid, and along the one column of a table that has no other."""

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import AND, IF, INDEX, MMULT, NA, TRANSPOSE
from kcsxl.messages import _
from kcsxl.template.workings.chart.grid import GRID_LINES, GRID_SQUARES, ChartGrid, Points
from kcsxl.template.workings.chart.view import View
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.sheet_fit import SheetFit

_SHORTER_SUMS = (25, 50)
"""A table of no more rows than one of these is summed over only that many, which is quicker."""
_BELOW_EVERY_CONTOUR = -2


class SurfaceCells:
    """The cells of `f` on the grid, with a row for each level line, and the `line_numbers` of the upright lines."""

    def __init__(self, work: WorkingsPage, fit: SheetFit, view: View, grid: ChartGrid) -> None:
        self.work, self.fit, self.view, self.grid = work, fit, view, grid
        self._write_horizontal_measure()
        work.step(_("f(x) on the grid"), _("Σ λ t K + w0, summed over the rows in use."))
        work.table(GRID_LINES)
        y = work.column("y", grid.up.each_line).each_row
        scaled_y = work.column(_("y, scaled"), self._scaled(y, view.second_column)).each_row
        height = IF(fit.solution.solved, IF(view.is_map, self._f_along(scaled_y), y), _BELOW_EVERY_CONTOUR)
        self.f = work.page.fill_array(work.reserve(*range(1, GRID_LINES + 1)), height, by_row=True)

    def write_curve(self) -> Points:
        """Write the points of f(x) against the only column, where they lie within the grid."""
        work, (across, up) = self.work, self.grid
        work.step(_("f(x) along one column"), _("For a table that has only one."))
        work.table(GRID_LINES)
        is_drawn = AND(self.fit.solution.solved, self.view.is_curve)
        f = work.vector("f(x)", IF(is_drawn, TRANSPOSE(self._f_along(0)), 0)).each_row
        is_shown = AND(is_drawn, f >= up.first, f <= up.at(GRID_SQUARES))
        return Points(work.column("x", across.each_line), work.column("y", IF(is_shown, f, NA())))

    def _write_horizontal_measure(self) -> None:
        """Write the first column's part of the measure, which is the same on every level line."""
        work, view, x, lines = self.work, self.view, self.fit.scaling.x, range(1, GRID_LINES + 1)
        work.step(_("The measure along the horizontal axis"), _("Between each row and each upright line of the grid."))
        self.line_numbers = work.count_across(_("Grid line"), lines)
        uprights = work.line("x", (self._scaled(self.grid.across.at(line - 1), view.first_column) for line in lines))
        number = work.table(self.fit.rows.room).each_row
        first = work.column(_("First column"), INDEX(x, number, view.first_column))
        self._second = work.column(_("Second column"), view.is_map * INDEX(x, number, view.second_column))
        measure = IF(self.fit.kernel.is_radial, (first - uprights) ** 2, first * uprights)
        self._horizontal_measure = work.page.fill_array(work.reserve(*lines), measure)

    def _scaled(self, value: Expression, column: Area) -> Expression:
        return (value - INDEX(self.fit.scaling.centres, column)) / INDEX(self.fit.scaling.scales, column)

    def _f_along(self, y: Expression | int) -> Expression:
        """Return the array formula for f(x) at each upright line, where the second column's scaled value is y."""
        rows = self.fit.rows
        total = self._sum_over(range(rows.room), y)
        for count in reversed(_SHORTER_SUMS):
            total = IF(rows.count <= count, self._sum_over(range(count), y), total)
        return self.fit.solution.w0 + total

    def _sum_over(self, rows: range, y: Expression | int) -> Expression:
        horizontal, second = self._horizontal_measure.part(rows), self._second.part(rows)
        K = self.fit.kernel.curve(squared_distance=horizontal + (second - y) ** 2, dot_product=horizontal + second * y)
        return MMULT(TRANSPOSE(self.fit.solution.coefficients.part(rows)), K)

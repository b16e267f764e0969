"""Workings: the short straight pieces that make up the chart's contours, and the shade where f(x) > 0.

A place on the grid is packed into one number, as 100 × row + column, so that LARGE can list the places in order.
"""

from typing import NamedTuple

from kcsxl.formula.address import Area, RelativeReference
from kcsxl.formula.expression import Expression, added
from kcsxl.formula.functions import ABS, IF, INDEX, INT, LARGE, MMULT, MOD, NA
from kcsxl.messages import _
from kcsxl.svm.kernels import FAINT
from kcsxl.template.formula_parts import count_where
from kcsxl.template.workings.chart.grid import GRID_LINES, GRID_SQUARES, ChartGrid, Points
from kcsxl.template.workings.chart.surface import SurfaceCells
from kcsxl.template.workings.chart.view import View
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.sheet_fit import SheetFit

MOST_PIECES = 360
"""The room for the pieces of one contour, or of the shade."""
SHADE_LINES = 100
_SHADE_PITCH = GRID_SQUARES / SHADE_LINES
_PACKING = 100
_CORNERS = {"a": (0, 0), "b": (0, 1), "c": (1, 1), "d": (1, 0)}
"""How far up and across each corner of a square is, anticlockwise from the lower left."""


class _End(NamedTuple):
    """One end of each piece: its packed place, which is 0 if the piece is not needed, and its x and y in grid lines."""

    place: Expression
    x: Expression
    y: Expression


class Strokes:
    """A writer of the contours and the shade, which keeps count of their pieces."""

    def __init__(self, work: WorkingsPage, fit: SheetFit, view: View, grid: ChartGrid, surface: SurfaceCells) -> None:
        self.work, self.fit, self.view, self.grid, self.surface = work, fit, view, grid, surface
        self.piece_counts: list[Area] = []
        """How many pieces each contour and the shade would need."""

    def write_contour(self, level: int) -> Points:
        """Write the line on which f(x) is at a level, by marching squares.

        Where the line crosses a square twice, only one of the crossings is drawn.
        """
        work, squares = self.work, self._write_crossed_squares(level)
        work.step(_("Their corners"), _("How far f is above that level at each, anticlockwise from the lower left."))
        count = self._write_count(squares, places_a_piece=1)
        rank = work.table(MOST_PIECES).each_row
        square = work.column(_("Square"), IF(rank > count, 0, LARGE(squares, rank))).each_row
        row, column = _unpacked(square)
        a, b, c, d = (
            work.column(
                name, IF(square.equals(0), 0, INDEX(self.surface.f, row + up, column + across) - level)
            ).each_row
            for name, (up, across) in _CORNERS.items()
        )

        work.step(_("A piece of line in each"), _("From edge to edge, where f passes that level."))
        edges = (a, b), (b, c), (d, c), (a, d)
        crosses_bottom, crosses_right, crosses_top, crosses_left = (_differ_in_sign(*edge) for edge in edges)
        along_bottom, along_right, along_top, along_left = (start / (start - end) for start, end in edges)
        # In this order no piece starts where the last one ended. LibreOffice would drop that point, and the piece.
        start = _End(
            square,
            column - 1 + IF(crosses_left, 0, IF(crosses_bottom, along_bottom, 1)),
            row - 1 + IF(crosses_left, along_left, IF(crosses_bottom, 0, along_right)),
        )
        end = _End(
            square,
            column - 1 + IF(crosses_top, along_top, IF(crosses_right, 1, along_bottom)),
            row - 1 + IF(crosses_top, 1, IF(crosses_right, along_right, 0)),
        )
        return self._write_pieces(start, end)

    def write_shade(self) -> Points:
        """Write level strokes that lie side by side, and so fill the region where f(x) > 0."""
        work, changes = self.work, self._write_sign_changes()
        work.step(_("The strokes of the shade"), _("Side by side, they fill the region where f(x) > 0."))
        count = self._write_count(changes, places_a_piece=2)
        rank = work.table(2 * MOST_PIECES).each_row
        places = work.column(_("End"), IF(rank > 2 * count, 0, LARGE(changes, rank)))

        def every_other_end(first: int) -> _End:
            place = RelativeReference(places.row(first), step=2)
            line, position = _unpacked(place)
            return _End(place, position - 1, (line - 0.5) * _SHADE_PITCH)

        return self._write_pieces(every_other_end(0), every_other_end(1))

    def _write_crossed_squares(self, level: int) -> Area:
        """Write a table with the packed place of each square that a contour crosses, and 0 for the others."""
        self.work.step(
            _("The squares that f(x) = {level} crosses", level=level),
            _("Those with corners on both sides of it are numbered 100 × row + column."),
        )
        corners_above = added(
            self.surface.f.part(range(up, up + GRID_SQUARES), range(across, across + GRID_SQUARES)) > level
            for up, across in _CORNERS.values()
        )
        squares = range(GRID_SQUARES)
        place = _PACKING * self.fit.rows.index.part(squares) + self.surface.line_numbers.part(columns=squares)
        is_crossed = ABS(corners_above - 2) < 2
        return self.work.matrix(GRID_SQUARES, GRID_SQUARES, is_crossed * place)

    def _write_sign_changes(self) -> Area:
        """Write f along each line of the shade, and then a table of the packed places where it changes sign."""
        work, solution, f = self.work, self.fit.solution, self.surface.f
        work.step(
            _("f(x) along the lines of the shade"),
            _("Between the grid's own lines. Beyond the edges, and where no row is near, it is made negative."),
        )
        columns = work.count_across(_("Grid line"), range(GRID_LINES + 1))
        lines = work.table(SHADE_LINES)
        padded = work.reserve(*range(GRID_LINES + 2))
        for edge in (padded.left, padded.right):
            work.page.down(padded.top, edge, [-1e99] * SHADE_LINES)
        distance = ABS((lines - 0.5) * _SHADE_PITCH + 1 - self.surface.line_numbers)
        is_far = self.view.is_map * self.fit.kernel.is_radial * (f > 0) * (ABS(f - solution.w0) < FAINT)
        interpolated = MMULT((distance < 1) * (1 - distance), f * (1 - 2 * is_far))
        work.page.fill_array(padded.part(columns=range(1, GRID_LINES + 1)), IF(solution.solved, interpolated, -1))

        work.step(_("Where they change sign"), _("As 100 × line + position. In order, these pair up into strokes."))
        left, right = padded.part(columns=range(GRID_LINES + 1)), padded.part(columns=range(1, GRID_LINES + 2))
        place = _PACKING * lines + columns + ABS(left) / (ABS(left) + ABS(right) + 1e-300)
        return work.matrix(SHADE_LINES, GRID_LINES + 1, _differ_in_sign(left, right) * place)

    def _write_count(self, places: Area, places_a_piece: int) -> Area:
        count = IF(self.fit.solution.solved, count_where(places > 0) / places_a_piece, 0)
        self.piece_counts.append(self.work.figure(_("Pieces"), count))
        return self.piece_counts[-1]

    def _write_pieces(self, *ends: _End) -> Points:
        """Write three rows for each piece: its two ends, and an empty row that breaks the line."""
        across, up = self.grid
        x = [IF(end.place.equals(0), across.first, across.at(end.x)) for end in ends]
        y = [IF(end.place.equals(0), NA(), up.at(end.y)) for end in ends]
        self.work.table(3 * MOST_PIECES)
        return Points(self.work.column("x", [*x, None]), self.work.column("y", [*y, None]))


def _unpacked(place: Expression) -> tuple[Expression, Expression]:
    """Return the formulas for the row and the column of a packed place."""
    return INT(place / _PACKING), MOD(place, _PACKING)


def _differ_in_sign(one: Expression, other: Expression) -> Expression:
    return (one > 0).differs_from(other > 0)

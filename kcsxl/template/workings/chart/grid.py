"""Workings: the limits of the chart's axes, and the grid within them on which f(x) is worked out."""

from typing import NamedTuple

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, RowConstants
from kcsxl.formula.functions import ABS, AND, IF, INT, LOG10, MAX, MIN
from kcsxl.messages import _
from kcsxl.template.workings.page import WorkingsPage

GRID_LINES = 41
GRID_SQUARES = GRID_LINES - 1
"""How many there are along each axis."""
_INSET = 0.05
"""The share of an axis that is kept clear at its ends. Spreadsheets lengthen an axis when a point comes nearer."""
COVERED_SHARE = 1 - 2 * _INSET
"""The share of each axis that the grid covers."""


class Points(NamedTuple):
    x: Area
    y: Area


class Span(NamedTuple):
    """The grid along one axis."""

    first: Area
    pitch: Area

    def at(self, line: Expression | int) -> Expression:
        """Return the formula for the place of a grid line, counting from 0. It may lie between two."""
        return self.first + self.pitch * line

    @property
    def each_line(self) -> Expression:
        """The place of the first grid line, in a formula's first row; that of the second, in the second; and so on."""
        return self.at(RowConstants(range(GRID_LINES)))


class ChartGrid(NamedTuple):
    across: Span
    up: Span


def write_grid(work: WorkingsPage, rows: Points, is_map: Area) -> ChartGrid:
    """Write a grid that holds the rows. Where the vertical axis is f(x), it holds both margins too."""
    lowest, highest = IF(is_map, MIN(rows.y), MIN(rows.y, -1)), IF(is_map, MAX(rows.y), MAX(rows.y, 1))
    return ChartGrid(
        _write_span(work, _("The horizontal axis"), rows.x, rows.x),
        _write_span(work, _("The vertical axis"), lowest, highest),
    )


def _write_span(work: WorkingsPage, title: str, lowest: Expression, highest: Expression) -> Span:
    """Write the grid along one axis.

    The spreadsheet chooses the axes. This is the choice that it usually makes, so that rings come out round.
    """
    work.step(title, _("Round limits that hold the rows. The grid fills all but their edges."))
    least, most = work.figure(_("Least"), MIN(lowest)), work.figure(_("Most"), MAX(highest))
    spare = work.figure(_("Spare"), 0.08 * IF(most > least, most - least, MAX(ABS(most), 1)))
    low, high = least - spare, most + spare
    starts_at_zero, ends_at_zero = (
        AND(least > spare / 2, low < high * 5 / 6),
        AND(most < -spare / 2, high > low * 5 / 6),
    )
    start, end = work.figure(_("From"), IF(starts_at_zero, 0, low)), work.figure(_("To"), IF(ends_at_zero, 0, high))

    rough_tick = (end - start) / 7
    power = work.figure(_("Power of ten"), 10 ** INT(LOG10(rough_tick)))
    factor = IF(rough_tick > 5 * power, 10, IF(rough_tick > 2 * power, 5, IF(rough_tick > power, 2, 1)))
    tick = work.figure(_("Tick"), power * factor)
    length = work.figure(_("Length"), -tick * (INT(-end / tick) + INT(start / tick)))
    first = work.figure(_("First grid line"), tick * INT(start / tick) + _INSET * length)
    return Span(first, work.figure(_("Grid pitch"), COVERED_SHARE * length / GRID_SQUARES))

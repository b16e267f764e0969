"""Workings: all that the chart shows, in the order in which it is calculated, and its captions."""

from kcsxl.formula.functions import IF, INDEX, MAX
from kcsxl.formula.sentences import sentence
from kcsxl.messages import Message, _
from kcsxl.template.workings.chart.grid import Points, write_grid
from kcsxl.template.workings.chart.marks import Marks
from kcsxl.template.workings.chart.strokes import MOST_PIECES, Strokes
from kcsxl.template.workings.chart.surface import SurfaceCells
from kcsxl.template.workings.chart.view import View
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.sheet_fit import SheetFit


class Drawing:
    """The cells that the chart is linked to."""

    def __init__(self, work: WorkingsPage, fit: SheetFit) -> None:
        self.work, self.fit = work, fit
        view = View(work, fit)
        grid = write_grid(work, view.rows, view.is_map)
        self.marks = Marks(work, fit, view.rows, grid)
        surface = SurfaceCells(work, fit, view, grid)
        self.curve = surface.write_curve()
        strokes = Strokes(work, fit, view, grid, surface)
        self.contours = {level: strokes.write_contour(level) for level in (1, -1, 0)}
        self.shade = strokes.write_shade()
        self._write_captions(view, strokes)

    def _write_captions(self, view: View, strokes: Strokes) -> None:
        work, rows, settings = self.work, self.fit.rows, self.fit.settings
        work.step(_("Captions"), _("For the axes and the legend."))
        is_empty = rows.count.equals(0)
        x_title = IF(view.has_column_across, INDEX(rows.names, view.first_column), _("Row"))
        y_title = IF(view.is_map, INDEX(rows.names, view.second_column), "f(x)")
        self.axis_titles = Points(
            work.figure("x", IF(is_empty, " ", x_title)), work.figure("y", IF(is_empty, " ", y_title))
        )
        self.class_names = {
            1: work.figure("t = +1", settings["positive"] & " (+1)"),
            -1: work.figure("t = −1", settings["negative"] & " (−1)"),
        }
        self.shade_name = work.figure("f(x) > 0", "f(x) > 0: " & settings["positive"])
        axes = sentence(Message("{x} across, {y} up.", x=self.axis_titles.x, y=self.axis_titles.y))
        cut_short = sentence(Message("Its lines are too long to be drawn in full."))
        warning = IF(MAX(*strokes.piece_counts) > MOST_PIECES, " " & cut_short, "")
        self.caption = work.figure(_("Chart"), IF(is_empty, "", axes & warning))

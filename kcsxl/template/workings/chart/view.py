"""Workings: which kind of chart the table allows, and where each row is on it."""

from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import AND, IF, IFERROR, INDEX, MATCH, MAX, OR
from kcsxl.messages import _
from kcsxl.template.formula_parts import count_where
from kcsxl.template.workings.chart.grid import Points
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.rows import Kind
from kcsxl.template.workings.sheet_fit import SheetFit


class View:
    """The cells that choose among a map of two columns, a curve over one, and f(x) by row."""

    def __init__(self, work: WorkingsPage, fit: SheetFit) -> None:
        rows, numbers = fit.rows, fit.scaling.numbers
        work.step(_("What is drawn"), _("A map if there are two columns of numbers, and otherwise f(x) for each row."))
        is_numeric = rows.kinds.equals(Kind.NUMBER)

        def has_only_numeric_columns(count: int) -> Expression:
            return IFERROR(AND(rows.columns_used.equals(count), count_where(is_numeric).equals(count)), False)

        self.is_map = work.figure(_("A map?"), has_only_numeric_columns(2))
        self.is_curve = work.figure(_("A curve?"), has_only_numeric_columns(1))
        self.has_column_across = OR(self.is_map, self.is_curve)
        self.first_column = work.figure(_("First column"), IFERROR(MATCH(Kind.NUMBER, rows.kinds, 0), 1))
        self.second_column = work.figure(_("Second column"), MAX(is_numeric * rows.column_numbers, 1), array=True)

        number, position = work.table(rows.room).each_row, rows.source.each_row
        sheet_row, f = INDEX(rows.entries.sheet_rows, position), fit.if_solved(fit.solution.f.each_row)
        x = IF(self.has_column_across, INDEX(numbers, number, self.first_column), sheet_row)
        y = IF(self.is_map, INDEX(numbers, number, self.second_column), f)
        is_spare = position.equals(0)
        self.rows = Points(work.column("x", IF(is_spare, "", x)), work.column("y", IF(is_spare, "", y)))

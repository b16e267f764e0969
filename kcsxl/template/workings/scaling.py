"""Workings: the complete rows as the kernel sees them, with gaps filled, numbers scaled and categories numbered."""

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import ABS, AVERAGE, COUNT, IF, ISNUMBER, LARGE, MAX, MEDIAN, MIN, STDEVP, SUM, TRANSPOSE
from kcsxl.messages import _
from kcsxl.template.formula_parts import as_text, columns_of, count_where
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.rows import Kind, Rows

_ROWS_TO_JUDGE_BY = 12
"""The fewest numbers that a column must have for any of them to be called extreme."""


class Scaling:
    """The cells that turn the complete rows into `x`, and the figures of each column that they need."""

    def __init__(self, work: WorkingsPage, rows: Rows) -> None:
        self.work, self.rows = work, rows
        self._fill_gaps()
        work.step(
            _("The rows as the kernel sees them"),
            _("A number x becomes (x − centre) / scale. A category becomes the number of the last row that has it."),
        )
        self._find_extremes()
        self._scale()
        self._measure_spread()

    def encoded(self, value: Expression, column: int) -> Expression:
        """Return an array formula for a scaled number, or for a category's number, which is 0 if no row has it."""
        rows, kind = self.rows, self.rows.kinds.column(column)
        filled = IF(ISNUMBER(value), value, self.medians.column(column))
        number = (filled - self.centres.column(column)) / self.scales.column(column)
        category = MAX(rows.values.column(column).equals(as_text(value)) * rows.index)
        return IF(kind.equals(Kind.NUMBER), number, IF(kind.equals(Kind.CATEGORY), category, 0))

    def _fill_gaps(self) -> None:
        work, rows, columns = self.work, self.rows, columns_of(self.rows.values)
        work.step(_("The numbers, with gaps filled"), _("NA in a column of numbers stands for its median."))
        self.medians = work.line(_("Median"), (IF(COUNT(x).equals(0), 0, MEDIAN(x)) for x in columns))

        def filled(index: int) -> Expression:
            value = columns[index].each_row
            needs_no_number = (rows.used.each_row * rows.kinds.column(index)).differs_from(Kind.NUMBER)
            return IF(needs_no_number, "", IF(ISNUMBER(value), value, self.medians.column(index)))

        work.table(rows.room)
        self.numbers = work.columns(rows.feature_names, map(filled, range(rows.width)))

    def _find_extremes(self) -> None:
        """Write each column's ends, and how far out the farther is. A code such as 9999 squeezes the rest together."""
        work, columns, medians = self.work, columns_of(self.numbers), columns_of(self.medians)

        def farther_end(low: Area, high: Area, median: Area) -> Expression:
            return IF(high - median > median - low, high, low)

        def extremeness(x: Area, farthest: Area, median: Area) -> Expression:
            range_of_rest = LARGE(x, 3) - LARGE(x, COUNT(x) - 2)
            ratio = IF(range_of_rest.equals(0), 0, ABS(farthest - median) / range_of_rest)
            return IF(COUNT(x) < _ROWS_TO_JUDGE_BY, 0, ratio)

        self.lows, self.highs = work.line(_("Least"), map(MIN, columns)), work.line(_("Most"), map(MAX, columns))
        self.farthest = work.line(
            _("Farthest"), map(farther_end, columns_of(self.lows), columns_of(self.highs), medians)
        )
        self.extremeness = work.line(
            _("Over the range of the rest"), map(extremeness, columns, columns_of(self.farthest), medians)
        )

    def _scale(self) -> None:
        work, rows, scaling = self.work, self.rows, self.rows.settings["scaling"]

        def by_scaling(standard: Expression, minmax: Expression, none: int) -> Expression:
            return IF(scaling.equals("standard"), standard, IF(scaling.equals("minmax"), minmax, none))

        def centre(x: Area) -> Expression:
            return IF(COUNT(x).equals(0), 0, by_scaling(AVERAGE(x), MIN(x), 0))

        def scale(x: Area) -> Expression:
            return IF(MAX(x).equals(MIN(x)), 1, by_scaling(STDEVP(x), MAX(x) - MIN(x), 1))

        def encoded_if_used(index: int) -> Expression:
            return IF(rows.used.each_row.equals(0), 0, self.encoded(rows.values.column(index).each_row, index))

        self.centres = work.line(_("Centre"), map(centre, columns_of(self.numbers)))
        self.scales = work.line(_("Scale"), map(scale, columns_of(self.numbers)))
        work.table(rows.room)
        self.x = work.columns(rows.feature_names, map(encoded_if_used, range(rows.width)), array=True)

    def _measure_spread(self) -> None:
        work, rows = self.work, self.rows
        work.step(_("How far they spread"), _("Each category counts as a dimension of its own, which is 0 or 1."))
        dimensions, variances = [], []
        for index in range(rows.width):
            kind, x = rows.kinds.column(index), self.x.column(index)
            dimensions.append(IF(kind.equals(Kind.CATEGORY), count_where(x.equals(rows.index)), kind))
            of_numbers = (STDEVP(self.numbers.column(index)) / self.scales.column(index)) ** 2
            share_of_pairs_alike = SUM(x.equals(TRANSPOSE(x)) * rows.used) / rows.count**2
            variance = IF(kind.equals(Kind.NUMBER), of_numbers, 1 - share_of_pairs_alike)
            variances.append(IF((kind * rows.count).equals(0), 0, variance))
        self.dimensions = work.line(_("Dimensions"), dimensions)
        self.variances = work.line(_("Variance"), variances, array=True)

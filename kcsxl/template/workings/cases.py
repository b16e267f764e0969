"""Workings: the answers for the cases on Predict."""

from collections.abc import Sequence

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import AND, IF, INDEX, MAX, MMULT
from kcsxl.messages import _
from kcsxl.svm.kernels import FAINT
from kcsxl.template.workings.entries import Holds, read_entries
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.rows import Kind
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.terms import MISSING, NO_DATA, OUTSIDE, UNKNOWN, UNREADABLE

CASES = 50


class Cases:
    """The cells of each case's `f`, its class and its remark.

    The reasons for giving no answer are those of `kcsxl predict`, and like them are the same in every language.
    """

    def __init__(self, work: WorkingsPage, headers: Sequence[Area], fit: SheetFit) -> None:
        self.work, self.fit, self.rows = work, fit, fit.rows
        self.entries = read_entries(work, headers, fit.rows.feature_names, CASES)
        self._encode()
        self._compare_with_rows()
        work.step(_("The answers"), _("f(x) = Σ λ t K + w0, unless a cell cannot be used or no row is near."))
        work.table(CASES)
        self._sum_over_rows()
        self._find_doubtful_columns()
        self._answer()

    def _encode(self) -> None:
        work, rows, entries = self.work, self.rows, self.entries
        work.step(_("The cases as the kernel sees them"), _("They are scaled as the rows are. A new category gets 0."))
        work.table(CASES)
        is_filled = rows.count_entered(entries.holds.each_row).equals(rows.columns_used)
        self.complete = work.column(_("Complete"), 1 * AND(self.fit.solution.solved, is_filled))

        def encoded_if_complete(index: int) -> Expression:
            value = entries.values.column(index).each_row
            return IF(self.complete.each_row.equals(0), 0, self.fit.scaling.encoded(value, index))

        self.x = work.columns(rows.feature_names, map(encoded_if_complete, range(rows.width)), array=True)

    def _compare_with_rows(self) -> None:
        work, rows, kernel = self.work, self.rows, self.fit.kernel
        work.step(_("The measure between each case and each row"), _("As between two rows."))
        self.any_case = work.figure(_("Any case?"), MAX(self.complete) > 0)
        measure = kernel.write_measure(work, self.x, self.any_case)
        self.K = kernel.curve(measure, measure)

        work.step(
            _("The rows that count as data nearby"), _("The support vectors, and any row that none of them reaches.")
        )
        work.table(rows.room)
        is_support = self.fit.solution.lambdas > 0
        is_unreached = MMULT(1 * (kernel.K > FAINT), 1 * is_support).equals(0)
        self.counts_as_data = work.vector(_("Counts"), IF(self.any_case, rows.used * (is_support + is_unreached), 0))

    def _sum_over_rows(self) -> None:
        work, solution = self.work, self.fit.solution
        self.sums = work.vector(
            "Σ λ t K + w0", IF(self.any_case, MMULT(self.K, solution.coefficients) + solution.w0, 0)
        )
        nearby = MMULT(1 * (self.K > FAINT), self.counts_as_data)
        self.rows_nearby = work.vector(_("Rows nearby"), IF(AND(self.any_case, self.fit.kernel.is_radial), nearby, 1))

    def _find_doubtful_columns(self) -> None:
        """Write for each doubt the number of a column of the case that raises it, or else 0."""
        work, rows, scaling = self.work, self.rows, self.fit.scaling
        x, holds = self.x.each_row, self.entries.holds.each_row

        def column_where(name: str, condition: Expression) -> Area:
            return work.column(name, MAX(rows.column_numbers * condition), array=True)

        low, high = ((end - scaling.centres) / scaling.scales for end in (scaling.lows, scaling.highs))
        self.faulty = work.column(_("Faulty column"), rows.faulty_column(holds), array=True)
        self.unknown = column_where(_("New category"), rows.kinds.equals(Kind.CATEGORY) * x.equals(0))
        self.outside = column_where(_("Outside"), rows.kinds.equals(Kind.NUMBER) * ((x < low) + (x > high)))
        self.empty = column_where(_("Empty"), (rows.kinds > Kind.UNUSED) * (holds < Holds.NOT_KNOWN))

    def _answer(self) -> None:
        work, names, complete = self.work, self.rows.names, self.complete.each_row
        faulty, unknown, outside, empty = (
            column.each_row for column in (self.faulty, self.unknown, self.outside, self.empty)
        )
        if_faulty = UNREADABLE["number"].formula(name=INDEX(names, faulty))
        if_unknown = UNKNOWN.formula(name=INDEX(names, unknown), value=INDEX(self.entries.values.each_row, unknown))
        if_usable = IF(self.rows_nearby.each_row.equals(0), NO_DATA, "")
        if_complete = IF(faulty > 0, if_faulty, IF(unknown > 0, if_unknown, if_usable))
        obstacle = work.column(_("Obstacle"), IF(complete.equals(0), "", if_complete)).each_row

        self.f = work.column("f(x)", IF(AND(complete.equals(1), obstacle.equals("")), self.sums.each_row, ""))
        f = self.f.each_row
        self.classes = work.column(_("Predicted"), IF(f.equals(""), obstacle, self.fit.label(f)))

        is_half_typed = AND(empty > 0, self.rows.count_entered(self.entries.holds.each_row) > 0)
        if_answered = IF(outside > 0, OUTSIDE.formula(name=INDEX(names, outside)), "")
        if_unanswered = IF(is_half_typed, MISSING.formula(name=INDEX(names, empty)), "")
        self.remarks = work.column(_("Remark"), IF(f.differs_from(""), if_answered, if_unanswered))

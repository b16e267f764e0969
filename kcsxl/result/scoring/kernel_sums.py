"""The formulas that sum the kernel over a model's stored rows, and so give f(x) or the classes' scores.

Like all our formulas, they never put IF over an array, and they hold none of the user's text: labels and headers are
referred to, so nothing needs quoting and no wildcard can match.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, partial

from kcsxl.columns import Floats, Mask, label_text
from kcsxl.formula.address import Area
from kcsxl.formula.arrays import Array
from kcsxl.formula.expression import Expression, Known, Operand
from kcsxl.formula.functions import IF, MMULT, SUMPRODUCT, TRANSPOSE
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.heads import ManyClassesHead
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.svm.kernels import KernelCells
from kcsxl.xlsx.styles import Style


class SumFormulas(ABC):
    """The sums for some `rows` of a page. The model itself works out their stored values, since it is far faster."""

    is_array = False
    """Whether a formula with the kernel in it must be array-entered."""

    def __init__(self, workings: Workings, block: BlockCells, rows: range) -> None:
        self.workings, self.page, self.model, self.block, self.rows = workings, workings.page, block.model, block, rows

    @abstractmethod
    def runs(self) -> Iterator[tuple[range, KernelCells]]:
        """Yield each run of rows that share a formula, counting from 0, and what its kernel is built from."""

    @abstractmethod
    def read_stored(self) -> Floats:
        """Return the rows as the model stores them, from what their cells hold. It is NaN where that is no number."""

    @abstractmethod
    def stored_value(self, run: range, feature: int) -> Expression:
        """Return the cell with a feature's stored value, in a row of this run."""

    @property
    @abstractmethod
    def is_ready(self) -> Expression:
        """The formula for whether a row has a number for every feature."""

    @property
    def is_far(self) -> Expression | None:
        """The formula for whether a row is past the far limit of any feature, if there are limits."""
        return None

    def when_ready(self, formula: Operand) -> Expression:
        return IF(self.is_ready, formula, "")

    def kernel_sum(self, run: range, cells: KernelCells) -> Expression:
        """Return the formula for Σ coefficient · K, for a model with one machine."""
        return self._known(SUMPRODUCT(self.block.named("coef") * self.model.kernel.formula(cells)), run)

    def machine_outputs(self, run: range, cells: KernelCells) -> Expression:
        """Return the formula for f(x), which is the longest of all. With many classes it gives a row: each machine's f.

        One array formula for all machines works the kernel out once.
        """
        head = self.model.head
        if isinstance(head, ManyClassesHead):
            sums = MMULT(
                TRANSPOSE(self.model.kernel.formula(cells)), self.block.named("coef") + 0
            )  # MMULT refuses blanks
            return self.when_ready(self._known(sums, run) + self.block.named("w0"))
        return self._for_own_case(run, head.f_formula(self.kernel_sum(run, cells), self.block.named("w0"), self.is_far))

    def write_outputs(self, f_column: int | None, style: Style | None = None) -> Area:
        """Write f(x), or the scores of many classes, and return those cells.

        Scores go into working columns, and so does f(x) if it is given no column.
        """
        head, top = self.model.head, self.rows.start
        if isinstance(head, ManyClassesHead):
            return self._write_scores(head, self._write_contests())
        f_column = f_column or self.workings.take()
        for run, cells in self.runs():
            f = self.machine_outputs(run, cells)
            self.page.fill_down(top + run.start, f_column, len(run), f, style, self.is_array)
        return self.page.area(top, f_column, len(self.rows))

    @cached_property
    def sums_and_reach(self) -> tuple[Floats, Mask]:
        return self.model.kernel_sums(self.read_stored())

    def _for_own_case(self, run: range, f: Expression, column: int = 0) -> Expression:
        return self.when_ready(self.model.head.own_case_formula(self.block, partial(self.stored_value, run), f, column))

    def _known(self, sums: Expression, run: range) -> Expression:
        return Known(sums, lambda: Array.for_each_row(self.sums_and_reach[0][run.start : run.stop]))

    def _write_contests(self) -> Area:
        """Write every machine's f, and return those cells."""
        contests = self._working_columns(self.model.head.machine_names)
        for run, cells in self.runs():
            self.page.fill_array(contests.part(run), self.machine_outputs(run, cells), look.NOTE, by_row=True)
        return contests

    def _write_scores(self, head: ManyClassesHead, contests: Area) -> Area:
        scores = self._working_columns([_("score of {label}", label=label_text(label)) for label in head.classes])
        for run, _cells in self.runs():
            for column, formula in enumerate(head.score_formulas(contests.part(run))):
                score = self._for_own_case(run, formula, column)
                self.page.fill_down(scores.top + run.start, scores.left + column, len(run), score, look.NOTE)
        return scores

    def _working_columns(self, captions: list[str]) -> Area:
        header = self.page.across(self.rows.start - 1, self.workings.take(len(captions)), captions, look.NOTE)
        return self.page.area(self.rows.start, header.left, len(self.rows), header.width)

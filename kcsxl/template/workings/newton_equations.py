"""Workings: solving the linear equations of one step, with no larger an inverse than the rows in use need."""

from dataclasses import dataclass

from kcsxl.formula.address import Area
from kcsxl.formula.expression import ArrayConstant, Expression
from kcsxl.formula.functions import IF, MINVERSE, MMULT, OR, TRANSPOSE
from kcsxl.messages import _
from kcsxl.template.workings.page import SCIENTIFIC, WorkingsPage
from kcsxl.template.workings.rows import Rows

BLOCK = 50
"""The size of a block of Q. Microsoft documents MINVERSE up to 52 × 52."""
TWO_BLOCKS = 2 * BLOCK
"""The most rows that can be solved block by block."""
_FIRST, _SECOND = range(BLOCK), range(BLOCK, TWO_BLOCKS)


@dataclass(frozen=True)
class NewtonEquations:
    """The equations (Q + D) p = r and (Q + D) w = t. They are solved together, for the two columns x = [p w]."""

    work: WorkingsPage
    rows: Rows
    Q: Area

    def write_solution(self, D: Area, r: Area, done: Area) -> tuple[Expression, Expression]:
        """Add the columns that solve them to a step's table, and return p and w."""
        x, room, count = self._write_by_blocks(D, r, done), self.rows.room, self.rows.count
        if room == TWO_BLOCKS:
            return x.column(0), x.column(1)

        # Whichever of the two solutions is not needed is 0.
        fewer = room - BLOCK
        whole = IF(count <= fewer, self._directly(D, r, fewer, room), self._directly(D, r, room, room))
        large = self.work.reserve(_("p, over 100"), _("w, over 100"))
        self.work.page.fill_array(large, IF(OR(done, count <= TWO_BLOCKS), 0, whole), SCIENTIFIC)
        return x.column(0) + large.column(0), x.column(1) + large.column(1)

    def _write_by_blocks(self, D: Area, r: Area, done: Area) -> Area:
        """Write x for up to two blocks of rows.

        With Q + D = [A B; B' E]: x₂ = (E − B'A⁻¹B)⁻¹ (r₂ − B'A⁻¹r₁), and then x₁ = A⁻¹ (r₁ − B x₂).
        """
        page, count, x = self.work.page, self.rows.count, self.work.reserve("p", "w")
        A_inverse, E = MINVERSE(self._matrix(D, _FIRST)), self._matrix(D, _SECOND)
        B, B_transposed = self.Q.part(_FIRST, _SECOND), self.Q.part(_SECOND, _FIRST)
        r1, r2 = self._right_sides(r, _FIRST), self._right_sides(r, _SECOND)
        is_idle = OR(done, count > TWO_BLOCKS)

        schur_complement = E - MMULT(B_transposed, MMULT(A_inverse, B))
        x2 = MMULT(MINVERSE(schur_complement), r2 - MMULT(B_transposed, MMULT(A_inverse, r1)))
        rest = range(BLOCK, self.rows.room)
        page.fill_array(x.part(rest), IF(OR(is_idle, count <= BLOCK), 0, self._padded(x2, _SECOND, rest)), SCIENTIFIC)

        x1, few = MMULT(A_inverse, r1 - MMULT(B, x.part(_SECOND))), BLOCK // 2
        upper = IF(count <= few, self._directly(D, r, few, BLOCK), x1)
        page.fill_array(x.part(_FIRST), IF(is_idle, 0, upper), SCIENTIFIC)
        return x

    def _directly(self, D: Area, r: Area, count: int, height: int) -> Expression:
        """Return x by one inverse for the first `count` rows alone, with zeros below as far as `height`."""
        block = range(count)
        return self._padded(MMULT(MINVERSE(self._matrix(D, block)), self._right_sides(r, block)), block, range(height))

    def _matrix(self, D: Area, block: range) -> Expression:
        """Return a block on the diagonal of Q + D."""
        return self.Q.part(block, block) + self._identity(block, block) * D.part(block)

    def _right_sides(self, r: Area, block: range) -> Expression:
        """Return some rows of r and t, side by side."""
        return r.part(block) * ArrayConstant([1, 0]) + self.rows.t.part(block) * ArrayConstant([0, 1])

    def _padded(self, x: Expression, solved: range, wanted: range) -> Expression:
        """Return x for the rows that were solved, with zeros for the others that are wanted."""
        return x if solved == wanted else MMULT(1 * self._identity(wanted, solved), x)

    def _identity(self, rows: range, columns: range) -> Expression:
        return self.rows.index.part(rows).equals(TRANSPOSE(self.rows.index.part(columns)))

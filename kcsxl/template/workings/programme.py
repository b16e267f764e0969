"""Workings: the quadratic programme, in the form that the steps solve."""

from kcsxl.formula.functions import AND, AVERAGE, IF, INDEX, INT, ISNUMBER, LARGE, MATCH, MAX, MEDIAN, MIN, TRANSPOSE
from kcsxl.messages import _
from kcsxl.template.workings.kernel_table import KernelTable
from kcsxl.template.workings.page import WorkingsPage

GREATEST_CAP = 10**6
"""The stand-in for an infinite C, in the units of the steps. Beyond it, rounding would spoil f's sixth decimal."""


class ProgrammeCells:
    """The cells of the table `Q` and of the `caps` on a, where a is λ times the `size` of K."""

    def __init__(self, work: WorkingsPage, kernel: KernelTable) -> None:
        rows, K, ready = kernel.rows, kernel.K, kernel.ready
        work.step(
            _("Numbers of about 1"),
            _("Because Σλt = 0, K may be measured from a typical row without changing λ. That keeps more digits."),
        )
        i = work.table(rows.room, figures_above=2).each_row
        diagonal = work.column("K(x, x)", IF(i > rows.count, "", INDEX(K, i, i)))
        middle_value = LARGE(diagonal, INT(rows.count / 2) + 1)
        typical = work.figure(_("Typical row"), IF(ready, MATCH(middle_value, diagonal, 0), 1))
        with_typical, typical_with_itself = (
            work.column(_("K with it"), INDEX(K, i, typical)),
            INDEX(K, typical, typical),
        )
        distance = diagonal.each_row - 2 * with_typical.each_row + typical_with_itself
        distances = work.column(_("Distance²"), IF(diagonal.each_row.equals(""), "", distance))
        median, mean = MEDIAN(distances), AVERAGE(distances)
        self.size = work.figure(
            _("Size of K"),
            IF(MAX(distances) > 0, IF(median > 1e-9 * mean, median, mean), 1),
            _("The median, which one far row cannot move. The steps find a = λ × this."),
        )

        C = rows.settings["C"]
        weight = IF(rows.t.each_row > 0, kernel.weights["positive_weight"], kernel.weights["negative_weight"])
        cap = MIN(C * weight * self.size, GREATEST_CAP)
        self.caps = work.column(_("Most a"), IF(AND(ready, ISNUMBER(C)), cap, GREATEST_CAP))

        work.step(
            _("The table Q"),
            _("t_i t_j (K / size + 1), with K measured from that row. Then ½ aQa − Σa is −L × size."),
        )
        centred = K - with_typical - TRANSPOSE(with_typical) + typical_with_itself
        self.Q = work.matrix(rows.room, rows.room, IF(ready, rows.t * TRANSPOSE(rows.t) * (centred / self.size + 1), 0))

"""Workings: λ, w0 and f from the last step, and whether they are optimal. Only then is there an answer."""

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import (
    ABS,
    AND,
    IF,
    IFERROR,
    INDEX,
    ISNUMBER,
    MATCH,
    MAX,
    MIN,
    MMULT,
    NOT,
    OR,
    SUM,
    SUMPRODUCT,
)
from kcsxl.formula.sentences import sentence
from kcsxl.messages import Message, _
from kcsxl.model.limits import EXTREME_GAP
from kcsxl.template.workings.checks import Check, write_checks
from kcsxl.template.workings.interior_point import InteriorPoint
from kcsxl.template.workings.kernel_table import KernelTable
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.programme import GREATEST_CAP, ProgrammeCells
from kcsxl.template.workings.readiness import Readiness
from kcsxl.terms import NOT_SOLVED, SOLVED

GREATEST_GAP = 1e-6


class VerifiedSolution:
    """The cells of the solution. It is verified against the kernel table itself, so that nothing rests on the steps."""

    def __init__(
        self,
        work: WorkingsPage,
        readiness: Readiness,
        kernel: KernelTable,
        programme: ProgrammeCells,
        steps: InteriorPoint,
    ) -> None:
        self.work, self.kernel, self.rows, self.ready = work, kernel, kernel.rows, readiness.ready
        self.steps_taken = steps.taken
        work.step(
            _("The solution"), _("An a that is nearer to a limit than that limit's multiplier is put on the limit.")
        )
        work.table(self.rows.room, figures_above=7)
        a, s, z, u, _b = steps.last
        on_limits = self.rows.used * (a >= z) * ((s < u) * programme.caps + (s >= u) * a)
        final_a = work.vector("a", IF(self.ready, on_limits, 0))
        self._write_solution(final_a, programme)

        work.step(_("After solving"), _("Each line is empty, or says why there is no answer."))
        failure = write_checks(work, self._checks(final_a))
        self.solved = work.figure(_("Solved?"), AND(self.ready, failure.equals("")))
        if_not_solved = f"{NOT_SOLVED}: " & readiness.obstacle & failure
        self.status = work.figure(_("Status"), IF(self.solved, self._status_if_solved(), if_not_solved))

    def _write_solution(self, a: Area, programme: ProgrammeCells) -> None:
        work, t = self.work, self.rows.t
        self.lambdas = work.vector("λ", a / programme.size)
        self.coefficients = work.vector("λt", self.lambdas * t)
        sums = work.vector("Σ λ t K", MMULT(self.kernel.K, self.coefficients))
        self.bounded = work.vector(_("At the bound"), 1 * (a >= programme.caps))

        can_rise, can_fall = a < programme.caps, a > 0
        sets_a_floor = (t > 0) * can_rise + (t < 0) * can_fall > 0
        sets_a_ceiling = (t > 0) * can_fall + (t < 0) * can_rise > 0
        low = work.figure(_("w0 at least"), MAX(IF(sets_a_floor, t - sums, -1e99)), array=True)
        high = work.figure(_("w0 at most"), MIN(IF(sets_a_ceiling, t - sums, 1e99)), array=True)
        self.w0 = work.figure("w0", IF(self.ready, (low + high) / 2, 0), _("The middle of what the rows allow."))
        self.f = work.vector("f(x)", self.rows.used * (sums + self.w0))

        self.objective = work.figure("L", SUM(self.lambdas) - SUMPRODUCT(self.coefficients, sums) / 2, array=True)
        balance = work.figure("Σλt", SUM(self.coefficients), array=True)
        self.gap = work.figure(
            _("Optimality gap"),
            MAX(low - high, ABS(balance) / MAX(self.lambdas, 1e-300)),
            _("λ is optimal if one w0 suits every row and Σλt = 0. This is by how much they miss."),
            array=True,
        )

    def _checks(self, a: Area) -> list[Check]:
        is_hard_margin = NOT(ISNUMBER(self.rows.settings["C"]))
        is_not_optimal = OR(IFERROR(MAX(a) >= GREATEST_CAP, False), IFERROR(self.gap >= GREATEST_GAP, True))
        return [
            Check(
                _("Hard margin"),
                AND(self.ready, is_hard_margin, is_not_optimal),
                Message("no hard margin was found. Set C to a number such as 10, or try another kernel."),
            ),
            Check(
                _("Optimality"),
                AND(self.ready, is_not_optimal),
                Message("the steps did not reach the optimum. Use a smaller C or standard scaling, or use kcsxl fit."),
            ),
        ]

    def _status_if_solved(self) -> Expression:
        """Return the formula for the word Solved, with any warnings of half-typed rows and of an extreme value."""
        rows, scaling = self.rows, self.kernel.scaling
        left_out = Message(
            "Incomplete rows are left out: {count}, from row {row} on.",
            count=SUM(rows.half_typed),
            row=INDEX(rows.entries.sheet_rows, MATCH(1, rows.half_typed, 0)),
        )
        wildest = MATCH(MAX(scaling.extremeness), scaling.extremeness, 0)
        wild = Message(
            'Take care: "{name}" has {value}, which is very far from its other values.',
            name=INDEX(rows.names, wildest),
            value=INDEX(scaling.farthest, wildest),
        )
        none_left_out = SUM(rows.half_typed).equals(0)
        first_warning = IF(none_left_out, "", ". " & sentence(left_out))
        second_warning = IF(MAX(scaling.extremeness) < EXTREME_GAP, "", IF(none_left_out, ". ", " ") & sentence(wild))
        return SOLVED & first_warning & second_warning

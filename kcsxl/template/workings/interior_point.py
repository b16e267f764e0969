"""Workings: a primal-dual interior-point method, with each of its steps written out.

It minimises ½ aQa − Σa with Σat = 0 and a + s = cap. z and u are the multipliers of a ≥ 0 and s ≥ 0, and b is that of
Σat = 0.
"""

from typing import NamedTuple

from kcsxl.formula.address import Area
from kcsxl.messages import _
from kcsxl.template.sheet_layout import SCIENTIFIC, WorkSheet, part
from kcsxl.template.workings.kernel_table import KernelTable
from kcsxl.template.workings.rows import Rows

STEPS = 50
BLOCK = 50
"""Microsoft documents MINVERSE up to 52 × 52."""
_FIGURES = 6


class Point(NamedTuple):
    a: Area
    s: Area
    z: Area
    u: Area
    b: Area


class Move(NamedTuple):
    """The formulas of the next point, and what else the next step needs to know."""

    to: tuple[str, str, str, str, str]
    length: Area | float
    done: Area | str


class InteriorPoint:
    def __init__(self, work: WorkSheet, rows: Rows, kernel: KernelTable) -> None:
        self.work, self.rows, self.Q, self.caps = work, rows, kernel.Q, kernel.caps
        self._legend()
        middle, multiplier = f"{self.caps}/2", f"MAX(100,{self.caps})*({self.caps}>0)"
        move, lengths = Move((middle, middle, multiplier, multiplier, "0"), 0.5, f"NOT({kernel.ready})"), []
        for number in range(1, STEPS + 1):
            work.step(_("Step {n}", n=number), _("From the last point, a Newton step towards a z = s u = m."))
            move = self._step(self._point(move, _FIGURES), move)
            lengths.append(move.length)
        work.step(_("The last point"), _("The next sheet takes λ from it, and verifies that."))
        self.last = self._point(move, 2)
        self.taken = work.figure(_("Steps taken"), "+".join(f"({length}>0)" for length in lengths), array=True)

    def _legend(self) -> None:
        self.work.step(_("What the letters mean"), _("Every step has the same formulas."))
        for name, meaning in (
            ("a", _("λ × the size of K. It starts halfway to its limit, and never quite reaches 0 or that limit.")),
            ("s", _("What is left between a and its limit.")),
            ("z, u", _("How hard the limits push on a, from below and from above.")),
            ("b", _("How hard Σat = 0 pushes.")),
            ("g", _("The slope, Qa − 1 + bt. At the optimum g = z − u, and a z = s u = 0.")),
            (_("Done?"), _("Whether those hold to about nine digits. From then on, steps do nothing.")),
            ("μ, m", _("The mean of a z and s u, and the smaller value that this step aims for.")),
            ("D, r", _("Newton's equations are (Q + D) da + t db = r. D has a little added, to keep them solvable.")),
            ("p, w", _("(Q + D)⁻¹ r and (Q + D)⁻¹ t. Only the rows in use are inverted, in blocks of up to 50.")),
            ("da, dz, du, db", _("The direction in which to move.")),
            ("α", _("How far to move: all the way, or 99% of the way to the nearest limit.")),
        ):
            self.work.explain(name, meaning)

    def _point(self, move: Move, figures: int) -> Point:
        self.work.table(self.rows.room, figures)
        a, s, z, u = map(self.work.vector, "aszu", move.to)
        # On opening, LibreOffice recalculates only array formulas. A stored b among them would be out of step.
        return Point(a, s, z, u, self.work.figure("b", move.to[-1], array=True))

    def _step(self, point: Point, last: Move) -> Move:
        work, (a, s, z, u, b), t, used = self.work, point, self.rows.t, self.rows.used
        g = work.vector("g", f"IF({last.done},0,MMULT({self.Q},{a})-1+{b}*{t})")
        # xy/(x + y) is about the smaller of the two.
        error = f"MAX({used}*(ABS({g}-{z}+{u})+{a}*{z}/({a}+{z})+{s}*{u}/({s}+{u})))"
        allowed = f"1E-9*MAX(1,MAX({used}*{a})/10000)*MAX(0.001,MIN(1,10*MIN({self.caps})))"
        done = work.figure(_("Done?"), f"IF({last.done},TRUE,{error}<{allowed})", array=True)

        def figure(name: str, text: str) -> Area:
            return work.figure(name, f"IF({done},0,{text})", array=True)

        def vector(name: str, text: str) -> Area:
            return work.vector(name, f"IF({done},0,{text})")

        mu = figure("μ", f"SUM({used}*({a}*{z}+{s}*{u}))/(2*{self.rows.count})")
        m = figure("m", f"{mu}*MIN(0.5,MAX(0.001,1-{last.length},0.1*MIN(1,1000*{mu})))")
        # Where rows repeat or the kernel is linear, Q is singular. The last term damps the step, but moves no optimum.
        D = vector("D", f"{z}/{a}+{u}/{s}+0.0001/(100+{a})")
        r = vector("r", f"{used}*({m}/{a}-{m}/{s}-{g})")
        p, w = self._solve(D, r, done)
        db = figure("db", f"SUM({t}*({p}+{a}))/SUM({t}*{w})")
        da = vector("da", f"{p}-{db}*{w}")
        dz = vector("dz", f"{used}*(({m}-{z}*{da})/{a}-{z})")
        du = vector("du", f"{used}*(({m}+{u}*{da})/{s}-{u})")
        length = figure("α", f"0.99/MAX(-{da}/{a},{da}/{s},-{dz}/{z},-{du}/{u},0.99)")
        to = (
            f"{a}+{length}*{da}",
            f"{s}-{length}*{da}",
            f"{z}+{length}*{dz}",
            f"{u}+{length}*{du}",
            f"{b}+{length}*{db}",
        )
        return Move(to, length, done)

    def _solve(self, D: Area, r: Area, done: Area) -> tuple[str, str]:
        """With Q + D = [A B; B' E]: x₂ = (E − B'A⁻¹B)⁻¹ (r₂ − B'A⁻¹r₁), and then x₁ = A⁻¹ (r₁ − B x₂)."""
        work, rows, n = self.work, self.rows, self.rows.count

        def matrix(block: range) -> str:
            index = part(rows.index, block)
            return f"{part(self.Q, block, block)}+({index}=TRANSPOSE({index}))*{part(D, block)}"

        def sides(block: range) -> str:
            return f"{part(r, block)}*{{1,0}}+{part(rows.t, block)}*{{0,1}}"

        def directly(count: int, height: int) -> str:
            """For the first rows alone, with zeros below."""
            x = f"MMULT(MINVERSE({matrix(range(count))}),{sides(range(count))})"
            padding = f"1*({part(rows.index, range(height))}=TRANSPOSE({part(rows.index, range(count))}))"
            return x if count == height else f"MMULT({padding},{x})"

        one, two, x = range(BLOCK), range(BLOCK, 2 * BLOCK), work.reserve("p", "w")
        inverse, B, B_turned = f"MINVERSE({matrix(one)})", part(self.Q, one, two), part(self.Q, two, one)
        idle = f"OR({done},{n}>{two.stop})"
        schur = f"{matrix(two)}-MMULT({B_turned},MMULT({inverse},{B}))"
        lower = f"MMULT(MINVERSE({schur}),{sides(two)}-MMULT({B_turned},MMULT({inverse},{sides(one)})))"
        lower = f"IF(OR({idle},{n}<={BLOCK}),0,{self._padded(lower)})"
        work.fill(part(x, range(BLOCK, rows.room)), lower, SCIENTIFIC)
        upper = f"MMULT({inverse},{sides(one)}-MMULT({B},{part(x, two)}))"
        few = directly(BLOCK // 2, BLOCK)
        work.fill(part(x, one), f"IF({idle},0,IF({n}<={BLOCK // 2},{few},{upper}))", SCIENTIFIC)
        if rows.room == two.stop:
            return str(x.column(0)), str(x.column(1))

        fewer = rows.room - BLOCK
        whole = f"IF({n}<={fewer},{directly(fewer, rows.room)},{directly(rows.room, rows.room)})"
        large = work.fill(
            work.reserve(_("p, over 100"), _("w, over 100")), f"IF(OR({done},{n}<={two.stop}),0,{whole})", SCIENTIFIC
        )
        return f"({x.column(0)}+{large.column(0)})", f"({x.column(1)}+{large.column(1)})"

    def _padded(self, block: str) -> str:
        """The second block, with zeros for the rows after it."""
        index, room = self.rows.index, self.rows.room
        if room == 2 * BLOCK:
            return block
        return f"MMULT(1*({part(index, range(BLOCK, room))}=TRANSPOSE({part(index, range(BLOCK, 2 * BLOCK))})),{block})"

"""Workings: a primal-dual interior-point method, with each of its steps written out.

It minimises ½ aQa − Σa with Σat = 0 and a + s = cap. z and u are the multipliers of a ≥ 0 and s ≥ 0, and b is that of
Σat = 0.
"""

from typing import NamedTuple

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression, added
from kcsxl.formula.functions import ABS, IF, MAX, MIN, MMULT, NOT, SUM
from kcsxl.messages import _
from kcsxl.template.workings.newton_equations import NewtonEquations
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.template.workings.programme import ProgrammeCells
from kcsxl.template.workings.rows import Rows

STEPS = 50
_FIGURES_A_STEP = 6


class Point(NamedTuple):
    """The variables, as cells or as the formulas for those cells."""

    a: Expression
    s: Expression
    z: Expression
    u: Expression
    b: Expression


class Move(NamedTuple):
    """The formulas of the next point, and what else the next step needs to know."""

    to: Point
    length: Expression
    done: Expression


class InteriorPoint:
    """The cells of all the steps, of the `last` point, and of how many steps were `taken`."""

    def __init__(self, work: WorkingsPage, rows: Rows, programme: ProgrammeCells, ready: Area) -> None:
        self.work, self.rows, self.Q, self.caps = work, rows, programme.Q, programme.caps
        self.equations = NewtonEquations(work, rows, self.Q)
        self._write_legend()
        halfway, multiplier = self.caps / 2, MAX(100, self.caps) * (self.caps > 0)
        move = Move(Point(halfway, halfway, multiplier, multiplier, Constant(0)), Constant(0.5), NOT(ready))
        lengths = []
        for number in range(1, STEPS + 1):
            work.step(_("Step {n}", n=number), _("From the last point, a Newton step towards a z = s u = m."))
            move = self._write_step(self._write_point(move.to, _FIGURES_A_STEP), move)
            lengths.append(move.length)
        work.step(_("The last point"), _("The next sheet takes λ from it, and verifies that."))
        self.last = self._write_point(move.to, figures=2)
        self.taken = work.figure(_("Steps taken"), added(length > 0 for length in lengths), array=True)

    def _write_legend(self) -> None:
        self.work.step(_("What the letters mean"), _("Every step has the same formulas."))
        for name, meaning in (
            ("a", _("λ × the size of K. It starts halfway to its limit, and never quite reaches 0 or that limit.")),
            ("s", _("What is left between a and its limit.")),
            ("z, u", _("The multipliers of the lower and the upper limit on a.")),
            ("b", _("The multiplier of the constraint Σat = 0.")),
            ("g", _("The slope, Qa − 1 + bt. At the optimum g = z − u, and a z = s u = 0.")),
            (_("Done?"), _("Whether those hold to about nine digits. From then on, steps do nothing.")),
            ("μ, m", _("The mean of a z and s u, and the smaller value that this step aims for.")),
            ("D, r", _("Newton's equations are (Q + D) da + t db = r. D has a little added, to keep them solvable.")),
            ("p, w", _("(Q + D)⁻¹ r and (Q + D)⁻¹ t. Only the rows in use are inverted, in blocks of up to 50.")),
            ("da, dz, du, db", _("The direction in which to move.")),
            ("α", _("How far to move: all the way, or 99% of the way to the nearest limit.")),
        ):
            self.work.explain(name, meaning)

    def _write_point(self, formulas: Point, figures: int) -> Point:
        """Begin a table with a point, below room for so many figures, and return the point's cells."""
        self.work.table(self.rows.room, figures)
        a, s, z, u = map(self.work.vector, "aszu", formulas)
        # On opening, LibreOffice recalculates only array formulas. A stored b among them would be out of step.
        return Point(a, s, z, u, self.work.figure("b", formulas.b, array=True))

    def _write_step(self, point: Point, last: Move) -> Move:
        """Write the direction and the length of one step, and return where it leads."""
        work, (a, s, z, u, b), t, used = self.work, point, self.rows.t, self.rows.used
        g = work.vector("g", IF(last.done, 0, MMULT(self.Q, a) - 1 + b * t))
        # xy/(x + y) is about the smaller of the two.
        error = MAX(used * (ABS(g - z + u) + a * z / (a + z) + s * u / (s + u)))
        tolerance = 1e-9 * MAX(1, MAX(used * a) / 10_000) * MAX(0.001, MIN(1, 10 * MIN(self.caps)))
        done = work.figure(_("Done?"), IF(last.done, True, error < tolerance), array=True)

        def figure(name: str, formula: Expression) -> Area:
            return work.figure(name, IF(done, 0, formula), array=True)

        def vector(name: str, formula: Expression) -> Area:
            return work.vector(name, IF(done, 0, formula))

        mu = figure("μ", SUM(used * (a * z + s * u)) / (2 * self.rows.count))
        centring = MIN(0.5, MAX(0.001, 1 - last.length, 0.1 * MIN(1, 1000 * mu)))
        m = figure("m", mu * centring)
        # Where rows repeat or the kernel is linear, Q is singular. This term damps the step, but moves no optimum.
        damping = 0.0001 / (100 + a)
        D = vector("D", z / a + u / s + damping)
        r = vector("r", used * (m / a - m / s - g))
        p, w = self.equations.write_solution(D, r, done)
        db = figure("db", SUM(t * (p + a)) / SUM(t * w))
        da = vector("da", p - db * w)
        dz = vector("dz", used * ((m - z * da) / a - z))
        du = vector("du", used * ((m + u * da) / s - u))
        length = figure("α", 0.99 / MAX(-da / a, da / s, -dz / z, -du / u, 0.99))
        to = Point(a + length * da, s - length * da, z + length * dz, u + length * du, b + length * db)
        return Move(to, length, done)

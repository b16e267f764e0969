"""SVM Solver: the manual method step by step, in live formulas, with Excel's Solver already set up."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression, Operand, multiplied
from kcsxl.formula.functions import ABS, IF, INDEX, MATCH, MAX, MIN, ROUND, SUM, SUMPRODUCT, SUMXMY2
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _
from kcsxl.model.coded_features import Coded
from kcsxl.options import as_setting
from kcsxl.result import words
from kcsxl.result.findings import Findings
from kcsxl.result.sheets.solver_steps import Steps
from kcsxl.result.task_views import view_of
from kcsxl.svm.engines.explicit import monomials
from kcsxl.svm.kernels import GROWTH, LINEAR_TERM, Dimensions, Measure, Polynomial
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

MAX_ROWS = 200
MAX_DIMENSIONS = 500
RESIDUE = 1e-4
"""A λ nearer to a limit than this share of the largest λ counts as being on it."""
_MOST_TERMS = 36
_RESULT = replace(look.CELL, bold=True, fill=look.SHADE)
_RIGHT = replace(look.CELL, align="right")
_AT_MOST, _EQUAL, _AT_LEAST = 1, 2, 3
_SOLVER_SETTINGS = {"typ": 1, "val": 0, "eng": 1, "neg": 1, "ver": 3, "pre": "0.000001", "cvg": "0.0000001"}
_SOLVER_SETTINGS |= {"scl": 1, "drv": 2}
"""The settings of the saved Solver model.

Solver is to maximise, by GRG, with automatic scaling and central derivatives, which are exact for a quadratic.
"""


def why_absent(findings: Findings) -> str | None:
    """Return the reason that a result has no such sheet, or None if it has."""
    rows = int(findings.fit.trained_on.sum())
    if not view_of(findings.head).has_solver_sheet:
        return _("There is no Solver sheet: the manual method is for two classes.")
    if rows > MAX_ROWS:
        return _(
            "There is no Solver sheet: Solver takes {n} variables, and this fit has {rows:,} rows.",
            n=MAX_ROWS,
            rows=rows,
        )
    if findings.model.encoding.has_text:
        return _("There is no Solver sheet: the manual method has no text.")
    if findings.model.encoding.dimensions > MAX_DIMENSIONS:
        return _("There is no Solver sheet: it is made for up to {n} columns and categories.", n=MAX_DIMENSIONS)
    return None


@dataclass(frozen=True)
class _AgainstOneRow:
    """The `KernelCells` of one column of the kernel table: each row of `x` against the row with this index."""

    x: Area
    index: int
    parameters: dict[str, Area]
    linear_weights: Area | None

    def parameter(self, name: str) -> Expression:
        return self.parameters[name]

    def measure(self, measure: Measure, dimensions: Dimensions) -> Expression:
        last = self.x.column(self.x.width - 1)
        if dimensions is Dimensions.LAST:
            return last.each_row * last.row(self.index)
        x = self.x if dimensions is Dimensions.ALL else replace(self.x, right=last.left - 1)
        if not x.width:
            return Constant(0)
        if measure == "cityblock":
            return SUMPRODUCT(ABS(x.each_row - x.row(self.index)))
        if measure == "dot" and self.linear_weights:
            return SUMPRODUCT(x.each_row, x.row(self.index), self.linear_weights.part(columns=range(x.width)))
        return (SUMPRODUCT if measure == "dot" else SUMXMY2)(x.each_row, x.row(self.index))


class SolverSheet:
    def __init__(self, page: Page, findings: Findings) -> None:
        self.page, self.book, self.fit, self.model = page, page.book, findings.fit, findings.model
        used = self.fit.trained_on
        self.steps, self.stored = Steps(page, findings.table.rows[used].tolist()), findings.answers.stored[used]
        self.squared, self.unbounded = bool(self.fit.ridge.any()), bool(np.isinf(self.fit.bounds[used]).all())

    def write(self) -> None:
        advice = _("Clear or change λ / size, then choose Data > Solver > Solve. It is set up already.")
        look.open_page(self.page, _("The manual method, step by step"), advice)
        enabling = _("If Data has no Solver, enable it: File > Options > Add-ins > Go, and tick Solver Add-in.")
        self.page.put(3, 1, enabling, look.NOTE)
        size = 10.0 ** round(math.log10(self.fit.lambdas.max()))
        self._write_parameters(size)
        self._write_data(size)
        kernel_table = self._write_kernel_table()
        balance = self._write_objective(kernel_table)
        sums, w0, gap = self._write_intercept(kernel_table)
        self._write_weights()
        self._write_verdicts(sums, w0)
        self._write_optimality(balance, gap)
        self.steps.finish()

    def _write_parameters(self, size: float) -> None:
        kernel, steps, C = self.model.kernel, self.steps, self.fit.parameters["C"]
        cost = (
            _("With the squared loss, λ has no upper limit.") if self.squared else _("C is the most that any λ may be.")
        )
        steps.step(_("The kernel: {title}", title=kernel.base.title), f"{words.equation(kernel)}. {cost}")
        typed = {name: steps.figure(name, value, look.INPUT) for name, value in kernel.base.parameters.items()}
        captions = {LINEAR_TERM: _("linear term"), GROWTH: _("growth")}
        constants = {name: steps.figure(captions[name], value, look.CELL) for name, value in kernel.constants.items()}
        self.parameters = typed | constants
        self.costs = steps.figure("C", as_setting(C), _RIGHT if C == math.inf else look.INPUT)
        """The cell of C or, if rows have weights, a column of C times each."""
        remark = _("Solver works best on numbers of about 1, so it changes λ divided by this.")
        self.size = steps.figure(_("Size of λ"), size, look.CELL, remark)
        for name, cell in (typed | {"C": self.costs, "size": self.size}).items():
            self.book.name(f"svm_solver_{name}", cell, hidden=True)

    @property
    def _each_cost(self) -> Expression:
        return self.costs.each_row if self.costs.height > 1 else self.costs

    def _write_data(self, size: float) -> None:
        steps, fit, C = self.steps, self.fit, self.fit.parameters["C"]
        steps.step(
            _("Step 1. The data, t and λ"),
            _(
                "t is +1 for {classes[1]!q} and −1 for {classes[0]!q}. λ / size, in yellow, is what Solver changes. "
                "Rows with λ > 0 are the support vectors.",
                classes=self.model.head.classes,
            ),
        )
        self._write_features()
        self.t = steps.column("t", 2 * fit.y[fit.trained_on] - 1, look.CENTRED)
        self.variables = steps.column(_("λ / size"), fit.lambdas[fit.trained_on] / size, look.figures(1, look.INPUT))
        self.lambdas = steps.computed("λ", self.variables.each_row * self.size)
        if C < math.inf and not np.allclose(fit.costs[fit.trained_on], C, rtol=1e-12, atol=0):
            weights = steps.column(_("Weight"), fit.costs[fit.trained_on] / C, look.CELL)
            self.costs = steps.computed(_("C × weight"), self.costs * weights.each_row, look.CELL)
        if not self.unbounded:
            self.most = steps.computed(_("Most λ / size"), self._each_cost / self.size)

    def _write_features(self) -> None:
        """Write the columns as they are and, if that differs, as the kernel sees them. The latter are `x`."""
        steps, features = self.steps, self.model.encoding.features
        encoded = any(isinstance(f, Coded) or (f.centre, f.scale) != (0, 1) for f in features)
        scaling = [
            steps.line([caption, *(getattr(f, name) for f in features)], look.NOTE)
            for name, caption in ((("centre", _("Centre")), ("scale", _("Scale"))) if encoded else ())
        ]
        weights = steps.line([_("linear weight")], look.NOTE) if self.model.encoding.linear_weights else None
        numbers = steps.table()
        raw = [
            steps.column(
                f.name if f.is_plain or f.levels else f"{f.name}, {f.kind}",
                [f.levels[int(code) - 1] for code in values] if f.levels else values,
                look.CELL,
            )
            for f, values in zip(features, self.stored.T, strict=True)
        ]
        self.names = [] if encoded else [feature.name for feature in features]
        for index in self.model.encoding.kernel_order if encoded else ():
            feature, (centre, scale) = features[index], (line.column(1 + index) for line in scaling)
            for name, values in zip(feature.dimension_names, feature.dimensions(self.stored[:, index]), strict=True):
                if not feature.is_idle and (values.any() or not isinstance(feature, Coded)):
                    self.names.append(name)
                    category = raw[index].row(int(np.argmax(values)))
                    formula = feature.dimension_formula(raw[index].each_row, category, centre, scale)
                    steps.computed(_("{name}, for K", name=name), formula)
                    if weights:
                        self.page.put(weights.top, steps.right, feature.linear_weight, look.NOTE)
        self.x = replace(numbers, left=steps.right - len(self.names) + 1, right=steps.right)
        self.linear_weights = weights and replace(weights, left=self.x.left, right=self.x.right)

    def _write_kernel_table(self) -> Area:
        self.steps.step(_("Step 2. The kernel table"), _("K(x_i, x_j) for every pair of rows: how alike the two are."))
        return self.steps.square(
            lambda j: self.model.kernel.formula(_AgainstOneRow(self.x, j, self.parameters, self.linear_weights))
        )

    def _write_objective(self, kernel_table: Area) -> Area:
        """Write L and Σλt, and return the cell of the latter."""
        steps, lambdas, t = self.steps, self.lambdas, self.t
        steps.step(
            _("Step 3. The table of λ_i λ_j t_i t_j K"), _("Each cell of the kernel table, times λ and t of both rows.")
        )
        table = steps.square(
            lambda j: lambdas.each_row * lambdas.row(j) * t.each_row * t.row(j) * kernel_table.column(j).each_row
        )
        objective = SUM(lambdas) - SUM(table) / 2
        aim = _("Solver makes L = Σλ − ½ × (that table's sum) as large as it can with Σλt = 0.")
        if self.squared:
            aim = _("Solver makes L = Σλ − ½ × (that table's sum + Σλ²/C) as large as it can with Σλt = 0.")
            objective -= SUMPRODUCT(lambdas**2 / self.costs) / 2
        steps.step(_("Step 4. L and Σλt"), aim)
        L = steps.figure("L", objective, look.figures(self.model.objective, _RESULT))
        balance = steps.figure("Σλt", SUMPRODUCT(lambdas, t), look.figures(1e-9))
        remark = _("Solver holds this at 0. Its precision is absolute, and would be too coarse for a small Σλt itself.")
        self._save_solver_model(L, steps.figure(_("Σλt / size"), balance / self.size, look.figures(1e-9), remark))
        return balance

    def _save_solver_model(self, objective: Area, balance: Area) -> None:
        constraints: list[tuple[Area, int, Any]] = [(balance, _EQUAL, 0), (self.variables, _AT_LEAST, 0)]
        if not self.unbounded:
            constraints.append((self.variables, _AT_MOST, self.most))
        model = {"opt": objective, "adj": self.variables, "num": len(constraints), **_SOLVER_SETTINGS}
        for number, (left, relation, right) in enumerate(constraints, 1):
            model |= {f"lhs{number}": left, f"rel{number}": relation, f"rhs{number}": right}
        for key, value in model.items():
            self.book.name(f"solver_{key}", str(value), self.page.title, hidden=True)

    def _write_intercept(self, kernel_table: Area) -> tuple[Area, Area, Expression]:
        """Write w0. Return the column of Σ λ t K, the cell of w0, and a formula for the optimality gap."""
        steps, t, own_lambda = self.steps, self.t.each_row, self.lambdas.each_row
        steps.step(
            _("Step 5. w0"),
            _(
                "A row whose λ is well clear of its limits lies on the margin, where f = t. That fixes w0. "
                "With no such row, w0 is the middle of its range."
            ),
        )
        numbers = steps.table()
        sums = steps.computed(
            "Σ λ t K", [SUMPRODUCT(self.lambdas, self.t, kernel_table.column(i)) for i in range(numbers.height)]
        )
        if self.squared:
            own_w0 = steps.computed(_("w0 for f = t(1 − λ/C)"), t * (1 - own_lambda / self._each_cost) - sums.each_row)
        else:
            own_w0 = steps.computed(_("w0 for f = t"), t - sums.each_row)

        # How far λ is above 0 and below its limit, as shares of the largest λ.
        largest = MAX(self.lambdas, 1e-300)
        above = own_lambda / largest
        below: Operand = 1 if self.unbounded else (self._each_cost - own_lambda) / largest
        clearness = IF(MIN(above, below) > RESIDUE, ROUND(MIN(above, below) * IF(t < 0, 2, 1), 9), 0)
        clear = steps.computed(_("How clear"), clearness, look.figures(1))
        floors = steps.computed(_("w0 at least"), IF(IF(t > 0, below, above) > RESIDUE, own_w0.each_row, ""))
        ceilings = steps.computed(_("w0 at most"), IF(IF(t > 0, above, below) > RESIDUE, own_w0.each_row, ""))
        for column in (sums, floors, ceilings):
            look.fit_figures(self.page, column, like=own_w0)

        is_found, place = MAX(clear) > 0, MATCH(MAX(clear), clear, 0)
        remark = _("The clearest row. Negative rows count double, as by hand one is taken.")
        steps.figure(_("Taken from row"), IF(is_found, INDEX(numbers, place), UNUSED), _RIGHT, remark)
        formula = IF(is_found, INDEX(own_w0, place), (MAX(floors) + MIN(ceilings)) / 2)
        w0 = look.fit_figures(self.page, steps.figure("w0", formula, _RESULT))
        self.book.name("svm_solver_w0", w0, hidden=True)
        return sums, w0, MAX(0, MAX(floors) - MIN(ceilings))

    def _write_weights(self) -> None:
        kernel, steps = self.model.kernel, self.steps
        terms = monomials(kernel, self.x.width)
        if not terms or (len(terms) > _MOST_TERMS and isinstance(kernel, Polynomial)):
            steps.step(
                _("Step 6. w"), _("With this kernel w has too many dimensions to write down. f(x) needs only K.")
            )
            return
        if isinstance(kernel, Polynomial):
            steps.step(
                _("Step 6. f(x) written out"),
                _("For degree {n}, f(x) is w0 plus the sum of these terms.", n=kernel.degree),
            )
        else:
            steps.step(_("Step 6. w"), _("w = Σ λ t x, and f(x) = w·x + w0."))
        steps.line([_("Coefficient"), _("Times")], look.HEADER)
        # The term without a column has the coefficient Σλt, which is 0.
        for columns, weight in (term for term in terms if term[0]):
            factors: list[Operand] = []
            if isinstance(kernel, Polynomial):
                spare = kernel.degree - len(columns)
                ways = round(weight / kernel.coef0**spare)
                factors += [ways] if ways > 1 else []
                factors += [self.parameters["coef0"] ** spare] if spare else []
            total = SUMPRODUCT(self.lambdas, self.t, *map(self.x.column, columns))
            line = look.fit_figures(self.page, steps.line([multiplied([*factors, total])], look.CELL))
            self.page.put(line.top, 2, " × ".join(self.names[column] for column in columns), look.ASIDE)

    def _write_verdicts(self, sums: Area, w0: Area) -> None:
        steps = self.steps
        steps.step(
            _("Step 7. f(x) and the predicted class"),
            _("f(x) = Σ λ t K + w0. A row is right when f has the sign of t."),
        )
        steps.table()
        t, f = steps.computed("t", self.t.each_row, look.CENTRED), steps.computed("f(x)", sums.each_row + w0)
        marks = steps.computed(_("Verdict"), IF(t.each_row * f.each_row > 0, _("right"), _("wrong")), look.CENTRED)
        self.page.highlight(marks, marks.each_cell.equals(_("wrong")), look.ALARM)
        self.book.name("svm_solver_f", f, hidden=True)

    def _write_optimality(self, balance: Area, gap: Expression) -> None:
        steps, lambdas = self.steps, self.lambdas
        steps.step(
            _("Step 8. Is this λ optimal?"),
            _("It is if it keeps its constraints and one w0 suits every row within 0.01."),
        )
        gap_cell, slack = steps.figure(_("Gap"), gap, look.figures(1)), RESIDUE * MAX(lambdas)
        too_small, too_large = lambdas < -RESIDUE * MAX(lambdas), 0 if self.unbounded else lambdas - self.costs > slack
        yes = _("Yes: λ is optimal.") if self.model.status == "optimal" else _("Yes: λ is a local optimum.")
        verdict = IF(gap_cell > 0.01, _("No: L can still rise."), yes)
        verdict = IF(ABS(balance) > 0.001 * SUM(lambdas), _("No: Σλt is not 0."), verdict)
        verdict = IF(SUMPRODUCT(too_small + too_large) > 0, _("No: a λ is outside its limits."), verdict)
        cell = steps.figure(_("Optimal?"), verdict, Style(bold=True))
        self.page.highlight(replace(cell, right=cell.left + 2), cell.differs_from(yes), look.ALARM)
        self.book.name("svm_solver_optimal", cell)

"""SVM Solver: the manual method step by step, in live formulas, with Excel's Solver already set up.

Each step also works its values out in numpy, because a formula is stored together with its value.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.address import Area, address
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _
from kcsxl.model.features import Coded, Operands
from kcsxl.options import as_setting
from kcsxl.result import words
from kcsxl.result.findings import Findings
from kcsxl.result.scoring.stored_rows import measure_of
from kcsxl.result.sheets.solver_steps import Steps
from kcsxl.svm.engines.explicit import monomials
from kcsxl.svm.kernels import Polynomial
from kcsxl.xlsx.page import Book, Formula, Page, literal
from kcsxl.xlsx.styles import Style

MAX_ROWS = 200
MAX_DIMENSIONS = 500
RESIDUE = 1e-4
"""A λ nearer to a limit than this share of the largest λ counts as being on it."""

_MOST_TERMS = 36
_MEASURES = {"dot": "SUMPRODUCT({0},{1})", "euclidean": "SUMXMY2({0},{1})", "cityblock": "SUMPRODUCT(ABS({0}-{1}))"}
_RESULT = replace(look.CELL, bold=True, fill=look.SHADE)
_RIGHT = replace(look.CELL, align="right")
_AT_MOST, _EQUAL, _AT_LEAST = 1, 2, 3
_SOLVER_SETTINGS = {"typ": 1, "val": 0, "eng": 1, "neg": 1, "ver": 3, "pre": "0.000001", "cvg": "0.0000001"}
_SOLVER_SETTINGS |= {"scl": 1, "drv": 2}
"""Maximise, by GRG, with automatic scaling and central derivatives, which are exact for a quadratic."""


def why_absent(findings: Findings) -> str | None:
    fit, rows = findings.fit, int(findings.fit.trained_on.sum())
    if not fit.binary:
        return _("There is no Solver sheet: the manual method is for two classes.")
    if rows > MAX_ROWS:
        return _(
            "There is no Solver sheet: Solver takes {n} variables, and this fit has {rows:,} rows.",
            n=MAX_ROWS,
            rows=rows,
        )
    if fit.encoding.dimensions > MAX_DIMENSIONS:
        return _("There is no Solver sheet: it is made for up to {n} columns and categories.", n=MAX_DIMENSIONS)
    return None


class SolverSheet:
    def __init__(self, book: Book, page: Page, findings: Findings) -> None:
        self.book, self.page, self.fit = book, page, findings.fit
        used = findings.fit.trained_on
        self.steps, self.stored = Steps(page, findings.table.rows[used].tolist()), findings.stored[used]
        vectors = self.fit.encoding.vectors(self.stored)
        self.K, self.ridge, self.squared = self.fit.kernel(vectors, vectors), self.fit.ridge, bool(self.fit.ridge.any())
        self.t, self.lam, self.bounds = 2 * self.fit.y[used] - 1, self.fit.lambdas[used], self.fit.bounds[used]
        self.costs, self.unbounded = self.fit.costs[used], bool(np.isinf(self.bounds).all())
        self.size = 10.0 ** round(math.log10(self.lam.max()))

    def write(self) -> None:
        advice = _("Clear or change λ / size, then choose Data > Solver > Solve. It is set up already.")
        look.open_page(self.page, _("The manual method, step by step"), advice)
        enabling = _("If Data has no Solver, enable it: File > Options > Add-ins > Go, and tick Solver Add-in.")
        self.page.put(3, 1, enabling, look.NOTE)
        self._parameters()
        self._data()
        kernel_table = self._kernel_table()
        balance = self._objective(kernel_table)
        sums, w0, gap = self._intercept(kernel_table)
        self._weights()
        self._decisions(sums, w0)
        self._optimality(balance, gap)
        self.steps.finish()

    def _parameters(self) -> None:
        kernel, steps = self.fit.kernel, self.steps
        cost = (
            _("With the squared loss, λ has no upper limit.") if self.squared else _("C is the most that any λ may be.")
        )
        steps.step(_("The kernel: {title}", title=kernel.title), f"{words.equation(kernel)}. {cost}")
        self.parameters = {name: steps.figure(name, value, look.INPUT) for name, value in kernel.parameters.items()}
        if kernel.linear_term:
            self.linear_term = steps.figure(_("linear term"), kernel.linear_term, look.CELL)
        if kernel.growth:
            self.growth = steps.figure(_("growth"), kernel.growth, look.CELL)
        self.limits = steps.figure(
            "C", as_setting(self.fit.used.C), _RIGHT if self.fit.used.C == math.inf else look.INPUT
        )
        remark = _("Solver works best on numbers of about 1, so it changes λ divided by this.")
        self.size_cell = steps.figure(_("Size of λ"), self.size, look.CELL, remark)
        for name, cell in (self.parameters | {"C": self.limits, "size": self.size_cell}).items():
            self.book.name(f"svm_solver_{name}", cell, hidden=True)

    def _data(self) -> None:
        steps, C = self.steps, self.fit.used.C or 0.0
        steps.step(
            _("Step 1. The data, t and λ"),
            _(
                "t is +1 for {classes[1]!q} and −1 for {classes[0]!q}. λ / size, in yellow, is what Solver changes. "
                "Rows with λ > 0 are the support vectors.",
                classes=self.fit.classes,
            ),
        )
        self.x = self._features()
        self.labels = steps.column("t", self.t, look.CENTRED)
        self.variables = steps.column(_("λ / size"), self.lam / self.size, look.figures(1, look.INPUT))
        self.lambdas = steps.computed(
            "λ", "{variable}*{size}", self.lam, look.figures(self.lam), variable=self.variables, size=self.size_cell
        )
        self.lambda_t = f"{self.lambdas.local},{self.labels.local}"
        if C < math.inf and not np.allclose(self.costs, C, rtol=1e-12, atol=0):
            weights = steps.column(_("Weight"), self.costs / C, look.CELL)
            self.limits = steps.computed(
                _("C × weight"), "{C}*{weight}", self.costs, look.CELL, C=self.limits, weight=weights
            )
        if not self.unbounded:
            most = self.bounds / self.size
            self.most = steps.computed(
                _("Most λ / size"), "{most}/{size}", most, look.figures(most), most=self.limits, size=self.size_cell
            )

    def _features(self) -> Area:
        """The columns as they are and, if that differs, as the kernel sees them. Returns the latter."""
        steps, features = self.steps, self.fit.encoding.features
        encoded = any(isinstance(f, Coded) or (f.centre, f.scale) != (0, 1) for f in features)
        scaling = {
            name: steps.line([name, *(getattr(f, name) for f in features)], look.NOTE)
            for name in (("centre", "scale") if encoded else ())
        }
        first = steps.table()
        raw = [
            steps.column(
                f.name if f.kind == f.reads else f"{f.name}, {f.kind}",
                [f.levels[int(code) - 1] for code in values] if f.levels else values,
                look.CELL,
            )
            for f, values in zip(features, self.stored.T, strict=True)
        ]
        self.names, self.z = ([], np.empty((len(self.t), 0))) if encoded else ([f.name for f in features], self.stored)
        for index in self.fit.encoding.kernel_order if encoded else ():
            feature = features[index]
            template = feature.dimension_formula(Operands("{one}", "{x}", "{centre}", "{scale}"))
            cells = {key: line.column(1 + index) for key, line in scaling.items()} | {"x": raw[index]}
            for name, values in zip(feature.dimension_names, feature.dimensions(self.stored[:, index]), strict=True):
                if isinstance(feature, Coded) and not values.any():
                    continue
                self.names, self.z = [*self.names, name], np.column_stack([self.z, values])
                one = raw[index].row(int(np.argmax(values)))
                steps.computed(_("{name}, for K", name=name), template, values, look.figures(values), one=one, **cells)
        return replace(first, left=steps.right - len(self.names) + 1, right=steps.right)

    def _kernel_table(self) -> Area:
        self.steps.step(_("Step 2. The kernel table"), _("K(x_i, x_j) for every pair of rows: how alike the two are."))
        kernel, x = self.fit.kernel, replace(self.x, right=self.x.right - self.fit.kernel.trend)
        measure = _MEASURES[measure_of(self.fit)] if x.width else "0"
        text = kernel.formula(measure, {name: cell.local for name, cell in self.parameters.items()})
        if kernel.linear_term and x.width:
            text += f"+{self.linear_term.local}*{_MEASURES['dot']}"
        if kernel.trend:
            text += "+{2}*{3}"
        if kernel.growth and x.width:
            text += f"*(1+{self.growth.local}*{_MEASURES['dot']})"
        rows, trends = _rows(x if x.width else self.x), _rows(self.x.column(self.x.width - 1))
        return self.steps.square(lambda i, j: text.format(rows[i], rows[j], trends[i], trends[j]), self.K)

    def _objective(self, kernel_table: Area) -> Area:
        steps, lam, t = self.steps, _rows(self.lambdas), _rows(self.labels)
        steps.step(
            _("Step 3. The table of λ_i λ_j t_i t_j K"), _("Each cell of the kernel table, times λ and t of both rows.")
        )
        terms, top, left = np.outer(self.lam * self.t, self.lam * self.t) * self.K, kernel_table.top, kernel_table.left
        table = steps.square(lambda i, j: f"{lam[i]}*{lam[j]}*{t[i]}*{t[j]}*{address(top + i, left + j)}", terms)

        L = Formula(f"SUM({self.lambdas.local})-SUM({table.local})/2", self.lam.sum() - terms.sum() / 2)
        aim = _("Solver makes L = Σλ − ½ × (that table's sum) as large as it can with Σλt = 0.")
        if self.squared:
            aim = _("Solver makes L = Σλ − ½ × (that table's sum + Σλ²/C) as large as it can with Σλt = 0.")
            squares = f"SUMPRODUCT({self.lambdas.local}^2/{self.limits.local})"
            L = Formula(f"{L.text}-{squares}/2", L.value - self.ridge @ self.lam**2 / 2)
        steps.step(_("Step 4. L and Σλt"), aim)
        objective = steps.figure("L", L, look.figures(L.value, _RESULT))
        residue = float(self.lam @ self.t)
        balance = steps.figure("Σλt", Formula(f"SUMPRODUCT({self.lambda_t})", residue), look.figures(1e-9))
        scaled = Formula(f"{balance.local}/{self.size_cell.local}", residue / self.size)
        remark = _("Solver holds this at 0. Its precision is absolute, and would be too coarse for a small Σλt itself.")
        self._save_solver_model(objective, steps.figure(_("Σλt / size"), scaled, look.figures(1e-9), remark))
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

    def _intercept(self, kernel_table: Area) -> tuple[Area, Area, Formula]:
        """Returns the column of Σ λ t K, the cell of w0, and a formula for the optimality gap."""
        steps, t = self.steps, self.t
        steps.step(
            _("Step 5. w0"),
            _(
                "A row whose λ is well clear of its limits lies on the margin, where f = t. That fixes w0. "
                "With no such row, w0 is the middle of its range."
            ),
        )
        self.sums = self.K @ (self.lam * t)
        asked = t - self.sums - self.ridge * self.lam * t
        style = look.figures(asked)
        rows = steps.table()
        formulas = [
            Formula(f"SUMPRODUCT({self.lambda_t},{kernel_table.column(i).local})", v) for i, v in enumerate(self.sums)
        ]
        sums = steps.column("Σ λ t K", formulas, style)
        cells = {"t": self.labels, "λ": self.lambdas, "most": self.limits}
        if self.squared:
            own = steps.computed(
                _("w0 for f = t(1 − λ/C)"), "{t}*(1-{λ}/{most})-{sum}", asked, style, sum=sums, **cells
            )
        else:
            own = steps.computed(_("w0 for f = t"), "{t}-{sum}", asked, style, t=self.labels, sum=sums)

        # How far λ is above 0 and below its limit, as shares of the largest λ.
        largest = f"MAX({self.lambdas.local},1E-300)"
        above, below = f"{{λ}}/{largest}", "1" if self.unbounded else f"({{most}}-{{λ}})/{largest}"
        over, under = self.lam / self.lam.max(), (self.bounds - self.lam) / self.lam.max()
        room = np.minimum(over, under)
        clearness = np.round(room * np.where(t < 0, 2, 1), 9) * (room > RESIDUE)
        text = f"IF(MIN({above},{below})>{RESIDUE},ROUND(MIN({above},{below})*IF({{t}}<0,2,1),9),0)"
        clear = steps.computed(_("How clear"), text, clearness, look.figures(1), **cells).local

        def bound(name: str, if_positive: str, if_negative: str, binds: Floats) -> str:
            values = [value if share > RESIDUE else "" for value, share in zip(asked.tolist(), binds, strict=True)]
            text = f'IF(IF({{t}}>0,{if_positive},{if_negative})>{RESIDUE},{{own}},"")'
            return steps.computed(name, text, values, style, own=own, **cells).local

        floors, ceilings = np.where(t > 0, under, over), np.where(t > 0, over, under)
        low = f"MAX({bound(_('w0 at least'), below, above, floors)})"
        high = f"MIN({bound(_('w0 at most'), above, below, ceilings)})"
        lowest = max(asked[floors > RESIDUE], default=0.0)
        highest = min(asked[ceilings > RESIDUE], default=0.0)

        best, found, place = int(clearness.argmax()), f"MAX({clear})>0", f"MATCH(MAX({clear}),{clear},0)"
        origin = Formula(
            f"IF({found},INDEX({rows.local},{place}),{literal(UNUSED)})",
            steps.numbers[best] if clearness[best] else UNUSED,
        )
        steps.figure(
            _("Taken from row"),
            origin,
            _RIGHT,
            _("The clearest row. Negative rows count double, as by hand one is taken."),
        )
        self.w0 = float(asked[best] if clearness[best] else (lowest + highest) / 2)
        formula = Formula(f"IF({found},INDEX({own.local},{place}),({low}+{high})/2)", self.w0)
        w0 = steps.figure("w0", formula, look.figures(self.w0, _RESULT))
        self.book.name("svm_solver_w0", w0, hidden=True)
        return sums, w0, Formula(f"MAX(0,{low}-{high})", max(lowest - highest, 0.0))

    def _weights(self) -> None:
        kernel, steps = self.fit.kernel, self.steps
        terms = monomials(kernel, self.z.shape[1])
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
            factors = [f"SUMPRODUCT({self.lambda_t},{','.join(self.x.column(column).local for column in columns)})"]
            if isinstance(kernel, Polynomial):
                spare = kernel.degree - len(columns)
                if spare:
                    factors.append(f"{self.parameters['coef0'].local}^{spare}")
                if (ways := round(weight / kernel.coef0**spare)) > 1:
                    factors.append(str(ways))
            value = weight * float((self.lam * self.t) @ self.z[:, columns].prod(axis=1))
            line = steps.line([Formula("*".join(reversed(factors)), value)], look.figures(value))
            self.page.put(line.top, 2, " × ".join(self.names[column] for column in columns), look.ASIDE)

    def _decisions(self, sums: Area, w0: Area) -> None:
        steps, values = self.steps, self.sums + self.w0
        steps.step(
            _("Step 7. f(x) and the verdict"), _("f(x) = Σ λ t K + w0. A row is right when f has the sign of t.")
        )
        steps.table()
        t = steps.computed("t", "{t}", self.t, look.CENTRED, t=self.labels)
        f = steps.computed("f(x)", "{sum}+{w0}", values, look.figures(values), sum=sums, w0=w0)
        right, wrong = _("right"), _("wrong")
        text, verdicts = (
            f"IF({{t}}*{{f}}>0,{literal(right)},{literal(wrong)})",
            np.where(self.t * values > 0, right, wrong),
        )
        marks = steps.computed(_("Verdict"), text, verdicts, look.CENTRED, t=t, f=f)
        self.page.highlight(marks, f"{marks.row(0).plain}={literal(wrong)}", look.ALARM)
        self.book.name("svm_solver_f", f, hidden=True)

    def _optimality(self, balance: Area, gap: Formula) -> None:
        steps, lam = self.steps, self.lambdas.local
        steps.step(
            _("Step 8. Is this λ optimal?"),
            _("It is if it keeps its constraints and one w0 suits every row within 0.01."),
        )
        gap_cell, slack = steps.figure(_("Gap"), gap, look.figures(1)), f"{RESIDUE}*MAX({lam})"
        too_large = "0" if self.unbounded else f"({lam}-{self.limits.local}>{slack})"
        yes = _("Yes: λ is optimal.") if self.fit.status == "optimal" else _("Yes: λ is a local optimum.")
        text, no = literal(yes), _("No: L can still rise.")
        for condition, answer in (
            (f"{gap_cell.local}>0.01", no),
            (f"ABS({balance.local})>0.001*SUM({lam})", _("No: Σλt is not 0.")),
            (f"SUMPRODUCT(({lam}<-{slack})+{too_large})>0", _("No: a λ is outside its limits.")),
        ):
            text = f"IF({condition},{literal(answer)},{text})"
        cell = steps.figure(_("Optimal?"), Formula(text, no if gap.value > 0.01 else yes), Style(bold=True))
        self.page.highlight(replace(cell, right=cell.left + 2), f"{cell.local}<>{literal(yes)}", look.ALARM)
        self.book.name("svm_solver_optimal", cell)


def _rows(area: Area) -> list[str]:
    return [area.row(index).local for index in range(area.height)]

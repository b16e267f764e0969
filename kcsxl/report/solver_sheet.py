"""SVM Solver: the manual method step by step, in live formulas, with Excel's Solver already set up.

Each step also works its values out in numpy, because a formula is stored together with its value.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from openpyxl.worksheet.pagebreak import Break

from kcsxl.columns import Floats, label_text
from kcsxl.errors import quoted
from kcsxl.kernels import Polynomial, RadialKernel
from kcsxl.report import look
from kcsxl.report.study import Study
from kcsxl.solver.explicit import monomials
from kcsxl.xlsx.address import Area, address, letters
from kcsxl.xlsx.page import Book, Formula, Page
from kcsxl.xlsx.styles import Style

MAX_ROWS = 200
MAX_DIMENSIONS = 500
RESIDUE = 1e-4
"""A λ nearer to a bound than this share of the largest λ counts as being on it."""

_MOST_TERMS = 36
_ROWS_A_PAGE = 56
_RESULT = replace(look.CELL, bold=True, fill=look.SHADE)


def why_absent(study: Study) -> str | None:
    fit, rows = study.fit, int(study.fit.trained_on.sum())
    if not fit.binary:
        return "There is no Solver sheet: the manual method is for two classes."
    if rows > MAX_ROWS:
        return f"There is no Solver sheet: Excel's Solver takes {MAX_ROWS} variables, and this fit has {rows:,} rows."
    if fit.encoding.dimensions > MAX_DIMENSIONS:
        return f"There is no Solver sheet: it is made for up to {MAX_DIMENSIONS} columns and categories."
    return None


class SolverSheet:
    def __init__(self, book: Book, page: Page, study: Study) -> None:
        self.book, self.page, self.fit, self.row = book, page, study.fit, 4
        used, self.page_top = study.fit.trained_on, 1
        self.numbers, self.stored = study.table.rows[used].tolist(), study.stored[used]
        self.count = len(self.numbers)
        self.z = self.fit.encoding.vectors(self.stored)
        self.t, self.lam, self.bounds = (2 * self.fit.y[used] - 1, self.fit.lambdas[used], self.fit.bounds[used])
        self.K = self.fit.kernel(self.z, self.z)
        self.hard = self.fit.used.C == math.inf

    def write(self) -> None:
        page = self.page
        look.open_page(
            page,
            "The manual method, step by step",
            "Clear or change λ, then choose Data > Solver > Solve. It is set up already.",
        )
        self._parameters()
        self._data()
        self._kernel_table()
        self._objective(self._products())
        self._intercept()
        self._weights()
        self._decisions()
        self._optimality()
        page.width(1, 17)
        for column in range(2, max(self.count, self.lambdas.right + 2, 8) + 2):
            page.width(column, 12.5)
        page.sheet.print_area = page.area(
            1, 1, self.row, min(max(self.count + 1, self.lambdas.right + 2, 12), 26)
        ).plain

    def _parameters(self) -> None:
        fit = self.fit
        self._step(f"The kernel: {fit.kernel.title}", f"{fit.kernel.equation}. C is the most that any λ may be.")
        self.cell = {name: self._figure(name, value, look.INPUT).local for name, value in fit.kernel.parameters.items()}
        self.C = self._figure(
            "C", "inf" if self.hard else fit.used.C, replace(look.CELL if self.hard else look.INPUT, align="right")
        )

        for name, cell in (self.cell | {"C": self.C.local}).items():
            self.book.name(
                f"svm_solver_{name}", replace(Area.parse(cell) or self.C, sheet=self.page.title), hidden=True
            )

    def _data(self) -> None:
        fit, page, features = self.fit, self.page, self.fit.encoding.features
        self._step(
            "Step 1. The data, t and λ",
            f"t is +1 for {quoted(label_text(fit.classes[1]))} and −1 for {quoted(label_text(fit.classes[0]))}. "
            "λ, in yellow, is what Solver changes. Rows with λ > 0 are the support vectors.",
        )
        scaled = any(feature.levels or (feature.centre, feature.scale) != (0, 1) for feature in features)
        if scaled:
            for name in ("centre", "scale"):
                page.across(
                    self.row, 1, [name, *(None if f.levels else getattr(f, name) for f in features)], look.WORKING
                )
                self.row += 1
        columns: list[tuple[str, Any, Style]] = [
            (f.name, [f.levels[int(code) - 1] for code in values] if f.levels else values, look.CELL)
            for f, values in zip(features, self.stored.T, strict=True)
        ]
        self.names = [name for f in features for name in ([f"{f.name} = {level}" for level in f.levels] or [f.name])]
        if scaled:
            texts = [
                self._encoding(index, level) for index, f in enumerate(features) for level in range(len(f.levels) or 1)
            ]
            for name, text, values in zip(self.names, texts, self.z.T, strict=True):
                columns.append((f"{name}, for K", self._formulas(text, values), look.figures(values)))
        first = self.row + 1
        self.x = page.area(first, len(columns) + 2 - len(self.names), self.count, len(self.names))
        columns += [("t", self.t, look.CENTRED), ("λ", self.lam, look.figures(self.lam, look.INPUT))]
        self.labels, self.lambdas = (page.area(first, len(columns) + offset, self.count) for offset in (0, 1))

        self.limits = self.C
        if not self.hard and not np.allclose(self.bounds, fit.used.C or 0, rtol=1e-12, atol=0):
            weight = f"{letters(len(columns) + 2)}{{row}}"
            columns += [("Weight", self.bounds / (fit.used.C or 1), look.CELL)]
            columns += [("Most for λ", self._formulas(f"{self.C.local}*{weight}", self.bounds), look.CELL)]
            self.limits = page.area(first, len(columns) + 1, self.count)
        self._table(columns)

    def _encoding(self, index: int, level: int) -> str:
        column, feature = letters(2 + index), self.fit.encoding.features[index]
        if not feature.levels:
            return f"({column}{{row}}-{column}${self.row - 2})/{column}${self.row - 1}"
        example = int(np.argmax(self.stored[:, index] == level + 1))
        return f"--({column}{{row}}={column}${self.row + 1 + example})"

    def _kernel_table(self) -> None:
        self._step("Step 2. The kernel table", "K(x_i, x_j) for every pair of rows: how alike the two are.")
        function = "SUMXMY2" if isinstance(self.fit.kernel, RadialKernel) else "SUMPRODUCT"
        rows = [self.x.row(index).local for index in range(self.count)]
        text = self.fit.kernel.formula(f"{function}({{0}},{{1}})", self.cell)
        self.table = self._square(lambda i, j: text.format(rows[i], rows[j]), self.K)

    def _products(self) -> Area:
        self._step(
            "Step 3. The table of λ_i λ_j t_i t_j K", "Each cell of the kernel table, times λ and t of both its rows."
        )
        lam, t = ([area.row(index).local for index in range(self.count)] for area in (self.lambdas, self.labels))
        self.products = np.outer(self.lam * self.t, self.lam * self.t) * self.K
        top, left = self.table.top, self.table.left
        return self._square(lambda i, j: f"{lam[i]}*{lam[j]}*{t[i]}*{t[j]}*{address(top + i, left + j)}", self.products)

    def _objective(self, products: Area) -> None:
        self._step(
            "Step 4. L and Σλt",
            "Solver makes L = Σλ − ½ × (the sum of that table) as large as it can, keeping Σλt = 0.",
        )
        objective, balance = self.lam.sum() - self.products.sum() / 2, float(self.lam @ self.t)
        goal = self._figure(
            "L",
            Formula(f"SUM({self.lambdas.local})-SUM({products.local})/2", objective),
            look.figures(objective, _RESULT),
        )
        small = look.figures(1e-9)
        self.balance = self._figure(
            "Σλt", Formula(f"SUMPRODUCT({self.lambdas.local},{self.labels.local})", balance), small
        )
        size = 10.0 ** math.floor(math.log10(self.lam.max()))
        unit = self._figure("Size of λ", size, look.CELL)
        constraint = self._figure(
            "Σλt / size",
            Formula(f"{self.balance.local}/{unit.local}", balance / size),
            small,
            "Solver holds this at 0. Its precision is absolute, and would be too coarse for a small Σλt itself.",
        )

        constraints = [
            (constraint, 2, 0),
            (self.lambdas, 3, 0),
            *([] if self.hard else [(self.lambdas, 1, self.limits)]),
        ]
        model: dict[str, Any] = {"opt": goal, "adj": self.lambdas, "typ": 1, "val": 0, "eng": 1, "neg": 1, "ver": 3}
        model |= {"num": len(constraints), "pre": "0.000001", "cvg": "0.0000001", "scl": 1, "drv": 2}
        for number, parts in enumerate(constraints, 1):
            model |= {f"{key}{number}": part for key, part in zip(("lhs", "rel", "rhs"), parts, strict=True)}
        for key, value in model.items():
            self.book.name(f"solver_{key}", str(value), self.page.title, hidden=True)

    def _intercept(self) -> None:
        self._step(
            "Step 5. w0",
            "A row whose λ is well clear of its limits lies on the margin, where f = t. That fixes w0. "
            "With no such row, w0 is the middle of its range.",
        )
        top, lam, t = self.row + 1, self.lam, self.t
        self.g = self.K @ (lam * t)
        largest = f"MAX({self.lambdas.local},1E-300)"
        room = np.minimum(lam, self.bounds - lam) / lam.max()
        lift = np.round(room * np.where(t < 0, 2, 1), 9) * (room > RESIDUE)
        at_zero, at_limit = lam <= RESIDUE * lam.max(), self.bounds - lam <= RESIDUE * lam.max()
        floors, ceilings = ~np.where(t > 0, at_limit, at_zero), ~np.where(t > 0, at_zero, at_limit)

        cells: list[list[Formula]] = [[] for _ in range(5)]
        for i in range(self.count):
            own, label, wanted = self.lambdas.row(i).local, self.labels.row(i).local, t[i] - self.g[i]
            spare = "1E+300" if self.hard else f"{self.limits.row(min(i, self.limits.height - 1)).local}-{own}"
            clear = f"{own if self.hard else f'MIN({own},{spare})'}/{largest}"
            low, high = (f"{own}<={RESIDUE}*{largest}", "FALSE" if self.hard else f"{spare}<={RESIDUE}*{largest}")
            for column, text, value in zip(
                cells,
                (
                    f"SUMPRODUCT({self.lambdas.local},{self.labels.local},{self.table.column(i).local})",
                    f"{label}-B{top + i}",
                    f"IF({clear}>{RESIDUE},ROUND({clear}*IF({label}<0,2,1),9),0)",
                    f'IF(IF({label}>0,{high},{low}),"",C{top + i})',
                    f'IF(IF({label}>0,{low},{high}),"",C{top + i})',
                ),
                (self.g[i], wanted, lift[i], wanted if floors[i] else "", wanted if ceilings[i] else ""),
                strict=True,
            ):
                column.append(Formula(text, value))
        size = look.figures(t - self.g)
        names = "Σ λ t K", "w0 for f = t", "How clear", "w0 at least", "w0 at most"
        self.sums, asked, clarity, self.floors, self.ceilings = self._table(
            list(zip(names, cells, (size, size, look.figures(1), size, size), strict=True))
        )

        wanted_all, best = t - self.g, int(lift.argmax())
        ends = wanted_all[floors].max(initial=-np.inf), wanted_all[ceilings].min(initial=np.inf)
        self.w0_value, self.gap = (
            float(wanted_all[best] if lift[best] else np.mean(ends)),
            max(ends[0] - ends[1], 0.0),
        )
        found, place = f"MAX({clarity.local})>0", f"MATCH(MAX({clarity.local}),{clarity.local},0)"
        origin = f'IF({found},INDEX({replace(asked, left=1, right=1).local},{place}),"none")'
        self._figure(
            "Taken from row",
            Formula(origin, self.numbers[best] if lift[best] else "none"),
            replace(look.CELL, align="right"),
            "The clearest row. Negative rows count double, since the manual method takes one of those.",
        )
        w0 = f"IF({found},INDEX({asked.local},{place}),(MAX({self.floors.local})+MIN({self.ceilings.local}))/2)"
        self.w0 = self._figure("w0", Formula(w0, self.w0_value), look.figures(self.w0_value, _RESULT))
        self.book.name("svm_solver_w0", self.w0, hidden=True)

    def _weights(self) -> None:
        kernel = self.fit.kernel
        terms = monomials(kernel, self.z.shape[1])
        if not terms or (len(terms) > _MOST_TERMS and isinstance(kernel, Polynomial)):
            self._step("Step 6. w", "With this kernel w has too many dimensions to write down. f(x) needs only K.")
            return
        if isinstance(kernel, Polynomial):
            self._step(
                "Step 6. f(x) written out",
                f"For degree {kernel.degree}, f(x) is w0 plus each term times its coefficient.",
            )
        else:
            self._step("Step 6. w", "w = Σ λ t x, and f(x) = w·x + w0.")
        self.page.across(self.row, 1, ["Coefficient", "Term"], look.HEADER)
        self.row += 1
        for columns, weight in terms:
            # The term without a column has the coefficient Σλt, which is 0.
            if columns:
                factors = ",".join(self.x.column(column).local for column in columns)
                text = f"SUMPRODUCT({self.lambdas.local},{self.labels.local},{factors})"
                if isinstance(kernel, Polynomial):
                    spare = kernel.degree - len(columns)
                    ways = round(weight / kernel.coef0**spare)
                    text = f"{ways}*" * (ways > 1) + f"{self.cell['coef0']}^{spare}*" * (spare > 0) + text
                value = weight * float((self.lam * self.t) @ self.z[:, columns].prod(axis=1))
                self.page.put(self.row, 1, Formula(text, value), look.figures(value))
                self.page.put(self.row, 2, " × ".join(self.names[column] for column in columns), look.ASIDE)
                self.row += 1

    def _decisions(self) -> None:
        self._step("Step 7. f(x) and the verdict", "f(x) = Σ λ t K + w0. A row is right when f has the sign of t.")
        f, top = self.g + self.w0_value, self.row + 1
        rows = range(self.count)
        texts = [f"{self.sums.row(i).plain}+{self.w0.local}" for i in rows]
        verdicts = np.where(self.t * f > 0, "right", "wrong").tolist()
        _, values, marks = self._table(
            [
                ("t", [Formula(self.labels.row(i).plain, self.t[i]) for i in rows], look.CENTRED),
                ("f(x)", [Formula(texts[i], f[i]) for i in rows], look.figures(f)),
                (
                    "Verdict",
                    [Formula(f'IF(B{top + i}*C{top + i}>0,"right","wrong")', verdicts[i]) for i in rows],
                    look.CENTRED,
                ),
            ]
        )
        self.page.highlight(marks, f'{marks.row(0).plain}="wrong"', look.ALARM)
        self.book.name("svm_solver_f", values, hidden=True)

    def _optimality(self) -> None:
        self._step(
            "Step 8. Is this λ optimal?",
            "It is when it keeps its constraints and one w0 suits every row, to within 0.01.",
        )
        gap = self._figure(
            "Gap", Formula(f"MAX(0,MAX({self.floors.local})-MIN({self.ceilings.local}))", self.gap), look.figures(1)
        )
        lam = self.lambdas.local
        slack = f"{RESIDUE}*MAX({lam})"
        outside = f"SUMPRODUCT(({lam}<-{slack}){'' if self.hard else f'+({lam}-{self.limits.local}>{slack})'}+0)>0"
        yes = "Yes: λ is optimal." if self.fit.status == "optimal" else "Yes: λ is a local optimum."
        text = (
            f'IF({outside},"No: a λ is outside its limits.",IF(ABS({self.balance.local})>0.001*SUM({lam}),'
            f'"No: Σλt is not 0.",IF({gap.local}>0.01,"No: L can still rise.","{yes}")))'
        )
        verdict = Formula(text, yes if self.gap <= 0.01 else "No: L can still rise.")
        cell = self._figure("Optimal?", verdict, Style(bold=True))
        self.page.highlight(replace(cell, right=cell.left + 2), f'LEFT({cell.local},2)="No"', look.ALARM)
        self.book.name("svm_solver_optimal", cell)

    def _step(self, title: str, explanation: str) -> None:
        self.row += self.row > 4
        if self.row - self.page_top + self.count + 6 > _ROWS_A_PAGE > self.count + 6:
            self.page.sheet.row_breaks.append(Break(id=self.row - 1))
            self.page_top = self.row
        self.page.put(self.row, 1, title, look.STEP)
        self.page.put(self.row + 1, 1, explanation, look.NOTE)
        self.row += 2

    def _figure(self, name: str, value: Any, style: Style, remark: str | None = None) -> Area:
        self.page.put(self.row, 1, name, replace(look.SIDE, align="left"))
        self.page.put(self.row, 3, remark, look.ASIDE)
        self.row += 1
        return self.page.put(self.row - 1, 2, value, style)

    def _formulas(self, text: str, values: Floats) -> list[Formula]:
        """One formula down the table that is about to be written."""
        return [Formula(text.format(row=row), value) for row, value in enumerate(values.tolist(), self.row + 1)]

    def _table(self, columns: Sequence[tuple[Any, Any, Style]]) -> list[Area]:
        names = ["Row", *(name for name, _, _ in columns)]
        self.page.across(self.row, 1, names, look.HEADER)
        self.page.heights[self.row] = 15 * min(4, math.ceil(max(map(look.text_width, names)) / 12.5)) + 2
        self.page.down(self.row + 1, 1, self.numbers, look.SIDE)
        areas = [
            self.page.down(self.row + 1, column, values, style) for column, (_, values, style) in enumerate(columns, 2)
        ]
        self.row += self.count + 1
        return areas

    def _square(self, text: Any, values: Floats) -> Area:
        style, rows = look.figures(values), range(self.count)
        columns = [
            (self.numbers[j], [Formula(text(i, j), column[i]) for i in rows], style)
            for j, column in enumerate(values.T.tolist())
        ]
        areas = self._table(columns)
        area = replace(areas[0], right=areas[-1].right)
        self.page.highlight(area, f"{area.row(0).column(0).plain}=0", look.FAINT)
        return area

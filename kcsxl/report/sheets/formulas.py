"""The formulas that answer for a row of cells from the model block, as `Model` does in Python.

They use only functions that every Excel has, never put IF over an array, and hold none of the user's text:
labels and headers are referred to, so nothing needs quoting and no wildcard can match.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.kernels import RadialKernel
from kcsxl.messages import _
from kcsxl.model.block import machine_names
from kcsxl.model.features import Operands
from kcsxl.model.fitted import NO_DATA, OUTLIER_BELOW, Model, pairs
from kcsxl.report import look
from kcsxl.report.sheets.model import ModelCells
from kcsxl.xlsx.address import Area, address, letters
from kcsxl.xlsx.page import Formula, Page, literal

_WRITTEN_OUT = 16
"""Up to this many columns the distance is written term by term. Beyond, it would outgrow a formula, so MMULT
takes over; that is array-entered, since not every program sees an array in it otherwise."""

NOT_A_NUMBER = "not a number"


class RowFormulas:
    """For the rows of `inputs`, whose `columns` of cells are given for the sake of the formulas' stored values.

    Working cells, if the model needs any, go from column `spare` on.
    """

    def __init__(
        self, page: Page, model: Model, block: ModelCells, inputs: Area, columns: Sequence[Any], spare: int, shift: int
    ) -> None:
        self.page, self.model, self.block, self.inputs = page, model, block, inputs
        features = model.encoding.features
        self.count, self.rows = len(features), range(inputs.top, inputs.bottom + 1)
        entered = [
            [None if cell is None else feature.entered(cell, shift) for cell in cells]
            for feature, cells in zip(features, columns, strict=True)
        ]
        self.entered = list(zip(*entered, strict=True))
        self.stored = np.array([[x if isinstance(x, float) else np.nan for x in row] for row in self.entered])
        self.answers, self.ready = model.answer_stored(self.stored), ~np.isnan(self.stored).any(axis=1)

        self.translated = any(feature.kind != "number" or feature.words for feature in features)
        self.x = page.area(inputs.top, spare, inputs.height, self.count) if self.translated else inputs
        self.f_left = self.x.right + 1 if self.translated else spare
        self.score_left, self.many = self.f_left + len(model.intercepts), len(model.classes) > 2
        if self.translated:
            self._write_translations(entered)
        if self.many:
            self._write_contests()
        self.working_columns = range(spare, self.score_left + len(model.classes) if self.many else self.f_left)
        for column in self.working_columns:
            page.width(column, 12, hidden=True)

    def f(self) -> list[Formula]:
        """f(x) of a model with one machine."""
        return [
            self._formula(f'IF({self._is_ready(row)},SUMPRODUCT(svm_coef*{self._kernel(row)})+svm_w0,"")', value)
            for row, value in zip(self.rows, self._when_ready(self.answers.f[:, 0]), strict=True)
        ]

    def verdict(self, f_column: int) -> list[Formula]:
        model, classes, formulas = self.model, self.block.row("classes", 2), []
        for row, verdict, entered in zip(self.rows, model.verdicts(self.answers), self.entered, strict=True):
            f, scores, x = address(row, f_column), self._scores(row), self._x(row)
            if self.many:
                text = f"INDEX(svm_classes,MATCH(MAX({scores}),{scores},0))"
            elif model.task == "regress":
                text = f
            else:
                threshold = OUTLIER_BELOW if model.task == "outliers" else 0
                text = f"IF({f}>{threshold:G},{classes.column(1)},{classes.column(0)})"
            if isinstance(model.kernel, RadialKernel):
                far = classes.column(0) if model.task == "outliers" else literal(NO_DATA)
                text = f"IF(SUMPRODUCT(--({self._measure(row)}<svm_reach^2))=0,{far},{text})"

            # Text compares above any number, so this finds the first working cell that holds a reason.
            from_right = f"SUMPRODUCT(MAX(({x}>1E+300)*(COLUMN(${address(row, self.x.right)})-COLUMN({x}))))"
            reason = f"INDEX({x},{self.count}-{from_right})" if self.translated else literal(NOT_A_NUMBER)
            text = f'IF({self._is_ready(row)},{text},IF({self._filled(row)}<{self.count},"",{reason}))'
            reasons = [cell if self.translated else NOT_A_NUMBER for cell in entered if isinstance(cell, str)]
            formulas.append(self._formula(text, "" if None in entered else reasons[0] if reasons else verdict))
        return formulas

    def probability(self, f_column: int, verdict_column: int) -> list[Formula]:
        """Of the positive class or, with many classes, of the class shown."""
        slopes, formulas = self.block.row("probability slopes", 2), []
        chances = self.model.probabilities(self.answers.scores)
        values = self._when_ready(chances.max(axis=1) if self.many else chances[:, 1])
        for row, value, covered in zip(self.rows, values, self.answers.covered, strict=True):
            f, scores = address(row, f_column), self._scores(row)
            if self.many:
                text = f"1/SUMPRODUCT(EXP({slopes.column(0)}*({scores}-MAX({scores}))))"
            else:
                text = f"IF({f}>0,1/(1+EXP(-2*{slopes.column(1)}*{f})),1-1/(1+EXP(2*{slopes.column(0)}*{f})))"
            answered = f"AND({self._is_ready(row)},{address(row, verdict_column)}<>{literal(NO_DATA)})"
            formulas.append(Formula(f'IF({answered},{text},"")', value if covered else ""))
        return formulas

    def remark(self) -> list[Formula]:
        hint = _("fill in every column")
        return [
            Formula(
                f'IF(AND({self._filled(row)}>0,{self._filled(row)}<{self.count}),{literal(hint)},"")',
                hint if 0 < entered.count(None) < self.count else "",
            )
            for row, entered in zip(self.rows, self.entered, strict=True)
        ]

    def _write_translations(self, entered: list[list[Any]]) -> None:
        """Working columns with each cell as the model stores it, or else with the reason that it cannot be."""
        header = self.inputs.top - 1
        for index, (feature, values) in enumerate(zip(self.model.encoding.features, entered, strict=True)):
            column, look_up, formulas = self.inputs.left + index, partial(_look_up, self.block.words[index]), []
            for row, value in zip(self.rows, values, strict=True):
                text = feature.entered_formula(address(row, column), f"{letters(column)}${header}", look_up)
                formulas.append(
                    Formula(f'IF(ISBLANK({address(row, column)}),"",{text})', "" if value is None else value)
                )
            self.page.down(
                header, self.x.left + index, [_("{name}, as stored", name=feature.name), *formulas], look.NOTE
            )

    def _write_contests(self) -> None:
        """One array formula a row gives every machine's f, so that the kernel is worked out once."""
        page, model, header = self.page, self.model, self.inputs.top - 1
        for machine, name in enumerate(machine_names(model)):
            values = [None if value == "" else value for value in self._when_ready(self.answers.f[:, machine])]
            page.down(header, self.f_left + machine, [name, *values], look.NOTE)
        for row, value in zip(self.rows, self._when_ready(self.answers.f[:, 0]), strict=True):
            text = f'IF({self._is_ready(row)},MMULT(TRANSPOSE({self._kernel(row)}),svm_coef+0)+svm_w0,"")'
            page.put(
                row, self.f_left, Formula(text, value, Area(row, self.f_left, row, self.score_left - 1)), look.NOTE
            )

        for index, label in enumerate(model.classes):
            contests = [
                ("-" if pair[0] == index else "") + letters(self.f_left + machine) + "{0}"
                for machine, pair in enumerate(pairs(len(model.classes)))
                if index in pair
            ]
            formulas = [
                Formula(f'IF({self._is_ready(row)},MIN({",".join(contests).format(row)}),"")', value)
                for row, value in zip(self.rows, self._when_ready(self.answers.scores[:, index]), strict=True)
            ]
            caption = _("score of {label}", label=label_text(label))
            page.down(header, self.score_left + index, [caption, *formulas], look.NOTE)

    def _formula(self, text: str, value: Any) -> Formula:
        return Formula(text, value, array=self.count > _WRITTEN_OUT)

    def _kernel(self, row: int) -> str:
        """K between the row and every stored row, as a column."""
        kernel = self.model.kernel
        return kernel.formula(self._measure(row), {name: str(self.block.row(name)) for name in kernel.parameters})

    def _measure(self, row: int) -> str:
        features, block = self.model.encoding.features, self.block
        radial = isinstance(self.model.kernel, RadialKernel)
        scaled = any(feature.centre != 0 or feature.scale != 1 for feature in features)
        if self.count <= _WRITTEN_OUT:
            terms = []
            for index, feature in enumerate(features):
                scaling = [str(block.row(key, left=2 + index)) for key in ("centre", "scale") if scaled]
                at = Operands(str(block.stored(2 + index, 1)), f"${address(row, self.x.left + index)}", *scaling)
                terms.append(feature.measure_formula(at, radial))
            return f"({'+'.join(terms)})"

        at = Operands("svm_rows", self._x(row), *(("svm_centre", "svm_scale") if scaled else ()))
        kinds = defaultdict(list)
        for kind, feature in {feature.kind: feature for feature in features}.items():
            kinds[feature.measure_formula(at, radial)].append(f'(svm_kind="{kind}")')
        terms = [f"({'+'.join(tests)})*{term}" for term, tests in kinds.items()] if len(kinds) > 1 else list(kinds)
        ones = f"ROW({block.page.area(1, 1, self.count)})^0"
        return f"MMULT({'+'.join(terms)},{ones})"

    def _x(self, row: int) -> str:
        return _span(row, self.x.left, self.count)

    def _filled(self, row: int) -> str:
        return f"COUNTA({_span(row, self.inputs.left, self.count)})"

    def _scores(self, row: int) -> str:
        return _span(row, self.score_left, max(len(self.model.classes), 1))

    def _is_ready(self, row: int) -> str:
        return f"COUNT({self._x(row)})={self.count}"

    def _when_ready(self, values: np.ndarray) -> list[Any]:
        return [value if ready else "" for value, ready in zip(values.tolist(), self.ready, strict=True)]


def _look_up(table: Area, text: str, otherwise: str) -> str:
    """Without a match the position is −1, which INDEX refuses. MATCH would take * and ? for wildcards."""
    words = table.column(0)
    position = f"SUMPRODUCT(MAX(({words}={text})*(ROW({words})-ROW({words.row(0)})+2)))-1"
    return f"IFERROR(INDEX({table.column(1)},{position}),{otherwise})"


def _span(row: int, left: int, width: int) -> str:
    return f"${address(row, left)}:${address(row, left + width - 1)}"

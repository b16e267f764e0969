"""The formulas that answer for stored rows from the model block, as `Model` does in Python.

They use only functions that every Excel has, never put IF over an array, and hold none of the user's text:
labels and headers are referred to, so nothing needs quoting and no wildcard can match.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from kcsxl.columns import Floats, label_text
from kcsxl.formula.address import MAX_ROWS, Area, address, letters
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.block import LIMITS, machine_names
from kcsxl.model.features import Measure, Operands
from kcsxl.model.frozen import GREATEST_EXPONENT, NO_DATA, Model, pairs
from kcsxl.result.sheets.model_block import ModelCells
from kcsxl.svm.kernels import RadialKernel
from kcsxl.xlsx.page import Formula, Page, literal

_WRITTEN_OUT = 16
"""Up to this many features the distance is written term by term. Beyond, it would outgrow a formula, so MMULT
takes over; that is array-entered, since not every program sees an array in it otherwise."""


def filled_down(text: Callable[[int], str], rows: range) -> list[str]:
    """A formula that differs only by its row is put together once, for a row whose number stands nowhere else."""
    pieces = text(MAX_ROWS + 1).split(str(MAX_ROWS + 1))
    return [str(row).join(pieces) for row in rows]


def measure_of(model: Model) -> Measure:
    if not isinstance(model.kernel, RadialKernel):
        return "dot"
    return "cityblock" if model.kernel.cityblock else "euclidean"


class Scoring:
    """For the rows of `x`, which hold these `stored` values now. Working cells go from column `spare` on."""

    def __init__(
        self, page: Page, model: Model, block: ModelCells, x: Area, stored: Floats, spare: int, whole: bool = True
    ) -> None:
        """Unless the rows are `whole`, a subclass says where their cells are, and limits do not apply."""
        self.page, self.model, self.block, self.x, self.stored = page, model, block, x, stored
        self.rows, self.many = range(x.top, x.bottom + 1), len(model.classes) > 2
        self.answers, self.ready = model.answer_stored(stored), np.isnan(stored).sum(axis=1) == 0
        self.f_left, self.score_left = spare, spare + len(model.intercepts)
        self.end = self.score_left + len(model.classes) if self.many else spare
        features = model.encoding.features
        self.measured = [i for i, feature in enumerate(features) if not (feature.is_trend and model.kernel.trend)]
        self.is_array = whole and len(features) > _WRITTEN_OUT
        self._is_limited = whole and any(feature.is_limited for feature in features)
        self.f_values = self.answers.f[:, 0]
        if model.task == "outliers" and not whole:
            self.totals = model.kernel(model.encoding.vectors(stored), model.vectors) @ model.coefficients[:, 0]
            self.f_values = self.totals + model.w0
        if self.many:
            self._write_contests()

    def f(self) -> list[Formula]:
        """f(x) of a model with one machine."""

        def text(row: int) -> str:
            total = self.total(row)
            if self.model.task == "outliers" and self._is_limited:
                total = f"IF({self._is_far(row)},0,{total})"
            return f"EXP(MIN({GREATEST_EXPONENT},{total}+svm_w0))" if self.model.logarithmic else f"{total}+svm_w0"

        return self.when_ready(text, self.f_values.tolist(), self.is_array)

    def total(self, row: int) -> str:
        """The kernel sum of a model with one machine."""
        return f"SUMPRODUCT(svm_coef*{self._kernel(row)})"

    def verdict(self, row: int, f: str) -> str:
        """For a row that is ready. `f` is the cell with its f(x)."""
        model, classes = self.model, self.block.row("classes", 2)
        text = f if model.task == "regress" else self._best_class(row) if self.many else self.block.class_of(f)
        tests = [self._is_far(row)] if self._is_limited else []
        if isinstance(model.kernel, RadialKernel):
            tests.append(f"SUMPRODUCT(--({self.measure(row, measure_of(model))}<svm_reach^2))=0")
        far = classes.column(0) if model.task == "outliers" else literal(NO_DATA)
        return f"IF(OR({','.join(tests)}),{far},{text})" if tests else text

    def probability(self, row: int, f: str, of: str) -> str:
        """`of` is a formula for the number of a class, counting from 1."""
        count = len(self.model.classes)
        slopes, offsets = (self.block.row(f"probability {key}", count) for key in ("slopes", "offsets"))
        if self.many:
            lead = f"({self.scores(row)}-MAX({self.scores(row)}))"
            own = f"(INDEX({self.scores(row)},{of})-MAX({self.scores(row)}))"
            slope = slopes.column(0)
            return f"EXP({slope}*{own}+INDEX({offsets},{of}))/SUMPRODUCT(EXP({slope}*{lead}+{offsets}))"
        odds = f"2*{slopes.column(1)}*{f}+{offsets.column(1)}-{offsets.column(0)}"
        return f"1/(1+EXP(MIN(700,{'-' if of == '2' else ''}({odds}))))"

    def number_of_answer(self, row: int) -> str:
        """With many classes: the class to catch from its cut-off on, and otherwise the best of the others."""
        scores, focus = self.scores(row), self.model.decision.focus
        best = f"MATCH(MAX({scores}),{scores},0)"
        if not self.model.decision.slopes:
            return best
        others = [range(focus), range(focus + 1, len(self.model.classes))]
        spans = ",".join(_span(row, self.score_left + part[0], len(part)) for part in others if part)
        rival, cutoff = f"MATCH(MAX({spans}),{scores},0)", self.block.cutoff
        caught = f"{self.probability(row, '', str(focus + 1))}>={cutoff}"
        return f"IF(ISNUMBER({cutoff}),IF({caught},{focus + 1},{rival}),{best})"

    def end_of_range(self, row: int, f: str, key: str) -> str:
        """`key` is the block's row for that end."""
        intervals = self.model.intervals
        assert intervals
        count, by = len(intervals.starts), f if intervals.feature is None else self.cell(row, intervals.feature)
        if count == 1:
            return f"{f}+{self.block.row(key)}"
        starts = self.block.row("band from", count - 1, left=3)
        return f"{f}+INDEX({self.block.row(key, count)},1+SUMPRODUCT(--({starts}<={by})))"

    def column_outside(self, row: int) -> str | None:
        """The name of the first column whose value is far outside the training data, or else just outside, or ""."""
        if LIMITS[0] not in self.block.keys:
            return None
        names, text = self.block.row("column", self.x.width), '""'
        for flags in (self._flags(row, LIMITS[1], LIMITS[2], ""), self._flags(row, LIMITS[0], LIMITS[3], "=")):
            from_right = f"SUMPRODUCT(MAX({flags}*({self.x.width + 2}-COLUMN({names})+COLUMN({names.column(0)})-1)))"
            text = f"IF(SUMPRODUCT({flags})>0,INDEX({names},{self.x.width + 2}-{from_right}),{text})"
        return text

    def when_ready(self, text: Callable[[int], str], values: Iterable[Any], array: bool = False) -> list[Formula]:
        texts = self.for_each_row(lambda row: f'IF({self.is_ready(row)},{text(row)},"")')
        return [
            Formula(one, value if ready else "", array)
            for one, value, ready in zip(texts, values, self.ready, strict=True)
        ]

    def for_each_row(self, text: Callable[[int], str]) -> list[str]:
        return filled_down(text, self.rows)

    def is_ready(self, row: int) -> str:
        return f"COUNT({self.cells(row)})={self.x.width}"

    def cells(self, row: int) -> str:
        return _span(row, self.x.left, self.x.width)

    def scores(self, row: int) -> str:
        return _span(row, self.score_left, len(self.model.classes))

    def measure(self, row: int, measure: Measure) -> str:
        """Between the row and every stored row, as a column."""
        features, block = self.model.encoding.features, self.block
        if not self.measured:
            return f"(0*{block.stored(2, 1)})"
        if not self.is_array:
            return f"({'+'.join(self.term(index, self.cell(row, index), measure) for index in self.measured)})"
        at = Operands("svm_rows", self.cells(row), *(("svm_centre", "svm_scale") if self._is_scaled else ()))
        kinds = defaultdict(list)
        for kind, feature in {features[index].kind: features[index] for index in self.measured}.items():
            kinds[feature.measure_formula(at, measure)].append(f'(svm_kind="{kind}")')
        masked = len(kinds) > 1 or self.model.kernel.trend
        terms = [f"({'+'.join(tests)})*{term}" for term, tests in kinds.items()] if masked else list(kinds)
        return f"MMULT({'+'.join(terms)},ROW({block.page.area(1, 1, len(features))})^0)"

    def term(self, index: int, cell: str, measure: Measure) -> str:
        """One feature's part in that, for the value in a cell."""
        scaling = [str(self.block.row(key, left=2 + index)) for key in ("centre", "scale") if self._is_scaled]
        at = Operands(str(self.block.stored(2 + index, 1)), cell, *scaling)
        return self.model.encoding.features[index].measure_formula(at, measure)

    def _kernel(self, row: int) -> str:
        """K between the row and every stored row, as a column."""
        kernel, block = self.model.kernel, self.block
        parameters = {name: str(block.row(name)) for name in kernel.parameters}
        parts = [kernel.formula(self.measure(row, measure_of(self.model)), parameters)]
        if kernel.linear_term:
            parts.append(f"{block.row('linear term')}*{self.measure(row, 'dot')}")
        if kernel.trend:
            index = self.model.encoding.kernel_order[-1]
            parts.append(self.term(index, self.cell(row, index), "dot"))
        if kernel.growth:
            parts[-1] += f"*(1+{block.row('growth')}*{self.measure(row, 'dot')})"
        return f"({'+'.join(parts)})"

    def _best_class(self, row: int) -> str:
        return f"INDEX(svm_classes,{self.number_of_answer(row)})"

    def _write_contests(self) -> None:
        """One array formula a row gives every machine's f, so that the kernel is worked out once."""
        page, model, header = self.page, self.model, self.x.top - 1
        contests = np.where(self.ready[:, None], model.contests(self.stored)[0], np.nan)
        for machine, name in enumerate(machine_names(model)):
            page.put(header, self.f_left + machine, name, look.NOTE)
            page.down(header + 1, self.f_left + machine, contests[:, machine], look.NOTE)
        firsts = self.when_ready(
            lambda row: f"MMULT(TRANSPOSE({self._kernel(row)}),svm_coef+0)+svm_w0", contests[:, 0].tolist()
        )
        for row, first in zip(self.rows, firsts, strict=True):
            cells = Area(row, self.f_left, row, self.score_left - 1)
            page.put(row, self.f_left, Formula(first.text, first.value, cells), look.NOTE)

        for index, label in enumerate(model.classes):
            own = [
                ("-" if pair[0] == index else "") + letters(self.f_left + machine) + "{0}"
                for machine, pair in enumerate(pairs(len(model.classes)))
                if index in pair
            ]
            formulas = self.when_ready(f"MIN({','.join(own)})".format, self.answers.scores[:, index].tolist())
            caption = _("score of {label}", label=label_text(label))
            page.down(header, self.score_left + index, [caption, *formulas], look.NOTE)

    def _is_far(self, row: int) -> str:
        return f"SUMPRODUCT({self._flags(row, LIMITS[0], LIMITS[3], '=')})>0"

    def _flags(self, row: int, low_key: str, high_key: str, inclusive: str) -> str:
        """1 for each feature that is past its limit. A blank limit is none."""
        x, low, high = self.cells(row), self.block.row(low_key, self.x.width), self.block.row(high_key, self.x.width)
        return f'(({x}<{inclusive}{low})*({low}<>"")+({x}>{inclusive}{high})*({high}<>""))'

    def cell(self, row: int, index: int) -> str:
        return f"${address(row, self.x.left + index)}"

    @property
    def _is_scaled(self) -> bool:
        return any(feature.centre != 0 or feature.scale != 1 for feature in self.model.encoding.features)


def _span(row: int, left: int, width: int) -> str:
    return f"${address(row, left)}:${address(row, left + width - 1)}"

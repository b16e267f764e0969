"""The formulas that answer for a row of cells from the model block, as `Model` does in Python.

They use only functions that every Excel has, never put IF over an array, and hold none of the user's text:
labels and headers are referred to, so nothing needs quoting and no wildcard can match.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kcsxl.cells.kinds import MISSING_TEXT
from kcsxl.columns import Floats, label_key, label_text
from kcsxl.kernels import RadialKernel
from kcsxl.model.block import machine_names
from kcsxl.model.encoding import Feature
from kcsxl.model.fitted import NO_DATA, OUTLIER_BELOW, Answers, Model, pairs
from kcsxl.report import look
from kcsxl.report.sheets.model import ModelCells
from kcsxl.xlsx.address import Area, address, letters
from kcsxl.xlsx.page import Formula, Page

_WRITTEN_OUT = 16
"""Up to this many columns the distance is written term by term. Beyond, it would outgrow a formula, so MMULT
takes over; that is array-entered, since not every program sees an array in it otherwise."""

NOT_A_NUMBER = "not a number"


@dataclass(frozen=True)
class Rows:
    """Rows of input cells, and what the model makes of them, for the formulas' stored values."""

    inputs: Area
    header: int
    cells: Sequence[Sequence[Any]]
    stored: Floats
    """NaN where a cell is blank or cannot be used."""
    answers: Answers


class RowFormulas:
    """Writes the formulas for some rows. Working cells, if the model needs any, go from column `spare` on."""

    def __init__(self, page: Page, model: Model, block: ModelCells, rows: Rows, spare: int) -> None:
        self.page, self.model, self.block, self.rows = page, model, block, rows
        features, inputs = model.encoding.features, rows.inputs
        self.count = len(features)
        self.numbers = range(inputs.top, inputs.bottom + 1)
        self.ready = [not np.isnan(row).any() for row in rows.stored]
        self.translated = any(feature.kind != "number" or feature.fill is not None for feature in features)
        self.x_left = spare if self.translated else inputs.left
        self.f_left = spare + self.count * self.translated
        self.score_left = self.f_left + len(model.intercepts)
        self.many = len(model.classes) > 2

        self.reasons = [NOT_A_NUMBER] * inputs.height
        for index in range(self.count if self.translated else 0):
            self._write_translation(index, features[index])
        if self.many:
            self._write_contests()
        self.working_columns = range(spare, self.score_left + len(model.classes) if self.many else self.f_left)
        for column in self.working_columns:
            page.width(column, 12, hidden=True)

    def f(self) -> list[Formula]:
        """f(x) of a model with one machine."""
        values = self._when_ready(self.rows.answers.f[:, 0].tolist())
        return [
            self._formula(f'IF({self._is_ready(row)},SUMPRODUCT(svm_coef*{self._kernel(row)})+svm_w0,"")', value)
            for row, value in zip(self.numbers, values, strict=True)
        ]

    def verdict(self, f_column: int) -> list[Formula]:
        model, classes, formulas = self.model, self.block.classes, []
        for index, (row, verdict) in enumerate(zip(self.numbers, model.verdicts(self.rows.answers), strict=True)):
            f, scores = address(row, f_column), self._scores(row)
            if self.many:
                text = f"INDEX(svm_classes,MATCH(MAX({scores}),{scores},0))"
            elif model.task == "regress":
                text = f
            else:
                threshold = OUTLIER_BELOW if model.task == "outliers" else 0
                text = f"IF({f}>{threshold:G},{classes.column(1)},{classes.column(0)})"
            if isinstance(model.kernel, RadialKernel):
                far = classes.column(0) if model.task == "outliers" else f'"{NO_DATA}"'
                text = f"IF(SUMPRODUCT(--({self._measure(row)}<svm_reach^2))=0,{far},{text})"

            x = self._x(row)
            # Text compares above any number, so this finds the last working cell that holds a reason.
            last_text = f"SUMPRODUCT(MAX(({x}>1E+300)*COLUMN({x})))-COLUMN(${address(row, self.x_left)})+1"
            reason = f"INDEX({x},{last_text})" if self.translated else f'"{NOT_A_NUMBER}"'
            text = f'IF({self._is_ready(row)},{text},IF(COUNTA({self._inputs(row)})<{self.count},"",{reason}))'
            full = None not in self.rows.cells[index]
            formulas.append(self._formula(text, verdict if self.ready[index] else self.reasons[index] if full else ""))
        return formulas

    def probability(self, f_column: int, verdict_column: int) -> list[Formula]:
        """Of the positive class or, with many classes, of the class shown."""
        answers, slopes, formulas = self.rows.answers, self.block.slopes, []
        chances = self.model.probabilities(answers.scores)
        values = self._when_ready((chances.max(axis=1) if self.many else chances[:, 1]).tolist())
        for row, value, covered in zip(self.numbers, values, answers.covered, strict=True):
            f, scores = address(row, f_column), self._scores(row)
            if self.many:
                text = f"1/SUMPRODUCT(EXP({slopes.column(0)}*({scores}-MAX({scores}))))"
            else:
                text = f"IF({f}>0,1/(1+EXP(-2*{slopes.column(1)}*{f})),1-1/(1+EXP(2*{slopes.column(0)}*{f})))"
            answered = f'AND({self._is_ready(row)},{address(row, verdict_column)}<>"{NO_DATA}")'
            formulas.append(Formula(f'IF({answered},{text},"")', value if covered else ""))
        return formulas

    def hint(self) -> list[Formula]:
        hint = "fill in every column"
        return [
            Formula(
                f'IF(AND(COUNTA({self._inputs(row)})>0,COUNTA({self._inputs(row)})<{self.count}),"{hint}","")',
                hint if 0 < list(cells).count(None) < self.count else "",
            )
            for row, cells in zip(self.numbers, self.rows.cells, strict=True)
        ]

    def _write_translation(self, index: int, feature: Feature) -> None:
        """A working column with the cell as the model stores it, or else with the reason that it cannot be."""
        column, formulas = self.rows.inputs.left + index, []
        name = f"{letters(column)}${self.rows.header}"
        for position, row in enumerate(self.numbers):
            cell, typed, value = (
                address(row, column),
                self.rows.cells[position][index],
                self.rows.stored[position, index],
            )
            if feature.kind == "category":
                levels = self.block.levels(index, len(feature.levels))
                spelt = f"TRIM({cell})"
                if {"true", "false"} & set(map(label_key, feature.levels)):
                    spelt = f'IF(ISLOGICAL({cell}),IF({cell},"TRUE","FALSE"),{spelt})'
                code = f"SUMPRODUCT(({levels}={spelt})*(ROW({levels})-ROW({levels.row(0)})+1))"
                text = f'IF({code}>0,{code},"unknown "&{name}&": "&{cell})'
                reason = f"unknown {feature.name}: {label_text(typed)}"
            else:
                # DATE counts from 1900 or 1904 as the workbook does; the model always counts from 1900.
                number = f"{cell}+36526-DATE(2000,1,1)" if feature.kind == "date" else cell
                text, reason = f'"not a {feature.kind}: "&{name}', f"not a {feature.kind}: {feature.name}"
                if feature.fill is not None:
                    unknown = f'OR(TRIM({cell})="{MISSING_TEXT}",TRIM({cell})="?")'
                    text = f"IF({unknown},{self.block.fills.column(index)},{text})"
                text = f"IF(ISNUMBER({cell}),{number},{text})"
            if np.isnan(value):
                self.reasons[position] = reason
            stored = "" if typed is None else reason if np.isnan(value) else float(value)
            formulas.append(Formula(f'IF(ISBLANK({cell}),"",{text})', stored))
        self.page.put(self.rows.header, self.x_left + index, f"{feature.name}, as stored", look.WORKING)
        self.page.down(self.numbers[0], self.x_left + index, formulas, look.WORKING)

    def _write_contests(self) -> None:
        """One array formula a row gives every machine's f, so that the kernel is worked out once."""
        page, model, answers, top = self.page, self.model, self.rows.answers, self.numbers[0]
        for machine, name in enumerate(machine_names(model)):
            page.put(self.rows.header, self.f_left + machine, name, look.WORKING)
            values: list[Any] = self._when_ready(answers.f[:, machine].tolist())
            if machine == 0:
                values = [
                    Formula(
                        f'IF({self._is_ready(row)},MMULT(TRANSPOSE({self._kernel(row)}),svm_coef+0)+svm_w0,"")',
                        value,
                        Area(row, self.f_left, row, self.score_left - 1),
                    )
                    for row, value in zip(self.numbers, values, strict=True)
                ]
            page.down(top, self.f_left + machine, [v if v != "" else None for v in values], look.WORKING)

        for index, label in enumerate(model.classes):
            contests = [
                f"{'-' * (pair[0] == index)}{letters(self.f_left + machine)}{{0}}"
                for machine, pair in enumerate(pairs(len(model.classes)))
                if index in pair
            ]
            formulas = [
                Formula(f'IF({self._is_ready(row)},MIN({",".join(contests).format(row)}),"")', value)
                for row, value in zip(self.numbers, self._when_ready(answers.scores[:, index].tolist()), strict=True)
            ]
            page.put(self.rows.header, self.score_left + index, f"score of {label_text(label)}", look.WORKING)
            page.down(top, self.score_left + index, formulas, look.WORKING)

    def _formula(self, text: str, value: Any) -> Formula:
        return Formula(text, value, array=self.count > _WRITTEN_OUT)

    def _kernel(self, row: int) -> str:
        """K between the row and every stored row, as a column."""
        return self.model.kernel.formula(self._measure(row), self.block.parameters)

    def _measure(self, row: int) -> str:
        features, block = self.model.encoding.features, self.block
        radial = isinstance(self.model.kernel, RadialKernel)
        plain = all(feature.centre == 0 and feature.scale == 1 for feature in features)

        def between_numbers(stored: object, x: str, centre: object, scale: object) -> str:
            if radial:
                return f"({stored}-{x})^2" if plain else f"(({stored}-{x})/{scale})^2"
            return f"{stored}*{x}" if plain else f"({stored}-{centre})*({x}-{centre})/{scale}^2"

        def between_categories(stored: object, x: str) -> str:
            return f"2*({stored}<>{x})" if radial else f"1*({stored}={x})"

        if self.count <= _WRITTEN_OUT:
            terms = [
                between_categories(block.rows.column(index), x)
                if feature.kind == "category"
                else between_numbers(
                    block.rows.column(index), x, block.centres.column(index), block.scales.column(index)
                )
                for index, feature in enumerate(features)
                for x in [f"${address(row, self.x_left + index)}"]
            ]
            return f"({'+'.join(terms)})"
        terms_by_column = between_numbers("svm_rows", self._x(row), "svm_centre", "svm_scale")
        if not self.model.encoding.numeric:
            categories = between_categories("svm_rows", self._x(row))
            terms_by_column = f'(svm_kind<>"category")*{terms_by_column}+(svm_kind="category")*{categories}'
        return f"MMULT({terms_by_column},ROW({block.ones})^0)"

    def _x(self, row: int) -> str:
        return _span(row, self.x_left, self.count)

    def _inputs(self, row: int) -> str:
        return _span(row, self.rows.inputs.left, self.count)

    def _scores(self, row: int) -> str:
        return _span(row, self.score_left, max(len(self.model.classes), 1))

    def _is_ready(self, row: int) -> str:
        return f"COUNT({self._x(row)})={self.count}"

    def _when_ready(self, values: list[float]) -> list[Any]:
        return [value if ready else "" for value, ready in zip(values, self.ready, strict=True)]


def _span(row: int, left: int, width: int) -> str:
    return f"${address(row, left)}:${address(row, left + width - 1)}"

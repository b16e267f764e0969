"""The formulas for rows of cells as people type them: each becomes a stored row, which `Scoring` answers for."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from kcsxl.formula.address import Area, address, letters
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.block import LIMITS
from kcsxl.model.encoding import OUTSIDE
from kcsxl.model.frozen import NO_DATA, Model
from kcsxl.result.scoring.stored_rows import Scoring, filled_down
from kcsxl.result.sheets.model_block import ModelCells
from kcsxl.xlsx.page import Formula, Page, literal

NOT_A_NUMBER = "not a number"


class RowFormulas:
    """For the rows of `inputs`, whose `columns` of cells are given for the sake of the formulas' stored values.

    Working cells, if the model needs any, go from column `spare` on.
    """

    def __init__(
        self, page: Page, model: Model, block: ModelCells, inputs: Area, columns: Sequence[Any], spare: int, shift: int
    ) -> None:
        self.page, self.model, self.block, self.inputs = page, model, block, inputs
        features, names = model.encoding.features, model.encoding.names
        self.rows, self.sources = range(inputs.top, inputs.bottom + 1), [names.index(f.name) for f in features]
        entered = [
            [None if cell is None else feature.entered(cell, shift) for cell in columns[source]]
            for feature, source in zip(features, self.sources, strict=True)
        ]
        self.entered = list(zip(*entered, strict=True))
        stored = np.array([[x if isinstance(x, float) else np.nan for x in row] for row in self.entered])

        self.translated = any(f.kind != "number" or f.words or f.is_limited for f in features)
        x = page.area(inputs.top, spare, inputs.height, len(features)) if self.translated else inputs
        if self.translated:
            self._write_translations(x, entered)
        self.scoring = Scoring(page, model, block, x, stored, x.right + 1 if self.translated else spare)
        self.working_columns = range(spare, self.scoring.end)
        for column in self.working_columns:
            page.width(column, 12, hidden=True)

    def verdict(self, f_column: int) -> list[Formula]:
        scoring, formulas = self.scoring, []

        def text(row: int) -> str:
            # Text compares above any number, so this finds the first working cell that holds a reason.
            x = scoring.cells(row)
            from_right = f"SUMPRODUCT(MAX(({x}>1E+300)*(COLUMN(${address(row, scoring.x.right)})-COLUMN({x}))))"
            reason = f"INDEX({x},{scoring.x.width}-{from_right})" if self.translated else literal(NOT_A_NUMBER)
            unready = f'IF({self._filled(row)}<{self.inputs.width},"",{reason})'
            return f"IF({scoring.is_ready(row)},{scoring.verdict(row, address(row, f_column))},{unready})"

        verdicts = self.model.verdicts(scoring.answers)
        for one, verdict, entered in zip(filled_down(text, self.rows), verdicts, self.entered, strict=True):
            reasons = [cell if self.translated else NOT_A_NUMBER for cell in entered if isinstance(cell, str)]
            formulas.append(
                Formula(one, "" if None in entered else reasons[0] if reasons else verdict, scoring.is_array)
            )
        return formulas

    def probability(self, f_column: int, verdict_column: int, negative: bool = False) -> list[Formula]:
        """Of the positive or the `negative` class or, with many classes, of the class shown."""
        scoring, chances = self.scoring, self.model.shown_probability(self.scoring.answers)

        def text(row: int) -> str:
            of = scoring.number_of_answer(row) if scoring.many else "1" if negative else "2"
            return scoring.probability(row, address(row, f_column), of)

        return self._when_answered(text, 1 - chances if negative else chances, verdict_column)

    def range_ends(self, f_column: int, verdict_column: int) -> list[list[Formula]]:
        assert self.model.intervals
        scoring = self.scoring
        ends = self.model.intervals.ends(scoring.answers.f[:, 0], scoring.stored)

        def text(key: str, row: int) -> str:
            return scoring.end_of_range(row, address(row, f_column), key)

        keyed = zip(("low end", "high end"), ends, strict=True)
        return [self._when_answered(partial(text, key), values, verdict_column) for key, values in keyed]

    def remark(self) -> list[Formula]:
        scoring, hint, formulas = self.scoring, _("fill in every column"), []

        def text(row: int) -> str:
            unready = f'IF(AND({self._filled(row)}>0,{self._filled(row)}<{self.inputs.width}),{literal(hint)},"")'
            if name := scoring.column_outside(row):
                return f'IF({scoring.is_ready(row)},IF({name}="","",{literal(OUTSIDE)}&{name}),{unready})'
            return unready

        texts, cautions = filled_down(text, self.rows), self.model.encoding.cautions(scoring.stored)
        for one, entered, ready, found in zip(texts, self.entered, scoring.ready, cautions, strict=True):
            value = hint if 0 < entered.count(None) < len(entered) else found[0] if ready and found else ""
            formulas.append(Formula(one, value))
        return formulas

    def _when_answered(self, text: Callable[[int], str], values: np.ndarray, verdict_column: int) -> list[Formula]:
        shown = [
            value if near else "" for value, near in zip(values.tolist(), self.scoring.answers.covered, strict=True)
        ]
        return self.scoring.when_ready(
            lambda row: f'IF({address(row, verdict_column)}={literal(NO_DATA)},"",{text(row)})', shown
        )

    def _write_translations(self, x: Area, entered: list[list[Any]]) -> None:
        """Working columns with each cell as the model stores it, or else with the reason that it cannot be."""
        for index, (feature, values) in enumerate(zip(self.model.encoding.features, entered, strict=True)):
            texts = filled_down(partial(self._translation, index), self.rows)
            formulas = [
                Formula(text, "" if value is None else value) for text, value in zip(texts, values, strict=True)
            ]
            self.page.down(x.top - 1, x.left + index, [_("{name}, as stored", name=feature.name), *formulas], look.NOTE)

    def _translation(self, index: int, row: int) -> str:
        feature, column, block = self.model.encoding.features[index], self.inputs.left + self.sources[index], self.block
        low, high = (str(block.row(key, left=2 + index)) if feature.is_limited else "" for key in LIMITS[::3])
        cell, name = address(row, column), f"{letters(column)}${self.inputs.top - 1}"
        text = feature.entered_formula(cell, name, partial(_look_up, block.words[index]), (low, high))
        return f'IF(ISBLANK({cell}),"",{text})'

    def _filled(self, row: int) -> str:
        return f"COUNTA(${address(row, self.inputs.left)}:${address(row, self.inputs.right)})"


def _look_up(table: Area, text: str, otherwise: str) -> str:
    """Without a match the position is −1, which INDEX refuses. MATCH would take * and ? for wildcards."""
    words = table.column(0)
    position = f"SUMPRODUCT(MAX(({words}={text})*(ROW({words})-ROW({words.row(0)})+2)))-1"
    return f"IFERROR(INDEX({table.column(1)},{position}),{otherwise})"

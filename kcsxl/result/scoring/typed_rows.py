"""The formulas for rows of cells as people type them. Each becomes a stored row, which `StoredRows` answers for."""

from collections.abc import Sequence
from functools import partial

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression, Operand
from kcsxl.formula.functions import AND, COLUMN, COUNTA, IF, IFERROR, INDEX, ISBLANK, MAX, ROW, SUMPRODUCT
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.features import TypedCell
from kcsxl.result.scoring.stored_rows import StoredRows
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.terms import NO_DATA, NOT_A_NUMBER, OUTSIDE
from kcsxl.xlsx.styles import Style

WORKING_WIDTH = 12


class TypedRows:
    """The formulas for the rows of `inputs`, whose columns stand below their `names`.

    Those are the model's own inputs, unless other targets need more.
    """

    def __init__(self, workings: Workings, block: BlockCells, inputs: Area, names: Sequence[str] = ()) -> None:
        self.page, self.model, self.block, self.inputs = workings.page, block.model, block, inputs
        encoding = self.model.encoding
        self.names = list(names or encoding.names)
        is_plain = all(f.kind == "number" and not f.words and not f.is_limited for f in encoding.features)
        self.is_translated = not is_plain or self.names != encoding.names
        self.stored = StoredRows(workings, block, self._translated(workings) if self.is_translated else inputs)

    def write_verdicts(self, column: int, outputs: Area, style: Style | None = None) -> Area:
        """Write each row's class or value, or else the reason that it has none. Return those cells."""
        stored, reason = self.stored, self._first_reason() if self.is_translated else NOT_A_NUMBER
        verdict = IF(stored.is_ready, stored.verdict(outputs), IF(self._filled < self.inputs.width, "", reason))
        return self.page.fill_down(self.inputs.top, column, self.inputs.height, verdict, style, stored.is_array)

    def when_answered(self, verdicts: Area, formula: Expression) -> Expression:
        """Return a formula that shows nothing for a row with no answer."""
        return self.stored.when_ready(IF(verdicts.each_row.equals(NO_DATA), "", formula))

    def range_ends(self, outputs: Area, verdicts: Area) -> list[Expression]:
        """Return the formulas for the two ends of each row's range, or none if the model has no ranges."""
        ends = self.model.head.range_formulas(self.block, outputs, self.stored.x)
        return [self.when_answered(verdicts, end) for end in ends]

    def remark(self) -> Expression:
        """Return the formula for a caution, or for a hint that the row is only half typed."""
        hint = IF(AND(self._filled > 0, self._filled < self.inputs.width), _("fill in every column"), "")
        if not self.stored.has_limits:
            return hint
        name = self.stored.column_outside()
        return IF(self.stored.is_ready, IF(name.equals(""), "", OUTSIDE.formula(name=name)), hint)

    @property
    def _filled(self) -> Expression:
        return COUNTA(self.inputs.each_row)

    def _first_reason(self) -> Expression:
        """Return the formula for the first working cell that holds a reason. Text compares above any number."""
        x = self.stored.x
        from_right = SUMPRODUCT(
            MAX((x.each_row > 1e300) * (COLUMN(x.column(x.width - 1).each_row) - COLUMN(x.each_row)))
        )
        return INDEX(x.each_row, x.width - from_right)

    def _translated(self, workings: Workings) -> Area:
        """Write working columns with each cell as the model stores it, or else with the reason that it cannot be."""
        encoding, inputs, block = self.model.encoding, self.inputs, self.block
        count, places = len(encoding.features), {name: index for index, name in enumerate(self.names)}
        x = self.page.area(inputs.top, workings.take(count), inputs.height, count)
        for index, feature in enumerate(encoding.features):
            cells, look_up = inputs.column(places[feature.name]), partial(_look_up, block.words[index])
            limits = block.far_limits(index) if feature.is_limited else None
            stored = feature.stored_formula(
                TypedCell(cells.each_row, cells.row(-1), look_up, limits, block.terms(index))
            )
            self.page.put(x.top - 1, x.left + index, _("{name}, as stored", name=feature.name), look.NOTE)
            self.page.fill_down(
                x.top,
                x.left + index,
                x.height,
                IF(ISBLANK(cells.each_row), "", stored),
                look.NOTE,
                feature.needs_array_entry,
            )
        return x


def _look_up(table: Area, text: Expression, otherwise: Operand) -> Expression:
    """Return the formula that looks text up among a feature's words.

    Without a match the position is −1, which INDEX refuses. MATCH would take * and ? for wildcards.
    """
    words = table.column(0)
    position = SUMPRODUCT(MAX(words.equals(text) * (ROW(words) - ROW(words.row(0)) + 2))) - 1
    return IFERROR(INDEX(table.column(1), position), otherwise)

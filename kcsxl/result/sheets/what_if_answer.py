"""One target's part of SVM What if: its answer, what each column adds to it, and its curve along each column."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats, label_text
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression, Operand, RowConstants, added
from kcsxl.formula.functions import ABS, AND, IF, INDEX, ISNUMBER, MATCH, MAX, MIN
from kcsxl.formula.sentences import sentence
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import Message, _
from kcsxl.model.baselines import ready_to_explain
from kcsxl.model.changes import Remix, Replacement
from kcsxl.model.reasons import MOST_COLUMNS, Cause, cause_of, strongest_contribution_formula
from kcsxl.number_format import GENERAL
from kcsxl.result.answer_styles import answer_style
from kcsxl.result.charts import interactive
from kcsxl.result.charts.interactive import SharedScale
from kcsxl.result.findings import Findings
from kcsxl.result.scoring.sweeps import Sweep, sweeps
from kcsxl.result.scoring.typed_rows import TypedRows
from kcsxl.result.scoring.variations import VariedRows
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.sheets.results import as_shown
from kcsxl.result.task_views import view_of
from kcsxl.result.words import of_target
from kcsxl.rounding import round_significant
from kcsxl.terms import NO_DATA
from kcsxl.xlsx.page import ROW_HEIGHT

CHARTS = 6
_LEAST_PROBABILITY_SHOWN = 0.1
_MOST_EXPLAINED = 4 * MOST_COLUMNS
ANSWER, _REASON, TOP = 7, 10, 13
"""The rows of the answer, the strongest reason, and the case's first column."""
CASE = 5
"""The row of the case among the workings."""


class Case(NamedTuple):
    """The cells of the case, which all targets share."""

    workings: Workings
    names: list[str]
    used: Area
    """Its values, one below another."""
    row: Area
    """The same, side by side."""
    captions: int
    """The column of the names."""


class Answer:
    def __init__(self, case: Case, findings: Findings, block: BlockCells) -> None:
        self.case, self.findings, self.block, self.workings = case, findings, block, case.workings
        self.page, self.fit, self.head = case.workings.page, findings.fit, findings.head
        self.model = ready_to_explain(findings.model)
        self.view, self.rows = view_of(self.head), TypedRows(case.workings, block, case.row, case.names)

    def write(self, column: int, contributions: int, charted: list[str], size: tuple[float, float]) -> list[Any]:
        """Write the answer and the contributions into two columns. Return the charts along the first `charted` ones."""
        model, f_column = self.model, self.workings.take()
        self.answer, self.is_beside_others = self.page.area(ANSWER, column), column == contributions
        outputs = self.rows.stored.write_outputs(f_column)
        self._write_answer(outputs)

        # The first variation is the case itself. Then come its causes at typical values, and then the charted sweeps.
        causes = [cause_of(model, name) for name in self.findings.model.leading_columns[:_MOST_EXPLAINED]]
        columns = [column.take(self.fit.trained_on) for column in model.own_columns(self.findings.table.features)]
        swept = list(islice(sweeps(model, columns, charted), CHARTS))
        changes = [Replacement([], np.empty((1, 0))), *(cause.change for cause in causes)]
        varied = VariedRows(self.rows.stored, [*changes, *(sweep.change for sweep in swept)])
        figures, explained = self._write_varied_figures(varied, outputs, f_column)
        self._write_contributions(contributions, explained, causes, varied.places[1:])
        places = varied.places[len(changes) :]
        return self._charts(figures, swept, places, self._write_scale(figures, places, size)) if swept else []

    def _line(self, row: int, caption: str, formula: Expression, style: look.Style) -> Area:
        self.page.put(row, self.case.captions, caption, look.TEXT)
        return self.page.put(row, self.answer.left, formula, style)

    def _name(self, key: str, cells: Area) -> None:
        self.page.book.name(f"svm_whatif_{key}{self.block.suffix}", cells)

    def _write_answer(self, outputs: Area) -> None:
        style, working = answer_style(self.model, self.fit.y, self.page.book, look.CENTRED), self.workings.take()
        verdict = self.rows.write_verdicts(working, outputs)
        self._name(
            "class", self._line(ANSWER, _("Predicted"), verdict, replace(style, bold=True, fill=look.SHADE, wrap=True))
        )
        self.page.heights[ANSWER] = 2 * ROW_HEIGHT  # room to say why there is no answer
        ends = zip((_("90% range, from"), _("90% range, to")), self.rows.range_ends(outputs, verdict), strict=False)
        for below, (caption, end) in enumerate(ends, 1):
            self._line(ANSWER + below, caption, self.page.put(CASE + below, working, end), style)

    def _write_varied_figures(self, varied: VariedRows, case_outputs: Area, spare_column: int) -> tuple[Area, Area]:
        """Write, for each variation, the figure that is charted and the figure to which columns contribute."""
        page, head, count = self.page, self.head, len(varied.rows)
        outputs = varied.write_outputs(None, look.NOTE)
        watched = None
        if (watched_class := head.watched_class_formula(self.block, case_outputs)) is not None:
            watched = page.put(CASE + 1, spare_column, self.rows.stored.when_ready(watched_class))
        figure = varied.when_ready(head.charted_formula(self.block, outputs, watched))
        charted = page.fill_down(CASE, self.workings.take(), count, figure, look.NOTE)
        if head.has_probabilities:
            probability = IF(self.answer.equals(NO_DATA), "", charted.row(0))
            self._line(ANSWER + 1, self.view.probability_header(), probability, replace(look.PERCENT, align="center"))

        explained = page.area(CASE, self.workings.take(), count)
        for run, cells in varied.runs():
            figure = head.explained_formula(self.model, charted.part(run).each_row, varied.kernel_sum(run, cells))
            page.fill_down(CASE + run.start, explained.left, len(run), varied.when_ready(figure), look.NOTE)
        return charted, explained

    def _write_contributions(self, column: int, explained: Area, causes: list[Cause], places: list[range]) -> None:
        """Write what each cause adds, against its typical values, which are in these `places`."""
        page, names = self.page, self.page.area(TOP, self.case.captions, len(self.case.names))
        contributions = page.down(TOP, column, [None] * names.height, look.CELL)

        def if_answered(formula: Expression) -> Expression:
            return self.rows.when_answered(self.answer, formula)

        digits = self.view.contribution_style(self.findings).number_format.split(";")[0]
        style = replace(look.CELL, number_format=f"+{digits};-{digits};{digits}", align="right")
        for cause, rows in zip(causes, places, strict=False):
            pairs = zip(rows, cause.shares, strict=True)
            amount = added(round(3 * share) * (explained.row(0) - explained.row(row)) / 3 for row, share in pairs)
            for name, formula in self._shown_by_column(cause, amount):
                page.put(TOP + self.case.names.index(name), column, if_answered(formula), style)
        self._name("push", contributions)

        raises = self.head.reason_raises_formula(self.block, self.answer, contributions)
        strongest = strongest_contribution_formula(raises, contributions)
        is_slight = ABS(strongest) < self.block.row("least reason")
        reason = IF(is_slight, _("none stands out"), INDEX(names, MATCH(strongest, contributions, 0)))
        style = replace(look.CENTRED, bold=True)
        self._name("reason", cell := self._line(_REASON, _("Main reason"), if_answered(reason), style))
        for area in (contributions,) if self.is_beside_others else (names, contributions):
            page.highlight(area, names.each_row.equals(cell), look.MARKED)
        page.put(_REASON + 1, self.case.captions, self.view.contribution_line(), replace(look.NOTE, size=8))

    def _shown_by_column(self, cause: Cause, amount: Expression) -> Iterator[tuple[str, Expression]]:
        """Yield what each column of a cause shows. The amount stands beside the first that has no new category."""
        encoding, all_new_so_far = self.model.encoding, list[Expression]()
        can_be_first, first = True, self.page.area(TOP + self.case.names.index(cause.names[0]), self.case.captions)
        for name in cause.names:
            shown = sentence(Message("see {name}", name=first))
            if can_be_first:
                shown = IF(AND(*all_new_so_far), amount, shown) if all_new_so_far else amount
            index = encoding.places(name)[0]
            if (unknown := encoding.features[index].unknown) is None or self.head.answers_everywhere:
                can_be_first = False
            elif encoding.features[index].levels:
                all_new_so_far.append(is_new := self.rows.stored.x.column(index).equals(unknown))
                shown = IF(is_new, _("new value"), shown)
            yield name, shown

    def _write_scale(self, charted: Area, places: list[range], size: tuple[float, float]) -> SharedScale:
        """Write the lowest and the highest figure of all the charts. A least span keeps slight effects looking flat."""
        case, swept = charted.row(0), charted.part(range(places[0].start, places[-1].stop))
        ends: list[Operand] = [0, MAX(swept, case, _LEAST_PROBABILITY_SHOWN)]
        number_format = '[>1]"";0%'
        if not self.head.has_probabilities:
            half = 0.5 if self.head.classes else round_significant(self.fit.data.spread / 2)
            below = MAX(case) - half  # unlike a sum, MAX takes the empty text of a case with no answer
            ends = [MIN(swept, MAX(below, 0) if self.head.nonnegative else below), MAX(swept, MAX(case) + half)]
            own = GENERAL if self.head.classes else self.findings.table.target_format
            number_format = own.for_steps(10 ** math.floor(math.log10(half / 2 or 1))).code
            number_format = look.DATE_FORMAT if self.model.predicts_dates else number_format
        column = self.workings.take()
        for row, end in enumerate(ends, CASE):
            self.page.put(row, column, end, look.NOTE)
        caption = self.view.charted_caption(self.model.target)
        caption = of_target(self.model.target, caption) if self.is_beside_others and self.head.classes else caption
        return SharedScale(caption, number_format, self.page.area(CASE, column, 2), self.head.has_probabilities, *size)

    def _charts(self, charted: Area, swept: list[Sweep], places: list[range], scale: SharedScale) -> list[Any]:
        page, left, charts = self.page, self.workings.take(2), []
        for (column, change, followers), rows in zip(swept, places, strict=True):
            points, heights = as_shown(column, page.book.day_shift), charted.part(rows)
            title = column.name
            if followers and not isinstance(change, Remix):
                title = _("{name} (with {others:1})", name=column.name, others=followers)
            if column.kind == "category":
                labels = list(map(label_text, points))
                along = page.down(heights.top, left, labels, look.NOTE)
                charts.append(interactive.along_categories(page.book, title, along, labels, heights, scale))
            else:
                case = self.case.used.row(self.case.names.index(column.name)), charted.row(0)
                x, y = self._write_curve(case, points, heights, left)
                charts.append(interactive.along_number(self.block.workings, title, column, x, y, case, scale))
        return charts

    def _write_curve(self, case: tuple[Area, Area], points: Floats, heights: Area, left: int) -> tuple[Area, Area]:
        """Write a curve's x and y. The case replaces the point nearest to it, so that its dot is on the curve."""
        (value, height), point = case, RowConstants(points.tolist())
        near = round_significant(0.51 * np.diff(points).min(), 3)
        is_nearest = IF(ISNUMBER(value), ABS(value - point) < near, Constant(1) < 0)
        x = self.page.fill_down(heights.top, left, heights.height, IF(is_nearest, value, point), look.NOTE)
        y = self.page.fill_down(x.top, left + 1, x.height, IF(is_nearest, height, heights.each_row), look.NOTE)
        return x, y

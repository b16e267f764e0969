"""One target's part of SVM What if: its answer, what each column adds to it, and its curve along each column."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, label_text
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression, RowConstants
from kcsxl.formula.functions import ABS, IF, INDEX, ISNUMBER, MATCH
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.reasons import MOST_COLUMNS, strongest_contribution_formula, typical_values
from kcsxl.result.charts import interactive
from kcsxl.result.findings import Findings
from kcsxl.result.scoring.typed_rows import TypedRows
from kcsxl.result.scoring.variations import Variation, VariedRows
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.sheets.results import as_shown
from kcsxl.result.task_views import view_of
from kcsxl.result.words import of_target
from kcsxl.rounding import round_significant
from kcsxl.terms import NO_DATA
from kcsxl.xlsx.page import ROW_HEIGHT

CHARTS, _POINTS = 6, 13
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
        self.page, self.fit, self.model, self.head = case.workings.page, findings.fit, findings.model, findings.head
        self.view, self.rows = view_of(self.head), TypedRows(case.workings, block, case.row, case.names)

    def write(self, column: int, contributions: int, charted: list[str]) -> list[Any]:
        """Write the answer and the contributions into two columns. Return the charts along the first `charted` ones."""
        model, f_column = self.model, self.workings.take()
        self.answer, self.is_beside_others = self.page.area(ANSWER, column), column == contributions
        outputs = self.rows.stored.write_outputs(f_column)
        self._write_answer(outputs)

        # The first variation is the case itself. Then come its columns at typical values, and then the charted sweeps.
        typical = {name: typical_values(model, name) for name in model.leading_columns[:_MOST_EXPLAINED]}
        sweeps = self._sweeps(charted)
        variations = [Variation([], np.empty((1, 0)))]
        variations += [Variation(model.encoding.places(name), values) for name, (values, _shares) in typical.items()]
        variations += [self._along(sweep) for sweep in sweeps]
        varied = VariedRows(self.rows.stored, variations)
        figures, explained = self._write_varied_figures(varied, outputs, f_column)
        shares = {name: shares for name, (_values, shares) in typical.items()}
        self._write_contributions(contributions, explained, shares, varied.places[1:])
        return self._charts(figures, sweeps, varied.places[1 + len(typical) :])

    def _line(self, row: int, caption: str, formula: Expression, style: look.Style) -> Area:
        self.page.put(row, self.case.captions, caption, look.TEXT)
        return self.page.put(row, self.answer.left, formula, style)

    def _name(self, key: str, cells: Area) -> None:
        self.page.book.name(f"svm_whatif_{key}{self.block.suffix}", cells)

    def _write_answer(self, outputs: Area) -> None:
        style, working = self.view.answer_style(self.fit.y, look.CENTRED), self.workings.take()
        verdict = self.rows.write_verdicts(working, outputs)
        self._name(
            "class", self._line(ANSWER, _("Answer"), verdict, replace(style, bold=True, fill=look.SHADE, wrap=True))
        )
        self.page.heights[ANSWER] = 2 * ROW_HEIGHT  # room to say why there is no answer
        ends = zip((_("90% range, from"), _("to")), self.rows.range_ends(outputs, verdict), strict=False)
        for below, (caption, end) in enumerate(ends, 1):
            self._line(ANSWER + below, caption, self.page.put(CASE + below, working, end), style)

    def _sweeps(self, names: list[str]) -> list[Column]:
        """Return the values along which each of the first of these columns is charted. A text has no such line."""
        columns = {column.name: column for column in self.findings.table.features if not column.holds_words}
        sweeps = []
        for column in [columns[name] for name in names if name in columns][:CHARTS]:
            known = column.values[self.fit.trained_on & ~np.isnan(column.values)]
            distinct, counts = np.unique(known, return_counts=True)
            if column.kind == "category" or len(distinct) <= _POINTS:
                points = np.sort(distinct[np.argsort(-counts, kind="stable")[:_POINTS]])
            else:
                low, high = np.quantile(known, [0.003, 0.997], method="nearest")
                points = np.linspace(low, high, _POINTS)
                in_days = column.kind == "date" and np.ptp(points) > 30
                points = points.round() if in_days else np.array([round_significant(point, 10) for point in points])
            sweeps.append(replace(column, values=points))
        return [sweep for sweep in sweeps if len(sweep.values) > 1]

    def _along(self, sweep: Column) -> Variation:
        features, places = self.model.encoding.features, self.model.encoding.places(sweep.name)
        return Variation(places, np.column_stack([features[index].stored(sweep) for index in places]))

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

    def _write_contributions(
        self, column: int, explained: Area, shares: dict[str, Floats], places: list[range]
    ) -> None:
        """Write what each column adds, against its typical values, which have these `shares` and `places`."""
        page, digits = self.page, self.view.contribution_style(self.findings).number_format.split(";")[0]
        names = page.area(TOP, self.case.captions, len(self.case.names))
        contributions = page.down(TOP, column, [None] * names.height, look.CELL)

        def if_answered(formula: Expression) -> Expression:
            return self.rows.when_answered(self.answer, formula)

        style = replace(look.CELL, number_format=f"+{digits};-{digits};{digits}")
        for (name, own_shares), rows in zip(shares.items(), places, strict=False):
            contribution: Expression = explained.row(0)
            for row, share in zip(rows, own_shares, strict=True):
                contribution -= round(3 * share) * explained.row(row) / 3
            page.put(TOP + self.case.names.index(name), column, if_answered(contribution), style)
        self._name("push", contributions)

        raises = self.head.reason_raises_formula(self.block, self.answer, contributions)
        strongest = strongest_contribution_formula(raises, contributions)
        is_slight = ABS(strongest) < round_significant(0.01 * self.fit.data.spread)
        reason = IF(is_slight, _("none stands out"), INDEX(names, MATCH(strongest, contributions, 0)))
        style = replace(look.CENTRED if self.is_beside_others else look.TEXT, bold=True)
        self._name("reason", cell := self._line(_REASON, _("Strongest reason"), if_answered(reason), style))
        for area in (contributions,) if self.is_beside_others else (names, contributions):
            page.highlight(area, names.each_row.equals(cell), look.MARKED)
        page.put(_REASON + 1, self.case.captions, self.view.contribution_line(), replace(look.NOTE, size=9))

    def _charts(self, charted: Area, sweeps: list[Column], places: list[range]) -> list[Any]:
        page, left, charts = self.page, self.workings.take(2), []
        width = interactive.NARROW if self.is_beside_others else interactive.WIDE
        caption = self.view.charted_caption(self.model.target)
        if self.is_beside_others and self.head.classes:
            caption = of_target(self.model.target, caption)
        number_format = '[>1]"";0.0%' if self.head.has_probabilities else "General"
        for sweep, rows in zip(sweeps, places, strict=True):
            points, heights = as_shown(sweep, self.page.book.day_shift), charted.part(rows)
            if sweep.kind == "category":
                labels = list(map(label_text, points))
                along = page.down(heights.top, left, labels, look.NOTE)
                chart = interactive.by_category(
                    self.page.book, sweep.name, caption, along, labels, heights, number_format, width
                )
            else:
                case = self.case.used.row(self.case.names.index(sweep.name)), charted.row(0)
                x, y = self._write_curve(case, points, heights, left)
                chart = interactive.along_number(self.block.workings, sweep, caption, x, y, case, number_format, width)
            charts.append(chart)
        return charts

    def _write_curve(self, case: tuple[Area, Area], points: Floats, heights: Area, left: int) -> tuple[Area, Area]:
        """Write a curve's x and y. The case replaces the point nearest to it, so that its dot is on the curve."""
        (value, height), point = case, RowConstants(points.tolist())
        near = round_significant(0.51 * np.diff(points).min(), 3)
        is_nearest = IF(ISNUMBER(value), ABS(value - point) < near, Constant(1) < 0)
        x = self.page.fill_down(heights.top, left, heights.height, IF(is_nearest, value, point), look.NOTE)
        y = self.page.fill_down(x.top, left + 1, x.height, IF(is_nearest, height, heights.each_row), look.NOTE)
        return x, y

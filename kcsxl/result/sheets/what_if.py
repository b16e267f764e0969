"""SVM What if: one case, with its reasons and how its answer moves along each column that matters."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, label_key, label_text
from kcsxl.formula.address import Area, address
from kcsxl.formula.expression import Constant, Expression, RowConstants
from kcsxl.formula.functions import ABS, IF, IFERROR, INDEX, ISBLANK, ISERROR, ISNUMBER, MATCH
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.heads import NO_DATA
from kcsxl.model.reasons import MOST_COLUMNS, strongest_contribution_formula, typical_values
from kcsxl.result.charts import interactive
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.scoring.typed_rows import WORKING_WIDTH, TypedRows
from kcsxl.result.scoring.variations import Variation, VariedRows
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.sheets.predict import input_style, offer_levels
from kcsxl.result.sheets.results import ResultCells, as_shown
from kcsxl.result.task_views import view_of
from kcsxl.rounding import round_significant
from kcsxl.xlsx.page import ROW_HEIGHT, Page

_MOST_STORED = 50_000
_MOST_CLASSES = 12
_CHARTS, _POINTS = 6, 13
_MOST_EXPLAINED = 4 * MOST_COLUMNS
_START, _ANSWER, _REASON, _TOP = 5, 7, 10, 13
"""The rows of the row to start from, the answer, the strongest reason, and the case's first column."""
_NAME, _TYPED, _USED, _CONTRIBUTION, _FIRST_CHART, _WORKINGS = 1, 2, 3, 4, 6, 10
_CASE = 5
"""The row of the case among the workings."""


def why_absent(findings: Findings) -> str | None:
    """Return the reason that a result has no such sheet, or None if it has."""
    model = findings.model
    if len(model.head.classes) > _MOST_CLASSES or len(model.rows) * max(len(model.intercepts) // 3, 1) > _MOST_STORED:
        return _("There is no What if sheet: with a model this large it would recalculate too slowly.")
    return None


class WhatIf:
    def __init__(self, page: Page, findings: Findings, block: BlockCells) -> None:
        self.page, self.findings, self.block = page, findings, block
        self.book, self.fit, self.model, self.head = page.book, findings.fit, findings.model, findings.head
        self.view, self.names = view_of(self.head), self.model.encoding.names
        self.columns = {column.name: column for column in findings.table.features}
        self.workings = Workings(page, _WORKINGS, WORKING_WIDTH)
        self.answer, self.used = page.area(_ANSWER, _TYPED), page.area(_TOP, _USED, len(self.names))

    def write(self, results: ResultCells, entered: EnteredCells) -> None:
        page, model = self.page, self.model
        look.open_page(
            page, _("What if?"), _("Start from a row of your table, or change any yellow cell. Everything follows.")
        )
        f_column, verdict_column = self.workings.take(), self.workings.take()
        self._write_case(results, entered, typical_column=f_column)
        self.case = TypedRows(self.workings, model, self.block, self._write_case_as_a_row())
        outputs = self.case.stored.write_outputs(f_column)
        self._write_answer(outputs, verdict_column)

        # The first variation is the case itself. Then come its columns at typical values, and then the charted sweeps.
        typical = {name: typical_values(model, name) for name in model.leading_columns[:_MOST_EXPLAINED]}
        sweeps = self._sweeps()
        variations = [Variation([], np.empty((1, 0)))]
        variations += [Variation(model.encoding.places(name), values) for name, (values, _shares) in typical.items()]
        variations += [self._along(column) for column in sweeps]
        varied = VariedRows(self.case.stored, variations)
        charted, explained = self._write_varied_figures(varied, outputs, f_column)
        self._write_contributions(
            explained, {name: shares for name, (_values, shares) in typical.items()}, varied.places[1:]
        )
        self._write_charts(charted, sweeps, varied.places[1 + len(typical) :])

        for column, width in enumerate((look.fitting_width(self.names, 24), 18, 15, 12, 2, 42, 42, 42), 1):
            page.width(column, width)
        page.sheet.page_setup.fitToHeight = 1
        page.sheet.print_area = page.area(1, 1, max(min(_TOP + len(self.names), 60), 31), _FIRST_CHART + 2).plain

    def _write_case(self, results: ResultCells, entered: EnteredCells, typical_column: int) -> None:
        """Write the case. Each value is the one typed, or else that of the row, or else a typical one."""
        page, shift = self.page, self.book.day_shift
        page.put(_START, _NAME, _("Start from row"), look.TEXT)
        row_cell = page.put(_START, _TYPED, entered.row, replace(look.INPUT, align="center"))
        position, absent = MATCH(row_cell, results.rows, 0), _("Results has no such row")
        remark = IF(ISBLANK(row_cell), _("empty for a typical case"), IF(ISERROR(position), absent, ""))
        page.put(_START, _USED, remark, look.ASIDE)
        self.book.name("svm_whatif_row", row_cell)

        page.across(_TOP - 1, 1, [_("Column"), _("Your value"), _("Value used"), _("Push")], look.HEADER)
        for at, feature in enumerate(self.model.encoding.sources):
            column, row, typed = self.columns[feature.name], _TOP + at, entered.case.get(label_key(feature.name))
            typed = typed - shift if column.kind == "date" and isinstance(typed, float) else typed
            otherwise: Expression = page.put(row, typical_column, self._typical(column), look.NOTE)
            if results.features:
                otherwise = IFERROR(INDEX(results.features.column(at), position), otherwise)
            page.put(row, _NAME, feature.name, look.TEXT)
            cell = page.put(row, _TYPED, typed, replace(input_style(feature, [typed]), align="center"))
            offer_levels(page, cell, self.model, self.block, feature)
            style = replace(look.column_style(feature.reads), align="center")
            page.put(row, _USED, IF(ISBLANK(cell), otherwise, cell), style)
            page.put(row, _CONTRIBUTION, None, look.CELL)
        self.book.name("svm_whatif_case", page.area(_TOP, _NAME, len(self.names), 2), hidden=True)
        self.book.name("svm_whatif_in", page.area(_TOP, _TYPED, len(self.names)))

    def _typical(self, column: Column) -> Any:
        """Return the commonest category, the latest time, or the median."""
        known = np.sort(self._training_values(column))
        if column.kind == "category":
            return column.levels[np.bincount(known.astype(np.intp)).argmax()] if len(known) else "NA"
        value = known[-1 if column.name == self.fit.data.time else len(known) // 2] if len(known) else 0.0
        return float(value) - (self.book.day_shift if column.kind == "date" else 0)

    def _training_values(self, column: Column) -> Floats:
        return column.values[self.fit.trained_on & ~np.isnan(column.values)]

    def _write_case_as_a_row(self) -> Area:
        left = self.workings.take(len(self.names))
        self.page.across(_CASE - 1, left, self.names, look.NOTE)
        for at, name in enumerate(self.names):
            self.page.put(_CASE, left + at, self.used.row(at), look.column_style(self.columns[name].kind, look.NOTE))
        return self.page.area(_CASE, left, 1, len(self.names))

    def _write_answer(self, outputs: Area, working_column: int) -> None:
        page, case, style = self.page, self.case, self.view.answer_style(self.fit.y, look.CENTRED)
        verdict = case.write_verdicts(working_column, outputs)
        page.put(_ANSWER, _NAME, _("Answer"), look.TEXT)
        page.put(_ANSWER, _TYPED, verdict, replace(style, bold=True, fill=look.SHADE, wrap=True))
        page.put(_ANSWER, _USED, case.remark(), replace(look.ASIDE, colour=look.ALARM.colour))
        page.heights[_ANSWER] = 2 * ROW_HEIGHT  # room to say why there is no answer
        self.book.name("svm_whatif_class", self.answer)
        ends = zip((_("90% range, from"), _("to")), case.range_ends(outputs, verdict), strict=False)
        for below, (name, end) in enumerate(ends, 1):
            page.put(_ANSWER + below, _NAME, name, look.TEXT)
            page.put(_ANSWER + below, _TYPED, page.put(_CASE + below, working_column, end), style)

    def _sweeps(self) -> list[Column]:
        """Return the values along which each of the columns that matter most is charted."""
        names, sweeps = list(self.fit.validation.importances) if self.fit.validation else self.names, []
        for column in map(self.columns.__getitem__, names[:_CHARTS]):
            known = self._training_values(column)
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
            watched = page.put(_CASE + 1, spare_column, self.case.stored.when_ready(watched_class))
        figure = varied.when_ready(head.charted_formula(self.block, outputs, watched))
        charted = page.fill_down(_CASE, self.workings.take(), count, figure, look.NOTE)
        if head.has_probabilities:
            probability = IF(self.answer.equals(NO_DATA), "", charted.row(0))
            page.put(_ANSWER + 1, _NAME, self.view.probability_header(), look.TEXT)
            page.put(_ANSWER + 1, _TYPED, probability, replace(look.PERCENT, align="center"))

        explained = page.area(_CASE, self.workings.take(), count)
        for run, cells in varied.runs():
            figure = head.explained_formula(self.model, charted.part(run).each_row, varied.kernel_sum(run, cells))
            page.fill_down(_CASE + run.start, explained.left, len(run), varied.when_ready(figure), look.NOTE)
        return charted, explained

    def _write_contributions(self, explained: Area, shares: dict[str, Floats], places: list[range]) -> None:
        """Write what each column adds, against its typical values, which have these `shares` and `places`."""
        page, digits = self.page, self.view.contribution_style(self.findings).number_format.split(";")[0]
        names, contributions = (page.area(_TOP, column, len(self.names)) for column in (_NAME, _CONTRIBUTION))

        def if_answered(formula: Expression) -> Expression:
            return self.case.when_answered(self.answer, formula)

        style = replace(look.CELL, number_format=f"+{digits};-{digits};{digits}")
        for (name, own_shares), rows in zip(shares.items(), places, strict=False):
            contribution: Expression = explained.row(0)
            for row, share in zip(rows, own_shares, strict=True):
                contribution -= round(3 * share) * explained.row(row) / 3
            page.put(_TOP + self.names.index(name), _CONTRIBUTION, if_answered(contribution), style)
        self.book.name("svm_whatif_push", contributions)

        raises = self.head.reason_raises_formula(self.block, self.answer, contributions)
        strongest = strongest_contribution_formula(raises, contributions)
        is_slight = ABS(strongest) < round_significant(0.01 * self.fit.data.spread)
        reason = IF(is_slight, _("none stands out"), INDEX(names, MATCH(strongest, contributions, 0)))
        page.put(_REASON, _NAME, _("Strongest reason"), look.TEXT)
        cell = page.put(_REASON, _TYPED, if_answered(reason), replace(look.TEXT, bold=True))
        self.book.name("svm_whatif_reason", cell)
        for area in (names, contributions):
            page.highlight(area, names.each_row.equals(cell), look.MARKED)
        page.put(_REASON + 1, _NAME, self.view.contribution_line(), replace(look.NOTE, size=9))

    def _write_charts(self, charted: Area, sweeps: list[Column], places: list[range]) -> None:
        page, across, left = self.page, 2 if len(sweeps) <= 4 else 3, self.workings.take(2)
        caption = self.view.charted_caption(self.model.target)
        number_format = '[>1]"";0.0%' if self.head.has_probabilities else "General"
        for number, (sweep, rows) in enumerate(zip(sweeps, places, strict=True)):
            points, heights = as_shown(sweep, self.book.day_shift), charted.part(rows)
            if sweep.kind == "category":
                labels = list(map(label_text, points))
                along = page.down(heights.top, left, labels, look.NOTE)
                chart = interactive.by_category(self.book, sweep.name, caption, along, labels, heights, number_format)
            else:
                case = self.used.row(self.names.index(sweep.name)), charted.row(0)
                x, y = self._write_curve(case, points, heights, left)
                chart = interactive.along_number(self.block.workings, sweep, caption, x, y, case, number_format)
            page.sheet.add_chart(chart, address(5 + 13 * (number // across), _FIRST_CHART + number % across))

    def _write_curve(self, case: tuple[Area, Area], points: Floats, heights: Area, left: int) -> tuple[Area, Area]:
        """Write a curve's x and y. The case replaces the point nearest to it, so that its dot is on the curve."""
        (value, height), point = case, RowConstants(points.tolist())
        near = round_significant(0.51 * np.diff(points).min(), 3)
        is_nearest = IF(ISNUMBER(value), ABS(value - point) < near, Constant(1) < 0)
        x = self.page.fill_down(heights.top, left, heights.height, IF(is_nearest, value, point), look.NOTE)
        y = self.page.fill_down(x.top, left + 1, x.height, IF(is_nearest, height, heights.each_row), look.NOTE)
        return x, y

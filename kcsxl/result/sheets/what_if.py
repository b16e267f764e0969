"""SVM What if: one case, with each target's answer for it and the training rows that are most like it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kcsxl.columns import Column, label_key
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, IFERROR, INDEX, ISBLANK, ISERROR, MATCH
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.frozen import FrozenModel
from kcsxl.planning.factors import typical_value
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.scoring.typed_rows import WORKING_WIDTH
from kcsxl.result.sheets.model_block import BlockCells
from kcsxl.result.sheets.predict import input_style, inputs_of, offer_levels
from kcsxl.result.sheets.results import ResultCells
from kcsxl.result.sheets.similar_rows import write_similar_rows
from kcsxl.result.sheets.what_if_answer import ANSWER, CASE, CHARTS, TOP, Answer, Case
from kcsxl.xlsx.page import Page

_MOST_STORED = 50_000
_MOST_CLASSES, _MOST_TARGETS = 12, 6
_START, _RECIPE = 5, 6
_NAME, _TYPED, _USED, _CONTRIBUTION = range(1, 5)
_CHART_ROWS = 13


def why_absent(findings: Findings) -> str | None:
    """Return the reason that a result has no such sheet, or None if it has."""
    models = [each.model for each in findings.each[:_MOST_TARGETS]]
    if any(len(model.head.classes) > _MOST_CLASSES for model in models) or sum(map(_size, models)) > _MOST_STORED:
        return _("There is no What if sheet: with a model this large it would recalculate too slowly.")
    return None


def _size(model: FrozenModel) -> int:
    return len(model.rows) * max(len(model.intercepts) // 3, 1)


class WhatIf:
    def __init__(self, page: Page, findings: Findings, blocks: Sequence[BlockCells]) -> None:
        self.page, self.findings, self.blocks, self.book = page, findings, blocks, page.book
        self.columns = {column.name: column for column in findings.input_columns}
        self.targets = list(zip(findings.each, blocks, strict=True))[:_MOST_TARGETS]
        self.first_chart = _CONTRIBUTION + len(self.targets) + 1
        self.workings = Workings(page, self.first_chart + (CHARTS if findings.others else 3) + 1, WORKING_WIDTH)

    def write(self, results: ResultCells, recipes: Area | None, known: Area, entered: EnteredCells) -> None:
        page, names = self.page, list(self.columns)
        look.open_page(
            page, _("What if?"), _("Start from a row of your table, or change any yellow cell. Everything follows.")
        )
        used = self._write_case(results, recipes, entered)
        case = Case(self.workings, names, used, self._as_a_row(used), _NAME)
        answers = [Answer(case, each, block) for each, block in self.targets]
        if self.findings.others:
            chart_widths = [31] * self._side_by_side(answers)
        else:
            chart_widths = [42] * 3
            self._alone(answers[0])
        bottom = write_similar_rows(TOP + len(names) + 1, self.findings, answers[0].rows.stored, known, results)

        widths = [look.fitting_width(names, 24), 18, 15, *[15] * len(answers), 2, *chart_widths]
        for column, width in enumerate(widths, 1):
            page.width(column, width)
        page.sheet.page_setup.fitToHeight = 1
        height = max(min(bottom, 60), _START + _CHART_ROWS * max(len(answers), 2))
        page.sheet.print_area = page.area(1, 1, height, len(widths)).plain

    def _alone(self, answer: Answer) -> None:
        """Write a single target's answer above the case, and its charts in two rows."""
        self.page.put(TOP - 1, _CONTRIBUTION, _("Push"), look.HEADER)
        validation = self.findings.fit.validation
        charts = answer.write(_TYPED, _CONTRIBUTION, list(validation.importances) if validation else list(self.columns))
        self.page.put(ANSWER, _USED, answer.rows.remark(), replace(look.ASIDE, colour=look.ALARM.colour))
        across = 2 if len(charts) <= 4 else 3
        for number, chart in enumerate(charts):
            look.place(self.page, chart, _START + _CHART_ROWS * (number // across), self.first_chart + number % across)

    def _side_by_side(self, answers: list[Answer]) -> int:
        """Write a column for each target's answer, and a row for its charts. Return the number of those in a row."""
        influence = dict.fromkeys(self.columns, 0.0)
        for feature in (feature for answer in answers for feature in answer.model.encoding.features):
            influence[feature.name] += feature.influence
        leading = sorted(influence, key=lambda name: -influence[name])[:CHARTS]
        charted = [name for name in self.columns if name in leading]
        for number, answer in enumerate(answers):
            column = _CONTRIBUTION + number
            self.page.put(ANSWER - 1, column, answer.model.target, look.HEADER)
            self.page.put(TOP - 1, column, _("Push"), look.HEADER)
            for across, chart in enumerate(answer.write(column, column, charted)):
                look.place(self.page, chart, _START + _CHART_ROWS * number, self.first_chart + across)
        self.page.put(ANSWER + 1, _NAME, _("90% range from, or probability"), look.TEXT)
        self.page.put(ANSWER - 3, _NAME, answers[0].rows.remark(), replace(look.NOTE, colour=look.ALARM.colour))
        return len(charted)

    def _write_case(self, results: ResultCells, recipes: Area | None, entered: EnteredCells) -> Area:
        """Write the case, and return the values in use.

        Each is the one typed, or else that of the recipe, or else that of the row, or else a typical one.
        """
        page, shift, typical_column = self.page, self.book.day_shift, self.workings.take()
        absent = _("Results has no such row")
        position = self._start(_START, _("Start from row"), "row", entered.row, results.rows, absent)
        if recipes:
            absent = _("There is no such recipe")
            recipe = self._start(_RECIPE, _("or from recipe"), "recipe", entered.recipe, recipes.column(0), absent)

        page.across(TOP - 1, 1, [_("Column"), _("Your value"), _("Value used")], look.HEADER)
        shown = {column.name: cells for column, cells in results.columns}
        for at, (feature, block) in enumerate(inputs_of(self.blocks)):
            column, row, typed = self.columns[feature.name], TOP + at, entered.case.get(label_key(feature.name))
            typed = typed - shift if column.kind == "date" and isinstance(typed, float) else typed
            otherwise: Expression = page.put(row, typical_column, self._typical(column), look.NOTE)
            if feature.name in shown:
                otherwise = IFERROR(INDEX(shown[feature.name], position), otherwise)
            if recipes:
                otherwise = IFERROR(INDEX(recipes.column(2 + at), recipe), otherwise)
            page.put(row, _NAME, feature.name, look.TEXT)
            align = "left" if column.holds_words else "center"
            cell = page.put(row, _TYPED, typed, replace(input_style(feature, [typed]), align=align))
            offer_levels(page, cell, block, feature)
            page.put(
                row, _USED, IF(ISBLANK(cell), otherwise, cell), replace(look.column_style(feature.reads), align=align)
            )
        self.book.name("svm_whatif_case", page.area(TOP, _NAME, len(self.columns), 2), hidden=True)
        self.book.name("svm_whatif_in", page.area(TOP, _TYPED, len(self.columns)))
        return page.area(TOP, _USED, len(self.columns))

    def _start(self, row: int, caption: str, key: str, typed: float | None, numbers: Area, absent: str) -> Expression:
        """Write a yellow cell for one of some `numbers`. Return the formula for its place among them."""
        self.page.put(row, _NAME, caption, look.TEXT)
        cell = self.page.put(row, _TYPED, typed, replace(look.INPUT, align="center"))
        place, if_empty = MATCH(cell, numbers, 0), _("empty for a typical case") if row == _START else ""
        self.page.put(row, _USED, IF(ISBLANK(cell), if_empty, IF(ISERROR(place), absent, "")), look.ASIDE)
        self.book.name(f"svm_whatif_{key}", cell)
        return MATCH(IF(ISBLANK(cell), -1, cell), numbers, 0)

    def _typical(self, column: Column) -> Any:
        fit = self.findings.fit
        value = typical_value(column.take(fit.trained_on), column.name == fit.data.time)
        if column.kind == "category":
            return column.levels[int(value)] if column.levels else MISSING_TEXT
        return value - (self.book.day_shift if column.kind == "date" else 0)

    def _as_a_row(self, used: Area) -> Area:
        left = self.workings.take(len(self.columns))
        self.page.across(CASE - 1, left, list(self.columns), look.NOTE)
        for at, column in enumerate(self.columns.values()):
            self.page.put(CASE, left + at, used.row(at), look.column_style(column.kind, look.NOTE))
        return self.page.area(CASE, left, 1, len(self.columns))

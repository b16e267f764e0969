"""SVM What if: one case, with each target's answer for it and the training rows that are most like it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, label_key
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import IF, IFERROR, INDEX, ISBLANK, ISERROR, MATCH
from kcsxl.layout import look
from kcsxl.layout.number_styles import value_style
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.baselines import ready_to_explain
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

_MOST_STORED, _MOST_FEATURES = 50_000, 500
_MOST_CLASSES = 12
_MOST_PRINTED_ROWS = 48
_START, _RECIPE = 5, 6
_NAME, _TYPED, _USED, _CONTRIBUTION = range(1, 5)
_CHART_ROWS, _CHART_HEIGHT = 11, 5.7
_WIDE, _NARROW, _CHARACTERS_A_CM = 40, 31, 5.3
"""The widths of a column of charts, in characters."""


def why_absent(findings: Findings) -> str | None:
    """Return the reason that a result has no such sheet, or None if it has."""
    models = [each.model for each in findings.leading]
    is_large = any(len(m.head.classes) > _MOST_CLASSES or len(m.encoding.names) > _MOST_FEATURES for m in models)
    if is_large or sum(map(_size, models)) > _MOST_STORED:
        return _("The What if sheet was left out, because a model this large would recalculate too slowly.")
    return None


def _off_centre(column: Column, is_time: bool) -> Floats:
    """Return how far each row is from a column's typical value. For the time, that is the latest, and comes first."""
    apart = np.abs(column.values - typical_value(column, is_time))
    apart = np.sign(apart) if column.kind == "category" else apart / (np.nanstd(column.values) or 1.0)
    return np.nan_to_num(apart * (1e6 if is_time else 1), nan=np.inf)


def _size(model: FrozenModel) -> int:
    return len(model.rows) * max(len(model.intercepts) // 3, 1)


class WhatIf:
    def __init__(self, page: Page, findings: Findings, blocks: Sequence[BlockCells]) -> None:
        self.page, self.findings, self.blocks, self.book = page, findings, blocks, page.book
        self.columns = {column.name: column for column in findings.input_columns}
        self.targets = list(zip(findings.each, blocks, strict=True))[: len(findings.leading)]
        self.first_chart = _CONTRIBUTION + len(self.targets) + 1
        self.workings = Workings(page, self.first_chart + (CHARTS if findings.others else 2) + 1, WORKING_WIDTH)

    def write(self, results: ResultCells, recipes: Area | None, known: Area, entered: EnteredCells) -> None:
        page, names = self.page, list(self.columns)
        look.open_page(page, _("What if?"), _("Change any yellow cell. The answer and the charts update at once."))
        used = self._write_case(results, recipes, entered)
        case = Case(self.workings, names, used, self._as_a_row(used), _NAME)
        answers = [Answer(case, each, block) for each, block in self.targets]
        if self.findings.others:
            chart_widths, chart_rows = [_NARROW] * self._side_by_side(answers), len(answers)
        else:
            chart_widths, chart_rows = [_WIDE] * 2, self._alone(answers[0])
        bottom = write_similar_rows(TOP + len(names) + 1, self.findings, answers[0].rows.stored, known, results)

        own = [look.MOMENT_WIDTH if answer.model.predicts_dates else 15 for answer in answers]
        widths = [look.fitting_width(names, 24), max(own[0], 18), 15, *own, 2, *chart_widths]
        for column, width in enumerate(widths, 1):
            page.width(column, width)
        page.sheet.page_setup.fitToHeight = 1
        case_rows, charts_end = min(bottom, _MOST_PRINTED_ROWS), _START + _CHART_ROWS * chart_rows
        printed = [page.area(1, 1, max(case_rows, charts_end), len(widths))]
        if self.findings.others and chart_widths:  # side by side they would print too small, so each has a page
            charts = page.area(1, self.first_chart, charts_end, len(chart_widths))
            printed = [page.area(1, 1, case_rows, self.first_chart - 1), charts]
        page.sheet.print_area = [area.plain for area in printed]

    def _alone(self, answer: Answer) -> int:
        """Write a single target's answer above the case, and its charts in pairs. Return the number of pairs."""
        self.page.put(TOP - 1, _CONTRIBUTION, _("Contribution"), look.HEADER)
        validation = self.findings.fit.validation
        charted = list(validation.importances) if validation else list(self.columns)
        charts = answer.write(_TYPED, _CONTRIBUTION, charted, (_WIDE / _CHARACTERS_A_CM, _CHART_HEIGHT))
        self.page.put(ANSWER, _USED, answer.rows.remark(), replace(look.ASIDE, colour=look.ALARM.colour))
        for number, chart in enumerate(charts):
            look.place(self.page, chart, _START + _CHART_ROWS * (number // 2), self.first_chart + number % 2)
        return (len(charts) + 1) // 2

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
            self.page.put(TOP - 1, column, _("Contribution"), look.HEADER)
            for across, chart in enumerate(
                answer.write(column, column, charted, (_NARROW / _CHARACTERS_A_CM, _CHART_HEIGHT))
            ):
                look.place(self.page, chart, _START + _CHART_ROWS * number, self.first_chart + across)
        if any(answer.head.intervals for answer in answers) and any(answer.head.classes for answer in answers):
            self.page.put(ANSWER + 1, _NAME, _("90% range from, or probability"), look.TEXT)
        elif len(answers) > 1 and answers[0].head.has_probabilities:
            self.page.put(ANSWER + 1, _NAME, _("Probability"), look.TEXT)
        self.page.put(ANSWER - 3, _NAME, answers[0].rows.remark(), replace(look.NOTE, colour=look.ALARM.colour))
        return len(charted)

    def _write_case(self, results: ResultCells, recipes: Area | None, entered: EnteredCells) -> Area:
        """Write the case, and return the values in use.

        Each is the one typed, or else that of the recipe, or else that of the row, or else a typical one.
        """
        page, shift, typical_column = self.page, self.book.day_shift, self.workings.take()
        position = self._start(_START, _("Start from row"), "row", entered.row, results.rows)
        if recipes:
            recipe = self._start(_RECIPE, _("or from recipe"), "recipe", entered.recipe, recipes.column(0))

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
            page.put(row, _USED, IF(ISBLANK(cell), otherwise, cell), replace(value_style(column), align=align))
        self.book.name("svm_whatif_case", page.area(TOP, _NAME, len(self.columns), 2), hidden=True)
        self.book.name("svm_whatif_in", page.area(TOP, _TYPED, len(self.columns)))
        return page.area(TOP, _USED, len(self.columns))

    def _start(self, row: int, caption: str, key: str, typed: float | None, numbers: Area) -> Expression:
        """Write a yellow cell for one of some `numbers`. Return the formula for its place among them."""
        self.page.put(row, _NAME, caption, look.TEXT)
        cell = self.page.put(row, _TYPED, typed, replace(look.INPUT, align="center"))
        place, if_empty = MATCH(cell, numbers, 0), _("blank = a typical case") if row == _START else ""
        self.page.put(row, _USED, IF(ISBLANK(cell), if_empty, IF(ISERROR(place), _("not found"), "")), look.ASIDE)
        self.book.name(f"svm_whatif_{key}", cell)
        return MATCH(IF(ISBLANK(cell), -1, cell), numbers, 0)

    def _typical(self, column: Column) -> Any:
        fit = self.findings.fit
        value = self._linked_values.get(column.name, math.nan)
        if math.isnan(value):
            value = typical_value(column.take(fit.trained_on), column.name == fit.data.time)
        if column.kind == "category":
            return column.levels[int(value)] if column.levels else MISSING_TEXT
        return value - (self.book.day_shift if column.kind == "date" else 0)

    @cached_property
    def _linked_values(self) -> dict[str, float]:
        """The typical values of linked columns. They are from one central row, so that they go together."""
        values: dict[str, float] = {}
        for findings, _block in reversed(self.targets):
            encoding, fit = ready_to_explain(findings.model).encoding, findings.fit
            for link in encoding.links:
                columns = [self.columns[encoding.features[at].name].take(fit.trained_on) for at in link.features]
                off = sum(_off_centre(column, column.name == fit.data.time) for column in columns)
                values |= {column.name: float(column.values[np.argmin(off)]) for column in columns}
        return values

    def _as_a_row(self, used: Area) -> Area:
        left = self.workings.take(len(self.columns))
        self.page.across(CASE - 1, left, list(self.columns), look.NOTE)
        for at, column in enumerate(self.columns.values()):
            self.page.put(CASE, left + at, used.row(at), look.column_style(column.kind, look.NOTE))
        return self.page.area(CASE, left, 1, len(self.columns))

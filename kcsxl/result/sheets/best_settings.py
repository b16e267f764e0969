"""SVM Best settings: the goals, the recipes that reach them, the experiments to run next, and each factor's limits."""

import math
from dataclasses import replace
from typing import Any

from kcsxl.columns import Column, moment_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.messages import _, paragraph
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.planning.factors import Factor, TypedLimits
from kcsxl.planning.recipes import BestSettings, Recipe
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.roles.goals import Goal
from kcsxl.result import plans
from kcsxl.result.answer_styles import answer_style
from kcsxl.result.findings import Findings
from kcsxl.result.staleness import StaleChecks
from kcsxl.terms import AIMS
from kcsxl.xlsx.page import ROW_HEIGHT, Page

_YELLOW = replace(look.INPUT, align="center")
_FAINT = replace(look.CELL, colour=look.GREY)
_FEWEST_COLUMNS, _MOST_UPRIGHT, _WIDTH = 8, 11, 12


def goal_cells(findings: Findings) -> list[tuple[str, Any, Any, Any]]:
    """Return the rows of the table of goals. A target with no goal has an empty one, to be filled in."""
    assert findings.best
    goals = {each.model.target: Goal(each.model.target) for each in findings.each}
    goals |= {goal.column: goal for goal in findings.best.goals}
    labelled = {each.model.target for each in findings.each if each.head.classes}

    def aim(goal: Goal) -> Any:
        if goal.column in labelled:
            return goal.aim
        return AIMS.get(goal.aim or "", goal.aim) if (value := apparent_number(goal.aim)) is None else value

    dated = {column.name for each in findings.each for column in each.table.typed_columns if column.kind == "date"}

    def limit(name: str, value: float) -> float | str | None:
        if not math.isfinite(value):
            return None
        return moment_text(value).removesuffix(" 00:00") if name in dated else value

    return [(name, aim(goal), limit(name, goal.least), limit(name, goal.most)) for name, goal in goals.items()]


class BestSettingsSheet:
    def __init__(self, page: Page, findings: Findings, best: BestSettings, checks: StaleChecks) -> None:
        self.page, self.findings, self.best, self.checks = page, findings, best, checks
        self.factors, self.row = best.space.factors, 5
        figures = sum(3 if each.head.intervals else 1 for each in findings.each)
        self.width = max(2 + len(self.factors) + figures, _FEWEST_COLUMNS)

    def write(self) -> Area:
        """Write the sheet. Return each recipe's number and then its inputs, as far as the last experiment."""
        page, best = self.page, self.best
        how = _(
            "To search again, change the yellow cells and refresh. To explore a recipe, type its number on What if."
        )
        look.open_page(page, _("The best settings"), how)
        page.width(1, look.fitting_width([factor.column.name for factor in self.factors], 16, 26))
        for column in range(2, self.width + 1):
            page.width(column, _WIDTH)

        self._section(_("Goals"), _("For Aim, type max, min, a target value or a class."))
        header = [_("Column"), _("Aim"), _("At least"), _("At most")]
        page.book.name("svm_best_goals", self._yellow_table(header, goal_cells(self.findings)))

        self._section(_("Recipes"), paragraph(map(str, plans.remarks_on_recipes(self.findings))))
        recipes = self._recipes(best.recipes, 1)
        page.book.name("svm_best_recipes", recipes)
        why = _("These runs have the highest expected improvement. Add their results to your table, and refresh.")
        self._section(_("Experiments to run next"), why)
        experiments = self._recipes(best.experiments, len(best.recipes) + 1)
        page.book.name("svm_best_experiments", experiments)

        self._section(_("Factors"), _("Leave a yellow cell blank to use the range and the step of your data."))
        self._factors()
        page.sheet.page_setup.fitToHeight = 1
        if self.width <= _MOST_UPRIGHT:
            page.sheet.page_setup.orientation = "portrait"
        page.sheet.print_area = page.area(1, 1, self.row - 2, self.width).plain
        return replace(recipes, bottom=experiments.bottom, right=2 + len(self.factors))

    def _section(self, title: str, explanation: str) -> None:
        look.heading(self.page, self.row, title, self.width)
        columns = range(1, min(self.width, 12) + 1)
        style = replace(look.PROSE, colour=look.GREY)
        look.paragraph(self.page, self.row + 1, explanation, columns, _WIDTH * len(columns), style)
        self.row += 2

    def _header(self, names: list[str]) -> None:
        self.page.across(self.row, 1, names, look.HEADER)
        lines = max(math.ceil(1.1 * look.text_width(name) / _WIDTH) for name in names)
        self.page.heights[self.row] = ROW_HEIGHT * min(lines, 4) + 6

    def _yellow_table(self, header: list[str], rows: list[tuple[Any, ...]]) -> Area:
        """Write names, and yellow cells beside them. The fit is stale once one of those has changed."""
        page, top = self.page, self.row + 1
        self._header(header)
        names, *columns = zip(*rows, strict=True)
        page.down(top, 1, names, replace(look.TEXT, bold=True))
        formats = {
            column.name: column.number_format for each in self.findings.each for column in each.table.typed_columns
        }
        for number, cells in enumerate(columns, 2):
            area = page.area(top, number, len(cells))
            for row, (name, cell) in enumerate(zip(names, cells, strict=True), top):
                page.put(row, number, cell, replace(_YELLOW, number_format=_exact(formats.get(name, GENERAL), [cell])))
            self.checks.settings.append(self.checks.against_a_copy(area, cells).if_present(area))
        self.row += len(rows) + 2
        return page.area(top, 1, len(rows), 1 + len(columns))

    def _recipes(self, recipes: list[Recipe], first: int) -> Area:
        chances = [recipe.chance if plans.has_limits(self.findings) else None for recipe in recipes]
        columns: list[tuple[str, list[Any], look.Style]] = [
            (_("Recipe"), list(range(first, first + len(recipes))), replace(look.CENTRED, bold=True)),
            (_("Chance of meeting the limits"), chances, _chance_style()),
        ]
        for column in (factor.column for factor in self.factors):
            cells = [self._as_held(column.kind, recipe.inputs[column.name]) for recipe in recipes]
            columns.append((column.name, cells, _setting_style(column, cells, look.CENTRED)))
        for each in self.findings.each:
            name, style = each.model.target, answer_style(each.model, each.fit.y, self.page.book)
            predictions = [recipe.predictions[name] for recipe in recipes]
            columns.append((name, predictions, replace(style, bold=True, fill=look.SHADE)))
            for end, header in enumerate((_("90% range, from"), _("90% range, to")) if each.head.intervals else ()):
                ends = [recipe.ranges[name][end] for recipe in recipes]
                columns.append((header, ends, replace(style, colour=look.GREY)))
        self._header([header for header, _cells, _style in columns])
        for number, (_header, cells, style) in enumerate(columns, 1):
            self.page.down(self.row + 1, number, cells, style)
            if style.number_format == look.MOMENT_FORMAT:
                self.page.width(number, look.MOMENT_WIDTH)
        area = self.page.area(self.row + 1, 1, max(len(recipes), 1), len(columns))
        self.row += area.height + 2
        return area

    def _factors(self) -> None:
        page, top = self.page, self.row + 1
        header = [
            _("Factor"),
            _("Lowest"),
            _("Highest"),
            _("Step"),
            _("Fixed at"),
            _("Lowest tried"),
            _("Highest tried"),
            _("Step used"),
        ]
        rows = []
        for column in (factor.column for factor in self.factors):
            *limits, fixed = self.best.typed.get(column.name, TypedLimits())
            rows.append((column.name, *limits, self._as_held(column.kind, fixed)))
        page.book.name("svm_best_factors", self._yellow_table(header, rows))
        for row, factor in enumerate(self.factors, top):
            cells = self._as_searched(factor)
            page.across(row, 6, cells, _setting_style(factor.column, cells, _FAINT))

    def _as_searched(self, factor: Factor) -> list[Any]:
        column = factor.column
        if factor.is_fixed:
            value = column.levels[int(factor.low)] if column.levels else self._as_held(column.kind, factor.low)
            return [value, _("fixed"), None]
        return [_("any"), None, None] if column.levels else [factor.low, factor.high, factor.step]

    def _as_held(self, kind: str, value: Any) -> Any:
        return value - self.page.book.day_shift if kind == "date" and isinstance(value, float) else value


def _setting_style(column: Column, cells: list[Any], base: look.Style) -> look.Style:
    if column.kind != "number":
        return look.column_style(column.kind, base)
    return replace(base, number_format=_exact(column.number_format, cells))


def _exact(number_format: NumberFormat, cells: list[Any]) -> str:
    """Return the code of a format that rounds none of these settings, since they are to be used as they are shown."""
    return number_format.for_exactly([cell for cell in cells if isinstance(cell, float)]).code


def _chance_style() -> look.Style:
    """Return a style that never rounds a chance up to certainty."""
    return replace(look.CENTRED, number_format='[>0.995]">99%";0%', bold=True)

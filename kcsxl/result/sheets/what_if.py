"""SVM What if: one case, with its reasons and how its answer moves along each column that matters."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, label_key, label_text
from kcsxl.formula.address import address
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.model.frozen import NO_DATA
from kcsxl.model.reasons import FAINTEST_DENSITY, MOST_COLUMNS, alternatives
from kcsxl.result import words
from kcsxl.result.charts import interactive as charts
from kcsxl.result.findings import Findings
from kcsxl.result.refresh.entered_cells import EnteredCells
from kcsxl.result.scoring.typed_rows import RowFormulas
from kcsxl.result.scoring.variations import Variation, Variations
from kcsxl.result.sheets.model_block import ModelCells
from kcsxl.result.sheets.predict import input_style, offer_levels
from kcsxl.result.sheets.results import ResultCells, snapshot
from kcsxl.svm.kernels import RadialKernel, round_significant
from kcsxl.xlsx.page import ROW_HEIGHT, Book, Formula, Page, literal

_MOST_STORED = 50_000
_MOST_CLASSES = 12
_CHARTS, _POINTS = 6, 13
_MOST_PUSHES = 4 * MOST_COLUMNS
_TOP = 13
_NAME, _TYPED, _USED, _PUSH, _FIRST_CHART, _WORKINGS = 1, 2, 3, 4, 6, 10
_CASE = 5
"""The row of the case among the workings."""


class _Sweep(NamedTuple):
    column: Column
    rows: range
    """Among the variations."""


def why_absent(findings: Findings) -> str | None:
    fit = findings.fit
    if len(fit.classes) > _MOST_CLASSES or len(fit.rows) * max(len(fit.intercepts) // 3, 1) > _MOST_STORED:
        return _("There is no What if sheet: with a model this large it would recalculate too slowly.")
    return None


class WhatIf:
    def __init__(self, book: Book, page: Page, findings: Findings, block: ModelCells, shift: int) -> None:
        self.book, self.page, self.findings, self.fit, self.block, self.shift = (
            book,
            page,
            findings,
            findings.fit,
            block,
            shift,
        )
        self.columns = {column.name: column for column in findings.table.features}
        self.names = self.fit.encoding.names

    def write(self, results: ResultCells, entered_cells: EnteredCells) -> None:
        page, fit = self.page, self.fit
        look.open_page(
            page, _("What if?"), _("Start from a row of your table, or change any yellow cell. Everything follows.")
        )
        self.values = self._case(results, entered_cells)
        inputs = page.area(_CASE, _WORKINGS + 2, 1, len(self.names))
        page.across(_CASE - 1, inputs.left, self.names, look.NOTE)
        links = [Formula(address(_TOP + at, _USED), value) for at, value in enumerate(self.values)]
        for at, (link, name) in enumerate(zip(links, self.names, strict=True)):
            page.put(_CASE, inputs.left + at, link, look.column_style(self.columns[name].kind, look.NOTE))
        self.case = RowFormulas(
            page, fit, self.block, inputs, [[value] for value in self.values], inputs.right + 1, self.shift
        )
        self._answer()

        variations, pushed, sweeps = self._variations()
        self.varied = Variations(self.case.scoring, variations, self.case.scoring.end)
        f, shown, level = range(self.varied.end, self.varied.end + 3)
        shown_values, levels = self._levels(f, shown, level)
        self._pushes(pushed, level, levels)
        self._charts(sweeps, shown, shown_values, level + 1)
        for column in range(_WORKINGS, level + 3):
            page.width(column, 12, hidden=True)
        for column, width in enumerate((look.fitting_width(self.names, 24), 18, 15, 12, 2, 42, 42, 42), 1):
            page.width(column, width)
        page.sheet.page_setup.fitToHeight = 1
        page.sheet.print_area = page.area(1, 1, max(min(_TOP + len(self.names), 60), 31), _FIRST_CHART + 2).plain

    def _case(self, results: ResultCells, entered_cells: EnteredCells) -> list[Any]:
        """Each value is the one typed, or else that of the row, or else a typical one."""
        page, table = self.page, self.findings.table
        page.put(5, _NAME, _("Start from row"), look.TEXT)
        row_cell = page.put(5, _TYPED, entered_cells.row, replace(look.INPUT, align="center"))
        found = np.flatnonzero(table.rows == entered_cells.row).tolist() if results.features else []
        position = f"MATCH({row_cell.local},{results.rows},0)"
        usual, absent = _("empty for a typical case"), _("Results has no such row")
        text = f'IF(ISBLANK({row_cell.local}),{literal(usual)},IF(ISERROR({position}),{literal(absent)},""))'
        page.put(5, _USED, Formula(text, usual if entered_cells.row is None else "" if found else absent), look.ASIDE)
        self.book.name("svm_whatif_row", row_cell)

        page.across(_TOP - 1, 1, [_("Column"), _("Your value"), _("Value used"), _("Push")], look.HEADER)
        values = []
        for at, feature in enumerate(self.fit.encoding.sources):
            column, row = self.columns[feature.name], _TOP + at
            typed = entered_cells.case.get(label_key(feature.name))
            typed = typed - self.shift if column.kind == "date" and isinstance(typed, float) else typed
            usual_value = self._typical(column)
            fallback = page.put(row, _WORKINGS, usual_value, look.NOTE).local
            if results.features:
                fallback = f"IFERROR(INDEX({results.features.column(at)},{position}),{fallback})"
            value = typed
            if typed is None:
                value = snapshot(column.take(np.array(found)), self.shift)[0] if found else usual_value
            page.put(row, _NAME, feature.name, look.TEXT)
            cell = page.put(row, _TYPED, typed, replace(input_style(feature, [typed]), align="center"))
            offer_levels(page, cell, self.fit, self.block, feature)
            style = replace(look.column_style(feature.reads), align="center")
            page.put(row, _USED, Formula(f"IF(ISBLANK({cell.plain}),{fallback},{cell.plain})", value), style)
            page.put(row, _PUSH, None, look.CELL)
            values.append(value)
        self.book.name("svm_whatif_case", page.area(_TOP, _NAME, len(values), 2), hidden=True)
        self.book.name("svm_whatif_in", page.area(_TOP, _TYPED, len(values)))
        return values

    def _typical(self, column: Column) -> Any:
        known = np.sort(column.values[self.fit.trained_on & ~np.isnan(column.values)])
        if column.kind == "category":
            return column.levels[np.bincount(known.astype(np.intp)).argmax()] if len(known) else "NA"
        value = known[-1 if column.name == self.fit.data.time else len(known) // 2] if len(known) else 0.0
        return float(value) - (self.shift if column.kind == "date" else 0)

    def _answer(self) -> None:
        page, fit, case, f, verdict = self.page, self.fit, self.case, _WORKINGS, _WORKINGS + 1
        number = look.figures(fit.y, look.CENTRED) if fit.task == "regress" else look.CENTRED
        if not case.scoring.many:
            page.down(_CASE, f, case.scoring.f())
        lines = [
            (
                _("Answer"),
                page.down(_CASE, verdict, formulas := case.verdict(f)),
                formulas[0].value,
                replace(number, bold=True, fill=look.SHADE, wrap=True),
            )
        ]
        page.heights[7] = 2 * ROW_HEIGHT  # room to say why there is no answer
        self.book.name("svm_whatif_class", page.area(7, _TYPED))
        if fit.intervals:
            for row, name, (end,) in zip(
                (6, 7), (_("90% range, from"), _("to")), case.range_ends(f, verdict), strict=True
            ):
                lines.append((name, page.put(row, verdict, end), end.value, number))
        for row, (name, cell, value, style) in enumerate(lines, 7):
            page.put(row, _NAME, name, look.TEXT)
            page.put(row, _TYPED, Formula(cell.local, value), style)
        page.put(7, _USED, case.remark()[0], replace(look.ASIDE, colour=look.ALARM.colour))

    def _variations(self) -> tuple[list[Variation], dict[str, tuple[range, Floats]], list[_Sweep]]:
        """First the case itself, then its columns at typical values, then each charted column along its range."""
        fit, encoding = self.fit, self.fit.encoding
        variations, pushed, sweeps = [Variation([], np.empty(0))], {}, []
        for name in fit.leading_columns[:_MOST_PUSHES]:
            values, shares = alternatives(fit, name)
            pushed[name] = range(len(variations), len(variations) + len(values)), shares
            variations += [Variation(encoding.places(name), row) for row in values]
        for name in (list(fit.validation.importances) if fit.validation else self.names)[:_CHARTS]:
            column, places = self._along(self.columns[name]), encoding.places(name)
            stored = np.column_stack([encoding.features[index].stored(column) for index in places])
            if len(stored) > 1:
                sweeps.append(_Sweep(column, range(len(variations), len(variations) + len(stored))))
                variations += [Variation(places, row) for row in stored]
        return variations, pushed, sweeps

    def _along(self, column: Column) -> Column:
        known = column.values[self.fit.trained_on & ~np.isnan(column.values)]
        distinct, counts = np.unique(known, return_counts=True)
        if column.kind == "category" or len(distinct) <= _POINTS:
            return replace(column, values=np.sort(distinct[np.argsort(-counts, kind="stable")[:_POINTS]]))
        low, high = np.quantile(known, [0.003, 0.997], method="nearest")
        points = np.linspace(low, high, _POINTS)
        return replace(
            column,
            values=points.round()
            if column.kind == "date" and np.ptp(points) > 30
            else np.array([round_significant(x, 10) for x in points]),
        )

    def _levels(self, f: int, shown: int, level: int) -> tuple[Floats, Floats]:
        """Columns with what the charts show for each variation, and with what a push is a change in."""
        page, fit, varied, case = self.page, self.fit, self.varied, self.case.scoring
        scores, answer = varied.answers.scores, int(case.answers.classes[0])
        watched = answer if varied.many else fit.decision.focus
        of = (
            page.put(_CASE + 1, _WORKINGS, case.when_ready(case.number_of_answer, [answer + 1])[0]).local
            if varied.many
            else str(watched + 1)
        )
        if not varied.many:
            page.down(_CASE, f, varied.f(), look.NOTE)
        values = scores[:, watched] if varied.many else varied.f_values

        def text(row: int) -> str:
            if fit.decision.slopes:
                return varied.probability(row, address(row, f), of)
            return f"INDEX({varied.scores(row)},{of})" if varied.many else address(row, f)

        self.caption = _("Score of the answer") if varied.many else fit.target if fit.task == "regress" else "f(x)"
        if fit.decision.slopes:
            values = fit.decision.probabilities(scores)[:, watched]
            self.caption = _("Probability of the answer") if varied.many else words.probability_of(fit.classes[watched])
            page.put(8, _NAME, self.caption, look.TEXT)
            page.put(
                8,
                _TYPED,
                Formula(
                    f'IF(B7={literal(NO_DATA)},"",{address(_CASE, shown)})',
                    values[0] if case.answers.covered[0] and case.ready[0] else "",
                ),
                replace(look.PERCENT, align="center"),
            )
        page.down(_CASE, shown, varied.when_ready(text, values.tolist()), look.NOTE)

        if fit.task != "outliers":
            levels = values
            formulas = varied.when_ready(lambda row: address(row, shown), levels.tolist())
        elif isinstance(fit.kernel, RadialKernel):  # a faint density is summed anew, since f has lost its digits to w0
            levels = -np.log(varied.totals.clip(0) + FAINTEST_DENSITY)
            formulas = varied.when_ready(
                lambda row: f"-LN(MAX({varied.total(row)},0)+{FAINTEST_DENSITY:G})", levels.tolist()
            )
        else:
            levels = -values
            formulas = varied.when_ready(lambda row: f"-{address(row, shown)}", levels.tolist())
        page.down(_CASE, level, formulas, look.NOTE)
        return values, levels

    def _pushes(self, pushed: dict[str, tuple[range, Floats]], level: int, levels: Floats) -> None:
        page, fit, case = self.page, self.fit, self.case.scoring
        style = look.figures(fit.y if fit.task == "regress" else 100.0)
        digits = "0.0%" if fit.decision.slopes else style.number_format.split(";")[0]
        pushes, refused = np.full(len(self.names), np.nan), fit.verdicts(case.answers)[0] == NO_DATA

        def if_answered(text: str, value: Any) -> Formula:
            return case.when_ready(lambda row: f'IF(B7={literal(NO_DATA)},"",{text})', ["" if refused else value])[0]

        for name, (rows, shares) in pushed.items():
            at = self.names.index(name)
            pushes[at] = levels[0] - shares @ levels[rows]
            others = "".join(
                f"-{round(3 * share)}*{address(_CASE + row, level)}/3" for row, share in zip(rows, shares, strict=True)
            )
            push = if_answered(address(_CASE, level) + others, pushes[at])
            page.put(_TOP + at, _PUSH, push, replace(look.CELL, number_format=f"+{digits};-{digits};{digits}"))
        area = page.area(_TOP, _PUSH, len(self.names))
        self.book.name("svm_whatif_push", area)

        # The strongest pushes most towards the answer. For a quantity, or if none does, it is the largest.
        high, low, highest = f"MAX({area.local})", f"MIN({area.local})", np.nanmax(pushes) >= -np.nanmin(pushes)
        rising = f"{high}>=-{low}"
        if fit.binary:
            watched = fit.decision.focus if fit.decision.slopes else 1
            rising, highest = (
                f"EXACT(B7,{self.block.row('classes', left=2 + watched)})",
                fit.verdicts(case.answers)[0] == fit.classes[watched],
            )
        elif fit.task != "regress":
            rising, highest = "1>0", True
        strongest = f"IF(IF({rising},{high}>0,{low}>=0),{high},{low})"
        highest = np.nanmax(pushes) > 0 if highest else np.nanmin(pushes) >= 0
        name = self.names[int(np.nanargmax(pushes) if highest else np.nanargmin(pushes))]
        text = f"INDEX({page.area(_TOP, _NAME, len(self.names)).local},MATCH({strongest},{area.local},0))"
        slight, usual = (
            round_significant(0.01 * (fit.data.spread if fit.task == "regress" else 1.0)),
            _("none stands out"),
        )
        text = f"IF(ABS({strongest})<{slight:G},{literal(usual)},{text})"
        name = usual if abs(pushes[self.names.index(name)]) < slight else name
        page.put(10, _NAME, _("Strongest reason"), look.TEXT)
        page.put(10, _TYPED, if_answered(text, name), replace(look.TEXT, bold=True))
        self.book.name("svm_whatif_reason", page.area(10, _TYPED))
        for column in (_NAME, _PUSH):
            page.highlight(page.area(_TOP, column, len(self.names)), f"$A{_TOP}=$B$10", look.MARKED)
        about = _("A push is what a value adds to the figure in the charts, against a typical one.")
        if fit.task == "outliers":
            about = _("A push is how much more unusual a value makes the case than a typical one.")
        page.put(11, _NAME, about, replace(look.NOTE, size=9))

    def _charts(self, sweeps: list[_Sweep], shown: int, values: Floats, left: int) -> None:
        page, across = self.page, 2 if len(sweeps) <= 4 else 3
        number_format = '[>1]"";0.0%' if self.fit.decision.slopes else "General"
        for number, sweep in enumerate(sweeps):
            column, rows = sweep
            if column.kind == "category":
                labels = list(map(label_text, snapshot(column, self.shift)))
                along = page.down(_CASE + rows[0], left, labels, look.NOTE)
                heights = page.area(_CASE + rows[0], shown, len(rows))
                chart = charts.by_category(self.book, column.name, self.caption, along, labels, heights, number_format)
            else:
                at = self.names.index(column.name)
                value = self.values[at] if isinstance(self.values[at], float) else np.nan
                here = (page.area(_TOP + at, _USED), [value]), (page.area(_CASE, shown), [float(values[0])])
                x, y = self._through(here[0], sweep, shown, values, left)
                chart = charts.along_number(
                    self.block.workings,
                    column,
                    self.caption,
                    x[0],
                    y[0],
                    (here[0][0], here[1][0]),
                    number_format,
                    self.shift,
                )
            page.sheet.add_chart(chart, address(5 + 13 * (number // across), _FIRST_CHART + number % across))

    def _through(self, case: Any, sweep: _Sweep, shown: int, values: Floats, left: int) -> tuple[Any, Any]:
        """The curve's x and y. The case replaces the point nearest to it, so that its dot is on the curve."""
        points, (cell, (value,)) = snapshot(sweep.column, self.shift), case
        near, ready = round_significant(0.51 * np.diff(points).min(), 3), self.case.scoring.ready[0]
        taken = np.abs(value - points) < near
        x, y = np.where(taken, value, points).tolist(), np.where(taken, values[0], values[sweep.rows]).tolist()
        rows = [_CASE + index for index in sweep.rows]
        for row, point, along, height in zip(rows, points, x, y, strict=True):
            test = f"IF(ISNUMBER({cell.local}),ABS({cell.local}-({point:.15G}))<{near:G},1<0)"
            heights = f"{address(_CASE, shown)},{address(row, shown)}"
            self.page.put(row, left, Formula(f"IF({test},{cell.local},{point:.15G})", along), look.NOTE)
            self.page.put(row, left + 1, Formula(f"IF({test},{heights})", height if ready else ""), look.NOTE)
        return (self.page.area(rows[0], left, len(rows)), x), (self.page.area(rows[0], left + 1, len(rows)), y)

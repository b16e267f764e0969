"""The Summary of the formula workbook. Its settings are written first, since all the workings start from them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from kcsxl import terms
from kcsxl.formula.address import Area, address
from kcsxl.formula.expression import Constant, Expression
from kcsxl.formula.functions import IF, IFERROR, SUM, SUMPRODUCT
from kcsxl.formula.sentences import sentence
from kcsxl.layout import UNUSED, look
from kcsxl.messages import Message, _
from kcsxl.svm.kernels import KERNELS
from kcsxl.template.formula_parts import count_where
from kcsxl.template.names import KINDS, SCALINGS, SETTINGS, TERMS
from kcsxl.template.plan import LEAST_GAMMA, Plan
from kcsxl.template.sheets.style import ANY_SIZE, add_drop_down
from kcsxl.template.workings.chart.drawing import Drawing
from kcsxl.template.workings.kernel_table import by_kernel, takes_setting
from kcsxl.template.workings.rows import Kind
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.terms import Term
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

_IN_SHORT, _FIGURES, _SETTINGS = 5, 11, 21
_COLUMNS = _SETTINGS + len(SETTINGS) + 3
"""The rows of the headings."""
_TEXT_COLUMNS = range(1, 5)
_SETTING = replace(look.INPUT, align="left")
_MEANING = replace(look.TEXT, colour=look.GREY)


class Summary:
    """The first sheet. `settings` are its yellow cells by name, and `kinds` those that say how to read each column."""

    def __init__(self, page: Page, plan: Plan) -> None:
        self.page, self.plan, meanings = page, plan, _meanings()
        look.open_page(page, "", _("A support vector machine that refits itself, in plain formulas."))
        self.widths = [
            look.fitting_width([*SETTINGS, _("of which at the bound"), *(c.name for c in plan.features)], 20, 28),
            look.fitting_width([plan.settings["positive"], plan.settings["negative"], _("Setting")], 12, 24),
            look.fitting_width([_("Used"), terms.KINDS["category"], _("not in use")], 12),
            look.fitting_width(meanings.values(), 30, 60) - 4,
        ]
        for column, width in enumerate((*self.widths, 3, 104), 1):
            page.width(column, width)

        self._heading(_SETTINGS, _("Settings"), _("Option"))
        self.settings = {}
        for row, name in enumerate(SETTINGS, _SETTINGS + 2):
            in_words = name in ("positive", "negative") and plan.label.kind == "category"
            page.across(row, 1, [name, None, None], look.TEXT)
            style = replace(_SETTING, number_format="@") if in_words else _SETTING
            self.settings[name] = page.put(row, 2, _as_term(plan.settings[name], TERMS.get(name, ())), style)
            page.put(row, 4, meanings[name], _MEANING)

        self._heading(_COLUMNS, _("Columns"), _("Column"))
        kinds = [_as_term("number" if column.kind == "date" else column.kind, KINDS) for column in plan.features]
        self.kinds = page.down(_COLUMNS + 2, 2, kinds, _SETTING)
        for area, choices in (
            (self.settings["kernel"], KERNELS),
            (self.settings["scaling"], SCALINGS),
            (self.kinds, KINDS),
        ):
            add_drop_down(page, area, Constant(",".join(map(str, choices))))

    def finish(self, fit: SheetFit, drawing: Drawing, titles: dict[str, str]) -> Area:
        """Write all that depends on the workings, and return the cell of w0. `titles` are those of the sheets."""
        target = fit.rows.names.column(fit.rows.width)
        self.page.put(1, 1, sentence(Message('Predicting "{target}"', target=target)), look.TITLE)
        self._in_short(fit, titles)
        w0 = self._figures(fit, drawing)
        self._settings_used(fit)
        self._kinds_used(fit)
        last = self._notes(fit)
        self.page.sheet.page_setup.fitToHeight = 1
        self.page.sheet.print_area = self.page.area(1, 1, last, len(self.widths) + 2).plain
        return w0

    @property
    def chart_place(self) -> str:
        return address(_IN_SHORT, len(self.widths) + 2)

    def _heading(self, row: int, text: str, first_header: str = "") -> None:
        self.page.across(row, 1, [text, None, None, None], look.HEADING)
        self.page.heights[row] = 20
        if first_header:
            self.page.across(
                row + 1, 1, [first_header, _("Setting"), _("Used"), None], replace(look.HEADER, align="left")
            )

    def _paragraph(self, row: int, text: str) -> None:
        look.paragraph(self.page, row, text, _TEXT_COLUMNS, 1.15 * sum(self.widths))

    def _live_paragraph(self, row: int, formula: Expression, style: Style = look.PROSE) -> None:
        self._paragraph(row, "-")
        self.page.put(row, 1, formula, style)

    def _in_short(self, fit: SheetFit, titles: dict[str, str]) -> None:
        rows, solution = fit.rows, fit.solution
        self._heading(_IN_SHORT, _("In short"))
        is_right = (solution.f > 0).equals(rows.t > 0)
        score = Message(
            "{right} of {rows} training rows are classified correctly.",
            right=SUMPRODUCT(rows.used * is_right),
            rows=rows.count,
        )
        no_answer = _("There are no predictions until the status is Solved.")
        self._live_paragraph(6, IF(solution.solved, sentence(score), no_answer), replace(look.PROSE, bold=True))
        counts = Message(
            'There are {positives} "{positive}" and {negatives} "{negative}". f(x) > 0 means "{positive}".',
            positives=count_where(rows.t > 0),
            negatives=count_where(rows.t < 0),
            positive=self.settings["positive"],
            negative=self.settings["negative"],
        )
        self._live_paragraph(7, IFERROR(sentence(counts), ""))
        if self.plan.comparison:
            self._paragraph(8, self.plan.comparison)
        else:
            begin = _("To begin, name your two labels under Settings, and type over the headers on {data}.", **titles)
            self._paragraph(8, begin)
            self.page.put(8, 1, IF(solution.solved, "", begin), look.PROSE)
        self._paragraph(
            9,
            _(
                "Type training rows into {data} and new cases into {predict}, or change a yellow cell. "
                "Everything else updates.",
                **titles,
            ),
        )

    def _figures(self, fit: SheetFit, drawing: Drawing) -> Area:
        """Write the figures of the fit, and return the cell of w0."""
        solution = fit.solution
        kernel = by_kernel(fit.rows.settings["kernel"], lambda kind: Constant(str(kind.title)))
        self._heading(_FIGURES, _("The fit"))
        figures = {
            "kernel": (_("Kernel"), fit.if_solved(kernel), "General"),
            "support": (_("Support vectors"), fit.if_solved(count_where(solution.lambdas > 0)), "0"),
            "bounded": (_("of which at the bound"), fit.if_solved(SUM(solution.bounded)), "0"),
            "w0": ("w0", fit.if_solved(solution.w0), "0.0000"),
            "L": ("L", fit.if_solved(solution.objective), ANY_SIZE),
            "gap": (_("Optimality gap"), fit.if_solved(solution.gap), "0.0E+00"),
            "steps": (_("Steps taken"), fit.if_solved(solution.steps_taken), "0"),
            "chart": (_("Chart"), IFERROR(drawing.caption, ""), "General"),
        }
        cells = {}
        for row, (key, (name, formula, code)) in enumerate(figures.items(), _FIGURES + 1):
            self.page.across(row, 1, [name, None, None, None], look.TEXT)
            self.page.sheet.merge_cells(start_row=row, end_row=row, start_column=2, end_column=_TEXT_COLUMNS[-1])
            cells[key] = self.page.put(row, 2, formula, replace(look.TEXT, number_format=code))
        return cells["w0"]

    def _settings_used(self, fit: SheetFit) -> None:
        """Write beside each setting the value that the workings make of it."""
        kernel_name, kernel = fit.rows.settings["kernel"], fit.kernel
        for name, cell in self.settings.items():
            used: Expression = kernel.weights.get(name, cell)
            if name in kernel.parameters:
                used = IF(takes_setting(kernel_name, name), kernel.parameters[name], UNUSED)
            is_worked_out = name in ("beta", "radius") or name in kernel.weights
            style = replace(look.TEXT, number_format=ANY_SIZE) if is_worked_out else look.TEXT
            self.page.put(cell.top, 3, IF(fit.readiness.ready, used, ""), style)

    def _kinds_used(self, fit: SheetFit) -> None:
        """Write each column's name, and how the workings read it."""
        for index in range(self.kinds.height):
            row, kind = self.kinds.top + index, fit.rows.kinds.column(index)
            if_in_use = IF(kind.equals(Kind.NUMBER), terms.KINDS["number"], terms.KINDS["category"])
            self.page.put(row, 1, fit.rows.names.column(index), look.TEXT)
            self.page.across(row, 3, [IF(kind.equals(Kind.UNUSED), _("not in use"), if_in_use), None], look.TEXT)

    def _notes(self, fit: SheetFit) -> int:
        """Write the notes, and return the last row."""
        row = self.kinds.bottom + 2
        self._heading(row, _("Notes"))
        notes = [
            _(
                "There is room for {n} rows. An incomplete row is left out. Type NA for a missing value.",
                n=self.plan.room,
            ),
            _("Accuracy on the training rows says little about new rows. To test the model, use kcsxl fit."),
            _(
                "KCS is not positive definite. "
                "With KCS, Solved means a local optimum: no small change to λ can raise L."
            ),
            *self.plan.notes,
        ]
        for place, note in enumerate(notes, row + 1):
            self._paragraph(place, note)
        if can_invert := fit.readiness.can_invert:
            passed = _("This spreadsheet passed the test of MINVERSE, so it can take over 100 rows.")
            failed = _("This spreadsheet failed the test of MINVERSE, so it can take only 100 rows.")
            self._live_paragraph(place + 1, IF(can_invert, passed, failed))
        return place + 1


def _as_term(value: Any, among: Iterable[Term]) -> Any:
    return next((term for term in among if term == value), value)


def _meanings() -> dict[str, str]:
    """Return the words that stand beside each setting."""
    return {
        "positive": _("The class for which f(x) > 0."),
        "negative": _("The other class."),
        "kernel": ", ".join(KERNELS),
        "beta": _("The width. Larger is narrower."),
        "radius": _("Or the distance at which K is 0."),
        "gamma": _("The shape of kcs: {n:g} or more.", n=LEAST_GAMMA),
        "degree": _("The degree of the polynomial kernel."),
        "coef0": _("The constant in the polynomial kernel."),
        "C": _("The upper limit of λ, or inf."),
        "scaling": ", ".join(map(str, SCALINGS)),
        "positive_weight": _("Multiplies C. A number, or balanced."),
        "negative_weight": _("The same for the other class."),
    }

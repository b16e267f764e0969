"""The Summary of the formula workbook. Its settings are written first, since all the workings start from them."""

from dataclasses import replace

from openpyxl.worksheet.datavalidation import DataValidation

from kcsxl.formula.address import Area, address
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _
from kcsxl.svm.kernels import KERNELS
from kcsxl.template.plan import LEAST_GAMMA, Plan
from kcsxl.template.read_back import KINDS, SETTINGS
from kcsxl.template.sheet_layout import ANY_SIZE, Sheet, each, live, sentence
from kcsxl.template.workings.checks import SCALINGS
from kcsxl.template.workings.drawing import Drawing
from kcsxl.template.workings.kernel_table import by_kernel, takes
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.xlsx.page import Page, literal
from kcsxl.xlsx.styles import Style

_IN_SHORT, _FIGURES, _SETTINGS = 5, 11, 21
_COLUMNS = _SETTINGS + len(SETTINGS) + 3
_TEXT = range(1, 5)
_SETTING = replace(look.INPUT, align="left")
_MEANING = replace(look.TEXT, colour=look.GREY)


def offer(page: Page, area: Area, choices: str) -> None:
    """A drop-down list. Anything may still be typed, since the status names what is wrong."""
    page.sheet.add_data_validation(DataValidation("list", formula1=choices, allow_blank=True, sqref=area.plain))


class Summary:
    def __init__(self, sheet: Sheet, plan: Plan) -> None:
        self.sheet, self.page, self.plan = sheet, sheet.page, plan
        page, meanings = sheet.page, _meanings()
        look.open_page(page, "", _("A support vector machine that refits itself, in plain formulas."))
        self.widths = [
            look.fitting_width([*SETTINGS, _("of which at the bound"), *(c.name for c in plan.features)], 20, 28),
            look.fitting_width([plan.settings["positive"], plan.settings["negative"], _("Setting")], 12, 24),
            look.fitting_width([_("Used"), _("categories"), _("not in use")], 12),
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
            self.settings[name] = sheet.constants(row, 2, [plan.settings[name]], style)
            page.put(row, 4, meanings[name], _MEANING)

        self._heading(_COLUMNS, _("Columns"), _("Column"))
        kinds = ["number" if column.kind == "date" else column.kind for column in plan.features]
        self.kinds = sheet.constants(_COLUMNS + 2, 2, kinds, _SETTING)
        for area, choices in (
            (self.settings["kernel"], KERNELS),
            (self.settings["scaling"], SCALINGS),
            (self.kinds, KINDS),
        ):
            offer(page, area, literal(",".join(choices)))

    def finish(self, fit: SheetFit, drawing: Drawing, titles: dict[str, str]) -> Area:
        """Returns the cell of w0."""
        target = fit.rows.names.column(fit.rows.width)
        self.sheet.formula(1, 1, sentence(_('Predicting "{target}"', target=live(target))), look.TITLE)
        self._in_short(fit, titles)
        w0 = self._figures(fit, drawing)
        self._used(fit)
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
        look.paragraph(self.page, row, text, _TEXT, 1.15 * sum(self.widths))

    def _live_paragraph(self, row: int, formula: str, style: Style = look.PROSE) -> None:
        self._paragraph(row, "-")
        self.sheet.formula(row, 1, formula, style)

    def _in_short(self, fit: SheetFit, titles: dict[str, str]) -> None:
        rows, solution = fit.rows, fit.solution
        self._heading(_IN_SHORT, _("In short"))
        right = f"SUMPRODUCT({rows.used}*(({solution.f}>0)=({rows.t}>0)))"
        score = _("It gets {right} of its own {rows} rows right.", right=live(right), rows=live(rows.count))
        no_answer = sentence(_("There is no answer until it is solved."))
        self._live_paragraph(6, f"IF({solution.solved},{sentence(score)},{no_answer})", replace(look.PROSE, bold=True))
        counts = _(
            'There are {positives} "{positive}" and {negatives} "{negative}". f(x) > 0 means "{positive}".',
            positives=live(f"SUMPRODUCT(1*({rows.t}>0))"),
            negatives=live(f"SUMPRODUCT(1*({rows.t}<0))"),
            positive=live(self.settings["positive"]),
            negative=live(self.settings["negative"]),
        )
        self._live_paragraph(7, f'IFERROR({sentence(counts)},"")')
        if self.plan.comparison:
            self._paragraph(8, self.plan.comparison)
        else:
            begin = _("To begin, name your two labels under Settings, and type over the headers on {data}.", **titles)
            self._paragraph(8, begin)
            self.sheet.formula(8, 1, f'IF({solution.solved},"",{literal(begin)})', look.PROSE)
        self._paragraph(
            9,
            _(
                "Type rows into {data} and new cases into {predict}, or change a yellow cell. All the rest follows.",
                **titles,
            ),
        )

    def _figures(self, fit: SheetFit, drawing: Drawing) -> Area:
        solution = fit.solution
        kernel = by_kernel(fit.rows.settings["kernel"], lambda kind: literal(str(kind.title)))
        self._heading(_FIGURES, _("The fit"))
        figures = {
            "kernel": (_("Kernel"), fit.if_solved(kernel), "General"),
            "support": (_("Support vectors"), fit.if_solved(f"SUMPRODUCT(1*({solution.lambdas}>0))"), "0"),
            "bounded": (_("of which at the bound"), fit.if_solved(f"SUM({solution.bounded})"), "0"),
            "w0": ("w0", fit.if_solved(solution.w0), "0.0000"),
            "L": ("L", fit.if_solved(solution.objective), ANY_SIZE),
            "gap": (_("Optimality gap"), fit.if_solved(solution.gap), "0.0E+00"),
            "steps": (_("Steps taken"), fit.if_solved(solution.steps_taken), "0"),
            "chart": (_("Chart"), f'IFERROR({drawing.caption},"")', "General"),
        }
        cells = {}
        for row, (key, (name, formula, code)) in enumerate(figures.items(), _FIGURES + 1):
            self.page.across(row, 1, [name, None, None, None], look.TEXT)
            self.page.sheet.merge_cells(start_row=row, end_row=row, start_column=2, end_column=_TEXT[-1])
            cells[key] = self.sheet.formula(row, 2, formula, replace(look.TEXT, number_format=code))
        return cells["w0"]

    def _used(self, fit: SheetFit) -> None:
        rows, kernel, style = fit.rows, fit.kernel, replace(look.TEXT, number_format=ANY_SIZE)
        used = {
            name: f'IF({takes(rows.settings["kernel"], name)},{cell},"{UNUSED}")'
            for name, cell in kernel.parameters.items()
        }
        used |= {name: str(cell) for name, cell in kernel.weights.items()}
        for name, cell in self.settings.items():
            formula = used.get(name, str(cell))
            shown = style if name in ("beta", "radius") or name in kernel.weights else look.TEXT
            self.sheet.formula(cell.top, 3, f'IF({fit.readiness.ready},{formula},"")', shown)

        words = [literal(word) for word in (_("not in use"), _("numbers"), _("categories"))]
        for index, (cell,) in enumerate(each(self.kinds)):
            kind = rows.kinds.column(index)
            self.sheet.formula(cell.top, 1, str(rows.names.column(index)), look.TEXT)
            self.sheet.formula(cell.top, 3, f"IF({kind}=0,{words[0]},IF({kind}=1,{words[1]},{words[2]}))", look.TEXT)
            self.page.put(cell.top, 4, None, look.TEXT)

    def _notes(self, fit: SheetFit) -> int:
        row = self.kinds.bottom + 2
        self._heading(row, _("Notes"))
        notes = [
            _(
                "There is room for {n} rows. A half-typed row waits. Type NA for a value that is not known.",
                n=self.plan.room,
            ),
            _("Being right on its own rows says little about new ones. kcsxl fit tests that."),
            _("KCS is not positive definite. With it, Solved means that no small change to λ can raise L."),
            *self.plan.notes,
        ]
        for place, note in enumerate(notes, row + 1):
            self._paragraph(place, note)
        if inverts := fit.readiness.inverts:
            passed = _("This spreadsheet passed the test of MINVERSE, so it can take over 100 rows.")
            failed = _("This spreadsheet failed the test of MINVERSE, so it can take only 100 rows.")
            self._live_paragraph(place + 1, f"IF({inverts},{literal(passed)},{literal(failed)})")
        return place + 1


def _meanings() -> dict[str, str]:
    return {
        "positive": _("The label for which f(x) > 0."),
        "negative": _("The other label."),
        "kernel": ", ".join(KERNELS),
        "beta": _("The width. Larger is narrower."),
        "radius": _("Or the distance at which K is 0."),
        "gamma": _("The shape of kcs: {n:g} or more.", n=LEAST_GAMMA),
        "degree": _("The degree of poly."),
        "coef0": _("The constant in poly."),
        "C": _("The most that λ may be, or inf."),
        "scaling": ", ".join(SCALINGS),
        "positive_weight": _("Multiplies C. A number, or balanced."),
        "negative_weight": _("The same for the other label."),
    }

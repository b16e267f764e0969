"""The sheets with a row for each case: Data, Results and Predict.

Results is apart from Data so that an inserted or pasted row cannot be left without its formulas.
"""

from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.layout import UNUSED, look
from kcsxl.messages import _
from kcsxl.model.encoding import OUTSIDE
from kcsxl.model.frozen import NO_DATA
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.template.plan import DataColumn, Plan
from kcsxl.template.read_back import header_name
from kcsxl.template.sheet_layout import ANY_SIZE, Sheet, WorkSheet, each
from kcsxl.template.summary import offer
from kcsxl.template.workings.cases import CASES, Cases
from kcsxl.template.workings.entries import HEADER, column_style, fetched, input_style
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.xlsx.page import Book, literal
from kcsxl.xlsx.styles import Style

_DATA_LEFT = 2
"""Column A has the status. Formulas read whole columns, and reading that one would be a circular reference."""
_F = replace(look.CELL, number_format="0.0000")
_REMARK = replace(look.TEXT, colour=look.GREY, italic=True, indent=1)
_PAST_THE_ROOM = Style(fill="FFFFFF", colour=look.ALARM.colour)


def write_data(book: Book, sheet: Sheet, plan: Plan) -> list[Area]:
    """Returns the headers of the features, the label and the note."""
    page, headers = sheet.page, []
    look.open_page(page, _("Data"), _("Type into the yellow cells. Rows may be inserted, deleted, sorted and moved."))
    page.width(1, 2)
    for number, column in enumerate((*plan.features, plan.label, plan.note), _DATA_LEFT):
        look.header(page, HEADER, number, column.name, _width(column) + 2)  # the filter's button takes some room
        headers.append(sheet.constants(HEADER, number, [column.name], look.HEADER))
        cells = [*column.cells, *[None] * (plan.room - len(column.cells))]
        sheet.constants(HEADER + 1, number, cells, input_style(column.kind))
    for number, header in enumerate(headers[:-1], 1):
        book.name(header_name(number), header, hidden=True)
    width = len(plan.features)
    book.name("svm_data_x", page.area(HEADER + 1, _DATA_LEFT, plan.room, width))
    book.name("svm_data_t", page.area(HEADER + 1, _DATA_LEFT + width, plan.room))
    page.sheet.auto_filter.ref = page.area(HEADER, _DATA_LEFT, plan.room + 1, len(headers)).plain
    look.keep_in_view(page, HEADER)
    return headers


def mark_data(book: Book, sheet: Sheet, fit: SheetFit) -> None:
    """A list or a conditional format can refer to another sheet only through a name."""
    page, rows = sheet.page, fit.rows
    book.name("svm_labels", replace(fit.settings["positive"], bottom=fit.settings["negative"].bottom), hidden=True)
    offer(page, page.area(HEADER + 1, rows.headers[-1].left, rows.room), "svm_labels")
    cells, position = (
        page.area(HEADER + 1, _DATA_LEFT, 2 * rows.room, rows.width + 1),
        f"ROW()-ROW({rows.headers[0].local})",
    )
    page.highlight(cells, f"{position}>{rows.room}", _PAST_THE_ROOM)
    for name, area in (("svm_data_faults", rows.faults), ("svm_data_mislabelled", rows.mislabelled)):
        book.name(name, area, hidden=True)
        page.highlight(cells, f"INDEX({name},{position})>0", look.ALARM)


def write_results(book: Book, sheet: Sheet, plan: Plan, fit: SheetFit, headers: list[Area]) -> None:
    page, rows, solution = sheet.page, fit.rows, fit.solution
    look.open_page(page, _("Results"), _("A line for each row of {sheet}. Make changes there.", sheet=headers[0].sheet))
    labels = look.fitting_width([plan.settings["positive"], plan.settings["negative"], _("Predicted")])

    def add(number: int, name: str, formulas: list[str], style: Style, width: float = 12) -> Area:
        look.header(page, HEADER, number, name, width)
        return sheet.formulas(HEADER + 1, number, formulas, style)

    def answers(values: Area) -> list[str]:
        pairs = each(rows.complete, rows.place)
        return [fit.if_solved(f'IF({whole}=1,INDEX({values},{place}),"")') for whole, place in pairs]

    add(1, _("Row"), [str(row) for (row,) in each(rows.entries.sheet_rows)], look.SIDE, 7)
    lambdas = add(2, "λ", answers(solution.lambdas), replace(look.CELL, number_format=ANY_SIZE))
    f = add(3, "f(x)", answers(solution.f), _F)
    verdicts = [f'IF({x}="","",{fit.label(x)})' for (x,) in each(f)]
    classes = add(4, _("Predicted"), verdicts, replace(look.CENTRED, bold=True), labels)
    words = wrong, support, half, faulty = _("wrong"), _("support vector"), _("half typed"), _("to be corrected")
    remarks = [
        f"IF({fault}+{other}>0,{literal(faulty)},IF({waits}=1,{literal(half)},"
        f'IF({x}="","",IF(({x}>0)<>({t}>0),{literal(wrong)},IF({lam}>0,{literal(support)},"")))))'
        for fault, other, waits, x, t, lam in each(
            rows.faults, rows.mislabelled, rows.half_typed, f, rows.signs, lambdas
        )
    ]
    marks = add(5, _("Remark"), remarks, _REMARK, look.fitting_width(words) + 1)
    for name, area in (("svm_lambda", lambdas), ("svm_f", f), ("svm_class", classes)):
        book.name(name, area)

    *features, label, note = zip(headers, (*plan.features, plan.label, plan.note), strict=True)
    for number, (header, column) in enumerate((label, *features, note), 6):
        cells = (fetched(header, row) for (row,) in each(rows.entries.sheet_rows))
        copies = [f'IFERROR(IF(ISBLANK({cell}),"",{cell}),"")' for cell in cells]
        add(number, column.name, copies, column_style(column.kind, look.CELL), _width(column))
        sheet.formula(HEADER, number, f'IFERROR({header}&"","")', look.HEADER)
    first = marks.row(0).local.replace(f"${marks.top}", str(marks.top))
    page.highlight(replace(marks, left=2), f"OR({first}={literal(wrong)},{first}={literal(faulty)})", look.ALARM)
    page.highlight(replace(marks, left=2), f"{first}={literal(support)}", look.MARKED)
    look.keep_in_view(page, HEADER, columns=1)


def write_predict(book: Book, sheet: Sheet, work: WorkSheet, plan: Plan, fit: SheetFit) -> None:
    """The answers come first, as on the Predict sheet of a fit."""
    page, rows, first, headers = sheet.page, fit.rows, 4, []
    advice = _(
        "Type a case into the yellow cells of a row. Type {word} for a number that is not known.", word=MISSING_TEXT
    )
    look.open_page(page, _("Predict"), advice)
    for index, column in enumerate(plan.features):
        look.header(page, HEADER, first + index, column.name, _width(column))
        name = f'IF({rows.kinds.column(index)}=0,"{UNUSED}",{rows.names.column(index)})'
        headers.append(sheet.formula(HEADER, first + index, name, look.HEADER))
        sheet.constants(HEADER + 1, first + index, [None] * CASES, input_style(column.kind))
    book.name("svm_predict_in", page.area(HEADER + 1, first, CASES, rows.width))

    cases, position = Cases(work, headers, fit), f"ROW()-ROW({headers[0]})"
    labels = [plan.settings["positive"], plan.settings["negative"], NO_DATA]
    remark = look.fitting_width([OUTSIDE + column.name for column in plan.features], 40, 44)
    for number, (key, name, answers, style, width) in enumerate(
        (
            ("class", _("Predicted"), cases.classes, replace(look.CENTRED, bold=True), look.fitting_width(labels, 30)),
            ("f", "f(x)", cases.f, _F, 12),
            ("remark", _("Remark"), cases.remarks, _REMARK, remark),
        ),
        1,
    ):
        beyond = literal(_("past the room for {n} cases", n=CASES) if key == "remark" else "")
        formula = f'IF({position}>{CASES},{beyond},IFERROR(INDEX({answers},{position}),""))'
        look.header(page, HEADER, number, name, width)
        book.name(f"svm_predict_{key}", sheet.formulas(HEADER + 1, number, [formula] * CASES, style))
    look.keep_in_view(page, HEADER, columns=1)


def _width(column: DataColumn) -> float:
    words = {cell for cell in column.cells if isinstance(cell, str)}
    return look.fitting_width([column.name[:20], *words], 13 if column.kind == "date" else 14)

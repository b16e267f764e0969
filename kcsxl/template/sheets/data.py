"""The Data sheet, into which the rows are typed."""

from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Name
from kcsxl.formula.functions import INDEX, ROW
from kcsxl.layout import look
from kcsxl.messages import _
from kcsxl.template.names import header_name
from kcsxl.template.plan import Plan
from kcsxl.template.sheets.style import HEADER_ROW, add_drop_down, column_width, input_style
from kcsxl.template.workings.sheet_fit import SheetFit
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style

_LEFT = 2
"""The table's first column.

Column A has the status. Formulas read whole columns, and reading that one would be a circular reference.
"""
_PAST_THE_ROOM = Style(fill="FFFFFF", colour=look.ALARM.colour)


def write_data(page: Page, plan: Plan) -> list[Area]:
    """Write the table, and return the headers of the features, the label and the note."""
    book, headers = page.book, []
    look.open_page(page, _("Data"), _("Type into the yellow cells. Rows may be inserted, deleted, sorted and moved."))
    page.width(1, 2)
    for number, column in enumerate((*plan.features, plan.label, plan.note), _LEFT):
        look.header(page, HEADER_ROW, number, column.name, column_width(column) + 2)  # with room for the filter button
        headers.append(page.area(HEADER_ROW, number))
        cells = [*column.cells, *[None] * (plan.room - len(column.cells))]
        page.down(HEADER_ROW + 1, number, cells, input_style(column.kind))
    for number, header in enumerate(headers[:-1], 1):
        book.name(header_name(number), header, hidden=True)
    width = len(plan.features)
    book.name("svm_data_x", page.area(HEADER_ROW + 1, _LEFT, plan.room, width))
    book.name("svm_data_t", page.area(HEADER_ROW + 1, _LEFT + width, plan.room))
    look.add_filter(page, page.area(HEADER_ROW, _LEFT, plan.room + 1, len(headers)))
    look.keep_in_view(page, HEADER_ROW)
    return headers


def add_data_checks(page: Page, fit: SheetFit) -> None:
    """Offer the two labels in a list, and colour the rows that are faulty or past the room.

    A list or a conditional format can refer to another sheet only through a name.
    """
    rows = fit.rows

    def hidden_name(name: str, area: Area) -> Name:
        page.book.name(name, area, hidden=True)
        return Name(name)

    labels = hidden_name("svm_labels", replace(fit.settings["positive"], bottom=fit.settings["negative"].bottom))
    add_drop_down(page, page.area(HEADER_ROW + 1, rows.headers[-1].left, rows.room), labels)
    cells, position = page.area(HEADER_ROW + 1, _LEFT, 2 * rows.room, rows.width + 1), ROW() - ROW(rows.headers[0])
    page.highlight(cells, position > rows.room, _PAST_THE_ROOM)
    for name, area in (("svm_data_faults", rows.faults), ("svm_data_mislabelled", rows.mislabelled)):
        page.highlight(cells, INDEX(hidden_name(name, area), position) > 0, look.ALARM)

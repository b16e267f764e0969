"""Changes that people make to a workbook, for `spreadsheets.edit`."""

from openpyxl.formula.translate import Translator
from openpyxl.workbook.defined_name import DefinedName


def set_cell(title, address, value):
    def change(sheets):
        page = sheets.book[title] if title in sheets.book else sheets.book.create_sheet(title)
        page[address] = value

    return change


def set_named(name, value):
    return lambda sheets: setattr(sheets.cells(name)[0][0], "value", value)


def set_option(name, value):
    def change(sheets):
        next(row for row in sheets.cells("svm_settings") if row[0].value == name)[1].value = value

    return change


def type_cases(rows):
    """Return the change that types the rows into Predict. Text is text, even if it starts with =."""

    def change(sheets):
        page, (left, top, _, _) = sheets.place("svm_predict_in")
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                cell = page.cell(top + down, left + across, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type

    return change


def copy_used(*names):
    """From Used into Setting: these options, or else all."""

    def change(sheets):
        for name, setting, used in sheets.cells("svm_settings"):
            if name.value in names or not names:
                setting.value = used.value

    return change


def define(name, text):
    return lambda sheets: sheets.book.defined_names.add(DefinedName(name, attr_text=text))


def add_rows(*rows):
    return lambda sheets: [sheets.book["Data"].append(row) for row in rows]


def add_column(header, value, at=None):
    """To Data, inserted or else at its right. `value` gives the cell for each row's number."""

    def change(sheets):
        page = sheets.book["Data"]
        column = at or page.max_column + 1
        page.insert_cols(column)
        for row in range(1, page.max_row + 1):
            page.cell(row, column, header if row == 1 else value(row))

    return change


def sort_rows(sheets):
    """Results, last row first, as Excel sorts them: a formula goes with its row."""
    page, (_, top, _, bottom) = sheets.place("svm_lambda")
    rows = [[(cell.coordinate, cell.value) for cell in page[row]] for row in range(top, bottom + 1)]
    for number, row in enumerate(reversed(rows), top):
        for cell, (origin, value) in zip(page[number], row, strict=True):
            moved = isinstance(value, str) and value.startswith("=")
            cell.value = Translator(value, origin).translate_formula(cell.coordinate) if moved else value


def together(*changes):
    return lambda sheets: [change(sheets) for change in changes]

"""Edits a workbook inside a running LibreOffice: a JSON request on each line in, and a JSON reply on each line out.

It runs in the Python that has LibreOffice's own `uno`, which need not be the one that runs the tests.
"""

import json
import shutil
import sys
import tempfile
import time
import traceback
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField

FILTERS = {
    ".xlsx": "Calc MS Excel 2007 XML",
    ".xls": "MS Excel 97",
    ".ods": "calc8",
    ".pdf": "calc_pdf_Export",
}


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def store(book, path):
    book.storeToURL(Path(path).as_uri(), properties(FilterName=FILTERS[Path(path).suffix]))


class Calc:
    def __init__(self, pipe):
        local = uno.getComponentContext()
        resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
        for _ in range(1200):
            try:
                context = resolver.resolve(f"uno:pipe,name={pipe};urp;StarOffice.ComponentContext")
                break
            except NoConnectException:
                time.sleep(0.1)
        self.desktop = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
        self.book, self.folder = None, tempfile.TemporaryDirectory()

    def cells(self, place):
        """A defined name, or Sheet!A1:B2."""
        if "!" not in place:
            return self.book.NamedRanges.getByName(place).ReferredCells
        sheet, cells = place.split("!")
        return self.book.Sheets.getByName(sheet).getCellRangeByName(cells)

    def close(self):
        if self.book:
            self.book.close(True)
        self.book = None

    def open(self, path):
        """Open a copy, because LibreOffice locks the file against the tests in other processes."""
        self.close()
        copy = Path(shutil.copy(path, self.folder.name))
        self.book = self.desktop.loadComponentFromURL(copy.as_uri(), "_blank", 0, properties(Hidden=True))

    def read(self, place):
        return [cell for row in self.cells(place).getDataArray() for cell in row]

    def type(self, place, rows):
        """From the top left cell of the place. None clears a cell."""
        corner = self.cells(place)
        sheet, at = corner.Spreadsheet, corner.RangeAddress
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                cell = sheet.getCellByPosition(at.StartColumn + across, at.StartRow + down)
                if isinstance(value, int | float):
                    cell.Value = value
                elif value is None or value.startswith("="):
                    cell.Formula = value or ""
                else:
                    cell.String = value

    def insert_rows(self, sheet, row, count):
        self.book.Sheets.getByName(sheet).Rows.insertByIndex(row - 1, count)

    def delete_rows(self, sheet, row, count):
        self.book.Sheets.getByName(sheet).Rows.removeByIndex(row - 1, count)

    def insert_column(self, sheet, column):
        self.book.Sheets.getByName(sheet).Columns.insertByIndex(column - 1, 1)

    def delete_column(self, sheet, column):
        self.book.Sheets.getByName(sheet).Columns.removeByIndex(column - 1, 1)

    def cut_and_paste(self, source, target):
        cells = self.cells(source)
        cells.Spreadsheet.moveRange(self.cells(target).getCellByPosition(0, 0).CellAddress, cells.RangeAddress)

    def sort(self, place, column):
        fields = uno.Any("[]com.sun.star.table.TableSortField", (TableSortField(Field=column - 1, IsAscending=True),))
        self.cells(place).sort(properties(SortFields=fields, ContainsHeader=False))

    def calculate(self):
        """Whatever is out of date, whether or not anything looks at it."""
        self.book.calculate()

    def calculate_all(self):
        self.book.calculateAll()

    def save(self, path):
        store(self.book, path)

    def convert(self, source, target):
        """Save a file under another name, and leave the open workbook alone."""
        hidden = properties(Hidden=True, ReadOnly=True)
        book = self.desktop.loadComponentFromURL(Path(source).as_uri(), "_blank", 0, hidden)
        try:
            store(book, target)
        finally:
            book.close(True)


if __name__ == "__main__":
    calc = Calc(sys.argv[1])
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            reply = {"result": getattr(calc, name)(*arguments)}
        except Exception:  # later tests need this LibreOffice too
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply), flush=True)
    calc.close()
    calc.folder.cleanup()

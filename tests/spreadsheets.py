"""Doing to a workbook what people and their programs do: typing into it, recalculating it, saving it."""

import io
import os
import posixpath
import re
import shutil
import subprocess
import tempfile
import zipfile
from collections import Counter
from functools import cached_property
from pathlib import Path

import ironcalc
import openpyxl
import pytest
from lxml import etree
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import get_column_letter, range_boundaries
from openpyxl.utils.datetime import to_excel

from tests.calc import shared_calc, shared_profile
from tests.edits import type_cases


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def assert_consistent(package):
    """Every link leads to a part, and every part that is declared exists once."""
    for name in (name for name in package if name.endswith(".rels")):
        for link in etree.fromstring(package[name]):
            if link.get("TargetMode") != "External" and not link.get("Target").startswith("#"):
                assert (
                    posixpath.normpath(posixpath.join("/", posixpath.dirname(name), "..", link.get("Target")))[1:]
                    in package
                )
    declared = Counter(
        node.get("PartName") for node in etree.fromstring(package["[Content_Types].xml"]) if node.get("PartName")
    )
    assert all(count == 1 and name[1:] in package for name, count in declared.items())


def rewrite(path, change, output=None):
    """Pass each part through change(name, data)."""
    old = parts(path)
    with zipfile.ZipFile(output or path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in old.items():
            archive.writestr(name, change(name, data))
    return output or path


def write_book(path, sheets):
    """An .xlsx from rows, or from a mapping of titles to rows. Text is text, even if it starts with =."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in (sheets if isinstance(sheets, dict) else {"Data": sheets}).items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
    book.save(path)
    return path


class Sheets:
    """A workbook's cells, by defined name or by sheet and address.

    `sheets[name]`, `value` and `text` read only the sheet that they need, as it is in the file. `book`, `place` and
    `cells` load the whole workbook, which is slower, and give cells that can be changed.
    """

    def __init__(self, path, values=True):
        self.path, self._data, self._values = path, Path(path).read_bytes(), values
        self._read = {}

    @cached_property
    def book(self):
        return openpyxl.load_workbook(io.BytesIO(self._data), data_only=self._values)

    @cached_property
    def _lazy_book(self):
        return openpyxl.load_workbook(io.BytesIO(self._data), data_only=self._values, read_only=True)

    @property
    def titles(self):
        return [page.title for page in self._lazy_book.worksheets]

    def place(self, name, sheet=None):
        title, bounds = _destination((self.book[sheet] if sheet else self.book).defined_names[name])
        return self.book[title], bounds

    def cells(self, name, sheet=None):
        page, (left, top, right, bottom) = self.place(name, sheet)
        return list(page.iter_rows(top, bottom, left, right))

    def cells_in_file(self, title):
        """Return the sheet's cells by their row and column."""
        if title not in self._read:
            page = self._lazy_book[title]
            page.reset_dimensions()  # a sheet may declare less than it holds
            found = (cell for row in page.iter_rows() for cell in row if cell is not EMPTY_CELL)
            self._read[title] = {(cell.row, cell.column): cell for cell in found}
        return self._read[title]

    def value(self, title, row, column):
        return self.cells_in_file(title).get((row, column), EMPTY_CELL).value

    def __getitem__(self, name):
        title, bounds = _destination(self._lazy_book.defined_names[name])
        return [self.value(title, *place) for place in _places(*bounds)]

    def text(self, title):
        values = (self.value(title, *place) for place in self.cells_in_file(title))
        return "\n".join(str(value) for value in values if value is not None)


class IronCalcSheets(Sheets):
    """A workbook's cells, with the values that IronCalc works out."""

    def __init__(self, path):
        super().__init__(path)
        self._model = ironcalc.load_from_xlsx(str(path), "en", "UTC")
        self._model.evaluate()
        self._indices = {title: index for index, title in enumerate(self.titles)}

    @cached_property
    def book(self):
        book = super().book
        for page in book:
            for place, cell in page._cells.items():
                if not isinstance(cell, openpyxl.cell.MergedCell):
                    cell.value = self.value(page.title, *place)
        return book

    def value(self, title, row, column):
        return self._model.get_cell_value(self._indices[title], row, column)


def _destination(defined_name):
    title, cells = next(iter(defined_name.destinations))
    return title.replace("''", "'"), range_boundaries(cells.replace("$", ""))


def _places(left, top, right, bottom):
    return [(row, column) for row in range(top, bottom + 1) for column in range(left, right + 1)]


def edit(path, change):
    """Save through openpyxl, which keeps the formulas and drops their stored values."""
    sheets = Sheets(path, values=False)
    change(sheets)
    sheets.book.save(path)
    return path


def type_into_predict(path, rows):
    return edit(path, type_cases(rows))


def without_stored_values(path, output):
    """Write a copy that holds no result of any formula, and return its path."""
    with_formula = re.compile(rb'(<c [^>]*?)(?: t="\w+")?(><f\b(?:[^>]*/>|[^>]*>[^<]*</f>))(?:<v>[^<]*</v>|<v ?/>)')
    with_value_only = re.compile(rb'(<c r="(\w+)"[^>]*?)(?: t="\w+")?>(?:<v>[^<]*</v>|<v ?/>|<is>.*?</is>)</c>')
    array_range = re.compile(rb'<f (?=[^>]*t="array")[^>]*ref="(\w+:\w+)"')
    # openpyxl types an empty cell as a number, which ironcalc would read as 0.
    empty = re.compile(rb' t="n" ?(?:/>|></c>)')

    def strip(name, data):
        in_arrays = {
            f"{get_column_letter(column)}{row}".encode()
            for cells in array_range.findall(data)
            for row, column in _places(*range_boundaries(cells.decode()))
        }
        if in_arrays:
            data = with_value_only.sub(lambda cell: cell[1] + b"/>" if cell[2] in in_arrays else cell[0], data)
        return empty.sub(b"/>", with_formula.sub(rb"\1\2", data))

    return rewrite(path, strip, output)


def skip_without_libreoffice(reason):
    """Skip the test, or fail it where LibreOffice is required."""
    (pytest.fail if os.environ.get("KCSXL_REQUIRE_LIBREOFFICE") else pytest.skip)(reason)


def libreoffice(path, kind="xlsx"):
    """Return the file as LibreOffice saves it, in a new folder beside it."""
    path = Path(path).resolve()
    output = Path(tempfile.mkdtemp(dir=path.parent), f"{path.stem}.{kind}")
    if calc := shared_calc():
        calc.convert(path, output)
    else:  # without the module uno, each file needs a LibreOffice of its own
        program = shutil.which("soffice") or skip_without_libreoffice("LibreOffice is not installed")
        command = [program, f"-env:UserInstallation={shared_profile().as_uri()}", "--headless", "--convert-to", kind]
        subprocess.run([*command, "--outdir", output.parent, path], check=True, capture_output=True, timeout=300)
    return output


def resave(path):
    """Have LibreOffice open the file and save it under the same name."""
    shutil.copyfile(libreoffice(path), path)
    return path


def recalculated(path, engine):
    """Return the workbook with every formula worked out from scratch, by "ironcalc" or "libreoffice"."""
    bare = without_stored_values(path, Path(tempfile.mkdtemp(dir=Path(path).parent), "bare.xlsx"))
    return Sheets(libreoffice(bare)) if engine == "libreoffice" else IronCalcSheets(bare)


def _kind_and_value(value, engine):
    """Return a cell's value with its kind, because Python takes FALSE for 0. Empty text is read as a blank."""
    if value is None or isinstance(value, str):
        return "text", value or ""
    if not isinstance(value, int | float):
        return "number", to_excel(value)
    # To LibreOffice, TRUE is only 1 in a format that it guesses.
    return ("logical", value) if isinstance(value, bool) and engine != "libreoffice" else ("number", float(value))


def assert_stored_values_hold(path, engine):
    """Every stored value is what the formula gives, in each cell that an array formula fills too."""
    stored, fresh, formulas = Sheets(path), recalculated(path, engine), Sheets(path, values=False)
    cells = [(title, cell) for title in formulas.titles for cell in formulas.cells_in_file(title).values()]
    with_formula = [(title, cell) for title, cell in cells if cell.data_type == "f"]
    assert with_formula
    for title, cell in with_formula:
        for row, column in _places(*range_boundaries(getattr(cell.value, "ref", cell.coordinate))):
            kind, before = _kind_and_value(stored.value(title, row, column), engine)
            after = _kind_and_value(fresh.value(title, row, column), engine)
            assert after == (kind, pytest.approx(before, rel=1e-9, abs=1e-9) if kind == "number" else before), (
                f"{title}!{get_column_letter(column)}{row} stores {before!r}, but its formula gives {after[1]!r}: "
                f"{getattr(cell.value, 'text', cell.value)}"
            )


def sweep(*cases):
    """Return further cases for `parametrize`, which the quick run leaves to `pytest -m sweep`."""
    return [pytest.param(*case if isinstance(case, tuple) else [case], marks=pytest.mark.sweep) for case in cases]


ENGINES = pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"])
# For a test that has many cases or a large workbook, where other tests take the same formulas through LibreOffice.
ENGINES_AS_SWEEP = pytest.mark.parametrize("engine", ["ironcalc", *sweep("libreoffice")])
SAVES = pytest.mark.parametrize("save", [pytest.param(lambda path: path, id="unchanged"), resave])
SAVES_AS_SWEEP = pytest.mark.parametrize("save", [pytest.param(lambda path: path, id="unchanged"), *sweep(resave)])

"""Doing to a workbook what people and their programs do: typing into it, recalculating it, saving it."""

import os
import posixpath
import re
import shutil
import subprocess
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import ironcalc
import openpyxl
import pytest
from lxml import etree
from openpyxl.utils import range_boundaries
from openpyxl.utils.datetime import to_excel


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
    with zipfile.ZipFile(output or path, "w", zipfile.ZIP_DEFLATED) as archive:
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
    """A workbook's cells, by defined name or by sheet and address."""

    def __init__(self, path, values=True):
        self.path, self.book = path, openpyxl.load_workbook(path, data_only=values)

    def place(self, name, sheet=None):
        names = self.book[sheet].defined_names if sheet else self.book.defined_names
        title, cells = next(iter(names[name].destinations))
        return self.book[title.replace("''", "'")], range_boundaries(cells.replace("$", ""))

    def cells(self, name, sheet=None):
        page, (left, top, right, bottom) = self.place(name, sheet)
        return list(page.iter_rows(top, bottom, left, right))

    def __getitem__(self, name):
        return [cell.value for row in self.cells(name) for cell in row]

    def text(self, title):
        return "\n".join(str(value) for row in self.book[title].values for value in row if value is not None)


def edit(path, change):
    """Save through openpyxl, which keeps the formulas and drops their stored values."""
    sheets = Sheets(path, values=False)
    change(sheets)
    sheets.book.save(path)
    return path


def type_into_predict(path, rows):
    def change(sheets):
        page, (left, top, _, _) = sheets.place("svm_predict_in")
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                cell = page.cell(top + down, left + across, value)
                cell.data_type = "s" if isinstance(value, str) else cell.data_type

    return edit(path, change)


def without_stored_values(path, output):
    pattern = re.compile(rb'(<c [^>]*?)(?: t="\w+")?(><f\b(?:[^>]*/>|[^>]*>[^<]*</f>))(?:<v>[^<]*</v>|<v ?/>)')
    # openpyxl types an empty cell as a number, which ironcalc would read as 0.
    empty = re.compile(rb' t="n" ?(?:/>|></c>)')
    return rewrite(path, lambda name, data: empty.sub(b"/>", pattern.sub(rb"\1\2", data)), output)


def libreoffice(path, kind="xlsx"):
    """The file as LibreOffice saves it, in a new folder beside it."""
    program = shutil.which("soffice")
    if not program:
        if os.environ.get("KCSXL_REQUIRE_LIBREOFFICE"):
            pytest.fail("LibreOffice is required but is not installed")
        pytest.skip("LibreOffice is not installed")
    folder = Path(tempfile.mkdtemp(dir=Path(path).parent))
    profile = Path(tempfile.gettempdir(), f"kcsxl-libreoffice-{os.environ.get('PYTEST_XDIST_WORKER', 'main')}")
    command = [program, f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", kind]
    subprocess.run([*command, "--outdir", folder, path], check=True, capture_output=True, timeout=300)
    return folder / f"{Path(path).stem}.{kind}"


def resave(path):
    """Have LibreOffice open the file and save it under the same name."""
    shutil.copyfile(libreoffice(path), path)
    return path


def recalculated(path, engine):
    """The workbook with every formula worked out from scratch, by "ironcalc" or "libreoffice"."""
    bare = without_stored_values(path, Path(tempfile.mkdtemp(dir=Path(path).parent), "bare.xlsx"))
    if engine == "libreoffice":
        return Sheets(libreoffice(bare))
    model, sheets = ironcalc.load_from_xlsx(str(bare), "en", "UTC"), Sheets(bare)
    model.evaluate()
    for index, page in enumerate(sheets.book):
        for (row, column), cell in page._cells.items():
            if not isinstance(cell, openpyxl.cell.MergedCell):
                cell.value = model.get_cell_value(index, row, column)
    return sheets


def assert_stored_values_hold(path, engine):
    """Every stored value is what the formula gives."""
    stored, fresh = Sheets(path), recalculated(path, engine)
    compared = 0
    for page in Sheets(path, values=False).book:
        for place, cell in page._cells.items():
            if cell.data_type == "f":
                before, after = (book.book[page.title].cell(*place).value for book in (stored, fresh))
                before, after = (to_excel(x) if hasattr(x, "year") else x for x in (before, after))
                where = f"{page.title}!{cell.coordinate}: {getattr(cell.value, 'text', cell.value)}"
                if isinstance(before, int | float) and not isinstance(after, str | None):
                    assert after == pytest.approx(before, rel=1e-9, abs=1e-9), where
                else:
                    assert (after or "") == (before or ""), where
                compared += 1
    assert compared


ENGINES = pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"])

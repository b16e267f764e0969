"""Binary workbooks: one built here from BIFF12 records, and one that Excel saved."""

import struct
import zipfile

import pytest

import kcsxl
from kcsxl.reading.sources.source import open_source
from tests.reading.readers import read, rows_in
from tests.tables import DELIVERY, HEADER

ROW, CELL_ERROR, CELL_REAL, CELL_TEXT = 0, 3, 5, 6
BEGIN_SHEET, END_SHEET, BEGIN_BOOK, END_BOOK = 129, 130, 131, 132
BEGIN_SHEETS, END_SHEETS, BEGIN_DATA, END_DATA, DIMENSION, SHEET = 143, 144, 145, 146, 148, 156
DIVISION_BY_ZERO = b"\x07"
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def seven_bits(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + seven_bits(number >> 7)


def record(kind, body=b""):
    return seven_bits(kind) + seven_bits(len(body)) + body


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def cell(column, value):
    start = struct.pack("<II", column, 0)
    if isinstance(value, bytes):
        return record(CELL_ERROR, start + value)
    if isinstance(value, str):
        return record(CELL_TEXT, start + wide(value))
    return record(CELL_REAL, start + struct.pack("<d", value))


def link(kind, target):
    return (
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId1" Type="{OFFICE}/{kind}" Target="{target}"/></Relationships>'
    )


def write_xlsb(path, rows, corner=None):
    bottom, right = corner or (len(rows) - 1, len(rows[0]) - 1)
    sheet = [record(BEGIN_SHEET), record(DIMENSION, struct.pack("<4I", 0, bottom, 0, right)), record(BEGIN_DATA)]
    for number, row in enumerate(rows):
        sheet.append(record(ROW, struct.pack("<IIH3xI", number, 0, 300, 0)))
        sheet += [cell(column, value) for column, value in enumerate(row)]
    entry = record(SHEET, struct.pack("<II", 0, 1) + wide("rId1") + wide("Data"))
    book = [record(BEGIN_BOOK), record(BEGIN_SHEETS), entry, record(END_SHEETS), record(END_BOOK)]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "[Content_Types].xml",
            '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/>'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Override PartName="/xl/worksheets/sheet1.bin" ContentType="application/vnd.ms-excel.worksheet"/></Types>',
        )
        archive.writestr("_rels/.rels", link("officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", link("worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/workbook.bin", b"".join(book))
        archive.writestr("xl/worksheets/sheet1.bin", b"".join([*sheet, record(END_DATA), record(END_SHEET)]))
    return path


def test_a_table_is_read(tmp_path):
    table = read(write_xlsb(tmp_path / "book.xlsb", [HEADER, *DELIVERY]))
    assert (table.region.title, table.region.names, rows_in(table)) == ("'Data'!A1:C16", HEADER, DELIVERY)


def test_an_error_cell_is_named(tmp_path):
    with pytest.raises(kcsxl.InputError, match='B17: "#DIV/0!" is an error value'):
        read(write_xlsb(tmp_path / "book.xlsb", [HEADER, *DELIVERY, [1, DIVISION_BY_ZERO, "no"]]))


def test_a_sheet_that_states_a_huge_size_is_refused_unread(tmp_path):
    with pytest.raises(kcsxl.InputError, match="the limit is 20,000,000"):
        read(write_xlsb(tmp_path / "book.xlsb", [HEADER, *DELIVERY], corner=(99_999, 999)))


def test_one_under_another_suffix_is_told_so(tmp_path):
    with pytest.raises(kcsxl.InputError, match=r"really an \.xlsb workbook"):
        read(write_xlsb(tmp_path / "book.xlsx", [HEADER, *DELIVERY]))


def test_a_real_one_has_the_cells_of_its_ods_twin(corpus):
    binary, twin = (open_source(corpus / f"excel-files/cal_date.{suffix}") for suffix in ("xlsb", "ods"))
    first_rows = [source.grid(source.sheets[0]).cells[0].tolist() for source in (binary, twin)]
    assert first_rows[0] == first_rows[1]
    assert str(first_rows[0][0]) == "2021-01-01"

"""Each format and encoding, and files that cannot be read."""

import tracemalloc
from collections import Counter

import openpyxl
import pandas as pd
import pytest

import kcsxl
from tests.reading.readers import TEXT, csv_file, read, rows_in
from tests.spreadsheets import edit, libreoffice, rewrite
from tests.tables import DELIVERY, HEADER


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n"),
        lambda text: "sep=|\n" + text.replace(",", "|"),
        lambda text: text.replace(",", " , ").replace("\n", "\n\n"),
        lambda text: "Deliveries, by address\nExported:,2024-01-05\n\n" + text + "\nSource: the depot\n",
        lambda text: text + "Total,-4.3,\n",
        lambda text: text.replace("\n-5.6", f"\n\nPage 2\n{text.splitlines()[0]}\n-5.6"),
        lambda text: text.replace("hour\n", "hour\nkm,km,\n"),
        lambda text: "X1,X2,Y\n" + text,
        lambda text: "".join(f"{number or ''},{line},\n" for number, line in enumerate(text.splitlines())),
        lambda text: text.replace("8.7,yes", "８．７, YES ").replace("-24.5", "−24.5"),
        lambda text: text.replace("-", "−"),
        lambda text: text.partition("\n")[2],
    ],
)
def test_variants_of_a_text_file_read_the_same(tmp_path, change):
    assert rows_in(read(csv_file(tmp_path, change(TEXT)))) == DELIVERY


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_japanese_text(tmp_path, encoding):
    text = "東西,南北,配達可否\n" + TEXT.partition("\n")[2].replace("yes", "○").replace("no", "×")
    table = read(csv_file(tmp_path, text, encoding))
    assert (table.target.name, Counter(table.target.cells())) == ("配達可否", {"○": 7, "×": 8})
    assert any("cp932" in str(note) for note in table.notes) == (encoding == "cp932")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_other_formats(delivery, kind):
    assert rows_in(read(libreoffice(delivery, kind))) == DELIVERY


def test_a_worksheet_or_a_dataframe(delivery):
    rewrite(delivery, lambda name, data: data.replace(b'ref="A1:C16"', b'ref="A1:B3"'))
    sources = openpyxl.load_workbook(delivery).active, openpyxl.load_workbook(delivery, read_only=True).active
    for source in (delivery, *sources, pd.DataFrame(DELIVERY, columns=HEADER)):
        assert rows_in(read(source)) == DELIVERY


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", lambda book: book[:-200], "cut short"),
        ("a.csv", lambda book: book, "really an .xlsx workbook"),
        ("a.xlsx", lambda book: TEXT.encode(), "really delimited text"),
        ("a.xls", lambda book: b"<html><table>", "web page"),
        ("a.xlsx", lambda book: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.xls", lambda book: b"\xd0\xcf\x11\xe0" + bytes(100), "damaged"),
        ("a.csv", lambda book: b"", "empty"),
        ("a.docx", lambda book: book, "not a kind of file"),
        ("a.csv", lambda book: TEXT.replace("16,", "1,600,").encode(), "row 2 has 4 fields"),
        ("a.csv", lambda book: TEXT.replace("6.2,no", '6.2,"no').encode(), "row 3: a quote is left open"),
        ("a.csv", lambda book: b"1," * 20_000, "limit is 16,384"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(delivery, name, content, message):
    (path := delivery.with_name(name)).write_bytes(content(delivery.read_bytes()))
    with pytest.raises(kcsxl.InputError, match=message):
        read(path)


def test_a_stray_far_cell_costs_neither_memory_nor_rows(delivery):
    edit(delivery, lambda sheets: sheets.book.active.__setitem__("XFD1048576", "oops"))
    tracemalloc.start()
    table = read(delivery)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows_in(table) == DELIVERY
    assert peak < 50e6


def test_any_other_encoding_can_be_named(tmp_path):
    text = "东西,南北,送达\n" + TEXT.partition("\n")[2].replace("yes", "是").replace("no", "否")
    table = read(csv_file(tmp_path, text, "gbk"), encoding="gbk")
    assert (table.region.names, Counter(table.target.cells())) == (["东西", "南北", "送达"], {"是": 7, "否": 8})
    assert "read as gbk" in str(table.notes[0])


@pytest.mark.parametrize("encoding", ["utf-8", "no such code"])
def test_a_wrong_encoding_is_named_as_the_fault(tmp_path, encoding):
    with pytest.raises(kcsxl.InputError, match=f'cannot be read as "{encoding}"') as raised:
        read(csv_file(tmp_path, "东西,送达\n1,是\n2,否\n", "gbk"), encoding=encoding)
    assert (raised.value.option, raised.value.remedy) == ("encoding", "Give another --encoding.")

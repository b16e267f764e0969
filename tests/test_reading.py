"""Tables as people keep them."""

import datetime
import json
import re
import tracemalloc
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

import kcsxl
from kcsxl.cells.dates import parse_date
from kcsxl.cells.numbers import parse_number
from kcsxl.columns import label_text
from kcsxl.options import Options
from kcsxl.tables.scoring import read_rows
from kcsxl.tables.sources import open_source
from kcsxl.tables.training import read_table
from tests.cases import DELIVERY_CSV
from tests.spreadsheets import edit, libreoffice, rewrite, write_book
from tests.tables import DELIVERY, HEADER

TEXT = DELIVERY_CSV.read_text(encoding="utf-8")


def read(source, **keywords):
    options = selection = Options.parse(keywords)
    return read_table(open_source(source, selection.encoding), selection, options.task)


def rows_in(table):
    return [list(row) for row in zip(*(column.cells() for column in (*table.features, table.target)), strict=True)]


def csv_file(tmp_path, text, encoding="utf-8", name="table.csv"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        *[("1,234.5", ".", 1234.5), ("1.234,5", ",", 1234.5), ("1 234,5", ",", 1234.5), ("１２．５", ".", 12.5)],
        *[("4.5%", ".", 0.045), ("¥1,200", ".", 1200), ("1,200円", ".", 1200), ("(30)", ".", -30), ("▲30", ".", -30)],
        *[("−2.5E-3", ".", -0.0025), ("+1", ".", 1), ("-$5", ".", -5), ("5-", ".", -5), ("12,34,567", ".", 1234567)],
        *[("1,23", ".", None), ("1.2.3", ".", None), ("12 kg", ".", None), ("14.6 9", ".", None), ("inf", ".", None)],
    ],
)
def test_numbers_as_people_type_them(text, mark, value):
    assert parse_number(text, mark) == value


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-05",
        "2024/1/5",
        "2024年1月5日",
        "令和6年1月5日",
        "R6.1.5",
        "5 Jan 2024",
        "January 5, 2024",
        "05-Jan-24",
        "5/1/2024",
        "05.01.2024",
        "2024-01-05T00:00:00",
    ],
)
def test_dates_as_people_type_them(text):
    assert parse_date(text, "dmy") == 45296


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
    assert any("cp932" in note for note in table.notes) == (encoding == "cp932")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_older_and_other_formats(delivery, kind):
    assert rows_in(read(libreoffice(delivery, kind))) == DELIVERY


def test_a_worksheet_or_a_dataframe(delivery):
    rewrite(delivery, lambda name, data: data.replace(b'ref="A1:C16"', b'ref="A1:B3"'))
    sources = openpyxl.load_workbook(delivery).active, openpyxl.load_workbook(delivery, read_only=True).active
    for source in (delivery, *sources, pd.DataFrame(DELIVERY, columns=HEADER)):
        assert rows_in(read(source)) == DELIVERY


@given(
    top=st.integers(0, 6),
    left=st.integers(0, 4),
    count=st.integers(8, 40),
    width=st.integers(1, 5),
    seed=st.integers(0, 99),
    extras=st.sets(
        st.sampled_from(["title", "id", "groups", "notes", "total", "footnote", "gap", "cover", "constant"])
    ),
    labels=st.sampled_from([(-1, 1), (0, 1), ("NG", "OK"), (False, True), ("不可", "可"), ("=1+1", "<=50K")]),
)
def test_the_table_is_found_wherever_it_is(tmp_path_factory, top, left, count, width, seed, extras, labels):
    names = [f"Measure {letter}" for letter in "ABCDE"[:width]]
    data = [
        [*row, labels[index % 2]]
        for index, row in enumerate(np.random.default_rng(seed).normal(size=(count, width)).round(3).tolist())
    ]
    rows = [[*names, "Verdict"], *map(list, data)]
    if "constant" in extras:
        rows = [[2012 if index else "Year", *row] for index, row in enumerate(rows)]
    if "id" in extras:
        rows = [[f"P-{index}" if index else "Part", *row] for index, row in enumerate(rows)]
    span = len(rows[0])
    if "gap" in extras:
        rows.insert(4, [None] * span)
    if "total" in extras:
        rows.append(["Total", *[None] * (span - 3), *([12.5] if span > 2 else []), None])
    if "groups" in extras:
        rows.insert(0, ["Inputs", *[None] * (span - 2), "Output"])
    if "notes" in extras:
        rows[2], rows[3] = [*rows[2], None, "Check this"], [*rows[3], None, "and this"]
    rows = (
        [["Inspection, spring"], []] * ("title" in extras) + rows + [[], ["Measured by hand."]] * ("footnote" in extras)
    )
    sheets = {"Read me": [["About"], ["Owner", "Quality"], ["Rows", count]]} if "cover" in extras else {}
    sheets["Data"] = [[]] * top + [[None] * left + row for row in rows]

    table = read(write_book(tmp_path_factory.mktemp("found") / "book.xlsx", sheets))
    assert [column.name for column in table.typed_columns] == [*names, "Verdict"]
    assert rows_in(table) == data
    assert [sheets["Data"][row - 1][left + span - 2] for row in table.rows] == [row[-2] for row in data]


def test_several_tables_are_listed_and_can_be_chosen_by_range_table_or_name(tmp_path):
    other = [["Height", "Weight", "Fit"], *([x + 100, y, label] for x, y, label in DELIVERY)]
    path = write_book(tmp_path / "two.xlsx", [HEADER, *DELIVERY, [], *other])
    with pytest.raises(kcsxl.InputError, match=r"(?s)holds 2 tables.*A1:C16.*A18:C33"):
        read(path)

    def name_them(sheets):
        sheets.book.active.add_table(Table(displayName="Addresses", ref="A1:C16"))
        sheets.book.defined_names.add(DefinedName("teacher", attr_text="Data!$A$1:$C$16"))

    edit(path, name_them)
    for keywords in ({"range": "a1:c16"}, {"range": "addresses"}, {"range": "teacher"}, {"target": "Within 1 hour"}):
        assert rows_in(read(path, **keywords)) == DELIVERY


def test_every_row_is_accounted_for(tmp_path):
    rows = [HEADER, *DELIVERY[:7], [1, 1, None], [None, None, "yes"], *DELIVERY[7:], ["合計", 3, None]]
    path = edit(
        write_book(tmp_path / "book.xlsx", rows), lambda s: setattr(s.book.active.row_dimensions[3], "hidden", True)
    )
    report = kcsxl.fit_workbook(path, textbook=True).as_json()
    assert report["rows"] == [*range(2, 9), *range(11, 19)]
    assert [entry["row"] for entry in report["skipped"]] == [9, 10, 19]
    assert any("1 hidden or filtered row" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("A14", "12 kg", 'Sheet "Data", A14: "12 kg" is not a number, but the rest of column "East (km)" is.'),
        ("A2", "l6", 'A2: "l6" is not a number'),
        ("B16", "#DIV/0!", 'B16: "#DIV/0!" is an error value'),
        ("C3", "#N/A", 'C3: "#N/A" is an error value'),
        ("B5", "=A5*2", 'B5: a formula in column "North (km)" has no stored value'),
        ("C4", "yse", 'C4: "yse" stands only once'),
        ("A6", datetime.datetime(2024, 3, 4), 'A6: "2024-03-04" is not a number'),
    ],
)
def test_a_bad_cell_is_named(delivery, cell, value, message):
    with pytest.raises(kcsxl.InputError, match=re.escape(message)):
        read(edit(delivery, lambda sheets: sheets.book.active.__setitem__(cell, value)))


@pytest.mark.parametrize(
    ("text", "message", "remedy", "first"),
    [
        ("a;y\n1.200;no\n3.450;yes\n2.100;no\n", "decimal mark or a thousands", {"decimal": ","}, 1200),
        ("a,y\n01/02/2024,no\n03/02/2024,yes\n04/02/2024,no\n", "day or the month", {"dates": "dmy"}, 45323),
        ("a,b\n1.5,2.5\n3.1,4.7\n2.2,0.1\n", 'not clear which column.*--target "b"', {"target": "b"}, 1.5),
    ],
)
def test_what_is_ambiguous_is_asked(tmp_path, text, message, remedy, first):
    with pytest.raises(kcsxl.InputError, match=message):
        read(csv_file(tmp_path, text))
    assert read(csv_file(tmp_path, text), **remedy).features[0].values[0] == first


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


def test_the_real_tables_read_as_recorded(corpus):
    for reading in json.loads((corpus / "tables/readings.json").read_text(encoding="utf-8")):
        path, choice = (
            corpus / "tables" / reading["file"],
            {"sheet": reading["sheet"]} if "user_k" in reading["file"] else {},
        )
        if reading.get("malformed_rows"):
            with pytest.raises(kcsxl.InputError, match=str(reading["malformed_rows"][0])):
                read(path)
            continue
        table = read(path, **choice)
        region = table.region
        assert (region.grid.sheet, region.area.top, region.area.width) == (
            reading["sheet"],
            reading["header_row"],
            reading["columns"],
        )
        assert (table.target.name, list(table.left_out)) == (reading["label_column"], reading["not_features"])
        assert Counter(map(label_text, table.target.cells())) == reading["class_counts"]


def test_a_table_in_two_blocks_once_its_malformed_row_is_repaired(corpus, tmp_path):
    text = (corpus / "tables/algerian_fires.csv").read_text(encoding="utf-8").replace("14.6 9", "14.6,9")
    table = read(csv_file(tmp_path, text))
    assert (Counter(table.target.cells()), table.left_out) == ({"not fire": 106, "fire": 138}, {"year": "constant"})


PARTS = [[f"P{i}", 1.25 + i * 7 % 12 / 2, 10.5 + i * 5 % 12 * 6, i % 2] for i in range(12)]
PART_HEADER = ["Part", "Width", "Load", "Class"]
SIZES = [("Width", "number"), ("Load", "number")]


def read_sheet(tmp_path, rows, **keywords):
    return read(write_book(tmp_path / "book.xlsx", rows), **keywords)


def read_new(tmp_path, text, features=SIZES):
    return read_rows(open_source(csv_file(tmp_path, text)), Options(), features)


def with_column(name, cells):
    return [[name, *PART_HEADER[2:]], *([cell, *row[2:]] for cell, row in zip(cells, PARTS, strict=True))]


def summary(function, rows=PARTS):
    return [round(float(value), 2) for value in function([row[1:] for row in rows], axis=0)]


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ([*PARTS[:6], ["Subtotal", 20, 200, 3], *PARTS[6:], ["Subtotal", 21, 210, 3]], [8, 15]),
        ([*PARTS[:2], ["小計", 20, 200, 3], *PARTS[2:], ["小計", 21, 210, 3], ["合計", 41, 410, 6]], [4, 15, 16]),
        ([*PARTS[:3], ["East total", *summary(np.sum, PARTS[:3])], *PARTS[3:]], [5]),
        ([*PARTS[:3], ["Total", *summary(np.sum, PARTS[:3])], *PARTS[3:], ["Total", *summary(np.sum)]], [5, 15]),
        ([*PARTS, ["Max", 9, 90, 1], ["Min", 1, 10, 0]], [14, 15]),
        ([*PARTS, [None, *summary(np.sum)], [None, *summary(np.mean)]], [14, 15]),
        ([*PARTS[:4], ["Max", None, 20, 1], *PARTS[4:], ["Total Oil", 3, 30, 0]], []),
        ([*PARTS, ["Max", 3, 30, 0]], []),
    ],
)
def test_totals_are_told_from_rows_with_such_names(tmp_path, rows, totals):
    table = read_sheet(tmp_path, [PART_HEADER, *rows])
    assert table.skipped == dict.fromkeys(totals, "a total")
    assert len(table.rows) == len(rows) - len(totals)


@pytest.mark.parametrize(
    ("ending", "totals"), [([summary(np.sum)], [14]), ([[], [], [4.1, 44, 0.47]], [16]), ([[], [4.1, 44, 1]], [])]
)
def test_a_full_row_of_sums_or_means_needs_no_caption(tmp_path, ending, totals):
    assert list(read_sheet(tmp_path, [row[1:] for row in (PART_HEADER, *PARTS)] + ending).skipped) == totals


def test_a_category_may_be_called_total_or_average(tmp_path):
    assert not read_sheet(tmp_path, with_column("Damage", ["Total", "Slight", "Average"] * 4)).skipped
    assert not read_new(tmp_path, "Fit,Load\nGood,1\nPoor,2\nAverage,3\n", [("Fit", "category"), SIZES[1]]).skipped


def test_every_named_row_to_predict_is_kept(tmp_path):
    table = read_new(tmp_path, "Name,Load,Width\nAl,80,3\nMax,20,\nBo,,\nCy,50,5\nTotal Oil,30,4\n\nMeasured in May\n")
    assert (table.raw("Name"), table.skipped) == (["Al", "Max", "Bo", "Cy", "Total Oil"], {8: "a note"})


def test_a_header_may_be_one_of_its_labels(tmp_path):
    text = "Width,Load,Pass\n3,80,Pass\n7,20,Fail\n4,70,Pass\n8,25,Fail\n"
    assert read(csv_file(tmp_path, text)).target.cells() == ["Pass", "Fail"] * 2
    assert read_new(tmp_path, text).features[0].cells() == [3, 7, 4, 8]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, "n.d.", 3, 4, 5, "n.d.", 6, 7, "n.d.", 1, 2], 'A4, A8 and A11: "n.d." is not a number'),
        (["900 g", *(f"{n} kg" for n in range(11))], 'A2: "900 g" is not a number of "kg"'),
        ([44.6, *(f"{n}.5%" for n in range(60, 71))], 'A2: "44.6" has no % sign'),
        (["44.6%", *range(60, 71)], 'A2: "44.6%" has a % sign'),
        (["1,250", *(n / 2 for n in range(2, 13))], 'A2: "1,250" could have a decimal mark'),
    ],
)
def test_a_cell_unlike_its_column_is_named(tmp_path, cells, message):
    with pytest.raises(kcsxl.InputError, match=re.escape(message)):
        read_sheet(tmp_path, with_column("Size", cells))


@pytest.mark.parametrize(
    ("name", "cells", "start"),
    [
        ("Share", [f"{n}%" for n in range(60, 72)], [0.6, 0.61]),
        ("Share", [0.446, *(f"{n}%" for n in range(60, 71))], [0.446, 0.6]),
        ("Price", ["1,250", *(n * 70.5 for n in range(1, 12))], [1250, 70.5]),
        ("Mass", ["-", *(f"{n} kg" for n in range(5, 16))], [None, 5]),
        ("Pack", ["500 g", "1 kg", "2 kg", "5 kg"] * 3, ["500 g", "1 kg"]),
        ("Rooms", [1, 2, "3+"] * 4, ["1", "2"]),
        ("Smoker", [1, None, None] * 4, ["1", None]),
        ("Reynolds number", [1370 + 911 * n for n in range(12)], [1370, 2281]),
        ("Body mass index", [18, 31, 22, 27, 24, 35, 22, 19, 29, 27, 40, 21], [18, 31]),
    ],
)
def test_ordinary_columns_are_features(tmp_path, name, cells, start):
    feature = read_sheet(tmp_path, with_column(name, cells)).features[0]
    assert (feature.name, feature.cells()[:2]) == (name, start)


@pytest.mark.parametrize(("name", "step"), [("Order number", 37), ("Wagon number", 1)])
def test_serial_numbers_are_identifiers(tmp_path, name, step):
    assert read_sheet(tmp_path, with_column(name, range(500, 500 + 12 * step, step))).identifier == name


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_unit_is_taken_off_new_rows_and_named(tmp_path, count):
    table = read_new(tmp_path, "Width,Load\n" + "".join(f"3,{80 + n} lb\n" for n in range(count)))
    assert table.features[1].cells()[0] == 80
    assert 'unit "lb" was taken off "Load"' in table.notes[0]
    with pytest.raises(kcsxl.InputError, match='B2: "8o" is not a number'):
        read_new(tmp_path, "Width,Load\n3,8o\n")


def test_a_cell_merged_downwards_counts_in_each_row(tmp_path):
    rows = [["Line", "Width", "Class"], *([None, row[1], None] for row in PARTS)]
    rows[1][0], rows[5][0], rows[1][2], rows[7][2] = "North", "South", "no", "yes"
    areas = "A2:A5", "A6:A12", "C2:C7", "C8:C13"
    table = read(edit(write_book(tmp_path / "b.xlsx", rows), lambda s: [s.book.active.merge_cells(a) for a in areas]))
    assert table.features[0].cells() == ["North"] * 4 + ["South"] * 7 + [None]
    assert table.target.cells() == ["no"] * 6 + ["yes"] * 6
    assert table.region.grid.cells[2, 0] == ""  # the check for changed data compares these with the sheet


def test_a_row_of_units_joins_the_names(tmp_path):
    table = read_sheet(tmp_path, [PART_HEADER, ["-", "mm", "kg", "-"], *PARTS], features=["Width", "Load (kg)"])
    assert [column.name for column in table.typed_columns] == ["Width (mm)", "Load (kg)", "Class"]
    assert read_new(tmp_path, "Load,Width\n80,3\n", [("Width (mm)", "number")]).features[0].cells() == [3]
    with pytest.raises(kcsxl.InputError, match="has no column"):
        read_new(tmp_path, "Load,Width (in)\n80,3\n", [("Width (mm)", "number")])


def labelled(labels):
    return [["Width", "Class"], *([row[1], label] for row, label in zip(PARTS, labels * 4, strict=False))]


def test_a_dash_is_no_label_unless_it_is_a_sign(tmp_path):
    assert read_sheet(tmp_path, labelled(["yes", "no", "-", "no"])).target.cells()[:3] == ["yes", "no", None]
    assert read_sheet(tmp_path, labelled(["+", "±", "-", "+"])).target.cells()[:3] == ["+", "±", "-"]


@pytest.mark.parametrize("labels", [["Y", "N", "yes", "no"], ["M", "F", "male", "female"], ["Y", "yes", "no", "no"]])
def test_two_spellings_of_a_class_are_asked_about(tmp_path, labels):
    with pytest.raises(kcsxl.InputError, match="another spelling"):
        read_sheet(tmp_path, labelled(labels))
    assert len(read_sheet(tmp_path, labelled(labels), task="classify").target.levels) == len(set(labels))


def test_a_table_that_runs_sideways_is_told_so(tmp_path):
    with pytest.raises(kcsxl.InputError, match="A1:P3: the table seems to run sideways"):
        read_sheet(tmp_path, [list(column) for column in zip(HEADER, *DELIVERY, strict=True)])

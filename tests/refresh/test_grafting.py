"""The user's workbook comes back whole."""

import re
from collections import Counter

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from openpyxl.styles import Font
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.workbook.defined_name import DefinedName
from python_calamine import CalamineWorkbook

import kcsxl
from kcsxl.xlsx.graft import Graft
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.page import Book
from kcsxl.xlsx.styles import Style
from tests.cases import CASES, DELIVERY_CSV, assert_close
from tests.spreadsheets import (
    Sheets,
    assert_consistent,
    assert_stored_values_hold,
    edit,
    libreoffice,
    parts,
    rewrite,
    sweep,
    write_book,
)
from tests.tables import DELIVERY, HEADER, mixed

MAY_CHANGE = {"[Content_Types].xml", "xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/styles.xml"}


HOSTS = [
    *("ox_charts.xlsx", "poi_SimpleStrict.xlsx", "umya_aaa.xlsm"),
    *sweep("cal_errors.xlsx", "cx_SparklineThemes.xlsx", "cx_ValidationWithSheetReference.xlsx", "ox_loadExample.xlsx"),
    *sweep("ox_loadThreadComment.xlsx", "poi_ConditionalFormattingSamples.xlsx", "poi_WithChartSheet.xlsx"),
    *sweep("rx_deaths.xlsx", "rx_type-me.xlsx"),
]


def assert_untouched(before, after):
    assert {name for name, data in before.items() if after.get(name) != data} <= MAY_CHANGE


@pytest.fixture(scope="module")
def schema_errors(corpus):
    schemas = {
        r"xl/(workbook|styles|worksheets/\w+)\.xml": "sml.xsd",
        r"xl/charts/chart\d+\.xml": "dml-chart.xsd",
        r"xl/drawings/drawing\d+\.xml": "dml-spreadsheetDrawing.xsd",
    }
    schemas = {pattern: etree.XMLSchema(file=str(corpus / "schemas" / name)) for pattern, name in schemas.items()}

    def errors(package):
        found = Counter()
        for name, data in package.items():
            for schema in (schema for pattern, schema in schemas.items() if re.fullmatch(pattern, name)):
                if b"purl.oclc.org" not in data:
                    schema.validate(etree.fromstring(data))
                    found.update((name, error.message) for error in schema.error_log)
        return found

    return errors


@pytest.mark.parametrize("name", HOSTS)
def test_workbooks_saved_by_excel_come_back_intact(corpus, schema_errors, tmp_path, name):
    book, path = Book(), tmp_path / name
    page = book.page("Teacher")
    for column, values in enumerate(zip(HEADER, *DELIVERY, strict=True), 1):
        page.down(1, column, values)
    graft = Graft(Package((corpus / "excel-files" / name).read_bytes(), name))
    graft.put(book)
    path.write_bytes(graft.package().data)
    original = parts(corpus / "excel-files" / name)

    output = kcsxl.fit_workbook(path, sheet="Teacher").output
    sizes, errors_in_original = [], schema_errors(original)
    for _ in range(3):
        package = parts(output)
        assert_untouched(original, package)
        assert_consistent(package)
        assert not schema_errors(package) - errors_in_original
        sizes.append(sum(map(len, package.values())))
        kcsxl.fit_workbook(output)
    assert sizes[2] <= sizes[1] + 4
    charts = [data for part, data in parts(libreoffice(output)).items() if part.startswith("xl/charts/chart")]
    assert any(b"Boundary f(x) = 0" in chart for chart in charts)


@pytest.mark.parametrize("labels", [("buy", "leave"), ("a", "b", "c")])
def test_a_new_workbook_is_valid(schema_errors, tmp_path, labels):
    rows = mixed(40, labels)
    assert not schema_errors(
        parts(kcsxl.fit_workbook(pd.DataFrame(rows[1:], columns=rows[0]), tmp_path / "new.xlsx").output)
    )


TEXT = st.text(st.characters(codec="utf-8", exclude_categories=["Cs"]), min_size=1, max_size=12) | st.sampled_from(
    ["=1+1", "#N/A", "_x0041_", " a\r\n"]
)


TITLES = st.lists(
    st.text("abSVM '日&<", min_size=1, max_size=6).filter(lambda t: t == t.strip("' ")),
    min_size=2,
    max_size=4,
    unique_by=str.casefold,
)


@given(
    titles=TITLES,
    values=st.lists(TEXT | st.floats(allow_nan=False, allow_infinity=False) | st.booleans(), min_size=1, max_size=6),
    prefixed=st.booleans(),
)
def test_grafting_keeps_the_host_and_writes_any_value_exactly(tmp_path_factory, titles, values, prefixed):
    path = write_book(tmp_path_factory.mktemp("graft") / "host.xlsx", {title: [[title, 1]] for title in titles[1:]})
    edit(path, lambda sheets: setattr(sheets.book.active["A1"], "font", Font(size=33)))
    if prefixed:
        prefix = lambda data: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", data).replace(b"xmlns=", b"xmlns:x=")  # noqa: E731
        rewrite(path, lambda name, data: prefix(data) if name in ("xl/workbook.xml", "xl/styles.xml") else data)
    before = parts(path)
    for _ in range(2):
        book = Book()
        book.name("mine", book.page(titles[0]).down(1, 1, values, Style("0.000", bold=True)))
        graft = Graft(Package(path.read_bytes(), "host"))
        graft.put(book)
        path.write_bytes(graft.package().data)

    assert_untouched(before, parts(path))
    assert_consistent(parts(path))
    read = CalamineWorkbook.from_path(path).get_sheet_by_name(titles[0], load_merged_cells=False).to_python()
    assert [row[0] for row in read] == values
    sheets = Sheets(path)
    assert sheets.book.sheetnames == [*titles[1:], titles[0]]
    assert (sheets.book[titles[1]]["A1"].font.size, sheets.book[titles[0]]["A1"].font.b) == (33, True)


def test_other_input_gets_a_new_workbook_with_the_data_and_can_be_refreshed(tmp_path):
    (source := tmp_path / "配送.csv").write_text(
        "Title\n\n" + DELIVERY_CSV.read_text().replace(",", ";").replace(".", ",")
    )
    path = kcsxl.fit_workbook(source, textbook=True).output
    sheets = Sheets(path)
    assert (path.name, sheets.book.sheetnames[0]) == ("配送.svm.xlsx", "SVM Summary")
    assert [list(row) for row in sheets.book["Data"].values][2:] == [HEADER, *DELIVERY]
    assert_stored_values_hold(path, "ironcalc")
    assert_close(kcsxl.fit_workbook(path).model.lambdas, CASES["delivery_poly"]["expect"]["lambdas"])


def test_a_users_sheet_or_name_like_ours_is_left_alone(tmp_path):
    path = write_book(tmp_path / "book.xlsx", {"Data": [HEADER, *DELIVERY], "svm summary": [["mine"]]})
    for _ in range(2):
        kcsxl.fit_workbook(path, in_place=True)
    sheets = Sheets(path)
    assert sheets.text("svm summary") == "mine"
    assert [name for name in sheets.book.sheetnames if "Summary" in name] == ["SVM Summary (2)"]

    other = write_book(tmp_path / "other.xlsx", [HEADER, *DELIVERY])
    edit(other, lambda sheets: sheets.book.defined_names.add(DefinedName("svm_w0", attr_text="Data!$A$2")))
    with pytest.raises(kcsxl.InputError, match="name of its own called svm_w0"):
        kcsxl.fit_workbook(other)


def test_dates_in_a_1904_workbook(tmp_path):
    book, rows = openpyxl.Workbook(), mixed(18)
    book.epoch = CALENDAR_MAC_1904
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "mac.xlsx")
    outcome = kcsxl.fit_workbook(tmp_path / "mac.xlsx")
    assert outcome.model.w0 == kcsxl.fit(write_book(tmp_path / "windows.xlsx", rows)).w0
    assert_stored_values_hold(outcome.output, "libreoffice")


def test_a_far_cell_in_an_ods_file_keeps_its_address(delivery):
    edit(delivery, lambda sheets: sheets.book.active.__setitem__("CV900000", "oops"))
    sheets = Sheets(kcsxl.fit_workbook(libreoffice(delivery, "ods"), textbook=True).output)
    assert sheets.book["Data"]["CV900000"].value == "oops"
    assert sheets["svm_w0"] == pytest.approx([CASES["delivery_poly"]["expect"]["w0"]])

"""The user's workbook comes back whole, and fitting again loses nothing."""

import datetime
import errno
import os
import posixpath
import re
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from openpyxl.comments import Comment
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
    assert_stored_values_hold,
    edit,
    libreoffice,
    parts,
    recalculated,
    resave,
    rewrite,
    type_into_predict,
    write_book,
)
from tests.tables import DELIVERY, HEADER, mixed

MAY_CHANGE = {"[Content_Types].xml", "xl/_rels/workbook.xml.rels", "xl/workbook.xml", "xl/styles.xml"}
HOSTS = [
    *("cal_errors.xlsx", "cx_SparklineThemes.xlsx", "cx_ValidationWithSheetReference.xlsx", "ox_charts.xlsx"),
    *("ox_loadExample.xlsx", "ox_loadThreadComment.xlsx", "poi_ConditionalFormattingSamples.xlsx"),
    *("poi_SimpleStrict.xlsx", "poi_WithChartSheet.xlsx", "rx_deaths.xlsx", "rx_type-me.xlsx", "umya_aaa.xlsm"),
]


def assert_untouched(before, after):
    assert {name for name, data in before.items() if after.get(name) != data} <= MAY_CHANGE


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


def add_rows(*rows):
    return lambda sheets: [sheets.book["Data"].append(row) for row in rows]


def set_option(name, value):
    return lambda sheets: setattr(
        next(row for row in sheets.cells("svm_settings") if row[0].value == name)[1], "value", value
    )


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
    sizes = []
    for _ in range(3):
        package = parts(output)
        assert_untouched(original, package)
        assert_consistent(package)
        assert not schema_errors(package) - schema_errors(original)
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


@pytest.mark.parametrize("save", [lambda path: path, resave], ids=["openpyxl", "libreoffice"])
def test_a_refresh_takes_in_rows_and_settings_and_keeps_typing_and_references(delivery, save):
    def work(sheets):
        add_rows([1, 1, "yes"], [30, 30, "no"])(sheets)
        set_option("C", 0.5)(sheets)
        sheets.book["SVM Predict"]["A6"], sheets.book["SVM Predict"]["B6"] = "=Data!A4", 2
        sheets.cells("svm_predict_notes")[1][0].value = "the depot"
        mine = sheets.book.create_sheet("Mine")
        mine["A1"], mine["A2"] = "=svm_w0", "='SVM Summary'!B18"

    path = type_into_predict(kcsxl.fit_workbook(delivery, radius=30, gamma=5).output, [[10, 10]])
    before = save(edit(path, work)).read_bytes()
    outcome = kcsxl.fit_workbook(path, gamma=8)
    model = outcome.model
    assert (outcome.output, outcome.destination.backup.read_bytes()) == (path, before)
    assert (len(model.lambdas), model.used.C, model.used.radius, model.used.gamma) == (17, 0.5, 30, 8)
    assert_consistent(parts(path))

    sheets = recalculated(path, "libreoffice")
    assert sheets["svm_predict_f"][:2] == pytest.approx(model.decision_function([[10, 10], [3.4, 2]]))
    assert sheets["svm_predict_notes"][1] == "the depot"
    assert [row[0] for row in sheets.book["Mine"].values] == pytest.approx([model.w0] * 2)
    assert sheets["svm_status"] == ["The fit is up to date."]
    assert sum(name.startswith("SVM") for name in sheets.book.sheetnames) == 6


def test_a_refresh_searches_again_for_what_was_auto_and_drops_what_no_longer_applies(tmp_path):
    path = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", mixed(40)), gamma=7).output
    again = kcsxl.fit_workbook(path).model
    assert (again.given.gamma, again.given.beta, bool(again.comparison)) == (7, None, True)
    assert kcsxl.fit_workbook(path, kernel="rbf", folds=0).model.kernel.name == "rbf"
    assert "Not used" in Sheets(path).text("SVM Details")
    assert [p.name for p in tmp_path.glob("*backup*")] == ["book.svm.backup.xlsx"]


def test_a_given_range_grows_with_its_table_but_not_over_rows_that_it_left_out(delivery):
    whole = kcsxl.fit_workbook(delivery, range="A1:C16", folds=0).output
    assert len(kcsxl.fit_workbook(edit(whole, add_rows([1, 1, "yes"]))).model.lambdas) == 16
    part = kcsxl.fit_workbook(delivery, delivery.with_name("part.xlsx"), range="A1:C10").output
    assert len(kcsxl.fit_workbook(part).model.lambdas) == 9


def test_a_backup_with_edits_or_a_strangers_file_is_never_replaced(delivery):
    path = kcsxl.fit_workbook(delivery, textbook=True).output
    (stranger := path.with_name("delivery.svm.backup.xlsx")).write_bytes(b"mine")
    edit(path, lambda sheets: sheets.book["SVM Results"].__setitem__("P1", "my remark"))
    backup = kcsxl.fit_workbook(path).destination.backup
    kcsxl.fit_workbook(path)
    kcsxl.fit_workbook(path)
    assert "my remark" in Sheets(backup).text("SVM Results")
    assert stranger.read_bytes() == b"mine"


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


@pytest.mark.parametrize("save", [lambda path: path, resave], ids=["openpyxl", "libreoffice"])
@pytest.mark.parametrize("labels", [("buy", "leave"), ("a", "b", "c")])
def test_fitting_the_source_again_keeps_what_was_typed(tmp_path, save, labels):
    source, typed = (
        write_book(tmp_path / "book.xlsx", mixed(30, labels)),
        [100, datetime.datetime(2024, 3, 1), "North", True],
    )
    path = save(type_into_predict(kcsxl.fit_workbook(source).output, [typed]))
    kcsxl.fit_workbook(write_book(source, mixed(33, labels)), ignore="Joined")
    assert Sheets(path)["svm_predict_in"][:3] == [100, "North", True]
    assert "Joined" in Sheets(path).text("SVM Predict")


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        (add_rows([1, 1, "yes"]), "changes to its other sheets"),
        (lambda sheets: sheets.book.create_sheet("Mine"), "changes to its other sheets"),
        (lambda sheets: sheets.book["SVM Results"].__setitem__("P1", "remark"), 'the edits on "SVM Results"'),
        (lambda sheets: sheets.book["SVM Predict"].__setitem__("P9", "=A9*2"), 'the edits on "SVM Predict"'),
        (lambda sheets: sheets.book["SVM Results"].__setitem__("B6", -24.50001), 'the edits on "SVM Results"'),
        (lambda sheets: setattr(sheets.book["Data"]["A2"], "comment", Comment("why?", "")), "comments"),
        (set_option("C", 3), "the changed settings"),
    ],
)
def test_other_edits_are_not_overwritten_without_force(delivery, change, loss):
    path = edit(kcsxl.fit_workbook(delivery, textbook=True).output, change)
    before = path.read_bytes()
    with pytest.raises(kcsxl.OutputError, match=f"(?s){loss}.*--force"):
        kcsxl.fit_workbook(delivery, textbook=True)
    assert path.read_bytes() == before
    assert kcsxl.fit_workbook(delivery, textbook=True, force=True).destination.backup.read_bytes() == before


def test_rows_added_to_a_result_are_still_protected_after_its_refresh(delivery):
    kcsxl.fit_workbook(edit(kcsxl.fit_workbook(delivery).output, add_rows([1, 1, "yes"])))
    with pytest.raises(kcsxl.OutputError, match="other sheets"):
        kcsxl.fit_workbook(delivery)


def test_an_unrelated_file_or_the_input_is_not_overwritten(delivery):
    other = write_book(delivery.with_name("delivery.svm.xlsx"), [["accounts"]])
    with pytest.raises(kcsxl.OutputError, match="not a kcsxl result"):
        kcsxl.fit_workbook(delivery)
    with pytest.raises(kcsxl.OutputError, match="the input itself"):
        kcsxl.fit_workbook(delivery, delivery, force=True)
    assert Sheets(other).text("Data") == "accounts"


def test_a_model_for_handing_on_does_not_take_the_typed_cases_along(delivery):
    path = type_into_predict(kcsxl.fit_workbook(delivery).output, [[1.234, 5]])
    handed_on = kcsxl.fit_workbook(path, model_only=True).output
    assert (handed_on.name, Sheets(handed_on)["svm_predict_in"][0]) == ("delivery.svm.model.xlsx", None)


@pytest.mark.parametrize(
    ("broken", "error", "message"),
    [
        ((os, "fsync"), OSError(errno.ENOSPC, "No space left on device"), "No space left.*Nothing was changed"),
        ((Path, "replace"), PermissionError(errno.EACCES, "Access is denied"), "locked|Access is denied"),
        ((os, "fsync"), KeyboardInterrupt(), None),
    ],
)
def test_a_full_disk_a_lock_or_an_interrupt_loses_nothing(delivery, monkeypatch, broken, error, message):
    def fail(*_):
        raise error

    before = delivery.read_bytes()
    monkeypatch.setattr(*broken, fail)
    with pytest.raises(kcsxl.OutputError if message else KeyboardInterrupt, match=message):
        kcsxl.fit_workbook(delivery, in_place=True)
    assert [path.read_bytes() for path in delivery.parent.iterdir()] == [before]


def test_a_save_made_during_the_fit_is_not_overwritten(delivery, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: write_book(delivery, [["newer"]]))
    with pytest.raises(kcsxl.OutputError, match="was saved during the fit"):
        kcsxl.fit_workbook(delivery, in_place=True)
    assert Sheets(delivery).text("Data") == "newer"


def test_dates_in_a_1904_workbook(tmp_path):
    book, rows = openpyxl.Workbook(), mixed(18)
    book.epoch = CALENDAR_MAC_1904
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "mac.xlsx")
    outcome = kcsxl.fit_workbook(tmp_path / "mac.xlsx")
    assert outcome.model.w0 == kcsxl.fit(write_book(tmp_path / "windows.xlsx", rows)).w0
    assert_stored_values_hold(outcome.output, "libreoffice")


def test_a_result_for_another_source_is_kept(delivery):
    output = kcsxl.fit_workbook(delivery, textbook=True).output
    first = output.read_bytes()
    for name in ("second.xlsx", "third.xlsx"):
        kcsxl.fit_workbook(write_book(delivery.with_name(name), [HEADER, *DELIVERY[1:]]), output, textbook=True)
    assert output.with_name("delivery.svm.backup.xlsx").read_bytes() == first


def rename(sheets, name, text):
    sheets.book.defined_names[name].attr_text = text


def a_row_inserted_on_top(sheets):
    sheets.book["SVM Predict"].insert_rows(5)
    for name, cells in (("in", "$A$6:$B$105"), ("class", "$C$6:$C$105"), ("notes", "$E$6:$E$105")):
        rename(sheets, f"svm_predict_{name}", f"'SVM Predict'!{cells}")


def every_row_deleted(sheets):
    sheets.book["SVM Predict"].delete_rows(5, 100)
    for name in ("in", "class", "f", "notes"):
        rename(sheets, f"svm_predict_{name}", "#REF!")


@pytest.mark.parametrize("change", [a_row_inserted_on_top, every_row_deleted])
def test_typed_cases_and_added_columns_survive_changes_to_the_rows_of_predict(delivery, change):
    def work(sheets):
        change(sheets)
        for cell, value in {"A5": 5.5, "B5": -2, "E5": "newest", "F4": "Actual", "F5": "yes"}.items():
            sheets.book["SVM Predict"][cell] = value

    path = edit(kcsxl.fit_workbook(delivery, textbook=True).output, work)
    kcsxl.fit_workbook(path)
    assert Sheets(path)["svm_predict_in"][:3] == [5.5, -2, None]
    assert Sheets(path)["svm_predict_notes"][:3] == ["newest", "yes", None]


def test_a_refresh_does_not_move_cells_from_under_the_users_formulas(delivery):
    def work(sheets):
        sheets.book.create_sheet("Mine")["B2"] = "='SVM Predict'!D5"
        for row in range(1, 17):
            sheets.book["Data"].cell(row, 4, "Load" if row == 1 else row * 7 % 5 + 0.5)

    path = edit(kcsxl.fit_workbook(delivery, folds=0).output, work)
    with pytest.raises(kcsxl.OutputError, match="Mine!B2"):
        kcsxl.fit_workbook(path)
    assert len(kcsxl.fit_workbook(path, force=True).model.encoding.names) == 3


def test_a_refresh_does_not_learn_from_the_models_own_answers(delivery):
    def work(sheets):
        for row in range(1, 17):
            sheets.book["Data"].cell(row, 4, "Score" if row == 1 else f"=INDEX(svm_f,{row - 1})")

    path = resave(edit(kcsxl.fit_workbook(delivery, folds=0).output, work))
    assert kcsxl.fit_workbook(path).model.encoding.names == HEADER[:2]


def test_a_save_alone_is_no_edit(tmp_path):
    source = write_book(tmp_path / "book.xlsx", [["x", "t"], *([x, x > 5] for x in (1.5, 3, 4, 7, 8, 9.5))])
    assert kcsxl.fit_workbook(resave(kcsxl.fit_workbook(source).output)).destination.edited == ()


def test_a_wrong_setting_is_placed_and_a_bare_model_is_named(delivery):
    path = edit(kcsxl.fit_workbook(delivery, beta=0.01).output, set_option("kernel", "poly"))
    with pytest.raises(kcsxl.InputError, match=r"under Settings: --beta does not apply.*Set it to auto"):
        kcsxl.fit_workbook(path)
    with pytest.raises(kcsxl.InputError, match="a model but no data"):
        kcsxl.fit_workbook(kcsxl.fit_workbook(delivery, delivery.with_name("m.xlsx"), model_only=True).output)


def test_a_far_cell_in_an_ods_file_keeps_its_address(delivery):
    edit(delivery, lambda sheets: sheets.book.active.__setitem__("CV900000", "oops"))
    sheets = Sheets(kcsxl.fit_workbook(libreoffice(delivery, "ods"), textbook=True).output)
    assert sheets.book["Data"]["CV900000"].value == "oops"
    assert sheets["svm_w0"] == pytest.approx([CASES["delivery_poly"]["expect"]["w0"]])

"""Fitting a newer file over a result in which somebody has worked carries on with that result."""

import shutil

import pytest
from openpyxl.cell import Cell
from openpyxl.chart import LineChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

import kcsxl
from kcsxl.xlsx import transplant
from kcsxl.xlsx.graft import Graft
from kcsxl.xlsx.package import Package
from tests.audit import assert_no_faults
from tests.edits import define, set_cell, set_option, together, type_cases
from tests.refresh.orders import DAY, HEADER, INPUTS, QUICK, fitted, orders, set_role, write_csv
from tests.refresh.test_formats import released
from tests.spreadsheets import SAVES, Sheets, assert_consistent, edit, parts, recalculated, sweep, write_book

NEWER = [HEADER, *orders(30), *orders(20, 30, faulty=1)]
WRITERS = {"csv": write_csv, "xlsx": write_book}


def report_sheet(sheets):
    page = sheets.book.create_sheet("Report")
    for row in (["Name", "Amount"], ["Caught", "=svm_caught"], ["Rows", "=COUNT(Data!B:B)*factor"], ["On", DAY]):
        page.append(row)
    page["A2"].font, page["A2"].comment = Font(bold=True, color="FFAA0000"), Comment("why?", "Aoki")
    page["B3"].number_format = '0.0" rows"'
    page.conditional_formatting.add("B2", CellIsRule("greaterThan", ["1"], fill=PatternFill(bgColor="FF00FF00")))
    page.add_table(Table(displayName="Figures", ref="A1:B4"))
    chart = LineChart()
    chart.add_data(Reference(page, 2, 2, 2, 3))
    page.add_chart(chart)
    define("factor", "2")(sheets)


@SAVES
@pytest.mark.parametrize("kind", WRITERS)
def test_the_users_sheets_and_the_problem_are_kept(tmp_path, kind, save):
    source = WRITERS[kind](tmp_path / f"orders.{kind}", [HEADER, *orders(30)])
    path = kcsxl.fit_workbook(source, **QUICK).output
    save(edit(path, together(report_sheet, set_role("Load", "ignore"), type_cases([[12, 70, "B"]]))))
    titles = Sheets(path).titles
    for _again in range(2):
        report = kcsxl.fit_workbook(WRITERS[kind](source, NEWER)).as_json()
        assert (report["features"], report["validation"]["focus"]) == (["Width", "Line"], "NG")
        assert (report["kernel"]["name"], Sheets(path).titles) == ("rbf", titles)
    assert report["backup"] is None

    page = Sheets(path, values=False).book["Report"]
    assert (page["A2"].value, page["A2"].font.color.rgb, page["A2"].comment.text) == ("Caught", "FFAA0000", "why?")
    assert ("rows" in page["B3"].number_format, page["B4"].value, len(page._charts)) == (True, DAY, 1)
    (rule,) = (rule for cells in page.conditional_formatting for rule in cells.rules)
    assert (rule.dxf.fill.bgColor.rgb, list(page.tables)) == ("FF00FF00", ["Figures"])
    sheets = recalculated(path, "libreoffice")
    assert [sheets.value("Report", row, 2) for row in (2, 3)] == [*sheets["svm_caught"], 100]
    assert (sheets["svm_predict_class"][0], sheets["svm_stale"]) == ("NG", [0])
    assert_consistent(parts(path))
    assert_no_faults(path)


@pytest.fixture(scope="module")
def first_result(tmp_path_factory):
    source = write_csv(tmp_path_factory.mktemp("orders") / "orders.csv", [HEADER, *orders(30)])
    return kcsxl.fit_workbook(source, **QUICK | {"folds": 0}, ignore="Load").output


@pytest.fixture
def result(first_result, tmp_path):
    return tmp_path / shutil.copy(first_result, tmp_path)


def fit_over(result, rows, **options):
    return kcsxl.fit_workbook(write_csv(result.with_name("orders.csv"), rows), **options)


def test_an_untouched_result_is_fitted_afresh(result):
    assert fit_over(result, NEWER, folds=0).model.features == INPUTS


def test_a_header_is_followed_into_a_file_of_other_rows(result):
    edit(result, type_cases([[12, "B"]]))
    model = fit_over(result, [["Order", "Breadth", *HEADER[2:]], *orders(30, 100)]).model
    assert (model.features, Sheets(result)["svm_predict_in"][:2]) == (["Breadth", "Line"], [12, "B"])


def test_a_reference_to_the_data_stops_a_fit_that_would_move_its_column(result):
    edit(result, set_cell("Mine", "A1", "=AVERAGE(Data!B2:B31)"))
    with pytest.raises(kcsxl.OutputError, match="meant by Mine!A1"):
        fit_over(result, [row[1:] for row in NEWER])
    assert any("grown past the range in Mine!A1" in note for note in fit_over(result, NEWER).as_json()["notes"])


def test_a_score_sheet_that_was_added_to_the_result_is_still_answered_for(result):
    def work(sheets):
        page = sheets.book.create_sheet("Next")
        for row in (["Width", "Line"], [12.2, "A"], [9.9, "B"]):
            page.append(row)

    fit_over(edit(result, together(work, set_option("score_sheet", "Next"))), NEWER)
    assert Sheets(result)["svm_list_class"] == ["OK", "NG"]


def test_another_table_starts_afresh_and_leaves_the_users_sheets_in_a_backup(result):
    fit_over(edit(result, set_cell("Mine", "A1", "remark")), NEWER)
    outcome = fit_over(
        result, [["Height", "Age", "Result"], *([*row[1:3], row[5]] for row in orders(20, 200))], folds=0
    )
    assert (outcome.model.features, "Mine" in Sheets(result).titles) == (["Height", "Age"], False)
    assert Sheets(outcome.backup).text("Mine") == "remark"


def test_a_sheet_that_the_source_has_lost_does_not_come_back(tmp_path):
    source = write_book(tmp_path / "orders.xlsx", {"Data": NEWER, "Private": [["salary"]]})
    path = edit(kcsxl.fit_workbook(source, folds=0).output, set_cell("Needs it", "A1", "=Private!A1"))
    notes = kcsxl.fit_workbook(write_book(source, NEWER)).as_json()["notes"]
    assert any(note.endswith('.backup.xlsx: the sheet "Private" and the sheet "Needs it".') for note in notes)
    assert "Private" not in Sheets(path).titles


@pytest.mark.parametrize("name", ["1-units", *sweep("2-classes")])
def test_a_released_result_keeps_the_users_sheet(name, tmp_path):
    path = edit(released(name, tmp_path), set_cell("Mine", "A1", "remark"))
    rows, titles = list(Sheets(path).book["Data"].values), Sheets(path).titles
    kcsxl.fit_workbook(write_csv(tmp_path / "newer.csv", rows[:-1]), path)
    assert (Sheets(path).titles[: len(titles)], Sheets(path).text("Mine")) == (titles, "remark")
    assert Sheets(path).book["Data"].max_row == len(rows) - 1


@pytest.mark.sweep
@pytest.mark.parametrize(
    "name", ["ox_charts", "ox_loadExample", "poi_ConditionalFormattingSamples", "poi_WithChartSheet"]
)
def test_sheets_that_excel_saved_can_be_copied(name, corpus, tmp_path):
    source = corpus / f"excel-files/{name}.xlsx"
    donor, host = (Package(path.read_bytes(), name) for path in (source, fitted(tmp_path, folds=0)))
    titles = transplant.movable(donor, [sheet.name for sheet in donor.sheets if not host.sheet(sheet.name)], host, ())
    transplant.transplant(graft := Graft(host), donor, titles, donor.names)
    (path := tmp_path / "both.xlsx").write_bytes(graft.package().data)
    assert titles
    assert_consistent(parts(path))
    before, after = Sheets(source, values=False).book, Sheets(path, values=False).book
    for page in (page for page in before.worksheets if page.title in titles):
        # openpyxl gives the covered cells of a merged range the workbook's own default font.
        for cell in (cell for row in page.iter_rows() for cell in row if cell.has_style and type(cell) is Cell):
            copy = after[page.title][cell.coordinate]
            for part in ("font", "fill", "border", "number_format", "data_type"):
                assert repr(getattr(copy, part)) == repr(getattr(cell, part))
            assert copy.value == cell.value or cell.data_type == "f"

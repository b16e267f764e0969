"""A user's reference keeps its meaning, or the refresh stops and names it."""

import shutil
import zipfile
from pathlib import Path

import pytest
from openpyxl.chart import LineChart, Reference
from openpyxl.formatting.rule import FormulaRule
from openpyxl.worksheet.table import Table

import kcsxl
from tests.edits import add_column, add_rows, define, set_cell, set_option, sort_rows, together
from tests.spreadsheets import SAVES, Sheets, edit, recalculated, rewrite, sweep, type_into_predict, write_book
from tests.tables import DELIVERY, HEADER, mixed

NEW_ID, NEW_FEATURE = add_column("ID", lambda row: f"A-{row}", at=1), add_column("Load", lambda row: row * 7 % 5 + 0.5)
THIRD_CLASS = add_rows([40, 40, "far"], [41, 39, "far"], [39, 42, "far"])


@pytest.fixture(scope="module")
def result_with_a_case(tmp_path_factory):
    source = write_book(tmp_path_factory.mktemp("case") / "delivery.xlsx", [HEADER, *DELIVERY])
    return type_into_predict(kcsxl.fit_workbook(source).output, [[1, 2]])


@pytest.fixture
def result(result_with_a_case, tmp_path):
    return Path(shutil.copy(result_with_a_case, tmp_path))


def mine(formula):
    return set_cell("Mine", "B2", formula)


def insert_a_row(sheets):
    sheets.book["Data"].insert_rows(2)
    for column, value in enumerate([3, 3, "yes"], 1):
        sheets.book["Data"].cell(2, column, value)


@pytest.mark.parametrize(
    "change", [NEW_ID, NEW_FEATURE, *sweep(set_option("kernel", "poly"), set_cell("Data", "A2", 17))]
)
def test_the_answers_stay_in_their_places(result, change):
    formulas = "='SVM Results'!F5", "='SVM Results'!G5", "=VLOOKUP(2,'SVM Results'!A:G,6,FALSE)", "='SVM Summary'!B18"
    edit(result, together(*(set_cell("Mine", f"A{row}", text) for row, text in enumerate(formulas, 1)), change))
    report = kcsxl.fit_workbook(result).as_json()
    shown = [row[0] for row in recalculated(result, "libreoffice").book["Mine"].values]
    assert shown == pytest.approx([report["f"][0], report["lambdas"][0], report["f"][0], report["w0"]])


def chart_of_ours(sheets):
    chart = LineChart()
    chart.add_data(Reference(sheets.book["SVM Results"], 6, 5, 6, 19))
    sheets.book.create_sheet("Mine").add_chart(chart)


def rule(sheets):
    sheets.book["Data"].conditional_formatting.add("A2", FormulaRule(["'SVM Results'!$F$5>0"]))


@pytest.mark.parametrize(
    ("use", "change", "place"),
    [
        (mine("='SVM Results'!F5"), THIRD_CLASS, "Mine!B2"),
        (mine("=svm_gamma"), set_option("kernel", "rbf"), "Mine!B2"),
        (mine("='SVM Results'!N5"), set_option("ignore", HEADER[0]), "Mine!B2"),
        (mine("='SVM Results'!F7"), insert_a_row, "Mine!B2"),
        (set_cell("SVM Predict", "L5", "=B5*2"), THIRD_CLASS, "SVM Predict!L5"),
        (define("score", "'SVM Results'!$F$5"), THIRD_CLASS, "the name score"),
        (mine("=VLOOKUP(C2,'SVM Columns'!A5:D7,4,FALSE)"), NEW_ID, "Mine!B2"),
        (chart_of_ours, THIRD_CLASS, 'a chart, pivot table or rule on "Mine"'),
        *sweep(
            (mine("=INDEX(svm_f,1)"), THIRD_CLASS, "Mine!B2"),
            (mine("=svm_w0"), THIRD_CLASS, "Mine!B2"),
            (mine("='SVM Summary'!B18"), THIRD_CLASS, "Mine!B2"),
            (mine("='SVM Model'!B17"), set_option("kernel", "poly"), "Mine!B2"),
            (mine("=INDIRECT(\"'SVM Results'!F\"&5)"), THIRD_CLASS, "Mine!B2"),
            (mine("='SVM Results'!F7"), sort_rows, "Mine!B2"),
            (mine("='SVM Predict'!B5"), THIRD_CLASS, "Mine!B2"),
            (rule, THIRD_CLASS, 'a chart, pivot table or rule on "Data"'),
        ),
    ],
)
def test_a_reference_that_would_change_its_meaning_stops_the_refresh(result, use, change, place):
    kcsxl.fit_workbook(edit(result, use))
    before = edit(result, change).read_bytes()
    with pytest.raises(kcsxl.OutputError, match=f"meant by {place}.*--force"):
        kcsxl.fit_workbook(result)
    assert result.read_bytes() == before
    assert kcsxl.fit_workbook(result, force=True).backup.read_bytes() == before


def test_a_range_that_its_list_outgrows_is_named_and_stops_nothing(result):
    edit(result, together(mine("=SUM('SVM Results'!G5:G19)"), add_rows([1, 1, "yes"])))
    assert any(
        "A list has grown past the range in Mine!B2." in n for n in kcsxl.fit_workbook(result).as_json()["notes"]
    )
    assert not any("has grown" in note for note in kcsxl.fit_workbook(result).as_json()["notes"])


def test_a_row_of_results_that_is_shown_with_its_number_may_become_another(result):
    shown = set_cell("Mine", "A2", "='SVM Results'!A7"), mine("='SVM Results'!F7")
    report = kcsxl.fit_workbook(edit(result, together(*shown, insert_a_row))).as_json()
    assert list(recalculated(result, "ironcalc").book["Mine"].values)[1] == pytest.approx((4, report["f"][2]))


def test_a_lookup_may_find_its_row_in_another_place(result):
    lookups = (
        set_cell("Mine", "A1", "=VLOOKUP(\"North (km)\",'SVM Columns'!A:D,2,FALSE)"),
        set_cell("Mine", "A2", "=INDEX('SVM Columns'!B5:B20,MATCH(\"North (km)\",'SVM Columns'!A5:A20,0))"),
    )
    kcsxl.fit_workbook(edit(result, together(*lookups, NEW_ID)))
    assert recalculated(result, "ironcalc").text("Mine") == "C\nC"


def test_the_ranked_lists_may_change_under_references(tmp_path):
    path = kcsxl.fit_workbook(
        write_book(tmp_path / "book.xlsx", mixed(40)), kernel="rbf", beta=0.03, C=3, scale="standard"
    ).output
    before, lists = Sheets(path), ("svm_ranked_rows", "svm_ranked_columns")

    def work(sheets):
        for row, name in enumerate(lists, 1):
            page, (_, top, _, bottom) = sheets.place(name)
            set_cell("Mine", f"A{row}", f"='{page.title}'!A{top}")(sheets)
            set_cell("Mine", f"B{row}", f"=COUNTA('{page.title}'!A{top}:B{bottom})")(sheets)
        for row in sheets.book["Data"].iter_rows(min_row=2):
            row[5].value = "buy" if row[4].value and row[0].row % 9 else "leave"

    kcsxl.fit_workbook(edit(path, work), focus=kcsxl.load(path).frozen.head.classes[1])
    after = recalculated(path, "ironcalc")
    assert [row[0] for row in after.book["Mine"].values] == [after[lists[0]][0], "Member"]
    assert all(before[name][0] != after[name][0] for name in lists)


@SAVES
def test_formulas_beside_predict_follow_their_columns(result, save):
    def work(sheets):
        sheets.book["SVM Predict"]["K5"], sheets.book["SVM Predict"]["L4"] = "=I5*10+J5", "Doubled"
        sheets.book["SVM Predict"]["L5"] = "=2*$K5&A5"

    edit(result, together(work, add_column("Load", lambda row: row % 5 + 0.5, at=1)))
    notes = kcsxl.fit_workbook(save(result), features="Load,East (km)").as_json()["notes"]
    assert 'The cases on Predict need a value for "Load".' in notes
    page = recalculated(result, "libreoffice").book["SVM Predict"]
    row = {header.value: cell.value for header, cell in zip(page[4], page[5], strict=True)}
    assert [row[name] for name in ("Load", "East (km)", "North (km)", "Your note", "Doubled")] == [None, 1, 2, 12, "24"]


def excel_table(sheets):
    sheets.book["SVM Results"].add_table(Table(displayName="Scores", ref="F4:G19"))


def test_an_excel_table_on_our_sheets_goes_only_if_nothing_uses_it(result):
    notes = kcsxl.fit_workbook(edit(result, excel_table)).as_json()["notes"]
    assert 'Not copied, and only in delivery.svm.backup.xlsx: the Excel table on "SVM Results".' in notes
    with pytest.raises(kcsxl.OutputError, match=r'lack "Scores", which is used in Mine!B2'):
        kcsxl.fit_workbook(edit(result, together(excel_table, mine("=SUM(Scores[λ])"))), force=True)


def link(result, part, kind, target):
    """Relate a new part to one of the package's, as Excel would for a feature that openpyxl cannot write."""
    entry = (
        f'<Relationship Id="rId99" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}" '
    )
    entry += f'Target="/{target}"/></Relationships>'
    rewrite(result, lambda name, data: data.replace(b"</Relationships>", entry.encode()) if name == part else data)
    with zipfile.ZipFile(result, "a") as archive:
        archive.writestr(target, "<empty/>")
        archive.writestr(target.replace("/link", "/_rels/link") + ".rels", "<Relationships/>")
    return result


def test_a_pivot_table_on_our_sheets_stops_the_refresh(result):
    link(result, "xl/worksheets/_rels/sheet2.xml.rels", "pivotTable", "xl/pivotTables/link1.xml")
    with pytest.raises(kcsxl.OutputError, match=r'"SVM Summary".*pivot table.*Move it'):
        kcsxl.fit_workbook(result, force=True)


@pytest.mark.parametrize("formula", ["=[1]Sheet1!A1", "=Mine!A1"])
def test_a_case_that_needs_a_link_or_a_sheet_is_not_taken_where_there_is_none(delivery, formula):
    result = type_into_predict(kcsxl.fit_workbook(delivery).output, [[1, 2]])
    edit(result, together(set_cell("Mine", "A1", "=[1]Sheet1!A2"), set_cell("SVM Predict", "I5", formula)))
    link(result, "xl/_rels/workbook.xml.rels", "externalLink", "xl/externalLinks/link1.xml")
    with pytest.raises(kcsxl.OutputError, match=r"would lack.*SVM Predict!I5"):
        kcsxl.fit_workbook(delivery, force=True)
    assert Sheets(kcsxl.fit_workbook(result).output, values=False)["svm_predict_in"][0] == formula

"""A column that depends on our answers, however indirectly, is never learned from."""

import pytest
from openpyxl.worksheet.table import Table

import kcsxl
from tests.edits import add_column, define, set_cell, together
from tests.spreadsheets import SAVES_AS_SWEEP, edit, resave, rewrite
from tests.tables import HEADER


def helper(sheets):
    page = sheets.book.create_sheet("Help")
    page.append(["Score", "Twice", "Own"])
    for row in range(2, 17):
        page.append([f"=INDEX(svm_f,{row - 1})", f"=2*A{row}", f"=Data!A{row}^2"])
    page.add_table(Table(displayName="Helper", ref="A1:C16"))


@SAVES_AS_SWEEP
@pytest.mark.parametrize(
    "formula",
    [
        "=INDEX(svm_f,ROW()-1)",
        "=INDEX('SVM Results'!F:F,ROW()+3)",
        "=Help!B{row}",
        "=INDEX(twice,ROW()-1)+A{row}",
        "=INDEX(Helper[Twice],ROW()-1)",
        "=IF(ROW()=16,svm_w0,D{next}+1)",
    ],
)
def test_a_column_that_depends_on_the_answers_is_left_out(delivery_result, formula, save):
    column = add_column("Score", lambda row: formula.format(row=row, next=row + 1))
    path = save(edit(delivery_result(), together(helper, define("twice", "Help!$B$2:$B$16"), column)))
    for options in ({}, {"features": [*HEADER[:2], "Score"]}):
        report = kcsxl.fit_workbook(path, **options).as_json()
        assert (report["features"], report["left_out"]) == (HEADER[:2], {"Score": "computed from the model's answers"})
    with pytest.raises(kcsxl.InputError, match="Score"):
        kcsxl.fit_workbook(path, target="Score")


def test_a_formula_that_does_not_depend_on_them_is_offered(delivery_result):
    column = add_column("Square", lambda row: f"=Help!C{row}+INDEX(Helper[Own],1)")
    path = edit(delivery_result(), together(helper, column, set_cell("Data", "H20", "=svm_w0")))
    assert 'New in the table, and not used: "Square".' in kcsxl.fit_workbook(resave(path)).as_json()["changes"][0]


def test_a_formula_that_excel_stored_once_for_a_column_is_followed_in_every_row(delivery_result):
    def share(name, data):
        data = data.replace(b"<f>Help!B2</f>", b'<f t="shared" ref="D2:D16" si="0">Help!B2</f>')
        for row in range(3, 17):
            data = data.replace(b"<f>Help!B%d</f>" % row, b'<f t="shared" si="0"/>')
        return data

    work = together(add_column("Score", lambda row: f"=Help!B{row}"), set_cell("Help", "B9", "=svm_w0"))
    path = rewrite(edit(delivery_result(), work), share)
    assert kcsxl.fit_workbook(path).as_json()["left_out"] == {"Score": "computed from the model's answers"}

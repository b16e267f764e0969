"""What was entered on Predict is kept."""

import datetime

import pytest

import kcsxl
from tests.edits import add_rows, define, set_cell, set_option, together
from tests.spreadsheets import (
    SAVES,
    SAVES_AS_SWEEP,
    Sheets,
    assert_consistent,
    edit,
    parts,
    recalculated,
    type_into_predict,
    write_book,
)
from tests.tables import mixed


@SAVES
def test_a_refresh_takes_in_rows_and_settings_and_keeps_typing_and_references(delivery, save):
    work = together(
        add_rows([1, 1, "yes"], [30, 30, "no"]),
        set_option("C", 0.5),
        *(set_cell("SVM Predict", *cell) for cell in {"I6": "=Data!A4", "J6": 2, "K6": "the depot"}.items()),
        set_cell("Mine", "A1", "=svm_w0"),
        set_cell("Mine", "A2", "='SVM Summary'!B18"),
    )
    path = type_into_predict(kcsxl.fit_workbook(delivery, radius=30, gamma=5).output, [[10, 10]])
    before = save(edit(path, work)).read_bytes()
    outcome = kcsxl.fit_workbook(path, gamma=8)
    model = outcome.model
    assert (outcome.output, outcome.backup.read_bytes()) == (path, before)
    assert (len(model.lambdas), model.used.C, model.used.radius, model.used.gamma) == (17, 0.5, 30, 8)
    assert_consistent(parts(path))

    sheets = recalculated(path, "libreoffice")
    assert sheets["svm_predict_f"][:2] == pytest.approx(model.decision_function([[10, 10], [3.4, 2]]))
    assert sheets["svm_predict_notes"][1] == "the depot"
    assert [row[0] for row in sheets.book["Mine"].values] == pytest.approx([model.w0] * 2)
    assert sheets["svm_status"] == ["The fit is up to date."]
    assert sum(name.startswith("SVM") for name in sheets.book.sheetnames) == 9


@SAVES_AS_SWEEP
@pytest.mark.parametrize("labels", [("buy", "leave"), ("a", "b", "c")])
def test_fitting_the_source_again_keeps_what_was_typed(tmp_path, save, labels):
    source, day = write_book(tmp_path / "book.xlsx", mixed(30, labels)), datetime.datetime(2024, 3, 1)
    path = save(type_into_predict(kcsxl.fit_workbook(source, time="none").output, [[100, day, "North", True]]))
    kcsxl.fit_workbook(write_book(source, mixed(33, labels)), ignore="Joined")
    page = Sheets(path).book["SVM Predict"]
    assert Sheets(path)["svm_predict_in"][:3] == [100, "North", True]
    assert (page["L4"].value, page["L5"].value) == ("Joined", day)


def a_row_inserted_on_top(sheets):
    sheets.book["SVM Predict"].insert_rows(5)
    define("svm_predict_in", "'SVM Predict'!$I$6:$J$105")(sheets)


def every_row_deleted(sheets):
    sheets.book["SVM Predict"].delete_rows(5, 100)
    for name in ("in", "class", "f", "notes"):
        define(f"svm_predict_{name}", "#REF!")(sheets)


@pytest.mark.parametrize("change", [a_row_inserted_on_top, every_row_deleted])
def test_typed_cases_and_added_columns_survive_changes_to_the_rows(delivery_result, change):
    cells = {"I5": 5.5, "J5": -2, "K5": "newest", "M4": "Actual", "M5": "yes"}
    work = together(change, *(set_cell("SVM Predict", *cell) for cell in cells.items()))
    page = Sheets(kcsxl.fit_workbook(edit(delivery_result(), work)).output).book["SVM Predict"]
    assert {address: page[address].value for address in cells} == cells

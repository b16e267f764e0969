"""Workbooks as each release wrote them. They are never written again."""

import shutil
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

import kcsxl
from tests.audit import assert_no_faults
from tests.cases import CASES, assert_close
from tests.edits import add_column, define, set_cell, set_named, set_option, together
from tests.spreadsheets import SAVES, SAVES_AS_SWEEP, Sheets, edit, parts, recalculated, type_into_predict

FOLDER = Path(__file__).parents[1] / "formats"


def released(name, folder):
    return Path(shutil.copy(FOLDER / f"{name}.xlsx", folder))


@SAVES_AS_SWEEP
@pytest.mark.parametrize("name", ["1-classes", "1-delivery", "1-regression"])
def test_a_released_workbook_loads_checks_and_refreshes_with_what_was_typed(name, tmp_path, save):
    stored, path = Sheets(FOLDER / f"{name}.xlsx"), save(released(name, tmp_path))
    header = [cell.offset(-1).value for cell in stored.cells("svm_predict_in")[0]]
    case, answer = stored["svm_predict_in"][: len(header)], stored["svm_predict_class"][0]
    assert kcsxl.load(path).predict(pd.DataFrame([case], columns=header)).item() == pytest.approx(answer)
    assert kcsxl.check(path).agrees

    before, outcome = path.read_bytes(), kcsxl.fit_workbook(path)
    refreshed = recalculated(path, "ironcalc")
    assert (outcome.backup.read_bytes(), outcome.as_json()["changes"]) == (before, [])
    assert refreshed.book.sheetnames[: len(stored.book.sheetnames)] == stored.book.sheetnames
    assert Sheets(path)["svm_predict_in"][: len(header)] == case
    assert refreshed["svm_predict_class"][0] == pytest.approx(answer)
    assert refreshed["svm_lambda"] == pytest.approx(stored["svm_lambda"], abs=1e-9)
    assert not [name for name in refreshed.book.defined_names if "digest" in name]
    assert_no_faults(path)


@SAVES_AS_SWEEP
@pytest.mark.parametrize("name", ["2-decisions", "2-forecast-ja", "2-outliers", "2-classes", "2-model-only"])
def test_format_2_gives_the_answers_that_it_stored(name, tmp_path, save):
    stored, path = Sheets(FOLDER / f"{name}.xlsx"), save(released(name, tmp_path))
    header = [cell.offset(-1).value for cell in stored.cells("svm_predict_in")[0]]
    case, answer = stored["svm_predict_in"][: len(header)], stored["svm_predict_class"][0]
    assert kcsxl.load(path).predict(pd.DataFrame([case], columns=header)).item() == pytest.approx(answer)
    if name == "2-model-only":
        return
    outcome, refreshed = kcsxl.fit_workbook(path), recalculated(path, "ironcalc")
    assert (outcome.in_place, refreshed.book.sheetnames) == (True, stored.book.sheetnames)
    assert Sheets(path)["svm_predict_in"][: len(header)] == case
    assert refreshed["svm_predict_class"][0] == pytest.approx(answer)
    assert refreshed["svm_lambda"] == pytest.approx(stored["svm_lambda"], abs=1e-6)
    assert refreshed.book["SVM Summary"]["A1"].value == stored.book["SVM Summary"]["A1"].value
    assert_no_faults(path)


CASES_OF_FORMAT_3 = {
    "3-decisions": ["C", 236.0, 5.2, 50.0],
    "3-classes": [1.9, 0, "A"],
    "3-levels": [2e5, 0.045, 12.5],
    "3-members": ["a new customer", 22.5, 8, "A"],
    "3-model-only": [22.5, 8, "A"],
    "3-recipes": [180, 60, 20, 20, "B"],
    "3-forecast-ja": [datetime(2023, 3, 1), "South"],
    "3-text": ["York", "the printer is broken again"],
    "3-outliers": [180, 60, 20, 20, "B", 60, 1300, "OK"],
}


@SAVES_AS_SWEEP
@pytest.mark.parametrize(("name", "case"), CASES_OF_FORMAT_3.items(), ids=list(CASES_OF_FORMAT_3))
def test_format_3_answers_as_its_own_formulas_do_and_is_refreshed_whole(name, case, tmp_path, save):
    path = type_into_predict(released(name, tmp_path), [case])
    frozen = recalculated(path, "ironcalc")
    header, answer = (
        [cell.offset(-1).value for cell in frozen.cells("svm_predict_in")[0]],
        frozen["svm_predict_class"][0],
    )
    predicted = kcsxl.load(save(path)).predict(pd.DataFrame([case], columns=header)).item()
    assert predicted == pytest.approx(answer)
    if name == "3-model-only":
        return
    assert kcsxl.check(path).agrees
    assert kcsxl.fit_workbook(path).in_place
    refreshed = Sheets(path)
    assert (refreshed.titles, refreshed["svm_predict_in"][: len(case)]) == (frozen.titles, case)
    assert refreshed["svm_predict_class"][0] == (answer if isinstance(answer, str) else pytest.approx(answer, rel=0.05))
    assert_no_faults(path)


def test_format_2_keeps_its_cutoff_costs_and_list(tmp_path):
    stored, refreshed = (
        Sheets(FOLDER / "2-decisions.xlsx"),
        Sheets(kcsxl.fit_workbook(released("2-decisions", tmp_path)).output),
    )
    assert refreshed["svm_cutoff"] + refreshed["svm_cost_miss"] + refreshed["svm_cost_alarm"] == [0.2, 50, 2]
    assert refreshed["svm_list_class"] == sorted(stored["svm_list_class"])


def test_a_reference_to_a_list_that_was_not_ranked_stops_its_first_refresh(tmp_path):
    path = edit(released("2-decisions", tmp_path), set_cell("Mine", "A1", "=INDEX(svm_list_class,2)"))
    with pytest.raises(kcsxl.OutputError, match="would change what is meant by Mine!A1"):
        kcsxl.fit_workbook(path)


@pytest.mark.parametrize("name", ["2-formulas", "3-formulas"])
def test_a_released_formula_workbook_is_checked_and_fitted(name, tmp_path):
    path = released(name, tmp_path)
    assert kcsxl.check(path).agrees
    assert kcsxl.fit_workbook(path, textbook=True).model.w0 == pytest.approx(CASES["delivery_poly"]["expect"]["w0"])


def test_the_delivery_model_of_format_1_gives_the_reference_answers():
    expect = CASES["delivery_poly"]["expect"]
    assert_close(kcsxl.load(FOLDER / "1-delivery.xlsx").decision_function(expect["new_x"]), expect["new_f"])


@SAVES
@pytest.mark.parametrize("change", [set_named("svm_coef", 0.5), set_named("svm_classes", "other")])
def test_an_edited_model_of_format_1_gives_no_answers(tmp_path, change, save):
    with pytest.raises(kcsxl.InputError, match="was edited after the fit"):
        kcsxl.load(save(edit(released("1-classes", tmp_path), change)))


def test_a_letter_and_a_unit_of_format_1_keep_their_meaning(tmp_path):
    path = edit(released("1-units", tmp_path), add_column("Age", lambda row: row % 5 + 0.5, at=1))
    model = kcsxl.fit_workbook(path).model
    assert (model.target, model.used.C, model.frozen.encoding.features[0].unit) == ("Verdict", 5, "kg")


def test_without_its_summary_format_1_keeps_what_the_model_tells_and_says_so(tmp_path):
    path = edit(released("1-units", tmp_path), lambda sheets: sheets.book.remove(sheets.book["SVM Summary"]))
    report = kcsxl.fit_workbook(path).as_json()
    assert (report["target"], report["features"]) == ("Verdict", ["Load", "Line", "Grade"])
    assert any("settings were deleted" in note for note in report["notes"])


def test_formulas_beside_predict_are_migrated_and_others_that_would_move_are_named(tmp_path):
    work = together(set_cell("SVM Predict", "F5", "=A5&C5"), set_cell("Mine", "A1", "='SVM Summary'!B18"))
    path = edit(released("1-delivery", tmp_path), together(work, set_cell("Mine", "A2", "='SVM Results'!E5")))
    with pytest.raises(kcsxl.OutputError, match="meant by Mine!A2:"):
        kcsxl.fit_workbook(path)
    kcsxl.fit_workbook(edit(path, set_cell("Mine", "A2", "=INDEX(svm_lambda,1)")))
    assert "=I5&A5" in [cell.value for cell in Sheets(path, values=False).book["SVM Predict"][5]]


@pytest.mark.parametrize(
    ("name", "sheet", "caption", "offset"),
    [
        ("2-decisions", "SVM Details", "Rows judged", (0, 1)),
        ("2-decisions", "SVM Decisions", "Held-out cost there", (0, 1)),
        ("2-forecast-ja", "SVM Details", "評価した行数", (0, 1)),
        ("2-forecast-ja", "SVM Results", "理由 1", (1, 0)),
    ],
)
def test_a_reference_to_a_cell_whose_caption_was_reworded_goes_through(tmp_path, name, sheet, caption, offset):
    path = released(name, tmp_path)
    cell = next(cell for row in Sheets(path).book[sheet] for cell in row if cell.value == caption).offset(*offset)
    kcsxl.fit_workbook(edit(path, set_cell("Mine", "A1", formula := f"='{sheet}'!{cell.coordinate}")))
    assert Sheets(path, values=False).book["Mine"]["A1"].value == formula


def test_a_newer_format_is_not_refreshed(delivery_result):
    with pytest.raises(kcsxl.InputError, match=r"format version 99\. Upgrade"):
        kcsxl.fit_workbook(edit(delivery_result(), define("svm_format", "99")))


def test_a_refresh_mends_the_filter_name_that_format_2_defined_twice(tmp_path):
    path, name = released("2-classes", tmp_path), b'name="_xlnm._FilterDatabase"'
    assert parts(path)["xl/workbook.xml"].count(name) == 2
    kcsxl.fit_workbook(path)
    assert parts(path)["xl/workbook.xml"].count(name) == 1


def test_proportional_in_format_2_becomes_the_log_scale(tmp_path):
    path = edit(released("2-forecast-ja", tmp_path), set_option("time_as", "trend, proportional"))
    used = kcsxl.fit_workbook(path).model.used
    assert (used.time_as, used.target_scale) == (("trend",), "log")

"""Several targets in one workbook."""

import shutil

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.worksheet_functions import calls
from tests.audit import assert_no_faults
from tests.jobs.tables import as_rows, cost, experiments, strength
from tests.spreadsheets import (
    ENGINES,
    Sheets,
    assert_stored_values_hold,
    edit,
    recalculated,
    type_into_predict,
    write_book,
)

TARGETS, INPUTS = ["Strength", "Cost", "Result"], ["Temp", "Resin", "Filler", "Binder", "Catalyst"]
NEW = pd.DataFrame([[180, 60, 20, 20, "B"], [165, 42, 20, 38, "A"]], columns=INPUTS)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A result with two cases on Predict, which has been refreshed once."""
    source = write_book(tmp_path_factory.mktemp("runs") / "runs.xlsx", as_rows(experiments()))
    path = kcsxl.fit_workbook(source, target="Strength,Cost,Result", tune_by="evidence").output
    return kcsxl.fit_workbook(type_into_predict(path, NEW.to_numpy().tolist()))


@pytest.fixture
def copy(fitted, tmp_path):
    return shutil.copy(fitted.output, tmp_path)


def test_each_target_has_a_model_and_none_is_a_feature_of_another(fitted):
    report = fitted.as_json()
    assert [(model["target"], model["task"], model["features"]) for model in report["models"]] == [
        (name, task, INPUTS) for name, task in zip(TARGETS, ("regress", "regress", "classify"), strict=True)
    ]
    assert (report["target"], report["changes"]) == ("Strength", ["Nothing has changed since the last fit."])
    assert kcsxl.load(fitted.output).predict(NEW) == pytest.approx(strength(NEW), abs=1)
    assert kcsxl.load(fitted.output, target="cost").predict(NEW) == pytest.approx(cost(NEW), abs=8)
    assert kcsxl.load(fitted.output).models["Result"].predict(NEW).tolist() == ["OK", "NG"]
    with pytest.raises(kcsxl.InputError, match=r'no model of "Temp"\. Choose among "Strength", "Cost" and "Result"'):
        kcsxl.load(fitted.output, target="Temp")


@ENGINES
def test_one_predict_and_one_what_if_answer_for_all(fitted, engine):
    assert_no_faults(fitted.output)
    assert_stored_values_hold(fitted.output, engine)
    sheets, models = Sheets(fitted.output), fitted.model.models
    for name, suffix in zip(TARGETS, ("", "_2", "_3"), strict=True):
        assert sheets[f"svm_predict_class{suffix}"][:2] == pytest.approx(models[name].predict(NEW).tolist())
    typical = [[row[0].offset(0, 1).value for row in sheets.cells("svm_whatif_in")]]
    assert sheets["svm_whatif_class_2"] == pytest.approx(models["Cost"].predict(typical))


def test_predict_answers_for_all_or_for_the_one_named(fitted, cli, tmp_path):
    NEW.to_csv(tmp_path / "new.csv", index=False)
    report = cli("predict", fitted.output, "new.csv", "-o", "out.csv", "--json")
    assert [model["target"] for model in report["models"]] == TARGETS
    assert pd.read_csv(tmp_path / "out.csv")["Result: prediction"].tolist() == ["OK", "NG"]
    assert cli("predict", fitted.output, "new.csv", "--target", "Result", "--json")["prediction"] == ["OK", "NG"]
    assert cli("check", fitted.output, "--json")["agrees"]


def test_check_finds_a_change_to_the_model_of_any_target(copy):
    def change(sheets):
        w0 = sheets.cells("svm_w0_2")[0][0]
        w0.value += 50

    assert 'agrees for "Cost" and "Result"' in kcsxl.check(copy).notes[-1]
    report = kcsxl.check(edit(copy, change))
    assert (report.agrees, report.model.startswith("Cost: ")) == (False, True)
    assert kcsxl.check(copy, target="Result,Strength").agrees


def test_details_has_the_figures_of_each_target(fitted):
    sheets = Sheets(fitted.output)
    titles = [cell.value for cell in sheets.book["SVM Details"]["A"] if str(cell.value).endswith("Held-out rows")]
    assert titles == [f"{name}: Held-out rows" for name in TARGETS]
    assert set(sheets["svm_ranked_columns_3"][::2]) == set(INPUTS)


def test_a_preview_says_what_every_target_holds():
    runs = experiments()
    reasons = {column.name: column.reason for column in kcsxl.preview(runs, target="Strength,Cost").columns}
    assert f"Range: {runs['Cost'].min():.6g} to {runs['Cost'].max():.6g}." in reasons["Cost"]


def test_a_change_to_any_target_makes_the_fit_stale(copy):
    edit(copy, lambda sheets: sheets.book["Data"].cell(5, 8, 1234.5))
    assert recalculated(copy, "ironcalc")["svm_status"][0].startswith("STALE: the data")


def test_a_renamed_target_stays_one_and_a_dropped_one_leaves_the_cases_whole(copy):
    edit(copy, lambda sheets: sheets.book["Data"].cell(1, 8, "Cost (£)"))
    assert list(kcsxl.fit_workbook(copy).model.models) == ["Strength", "Cost (£)", "Result"]
    alone = kcsxl.fit_workbook(copy, target="Strength")
    assert (alone.model.features, "models" in alone.as_json()) == (INPUTS, False)
    assert Sheets(copy)["svm_predict_in"][:5] == NEW.iloc[0].tolist()
    assert 'The model no longer predicts "Cost (£)" and "Result".' in alone.as_json()["changes"]


def test_a_model_to_hand_on_has_every_target(copy):
    handed = kcsxl.load(kcsxl.fit_workbook(copy, model_only=True).output)
    assert handed.models["Cost"].predict(NEW) == pytest.approx(cost(NEW), abs=15)


def test_the_worksheet_functions_name_the_target():
    runs, options = experiments(), [["tune_by=evidence"]]
    x, t, new = as_rows(runs[INPUTS]), as_rows(runs[TARGETS[:2]]), NEW.to_numpy().tolist()
    answers = np.ravel(calls.predictions(calls.model_block(x, t, options), new, [["Cost"]]))
    assert answers == pytest.approx(cost(NEW), abs=8)
    alone = calls.model_block(x, t, [["target=Cost; tune_by=evidence"]])
    assert np.ravel(calls.predictions(alone, new)) == pytest.approx(answers)

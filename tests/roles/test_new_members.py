"""A known customer and a new one each get the range or the probability of their own case."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.roles.kinds import customers
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, recalculated, type_into_predict

CASES = [["C03", 200], ["Somebody new", 200]]


def table(classes):
    """Return the customers, whose own effects have a standard deviation of 25, beside noise of 4."""
    frame = customers(np.random.default_rng(0))[0]
    return frame.assign(Days=pd.qcut(frame["Days"], len(classes), classes).astype(str)) if classes else frame


def test_both_figures_are_stated_and_each_case_has_its_own_range():
    model = kcsxl.fit(table(None), target="Days")
    figures = model.validation.figures()
    assert figures["rmse"] == pytest.approx(4, rel=0.25)
    assert [(new["name"], new["rmse"]) for new in figures["for_new"]] == [("Buyer", pytest.approx(25, rel=0.25))]
    assert np.ptp(model.predict_range(CASES), axis=1) == pytest.approx([3.29 * 4, 3.29 * 25], rel=0.3)


def test_a_new_member_of_whom_nothing_is_known_is_a_coin_toss():
    model = kcsxl.fit(table(["quick", "slow"]), target="Days")
    known, new = model.predict_proba(CASES).max(axis=1)
    assert (known > 0.8, new < 0.62) == (True, True)


@ENGINES
@pytest.mark.parametrize("classes", [None, ["quick", "slow"], ["a", "b", "c"]])
def test_the_formulas_agree_with_python_for_both_cases(once, tmp_path, classes, engine):
    def build():
        path = kcsxl.fit_workbook(table(classes), tmp_path / "out.xlsx", target="Days").output
        return kcsxl.fit_workbook(type_into_predict(path, CASES))

    outcome = once(build)
    assert [new["name"] for new in outcome.as_json()["validation"]["for_new"]] == ["Buyer"]
    assert_stored_values_hold(outcome.output, engine)
    sheets, model = Sheets(outcome.output), kcsxl.load(outcome.output)
    if classes:
        chances = model.predict_proba(CASES)
        assert sheets["svm_predict_probability"][:2] == pytest.approx(
            chances[:, 1] if len(classes) == 2 else chances.max(axis=1)
        )
    else:
        assert np.c_[sheets["svm_predict_low"][:2], sheets["svm_predict_high"][:2]] == pytest.approx(
            model.predict_range(CASES)
        )


@ENGINES
def test_a_category_is_known_on_predict_however_it_is_spelt(tmp_path, engine):
    kinds = ["Line 1\nNight", "İx", 1.5, "Day"]
    frame = pd.DataFrame({"Kind": kinds * 4, "Result": ["a", "b", "b", "a"] * 4})
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Result", categories="Kind").output
    typed = [["Line 1\nNight"], ["Line 1 Night"], ["İx"], [1.5], ["1,5"], ["Day\n"]]
    assert recalculated(type_into_predict(path, typed), engine)["svm_predict_class"][:6] == list("aabbba")


@pytest.mark.parametrize("from_a_result", [False, True])
def test_a_model_to_hand_on_knows_nobody_by_name(tmp_path, from_a_result):
    source = (
        kcsxl.fit_workbook(table(None), tmp_path / "all.xlsx", target="Days").output if from_a_result else table(None)
    )
    outcome = kcsxl.fit_workbook(source, tmp_path / "out.xlsx", target="Days", model_only=True)
    assert kcsxl.load(outcome.output).features == ["Amount"]
    assert any('does not use "Buyer"' in note for note in outcome.as_json()["notes"])


def test_a_model_to_hand_on_does_not_give_back_the_target_of_a_category_of_one_row(tmp_path):
    age = np.random.default_rng(0).uniform(0, 10, 61)
    frame = pd.DataFrame(
        {"Make": ["A", "B", "C"] * 20 + ["Rare"], "Age": age, "Price": 50 - 2 * age + np.arange(61) % 3}
    )
    frame.loc[60, "Price"] = 500
    model = kcsxl.load(kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Price", model_only=True).output)
    levels = model.frozen.encoding.features[0].levels
    assert "Rare" not in levels
    assert model.decision_function([[level, age[60]] for level in levels]).max() < 150


def test_members_that_matter_are_found_though_the_class_is_rare():
    def is_found(seed):
        random = np.random.default_rng(seed)
        table, members = pd.DataFrame({"a": random.normal(size=1500).round(2)}), random.integers(40, size=1500)
        risk = 1.5 * table["a"] + 2 * random.normal(size=40)[members] + 0.7 * random.logistic(size=1500)
        table["tag"], table["y"] = np.char.add("t", members.astype(str)), risk > risk.quantile(0.96)
        return kcsxl.preview(table, target="y").table.structure.harder_when_new == ("tag",)

    assert sum(map(is_found, range(10))) >= 7

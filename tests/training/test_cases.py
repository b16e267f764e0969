"""Tables of the kinds that mislead, each with what must be said of it."""

import numpy as np
import pytest

import kcsxl

TARGETS = {"lots": "判定", "lot40": "判定", "inspection": "判定", "far": "判定", "price": "単価", "monthly": "出荷数"}
TARGETS |= dict.fromkeys(("trend", "noise", "regression_leak"), "sales")


@pytest.fixture
def case(corpus, tmp_path):
    def fit(name, tested=True, **options):
        path = next((corpus / "cases").glob(f"*/{name}.*"))
        later = path.with_stem(f"{name}_next")
        target = None if options.get("task") else TARGETS.get(name, "label")
        test = later if tested and target and later.exists() else None
        outcome = kcsxl.fit_workbook(path, tmp_path / "out.xlsx", target=target, test=test, **options)
        return outcome.as_json(), kcsxl.predict_file(outcome.output, later if later.exists() else path).as_json()

    return fit


@pytest.mark.parametrize(("name", "by"), [("lots", "ロット番号"), ("groups", "customer_id")])
def test_what_only_marks_a_group_is_no_better_than_chance(case, name, by):
    report = case(name)[0]
    (new,) = report["validation"]["for_new"]
    assert (new["name"], new["auc"] < 0.7) == (by, True)
    assert report["headline"].startswith(f'For a new "{by}", the model is no better than guessing.')


def test_new_lots_get_answers(case):
    assert set(case("lot40", tested=False)[1]["prediction"]) <= {"OK", "NG"}


@pytest.mark.parametrize("name", ["price", "monthly", "trend"])
def test_a_forecasts_claim_comes_true(case, name):
    report = case(name)[0]
    assert 0.5 < report["validation"]["rmse"] / report["test"]["rmse"] < 2
    assert name != "trend" or report["test"]["rmse"] < 15
    assert ("no better than answering the same as last time" in report["headline"]) == (name == "price")


@pytest.mark.parametrize(("name", "options", "rate"), [("rare", {}, 0.06), ("weights", {"weights": "weight"}, 0.12)])
def test_the_mean_probability_is_the_true_rate(case, name, options, rate):
    chances = [p for p in case(name, **options)[1]["probability"] if p is not None]
    assert np.mean(chances) == pytest.approx(rate, rel=0.2)


def test_a_rare_class_leads_the_headline(case):
    assert case("inspection")[0]["headline"].startswith("The model catches")


def test_far_outside_there_is_no_answer(case):
    assert case("far", tested=False)[1]["prediction"][2:5] == ["no data nearby"] * 3


@pytest.mark.parametrize("name", ["sensor", "sensor10", "clean"])
def test_few_healthy_rows_are_outliers(case, name):
    assert 0.02 <= np.mean(np.array(case(name, task="outliers")[1]["prediction"]) == "outlier") <= 0.08


def test_spikes_are_the_most_unusual_rows(case):
    answers = case("sensor10_spikes", task="outliers")[1]
    assert {answers["rows"][at] for at in np.argsort(answers["f"])[:2]} == {52, 122}


@pytest.mark.parametrize(("name", "column"), [("leak", "last_contact"), ("regression_leak", "gap_to_mean")])
def test_a_giveaway_is_in_the_headline_with_the_figure_without_it(case, name, column):
    headline = case(name)[0]["headline"]
    assert headline.startswith(f'Check that "{column}" is known beforehand: by itself')
    assert f' without "{column}": ' in headline


def test_noise_is_no_better_than_the_mean(case):
    assert case("noise")[0]["headline"].startswith("The model is no better than always answering the mean.")


@pytest.mark.parametrize(("name", "least"), [("irrelevant", 0.94), ("blank", 0.88)])
def test_idle_columns_and_telling_blanks(case, name, least):
    assert case(name)[0]["test"]["accuracy"] >= least


@pytest.mark.parametrize(("name", "folds"), [("linear_stall", 0), ("linear_stall_default", None)])
def test_a_flat_maximum_is_solved(case, name, folds):
    assert case(name, kernel="linear", folds=folds)[0]["gap"] < 1e-7

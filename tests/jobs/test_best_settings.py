"""The settings that reach the goals."""

import math
import shutil

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.reading.column_lookup import Headings
from kcsxl.reading.roles.goals import Goal, parse_goals
from tests.audit import assert_no_faults
from tests.jobs.tables import as_rows, cost, experiments, strength
from tests.spreadsheets import ENGINES, Sheets, edit, recalculated, write_book

AIM = "Strength>=58, Cost=min, Result=OK"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    return kcsxl.fit_workbook(
        write_book(tmp_path_factory.mktemp("runs") / "runs.xlsx", as_rows(experiments())), aim=AIM
    )


@pytest.fixture
def copy(fitted, tmp_path):
    return shutil.copy(fitted.output, tmp_path)


def inputs(report, key="best"):
    return pd.DataFrame([recipe["inputs"] for recipe in report[key]])


def typing(name, **rows):
    """Return an edit that types into the cells after each row's name. None leaves a cell as it is."""

    def change(sheets):
        for first, *cells in sheets.cells(name):
            for cell, value in zip(cells, rows.get(first.value, ()), strict=False):
                cell.value = cell.value if value is None else value

    return change


def test_the_top_recipe_truly_meets_the_limits_and_costs_near_the_least_possible(fitted):
    report = fitted.as_json()
    top = inputs(report).iloc[0]
    assert (strength(top) > 58, top["Resin"] >= 49, report["best"][0]["chance"] > 0.8) == (True, True, True)
    least_possible = 500 + 4 * 48 + 3 * 161 + 30  # catalyst B, at the coolest heat that gives a strength of 58
    assert cost(top) < least_possible + 45 < experiments()["Cost"].median()
    assert report["best"][0]["predictions"]["Cost"] == pytest.approx(cost(top), abs=8)
    assert_no_faults(fitted.output)


@pytest.mark.parametrize(("key", "count"), [("best", 10), ("next_runs", 5)])
def test_recipes_differ_keep_the_mixture_and_stay_within_the_runs(fitted, key, count):
    found, runs = inputs(fitted.as_json(), key), experiments()
    assert len(found.drop_duplicates()) == count
    assert (found["Resin"] + found["Filler"] + found["Binder"] == 100).all()
    for name in ("Temp", "Resin", "Filler", "Binder"):
        assert found[name].between(runs[name].min(), runs[name].max()).all()
        assert (found[name] % 1 == 0).all()


@ENGINES
def test_a_recipe_opens_on_what_if(fitted, copy, engine):
    edit(copy, lambda sheets: setattr(sheets.cells("svm_whatif_recipe")[0][0], "value", 3))
    sheets, third = recalculated(copy, engine), fitted.as_json()["best"][2]["predictions"]
    assert [*sheets["svm_whatif_class"], *sheets["svm_whatif_class_2"]] == pytest.approx(
        [third["Strength"], third["Cost"]]
    )


def test_a_refresh_searches_again_within_the_yellow_cells_and_keeps_them(copy):
    edit(copy, typing("svm_best_goals", Strength=[None, 59]))
    edit(copy, typing("svm_best_factors", Temp=[170, 200, 5], Catalyst=[None, None, None, "a"]))
    assert recalculated(copy, "ironcalc")["svm_status"][0].startswith("STALE: a setting")
    for _refresh in range(2):
        found = inputs(kcsxl.fit_workbook(copy).as_json())
        assert (set(found["Catalyst"]), found["Temp"][0]) in (({"A"}, 180), ({"A"}, 185))
        assert set(found["Temp"]) <= set(range(170, 201, 5))
    assert Sheets(copy)["svm_best_goals"][:3] == ["Strength", None, 59]


def test_only_the_named_factors_vary_and_a_value_can_be_aimed_at(tmp_path):
    runs = experiments().drop(columns=["Cost", "Result"])
    report = kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim="Strength=57, Temp<=185", vary="Temp").as_json()
    found = inputs(report)
    assert (found.drop(columns="Temp").nunique() == 1).all()
    assert (strength(found.iloc[0]), found["Temp"].max() <= 185) == (pytest.approx(57, abs=0.6), True)


@pytest.mark.parametrize(("value", "is_cautioned"), [(55, False), (500, True)])
def test_a_value_that_is_out_of_reach_is_said_to_be(tmp_path, value, is_cautioned):
    runs = experiments().drop(columns=["Cost", "Result"])
    outcome = kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim=f"Strength={value}")
    summary = Sheets(outcome.output).text("SVM Summary")
    assert ('do not bring "Strength"' in summary) == is_cautioned


def test_a_limit_that_is_far_out_of_reach_still_gets_the_nearest_settings(tmp_path):
    runs = experiments().drop(columns=["Cost", "Result"])
    outcome = kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim="Strength>=55000")
    best = outcome.as_json()["best"][0]
    assert best["predictions"]["Strength"] > runs["Strength"].quantile(0.9)


def test_a_limit_of_zero_on_a_log_scale_gets_the_lowest_settings(tmp_path):
    runs = pd.DataFrame(np.random.default_rng(0).uniform(1, 5, (40, 2)).round(1), columns=["Flow", "Bore"])
    runs["Loss"] = runs["Flow"] ** 2 / runs["Bore"] ** 4
    outcome = kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim="Loss<=0", target_scale="log")
    assert outcome.as_json()["best"][0]["predictions"]["Loss"] < runs["Loss"].quantile(0.1)


def test_a_factor_with_no_effect_does_not_hold_back_one_that_it_moved_with(tmp_path):
    random = np.random.default_rng(0)
    km = random.uniform(50, 2000, 100).round()
    runs = pd.DataFrame({"Km": km, "Fee": (km / 10 + random.normal(0, 5, 100)).round(1)})
    runs["Days"] = (2 + km / 300 + random.normal(0, 0.1, 100)).round(2)
    outcome = kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim="Days=min", idle="Fee")
    assert outcome.as_json()["best"][0]["inputs"]["Km"] < 200


def test_no_recipe_goes_against_factors_that_moved_together(tmp_path):
    random = np.random.default_rng(0)
    speed = random.uniform(0, 10, 80)
    runs = pd.DataFrame({"Speed": speed, "Feed": speed + random.normal(0, 0.5, 80)})
    runs["Gain"] = runs["Speed"] - runs["Feed"] + random.normal(0, 0.05, 80)
    found = inputs(kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim="Gain=max").as_json())
    assert 0.7 < (found["Speed"] - found["Feed"]).max() < 2


@pytest.mark.parametrize("aim", ["Defects<=0", "Defects<1"])
def test_the_chance_of_no_defects_is_that_of_a_count(tmp_path, aim):
    heat = np.random.default_rng(0).uniform(0, 10, 60)
    runs = pd.DataFrame({"Heat": heat, "Defects": np.maximum(2 * heat - 8, 0).round()})
    top = kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", aim=aim, task="regress").as_json()["best"][0]
    assert (top["inputs"]["Heat"] < 4, top["chance"] > 0.85) == (True, True)


HEADINGS = Headings("X", ["Strength", "Cost, net", "Pass (>5)", "収率"], list("ABCD"))


@pytest.mark.parametrize(
    ("text", "goals"),
    [
        ("strength >= 55, Strength<1,200", [Goal("Strength", None, 55, 1200)]),
        ("40 <= Strength < 50", [Goal("Strength", None, 40, 50)]),
        ("50 >= Strength >= 40", [Goal("Strength", None, 40, 50)]),
        ("Cost, net=MIN;Pass (>5)=yes", [Goal("Cost, net", "min"), Goal("Pass (>5)", "yes")]),
        ("収率＝最大、Strength≧５５", [Goal("収率", "max"), Goal("Strength", None, 55, math.inf)]),
    ],
)
def test_goals_are_read_as_people_type_them(text, goals):
    assert parse_goals(text, HEADINGS) == goals


@pytest.mark.parametrize(("typed", "scale"), [("83%", 100), ("0.83", 100), ("83", 100), ("83%", 1), ("83", 1)])
def test_a_percentage_is_read_in_the_units_of_its_column(typed, scale):
    (goal,) = parse_goals(f"収率>={typed}", HEADINGS, {"収率": scale * np.array([0.715, 0.8, 0.91])})
    assert goal.least == pytest.approx(0.83 * scale)


@pytest.mark.parametrize(
    ("aim", "words"),
    [
        ("Strenght>=55", 'Did you mean "Strength"'),
        ("Strength", "Name each column by its header"),
        ("Strength>=high", "is not a number"),
        ("Strength>=60, Strength<=50", "is above its upper limit"),
        ("Strength=max, Strength=min", "has two aims"),
        ("Result=fine", 'has the classes "NG" and "OK"'),
        ("Strength=large", "Give max, min or a value"),
    ],
)
def test_a_bad_goal_is_named(tmp_path, aim, words):
    with pytest.raises(kcsxl.InputError, match=words):
        kcsxl.fit_workbook(experiments(30), tmp_path / "out.xlsx", aim=aim)

"""A learned model answers the likeliest class, in Python and in the formulas alike."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.edits import set_named, together, type_cases
from tests.spreadsheets import ENGINES, assert_stored_values_hold, edit, recalculated, write_book


def parts(count, labels, seed=0):
    """Most parts are good. Heat makes the second label likelier, and speed any third."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 2)).round(2)
    log_odds = np.column_stack([np.zeros(count), 1.3 * x[:, 0] - 2.2, x[:, 1] - 3.4])[:, : len(labels)]
    results = np.array(labels)[(log_odds + random.gumbel(size=log_odds.shape)).argmax(axis=1)]
    return pd.DataFrame(
        {"Heat": x[:, 0], "Speed": x[:, 1], "Line": random.choice(["A", "B"], count), "Result": results}
    )


@pytest.fixture(scope="module", params=[["Good", "Burnt"], ["Good", "Burnt", "Short"]], ids=["two", "three"])
def fitted(request, tmp_path_factory):
    table = parts(400, request.param)
    source = write_book(tmp_path_factory.mktemp("parts") / "parts.xlsx", [list(table), *table.to_numpy().tolist()])
    return kcsxl.fit_workbook(source, target="Result", C=0.05, tune_by="evidence")


def hot_cases():
    return [[heat, 0.0, "A"] for heat in np.linspace(0, 2.4, 25).round(1).tolist()]


def test_a_part_that_is_probably_burnt_is_not_called_good(fitted):
    for model in (fitted.model, kcsxl.load(fitted.output)):
        likeliest = np.array(model.classes)[model.predict_proba(hot_cases()).argmax(axis=1)]
        assert model.predict(hot_cases()).tolist() == likeliest.tolist()
        assert (likeliest[0], likeliest[-1]) == ("Good", "Burnt")


@ENGINES
@pytest.mark.parametrize("cutoff", [None, 0.99])
def test_the_formulas_agree(fitted, tmp_path, engine, cutoff):
    work = together(type_cases(hot_cases()), set_named("svm_cutoff", cutoff))
    path = tmp_path / "typed.xlsx"
    path.write_bytes(fitted.output.read_bytes())
    edit(path, work)
    expected = kcsxl.load(path).predict(hot_cases()).tolist()
    assert recalculated(path, engine)["svm_predict_class"][:25] == expected


@ENGINES
def test_the_stored_values_hold(fitted, engine):
    assert_stored_values_hold(fitted.output, engine)
    assert kcsxl.check(fitted.output).agrees


def test_among_many_classes_only_one_that_is_named_gets_a_cutoff():
    table = parts(900, ["Good", "Burnt", "Short"])
    assert kcsxl.fit(table, target="Result").cutoff is None
    assert 0 < kcsxl.fit(table, target="Result", focus="Short").cutoff < 0.3


def test_a_refresh_does_not_take_the_class_that_it_keeps_for_a_named_one(tmp_path):
    table = parts(900, ["Good", "Burnt", "Short"])
    source = write_book(tmp_path / "parts.xlsx", [list(table), *table.to_numpy().tolist()])
    result = kcsxl.fit_workbook(source, target="Result").output
    assert kcsxl.fit_workbook(result).model.cutoff is None

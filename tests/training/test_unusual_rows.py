"""Outliers, and values outside the training data."""

import numpy as np
import pandas as pd
import pytest

import kcsxl


@pytest.mark.parametrize("columns", [2, 10, 30])
def test_about_nu_of_healthy_new_rows_are_flagged(columns):
    tables = [np.random.default_rng(seed).normal(size=(1800, columns)) for seed in range(6)]
    shares = [np.mean(kcsxl.fit(x[:300], task="outliers").predict(x[300:]) == "outlier") for x in tables]
    assert 0.035 < np.mean(shares) < 0.065


@pytest.mark.parametrize("nu", [0.05, 1e-5])
def test_a_spike_in_one_of_many_sensors_is_flagged_and_named_though_it_was_learned_from(nu):
    x = np.random.default_rng(0).normal(size=(300, 80))
    x[7, 41], x[9, 3] = 6.5, -999
    model = kcsxl.fit(x, task="outliers", nu=nu)
    assert model.predict(x[[7, 9]]).tolist() == ["outlier"] * 2
    assert model.decision_function(x[[7, 9]]).max() == model.decision_function(x).min()
    assert [reasons[0].column for reasons in model.reasons(x[[7, 9]])] == ["x42", "x4"]


@pytest.mark.parametrize(("rows", "tol"), [(59, 1e-3), (1200, None)])
def test_a_one_class_svm_with_a_tiny_nu_flags_about_none(rows, tol):
    x = np.random.default_rng(0).random((rows, 3))
    model = kcsxl.fit(x, task="outliers", nu=1e-5, tol=tol, beta=1)
    assert model.used.outliers_by == "svm"
    assert np.sum(model.predict(x) == "outlier") <= 1


def parts():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Heat": random.uniform(200, 240, 120).round(1), "Load": random.uniform(0, 10, 120)})
    return frame, np.where(frame["Heat"] > 228, "NG", "OK")


def test_just_outside_gets_a_caution_and_far_outside_no_answer():
    frame, y = parts()
    cases = pd.DataFrame({"Heat": [220, 243, 280, 150], "Load": 5})
    model = kcsxl.fit(frame, y)
    assert model.covers(cases).tolist() == [True, True, False, False]
    assert model.cautions(cases) == [[], *[["outside the training data: Heat"]] * 3]
    for options in ({"outside": "answer", "kernel": "linear"}, {"kernel": "linear", "C": 1}):
        assert kcsxl.fit(frame, y, **options).covers(cases).all()


def test_one_wild_value_is_named_and_does_not_wreck_the_scaling(tmp_path):
    frame, y = parts()
    frame.loc[5, "Heat"] = 123_456
    report = kcsxl.fit_workbook(frame.assign(Result=y), tmp_path / "out.xlsx").as_json()
    assert report["validation"]["accuracy"] > 0.93
    assert any(note.startswith('"Heat" is 123456 in row 7') for note in report["notes"])


def test_a_new_category_is_answered_only_where_new_ones_keep_coming():
    frame, y = parts()
    frame = frame.assign(Line=np.resize(["A", "B"], 120), Town=[f"T{min(n, 9) * (n < 20)}" for n in range(120)])
    model = kcsxl.fit(frame.assign(Town=[*"abcdefgh", *frame["Town"][8:]]), y)
    assert model.predict(frame[:1].assign(Town="new", Heat=205)).tolist() == ["OK"]
    assert model.cautions(frame[:1].assign(Town="new")) == [["outside the training data: Town"]]
    with pytest.raises(kcsxl.InputError, match="unknown Line: Z"):
        model.predict(frame[:1].assign(Line="Z"))

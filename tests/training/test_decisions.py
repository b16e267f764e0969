"""Probabilities, the cut-off, ranges and reasons, held against rows that come later."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import trim_mean
from sklearn.linear_model import LogisticRegression

import kcsxl
from kcsxl.training.calibration import calibrate
from kcsxl.training.leaks import leaking_columns


def defects(count, seed=0):
    """About 6%, more often where the first column is high."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 3))
    return x, np.where(random.random(count) < 1 / (1 + np.exp(3.3 - 1.2 * x[:, 0])), "NG", "OK")


def test_calibration_is_logistic_regression_on_f():
    random = np.random.default_rng(0)
    f, weights = random.normal(size=20_000), random.uniform(0.5, 2, 20_000)
    y = (random.random(20_000) < 1 / (1 + np.exp(2 - 1.5 * f))).astype(np.intp)
    slope, offsets, _loss = calibrate(np.column_stack([-f, f]), y, weights)
    peer = LogisticRegression(C=1e9).fit(f[:, None], y, weights)
    assert [2 * slope, offsets[1] - offsets[0]] == pytest.approx([peer.coef_[0, 0], peer.intercept_[0]], abs=0.01)


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}, {"kernel": "rbf"}])
def test_a_rare_class_gets_its_true_rate_and_is_answered(options):
    (x, y), (new, truth) = defects(700), defects(4000, seed=1)
    model = kcsxl.fit(x, y, **options)
    assert model.predict_proba(new)[:, 0].mean() == pytest.approx(np.mean(truth == "NG"), rel=0.15)
    caught, held = np.mean(model.predict(new[truth == "NG"]) == "NG"), model.validation.held_out
    assert caught > 0.2
    assert held.recall[0] == pytest.approx(caught, abs=0.15)


def test_row_weights_set_the_probabilities_and_the_figures():
    x, y = defects(3000)
    kept = (y == "NG") | (np.arange(3000) % 8 == 0)
    model = kcsxl.fit(x[kept], y[kept], weights=np.where(y[kept] == "NG", 1, 8))
    assert model.predict_proba(x)[:, 0].mean() == pytest.approx(np.mean(y == "NG"), rel=0.2)
    assert model.validation.held_out.baseline == pytest.approx(np.mean(y == "OK"), abs=0.01)


def test_catch_and_cutoff():
    (x, y), (new, truth) = defects(1500), defects(6000, seed=1)
    model = kcsxl.fit(x, y, catch="90%", C=0.1, beta=0.2, loss="squared")
    assert 0.84 < np.mean(model.predict(new[truth == "NG"]) == "NG") < 0.97
    model = kcsxl.fit(x[:300], y[:300], cutoff=0.97, focus="OK", C=0.1, beta=0.2, loss="squared")
    assert ((model.predict(new) == "OK") == (model.predict_proba(new)[:, 1] >= 0.97)).all()
    with pytest.raises(kcsxl.InputError, match="catch needs cross-validation"):
        kcsxl.fit(x, y, catch=0.9, folds=0)


def test_ranges_hold_nine_in_ten_and_are_wider_where_errors_are():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, (4000, 2))
    y = 10 * x[:, 0] + random.normal(0, 0.2 + 2 * x[:, 1])
    low, high = kcsxl.fit(x[:500], y[:500]).predict_range(x[500:]).T
    inside, noisy = (low <= y[500:]) & (y[500:] <= high), x[500:, 1] > 0.5
    assert [inside[noisy].mean(), inside[~noisy].mean()] == pytest.approx([0.9, 0.9], abs=0.04)
    assert np.mean((high - low)[noisy]) > 1.8 * np.mean((high - low)[~noisy])


def test_a_planted_cause_is_the_first_reason():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"Heat": random.normal(220, 6, 500), "Line": random.choice(list("ABC"), 500, p=[0.3, 0.3, 0.4])}
    )
    frame = frame.assign(**{name: random.normal(size=500) for name in ("p", "q", "r")})
    model = kcsxl.fit(frame, np.where((abs(frame["Heat"] - 220) > 9) | (frame["Line"] == "C"), "NG", "OK"))
    cases = frame[:3].assign(Heat=[233, 207, 220], Line=["A", "B", "C"])
    firsts = [reasons[0] for reasons in model.reasons(cases)]
    assert [(reason.column, reason.value) for reason in firsts] == [("Heat", 233), ("Heat", 207), ("Line", "C")]
    assert min(reason.effect for reason in firsts) > 0.3


def test_for_a_line_a_push_is_the_slope_times_the_way_from_the_middle():
    x = np.random.default_rng(0).uniform(0, 10, (41, 2))
    model = kcsxl.fit(x, 3 * x[:, 0] - x[:, 1], kernel="linear", C=1e4, epsilon=0, folds=0)
    first, second = model.reasons([[9, 9]])[0]
    assert (first.column, second.column) == ("x1", "x2")
    assert [first.effect, second.effect] == pytest.approx([3, -1] * (9 - trim_mean(x, 0.25)), abs=1e-4)


def test_what_matters_does_not_hang_on_the_cutoff():
    x, y = defects(500)
    usual, low = (kcsxl.fit(x, y, C=1, beta=0.2, loss="squared", cutoff=c).validation.importances for c in (0.5, 0.001))
    assert usual == low
    assert next(iter(low)) == "x1"


def test_a_few_huge_values_make_no_giveaway():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 2))
    y = random.normal(size=60)
    x[:3, 0], y[:3] = [300, 310, 320], [3000, 3100, 3200]
    assert leaking_columns(kcsxl.fit(x, y, folds=0).fit.data) == []


def test_a_class_of_one_row_decides_no_verdict():
    x = np.random.default_rng(0).normal(size=(61, 1))
    held = kcsxl.fit(x, [*np.digitize(x[:60, 0], [-0.5, 0.5]), 3]).validation.held_out
    assert (held.is_about_catching, held.no_better) == (False, False)
    assert held.decision.cutoff is None


@pytest.mark.parametrize("focus", [None, "stray"])
def test_a_stray_class_that_nothing_tells_takes_no_answers_from_the_others(focus):
    x = np.random.default_rng(0).normal(size=(1600, 3))
    y = np.where(np.arange(1600) % 100 == 0, "stray", np.array(list("abc"))[x.argmax(axis=1)])
    assert "stray" not in kcsxl.fit(x[:800], y[:800], focus=focus).predict(x[800:]).tolist()


def test_one_huge_value_does_not_raise_every_answer_of_a_model_of_the_logarithm():
    ratios = []
    for seed in range(8):
        x = np.random.default_rng(seed).uniform([25, 2, 10], [150, 40, 300], (240, 3))
        loss = 1e8 * x[:, 2] * x[:, 1] ** 1.85 / x[:, 0] ** 4.87
        model = kcsxl.fit(x[:40], loss[:40], target_scale="log")
        ratios.append(np.median(model.decision_function(x[40:]) / loss[40:]))
    assert ratios == pytest.approx([1] * 8, abs=0.1)


def prices(count, seed, share_ten_times_dearer=0.0):
    random = np.random.default_rng(seed)
    x = random.uniform([20, 0], [200, 30], (count, 2))
    usual = 1000 * x[:, 0] * np.exp(random.normal(-0.02 * x[:, 1], 0.2))
    return x, usual * np.where(random.random(count) < share_ten_times_dearer, 10, 1)


def test_answers_add_up_to_a_total_that_has_a_long_tail():
    x, y = prices(1000, 0, share_ten_times_dearer=0.06)
    assert kcsxl.fit(x, y, target_scale="log").decision_function(x).sum() == pytest.approx(y.sum(), rel=0.05)


def test_a_mistyped_price_does_not_raise_the_total():
    (x, y), (new, truth) = prices(300, 0), prices(2000, 1)
    y[0] *= 100
    assert kcsxl.fit(x, y, target_scale="log").decision_function(new).sum() == pytest.approx(truth.sum(), rel=0.05)

"""On a grid no held-out row lies between the levels, yet the answers, figures and ranges must hold there."""

import itertools

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.spreadsheets import ENGINES, recalculated, type_into_predict


def response(x):
    return 60 - 4 * (x[:, 0] - 0.3) ** 2 - 3 * x[:, 1] ** 2 + 2 * x[:, 0] * x[:, 2] + x[:, 3]


def payment(x):
    return x[:, 0] * (x[:, 1] / 12) / (1 - (1 + x[:, 1] / 12) ** (-12 * x[:, 2]))


def deflection(x):
    return x[:, 2] * x[:, 0] ** 3 / x[:, 1] ** 3 / 100


GRIDS = {
    "a power law": (deflection, [[100, 200, 300, 400], [10, 20, 30], [1, 5, 10]], 0),
    "a factorial experiment": (response, [[-1.5, 0, 1.5]] * 4, 0.07),
    "a tabulated formula": (payment, [np.linspace(1e5, 5e5, 5), np.arange(1, 9) * 0.01, np.linspace(10, 35, 6)], 0),
}


def table(name):
    formula, levels, noise = GRIDS[name]
    x = np.array(list(itertools.product(*levels)))
    frame = pd.DataFrame(x, columns=list("ABCD")[: len(levels)])
    return frame.assign(Y=formula(x) + np.random.default_rng(0).normal(0, noise, len(x)))


def rows_between(name):
    formula, levels, noise = GRIDS[name]
    random = np.random.default_rng(1)
    x = np.column_stack([random.uniform(each[0], each[-1], 1000) for each in levels])
    return x, formula(x) + random.normal(0, noise, len(x))


@pytest.mark.parametrize("distance", [None, "cityblock"])
@pytest.mark.parametrize("name", GRIDS)
def test_the_stated_error_and_the_ranges_come_true_between_the_levels(name, distance):
    model, (x, y) = kcsxl.fit(table(name), target="Y", distance=distance), rows_between(name)
    error, (low, high) = np.sqrt(np.mean((model.predict(x) - y) ** 2)), model.predict_range(x).T
    assert 0.4 < model.validation.figures()["between_levels"]["rmse"] / error < 2.5
    assert np.mean((low <= y) & (y <= high)) > 0.8


def test_a_curved_response_is_not_joined_by_straight_lines():
    """Straight lines between these levels would be off by 2.8."""
    model, (x, y) = kcsxl.fit(table("a factorial experiment"), target="Y"), rows_between("a factorial experiment")
    assert np.sqrt(np.mean((model.predict(x) - y) ** 2)) < 0.5


def test_a_tariff_keeps_its_corners():
    x = np.array(list(itertools.product(range(0, 210, 10), range(1, 9))), float)
    model = kcsxl.fit(x, 2 * np.maximum(x[:, 0] - 100, 0) + 5 * np.minimum(x[:, 1], 4), task="regress")
    assert model.predict([[95, 3.5], [105, 4.5]]) == pytest.approx([17.5, 30], abs=0.1)


def test_noise_that_outweighs_the_curve_leaves_one_figure():
    frame = table("a factorial experiment")
    frame["Y"] += np.random.default_rng(2).normal(0, 6, len(frame))
    assert "between_levels" not in kcsxl.fit(frame, target="Y").validation.figures()


def test_rows_that_came_by_chance_keep_their_model_and_their_one_figure():
    """New rows will have the same few codes, so what lies between them does not matter."""
    random = np.random.default_rng(0)
    rates = {101: 5, 102: 20, 105: 8, 210: 30, 220: 6, 305: 14, 400: 40, 410: 9}
    x = np.column_stack([random.choice(list(rates), 500), random.integers(2, 20, 500)])
    y = np.array([rates[code] for code in x[:, 0]]) * x[:, 1]
    model = kcsxl.fit(x[:300], y[:300] * random.normal(1, 0.02, 300), task="regress")
    assert "between_levels" not in model.validation.figures()
    assert np.std(model.predict(x[300:]) / y[300:]) < 0.02, "the answers are closer than one noisy row is"


def test_three_levels_get_a_caution_and_a_shared_model_keeps_its_ranges(tmp_path):
    name = "a factorial experiment"
    outcome = kcsxl.fit_workbook(table(name), tmp_path / "out.xlsx", target="Y", model_only=True)
    assert any('only three values of "A", "B"' in caution for caution in outcome.as_json()["cautions"])
    x, y = rows_between(name)
    low, high = kcsxl.load(outcome.output).predict_range(x).T
    assert np.mean((low <= y) & (y <= high)) > 0.8


@ENGINES
def test_only_a_case_between_the_levels_gets_the_wider_range_on_predict(once, tmp_path, engine):
    cases = [[2e5, 0.07, 10], [2e5, 0.07, 12.5]]  # the table has 7 × 0.01, which is not quite 0.07

    def build():
        path = kcsxl.fit_workbook(table("a tabulated formula"), tmp_path / "out.xlsx", target="Y").output
        return kcsxl.fit_workbook(type_into_predict(path, cases))

    outcome = once(build)
    assert "between them" in outcome.as_json()["headline"]
    sheets, ranges = recalculated(outcome.output, engine), kcsxl.load(outcome.output).predict_range(cases)
    assert np.c_[sheets["svm_predict_low"][:2], sheets["svm_predict_high"][:2]] == pytest.approx(ranges)
    at_a_level, between = np.ptp(ranges, axis=1)
    assert between > 3 * at_a_level

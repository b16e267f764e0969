"""The squared loss with the kernel projected onto a few rows, held against scikit-learn's Nyström features."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import kcsxl
from kcsxl.svm.kernels import make_kernel
from kcsxl.svm.programme import Box, Programme
from kcsxl.svm.projection import Projected, solve_projected


@pytest.mark.parametrize("has_classes", [False, True])
def test_the_solution_is_that_of_a_linear_model_on_nystroem_features(has_classes):
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(600, 3)), random.uniform(0.5, 2, 600)
    y = np.sin(2 * x[:, 0]) + x[:, 1] + random.normal(0, 0.3, 600)
    features = Nystroem(gamma=0.5, n_components=40).fit(x[:40]).transform(x)
    lower, upper = np.full(600, -np.inf), np.full(600, np.inf)
    if has_classes:
        y = np.sign(y)
        lower, upper = np.where(y > 0, 0, lower), np.where(y < 0, 0, upper)
        peer = LinearSVC(C=1.5, dual=False, tol=1e-12, intercept_scaling=300).fit(features, y, weights)
        expected = peer.decision_function(features)
    else:
        expected = Ridge(1 / 3).fit(features, y, weights).predict(features)
    kernel, _chosen = Projected.onto(make_kernel("rbf", {"beta": 0.5}, 3), x[:40], 0.0)
    solution = solve_projected(Programme(kernel, x, y, Box(lower, upper, ridge=1 / (3 * weights))), 1e-6)
    assert solution.f == pytest.approx(expected, abs=1e-3)


@pytest.mark.sweep
@pytest.mark.parametrize("classes", [2, 3])
def test_a_large_table_keeps_to_the_budget_and_checks_out(tmp_path, classes):
    random = np.random.default_rng(0)
    x, shop = random.normal(size=(7000, 3)).round(3), random.integers(4, size=7000)
    signal = np.sin(2 * x[:, 0]) + x[:, 1] + shop / 2
    edges = np.quantile(signal, np.arange(1, classes) / classes)
    frame = pd.DataFrame(x, columns=list("abc")).assign(Shop=[f"S{n}" for n in shop])
    frame["Kind"] = [f"K{n}" for n in np.searchsorted(edges, signal + random.normal(0, 0.5, 7000))]
    outcome = kcsxl.fit_workbook(frame[:5000], tmp_path / "out.xlsx", target="Kind")
    model = kcsxl.load(outcome.output)
    assert (outcome.model.fit.engine, len(model.frozen.rows) <= 2000) == ("projected", True)
    assert np.mean(model.predict(frame[5000:]) == [f"K{n}" for n in np.searchsorted(edges, signal[5000:])]) > 0.92
    assert kcsxl.check(outcome.output).agrees


@pytest.mark.sweep
def test_a_large_table_with_no_noise_is_solved_and_its_ranges_hold():
    """Its C is huge, and its folds have few enough rows to be solved exactly, which the final model has not."""
    x = np.random.default_rng(0).uniform(-2, 2, (6500, 5))
    y = np.sin(2 * x[:, 0]) * x[:, 1] + np.abs(x[:, 2]) * x[:, 3] + x[:, 4] ** 2
    low, high = kcsxl.fit(x[:4500], y[:4500], tune_by="evidence").predict_range(x[4500:]).T
    assert np.mean((low <= y[4500:]) & (y[4500:] <= high)) > 0.87


def test_a_sum_that_rounding_has_moved_is_restored_where_nothing_bounds_c():
    unbounded = Box(np.full(3, -np.inf), np.full(3, np.inf), ridge=np.ones(3))
    assert unbounded.feasible(np.array([1.0, -2.0, 1.3]), 0.0) == pytest.approx([0.9, -2.1, 1.2])

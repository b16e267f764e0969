"""The squared loss, the city-block distance and the linear term, against clarabel and a plain linear solve."""

import clarabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import kcsxl
from tests.svm.problems import AS_GIVEN

FORM = {"beta": 0.3, "gamma": 20, "distance": "cityblock", "loss": "squared", "linear_term": 0.25, **AS_GIVEN}


def kernel(a, b, weights):
    """Written out afresh. The linear term is over the total variance of the training rows b."""
    u = 0.3 * np.abs(a[:, None] - b[None]).sum(axis=2)
    variance = np.average((b - np.average(b, 0, weights)) ** 2, 0, weights).sum()
    return np.where(u < 20, np.exp(400 / (np.minimum(u, 19.99) - 20) + 20), 0) + 0.25 * a @ b.T / variance


def rows(seed, count, columns=3):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, columns)) * (random.random((count, columns)) < 4 / columns)
    x[:, 0] = random.normal(size=count)
    return x, x[:, 0] * x[:, 1] + x[:, 0] + random.normal(0, 0.5, count), random.uniform(0.5, 2, count)


def minimum(P, q, balance):
    """Of ½ aᵀPa + q·a, with balance·a = 0 and a ≥ 0."""
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_rel, settings.tol_gap_abs = False, 1e-11, 1e-11
    A, cones = (
        sparse.csc_matrix(np.vstack([balance, -np.eye(len(q))])),
        [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(len(q))],
    )
    found = clarabel.DefaultSolver(sparse.csc_matrix(np.triu(P)), q, A, np.zeros(len(q) + 1), cones, settings).solve()
    return found.obj_val, np.array(found.x)


@given(seed=st.integers(0, 10**6), count=st.integers(10, 60), C=st.sampled_from([0.1, 1.0, 30.0]))
def test_classes_match_clarabel(seed, count, C):
    x, y, weights = rows(seed, count)
    t = np.where(y > np.median(y), 1.0, -1.0)
    value, lambdas = minimum(np.outer(t, t) * kernel(x, x, weights) + np.diag(1 / (C * weights)), -np.ones(count), t)
    model = kcsxl.fit(x, t, weights=weights, C=C, **FORM)
    assert model.objective == pytest.approx(-value, rel=1e-8)
    np.testing.assert_allclose(model.lambdas, lambdas, atol=1e-4 * lambdas.max())


@given(seed=st.integers(0, 10**6), count=st.integers(10, 50), epsilon=st.sampled_from([0.0, 0.3]))
def test_regression_matches_clarabel(seed, count, epsilon):
    x, y, weights = rows(seed, count)
    P = np.kron([[1, -1], [-1, 1]], kernel(x, x, weights)) + np.diag(np.tile(1 / (3 * weights), 2))
    value, parts = minimum(P, epsilon + np.r_[-y, y], np.repeat([1.0, -1.0], count))
    model = kcsxl.fit(x, y, weights=weights, C=3, epsilon=epsilon, **FORM)
    assert model.objective == pytest.approx(-value, rel=1e-7)
    np.testing.assert_allclose(model.lambdas, parts[:count] - parts[count:], atol=1e-4)


@pytest.mark.parametrize(("count", "columns", "engine"), [(1200, 3, "direct"), (1600, 16, "dense")])
def test_a_large_regression_is_the_linear_solve(monkeypatch, count, columns, engine):
    monkeypatch.setattr("kcsxl.svm.engines.direct.MOST_ROWS", 1500)
    (x, y, weights), new = rows(0, count, columns), rows(1, 300, columns)[0]
    bordered = np.pad(kernel(x, x, weights) + np.diag(1 / (3 * weights)), (0, 1), constant_values=1)
    bordered[-1, -1] = 0
    *c, w0 = np.linalg.solve(bordered, np.append(y, 0))
    model = kcsxl.fit(x, y, weights=weights, C=3, tol=1e-6, **FORM)
    assert model.fit.engine == engine
    np.testing.assert_allclose(model.predict(new), kernel(new, x, weights) @ c + w0, atol=1e-4)


@pytest.mark.parametrize("sizes", [[800, 800], [500, 300, 250]])
def test_large_machines_meet_the_optimality_conditions(sizes):
    x, y, weights = rows(0, sum(sizes), 14)
    labels = np.repeat(np.arange(len(sizes)), sizes)[y.argsort().argsort()]
    model = kcsxl.fit(x, labels, weights=weights, C=2, tol=1e-6, **FORM)
    f = (
        kernel(x, x, weights)[:, [np.flatnonzero((x == row).all(axis=1))[0] for row in model.frozen.rows]]
        @ model.frozen.coefficients
    )
    slack = np.zeros(len(x))
    for machine, (a, b) in enumerate([(0, 1), (0, 2), (1, 2)][: f.shape[1]]):
        t = (labels == b) * 1.0 - (labels == a)
        slack += np.abs(t) * np.maximum(1 - t * (f[:, machine] + model.frozen.intercepts[machine]), 0)
    np.testing.assert_allclose(model.lambdas, 2 * weights * slack, atol=1e-4)

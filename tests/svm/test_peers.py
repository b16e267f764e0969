"""The solver against scikit-learn and clarabel."""

import itertools

import clarabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import svm

import kcsxl
from tests.cases import assert_close
from tests.svm.problems import AS_GIVEN
from tests.tables import blobs, rings

KERNELS = st.sampled_from(
    [
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "rbf", "beta": 0.4}, {"kernel": "rbf", "gamma": 0.4}),
        ({"kernel": "poly", "degree": 2, "coef0": 1}, {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": 1}),
    ]
)
PROBLEMS = {
    "seed": st.integers(0, 10**6),
    "rows": st.integers(12, 70),
    "C": st.sampled_from([0.3, 1.7, 9.0]),
    "kernels": KERNELS,
}


def random_rows(seed, rows):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 3))
    return x, x[:, 0] * x[:, 1] + x[:, 2] + random.normal(0, 0.5, rows), random.uniform(0.5, 2, rows)


def peer_objective(peer, kernel, linear_term):
    c, rows = peer.dual_coef_[0], peer.support_vectors_
    return linear_term(c, peer.support_) - c @ kernel(rows, rows) @ c / 2


def contests(model, x):
    """Return the f of each pair of classes' machine."""
    return model.frozen.kernel_sums(x)[0] + model.w0


@given(**PROBLEMS)
def test_classification_with_weights_matches_scikit_learn(seed, rows, C, kernels):
    x, y, weights = random_rows(seed, rows)
    t = np.where(y > np.median(y), 1, -1)
    model = kcsxl.fit(x, t, weights=weights, class_weight={1: 2}, C=C, **kernels[0], **AS_GIVEN)
    peer = svm.SVC(C=C, tol=1e-9, class_weight={1: 2}, **kernels[1]).fit(x, t, weights)
    assert model.objective == pytest.approx(peer_objective(peer, model.kernel, lambda c, _: abs(c).sum()), rel=1e-6)
    np.testing.assert_allclose(model.decision_function(x), peer.decision_function(x), atol=2e-3)


@given(**PROBLEMS)
def test_regression_matches_scikit_learn(seed, rows, C, kernels):
    x, y, weights = random_rows(seed, rows)
    model = kcsxl.fit(x, y, weights=weights, C=C, epsilon=0.2, **kernels[0], **AS_GIVEN)
    peer = svm.SVR(C=C, epsilon=0.2, tol=1e-9, **kernels[1]).fit(x, y, weights)
    expected = peer_objective(peer, model.kernel, lambda c, kept: c @ y[kept] - 0.2 * abs(c).sum())
    assert model.objective == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(model.predict(x), peer.predict(x), atol=2e-3)


@given(**PROBLEMS)
def test_outlier_detection_matches_scikit_learn(seed, rows, C, kernels):
    x, nu = random_rows(seed, rows)[0] + 2, C / 10.37
    model = kcsxl.fit(x, task="outliers", nu=nu, **kernels[0], **AS_GIVEN)
    peer = svm.OneClassSVM(nu=nu, tol=1e-9, **kernels[1]).fit(x)
    assert model.objective == pytest.approx(peer_objective(peer, model.kernel, lambda c, _: 0), rel=1e-5)
    assert_close(model.decision_function(x) - model.w0, peer.score_samples(x), 1e-4)
    assert model.w0 == pytest.approx(peer.intercept_[0], rel=1e-4)


@given(**PROBLEMS)
def test_many_classes_match_scikit_learn(seed, rows, C, kernels):
    x, y = blobs(rows, 4, 3, seed)
    # Equal class totals could put every λ at its bound, where w0 is not unique.
    weights = {label: 1 + label / np.pi for label in range(4)}
    model = kcsxl.fit(x / 3, y, C=C, class_weight=weights, **kernels[0], **AS_GIVEN)
    peer = svm.SVC(C=C, tol=1e-9, class_weight=weights, decision_function_shape="ovo", **kernels[1]).fit(x / 3, y)
    np.testing.assert_allclose(contests(model, x / 3), -peer.decision_function(x / 3), atol=2e-3)
    decided = model.decision_function(x / 3).max(axis=1) > 0.01
    assert (model.predict(x / 3) == peer.predict(x / 3))[decided].all()


@pytest.mark.parametrize(("spread", "C"), list(itertools.product([1, 1e3, 1e7], [0.1, 100])))
def test_a_linear_fit_to_yen_and_dates_matches_clarabel(spread, C):
    random = np.random.default_rng(1)
    z = random.normal(size=(80, 3))
    t = np.where(z.sum(axis=1) + random.normal(size=80) > 0, 1.0, -1.0)
    scales = np.array([spread, 30, 0.5])
    model = kcsxl.fit(z * scales + [3 * spread, 46000, 0], t, kernel="linear", C=C, **AS_GIVEN)

    # The primal, in the well-scaled columns z: minimise ½‖v / scales‖² + C Σξ with t (v·z + b) ≥ 1 − ξ, ξ ≥ 0.
    P = sparse.diags(np.r_[scales**-2.0, np.zeros(81)], format="csc")
    A = sparse.csc_matrix(np.block([[-t[:, None] * z, -t[:, None], -np.eye(80)], [np.zeros((80, 4)), -np.eye(80)]]))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.tol_gap_rel, settings.tol_gap_abs, settings.tol_feas = False, 1e-11, 1e-11, 1e-11
    b, cones = np.r_[-np.ones(80), np.zeros(80)], [clarabel.NonnegativeConeT(160)]
    primal = clarabel.DefaultSolver(P, np.r_[np.zeros(4), np.full(80, C)], A, b, cones, settings).solve()
    assert model.objective == pytest.approx(primal.obj_val, rel=1e-6)
    np.testing.assert_allclose(
        model.decision_function(z * scales + [3 * spread, 46000, 0]), z @ primal.x[:3] + primal.x[3], atol=1e-4
    )


@pytest.mark.parametrize("beta", [1, 200])
def test_large_regression_and_outliers_match_scikit_learn(beta):
    x = rings(2500)[0]
    y = np.sin(3 * x[:, 0]) + x[:, 1]
    options, new = {"kernel": "rbf", "beta": beta, "tol": 1e-6, "folds": 0}, x[:200] + 0.01
    peer = svm.SVR(gamma=beta, C=2, epsilon=0.05, tol=1e-7).fit(x, y)
    np.testing.assert_allclose(kcsxl.fit(x, y, C=2, epsilon=0.05, **options).predict(new), peer.predict(new), atol=1e-3)
    peer = svm.OneClassSVM(gamma=beta, nu=0.1, tol=1e-7).fit(x)
    ours = kcsxl.fit(x, task="outliers", nu=0.1, **options)
    np.testing.assert_allclose(ours.decision_function(new), peer.decision_function(new), atol=1e-3)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"kernel": "rbf", "beta": 0.5}, {"gamma": 0.5}),
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "poly", "degree": 2, "coef0": 1}, {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": 1}),
    ],
)
def test_small_and_large_machines_of_one_model_match_scikit_learn(ours, theirs):
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(5), [900, 150, 64, 33, 3])
    x = random.normal(size=(len(y), 3)) + random.normal(size=(5, 3))[y]
    model = kcsxl.fit(x, y, C=2, tol=1e-6, **ours, **AS_GIVEN)
    peer = svm.SVC(C=2, tol=1e-4, decision_function_shape="ovo", **theirs).fit(x, y)
    np.testing.assert_allclose(contests(model, x[::5]), -peer.decision_function(x[::5]), atol=5e-3)

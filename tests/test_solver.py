"""The solver against published answers, scikit-learn and clarabel."""

import itertools
import subprocess
import sys

import clarabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import svm

import kcsxl
from kcsxl.kernels import KCS, Gaussian, Linear, Polynomial, Wendland
from kcsxl.solver import Box, Programme, UnsolvedError, evaluate, solve
from tests.cases import CASES, SOLVABLE, assert_close
from tests.tables import blobs, rings

AS_GIVEN = {"scale": "none", "folds": 0}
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


def assert_optimal(K, t, lambdas, w0, C, tolerance):
    """The optimality conditions, written out afresh."""
    margins = t * (K @ (lambdas * t) + w0)
    assert abs(lambdas @ t) <= 1e-9 * lambdas.sum()
    assert lambdas.min() >= 0
    assert lambdas.max() <= C * (1 + 1e-12)
    assert margins[lambdas < C * (1 - 1e-9)].min(initial=1) >= 1 - tolerance
    assert margins[lambdas > 0].max() <= 1 + tolerance


@pytest.mark.parametrize("case", SOLVABLE)
def test_reference_cases(case):
    model, expect = kcsxl.fit(case["x"], case["t"], **case["options"]), case["expect"]
    assert_close(model.lambdas, expect["lambdas"])
    assert_close(model.w0, expect["w0"])
    assert_close(model.objective, expect["objective"])
    assert_close(model.decision_function(case["x"]), expect["f"])
    if "new_x" in expect:
        assert_close(model.decision_function(expect["new_x"]), expect["new_f"])
    assert model.status == "optimal"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("not_separable", "No hard margin exists.*finite C.*another kernel"),
        ("same_point_both_labels", "Rows 1 and 2 are the same point"),
        ("kcs_unbounded", "no maximum.*indefinite.*larger gamma or beta.*wendland"),
    ],
)
def test_reference_cases_without_a_solution(name, message):
    case = CASES[name]
    with pytest.raises(kcsxl.NoSolutionError, match=message):
        kcsxl.fit(case["x"], case["t"], **case["options"])


def test_heart_scale_gives_the_published_result(corpus):
    model = kcsxl.fit(corpus / "data/heart_scale.csv", kernel="rbf", beta=1 / 13, C=1, folds=0)
    assert model.objective == pytest.approx(100.87729, abs=1e-5)
    assert model.w0 == pytest.approx(-0.4245, abs=1e-4)
    assert (model.support_count, model.bounded_count) == (132, 107)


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
    np.testing.assert_allclose(model.answer_stored(x / 3).f, -peer.decision_function(x / 3), atol=2e-3)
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


@given(seed=st.integers(0, 10**6), gamma=st.sampled_from([0.5, 1, 5]), C=st.sampled_from([1, 100, 1e4]))
def test_an_indefinite_matrix_with_repeated_rows_gives_a_verified_local_optimum(seed, gamma, C):
    x, t = rings(60, seed, noise=0.6)
    x = np.round(x, 1)[np.r_[:60, :10]]
    t = np.r_[t, t[:5], -t[5:10]]
    model = kcsxl.fit(x, t, beta=0.3, gamma=gamma, C=C, folds=0)
    assert_optimal(kcsxl.kcs(cdist(x, x), 0, 0.3, gamma), t, model.lambdas, model.w0, C, 1e-7)
    assert model.status == "local optimum"


@pytest.mark.parametrize("rows", [300, 2500])
@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"kernel": "poly"}, {"kernel": "rbf", "beta": 0.1}])
def test_a_hard_margin_on_overlapping_classes_ends_with_advice(rows, options):
    with pytest.raises(kcsxl.NoSolutionError, match="No hard margin exists"):
        kcsxl.fit(*rings(rows, noise=0.8), C="inf", folds=0, **options)


def classification(kernel, x, t, C):
    return Programme(kernel, x, t.astype(float), Box(np.minimum(0.0, t * C), np.maximum(0.0, t * C)))


@pytest.mark.parametrize(
    ("kernel", "engine"),
    [
        (KCS(60, 20), "sparse"),
        (Wendland(0.4, 4), "sparse"),
        (Gaussian(200), "sparse"),
        (Gaussian(1), "dense"),
        (KCS(0.5, 20), "dense"),
        (Linear(), "explicit"),
        (Polynomial(3, 1), "explicit"),
    ],
)
def test_each_large_engine_meets_the_conditions_in_float64(kernel, engine):
    x, t = rings(4000, noise=0.45)
    solution = solve(classification(kernel, x, t, 5.0))
    assert solution.engine == engine
    assert_optimal(kernel(x, x), t, solution.c * t, solution.w0, 5.0, 1e-3)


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
    np.testing.assert_allclose(model.answer_stored(x[::5]).f, -peer.decision_function(x[::5]), atol=5e-3)


def test_prediction_through_the_spatial_index_equals_the_plain_sum():
    random = np.random.default_rng(0)
    sources, x, weights = (
        random.uniform(0, 30, (6000, 2)),
        random.uniform(-3, 33, (7000, 2)),
        random.normal(size=(6000, 3)),
    )
    sums, reached = evaluate(KCS(8, 8), x, sources, weights)
    K = kcsxl.kcs(cdist(x[:1000], sources), 0, 8, 8)
    np.testing.assert_allclose(sums[:1000], K @ weights, atol=1e-12)
    assert (reached[:1000] == (K.max(axis=1) > 1e-9)).all()
    assert not reached.all()


@pytest.mark.parametrize("kernel", [KCS(0.1, 20), Gaussian(0.1), Wendland(9, 23), Gaussian(500)])
def test_sums_over_many_columns_equal_the_plain_ones(kernel):
    random = np.random.default_rng(0)
    x = np.column_stack(
        [np.eye(30)[random.integers(30, size=300)], random.normal(size=(300, 9)), 46_000 + random.random(300)]
    )
    weights = random.normal(size=(100, 2))
    sums, reached = evaluate(kernel, x, x[:100], weights, compiled=True)
    np.testing.assert_allclose(sums, kernel(x, x[:100]) @ weights, atol=1e-11)
    assert (reached == (kernel(x, x[:100]).max(axis=1) > 1e-9)).all()


def test_running_out_of_work_is_not_a_solution():
    x, t = rings(3000, noise=0.6)
    with pytest.raises(UnsolvedError, match="stalled"):
        solve(classification(Gaussian(1), x, t, 100.0), budget=1e-3)


def test_a_fit_too_large_to_finish_is_refused_up_front():
    x = np.broadcast_to(np.random.default_rng(0).normal(size=300), (1_000_000, 300))
    with pytest.raises(kcsxl.InputError, match=r"would take about .* hours"):
        solve(classification(Gaussian(1), x, np.resize([1, -1], len(x)), 1.0))


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_without_numba_a_large_fit_gives_the_same_objective():
    fit = "import kcsxl; from tests.tables import rings\n"
    fit += "m = kcsxl.fit(*rings(2000), kernel='wendland', radius=.3, C=3, folds=0)"
    objective, engine = run_python(f"import sys; sys.modules['numba'] = None; {fit}; print(m.objective, m.engine)")
    compiled = kcsxl.fit(*rings(2000), kernel="wendland", radius=0.3, C=3, folds=0)
    assert (engine, compiled.engine) == ("dense", "sparse")
    assert float(objective) == pytest.approx(compiled.objective, rel=1e-5)


def test_a_small_search_needs_only_numpy_and_scipy():
    code = "import sys, kcsxl; from tests.tables import rings; kcsxl.fit(*rings(40))"
    assert run_python(f"{code}; print(*{{'numba', 'openpyxl', 'python_calamine', 'scipy'}} & set(sys.modules))") == [
        "scipy"
    ]

"""The engines for large tables, their limits, and life without numba."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import kcsxl
from kcsxl.svm import numpy_loops
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.kernels import KCS, Gaussian, Linear, Polynomial, Wendland
from kcsxl.svm.programme import UnsolvedError
from kcsxl.svm.solve import solve
from kcsxl.svm.work import Meter
from tests.svm.problems import assert_optimal, classification
from tests.tables import rings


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
    solution = solve(classification(kernel, x, t, 5.0), 1e-3, compiled=True)
    assert solution.engine == engine
    assert_optimal(kernel(x, x), t, solution.c * t, solution.w0, 5.0, 1e-3)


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
    with pytest.raises(UnsolvedError, match="STALLED"):
        solve(classification(Gaussian(1), x, t, 100.0), 1e-3, compiled=True, budget=1e-3)


def test_a_fit_too_large_to_finish_is_refused_up_front():
    x = np.broadcast_to(np.random.default_rng(0).normal(size=300), (1_000_000, 300))
    with pytest.raises(kcsxl.InputError, match=r"would take about .* hours"):
        solve(classification(Gaussian(1), x, np.resize([1, -1], len(x)), 1.0), 1e-3, compiled=True)


def test_plain_and_compiled_loops_report_the_same_work():
    from kcsxl.svm.compiled import loops

    x, meters = rings(100)[0], (Meter(), Meter())
    for each, meter in zip((numpy_loops, loops), meters, strict=True):
        each.matrix(Gaussian(1), x, np.float64, meter)
    assert meters[0].work == meters[1].work > 0


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()


def test_without_numba_a_large_fit_gives_the_same_objective():
    fit = "import kcsxl; from tests.tables import rings\n"
    fit += "m = kcsxl.fit(*rings(2000), kernel='wendland', radius=.3, C=3, folds=0)"
    objective, engine = run_python(f"import sys; sys.modules['numba'] = None; {fit}; print(m.objective, m.fit.engine)")
    compiled = kcsxl.fit(*rings(2000), kernel="wendland", radius=0.3, C=3, folds=0)
    assert (engine, compiled.fit.engine) == ("dense", "sparse")
    assert float(objective) == pytest.approx(compiled.objective, rel=1e-5)


def test_a_small_search_needs_only_numpy_and_scipy():
    code = "import sys, kcsxl; from tests.tables import rings; kcsxl.fit(*rings(40))"
    assert run_python(f"{code}; print(*{{'numba', 'openpyxl', 'python_calamine', 'scipy'}} & set(sys.modules))") == [
        "scipy"
    ]

"""The solver against published answers, and problems that have none."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import kcsxl
from tests.cases import CASES, SOLVABLE, assert_close
from tests.svm.problems import assert_optimal
from tests.tables import rings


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
        ("kcs_unbounded", "no maximum.*indefinite.*larger --gamma or --beta.*wendland"),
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
    assert (model.fit.support_count, model.fit.bounded_count) == (132, 107)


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

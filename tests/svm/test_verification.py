"""No engine's word is taken for its result."""

from dataclasses import replace

import numpy as np
import pytest

from kcsxl.svm import solve
from kcsxl.svm.compiled import small, sparse
from kcsxl.svm.engines import dense, explicit
from kcsxl.svm.kernels import KCS, Gaussian, Linear
from kcsxl.svm.programme import Cause, Iterate, UnsolvedError
from kcsxl.svm.work import Meter
from tests.svm.problems import assert_optimal, classification
from tests.tables import rings

ROUTES = {
    "exact": (solve, "_exact", Gaussian(1), 80, False),
    "explicit": (explicit, "maximise", Linear(), 80, False),
    "together": (small, "maximise", Gaussian(1), 80, True),
    "dense": (dense, "maximise", Gaussian(1), 900, True),
    "sparse": (sparse, "maximise", KCS(600, 20), 4000, True),
}
# A gradient of 0 makes any point look optimal.
FAULTS = {
    "beyond its bounds": lambda t, c, g: (2 * t, np.zeros(len(t))),
    "with the wrong sum": lambda t, c, g: (np.maximum(t, 0), np.zeros(len(t))),
    "with a false gradient": lambda t, c, g: (t / 2, np.zeros(len(t))),
}


def solved_with(monkeypatch, route, fault):
    module, name, kernel, rows, compiled = ROUTES[route]
    (x, t), engine = rings(rows, noise=0.5), getattr(module, name)

    def faulty(*arguments):
        found = engine(*arguments)
        if isinstance(found, Iterate):
            return Iterate(*fault(1.0 * t, found.c, found.g), found.engine)
        return fault(1.0 * t, *found)

    monkeypatch.setattr(module, name, faulty)
    return kernel(x, x), t, solve.solve(classification(kernel, x, t, 1.0), 1e-3, compiled)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_false_claim_of_a_solution_is_refused(monkeypatch, route, fault):
    with pytest.raises(UnsolvedError) as caught:
        solved_with(monkeypatch, route, FAULTS[fault])
    assert caught.value.cause is Cause.WRONG


@pytest.mark.parametrize("route", ["exact", "dense"])
def test_a_point_short_of_the_maximum_is_refused(monkeypatch, route):
    with pytest.raises(UnsolvedError) as caught:
        solved_with(monkeypatch, route, lambda t, c, g: (0 * t, t))
    assert caught.value.cause is Cause.STALLED


@pytest.mark.parametrize("route", ["explicit", "together", "sparse"])
def test_or_is_finished_by_the_next_engine(monkeypatch, route):
    K, t, solution = solved_with(monkeypatch, route, lambda t, c, g: (0 * t, t))
    assert_optimal(K, t, solution.c * t, solution.w0, 1.0, 1e-3)


@pytest.mark.parametrize("other", [{"C": 2.0}, {"total": 3.0}])
def test_the_true_maximum_of_another_programme_is_refused(monkeypatch, other):
    (x, t), engine = rings(80, noise=0.5), solve._exact
    theirs = replace(classification(Gaussian(1), x, t, other.get("C", 1.0)), total=other.get("total", 0.0))[0]
    found = engine(theirs, theirs.box.feasible(np.zeros(80), theirs.total), 0.0, Meter())
    monkeypatch.setattr(solve, "_exact", lambda *arguments: found)
    with pytest.raises(UnsolvedError, match="WRONG"):
        solve.solve(classification(Gaussian(1), x, t, 1.0), 1e-3, compiled=False)

"""Sharing the cores with BLAS, whose threads belong to the caller's whole process."""

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import kcsxl
from kcsxl.svm import cores


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    with threadpool_limits(2, "blas"):
        if blas_threads() != {2}:
            pytest.skip("This BLAS has no threads that can be set")
        yield


@pytest.mark.usefixtures("two_blas_threads")
def test_blas_has_no_threads_of_its_own_inside_ours(monkeypatch):
    monkeypatch.setattr(cores, "COUNT", 2)
    assert cores.each(lambda _item: blas_threads(), range(2)) == [{1}, {1}]
    assert blas_threads() == {2}


@pytest.mark.usefixtures("two_blas_threads")
def test_the_caller_gets_its_threads_back_after_a_fit_and_after_an_error():
    kcsxl.fit([[0], [1], [2], [3]], [0, 0, 1, 1], folds=0)
    assert blas_threads() == {2}
    with pytest.raises(kcsxl.InputError):
        kcsxl.fit([[0], [1], [2], [3]], [0, 0, 1, 1], folds=0, catch=0.9)
    assert blas_threads() == {2}


def test_a_long_linear_fit_is_the_same_on_any_number_of_cores(monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 5))
    y = x[:, 0] + random.normal(size=len(x)) > 0
    found = []
    for count in (1, 2):
        monkeypatch.setattr(cores, "COUNT", count)
        found.append(kcsxl.fit(x, y, kernel="linear", C=1, folds=0).lambdas)
    assert np.array_equal(*found)

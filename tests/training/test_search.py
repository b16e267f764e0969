"""What the search chooses."""

import numpy as np
import pytest

import kcsxl
from kcsxl.svm.programme import UnsolvedError
from kcsxl.training import attempts
from tests.tables import rings


@pytest.mark.parametrize("rows", [60, 400])
def test_the_same_rows_give_the_same_model_in_any_order(rows):
    x, t = rings(rows, noise=0.5)
    order = np.random.default_rng(0).permutation(rows)
    first, second = kcsxl.fit(x, t), kcsxl.fit(x[order], t[order])
    assert (first.used, first.w0, first.validation.held_out.accuracy) == (
        second.used,
        second.w0,
        second.validation.held_out.accuracy,
    )
    assert first.lambdas[order].tolist() == second.lambdas.tolist()
    assert kcsxl.fit(x, t, **first.used.given()).w0 == pytest.approx(first.w0, abs=1e-9)


def test_the_search_does_not_settle_for_the_majority_class():
    random = np.random.default_rng(0)
    y = (np.arange(600) < 40).astype(int)
    held = kcsxl.fit(random.normal(size=(600, 2)) + 0.9 * y[:, None], y).validation.held_out
    assert held.recall[1] > 0.25
    assert held.balanced_accuracy > 0.6


@pytest.mark.sweep  # it takes 15,000 rows for the sample to be thin
def test_the_search_finds_a_width_that_a_thin_sample_cannot_see():
    x = np.random.default_rng(0).uniform(0, 24, (15_000, 2))
    model = kcsxl.fit(x, np.floor(x).sum(axis=1) % 2)
    assert model.kernel.beta**-0.5 * x.std() < 1.5, "the width, in squares"
    assert model.validation.held_out.accuracy > 0.85


def test_comparing_kernels_ranks_them():
    model = kcsxl.fit(*rings(120), kernel="auto")
    names = [choice.parameters.form.kernel for choice in model.fit.by_kernel]
    assert (len(names), names[0], names[-1]) == (5, model.kernel.name, "linear")


def test_a_smooth_map_keeps_the_plain_kernel_and_idle_columns_get_weights():
    x, t = rings(300, noise=0.4)
    plain = kcsxl.fit(x, t)
    assert (plain.used.loss, plain.fit.support_count < 150) == ("hinge", True)
    wide = kcsxl.fit(np.column_stack([x, np.random.default_rng(0).normal(size=(300, 12))]), t)
    assert (wide.used.column_weights, wide.used.distance) == ("learned", "cityblock")
    assert wide.validation.held_out.accuracy > 0.87


@pytest.mark.parametrize("given", [{"C": 1}, {"beta": 1}, {"kernel": "rbf"}, {"folds": 0}])
def test_a_given_number_means_the_plain_svm(given):
    x, t = rings(40)
    used = kcsxl.fit(np.column_stack([x, np.random.default_rng(0).normal(size=(40, 12))]), t, **given).used
    assert (used.distance, used.loss, used.column_weights, used.linear_term) == ("euclidean", "hinge", "equal", 0)


def test_the_scale_of_the_weights_does_not_upset_the_search():
    x, t = rings(60)
    assert kcsxl.fit(x, t, weights=np.full(60, 2e-6)).validation.held_out.accuracy > 0.9


def test_parameters_that_stall_on_all_rows_give_way_to_the_runner_up(monkeypatch):
    solve, tried = attempts.solve_on_all_rows, []

    def stalling_once(tuning, exactly):
        tried.append(tuning.parameters.form.tune_by)
        if len(tried) == 1:
            raise UnsolvedError("stalled")
        return solve(tuning, exactly)

    monkeypatch.setattr(attempts, "solve_on_all_rows", stalling_once)
    x = np.random.default_rng(0).normal(size=(60, 2))
    model = kcsxl.fit(x, x[:, 0] > x[:, 1])
    assert (sorted(tried), model.used.tune_by) == (["evidence", "search"], tried[1])
    assert model.predict([[1, -1], [-1, 1]]).tolist() == [True, False]

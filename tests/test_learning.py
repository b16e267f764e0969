"""Options, the search, validation and what is learned about columns."""

import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.utils.class_weight import compute_sample_weight

import kcsxl
from kcsxl.columns import Column
from kcsxl.learning import labels
from kcsxl.learning.metrics import judge
from tests.tables import blobs, rings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "rbf", "gamma": 2}, "its width is beta"),
        ({"beta": 1, "radius": 2}, "only one"),
        ({"degree": 3}, "degree does not apply to kernel kcs.*poly"),
        ({"C": -1}, "positive number, or inf"),
        ({"beta": "wide"}, 'beta cannot be "wide"'),
        ({"folds": 1}, "0, or a whole number from 2"),
        ({"kernal": "rbf"}, "Did you mean kernel"),
        ({"nu": 0.1}, "does not apply to the task classify"),
        ({"positive": "maybe"}, 'classes are "-1" and "1"'),
        ({"class_weight": "heavy"}, "balanced, none or a list"),
    ],
)
def test_a_bad_option_says_what_to_give(options, message):
    with pytest.raises(kcsxl.InputError, match=message):
        kcsxl.fit(*rings(10), **options)


def test_without_a_search_the_stated_defaults_are_used():
    model = kcsxl.fit(*rings(10))
    assert (model.used.scale, model.used.C, model.validation) == ("standard", 10, None)
    assert model.kernel.parameters == {"beta": 0.5, "gamma": 20}


def test_a_radius_is_in_the_users_units_and_survives_the_search():
    x, t = rings(60)
    model = kcsxl.fit(100 * x, t, radius=150)
    assert (model.used.scale, model.kernel.support) == ("none", pytest.approx(150))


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
    assert kcsxl.fit(x, t, **first.used.given()).w0 == first.w0


def test_the_accuracy_on_pure_noise_is_that_of_guessing():
    """A search that was judged on its own rows would score near 60% here."""
    scores = []
    for seed in range(12):
        x = np.random.default_rng(seed).normal(size=(40, 3))
        scores.append(kcsxl.fit(x, np.resize([0, 1], 40)).validation.held_out.accuracy)
    assert np.mean(scores) < 0.55


def test_repeated_rows_do_not_flatter_the_score():
    x = np.random.default_rng(0).normal(size=(80, 4))
    held = kcsxl.fit(np.tile(x, (5, 1)), np.resize([0, 1], 400), beta=5, gamma=20, C=10).validation.held_out
    assert held.rows == 400
    assert held.accuracy < 0.65
    assert held.few


def test_balanced_weights_are_those_of_scikit_learn():
    x, t = rings(50, noise=0.5)
    t[:12] = 1
    model = kcsxl.fit(x, t, class_weight="balanced", beta=1, C=3, folds=0)
    np.testing.assert_allclose(model.bounds, 3 * compute_sample_weight("balanced", t))


def test_the_search_does_not_settle_for_the_majority_class():
    random = np.random.default_rng(0)
    y = (np.arange(600) < 40).astype(int)
    held = kcsxl.fit(random.normal(size=(600, 2)) + 0.9 * y[:, None], y).validation.held_out
    assert held.recall[1] > 0.5
    assert held.balanced_accuracy > 0.65


def test_the_search_finds_a_width_that_a_thin_sample_cannot_see():
    x = np.random.default_rng(0).uniform(0, 24, (15_000, 2))
    model = kcsxl.fit(x, np.floor(x).sum(axis=1) % 2)
    assert model.kernel.beta**-0.5 * x.std() < 1.5, "the width, in squares"
    assert model.validation.held_out.accuracy > 0.85


def test_comparing_kernels_ranks_them():
    model = kcsxl.fit(*rings(120), kernel="auto")
    assert len(model.comparison) == 5
    assert model.comparison[0].options.kernel == model.kernel.name
    assert model.comparison[-1].options.kernel == "linear"


def test_far_from_the_data_there_is_no_answer_but_every_training_row_is_reached():
    x, t = blobs(200, 2)
    model = kcsxl.fit(x, t, radius=0.8, gamma=5, C=0.5, folds=0)
    assert model.covers(x).all()
    assert not model.covers([[500, 500]])[0]
    assert model.decision_function([[500, 500]])[0] == model.w0


def test_validation_counts_rows_with_no_data_nearby_as_misses():
    held = kcsxl.fit(*rings(60), radius=1e-3, gamma=5, C=1).validation.held_out
    assert (held.accuracy, held.unanswered) == (0, 60)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_calibrated_and_never_contradict_the_class(classes):
    x, y = blobs(4400, classes, seed=3)
    x = x + np.random.default_rng(0).normal(0, 2.5, x.shape)
    model = kcsxl.fit(x[:400], y[:400])
    chances, predicted = model.predict_proba(x[400:]), model.predict(x[400:])
    assert (np.array(model.classes)[chances.argmax(axis=1)] == predicted).all()
    assert chances.max(axis=1).mean() == pytest.approx((predicted == y[400:]).mean(), abs=0.05)
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_importance_is_by_source_column_and_a_giveaway_is_named():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": random.normal(size=150), "shop": random.choice(list("abcd"), 150)})
    y = frame["shop"].isin(["a", "c"]) ^ (random.random(150) < 0.15)
    model = kcsxl.fit(frame, y)
    assert list(model.validation.importances) == ["shop", "noise"]
    assert model.giveaways == []
    assert kcsxl.fit(frame.assign(refund=y * random.uniform(1, 9, 150)), y, folds=0).giveaways == ["refund"]


def test_dates_gaps_and_categories_and_what_is_said_of_an_unseen_one():
    days = [datetime.date(2024, 1, day) for day in (1, 2, 8, 9)]
    frame = pd.DataFrame({"day": days, "size": [1, None, 3, 8], "shop": ["a", "b", None, "a"]})
    model = kcsxl.fit(frame, ["x", "x", "y", "y"])
    day, size, shop = model.encoding.features
    assert (day.centre, size.fill, shop.levels) == (45296, 3, ("a", "b", "NA"))
    assert model.predict(frame[["shop", "size", "day"]]).tolist() == ["x", "x", "y", "y"]
    with pytest.raises(kcsxl.InputError, match=r"row 1.*unknown shop: z"):
        model.predict(frame.assign(shop="z"))


def test_a_row_with_weight_two_counts_as_two_rows():
    x, t = rings(16, noise=0.6)
    weights = np.resize([2, 1, 0], 16)
    twice = kcsxl.fit(np.repeat(x, weights, axis=0), np.repeat(t, weights), C=1)
    np.testing.assert_allclose(
        kcsxl.fit(x, t, weights=weights, C=1).decision_function(x), twice.decision_function(x), atol=1e-12
    )


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        (-1, 1),
        (0, 1),
        ("no", "yes"),
        (False, True),
        ("NG", "OK"),
        ("×", "○"),
        ("不可", "可"),
        ("not fire", "fire"),
        ("<=50K", ">50K"),
        ("配達不可", "配達可"),
    ],
)
def test_the_natural_positive_class(negative, positive):
    model = kcsxl.fit([[0], [1]], [positive, negative])
    assert model.classes == (negative, positive)
    assert model.predict([[0], [1]]).tolist() == [positive, negative]
    assert kcsxl.fit([[0], [1]], [positive, negative], positive=negative).classes == (positive, negative)


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([1.5, 2.5, 3.1], "regress"),
        ([1, 2, 3] * 5, "classify"),
        (list(range(26)) * 3, "classify"),
        (list(range(0, 900, 7)), "regress"),
    ],
)
def test_the_task_follows_the_target(values, task):
    assert labels.infer_task(Column("y", "number", np.array(values, float))) == task


def test_the_figures_match_scikit_learn():
    random = np.random.default_rng(0)
    y, counts = random.integers(3, size=300), random.integers(1, 4, 300)
    scores = np.round(random.normal(size=(300, 3)) + np.eye(3)[y], 1)
    scored, weighted = (
        judge(y.astype(float), scores, np.ones(300, bool), counts, ("a", "b", "c")),
        {"sample_weight": counts},
    )
    answers = scores.argmax(axis=1)
    assert scored.confusion[:, :3].tolist() == metrics.confusion_matrix(y, answers, **weighted).tolist()
    assert scored.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, answers, **weighted))
    assert scored.precision == pytest.approx(metrics.precision_score(y, answers, average=None, **weighted))
    assert scored.aucs == pytest.approx([metrics.roc_auc_score(y == k, scores[:, k], **weighted) for k in range(3)])
    regressed = judge(scores[:, 1], scores, np.ones(300, bool), counts, ())
    assert regressed.r2 == pytest.approx(metrics.r2_score(scores[:, 1], scores[:, 0], **weighted))


@pytest.mark.parametrize("rows", [30, 120, 1500])
def test_isolated_rows_are_outliers(rows):
    x = np.random.default_rng(0).normal(size=(rows, 2))
    x[:3] = [[8, 8], [-8, 8], [8, -8]]
    flagged = kcsxl.fit(x, task="outliers").predict(x) == "outlier"
    assert flagged[:3].all()
    assert flagged[3:].mean() < 0.08


def test_columns_are_matched_by_name_whatever_they_are_called():
    x, t = rings(30)
    for names in (["x1", "x2"], ["t", "T"]):
        frame = pd.DataFrame(x * [1, 50], columns=names)
        model = kcsxl.fit(frame, t, folds=0)
        np.testing.assert_allclose(model.decision_function(frame[names[::-1]]), model.decision_function(x * [1, 50]))
        np.testing.assert_allclose(
            model.decision_function(frame[names[::-1]].iloc[0]), model.decision_function(frame[:1])
        )


def test_the_scale_of_the_weights_does_not_upset_the_search():
    x, t = rings(60)
    assert kcsxl.fit(x, t, weights=np.full(60, 2e-6)).validation.held_out.accuracy > 0.9


def test_an_offset_in_the_target_only_shifts_a_regression():
    x = rings(40)[0]
    near, far = (kcsxl.fit(x, offset + x[:, 0], folds=0).predict(x) - offset for offset in (0, 1.7e12))
    np.testing.assert_allclose(far, near, atol=5e-3)

"""Held-out figures, probabilities and importance."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import kcsxl
from kcsxl.model.decision import Decision
from kcsxl.training.leaks import leaking_columns
from kcsxl.training.metrics import ClassificationMetrics, RegressionMetrics
from tests.tables import blobs, rings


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


def test_validation_counts_rows_with_no_data_nearby_as_misses():
    held = kcsxl.fit(*rings(60), radius=1e-3, gamma=5, C=1).validation.held_out
    assert (held.accuracy, held.unanswered) == (0, 60)


@pytest.mark.parametrize("classes", [2, 4])
def test_probabilities_are_calibrated(classes):
    x, y = blobs(4400, classes, seed=3)
    x = x + np.random.default_rng(0).normal(0, 2.5, x.shape)
    model = kcsxl.fit(x[:400], y[:400])
    chances, predicted = model.predict_proba(x[400:]), model.predict(x[400:])
    assert chances.max(axis=1).mean() == pytest.approx((predicted == y[400:]).mean(), abs=0.05)
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_importance_is_by_source_column_and_a_giveaway_is_named():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": random.normal(size=150), "shop": random.choice(list("abcd"), 150)})
    y = frame["shop"].isin(["a", "c"]) ^ (random.random(150) < 0.15)
    model = kcsxl.fit(frame, y)
    assert list(model.validation.importances) == ["shop", "noise"]
    assert leaking_columns(model.fit.data) == []
    assert leaking_columns(kcsxl.fit(frame.assign(refund=y * random.uniform(1, 9, 150)), y, folds=0).fit.data) == [
        ("refund",)
    ]


def test_the_figures_match_scikit_learn():
    random = np.random.default_rng(0)
    y, counts = random.integers(3, size=300), random.integers(1, 4, 300)
    scores = np.round(random.normal(size=(300, 3)) + np.eye(3)[y], 1)
    scored, weighted = (
        ClassificationMetrics(
            y.astype(float), scores, np.ones(300, bool), 1.0 * counts, counts, ("a", "b", "c"), Decision()
        ),
        {"sample_weight": counts},
    )
    answers = scores.argmax(axis=1)
    assert scored.confusion[:, :3].tolist() == metrics.confusion_matrix(y, answers, **weighted).tolist()
    assert scored.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, answers, **weighted))
    assert scored.precision == pytest.approx(metrics.precision_score(y, answers, average=None, **weighted))
    assert scored.aucs == pytest.approx([metrics.roc_auc_score(y == k, scores[:, k], **weighted) for k in range(3)])
    regressed = RegressionMetrics(scores[:, 1], scores, np.ones(300, bool), 1.0 * counts, counts, (), Decision())
    assert regressed.r2 == pytest.approx(metrics.r2_score(scores[:, 1], scores[:, 0], **weighted))

"""Encoding, scaling, weights and reach."""

import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

import kcsxl
from tests.tables import blobs, rings


def test_far_from_the_data_there_is_no_answer_but_every_training_row_is_reached():
    x, t = blobs(200, 2)
    model = kcsxl.fit(x, t, radius=0.8, gamma=5, C=0.5, folds=0)
    assert model.covers(x).all()
    assert not model.covers([[500, 500]])[0]
    assert model.decision_function([[500, 500]])[0] == model.w0


def test_dates_gaps_and_categories_and_what_is_said_of_an_unseen_one():
    days = [datetime.date(2024, 1, day) for day in (1, 2, 8, 9)]
    frame = pd.DataFrame({"day": days, "size": [1, None, 3, 8], "shop": ["a", "b", None, "a"]})
    model = kcsxl.fit(frame, ["x", "x", "y", "y"])
    day, size, shop = model.frozen.encoding.features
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


def test_an_offset_in_the_target_only_shifts_a_regression():
    x = rings(40)[0]
    near, far = (kcsxl.fit(x, offset + x[:, 0], folds=0).predict(x) - offset for offset in (0, 1.7e12))
    np.testing.assert_allclose(far, near, atol=5e-3)


def test_minmax_maps_each_column_onto_0_to_1():
    x, t = [[10, -4, 7], [20, 0, 7], [50, 4, 7]], [0, 0, 1]
    model = kcsxl.fit(x, t, scale="minmax", kernel="linear", C="inf")
    # Scaled, the nearest rows of the two classes are (¼, ½) and (1, 1). With d = (¾, ½), w = 2d/|d|² = (24, 16)/13.
    assert [(f.centre, f.scale) for f in model.frozen.encoding.features] == [(10, 40), (-4, 8), (7, 1)]
    assert model.decision_function([*x, [90, -12, 7]]) == pytest.approx(np.array([-27, -13, 13, 5]) / 13)


def test_minmax_matches_scikit_learn():
    x, t = rings(60, noise=0.5)
    x = x * [1000, 0.01] + [46000, -3]
    model = kcsxl.fit(x, t, scale="minmax", kernel="rbf", beta=8, C=2, folds=0)
    peer = make_pipeline(MinMaxScaler(), SVC(gamma=8, C=2, tol=1e-9)).fit(x, t)
    np.testing.assert_allclose(model.decision_function(x), peer.decision_function(x), atol=1e-4)


def test_a_merged_row_knows_its_first_source_row():
    data = kcsxl.fit([[9], [5], [3], [5], [1], [3]], [1, 1, 0, 1, 0, 0], weights=[1, 1, 0, 1, 1, 1]).fit.data
    assert (data.columns[0].values.tolist(), data.sources.tolist()) == ([1, 3, 5, 9], [4, 5, 1, 0])
    assert data.counts.tolist() == [1, 1, 2, 1]

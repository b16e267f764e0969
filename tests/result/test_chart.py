"""What the Summary's chart draws."""

import numpy as np
import openpyxl

import kcsxl
from tests.spreadsheets import write_book
from tests.tables import DELIVERY


def series_of(path):
    chart = openpyxl.load_workbook(path)["SVM Summary"]._charts[0]
    points = lambda source: [float(point.v) for point in source.numRef.numCache.pt]  # noqa: E731
    return {series.tx.v: np.column_stack([points(series.xVal), points(series.yVal)]) for series in chart.series}


def test_the_chart_draws_the_boundary_and_margins_in_the_users_units(delivery):
    outcome = kcsxl.fit_workbook(delivery)
    series = series_of(outcome.output)
    for name, level in (("Boundary f(x) = 0", 0), ("Margin f(x) = +1", 1), ("Margin f(x) = −1", -1)):
        np.testing.assert_allclose(outcome.model.decision_function(series[name]), level, atol=0.01)
    assert series["yes (+1)"].tolist() == [row[:2] for row in DELIVERY if row[2] == "yes"]
    assert (outcome.model.decision_function(series["f(x) > 0: yes"].reshape(-1, 2, 2).mean(axis=1)) > 0).all()


def test_a_model_that_lies_flat_on_a_margin_has_no_margin_drawn(tmp_path):
    x = np.random.default_rng(0).uniform(-3, 3, (60, 2)).round(2)
    # Each point has its mirror image in the other class, which (x·y)² cannot tell from it, and "no" has more rows.
    rows = [[*point, "yes"] for point in x[:40].tolist()] + [[*point, "no"] for point in (-x).tolist()]
    outcome = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", [["x", "y", "t"], *rows]), textbook=True, C=1)
    np.testing.assert_allclose(outcome.model.decision_function(x), -1)
    assert "Margin f(x) = −1" not in series_of(outcome.output)

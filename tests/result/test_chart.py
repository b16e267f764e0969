"""What the Summary's chart draws."""

import numpy as np
import openpyxl

import kcsxl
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

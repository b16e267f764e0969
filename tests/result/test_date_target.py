"""A predicted date is shown as a date, and its error in days."""

from datetime import timedelta

import numpy as np
import pandas as pd

import kcsxl
from tests.spreadsheets import Sheets


def test_a_delivery_date_is_predicted_as_a_date(cli, tmp_path):
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"Ordered": pd.date_range("2026-01-01", periods=60), "Units": random.integers(1, 100, 60)})
    days = pd.to_timedelta((5 + orders["Units"] / 10 + random.normal(0, 0.3, 60)).round(), "D")
    orders = orders.assign(Delivered=orders["Ordered"] + days)
    outcome = kcsxl.fit_workbook(orders, tmp_path / "out.xlsx", target="Delivered")
    assert " days, against " in outcome.as_json()["verdict"]
    answers = [row[0].value for row in Sheets(outcome.output).cells("svm_class")]
    assert (pd.Series(answers) - orders["Delivered"]).abs().max() < timedelta(days=1.5)
    orders[:1].to_csv(tmp_path / "new.csv", index=False)
    assert f"{answers[0]:%Y-%m-%d}" in cli("predict", outcome.output, "new.csv")

"""A predicted date is shown as a date, and its error in days."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.jobs.tables import as_rows
from tests.spreadsheets import Sheets, recalculated, write_book


def orders():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Ordered": pd.date_range("2026-01-01", periods=60), "Units": random.integers(1, 100, 60)})
    days = pd.to_timedelta((5 + frame["Units"] / 10 + random.normal(0, 0.3, 60)).round(), "D")
    return frame.assign(Delivered=frame["Ordered"] + days)


@pytest.mark.parametrize("as_digits", [False, True])
def test_a_delivery_date_is_predicted_as_a_date(cli, tmp_path, as_digits):
    truths = orders()["Delivered"]
    table = orders().assign(Delivered=truths.dt.strftime("%Y%m%d").astype(int)) if as_digits else orders()
    source = write_book(tmp_path / "orders.xlsx", as_rows(table))
    outcome = kcsxl.fit_workbook(source, target="Delivered", test=table[-3:])
    report = outcome.as_json()
    assert (" days, against " in report["verdict"], report["test"]["rmse"] < 1) == (True, True)
    answers = [row[0].value for row in Sheets(outcome.output).cells("svm_class")]
    assert (pd.Series(answers) - truths).abs().max() < timedelta(days=1.5)
    assert recalculated(outcome.output, "ironcalc")["svm_stale"] == [0]
    assert kcsxl.check(outcome.output).agrees
    table[:1].to_csv(tmp_path / "new.csv", index=False)
    assert f"{answers[0]:%Y-%m-%d %H:%M}" in cli("predict", outcome.output, "new.csv")


def test_a_date_can_be_a_limit(cli, tmp_path):
    table = orders()
    table["Delivered"] -= table.pop("Ordered") - pd.Timestamp("2026-03-01")
    source = write_book(tmp_path / "orders.xlsx", as_rows(table))
    assert "Delivered = 2026-03-0" in cli("fit", source, "--aim", "Delivered<=2026-03-10")
    refreshed = kcsxl.fit_workbook(source.with_suffix(".svm.xlsx")).as_json()
    assert refreshed["changes"] == ["Nothing has changed since the last fit."]
    assert refreshed["best"][0]["inputs"]["Units"] < 40

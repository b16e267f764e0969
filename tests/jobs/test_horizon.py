"""A forecast of the next periods."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.audit import assert_no_faults
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, sweep
from tests.tables import shops


def forecast(frame, tmp_path, **options):
    outcome = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", **{"horizon": 3} | options)
    return outcome, pd.DataFrame(outcome.as_json()["forecast"])


def rising(count):
    return 100 + 2 * np.arange(count) + np.random.default_rng(0).normal(0, 0.5, count)


@ENGINES
def test_each_shop_gets_its_next_months_with_totals_and_its_own_error(once, tmp_path, engine):
    frame = shops(39).assign(Floor=lambda frame: frame["Shop"].map({"North": 900, "South": 400, "West": 150}))
    outcome, found = once(lambda: forecast(frame[:108], tmp_path, target="Sales"))
    truth = frame[108:].sort_values("Shop", kind="stable")
    assert found[["time", "series"]].to_numpy().tolist() == [
        [f"{m:%Y-%m-%d}", s] for m, s in truth.iloc[:, :2].to_numpy()
    ]
    assert found["prediction"].tolist() == pytest.approx(truth["Sales"].tolist(), rel=0.05)
    assert found["rmse"][0] > 2 * found["rmse"][8]
    assert Sheets(outcome.output)["svm_forecast_values"] == pytest.approx(found["prediction"].tolist())
    assert Sheets(outcome.output).book["SVM Forecast"]["E9"].value == pytest.approx(found["prediction"].sum())
    assert_no_faults(outcome.output)
    assert_stored_values_hold(outcome.output, engine)


@pytest.mark.parametrize(
    ("columns", "times"),
    [
        ({"Day": pd.bdate_range(end="2024-05-30", periods=30)}, ["2024-05-31", "2024-06-03", "2024-06-04"]),
        ({"Year": 2021 + np.arange(35) // 12, "M": np.arange(35) % 12 + 1}, ["2023-12", "2024-01", "2024-02"]),
        *sweep(
            (
                {"End": pd.date_range(end="2023-12-31", periods=30, freq="ME")},
                ["2024-01-31", "2024-02-29", "2024-03-31"],
            ),
            ({"Week": np.arange(1, 31)}, [31, 32, 33]),
            ({"Q": [f"{2015 + n // 4} Q{n % 4 + 1}" for n in range(30)]}, ["2022-07-01", "2022-10-01", "2023-01-01"]),
        ),
    ],
)
def test_the_next_periods_follow_the_tables_own_calendar(tmp_path, columns, times):
    frame = pd.DataFrame(columns)
    found = forecast(frame.assign(Sales=rising(len(frame))), tmp_path, target="Sales")[1]
    assert found["time"].tolist() == times
    assert found["prediction"].tolist() == pytest.approx(100 + 2 * (len(frame) + np.arange(3)), abs=3)


@pytest.mark.parametrize(("target", "series"), [(None, ["North", "South", "West"]), ("South", [None])])
def test_no_product_is_forecast_from_anothers_sales_of_the_same_month(tmp_path, target, series):
    wide = shops(30).pivot(index="Month", columns="Shop", values="Sales")
    wide = wide.assign(All=wide.sum(axis=1)).reset_index()
    outcome, found = forecast(wide, tmp_path, target=target, tune_by="evidence")
    assert [model.features for model in outcome.model.models.values()] == [["Month"]] * len(series)
    assert [line["series"] for line in outcome.as_json()["forecast"][::3]] == series
    assert found[found["target"] == "South"]["prediction"].iloc[0] == pytest.approx(500 * 1.9, rel=0.04)


def test_a_shop_that_has_just_opened_spoils_nobodys_range(tmp_path):
    frame = shops(40)
    frame = frame[(frame["Shop"] != "West") | (frame["Month"] >= "2024-01-01")]
    found = forecast(frame, tmp_path, target="Sales")[1]
    assert ((found["high"] - found["low"]) / found["prediction"]).max() < 0.3


def test_the_future_of_an_offer_is_asked_for_and_then_used(tmp_path):
    offer = np.append(np.random.default_rng(0).integers(2, size=40), [1, 0, 1])
    frame = pd.DataFrame({"Week": pd.date_range("2024-01-01", periods=43, freq="7D"), "Offer": offer})
    frame["Sales"] = np.append((rising(43) + 30 * offer)[:40], [np.nan] * 3)
    with pytest.raises(kcsxl.UnclearError, match=r'future values of "Offer".*for 2024-10-07, 2024-10-14 and ') as asked:
        forecast(frame[:40], tmp_path, target="Sales")
    assert [(choice.option, choice.value) for choice in asked.value.choices] == [("ignore", "Offer")]
    assert forecast(frame, tmp_path, target="Sales")[1]["prediction"].tolist() == pytest.approx([210, 182, 214], abs=3)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"Heat": np.random.default_rng(0).random(30)}, "needs a column of dates or periods"),
        ({"Day": pd.date_range("2024-01-01", periods=10).repeat(3)}, "several rows have the same"),
        ({"Day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(30) ** 2, "D")}, "is not evenly spaced"),
    ],
)
def test_a_table_that_has_no_next_period_is_told_why(tmp_path, columns, words):
    with pytest.raises(kcsxl.InputError, match=words):
        forecast(pd.DataFrame(columns).assign(Sales=rising(30)), tmp_path, target="Sales")

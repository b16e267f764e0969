"""A time is found from its values, however it is written."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.spreadsheets import ENGINES, Sheets, edit, recalculated, sweep, type_into_predict

FORMS = {
    "yyyymmdd": ("D", lambda day: int(day.strftime("%Y%m%d"))),
    "yyyymm": ("MS", lambda day: int(day.strftime("%Y%m"))),
    "quarter": ("QS", lambda day: f"{day.year} Q{day.quarter}"),
}


def series(form):
    """Return 40 periods whose sales rise by 5 in each, and the period that comes 4 after the last."""
    step, written = FORMS[form]
    periods = [written(day) for day in pd.date_range("2010-01-01", periods=44, freq=step)]
    sales = 100 + 5 * np.arange(40) + np.random.default_rng(0).normal(0, 1, 40)
    return pd.DataFrame({"alpha": periods[:40], "Sales": sales}).sample(frac=1, random_state=0), periods[43]


@ENGINES
@pytest.mark.parametrize("form", ["quarter", *sweep("yyyymm", "yyyymmdd")])
def test_a_period_carries_its_trend_on_in_python_and_on_predict(tmp_path, form, engine):
    frame, later = series(form)
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Sales").output
    (answer,) = kcsxl.load(path).predict([[later]])
    assert answer == pytest.approx(100 + 5 * 43, abs=3)
    assert recalculated(type_into_predict(path, [[later]]), engine)["svm_predict_f"][0] == pytest.approx(answer)


def test_numbers_of_six_digits_are_not_months_by_chance():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Income": random.integers(190_000, 210_000, 60), "Spend": random.random(60)})
    assert kcsxl.preview(frame, target="Spend").columns[0][1:3] == ("number", "feature")


def test_a_date_that_is_written_once_belongs_to_its_block():
    days = [day if row == 0 else None for day in pd.date_range("2024-01-01", periods=12) for row in range(4)]
    frame = pd.DataFrame({"Day": days, "Heat": np.arange(48) % 7 + 0.5, "Yield": np.arange(48) / 4})
    time = kcsxl.preview(frame, target="Yield").table.structure.time
    assert (time.values - time.values[0]).tolist() == np.repeat(np.arange(12), 4).tolist()


@pytest.mark.parametrize(("rows", "options"), [(12, {}), (40, {}), (40, {"time": "none"})])
def test_a_dose_that_counts_up_in_the_first_column_is_a_feature_and_no_time(rows, options):
    random, dose = np.random.default_rng(0), np.arange(rows)
    response = 100 * dose / (dose + rows / 6) + random.normal(0, 2, rows)
    frame = pd.DataFrame({"Dose": dose, "Heat": random.random(rows), "Response": response})
    assert kcsxl.preview(frame, target="Response", **options).columns[0].role == "feature"
    assert kcsxl.fit(frame, target="Response", **options).predict([[rows / 2, 0.5]]) == pytest.approx([75], abs=4)


def test_the_blanks_beside_a_rare_event_are_not_filled_down():
    random = np.random.default_rng(0)
    has_event = (random.random(200) < 0.15) | (np.arange(200) == 0)
    events = [f"Fair {row}" if flag else None for row, flag in enumerate(has_event)]
    frame = pd.DataFrame(
        {"Event": events, "Heat": random.random(200), "Sales": 50 + 20 * has_event + random.normal(0, 2, 200)}
    )
    assert kcsxl.fit(frame, target="Sales").validation.held_out.rmse < 3


def test_a_note_stays_with_a_row_whose_lot_is_written_above_it(tmp_path):
    random, lot = np.random.default_rng(0), np.repeat(np.arange(12), 4)
    once = np.arange(48) % 4 == 0
    days = pd.Series(pd.date_range("2024-01-01", periods=12)[lot]).where(once)
    lots = pd.Series([f"L{number:02}" for number in lot]).where(once)
    frame = pd.DataFrame({"Day": days, "Lot": lots, "Heat": random.random(48), "Yield": random.random(48)})
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Yield").output
    column = [cell.value for cell in Sheets(path).book["SVM Results"][4]].index("Your note") + 1
    edit(path, lambda sheets: sheets.book["SVM Results"].cell(7, column, "ask the night shift"))
    assert Sheets(kcsxl.fit_workbook(path).output).value("SVM Results", 7, column) == "ask the night shift"

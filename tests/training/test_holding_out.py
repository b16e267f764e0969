"""Lots, customers and dates decide how rows are held out, without being asked for."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.training.leaks import leaking_columns
from kcsxl.training.splitting import among
from kcsxl.worksheet_functions import calls
from tests.spreadsheets import sweep
from tests.tables import shops


def customers(name="Customer ID", count=40, seed=0):
    """The numbers tell who it is, and nothing about the label."""
    random, who = np.random.default_rng(seed), np.repeat(np.arange(count), 4)
    x = random.normal(size=(count, 4))[who] + random.normal(0, 0.05, (len(who), 4))
    frame = pd.DataFrame(x, columns=list("abcd")).assign(Label=np.where(who % 2, "yes", "no"))
    return frame.assign(**{name: [f"K{number:02}" for number in who]})


def sales(name="Date", days=200):
    random, day = np.random.default_rng(0), np.arange(days)
    amount = 50 + 0.5 * day + 20 * (day % 7 == 5) + random.normal(0, 2, days)
    return pd.DataFrame(
        {name: pd.date_range("2024-01-01", periods=days), "Noise": random.random(days), "Sales": amount}
    )


@pytest.mark.parametrize("name", ["Customer ID", "tag", *sweep("ロット番号", "subject")])
def test_new_members_get_a_figure_of_their_own_under_any_header(name):
    frame = customers(name)
    model = kcsxl.fit(frame, target="Label")
    (new,) = model.validation.for_new
    assert (new.splitter.scheme, new.splitter.by) == ("group", name)
    assert pd.Series(new.splitter.parts[model.fit.merged]).groupby(frame[name]).nunique().max() == 1
    assert new.held_out.accuracy < 0.7 < 0.9 < model.validation.held_out.accuracy
    assert leaking_columns(model.fit.data) == []


def test_the_group_can_be_named_ignored_or_turned_off():
    frame = customers().sample(frac=1, random_state=0)
    assert kcsxl.fit(frame, target="Label", ignore="Customer ID", C=1, beta=1).validation.splitter.by == "Customer ID"
    flattered = kcsxl.fit(frame, target="Label", group="none", features="a,b,c,d", C=1, beta=1).validation
    assert (flattered.splitter.scheme, flattered.held_out.accuracy > 0.9) == ("random", True)
    with pytest.raises(kcsxl.InputError, match="fewer than three groups"):
        kcsxl.fit(frame.assign(Site=np.resize(["A", "B"], 160)), target="Label", group="Site")


@pytest.mark.parametrize("name", ["Lot size", "Machine", "Customer type"])
def test_an_ordinary_category_is_no_group(name):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=200), name: random.choice(list("ABCDEFGHIJKLMNOPQRST"), 200)})
    model = kcsxl.fit(frame, frame["a"] > 0, C=1, beta=1)
    assert (model.validation.splitter.scheme, model.features) == ("random", ["a", name])


def test_time_is_judged_forward_and_its_trend_and_season_carry_on():
    frame = sales(days=260)
    model = kcsxl.fit(frame[:200], target="Sales")
    splitter, times = model.validation.splitter, model.fit.data.times
    for split in (*splitter.folds, *splitter.for_choosing):
        assert times[among(splitter.parts, split.training)].max() < times[among(splitter.parts, split.testing)].min()
    assert (splitter.scheme, splitter.by, model.used.time_as) == ("time", "Date", ("trend", "weekday"))
    assert np.sqrt(np.mean((model.predict(frame[200:]) - frame["Sales"][200:]) ** 2)) < 3
    assert model.covers(frame[200:].assign(Noise=0.5)).all()
    judged = frame["Sales"].to_numpy()[79:200]
    assert model.validation.held_out.naive_figure == pytest.approx(np.sqrt(np.mean(np.diff(judged) ** 2)))


@pytest.mark.parametrize(
    ("name", "scheme"), [("Date of birth", "random"), ("生年月日", "random"), ("Joined", "time"), ("検査日", "time")]
)
def test_any_date_but_a_birthday_orders_the_rows(name, scheme):
    frame = sales(name, 600).sample(60, random_state=0)
    assert kcsxl.fit(frame, target="Sales", C=10, epsilon=1).validation.splitter.scheme == scheme


@pytest.mark.parametrize(("name", "options"), [("Week", {}), ("週", {}), ("Run No", {"time": "Run No"})])
def test_periods_that_look_like_row_numbers_carry_a_trend(tmp_path, name, options):
    price = np.random.default_rng(0).uniform(5, 9, 52).round(2)
    frame = pd.DataFrame({name: range(1, 53), "Price": price, "Sales": 100 + 2 * np.arange(1, 53) - 3 * price})
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Sales", **options).output
    assert kcsxl.fit_workbook(path).model.predict([[60, 7]]) == pytest.approx([199], abs=2)
    assert kcsxl.fit(frame, target="Sales", beta=1, C=1, **options).features == ["Price"]


def test_a_date_that_tells_nothing_is_not_needed_for_an_answer(tmp_path):
    frame = sales().assign(Sales=lambda frame: 10 * frame["Noise"])
    report = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Sales").as_json()
    assert (report["features"], report["left_out"]) == (["Noise"], {"Date": "the time of record"})
    assert (report["validation"]["scheme"], report["validation"]["by"]) == ("time", "Date")
    assert kcsxl.load(tmp_path / "out.xlsx").predict([[0.5]]) == pytest.approx([5], abs=0.1)


@pytest.mark.parametrize("headed", [True, False])
def test_the_worksheet_functions_do_the_same(headed):
    frame = sales(days=130)
    x = [[day.to_pydatetime(), noise] for day, noise in zip(frame["Date"], frame["Noise"], strict=True)]
    head, t = [["Date", "Noise"]][:headed], [*[["Sales"]][:headed], *([value] for value in frame["Sales"][:100])]
    answers = calls.predictions(calls.model_block(head + x[:100], t), head + x[100:])[headed:]
    assert np.ravel(answers) == pytest.approx(kcsxl.fit(frame[:100], target="Sales").predict(frame[100:]))
    assert ["scheme", "time"] in calls.validation(head + x[:100], t)


def test_each_shop_has_its_own_slope_and_its_own_last_time():
    frame = shops(52)
    model = kcsxl.fit(frame[:120], target="Sales")
    assert model.predict(frame[120:]) == pytest.approx(frame["Sales"][120:], rel=0.06)
    steps = frame[:120].groupby("Shop")["Sales"].diff()[48:]
    assert model.validation.held_out.naive_figure == pytest.approx(np.sqrt(np.mean(steps**2)))


def test_lots_that_share_nothing_do_not_make_a_good_model_look_like_chance():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"Lot": [f"L{row // 25}" for row in range(300)], "Heat": random.normal(size=300)})
    held = kcsxl.fit(frame, random.random(300) < 1 / (1 + np.exp(3 - 2 * frame["Heat"]))).validation.held_out
    assert not held.no_better
    assert held.effective_rows > 150
    assert kcsxl.fit(
        customers(), target="Label", group="Customer ID"
    ).validation.held_out.effective_rows == pytest.approx(40)


def test_a_wrong_label_among_the_earliest_rows_is_found(tmp_path):
    frame = sales(days=120).assign(Sales=lambda frame: np.where(frame["Noise"] > 0.5, "high", "low"))
    row = int(frame["Noise"][:40].argmax())
    frame.loc[row, "Sales"] = "low"
    held_out = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Sales").findings.held_out_answers
    assert np.nanargmin(np.where(frame["Sales"] == "low", held_out[:, 1], np.nan)) == row


def test_a_small_shop_that_is_forecast_badly_is_named(tmp_path):
    frame = shops(40)
    frame["Sales"] *= 1 + np.random.default_rng(0).normal(0, 0.1, 120) * (frame["Shop"] == "North")
    frame.loc[frame["Shop"] == "West", "Sales"] = 5.0
    notes = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Sales", time_as="growth").as_json()["notes"]
    assert any('"West", the same as last time beats the model' in note and "North" not in note for note in notes)


def test_a_small_shop_has_a_season_of_its_own_size():
    frame = shops(48)
    frame["Sales"] *= (1 + 0.3 * np.sin(frame["Month"].dt.month)) * np.where(frame["Shop"] == "West", 0.02, 1)
    model = kcsxl.fit(frame[:126], target="Sales")
    assert model.predict(frame[126:]) == pytest.approx(frame["Sales"][126:], rel=0.2)
    assert (model.predict_range(frame[126:]) > 0).all()
    with pytest.raises(kcsxl.InputError, match='"Sales" has values of 0 or less'):
        kcsxl.fit(frame.assign(Sales=frame["Sales"] - 10), target="Sales", target_scale="log")

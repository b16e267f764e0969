"""Reasons, and What if, where columns cannot change one at a time."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import kcsxl
from kcsxl.columns import WORDS, CellReading
from kcsxl.model.telling_words import telling_words
from kcsxl.model.text import Text
from tests.audit import assert_no_faults
from tests.result.test_decisions import parts, what_if
from tests.spreadsheets import ENGINES, ENGINES_AS_SWEEP, Sheets, assert_stored_values_hold, edit, recalculated

PRICES = {
    f"{make} {trim}": base + 1000 * trim
    for make, base in (("Eco", 5000), ("Mid", 12_000), ("Lux", 30_000))
    for trim in range(5)
}


def cars():
    """A model's own price, less 200 for each year. The dearest models are a little commoner than the rest."""
    random = np.random.default_rng(0)
    models = [*list(PRICES) * 8, "Lux 2", "Lux 3", "Lux 4"]
    frame = pd.DataFrame({"Make": [name[:3] for name in models], "Model": models})
    frame = frame.assign(Age=random.integers(1, 12, len(frame)), Doors=random.integers(2, 6, len(frame)))
    return frame.assign(Price=frame["Model"].map(PRICES) - 200 * frame["Age"] + random.normal(0, 50, len(frame)))


def blends(parts=3):
    """Only the first part of the mixture gives strength. Two gauges measure one heat."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(100 * random.dirichlet([4] * parts, 80), columns=[f"Part {n}" for n in range(parts)])
    heat = random.uniform(100, 200, 80)
    frame = frame.assign(Inlet=heat + random.normal(0, 2, 80), Outlet=heat + random.normal(0, 2, 80))
    return frame.assign(Strength=2 * frame["Part 0"] + heat / 2 + random.normal(0, 0.3, 80))


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    return kcsxl.fit_workbook(cars(), tmp_path_factory.mktemp("cars") / "cars.xlsx", target="Price")


def typed(outcome, folder, case, engine):
    return recalculated(edit(shutil.copy(outcome.output, folder / "typed.xlsx"), what_if(*case)), engine)


def test_nested_categories_are_one_reason_against_a_middling_member(priced):
    for model in (priced.model, kcsxl.load(priced.output)):
        (cheap,), (dear,) = model.reasons([["Eco", "Eco 1", 6, 4], ["Lux", "Lux 1", 6, 4]])
        assert (cheap.column, cheap.value, cheap.linked) == ("Model", "Eco 1", (("Make", "Eco"),))
        assert dear.effect - cheap.effect == pytest.approx(25_000, rel=0.05)
        assert PRICES["Eco 1"] - cheap.effect == pytest.approx(np.mean(list(PRICES.values())), rel=0.1)
    assert "Model = Eco 0, Make = Eco (-" in Sheets(priced.output).text("SVM Results")


def test_the_json_names_the_linked_columns(cli, priced, tmp_path):
    cars()[:1].to_csv(tmp_path / "new.csv", index=False)
    first = cli("predict", priced.output, "new.csv", "--json")["reasons"][0][0]
    assert (first["column"], first["linked"]) == ("Model", {"Make": "Eco"})


@ENGINES
def test_a_new_member_is_no_reason_but_its_known_group_is(priced, tmp_path, engine):
    case = ["Lux", "Lux 9", 6, 4]
    (reason,) = priced.model.reasons([case])[0]
    assert (reason.column, reason.linked, reason.effect > 0) == ("Make", (), True)
    sheets = typed(priced, tmp_path, case, engine)
    assert sheets["svm_whatif_reason"] == ["Make"]
    assert sheets["svm_whatif_push"][:2] == [pytest.approx(reason.effect), "new value"]


def test_the_typical_case_is_one_that_can_exist(priced):
    make, model = (row[0].offset(0, 1).value for row in Sheets(priced.output).cells("svm_whatif_in")[:2])
    assert model.startswith(make)


@ENGINES_AS_SWEEP
@pytest.mark.parametrize("parts", [3, 18])
def test_a_part_trades_with_the_rest_and_correlated_gauges_count_once(once, tmp_path, engine, parts):
    frame = blends(parts)
    outcome = once(lambda: kcsxl.fit_workbook(frame, tmp_path / "blends.xlsx", target="Strength"))
    assert_stored_values_hold(outcome.output, engine)
    once(lambda: assert_no_faults(outcome.output))
    mean, rest = frame["Part 0"].mean(), (100 - frame["Part 0"].mean() - 10) / (parts - 1)
    case = [mean + 10, *[rest] * (parts - 1), 180, 180]
    reasons = {reason.column: reason for reason in outcome.model.reasons([case])[0]}
    (heat,) = reasons.keys() & {"Inlet", "Outlet"}
    assert reasons["Part 0"].effect == pytest.approx(20, rel=0.15)
    assert reasons[heat].effect == pytest.approx((180 - frame["Inlet"].median()) / 2, rel=0.2)
    shown = dict(zip(frame, typed(outcome, tmp_path, case, engine)["svm_whatif_push"], strict=False))
    assert {name: shown[name] for name in reasons} == pytest.approx({n: r.effect for n, r in reasons.items()})


def test_a_contribution_under_a_point_is_no_reason():
    frame = pd.DataFrame(parts()[1:], columns=parts()[0]).drop(columns=["Part No", "Damp"])
    model = kcsxl.fit(frame[["Heat", "Line"]], frame["Result"])
    found = model.reasons(frame[["Heat", "Line"]])
    assert min(abs(reason.effect) for reasons in found for reason in reasons) >= 0.01
    assert [] in found


@ENGINES
def test_the_charts_of_what_if_span_the_same_figures_after_a_case_is_typed(priced, tmp_path, engine):
    sheets, spans = typed(priced, tmp_path, ["Lux", "Lux 4", 1, 2], engine), {}
    for chart in openpyxl.load_workbook(priced.output)["SVM What if"]._charts:
        areas = [(series.yVal or series.val).numRef.f.split("!")[1].replace("$", "") for series in chart.series]
        cells = [place for area in areas for row in openpyxl.worksheet.cell_range.CellRange(area).rows for place in row]
        heights = [sheets.value("SVM What if", *place) for place in cells]
        spans[chart.title.tx.rich.p[0].r[0].t] = min(heights), max(heights)
        assert chart.tagname != "barChart", "bars would have to start at zero"
    assert spans.keys() == {"Model (with Make)", "Age", "Doors"}
    (low, high), *others = set(spans.values())
    assert (others, low, high > 33_000) == ([], pytest.approx(4800, rel=0.1), True)


@pytest.mark.parametrize(
    ("sentence", "term", "word"),
    [
        ("パスワードを忘れました", "スワ", "パスワード"),
        ("注文の取り消しをお願いします", "消", "取り消し"),
        ("商品が届いていません", "いて", "届いていません"),
        ("請求書が違う", "求", "請求書"),
    ],
)
def test_a_japanese_reason_names_whole_words(sentence, term, word):
    feature = Text("Summary", reading=CellReading(text=(WORDS,)), terms=(term,), weights=(1.0,))
    assert telling_words(feature, sentence, 1) == word

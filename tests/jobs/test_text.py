"""Short text, and thousands of codes, as features."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.worksheet_functions import calls
from tests.audit import assert_no_faults
from tests.jobs.tables import as_rows, tickets
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, parts, recalculated, sweep, type_into_predict

CASES = [
    ["York", "The  TONER is\nempty"],
    ["York", "パスワードを忘れました"],
    ["Leeds", "=vpn* down?"],
    ["York", "NA"],
    ["York", "ﾊﾟｽﾜｰﾄﾞを忘れました"],
    ["York", 404],
]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    path = kcsxl.fit_workbook(tickets(), tmp_path_factory.mktemp("tickets") / "out.xlsx", target="Topic").output
    cases = [[site, text.lstrip("=") if isinstance(text, str) else text] for site, text in CASES]
    return kcsxl.fit_workbook(type_into_predict(path, cases))


def test_text_is_learned_from_and_the_reasons_name_its_words(fitted):
    model, new = kcsxl.load(fitted.output), tickets(90, seed=1)
    assert (model.features, fitted.as_json()["left_out"]) == (["Site", "Summary"], {"Ticket": "an identifier"})
    assert np.mean(model.predict(new) == new["Topic"]) > 0.95
    assert model.predict(CASES[:3]).tolist() == ["Printer", "Access", "Network"]
    first, second = (reasons[0] for reasons in model.reasons(CASES[:2]))
    assert (first.column, first.value.split(", ")[0], second.value.split(", ")[0] in "パスワード") == (
        "Summary",
        "toner",
        True,
    )
    assert model.decision_function([["York", "ＶＰＮ です"]]) == pytest.approx(
        model.decision_function([["York", "vpn です"]])
    )
    assert kcsxl.check(fitted.output).agrees


def test_a_text_at_half_width_is_understood_and_changes_no_other_rows_answer(fitted):
    usual, half_width = ["York", "パスワード"], ["York", "ﾊﾟｽﾜｰﾄﾞ"]
    assert fitted.model.predict([half_width]).tolist() == ["Access"]
    together = fitted.model.decision_function([usual, half_width, half_width])
    assert together[:1] == pytest.approx(fitted.model.decision_function([usual]))


@ENGINES
def test_the_formulas_read_text_as_python_does(fitted, engine):
    assert_no_faults(fitted.output)
    assert_stored_values_hold(fitted.output, engine)
    sheets = Sheets(fitted.output)
    typed = np.reshape(np.array(sheets["svm_predict_in"][:12], object), (6, 2))
    assert sheets["svm_predict_probability"][:3] == pytest.approx(fitted.model.predict_proba(typed).max(axis=1)[:3])


def test_a_model_to_hand_on_holds_no_text_of_any_row(tmp_path):
    frame = tickets(topics=("Printer", "Network"))
    frame.loc[0, "Summary"] += " zxqvj"
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Topic", model_only=True).output
    everything = b"".join(parts(path).values()).decode().lower()
    assert not any(text in everything for text in ("zxq", "printer cannot", *frame["Summary"].str.lower()))
    assert kcsxl.load(path).predict(CASES[:1]).tolist() == ["Printer"]


@pytest.mark.parametrize("options", [{}, {"text": "Summary"}, {"text": "none"}])
def test_text_that_tells_nothing_is_used_only_if_it_is_named(options):
    frame = tickets().assign(Hours=np.random.default_rng(0).random(150)).drop(columns="Topic")
    summary = kcsxl.preview(frame, target="Hours", **options).columns[2]
    assert (summary.role == "feature", summary.kind == "text") == (options.get("text") == "Summary",) * 2


def test_serial_numbers_of_sorted_rows_are_no_text():
    names = ["".join(letters) for letters in np.random.default_rng(0).choice(list("abcdefgh"), (150, 6))]
    frame = (
        tickets().sort_values("Topic").assign(Ticket=[f"scan_{row:03}_{name}.png" for row, name in enumerate(names)])
    )
    assert kcsxl.preview(frame, target="Topic").columns[0].role == "ignore"


def test_a_remark_that_tells_the_outcome_is_named_as_a_leak(fitted, tmp_path):
    frame = tickets(topics=("Printer", "Network")).rename(columns={"Summary": "Remarks"})
    assert kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Topic").as_json()["giveaways"] == ["Remarks"]
    assert fitted.as_json()["giveaways"] == []


def test_text_adds_to_other_columns_in_the_worksheet_functions():
    frame, hours = tickets(300), np.random.default_rng(0).uniform(0, 10, 300)
    frame = frame.assign(Hours=hours, Cost=50 + 3 * hours + 20 * (frame["Topic"] == "Printer"))
    x = as_rows(frame[["Summary", "Hours"]])
    block = calls.model_block(x[:201], as_rows(frame[["Cost"]][:200]))
    assert np.std(np.ravel(calls.predictions(block, x[201:])) - frame["Cost"][200:]) < 3


@pytest.mark.parametrize("engine", sweep("ironcalc", "libreoffice"))
def test_thousands_of_codes_are_learned_from_and_a_new_one_has_a_wider_range(tmp_path, engine):
    random = np.random.default_rng(0)
    code, level = np.resize(np.arange(1200), 4000), random.normal(100, 10, 1200)
    frame = pd.DataFrame({"Item": [f"K{number}" for number in code], "Price": level[code] + random.normal(0, 2, 4000)})
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Price").output
    model = kcsxl.fit_workbook(type_into_predict(path, [["k7"], ["K99999"]])).model
    assert np.std(model.decision_function([[f"K{number}"] for number in range(1200)]) - level) < 3
    known, new = np.ptp(model.predict_range([["K7"], ["K99999"]]), axis=1)
    assert (known < 20, new) == (True, pytest.approx(3.29 * 10, rel=0.2))
    assert recalculated(path, engine)["svm_predict_high"][:2] == pytest.approx(
        model.predict_range([["K7"], ["K99999"]])[:, 1]
    )

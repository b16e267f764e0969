"""A ranked list, how far to work down it, and the training rows most like a case."""

import shutil

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.jobs.tables import as_rows
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, edit, recalculated, write_book


def customers(count, seed):
    """Return the table, and each customer's true chance of leaving."""
    random = np.random.default_rng(seed)
    calls, years = random.uniform(0, 8, count).round(2), random.uniform(0, 10, count).round(2)
    chance = 1 / (1 + np.exp(1 - 0.4 * calls + 0.4 * years))
    columns = {"Calls": calls, "Years": years, "Customer ID": [f"C{seed}-{number}" for number in range(count)]}
    return pd.DataFrame(columns | {"Churn": np.where(random.random(count) < chance, "yes", "no")}), chance


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    sheets = {"Past": as_rows(customers(400, 0)[0]), "June": as_rows(customers(300, 1)[0].iloc[:, :-1])}
    return kcsxl.fit_workbook(write_book(tmp_path_factory.mktemp("churn") / "churn.xlsx", sheets), score_sheet="June")


def type_into(name, *values):
    def change(sheets):
        for (cell,), value in zip(sheets.cells(name), values, strict=True):
            cell.value = value

    return change


def test_the_list_is_ranked_with_the_identifier_first(fitted):
    header, *rows = list(Sheets(fitted.output).book["SVM List"].values)[3:]
    assert (header[:3], [row[1] for row in rows]) == (("Customer ID", "Rank", "Predicted"), list(range(1, 301)))
    new, chance = customers(300, 1)
    order = new.reset_index().set_index("Customer ID")["index"][[row[0] for row in rows]].to_numpy()
    assert chance[order[:50]].mean() > 0.9 * np.sort(chance)[-50:].mean()
    assert [row[header.index("Calls")] for row in rows] == new["Calls"][order].tolist()
    assert kcsxl.predict_file(fitted.output, new).as_json()["rank"] == (np.argsort(order) + 1).tolist()


@ENGINES
def test_the_yellow_cell_says_how_many_the_top_of_the_list_holds(fitted, tmp_path, engine):
    path = edit(shutil.copy(fitted.output, tmp_path), type_into("svm_top_n", 70))
    truth = np.sort(customers(300, 1)[1])[-70:].sum()
    assert recalculated(path, engine)["svm_top_reached"] == pytest.approx([truth], rel=0.15)
    if engine == "ironcalc":
        assert Sheets(kcsxl.fit_workbook(path).output)["svm_top_n"] == [70]


def test_a_note_on_the_list_follows_its_customer_to_a_new_rank(fitted, tmp_path):
    def work(sheets):
        page = sheets.book["SVM List"]
        page.cell(4, page.max_column + 1, "Called?")
        page.cell(5, page.max_column, "left a message")
        page.cell(6, page.max_column, "has gone")
        rows = {row[2].value: row for row in sheets.book["June"].iter_rows()}
        rows[page["A5"].value][0].value, rows[page["A6"].value][2].value = 0, "somebody else"

    first = Sheets(fitted.output).value("SVM List", 5, 1)
    outcome = kcsxl.fit_workbook(edit(shutil.copy(fitted.output, tmp_path), work))
    header, *rows = list(Sheets(outcome.output).book["SVM List"].values)[3:]
    assert (header[-1], [(row[0], row[1] > 5, row[-1]) for row in rows if row[-1]]) == (
        "Called?",
        [(first, True, "left a message")],
    )
    assert any("no row any more" in note and "has gone" in note for note in outcome.as_json()["notes"])


def test_a_model_that_is_often_wrong_doubts_no_label(fitted):
    assert "None are listed, because the model is wrong too often" in Sheets(fitted.output).text("SVM Decisions")


def test_the_most_similar_rows_go_by_the_columns_that_matter():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (150, 2))
    model = kcsxl.fit(x, np.sin(x[:, 0]) + random.normal(0, 0.02, 150))
    assert model.similar([[5, 0]]).tolist() == [(np.argsort(np.abs(x[:, 0] - 5))[:3] + 1).tolist()]


@ENGINES
def test_what_if_and_predict_show_the_same_similar_rows(tmp_path, engine):
    rows = [
        ["Sale", "Area", "Age", "Price"],
        *([f"S{n}", 50 + 10 * (n % 6), 10 * (n // 6), 100 + n] for n in range(24)),
    ]
    path = kcsxl.fit_workbook(write_book(tmp_path / "sales.xlsx", rows), target="Price", beta=0.01, C=10).output
    assert_stored_values_hold(path, engine)
    sheets = recalculated(edit(path, type_into("svm_whatif_in", 73, 12)), engine)
    assert sheets["svm_whatif_similar"] == [10, 11, 16]  # 70 by 10, 80 by 10, and 70 by 20
    answers = kcsxl.predict_file(path, pd.DataFrame({"Area": [73], "Age": [12]}))
    assert (answers.as_json()["similar"], answers.columns["similar"]) == (
        [[10, 11, 16]],
        ["S8 (108); S9 (109); S14 (114)"],
    )
    assert {"S8", "108"} <= {text.removesuffix(".0") for text in sheets.text("SVM What if").splitlines()}

"""Formulas stay right under unusual settings, sheet names and codes."""

import re

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.audit import assert_no_faults
from tests.edits import type_cases
from tests.spreadsheets import (
    ENGINES,
    Sheets,
    assert_stored_values_hold,
    edit,
    parts,
    recalculated,
    rewrite,
    write_book,
)
from tests.tables import DELIVERY, HEADER, mixed


def with_precision_as_displayed(path):
    def change(name, data):
        return re.sub(rb"<calcPr\b", b'<calcPr fullPrecision="0"', data) if name == "xl/workbook.xml" else data

    return rewrite(path, change)


@pytest.mark.parametrize(
    ("rows", "options"), [([HEADER, *DELIVERY], {"textbook": True}), (mixed(), {})], ids=["textbook", "searched"]
)
def test_precision_as_displayed_rounds_nothing_that_the_answers_depend_on(tmp_path, rows, options):
    outcome = kcsxl.fit_workbook(with_precision_as_displayed(write_book(tmp_path / "data.xlsx", rows)), **options)
    assert b'fullPrecision="0"' in parts(outcome.output)["xl/workbook.xml"]
    sheets, report = recalculated(outcome.output, "libreoffice"), outcome.as_json()
    assert sheets["svm_f"] == pytest.approx(report["f"], abs=1e-9)
    assert sheets["svm_lambda"] == pytest.approx(report["lambdas"], rel=1e-12)
    assert sheets["svm_status"] == ["The fit is up to date."]
    assert sheets["svm_solver_optimal"][0].startswith("Yes")
    assert any("precision as displayed" in note for note in report["notes"])


def test_turning_precision_as_displayed_on_later_leaves_the_model_whole(delivery):
    outcome = kcsxl.fit_workbook(delivery, textbook=True)
    path = with_precision_as_displayed(edit(outcome.output, type_cases([row[:2] for row in DELIVERY])))
    assert recalculated(path, "libreoffice")["svm_predict_f"][:15] == pytest.approx(outcome.as_json()["f"], abs=1e-4)


def rename_sheet(path, old, new):
    """As Excel does it: in the tab, and in every formula and name."""

    def change(name, data):
        data = data.replace(f"'{old}'!".encode(), "'{}'!".format(new.replace("'", "''")).encode())
        return data.replace(f'name="{old}"'.encode(), f'name="{new}"'.encode())

    return rewrite(path, change)


@pytest.mark.parametrize(
    "title", ["The model for the 2027 forecast", "x" + "'" * 29 + "x"], ids=["long", "apostrophes"]
)
def test_a_long_name_for_the_model_sheet_leaves_a_wide_forecast_within_excels_limit(tmp_path, title):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(40, 15)).round(2), columns=[f"Driver {n}" for n in range(15)])
    frame.insert(0, "Day", pd.date_range("2026-01-01", periods=40))
    frame["Sales"] = frame.iloc[:, 1:4].sum(axis=1) + np.arange(40) / 4
    options = {"time_as": "growth", "distance": "cityblock", "linear_term": 0.05, "beta": 0.1, "C": 10, "folds": 0}
    first = kcsxl.fit_workbook(frame, tmp_path / "wide.xlsx", target="Sales", time="Day", scale="standard", **options)
    assert len(first.model.features) == 16

    assert_no_faults(rename_sheet(first.output, "SVM Model", title))
    again = kcsxl.fit_workbook(first.output)
    assert_no_faults(again.output)
    assert recalculated(again.output, "libreoffice")["svm_f"] == pytest.approx(first.as_json()["f"])


@ENGINES
def test_any_number_can_stand_for_a_missing_value(tmp_path, engine):
    people = [[age, age % 3, "old" if age > 40 else "young"] for age in range(20, 65, 4)]
    source = write_book(tmp_path / "ages.xlsx", [["Age", "Visits", "Class"], *people, [1048577, 1, "old"]])
    outcome = kcsxl.fit_workbook(source, missing="1048577", kernel="linear", C=1)
    # The first and the last case stand in the rows whose numbers they hold. The median age is 42.
    path = edit(outcome.output, type_cases([[5, 1], [1048577, 1], [42, 1], [8, 1]]))
    expected = outcome.model.decision_function([[5, 1], [42, 1], [42, 1], [8, 1]])
    assert recalculated(path, engine)["svm_predict_f"][:4] == pytest.approx(expected)


@ENGINES
def test_categories_with_more_capitals_than_a_formula_can_nest(tmp_path, engine):
    capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΤΥΦΧΨΩ" + "АБВГДЕЖЗИКЛМНОПРСТУФ"
    rows = [
        ["Allele", "Class"],
        *([f"x{letter}", "up" if letter.isupper() else "down"] for letter in capitals + capitals.lower()),
    ]
    options = {"match_case": "Allele", "features": "Allele", "kernel": "linear", "C": 10, "folds": 0}
    path = kcsxl.fit_workbook(
        write_book(tmp_path / "alleles.xlsx", [*rows, *rows[1:]]), target="Class", **options
    ).output
    assert_no_faults(path)
    assert Sheets(path)["svm_class"] == 2 * [label for _allele, label in rows[1:]]
    assert_stored_values_hold(path, engine)


@ENGINES
def test_a_model_of_one_column_names_it_in_a_caution_and_in_a_refusal(tmp_path, engine):
    rows = [["Dose", "Response"], *([dose + 0.5, dose**2 / 10 + dose % 3] for dose in range(40))]
    path = edit(kcsxl.fit_workbook(write_book(tmp_path / "doses.xlsx", rows)).output, type_cases([[41], ["much"]]))
    sheets = recalculated(path, engine)
    assert sheets["svm_predict_remark"][0] == "outside the training data: Dose"
    assert sheets["svm_predict_class"][1] == "not a number: Dose"


def test_an_identifier_that_is_a_logical_value_is_shown(tmp_path):
    rows = mixed()
    rows[1][0] = True
    result = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), kernel="linear", C=1, folds=0)
    sheet = Sheets(result.output).book["SVM Results"]
    assert [sheet[cell].value for cell in ("B4", "B5", "B6")] == ["Customer ID", "TRUE", "C-0001"]


@ENGINES
def test_a_wide_space_beside_a_category_makes_no_difference(tmp_path, engine):
    rows = [["産地", "等級"], *([place, grade] for place, grade in (("長野", "秀"), ("青森", "良")) * 3)]
    outcome = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), target="等級", kernel="linear", C=10)
    path = edit(outcome.output, type_cases([["長野\u3000"], ["\u3000青森"]]))
    assert recalculated(path, engine)["svm_predict_class"][:2] == ["秀", "良"]

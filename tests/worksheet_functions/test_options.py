"""The options that the functions take, and those that they advise."""

import pytest

from kcsxl.worksheet_functions import calls
from kcsxl.worksheet_functions.arguments import parse_options
from tests.cases import assert_close
from tests.excel_stand_in import NOT_AVAILABLE
from tests.worksheet_functions.delivery import EXACT, T, X, column


@pytest.mark.parametrize(
    ("text", "weights"),
    [("class_weight=balanced, C=2", "balanced"), ("C=2, class_weight=a=3, b=1", "a=3, b=1")],
)
def test_commas_separate_options_but_not_class_weights(text, weights):
    assert parse_options([[text]]).given() == {"C": 2, "class_weight": weights}


@pytest.mark.parametrize(
    ("text", "given"),
    [
        ("ignore=a, b, C=2", {"ignore": ("a", "b"), "C": 2}),
        ("features=a、b, textbook", {"features": ("a", "b"), "textbook": True}),
        ("decimal=,; dates=mdy", {"decimal": ",", "dates": "mdy"}),
    ],
)
def test_commas_within_a_value(text, given):
    assert parse_options([[text]]).given() == given


@pytest.mark.parametrize(
    ("x", "t", "advice"),
    [
        (X, [["yse"], *T[1:]], "task=classify"),
        ([[*row, "#REF!"] for row in X], T, "ignore=Column C"),
        ([[*row, f"0{1 + n % 9}/02/2024"] for n, row in enumerate(X)], T, "dates=mdy"),
        ([[*row, n / 7 if n else "1,250"] for n, row in enumerate(X)], T, "decimal=,"),
    ],
)
def test_what_is_advised_is_taken(excel, x, t, advice):
    assert advice in excel.KCS_FIT(x, t, "C=1")
    assert excel.KCS_FIT(x, t, f"C=1; {advice}")[0][0] == "kcsxl model"


def test_what_is_not_taken_is_not_advised(excel):
    dated = [[f"2024-01-0{day}"] for day in (1, 2, 8, 9)]
    model = excel.KCS_FIT(dated, [["a"], ["a"], ["b"], ["b"]])
    for function in (excel.KCS_F, excel.KCS_PREDICT):
        assert function(model, [["01/02/2024"]]).endswith("Write the year first, as in 2024-01-05.")
        assert function(model, [[NOT_AVAILABLE]]).endswith("Correct these cells.")
    assert excel.KCS_W0(X, [[NOT_AVAILABLE], *T[1:]]).endswith("Correct these cells.")
    assert "sheet does not apply here" in excel.KCS_W0(X, T, "sheet=Data")
    assert "ignore does not apply here" in excel.KCS_GRAM(X, "ignore=A")


@pytest.mark.parametrize("header", [[], [["East", "Ones", "North"]]])
@pytest.mark.parametrize("option", ["ignore=B", "features=C, A", "weights=B"])
def test_a_model_of_some_columns_scores_its_training_range(excel, header, option):
    x = [*header, *([east, 1, north] for east, north in X)]
    model = excel.KCS_FIT(x, T, f"textbook; {option}")
    assert_close(column(excel.KCS_F(model, x))[len(header) :], EXACT["f"])


def test_a_column_too_many_is_passed_over_only_if_training_had_it(excel):
    assert "the model needs 2" in excel.KCS_F(excel.KCS_FIT(X, T, "textbook"), [[7, 1, 2]])
    model = excel.KCS_FIT([[1, 9], [2, 9], [8, 9], [9, 9]], [["a"], ["a"], ["b"], ["b"]], "ignore=B; kernel=linear")
    assert column(excel.KCS_PREDICT(model, [[1, 9]])) == ["a"]


def test_fits_that_differ_only_in_a_unit_are_not_shared():
    for unit in ("kg", "lb"):
        block = calls.model_block([[f"{n} {unit}"] for n in (1, 2, 8, 9)], [["a"], ["a"], ["b"], ["b"]])
        assert ["unit", unit] in [row[:2] for row in block]

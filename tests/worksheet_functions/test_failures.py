"""A failure is one line that says what to change."""

import pytest

from tests.excel_stand_in import NOT_AVAILABLE, SPILL
from tests.tables import HEADER
from tests.worksheet_functions.delivery import T, X, column


@pytest.mark.parametrize("error", [NOT_AVAILABLE, SPILL])
def test_an_error_cell_is_never_a_number_or_a_blank(excel, error):
    model = excel.KCS_FIT(X, T, "textbook")
    assert "x, column 2, row 15" in excel.KCS_W0([*X[:14], [1, error]], T)
    assert "t, row 1" in excel.KCS_W0(X, [[error], *T[1:]])
    assert "hold the error" in excel.KCS_W0(X, T, [["C", error]])
    assert "is an error value" in excel.KCS_PREDICT(model, [[error, 1]])
    assert "must be a positive number" in excel.KCS_KERNEL(0, 1, error)
    assert "where a number belongs" in excel.KCS_F([*model[:-1], [*model[-1][:-1], error]], X)


def test_other_mistakes_say_what_to_change(excel):
    model = excel.KCS_FIT([HEADER[:2], *X], [HEADER[2:], *T], "radius=20")
    assert "Select the same rows" in excel.KCS_W0(X, T[:9])
    assert "Did you mean kernel" in excel.KCS_W0(X, T, "kernal=rbf")
    assert "stored rows" in excel.KCS_F(model[:-2], X)
    assert "the model needs 2" in excel.KCS_F(model, [[1, 2, 3]])
    assert "is not a model" in excel.KCS_F(X, X)
    assert column(excel.KCS_PREDICT(model, [HEADER[1::-1], [900, 0], [None, 3], [1.6, -1.8]])) == [
        "",
        "no data nearby",
        "missing North (km)",
        "yes",
    ]


def test_a_failure_that_fills_an_array_keeps_its_cause(excel):
    assert excel.KCS_F([["#KCS! t is empty."] * 3] * 4, X) == "#KCS! t is empty."

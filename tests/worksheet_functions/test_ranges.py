"""Ranges as people select them."""

from decimal import Decimal

import pytest

from kcsxl.worksheet_functions import calls
from tests.tables import DELIVERY, HEADER
from tests.worksheet_functions.delivery import EXACT, T, X, column


@pytest.mark.parametrize(
    ("x", "t", "before", "after"),
    [
        ([HEADER[:2], *X], [HEADER[2:], *T], 1, 0),
        ([HEADER[:2], *X], T, 1, 0),
        (X, [[row[0] for row in T]], 0, 0),
        ([["Deliveries", None], [None, None], HEADER[:2], *X], [[None], [None], HEADER[2:], *T], 3, 0),
        (X + [[None, None]] * 5, T + [[None]] * 5, 0, 5),
        (X + [[None, None]] * 50_000, T + [[None]] * 50_000, 0, 0),
        ([[str(x), Decimal(str(y))] for x, y in X], [[f" {label.upper()}"] for (label,) in T], 0, 0),
    ],
)
def test_ranges_as_people_select_them(excel, x, t, before, after):
    expected = [""] * before + EXACT["lambdas"] + [""] * after
    assert column(excel.KCS_LAMBDAS(x, t, "textbook")) == pytest.approx(expected, abs=1e-13)


def test_a_skipped_row_leaves_a_gap_and_shifts_nothing(excel):
    x, t = [*X[:3], [None, None], [0, 0], *X[3:]], [*T[:3], [None], [None], *T[3:]]
    lambdas, f = EXACT["lambdas"], EXACT["f"]
    assert column(excel.KCS_LAMBDAS(x, t, "textbook")) == pytest.approx([*lambdas[:3], "", "", *lambdas[3:]], abs=1e-15)
    assert column(excel.KCS_F(excel.KCS_FIT(x, t, "textbook"), x)) == pytest.approx([*f[:3], "", EXACT["w0"], *f[3:]])


def test_a_header_on_the_labels_alone_is_refused(excel):
    labels = [["grade"], *([label] for label in "aabbcc")]
    assert "looks like a header" in excel.KCS_FIT([*X[:6], [None, None]], labels)


@pytest.mark.parametrize(
    ("above", "below", "spare"),
    [
        ([["w", "h", "t"], ["cm", "kg", None]], [], 0),
        ([["w", None, "t"]], [], 0),
        ([["w", "W", "t"]], [], 0),
        ([["w", "h", "t"]], [["Total", 12.5, None]], 0),
        ([], [], 1),
    ],
)
def test_the_training_range_can_be_scored_as_it_is(above, below, spare):
    rows = [*above, *DELIVERY, *below]
    x = [row[:2] + [None] * spare for row in rows]
    model = calls.model_block(x, [row[2:] for row in rows], [["textbook"]])
    assert calls.predictions(model, x) == [[""]] * len(above) + T + [[""]] * len(below)


def test_a_row_that_equals_a_header_of_numbers_is_data():
    model = calls.model_block([[1.0, 2.0], *X], [["t"], *T], [["textbook"]])
    assert calls.predictions(model, [[0.0, 0.0], [1.0, 2.0], [40.0, 0.0]]) == [["yes"], ["yes"], ["no"]]

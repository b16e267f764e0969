"""What the worksheet functions answer, called as Excel calls them."""

import datetime
import math
import re

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.worksheet_functions import calls
from tests.cases import SOLVABLE, UNSOLVABLE, assert_close
from tests.excel_stand_in import NOT_AVAILABLE
from tests.spreadsheets import Sheets
from tests.tables import mixed, rings
from tests.worksheet_functions.delivery import EXACT, T, X, column


def arguments(case):
    return case["x"], [[t] for t in case["t"]], [list(item) for item in case["options"].items()]


@pytest.mark.parametrize("case", SOLVABLE)
def test_reference_cases(excel, case):
    expect, model = case["expect"], excel.KCS_FIT(*arguments(case))
    assert_close(column(excel.KCS_LAMBDAS(*arguments(case))), expect["lambdas"])
    assert_close(excel.KCS_W0(*arguments(case)), expect["w0"])
    assert_close(column(excel.KCS_F(model, case["x"])), expect["f"])
    assert column(excel.KCS_PREDICT(model, case["x"])) == np.sign(expect["f"]).tolist()
    if "new_x" in expect:
        assert_close(column(excel.KCS_F(model, expect["new_x"])), expect["new_f"])


@pytest.mark.parametrize("case", UNSOLVABLE)
def test_a_failure_is_one_line_that_later_functions_pass_on(excel, case):
    line = excel.KCS_FIT(*arguments(case))
    assert re.fullmatch(r"#KCS! .{30,249}", line)
    assert excel.KCS_F(line, case["x"]) == line


def test_the_kernel_functions(excel):
    assert excel.KCS_KERNEL(0.5, 0) == excel.KCS_KERNEL(0.5, 0, None, None) == pytest.approx(math.exp(-1 / 3))
    assert excel.KCS_KERNEL([[0, 0]], [[3], [4]], 0.04, 2) == pytest.approx(math.exp(-2))
    assert_close(excel.KCS_GRAM([["x"], [0], [0.5], [None]]), [[1, math.exp(-1 / 3)], [math.exp(-1 / 3), 1]])
    assert excel.KCS_GRAM([[1, 2], [3, 4]], "kernel=poly; degree=2; coef0=0") == [[25, 121], [121, 625]]
    assert "is blank" in excel.KCS_KERNEL([[1, None]], [[1, 2]])


def test_a_workbooks_model_and_an_array_with_spare_cells_both_work(excel, delivery):
    block = [
        [cell.value for cell in row]
        for row in Sheets(kcsxl.fit_workbook(delivery, textbook=True).output).cells("svm_model")
    ]
    padded = [[*row, NOT_AVAILABLE] for row in block] + [[NOT_AVAILABLE] * (len(block[0]) + 1)] * 3
    for model in (block, padded):
        assert_close(column(excel.KCS_F(model, X)), EXACT["f"])
    points = [point for point in excel.KCS_BOUNDARY(block) if point != ["", ""]]
    assert len(points) > 100
    np.testing.assert_allclose(column(excel.KCS_F(block, points)), 0, atol=2e-3)


@pytest.mark.parametrize("task", ["classify", "regress", "outliers"])
def test_every_task_gives_what_python_gives(excel, task):
    rows = [row[1:] for row in mixed(45, ("a", "b", "c"))]
    y = [row[-1] if task == "classify" else index % 3 + index / 50 for index, row in enumerate(rows[1:])]
    x, frame = (
        [[str(cell) if hasattr(cell, "year") else cell for cell in row[:-1]] for row in rows],
        pd.DataFrame(rows[1:], columns=rows[0]).iloc[:, :-1],
    )
    t, expected = [["y"], *([value] for value in y)], kcsxl.fit(frame, y, task=task)
    assert column(excel.KCS_PREDICT(excel.KCS_FIT(x, t, f"task={task}"), x))[1:] == pytest.approx(
        expected.predict(frame).tolist()
    )
    if task != "outliers":
        name, value = excel.KCS_VALIDATE(x, t)[0]
        assert value == expected.validation.held_out.figures()[name]


def test_fits_are_shared_by_content_and_the_cache_is_bounded(monkeypatch):
    fits, fit_table = [], calls.fit_table
    monkeypatch.setattr(calls, "fit_table", lambda *arguments: fits.append(1) or fit_table(*arguments))
    x, t = rings(12, seed=5)
    for function in (calls.lambdas, calls.intercepts, calls.model_block):
        function(x.tolist(), t[:, None].tolist(), [["C=1"]])
    assert len(fits) == 1
    for shift in [*range(1, 30), 0]:
        calls.intercepts((x + shift).tolist(), t[:, None].tolist(), [["C=1"]])
    assert len(fits) == 31


def test_probabilities_come_true(excel):
    x, t = rings(200, noise=0.6)
    model = excel.KCS_FIT(x.tolist(), t[:, None].tolist(), "kernel=rbf; beta=0.5; C=1")
    new_x, new_t = rings(2000, seed=1, noise=0.6)
    chances = np.array([np.nan if p == "" else p for p in column(excel.KCS_PROBABILITY(model, new_x.tolist()))])
    for band in (chances < 0.3, chances > 0.7):
        assert (new_t[band] == 1).mean() == pytest.approx(chances[band].mean(), abs=0.08)
    assert column(excel.KCS_PROBABILITY(model, [[900, 900], [None, 1]])) == ["", ""]
    assert "no probabilities" in excel.KCS_PROBABILITY(excel.KCS_FIT(X, T, "textbook"), X)
    assert "no prediction ranges" in excel.KCS_RANGE(model, X)


def test_a_range_holds_nine_values_in_ten(excel):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (1300, 1))
    y = 2 * x + random.normal(size=x.shape)
    model = excel.KCS_FIT(x[:300].tolist(), y[:300].tolist(), "kernel=linear; C=10; epsilon=0.1")
    low, high = np.array(excel.KCS_RANGE(model, x[300:].tolist())).T
    assert ((low <= y[300:, 0]) & (y[300:, 0] <= high)).mean() == pytest.approx(0.9, abs=0.04)


def test_a_caution_names_the_column_that_is_outside_the_data(excel):
    model = excel.KCS_FIT([["East", "North"], *X], T, "textbook; outside=refuse")
    beyond = max(row[1] for row in X) + 10
    within, outside = column(excel.KCS_CAUTION(model, [X[0], [0, beyond]]))
    assert (within, "North" in outside, "East" in outside) == ("", True, False)
    assert "outside=refuse" in excel.KCS_CAUTION(excel.KCS_FIT(X, T, "textbook"), X)


@pytest.mark.parametrize(
    ("no", "yes"),
    [
        (datetime.datetime(2024, 4, 1), datetime.datetime(2024, 10, 1)),
        (4901234567890.0, 4901234567891.0),
        (False, True),
    ],
)
def test_a_label_comes_back_as_the_kind_of_value_that_it_was(excel, no, yes):
    labels = [[yes if label == "yes" else no] for (label,) in T]
    model = excel.KCS_FIT(X, labels, "textbook")
    assert [(type(label), label) for label in column(excel.KCS_PREDICT(model, X))] == [(type(t), t) for (t,) in labels]
    assert int not in {type(cell) for row in model for cell in row}

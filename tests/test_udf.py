"""The worksheet functions, called as Excel calls them."""

import math
import pickle
import re
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.functions import calls
from tests import excel_stand_in
from tests.cases import CASES, SOLVABLE, UNSOLVABLE, assert_close
from tests.excel_stand_in import NOT_AVAILABLE, SPILL
from tests.spreadsheets import Sheets, parts, write_book
from tests.tables import DELIVERY, HEADER, mixed, rings

X, T = [row[:2] for row in DELIVERY], [row[2:] for row in DELIVERY]
EXACT = CASES["delivery_poly"]["expect"]


class Excel:
    def __init__(self, process):
        self.process = process
        self.functions, self.vba = pickle.load(process.stdout)

    def __getattr__(self, name):
        def call(*arguments):
            pickle.dump((name, [self.on_the_wire(argument) for argument in arguments]), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)

        return call

    def on_the_wire(self, value):
        """Ranges are tuples of rows, and every number is a float."""
        if isinstance(value, list):
            return tuple(map(self.on_the_wire, value))
        return float(value) if type(value) is int and value > -2e9 else value


@pytest.fixture(scope="module")
def excel():
    with subprocess.Popen(
        [sys.executable, excel_stand_in.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield Excel(process)


def column(result):
    return [row[0] for row in result] if isinstance(result, list) else [result]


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


def test_the_functions_import_into_vba_with_help(excel):
    names = {"KERNEL", "GRAM", "LAMBDAS", "W0", "FIT", "F", "PREDICT", "BOUNDARY", "VALIDATE"}
    assert set(re.findall(r"^Function KCS_(\w+)\(", excel.vba, re.MULTILINE)) == names
    assert "Function KCS_KERNEL(x, y, Optional beta, Optional gamma)" in excel.vba
    assert "Volatile" not in excel.vba
    for function in excel.functions.values():
        for text in (function["ret"]["doc"], *(argument["doc"] for argument in function["args"])):
            assert 20 < len(text) <= 255
            assert not text.startswith(("Positional", "Python function"))


@pytest.mark.parametrize(
    "rows", [None, mixed(30, ("a", "b", "c")), [["x", "y"], *([x, x * x + 0.5] for x in range(3, 40, 3))]]
)
def test_each_formula_of_the_live_workbook_calls_a_real_function_and_holds_its_result(excel, cli, tmp_path, rows):
    data = [write_book(tmp_path / "data.xlsx", rows), "--target", rows[0][-1]] if rows else []
    assert "Import Functions" in cli("excel", *data, "-o", "live.xlsm")
    stored, formulas = Sheets("live.xlsm"), Sheets("live.xlsm", values=False)
    assert "Import Functions" in stored.text(stored.book.sheetnames[0])
    assert list(stored.book["xlwings.conf"].values) == [
        ("Interpreter_Win", sys.executable),
        ("UDF Modules", "kcsxl.udf"),
    ]
    assert "xl/vbaProject.bin" in parts("live.xlsm")

    def cells(area):
        plain = lambda value: str(value) if hasattr(value, "year") else NOT_AVAILABLE if value == "#N/A" else value  # noqa: E731
        return [[plain(cell.value) for cell in row] for row in area]

    called = set()
    for page in formulas.book:
        for cell in (cell for cell in page._cells.values() if "KCS_" in str(getattr(cell.value, "text", ""))):
            name, inside = re.fullmatch(r"=(\w+)\((.*)\)", cell.value.text).groups()
            result = getattr(excel, name)(*(cells(stored.cells(part)) for part in inside.split(",")))
            result = result if isinstance(result, list) else [[result]]
            result = result if isinstance(result[0], list) else [result[:1]]
            area = stored.book[page.title][cell.value.ref]
            held = cells(area if isinstance(area, tuple) else [[area]])
            assert len(result) <= len(held)
            for fresh, kept in zip(result, held, strict=False):
                assert fresh == pytest.approx(["" if value is None else value for value in kept[: len(fresh)]])
            called.add(name)
    assert called >= {"KCS_FIT", "KCS_LAMBDAS", "KCS_W0", "KCS_F", "KCS_PREDICT"} | (
        {"KCS_BOUNDARY"} if not rows else set()
    )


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


def test_a_failure_that_fills_an_array_keeps_its_cause(excel):
    assert excel.KCS_F([["#KCS! t is empty."] * 3] * 4, X) == "#KCS! t is empty."


@pytest.mark.parametrize(
    ("text", "weights"),
    [("class_weight=balanced, C=2", "balanced"), ("C=2, class_weight=a=3, b=1", "a=3, b=1")],
)
def test_commas_separate_options_but_not_class_weights(text, weights):
    assert calls.parse_options([[text]]).given() == {"C": 2, "class_weight": weights}

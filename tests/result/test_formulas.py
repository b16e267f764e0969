"""The result sheets, recalculated from scratch by programs that know nothing of kcsxl."""

import datetime
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.svm.kernels import KERNELS
from tests.audit import assert_no_faults
from tests.cases import SOLVABLE, assert_close
from tests.spreadsheets import (
    ENGINES,
    ENGINES_AS_SWEEP,
    Sheets,
    assert_stored_values_hold,
    parts,
    recalculated,
    sweep,
    type_into_predict,
    write_book,
)
from tests.tables import blobs, mixed, rings, rows_of


def fitted(tmp_path, rows, **options):
    return kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), **options)


@ENGINES_AS_SWEEP
@pytest.mark.parametrize("case", SOLVABLE)
def test_reference_cases_in_the_sheets(once, tmp_path, case, engine):
    expect = case["expect"]
    path = once(lambda: fitted(tmp_path, rows_of(case), **case["options"]).output)
    assert_close(Sheets(path)["svm_f"], expect["f"])
    new_x = expect.get("new_x", case["x"])
    sheets = recalculated(once(lambda: type_into_predict(shutil.copy(path, tmp_path / "typed.xlsx"), new_x)), engine)
    assert_close(sheets["svm_lambda"], expect["lambdas"])
    assert_close(sheets["svm_w0"], [expect["w0"]])
    assert_close(sheets["svm_f"], expect["f"])
    new_f = expect.get("new_f", expect["f"])
    assert_close(sheets["svm_predict_f"][: len(new_f)], new_f)
    assert_close(sheets["svm_solver_w0"], [expect["w0"]])
    assert_close(sheets["svm_solver_f"], expect["f"])
    assert_close(sheets.cells("solver_opt", "SVM Solver")[0][0].value, expect["objective"])
    assert sheets["svm_solver_optimal"] == ["Yes: λ is optimal."]
    assert sheets["svm_status"] == ["The fit is up to date."]


def table_for(task, numbers):
    rows = mixed(40, ("buy", "leave", "wait") if task == "many" else ("buy", "leave"), numbers)
    if task == "regress":
        for index, row in enumerate(rows[1:]):
            row[-1] = (row[1] or 0) / 100 + index % 7 + 0.5
    return rows, {"task": "outliers", "ignore": "Outcome"} if task == "outliers" else {}


EVERY_PAIR = [
    (task, kernel, 1 + index % 2 * 14)
    for task in ("two", "many", "regress", "outliers")
    for index, kernel in enumerate(KERNELS, len(task))
]
# Each task and each kernel at least once, and one table of more than 16 columns.
SOME_PAIRS = [
    ("two", "kcs", 15),
    ("many", "wendland", 1),
    ("regress", "poly", 1),
    ("regress", "rbf", 1),
    ("outliers", "linear", 1),
]


@ENGINES
@pytest.mark.parametrize(
    ("task", "kernel", "numbers"), [*SOME_PAIRS, *sweep(*(pair for pair in EVERY_PAIR if pair not in SOME_PAIRS))]
)
def test_every_task_and_kernel_predicts_in_plain_formulas(once, tmp_path, task, kernel, numbers, engine):
    rows, options = table_for(task, numbers)
    given = {"time": "none"} | ({"C": 3} if task != "outliers" else {})
    outcome = once(lambda: fitted(tmp_path, rows, kernel=kernel, **given, **options))
    new = [["NA" if cell is None else cell for cell in row[1:-1]] for row in mixed(12, numbers=numbers, seed=1)[1:]]
    # The refresh stores a value with each answer.
    once(lambda: kcsxl.fit_workbook(type_into_predict(outcome.output, new)))
    assert_stored_values_hold(outcome.output, engine)
    once(lambda: assert_no_faults(outcome.output))

    frame = pd.DataFrame(new, columns=rows[0][1:-1])
    model, sheets = kcsxl.load(outcome.output), Sheets(outcome.output)
    np.testing.assert_allclose(
        model.decision_function(frame), outcome.model.decision_function(frame), rtol=1e-12, atol=1e-12
    )
    expected = np.where(
        model.covers(frame) | (task == "outliers"), model.predict(frame).astype(object), "no data nearby"
    )
    assert sheets["svm_predict_class"][:12] == pytest.approx(expected.tolist())


@ENGINES
def test_predict_gives_no_answer_from_a_half_filled_or_far_or_mistyped_row(delivery, engine):
    path = kcsxl.fit_workbook(delivery, radius=25, gamma=5, C=10).output
    sheets = recalculated(type_into_predict(path, [[0, 0], [3, None], [500, 0], ["12 km", 1], [25, -25]]), engine)
    assert [cell or None for cell in sheets["svm_predict_class"][:6]] == [
        "yes",
        None,
        "no data nearby",
        "not a number",
        "no",
        None,
    ]
    assert not sheets["svm_predict_f"][1]


@ENGINES
def test_an_unseen_category_is_named_and_the_known_ones_are_offered(tmp_path, engine):
    path = fitted(tmp_path, mixed(), folds=0).output
    day = datetime.datetime(2024, 5, 1)
    sheets = recalculated(
        type_into_predict(path, [[1, day, "Southern", True], [1, day, " north ", True], [None, day, "North", True]]),
        engine,
    )
    assert [cell or None for cell in sheets["svm_predict_class"][:3]] == ["unknown Region: Southern", "buy", None]
    offered = Sheets(path).book["SVM Predict"].data_validations.dataValidation[0].formula1.split("!")[1]
    assert [row[0].value for row in sheets.book["SVM Model"][offered]] == ["<East", "North", "South*", "NA"]


@ENGINES
def test_text_that_looks_like_something_else_stays_text(tmp_path, engine):
    labels, header = ["=1+1", "<=50K", 'a"b*', "[red]"], ["=SUM(1)", "a'b\"c*", "@x<&>"]
    x, y = blobs(40, 4)
    path = fitted(
        tmp_path,
        [header, *([*point, labels[k]] for point, k in zip(x.tolist(), y, strict=True))],
        beta=1,
        gamma=20,
        C=10,
    ).output
    assert_stored_values_hold(path, engine)
    assert set(kcsxl.load(path).classes) == set(labels)
    for cell in (
        cell for page in Sheets(path, values=False).book for cell in page._cells.values() if cell.data_type == "f"
    ):
        assert not any(text in getattr(cell.value, "text", cell.value) for text in labels + header)


def test_formulas_avoid_what_only_libreoffice_forgives(tmp_path):
    formulas = []
    for name, kernel in zip(("two", "many", "regress"), ("kcs", "wendland", "poly"), strict=True):
        (folder := tmp_path / name).mkdir()
        book = Sheets(fitted(folder, table_for(name, 4)[0], kernel=kernel, folds=0).output, values=False).book
        formulas += [
            getattr(c.value, "text", c.value) for page in book for c in page._cells.values() if c.data_type == "f"
        ]
    used = {name for formula in formulas for name in re.findall(r"([A-Z][A-Z0-9._]*)\(", formula)}
    assert used <= set(
        "ABS AND COLUMN COUNT COUNTA DATE EXACT EXP IF IFERROR INDEX ISBLANK ISERROR ISLOGICAL ISNUMBER ISREF "  # noqa: SIM905
        "CHAR LARGE LN MATCH MAX MIN MMULT MONTH "
        "OR ROUND ROW SQRT SUBSTITUTE SUM SUMPRODUCT SUMXMY2 TRANSPOSE TRIM WEEKDAY".split()
    )
    for formula in set(formulas):
        assert not re.search(r"(?<!\))\^0(?![.\d])", formula)
        for start in (match.end() for match in re.finditer(r"SUMPRODUCT\(", formula)):
            depth = np.cumsum([(letter == "(") - (letter == ")") for letter in formula[start:]])
            inside = formula[start : start + int(np.argmax(depth < 0))]
            assert not re.search(r"IF\((?!ISLOGICAL\(\$?[A-Z]+\d+\)|\$?[A-Z]+\d+,)", inside), formula


def test_a_large_table_gets_values_in_results_and_a_live_predict(tmp_path):
    x, t = rings(2100)
    outcome = fitted(tmp_path, [["a", "b", "t"], *np.c_[x, t].tolist()], beta=1, gamma=20, C=1, folds=0)
    formulas = Sheets(outcome.output, values=False)
    assert_no_faults(outcome.output)
    assert formulas["svm_f"] == pytest.approx(outcome.model.decision_function(x))
    assert "SVM Solver" not in formulas.book
    assert "Solver takes 200 variables" in formulas.text("SVM Summary")
    sheets = recalculated(type_into_predict(outcome.output, [[0.3, 1]]), "ironcalc")
    assert sheets["svm_predict_f"][0] == pytest.approx(outcome.model.decision_function([[0.3, 1]])[0], abs=1e-9)


@pytest.mark.sweep  # the largest of the tables
def test_banana_with_no_options(corpus, tmp_path):
    outcome = kcsxl.fit_workbook(corpus / "data/banana.csv", tmp_path / "banana.xlsx")
    assert (outcome.model.kernel.name, len(outcome.model.lambdas)) == ("kcs", 5300)
    assert outcome.model.validation.held_out.accuracy == pytest.approx(0.90, abs=0.01)
    assert any(b"Boundary" in data for name, data in parts(outcome.output).items() if "charts/" in name)
    points = np.random.default_rng(0).uniform(-2, 2, (20, 2)).round(6)
    sheets = recalculated(type_into_predict(outcome.output, points.tolist()), "libreoffice")
    np.testing.assert_allclose(sheets["svm_predict_f"][:20], outcome.model.decision_function(points), atol=1e-9)

"""The result sheets, recalculated from scratch by programs that know nothing of kcsxl."""

import datetime
import re

import ironcalc
import numpy as np
import openpyxl
import pandas as pd
import pytest

import kcsxl
from kcsxl.kernels import KERNELS
from tests.cases import CASES, SOLVABLE, assert_close
from tests.spreadsheets import (
    ENGINES,
    Sheets,
    assert_stored_values_hold,
    edit,
    parts,
    recalculated,
    resave,
    type_into_predict,
    write_book,
)
from tests.tables import DELIVERY, HEADER, blobs, mixed, rings, rows_of


def fitted(tmp_path, rows, **options):
    return kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), **options)


@ENGINES
@pytest.mark.parametrize("case", SOLVABLE)
def test_reference_cases_in_the_sheets(tmp_path, case, engine):
    expect = case["expect"]
    path = fitted(tmp_path, rows_of(case), **case["options"]).output
    assert_close(Sheets(path)["svm_f"], expect["f"])
    sheets = recalculated(type_into_predict(path, expect.get("new_x", case["x"])), engine)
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


@ENGINES
@pytest.mark.parametrize(
    ("task", "kernel", "numbers"),
    [
        (task, kernel, 1 + index % 2 * 14)
        for task in ("two", "many", "regress", "outliers")
        for index, kernel in enumerate(KERNELS, len(task))
    ],
)
def test_every_task_and_kernel_predicts_in_plain_formulas(tmp_path, task, kernel, numbers, engine):
    rows, options = table_for(task, numbers)
    given = {"C": 3} if task != "outliers" else {}
    outcome = fitted(tmp_path, rows, kernel=kernel, **given, **options)
    new = [["NA" if cell is None else cell for cell in row[1:-1]] for row in mixed(12, numbers=numbers, seed=1)[1:]]
    kcsxl.fit_workbook(type_into_predict(outcome.output, new))  # the refresh stores a value with each answer
    assert_stored_values_hold(outcome.output, engine)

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


def set_cell(title, address, value):
    return lambda sheets: sheets.book[title].__setitem__(address, value)


def set_named(name, value):
    return lambda sheets: setattr(sheets.cells(name)[0][0], "value", value)


@ENGINES
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (set_cell("Data", "A5", -9.81), "the data"),
        (set_cell("Data", "C5", "yes"), "the data"),
        (set_cell("Data", "B17", 4), "the data"),
        (set_cell("Data", "B9", "n/a"), "the data"),
        (set_cell("Data", "A1", HEADER[1]), "the data"),
        (set_cell("Data", "C21", "yes"), "the data"),
        (set_cell("Data", "C900", "yes"), "the data"),
        (set_named("svm_coef", -1.5e-5), "a fitted cell"),
        (set_named("svm_w0", 2.456), "a fitted cell"),
        (set_named("svm_lambda", 1e-6), "a fitted cell"),
        (set_named("svm_degree", 3), "a fitted cell"),
        (set_cell("SVM Results", "B6", 1), "a fitted cell"),
    ],
)
def test_a_change_makes_the_sheets_say_stale(delivery, change, cause, engine):
    sheets = recalculated(edit(kcsxl.fit_workbook(delivery, textbook=True).output, change), engine)
    for title in ("SVM Summary", "SVM Results", "SVM Predict"):
        assert f"STALE: {cause}" in sheets.text(title)


@pytest.mark.parametrize(
    ("above", "below", "row"),
    [
        ([HEADER], [], 2),
        ([HEADER], [], 17),
        ([HEADER], [["Total", 1]], 17),
        ([HEADER], [["Total", 1, 15]], 17),
        ([], [], 1),
    ],
)
def test_a_row_inserted_at_either_end_makes_the_fit_stale(tmp_path, above, below, row):
    path = fitted(tmp_path, [*above, *DELIVERY, *below], textbook=True).output
    sheets, engine = Sheets(path), ironcalc.load_from_xlsx(str(path), "en", "UTC")
    status = sheets.cells("svm_status")[0][0]
    place = sheets.book.index(status.parent), status.row, status.column
    engine.evaluate()
    assert engine.get_cell_value(*place) == "The fit is up to date."
    engine.insert_rows(0, row, 1)
    for column, text in enumerate(["1", "2", "yes"], 1):
        engine.set_user_input(0, row, column, text)
    engine.evaluate()
    assert engine.get_cell_value(*place).startswith("STALE: the data")


@ENGINES
def test_cells_around_the_table_may_refer_to_the_status_without_making_it_stale(tmp_path, engine):
    def refer(sheets):
        for address in ("E2", "A19", "B30", "C18"):
            sheets.book["Data"][address] = "=svm_status"

    path = fitted(tmp_path, [HEADER, *DELIVERY, [], [None, None, "A note"]], textbook=True).output
    sheets = recalculated(edit(path, refer), engine)
    assert sheets["svm_status"] == [sheets.book["Data"]["C18"].value] == ["The fit is up to date."]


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
        "ABS AND COLUMN COUNT COUNTA DATE EXP IF IFERROR INDEX ISBLANK ISLOGICAL ISNUMBER MATCH MAX MIN MMULT OR ROUND "  # noqa: SIM905
        "ROW SQRT SUM SUMPRODUCT SUMXMY2 TRANSPOSE TRIM".split()
    )
    for formula in set(formulas):
        assert not re.search(r"(?<!\))\^0(?![.\d])", formula)
        for start in (match.end() for match in re.finditer(r"SUMPRODUCT\(", formula)):
            depth = np.cumsum([(letter == "(") - (letter == ")") for letter in formula[start:]])
            inside = formula[start : start + int(np.argmax(depth < 0))]
            assert not re.search(r"IF\((?!ISLOGICAL\([A-Z]+\d+\)|[A-Z]+\d+,)", inside), formula


def test_a_large_table_gets_values_in_results_and_a_live_predict(tmp_path):
    x, t = rings(2100)
    outcome = fitted(tmp_path, [["a", "b", "t"], *np.c_[x, t].tolist()], beta=1, gamma=20, C=1, folds=0)
    formulas = Sheets(outcome.output, values=False)
    assert formulas["svm_f"] == pytest.approx(outcome.model.decision_function(x))
    assert "SVM Solver" not in formulas.book
    assert "Solver takes 200 variables" in formulas.text("SVM Summary")
    sheets = recalculated(type_into_predict(outcome.output, [[0.3, 1]]), "ironcalc")
    assert sheets["svm_predict_f"][0] == pytest.approx(outcome.model.decision_function([[0.3, 1]])[0], abs=1e-9)


def test_banana_with_no_options(corpus, tmp_path):
    outcome = kcsxl.fit_workbook(corpus / "data/banana.csv", tmp_path / "banana.xlsx")
    assert (outcome.model.kernel.name, len(outcome.model.lambdas)) == ("kcs", 5300)
    assert outcome.model.validation.held_out.accuracy == pytest.approx(0.90, abs=0.01)
    assert any(b"Boundary" in data for name, data in parts(outcome.output).items() if "charts/" in name)
    points = np.random.default_rng(0).uniform(-2, 2, (20, 2)).round(6)
    sheets = recalculated(type_into_predict(outcome.output, points.tolist()), "libreoffice")
    np.testing.assert_allclose(sheets["svm_predict_f"][:20], outcome.model.decision_function(points), atol=1e-9)


def test_model_only_holds_no_identifier_and_no_other_row(tmp_path):
    rows = [["ID", *HEADER], *([f"secret-{index}", *row] for index, row in enumerate(DELIVERY))]
    path = fitted(tmp_path, rows, textbook=True, model_only=True).output
    assert openpyxl.load_workbook(path).sheetnames == ["SVM Predict", "SVM Model"]
    everything = b"".join(parts(path).values()).decode()
    assert "secret" not in everything
    assert [f"<v>{north}</v>" in everything for _, north, _ in DELIVERY] == [
        bool(v) for v in CASES["delivery_poly"]["expect"]["lambdas"]
    ]
    assert_stored_values_hold(path, "ironcalc")


def test_the_model_survives_a_save_by_libreoffice(tmp_path):
    rows = mixed(45, ("1", "b", True))
    outcome = fitted(tmp_path, rows, beta=0.2, gamma=20, C=5, scale="standard")
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    model = kcsxl.load(resave(outcome.output))
    assert model.classes == outcome.model.classes
    np.testing.assert_allclose(model.predict_proba(frame), outcome.model.predict_proba(frame), atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (set_named("svm_coef", "oops"), '"oops" where a number belongs'),
        (set_cell("SVM Model", "B6", 2), "format version 2. Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_not_loaded(delivery, change, message):
    with pytest.raises(kcsxl.InputError, match=message):
        kcsxl.load(edit(kcsxl.fit_workbook(delivery, textbook=True).output, change))


def series_of(path):
    chart = openpyxl.load_workbook(path)["SVM Summary"]._charts[0]
    points = lambda source: [float(point.v) for point in source.numRef.numCache.pt]  # noqa: E731
    return {series.tx.v: np.column_stack([points(series.xVal), points(series.yVal)]) for series in chart.series}


def test_the_chart_draws_the_boundary_and_margins_in_the_users_units(delivery):
    outcome = kcsxl.fit_workbook(delivery)
    series = series_of(outcome.output)
    for name, level in (("Boundary f(x) = 0", 0), ("Margin f(x) = +1", 1), ("Margin f(x) = −1", -1)):
        np.testing.assert_allclose(outcome.model.decision_function(series[name]), level, atol=0.01)
    assert series["yes (+1)"].tolist() == [row[:2] for row in DELIVERY if row[2] == "yes"]
    assert (outcome.model.decision_function(series["f(x) > 0: yes"].reshape(-1, 2, 2).mean(axis=1)) > 0).all()

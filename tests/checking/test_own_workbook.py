"""Our own workbooks, and their saved Solver model."""

import ironcalc
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

import kcsxl
from tests.cases import CASES
from tests.checking.sheets import EXACT
from tests.spreadsheets import ENGINES_AS_SWEEP, SAVES, Sheets, edit, recalculated, sweep, write_book
from tests.tables import mixed


def test_swapped_classes_in_our_own_model(delivery_result):
    def swap(sheets):
        first, second = sheets.cells("svm_classes")[0]
        first.value, second.value = second.value, first.value

    result = kcsxl.check(edit(delivery_result(textbook=True), swap))
    assert (result.agrees, len(result.changed_rows)) == (False, 15)
    assert 'should be "no" and "yes"' in result.causes[0]


def set_solver_lambdas(values):
    def change(sheets):
        for (cell,), value in zip(sheets.cells("solver_adj", "SVM Solver"), values, strict=True):
            cell.value = value / sheets["svm_solver_size"][0]

    return change


@SAVES
def test_our_own_workbook_before_and_after_a_change(delivery_result, save):
    path = delivery_result(textbook=True)
    assert kcsxl.check(path).agrees
    assert kcsxl.check(save(edit(path, set_solver_lambdas([value + 1e-11 for value in EXACT["lambdas"]])))).agrees
    result = kcsxl.check(save(edit(path, set_solver_lambdas([value / 2 for value in EXACT["lambdas"]]))))
    assert (result.agrees, result.sheet, len(result.cells["λ"])) == (False, "SVM Solver", 3)


@pytest.mark.parametrize("labels", [("buy", "leave"), ("a", "b", "c")])
@pytest.mark.parametrize(
    "options", [{}, *sweep({"kernel": "wendland", "class_weight": "balanced"}, {"kernel": "linear", "C": 1})]
)
def test_our_own_workbook_with_searched_parameters(tmp_path, labels, options):
    path = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", mixed(40, labels)), **options).output
    assert kcsxl.check(path).agrees
    assert not kcsxl.check(edit(path, lambda sheets: setattr(sheets.cells("svm_w0")[0][0], "value", 9))).agrees


@ENGINES_AS_SWEEP
@pytest.mark.parametrize(
    ("scale", "residue", "verdict"), [(1, 1e-10, "Yes"), (0.7, 0, "No: L can still rise."), (0, 0, "No: L")]
)
def test_w0_and_the_verdict_follow_the_lambda_that_solver_leaves(
    once, delivery_result, engine, scale, residue, verdict
):
    change = set_solver_lambdas([scale * v + residue for v in EXACT["lambdas"]])
    sheets = recalculated(once(lambda: edit(delivery_result(textbook=True), change)), engine)
    assert sheets["svm_solver_optimal"][0].startswith(verdict)
    assert sheets["svm_solver_w0"][0] == pytest.approx(scale * (EXACT["w0"] + 1) - 1 if scale else 0, abs=1e-3)


@pytest.mark.parametrize("name", ["delivery_kcs_soft", *sweep("delivery_poly", "delivery_kcs_gamma1")])
def test_an_optimiser_that_sees_only_the_saved_solver_model_reaches_our_objective(delivery, name):
    path = kcsxl.fit_workbook(delivery, **CASES[name]["options"]).output
    sheets, engine = Sheets(path), ironcalc.load_from_xlsx(str(path), "en", "UTC")
    names, index = sheets.book["SVM Solver"].defined_names, sheets.book.sheetnames.index("SVM Solver")
    assert names["solver_typ"].value == "1"

    def read(key):
        if "!" not in names[key].value:
            return np.array([float(names[key].value)])
        return np.array(
            [engine.get_cell_value(index, cell.row, cell.column) for (cell,) in sheets.cells(key, "SVM Solver")]
        )

    def calculate(lambdas, key):
        for (cell,), value in zip(sheets.cells("solver_adj", "SVM Solver"), lambdas, strict=True):
            engine.update_cell_with_number(index, cell.row, cell.column, float(value))
        engine.evaluate()
        return read(key)

    # L is quadratic and the constraints are linear, so a few recalculations give them exactly.
    steps, zero = np.eye(15), np.zeros(15)
    single = np.array([calculate(step, "solver_opt")[0] for step in steps])
    hessian = np.array([[calculate(a + b, "solver_opt")[0] for b in steps] for a in steps]) - single - single[:, None]
    slope, unit = single - hessian.diagonal() / 2, 1 / np.abs(hessian).max()
    constraints = []
    for number in range(1, int(read("solver_num")[0]) + 1):
        relation = int(read(f"solver_rel{number}")[0])
        base, *moved = (
            calculate(point, f"solver_lhs{number}") - read(f"solver_rhs{number}") for point in (zero, *steps)
        )
        sign, matrix = -1 if relation == 1 else 1, (np.array(moved) - base).T
        size = np.abs(matrix).max() * unit
        constraints.append(
            {
                "type": "eq" if relation == 2 else "ineq",
                "fun": lambda a, m=matrix, b=base, s=sign / size: s * (m @ (a * unit) + b),
            }
        )

    found = minimize(
        lambda a: -(slope @ a + unit * a @ hessian @ a / 2),
        zero,
        constraints=constraints,
        tol=1e-13,
        options={"maxiter": 500},
    )
    assert 0.3 < (found.x * unit).max() < 3.2  # Solver's own variables are of about 1
    assert calculate(found.x * unit, "solver_opt")[0] == pytest.approx(CASES[name]["expect"]["objective"], rel=1e-6)
    assert engine.get_cell_value(
        index, *(lambda cell: (cell.row, cell.column))(sheets.cells("svm_solver_optimal")[0][0])
    ).startswith("Yes")


def test_a_large_table_whose_date_tells_nothing_is_checked_and_refreshed_alike(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=(4500, 3)).round(2)
    table = pd.DataFrame({"Date": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(900, size=4500), "D")})
    table[["a", "b", "c"]], table["Kind"] = x, random.choice(list("STU"), 4500)
    table["y"] = np.abs(x).sum(axis=1) + (table["Kind"] == "S") + random.normal(0, 0.3, 4500)
    first = kcsxl.fit_workbook(table, tmp_path / "large.xlsx", target="y")
    assert (first.model.fit.engine, first.model.features) == ("projected", ["a", "b", "c", "Kind"])
    assert kcsxl.check(first.output).agrees
    assert kcsxl.fit_workbook(first.output).model.w0 == pytest.approx(first.model.w0)

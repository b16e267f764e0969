"""Reconciliation: the reference sheets, our own workbooks, and the saved Solver model."""

from itertools import zip_longest
from pathlib import Path

import ironcalc
import numpy as np
import pytest
from openpyxl.workbook.defined_name import DefinedName
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

import kcsxl
from tests.cases import CASES, SOLVABLE, assert_close, flags
from tests.spreadsheets import ENGINES, Sheets, edit, recalculated, resave, write_book
from tests.tables import DELIVERY, HEADER, mixed, rings, rows_of

REFERENCE = Path(__file__).parents[1] / "workbooks" / "reference"
EXACT = CASES["delivery_poly"]["expect"]


def figures(sheets):
    """L, w0 and f from a reference sheet."""
    rows = list(sheets.book.active.values)
    named, column = {row[0]: row[1] for row in rows}, rows[4].index("f(x)")
    return named["L"], named["w0"], [row[column] for row in rows[5:] if row[column] is not None]


@pytest.mark.parametrize("case", SOLVABLE)
def test_the_core_the_command_line_and_the_reference_sheet_agree(case, cli, tmp_path):
    path = tmp_path / "reference.xlsx"
    path.write_bytes((REFERENCE / f"{case['name']}.xlsx").read_bytes())
    model = kcsxl.fit(case["x"], case["t"], **case["options"])
    report = cli("fit", write_book(tmp_path / "data.xlsx", rows_of(case)), *flags(case), "--json")
    for objective, w0, f in map(figures, (Sheets(path), recalculated(path, "ironcalc"))):
        for ours in (
            (model.objective, model.w0, model.decision_function(case["x"])),
            (report["objective"], report["w0"], report["f"]),
        ):
            for mine, theirs in zip(ours, (objective, w0, f), strict=True):
                assert_close(mine, theirs)
    result = cli("check", path, *flags(case), "--json")
    assert result["agrees"]
    assert [line["name"] for line in result["lines"] if line["cell"]] == ["w0", "λ", "f"]


@pytest.mark.parametrize(
    ("name", "cause", "cell"),
    [
        ("stopped_early", "Solver stopped early", "E19"),
        ("too_coarse", "Solver was too coarse", "E19"),
        ("broken_constraint", "A broken constraint: Σλt", "E19"),
        ("wrong_row", "was taken from the wrong row: row 9", "B24"),
        ("flipped_sign", "A flipped sign: w0", "B24"),
        ("another_kernel", "Another kernel: this λ solves Gaussian (RBF), β = 0.003", "E6"),
    ],
)
def test_each_planted_mistake_is_caught_and_named(cli, name, cause, cell):
    text = cli("check", REFERENCE / f"mistake_{name}.xlsx", code=1)
    assert cause in text
    assert any(cell in line for line in text.splitlines() if "is off in" in line)


def test_rows_whose_class_changes_are_named():
    positives = [row for row, (_, _, label) in enumerate(DELIVERY, 6) if label == "yes"]
    assert kcsxl.check(REFERENCE / "mistake_flipped_sign.xlsx").changed_rows == positives


def by_hand(tmp_path, lambdas=EXACT["lambdas"], f=EXACT["f"]):
    rows = [
        [*row, 1 if row[2] == "yes" else -1, weight or None, value]
        for row, weight, value in zip(DELIVERY, lambdas, f, strict=True)
    ]
    return write_book(
        tmp_path / "hand.xlsx", [["My SVM"], [], [*HEADER, "t", "weight", "score"], *rows, [], ["b", EXACT["w0"]]]
    )


@pytest.mark.parametrize("lambdas", ["weight", "E", "E4:E18", "Data!$E$4:$E$18"])
def test_a_sheet_without_a_solver_model(tmp_path, lambdas):
    assert kcsxl.check(by_hand(tmp_path), lambdas=lambdas, w0="B20", f="score").agrees


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"lambdas": [-value for value in EXACT["lambdas"]]}, "A flipped sign: λ is negative in"),
        ({"lambdas": [-3e-6, *EXACT["lambdas"][1:]]}, 'A broken constraint: λ is negative in "Data" E4'),
        ({"f": [-value for value in EXACT["f"]]}, "A flipped sign: f"),
        ({"f": [*EXACT["f"][:-1], 7]}, 'f in "Data" F18 does not follow'),
        ({"lambdas": [0] * 14 + [1e-30]}, "A broken constraint"),
    ],
)
def test_more_mistakes(tmp_path, changes, cause):
    result = kcsxl.check(by_hand(tmp_path, **changes), lambdas="E", w0="B20", f="F")
    assert not result.agrees
    assert cause in result.causes[0]


def plain_rows(*extra):
    """The delivery table with t and λ in C and D. Each extra column starts with its header."""
    data = [[a, b, 1 if label == "yes" else -1] for a, b, label in DELIVERY]
    columns = [["λ", *EXACT["lambdas"]], *extra]
    return [[*row, *rest] for row, *rest in zip_longest([["x1", "x2", "t"], *data], *columns)]


@pytest.mark.parametrize("error", [0, 3])
@pytest.mark.parametrize(
    ("layout", "cell"),
    [
        (lambda w0: [*plain_rows(), [], ["w0"], [w0]], "A19"),
        (lambda w0: [*plain_rows(), [], ["b", w0]], "B18"),
        (lambda w0: plain_rows([], ["w0", w0], ["w1", 0.5]), "F2"),
    ],
)
def test_w0_is_found_beside_or_under_its_caption(tmp_path, layout, cell, error):
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", layout(EXACT["w0"] + error)))
    assert (result.agrees, result.used["w0"]) == (not error, [cell])


def test_f_is_found_under_score(tmp_path):
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", plain_rows(["score", *np.add(EXACT["f"], 3).tolist()])))
    assert (result.agrees, result.used["f"]) == (False, ["E2:E16"])


def test_data_is_not_taken_for_w0_or_f_and_the_report_says_what_it_used(cli, tmp_path):
    rows = [["b", "score", "group", "t", "λ"]]
    rows += [[a, b, "b" if t > 0 else "L", t, weight] for a, b, t, weight in plain_rows()[1:]]
    text = cli("check", write_book(tmp_path / "hand.xlsx", rows))
    assert 'Cells used: features "b" A2:A16 and "score" B2:B16; label "t" D2:D16; λ E2:E16.' in text
    assert "give --w0" in text
    assert "give --f" in text


@pytest.mark.parametrize("caption", ["L", "Maximise this"])
@pytest.mark.parametrize("factor", [1, -1, 999])
def test_the_sheets_own_objective_is_compared(tmp_path, caption, factor):
    path = write_book(tmp_path / "hand.xlsx", [*plain_rows(), [], [caption, factor * EXACT["objective"]]])
    if caption != "L":
        name = DefinedName("solver_opt", attr_text="Data!$B$18")
        edit(path, lambda sheets: sheets.book["Data"].defined_names.add(name))
    result = kcsxl.check(path)
    assert result.agrees == (factor != 999)
    assert result.agrees or result.causes[0].startswith('L in "Data" B18')


def test_lambdas_along_a_row(tmp_path):
    rows = [*(row[:3] for row in plain_rows()), [], ["λ", *EXACT["lambdas"]]]
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", rows))
    assert (result.agrees, result.used["λ"]) == (True, ["B18:P18"])


def test_an_empty_column_of_lambdas_means_that_solver_was_never_run(tmp_path):
    rows = [["x1", "x2", "t", "λ"], *(row[:3] for row in plain_rows()[1:])]
    assert "never run" in kcsxl.check(write_book(tmp_path / "hand.xlsx", rows)).causes[0]


@pytest.mark.parametrize("share", [1, 0.5])
def test_features_that_are_formulas_are_tried_or_suggested(tmp_path, share):
    def scale(sheets):
        for row in range(2, 17):
            sheets.book["Data"][f"C{row}"], sheets.book["Data"][f"D{row}"] = f"=A{row}/10", f"=B{row}/10"

    rows = [[a, b, 0, 0, t, weight * 1e4 * share] for a, b, t, weight in plain_rows()[1:]]
    path = write_book(tmp_path / "hand.xlsx", [["East", "North", "x1", "x2", "t", "λ"], *rows])
    result = kcsxl.check(resave(edit(path, scale)))
    if share == 1:
        assert (result.agrees, result.used["features"]) == (True, ['"x1" C2:C16', '"x2" D2:D16'])
    else:
        assert result.causes[0].startswith("Other features")
        assert 'The formulas in "x1" and "x2"' in result.notes[-1]


def test_a_column_of_errors_is_named_as_that(cli, tmp_path):
    path = write_book(tmp_path / "hand.xlsx", plain_rows(["answer", *["#REF!"] * 15]))
    assert '"#REF!" is an error value' in cli("check", path, "--f", "E", code=2)


def test_swapped_classes_in_our_own_model(delivery):
    def swap(sheets):
        first, second = sheets.cells("svm_classes")[0]
        first.value, second.value = second.value, first.value

    result = kcsxl.check(edit(kcsxl.fit_workbook(delivery, textbook=True).output, swap))
    assert (result.agrees, len(result.changed_rows)) == (False, 15)
    assert 'should be "no" and "yes"' in result.causes[0]


def test_a_sheet_without_lambdas_asks_for_them(cli, delivery):
    assert "Give --lambdas" in cli("check", delivery, code=2)


def test_another_lambda_with_the_same_objective_and_f_agrees(tmp_path):
    rows = [["x", "t", "λ"], [0, -1, 0.5], [2, 1, 0.1], [2, 1, 0.4], [3, 1, 0]]
    result = kcsxl.check(write_book(tmp_path / "twins.xlsx", rows), kernel="linear")
    assert result.agrees
    assert "more than one solution" in result.notes[0]


def test_a_different_local_optimum_is_reported_as_that(tmp_path):
    x, t = rings(30, seed=2, noise=1.5)
    Q = np.outer(t, t) * kcsxl.kcs(cdist(x, x), 0, 0.3, 1)
    ours = kcsxl.fit(x, t, beta=0.3, gamma=1, C=20, folds=0).objective
    balance = {"type": "eq", "fun": lambda a: a @ t, "jac": lambda a: t}
    starts = np.random.default_rng(0).uniform(0, 20, (10, 30))
    peaks = [
        minimize(
            lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
            a,
            jac=True,
            bounds=[(0, 20)] * 30,
            constraints=balance,
            tol=1e-8,
            options={"maxiter": 500},
        )
        for a in starts
    ]
    other = max((peak for peak in peaks if peak.success), key=lambda peak: abs(ours + peak.fun))
    path = write_book(tmp_path / "peak.xlsx", [["a", "b", "t", "λ"], *np.c_[x, t, other.x].tolist()])
    (cause,) = kcsxl.check(path, kernel="kcs", beta=0.3, gamma=1, C=20).causes
    assert cause.startswith("A different local optimum")
    assert ("The sheet's is the better" if -other.fun > ours else "kcsxl's is the better") in cause


def set_solver_lambdas(values):
    def change(sheets):
        for (cell,), value in zip(sheets.cells("solver_adj", "SVM Solver"), values, strict=True):
            cell.value = value

    return change


@pytest.mark.parametrize("save", [lambda path: path, resave], ids=["openpyxl", "libreoffice"])
def test_our_own_workbook_before_and_after_a_change(delivery, save):
    path = kcsxl.fit_workbook(delivery, textbook=True).output
    assert kcsxl.check(path).agrees
    assert kcsxl.check(save(edit(path, set_solver_lambdas([value + 1e-11 for value in EXACT["lambdas"]])))).agrees
    result = kcsxl.check(save(edit(path, set_solver_lambdas([value / 2 for value in EXACT["lambdas"]]))))
    assert (result.agrees, result.sheet, len(result.cells["λ"])) == (False, "SVM Solver", 3)


@pytest.mark.parametrize("labels", [("buy", "leave"), ("a", "b", "c")])
@pytest.mark.parametrize(
    "options", [{}, {"kernel": "wendland", "class_weight": "balanced"}, {"kernel": "linear", "C": 1}]
)
def test_our_own_workbook_with_searched_parameters(tmp_path, labels, options):
    path = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", mixed(40, labels)), **options).output
    assert kcsxl.check(path).agrees
    assert not kcsxl.check(edit(path, lambda sheets: setattr(sheets.cells("svm_w0")[0][0], "value", 9))).agrees


@ENGINES
@pytest.mark.parametrize(
    ("scale", "residue", "verdict"), [(1, 1e-10, "Yes"), (0.7, 0, "No: L can still rise."), (0, 0, "No: L")]
)
def test_w0_and_the_verdict_follow_the_lambda_that_solver_leaves(delivery, engine, scale, residue, verdict):
    path = edit(
        kcsxl.fit_workbook(delivery, textbook=True).output,
        set_solver_lambdas([scale * v + residue for v in EXACT["lambdas"]]),
    )
    sheets = recalculated(path, engine)
    assert sheets["svm_solver_optimal"][0].startswith(verdict)
    assert sheets["svm_solver_w0"][0] == pytest.approx(scale * (EXACT["w0"] + 1) - 1 if scale else 0, abs=1e-3)


@pytest.mark.parametrize("name", ["delivery_poly", "delivery_kcs_gamma1", "delivery_kcs_soft"])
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
    assert calculate(found.x * unit, "solver_opt")[0] == pytest.approx(CASES[name]["expect"]["objective"], rel=1e-6)
    assert engine.get_cell_value(
        index, *(lambda cell: (cell.row, cell.column))(sheets.cells("svm_solver_optimal")[0][0])
    ).startswith("Yes")

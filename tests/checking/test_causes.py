"""Why a hand-made sheet differs, or does not."""

import numpy as np
import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

import kcsxl
from tests.checking.sheets import EXACT, by_hand, plain_rows
from tests.spreadsheets import edit, write_book
from tests.tables import rings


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


def test_an_empty_column_of_lambdas_means_that_solver_was_never_run(tmp_path):
    rows = [["x1", "x2", "t", "λ"], *(row[:3] for row in plain_rows()[1:])]
    assert "never run" in kcsxl.check(write_book(tmp_path / "hand.xlsx", rows)).causes[0]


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
    assert ("The sheet's solution is better" if -other.fun > ours else "kcsxl's solution is better") in cause


@pytest.mark.parametrize("f", [EXACT["f"], [None, *EXACT["f"][1:]], [*EXACT["f"][:-1], 7]])
def test_a_figure_with_an_address_is_what_that_cell_holds(tmp_path, f):
    path = by_hand(tmp_path, lambdas=[3 * value for value in EXACT["lambdas"]], f=f)
    result, sheet = kcsxl.check(path, lambdas="E", w0="B20", f="F"), openpyxl.load_workbook(path).active
    for line in (line for line in result.lines if line.cell):
        assert line.theirs == pytest.approx(sheet[line.cell].value)
    assert result.cells.get("f") == (["F18"] if f[-1] == 7 else None)
    assert (result.lines[-1].name, result.lines[-1].within, result.agrees) == ("ΣλtK + w0", False, False)

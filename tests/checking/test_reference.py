"""The reference sheets, and the mistakes planted in them."""

import pytest

import kcsxl
from tests.cases import SOLVABLE, assert_close, flags
from tests.checking.sheets import REFERENCE
from tests.spreadsheets import Sheets, recalculated, write_book
from tests.tables import DELIVERY, rows_of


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

"""Results of tables that are wide, or just long enough for the Solver sheet to share its formulas."""

import numpy as np
import pytest

import kcsxl
from tests.audit import assert_no_faults
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, parts, write_book
from tests.tables import rings


@pytest.mark.parametrize(("width", "has_the_sheet"), [(60, True), (501, False)])
def test_a_wide_table_of_linked_columns_gets_its_workbook(tmp_path, width, has_the_sheet):
    random = np.random.default_rng(0)
    causes = random.normal(size=(30, 6))
    x = causes[:, np.arange(width) % 6] + random.normal(0, 0.02, (30, width))
    rows = [[*(f"x{at}" for at in range(width)), "y"], *np.column_stack([x, causes.sum(axis=1)]).round(3).tolist()]
    output = kcsxl.fit_workbook(write_book(tmp_path / "wide.xlsx", rows), target="y", beta=0.001, folds=0).output
    assert ("SVM What if" in Sheets(output).titles) == has_the_sheet
    assert_no_faults(output)
    if has_the_sheet:
        assert_stored_values_hold(output, "ironcalc")


@ENGINES
def test_the_solver_sheets_shared_formulas_give_their_stored_values(tmp_path, engine):
    x, t = rings(32, noise=0.1)
    rows = [["x", "y", "t"], *np.column_stack([x.round(3), t]).tolist()]
    output = kcsxl.fit_workbook(write_book(tmp_path / "map.xlsx", rows), target="t", beta=1, C=10, folds=0).output
    assert sum(part.count(b'<f t="shared" ref=') for part in parts(output).values()) == 2 * 32
    assert_stored_values_hold(output, engine)
    assert kcsxl.check(output).agrees

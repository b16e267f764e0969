"""Results of tables that are wide, or long enough for their sheets to be written more compactly."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.xlsx import scan, sheetdata
from tests.audit import assert_no_faults
from tests.spreadsheets import ENGINES, SAVES, Sheets, assert_stored_values_hold, parts, write_book
from tests.tables import mixed, rings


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


@SAVES
def test_cells_without_addresses_are_read_in_the_same_places(tmp_path, monkeypatch, save):
    header, *rows = mixed(numbers=3)
    frame = pd.DataFrame(rows, columns=header).assign(Price=[f"£{1000 + 37 * (n * 5 % 13):,}" for n in range(60)])
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    usual = kcsxl.fit_workbook(table, tmp_path / "usual.xlsx", target="Outcome").output
    monkeypatch.setattr(sheetdata, "_MOST_ADDRESSED_CELLS", 0)
    compact = kcsxl.fit_workbook(table, tmp_path / "compact.xlsx", target="Outcome").output
    assert any(b"<c/><c s=" in part for part in parts(compact).values())
    for one, other in zip(*(Sheets(save(path)).book for path in (usual, compact)), strict=True):
        assert list(one.values) == list(other.values)
    assert kcsxl.check(compact).agrees
    assert kcsxl.fit_workbook(compact).as_json()["changes"] == ["Nothing has changed since the last fit."]


def test_a_sheet_without_addresses_keeps_its_columns_when_it_is_squeezed():
    xml = (
        b'<row r="1"><c><v>1</v></c><c/><c><v>3</v></c></row><row r="900"><c r="Z900"><v>4</v></c><c><v>5</v></c></row>'
    )
    assert scan.squeeze(xml)[1:] == ([1, 899, 900], [1, 2, 3, 25, 26, 27])

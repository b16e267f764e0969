"""Notes that were typed beside rows of Results stay with their rows."""

import shutil

import pytest

import kcsxl
from kcsxl.result.refresh.matching import match_rows
from tests.audit import assert_no_faults
from tests.edits import add_rows, set_cell, together
from tests.refresh.orders import DAY, HEADER, QUICK, fitted, orders, replace_rows, table_on, write_csv
from tests.refresh.test_formats import released
from tests.spreadsheets import SAVES_AS_SWEEP, Sheets, edit, recalculated, sweep

RESULTS = "SVM Results"
ROWS = orders(30)


@pytest.fixture(scope="module")
def first_result(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("orders"), folds=0)


@pytest.fixture
def result(first_result, tmp_path):
    return tmp_path / shutil.copy(first_result, tmp_path)


def typed(**cells):
    return together(*(set_cell(RESULTS, *cell) for cell in cells.items()))


def notes_by(path, key, column="Your note"):
    return {row[key]: row[column] for row in table_on(path, RESULTS) if row[column] is not None}


@SAVES_AS_SWEEP
def test_notes_follow_rows_that_are_added_sorted_corrected_and_deleted(result, save):
    work = typed(Q5="first", Q7="corrected", Q8="deleted", Q34=7, R4="Seen", R6=DAY, AZ34="far off")
    rows = [*orders(5, 30), *ROWS[:3:-1], [ROWS[2][0], 11.11, *ROWS[2][2:]], *ROWS[:2]]
    outcome = kcsxl.fit_workbook(save(edit(result, together(work, replace_rows(rows)))))
    assert any('"deleted" (row 5)' in note for note in outcome.as_json()["notes"])
    assert "deleted" in Sheets(outcome.backup).text(RESULTS)
    for _again in range(2):
        assert notes_by(result, "Order") == {"P-000": "first", "P-002": "corrected", "P-029": 7}
        assert notes_by(result, "Order", "Seen") == {"P-001": DAY}
        assert Sheets(result).book[RESULTS]["AZ10"].value == "far off"
        kcsxl.fit_workbook(result)
    assert_no_faults(result)


def test_notes_outlast_sorting_and_an_inserted_column_in_libreoffice(result, calc):
    calc.open(result)
    calc.type(f"{RESULTS}!Q5", [["first"], ["second"]])
    calc.sort(f"{RESULTS}!A5:Q34", 14)
    calc.insert_column(RESULTS, 3)
    calc.type(f"{RESULTS}!C4", [["Owner"], ["Aoki"]])
    calc.delete_rows("Data", 2, 1)
    calc.save(result)
    kcsxl.fit_workbook(result)
    narrowest = min(ROWS, key=lambda row: row[1])[0]
    assert (notes_by(result, "Order"), notes_by(result, "Order", "Owner")) == ({"P-001": "second"}, {narrowest: "Aoki"})
    assert Sheets(result).book[RESULTS].auto_filter.ref == "A4:R33"


def test_notes_outlast_inserted_rows_and_a_deleted_column_of_row_numbers(result):
    def rearrange(sheets):
        page = sheets.book[RESULTS]
        page.insert_rows(5)
        page.insert_rows(1, 2)
        page.delete_cols(1)

    kcsxl.fit_workbook(edit(result, together(typed(Q6="second"), rearrange, replace_rows(ROWS[::-1]))))
    assert notes_by(result, "Order") == {"P-001": "second"}


def test_a_formula_beside_a_row_follows_its_row_and_its_columns(result):
    work = typed(Q6="=O6*2", Q7="=O7/SUM(O$5:O$34)", Q3="=COUNT(Q5:Q34)")
    rows = [*orders(2, 30), *ROWS[::-1]]
    kcsxl.fit_workbook(edit(result, together(work, replace_rows(rows))), ignore="Width")
    page = recalculated(result, "ironcalc").book[RESULTS]
    expected = [2, ROWS[2][2] / sum(row[2] for row in rows), 2 * ROWS[1][2]]
    assert [page[cell].value for cell in ("Q3", "Q34", "Q35")] == pytest.approx(expected)


def test_a_formula_beside_a_row_stops_a_refresh_that_takes_its_column_away(result):
    with pytest.raises(kcsxl.OutputError, match="meant by SVM Results!Q6"):
        kcsxl.fit_workbook(edit(result, typed(Q6="=N6*2")), ignore="Width")


def test_notes_follow_rows_that_have_no_id_into_a_newer_csv_and_a_lost_one_is_backed_up(tmp_path):
    def fit(rows):
        source = write_csv(tmp_path / "orders.csv", [row[1:] for row in (HEADER, *rows)])
        return kcsxl.fit_workbook(source, **QUICK | {"folds": 0})

    path = edit(fit(ROWS).output, typed(Q5="first", Q6="second"))
    fit([*orders(4, 30), *ROWS[::-1]])
    assert notes_by(path, "Width") == {ROWS[0][1]: "first", ROWS[1][1]: "second"}
    outcome = fit(ROWS[1:])
    assert notes_by(path, "Width") == {ROWS[1][1]: "second"}
    assert "first" in Sheets(outcome.backup).text(RESULTS)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("1-classes", "K6"),
        ("2-forecast-ja", "P6"),
        *sweep(("2-classes", "R6"), ("1-units", "J6"), ("2-decisions", "Q6")),
    ],
)
def test_a_released_workbook_keeps_its_notes_and_nothing_else_is_taken_for_one(name, cell, tmp_path):
    def reverse(sheets):
        replace_rows(list(sheets.book["Data"].values)[:0:-1])(sheets)

    path = edit(released(name, tmp_path), together(typed(**{cell: "second"}), reverse))
    kcsxl.fit_workbook(path)
    page = Sheets(path).book[RESULTS]
    last = page[page.auto_filter.ref.partition(":")[2]]
    assert last.offset(-1).value == "second"
    assert page.cell(4, last.column - 1).value == kcsxl.load(path).features[-1]


def test_an_untouched_result_gains_no_columns(result):
    before = [cell.value for cell in Sheets(result).book[RESULTS][4]]
    kcsxl.fit_workbook(edit(result, add_rows(*orders(2, 30))))
    assert [cell.value for cell in Sheets(result).book[RESULTS][4]] == before


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param({"x": [5.0, 5.0, 7.0]}, {"x": [7.0, 5.0, 5.0, 5.0]}, {0: 1, 1: 2, 2: 0}, id="equal rows"),
        pytest.param(
            {"id": [1.0, 2.0, 3.0], "x": [5.5, 6.5, 7.5]},
            {"id": [1.0, 2.0], "x": [6.5, 7.5]},
            {1: 0, 2: 1},
            id="counted again",
        ),
        pytest.param(
            {"id": [1.0, 2.0], "x": [5.5, 6.5], "y": ["a", "b"]},
            {"id": [1.0, 2.0], "x": [8.5, 9.5], "y": ["c", "d"]},
            {},
            id="other rows under the same numbers",
        ),
        pytest.param(
            {"id": ["a", "b", "c"], "x": [1.5, 2.5, 3.5]},
            {"id": ["a", "b", "d"], "x": [1.5, 2.5, 3.5]},
            {0: 0, 1: 1},
            id="another ID with the same values",
        ),
        pytest.param(
            {"x": [1.5, 2.5, 3.5], "y": [10.0, 20.0, 30.0]},
            {"x": [3.5, 1.5, 2.5], "y": [3.0, 1.0, 2.0]},
            {0: 1, 1: 2, 2: 0},
            id="a converted column",
        ),
        pytest.param(
            {"x": [1.5, 2.5, 3.5], "y": ["a", "b", "a"]},
            {"x": [1.5, 2.5, 9.5], "y": ["a", "b", "a"]},
            {0: 0, 1: 1},
            id="too little in common",
        ),
    ],
)
def test_which_rows_are_the_same(old, new, expected):
    assert match_rows(old, new, ["id"], range(len(old["x"]))) == expected

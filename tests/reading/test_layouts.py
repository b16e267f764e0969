"""Tables that run sideways, workbooks of several tables, and test tables with no header."""

import numpy as np
import pytest

import kcsxl
from kcsxl.api.other_tables import read_score_sheet, read_test_table
from kcsxl.reading.sources.source import open_source
from tests.reading.readers import PART_HEADER, PARTS, read, read_sheet, rows_in
from tests.spreadsheets import write_book

TRIALS = [f"T{number}" for number in range(12)]
VERDICTS = ["OK", "NG", "NG", "OK", "OK", "NG"] * 2


def measured(count, cases=12):
    """Return named rows of numbers, each of its own size."""
    values = np.random.default_rng(0).uniform(1, 1.3, (count, cases)) * 3.0 ** (np.arange(count) % 6)[:, None]
    return [[f"Item {index}", *row] for index, row in enumerate(values.round(2).tolist())]


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ([["Trial", *TRIALS], *measured(4), ["Result", *VERDICTS]], {}),
        ([["試験", *TRIALS], *measured(30), ["判定", *["合格", "不合格"] * 6]], {}),
        ([["Result", *VERDICTS], *measured(5)], {}),
        ([["Trial", *TRIALS], ["Result", *VERDICTS], *measured(3)], {}),
        ([["Trial", *range(1, 13)], *measured(3), ["Result", *VERDICTS]], {}),
        ([["Trial", *TRIALS], *measured(4), ["Speed", 48, *"→" * 11]], {}),
        ([["Trial", "Unit", *TRIALS], *([name, "mm", *row] for name, *row in measured(3)), ["R", None, *VERDICTS]], {}),
        ([["Trial", *TRIALS], *measured(20)], {"target": "Item 3"}),
    ],
)
def test_a_sideways_table_gets_one_short_error(tmp_path, rows, options):
    with pytest.raises(kcsxl.InputError, match=r"A1:[A-Z]+\d+: the table seems to run sideways") as raised:
        read_sheet(tmp_path, rows, **options)
    assert "\n" not in str(raised.value)


def test_numbers_that_may_run_either_way_leave_the_choice_to_the_user(tmp_path):
    rows = [["Country", *range(2010, 2022)], *measured(8)]
    with pytest.raises(kcsxl.UnclearError, match="may run sideways") as raised:
        read_sheet(tmp_path, rows)
    assert len(read_sheet(tmp_path, rows, target=raised.value.choices[0].value).features) == 11


@pytest.mark.parametrize("units", [[], [["Unit", *["kg"] * 12]]])
@pytest.mark.parametrize("bad", [[*[1.5] * 11, "1.o"], ["n.d."] * 12])
def test_bad_cells_in_a_wide_table_are_named(tmp_path, units, bad):
    with pytest.raises(kcsxl.InputError, match="is not a number"):
        read_sheet(tmp_path, [["Name", *TRIALS], *units, *measured(4), ["Odd", *bad], *measured(8)[4:]], target="M")


def experiment(name, count):
    values = np.random.default_rng(count).normal(size=(count, 3)).round(2).tolist()
    return [[f"{name} heat", f"{name} time", f"{name} wear"], *values]


@pytest.mark.parametrize("sizes", [(8, 12, 200, 90), (4, 100, 100), (20,) * 12])
def test_a_question_offers_every_table(tmp_path, sizes):
    path = write_book(tmp_path / "book.xlsx", {f"S{n}": experiment(f"S{n}", size) for n, size in enumerate(sizes)})
    with pytest.raises(kcsxl.UnclearError, match=f"holds {len(sizes)} tables") as raised:
        read(path)
    offered = [read(path, **{choice.option: choice.value}, target="C") for choice in raised.value.choices]
    assert sorted(len(table.rows) for table in offered) == sorted(sizes)
    assert len(offered[0].rows) == max(sizes)


def test_a_small_table_under_a_large_one_is_offered_by_its_range(tmp_path):
    sheets = {"One": [*experiment("a", 90), [], *experiment("b", 5)], "Two": experiment("c", 80)}
    with pytest.raises(kcsxl.UnclearError) as raised:
        read(write_book(tmp_path / "book.xlsx", sheets))
    assert [choice.value for choice in raised.value.choices] == ["One", "Two", "'One'!A93:C98"]


def test_the_name_of_a_sheet_does_not_hide_the_largest_table(tmp_path):
    path = write_book(tmp_path / "book.xlsx", {"Info": experiment("a", 200), "Codes": experiment("b", 10)})
    assert len(read(path, target="C").rows) == 200


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 3, 1, 2), (3, 2, 1)])
@pytest.mark.parametrize("margin", [[], [None, None]])
def test_rows_with_no_header_are_laid_out_as_the_training_table_is(tmp_path, order, margin):
    def laid_out(rows, columns=order):
        return [[row[column] for column in columns] for row in rows]

    sheets = {
        "Train": laid_out([PART_HEADER, *PARTS]),
        "Test": [[*margin, *row] for row in laid_out(PARTS[:3])],
        "Blank labels": laid_out([[*row[:3], None] for row in PARTS[:3]]),
        "No labels": laid_out(PARTS[:3], [column for column in order if column != 3]),
    }
    path = write_book(tmp_path / "book.xlsx", sheets)
    table = read(path, sheet="Train", test_sheet="Test")
    assert rows_in(read_test_table(open_source(path), table)) == rows_in(table)[:3]
    for sheet in ("Test", "Blank labels", "No labels"):
        new = read_score_sheet(open_source(path), read(path, sheet="Train", score_sheet=sheet))
        assert [column.cells() for column in new.features] == [column.cells()[:3] for column in table.features]


def test_rows_with_no_header_and_another_layout_are_refused(tmp_path):
    path = write_book(tmp_path / "book.xlsx", {"Train": [PART_HEADER, *PARTS], "Test": [[*row, 1] for row in PARTS]})
    with pytest.raises(kcsxl.InputError, match="has 5 columns, but the model needs 3"):
        read_test_table(open_source(path), read(path, sheet="Train", test_sheet="Test"))


def test_the_layouts_of_the_corpus(corpus):
    sheets = corpus / "cases/sheets"
    with pytest.raises(kcsxl.InputError, match="A1:V17: the table seems to run sideways"):
        read(sheets / "sideways.xlsx")
    with pytest.raises(kcsxl.UnclearError, match="holds 4 tables"):
        read(sheets / "small_sheets_hidden.xlsx")
    table = read(sheets / "test_no_header.xlsx", sheet="TRAIN", test_sheet="TEST", target="Category")
    test = read_test_table(open_source(sheets / "test_no_header.xlsx"), table)
    assert (len(test.rows), rows_in(test)[0]) == (20, [1.85, 0.08, 0.83, "oak"])

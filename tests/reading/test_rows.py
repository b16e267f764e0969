"""Which rows are data."""

import numpy as np
import pytest

import kcsxl
from kcsxl.reading.exclusions import Exclusion
from tests.reading.readers import PART_HEADER, PARTS, SIZES, read_new, read_sheet, with_column
from tests.spreadsheets import edit, write_book
from tests.tables import DELIVERY, HEADER


def summary(function, rows=PARTS):
    return [round(float(value), 2) for value in function([row[1:] for row in rows], axis=0)]


def test_every_row_is_accounted_for(tmp_path):
    rows = [HEADER, *DELIVERY[:7], [1, 1, None], [None, None, "yes"], *DELIVERY[7:], ["合計", 3, None]]
    path = edit(
        write_book(tmp_path / "book.xlsx", rows), lambda s: setattr(s.book.active.row_dimensions[3], "hidden", True)
    )
    report = kcsxl.fit_workbook(path, textbook=True).as_json()
    assert report["rows"] == [*range(2, 9), *range(11, 19)]
    assert [entry["row"] for entry in report["skipped"]] == [9, 10, 19]
    assert any("1 hidden or filtered row" in note for note in report["notes"])


@pytest.mark.parametrize(
    ("rows", "totals"),
    [
        ([*PARTS[:6], ["Subtotal", 20, 200, 3], *PARTS[6:], ["Subtotal", 21, 210, 3]], [8, 15]),
        ([*PARTS[:2], ["小計", 20, 200, 3], *PARTS[2:], ["小計", 21, 210, 3], ["合計", 41, 410, 6]], [4, 15, 16]),
        ([*PARTS[:3], ["East total", *summary(np.sum, PARTS[:3])], *PARTS[3:]], [5]),
        ([*PARTS[:3], ["Total", *summary(np.sum, PARTS[:3])], *PARTS[3:], ["Total", *summary(np.sum)]], [5, 15]),
        ([*PARTS, ["Max", 9, 90, 1], ["Min", 1, 10, 0]], [14, 15]),
        ([*PARTS, [None, *summary(np.sum)], [None, *summary(np.mean)]], [14, 15]),
        ([*PARTS[:4], ["Max", None, 20, 1], *PARTS[4:], ["Total Oil", 3, 30, 0]], []),
        ([*PARTS, ["Max", 3, 30, 0]], []),
    ],
)
def test_totals_are_told_from_rows_with_such_names(tmp_path, rows, totals):
    table = read_sheet(tmp_path, [PART_HEADER, *rows])
    assert table.skipped == dict.fromkeys(totals, Exclusion.TOTAL)
    assert len(table.rows) == len(rows) - len(totals)


@pytest.mark.parametrize(
    ("ending", "totals"), [([summary(np.sum)], [14]), ([[], [], [4.1, 44, 0.47]], [16]), ([[], [4.1, 44, 1]], [])]
)
def test_a_full_row_of_sums_or_means_needs_no_caption(tmp_path, ending, totals):
    assert list(read_sheet(tmp_path, [row[1:] for row in (PART_HEADER, *PARTS)] + ending).skipped) == totals


def test_a_category_may_be_called_total_or_average(tmp_path):
    assert not read_sheet(tmp_path, with_column("Damage", ["Total", "Slight", "Average"] * 4)).skipped
    assert not read_new(tmp_path, "Fit,Load\nGood,1\nPoor,2\nAverage,3\n", [("Fit", "category"), SIZES[1]]).skipped


@pytest.mark.parametrize(
    ("last", "skipped"), [("Average,9", {}), ("Total,7", {}), ("Average,3", {5: Exclusion.TOTAL}), ("Poor,", {})]
)
def test_only_the_figures_make_a_total_of_a_category_to_predict(tmp_path, last, skipped):
    text = f"Fit,Load\nGood,1\nPoor,2.5\nFair,5.4\n{last}\n"
    assert read_new(tmp_path, text, [("Fit", "category"), SIZES[1]]).skipped == skipped


def test_every_named_row_to_predict_is_kept(tmp_path):
    table = read_new(tmp_path, "Name,Load,Width\nAl,80,3\nMax,20,\nBo,,\nCy,50,5\nTotal Oil,30,4\n\nMeasured in May\n")
    assert (table.raw("Name"), table.skipped) == (["Al", "Max", "Bo", "Cy", "Total Oil"], {8: Exclusion.NOTE})


def test_a_name_that_ends_like_a_total_is_one_only_if_it_adds_up(tmp_path):
    def block(rows, name):
        return [*rows, [name, sum(row[1] for row in rows), sum(row[2] for row in rows), None]]

    meter = ["温度計", 2.5, 30.5, 1]
    rows = [PART_HEADER, *block([*PARTS[:3], meter, *PARTS[4:6]], "東京計"), *block(PARTS[6:], "大阪 計"), meter]
    assert read_sheet(tmp_path, rows).rows.tolist() == [*range(2, 8), *range(9, 15), 16]

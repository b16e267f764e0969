"""STALE is shown when something that matters has changed, and only then."""

import datetime
import shutil

import ironcalc
import numpy as np
import pytest

import kcsxl
from tests.edits import set_cell, set_named, set_option, sort_rows
from tests.spreadsheets import (
    ENGINES,
    ENGINES_AS_SWEEP,
    Sheets,
    edit,
    recalculated,
    write_book,
)
from tests.tables import DELIVERY, HEADER, mixed


def fitted(tmp_path, rows, **options):
    return kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), **options)


@ENGINES_AS_SWEEP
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
        (set_cell("SVM Results", "N6", 1), "a fitted cell"),
    ],
)
def test_a_change_makes_the_sheets_say_stale(once, delivery_result, change, cause, engine):
    sheets = recalculated(once(lambda: edit(delivery_result(textbook=True), change)), engine)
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


@ENGINES_AS_SWEEP
def test_cells_around_the_table_may_refer_to_the_status_without_making_it_stale(tmp_path, engine):
    def refer(sheets):
        for address in ("E2", "A19", "B30", "C18"):
            sheets.book["Data"][address] = "=svm_status"

    path = fitted(tmp_path, [HEADER, *DELIVERY, [], [None, None, "A note"]], textbook=True).output
    sheets = recalculated(edit(path, refer), engine)
    assert sheets["svm_status"] == [sheets.book["Data"]["C18"].value] == ["The fit is up to date."]


def status(path, engine):
    return recalculated(path, engine)["svm_status"][0]


def with_column(name, cells):
    return [[name, *HEADER], *([cell, *row] for cell, row in zip(cells, DELIVERY, strict=True))]


@ENGINES_AS_SWEEP
@pytest.mark.parametrize("copied", [True, False], ids=["small table", "large table"])
@pytest.mark.parametrize(
    ("cells", "change"),
    [
        ([None, *range(20, 34)], set_cell("Data", "A2", 0)),
        ([None, *range(20, 34)], set_cell("Data", "A2", False)),
        ([0, *range(20, 34)], set_cell("Data", "A2", None)),
        ([1e15, *np.arange(14) + 0.5], set_cell("Data", "A3", 0.51)),
        ([datetime.datetime(2024, 1, 1 + n % 5, n) for n in range(15)], set_cell("Data", "A2", 45292 + 1 / 86400)),
        ([3] * 15, set_cell("Data", "A2", 4)),
        (np.arange(15) + 0.5, set_cell("Data", "E1", "Load")),
    ],
    ids=["blank to 0", "blank to FALSE", "0 to blank", "beside a huge value", "a second", "not constant", "new column"],
)
def test_small_changes_are_seen(once, tmp_path, monkeypatch, copied, cells, change, engine):
    monkeypatch.setattr("kcsxl.result.staleness._MOST_COPIED", 1000 if copied else 0)
    path = once(lambda: fitted(tmp_path, with_column("Size", cells)).output)
    changed = once(lambda: edit(shutil.copy(path, tmp_path / "changed.xlsx"), change))
    assert status(path, engine) == "The fit is up to date."
    assert status(changed, engine).startswith("STALE: the data")


@ENGINES
def test_a_changed_setting_is_seen(delivery_result, engine):
    path = edit(delivery_result(), set_option("C", 3))
    assert status(path, engine).startswith("STALE: a setting")
    assert status(kcsxl.fit_workbook(path).output, engine) == "The fit is up to date."


@ENGINES_AS_SWEEP
@pytest.mark.parametrize("copied", [True, False], ids=["small table", "large table"])
@pytest.mark.parametrize(("start", "shown"), [(0, "h:mm:ss"), (1, "h:mm"), (2, "[h]:mm"), (45000, "yyyy-mm-dd h:mm")])
def test_times_and_durations_are_no_change(once, tmp_path, monkeypatch, copied, start, shown, engine):
    def show(sheets):
        for (cell,) in sheets.book["Data"]["A2:A16"]:
            cell.number_format = shown

    monkeypatch.setattr("kcsxl.result.staleness._MOST_COPIED", 1000 if copied else 0)
    path = edit(write_book(tmp_path / "b.xlsx", with_column("Taken", start + np.arange(1, 16) / 17)), show)
    outcome = once(lambda: kcsxl.fit_workbook(path, time="none"))
    assert (outcome.model.features[0], status(outcome.output, engine)) == ("Taken", "The fit is up to date.")


@ENGINES_AS_SWEEP
def test_sorted_results_are_no_change_but_a_changed_label_in_them_is(tmp_path, engine):
    path = edit(fitted(tmp_path, mixed(18)).output, sort_rows)
    assert status(path, engine) == "The fit is up to date."
    assert status(edit(path, set_cell("SVM Results", "C5", "buy")), engine).startswith("STALE: a fitted cell")


def test_manual_calculation_is_pointed_out(delivery):
    outcome = kcsxl.fit_workbook(edit(delivery, lambda sheets: setattr(sheets.book.calculation, "calcMode", "manual")))
    assert any("calculates manually" in note for note in outcome.as_json()["notes"])
    assert all("Press F9" in Sheets(outcome.output).text(f"SVM {title}") for title in ("Summary", "Predict"))

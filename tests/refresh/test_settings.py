"""A refresh fits the same problem."""

import pytest

import kcsxl
from kcsxl.settings import Origin
from tests.cases import CASES, assert_close
from tests.edits import add_column, add_rows, copy_used, set_option
from tests.spreadsheets import (
    SAVES,
    SAVES_AS_SWEEP,
    Sheets,
    edit,
    libreoffice,
    sweep,
    write_book,
)
from tests.tables import DELIVERY, HEADER, mixed, rings


def test_a_refresh_searches_again_for_what_was_auto_and_drops_what_no_longer_applies(tmp_path):
    path = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", mixed(40)), gamma=7).output
    again = kcsxl.fit_workbook(path).model
    assert (again.used.gamma, *map(again.fit.settings.origin, ("gamma", "beta"))) == (7, Origin.USER, Origin.LEARNED)
    assert kcsxl.fit_workbook(path, kernel="rbf", folds=0).model.kernel.name == "rbf"
    assert "Not used" in Sheets(path).text("SVM Decisions")


def test_a_given_range_grows_with_its_table_but_not_over_rows_that_it_left_out(delivery):
    whole = kcsxl.fit_workbook(delivery, range="A1:C16", folds=0).output
    assert len(kcsxl.fit_workbook(edit(whole, add_rows([1, 1, "yes"]))).model.lambdas) == 16
    part = kcsxl.fit_workbook(delivery, delivery.with_name("part.xlsx"), range="A1:C10").output
    assert len(kcsxl.fit_workbook(part).model.lambdas) == 9


TWO_TARGETS = [["a", "b", "Colour", "Shape"], *([*row[:2], "rg"[row[0] > 0], row[2]] for row in DELIVERY)]


def test_a_column_given_by_letter_is_stored_by_name(tmp_path):
    path = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", TWO_TARGETS), target="C", ignore="D").output
    report = kcsxl.fit_workbook(edit(path, add_column("Load", lambda row: row % 4 + 0.5, at=1))).as_json()
    assert (report["target"], report["features"]) == ("Colour", ["a", "b"])


@pytest.mark.parametrize(
    ("rows", "change", "message"),
    [
        (TWO_TARGETS, lambda sheets: sheets.book["Data"].delete_cols(3), 'no longer has the column "Colour"'),
        (TWO_TARGETS[1:], lambda sheets: sheets.book["Data"].insert_cols(1), "no header, and its columns have changed"),
    ],
)
def test_a_target_that_cannot_be_followed_is_asked_for(tmp_path, rows, change, message):
    path = edit(kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", rows), target="C").output, change)
    with pytest.raises(kcsxl.InputError, match=f"{message}.*--target"):
        kcsxl.fit_workbook(path)


@pytest.mark.parametrize("in_the_sheet", [False, True])
def test_a_new_target_drops_what_was_said_of_the_old_one(tmp_path, in_the_sheet):
    options = {"target": "Shape", "positive": "no", "class_weight": "no=2", "features": "a,b,Colour", "C": 3}
    path = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", TWO_TARGETS), **options).output
    if in_the_sheet:
        outcome = kcsxl.fit_workbook(edit(path, set_option("target", "Colour")))
    else:
        outcome = kcsxl.fit_workbook(path, target="C")
    assert (outcome.model.classes, outcome.model.used.C, outcome.model.features) == (("g", "r"), 3, ["a", "b"])
    assert 'The model now predicts "Colour", not "Shape".' in outcome.as_json()["changes"]


def test_units_outlast_refreshes_of_a_text_files_result(tmp_path):
    (tmp_path / "kg.csv").write_text("Load,Class\n" + "".join(f"{kg} kg,{kg > 50}\n" for kg in range(10, 100, 7)))
    (tmp_path / "new.csv").write_text("Load\n3 lb\n")
    path = kcsxl.fit_workbook(tmp_path / "kg.csv").output
    for _ in range(2):
        with pytest.raises(kcsxl.InputError, match='learned it in "kg"'):
            kcsxl.predict_file(kcsxl.fit_workbook(path).output, tmp_path / "new.csv")


@pytest.mark.parametrize("kind", ["xlsx", "ods"])
def test_the_test_sheet_is_kept(tmp_path, kind):
    source = write_book(tmp_path / "b.xlsx", {"Train": mixed(18), "Later": mixed(25, seed=1)})
    first = kcsxl.fit_workbook(source if kind == "xlsx" else libreoffice(source, kind), test_sheet="Later").as_json()
    again = kcsxl.fit_workbook(first["output"]).as_json()
    assert (again["test"]["rows"], again["test"], again["sheet"]) == (25, first["test"], "Train")


def test_a_test_file_is_kept_for_as_long_as_it_is_there(delivery, tmp_path):
    test = write_book(tmp_path / "later.xlsx", [HEADER, *DELIVERY[:9]])
    (tmp_path / "out").mkdir()
    path = kcsxl.fit_workbook(delivery, tmp_path / "out/result.xlsx", test=test).output
    assert kcsxl.fit_workbook(path).as_json()["test"]["rows"] == 9
    test.unlink()
    assert any("was not found" in note for note in kcsxl.fit_workbook(path).as_json()["notes"])


@pytest.mark.parametrize("deleted", ["SVM Summary", "SVM Workings"])
def test_the_settings_outlast_a_deleted_sheet(tmp_path, deleted):
    options = {"target": "Colour", "ignore": "Shape", "kernel": "rbf", "C": 3, "positive": "g"}
    first = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", TWO_TARGETS), **options)
    again = kcsxl.fit_workbook(edit(first.output, lambda sheets: sheets.book.remove(sheets.book[deleted])))
    assert (again.model.used, again.model.w0) == (first.model.used, first.model.w0)


@SAVES_AS_SWEEP
@pytest.mark.parametrize("kernel", [None, *sweep("wendland", "poly")])
@pytest.mark.parametrize("copied", [(), ("beta", "gamma", "degree", "coef0", "C")], ids=["all", "the numbers"])
def test_copying_used_into_setting_gives_the_same_model(tmp_path, save, kernel, copied):
    x, t = rings(40)
    rows = [["Width", "Load", "Class"], ["mm", "kg", None], *zip(*(x * [1, 900]).T.tolist(), t.tolist(), strict=True)]
    first = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", rows), kernel=kernel)
    again = kcsxl.fit_workbook(save(edit(first.output, copy_used(*copied))))
    assert again.model.features == ["Width (mm)", "Load (kg)"]
    assert again.model.lambdas == pytest.approx(first.model.lambdas, abs=1e-7)


def test_the_command_line_beats_what_is_stored(cli, delivery):
    cli("fit", delivery, "--kernel", "rbf", "--beta", 2, "-C", 3, "--scale", "minmax")
    assert cli("fit", "delivery.svm.xlsx", "-C", "auto", "--json")["options"]["C"] == 10
    report = cli("fit", "delivery.svm.xlsx", "--textbook", "--json")
    assert_close(report["lambdas"], CASES["delivery_poly"]["expect"]["lambdas"])
    assert "kernel rbf → poly" in report["changes"][0]
    assert cli("fit", "delivery.svm.xlsx", "--json")["changes"] == ["Nothing has changed since the last fit."]
    assert cli("fit", "delivery.svm.xlsx", "--no-textbook", "--json")["kernel"]["name"] == "kcs"


@SAVES
def test_auto_and_commas_are_ordinary_in_names(tmp_path, save):
    header = ["Width, mm", "幅、高さ", 'a "b"', "Width", "auto"]
    rows = [header, *([x, y, x * y, x + y, "auto" if label == "no" else "manual"] for x, y, label in DELIVERY)]
    options = {"target": "auto", "positive": "auto", "features": 'Width, mm,幅、高さ,a "b"'}
    path = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", rows), **options).output
    report = kcsxl.fit_workbook(save(edit(path, copy_used()))).as_json()
    assert (report["target"], report["positive"], report["features"]) == ("auto", "auto", header[:3])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("kernel", "poly", "B28: beta does not apply to kernel poly"),
        ("C", "lots", 'B33: C cannot be "lots"'),
        ("ignore", "Nothing", 'B44: .* no column "Nothing"'),
    ],
)
def test_a_wrong_setting_is_placed(delivery, name, value, message):
    path = edit(kcsxl.fit_workbook(delivery, beta=0.01).output, set_option(name, value))
    with pytest.raises(kcsxl.InputError, match=f'Sheet "SVM Summary", {message}'):
        kcsxl.fit_workbook(path)


def test_a_model_without_data_cannot_be_refreshed(delivery):
    with pytest.raises(kcsxl.InputError, match="a model but no data"):
        kcsxl.fit_workbook(kcsxl.fit_workbook(delivery, model_only=True).output)


def test_catch_stays_with_its_class_when_the_other_becomes_the_rarer(tmp_path):
    rows = mixed(40)
    first = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), catch=0.9)
    focus = first.as_json()["validation"]["focus"]
    more = [[f"N-{n}", *row[1:]] for n, row in enumerate(mixed(8, seed=1)[1:]) if row[-1] == focus]
    edit(first.output, add_rows(*more))
    assert kcsxl.fit_workbook(first.output).as_json()["validation"]["focus"] == focus


def test_the_share_to_catch_outlasts_a_new_target(tmp_path):
    first = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", mixed()), catch=0.9, kernel="linear", C=1)
    held = kcsxl.fit_workbook(first.output, target="Member").as_json()["validation"]
    assert held["recall"][held["focus"]] >= 0.9


def test_a_japanese_workbook_is_reported_on_in_one_language(tmp_path):
    first = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", mixed()), kernel="linear", C=1, folds=0, lang="ja")
    edit(first.output, add_rows(["N-1", *mixed(1, seed=1)[1][1:]]))
    assert "The model now learns from 61 rows, not 60." in kcsxl.fit_workbook(first.output).as_json()["changes"]

"""A refresh keeps the inputs, their roles and the class to catch, and reports only what has changed."""

import datetime
import shutil

import pandas as pd
import pytest

import kcsxl
from tests.edits import add_column, add_rows, set_cell, set_named, set_option, together, type_cases
from tests.refresh.orders import (
    DAY,
    HEADER,
    INPUTS,
    fitted,
    orders,
    replace_rows,
    set_role,
    settings_of,
    table_on,
)
from tests.refresh.test_formats import released
from tests.spreadsheets import SAVES_AS_SWEEP, Sheets, edit, parts, recalculated, sweep, write_book

CASE = [12.1, 70, "B"]
HUMIDITY = add_column("Humidity", lambda row: row * 7 % 11 + 0.5, at=2)


@pytest.fixture(scope="module")
def first_result(tmp_path_factory):
    return edit(fitted(tmp_path_factory.mktemp("orders")), type_cases([CASE]))


@pytest.fixture
def result(first_result, tmp_path):
    return tmp_path / shutil.copy(first_result, tmp_path)


def refreshed(path, change=None, **options):
    return kcsxl.fit_workbook(edit(path, change) if change else path, **options).as_json()


def test_a_new_column_is_offered_once_and_used_when_it_is_asked_for(result):
    report = refreshed(result, together(HUMIDITY, add_column("Ticket", lambda row: f"T{row}")))
    assert (report["features"], report["left_out"]["Ticket"]) == (INPUTS, "an identifier")
    (offer,) = report["changes"]
    assert offer.startswith('New in the table, and not used: "Humidity".')
    assert '--features "Width,Load,Line,Humidity"' in offer
    assert refreshed(result)["changes"] == ["Nothing has changed since the last fit."]

    assert refreshed(result, set_role("Humidity", "feature"))["features"] == ["Humidity", *INPUTS]
    assert refreshed(result)["features"] == ["Humidity", *INPUTS]
    assert {settings_of(result)[name] for name in ("features", "numbers", "categories", "time", "focus")} == {"auto"}


def test_a_bad_cell_in_a_new_column_stops_nothing(result):
    report = refreshed(result, add_column("Humidity", lambda row: "#DIV/0!" if row == 5 else row / 7))
    assert report["features"] == INPUTS


def test_a_column_that_starts_to_vary_is_offered_and_one_that_stops_stays(result):
    rows = [[*row[:3], "B", ["Leeds", "York"][number % 2], row[5]] for number, row in enumerate(orders(30))]
    report = refreshed(result, replace_rows(rows))
    assert (report["features"], Sheets(result)["svm_predict_in"][:3]) == (INPUTS, CASE)
    assert any(change.startswith('The model could also learn from "Plant".') for change in report["changes"])


def test_the_user_can_still_change_the_inputs(result):
    assert refreshed(result, HUMIDITY, ignore="Load")["features"] == ["Width", "Line"]
    assert refreshed(result, set_option("ignore", "auto"))["features"] == INPUTS
    assert refreshed(result, features="")["features"] == ["Humidity", *INPUTS]


def test_a_deleted_column_is_reported_and_forgotten_by_the_settings(result):
    refreshed(result, ignore="Plant")
    report = refreshed(result, lambda sheets: sheets.book["Data"].delete_cols(4, 2))
    assert (report["features"], report["changes"][0]) == (INPUTS[:2], 'The model no longer learns from "Line".')


def test_a_column_keeps_its_kind(tmp_path):
    rows = [[*row[:3], [1, 2, "3+"][number % 3], *row[4:]] for number, row in enumerate(orders(30))]
    more = [[*row[:3], number + 4, *row[4:]] for number, row in enumerate(orders(20, 30))]
    model = kcsxl.fit_workbook(edit(fitted(tmp_path, rows, folds=0), add_rows(*more))).model
    assert [column.kind for column in model.frozen.encoding.inputs] == ["number", "number", "category"]


def test_the_task_stays_when_the_target_gains_values(tmp_path):
    rows = [[*row[:5], number % 3] for number, row in enumerate(orders(30))]
    more = [[*row[:5], 10 + 3 * number] for number, row in enumerate(orders(10, 30))]
    assert refreshed(fitted(tmp_path, rows, folds=0), add_rows(*more))["task"] == "classify"


def test_the_task_changes_when_measurements_replace_the_labels(result):
    assert refreshed(result, replace_rows([[*row[:5], row[1] * row[2]] for row in orders(30)]))["task"] == "regress"


def test_a_target_is_found_among_the_inputs_of_a_search_for_outliers(tmp_path):
    path = fitted(tmp_path, task="outliers", target=None, C=None, folds=None)
    report = refreshed(path, task="classify", folds=0)
    assert (report["target"], report["features"]) == ("Result", INPUTS)


def test_the_class_to_catch_stays_until_the_user_changes_it(result):
    report = refreshed(result, add_rows(*orders(20, 30, faulty=1)))
    assert (report["classes"], report["validation"]["focus"]) == ({"NG": 29, "OK": 21}, "NG")
    assert refreshed(result)["validation"]["focus"] == "NG"
    assert "Changed since the last fit: focus NG → OK." in refreshed(result, focus="")["changes"]


def dated(rows, first=0):
    return [[DAY + datetime.timedelta(days=first + number), *row[1:]] for number, row in enumerate(rows)]


def test_a_time_that_is_an_input_stays_one(tmp_path):
    rows = [[*row[:5], 3.0 * number + row[1]] for number, row in enumerate(dated(orders(40)))]
    path = fitted(tmp_path, rows, ["Date", *HEADER[1:]], beta=None, kernel="linear")
    assert kcsxl.load(path).features == ["Date", *INPUTS]
    report = refreshed(path, replace_rows([[*row[:5], row[1]] for row in rows]))
    assert report["features"] == ["Date", *INPUTS]
    assert refreshed(path, time_as="none")["features"] == INPUTS


def test_a_time_that_is_no_input_stays_out_and_stays_the_time(tmp_path):
    rows = [[*row[:5], row[1]] for row in dated(orders(40))]
    path = fitted(tmp_path, rows, ["When", *HEADER[1:]], beta=None, kernel="linear")
    assert kcsxl.load(path).features == INPUTS
    trending = [[*row[:5], 3.0 * number + row[1]] for number, row in enumerate(rows)]
    outcome = kcsxl.fit_workbook(edit(path, replace_rows(sorted(trending, key=lambda row: row[2]))))
    assert (outcome.model.features, outcome.model.fit.data.time) == (INPUTS, "When")
    assert refreshed(path, time_as="trend")["features"] == ["When", *INPUTS]


@SAVES_AS_SWEEP
def test_renamed_headers_keep_their_roles_their_cases_and_the_references_to_them(tmp_path, save):
    header = [*HEADER[:4], "Weight", HEADER[5]]
    rows = [[*row[:4], 1 + number % 2, row[5]] for number, row in enumerate(orders(30))]
    path = fitted(tmp_path, rows, header, weights="Weight", ignore="Load", categories="Line")
    uses = set_cell("Mine", "A1", "='SVM Results'!N5"), set_cell("Mine", "A2", "='SVM What if'!C13")
    edit(path, together(type_cases([[12.1, "B"]]), set_named("svm_whatif_in", 11.5), *uses))
    before = recalculated(path, "ironcalc")["svm_predict_f"][0]
    japanese = ["注文", "幅", "荷重", "ライン", "重み", "判定"]
    save(edit(path, together(*(set_cell("Data", f"{at}1", name) for at, name in zip("ABCDEF", japanese, strict=True)))))

    report, sheets, settings = refreshed(path), recalculated(path, "ironcalc"), settings_of(path)
    assert (report["target"], report["features"]) == ("判定", ["幅", "ライン"])
    assert [settings[name] for name in ("weights", "ignore", "categories")] == ["重み", "荷重", "ライン"]
    assert (sheets["svm_predict_f"][0], sheets["svm_whatif_in"][0]) == (pytest.approx(before), 11.5)
    assert len(report["changes"]) == 1
    assert "Width → 幅" in report["changes"][0]


def test_a_header_is_followed_when_its_column_moves_and_the_rows_change_too(result):
    rows = [[row[0], row[2], row[1], *row[3:]] for row in orders(30)[:3:-1] + orders(9, 30)]
    work = together(replace_rows(rows), set_cell("Data", "B1", "Force"), set_cell("Data", "C1", "Breadth"))
    assert 'The column "Width" is now headed "Breadth".' in refreshed(result, work)["changes"]
    case = table_on(result, "SVM Predict")[0]
    assert [case[name] for name in ("Breadth", "Force", "Line")] == CASE


def test_another_column_in_the_same_place_is_no_renaming(result):
    other = add_column("Speed", lambda row: 50 + row * 7 % 40, at=3)
    report = refreshed(result, together(lambda sheets: sheets.book["Data"].delete_cols(3), other))
    assert report["features"] == ["Width", "Line"]
    assert table_on(result, "SVM Predict")[0]["Load"] == 70


@pytest.mark.parametrize("name", ["1-classes", "2-classes", *sweep("1-regression")])
def test_a_released_workbook_follows_a_renaming_and_offers_a_new_column(name, tmp_path):
    path = released(name, tmp_path)
    case = Sheets(path)["svm_predict_in"][:4]
    report = refreshed(path, together(set_cell("Data", "B1", "Outlay"), add_column("Age", lambda row: row % 7 + 0.5)))
    assert (report["features"], report["left_out"]["Customer ID"]) == (
        ["Outlay", "Joined", "Region", "Member"],
        "an identifier",
    )
    assert Sheets(path)["svm_predict_in"][:4] == case
    assert [change[:16] for change in report["changes"]] == ['The column "Spen', "New in the table"]


def test_sorting_is_no_change_and_a_correction_is_one(result):
    assert refreshed(result, replace_rows(orders(30)[::-1]))["changes"] == ["Nothing has changed since the last fit."]
    assert "Values in the table have changed" in refreshed(result, set_cell("Data", "D2", "A"))["changes"][0]


def test_added_rows_are_reported_once_and_tuned_numbers_not_at_all(tmp_path):
    changes = refreshed(fitted(tmp_path, beta=None, C=None), add_rows(*orders(12, 30)))["changes"]
    assert [change for change in changes if "Held-out" not in change] == ["The model now learns from 42 rows, not 30."]


@pytest.mark.parametrize(("rows_a_day", "has_a_range"), [(1, True), (4, False)])
def test_a_range_is_drawn_over_time_only_around_single_rows(tmp_path, rows_a_day, has_a_range):
    days = [number // rows_a_day for number in range(48)]
    rows = [
        [DAY + datetime.timedelta(day), row[1], 3.0 * day + row[1]] for day, row in zip(days, orders(48), strict=True)
    ]
    path = fitted(tmp_path, rows, ["Date", "Width", "Sales"], beta=None, kernel="linear", time="Date", time_as="trend")
    (chart,) = (data for name, data in parts(path).items() if "charts/" in name and b">Forecast<" in data)
    assert (b"90% range" in chart, b"Actual, mean" in chart) == (has_a_range, not has_a_range)


@pytest.fixture
def answers(corpus):
    return corpus / "cases/answers"


def test_another_target_is_not_compared_with_the_last_and_single_runs_are_not_drawn_over_time(answers, tmp_path):
    path = kcsxl.fit_workbook(answers / "responses.csv", tmp_path / "responses.xlsx", target="Strength").output
    charts = b"".join(data for name, data in parts(path).items() if "charts/" in name)
    assert b">Forecast<" not in charts
    changes = refreshed(path, target="Cost")["changes"]
    assert changes[0] == 'The model now predicts "Cost", not "Strength".'
    assert not [change for change in changes if "Values" in change or "RMSE" in change or "→" in change]


@pytest.mark.parametrize("options", [{"kernel": "rbf", "C": 3, "folds": 2}, *sweep({})])
def test_weekly_rows_change_neither_the_inputs_nor_the_class_to_catch(answers, tmp_path, options):
    weeks = [pd.read_csv(answers / f"weekly_{week}.csv", parse_dates=["Date"]) for week in range(4)]
    source = write_book(tmp_path / "weekly.xlsx", [list(weeks[0]), *weeks[0].values.tolist()])
    first = kcsxl.fit_workbook(source, **options)
    path = edit(first.output, together(type_cases([[52.5, -1.8]]), set_cell("Mine", "A1", "=svm_caught")))
    for week in weeks[1:]:
        report = refreshed(path, add_rows(*week.values.tolist()))
        assert report["features"] == ["Latitude", "Longitude"]
        assert report["validation"]["focus"] == first.as_json()["validation"]["focus"]
    assert Sheets(path)["svm_predict_class"][0] in ("yes", "no")


def test_a_column_headed_none_does_not_become_the_time(tmp_path):
    rows = [[n * 37 % 41 + 0.5, n * 7 % 11, n * 7 % 11 * 2.5 + n % 3] for n in range(40)]
    first = kcsxl.fit_workbook(write_book(tmp_path / "t.xlsx", [["none", "x", "y"], *rows]), target="y")
    assert kcsxl.fit_workbook(first.output).as_json()["validation"]["scheme"] == "random"

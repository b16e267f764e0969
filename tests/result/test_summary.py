"""The printed page of the Summary, and the settings below it."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import kcsxl
from kcsxl.result import words
from tests.audit import assert_no_faults
from tests.cases import CASES
from tests.edits import add_rows, set_cell, set_option
from tests.jobs.tables import as_rows, experiments
from tests.spreadsheets import Sheets, edit, recalculated, write_book
from tests.tables import mixed


def summary_of(outcome):
    return openpyxl.load_workbook(outcome.output, data_only=True)["SVM Summary"]


def large_figures(sheet):
    """Each one's value, detail and baseline, by its name."""
    return {name: rest for name, *rest in sheet.iter_cols(min_row=7, max_row=10, max_col=4, values_only=True)}


def shown_settings(outcome):
    cells = Sheets(outcome.output).cells("svm_settings")
    return {row[0].value for row in cells if not row[0].parent.row_dimensions[row[0].row].hidden}


def faults(count=200):
    """Three classes, of which one is rare, and a column that tells nothing."""
    x = np.random.default_rng(0).normal(size=(count, 3))
    labels = np.select([x[:, 0] > 1.4, x[:, 1] + x[:, 0] > 0], ["burnt", "bent"], "good")
    return pd.DataFrame(x, columns=["Heat", "Load", "Hum"]).assign(Fault=labels)


def test_many_classes_lead_with_accuracy_unless_one_is_asked_about(tmp_path):
    frame = faults()
    outcome = kcsxl.fit_workbook(frame, tmp_path / "all.xlsx", target="Fault")
    counts, sheet = np.array(outcome.as_json()["validation"]["confusion"]["counts"]), summary_of(outcome)
    commonest = frame["Fault"].value_counts(normalize=True).max()
    name, (value, detail, baseline) = next(iter(large_figures(sheet).items()))
    assert (name, value, detail) == ("Accuracy", pytest.approx(counts.trace() / 200), f"{counts.trace()} of 200 right")
    assert baseline == f"Always the commonest class: {commonest:.1%}"
    assert f"Accuracy: {value:.1%} ({detail}; {baseline})." in outcome.as_json()["headline"]
    assert "burnt" not in sheet["A6"].value
    asked = summary_of(kcsxl.fit_workbook(frame, tmp_path / "one.xlsx", target="Fault", focus="burnt"))
    assert (asked["A7"].value, '"burnt"' in asked["A6"].value) == ("Share caught", True)


def test_the_figures_of_catching_are_beside_flagging_at_random(tmp_path):
    frame = faults().assign(Fault=lambda rows: np.where(rows["Heat"] + rows["Hum"] / 3 > 1.2, "NG", "OK"))
    outcome = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Fault", features="Heat,Load", catch=0.9)
    held, figures = outcome.as_json()["validation"], large_figures(summary_of(outcome))
    wanted, caught, alarms = (frame["Fault"] == "NG").sum(), held["caught"], held["false_alarms"]
    assert figures["Share caught"][:2] == [pytest.approx(caught / wanted), f'{caught} of {wanted} "NG"']
    assert float(figures["Share caught"][2].split()[-1][:-1]) == pytest.approx((caught + alarms) / 2, abs=0.51)
    assert figures["False alarm rate"][0] == pytest.approx(alarms / (200 - wanted))
    assert figures["Precision"][0] == pytest.approx(caught / (caught + alarms))
    assert f'Only {wanted} "NG" were tested' in summary_of(outcome)["A12"].value


def test_the_textbook_problem_leads_with_its_solution(delivery):
    outcome, expect = kcsxl.fit_workbook(delivery, textbook=True), CASES["delivery_poly"]["expect"]
    sheet, lambdas = summary_of(outcome), [value for value in expect["lambdas"] if value]
    values = {name: rest[0] for name, rest in large_figures(sheet).items()}
    assert list(values)[:3] == ["Support vectors", "w0", "L"]
    assert list(values.values()) == pytest.approx([len(lambdas), expect["w0"], expect["objective"], 1])
    drawn = [float(point.v) for point in sheet._charts[1].series[0].val.numRef.numCache.pt]
    assert drawn == pytest.approx(sorted(lambdas, reverse=True), rel=1e-4)
    assert ("untested" in sheet["A6"].value, sheet["D21"].hyperlink.location) == (True, "svm_lambda")
    assert_no_faults(outcome.output)


def test_a_regression_has_the_users_format_and_only_its_own_settings(tmp_path):
    runs = experiments().drop(columns=["Strength", "Result"])

    def in_pounds(sheets):
        for cell in sheets.book.active["G"]:
            cell.number_format = '"£"#,##0'

    outcome = kcsxl.fit_workbook(edit(write_book(tmp_path / "runs.xlsx", as_rows(runs)), in_pounds), target="Cost")
    sheet = summary_of(outcome)
    assert ("£" in sheet["A8"].number_format, sheet["A8"].value) == (True, outcome.model.validation.held_out.rmse)
    assert sheet["A10"].value == f"Always the mean: £{runs['Cost'].std(ddof=0):.2f}"
    assert all("£" in chart.y_axis.numFmt.formatCode for chart in sheet._charts)
    shown = shown_settings(outcome)
    assert {"target", "kernel", "C", "aim"} <= shown
    assert not shown & {"catch", "positive", "nu", "degree", "horizon", "encoding", "tol", "match_case"}
    assert len(shown) < 20


def test_a_rare_setting_is_shown_once_it_is_set(delivery_result):
    path = delivery_result()
    assert "tol" not in shown_settings(kcsxl.fit_workbook(path))
    assert "tol" in shown_settings(kcsxl.fit_workbook(edit(path, set_option("tol", 1e-6))))


def test_of_several_targets_the_one_that_fails_is_named_first(tmp_path):
    runs = experiments().drop(columns=["Cost", "Result"]).assign(Luck=np.random.default_rng(1).normal(size=70))
    sheet = summary_of(kcsxl.fit_workbook(runs, tmp_path / "out.xlsx", target="Strength,Luck"))
    assert sheet["A6"].value == 'Do not rely on the predictions of "Luck".'
    assert [sheet[cell].value for cell in ("A7", "A8")] == ["Strength", "Luck"]
    assert sheet["A10"].value.startswith("Caution: Luck: The model is no better than always answering the mean.")


def test_a_reference_to_a_large_figure_follows_it_until_it_means_another(tmp_path):
    rows = mixed(48)
    path = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows[:37]), time="none").output
    edit(edit(path, set_cell("Mine", "A1", "='SVM Summary'!A8")), add_rows(*rows[37:]))
    accuracy = kcsxl.fit_workbook(path).as_json()["validation"]["accuracy"]
    assert recalculated(path, "ironcalc").book["Mine"]["A1"].value == pytest.approx(accuracy)
    with pytest.raises(kcsxl.OutputError, match="meant by Mine!A1"):
        kcsxl.fit_workbook(path, catch=0.9)


@pytest.mark.parametrize(
    ("share", "text"), [(0.92, "92%"), (0.0657, "6.6%"), (0.9996, "99.96%"), (0.0002, "0.02%"), (1, "100%"), (0, "0%")]
)
def test_a_share_is_never_rounded_to_all_or_none(share, text):
    assert words.percent(share).text == text

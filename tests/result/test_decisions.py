"""The cut-off, What if, the lists and the rows to look at, recalculated by programs that know nothing of kcsxl."""

import datetime
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import kcsxl
from kcsxl.worksheet_functions import calls
from tests.audit import assert_no_faults
from tests.edits import set_cell, set_named, together, type_cases
from tests.spreadsheets import (
    ENGINES,
    ENGINES_AS_SWEEP,
    Sheets,
    assert_stored_values_hold,
    edit,
    recalculated,
    type_into_predict,
    write_book,
)
from tests.tables import shops

HEADER = ["Part No", "Heat", "Line", "Damp", "Result"]
MISLABELLED = (10, 22)


def parts(count=130, seed=0):
    """Bad at both ends of the heat, and on line C. Two rows well inside are labelled wrongly."""
    random, rows = np.random.default_rng(seed), [HEADER]
    for number in range(2, count + 2):
        heat, line = round(random.normal(220, 7), 1), "AABBC"[number % 5]
        heat = 214.5 + number / 3 if number in MISLABELLED else heat
        bad = abs(heat - 220) + 7 * (line == "C") + random.normal(0, 1) > 11 or number in MISLABELLED
        rows.append(
            [f"P-{number}", heat, line, "NA" if number % 9 == 0 else round(random.random(), 2), "NG" if bad else "OK"]
        )
    return rows


def what_if(*case):
    def type_in(sheets):
        for (cell,), value in zip(sheets.cells("svm_whatif_in"), case, strict=True):
            cell.value = value

    return type_in


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    sheets = {"Data": parts(), "May": [row[:-1] for row in parts(12, seed=1)]}
    source = write_book(tmp_path_factory.mktemp("parts") / "parts.xlsx", sheets)
    return kcsxl.fit_workbook(
        source, score_sheet="May", distance="cityblock", loss="squared", column_weights="learned", linear_term=0.25
    )


@pytest.fixture
def result(fitted, tmp_path):
    return shutil.copy(fitted.output, tmp_path / "parts.xlsx")


def frame(rows):
    return pd.DataFrame([row[:4] for row in rows[1:]], columns=HEADER[:4])


@ENGINES
def test_every_stored_value_is_what_the_formulas_give(once, result, engine):
    work = together(set_named("svm_whatif_row", 7), set_named("svm_cost_miss", 9), set_named("svm_cost_alarm", 1))
    cases = [[241, "A", "NA"], [300, "B", 0.5], [220, "C", 0.2]]
    path = once(lambda: kcsxl.fit_workbook(edit(result, together(work, type_cases(cases)))).output)
    assert_stored_values_hold(path, engine)
    once(lambda: assert_no_faults(path))
    assert kcsxl.check(path).agrees


@ENGINES_AS_SWEEP
def test_the_cutoff_cell_drives_the_counts_and_every_class(once, fitted, result, engine):
    work = together(set_named("svm_cutoff", 0.12), set_named("svm_cost_miss", 20), set_named("svm_cost_alarm", 1))
    path = once(lambda: edit(result, together(work, type_cases([row[1:4] for row in parts()[1:31]]))))
    sheets = recalculated(path, engine)
    bad, chances = np.array([row[-1] == "NG" for row in parts()[1:]]), np.array(sheets["svm_held_out"], float)
    counts = [np.sum(bad & (chances >= 0.12)), np.sum(bad & ~(chances >= 0.12)), np.sum(~bad & (chances >= 0.12))]
    assert [sheets[f"svm_{name}"][0] for name in ("caught", "missed", "false_alarms")] == counts
    costs = [
        20 * np.sum(bad & ~(chances >= p)) + np.sum(~bad & (chances >= p)) for p in (*sheets["svm_cheapest"], *chances)
    ]
    assert costs[0] == min(costs)

    def expected(rows):
        return np.where(fitted.model.predict_proba(frame(rows))[:, 0] >= 0.12, "NG", "OK").tolist()

    assert sheets["svm_class"] == expected(parts()) != Sheets(fitted.output)["svm_class"]
    assert (sheets["svm_predict_class"][:30], sheets["svm_list_class"]) == (
        expected(parts()[:31]),
        sorted(expected(parts(12, 1))),
    )
    assert sheets["svm_status"] == ["The fit is up to date."]
    assert kcsxl.load(path).predict(frame(parts())).tolist() == expected(parts())


def test_a_refresh_keeps_the_yellow_cells_and_answers_the_new_list(result):
    work = [set_named("svm_cutoff", 0.12), set_named("svm_cost_miss", 20), set_named("svm_whatif_in", 236)]
    edit(
        result,
        together(*work, set_named("svm_predict_id", "X-1"), set_cell("May", "B2", 240), set_cell("May", "B3", 220)),
    )
    assert kcsxl.fit_workbook(result).as_json()["options"]["cutoff"] == 0.12
    sheets = Sheets(result)
    kept = [sheets[name][0] for name in ("svm_cutoff", "svm_cost_miss", "svm_whatif_in", "svm_predict_id")]
    listed = {row[0]: row[2] for row in sheets.book["SVM List"].values}
    assert (kept, listed["P-2"], listed["P-3"]) == ([0.12, 20, 236, "X-1"], "NG", "OK")
    assert kcsxl.fit_workbook(result, cutoff=0.4).model.cutoff == 0.4
    with pytest.raises(kcsxl.InputError, match=r'B6: the cut-off is "90"'):
        kcsxl.load(edit(result, set_named("svm_cutoff", 90)))


@ENGINES_AS_SWEEP
def test_what_if_follows_a_typed_case_as_python_does(once, fitted, result, engine):
    sheets, case = recalculated(once(lambda: edit(result, what_if(235, "A", 0.4))), engine), [[235, "A", 0.4]]
    assert (sheets["svm_whatif_class"], sheets["svm_whatif_reason"]) == (["NG"], ["Heat"])
    assert sheets["svm_whatif_push"][0] == pytest.approx(fitted.model.reasons(case)[0][0].effect)


@ENGINES_AS_SWEEP
def test_what_if_names_the_largest_push_when_all_go_against_the_answer(once, result, engine):
    path = once(lambda: kcsxl.fit_workbook(result, features=["Heat", "Line"], cutoff=0.99999).output)
    sheets = recalculated(once(lambda: edit(path, what_if(233, "C"))), engine)
    heat, line = sheets["svm_whatif_push"]
    assert heat > line > 0
    assert (sheets["svm_whatif_class"], sheets["svm_whatif_reason"]) == (["OK"], ["Heat"])


@ENGINES_AS_SWEEP
def test_what_if_names_no_reason_where_it_gives_no_answer(once, result, engine):
    sheets = recalculated(once(lambda: edit(result, set_named("svm_whatif_in", 1e9))), engine)
    assert (sheets["svm_whatif_class"], sheets["svm_whatif_reason"][0] or "") == (["no data nearby"], "")
    assert not any(sheets["svm_whatif_push"])


@ENGINES
def test_what_if_names_the_sensor_of_a_very_rare_case(tmp_path, engine):
    random = np.random.default_rng(0)
    shake = random.normal(3, 0.5, 120)
    x = np.column_stack([shake, 4 * shake + random.normal(0, 0.6, 120), random.normal(60, 4, 120)]).round(2)
    source = write_book(tmp_path / "b.xlsx", [["Shake", "Current", "Heat"], *x.tolist()])
    outcome, case = kcsxl.fit_workbook(source, task="outliers"), [5.2, 8, 72]
    assert_no_faults(outcome.output)

    sheets, reason = recalculated(edit(outcome.output, what_if(*case)), engine), outcome.model.reasons([case])[0][0]
    assert sheets["svm_whatif_reason"] == [reason.column]
    assert max(sheets["svm_whatif_push"]) == pytest.approx(reason.effect)


@pytest.mark.parametrize(("engine", "from_1904"), [("ironcalc", False), ("libreoffice", True)])
def test_a_trend_does_not_run_on_to_a_mistyped_year(tmp_path, engine, from_1904):
    days = [datetime.datetime(2024, 1, 1) + datetime.timedelta(7 * week) for week in range(60)]
    rows = [["Date", "Ads", "Sales"], *([day, week % 3, 100.5 + 2 * week + week % 3] for week, day in enumerate(days))]
    book = openpyxl.load_workbook(source := write_book(tmp_path / "b.xlsx", rows))
    book.epoch = openpyxl.utils.datetime.MAC_EPOCH if from_1904 else book.epoch
    book.save(source)
    path = kcsxl.fit_workbook(source, target="Sales").output
    cases = [[datetime.datetime(year, 3, 1), 1] for year in (2027, 1925, 2205)]
    sheets = recalculated(type_into_predict(path, cases), engine)
    assert sheets["svm_predict_class"][:3] == [pytest.approx(432, abs=5), "no data nearby", "no data nearby"]
    assert sheets["svm_predict_remark"][1:3] == ["outside the training data: Date"] * 2
    assert kcsxl.load(path).covers(cases).tolist() == [True, False, False]


def test_what_if_draws_its_curve_through_the_case(result):
    kcsxl.fit_workbook(edit(result, set_named("svm_whatif_in", 227.7)))
    charts = openpyxl.load_workbook(result)["SVM What if"]._charts
    (heat,) = (chart for chart in charts if chart.title.tx.rich.p[0].r[0].t == "Heat")
    curve, (dot,) = (
        [
            (float(x.v), float(y.v))
            for x, y in zip(one.xVal.numRef.numCache.pt, one.yVal.numRef.numCache.pt, strict=True)
        ]
        for one in heat.series[:2]
    )
    assert dot[0] == 227.7
    assert dot in curve


def test_what_if_shows_both_ends_and_the_worst_line(fitted):
    charts = {
        chart.title.tx.rich.p[0].r[0].t: chart.series[0]
        for chart in openpyxl.load_workbook(fitted.output)["SVM What if"]._charts
    }
    heat, line = (
        [float(point.v) for point in values.numRef.numCache.pt] for values in (charts["Heat"].yVal, charts["Line"].val)
    )
    assert min(heat[0], heat[-1]) > 0.5 > 0.2 > heat[len(heat) // 2]
    assert np.argmax(line) == 2


def test_wrong_labels_head_the_list_and_results_has_a_filter(fitted):
    book = Sheets(fitted.output).book
    rows = [row[:2] for row in book["SVM Decisions"].values]
    first = rows.index(("Row", "Part No")) + 1
    assert set(rows[first : first + 3]) > {(number, f"P-{number}") for number in MISLABELLED}
    assert all("points for OK" in row[5] for row in book["SVM Decisions"].values if row[0] in MISLABELLED)
    assert book["SVM Results"].auto_filter.ref == "A4:Q134"


@ENGINES_AS_SWEEP
def test_predict_cautions_refuses_and_notices_rows_past_its_formulas(once, fitted, result, engine):
    top = max(row[1] for row in parts()[1:])
    cases = [[220, "A", 0.5], [top + 1, "A", 0.5], [400, "A", 0.5]]
    work = together(type_cases(cases), set_cell("SVM Predict", "I140", 220))
    sheets = recalculated(once(lambda: edit(result, work)), engine)
    remarks = ["", *["outside the training data: Heat"] * 2]
    assert sheets["svm_predict_class"][:3] == ["OK", "NG", "no data nearby"]
    assert [cell or "" for cell in sheets["svm_predict_remark"][:3]] == remarks
    assert "past the formulas" in sheets.book["SVM Predict"]["A2"].value
    assert sheets.cells("svm_predict_in")[0][1].number_format == "@"
    assert sheets["svm_predict_negative"][1] == pytest.approx(1 - sheets["svm_predict_probability"][1])
    written = once(lambda: Sheets(fitted.output))
    widths = written.book["SVM Predict"].column_dimensions
    assert (widths["C"].hidden, widths["D"].hidden) == (True, False), "the class to catch is the one shown"
    block = [[cell.value for cell in row] for row in written.cells("svm_model")]
    assert calls.cautions(block, cases) == [[remark] for remark in remarks]
    assert calls.probabilities(block, cases)[1] == pytest.approx(sheets["svm_predict_probability"][1:2])


@pytest.mark.parametrize(("engine", "from_1904"), [("ironcalc", False), ("libreoffice", True)])
def test_a_forecast_with_its_seasons_and_range(tmp_path, engine, from_1904):
    random, book = np.random.default_rng(0), openpyxl.Workbook()
    book.epoch = openpyxl.utils.datetime.MAC_EPOCH if from_1904 else book.epoch
    days = [datetime.datetime(2024, 1, 1) + datetime.timedelta(5 * n) for n in range(150)]
    for row in [
        ["Date", "Sales"],
        *([day, 100 + n + 9 * day.month + random.normal()] for n, day in enumerate(days[:140])),
    ]:
        book.active.append(row)
    book.save(tmp_path / "sales.xlsx")
    outcome = kcsxl.fit_workbook(tmp_path / "sales.xlsx", target="Sales", time_as="trend, month, weekday")
    assert_no_faults(outcome.output)
    later = [[day] for day in days[140:]]
    sheets = recalculated(type_into_predict(outcome.output, later), engine)
    assert sheets["svm_predict_class"][:10] == pytest.approx(outcome.model.predict(later))
    ends = np.column_stack([sheets["svm_predict_low"][:10], sheets["svm_predict_high"][:10]])
    assert ends == pytest.approx(kcsxl.load(outcome.output).predict_range(later))
    chart = openpyxl.load_workbook(outcome.output)["SVM Summary"]._charts[0]
    assert chart.x_axis.scaling.min == 45292 - 1462 * from_1904


@ENGINES_AS_SWEEP
def test_a_cutoff_among_many_classes(tmp_path, engine):
    x = np.random.default_rng(0).normal(size=(90, 2))
    labels = np.select([x[:, 0] > 1, x[:, 1] > 0], ["burnt", "bent"], "good")
    outcome = kcsxl.fit_workbook(
        write_book(tmp_path / "b.xlsx", [["a", "b", "Fault"], *zip(*x.T.tolist(), labels.tolist(), strict=True)])
    )
    answers = recalculated(edit(outcome.output, set_named("svm_cutoff", 0.05)), engine)["svm_class"]
    assert answers == kcsxl.load(outcome.output).predict(x).tolist()
    assert (np.array(answers) == "burnt").tolist() == (outcome.model.predict_proba(x)[:, 1] >= 0.05).tolist()


def test_a_map_has_north_up_and_is_to_scale(tmp_path):
    north, east = (np.random.default_rng(0).uniform([59.8, 10], [60.2, 11], (40, 2))).T.tolist()
    rows = [
        ["Latitude", "Longitude", "Served"],
        *([y, x, "yes" if y > 60 else "no"] for y, x in zip(north, east, strict=True)),
    ]
    chart = openpyxl.load_workbook(kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", rows), folds=0).output)[
        "SVM Summary"
    ]._charts[0]
    across, up = (axis.scaling.max - axis.scaling.min for axis in (chart.x_axis, chart.y_axis))
    size, inner = chart.anchor.ext, chart.layout.manualLayout
    assert chart.y_axis.scaling.min < 60 < chart.y_axis.scaling.max
    assert (inner.w * size.width / across) / (inner.h * size.height / up) == pytest.approx(0.5, abs=0.01)


def test_predict_gives_reasons_cautions_and_what_a_probability_is_of(cli, fitted, tmp_path):
    new = write_book(tmp_path / "new.xlsx", [HEADER[:4], ["X", 235, "A", 0.5], ["Y", 500, "A", 0.5]])
    report = cli("predict", fitted.output, new, "--json")
    assert {key: report["reasons"][0][0][key] for key in ("column", "value")} == {"column": "Heat", "value": 235}
    assert (report["cautions"], report["probability_of"]) == ([[], ["outside the training data: Heat"]], "OK")
    shown = cli("predict", fitted.output, new)
    assert 'Probability of "NG"' in shown
    assert f"{1 - report['probability'][0]:.1%}" in shown
    assert "Heat = 235 (+" in shown


@ENGINES_AS_SWEEP
@pytest.mark.parametrize(("time_as", "scale", "within"), [("growth", "linear", 0.08), ("trend", "log", 0.12)])
def test_each_shop_has_its_own_slope_in_the_formulas(once, tmp_path, engine, time_as, scale, within):
    rows, options = shops(30), {"time_as": time_as, "target_scale": scale}
    outcome = once(lambda: kcsxl.fit_workbook(rows[:72], tmp_path / "shops.xlsx", target="Sales", **options))
    assert_stored_values_hold(outcome.output, engine)
    once(lambda: assert_no_faults(outcome.output))
    later = [[month.to_pydatetime(), shop] for month, shop, _sales in rows[72:].values]
    path = once(lambda: type_into_predict(shutil.copy(outcome.output, tmp_path / "typed.xlsx"), later))
    answers = recalculated(path, engine)["svm_predict_class"][: len(later)]
    assert answers == pytest.approx(kcsxl.load(path).predict(later))
    assert answers == pytest.approx(rows["Sales"][72:].tolist(), rel=within)
    assert kcsxl.check(path).agrees
    assert 'for each "Shop"' in outcome.as_json()["headline"]

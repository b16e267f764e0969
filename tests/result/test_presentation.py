"""How the sheets show numbers, draw charts and print."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

import kcsxl
from kcsxl.layout.charts import Axis, Plot, bars
from kcsxl.layout.workings import Workings
from kcsxl.result.charts import forecast
from kcsxl.xlsx.page import Book
from tests.spreadsheets import Sheets, edit

POUNDS = '"£"#,##0'


def priced_text(folder):
    """Write a text file in which a price falls by £100 for each point of discount. Moisture is a plain number."""
    random = np.random.default_rng(0)
    discount, moisture = random.integers(0, 30, 60), random.integers(15, 36, 60)
    price = 9000 - 100 * discount + 40 * moisture + random.normal(0, 20, 60)
    cells = {"Discount": [f"{x}%" for x in discount], "Moisture": moisture, "Price": [f"£{x:,.0f}" for x in price]}
    pd.DataFrame(cells).to_csv(folder / "prices.csv", index=False)
    return folder / "prices.csv"


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    return kcsxl.fit_workbook(priced_text(tmp_path_factory.mktemp("prices")), target="Price", aim="Price=max").output


def test_the_formats_of_a_text_file_reach_the_sheets_and_outlast_a_refresh(searched, tmp_path):
    for path in (searched, kcsxl.fit_workbook(searched, tmp_path / "again.xlsx").output):
        sheets = Sheets(path)
        shown = {
            name: sheets.cells(f"svm_{name}")[0][0].number_format for name in ("class", "held_out", "whatif_class")
        }
        assert shown == dict.fromkeys(shown, POUNDS)
        assert sheets.cells("svm_predict_in")[0][0].number_format == "#,##0%"
        assert sheets.cells("svm_whatif_push")[0][0].number_format.startswith(f"+{POUNDS};-{POUNDS}")
        assert [cell.number_format for cell in sheets.cells("svm_best_recipes")[0][2:5]] == [
            "#,##0%",
            "General",
            POUNDS,
        ]
        assert sheets.cells("svm_whatif_similar")[0][0].offset(1, 0).number_format == POUNDS
        charts = {chart.title.tx.rich.p[0].r[0].t: chart for chart in sheets.book["SVM What if"]._charts}
        axes = charts["Discount"].x_axis, charts["Discount"].y_axis
        assert [axis.numFmt.formatCode for axis in axes] == ["#,##0%", POUNDS]
        assert "Discount = 25% (" in sheets.text("SVM Results")


@pytest.mark.parametrize(("cell", "code"), [(0.3, "0%"), ("30%", "General"), (30, "General")])
def test_a_limit_typed_as_a_percentage_is_in_the_units_of_its_column(searched, tmp_path, cell, code):
    def type_limits(sheets):
        discount, moisture = sheets.cells("svm_best_factors")
        discount[1].value, moisture[2].value, moisture[2].number_format = 0.1, cell, code

    (path := tmp_path / "typed.xlsx").write_bytes(searched.read_bytes())
    best = kcsxl.fit_workbook(edit(path, type_limits)).as_json()["best"][0]["inputs"]
    assert best == pytest.approx({"Discount": 0.1, "Moisture": 30})


def test_results_prints_its_main_reason_at_a_legible_size(searched):
    sheet = openpyxl.load_workbook(searched)["SVM Results"]
    (header,) = sheet[sheet.print_area.split("!")[1].replace("$", "")][3:4]
    columns = [sheet.column_dimensions[cell.column_letter] for cell in header]
    assert "Reason 1" in [cell.value for cell in header]
    assert sum(column.width for column in columns if not column.hidden) < 200


def test_bars_start_at_zero_and_a_long_title_keeps_to_one_line():
    workings = Workings(Book().page("Numbers"))
    assert bars(workings, "", ("", ""), ["a", "b"], [("n", [98, 99], "000000")]).y_axis.scaling.min == 0
    title = Plot(workings, "とても長い題名" * 9, Axis(""), Axis(""), width=13).chart.title.tx.rich.p[0].r[0]
    assert len(title.t) * title.rPr.sz / 100 < 13 * 72 / 2.54


def test_the_range_over_time_holds_the_rows_of_a_day_that_has_two(tmp_path):
    random, days = np.random.default_rng(0), np.array([*range(90), *range(60, 90)])
    size = np.append(random.uniform(0, 5, 90), random.uniform(5, 10, 30))
    dates = [datetime.datetime(2024, 1, 1) + datetime.timedelta(int(day)) for day in days]
    frame = pd.DataFrame({"Date": dates, "Size": size, "Sales": 100 + days + 10 * size + random.normal(0, 1, 120)})
    outcome = kcsxl.fit_workbook(frame.sort_values("Date"), tmp_path / "out.xlsx", target="Sales", time_as="trend")
    assert forecast.uses_time(outcome.findings)
    chart = forecast.over_time(Workings(page := Book().page("Numbers")), outcome.findings)
    page.book.calculate()
    actual, _line, low, high = (
        [
            (float(x.v), float(y.v))
            for x, y in zip(one.xVal.numRef.numCache.pt, one.yVal.numRef.numCache.pt, strict=True)
        ]
        for one in chart.series
    )
    inside = [dict(low)[day] <= value <= dict(high)[day] for day, value in actual if day in dict(low)]
    assert (chart.title.tx.rich.p[0].r[0].t, np.mean(inside) > 0.8) == ("Sales", True)


def test_a_forecast_is_in_the_targets_format(tmp_path):
    months = pd.date_range("2022-01-01", periods=30, freq="MS")
    frame = pd.DataFrame({"Month": months, "Sales": [f"£{5000 + 70 * at + 9 * (at % 4):,}" for at in range(30)]})
    sheets = Sheets(kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Sales", horizon=3).output)
    assert sheets.cells("svm_forecast_values")[0][0].number_format == POUNDS
    assert sheets.book["SVM Forecast"]._charts[0].y_axis.numFmt.formatCode == POUNDS

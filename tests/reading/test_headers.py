"""Headers that look like numbers, headers of several rows, and first rows that are data."""

from datetime import date

import numpy as np
import pytest
from openpyxl.worksheet.table import Table

from kcsxl.options import Options
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.training_table import find_table
from tests.reading.readers import csv_file, read, read_new, read_sheet
from tests.spreadsheets import edit, write_book


def numbers(width, low=0.0, high=1.0, places=3, count=20, seed=0):
    return np.random.default_rng(seed).uniform(low, high, (count, width)).round(places).tolist()


def labelled(rows, labels=("OK", "NG")):
    return [[*row, labels[index % 2]] for index, row in enumerate(rows)]


def named(rows):
    return [[f"S{index}", *row] for index, row in enumerate(rows)]


@pytest.fixture(params=["csv", "xlsx"])
def found(request, tmp_path):
    """A function that writes rows in one format, and returns the region that is found in them."""

    def find(rows):
        if request.param == "xlsx":
            return find_table(open_source(write_book(tmp_path / "book.xlsx", rows)), Options())
        text = "".join(",".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)
        return find_table(open_source(csv_file(tmp_path, text)), Options())

    return find


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (["900 nm", "950 nm", "Protein"], numbers(3)),
        (["900nm", "1450nm", "1200nm"], numbers(3)),
        ([900, 950, 1000, 1050], numbers(4)),
        ([1450, 970, "Fat"], numbers(3)),
        ([4000.5, 3998.6, 3996.6, 3994.7, 3992.8, "水分"], numbers(6)),
        (["Sample", "Fat", "Water", 850, 852, 854], named(numbers(5, 500, 3000))),
        (["試料", 400, 410, 420, "判定"], named(labelled(numbers(3), ("良", "不良")))),
        (["Country", 2019, 2020, 2021], named(numbers(3, 1000, 9000, 0))),
        (["Pupil", 1, 2, 3, 4, 5, 6], named(numbers(6, 1, 5, 0))),
        (["店舗", "1月", "2月", "3月"], named(numbers(3, 0, 9))),
        (["10%", "20%", "50%", "Grade"], labelled(numbers(3))),
        (["Store", date(2024, 1, 1), date(2024, 2, 1), date(2024, 3, 1)], named(numbers(3, 20000, 70000, 0))),
        ([0, 1, 2], numbers(3)),
        ([1450, 950, 1210, "Fat"], numbers(4, 800, 1600)),
        ([900, 950, 1010], numbers(3)),
        (["0 h", "2 h", "8 h", "Dose"], numbers(4, 0, 9, count=3)),
    ],
)
@pytest.mark.parametrize("title", [[], [["Trial of May"], []]])
def test_a_header_may_look_like_numbers(found, title, header, rows):
    region = found([*title, header, *rows])
    assert (region.names, len(region.rows)) == (list(map(str, header)), len(rows))


@pytest.mark.parametrize(
    "rows",
    [
        numbers(5),
        [[1, 2, 3], *numbers(3, 1, 5, 0)],
        np.arange(1, 61).reshape(10, 6).tolist(),
        np.cumsum(numbers(8), axis=1).round(3).tolist(),
        labelled(np.cumsum(numbers(8), axis=1).round(3).tolist()),
        [[900, 40, 700], *numbers(3)],
        [[0.1, 0.2, 0.3, "n.d."], *numbers(4)],
        [[0.5, 0.2, "O.7x"], *numbers(3)],
        [[0.5, 0.2, "rare"], *labelled(numbers(2))],
        [["12 kg", 0.5, "OK"], *labelled(numbers(2))],
        [[f"{a} kg", f"{b} mm"] for a, b in numbers(2)],
        [[date(2024, 1, day + 1), *row] for day, row in enumerate(numbers(1))],
        [[2**row * factor for factor in (1, 2, 3)] for row in range(20, 0, -1)],
        named(numbers(4)),
    ],
)
def test_a_first_row_of_data_stays_data(found, rows):
    region = found(rows)
    assert (region.header, len(region.rows)) == (None, len(rows))


@pytest.mark.parametrize("first", [[0, 1, 2, 3], [900, 950, 1000, 1050], ["1 kg", "2 kg", "3 kg", 4]])
@pytest.mark.parametrize("header", [["a", "b", "c", "d"], [None, "b", "c", "d"]])
def test_an_odd_first_row_under_a_header_stays_data(found, header, first):
    assert len(found([header, first, *numbers(4)]).rows) == 21


@pytest.mark.parametrize("header", [[[*np.linspace(400, 2500, 1500).round(1).tolist(), "Fat"]], []])
def test_wide_spectra(tmp_path, header):
    rows = np.cumsum(numbers(1501, count=8), axis=1).round(3).tolist()
    text = "\n".join(",".join(map(str, row)) for row in [*header, *rows])
    region = find_table(open_source(csv_file(tmp_path, text)), Options())
    assert (len(region.rows), region.names[-1]) == (8, "Fat" if header else "Column BES")


def test_an_excel_table_says_which_row_is_its_header(tmp_path):
    path = write_book(tmp_path / "book.xlsx", [["0.5", "0.1", "0.3"], *numbers(3)])
    edit(path, lambda sheets: sheets.book.active.add_table(Table(displayName="Sieves", ref="A1:C21")))
    assert find_table(open_source(path), Options()).names == ["0.5", "0.1", "0.3"]


def test_a_name_that_the_user_gives_shows_the_header_unless_it_is_a_label(tmp_path):
    rows = labelled(numbers(2, 800, 1200), "CD")
    assert len(read_sheet(tmp_path, [[950, 900, "Grade"], *rows], target="Grade").rows) == 20
    assert read_sheet(tmp_path, rows, target="C").region.header is None


def test_settings_above_a_header_of_numbers_are_no_header(found):
    assert found([["Scans", 32], ["Gain", 2], [400, 410, "Fat"], *numbers(3)]).names == ["400", "410", "Fat"]


def test_the_last_line_of_a_header_may_stop_short(tmp_path):
    text = "Wind,Wind,Rain\n,Gust\n" + "".join(",".join(map(str, row)) + "\n" for row in numbers(3))
    assert [column.name for column in read(csv_file(tmp_path, text), target="Rain").features] == ["Wind", "Wind Gust"]


def test_a_header_may_repeat_a_word_downwards(found):
    region = found([["温度", "温度", "判定"], ["入口", "出口", "判定"], *labelled(numbers(2))])
    assert (region.names, len(region.rows)) == (["入口", "出口", "判定"], 20)


def test_the_names_that_a_model_needs_are_a_header_above_even_one_row(tmp_path):
    table = read_new(tmp_path, "950,900\n0.1,0.2\n", [("900", "number"), ("950", "number")])
    assert [column.cells() for column in table.features] == [[0.2], [0.1]]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            ["東京|東京|大阪|大阪", "気温(℃)|気温(℃)|気温(℃)|気温(℃)", "|品質情報||品質情報"],
            "東京 気温(℃)|東京 気温(℃) 品質情報|大阪 気温(℃)|大阪 気温(℃) 品質情報",
        ),
        (["Heat|Wind|Wind|Wind", "||Gust|Gust", "|||Flag"], "Heat|Wind|Wind Gust|Wind Gust Flag"),
        (
            ["Line 1||Line 2|", "Heat|Load|Heat|Load", "°C|kg|°C|kg"],
            "Line 1 Heat (°C)|Line 1 Load (kg)|Line 2 Heat (°C)|Line 2 Load (kg)",
        ),
        (
            ["Before||||After|||", "Left||Right||Left||Right|", "a|b|a|b|a|b|a|b"],
            "|".join(f"{x} {y} {z}" for x in ("Before", "After") for y in ("Left", "Right") for z in "ab"),
        ),
        (["Heat|Load|Span|Wear", "°C|kg|m|mm", "Avg|Avg|Smp|Smp"], "Heat (°C)|Load (kg)|Span (m)|Wear (mm)"),
        (["Inputs|||Output", "Heat|Load|Span|Wear", "°C|kg|m|mm"], "Heat (°C)|Load (kg)|Span (m)|Wear (mm)"),
        (["Heat|Load|Span|Wear", "real|real|real|real", "input|input|input|output"], "Heat|Load|Span|Wear"),
        (["|Load|Span|Wear", "|kg|m|mm"], "Column A|Load (kg)|Span (m)|Wear (mm)"),
        (["Inputs|||Output", "h|m|t|Wear"], "h|m|t|Wear"),
        (["2023||2024|", "Spring|Autumn|Spring|Autumn"], "2023 Spring|2023 Autumn|2024 Spring|2024 Autumn"),
        (["Absorbance|||Protein", "900|950|1000|"], "900|950|1000|Protein"),
        (["Time|CH1|CH2|CH3", "|Heat|Load|Wear", "s|V|V|V"], "Time (s)|CH1 (V)|CH2 (V)|CH3 (V)"),
        (["Made by|Sato||", "Checked by|Ito||", "Heat|Load|Span|Wear"], "Heat|Load|Span|Wear"),
    ],
)
def test_a_header_of_several_rows_names_every_column(found, header, names):
    rows = [[cell or None for cell in line.split("|")] for line in header]
    region = found([["Printed on 20 June"], [], *rows, *numbers(len(rows[0]))])
    assert (region.names, len(region.rows), region.skipped) == (names.split("|"), 20, {})


@pytest.mark.parametrize(
    ("name", "option", "target", "rows"),
    [
        ("spectra_headers_nm", "Protein", "Protein", 30),
        ("spectra_headers_numbers", "Protein", "Protein", 30),
        ("stacked_header", "B", "室温(℃)", 40),
        ("short_shift_jis", "C", "結果", 200),
    ],
)
def test_the_headers_of_the_corpus(corpus, name, option, target, rows):
    table = read(corpus / f"cases/sheets/{name}.csv", target=option)
    assert (table.target.name, len(table.rows)) == (target, rows)

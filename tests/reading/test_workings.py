"""Sheets on which the author's own workings stand beside and below the data."""

from itertools import zip_longest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

import kcsxl
from kcsxl.formula.address import letters
from kcsxl.reading.exclusions import Exclusion
from kcsxl.xlsx.blocks import UserFormula
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.page import Book
from tests.reading.readers import PARTS, csv_file, read, rows_in
from tests.spreadsheets import edit, rewrite, write_book

HEADER, DATA = ["Width", "Load", "Class"], [row[1:] for row in PARTS]


def write_blocks(path, blocks, names=None):
    """Each block is a sheet, a top row, a left column and rows. Text that starts with = is a formula.

    The stored values are arbitrary: only what a formula refers to is evidence.
    """
    book, pages = Book(), {}
    for title, top, left, rows in blocks:
        page = pages[title] = pages.get(title) or book.page(title)
        for row, cells in enumerate(rows, top):
            for column, cell in enumerate(cells, left):
                if isinstance(cell, str) and cell.startswith("="):
                    cell = UserFormula(cell[1:].format(r=row, above=row - 1), (row * 7 + column) % 11 + 0.25)
                if cell is not None:
                    page.put(row, column, cell)
    for name, cells in (names or {}).items():
        book.name(name, cells, "Data" if name.startswith("solver") else None)
    path.write_bytes(new_workbook(book).package("test").data)
    return path


def with_columns(tmp_path, formulas, *blocks, names=None):
    rows = [[*HEADER, *formulas], *([*row, *formulas.values()] for row in DATA)]
    return write_blocks(tmp_path / "book.xlsx", [("Data", 1, 1, rows), *blocks], names)


@pytest.mark.parametrize(
    "formula",
    ["=IF(C{r}=1,A{r},-A{r})", "=A{r}*$H$2", "=A{r}*slope", "=Help!A{r}+1", "=A{r}*$H$3", "=SUM(C$2:C{r})"],
    ids=["directly", "through a statistic", "a name", "another sheet", "Solver", "a running total"],
)
@pytest.mark.parametrize("options", [{}, {"target": "Class"}])
def test_a_column_that_depends_on_the_target_is_no_feature(tmp_path, formula, options):
    side = ("Data", 2, 8, [["=SLOPE(C2:C13,A2:A13)"], [0.4], ["=SUMXMY2(C2:C13,D2:D13)"]])
    helper = ("Help", 2, 1, [["=Data!C{r}*2"]] * 12)
    names = {"slope": "Data!$H$2", "solver_adj": "Data!$H$3", "solver_opt": "Data!$H$4"}
    path = with_columns(tmp_path, {"Mine": formula, "Ratio": "=A{r}/B{r}"}, side, helper, names=names)
    table = read(path, **options)
    assert [column.name for column in table.typed_columns] == ["Width", "Load", "Ratio", "Class"]
    assert table.left_out == {"Mine": Exclusion.OF_TARGET}


def test_such_a_column_is_used_if_it_is_named_and_that_is_said(tmp_path):
    table = read(with_columns(tmp_path, {"Last": "=C{above}"}), features="Width, Last", target="Class")
    assert [column.name for column in table.features] == ["Width", "Last"]
    assert table.notes[0].cause() == '"Last" is computed from the target.'


def test_references_to_an_excel_table_are_followed_and_errors_in_workings_do_not_matter(tmp_path):
    def calculate(sheets):
        sheets.book.active.add_table(Table(displayName="Parts", ref="A1:D13"))
        sheets.book.defined_names.add(DefinedName("loop", attr_text="loop"))
        for row in range(2, 14):
            sheets.book.active[f"D{row}"] = "=Parts[[#This Row],[Class]]-Parts[[#This Row],[Load]]+loop"

    table = read(edit(write_book(tmp_path / "book.xlsx", [[*HEADER, "Miss"], *DATA]), calculate))
    assert (rows_in(table), table.left_out) == (DATA, {"Miss": Exclusion.OF_TARGET})


def test_a_formula_that_excel_stored_once_is_followed_across_and_down(tmp_path):
    def share(name, data):
        data = data.replace(b"<f>B2*2</f>", b'<f t="shared" ref="D2:E13" si="0">B2*2</f>')
        for cell in (b"%s%d" % (column, row) for column in (b"B", b"C") for row in range(2, 14)):
            data = data.replace(b"<f>%s*2</f>" % cell, b'<f t="shared" si="0"/>')
        return data

    path = rewrite(with_columns(tmp_path, {"Twice": "=B{r}*2", "Leak": "=C{r}*2"}), share)
    assert read(path).left_out == {"Leak": Exclusion.OF_TARGET}


def test_a_computed_column_is_the_target_only_if_asked_for(tmp_path):
    rows = [["Shift", "Width", "Load", "Result"], *([row[2], *row[:2], "=A{r}*B{r}"] for row in DATA)]
    path = write_blocks(tmp_path / "book.xlsx", [("Data", 1, 1, rows)])
    with pytest.raises(kcsxl.UnclearError) as raised:
        read(path)
    assert raised.value.choices[0][:2] == ("target", "Result")
    assert [column.name for column in read(path, target="Result").features] == ["Shift", "Width", "Load"]


def test_a_gap_filled_by_a_mean_and_a_running_total_leave_their_rows_data(tmp_path):
    rows = [[*row, "=SUM(A$2:A{r})"] for row in DATA]
    rows[11][0] = "=AVERAGE(A2:A12)"
    table = read(write_blocks(tmp_path / "book.xlsx", [("Data", 1, 1, [[*HEADER, "So far"], *rows])]))
    assert (len(table.rows), table.skipped) == (12, {})


def test_subtotals_need_no_caption_if_they_are_formulas(tmp_path):
    rows = [HEADER, *DATA[:6], ["=SUM(A2:A7)", "=SUM(B2:B7)", 1], *DATA[6:], ["=SUM(A9:A14)", "=SUM(B9:B14)"]]
    table = read(write_blocks(tmp_path / "book.xlsx", [("Data", 1, 1, [*rows, ["=A8+A15", "=B8+B15"]])]))
    assert (rows_in(table), list(table.skipped)) == (DATA, [8, 15, 16])


@pytest.mark.parametrize("last", ["2048,4096,0", "2048,4096,"])
def test_no_row_is_dropped_because_doses_double(tmp_path, last):
    text = "Dose,Cost,Class\n" + "".join(f"{2**n},{2 ** (n + 1)},{int(3 < n < 8)}\n" for n in range(11)) + last
    assert len(read(csv_file(tmp_path, text)).rows) == 12


def test_a_table_whose_formulas_use_a_block_of_constants_is_still_the_data(tmp_path):
    constants = ("Data", 1, 9, [["Term", "Value"], ["b0", -1], ["b1", 0.1], ["b2", 0.2]])
    formulas = {
        "Logit": "=$J$2+$J$3*A{r}+$J$4*B{r}",
        "p": "=1/(1+EXP(-D{r}))",
        "Odds": "=EXP(D{r})",
        "LL": "=C{r}*E{r}",
    }
    table = read(with_columns(tmp_path, formulas, constants))
    assert (table.region.area.plain, table.target.name, list(table.left_out)) == ("A1:G13", "Class", [*formulas])


WEIGHTS = ("Data", 1, 12, [[0.05], [1.9], [-1.7]])


@pytest.mark.parametrize(
    "model",
    [
        {"p": "=1/(1+EXP(-($L$1+$L$2*A{r}+$L$3*B{r})))", "Call": "=IF(D{r}>0.5,1,0)", "Loss": "=(C{r}-D{r})^2"},
        {"Unit": "=TANH($L$1*A{r})", "Out": "=$L$2*D{r}+B{r}", "Right": "=IF(ROUND(E{r},0)=C{r},1,0)"},
        {"予測": "=0.52*A{r}-1.37", "残差": "=C{r}-D{r}"},
        {"t": "=2*C{r}-1", "f": "=SUMPRODUCT(A{r}:B{r},Weights!$A$1:$B$1)", "Hinge": "=MAX(0,1-D{r}*E{r})"},
    ],
)
def test_the_sheets_own_model_is_no_feature(tmp_path, model):
    table = read(with_columns(tmp_path, model | {"Ratio": "=A{r}/B{r}"}, WEIGHTS, ("Weights", 1, 1, [[0.3, 0.1]])))
    assert [column.name for column in table.typed_columns] == ["Width", "Load", "Ratio", "Class"]


@pytest.mark.parametrize(
    "formula",
    [
        "=A{r}*$L$1",
        "=A{r}/B{r}",
        "=100*(A{r}-B{r})^2/B{r}",
        "=3.14*A{r}*B{r}*7.85",
        "=(A{r}-AVERAGE($A$2:$A$13))/STDEV($A$2:$A$13)",
        "=VLOOKUP(A{r},$L$1:$M$3,2)",
        "=Raw!A{r}*$L$1+$L$2",
    ],
)
def test_a_derived_feature_stays_one_when_it_is_compared_with_the_target(tmp_path, formula):
    path = with_columns(tmp_path, {"Mine": formula, "Gap": "=C{r}-D{r}"}, WEIGHTS, ("Raw", 2, 1, [[1.5]] * 12))
    assert read(path).left_out == {"Gap": Exclusion.OF_TARGET}


@pytest.mark.parametrize(
    ("target", "values", "is_prediction"),
    [
        ([row[1] for row in DATA], [row[1] + row[0] for row in DATA], True),
        ([row[1] for row in DATA], [1000 * row[0] for row in DATA], False),
        (["OK", "NG"] * 6, ["OK", "NG"] * 5 + ["NG", "NG"], True),
        (["OK", "NG"] * 6, ["big", "small", "small"] * 4, False),
    ],
)
def test_a_prediction_that_no_formula_tests_is_known_by_its_values(tmp_path, target, values, is_prediction):
    formulas = [UserFormula(f"$L$1+$L$2*A{row}", value) for row, value in enumerate(values, 2)]
    rows = [["Width", "Y", "Mine"], *zip((row[0] for row in DATA), target, formulas, strict=True)]
    table = read(write_blocks(tmp_path / "book.xlsx", [("Data", 1, 1, rows), WEIGHTS]), target="Y")
    assert ("Mine" in table.left_out) == is_prediction


STATISTICS = ["=SUM(A2:A13)", "=AVERAGE(B2:B13)", "=SUMSQ(A2:A13)", "=MAX(A:A)", "=COUNT(B2:B13)", "=E2/E6", "=E3-E7"]


@pytest.mark.parametrize(
    "side",
    [
        [["Figure", "Value"], *zip(["sum", "mean", "squares", "max", "count", "a", "b"], STATISTICS, strict=True)],
        [[], *zip(["合計", "平均", "平方和", "最大", "件数", "傾き", "切片"], STATISTICS, strict=True)],
        [["sum", "mean"], STATISTICS[:2], [], ["total", "max"], STATISTICS[2:4], ["n", 12], ["k", "=E3*D2"]],
        [["n", "=COUNT(A2:A13)"], ["mean", "sd", "min", "max"], [None], [f"={f}(A2:A13)" for f in ("SUM", "MIN") * 2]],
    ],
)
@pytest.mark.parametrize("forecasts", [0, 3, 15])
def test_statistics_that_touch_the_data_cost_it_no_row(tmp_path, side, forecasts):
    below = ("Data", 15, 4, [[40 + n, "=D{r}*$E$3"] for n in range(forecasts)])
    path = write_blocks(tmp_path / "book.xlsx", [("Data", 1, 1, [HEADER, *DATA]), ("Data", 1, 4, side), below])
    for options in ({}, {"range": "A1:G40"}):
        assert rows_in(read(path, **options)) == DATA


@pytest.mark.parametrize(
    "side",
    [
        [[], ["sum", 48], ["mean", 4], ["max", 6.75], ["min", 1.25], ["count", 12], ["sd", 1.8], ["slope", 0.2]],
        [[], ["平均", 43.5], ["合計", 522], ["件数", 12]],
        [["sum x", "sum y"], [48, 522], [], ["sum xy", "sum xx"], [2100, 228], ["cases:", 12], ["slope:", 0.2]],
    ],
)
def test_statistics_beside_the_data_are_known_in_a_text_file_too(tmp_path, side):
    rows = [[*row, *(figures or ["", ""])] for row, figures in zip_longest([HEADER, *DATA], side)]
    assert rows_in(read(csv_file(tmp_path, "\n".join(",".join(map(str, row)) for row in rows)))) == DATA


def test_a_column_that_is_headed_as_a_total_and_starts_with_one_is_data(tmp_path):
    left = np.cumsum([row[0] for row in DATA[::-1]])[::-1].tolist()
    rows = [["Width", "Total left", "Class"], *([row[0], rest, row[2]] for row, rest in zip(DATA, left, strict=True))]
    assert read(write_book(tmp_path / "book.xlsx", rows)).left_out == {}


def test_a_name_like_a_total_beside_a_number_like_a_mean_is_data(tmp_path):
    rows = [[row[0], "Summit" if index == 3 else f"Shop {index}", 1 + index, row[2]] for index, row in enumerate(DATA)]
    table = read(write_book(tmp_path / "book.xlsx", [["Width", "Shop", "Staff", "Class"], *rows]))
    assert [column.name for column in table.features] == ["Width", "Staff"]


def test_a_share_whose_range_is_not_anchored_is_no_side_sum(tmp_path):
    assert read(with_columns(tmp_path, {"Share": "=A{r}/SUM(A2:A13)"})).left_out == {}


def test_a_wide_block_of_formulas_does_not_hide_the_header(tmp_path):
    block = ("Data", 2, 4, [[f"=(A{{r}}-$A${row})^2" for row in range(2, 14)]] * 12)
    assert read(with_columns(tmp_path, {}, block), target="C").region.names[:3] == HEADER


def test_the_workings_of_the_corpus(corpus):
    table = read(corpus / "cases/sheets/side_sums.xlsx", range="A1:D14", target="B")
    assert ([column.name for column in table.features], table.rows.tolist()) == (["Oven minutes"], [*range(2, 10)])
    table = read(corpus / "cases/columns/own_prediction.xlsx", target="Y")
    assert [column.name for column in table.features] == ["X1", "X2"]
    table = read(corpus / "cases/tables/own_model_columns.xlsx", target="Renewed")
    assert [column.name for column in table.features] == ["tenure", "usage"]


def test_a_table_of_words_is_not_lost_among_blocks_of_figures(tmp_path):
    data = [
        [sky, wind, "yes" if sky == "sun" else "no"] for sky in ("sun", "rain", "fog") for wind in ("low", "high") * 2
    ]
    block = [["Split", "p", "q", "H", "Gain"], *([f"Sky {n}", n / 7, n / 9, n / 11, n / 13] for n in range(1, 8))]
    rows = [*data, [], ["Entropy", 0.92], [], *block]
    assert rows_in(read(write_book(tmp_path / "named.xlsx", [["Sky", "Wind", "Class"], *rows]))) == data
    with pytest.raises(kcsxl.UnclearError) as raised:
        read(write_book(tmp_path / "unnamed.xlsx", [["Sky", "Wind", "Play"], *rows]))
    assert raised.value.choices[0].value == "'Data'!A1:C13"


WORKINGS = ["title", "miss", "score", "sums", "statistics", "by class", "constants", "side", "log", "typed log"]
WORKINGS += ["notes", "pivot", "spare rows"]


@settings(max_examples=60)
@given(
    top=st.integers(1, 4),
    left=st.integers(1, 3),
    count=st.integers(12, 40),
    width=st.integers(1, 4),
    gap=st.integers(0, 2),
    seed=st.integers(0, 99),
    workings=st.sets(st.sampled_from(WORKINGS), min_size=1, max_size=6),
    labels=st.sampled_from([(0, 1), ("NG", "OK"), None]),
    name=st.sampled_from(["Class", "Went well"]),
)
def test_scattered_workings_leave_the_clean_table_or_a_fair_question(
    tmp_path_factory, top, left, count, width, gap, seed, workings, labels, name
):
    random = np.random.default_rng(seed)
    values = random.normal(5, 2, (count, width + 1)).round(3).tolist()
    data = [[*row[:-1], labels[index % 2] if labels else row[-1]] for index, row in enumerate(values)]
    header = [*(f"Measure {letter}" for letter in "ABCD"[:width]), name]
    top += 2 * ("title" in workings)
    x, y, last = letters(left), letters(left + width), top + count
    xs, ys = (f"${column}${top + 1}:${column}${last}" for column in (x, y))

    columns = {"Miss": f"=IF({y}{{r}}=1,{x}{{r}},0)"} if "miss" in workings else {}
    columns |= {"Fitted": f"={x}{{r}}*SLOPE({ys},{xs})"} if "score" in workings else {}
    rows = [[*header, *columns], *([*row, *columns.values()] for row in data)]
    rows += [[*[None] * len(header), *columns.values()]] * 3 * ("spare rows" in workings and bool(columns))
    blocks = [("Data", top, left, rows), ("Data", 1, left, [["Trial of 3 May"] * ("title" in workings)])]
    spans = [f"{letters(column)}{top + 1}:{letters(column)}{last}" for column in range(left, left + width)]
    log = [["k", "w", "b"], [0, 0.1, 0.2], *[["=@0{above}+1", "=@1{above}*0.9", "=@2{above}-@1{above}"]] * 45]
    below = {
        "sums": (0, [[f"=SUM({span})" for span in spans], [f"=AVERAGE({span})" for span in spans]]),
        "statistics": (gap, [["slope =", f"=SLOPE({ys},{xs})"], ["r", f"=CORREL({ys},{xs})"]]),
        "by class": (1, [["Group", "Mean"], *([label, f"=AVERAGEIF({ys},{x}{{r}},{xs})"] for label in labels or "ab")]),
        "constants": (1, [["rate", 0.05], ["tolerance", 0.001]]),
        "typed log": (2, [["Iteration", "Loss", "Change"], *([n, 1 / n, 0.5 / n] for n in range(1, 50))]),
    }
    row = top + len(rows)
    for kind in filter(workings.__contains__, below):
        blocks.append(("Data", row := row + below[kind][0], left, below[kind][1]))
        row += len(below[kind][1])
    column = left + len(rows[0])
    if "side" in workings:
        side = [["Mean", f"=AVERAGE({xs})"], ["Spread", f"=STDEV({xs})"], ["Rows", f"=COUNTA({ys})"]]
        blocks.append(("Data", top + seed % 4, column := column + gap, side))
        column += 2
    if "notes" in workings:
        blocks += [("Data", top + 2 + 3 * n, column + (n + seed) % 2, [[f"see page {n}"]]) for n in range(3)]
        column += 2
    if "log" in workings:
        at = {ord(str(n)): letters(column + 1 + n) for n in range(3)}
        placed = [[c if isinstance(c, int | float) else _lettered(c, at) for c in cells] for cells in log]
        blocks.append(("Data", top, column + 1, placed))
    if "pivot" in workings:
        bins = ([n, f"=COUNTIF(Data!{xs},A{{r}})", f"=SUMIF(Data!{xs},A{{r}})"] for n in range(50))
        blocks.append(("Bins", 1, 1, [["Bin", "Rows", "Sum"], *bins]))

    path, answers = write_blocks(tmp_path_factory.mktemp("workings") / "book.xlsx", blocks), {}
    try:
        table = read(path)
    except kcsxl.UnclearError as question:
        assert (labels, name) == (None, "Went well"), question
        answers = {question.choices[0].option: question.choices[0].value}
        table = read(path, **answers)
    assert [column.name for column in table.typed_columns] == header
    assert rows_in(table) == data


def _lettered(formula, columns):
    first, *rest = formula.split("@")
    return first + "".join(part[0].translate(columns) + part[1:] for part in rest)

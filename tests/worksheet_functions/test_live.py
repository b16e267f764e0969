"""The live workbook, recalculated with the real functions and a formula engine."""

import datetime
import re
import sys

import pytest
from openpyxl.utils.datetime import to_excel

from tests.audit import assert_no_faults
from tests.excel_stand_in import NOT_AVAILABLE
from tests.spreadsheets import Sheets, parts, recalculated, write_book
from tests.tables import DELIVERY, HEADER, mixed, rings

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="would set up this computer's own Excel")

DAYS = {"yes": datetime.datetime(2024, 4, 1), "no": datetime.datetime(2024, 10, 1)}
RARE = [
    ["a", "b", "t"],
    *([*x, "bad" if t > 0 else "good"] for n, (x, t) in enumerate(zip(*rings(90), strict=True)) if t < 0 or n % 6 == 0),
]


def array_formulas(sheets):
    return [cell for page in sheets.book for cell in page._cells.values() if hasattr(cell.value, "ref")]


def as_excel_would(excel, path, change=lambda sheets: None):
    """Make the change, call each function on its ranges, fill its array, and work out the plain formulas."""
    sheets = Sheets(path, values=False)
    change(sheets)
    for cell in sorted(array_formulas(sheets), key=lambda cell: "KCS_FIT" not in cell.value.text):
        name, inside = re.fullmatch(r"=(KCS_\w+)\((.*)\)", cell.value.text).groups()
        ranges = [
            [[NOT_AVAILABLE if c.value == "#N/A" else c.value for c in row] for row in sheets.cells(part)]
            for part in inside.split(",")
        ]
        result = getattr(excel, name)(*ranges)
        result = result if isinstance(result, list) else [result]
        rows = result if isinstance(result[0], list) else [result]
        area = cell.parent[cell.value.ref if ":" in cell.value.ref else f"{cell.value.ref}:{cell.value.ref}"]
        for down, line in enumerate(area):
            row = rows[0] if len(rows) == 1 else rows[down] if down < len(rows) else []
            for across, target in enumerate(line):
                value = row[0] if len(row) == 1 else row[across] if across < len(row) else "#N/A"
                target.value = to_excel(value) if isinstance(value, datetime.datetime) else value
    for page in sheets.book:
        for cell in page._cells.values():
            if cell.value == "":
                cell.value = '=""'
    sheets.book.save(path.with_suffix(".xlsx"))
    return recalculated(path.with_suffix(".xlsx"), "ironcalc")


def live(cli, tmp_path, rows, *options):
    data = [write_book(tmp_path / "data.xlsx", rows), "--target", rows[0][-1]] if rows else []
    assert "Import Functions" in cli("excel", *data, *options, "-o", "live.xlsm")
    return tmp_path / "live.xlsm"


def plain(value):
    return to_excel(value) if isinstance(value, datetime.datetime) else "" if value is None else value


@pytest.mark.parametrize(
    "rows",
    [
        None,
        mixed(30, ("a", "b", "c")),
        [["x", "y"], *([x, x * x + 0.5] for x in range(3, 40, 3))],
        [HEADER, *([x, y, DAYS[t]] for x, y, t in DELIVERY)],
    ],
)
def test_every_stored_value_is_what_the_functions_and_formulas_give(excel, cli, tmp_path, rows):
    path = live(cli, tmp_path, rows)
    stored, fresh = Sheets(path), as_excel_would(excel, path)
    assert_no_faults(path)
    for title in ("Data", "Model", "Workings"):
        cells = stored.book[title]._cells
        kept = {place: plain(cell.value) for place, cell in cells.items()}
        assert {place: plain(fresh.book[title].cell(*place).value) for place in cells} == pytest.approx(kept)


def test_it_names_this_python_and_keeps_its_own_folder_off_the_path(cli, tmp_path):
    stored = Sheets(live(cli, tmp_path, None, "--textbook"))
    assert {name.upper(): value for name, value in stored.book["xlwings.conf"].values} == {
        "INTERPRETER_WIN": sys.executable,
        "UDF MODULES": "kcsxl.udf",
        "ADD_WORKBOOK_TO_PYTHONPATH": "False",
    }
    assert "Import Functions" in stored.text("Start")
    assert "xl/vbaProject.bin" in parts(stored.path)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(("rows", "options"), [(None, []), (RARE, ["--catch", "0.9"])], ids=["plain", "cut-off"])
def test_a_third_label_becomes_a_class(excel, cli, tmp_path, rows, options, count):
    first = 5 + (len(rows) - 1 if rows else len(DELIVERY))

    def add(sheets):
        for row in range(count):
            for column, value in enumerate([4 if rows else 60, (4 if rows else 60) + (row + 1) / 7, "later"], 1):
                sheets.book["Data"].cell(first + row, column, value)

    fresh = as_excel_would(excel, live(cli, tmp_path, rows, *options), add)
    data = list(fresh.book["Data"].values)
    captions, added = data[3], dict(zip(data[3], data[first - 1], strict=True))
    assert isinstance(added["f: later"], float)
    assert len([caption for caption in captions if str(caption).startswith("f: ")]) == 3
    if count > 1:  # a soft margin may overrule a single row
        assert (added["Predicted"], added["f: later"] > 0) == ("later", True)
    assert added[captions[1]] in [cell.value for cell in fresh.book["Workings"]._cells.values()], "it is charted"
    if rows:
        assert dict(fresh.book["Options"].values)["focus"] == "bad"


def test_rows_can_be_inserted_deleted_and_sorted(cli, tmp_path):
    """Excel forbids these across an array, and deleting a row breaks references to its cells and loses its contents."""
    sheets = Sheets(live(cli, tmp_path, None, "--textbook"), values=False)
    assert {cell.parent.title for cell in array_formulas(sheets)} == {"Model", "Workings"}
    assert sheets.place("kcs_options")[0].title != "Data"
    others = " ".join(sheets.text(title) for title in sheets.book.sheetnames if title != "Data")
    assert not re.search(r"Data'?!", others + parts(sheets.path)["xl/charts/chart1.xml"].decode())
    answers = {row[3:] for row in sheets.book["Data"].iter_rows(5, values_only=True)}
    assert len(answers) == 1, "every row has the same formulas"
    assert set(re.findall(r"(?<![!:])\$[A-Z]+\$(\d+)", " ".join(filter(None, answers.pop())))) == {"4"}

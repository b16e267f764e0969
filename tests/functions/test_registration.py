"""The functions as xlwings and the live workbook see them."""

import re
import sys

import pytest

from tests.excel_stand_in import NOT_AVAILABLE
from tests.spreadsheets import Sheets, parts, write_book
from tests.tables import mixed


def test_the_functions_import_into_vba_with_help(excel):
    names = {"KERNEL", "GRAM", "LAMBDAS", "W0", "FIT", "F", "PREDICT", "BOUNDARY", "VALIDATE"}
    assert set(re.findall(r"^Function KCS_(\w+)\(", excel.vba, re.MULTILINE)) == names
    assert "Function KCS_KERNEL(x, y, Optional beta, Optional gamma)" in excel.vba
    assert "Volatile" not in excel.vba
    for function in excel.functions.values():
        for text in (function["ret"]["doc"], *(argument["doc"] for argument in function["args"])):
            assert 20 < len(text) <= 255
            assert not text.startswith(("Positional", "Python function"))


@pytest.mark.parametrize(
    "rows", [None, mixed(30, ("a", "b", "c")), [["x", "y"], *([x, x * x + 0.5] for x in range(3, 40, 3))]]
)
def test_each_formula_of_the_live_workbook_calls_a_real_function_and_holds_its_result(excel, cli, tmp_path, rows):
    data = [write_book(tmp_path / "data.xlsx", rows), "--target", rows[0][-1]] if rows else []
    assert "Import Functions" in cli("excel", *data, "-o", "live.xlsm")
    stored, formulas = Sheets("live.xlsm"), Sheets("live.xlsm", values=False)
    assert "Import Functions" in stored.text(stored.book.sheetnames[0])
    assert list(stored.book["xlwings.conf"].values) == [
        ("Interpreter_Win", sys.executable),
        ("UDF Modules", "kcsxl.udf"),
    ]
    assert "xl/vbaProject.bin" in parts("live.xlsm")

    def cells(area):
        plain = lambda value: str(value) if hasattr(value, "year") else NOT_AVAILABLE if value == "#N/A" else value  # noqa: E731
        return [[plain(cell.value) for cell in row] for row in area]

    called = set()
    for page in formulas.book:
        for cell in (cell for cell in page._cells.values() if "KCS_" in str(getattr(cell.value, "text", ""))):
            name, inside = re.fullmatch(r"=(\w+)\((.*)\)", cell.value.text).groups()
            result = getattr(excel, name)(*(cells(stored.cells(part)) for part in inside.split(",")))
            result = result if isinstance(result, list) else [[result]]
            result = result if isinstance(result[0], list) else [result[:1]]
            area = stored.book[page.title][cell.value.ref]
            held = cells(area if isinstance(area, tuple) else [[area]])
            assert len(result) <= len(held)
            for fresh, kept in zip(result, held, strict=False):
                assert fresh == pytest.approx(["" if value is None else value for value in kept[: len(fresh)]])
            called.add(name)
    assert called >= {"KCS_FIT", "KCS_LAMBDAS", "KCS_W0", "KCS_F", "KCS_PREDICT"} | (
        {"KCS_BOUNDARY"} if not rows else set()
    )

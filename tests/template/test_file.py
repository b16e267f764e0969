"""The workbook as it is written: its stored values, its chart, and what Excel would object to."""

import re

import numpy as np
import pytest
from lxml import etree

import kcsxl
from kcsxl.formula.address import Area
from kcsxl.formula.lexer import references
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import Package
from tests.audit import assert_no_faults
from tests.spreadsheets import assert_consistent, parts, sweep
from tests.tables import DELIVERY
from tests.template.books import DELIVERY_BOOK, TEMPLATE


def cells_of(path):
    package = Package(path.read_bytes(), "")
    return {sheet.name: list(scan.cells(scan.sheet_xml(package, sheet.part), [])) for sheet in package.sheets}


@pytest.fixture(scope="module")
def cells():
    return cells_of(DELIVERY_BOOK)


@pytest.mark.parametrize("path", [DELIVERY_BOOK, *sweep(TEMPLATE)], ids=["delivery", "template"])
def test_the_shipped_workbooks_are_current_and_store_what_libreoffice_calculates(calc, tmp_path, path):
    written = cells_of(kcsxl.write_formulas(output=tmp_path / "new.xlsx", empty=path == TEMPLATE).output)
    stored = cells_of(path)
    assert [[c.formula for c in sheet] for sheet in written.values()] == [
        [c.formula for c in s] for s in stored.values()
    ]
    assert_consistent(parts(path))
    assert_no_faults(tmp_path / "new.xlsx")

    calc.open(path)
    calc.calculate_all()
    for title, found in written.items():
        area = Area(1, 1, max(cell.row for cell in found), max(cell.column for cell in found))
        fresh = calc.read(f"{title}!{area.plain}")
        for cell in found:
            value = fresh[(cell.row - 1) * area.width + cell.column - 1]
            if isinstance(cell.value, str | None):
                assert (cell.value or "") == ("#N/A" if value is None else value), (title, cell)
                assert cell.value != "#N/A" or title == "6 Chart"
            else:  # late steps divide by numbers near 0, which magnifies rounding
                close = 1e-3 if title == "3 Steps" else 1e-8
                assert abs(value - cell.value) <= close * (1 + abs(value)), (title, cell)


def test_it_keeps_to_what_any_excel_takes(cells):
    texts = {cell.formula for sheet in cells.values() for cell in sheet if cell.formula}
    used = {name for text in texts for name in re.findall(r"([A-Z][A-Z0-9._]*)\(", re.sub(r'"[^"]*"', "", text))}
    assert used <= set(
        "ABS ADDRESS AND AVERAGE COLUMN COS COUNT COUNTA EXP IF IFERROR INDEX INT ISBLANK ISERROR ISLOGICAL "  # noqa: SIM905
        "ISNUMBER LARGE LOG10 LOWER MATCH MAX MEDIAN MIN MINVERSE MMULT MOD NA NOT OR ROW SIN SQRT STDEVP "
        "SUBSTITUTE SUM SUMPRODUCT TRANSPOSE TRIM".split()
    )
    inverted = {Area.parse(found).height for text in texts for found in re.findall(r"MINVERSE\(([^+]+)\+", text)}
    assert inverted == {25, 50}
    assert max(len(words) for text in texts for words in re.findall(r'"((?:[^"]|"")*)"', text) or [""]) <= 255
    assert not any(cell.is_array for title in ("Summary", "Data", "Results", "Predict") for cell in cells[title])
    assert not [
        c for sheet in cells.values() for c in sheet if not c.is_array and re.search("TRANSPOSE|MMULT", c.formula or "")
    ]
    assert {(cell.row, cell.column) for cell in cells["Data"] if cell.formula} == {(3, 1)}  # outside what is read
    assert b"iterate" not in parts(DELIVERY_BOOK)["xl/workbook.xml"]


def test_no_plain_formula_can_miss_libreoffices_first_edit(cells):
    """`template.workings.page` gives the rule. A range counts by its first cell."""
    by_place = {(title, cell.row, cell.column): cell for title, sheet in cells.items() for cell in sheet}
    arrays = {
        (title, row, column)
        for (title, _, _), cell in by_place.items()
        if cell.is_array
        for area in [cell.filled]
        for row in range(area.top, area.bottom + 1)
        for column in range(area.left, area.right + 1)
    }
    plain = {
        place: {
            (found.sheet, found.area.top, found.area.left) for found in references(cell.formula, place[0]) if found.area
        }
        for place, cell in by_place.items()
        if cell.formula and not cell.is_array
    }
    told = {place for place in plain if "ROW(" in by_place[place].formula}
    while more := {place for place in plain.keys() - told if plain[place] & told}:
        told |= more
    assert [place for place in plain.keys() - told if plain[place] & arrays] == []


def test_the_chart_follows_the_model_in_the_users_units(calc):
    chart = etree.fromstring(parts(DELIVERY_BOOK)["xl/charts/chart1.xml"])
    calc.open(DELIVERY_BOOK)
    calc.type("Data!B21", [[18, 0, "no"]])
    rows = [*DELIVERY, [18, 0, "no"]]
    model = kcsxl.fit([row[:2] for row in rows], [row[2] for row in rows], textbook=True)

    def points(series):
        x, y = (calc.read(series.findtext(f"{{*}}{axis}//{{*}}f").replace("'", "")) for axis in ("xVal", "yVal"))
        return np.array([pair for pair in zip(x, y, strict=True) if isinstance(pair[1], float)])

    shade, upper, lower, boundary, yes, no, rings = map(points, chart.findall(".//{*}ser")[:7])
    for line, level in ((upper, 1), (lower, -1), (boundary, 0), (shade, 0)):
        assert len(line) > 50
        np.testing.assert_allclose(model.decision_function(line), level, atol=0.05)
    assert (model.decision_function(shade.reshape(-1, 2, 2).mean(axis=1)) > 0).all()
    assert [yes.tolist(), no.tolist()] == [[row[:2] for row in rows if row[2] == label] for label in ("yes", "no")]
    support = np.array([row[:2] for row in rows])[model.lambdas > 0]
    np.testing.assert_allclose(rings.reshape(len(support), -1, 2)[:, 1:].mean(axis=1), support, atol=1e-9)

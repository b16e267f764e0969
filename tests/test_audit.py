"""Each check of the audit, on a made-up workbook that has the fault and on one that just avoids it."""

import time
import zipfile

import openpyxl
import pytest
from openpyxl.chart import LineChart, Reference
from openpyxl.formatting.rule import FormulaRule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from tests.audit import faults, main
from tests.spreadsheets import parts, rewrite


@pytest.fixture
def write(tmp_path):
    """Write a workbook with the sheets Main and "Bob's data". Cells are on Main; those of a range form an array."""

    def workbook(cells=None, names=None, change=lambda page: None):
        book = openpyxl.Workbook()
        page = book.active
        page.title = "Main"
        book.create_sheet("Bob's data")
        for place, value in (cells or {}).items():
            title, _, area = place.rpartition("!")
            book[title or "Main"][area.partition(":")[0]] = ArrayFormula(area, value) if ":" in area else value
        for place, text in (names or {}).items():
            title, _, name = place.rpartition("!")
            (book[title] if title else book).defined_names.add(DefinedName(name, attr_text=text))
        change(page)
        book.save(tmp_path / "made-up.xlsx")
        return tmp_path / "made-up.xlsx"

    return workbook


def found(path):
    return [(fault.kind, fault.place) for fault in faults(path)]


def replaced(path, old, new):
    """Change the XML, for what openpyxl will not write."""
    return rewrite(path, lambda name, data: data.replace(old.encode(), new.encode()))


def validation(**settings):
    return lambda page: page.add_data_validation(DataValidation(sqref="B2", **settings))


def conditional_format(formula):
    return lambda page: page.conditional_formatting.add("B2", FormulaRule([formula]))


def chart(series, title="Main"):
    def add(page):
        lines = LineChart()
        lines.add_data(Reference(range_string=f"{title}!A1:{openpyxl.utils.get_column_letter(series)}2"))
        page.add_chart(lines)

    return add


def test_a_name_is_defined_once_in_a_scope_whatever_its_case(write):
    assert not found(write(names={"rate": "1", "Main!rate": "2", "Bob's data!RATE": "3"}))
    assert found(write(names={"rate": "1", "RATE": "2"})) == [("duplicate name", "the name RATE")]
    assert found(write(names={"Main!rate": "1", "Main!Rate": "2"})) == [("duplicate name", "the name Main!Rate")]


FORMULA_LIMITS = {
    "characters in a formula": (8192, lambda size: "1+" * 4000 + "0" * (size - 8001)),
    "levels of nesting": (64, lambda size: "ABS((" * size + "1" + "))" * size),
    "arguments": (255, lambda size: f"SUM({','.join(['MAX(1,2)'] * size)})"),
    "characters in a text constant": (255, lambda size: 'LEN("""' + "x" * (size - 1) + '")'),
}
HOLDERS = {
    "Main!A1": lambda formula: {"cells": {"A1": f"={formula}"}},
    "the name long": lambda formula: {"names": {"long": formula}},
    "the conditional format of Main!B2": lambda formula: {"change": conditional_format(formula)},
    "the validation of Main!B2": lambda formula: {"change": validation(type="custom", formula1=formula)},
}


@pytest.mark.parametrize("place", HOLDERS)
@pytest.mark.parametrize("what", FORMULA_LIMITS)
def test_the_limits_on_a_formula_hold_wherever_it_is(write, what, place):
    most, formula = FORMULA_LIMITS[what]
    assert not found(write(**HOLDERS[place](formula(most))))
    assert faults(write(**HOLDERS[place](formula(most + 1)))) == [
        ("over a limit", place, f"{most + 1} {what}, and Excel takes {most}")
    ]


def test_a_formula_may_grow_too_long_as_it_is_filled_down(write):
    cells = {f"A{row}": f"=B{row}+" + "1+" * 4000 + "0" * 188 for row in (8, 9, 10)}
    assert found(write(cells)) == [("over a limit", "Main!A10")]


@pytest.mark.filterwarnings("ignore:Title is more than 31")
@pytest.mark.parametrize(
    ("what", "most", "change"),
    [
        ("characters in a sheet name", 31, lambda size: lambda page: setattr(page, "title", "x" * size)),
        ("characters in a validation list", 255, lambda size: validation(type="list", formula1=f'"{"x" * size}"')),
        ("characters in a validation message", 255, lambda size: validation(prompt="x" * size)),
        ("characters in a validation message", 255, lambda size: validation(error="x" * size)),
        ("characters in a validation title", 32, lambda size: validation(errorTitle="x" * size)),
        ("series in a chart", 255, chart),
    ],
)
def test_the_other_limits(write, what, most, change):
    assert not found(write(change=change(most)))
    assert [fault.detail for fault in faults(write(change=change(most + 1)))] == [
        f"{most + 1} {what}, and Excel takes {most}"
    ]


@pytest.mark.parametrize("cell", ['t="inlineStr"><is><t>{}</t></is>', 't="str"><f>B1</f><v>{}</v>'])
def test_the_text_in_a_cell_is_counted_in_utf_16(write, cell):
    def holding(text):
        return replaced(write({"A1": 7}), 't="n"><v>7</v>', cell.format(text))

    assert not found(holding("x" * 32_767))
    assert found(holding("x" * 32_768)) == found(holding("𠮷" * 16_384)) == [("over a limit", "Main!A1")]


def test_a_shared_text_is_reported_in_the_cell_that_shows_it(write):
    def holding(text):
        path = replaced(write({"A1": 7}), 't="n"><v>7</v>', 't="s"><v>0</v>')
        package = parts(path)
        package["xl/sharedStrings.xml"] = f"<sst><si><t>{text}</t></si></sst>"
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in package.items():
                archive.writestr(name, data)
        return path

    assert not found(holding("x" * 32_767))
    assert found(holding("x" * 32_768)) == [("over a limit", "Main!A1")]


NAMES = {"one": "Main!$B$1", "many": "Main!$B$1:$B$3", "alias": "many", "doubled": "Main!$B$1:$B$3*2"}


@pytest.mark.parametrize(
    ("faulty", "clean"),
    [
        ("B1:B3", "B1:B1"),
        ("B:B+1", "SUM(B:B)+1"),
        ("-2:2", "-SUM(2:2)"),
        ("2*many", "2*one"),
        ("ABS(alias)", "MAX(alias)"),
        ("doubled", "SUM(doubled)"),
        ("SUM(B1:B3*2)", "SUMPRODUCT(B1:B3*2)"),
        ("MAX(ABS(B1:B3))", "SUMPRODUCT(MAX(ABS(B1:B3)))"),
        ("SUM({1,2}*B1:C1)", "SUM({1,2}*B1)"),
        ("MATCH(1,--(B1:B3>0),0)", "MATCH(1,INDEX(--(B1:B3>0),0),0)"),
        ("MATCH(B1:B3,C1:C3,0)", "MATCH(B1,C1:C3,0)"),
        ("SUMPRODUCT(IF(B1:B3>0,1,0))", "SUMPRODUCT(B1:B3*IF(B1>0,1,0))"),
        ("SUMPRODUCT(IF(many,1,0))", "SUMPRODUCT(IF(one,B1:B3,C1:C3))"),
        ("SUMPRODUCT(IFERROR(1/B1:B3,0))", "IFERROR(SUMPRODUCT(1/B1:B3),0)"),
        ("IF(B1,C1:C3,0)", "SUM(IF(B1,C1:C3,0))"),
        ("SUMPRODUCT(B1:B3,TRANSPOSE(C1:E1))", "SUMPRODUCT(MMULT(C1:E1,B1:B3*2))"),
        ("MMULT(B1:B3,C1:E1)", "MMULT(C1:E1,B1:B3)"),
        ("INDEX(B1:C3,0,1)+1", "INDEX(B1:C3,2,1)+INDEX(B1:C1,0,1)"),
        ("SUMPRODUCT(INDEX(B1:B3,ROW(C1:C3)))", "SUMPRODUCT(B1:B3*ROW(C1:C3))"),
        ("B1:INDEX(B:B,3)+1", "SUM(B1:INDEX(B:B,3),INDEX(C:C,1):C3)"),
        ("OFFSET(B1,1,0,3)", "OFFSET(B1,1,0)"),
    ],
)
def test_implicit_intersection(write, faulty, clean):
    assert set(found(write({"A1": f"={faulty}"}, NAMES))) == {("implicit intersection", "Main!A1")}
    assert not found(write({"A1": f"={clean}", "A5:A5": f"={faulty}"}, NAMES))


def test_a_range_of_one_cell_may_grow_as_it_is_filled_down(write):
    assert found(write({f"A{row}": f"=2*B$1:B{row}" for row in (1, 2, 3)})) == [("implicit intersection", "Main!A3")]


@pytest.mark.parametrize(
    ("cells", "mended"),
    [
        ({"A1": "=IF(TRUE,1,A1)"}, {"A1": '=IF(TRUE,1,"A1")'}),
        ({"A1": "=SUM(B1:C3)", "C3": "=SUM(A1:B2)"}, {"C3": "=SUM(A2:B3)"}),
        ({"A1": "=INDEX(B:B,1)", "B900": "=A1"}, {"A1": "=INDEX(B1:B899,1)"}),
        ({"A1": "=SUM(5:5)", "Z5": "=A1"}, {"A1": "=SUM(6:6)"}),
        ({"A1": "=SUM(alias)", "B2": "=A1"}, {"A1": "=one"}),
        ({"A1": "='Bob''s data'!A1", "Bob's data!A1": "=main!A1"}, {"Bob's data!A1": "=Main!A2"}),
        ({"B2": "=ROWS(many)+SUM(many)"}, {"B2": "=ROWS(many)+ROW(B2)+COLUMN(B:B)+COLUMNS(A1:C3)"}),
        ({"A1": "=ROW(INDEX(B:B,A1))"}, {"A1": "=ROW(INDEX(B:B,A2))"}),
        ({"A1:B3": "=D1*{1,2}", "D1": "=B3"}, {"D1": "=B4"}),
        ({"A1": "=A4", "A2": "=A1", "A3": "=A2", "A4": "=A3"}, {"A1": "=A5"}),
        ({"A2": "=B1", "A3": "=B2", "B1": "=A1", "B2": "=SUM(A$1:A3)"}, {"B2": "=SUM(A$1:A2)"}),
    ],
)
def test_circular_references(write, cells, mended):
    (fault,) = faults(write(cells, NAMES))
    assert fault.kind == "circular reference"
    assert not found(write(cells | mended, NAMES))


def test_a_cycle_is_spelt_out(write):
    (fault,) = faults(write({"A1": "=B2", "B2": "=SUM(C:C)", "C7": "=B2"}))
    assert str(fault) == "Main!B2: circular reference: Main!B2 → Main!C7 → Main!B2"


def test_a_name_may_not_be_defined_by_itself(write):
    assert found(write({"A1": "=hen"}, {"hen": "egg", "egg": "hen+1"})) == [("circular reference", "the name hen")]


def test_a_formula_that_excel_stored_once_is_followed_in_each_cell(write):
    def shared(last):
        path = write({"A1": "=B1", "A2": "=0", "B2": last})
        replaced(path, "<f>B1</f>", '<f t="shared" ref="A1:A2" si="0">B1</f>')
        return replaced(path, "<f>0</f>", '<f t="shared" si="0"/>')

    assert (found(shared("=A1")), found(shared("=A2"))) == ([], [("circular reference", "Main!A2")])


@pytest.mark.parametrize("place", HOLDERS)
@pytest.mark.parametrize(
    ("formula", "missing"),
    [
        ("rate", "the name rate"),
        ("Gone!C1", "the sheet Gone"),
        ("C1048577", "the name C1048577"),
        ("SUM(Sales[Net])", "the name Sales[Net]"),
        ("[1]Sheet1!C1", "the linked workbook [1]"),
    ],
)
def test_what_a_formula_names_must_exist(write, place, formula, missing):
    assert faults(write(**HOLDERS[place](formula))) == [("does not exist", place, missing)]


def test_a_name_of_one_sheet_is_not_seen_from_another(write):
    names = {"Bob's data!rate": "1", "Tax": "2"}
    assert found(write({"A1": "=rate"}, names)) == [("does not exist", "Main!A1")]
    cells = {"A1": "='Bob''s data'!rate + TAX + SUM(Sales[Net])", "Bob's data!A1": "=rate", "C1": "Net"}
    assert not found(write(cells, names, lambda page: page.add_table(Table(displayName="Sales", ref="C1:C3"))))


def test_a_chart_needs_its_sheet(write):
    assert found(write(change=chart(1, "Gone"))) == [("does not exist", "xl/charts/chart1.xml")]


def test_a_long_sheet_is_quick_and_is_followed_to_its_last_row(write):
    last = 40_001
    rows = "".join(
        f'<row r="{row}"><c r="A{row}"><f>IF(C{row}="","",SUMPRODUCT($D$1:$D$9*C{row})+B{row - 1})</f></c>'
        f'<c r="B{row}"><f>SUM(A$2:A{row})</f></c></row>'
        for row in range(2, last + 1)
    )
    path = replaced(write({"D1": f"=B{last}"}), "</sheetData>", f"{rows}</sheetData>")
    start = time.process_time()
    assert ("circular reference", "Main!D1") in found(path)
    assert time.process_time() - start < 20


def test_the_command_fails_if_any_workbook_has_a_fault(write, capsys):
    assert (main([write({"A1": "=B1"})]), main([write({"A1": "=A1"})])) == (0, 1)
    assert capsys.readouterr().out.splitlines()[-1].endswith("Main!A1: circular reference: Main!A1 → Main!A1")

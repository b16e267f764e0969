"""Expressions evaluate by Excel's rules: as worked by hand, and as LibreOffice and IronCalc calculate their text."""
# ruff: noqa: F403, F405

import numpy as np
import pytest

from kcsxl.formula.address import MAX_ROWS, Area, RelativeReference
from kcsxl.formula.arrays import Error
from kcsxl.formula.expression import ArrayConstant, Constant, Name, RowConstants, added, ones_and_zeros
from kcsxl.formula.functions import *
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.page import Book
from tests.spreadsheets import ENGINES, Sheets, recalculated

SHEET = "It's data"
MIXED = [2.5, "text", True, None, -4.0, "", 0.0, "TEXT"]
MATRIX = [[2.0, 1.0], [1.0, 3.0]]
mixed, numbers, matrix = Area(1, 1, 8, 1, SHEET), Area(1, 2, 4, 2, SHEET), Area(1, 3, 2, 4, SHEET)
number, text, true, blank, negative, empty, zero, capitals = map(mixed.row, range(8))
blanks, column, failed = Area(1, 6, 3, 6, SHEET), Area(1, 2, MAX_ROWS, 2, SHEET), Area(1, 7, 2, 7, SHEET)
c = Constant
LIBREOFFICE, IRONCALC = "libreoffice", "ironcalc"

# Each case has an expression, its value by Excel's documented rules, and any engine that is known to depart from them.
# Most of LibreOffice's departures come from its taking TRUE for the number 1.
CASES = [
    (c("a").equals("A"), True),
    (text.equals(capitals), True),
    (EXACT(text, capitals), False),
    (text.differs_from("other"), True),
    (c("a") < "B", True),
    (text > 1e300, True),
    (true > "z", True, LIBREOFFICE),
    (c("1").equals(1), False),
    (blank.equals(0), True),
    (blank.equals(""), True),
    (blank.equals(False), True),
    (empty.equals(0), False),
    (blank > -1, True),
    (blank < "a", True),
    ((c(0.1) + 0.2).equals(0.3), True),
    (c(1.00000000000001) > 1, True),
    (number >= 2.5, True),
    (number <= negative, False),
    (blank, 0.0),
    (true + true, 2.0),
    (blank * 3 - 1, -1.0),
    (c("12") + 1, 13.0),
    (text + 1, Error.VALUE),
    (empty * 1, Error.VALUE),
    (number / zero, Error.DIVISION),
    (number / blank + NA(), Error.DIVISION),
    (zero**0, Error.NUMBER, LIBREOFFICE),
    (negative**0.5, Error.NUMBER),
    (-(number**2), -6.25),
    ((-number) ** 2, 6.25),
    (c(-2) ** 2, 4.0),
    (2 ** (c(3) ** 2), 512.0),
    ((2 ** c(3)) ** 2, 64.0),
    (10 - (number - 1), 8.5),
    (10 / (number * 2), 2.0),
    (number - -3, 5.5),
    ((number + 1) * 2, 7.0),
    ((number > 1).equals(negative > 1), False, IRONCALC),
    (number & "", "2.5"),
    ("<" & blank & ">", "<>"),
    (c(1) + 2 & "a", "3a"),
    (c(2) / 3 & "", "0.666666666666667", IRONCALC),
    (c(0.00002) & "", "0.00002"),
    (true & "", "TRUE", LIBREOFFICE),
    (c('say "no"'), 'say "no"'),
    (IF(c(1) > 0, 2), 2.0),
    (IF(c(1) < 0, 2), False),
    (IF(negative, "yes", "no"), "yes"),
    (IF(blank, "yes", "no"), "no"),
    (IF(text, 1, 2), Error.VALUE),
    (IF(NA(), 1, 2), Error.NOT_AVAILABLE),
    (IF(True, 1, 1 / zero), 1.0),
    (IFERROR(1 / zero, "none"), "none"),
    (IFERROR(number, "none"), 2.5),
    (AND(number, true, number > 0), True),
    (AND(mixed), False),
    (OR(zero, blank, False), False),
    (OR(mixed), True),
    (OR(True, NA()), Error.NOT_AVAILABLE, IRONCALC),
    (AND(blanks), Error.VALUE),
    (NOT(zero), True),
    (ISBLANK(blank), True),
    (ISBLANK(empty), False),
    (ISNUMBER(number), True),
    (ISNUMBER(blank), False),
    (ISLOGICAL(true), True),
    (ISERROR(text * 2), True),
    (ISNA(1 / zero), False),
    (ISNA(NA()), True),
    (ISREF(mixed), True),
    (SUM(mixed), -1.5, LIBREOFFICE),
    (SUM(numbers, 1, True), 23.0),
    (SUM(text, number), 2.5),
    (SUM(failed), Error.NOT_AVAILABLE),
    (MAX(numbers, 3), 9.0),
    (MAX(blanks), 0.0),
    (MIN(mixed), -4.0),
    (MAX(text, -1), -1.0),
    (AVERAGE(numbers), 5.25),
    (AVERAGE(blanks), Error.DIVISION),
    (MEDIAN(numbers), 5.5),
    (MEDIAN(numbers, 100), 7.0),
    (STDEVP(matrix), 0.6875**0.5),
    (LARGE(numbers, 2), 7.0),
    (LARGE(numbers, 5), Error.NUMBER),
    (COUNT(mixed), 3.0, LIBREOFFICE),
    (COUNT(failed, text, number), 2.0),
    (COUNTA(mixed), 7.0),
    (COUNTA(column), 4.0),
    (SUMPRODUCT(numbers, numbers), 147.0),
    (SUMPRODUCT(numbers > 4), 0.0, LIBREOFFICE),
    (SUMPRODUCT(ones_and_zeros(numbers > 4)), 2.0),
    (SUMPRODUCT(ones_and_zeros(mixed.equals("Text"))), 2.0),
    (SUMPRODUCT(MAX((numbers < 8) * ROW(numbers))), 4.0),
    (SUMPRODUCT(matrix * ArrayConstant([1, 0])), 3.0),
    (SUMXMY2(matrix.row(0), matrix.row(1)), 5.0),
    (INDEX(numbers, 3), 9.0),
    (INDEX(matrix.row(1), 2), 3.0),
    (INDEX(matrix, 2, 1), 1.0),
    (INDEX(number, 1) + SUMXMY2(number, zero), 8.75),
    (SUM(INDEX(matrix, 0, 2)), 4.0),
    (INDEX(numbers, 5), Error.REFERENCE),
    (ISERROR(INDEX(numbers, -1)), True),
    (ISBLANK(INDEX(column, 500)), True),
    (INDEX(Name("some_numbers"), 2), 4.0),
    (MATCH(9, numbers, 0), 3.0),
    (MATCH(8, numbers, 0), Error.NOT_AVAILABLE),
    (MATCH(0, mixed, 0), 7.0),
    (INDEX(numbers, MATCH(blank, numbers, 0)), Error.NOT_AVAILABLE),
    (ROW(negative) + COLUMN(matrix.column(1).row(0)), 9.0),
    (ADDRESS(3, 28, 4), "AB3"),
    (ABS(negative), 4.0),
    (INT(-number), -3.0),
    (MOD(negative, 3), 2.0),
    (MOD(1, zero), Error.DIVISION),
    (ROUND(number, 0), 3.0),
    (ROUND(-number, 0), -3.0),
    (ROUND(2.675, 2), 2.68),
    (ASINH(0.75), 0.6931471805599453),  # ln 2
    (SQRT(6.25) + LOG10(1000) + LN(EXP(2)) + SIN(0) + COS(0), 8.5),
    (SQRT(negative), Error.NUMBER),
    (LN(zero), Error.NUMBER),
    (EXP(1000), Error.NUMBER),
    (EXP(-1000), 0.0),
    (TRIM("  a   b "), "a b"),
    (TRIM(blank), ""),
    (LOWER(capitals), "text"),
    (LEFT(text, 2), "te"),
    (MID(text, 2, 2), "ex"),
    (SUBSTITUTE(capitals, "T", "^t"), "^tEX^t"),
    (SUBSTITUTE(text, "T", "-"), "text"),
    (DATE(2000, 1, 1), 36526.0),
    (MONTH(45351.9), 2.0),
    (MONTH(45352), 3.0),
    (WEEKDAY(45352), 6.0),
    (MONTH(-1), Error.NUMBER, LIBREOFFICE),
]
ARRAY_CASES = [
    (MMULT(matrix, matrix), [[5.0, 5.0], [5.0, 10.0]]),
    (MINVERSE(matrix), [[0.6, -0.2], [-0.2, 0.4]]),
    (TRANSPOSE(numbers), [[1.0, 4.0, 9.0, 7.0]]),
    (matrix.column(0) - TRANSPOSE(matrix.column(1)), [[1.0, -1.0], [0.0, -2.0]]),
    (IF(matrix > 1, matrix, "low"), [[2.0, "low"], ["low", 3.0]]),
    (IF(number > 0, 7, matrix), [[7.0, 7.0], [7.0, 7.0]]),
    (SUM(IF(numbers > 4, numbers, 0)), [[16.0]]),
    (MATCH(True, numbers > 4, 0), [[3.0]]),
    (IFERROR(MMULT(blanks.row(0), matrix.row(0)), -1), [[-1.0, -1.0]], IRONCALC),
]
FILLED_CASES = [
    (numbers.each_row * ROW(), [1.0, 8.0, 27.0, 28.0]),
    (IF(ISNUMBER(mixed.each_row), mixed.each_row / (numbers.each_row - 1), "-"), [Error.DIVISION, "-"]),
    (SUMPRODUCT(matrix.each_row, matrix.row(0)), [5.0, 5.0]),
    (INDEX(matrix.each_row, 2) & text, ["1text", "3text"]),
    (SUMPRODUCT(ones_and_zeros(numbers < numbers.each_row)), [0.0, 1.0, 3.0, 2.0]),
    (RelativeReference(numbers, step=2) + RowConstants([0.5, -10]), [1.5, -1.0]),
    (added([numbers.each_row] * 3), [3.0, 12.0]),
    (SUM(numbers.rows_so_far), [1.0, 5.0, 14.0, 21.0]),
    (MIN(matrix.rows_so_far) + COUNT(matrix.rows_so_far), [3.0, 5.0]),
]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A workbook with every case, and each case's area, expected values and engines that depart."""
    book = Book()
    page, data, filled = book.page("Cases"), book.page(SHEET), book.page("Filled")
    data.down(1, 1, MIXED)
    data.put(empty.top, 1, c(""))
    book.name("some_numbers", data.down(1, 2, np.array([1.0, 4.0, 9.0, 7.0])))
    for row, values in enumerate(MATRIX, 1):
        data.across(row, 3, values)
    data.fill_down(1, 7, 2, [c(1), NA()])
    cases = [(page.put(row, 1, formula), [[value]], but) for row, (formula, value, *but) in enumerate(CASES, 1)]
    for index, (formula, table, *but) in enumerate(ARRAY_CASES):
        cases.append((page.fill_array(page.area(1 + 3 * index, 3, *np.shape(table)), formula), table, but))
    for index, (formula, values) in enumerate(FILLED_CASES, 1):
        cases.append((filled.fill_down(1, index, len(values), formula), [[value] for value in values], []))
    path = tmp_path_factory.mktemp("evaluation") / "cases.xlsx"
    path.write_bytes(new_workbook(book).package().data)
    return path, cases


def differences(sheets, written, engine=None):
    path, cases = written
    texts, found = Sheets(path, values=False).book, []
    for area, table, departing in cases:
        for (down, across), expected in np.ndenumerate(np.array(table, object)):
            value = sheets.book[area.sheet].cell(area.top + down, area.left + across).value
            if isinstance(expected, Error):
                # LibreOffice has errors of its own, which it saves as it sees fit.
                same = value == expected.value or (engine == LIBREOFFICE and str(value).startswith("#"))
            elif isinstance(expected, float):
                same = type(value) in (int, float) and value == pytest.approx(expected, rel=1e-14)
            else:
                same = ("" if value is None else value) == expected and not isinstance(value, float)
            if not same and engine not in departing:
                formula = texts[area.sheet].cell(area.top, area.left).value
                found.append(f"{getattr(formula, 'text', formula)} gives {value!r}, not {expected!r}")
    return found


def test_the_stored_values_follow_excels_rules(written):
    assert differences(Sheets(written[0]), written) == []


@ENGINES
def test_an_engine_gets_the_same_from_the_text(written, engine):
    assert differences(recalculated(written[0], engine), written, engine) == []


def test_dates_follow_the_1904_calendar():
    book = Book(day_shift=1462)
    cells = book.page("Dates").across(1, 1, [DATE(2000, 1, 1), MONTH(31), WEEKDAY(0)])
    assert book.read(cells).cells().ravel().tolist() == [35064, 2, 6]  # 1904 began on a Friday


def test_a_formula_sees_cells_that_are_written_after_it_was_read():
    book = Book()
    page = book.page("Sheet")
    total = page.put(1, 1, SUM(page.area(2, 1, 3)))
    assert book.read(total).cells().item() == 0
    page.down(2, 1, [1, 2, 3])
    page.put(3, 1, 10)
    assert book.read(total).cells().item() == 14


def test_a_circular_reference_is_never_written():
    book = Book()
    page = book.page("Sheet")
    page.put(1, 1, SUM(page.area(1, 2, 3)))
    page.put(2, 2, page.area(1, 1) + 1)
    with pytest.raises(ValueError, match="depends on itself"):
        new_workbook(book)

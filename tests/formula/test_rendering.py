"""The text of expressions, and what becomes of one that is too long for Excel."""

import pytest

from kcsxl.errors import OutputError
from kcsxl.formula.address import MAX_ROWS, Area
from kcsxl.formula.expression import Constant, added
from kcsxl.formula.functions import ABS, IF, SUBSTITUTE, SUMPRODUCT
from kcsxl.formula.rendering import Rendering
from kcsxl.layout.workings import Workings
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.page import Book
from tests.spreadsheets import ENGINES, Sheets, recalculated

a, b, row = Area(1, 1, 1, 1, "Here"), Area(2, 2, 2, 2, "Bob's"), Area(9, 3, 20, 5, "Here")


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (a + b * 2, "$A$1+'Bob''s'!$B$2*2"),
        ((a + 1) * 2 - (a - 3), "($A$1+1)*2-($A$1-3)"),
        (-(a**2) + (-a) ** 2, "-($A$1^2)+-$A$1^2"),
        ((a > 0).equals(a < 1), "($A$1>0)=($A$1<1)"),
        (IF(a.differs_from('5"'), True, 1e-100), 'IF($A$1<>"5""",TRUE,1E-100)'),
        (Constant(0.1 + 0.2), "0.3"),
        (Area(1, 2, MAX_ROWS, 2, "Data"), "'Data'!$B:$B"),
        (row.each_cell.equals(0), "C9=0"),
    ],
)
def test_the_text_has_only_the_brackets_and_sheets_that_it_needs(expression, text):
    assert str(Rendering(expression, "Here")) == text


def test_only_relative_references_move_down_whatever_numbers_the_formula_holds():
    formula = IF(row.column(0).each_row.equals(1048577), "row 9", SUMPRODUCT(row.each_row, row.row(0)) + 9)
    assert Rendering(formula, "Here").texts(2) == [
        'IF($C9=1048577,"row 9",SUMPRODUCT($C9:$E9,$C$9:$E$9)+9)',
        'IF($C10=1048577,"row 9",SUMPRODUCT($C10:$E10,$C$9:$E$9)+9)',
    ]


def long_and_deep(page):
    """Formulas of 20,000 characters and of 100 levels, filled down beside 1, 2, 3 and a, b, c."""
    numbers, letters = page.down(1, 1, [1, 2, 3]), page.down(1, 2, list("abc"))
    deep = letters.each_row
    for _level in range(100):
        deep = SUBSTITUTE(deep, "b", "b+")
    long = added(added(ABS(numbers.each_row - term) for term in range(40)) * 1 for _part in range(40))
    return page.fill_down(1, 3, 3, long), page.fill_down(1, 4, 3, deep)


@ENGINES
def test_a_formula_past_the_limits_moves_parts_into_working_cells(tmp_path, engine):
    book = Book()
    page = book.page("Sheet")
    Workings(page, left=6)
    for name, area in zip(("long", "deep"), long_and_deep(page), strict=True):
        book.name(name, area)
    path = tmp_path / "long.xlsx"
    path.write_bytes(new_workbook(book).package().data)

    formulas = [cell for row in Sheets(path, values=False).book["Sheet"].values for cell in row if str(cell)[0] == "="]
    assert max(map(len, formulas)) <= 8192
    assert max(formula.count("SUBSTITUTE") for formula in formulas) <= 64
    for sheets in (Sheets(path), recalculated(path, engine)):
        assert sheets["long"] == [40 * sum(abs(number - term) for term in range(40)) for number in (1, 2, 3)]
        assert sheets["deep"] == ["a", "b" + "+" * 100, "c"]


def test_without_working_cells_it_is_refused():
    with pytest.raises(OutputError, match="8,192 characters"):
        long_and_deep(Book().page("Sheet"))

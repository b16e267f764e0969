"""The formula lexer, against values worked by hand and against openpyxl's Tokenizer and Translator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.formula.tokenizer import Tokenizer
from openpyxl.formula.translate import Translator

from kcsxl.formula.lexer import FormulaPattern, copied, moved, references, tokens

FORMULAS = [
    'SUM($A1:B$2,C:C)&"A1"+LOG10(Far!D4)',
    "'Q1 (A2)'!B2+'it''s B3'!$C3+Q1x!D4",
    '"say ""B2"" or \'C3\'!D4"&E5',
    "ATAN2(A1,B1)+DAYS360(C1,D1)+_xlfn.STDEV.S(E1:E9)",
    "Sales[Q1]+Sales[[#This Row],[Q2]]+SUM(Sales[[Q1]:[Q4]])+[@Q3]+A1",
    "[1]Far!A1+'[2]Far away'!B$2",
    "SUM(2:3,$4:5,A:B,$C:D,Data!6:$7)",
    "1E5+1.5E+10*E5-2E-3+0.5",
    "SUM(Jan:Mar!B2)+SUM('Q1:Q4'!B2)",
    "売上!B2+税率+rate_Q1+Q1.total",
    'IF(A1<>#N/A,{1,2;3,4},"{}")',
]


def described(formula):
    return [(r.sheet, r.area.plain if r.area else r.name + r.columns, r.external) for r in references(formula, "Here")]


def test_each_kind_of_token():
    assert list(tokens("""IF('a b'!$A1>=1E5,"x""y",#DIV/0!)""")) == [
        ("name", "IF", ""),
        ("symbol", "(", ""),
        ("cells", "$A1", "'a b'!"),
        ("symbol", ">=", ""),
        ("number", "1E5", ""),
        ("symbol", ",", ""),
        ("text", '"x""y"', ""),
        ("symbol", ",", ""),
        ("error", "#DIV/0!", ""),
        ("symbol", ")", ""),
    ]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("kind", ["text", "number", "error"])
def test_constants_are_those_that_openpyxl_finds(formula, kind):
    expected = [token.value for token in Tokenizer(f"={formula}").items if token.subtype == kind.upper()]
    assert [token.text for token in tokens(formula) if token.kind == kind] == expected


@given(st.lists(st.sampled_from([*"\"'![]:$#.(){}+ \n", "A", "b", "1", "20", "E", "表", "²", "#REF!"])).map("".join))
def test_no_character_of_a_damaged_formula_is_lost(formula):
    assert "".join(token.prefix + token.text for token in tokens(formula)) == formula
    assert FormulaPattern.of(formula, 7).formula(7) == formula


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("LOG10('a''b'!$A$1:B2)", [(None, "log10", False), ("a'b", "A1:B2", False)]),
        ('"D4"&d5&1E5&1.5E+10', [("Here", "D5", False)]),
        ("Data!C:C+2:3", [("Data", "C1:C1048576", False), ("Here", "A2:XFD3", False)]),
        ("T1x[[#This Row],[E5]]", [(None, "t1x[[#This Row],[E5]]", False)]),
        ("Sales[a'[B2]+C3", [(None, "sales[a'[B2]", False), ("Here", "C3", False)]),
        ("[2]Far!F6+'[3]Far away'!G7+[2]!Rate", [("Far", "F6", True), ("Far away", "G7", True), (None, "rate", True)]),
        ("Rate+Data!Rate+ZZZ1", [(None, "rate", False), ("Data", "rate", False), (None, "zzz1", False)]),
        ("Data!#REF!+#REF!", [("Data", "", False)]),
        ('INDIRECT("Data!B2")', [(None, "indirect", False), ("Data", "B2", False)]),
        ("""INDIRECT("'My data'!B"&7)""", [(None, "indirect", False), ("My data", "A1:XFD1048576", False)]),
    ],
)
def test_what_a_formula_refers_to(formula, expected):
    assert described(formula) == expected


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_copy_is_what_openpyxl_makes(formula):
    assert f"={copied(formula, 8, 26)}" == Translator(f"={formula}", "A1").translate_formula("AA9")


def test_a_copy_moves_both_ends_of_a_range_that_ends_in_a_function():
    assert copied("SUM(A1:INDEX(B:B,C1))", 1, 1) == "SUM(B2:INDEX(C:C,D2))"


def test_a_copy_keeps_the_sheet_or_workbook_of_a_name():
    assert copied("Data!rate+[1]!rate+A1", 1, 0) == "Data!rate+[1]!rate+A2"


def test_a_copy_stops_at_the_edge_of_the_sheet():
    assert copied("B2+E9", -3, -3) == "A1+B6"


def test_references_to_one_sheet_follow_its_cells():
    formula = """SUM($A5:B$9)+'HERE'!C:C+Data!A5+[1]Here!A5&"A5"&7:$8"""
    expected = """SUM($C4:D$8)+'HERE'!E:E+Data!A5+[1]Here!A5&"A5"&6:$7"""
    assert moved(formula, "Here", lambda column: column + 2, lambda row: row - 1) == expected


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_keeps_its_shape_when_it_is_filled_down(formula):
    below = Translator(f"={formula}", "A5").translate_formula("A104").removeprefix("=")
    assert FormulaPattern.of(below, 104) == FormulaPattern.of(formula, 5)
    assert FormulaPattern.of(formula, 5).formula(104) == below


@pytest.mark.parametrize(
    ("upper", "lower"),
    [("A1", "A1"), ("A1", "B2"), ("A$1", "A$2"), ('"A1"', '"A2"'), ("A1+1", "A2+2"), ("Q1!A1", "Q2!A2")],
)
def test_other_formulas_in_the_next_row_have_another_shape(upper, lower):
    assert FormulaPattern.of(upper, 1) != FormulaPattern.of(lower, 2)

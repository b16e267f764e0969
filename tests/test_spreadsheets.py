"""The check on stored values, which many tests rest on, notices a wrong one."""

import pytest

from tests.spreadsheets import ENGINES, assert_stored_values_hold, rewrite, write_book

ARRAY = '<c r="B1"><f t="array" ref="B1:C1">A1*{{1,2}}</f><v>7</v></c><c r="C1"><v>{}</v></c>'
EMPTY_TEXT = '<c r="B1" t="{}"><f>IF(A1=7,"",1)</f><v>{}</v></c>'
ZERO = '<c r="B1" t="{}"><f>A1-7</f><v>{}</v></c>'


@ENGINES
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        pytest.param(EMPTY_TEXT.format("str", ""), EMPTY_TEXT.format("n", 0), id="0 for empty text"),
        pytest.param(EMPTY_TEXT.format("str", ""), EMPTY_TEXT.format("b", 0), id="FALSE for empty text"),
        pytest.param(ZERO.format("n", 0), ZERO.format("str", ""), id="empty text for 0"),
        pytest.param(ARRAY.format(14), ARRAY.format(15), id="the second cell of an array"),
    ],
)
def test_a_wrong_stored_value_is_noticed(tmp_path, engine, right, wrong):
    def holding(cells):
        path = write_book(tmp_path / "book.xlsx", [[7]])
        return rewrite(path, lambda name, data: data.replace(b"</row>", f"{cells}</row>".encode()))

    assert_stored_values_hold(holding(right), engine)
    with pytest.raises(AssertionError, match="but its formula gives"):
        assert_stored_values_hold(holding(wrong), engine)

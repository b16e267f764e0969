"""Numbers and dates as people type them, and cells unlike their column."""

import datetime
import re

import pytest

import kcsxl
from kcsxl.errors import InputError
from kcsxl.reading.cells.dates import parse_date
from kcsxl.reading.cells.kinds import ErrorCell, apparent_number, cell_number, cell_value
from kcsxl.reading.cells.numbers import parse_number, parse_plain_number
from tests.reading.readers import (
    csv_file,
    read,
    read_sheet,
    with_column,
)
from tests.spreadsheets import edit


@pytest.mark.parametrize(
    ("text", "mark", "value"),
    [
        *[("1,234.5", ".", 1234.5), ("1.234,5", ",", 1234.5), ("1 234,5", ",", 1234.5), ("１２．５", ".", 12.5)],
        *[("4.5%", ".", 0.045), ("¥1,200", ".", 1200), ("1,200円", ".", 1200), ("(30)", ".", -30), ("▲30", ".", -30)],
        *[("−2.5E-3", ".", -0.0025), ("+1", ".", 1), ("-$5", ".", -5), ("5-", ".", -5), ("12,34,567", ".", 1234567)],
        *[("1,23", ".", None), ("1.2.3", ".", None), ("12 kg", ".", None), ("14.6 9", ".", None), ("inf", ".", None)],
    ],
)
def test_numbers_as_people_type_them(text, mark, value):
    assert parse_number(text, mark) == value


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-05",
        "2024/1/5",
        "2024年1月5日",
        "令和6年1月5日",
        "R6.1.5",
        "5 Jan 2024",
        "January 5, 2024",
        "05-Jan-24",
        "5/1/2024",
        "05.01.2024",
        "2024-01-05T00:00:00",
    ],
)
def test_dates_as_people_type_them(text):
    assert parse_date(text, "dmy") == 45296


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("A14", "12 kg", 'Sheet "Data", A14: "12 kg" is not a number, but the rest of column "East (km)" is.'),
        ("A2", "l6", 'A2: "l6" is not a number'),
        ("B16", "#DIV/0!", 'B16: "#DIV/0!" is an error value'),
        ("C3", "#N/A", 'C3: "#N/A" is an error value'),
        ("B5", "=A5*2", 'B5: a formula in column "North (km)" has not been calculated'),
        ("C4", "yse", 'C4: "yse" appears only once'),
        ("A6", datetime.datetime(2024, 3, 4), 'A6: "2024-03-04" is not a number'),
    ],
)
def test_a_bad_cell_is_named(delivery, cell, value, message):
    with pytest.raises(kcsxl.InputError, match=re.escape(message)):
        read(edit(delivery, lambda sheets: sheets.book.active.__setitem__(cell, value)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, "n.d.", 3, 4, 5, "n.d.", 6, 7, "n.d.", 1, 2], 'A4, A8 and A11: "n.d." is not a number'),
        (["900 g", *(f"{n} kg" for n in range(11))], 'A2: "900 g" is not a number in "kg"'),
        ([44.6, *(f"{n}.5%" for n in range(60, 71))], 'A2: "44.6" has no % sign'),
        (["44.6%", *range(60, 71)], 'A2: "44.6%" has a % sign'),
        (["1,250", *(n / 2 for n in range(2, 13))], 'A2: "1,250" could have a decimal mark'),
    ],
)
def test_a_cell_unlike_its_column_is_named(tmp_path, cells, message):
    with pytest.raises(kcsxl.InputError, match=re.escape(message)):
        read_sheet(tmp_path, with_column("Size", cells))


@pytest.mark.parametrize(
    ("text", "message", "remedy", "first"),
    [
        ("a;y\n1.200;no\n3.450;yes\n2.100;no\n", "decimal mark or a thousands", {"decimal": ","}, 1200),
        ("a,y\n01/02/2024,no\n03/02/2024,yes\n04/02/2024,no\n", "day or the month", {"dates": "dmy"}, 45323),
        ("a,y\n01/02/2024,no\n03/02/2024,yes\n04/02/2024,no\n", "day or the month", {"dates": "mdy"}, 45293),
        ("a,b\n1.5,2.5\n3.1,4.7\n2.2,0.1\n", "not clear which column.*--target b", {"target": "b"}, 1.5),
    ],
)
def test_what_is_ambiguous_is_asked(tmp_path, text, message, remedy, first):
    with pytest.raises(kcsxl.InputError, match=message):
        read(csv_file(tmp_path, text))
    assert read(csv_file(tmp_path, text), **remedy).features[0].values[0] == first


@pytest.mark.parametrize(
    ("cell", "number", "value", "apparent"),
    [
        (3, 3.0, 3.0, 3.0),
        (datetime.date(2024, 1, 5), 45296.0, 45296.0, 45296.0),
        (datetime.time(6), 0.25, 0.25, 0.25),
        (True, None, True, None),
        ("0", None, "0", 0.0),
        ("1,250", None, "1,250", 1250.0),
        ("1,25", None, "1,25", 1.25),
        (ErrorCell("#N/A"), None, None, None),
    ],
)
def test_the_number_of_one_cell(cell, number, value, apparent):
    assert (cell_number(cell), cell_value(cell), apparent_number(cell)) == (number, value, apparent)


def test_text_is_a_plain_number_only_if_nothing_is_lost():
    assert [parse_plain_number(text) for text in ("0", "-12.5", "123456789012345")] == [0, -12.5, 123456789012345]
    assert {parse_plain_number(text) for text in ("007", "1,200", "1e5", "１２", "1234567890123456")} == {None}


def test_a_logical_value_among_numbers_is_named(tmp_path):
    with pytest.raises(InputError, match='A5: "TRUE" is not a number'):
        read_sheet(tmp_path, with_column("Width", [1.5, 2.5, 3.5, True, *range(5, 13)]))

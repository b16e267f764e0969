"""Number formats: reading them from a workbook or from text, and writing numbers in them."""

import openpyxl
import pytest

import kcsxl
from kcsxl.number_format import GENERAL, NumberFormat
from tests.spreadsheets import write_book


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ('"£"#,##0', 6140.4, "£6,140"),
        ("[$£-809]#,##0.00;[Red]\\-[$£-809]#,##0.00", -6140.125, "-£6,140.13"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 12.5, "$12.50"),
        ("#,##0\\ [$€-407]", 1200, "1,200 €"),
        ('#,##0"円"', 1200, "1,200円"),
        ("$#,##0", 5, "$5"),
        ("0.0%", 0.1234, "12.3%"),
        ('0"%"', 12, "12%"),
        ('"£"#,##0,"k"', 12_400, "£12k"),
        ('General" kg"', 12.25, "12.25 kg"),
        ('0.0" a;b"', 1, "1.0 a;b"),
        ("0", -0.2, "0"),
    ],
)
def test_a_value_is_written_as_its_cell_shows_it(code, value, shown):
    parsed = NumberFormat.parse(code)
    assert parsed.text(value) == shown
    assert NumberFormat.parse(parsed.code) == parsed


@pytest.mark.parametrize(
    "code", ["yyyy-mm-dd", "[h]:mm", "0.00E+00", "# ?/?", "@", "000-0000", "00000", "[>1]0;0.0", ""]
)
def test_a_format_that_is_not_for_amounts_is_general(code):
    assert NumberFormat.parse(code) == GENERAL


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ('"£"#,##0.00', 1284.4, "£1,284"),
        ('"£"0.00', 12.52, "£12.52"),
        ('"£"0', 95.29, "£95"),
        ("0%", 0.03214, "3.21%"),
        ("General", 0.045612, "0.0456"),
        ("General", 1.2345e-9, "1.23e-09"),
        ("General", 0, "0"),
    ],
)
def test_an_estimate_has_about_three_digits(code, value, shown):
    assert NumberFormat.parse(code).rounded_text(value) == shown


def formats_in(source):
    table = kcsxl.preview(source, target="Price").table
    return {column.name: column.number_format.code for column in table.typed_columns}


def test_a_column_has_the_format_of_most_of_its_cells(tmp_path):
    rows = [["Age", "Discount", "Price"], *([n % 7, n * 7 % 11 / 100, 900 + 37.5 * (n * 5 % 13)] for n in range(20))]
    book = openpyxl.load_workbook(path := write_book(tmp_path / "b.xlsx", rows))
    for _age, discount, price in book.active.iter_rows(min_row=4):
        discount.number_format, price.number_format = "0%", "[$£-809]#,##0.00"
    book.save(path)
    assert formats_in(path) == {"Age": "General", "Discount": "0%", "Price": '"£"#,##0.00'}


def test_a_text_file_shows_its_formats_by_its_symbols(tmp_path):
    lines = [f'{n % 7},{n * 7 % 11}.5%,{n * 3 % 8} kg,"£{6140 + 370 * (n * 5 % 13):,}"' for n in range(20)]
    (path := tmp_path / "b.csv").write_text("\n".join(["Age,Discount,Load,Price", *lines]), encoding="utf-8")
    expected = {"Age": "General", "Discount": "#,##0.0%", "Load": 'General" kg"', "Price": '"£"#,##0'}
    assert formats_in(path) == expected


@pytest.mark.parametrize(
    ("code", "values", "value", "shown"),
    [
        ("General", [1950, 2020], 1985.71, "1985.7"),
        ("General", [55_000, 468_000], 150_477.4, "150,477"),
        ("General", [24.99, 25.01], 25.00031, "25.0003"),
        ("0.0", [24.99, 25.01], 25.00031, "25.0003"),
        ('"£"#,##0', [500, 9000], 6140.4, "£6,140"),
    ],
)
def test_a_prediction_shows_how_it_differs_from_others_and_a_year_has_no_separator(code, values, value, shown):
    assert NumberFormat.parse(code).for_estimates(values).text(value) == shown

"""The columns that options name, and those computed from the model's own predictions."""

import pytest

import kcsxl
from kcsxl.options import Options
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.training_table import find_table, type_table
from tests.reading.readers import PART_HEADER, PARTS, read_sheet
from tests.spreadsheets import write_book


def under(header):
    return [[*header, "Class"], *([*(row[1] * n for n in range(1, len(header) + 1)), row[3]] for row in PARTS)]


@pytest.mark.parametrize(
    ("header", "listed", "features"),
    [
        (["a, b", "c", "d"], "a, b, c", ["a, b", "c"]),
        (["幅、外側", "高さ", "重さ"], "幅、外側、高さ", ["幅、外側", "高さ"]),
        (["p、q,r", "c", "d"], "p、q,r, B", ["p、q,r", "c"]),
        (["Width, outer (mm)", "c", "d"], "Width, outer", ["Width, outer (mm)"]),
        (["p", "q", "p, q"], "p, q", ["p", "q"]),
        (["p", "q", "p, q"], '"p, q", p', ["p, q", "p"]),
        (["auto", "c", "d"], "auto", ["auto"]),
    ],
)
def test_any_header_can_be_listed(tmp_path, header, listed, features):
    table = read_sheet(tmp_path, under(header), features=listed, target="Class")
    assert [column.name for column in table.features] == list(table.options.features) == features


def test_a_table_keeps_its_options_with_exact_headers(tmp_path):
    options = read_sheet(tmp_path, [PART_HEADER, *PARTS], target="D", ignore="a", weights="LOAD", C=3).options
    assert options == Options(target="Class", ignore=("Part",), weights="Load", C=3)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *((name, "Nope") for name in ("target", "features", "ignore", "weights", "sheet", "range")),
        ("range", "No!A1:B9"),
    ],
)
def test_an_error_names_the_option_at_fault(tmp_path, option, value):
    with pytest.raises(kcsxl.InputError) as raised:
        read_sheet(tmp_path, [PART_HEADER, *PARTS], **{option: value})
    assert raised.value.option == option
    assert raised.value.remedy


def with_answers(tmp_path, **given):
    rows = [[*PART_HEADER, "Result"], *([*row, "=A1" if row[3] else "#REF!"] for row in PARTS)]
    options = Options.parse(given)
    return type_table(find_table(open_source(write_book(tmp_path / "b.xlsx", rows)), options), options, ["Result"])


@pytest.mark.parametrize("given", [{}, {"features": "Width, Load, Result"}, {"ignore": "Result"}])
def test_a_derived_column_is_never_read(tmp_path, given):
    table = with_answers(tmp_path, **given)
    assert [column.name for column in table.typed_columns] == ["Width", "Load", "Class"]
    assert table.left_out["Result"] is Exclusion.DERIVED


@pytest.mark.parametrize("option", ["target", "weights"])
def test_a_derived_column_cannot_be_given_a_role(tmp_path, option):
    with pytest.raises(kcsxl.InputError, match="computed from the model's own predictions") as raised:
        with_answers(tmp_path, **{option: "E"})
    assert raised.value.option == option

"""Which columns are features, and of what kind."""

import pytest

import kcsxl
from tests.reading.readers import read_new, read_sheet, with_column


@pytest.mark.parametrize(
    ("name", "cells", "start"),
    [
        ("Share", [f"{n}%" for n in range(60, 72)], [0.6, 0.61]),
        ("Share", [0.446, *(f"{n}%" for n in range(60, 71))], [0.446, 0.6]),
        ("Price", ["1,250", *(n * 70.5 for n in range(1, 12))], [1250, 70.5]),
        ("Mass", ["-", *(f"{n} kg" for n in range(5, 16))], [None, 5]),
        ("Pack", ["500 g", "1 kg", "2 kg", "5 kg"] * 3, ["500 g", "1 kg"]),
        ("Rooms", [1, 2, "3+"] * 4, ["1", "2"]),
        ("Smoker", [1, None, None] * 4, ["1", None]),
        ("Reynolds number", [1370 + 911 * n for n in range(12)], [1370, 2281]),
        ("Body mass index", [18, 31, 22, 27, 24, 35, 22, 19, 29, 27, 40, 21], [18, 31]),
    ],
)
def test_ordinary_columns_are_features(tmp_path, name, cells, start):
    feature = read_sheet(tmp_path, with_column(name, cells)).features[0]
    assert (feature.name, feature.cells()[:2]) == (name, start)


@pytest.mark.parametrize(("name", "step"), [("Order number", 37), ("Wagon number", 1)])
def test_serial_numbers_are_identifiers(tmp_path, name, step):
    assert read_sheet(tmp_path, with_column(name, range(500, 500 + 12 * step, step))).identifiers == [name]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_unit_is_taken_off_new_rows_and_named(tmp_path, count):
    table = read_new(tmp_path, "Width,Load\n" + "".join(f"3,{80 + n} lb\n" for n in range(count)))
    assert table.features[1].cells()[0] == 80
    assert '"Load" was read as numbers, without the unit "lb"' in str(table.notes[0])
    with pytest.raises(kcsxl.InputError, match='B2: "8o" is not a number'):
        read_new(tmp_path, "Width,Load\n3,8o\n")

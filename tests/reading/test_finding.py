"""Finding the table, its header and its cells."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table

import kcsxl
from kcsxl.formula.address import Area
from kcsxl.options import Options
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.training_table import find_table, type_table
from tests.reading.readers import (
    PART_HEADER,
    PARTS,
    csv_file,
    read,
    read_new,
    read_sheet,
    rows_in,
)
from tests.spreadsheets import edit, write_book
from tests.tables import DELIVERY, HEADER


@given(
    top=st.integers(0, 6),
    left=st.integers(0, 4),
    count=st.integers(8, 40),
    width=st.integers(1, 5),
    seed=st.integers(0, 99),
    extras=st.sets(
        st.sampled_from(["title", "id", "groups", "notes", "total", "footnote", "gap", "cover", "constant"])
    ),
    labels=st.sampled_from([(-1, 1), (0, 1), ("NG", "OK"), (False, True), ("不可", "可"), ("=1+1", "<=50K")]),
)
def test_the_table_is_found_wherever_it_is(tmp_path_factory, top, left, count, width, seed, extras, labels):
    names = [f"Measure {letter}" for letter in "ABCDE"[:width]]
    data = [
        [*row, labels[index % 2]]
        for index, row in enumerate(np.random.default_rng(seed).normal(size=(count, width)).round(3).tolist())
    ]
    rows = [[*names, "Verdict"], *map(list, data)]
    if "constant" in extras:
        rows = [[2012 if index else "Year", *row] for index, row in enumerate(rows)]
    if "id" in extras:
        rows = [[f"P-{index}" if index else "Part", *row] for index, row in enumerate(rows)]
    span = len(rows[0])
    if "gap" in extras:
        rows.insert(4, [None] * span)
    if "total" in extras:
        rows.append(["Total", *[None] * (span - 3), *([12.5] if span > 2 else []), None])
    if "groups" in extras:
        rows.insert(0, ["Inputs", *[None] * (span - 2), "Output"])
    if "notes" in extras:
        rows[2], rows[3] = [*rows[2], None, "Check this"], [*rows[3], None, "and this"]
    rows = (
        [["Inspection, spring"], []] * ("title" in extras) + rows + [[], ["Measured by hand."]] * ("footnote" in extras)
    )
    sheets = {"Read me": [["About"], ["Owner", "Quality"], ["Rows", count]]} if "cover" in extras else {}
    sheets["Data"] = [[]] * top + [[None] * left + row for row in rows]

    table = read(write_book(tmp_path_factory.mktemp("found") / "book.xlsx", sheets))
    assert [column.name for column in table.typed_columns] == [*names, "Verdict"]
    assert rows_in(table) == data
    assert [sheets["Data"][row - 1][left + span - 2] for row in table.rows] == [row[-2] for row in data]


def test_several_tables_are_listed_and_can_be_chosen_by_range_table_or_name(tmp_path):
    other = [["Height", "Weight", "Fit"], *([x + 100, y, label] for x, y, label in DELIVERY)]
    path = write_book(tmp_path / "two.xlsx", [HEADER, *DELIVERY, [], *other])
    with pytest.raises(kcsxl.InputError, match=r"(?s)holds 2 tables.*A1:C16.*A18:C33"):
        read(path)

    def name_them(sheets):
        sheets.book.active.add_table(Table(displayName="Addresses", ref="A1:C16"))
        sheets.book.defined_names.add(DefinedName("teacher", attr_text="Data!$A$1:$C$16"))

    edit(path, name_them)
    for keywords in ({"range": "a1:c16"}, {"range": "addresses"}, {"range": "teacher"}, {"target": "Within 1 hour"}):
        assert rows_in(read(path, **keywords)) == DELIVERY


def test_a_header_may_be_one_of_its_labels(tmp_path):
    text = "Width,Load,Pass\n3,80,Pass\n7,20,Fail\n4,70,Pass\n8,25,Fail\n"
    assert read(csv_file(tmp_path, text)).target.cells() == ["Pass", "Fail"] * 2
    assert read_new(tmp_path, text).features[0].cells() == [3, 7, 4, 8]


def test_a_cell_merged_downwards_counts_in_each_row(tmp_path):
    rows = [["Line", "Width", "Class"], *([None, row[1], None] for row in PARTS)]
    rows[1][0], rows[5][0], rows[1][2], rows[7][2] = "North", "South", "no", "yes"
    areas = "A2:A5", "A6:A12", "C2:C7", "C8:C13"
    table = read(edit(write_book(tmp_path / "b.xlsx", rows), lambda s: [s.book.active.merge_cells(a) for a in areas]))
    assert table.features[0].cells() == ["North"] * 4 + ["South"] * 7 + [None]
    assert table.target.cells() == ["no"] * 6 + ["yes"] * 6
    assert table.region.grid.cells[2, 0] == ""  # the check for changed data compares these with the sheet


def test_a_row_of_units_joins_the_names(tmp_path):
    table = read_sheet(tmp_path, [PART_HEADER, ["-", "mm", "kg", "-"], *PARTS], features=["Width", "Load (kg)"])
    assert [column.name for column in table.typed_columns] == ["Width (mm)", "Load (kg)", "Class"]
    assert read_new(tmp_path, "Load,Width\n80,3\n", [("Width (mm)", "number")]).features[0].cells() == [3]
    with pytest.raises(kcsxl.InputError, match="has no column"):
        read_new(tmp_path, "Load,Width (in)\n80,3\n", [("Width (mm)", "number")])


def test_a_table_that_runs_sideways_is_told_so(tmp_path):
    with pytest.raises(kcsxl.InputError, match="A1:P3: the table seems to run sideways"):
        read_sheet(tmp_path, [list(column) for column in zip(HEADER, *DELIVERY, strict=True)])


def test_the_table_near_a_place_is_preferred_and_lesser_ones_are_noted(tmp_path):
    path = write_book(tmp_path / "two.xlsx", [HEADER, *DELIVERY, [], ["a", "b", "c"], *DELIVERY])
    assert find_table(open_source(path), Options(), near=Area(20, 1, 21, 2, "Data")).names == ["a", "b", "c"]
    path = write_book(tmp_path / "small.xlsx", [HEADER, *DELIVERY, [], ["a", "b", "c"], *DELIVERY[:2]])
    (note,) = type_table(find_table(open_source(path), Options()), Options()).notes
    assert note.cause() == "These smaller tables were not used: 'Data'!A18:C20."

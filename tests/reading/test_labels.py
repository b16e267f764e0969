"""What counts as a label, and which are asked about."""

import pytest

import kcsxl
from tests.reading.readers import PART_HEADER, PARTS, read_sheet, with_column


def labelled(labels):
    return [["Width", "Class"], *([row[1], label] for row, label in zip(PARTS, labels * 4, strict=False))]


def test_a_dash_is_no_label_unless_it_is_a_sign(tmp_path):
    assert read_sheet(tmp_path, labelled(["yes", "no", "-", "no"])).target.cells()[:3] == ["yes", "no", None]
    assert read_sheet(tmp_path, labelled(["+", "±", "-", "+"])).target.cells()[:3] == ["+", "±", "-"]


@pytest.mark.parametrize("labels", [["Y", "N", "yes", "no"], ["M", "F", "male", "female"], ["Y", "yes", "no", "no"]])
def test_two_spellings_of_a_class_are_asked_about(tmp_path, labels):
    with pytest.raises(kcsxl.InputError, match="another spelling"):
        read_sheet(tmp_path, labelled(labels))
    assert len(read_sheet(tmp_path, labelled(labels), task="classify").target.levels) == len(set(labels))


def test_what_is_merged_or_taken_as_no_label_is_said_once(tmp_path):
    table = read_sheet(tmp_path, labelled(["○", "×", "〇", "○", "-", "NA"]))
    assert table.target.cells()[:6] == ["○", "×", "○", "○", None, None]
    merged, missing, dash = (note.cause() for note in table.notes)
    assert merged.endswith('merged into "○".')
    assert (missing, dash) == (
        '"NA" in "Class" was read as a missing label.',
        '"-" in "Class" was read as a missing label.',
    )


def test_blanks_among_kinds_of_fault_are_asked_about(tmp_path):
    rows = labelled([None, "scratch", None, "chip"])
    assert "--blank-label" in str(read_sheet(tmp_path, rows).notes[0])
    rows[0][1] = "Defect"
    with pytest.raises(kcsxl.InputError, match="--blank-label OK"):
        read_sheet(tmp_path, rows)
    assert set(read_sheet(tmp_path, rows, blank_label="OK").target.levels) == {"OK", "scratch", "chip"}


def test_beside_dates_alone_the_last_column_is_the_target(tmp_path):
    rows = [["Date", "Takings"], *([f"2024-01-{day:02}", day * 1.5] for day in range(1, 13))]
    assert read_sheet(tmp_path, rows).target.name == "Takings"


def test_a_verdict_that_never_varies_is_named(tmp_path):
    with pytest.raises(kcsxl.InputError, match='"Class" is the same in every row'):
        read_sheet(tmp_path, [PART_HEADER, *([*row[:3], "OK"] for row in PARTS)])


def test_numbered_machines_are_categories(tmp_path):
    table = read_sheet(tmp_path, with_column("設備", ["1号機", "2号機", "3号機"] * 4))
    assert table.features[0].levels == ("1号機", "2号機", "3号機")

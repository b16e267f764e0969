"""A failed write loses nothing."""

import errno
import os
from pathlib import Path

import pytest

import kcsxl
from tests.spreadsheets import (
    Sheets,
    write_book,
)


def test_an_unrelated_file_or_the_input_is_not_overwritten(delivery):
    other = write_book(delivery.with_name("delivery.svm.xlsx"), [["accounts"]])
    with pytest.raises(kcsxl.OutputError, match="not a kcsxl result"):
        kcsxl.fit_workbook(delivery)
    with pytest.raises(kcsxl.OutputError, match="the input itself"):
        kcsxl.fit_workbook(delivery, delivery, force=True)
    assert Sheets(other).text("Data") == "accounts"


@pytest.mark.parametrize(
    ("broken", "error", "message"),
    [
        ((os, "fsync"), OSError(errno.ENOSPC, "No space left on device"), "No space left.*Nothing was changed"),
        ((Path, "replace"), PermissionError(errno.EACCES, "Access is denied"), "locked"),
        ((os, "fsync"), KeyboardInterrupt(), None),
    ],
)
def test_a_full_disk_a_lock_or_an_interrupt_loses_nothing(delivery, monkeypatch, broken, error, message):
    def fail(*_):
        raise error

    before = delivery.read_bytes()
    monkeypatch.setattr(*broken, fail)
    with pytest.raises(kcsxl.OutputError if message else KeyboardInterrupt, match=message):
        kcsxl.fit_workbook(delivery, in_place=True)
    assert [path.read_bytes() for path in delivery.parent.iterdir()] == [before]


def test_a_save_made_during_the_fit_is_not_overwritten(delivery, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: write_book(delivery, [["newer"]]))
    with pytest.raises(kcsxl.OutputError, match="was saved during the fit"):
        kcsxl.fit_workbook(delivery, in_place=True)
    assert Sheets(delivery).text("Data") == "newer"


def test_a_file_that_appears_during_the_fit_is_not_overwritten(delivery, monkeypatch):
    output = delivery.with_name("delivery.svm.xlsx")
    monkeypatch.setattr(os, "fsync", lambda _: write_book(output, [["somebody's"]]))
    with pytest.raises(kcsxl.OutputError, match="was saved during the fit"):
        kcsxl.fit_workbook(delivery)
    assert Sheets(output).text("Data") == "somebody's"


def test_temporary_files_that_a_kill_left_are_cleared_away(delivery):
    names = [".delivery.svm.xlsx.4711.tmp", ".delivery.svm.backup.xlsx.4711.tmp", ".other.xlsx.4711.tmp"]
    for name in names:
        delivery.with_name(name).write_bytes(b"half")
    kcsxl.fit_workbook(delivery)
    assert [path.name for path in delivery.parent.glob(".*")] == names[2:]


@pytest.mark.parametrize(
    "command", [["fit", "delivery.xlsx"], ["example"], ["predict", "delivery.svm.xlsx", "delivery.xlsx"]]
)
@pytest.mark.parametrize(
    "output", ["n" * 300 + ".xlsx", "delivery.xlsx/out.xlsx", "no/such.xlsx", "a\0b.xlsx", "out.doc"]
)
def test_an_impossible_output_is_a_short_message(cli, delivery, command, output):
    cli("fit", delivery)
    assert len(cli(*command, "-o", output, code=2).splitlines()) == 1
    assert len(list(delivery.parent.iterdir())) == 2

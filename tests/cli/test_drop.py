"""Dropping files, opening the result, and waiting for locks. tests/windows does the same with real ones."""

import errno
import io
import sys
from pathlib import Path

import pytest

import kcsxl
from kcsxl.cli import desktop, terminal, watch
from kcsxl.errors import LockedError
from kcsxl.xlsx import atomic_write
from tests.spreadsheets import Sheets


@pytest.fixture
def opened(monkeypatch):
    paths = []
    monkeypatch.setattr(desktop, "open_file", paths.append)
    monkeypatch.setattr(watch, "_POLL_SECONDS", 0)
    return paths


def refuse(monkeypatch, method, times):
    """As Windows does while another program holds the file."""
    real, left = getattr(Path, method), iter(range(times))

    def refusing(path, *arguments):
        if next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return real(path, *arguments)

    monkeypatch.setattr(Path, method, refusing)


def test_each_dropped_file_is_fitted_and_opened_though_one_fails(cli, delivery, opened):
    odd = delivery.rename(delivery.with_name("-R&D [1].xlsx"))
    assert "There is no file lost.csv" in cli("drop", "fit", "lost.csv", odd.name, code=2)
    assert opened == [Path("-R&D [1].svm.xlsx")]
    assert "Updated" in cli("drop", "fit", opened[0].absolute())


@pytest.mark.skipif(sys.platform == "win32", reason="would open the real Excel")
def test_a_result_that_cannot_be_opened_is_still_a_result(cli, delivery, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Wrote" in cli("fit", delivery, "--textbook", "--open")


def test_a_file_that_is_locked_against_reading_is_said_to_be(delivery, monkeypatch):
    refuse(monkeypatch, "read_bytes", 1)
    with pytest.raises(kcsxl.InputError, match=r"locked and cannot be read.*Close it") as caught:
        kcsxl.fit_workbook(delivery)
    assert isinstance(caught.value, LockedError)


def test_wait_outlasts_a_lock(cli, delivery, opened, monkeypatch):
    refuse(monkeypatch, "read_bytes", 3)
    assert len(cli("fit", delivery, "--textbook", "--wait", "--json")["rows"]) == 15


@pytest.mark.parametrize("times", [2, 3])
def test_a_scanner_that_holds_the_new_file_is_waited_for_but_not_for_ever(delivery, monkeypatch, times):
    monkeypatch.setattr(atomic_write, "_PAUSES", (0, 0))
    refuse(monkeypatch, "replace", times)
    if times == 2:
        assert Sheets(kcsxl.fit_workbook(delivery, textbook=True).output)["svm_w0"] == [pytest.approx(2.4559, abs=1e-4)]
    else:
        with pytest.raises(kcsxl.OutputError, match="virus scanner"):
            kcsxl.fit_workbook(delivery, textbook=True)
        assert list(delivery.parent.iterdir()) == [delivery]


def test_without_streams_nothing_is_a_terminal(monkeypatch):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    terminal.prepare()
    assert all(isinstance(s, io.TextIOBase) and not s.isatty() for s in (sys.stdin, sys.stdout, sys.stderr))


@pytest.mark.skipif(sys.platform == "win32", reason="would change this computer's desktop")
def test_shortcuts_are_for_windows(cli):
    assert "kcsxl app" in cli("shortcut", code=2)

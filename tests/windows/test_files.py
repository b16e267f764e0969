"""Code pages, locks, virus scanners, pythonw and Ctrl-C."""

import json
import locale
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import pywintypes
import win32file
from machine import CODE_PAGE, EXACT, JAPANESE, KCSXL, Console, held, named, run, until

import kcsxl
from kcsxl import messages
from kcsxl.xlsx import atomic_write


def result_of(table):
    return table.with_suffix(".svm.xlsx")


@pytest.mark.code_page
def test_the_language_is_that_of_windows(monkeypatch, table):
    assert "学習データ" in run(KCSXL, "fit", table, "--textbook", "--lang", "ja")
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    assert messages._system_language.__wrapped__() == {932: "ja", 1252: "en"}[CODE_PAGE]


@pytest.mark.code_page
def test_japanese_paths_and_answers_through_a_pipe(table):
    assert locale.getencoding() == f"cp{CODE_PAGE}"
    report = run(KCSXL, "fit", table, "--textbook")
    assert "".join(str(result_of(table)).split()) in "".join(report.split())  # a long path is wrapped
    assert named(result_of(table), "svm_w0") == pytest.approx(EXACT["w0"])
    labels = [row[2] for row in JAPANESE[1:]]
    assert run(KCSXL, "predict", result_of(table), table).split().count("不合格") == labels.count("不合格")
    assert json.loads(run(KCSXL, "predict", result_of(table), table, "--json"))["prediction"] == labels


@pytest.mark.code_page
def test_pythonw_has_no_streams_and_needs_none(table):
    pythonw = Path(sys.executable).with_name("pythonw.exe")
    code = "import sys, kcsxl.cli; sys.stdin = sys.stdout = sys.stderr = None; kcsxl.cli.main()"
    run(pythonw, "-c", code, "fit", table, "--textbook")
    assert named(result_of(table), "svm_w0") == pytest.approx(EXACT["w0"])
    run(pythonw, "-c", code, "fit", "lost.csv", code=2)


def test_each_lock_gets_its_own_message_and_changes_nothing(table):
    before = kcsxl.fit_workbook(table, textbook=True).output.read_bytes()
    with held(result_of(table)):
        assert "is locked, probably because it is open in Excel" in run(KCSXL, "fit", table, code=2)
        assert "合格" in run(KCSXL, "predict", result_of(table), table)
    with held(table, readable=False):
        assert "is locked and cannot be read" in run(KCSXL, "fit", table, code=2)
    assert "cannot be read" in run(KCSXL, "fit", table.parent, "--wait", code=2), "a refusal is not a lock"
    assert sorted(table.parent.iterdir()) == [table, result_of(table)]
    assert result_of(table).read_bytes() == before


def test_watch_keeps_a_save_that_it_cannot_read_yet(table):
    with Console(KCSXL, "fit", table, "--textbook", "--watch") as console:
        console.await_text("15 rows")
        with held(table, readable=False) as handle:
            win32file.SetFilePointer(handle, 0, win32file.FILE_END)
            win32file.WriteFile(handle, "1,1,合格\r\n".encode("cp932"))
            console.await_text("Waiting until it is closed")
        console.await_text("16 rows")
        console.await_text("Wrote", 2)
        console.press_ctrl_c()
        assert console.process.wait(30) == 0


@pytest.mark.parametrize("seconds", [0.5, None], ids=["for a moment", "for good"])
def test_a_scanner_holds_every_new_file(table, monkeypatch, seconds):
    handles, set_mode = [], atomic_write._set_mode

    def scan(path, *arguments):
        handles.append(win32file.CreateFile(str(path), win32file.GENERIC_READ, 3, None, 3, 0, None))
        if seconds:
            threading.Timer(seconds, handles[-1].Close).start()
        set_mode(path, *arguments)

    monkeypatch.setattr(atomic_write, "_set_mode", scan)
    if not seconds:
        monkeypatch.setattr(atomic_write, "_PAUSES", (0.1,))
        with pytest.raises(kcsxl.OutputError, match="virus scanner"):
            kcsxl.fit_workbook(table, textbook=True)
        handles[0].Close()
        monkeypatch.undo()
    assert named(kcsxl.fit_workbook(table, textbook=True).output, "svm_w0") == pytest.approx(EXACT["w0"])
    assert handles
    assert sorted(table.parent.iterdir()) == [table, result_of(table)]


def test_a_scanner_that_catches_every_file_it_can_does_no_harm(table):
    done = threading.Event()

    def scan():
        while not done.is_set():
            for path in table.parent.glob(".*.tmp"):
                with suppress(pywintypes.error):
                    handle = win32file.CreateFile(str(path), win32file.GENERIC_READ, 3, None, 3, 0, None)
                    time.sleep(0.2)
                    handle.Close()
                    time.sleep(0.7)
            time.sleep(0.001)

    threading.Thread(target=scan).start()
    try:
        run(KCSXL, "fit", table, "--textbook")
    finally:
        done.set()
    assert named(result_of(table), "svm_w0") == pytest.approx(EXACT["w0"])


def test_ctrl_c_is_heard_while_other_threads_work():
    """The work ends only if it is told to, so without that this would never finish."""
    code = """
from kcsxl.svm import cores
import time
def work(item):
    print("working", flush=True)
    while True:
        time.sleep(0.05)
        cores.stop_if_abandoned()
cores.COUNT = 2
try:
    cores.each(work, [1, 2])
except KeyboardInterrupt:
    raise SystemExit(130)
"""
    with Console(sys.executable, "-c", code) as console:
        console.await_text("working", 2)
        console.press_ctrl_c()
        assert console.process.wait(20) == 130


def test_a_long_fit_compiles_shows_progress_and_stops_at_ctrl_c(folder):
    random = np.random.default_rng(0)
    np.savetxt(
        folder / "noise.csv", np.c_[random.normal(size=(30_000, 20)), random.integers(2, size=30_000)], "%.3f", ","
    )
    with Console(KCSXL, "fit", folder / "noise.csv") as console:
        console.await_text("Choosing the parameters")
        console.press_ctrl_c()
        until(lambda: console.process.poll() is not None, explain=lambda: console.screen)
        assert (console.process.returncode, console.screen[-8:]) == (130, "Stopped.")
    assert list(folder.iterdir()) == [folder / "noise.csv"]


def test_the_compiled_solver_runs():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (6000, 2))
    inside = (x**2).sum(axis=1) < 2
    model = kcsxl.fit(x[:5000], inside[:5000], radius=0.6, C=10, folds=0)
    assert (model.predict(x[5000:]) == inside[5000:]).mean() > 0.98
    assert "kcsxl.svm.compiled.loops" in sys.modules

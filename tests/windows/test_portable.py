"""The zip: what it holds, and the main job done by dropping files."""

import json
import os
import subprocess
import sys
import winreg
import zipfile
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import pytest
import pythoncom
from machine import KCSXL, PORTABLE, Console, Visit, held, named, run, until
from win32com.shell import shell, shellcon

FIT = PORTABLE / "Fit.exe"


def stand_in(log, kind):
    """Register a program that opens this kind of thing, and return a function that lists what it was given."""
    log.touch()
    program = log.with_suffix(".py")
    program.write_text(f"import sys; print(sys.argv[1], file=open({str(log)!a}, 'a', encoding='utf-8'))")
    pythonw = Path(sys.executable).with_name("pythonw.exe")
    winreg.SetValue(
        winreg.HKEY_CLASSES_ROOT, rf"{kind}\shell\open\command", winreg.REG_SZ, f'"{pythonw}" "{program}" "%1"'
    )
    return lambda: log.read_text("utf-8").splitlines()


@pytest.fixture
def opened(tmp_path):
    """Stands in for Excel, and lists the workbooks that it was given."""
    for suffix in (".xlsx", ".xlsm"):
        winreg.SetValue(winreg.HKEY_CLASSES_ROOT, suffix, winreg.REG_SZ, "Workbook")
    given = stand_in(tmp_path / "opened.txt", "Workbook")
    return lambda: list(map(Path, given()))


@pytest.fixture
def browsed(tmp_path):
    """Stands in for the browser, and lists the addresses that it was given."""
    with suppress(OSError):  # Wine would first try to reach its own browser in this way
        for key in ("Topic", "Application", ""):
            winreg.DeleteKey(winreg.HKEY_CLASSES_ROOT, rf"http\shell\open\ddeexec\{key}".rstrip("\\"))
    return stand_in(tmp_path / "browsed.txt", "http")


def test_it_has_the_licences_and_nothing_that_may_not_be_passed_on():
    with zipfile.ZipFile(os.environ["KCSXL_ZIP"]) as archive:
        names = [name.casefold() for name in archive.namelist()]
    packages = {found.name.casefold() for found in metadata.distributions(path=[str(PORTABLE / "python" / "packages")])}
    licensed = {name.split("/")[2] for name in names if name.startswith("kcsxl/licences/")}
    assert {"numpy", "xlwings"} <= packages - {"kcsxl"} | {"python", "distlib", "libffi"} <= licensed
    barred = ("xlwings/pro/", "xlwingslib", "mfc140", "bcryptprimitives", "ucrtbase", "vcruntime", "direct_url")
    assert [name for name in names if any(word in name for word in barred)] == []
    assert max(map(len, names)) < 130, "Windows allows 260 characters, with the folder that it is unpacked in"


@pytest.mark.code_page
def test_a_dropped_table_opens_the_window_which_fits_it_and_opens_the_result(table, opened, browsed):
    result = table.with_suffix(".svm.xlsx")
    with subprocess.Popen([FIT, table]) as program, Visit(until(browsed)[0]) as window:
        assert "R&amp;D配達.csv" in window.get("table/0?wait=1")
        assert "font-family" in window.get("static/window.css")
        assert "2.4559" in window.fit(textbook="yes")
        window.post("run/0/open")
        assert until(opened) == [result]
    assert program.returncode == 0
    assert sum(word in ("合格", "不合格") for word in run(KCSXL, "predict", result, table).split()) == 15


def test_the_window_refreshes_a_result_once_excel_has_closed_it(table, browsed):
    result = table.with_suffix(".svm.xlsx")
    run(KCSXL, "fit", table, "--textbook")
    w0 = named(result, "svm_w0")
    with subprocess.Popen([FIT, result]), Visit(until(browsed)[0]) as window:
        with held(result):
            window.post("file/0", refresh="")
            assert 'id="problem"' in window.outcome(0)
        window.post("run/0")
        assert 'id="command"' in window.outcome(1)
    assert named(result, "svm_w0") == pytest.approx(w0)


def test_an_unclear_target_is_asked_for_by_number(folder, opened):
    rows = "".join(f"{n * 7 % 11 + 0.5},{n % 2},{n * 3.5}\n" for n in range(12))
    (folder / "demand.csv").write_text(f"Heat,Offer,Shipped\n{rows}")
    with Console(KCSXL, "fit", folder / "demand.csv", "--open") as console:
        console.await_text("Type a number")
        console.type("1\n")
        assert until(opened) == [folder / "demand.svm.xlsx"]
    assert json.loads(run(KCSXL, "predict", opened()[0], folder / "demand.csv", "--json"))["target"] == "Shipped"


def test_an_error_of_a_dropped_file_stays_on_the_screen(folder):
    (folder / "empty.csv").touch()
    with Console(PORTABLE / "Live.exe", folder / "empty.csv") as console:
        console.await_text("empty.csv is empty")
        console.await_text("Press Enter to close")
        console.type("\n")
        assert console.process.wait(30) == 2


def test_a_table_dropped_on_live_opens_as_a_live_workbook(table, opened):
    assert "Import Functions" in run(PORTABLE / "Live.exe", table)
    assert until(opened) == [table.with_suffix(".live.xlsm")]


def test_the_shortcuts_open_the_window_and_can_be_removed(table, browsed):
    run(PORTABLE / "Add shortcuts.exe")
    folders = [shell.SHGetFolderPath(0, f, None, 0) for f in (shellcon.CSIDL_DESKTOPDIRECTORY, shellcon.CSIDL_SENDTO)]
    desktop, send_to = (next(Path(folder).glob("*kcsxl*.lnk")) for folder in folders)
    assert desktop.read_bytes() == send_to.read_bytes()
    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(send_to))
    # Explorer adds the file to the shortcut's arguments.
    command = f'"{link.GetPath(0)[0]}" {link.GetArguments()} "{table}"'
    with subprocess.Popen(command), Visit(until(browsed)[0]) as window:
        assert "判定" in window.get("table/0?wait=1")
    run(KCSXL, "shortcut", "--remove")
    assert not desktop.exists()
    assert not send_to.exists()

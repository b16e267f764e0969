"""The zip: what it holds, and the main job done by dropping files."""

import os
import subprocess
import sys
import winreg
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
import pythoncom
from machine import KCSXL, PORTABLE, Console, held, named, run, until
from win32com.shell import shell, shellcon

FIT = PORTABLE / "Fit.exe"


@pytest.fixture
def opened(tmp_path):
    """Stands in for Excel as the program that opens workbooks, and lists those that it was given."""
    log, program = tmp_path / "opened.txt", tmp_path / "excel.py"
    log.touch()
    program.write_text(f"import sys; print(sys.argv[1], file=open({str(log)!a}, 'a', encoding='utf-8'))")
    pythonw = Path(sys.executable).with_name("pythonw.exe")
    for key, value in [
        (".xlsx", "Workbook"),
        (".xlsm", "Workbook"),
        (r"Workbook\shell\open\command", f'"{pythonw}" "{program}" "%1"'),
    ]:
        winreg.SetValue(winreg.HKEY_CLASSES_ROOT, key, winreg.REG_SZ, value)
    return lambda: list(map(Path, log.read_text("utf-8").splitlines()))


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
def test_a_dropped_table_is_fitted_and_opened_and_the_window_stays(table, opened):
    result = table.with_suffix(".svm.xlsx")
    with Console(FIT, table) as console:
        console.await_text("Press Enter to close")
        assert "R&D" in console.screen
        assert (until(opened), console.process.poll()) == ([result], None)
        console.type("\n")
        assert console.process.wait(30) == 0
    assert run(KCSXL, "predict", result, table).count("合格") == 15


def test_a_dropped_result_is_refreshed_once_excel_has_closed_it(table, opened):
    result = table.with_suffix(".svm.xlsx")
    run(KCSXL, "fit", table, "--textbook")
    w0 = named(result, "svm_w0")
    with held(result) as excel, Console(FIT, result) as console:
        console.await_text("Waiting until it is closed")
        assert opened() == []
        excel.Close()
        console.await_text("Updated")
        assert until(opened) == [result]
    assert named(result, "svm_w0") == pytest.approx(w0)


def test_an_unclear_target_is_asked_for_by_number(folder, opened):
    rows = "".join(f"{n * 7 % 11 + 0.5},{n % 2},{n * 3.5}\n" for n in range(12))
    (folder / "demand.csv").write_text(f"Heat,Offer,Shipped\n{rows}")
    with Console(FIT, folder / "demand.csv") as console:
        console.await_text("Type a number")
        console.type("1\n")
        console.await_text('Predicting "Shipped"')
        assert until(opened) == [folder / "demand.svm.xlsx"]


def test_a_double_click_asks_for_a_file_and_an_error_stays_on_the_screen(folder):
    (folder / "empty.csv").touch()
    with Console(FIT) as console:
        console.await_text("Drop a workbook")
        console.type(f'"{folder / "empty.csv"}"\n')
        console.await_text("empty.csv is empty")
        console.await_text("press Enter to leave")
        console.type("\n")
        assert console.process.wait(30) == 2


def test_a_table_dropped_on_live_opens_as_a_live_workbook(table, opened):
    assert "Import Functions" in run(PORTABLE / "Live.exe", table)
    assert until(opened) == [table.with_suffix(".live.xlsm")]


def test_the_shortcuts_fit_a_table_and_can_be_removed(table, opened):
    run(PORTABLE / "Add shortcuts.exe")
    folders = [shell.SHGetFolderPath(0, f, None, 0) for f in (shellcon.CSIDL_DESKTOPDIRECTORY, shellcon.CSIDL_SENDTO)]
    desktop, send_to = (next(Path(folder).glob("*kcsxl*.lnk")) for folder in folders)
    assert desktop.read_bytes() == send_to.read_bytes()
    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(send_to))
    # Explorer adds the file to the shortcut's arguments.
    subprocess.run(
        f'"{link.GetPath(0)[0]}" {link.GetArguments()} "{table}"', input=b"", capture_output=True, check=True
    )
    assert until(opened) == [table.with_suffix(".svm.xlsx")]
    run(KCSXL, "shortcut", "--remove")
    assert not desktop.exists()
    assert not send_to.exists()

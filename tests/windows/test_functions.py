"""Every worksheet function, through xlwings' real COM server, set up as `kcsxl excel` leaves it."""

import datetime
import math
import os
import re
import shutil
import subprocess
import sys
import winreg
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from excel_side import NOT_AVAILABLE, OMITTED, SPILL, Excel, Range, Sheet
from machine import CODE_PAGE, DELIVERY, EXACT, JAPANESE, KCSXL, PORTABLE, run

from kcsxl.worksheet_functions.guards import FUNCTIONS

X, T = [row[:2] for row in DELIVERY], [row[2:] for row in DELIVERY]
ON_ONEDRIVE = "https://d.docs.live.net/0123456789abcdef/Documents/delivery.live.xlsm"
ADD_IN = Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART", "xlwings.xlam")
WHOLE_COLUMN = 1_048_576


def settings(workbook):
    return list(openpyxl.load_workbook(workbook)["xlwings.conf"].values)


def column(result):
    return [row[0] for row in result]


@pytest.fixture(scope="module")
def excel(tmp_path_factory):
    workbook = tmp_path_factory.mktemp("live") / "delivery.live.xlsm"
    run(KCSXL, "excel", "--textbook", "-o", workbook)
    with Excel(settings(workbook), ON_ONEDRIVE) as started:
        yield started


def test_every_function(excel):
    model = excel.KCS_FIT(X, T, "textbook")
    random = np.random.default_rng(0)
    x = np.linspace(0, 10, 101)[:, None]
    y, sides = (2 * x + random.normal(size=x.shape)).tolist(), np.where(x > 5, "high", "low").tolist()
    line = excel.KCS_FIT(x.tolist(), y, "kernel=linear; C=10; epsilon=0.1; outside=refuse")
    split = excel.KCS_FIT(x.tolist(), sides, "kernel=linear; C=10; positive=high")
    edge = [point for point in excel.KCS_BOUNDARY(model) if point != ["", ""]]
    found = {
        "KCS_KERNEL": (excel.KCS_KERNEL(0.5, 0, OMITTED, OMITTED), pytest.approx(math.exp(-1 / 3))),
        "KCS_GRAM": (excel.KCS_GRAM([[1, 2], [3, 4]], "kernel=poly; degree=2; coef0=0"), [[25, 121], [121, 625]]),
        "KCS_LAMBDAS": (column(excel.KCS_LAMBDAS(X, T, "textbook")), pytest.approx(EXACT["lambdas"], abs=1e-13)),
        "KCS_W0": (excel.KCS_W0(X, T, [["textbook", True]]), pytest.approx(EXACT["w0"])),
        "KCS_FIT": (model[0][0], "kcsxl model"),
        "KCS_VALIDATE": (dict(excel.KCS_VALIDATE(x.tolist(), y, OMITTED))["rmse"], pytest.approx(1, abs=0.25)),
        "KCS_F": (column(excel.KCS_F(model, X)), pytest.approx(EXACT["f"])),
        "KCS_PREDICT": (excel.KCS_PREDICT(model, X), T),
        "KCS_PROBABILITY": (column(excel.KCS_PROBABILITY(split, [[1], [9]])), pytest.approx([0, 1], abs=0.05)),
        "KCS_RANGE": (excel.KCS_RANGE(line, 5)[0], pytest.approx([10 - 1.645, 10 + 1.645], abs=0.5)),
        "KCS_CAUTION": ([bool(text) for text in column(excel.KCS_CAUTION(line, [[5], [12]]))], [False, True]),
        "KCS_BOUNDARY": (column(excel.KCS_F(model, edge[:100])), pytest.approx([0] * 100, abs=2e-3)),
    }
    assert found.keys() == FUNCTIONS.keys()
    for name, (actual, expected) in found.items():
        assert actual == expected, name


@pytest.mark.parametrize(
    ("no", "yes"),
    [
        ("不合格", "合格"),
        (datetime.datetime(2024, 4, 1), datetime.datetime(2024, 10, 1)),
        (datetime.datetime(1899, 12, 30, 6), datetime.datetime(1899, 12, 30, 18)),
        (4901234567890, 4901234567891),
        (False, True),
        (Decimal(100), Decimal(200)),
    ],
)
def test_labels_come_back_as_they_were(excel, no, yes):
    labels = [[yes if label == "yes" else no] for (label,) in T]
    assert excel.KCS_PREDICT(excel.KCS_FIT(X, labels, "textbook"), X) == labels


@pytest.mark.parametrize("error", [NOT_AVAILABLE, SPILL])
def test_an_error_cell_is_named(excel, error):
    assert re.match(r"#KCS! x, column 2, row 15", excel.KCS_W0([*X[:14], [1, error]], T, OMITTED))


def test_whole_columns_are_fetched_only_as_far_as_they_are_used(excel):
    sheet = Sheet(JAPANESE, top=3)
    x, t = Range(sheet, 1, 1, WHOLE_COLUMN, 2), Range(sheet, 1, 3, WHOLE_COLUMN, 1)
    lambdas = column(excel.KCS_LAMBDAS(x, t, "textbook"))
    assert lambdas == pytest.approx(["", "", "", *EXACT["lambdas"]], abs=1e-13)
    assert sheet.fetched == 3 * (2 + len(JAPANESE))
    assert excel.KCS_W0(Range(sheet, 4, 1, 15, 2), Range(sheet, 4, 3, 15, 1), "textbook") == pytest.approx(EXACT["w0"])
    assert "holds no rows" in excel.KCS_W0(Range(sheet, 99, 1, 50_000, 2), Range(sheet, 99, 3, 50_000, 1), OMITTED)


def test_the_add_in_is_installed_but_another_version_is_left_for_the_user_to_replace(tmp_path):
    ours = (PORTABLE / "python" / "packages" / "xlwings" / "addin" / ADD_IN.name).read_bytes()
    ADD_IN.unlink(missing_ok=True)
    printed = run(KCSXL, "excel", "--textbook", "-o", tmp_path / "first.xlsm")
    assert (ADD_IN.read_bytes(), "Trust access" in printed) == (ours, True)

    ADD_IN.write_bytes(b"another version")
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, r"Software\Microsoft\Office\16.0\Excel\Security") as key:
        winreg.SetValueEx(key, "AccessVBOM", 0, winreg.REG_DWORD, 1)
        printed = run(KCSXL, "excel", "--textbook", "-o", tmp_path / "second.xlsm")
        winreg.DeleteValue(key, "AccessVBOM")
    assert (ADD_IN.read_bytes(), "Trust access" in printed) == (b"another version", False)
    subprocess.run(re.search(r"run: (.*\S)", printed)[1], check=True, capture_output=True)
    assert ADD_IN.read_bytes() == ours


@pytest.mark.code_page
def test_a_folder_that_vba_cannot_spell_is_pointed_out(tmp_path):
    printed = run(KCSXL, "excel", "--textbook", "-o", tmp_path / "live.xlsm")
    assert ("Excel cannot start" in printed) == (CODE_PAGE == 1252)


def test_after_pip_install_user(tmp_path, monkeypatch):
    """An ordinary Python that has all of kcsxl but xlwings, which pip then installs for the user alone."""
    home, own = tmp_path / "Python", shutil.ignore_patterns("xlwings*", "*._pth")
    shutil.copytree(PORTABLE / "python", home, ignore=own, copy_function=os.link)
    for library in (*home.glob("pywintypes*.dll"), *home.glob("pythoncom*.dll")):
        (home / "packages" / "pywin32_system32").mkdir(exist_ok=True)
        library.rename(home / "packages" / "pywin32_system32" / library.name)
    (home / "Lib" / "site-packages" / "all.pth").write_text(
        r"import site, sys; site.addsitedir(sys.base_prefix + '/packages')"
    )
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "user"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    tools = Path(pytest.__file__).parents[1]
    wheel = next(tools.glob("xlwings*.whl"))
    run(home / "python.exe", tools / "pip", "install", "--isolated", "--user", "--no-index", "--no-deps", wheel)
    before = set(home.iterdir())

    run(home / "python.exe", "-m", "kcsxl", "excel", "--textbook", "-o", tmp_path / "live.xlsm")
    assert set(home.iterdir()) == before, "Python's own folder may be read-only"
    assert dict(settings(tmp_path / "live.xlsm"))["Interpreter_Win"] != sys.executable
    with Excel(settings(tmp_path / "live.xlsm"), tmp_path / "live.xlsm") as excel:
        assert excel.KCS_W0(X, T, "textbook") == pytest.approx(EXACT["w0"])

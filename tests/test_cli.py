import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import kcsxl
from tests.cases import CASES, UNSOLVABLE, assert_close, flags
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, parts, write_book
from tests.tables import DELIVERY, HEADER, mixed, rows_of

WORKBOOKS = Path(__file__).parents[1] / "workbooks"
KCSXL = [sys.executable, "-m", "kcsxl"]


def test_the_main_job(cli):
    report, expect = (
        cli("fit", WORKBOOKS / "delivery.xlsx", "--textbook", "-o", "out.xlsx", "--json"),
        CASES["delivery_poly"]["expect"],
    )
    for key in ("lambdas", "w0", "f", "objective"):
        assert_close(report[key], expect[key])
    described = {
        key: report[key]
        for key in (
            "output",
            "sheet",
            "target",
            "features",
            "classes",
            "positive",
            "rows",
            "skipped",
            "kernel",
            "status",
            "validation",
        )
    }
    assert described == {
        "output": "out.xlsx",
        "sheet": "Data",
        "target": HEADER[2],
        "features": HEADER[:2],
        "classes": {"no": 8, "yes": 7},
        "positive": "yes",
        "rows": list(range(2, 17)),
        "skipped": [],
        "kernel": {"name": "poly", "degree": 2, "coef0": 0},
        "status": "optimal",
        "validation": None,
    }


@pytest.mark.parametrize("name", ["delivery", "dose", "penguins"])
def test_each_example_is_current_and_fits_with_no_options(cli, name):
    cli("example", name)
    cells = lambda path: [list(sheet.values) for sheet in Sheets(path, values=False).book]  # noqa: E731
    assert cells(f"{name}.xlsx") == cells(WORKBOOKS / f"{name}.xlsx")
    assert cli("fit", f"{name}.xlsx", "--json")["sheet"] == "Data"
    assert "exists already" in cli("example", name, code=2)


@ENGINES
@pytest.mark.parametrize("name", ["delivery", "dose"])
def test_the_lessons_in_the_examples_calculate(cli, tmp_path, name, engine):
    cli("example", name)
    assert_stored_values_hold(tmp_path / f"{name}.xlsx", engine)


@pytest.mark.parametrize("case", UNSOLVABLE)
def test_no_solution_is_a_short_message_and_no_file(cli, tmp_path, case):
    message = cli("fit", write_book(tmp_path / "book.xlsx", rows_of(case)), *flags(case), code=2)
    assert len(message.splitlines()) == 1
    assert "Rows 2 and 3" in message or case["name"] != "same_point_both_labels"
    assert not (tmp_path / "book.svm.xlsx").exists()


def test_predict_matches_columns_by_name(cli, delivery, tmp_path):
    expect = CASES["delivery_kcs_soft"]["expect"]
    cli("fit", delivery, *flags(CASES["delivery_kcs_soft"]))
    rows = [
        ["north (KM)", "Who", "East (km)"],
        *([y, "=cmd", x] for x, y in expect["new_x"]),
        [900, "far", 0],
        [None, "half", 1],
    ]
    report = cli("predict", "delivery.svm.xlsx", write_book(tmp_path / "new.xlsx", rows), "-o", "out.csv", "--json")
    assert_close(report["f"][:4], expect["new_f"])
    assert report["rows"] == [2, 3, 4, 5, 6, 7]
    assert report["prediction"] == ["yes", "yes", "no", "no", "no data nearby", "missing North (km)"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1][:4] == ["0", "'=cmd", "0", "yes"]

    (tmp_path / "out.csv").write_bytes((tmp_path / "out.csv").read_bytes() + b"my own line")
    assert "exists already" in cli("predict", "delivery.svm.xlsx", "new.xlsx", "-o", "out.csv", code=2)
    for _ in range(2):
        cli("predict", "delivery.svm.xlsx", "new.xlsx", "-o", "out.xlsx")
    assert list(Sheets("out.xlsx", values=False).book.active.values)[1][:4] == (0, "=cmd", 0, "yes")
    assert "exists already" in cli("predict", "delivery.svm.xlsx", "new.xlsx", "-o", delivery, code=2)
    write_book(tmp_path / "new.xlsx", [["East (km)", "Up"], [1, 2]])
    assert 'no column "North (km)"' in cli("predict", "delivery.svm.xlsx", "new.xlsx", code=2)


def test_a_test_table_and_the_kernel_comparison(cli, tmp_path):
    test = mixed(50, seed=1)
    write_book(tmp_path / "book.xlsx", {"Train": mixed(40), "Test": test})
    text = cli("fit", "book.xlsx", "--test-sheet", "Test", "--kernel", "auto", "-C", "1")
    answers = cli("predict", "book.svm.xlsx", "book.xlsx", "--sheet", "Test", "--json")["prediction"]
    accuracy = np.mean([answer == row[-1] for answer, row in zip(answers, test[1:], strict=True)])
    assert f"On Test, it is right {accuracy:.1%}" in text
    assert all(
        title in text and title in Sheets("book.svm.xlsx").text("SVM Details") for title in ("Linear", "Wendland")
    )


@pytest.mark.parametrize("encoding", ["cp932", "cp1252", "ascii"])
def test_any_console_gets_the_summary_and_no_control_character(tmp_path, encoding):
    path = write_book(tmp_path / "配送.xlsx", [["[red]東西", "b\x9b31m", "可否"], *DELIVERY])
    run = subprocess.run([*KCSXL, "fit", path], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    text = run.stdout.decode(encoding)
    assert (run.returncode, run.stderr) == (0, b"")
    assert '"[red]' in text
    assert '"b?31m"' in text


def test_version(cli):
    assert cli("--version") == f"kcsxl {kcsxl.__version__}\n"


def start(*arguments):
    def hear_interrupts():
        signal.signal(signal.SIGINT, signal.default_int_handler)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*KCSXL, *arguments], text=True, preexec_fn=hear_interrupts, **pipes)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal and relies on lock files")
@pytest.mark.parametrize("in_place", [False, True])
def test_watch_survives_a_bad_save_and_a_lock_and_ignores_its_own_writes(delivery, in_place):
    output = delivery if in_place else delivery.with_name("delivery.svm.xlsx")
    lock, longer = (
        output.with_name(f"~${output.name}"),
        write_book(delivery.with_name("next.xlsx"), [HEADER, *DELIVERY, [1, 1, "yes"]]),
    )
    with start("fit", delivery, "--watch", "--json", *["--in-place"] * in_place) as process:
        try:
            assert len(json.loads(process.stdout.readline())["rows"]) == 15
            time.sleep(1)
            delivery.write_bytes(longer.read_bytes()[:500])
            assert any("cut short" in line for line in process.stderr)
            lock.touch()
            delivery.write_bytes(longer.read_bytes())
            assert any("Waiting until it is closed" in line for line in process.stderr)
            lock.unlink()
            assert len(json.loads(process.stdout.readline())["rows"]) == 16
            time.sleep(1)
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("", 0)
    assert "xl/charts/chart1.xml" in parts(output)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_fit_and_writes_nothing(tmp_path):
    random = np.random.default_rng(0)
    np.savetxt(
        tmp_path / "noise.csv", np.c_[random.normal(size=(30_000, 20)), random.integers(2, size=30_000)], "%.3f", ","
    )
    with start("fit", tmp_path / "noise.csv") as process:
        assert any("Choosing parameters" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().splitlines()[-1], process.wait()) == ("Stopped.", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["noise.csv"]


def test_new_rows_in_another_unit_are_refused(cli, tmp_path):
    write_book(tmp_path / "kg.xlsx", [["Load", "Class"], *([f"{kg} kg", kg > 50] for kg in range(10, 100, 7))])
    cli("fit", "kg.xlsx")
    same, other = (write_book(tmp_path / f"new {unit}.xlsx", [["Load"], [f"80 {unit}"]]) for unit in ("kg", "lb"))
    assert cli("predict", "kg.svm.xlsx", same, "--json")["prediction"] == [True]
    assert 'is in "lb", but the model learned it in "kg"' in cli("predict", "kg.svm.xlsx", other, code=2)

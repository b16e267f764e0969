"""The command line as a process: consoles, signals, streams and --watch."""

import json
import locale
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

import kcsxl
from tests.spreadsheets import parts, write_book
from tests.tables import DELIVERY, HEADER

KCSXL = [sys.executable, "-m", "kcsxl"]
NOES = [row[2] for row in DELIVERY].count("no")


@pytest.mark.parametrize("encoding", ["cp932", "cp1252", "ascii"])
def test_any_console_gets_the_summary_and_no_control_character(tmp_path, encoding):
    path = write_book(tmp_path / "配送.xlsx", [["[red]東西", "b\x9b31m", "可否"], *DELIVERY])
    run = subprocess.run([*KCSXL, "fit", path], capture_output=True, env=os.environ | {"PYTHONIOENCODING": encoding})
    text = run.stdout.decode(encoding)
    assert (run.returncode, run.stderr) == (0, b"")
    assert '"[red]' in text
    assert '"b?31m"' in text


def test_a_pipe_gets_japanese_answers_whatever_the_locale(tmp_path):
    path = write_book(
        tmp_path / "data.xlsx", [HEADER, *([x, y, "合格" if t == "yes" else "不合格"] for x, y, t in DELIVERY)]
    )
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    plain |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    model = kcsxl.fit_workbook(path, textbook=True).output
    printed = subprocess.run([*KCSXL, "predict", model, path], capture_output=True, env=plain, check=True).stdout
    assert printed.decode("cp932" if locale.getencoding() == "cp932" else "utf-8").split().count("不合格") == NOES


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
        assert any("left)" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().splitlines()[-1], process.wait()) == ("Stopped.", 130)
    assert [path.name for path in tmp_path.iterdir()] == ["noise.csv"]


@pytest.mark.parametrize("module", ["click", "numpy", "openpyxl"])
def test_ctrl_c_during_an_import_leaves_no_traceback(delivery, module):
    code = f"""
import runpy, sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == {module!r}:
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
runpy.run_module("kcsxl", run_name="__main__")
"""
    run = subprocess.run([sys.executable, "-c", code, "fit", delivery], capture_output=True, text=True)
    assert (run.returncode, "Traceback" in run.stderr) == (130, False)


PRESS = "signal.raise_signal(signal.SIGINT)"
LANDINGS = {
    "in generated code, as for a dataclass": f"exec({PRESS!r})",
    "in a compiled module, which reports another error": f"try: {PRESS}\nexcept BaseException: raise ImportError",
}


@pytest.mark.parametrize("module", ["click", "openpyxl"])
@pytest.mark.parametrize("landing", LANDINGS)
def test_ctrl_c_ends_the_same_way_wherever_in_an_import_it_lands(delivery, landing, module):
    (delivery.parent / "interrupted.py").write_text(f"""
import signal, sys, kcsxl.cli
class Interrupt:
    def find_spec(self, name, *_):
        if name == {module!r}:
{textwrap.indent(LANDINGS[landing], " " * 12)}
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupt())
kcsxl.cli.main()
""")
    command = [sys.executable, "-m", "interrupted", "fit", delivery]
    run = subprocess.run(command, cwd=delivery.parent, capture_output=True, text=True)
    assert (run.returncode, "Traceback" in run.stderr) == (130, False)
    assert not delivery.with_suffix(".svm.xlsx").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("option", ["--json", "--help"])
def test_a_full_standard_output_is_one_line(delivery, option):
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([*KCSXL, "fit", delivery, option], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, len(run.stderr.splitlines()), "No space left" in run.stderr) == (2, 1, True)

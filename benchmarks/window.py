"""How soon the window shows its pages, in a Chromium that is already running."""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
import workloads
from measure import seconds, table

sys.path.append(str(Path(__file__).parents[1]))
from tests.app.launching import LAPTOP, chromium, launched

_ROWS, _REPEATS = 10_000, 3


def _times(browser: Any, path: Path) -> tuple[float, float]:
    """The seconds from the command to the start page, and from choosing the file to its columns."""
    page, start = browser.new_page(viewport=LAPTOP), time.perf_counter()
    with launched() as (_process, address):
        page.goto(address)
        shown = time.perf_counter()
        page.locator("[type=file]").set_input_files(path)
        page.locator(".columns").wait_for()
        read = time.perf_counter()
    page.close()
    return shown - start, read - shown


def report() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        for name in ("adult_train", "magic", "letter"):
            frame = pd.read_csv(workloads.data_file(name)).sample(_ROWS, random_state=0)
            frame.to_csv(text := Path(folder, f"{name}.csv"), index=False)
            frame.to_excel(workbook := Path(folder, f"{name}.xlsx"), index=False)
            for path in (text, workbook):
                runs = [_times(browser, path) for _ in range(_REPEATS)]
                medians = [seconds(statistics.median(times)) for times in zip(*runs, strict=True)]
                rows.append([f"{path.name}, {frame.shape[1]} columns", *medians])
    return table([f"{_ROWS:,} rows of", "From the command to the first page", "From the file to its columns"], rows)

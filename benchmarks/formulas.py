"""How long the formula workbook takes to refit in LibreOffice, on Linux."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import seconds, table

import kcsxl

sys.path.append(str(Path(__file__).parents[1]))
from tests.calc import Calc, python_with_uno, running_calc

EDITS = 5
KCS = {"beta": 1, "gamma": 20, "C": 10, "scale": "standard", "folds": 0}
CASES = [(20, 2), (50, 2), (100, 2), (100, 10), (200, 2)]
"""Rows and columns. Two columns cost the most to draw."""


def processor_time(calc: Calc) -> float:
    """Of all LibreOffice's processes and threads."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        fields = path.read_text().rpartition(")")[2].split() if path.exists() else ()
        if fields and int(fields[2]) == calc.group:
            ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def refit(calc: Calc, folder: Path, rows: int, columns: int) -> tuple[float, float, float, float]:
    """The medians of processor and wall time after a change to one cell, the steps, and the largest error in f."""
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, columns)).round(2)
    labels = np.where(np.hypot(x[:, 0], x[:, 1]) + random.normal(0, 0.2, rows) < 1.2, "yes", "no")
    frame = pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)]).assign(label=labels)
    calc.open(kcsxl.write_formulas(frame, folder / f"{rows}-{columns}.xlsx", **KCS).output)
    calc.type("svm_predict_in", [x[0].tolist()])
    calc.calculate()
    times = []
    for _ in range(EDITS):
        x[0, 0] = random.normal()
        start = processor_time(calc), time.perf_counter()
        calc.type("svm_data_x", [[x[0, 0]]])
        calc.calculate()
        f = calc.read("svm_f")[:rows]
        times.append((time.perf_counter() - start[1], processor_time(calc) - start[0]))
    wall, processor = map(statistics.median, zip(*times, strict=True))
    error = np.abs(f - kcsxl.fit(x, labels, **KCS).decision_function(x)).max()
    return processor, wall, calc.read("Summary!B18")[0], error


def report() -> str:
    lines = []
    with tempfile.TemporaryDirectory() as folder, running_calc(python_with_uno(), Path(folder, "profile")) as calc:
        for rows, columns in CASES:
            processor, wall, steps, error = refit(calc, Path(folder), rows, columns)
            lines.append([rows, columns, f"{steps:.0f}", f"{error:.0e}", seconds(processor), seconds(wall)])
    return table(["Rows", "Columns", "Steps", "Error in f", "Processor", "Wall"], lines)

"""What a user waits for: whole commands, beside a script that grid-searches LIBSVM, and the worksheet functions."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import workloads
from measure import alone, seconds, table, timed

import kcsxl
from kcsxl.worksheet_functions import calls
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.page import Book

DELIVERY = Path(__file__).parents[1] / "workbooks" / "delivery.xlsx"
TABLES = (
    ("banana", 1000, "2 columns"),
    ("german_credit", 1000, "20 columns"),
    ("spambase", 1000, "57 columns"),
    ("concrete", 1000, "a quantity"),
    ("letter", 1000, "26 classes"),
    ("phoneme", 5000, "5 columns"),
    ("magic", 6000, "10 columns"),
    ("magic", 19_000, "10 columns"),
)


def _sheet(path: Path, x: np.ndarray, t: np.ndarray) -> Path:
    book = Book()
    page = book.page("Data")
    for column, values in enumerate([*x.round(6).T, t], 1):
        page.put(1, column, f"x{column}" if column <= x.shape[1] else "label")
        page.down(2, column, values)
    path.write_bytes(new_workbook(book).package().data)
    return path


def _fit(path: Path, options: str, repeats: int) -> float:
    def once() -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "kcsxl", "fit", path, "-o", Path(folder, "out.xlsx"), *options.split()]
            subprocess.run(command, check=True, capture_output=True)

    return timed(once, repeats)[0]


def _script(path: Path, repeats: int) -> float:
    command = [sys.executable, Path(__file__).with_name("grid_search.py"), path]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True), repeats)[0]


def _some_rows(folder: Path, name: str, count: int) -> Path:
    path = folder / f"{name}{count}.csv"
    pd.read_csv(workloads.data_file(name)).sample(count, random_state=0).to_csv(path, index=False)
    return path


def _many_classes() -> float:
    random = np.random.default_rng(0)
    y = random.integers(100, size=110_000)
    x = np.column_stack(np.divmod(y, 10)) + random.normal(0, 0.3, (len(y), 2))
    return timed(lambda: kcsxl.fit(x[:10_000], y[:10_000], task="classify").predict(x[10_000:]), 1)[0]


def report() -> str:
    rows = []

    def add(title: str, took: float, memory: float | None = None, script: float | None = None) -> None:
        beside = f"{seconds(script)}, or {script / took:.1f}× as long" if script else ""
        rows.append([title, seconds(took), f"{memory:,.0f} MB" if memory else "", beside])
        print(rows[-1], flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _fit(_sheet(folder / "warm.xlsx", *workloads.board(5000)), "", 1)  # compiles, if that is still to do
        add("15 rows, `--textbook`", *alone(_fit, DELIVERY, "--textbook", 3))
        for table_name, count, about in TABLES:
            path, repeats = _some_rows(folder, table_name, count), 3 if count <= 1000 else 1
            options = "--task regress" if table_name == "concrete" else ""
            script = _script(path, repeats)
            add(f"{count:,} rows of {table_name}: {about}", *alone(_fit, path, options, repeats), script)
        for count, options, about in ((100_000, "", ""), (1_000_000, "--beta 8 --gamma 8 -C 1", ", parameters given")):
            work = workloads.load(f"board{count}")
            add(f"{count:,} rows of board{about}", *alone(_fit, _sheet(folder / "b.xlsx", work.x, work.t), options, 1))
    add("In Python: 100 classes, 10,000 rows, then answers for 100,000", *alone(_many_classes))

    x, t = workloads.board(200, side=3)
    shifts, options = iter(range(100)), [["beta=2; gamma=20; C=10; folds=0"]]
    refit, model = timed(lambda: calls.model_block((x + next(shifts) / 100).tolist(), t[:, None].tolist(), options), 9)
    new = workloads.board(10_000, side=3)[0].tolist()
    add("`KCS_FIT`, 200 rows, parameters given and `folds=0`", refit)
    add("`KCS_PREDICT`, 10,000 rows", timed(lambda: calls.predictions(model, new), 9)[0])
    return table(["Work", "Time", "Peak memory", "The grid search takes"], rows)

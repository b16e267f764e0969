"""What a user waits for: whole commands, reading a large sheet, and the worksheet functions."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import workloads
from measure import alone, seconds, table, timed, verdict
from python_calamine import CalamineWorkbook

from kcsxl.functions import calls
from kcsxl.options import Options
from kcsxl.tables.sources import open_source
from kcsxl.tables.training import read_table
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.page import Book

DELIVERY = Path(__file__).parents[1] / "workbooks" / "delivery.xlsx"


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


def _first_rows(folder: Path, name: str) -> Path:
    pd.read_csv(workloads.data_file(name)).sample(1000, random_state=0).to_csv(folder / f"{name}.csv", index=False)
    return folder / f"{name}.csv"


def report() -> str:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        boards = [workloads.load(f"board{count}") for count in (100_000, 1_000_000)]
        board, million = (_sheet(folder / f"{len(work.t)}.xlsx", work.x, work.t) for work in boards)
        _fit(_sheet(folder / "warm.xlsx", *workloads.board(5000)), "", 1)  # compiles, if that is still to do
        for title, path, options, limit in (
            ("delivery, `--textbook`", DELIVERY, "--textbook", 2),
            *((f"1,000 rows of {n}", _first_rows(folder, n), "", 4) for n in ("banana", "german_credit", "spambase")),
            ("1,000 rows of concrete (regression)", _first_rows(folder, "concrete"), "--task regress", 4),
            ("1,000 rows of letter (26 classes)", _first_rows(folder, "letter"), "", 4),
            ("banana", workloads.data_file("banana"), "", 10),
            ("magic", workloads.data_file("magic"), "", 45),
            ("100,000 rows of board", board, "", 60),
            ("1,000,000 rows of board, parameters given, under 4 GB", million, "--beta 8 --gamma 8 -C 1", 180),
        ):
            took, memory = alone(_fit, path, options, 3 if limit < 100 else 1)
            rows.append(
                [
                    f"`kcsxl fit`: {title}",
                    seconds(limit),
                    f"{seconds(took)}, {memory:,.0f} MB",
                    verdict(took <= limit and memory < 4096),
                ]
            )
            print(rows[-1], flush=True)

        random = np.random.default_rng(0)
        wide = _sheet(folder / "wide.xlsx", random.normal(size=(100_000, 9)), random.integers(2, size=100_000))
        theirs = timed(
            lambda: CalamineWorkbook.from_path(wide).get_sheet_by_name("Data", load_merged_cells=False).to_python(), 7
        )[0]
        ours = timed(lambda: read_table(open_source(wide), Options()), 7)[0]
        reached = f"{ours / theirs:.2f}×: {seconds(ours)} against {seconds(theirs)}"
        rows.append(
            ["Reading and typing 100,000 × 10 cells", "2× calamine's time", reached, verdict(ours <= 2 * theirs)]
        )

    x, t = workloads.board(200, side=3)
    shifts, options = iter(range(100)), [["beta=2; gamma=20; C=10"]]
    refit, model = timed(lambda: calls.model_block((x + next(shifts) / 100).tolist(), t[:, None].tolist(), options), 9)
    new = workloads.board(10_000, side=3)[0].tolist()
    scoring = timed(lambda: calls.predictions(model, new), 9)[0]
    rows.append(["`KCS_FIT`, 200 rows, parameters given", "100 ms", seconds(refit), verdict(refit < 0.1)])
    rows.append(["`KCS_PREDICT`, 10,000 rows", "200 ms", seconds(scoring), verdict(scoring < 0.2)])
    return table(["Work", "Target", "Reached", ""], rows)

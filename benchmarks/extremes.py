"""Whole `kcsxl fit` commands on the smallest tables, and on those that are long, wide or have many classes."""

import tempfile
from pathlib import Path

import generated
import numpy as np
import pandas as pd
import workloads
from measure import kcsxl_command, seconds, table

DELIVERY = Path(__file__).parents[1] / "workbooks" / "delivery.xlsx"


def _map(x: np.ndarray, t: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x.round(6), columns=["x", "y"]).assign(label=t)


def report() -> str:
    given = ["--beta", 8, "--gamma", 8, "-C", 1]
    board = workloads.load("board1000000")
    tables = {
        "15 rows, `--textbook`": (pd.read_excel(DELIVERY), ["--textbook"]),
        "100 mixed rows": (generated.mixed(100), []),
        "200 rows of a map": (_map(*workloads.board(200, side=3)), []),
        "6,000 mixed rows": (generated.mixed(6000), []),
        "60,000 mixed rows": (generated.mixed(60_000), []),
        "adult: 32,561 rows": (pd.read_csv(workloads.data_file("adult_train")), []),
        "300 rows of 1,500 columns": (generated.spectra(300, 1500), []),
        "10,000 rows of 100 classes": (generated.regions(10_000, 100), []),
        "1,000,000 rows of a map, parameters given": (
            _map(board.x, board.t),
            given,
        ),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, (frame, options) in tables.items():
            frame.to_csv(path := Path(folder, f"{len(rows)}.csv"), index=False)
            runs = [
                kcsxl_command("fit", path, "--target", frame.columns[-1], *options)
                for _ in range(1 + 2 * (frame.size < 5000))
            ]
            run, size = sorted(runs)[len(runs) // 2], path.with_suffix(".svm.xlsx").stat().st_size / 1e6
            rows.append(
                [name, seconds(run.seconds), seconds(run.processor), f"{run.megabytes:,.0f} MB", f"{size:.3g} MB"]
            )
            print(rows[-1], flush=True)
    return f"{table(['Table', 'Time', 'Processor', 'Peak memory', 'Workbook'], rows)}\n\nThe seed was {generated.SEED}."

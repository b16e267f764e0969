"""Whole `kcsxl fit` commands with no options, beside a script that grid-searches LIBSVM and writes nothing."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median

import generated
import pandas as pd
import workloads
from measure import command, kcsxl_command, seconds, table

_PATIENCE = 10
"""The script is stopped once it has taken this many times as long, which is the goal."""


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    def sample(name: str, rows: int) -> tuple[str, pd.DataFrame]:
        return name, pd.read_csv(workloads.data_file(name)).sample(rows, random_state=0)

    yield from (sample(name, 1000) for name in ("banana", "german_credit", "spambase", "concrete", "letter"))
    yield "generated, mixed", generated.mixed(1000).dropna(axis=1)
    yield "generated, four classes", generated.clusters(1000, 12, 4)
    yield from (sample(name, rows) for name, rows in (("phoneme", 5000), ("magic", 6000), ("magic", 19_000)))
    yield "generated, six classes", generated.clusters(8000, 36, 6)


def report() -> str:
    rows, small = [], []
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in _tables():
            frame.to_csv(path := Path(folder, f"{len(rows)}.csv"), index=False)
            is_small, target = len(frame) <= 1000, frame.columns[-1]
            runs = [kcsxl_command("fit", path, "--target", target) for _ in range(3 if is_small else 1)]
            ours = median(run.seconds for run in runs)
            script = command(sys.executable, Path(__file__).with_name("grid_search.py"), path, limit=_PATIENCE * ours)
            ratio = script.seconds / ours
            small += [ratio] * is_small
            beside = (
                [seconds(script.seconds), f"{ratio:.1f}×"] if ratio < _PATIENCE else ["Stopped", f"Over {_PATIENCE}×"]
            )
            rows.append(
                [name, f"{len(frame):,} × {frame.shape[1] - 1}", seconds(ours), f"{runs[0].megabytes:,.0f} MB", *beside]
            )
            print(rows[-1], flush=True)
    header = ["Table", "Rows × features", "kcsxl", "Peak memory", "The script", "kcsxl is faster by"]
    summary = f"At 1,000 rows the geometric mean is {geometric_mean(small):.1f}×. The seed was {generated.SEED}."
    return f"{table(header, rows)}\n\n{summary}"

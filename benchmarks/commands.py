"""What a user waits for: each job through each interface, as a new process that writes its workbook."""

import tempfile
from pathlib import Path

import generated
import workloads
from measure import kcsxl_command, seconds, table, timed

import kcsxl
from kcsxl.worksheet_functions import calls

_SIZES = (200, 10_000)


def _commands(folder: Path, rows: int) -> dict[str, list[object]]:
    """The commands for tables of so many rows. Each may need the result of one before it."""
    mixed, plane = folder / f"mixed{rows}.xlsx", folder / f"plane{rows}.csv"
    frame = generated.mixed(rows)
    frame.to_excel(mixed, index=False)
    generated.regions(rows, 2).to_csv(plane, index=False)
    generated.shops(rows).to_csv(shops := folder / f"shops{rows}.csv", index=False)
    result, given = mixed.with_suffix(".svm.xlsx"), plane.with_suffix(".svm.xlsx")
    return {
        "`columns`": ["columns", mixed],
        "`fit`": ["fit", mixed],
        "A refresh": ["fit", result],
        "`predict`, to a workbook": ["predict", result, mixed, "-o", folder / f"answers{rows}.xlsx"],
        "`fit --model-only`": ["fit", result, "--model-only"],
        "`fit --task outliers`": ["fit", mixed, "--task", "outliers", "-o", folder / f"outliers{rows}.xlsx"],
        "`fit --aim`, two targets": ["fit", mixed, "--aim", "x1=max, label=yes", "-o", folder / f"aim{rows}.xlsx"],
        "`fit --horizon 8`": ["fit", shops, "--horizon", 8],
        "`fit` of a map, parameters given": ["fit", plane, "--beta", 2, "--gamma", 20, "-C", 10, "--folds", 0],
        "`check` of that result": ["check", given],
    } | ({"`formulas`": ["formulas", plane]} if rows <= 200 else {})


def _in_process(rows: int) -> dict[str, float]:
    """The times of calls in a running Python. The worksheet functions are timed without Excel's and xlwings' share."""
    frame = generated.mixed(rows)
    kcsxl.fit(frame[:300], target="label")  # loads the libraries
    fitting, model = timed(lambda: kcsxl.fit(frame, target="label"), 1)
    x, t = workloads.board(rows, side=3)
    shifts, options = iter(range(100)), [["beta=2; gamma=20; C=10; folds=0"]]
    refit, block = timed(lambda: calls.model_block((x + next(shifts) / 100).tolist(), t[:, None].tolist(), options), 3)
    return {
        "Python: `fit`": fitting,
        "Python: `predict`": timed(lambda: model.predict(frame), 3)[0],
        "`KCS_FIT`, parameters given": refit,
        "`KCS_PREDICT`": timed(lambda: calls.predictions(block, x.tolist()), 3)[0],
    }


def report() -> str:
    times: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in _SIZES:
            measured = {name: kcsxl_command(*line).seconds for name, line in _commands(Path(folder), rows).items()}
            for name, took in (measured | _in_process(rows)).items():
                times.setdefault(name, []).append(seconds(took))
    lines = ([name, *cells, ""][: 1 + len(_SIZES)] for name, cells in times.items())
    return f"{table(['Job', *(f'{rows:,} rows' for rows in _SIZES)], lines)}\n\nThe seed was {generated.SEED}."

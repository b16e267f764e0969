"""The same table gives one answer through the command line, Python, the worksheet functions and Predict's formulas."""

import csv
import datetime

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.worksheet_functions import calls
from tests.spreadsheets import ENGINES, ENGINES_AS_SWEEP, recalculated, sweep, type_into_predict, write_book

CATEGORIES = [
    [["○", "〇", "◯"], ["×", "✕"], ["△"]],
    [["x y", "x_y", "X  Y", "x\u3000y"], ["z"], ["-"]],
    [["ライン1", "ﾗｲﾝ1", "ライン１"], ["AB", "ａｂ"], [None, "NA", "n/a"]],
    [["auto"], ["<5", " <5"], ["a*", "A*"]],
]
LABELS = [
    [["○", "〇"], ["×"], ["-"]],
    [["in spec", "in_spec", "In Spec"], ["out"], [None, "NA"]],
    [["auto"], ["manual", "ＭＡＮＵＡＬ"], ["-", None]],
]
HEADER = ["Load, kg", "Day", "Kind", "Tick", "Result"]


def table(seed, count):
    """Each meaning is spelt at random, mostly in its first way. The third kind of label is no label."""
    random = np.random.default_rng(seed)

    def spelt(ways):
        return ways[0] if random.random() < 0.6 else ways[random.integers(len(ways))]

    rows = []
    for index in range(count):
        load = (
            spelt([round(random.normal(20 + 4 * (index % 2), 3), 1), "-", "?"]) if index % 5 == 2 else 20.0 + index % 7
        )
        day = datetime.datetime(2024, 1, 1) + datetime.timedelta(int(random.integers(90)))
        kind, label = (
            spelt(CATEGORIES[seed % 4][index % 3]),
            spelt(LABELS[seed % 3][2 if index % 9 == 8 else index % 2]),
        )
        rows.append(["NA" if index == 0 else load, day, kind, spelt([1, None, None]) if index else None, label])
    return rows


@ENGINES_AS_SWEEP
@pytest.mark.parametrize("seed", [0, 1, 2, 3, *sweep(4, 5)])
def test_one_answer(cli, tmp_path, seed, engine):
    rows, new = table(seed, 45), [row[:-1] for row in table(seed + 12, 30)]
    options = {"kernel": "rbf", "beta": 0.2, "C": 2, "scale": "standard", "folds": 0}
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    with (tmp_path / "data.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    report = cli("fit", "data.csv", *flags, "--json")
    assert (sorted(report["classes"].values()), report["features"]) == ([20, 20], HEADER[:-1])
    expected = cli("predict", "data.svm.xlsx", write_book(tmp_path / "new.xlsx", [HEADER[:-1], *new]), "--json")
    assert None not in expected["f"]

    frame, new_frame = pd.DataFrame(rows, columns=HEADER), pd.DataFrame(new, columns=HEADER[:-1])
    x, t = [row[:-1] for row in rows], [row[-1] for row in rows]
    for model, cases in (
        (kcsxl.fit(write_book(tmp_path / "data.xlsx", [HEADER, *rows]), **options), new_frame),
        (kcsxl.fit(frame, **options), new_frame),
        (kcsxl.fit(frame[HEADER[:-1]], frame["Result"], **options), new_frame),
        (kcsxl.fit(x, t, **options), new),
    ):
        assert model.decision_function(cases) == pytest.approx(expected["f"])
        assert model.predict(cases).tolist() == expected["prediction"]

    block = calls.model_block(
        [HEADER[:-1], *x], [HEADER[-1:], *([label] for label in t)], list(map(list, options.items()))
    )
    assert [f for (f,) in calls.decisions(block, new)] == pytest.approx(expected["f"])
    assert [label for (label,) in calls.predictions(block, new)] == expected["prediction"]

    typed = [["NA" if cell is None else cell for cell in row] for row in new]
    sheets = recalculated(type_into_predict(tmp_path / "data.svm.xlsx", typed), engine)
    assert sheets["svm_predict_class"][:30] == expected["prediction"]
    assert sheets["svm_predict_f"][:30] == pytest.approx(expected["f"])


@ENGINES
def test_a_category_beside_a_column_with_a_unit(tmp_path, engine):
    rows = [["Load", "Line", "Class"], *([f"{n * n % 7} kg", "AB"[n % 2], "xy"[n % 2]] for n in range(12))]
    path = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", rows)).output
    assert recalculated(type_into_predict(path, [[5, "A"], [5, "B"]]), engine)["svm_predict_class"][:2] == ["x", "y"]

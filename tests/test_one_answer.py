"""The same table gives one answer through the command line, Python, the worksheet functions and Predict's formulas."""

import csv
import datetime

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.estimators import SVC, SVR
from tests.spreadsheets import ENGINES, ENGINES_AS_SWEEP, Sheets, recalculated, sweep, type_into_predict, write_book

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
def test_one_answer(cli, excel, tmp_path, seed, engine):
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

    block = excel.KCS_FIT([HEADER[:-1], *x], [HEADER[-1:], *([label] for label in t)], list(map(list, options.items())))
    assert [f for (f,) in excel.KCS_F(block, new)] == pytest.approx(expected["f"])
    assert [label for (label,) in excel.KCS_PREDICT(block, new)] == expected["prediction"]

    typed = [["NA" if cell is None else cell for cell in row] for row in new]
    sheets = recalculated(type_into_predict(tmp_path / "data.svm.xlsx", typed), engine)
    assert sheets["svm_predict_class"][:30] == expected["prediction"]
    assert sheets["svm_predict_f"][:30] == pytest.approx(expected["f"])


@ENGINES
def test_a_category_beside_a_column_with_a_unit(tmp_path, engine):
    rows = [["Load", "Line", "Class"], *([f"{n * n % 7} kg", "AB"[n % 2], "xy"[n % 2]] for n in range(12))]
    path = kcsxl.fit_workbook(write_book(tmp_path / "b.xlsx", rows)).output
    assert recalculated(type_into_predict(path, [[5, "A"], [5, "B"]]), engine)["svm_predict_class"][:2] == ["x", "y"]


def table_to_search(task, shape, count, seed):
    """Return rows whose result follows two of the columns. Its `shape` is rings or steps."""
    random = np.random.default_rng(seed)
    x = random.uniform(-2, 2, (count, 4)).round(2)
    level = np.hypot(x[:, 0], x[:, 1]) if shape == "rings" else 0.5 + (x[:, 0] > 0) + (x[:, 1] > 0.5) * 0.6
    score = level + random.normal(0, 0.1, count)
    results = {
        "two classes": np.where(score < 1.4, "in", "out"),
        "many classes": np.select([score < 1.2, score < 1.8], ["core", "middle"], "rim"),
        "regression": (100 * score).round(1),
    }[task]
    header = [*(f"Sensor {letter}" for letter in "ABCDEFGH"[: x.shape[1]]), "Result"]
    return [header, *([*row, result] for row, result in zip(x.tolist(), results.tolist(), strict=True))]


def python_answers(model, cases, task):
    """Return a model's answers under the keys that `kcsxl predict --json` uses."""
    answers = {"prediction": model.predict(cases).tolist()}
    if task == "regression":
        low, high = model.predict_range(cases).T.tolist()
        return answers | {"low": low, "high": high}
    chances = model.predict_proba(cases)
    if task == "many classes":  # the probability is that of the class given, which need not be the likeliest
        given = [list(model.classes).index(answer) for answer in answers["prediction"]]
        return answers | {"probability": chances[range(len(given)), given].tolist()}
    return answers | {"probability": chances[:, -1].tolist(), "f": model.decision_function(cases).tolist()}


def worksheet_answers(excel, block, cases, task):
    """Return the worksheet functions' answers under the same keys."""
    answers = {"prediction": [answer for (answer,) in excel.KCS_PREDICT(block, cases)]}
    if task == "regression":
        low, high = np.transpose(excel.KCS_RANGE(block, cases)).tolist()
        return answers | {"low": low, "high": high}
    answers["probability"] = [chance for (chance,) in excel.KCS_PROBABILITY(block, cases)]
    return answers if task == "many classes" else answers | {"f": [f for (f,) in excel.KCS_F(block, cases)]}


@pytest.mark.parametrize(
    ("task", "shape", "tuned_by"),
    [
        ("many classes", "steps", "evidence"),
        ("regression", "rings", "evidence"),
        *sweep(("regression", "steps", "evidence")),
        ("two classes", "rings", "search"),
        *sweep(("many classes", "rings", "search")),
    ],
)
def test_one_answer_from_the_default_model(cli, excel, tmp_path, task, shape, tuned_by):
    header, *rows = table_to_search(task, shape, 90, seed=0)
    new = [[0.9 * cell for cell in row[:-1]] for row in table_to_search(task, shape, 12, seed=1)[1:]]
    used = cli("fit", write_book(tmp_path / "data.xlsx", [header, *rows]), "--json")["options"]
    assert used["tune_by"] == tuned_by
    result, new_book = tmp_path / "data.svm.xlsx", write_book(tmp_path / "new.xlsx", [header[:-1], *new])
    expected = cli("predict", result, new_book, "--json")
    assert len(set(expected["prediction"])) > 1

    x, t = [row[:-1] for row in rows], [row[-1] for row in rows]
    frame, new_frame = pd.DataFrame(rows, columns=header), pd.DataFrame(new, columns=header[:-1])
    estimator = (SVR() if task == "regression" else SVC()).fit(x, t)
    fitted_block = excel.KCS_FIT([header[:-1], *x], [header[-1:], *([cell] for cell in t)])
    stored_block = [[cell.value for cell in row] for row in Sheets(result).cells("svm_model")]
    answers = {
        "fit of a DataFrame": python_answers(kcsxl.fit(frame, target="Result"), new_frame, task),
        "fit of lists": python_answers(kcsxl.fit(x, t), new, task),
        "load": python_answers(kcsxl.load(result), new_frame, task),
        "estimator": python_answers(estimator.model_, new, task) | {"prediction": estimator.predict(new).tolist()},
        "KCS_FIT": worksheet_answers(excel, fitted_block, new, task),
        "svm_model": worksheet_answers(excel, stored_block, new, task),
    }
    keys = list(answers["load"])
    from_file = kcsxl.predict_file(result, new_book).as_json()
    answers["predict_file"] = {key: from_file[key] for key in keys}
    assert_same_answers(answers, expected)

    type_into_predict(result, new)
    for engine in ("ironcalc", "libreoffice"):
        sheets = recalculated(result, engine)
        shown = {key: sheets["svm_predict_" + key.replace("prediction", "class")][: len(new)] for key in keys}
        assert_same_answers({engine: shown}, expected)


def assert_same_answers(answers_by_interface, expected):
    for interface, answers in answers_by_interface.items():
        for key, values in answers.items():
            are_labels = isinstance(expected[key][0], str)
            wanted = expected[key] if are_labels else pytest.approx(expected[key], rel=1e-9, abs=1e-9)
            assert values == wanted, f"{key}, through {interface}"

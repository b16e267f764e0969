"""A preview shows what a fit then does."""

import numpy as np
import pandas as pd

import kcsxl
from tests.roles.kinds import ovens
from tests.spreadsheets import Sheets


def test_a_fit_does_what_the_command_showed_and_a_refresh_keeps_it(cli, tmp_path):
    frame = ovens(np.random.default_rng(0))[0]
    frame.insert(0, "Run", range(1, len(frame) + 1))
    frame.to_csv(tmp_path / "ovens.csv", index=False)
    shown = cli("columns", "ovens.csv", "--target", "Hardness", "--json")["columns"]
    assert [(column["name"], column["kind"], column["role"]) for column in shown] == [
        ("Run", "number", "ignore"),
        ("Oven", "category", "feature"),
        ("Speed", "number", "feature"),
        ("Hardness", "number", "target"),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["ovens.csv"]
    printed = " ".join(cli("columns", "ovens.csv", "--target", "Hardness").split())
    assert "each value has an effect of its own" in printed

    first = cli("fit", "ovens.csv", "--target", "Hardness", "--json")
    listed = [[cell.value for cell in row] for row in Sheets(first["output"]).cells("svm_columns")]
    assert [[row[0], *row[2:5]] for row in listed] == [list(column.values()) for column in shown]
    assert cli("fit", first["output"], "--json")["validation"] == first["validation"]
    assert cli("check", first["output"], "--json")["agrees"]


def test_the_columns_are_shown_though_the_target_is_unclear():
    shown = kcsxl.preview(pd.DataFrame(np.random.default_rng(0).random((30, 3)), columns=list("abc")))
    assert [column.role for column in shown.columns] == ["feature"] * 3
    assert [choice.value for choice in shown.question.choices] == ["c", "b", "a"]


def test_a_lot_that_was_found_is_still_held_out_after_a_refresh(tmp_path):
    random, lot = np.random.default_rng(0), np.repeat(np.arange(30), 4)
    days = pd.date_range("2024-01-01", periods=30)[lot]
    frame = pd.DataFrame({"Day": days, "tag": [f"T{number}" for number in lot], "Heat": random.random(120)})
    frame["Yield"] = frame["Heat"] + random.random(30)[lot]
    path = kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Yield").output
    assert [column.role for column in kcsxl.preview(path).columns] == ["time", "group", "feature", "target"]


def test_copied_rows_are_held_out_together_so_that_noise_stays_noise():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(60, 4)), columns=list("abcd")).assign(Label=random.integers(2, size=60))
    assert kcsxl.fit(pd.concat([frame] * 3), target="Label").validation.held_out.accuracy < 0.7

"""What a model keeps from its training rows in order to show its answers: the target's format, and linked columns."""

import openpyxl
import pandas as pd
import pytest

import kcsxl
from tests.result.test_presentation import POUNDS, priced_text
from tests.result.test_reasons import cars
from tests.spreadsheets import Sheets


@pytest.mark.parametrize("model_only", [False, True])
def test_predictions_and_their_reasons_are_in_the_targets_format(tmp_path, model_only):
    path = kcsxl.fit_workbook(priced_text(tmp_path), target="Price", model_only=model_only).output
    assert [Sheets(path).cells(f"svm_predict_{key}")[0][0].number_format for key in ("class", "low")] == [POUNDS] * 2
    (tmp_path / "new.csv").write_text("Discount,Moisture\n0.28,25\n0.02,25\n")
    written = kcsxl.predict_file(path, tmp_path / "new.csv", tmp_path / "answers.xlsx").output
    cells = {header.value: cell for header, cell in zip(*openpyxl.load_workbook(written).active[1:2], strict=True)}
    assert cells["prediction"].number_format == POUNDS
    assert cells["reason 1"].value.startswith("Discount = 28% (-£1,")


@pytest.mark.parametrize("options", [{"kernel": "linear", "C": 10}, {"model_only": True, "ignore": "Doors"}])
def test_a_model_that_stores_no_rows_still_knows_its_linked_columns(tmp_path, options):
    frame = pd.concat([cars(), cars().assign(Age=lambda rows: 12 - rows["Age"])])
    model = kcsxl.load(kcsxl.fit_workbook(frame, tmp_path / "out.xlsx", target="Price", **options).output)
    assert model.reasons(frame[:1])[0][0].linked == (("Make", "Eco"),)

"""Workbooks as each release wrote them. They are never written again."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import kcsxl
from tests.cases import CASES, assert_close
from tests.spreadsheets import Sheets

FOLDER = Path(__file__).parent / "formats"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.xlsx")), ids=lambda path: path.stem)
def test_a_released_workbook_loads_and_refreshes_with_what_was_typed(path, tmp_path):
    stored = Sheets(path)
    header = [cell.offset(-1).value for cell in stored.cells("svm_predict_in")[0]]
    case, answer = stored["svm_predict_in"][: len(header)], stored["svm_predict_class"][0]
    assert kcsxl.load(path).predict(pd.DataFrame([case], columns=header)).item() == pytest.approx(answer)

    outcome = kcsxl.fit_workbook(shutil.copy(path, tmp_path))
    refreshed = Sheets(outcome.output)
    assert outcome.destination.edited == ()
    assert refreshed.book.sheetnames == stored.book.sheetnames
    assert refreshed["svm_predict_in"][: len(header)] == case
    assert refreshed["svm_predict_class"][0] == pytest.approx(answer)


def test_the_delivery_model_of_format_1_gives_the_reference_answers():
    expect = CASES["delivery_poly"]["expect"]
    assert_close(kcsxl.load(FOLDER / "1-delivery.xlsx").decision_function(expect["new_x"]), expect["new_f"])

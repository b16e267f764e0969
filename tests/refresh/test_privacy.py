"""Nothing goes out that was not meant to."""

import os
import stat

import openpyxl
import pytest

import kcsxl
from tests.audit import assert_no_faults
from tests.cases import CASES
from tests.spreadsheets import (
    Sheets,
    assert_stored_values_hold,
    edit,
    parts,
    type_into_predict,
    write_book,
)
from tests.tables import DELIVERY, HEADER


def fitted(tmp_path, rows, **options):
    return kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), **options)


def test_model_only_holds_no_identifier_and_no_other_row(tmp_path):
    rows = [["ID", *HEADER], *([f"secret-{index}", *row] for index, row in enumerate(DELIVERY))]
    path = fitted(tmp_path, rows, textbook=True, model_only=True).output
    assert openpyxl.load_workbook(path).sheetnames == ["SVM Predict", "SVM Model"]
    everything = b"".join(parts(path).values()).decode()
    assert "secret" not in everything
    assert [f"<v>{north}</v>" in everything for _, north, _ in DELIVERY] == [
        bool(v) for v in CASES["delivery_poly"]["expect"]["lambdas"]
    ]
    assert_stored_values_hold(path, "ironcalc")
    assert_no_faults(path)


def test_no_export_takes_typed_cases_along(delivery):
    path = type_into_predict(kcsxl.fit_workbook(delivery).output, [[1.234, 5]])
    for _ in range(2):
        outcome = kcsxl.fit_workbook(path, model_only=True)
        assert outcome.output.name == "delivery.svm.model.xlsx"
        assert b"1.234" not in b"".join(parts(outcome.output).values())
        type_into_predict(outcome.output, [[1.234, 6]])
    assert Sheets(outcome.backup)["svm_predict_in"][:2] == [1.234, 6]


def test_an_export_says_which_words_it_holds(cli, tmp_path):
    rows = [["Inspector", *HEADER], *([["Aoki", "Baba"][index % 2], *row] for index, row in enumerate(DELIVERY))]
    text = cli("fit", write_book(tmp_path / "book.xlsx", rows), "--model-only")
    assert 'the values of "Inspector": "Aoki" and "Baba"' in text
    assert "--ignore Inspector" in text


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_every_file_is_as_private_as_its_source(cli, delivery, tmp_path, mode):
    cli("fit", delivery)
    delivery.chmod(mode)
    cli("fit", delivery)
    edit(tmp_path / "delivery.svm.xlsx", lambda sheets: None)
    cli("fit", "delivery.svm.xlsx")
    cli("fit", "delivery.svm.xlsx", "--model-only")
    cli("predict", "delivery.svm.xlsx", delivery, "-o", "answers.csv")
    cli("excel", delivery)
    assert [stat.S_IMODE(path.stat().st_mode) & ~mode for path in tmp_path.iterdir()] == [0] * 6

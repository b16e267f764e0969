"""The stored model: it survives a save, and is not answered from once it is edited."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from tests.cases import CASES, assert_close
from tests.edits import set_cell, set_named, sort_rows
from tests.spreadsheets import (
    SAVES_AS_SWEEP,
    edit,
    resave,
    write_book,
)
from tests.tables import mixed


def fitted(tmp_path, rows, **options):
    return kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), **options)


def test_the_model_survives_a_save_by_libreoffice(tmp_path):
    rows = mixed(45, ("1", "b", True))
    outcome = fitted(tmp_path, rows, beta=0.2, gamma=20, C=5, scale="standard")
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    model = kcsxl.load(resave(outcome.output))
    assert model.classes == outcome.model.classes
    np.testing.assert_allclose(model.predict_proba(frame), outcome.model.predict_proba(frame), atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (set_named("svm_coef", "oops"), '"oops" where a number belongs'),
        (set_cell("SVM Model", "B6", 99), "format version 99. Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_not_loaded(delivery_result, change, message):
    with pytest.raises(kcsxl.InputError, match=message):
        kcsxl.load(edit(delivery_result(textbook=True), change))


@SAVES_AS_SWEEP
@pytest.mark.parametrize("name", ["svm_coef", "svm_w0", "svm_rows", "svm_scale", "svm_beta", "svm_classes"])
def test_an_edited_model_gives_no_answers(delivery, delivery_result, name, save):
    def nudge(sheets):
        cell = sheets.cells(name)[0][0]
        cell.value = "maybe" if name == "svm_classes" else cell.value * 1.000001

    path = save(edit(delivery_result(), nudge))
    for answer in (lambda: kcsxl.load(path), lambda: kcsxl.predict_file(path, delivery)):
        with pytest.raises(kcsxl.InputError, match="was edited after the fit"):
            answer()
    assert kcsxl.load(kcsxl.fit_workbook(path).output).classes == ("no", "yes")


def test_sorted_results_still_load_and_check_in_the_order_of_the_table(delivery_result):
    path = resave(edit(delivery_result(textbook=True), sort_rows))
    assert_close(kcsxl.load(path).lambdas, CASES["delivery_poly"]["expect"]["lambdas"])
    assert kcsxl.check(path).agrees

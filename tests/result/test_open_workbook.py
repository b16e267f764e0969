"""The very first edit in a running LibreOffice, which starts from the stored values, reaches every cell."""

import numpy as np
import pytest

import kcsxl
from tests.audit import assert_no_faults
from tests.spreadsheets import write_book
from tests.tables import blobs

WEIGHTED = {"distance": "cityblock", "loss": "squared", "linear_term": 0.25, "beta": 0.1, "C": 1, "scale": "standard"}


@pytest.fixture(scope="module", params=[(2, 3), (3, 3), (2, 18)], ids=["two classes", "three classes", "wide"])
def fitted(request, tmp_path_factory):
    x, y = blobs(45, *request.param)
    rows = [
        [*(f"v{n}" for n in range(x.shape[1])), "Class"],
        *([*row, "abc"[k]] for row, k in zip((x / 3).tolist(), y, strict=True)),
    ]
    return kcsxl.fit_workbook(write_book(tmp_path_factory.mktemp("open") / "b.xlsx", rows), **WEIGHTED), x / 3


def test_a_changed_cell_shows_stale(calc, fitted):
    calc.open(fitted[0].output)
    calc.type("Data!A2", [[7]])
    assert [calc.read(f"SVM {sheet}!A3")[0][:15] for sheet in ("Summary", "Predict")] == ["STALE: the data"] * 2


def test_excel_would_find_no_fault(fitted):
    assert_no_faults(fitted[0].output)


def test_a_case_on_predict_is_answered(calc, fitted):
    (outcome, x), model = fitted, fitted[0].model
    calc.open(outcome.output)
    calc.type("svm_predict_in", x[1:2].tolist())
    assert calc.read("svm_predict_class")[0] == model.predict(x[1:2])[0]
    chances = model.predict_proba(x[1:2])[0]
    assert calc.read("svm_predict_probability")[0] == pytest.approx(
        chances[1] if len(model.classes) == 2 else chances.max()
    )


def test_what_if_takes_a_row(calc, fitted):
    (outcome, x), model = fitted, fitted[0].model
    calc.open(outcome.output)
    calc.type("svm_whatif_row", [[3]])
    reason = model.reasons(x[1:2])[0][0]
    assert calc.read("svm_whatif_class") == model.predict(x[1:2]).tolist()
    assert np.abs(calc.read("svm_whatif_push")[model.features.index(reason.column)]) == pytest.approx(
        abs(reason.effect)
    )

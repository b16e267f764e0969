"""What people do to the delivery example, inside a running LibreOffice."""

import numpy as np
import pytest

import kcsxl
from tests.tables import DELIVERY, HEADER
from tests.template.books import DELIVERY_BOOK, numbers

NEW = [18, 0, "no"]


@pytest.fixture
def book(calc):
    calc.open(DELIVERY_BOOK)
    return calc


def assert_model_of(book, rows, **options):
    """`rows` has None for each that is empty or half typed."""
    x, labels = [row[:2] for row in rows if row], [row[2] for row in rows if row]
    model, f = kcsxl.fit(x, labels, **options or {"textbook": True}), book.read("svm_f")
    assert book.read("svm_w0") == pytest.approx([model.w0], abs=1e-6)
    np.testing.assert_allclose(numbers(f), model.decision_function(x), rtol=0, atol=1e-6)
    assert [cell != "" for cell in f] == [bool(row) for row in rows] + [False] * (100 - len(rows))


def test_rows_are_added_inserted_deleted_sorted_and_moved(book, tmp_path):
    rows = [*DELIVERY, NEW]
    book.type("Data!B21", [NEW])
    assert_model_of(book, rows)

    book.insert_rows("Data", 6, 2)
    book.type("Data!B6", [[0, -17, "no"]])
    rows = [[0, -17, "no"], None, *rows]
    assert_model_of(book, rows)

    book.delete_rows("Data", 6, 4)
    rows = rows[4:]
    assert_model_of(book, rows)

    book.sort("Data!B6:E105", 2)
    rows.sort(key=lambda row: row[1])
    assert_model_of(book, rows)

    book.cut_and_paste("Data!B6:D7", "Data!B22")
    rows = [None, None, *rows[2:], None, None, *rows[:2]]
    assert_model_of(book, rows)

    book.insert_column("Data", 3)
    book.insert_rows("Data", 4, 1)
    book.type("Data!C6", [["Driver"], ["A"], ["B"], ["C"]])
    book.type("Data!B7", [[5, "A", None, "no"]])
    assert book.read("svm_status") == ["Solved. Incomplete rows are left out: 1, from row 7 on."]
    assert_model_of(book, rows)

    book.save(tmp_path / "saved.xlsx")
    assert kcsxl.check(tmp_path / "saved.xlsx").agrees
    fitted = kcsxl.fit_workbook(tmp_path / "saved.xlsx", textbook=True).as_json()
    assert fitted["features"] == HEADER[:2]
    assert [fitted["w0"]] == pytest.approx(book.read("svm_w0"), abs=1e-6)
    book.open(tmp_path / "saved.xlsx")
    book.delete_rows("Data", 7, 200)
    assert "no complete row" in book.read("svm_status")[0]
    book.type("Data!B7", [[east, None, north, label] for east, north, label in DELIVERY])
    assert_model_of(book, DELIVERY)


def test_the_kernel_and_the_labels_are_cells(book):
    for name, value in {"kernel": " KCS", "radius": 60, "C": 10, "positive": "no", "negative": "yes"}.items():
        book.type(f"svm_{name}", [[value]])
    assert_model_of(book, DELIVERY, radius=60, gamma=20, C=10, positive="no")
    book.type("svm_predict_in", [[0, 0], [500, 0]])
    assert book.read("svm_predict_class")[:3] == ["yes", "no data nearby", ""]


def test_a_wild_value_is_named(book):
    book.type("svm_C", [[1]])
    book.type("svm_scaling", [["standard"]])
    book.type("Data!B7", [[9999]])
    assert book.read("svm_status") == [
        f'Solved. Take care: "{HEADER[0]}" has 9999, which is very far from its other values.'
    ]


def test_there_is_no_answer_while_something_is_wrong(book):
    book.type("svm_predict_in", [[20, 0]])
    for changes, reason in [
        ({"Data!D8": "yse"}, 'D8 on Data has the label "yse"'),
        ({"Data!C9": "12 km"}, 'C9 on Data holds "12 km", which is not a number'),
        ({"Data!B7": "=1/0"}, "B7 on Data holds"),
        ({"Data!B106": 3}, "below row 105, where its room ends"),
        ({"Data!D90000": "no"}, "where its room ends"),
        ({"Data!B21": 0, "Data!C21": 1, "Data!D21": "no"}, "no hard margin was found"),
        ({"svm_kernel": "kcs", "svm_gamma": 5}, "too small a γ"),
        ({"svm_kernel": "rbf", "svm_beta": -1}, "beta must be a positive number"),
        ({"svm_kernel": "sigmoid"}, "kernel must be one of"),
        ({f"Data!C{row}": None for row in range(7, 21)}, f'"{HEADER[1]}" on Data is empty in 14 labelled rows'),
        ({"svm_C": None}, "C must be a positive number"),
        ({"svm_negative": "Yes"}, "two different labels"),
        ({f"Data!D{row}": "yes" for row in range(6, 21)}, 'one class only. Add a row with the label "no"'),
    ]:
        before = {place: book.read(place)[0] for place in changes}
        for place, value in changes.items():
            book.type(place, [[value]])
        (status,) = book.read("svm_status")
        assert status.startswith("Not solved: ") and reason in status
        for name in ("w0", "lambda", "f", "class", "predict_f", "predict_class"):
            assert set(book.read(f"svm_{name}")) == {""}, (reason, name)
        for place, value in before.items():
            book.type(place, [[None if value == "" else value]])
    assert book.read("svm_predict_f")[0] == pytest.approx(0.1159, abs=5e-5)

    book.delete_column("Data", 3)
    assert "was deleted" in book.read("svm_status")[0]
    assert book.read("svm_w0") == [""]

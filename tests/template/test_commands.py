"""`kcsxl formulas`, and what the other commands make of its workbook."""

import shutil

import numpy as np
import pytest

import kcsxl
from tests.spreadsheets import Sheets, assert_stored_values_hold, rewrite, write_book
from tests.tables import DELIVERY, HEADER, mixed
from tests.template.books import DELIVERY_BOOK, TEMPLATE


def test_the_settings_come_from_the_search_and_are_compared_with_fit(cli, tmp_path):
    write_book(tmp_path / "book.xlsx", mixed(40))
    said = cli("formulas", "book.xlsx")
    assert "of held-out rows. kcsxl fit would choose" in said
    sheets = Sheets(tmp_path / "book.formulas.xlsx")
    assert said.splitlines()[0] in sheets.text("Summary")
    plain = {"distance": "euclidean", "loss": "hinge", "column_weights": "equal", "linear_term": 0, "outside": "answer"}
    model = kcsxl.fit(tmp_path / "book.xlsx", gamma=sheets["svm_gamma"][0], time_as="number", **plain)
    assert (sheets["svm_beta"], sheets["svm_C"]) == ([model.used.beta], [model.used.C])
    assert sheets["svm_w0"] == pytest.approx([model.w0], abs=1e-6)
    assert mixed(40)[1][0] in sheets.text("Data")
    assert cli("check", "book.formulas.xlsx", "--json")["agrees"]
    assert "exists already" in cli("formulas", "book.xlsx", code=2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--loss", "squared"], "--loss does not apply. Leave it out"),
        (["--task", "regress"], "--task does not apply"),
        (["--cutoff", 0.3], "--cutoff does not apply"),
        (["--weights", "A"], "--weights does not apply"),
        (["--gamma", 5], "Give 20 or more"),
        (["--room", 150], "100 or 200"),
        (["--kernel", "linear", "-C", "inf"], "No hard margin exists"),
        (["--empty"], "takes no table"),
    ],
)
def test_what_it_cannot_do_is_refused(cli, delivery, options, words):
    assert words in cli("formulas", delivery, *options, code=2)
    assert not delivery.with_suffix(".formulas.xlsx").exists()


def test_too_many_rows_or_classes_are_sent_to_fit(cli, tmp_path):
    assert "room for 200 rows, but the table has 201. Use kcsxl fit" in cli(
        "formulas", write_book(tmp_path / "long.xlsx", mixed(201)), code=2
    )
    three = write_book(tmp_path / "three.xlsx", mixed(30, ("a", "b", "c")))
    assert "for two classes" in cli("formulas", three, code=2)


def test_fit_reads_its_rows_and_nothing_else(cli, tmp_path):
    path = shutil.copyfile(DELIVERY_BOOK, tmp_path / "mine.xlsx")
    report = cli("fit", path, "--textbook", "--json")
    assert (report["features"], report["target"], report["rows"]) == (HEADER[:2], HEADER[2], list(range(6, 21)))
    assert report["w0"] == pytest.approx(2.4559, abs=5e-5)
    assert path.read_bytes() == DELIVERY_BOOK.read_bytes()
    assert_stored_values_hold(tmp_path / "mine.svm.xlsx", "ironcalc")
    assert cli("check", "mine.svm.xlsx", "--json")["agrees"]
    np.testing.assert_allclose(cli("fit", "mine.svm.xlsx", "--json")["f"], report["f"])
    assert "Leave out --in-place" in cli("fit", path, "--in-place", code=2)
    assert "fewer than two rows" in cli("fit", TEMPLATE, "-o", "out.xlsx", code=2)


def test_check_notices_values_that_are_out_of_date(cli, tmp_path):
    assert kcsxl.check(DELIVERY_BOOK).agrees

    def move_a_support_vector(name, data):
        return data.replace(b"<v>16.9</v>", b"<v>13.9</v>") if b"<autoFilter" in data else data

    report = cli("check", rewrite(DELIVERY_BOOK, move_a_support_vector, tmp_path / "stale.xlsx"), "--json", code=1)
    assert "without being recalculated" in report["causes"][0]
    assert "no complete row" in cli("check", TEMPLATE, code=2)


def test_in_another_language_the_status_starts_the_same(tmp_path):
    source = write_book(tmp_path / "book.xlsx", [HEADER, *DELIVERY])
    outcome = kcsxl.write_formulas(source, textbook=True, lang="ja")
    assert (outcome.status, outcome.w0) == ("Solved", pytest.approx(2.4559, abs=5e-5))
    assert kcsxl.check(outcome.output).agrees


def test_codes_stay_categories_on_the_way_there_and_back(cli, tmp_path):
    rows = [[*row[:2], 1 + index % 3, row[2]] for index, row in enumerate(DELIVERY)]
    rows[3][0] = None
    write_book(tmp_path / "book.xlsx", [[*HEADER[:2], "Van", HEADER[2]], *rows])
    cli("formulas", "book.xlsx", "--categories", "Van")
    direct = cli("fit", "book.xlsx", "--categories", "Van", "--json")
    assert Sheets(tmp_path / "book.formulas.xlsx")["svm_w0"] == pytest.approx([direct["w0"]], abs=1e-6)
    np.testing.assert_allclose(cli("fit", "book.formulas.xlsx", "--json")["f"], direct["f"])
    assert cli("fit", "book.formulas.xlsx", "--ignore", "Van", "--json")["features"] == HEADER[:2]

    for index, row in enumerate(rows):
        row[2] = ("RR", "Rr", "rr")[index % 3]
    write_book(tmp_path / "genes.xlsx", [[*HEADER[:2], "Gene", HEADER[2]], *rows])
    assert "only in upper and lower case" in cli("formulas", "genes.xlsx", "--match-case", "Gene", code=2)

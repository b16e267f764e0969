"""kcsxl fit and kcsxl example."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from kcsxl.examples import ABOUT, OPTIONS_TO_TRY
from tests.audit import assert_no_faults
from tests.cases import CASES, UNSOLVABLE, assert_close, flags
from tests.spreadsheets import ENGINES, Sheets, assert_stored_values_hold, sweep, write_book
from tests.tables import DELIVERY, HEADER, mixed, rings, rows_of

WORKBOOKS = Path(__file__).parents[2] / "workbooks"


def test_the_main_job(cli):
    report, expect = (
        cli("fit", WORKBOOKS / "delivery.xlsx", "--textbook", "-o", "out.xlsx", "--json"),
        CASES["delivery_poly"]["expect"],
    )
    for key in ("lambdas", "w0", "f", "objective"):
        assert_close(report[key], expect[key])
    assert_no_faults("out.xlsx")
    described = {
        key: report[key]
        for key in (
            "output",
            "sheet",
            "target",
            "features",
            "classes",
            "positive",
            "rows",
            "skipped",
            "kernel",
            "status",
            "validation",
        )
    }
    assert described == {
        "output": "out.xlsx",
        "sheet": "Data",
        "target": HEADER[2],
        "features": HEADER[:2],
        "classes": {"no": 8, "yes": 7},
        "positive": "yes",
        "rows": list(range(2, 17)),
        "skipped": [],
        "kernel": {"name": "poly", "degree": 2, "coef0": 0},
        "status": "optimal",
        "validation": None,
    }


@pytest.mark.parametrize("name", ABOUT)
def test_each_example_is_current(cli, name):
    cli("example", name)
    cells = lambda path: [list(sheet.values) for sheet in Sheets(path, values=False).book]  # noqa: E731
    assert cells(f"{name}.xlsx") == cells(WORKBOOKS / f"{name}.xlsx")


@pytest.mark.parametrize("lang", ["ja", *sweep("en")])
@pytest.mark.parametrize("name", OPTIONS_TO_TRY)
def test_the_command_that_an_example_suggests_works(cli, name, lang):
    _program, *arguments = shlex.split(cli("example", name, "--lang", lang).splitlines()[-1])
    assert cli(*arguments, "--json")["validation"]


@pytest.mark.parametrize("name", ["delivery", "dose", "penguins"])
def test_an_example_of_classes_fits_with_no_options(cli, name):
    cli("example", name)
    assert cli("fit", f"{name}.xlsx", "--json")["sheet"] == "Data"
    assert_no_faults(f"{name}.xlsx")
    assert_no_faults(f"{name}.svm.xlsx")
    assert "exists already" in cli("example", name, code=2)


@ENGINES
@pytest.mark.parametrize("name", ["delivery", "dose"])
def test_the_lessons_in_the_examples_calculate(cli, tmp_path, name, engine):
    cli("example", name)
    assert_stored_values_hold(tmp_path / f"{name}.xlsx", engine)


@pytest.mark.parametrize("case", UNSOLVABLE)
def test_no_solution_is_a_short_message_and_no_file(cli, tmp_path, case):
    message = cli("fit", write_book(tmp_path / "book.xlsx", rows_of(case)), *flags(case), code=2)
    assert len(message.splitlines()) == 1
    assert "Rows 2 and 3" in message or case["name"] != "same_point_both_labels"
    assert not (tmp_path / "book.svm.xlsx").exists()


def test_a_test_table_and_the_kernel_comparison(cli, tmp_path):
    test = mixed(50, seed=1)
    write_book(tmp_path / "book.xlsx", {"Train": mixed(40), "Test": test})
    text = cli("fit", "book.xlsx", "--test-sheet", "Test", "--kernel", "auto", "-C", "1")
    answers = cli("predict", "book.svm.xlsx", "book.xlsx", "--sheet", "Test", "--json")["prediction"]
    accuracy = np.mean([answer == row[-1] for answer, row in zip(answers, test[1:], strict=True)])
    assert f'Accuracy on "Test": {accuracy:.1%}' in " ".join(text.split())
    assert all(title in Sheets("book.svm.xlsx").text("SVM Details") for title in ("Linear", "Wendland"))


def test_a_test_file_is_judged_by_its_labels(cli, delivery, tmp_path):
    flipped = [[x, y, "no" if index < 3 else label] for index, (x, y, label) in enumerate(DELIVERY[::-1])]
    wrong = sum(label == "yes" for *_, label in DELIVERY[-3:])
    report = cli("fit", delivery, "--textbook", "--test", write_book(tmp_path / "t.xlsx", [HEADER, *flipped]), "--json")
    assert (report["test"]["rows"], report["test"]["accuracy"]) == (15, pytest.approx(1 - wrong / 15))
    assert wrong


def test_weights_and_minmax_give_what_scikit_learn_does(cli, tmp_path):
    (x, t), weights = rings(30, noise=0.6), np.resize([1, 3, 0.5], 30)
    write_book(tmp_path / "b.xlsx", [["a", "b", "w", "t"], *np.c_[x * [1, 50], weights, t].tolist()])
    options = ["--weights", "w", "--scale", "minmax", "--kernel", "rbf", "--beta", 4, "-C", 2, "--folds", 0]
    scaled = MinMaxScaler().fit_transform(x)
    peer = SVC(gamma=4, C=2, tol=1e-9).fit(scaled, t, weights)
    assert cli("fit", "b.xlsx", *options, "--json")["f"] == pytest.approx(peer.decision_function(scaled), abs=1e-5)
    assert cli("fit", "b.svm.xlsx", "--json")["f"] == pytest.approx(peer.decision_function(scaled), abs=1e-5)


def test_an_encoding_and_an_order_of_dates_are_used_as_given(cli, tmp_path):
    (tmp_path / "b.csv").write_bytes("日期,结果\n01/02/2024,合格\n01/03/2024,次品\n01/04/2024,合格\n".encode("gbk"))
    report = cli("fit", "b.csv", "--encoding", "gbk", "--dates", "mdy", "--json")
    assert (report["features"], report["classes"]) == (["日期"], {"次品": 1, "合格": 2})
    assert [row[0].day for row in list(Sheets("b.svm.xlsx").book["Data"].values)[1:]] == [2, 3, 4]


def test_the_help_has_every_option_in_its_group(cli):
    groups = dict(re.findall(r"^(\w+):\n((?:  .*\n)+)", cli("fit", "--help"), re.MULTILINE))
    for group, option in {
        "Output": "--force",
        "Model": "-C,",
        "Columns": "--target",
        "Testing": "--test-sheet",
    }.items():
        assert option in groups[group]


def test_a_list_that_is_given_twice_is_joined(cli, tmp_path):
    (tmp_path / "runs.csv").write_text(
        "a,b,c,d\n" + "".join(f"{n * n % 7},{n % 5},{n % 3},{n * 3 % 11}\n" for n in range(30))
    )
    shown = cli("columns", tmp_path / "runs.csv", "--target", "d", "--ignore", "a", "--ignore", "b", "--json")
    assert [column["role"] for column in shown["columns"]] == ["ignore", "ignore", "feature", "target"]

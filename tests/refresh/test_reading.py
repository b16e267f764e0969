"""What was settled about the cells holds for new rows everywhere, and can be changed on SVM Columns."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.columns import Input
from kcsxl.worksheet_functions import calls
from tests.reading.readers import csv_file
from tests.spreadsheets import (
    ENGINES,
    Sheets,
    assert_stored_values_hold,
    edit,
    recalculated,
    type_into_predict,
    write_book,
)

HEADER = ["Age", "Lead", "Branch", "Gene", "Region", "Class"]
OPTIONS = {"missing": "Age=9999, Region=none", "match_case": "Gene, Class", "folds": 0}
ROWS = [
    [
        9999 if n % 5 == 0 else 30 + n % 7,
        "<0.1" if n % 4 == 0 else n / 8,
        ["007", "012", "450"][n % 3],
        ["RR", "Rr", "rr"][n // 2 % 3],
        ["NA", "EMEA", None, "APAC"][n // 3 % 4],
        ["Aa", "aa"][n % 2],
    ]
    for n in range(24)
]
TYPED = [[9999, "<0.1", "007", "Rr", "NA"], [40, 0.05, 7, "rr", "null"], [40, 1, "012", "RR", "EMEA"]]
MEANT = [["NA", 0.05, "007", "Rr", "NA"], [40, 0.05, "007", "rr", "(blank)"], [40, 1, "012", "RR", "EMEA"]]


def as_csv(tmp_path, rows, name):
    return csv_file(
        tmp_path, "".join(",".join("" if c is None else str(c) for c in row) + "\n" for row in rows), name=name
    )


@ENGINES
def test_new_rows_are_read_as_the_training_rows_were(tmp_path, engine):
    fitted = kcsxl.fit_workbook(as_csv(tmp_path, [HEADER, *ROWS], "train.csv"), **OPTIONS)
    path = kcsxl.fit_workbook(fitted.output).output  # the copy of the table must say all that the file did
    model, median = kcsxl.load(path), np.median([row[0] for row in ROWS if row[0] != 9999])
    assert model.frozen.encoding == fitted.model.frozen.encoding
    expected = model.decision_function([[median, *MEANT[0][1:]], *MEANT[1:]])
    assert len({*model.decision_function([[40, 1, "012", gene, "EMEA"] for gene in ("RR", "Rr", "rr")])}) == 3

    assert model.decision_function(pd.DataFrame(TYPED, columns=HEADER[:-1])) == pytest.approx(expected)
    assert kcsxl.predict_file(path, as_csv(tmp_path, [HEADER[:-1], *TYPED], "new.csv")).columns["f"] == pytest.approx(
        expected
    )
    settings = [[name, value] for name, value in OPTIONS.items()]
    block = calls.model_block([row[:-1] for row in (HEADER, *ROWS)], [row[-1:] for row in (HEADER, *ROWS)], settings)
    assert [row[0] for row in calls.decisions(block, TYPED)] == pytest.approx(expected)
    if engine == "libreoffice":
        assert_stored_values_hold(path, engine)
    sheets = recalculated(type_into_predict(path, [*TYPED, [40, 1, "008", "RR", "NA"]]), engine)
    assert sheets["svm_predict_f"][:3] == pytest.approx(expected)
    assert (sheets["svm_predict_class"][3], sheets["svm_stale"]) == ("unknown Branch: 008", [0])


def test_a_code_gets_no_answer_where_training_had_no_gap(tmp_path):
    rows = [["Age", "Class"], *([30 + n, n // 6] for n in range(12))]
    path = kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), missing=-999).output
    assert kcsxl.predict_file(path, csv_file(tmp_path, "Age\n-999.0\n31\n")).columns["prediction"] == ["missing Age", 0]
    assert recalculated(type_into_predict(path, [[-999], [31]]), "ironcalc")["svm_predict_class"][:2] == [
        "missing Age",
        0,
    ]


def test_the_decimal_mark_and_the_order_of_dates_are_remembered(tmp_path):
    text = "Seen;Size;Class\n" + "".join(f"{1 + n % 3}/{n + 10}/2024;{n},5;{n % 2}\n" for n in range(12))
    path = kcsxl.fit_workbook(kcsxl.fit_workbook(csv_file(tmp_path, text), folds=0).output).output
    seen, size = kcsxl.predict_file(
        path, csv_file(tmp_path, "Seen;Size\n2/3/2024;2,500\n", name="new.csv")
    ).table.features
    assert (seen.values[0], size.values[0]) == (45325, 2.5)
    model = kcsxl.load(path)
    assert model.decision_function([["2/3/2024", "2,500"]]) == model.decision_function([[45325, 2.5]])


@pytest.fixture
def result(tmp_path):
    rows = [["Part", "Width", "Line", "Load", "Count", "Class"]]
    rows += [[f"P{n}", 1.5 + n % 7, n % 3 + 1, 10.5 * (n % 5), n % 4 + 1, n % 2] for n in range(16)]
    return kcsxl.fit_workbook(write_book(tmp_path / "book.xlsx", rows), folds=0).output


def shown(path):
    return {row[0].value: tuple(cell.value for cell in row[2:5]) for row in Sheets(path).cells("svm_columns")}


def change(path, **words):
    def type_in(sheets):
        for row in sheets.cells("svm_columns"):
            for word in words.get(row[0].value, "").split():
                row[2 if word in ("number", "category", "date") else 3].value = word

    return edit(path, type_in)


def test_every_column_is_listed_with_its_kind_its_role_and_the_reason(result):
    listed = shown(result)
    assert listed["Part"] == ("category", "ignore", "Left out: an identifier.")
    assert listed["Width"] == ("number", "feature", "Range: 1.5 to 7.5.")
    assert listed["Class"] == ("number", "target", "Its header suggests a target. Range: 0 to 1.")


def test_a_change_is_noticed_applied_and_moved_into_the_settings(result):
    change(result, Line="category", Load="ignore", Count="weights")
    assert recalculated(result, "ironcalc")["svm_status"][0].startswith("STALE: a setting")
    for _refresh in range(2):
        outcome = kcsxl.fit_workbook(result)
        assert outcome.model.frozen.encoding.inputs == [Input("Width", "number"), Input("Line", "category")]
    settings = {row[0].value: row[1].value for row in Sheets(result).cells("svm_settings")}
    assert [settings[name] for name in ("categories", "ignore", "weights", "features")] == [
        "Line",
        "Load",
        "Count",
        "auto",
    ]
    assert recalculated(result, "ironcalc")["svm_stale"] == [0]

    change(result, Line="number", Load="target", Count="feature", Part="feature", Class="ignore")
    model = kcsxl.fit_workbook(result).model
    assert (model.target, sorted(model.features)) == ("Load", ["Count", "Line", "Part", "Width"])
    assert (shown(result)["Line"][0], set(model.fit.problem.weights)) == ("number", {1})


def test_several_columns_can_be_given_the_role_of_a_target(result):
    changed = change(result, Load="target", Width="target", Class="ignore")
    assert list(kcsxl.fit_workbook(changed).model.models) == ["Width", "Load"]


def test_an_option_overrules_the_sheet(result):
    assert kcsxl.fit_workbook(change(result, Load="target"), target="Width").model.target == "Width"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"Load": "traget"}, 'D8: it cannot be "traget"'),
        ({"Load": "date"}, 'C8: it cannot be "date"'),
        ({"Load": "time", "Width": "time"}, "D8: .* cannot share the role time"),
        ({"Class": "feature"}, "D10: no column is the target"),
    ],
)
def test_a_change_that_cannot_be_followed_is_named(result, words, message):
    with pytest.raises(kcsxl.InputError, match=f'Sheet "SVM Columns", {message}'):
        kcsxl.fit_workbook(change(result, **words))

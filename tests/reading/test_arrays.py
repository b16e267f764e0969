"""Arrays and frames given to `fit(X, y)` are read as files are."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kcsxl
from kcsxl.worksheet_functions import calls
from tests.cases import CASES, assert_close
from tests.tables import DELIVERY

LINE = [[0], [1], [2], [7], [8], [9]]
POINTS, LABELS = np.array([row[:2] for row in DELIVERY]), [row[2] for row in DELIVERY]


@pytest.mark.parametrize("pair", [(" <=50K", " >50K"), ("0", "1"), (False, True), (0, 1), (0, "many"), ("auto", "bus")])
@pytest.mark.parametrize("container", [list, pd.Series])
def test_classes_come_back_as_they_were_given(pair, container):
    y = [pair[0]] * 3 + [pair[1]] * 3
    model = kcsxl.fit(LINE, container(y))
    assert model.predict(LINE).tolist() == y
    assert list(map(type, model.classes)) == list(map(type, pair))


def test_what_was_decided_is_logged(caplog):
    model = kcsxl.fit([*LINE, [5]], ["〇", "○", "○", "x y", "x_y", "x_y", "-"])
    assert (set(model.classes), model.fit.trained_on.tolist()) == ({"○", "x_y"}, [True] * 6 + [False])
    merged, dash = (record.getMessage() for record in caplog.records if record.levelname == "WARNING")
    assert "were merged" in merged
    assert "read as a missing label" in dash


def test_a_dash_among_numeric_labels_is_logged_too(caplog):
    assert kcsxl.fit([*LINE, [5]], [0, 0, 0, 1, 1, 1, "-"]).classes == (0, 1)
    assert '"-" in "y" was read as a missing label' in caplog.text


def test_typos_are_not_asked_about_and_no_column_is_left_out():
    frame = pd.DataFrame({"ID": range(8), "Same": 1})
    model = kcsxl.fit(frame, ["yes"] * 4 + ["no"] * 3 + ["yse"])
    assert (model.features, len(model.classes)) == (["ID", "Same"], 3)


@pytest.mark.parametrize("options", [{"ignore": "B"}, {"features": ["C", "A"]}, {"weights": "B"}])
@pytest.mark.parametrize("named", [False, True])
def test_a_model_of_some_columns_scores_its_training_array(options, named):
    array = np.insert(POINTS, 1, 1, axis=1)
    frame = pd.DataFrame(array, columns=["East", "Ones", "North"])
    model = kcsxl.fit(frame if named else array, LABELS, textbook=True, **options)
    for X in (array, frame):
        assert_close(model.decision_function(X), CASES["delivery_poly"]["expect"]["f"])
    with pytest.raises(kcsxl.InputError, match="X has 4 columns, but the model needs 2"):
        model.predict([[1, 2, 3, 4]])


def test_options_for_files_are_refused():
    with pytest.raises(kcsxl.InputError, match="sheet does not apply here"):
        kcsxl.fit(POINTS, LABELS, sheet="Data")


def test_a_frames_columns_are_matched_as_a_files_are():
    model = kcsxl.fit(pd.DataFrame(POINTS, columns=["East (km)", "North way"]), LABELS, textbook=True)
    assert model.predict(pd.DataFrame(POINTS[:, ::-1], columns=["north_way", "East"])).tolist() == LABELS


COLUMNS = {
    "comma": (["1,5", "2,25", "3,5", "4,5"], [1.5, 2.25, 3.5, 4.5]),
    "unit": (["5 kg", "6 kg", "7 kg", "9 kg"], [5, 6, 7, 9]),
    "tick": ([1, None, 1, None], ["p", "q", "p", "q"]),
    "ring": (["○", "×", "〇", "✕"], ["p", "q", "p", "q"]),
    "dash": ([1, "-", 3, 8], [1, 3, 3, 8]),
}


@given(st.sets(st.sampled_from(list(COLUMNS)), min_size=1))
def test_untidy_arrays_and_ranges_give_the_model_of_tidy_ones(names):
    untidy, tidy = ([[COLUMNS[name][form][row] for name in sorted(names)] for row in range(4)] for form in (0, 1))
    untidy, tidy = ([[position, *row] for position, row in enumerate(rows)] for rows in (untidy, tidy))
    y, options = [0, 1, 1, 0], {"kernel": "rbf", "beta": 0.3, "C": 5}
    expected = kcsxl.fit(tidy, y, **options).decision_function(tidy)
    assert_close(kcsxl.fit(untidy, y, **options).decision_function(untidy), expected)
    x = [["n", *sorted(names)], *untidy]
    block = calls.model_block(x, [[label] for label in y], [["kernel=rbf; beta=0.3; C=5"]])
    assert_close([row[0] for row in calls.decisions(block, x)[1:]], expected)


def test_the_decimal_mark_comes_from_the_whole_table_or_the_option():
    y = ["a", "b"]
    assert kcsxl.fit([["1,5", "1,200"], ["2,5", "3,400"]], y).frozen.rows[:, 1].tolist() == [1.2, 3.4]
    assert kcsxl.fit([["1,200"], ["3,400"]], y).frozen.rows[:, 0].tolist() == [1200, 3400]
    assert kcsxl.fit([["1,200"], ["3,400"]], y, decimal=",").frozen.rows[:, 0].tolist() == [1.2, 3.4]


@pytest.mark.parametrize(
    "code", ["kcsxl.fit([[0], [1]], ['a', 'b']).predict([[2]])", "import kcsxl.worksheet_functions.guards"]
)
def test_arrays_and_ranges_load_no_reader_of_files(code):
    heavy = "{'openpyxl', 'python_calamine', 'xlwings', 'pandas'}"
    subprocess.run(
        [sys.executable, "-c", f"import sys, kcsxl; {code}; assert not {heavy} & set(sys.modules)"], check=True
    )

"""Finding the data, λ, w0 and f on a hand-made sheet."""

import numpy as np
import pytest

import kcsxl
from kcsxl.checking import handmade
from tests.checking.sheets import EXACT, by_hand, plain_rows
from tests.spreadsheets import edit, resave, write_book


@pytest.mark.parametrize("lambdas", ["weight", "E", "E4:E18", "Data!$E$4:$E$18"])
def test_a_sheet_without_a_solver_model(tmp_path, lambdas):
    assert kcsxl.check(by_hand(tmp_path), lambdas=lambdas, w0="B20", f="score").agrees


@pytest.mark.parametrize("error", [0, 3])
@pytest.mark.parametrize(
    ("layout", "cell"),
    [
        (lambda w0: [*plain_rows(), [], ["w0"], [w0]], "A19"),
        (lambda w0: [*plain_rows(), [], ["b", w0]], "B18"),
        (lambda w0: plain_rows([], ["w0", w0], ["w1", 0.5]), "F2"),
    ],
)
def test_w0_is_found_beside_or_under_its_caption(tmp_path, layout, cell, error):
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", layout(EXACT["w0"] + error)))
    assert (result.agrees, result.used["w0"]) == (not error, [cell])


def test_f_is_found_under_score(tmp_path):
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", plain_rows(["score", *np.add(EXACT["f"], 3).tolist()])))
    assert (result.agrees, result.used["f"]) == (False, ["E2:E16"])


def test_data_is_not_taken_for_w0_or_f_and_the_report_says_what_it_used(cli, tmp_path):
    rows = [["b", "score", "group", "t", "λ"]]
    rows += [[a, b, "b" if t > 0 else "L", t, weight] for a, b, t, weight in plain_rows()[1:]]
    text = cli("check", write_book(tmp_path / "hand.xlsx", rows))
    assert 'Cells used: features "b" A2:A16 and "score" B2:B16; label "t" D2:D16; λ E2:E16.' in text
    assert "give --w0" in text
    assert "give --f" in text


def test_lambdas_along_a_row(tmp_path):
    rows = [*(row[:3] for row in plain_rows()), [], ["λ", *EXACT["lambdas"]]]
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", rows))
    assert (result.agrees, result.used["λ"]) == (True, ["B18:P18"])


@pytest.mark.parametrize("share", [1, 0.5])
def test_features_that_are_formulas_are_tried_or_suggested(tmp_path, share):
    def scale(sheets):
        for row in range(2, 17):
            sheets.book["Data"][f"C{row}"], sheets.book["Data"][f"D{row}"] = f"=A{row}/10", f"=B{row}/10"

    rows = [[a, b, 0, 0, t, weight * 1e4 * share] for a, b, t, weight in plain_rows()[1:]]
    path = write_book(tmp_path / "hand.xlsx", [["East", "North", "x1", "x2", "t", "λ"], *rows])
    result = kcsxl.check(resave(edit(path, scale)))
    if share == 1:
        assert (result.agrees, result.used["features"]) == (True, ['"x1" C2:C16', '"x2" D2:D16'])
    else:
        assert result.causes[0].startswith("The sheet may use other features")
        assert '"x1" and "x2": these formulas' in result.notes[-1]


def test_a_column_of_errors_is_named_as_that(cli, tmp_path):
    path = write_book(tmp_path / "hand.xlsx", plain_rows(["answer", *["#REF!"] * 15]))
    assert '"#REF!" is an error value' in cli("check", path, "--f", "E", code=2)


def test_a_sheet_without_lambdas_asks_for_them(cli, delivery):
    assert "Give --lambdas" in cli("check", delivery, code=2)


def test_each_choice_of_features_is_solved_once(tmp_path, monkeypatch):
    solved, fit_table = [], handmade.fit_table

    def counting(table, options):
        solved.append([column.name for column in table.features])
        return fit_table(table, options)

    def double(sheets):
        for row in range(2, 17):
            sheets.book["Data"][f"C{row}"] = f"=A{row}*2"

    monkeypatch.setattr(handmade, "fit_table", counting)
    rows = [["a", "b", "c", "t", "λ"], *([a, b, 0, t, weight / 2] for a, b, t, weight in plain_rows()[1:])]
    assert not kcsxl.check(resave(edit(write_book(tmp_path / "hand.xlsx", rows), double))).agrees
    assert solved == [["a", "b"], ["c"], ["a", "b", "c"]]


@pytest.mark.parametrize(
    ("lambdas", "f", "w0"),
    [
        ("ラグランジュ乗数", "識別関数", "切片"),
        ("未定乗数 α", "決定関数 f(x)", "バイアス（b）"),
        ("λ（乗数）", "判別値", "定数項："),
    ],
)
@pytest.mark.parametrize("error", [0, 0.8])
def test_japanese_captions(tmp_path, lambdas, f, w0, error):
    rows = plain_rows([f, *np.add(EXACT["f"], error).tolist()])
    rows[0][3] = lambdas
    rows += [[], ["目的関数", EXACT["objective"]], [w0, EXACT["w0"] + error]]
    result = kcsxl.check(write_book(tmp_path / "hand.xlsx", rows))
    assert (result.agrees, result.not_found, result.used["w0"]) == (not error, [], ["B19"])


def test_what_was_not_found_is_said_and_never_shown_as_theirs(cli, tmp_path):
    path = write_book(tmp_path / "hand.xlsx", plain_rows())
    assert "Not found, and so not compared: w0, f and L." in cli("check", path).splitlines()[1]
    lines = {line["name"]: line["theirs"] for line in cli("check", path, "--json")["lines"]}
    assert (lines["w0"], lines["f"]) == (None, None)


@pytest.mark.parametrize("alphas", [(-3.5, 0.75, 0.75), (3.5, 0.75, 0.75)])
def test_a_bias_that_is_folded_into_the_kernel(tmp_path, alphas):
    """With a 1 appended to each row, -3.5 (1, 0, 1) + 0.75 (3, 1, 1) + 0.75 (3, -1, 1) is (1, 0, -2): f = u - 2."""
    rows = [[*row, alpha] for row, alpha in zip([[1, 0, -1], [3, 1, 1], [3, -1, 1]], alphas, strict=True)]
    path = write_book(tmp_path / "hand.xlsx", [["u", "v", "t", "alpha"], *rows, [], ["b", -2]])
    result = kcsxl.check(path, kernel="linear")
    assert result.causes[0].startswith("The bias is folded into the kernel")
    assert (result.agrees, result.changed_rows) == (False, [])

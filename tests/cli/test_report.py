"""The report of a fit in the terminal."""

import unicodedata

import numpy as np
import pytest

from kcsxl.cli import tables
from tests.edits import add_column, set_cell, together
from tests.spreadsheets import edit, write_book


def columns_taken(line):
    """On a Japanese console, where a Greek letter is wide too."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WFA" else 1 for letter in line)


def assert_fits_the_screen(text):
    assert len(text.splitlines()) <= 24
    assert max(map(columns_taken, text.splitlines())) <= 100


def troubled_table(count=40):
    """Long names, many targets and categories, constant columns, and a wild value in every column of numbers."""
    random = np.random.default_rng(0)
    columns = {f"とても長い名前のついた測定値その{n}[/b] with more words": random.normal(size=count) for n in range(9)}
    for place, values in enumerate(columns.values()):
        values[place] = 1e7
    columns |= {f"区分{n}": random.choice(["甲", "乙"], count) for n in range(8)}
    columns |= {f"いつも同じ値が入っている列{n}": np.ones(count) for n in range(9)}
    columns |= {f"Result {n}": random.normal(size=count) for n in range(8)}
    return [list(columns), *zip(*(values.tolist() for values in columns.values()), strict=True)]


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("targets", [1, 8])
def test_the_report_fits_the_screen_whatever_there_is_to_say(cli, tmp_path, lang, targets):
    folder = tmp_path / ("深いフォルダー" * 6)
    folder.mkdir()
    source, names = write_book(folder / "表.xlsx", troubled_table()), [f"Result {n}" for n in range(targets)]
    options = ["--target", ",".join(names), "--lang", lang, "-C", 1, "--beta", 0.1, "--scale", "standard"]
    first = cli("fit", source, *options)
    result = edit(folder / "表.svm.xlsx", together(add_column("New", float), set_cell("SVM Results", "F5", "=1")))
    again = cli("fit", result)
    for text in (first, again):
        assert_fits_the_screen(text)
        assert "表.svm.xlsx" in "".join(text.split())
    assert "--json" in again.splitlines()[-1], "it says that there is more"
    assert "[/b]" in first
    assert "表.svm.backup.xlsx" in again


def test_a_model_that_is_handed_on_names_every_column_whose_values_it_lists(cli, tmp_path):
    features = [f"区分{n}" for n in range(8)]
    source = write_book(tmp_path / "b.xlsx", troubled_table())
    options = ["--target", "Result 0", "--features", ",".join(features), "-C", 1, "--beta", 0.1]
    text = cli("fit", source, *options, "--model-only", "--with-rows")
    assert_fits_the_screen(text)
    listed = " ".join(text.split()).partition("The file lists values or words from")[2].partition(".")[0]
    assert all(name in "".join(listed.split()) for name in features)


def test_the_report_has_the_result_the_columns_and_the_file_and_leaves_the_notes_to_the_json(cli, tmp_path):
    rows = [
        ["Part", "Heat", "Verdict"],
        *([f"P-{n:03}", n * 7 % 40, "NG" if n * 7 % 40 > 24 else "OK"] for n in range(40)),
    ]
    write_book(tmp_path / "b.xlsx", rows)
    text, report = cli("fit", "b.xlsx"), cli("fit", "b.xlsx", "--json")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    right = round(40 * report["validation"]["accuracy"])
    assert f"Accuracy {right / 40:.1%} {right} of 40 right Always the commonest class: 62.5%" in lines
    assert {report["verdict"], 'Learned from 40 rows of "Heat"', "Wrote b.svm.xlsx"} <= set(lines)
    assert 'Left out "Part" (an identifier)' in lines
    assert ("Training rows" in text, any("Training rows" in note for note in report["notes"])) == (False, True)


def test_japanese_wraps_between_letters_but_keeps_its_punctuation():
    assert tables.wrapped("温度と圧力、「速度」です。", 10) == ["温度と圧", "力、「速", "度」です。"]


def test_columns_line_up_whatever_the_width_of_their_letters():
    assert tables.aligned([["温度", 1], ["[b]x", 250]], right=[1]) == ["温度    1", "[b]x  250"]

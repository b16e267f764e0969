"""All that kcsxl says is in one catalogue, and no result depends on its wording."""

import ast
import csv
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path
from string import Formatter

import polib
import pytest

import kcsxl
from kcsxl import messages
from kcsxl.examples import data_file
from kcsxl.options import OPTIONS
from tests.audit import assert_no_faults
from tests.edits import add_rows, set_cell
from tests.spreadsheets import Sheets, edit, recalculated, type_into_predict, write_book
from tests.tables import mixed
from tests.template.books import SHIPPED

TOOL = runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "catalogue.py"))
OF_COMMANDS = {"with_rows", "o", "force", "in_place", "model_only", "lambdas", "w0", "f", "watch", "empty", "room"}


JAPANESE = messages.CATALOGUES / "ja.po"


def fields(template):
    """Each with its conversion and format, which may hold another."""
    return {
        (name, conversion, spec) for _text, name, spec, conversion in Formatter().parse(template) if name is not None
    }


def test_every_message_is_translated_with_its_fields():
    assert JAPANESE.read_text("utf-8") == TOOL["updated"](JAPANESE).decode(), "run python packaging/catalogue.py"
    pairs = [(entry.msgid, entry.msgstr or entry.msgstr_plural.get(0)) for entry in polib.pofile(str(JAPANESE))]
    assert [english for english, japanese in pairs if not japanese or fields(english) != fields(japanese)] == []


def test_japanese_needs_nothing_more_of_code_page_932_than_english_does():
    entries = polib.pofile(str(JAPANESE))
    added = {letter for entry in entries for letter in entry.msgstr if letter not in entry.msgid}
    assert [letter for letter in added if not letter.encode("cp932", "ignore")] == []


def test_the_japanese_delivery_example_has_the_same_numbers_and_classes():
    def rows(language):
        with messages.using_language(language):
            return list(csv.reader(data_file("delivery").read_text("utf-8").splitlines()))[1:]

    labels = {"yes": "可", "no": "不可"}
    assert rows("ja") == [[east, north, labels[label]] for east, north, label in rows("en")]


def test_the_formula_workbook_keeps_its_sheet_names_in_japanese():
    english, japanese = (Sheets(SHIPPED / f"delivery.formulas{code}.xlsx") for code in ("", ".ja"))
    assert japanese.titles == english.titles
    assert japanese["svm_w0"] == pytest.approx(english["svm_w0"])
    assert "学習データ" in japanese.text("Summary")


def test_no_text_is_put_together_before_it_is_translated():
    built = [
        f"{file}:{call.lineno}"
        for file, _name, call in TOOL["calls"]()
        if any(isinstance(argument, ast.JoinedStr | ast.BinOp) for argument in call.args[:2])
    ]
    assert built == []


def test_every_option_that_is_advised_exists():
    texts = " ".join(str(message.id) for message in TOOL["extract"]())
    advised = {name.replace("-", "_") for name in re.findall(r"\{--([\w-]+)", texts)}
    assert {"ignore", "target"} <= advised <= OPTIONS.keys() | OF_COMMANDS


def test_a_workbook_in_another_language_fits_and_refreshes_alike(tmp_path):
    rows = mixed(40)
    source = write_book(tmp_path / "book.xlsx", rows)
    english = kcsxl.fit_workbook(source, tmp_path / "english.xlsx", time="none").as_json()

    outcome = kcsxl.fit_workbook(source, lang="ja", time="none")
    assert "Learned from" not in Sheets(outcome.output).text("SVM Summary")
    with messages.using_language("ja"):
        report = outcome.as_json()
    assert [report[key] for key in ("f", "left_out", "status")] == [english[key] for key in ("f", "left_out", "status")]

    type_into_predict(outcome.output, [rows[1][1:-1]])
    edit(outcome.output, set_cell("Mine", "A1", "='SVM Results'!F5"))
    edit(outcome.output, add_rows(["C-9999", *rows[2][1:]]))
    refreshed = kcsxl.fit_workbook(outcome.output).as_json()
    assert_no_faults(outcome.output)
    sheets = recalculated(outcome.output, "ironcalc")
    assert sheets["svm_predict_f"][0] == pytest.approx(refreshed["f"][0]) == sheets.book["Mine"]["A1"].value
    assert not sheets["svm_status"][0].isascii(), "it keeps its language"
    assert sheets.book.sheetnames[:-1] == Sheets(tmp_path / "english.xlsx").book.sheetnames


@pytest.mark.parametrize(("arguments", "system"), [(["--lang", "ja"], "C"), ([], "ja_JP.UTF-8")])
def test_help_and_errors_follow_the_option_or_else_the_system(tmp_path, arguments, system):
    def said(*more):
        command, environment = (
            [sys.executable, "-m", "kcsxl", "fit", *more, *arguments],
            os.environ | {"LANGUAGE": system},
        )
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
        return done.stdout + done.stderr

    help_text = said("--help")
    assert "列" in help_text
    assert not re.search("Usage|required|Show this", help_text)
    assert "ファイル" in said(tmp_path / "absent.xlsx")


def test_an_error_has_its_cause_apart_from_its_remedy():
    with pytest.raises(kcsxl.InputError) as caught:
        kcsxl.fit([[1], [2]], [0, 1], folds=1)
    assert (caught.value.cause, caught.value.option) == ('--folds cannot be "1".', "folds")
    assert caught.value.remedy == "It must be 0, or a whole number from 2 to 20."

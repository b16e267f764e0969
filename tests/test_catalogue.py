"""All that kcsxl says is in one catalogue, and no result depends on its wording."""

import ast
import gettext
import re
import runpy
from pathlib import Path

import pytest

import kcsxl
from kcsxl import messages
from kcsxl.options import OPTIONS
from tests.edits import add_rows, set_cell
from tests.spreadsheets import Sheets, edit, recalculated, type_into_predict, write_book
from tests.tables import mixed

TOOL = runpy.run_path(str(Path(__file__).parents[1] / "packaging" / "catalogue.py"))
OF_COMMANDS = {"o", "force", "in_place", "model_only", "lambdas", "w0", "f", "watch", "empty", "room"}


def test_the_template_is_current():
    assert TOOL["TEMPLATE"].read_text("utf-8") == TOOL["template"]().decode(), "run python packaging/catalogue.py"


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


class Mirror(gettext.NullTranslations):
    """A language in which no English word survives."""

    def gettext(self, message):
        return re.sub(r"\{[^{}]*(?:\{[^{}]*\})?\}|[a-z]+", lambda word: word[0] if "{" in word[0] else "字", message)

    def ngettext(self, one, many, count):
        return self.gettext(many)


@pytest.fixture
def mirrored():
    token = messages.catalogue.set(Mirror())
    yield
    messages.catalogue.reset(token)


def test_a_workbook_in_another_language_fits_and_refreshes_alike(tmp_path, request):
    rows = mixed(40)
    source = write_book(tmp_path / "book.xlsx", rows)
    english = kcsxl.fit_workbook(source, tmp_path / "english.xlsx").as_json()

    request.getfixturevalue("mirrored")
    outcome = kcsxl.fit_workbook(source)
    assert "Learned from" not in Sheets(outcome.output).text("SVM Summary")
    assert outcome.as_json()["f"] == english["f"]

    type_into_predict(outcome.output, [rows[1][1:-1]])
    edit(outcome.output, set_cell("Mine", "A1", "='SVM Results'!F5"))
    edit(outcome.output, add_rows(["C-9999", *rows[2][1:]]))
    refreshed = kcsxl.fit_workbook(outcome.output).as_json()
    sheets = recalculated(outcome.output, "ironcalc")
    assert sheets["svm_predict_f"][0] == pytest.approx(refreshed["f"][0]) == sheets.book["Mine"]["A1"].value


def test_an_error_has_its_cause_apart_from_its_remedy():
    with pytest.raises(kcsxl.InputError) as caught:
        kcsxl.fit([[1], [2]], [0, 1], folds=1)
    assert (caught.value.cause, caught.value.option) == ('--folds cannot be "1".', "folds")
    assert caught.value.remedy == "It must be 0, or a whole number from 2 to 20."

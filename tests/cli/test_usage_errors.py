"""A mistyped command line gets a short error, in the user's language."""

import re
import subprocess
import sys

import pytest

MISTAKES = {
    "fitt a.csv": 'There is no command "fitt". Did you mean fit?',
    "fit": "The command needs FILE.",
    "fit a.csv --traget Y": 'There is no option "--traget" here. Did you mean --target?',
    "fit My Sales.csv": 'no use for "Sales.csv". If a name has spaces, put it in double quotes.',
    "fit a.csv --target": "--target needs a value, as in --target COL",
    "fit a.csv --json=yes": "--json takes no value.",
    "app --port http": "--port needs a plain number",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_is_named_with_its_remedy(cli, line):
    said = " ".join(cli(*line.split(), code=2).split())
    assert MISTAKES[line] in said
    assert said.endswith("--help")


@pytest.mark.parametrize("line", MISTAKES)
def test_in_japanese_only_what_is_typed_stays_english(line):
    command = [sys.executable, "-X", "utf8", "-m", "kcsxl", "--lang", "ja", *line.split()]
    run = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert run.returncode == 2
    assert set(re.findall("[a-z]{2,}", run.stderr)) <= {
        *re.findall("[a-z]{2,}", line),
        "kcsxl",
        "help",
        "fit",
        "target",
    }


def test_a_language_before_the_command_outranks_that_of_the_workbook(cli, delivery):
    cli("fit", delivery, "--textbook", "--lang", "ja")
    assert "agrees with the exact solve" in cli("--lang", "en", "check", delivery.with_suffix(".svm.xlsx"))

"""Questions, at a terminal and away from one."""

import pytest
from click.testing import CliRunner

from kcsxl.cli import ask
from kcsxl.cli.commands import app
from tests.reading.readers import csv_file


@pytest.fixture
def unclear(tmp_path):
    rows = (f"{9999 if n == 3 else 30 + n},{n % 2},{n * 7 % 12}.5\n" for n in range(12))
    return csv_file(tmp_path, "Age,Offer,Sold\n" + "".join(rows))


def at_a_terminal(monkeypatch, typed, *arguments):
    monkeypatch.setattr(ask, "_at_a_terminal", lambda: True)
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False)


def test_each_question_is_answered_by_number(monkeypatch, unclear):
    result = at_a_terminal(monkeypatch, "7\n1\n1\n", "fit", unclear)
    assert result.exit_code == 0
    assert "1. --target Sold    numbers from 0.5 to 11.5" in result.stderr
    assert "Going on with --missing 9999" in result.stderr
    assert 'Predicting "Sold"' in result.stdout


@pytest.mark.parametrize(("typed", "flags"), [("\n", []), ("", []), ("1\n1\n", ["--json"])])
def test_without_an_answer_nothing_is_written(monkeypatch, unclear, typed, flags):
    assert at_a_terminal(monkeypatch, typed, "fit", unclear, *flags).exit_code == 2
    assert list(unclear.parent.iterdir()) == [unclear]


def test_elsewhere_the_options_are_listed(cli, unclear):
    assert "--target Sold" in cli("fit", unclear, code=2)
    assert "--missing Age=none" in cli("fit", unclear, "--target", "Sold", code=2)

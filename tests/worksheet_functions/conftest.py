"""Excel's side of a call."""

import pickle
import subprocess
import sys

import pytest

from tests import excel_stand_in


class Excel:
    def __init__(self, process):
        self.process = process
        self.functions, self.vba = pickle.load(process.stdout)

    def __getattr__(self, name):
        def call(*arguments):
            pickle.dump((name, [self.on_the_wire(argument) for argument in arguments]), self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)

        return call

    def on_the_wire(self, value):
        """Ranges are tuples of rows, and every number is a float."""
        if isinstance(value, list):
            return tuple(map(self.on_the_wire, value))
        return float(value) if type(value) is int and value > -2e9 else value


@pytest.fixture(scope="module")
def excel():
    with subprocess.Popen(
        [sys.executable, excel_stand_in.__file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield Excel(process)

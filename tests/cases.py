"""Small problems whose answers were worked out in closed form or in 50-digit arithmetic."""

import json
from pathlib import Path

import numpy as np
import pytest

REFERENCE = Path(__file__).parent / "reference"
DELIVERY_CSV = REFERENCE / "delivery.csv"
CASES = {case["name"]: case for case in json.loads((REFERENCE / "cases.json").read_text(encoding="utf-8"))}
SOLVABLE = [pytest.param(case, id=name) for name, case in CASES.items() if "error" not in case["expect"]]
UNSOLVABLE = [pytest.param(case, id=name) for name, case in CASES.items() if "error" in case["expect"]]


def assert_close(actual, expected, tolerance=1e-8):
    """Equal to within `tolerance` of the largest expected value."""
    expected = np.asarray(expected, dtype=float)
    np.testing.assert_allclose(np.asarray(actual, dtype=float), expected, rtol=0, atol=tolerance * abs(expected).max())


def flags(case):
    """A case's options as they are given on the command line."""
    return [part for name, value in case["options"].items() for part in ("-C" if name == "C" else f"--{name}", value)]

"""Tests of the portable zip, run by the Python in it. They change the desktop and the registry, so only under Wine."""

import os
import sys
from pathlib import Path

import pytest

if "KCSXL_ZIP" not in os.environ:
    collect_ignore_glob = ["*.py"]
else:
    sys.path.append(str(Path(__file__).parent))


@pytest.fixture
def folder(tmp_path):
    """Its name is outside code page 1252, and has what a shell would trip over."""
    (tmp_path / "品質 (検査)").mkdir()
    return tmp_path / "品質 (検査)"


@pytest.fixture
def table(folder):
    """The delivery example in Japanese, as Excel there saves a CSV file."""
    from machine import JAPANESE

    path = folder / "R&D配達.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in JAPANESE), "cp932")
    return path

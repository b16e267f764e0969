import os

import pytest

from tests.refitting.calc import python_with_uno, running_calc


@pytest.fixture(scope="session")
def calc(tmp_path_factory):
    """A running LibreOffice."""
    python = python_with_uno()
    if not python:
        stop = pytest.fail if os.environ.get("KCSXL_REQUIRE_LIBREOFFICE") else pytest.skip
        stop("LibreOffice and its Python module uno are not both installed")
    with running_calc(python, tmp_path_factory.mktemp("profile")) as running:
        yield running

import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings

import kcsxl
from kcsxl.cli.commands import app
from tests import excel_stand_in
from tests.calc import RUNNING, shared_calc
from tests.spreadsheets import skip_without_libreoffice, write_book
from tests.tables import DELIVERY, HEADER

os.environ["LANGUAGE"] = "en"  # the tests read English, whatever the system speaks

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    phases=[Phase.explicit, Phase.generate],  # shrinking an example that writes workbooks takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Make the garbage collector run less often. openpyxl makes so many objects that it took a third of the time."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_xdist_setupnodes():
    """Give each worker one thread for BLAS, whose idle threads spin on the cores that the other workers need."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_sessionfinish():
    RUNNING.close()


@pytest.fixture(scope="session")
def corpus():
    """The folder of real tables and workbooks, which is not part of the project."""
    folder = os.environ.get("KCSXL_CORPUS")
    if not folder:
        pytest.skip("KCSXL_CORPUS does not name the folder of real files")
    return Path(folder)


@pytest.fixture
def delivery(tmp_path):
    """The delivery example as a user's own workbook."""
    return write_book(tmp_path / "delivery.xlsx", [HEADER, *DELIVERY])


@pytest.fixture(scope="session")
def built():
    """What `delivery_result` and `once` have built so far."""
    return {}


@pytest.fixture
def delivery_result(built, tmp_path_factory, tmp_path):
    """Return this test's own copy of the result for the delivery example. Each set of options is fitted once."""

    def copy(**options):
        key = ("delivery", *sorted(options.items()))
        if key not in built:
            source = write_book(tmp_path_factory.mktemp("delivery") / "delivery.xlsx", [HEADER, *DELIVERY])
            built[key] = kcsxl.fit_workbook(source, **options).output
        return Path(shutil.copy(built[key], tmp_path))

    return copy


@pytest.fixture
def once(built, request):
    """Return what `build()` returns, calling it once for the tests that differ only in their `engine`.

    Those tests share the result, so none of them may change it.
    """

    def shared(build):
        case = [id(value) for name, value in request.node.callspec.params.items() if name != "engine"]
        key = (id(build.__code__), *case)
        if key not in built:
            built[key] = build()
        return built[key]

    return shared


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run the command line in this process, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.stderr if code == 2 else json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


@pytest.fixture(scope="session")
def calc():
    """A running LibreOffice."""
    return shared_calc() or skip_without_libreoffice("LibreOffice and its Python module uno are not both installed")


@pytest.fixture(scope="session")
def excel():
    """The worksheet functions, called as Excel calls them."""
    command = [sys.executable, excel_stand_in.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield excel_stand_in.Excel(process)

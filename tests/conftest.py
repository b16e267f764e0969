import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real tables and workbooks, which is not part of the project."""
    folder = os.environ.get("KCSXL_CORPUS")
    if not folder:
        pytest.skip("KCSXL_CORPUS does not name the folder of real files")
    return Path(folder)

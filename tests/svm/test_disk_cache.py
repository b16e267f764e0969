"""Compiled code is kept between runs, but never outlives the source that it was compiled from."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numba

import kcsxl

# With K = I and y = (1, −1), one step of SMO moves c from 0 by slope ÷ curvature = 2 ÷ 2.
ONE_STEP = """
import numpy as np
from kcsxl.svm.compiled import loops
from kcsxl.svm.programme import Box
from kcsxl.svm.work import Meter

c = np.zeros(2)
loops.smo(np.eye(2), np.array([1.0, -1.0]), c, Box(np.array([0.0, -9.0]), np.array([9.0, 0.0])), 1e-9, 1, Meter())
print(c[0], "loaded" if loops.smo_steps.stats.cache_hits else "compiled")
"""
IMPORTED_BUT_NOT_IN_THE_KEY = """
import importlib, pathlib, pkgutil, sys
from kcsxl.svm import compiled
from kcsxl.svm.compiled.disk_cache import solver_sources

for module in pkgutil.iter_modules(compiled.__path__, "kcsxl.svm.compiled."):
    importlib.import_module(module.name)
sources = solver_sources()
ours = {name: module for name, module in sys.modules.items() if name.startswith("kcsxl.")}
print([name for name, module in ours.items() if pathlib.Path(module.__file__) not in sources])
"""


def run(code, folder):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_upgrade_that_changes_only_a_helper_in_another_file_is_compiled_afresh(tmp_path):
    package = tmp_path / "kcsxl"
    shutil.copytree(Path(kcsxl.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    cache = package / "svm/compiled/__pycache__"
    assert run(ONE_STEP, tmp_path) == "1.0 compiled"
    assert run(ONE_STEP, tmp_path) == "1.0 loaded"

    # The old index names a class that the upgrade removes. numba's own name for the index has no key in it.
    (index,) = cache.glob("*.nbi")
    for path in (index, index.with_suffix("").with_suffix(".nbi")):
        path.write_bytes(pickle.dumps(numba.__version__) + b"ckcsxl.solver.plain\nState\n.")
    stale = set(cache.glob("*.nb?"))
    helper = package / "svm/numpy_loops.py"
    helper.write_bytes(helper.read_bytes().replace(b") / curvature,", b") / curvature / 2,"))

    assert run(ONE_STEP, tmp_path) == "0.5 compiled"
    assert [path for path in stale if path.exists()] == []


def test_the_key_covers_every_module_that_the_compiled_code_imports():
    assert run(IMPORTED_BUT_NOT_IN_THE_KEY, Path(kcsxl.__file__).parents[1]) == "[]"

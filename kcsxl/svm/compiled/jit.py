"""How the loops are compiled and cached."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event

from kcsxl.messages import _
from kcsxl.svm.compiled.disk_cache import SourceKeyedCache

log = logging.getLogger("kcsxl")


def jit(function: Callable[..., Any]) -> Any:
    """Compile on first use, release the GIL, and cache on disk if any cache folder can be written."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    try:
        compiled._cache = SourceKeyedCache(function)  # as `enable_caching` does with the usual cache
    except RuntimeError:
        _say(_("kcsxl has no folder in which to keep compiled code. Set NUMBA_CACHE_DIR to one that it can write to."))
    return compiled


def inline(function: Callable[..., Any]) -> Any:
    """Compile a helper into each of its callers."""
    return numba.njit(function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, _nrt=False)


class _Announcer(event.Listener):
    """The listener that tells the user, once, why the first fit is slow."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith(__package__):
            _say(_("Compiling the solver for this computer. It takes a few seconds and happens once."))

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _say(message: str) -> None:
    log.warning(message)


event.register("numba:compile", _Announcer())

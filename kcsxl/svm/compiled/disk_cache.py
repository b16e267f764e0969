"""numba's cache of machine code, keyed on all the source that the solver imports.

numba notices only a change to the file that defines a function. But helpers and constants from other files are
compiled into that function, and pip leaves the cache behind when it upgrades a package.
"""

import hashlib
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

from kcsxl.version import __version__

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"(?:from|import) kcsxl(?:\.| import )(\w+)")


def solver_sources() -> dict[Path, bytes]:
    """Return the files of `svm`, and of each module or package of kcsxl that it imports, directly or not."""
    sources: dict[Path, bytes] = {}
    waiting, seen = {"svm"}, set()
    while waiting:
        seen.add(name := waiting.pop())
        for path in (*_ROOT.glob(f"{name}.py"), *(_ROOT / name).rglob("*.py")):
            sources[path] = path.read_bytes()
            waiting |= {imported.decode() for imported in _IMPORT.findall(sources[path])} - seen
    return sources


@cache
def _source_key() -> str:
    """Return a hash of the solver's source. It is short, because Windows limits the length of a path.

    The version counts too. A process that outlives an upgrade reads the new files, but holds some of the old modules.
    """
    digest = hashlib.sha256(__version__.encode())
    for _path, source in sorted(solver_sources().items()):
        digest.update(source)
    return digest.hexdigest()[:10]


class _KeyedFileNames(CompileResultCacheImpl):
    """File names that hold the key, so that a stale file is never opened. It may pickle a class that is gone."""

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{_source_key()}"


class SourceKeyedCache(FunctionCache):
    """The cache of one compiled function. Creating it raises `RuntimeError` if no cache folder can be written."""

    _impl_class = _KeyedFileNames

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the cached code, or None.

        numba would first set up its whole compiler, which takes a third of a second. Machine code needs only the
        runtime, and a compilation sets up the rest for itself.
        """
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """Save newly compiled code, and delete what was compiled from other source.

        numba keeps a cache folder for each source folder, so all the compiled code in this one is the solver's.
        """
        super().save_overload(sig, data)
        for path in Path(self.cache_path).glob("*.nb[ic]"):
            if _source_key() not in path.name:
                with suppress(OSError):  # another process holds it, or has deleted it
                    path.unlink()

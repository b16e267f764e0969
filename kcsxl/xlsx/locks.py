"""Telling a file that another program holds from one that we have no right to. Python reports both alike."""

import os
import sys
from os import PathLike

_GENERIC_READ, _GENERIC_WRITE, _SHARE_ALL, _OPEN_EXISTING = 0x8000_0000, 0x4000_0000, 7, 3
_SHARING_VIOLATION = 32


def is_lock(error: Exception, path: str | PathLike[str], writing: bool = False) -> bool:
    """Return whether `path` was refused although its permissions allow it, so that waiting may help."""
    return isinstance(error, PermissionError) and _is_permitted(os.fspath(path), writing)


if sys.platform == "win32":
    import ctypes

    def _is_permitted(path: str, writing: bool) -> bool:
        """Return whether the permissions allow access, by trying to open the file. os.access ignores Windows ACLs."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateFileW.restype = ctypes.c_ssize_t
        access = ctypes.c_uint32(_GENERIC_WRITE if writing else _GENERIC_READ)
        handle = kernel.CreateFileW(path, access, _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == -1:
            return ctypes.get_last_error() == _SHARING_VIOLATION
        kernel.CloseHandle(ctypes.c_ssize_t(handle))
        return True

else:

    def _is_permitted(path: str, writing: bool) -> bool:
        """Return whether the permissions allow access. Locks occur here too, as a Windows share passes them on."""
        return os.access(path, os.W_OK if writing else os.R_OK)

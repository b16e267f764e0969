"""Writing a file so that a kill, a full disk or a lock leaves what was there untouched."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from kcsxl.errors import LockedError, OutputError


def check_writable(path: Path) -> None:
    """Fail before the work rather than after it."""
    if not path.parent.is_dir():
        raise OutputError(f"The folder {path.parent} does not exist. Create it, or choose another output with -o.")
    if path.is_dir():
        raise OutputError(f"{path} is a folder. Give a file name with -o.")
    if not path.exists():
        return
    if not path.stat().st_mode & 0o222:
        raise OutputError(f"{path} is read-only. Allow writing to it, or choose another output with -o.")
    # Only Windows refuses to open a file that a spreadsheet has open. Elsewhere there is just its lock file.
    for lock in (f"~${path.name}", f".~lock.{path.name}#") if os.name != "nt" else ():
        if path.with_name(lock).exists():
            raise LockedError(f"{path} is open in a spreadsheet. Close it and run this again, or else delete {lock}.")
    try:
        path.open("r+b").close()
    except OSError as error:
        raise _explained(path, error) from error


def check_free(path: Path, force: bool) -> None:
    check_writable(path)
    if path.exists() and not force:
        raise OutputError(f"{path} exists already. Choose another -o, or give --force to replace it.")


def save(
    path: Path,
    write: Callable[[BinaryIO], object],
    before_replacing: Callable[[], object] | None = None,
    like: Path | None = None,
) -> None:
    """Write beside `path` and rename into place. The file keeps its permissions, or takes those of `like`."""
    path = path.resolve()
    temporary = path.with_name(f".{path.name[:40]}.{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as file:
            if (like or path).exists():
                shutil.copymode(like or path, temporary)
            write(file)
            file.flush()
            os.fsync(file.fileno())
        if before_replacing:
            before_replacing()
        temporary.replace(path)
    except OSError as error:
        raise _explained(path, error) from error
    finally:
        if temporary.exists():
            temporary.unlink()


def _explained(path: Path, error: OSError) -> OutputError:
    if isinstance(error, PermissionError) and path.exists() and os.access(path.parent, os.W_OK):
        return LockedError(f"{path} is locked, probably because it is open in Excel. Close it and run this again.")
    return OutputError(
        f"{path} could not be written: {error.strerror or error}. Nothing was changed. "
        "Make room or allow writing there, or choose another output with -o."
    )

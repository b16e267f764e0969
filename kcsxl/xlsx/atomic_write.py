"""Writing a file so that a kill, a full disk or a lock leaves what was there untouched."""

import glob
import os
import random
import stat
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kcsxl.errors import KcsxlError, LockedError, OutputError
from kcsxl.messages import Message
from kcsxl.xlsx.locks import is_lock

ELSEWHERE = Message("Or choose another output with {--o}.")

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.5, 2, 2, 3) if os.name == "nt" else ()
"""The seconds between tries. On Windows a virus scanner, an indexer or OneDrive holds each new file for a moment."""


def check_writable(path: Path) -> None:
    """Raise an error if `path` cannot be written, and clear away what a killed run left.

    This lets a command fail before its work rather than after it.
    """
    with writing(path):
        if not path.parent.is_dir():
            raise OutputError("The folder {folder} does not exist.", "Create it.", ELSEWHERE, folder=path.parent)
        if path.exists():
            _check_replaceable(path)
        clear_temporaries(path)
        _mode_of_new_file(path)


def clear_temporaries(path: Path) -> None:
    temporary = _temporary(path)
    for left in temporary.parent.glob(f"{glob.escape(temporary.name.rsplit('.', 2)[0])}.[0-9]*.tmp"):
        with suppress(OSError):  # another run holds it open, or it is somebody else's
            left.unlink()


def save(path: Path, data: bytes, private_as: Sequence[Path], before_replacing: Callable[[], object] = tuple) -> None:
    """Write a file atomically, by writing beside `path` and renaming.

    Nobody may read the file who cannot read all of `private_as`.
    """
    temporary = _temporary(path)
    with writing(path):
        try:
            usual = path.stat().st_mode if path.exists() else _mode_of_new_file(path)
            temporary.touch(0o600, exist_ok=False)
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _set_mode(temporary, stat.S_IMODE(usual), [other for other in (path, *private_as) if other.exists()])
            _put_in_place(temporary, path, before_replacing)
        finally:
            with suppress(OSError):  # it is still held, and the next run clears it away
                temporary.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusals into errors that say what to do."""
    try:
        yield
    except KcsxlError:
        raise
    except (OSError, ValueError) as error:
        if is_lock(error, getattr(error, "filename", None) or path, writing=True):
            remedy = Message("Close it and run this again.")
            raise LockedError("{path} is locked, probably because it is open in Excel.", remedy, path=path) from error
        remedy, cause = (
            Message("Free some disk space, or allow writing to that folder."),
            getattr(error, "strerror", None) or error,
        )
        raise OutputError(
            "{path} could not be written: {cause}. Nothing was changed.", remedy, ELSEWHERE, path=path, cause=cause
        ) from error


def _put_in_place(temporary: Path, path: Path, before_replacing: Callable[[], object]) -> None:
    """Rename the temporary file to `path`, and try again after a pause if it is locked.

    `before_replacing` is called before every try, since somebody may save during a pause.
    """
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        before_replacing()
        with suppress(PermissionError):
            temporary.replace(path.resolve())
            return
    if path.exists():
        _check_replaceable(path)
    raise OutputError(
        "{path} could not be put in place: the new file is locked, perhaps by a virus scanner. Nothing was changed.",
        "Run this again.",
        ELSEWHERE,
        path=path,
    )


def _mode_of_new_file(path: Path) -> int:
    """Return the permissions that a new file gets, by making one beside `path`.

    Windows deletes that file once the last program has let go of it.
    """
    probe = _temporary(path)
    descriptor = os.open(probe, os.O_CREAT | os.O_EXCL | os.O_WRONLY | getattr(os, "O_TEMPORARY", 0), 0o666)
    mode = os.fstat(descriptor).st_mode
    os.close(descriptor)
    with suppress(OSError):
        probe.unlink()
    return mode


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        raise OutputError("{path} is a folder or a device.", "Give a file name with {--o}.", path=path)
    if not path.stat().st_mode & 0o222:
        raise OutputError("{path} is read-only.", "Allow writing to it.", ELSEWHERE, path=path)
    # Only Windows refuses to open a file that a spreadsheet has open. Elsewhere there is just its lock file.
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if os.name != "nt" and os.access(path.with_name(lock), os.F_OK):
            remedy = Message("Close it and run this again. If it is not open, delete the lock file.")
            raise LockedError(
                "{path} is open in a spreadsheet, as its lock file {lock} shows.", remedy, path=path, lock=lock
            )
    path.open("r+b").close()


def _temporary(path: Path) -> Path:
    """Return a new name for a temporary file beside `path`.

    A long name is cut short, and a checksum still tells it from others.
    """
    folder, name = os.path.split(os.path.realpath(path))
    name = name if len(name) <= 40 else f"{name[:32]}{zlib.crc32(os.fsencode(name)):08x}"
    return Path(folder, f".{name}.{random.SystemRandom().randrange(10**9)}.tmp")


def _set_mode(file: Path, mode: int, private_as: Sequence[Path]) -> None:
    """Give the file `mode`, less any access that one of `private_as` denies to its group or to others."""
    for other in map(Path.stat, private_as):
        if other.st_mode & stat.S_IROTH:
            continue
        mode &= other.st_mode | stat.S_IRWXU
        if other.st_gid != file.stat().st_gid:
            try:
                os.chown(file, -1, other.st_gid)
            except OSError:
                mode &= ~stat.S_IRWXG
    with suppress(OSError):  # a memory stick or a network drive may have no permissions
        file.chmod(mode)

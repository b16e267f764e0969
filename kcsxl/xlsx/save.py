"""Writing a file so that a kill, a full disk or a lock leaves what was there untouched."""

import glob
import os
import stat
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from kcsxl.errors import KcsxlError, LockedError, OutputError
from kcsxl.messages import Message

ELSEWHERE = Message("Or choose another output with {--o}.")


def check_writable(path: Path) -> None:
    """Fail before the work rather than after it, and clear away what a killed run left."""
    with writing(path):
        if not path.parent.is_dir():
            raise OutputError("The folder {folder} does not exist.", "Create it.", ELSEWHERE, folder=path.parent)
        if path.exists():
            _check_replaceable(path)
        clear_temporaries(path)
        _temporary(path).touch()
        _temporary(path).unlink()


def clear_temporaries(path: Path) -> None:
    temporary = _temporary(path)
    for left in temporary.parent.glob(f"{glob.escape(temporary.name.rsplit('.', 2)[0])}.[0-9]*.tmp"):
        with suppress(OSError):  # another run holds it open, or it is somebody else's
            left.unlink()


def save(path: Path, data: bytes, private_as: Sequence[Path], before_replacing: Callable[[], object] = tuple) -> None:
    """Write beside `path` and rename into place. Nobody may read it who cannot read all of `private_as`."""
    temporary = _temporary(path)
    with writing(path):
        try:
            temporary.touch()
            usual = (path if path.exists() else temporary).stat().st_mode
            temporary.unlink()  # whoever opened it just now could go on reading it
            temporary.touch(0o600, exist_ok=False)
            with temporary.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _set_mode(temporary, stat.S_IMODE(usual), [other for other in (path, *private_as) if other.exists()])
            before_replacing()
            temporary.replace(path.resolve())
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusals into errors that say what to do."""
    try:
        yield
    except KcsxlError:
        raise
    except (OSError, ValueError) as error:
        if isinstance(error, PermissionError) and os.access(path, os.F_OK) and os.access(path.parent, os.W_OK):
            remedy = Message("Close it and run this again.")
            raise LockedError("{path} is locked, probably because it is open in Excel.", remedy, path=path) from error
        remedy, cause = Message("Make room or allow writing there."), getattr(error, "strerror", None) or error
        raise OutputError(
            "{path} could not be written: {cause}. Nothing was changed.", remedy, ELSEWHERE, path=path, cause=cause
        ) from error


def _check_replaceable(path: Path) -> None:
    if not path.is_file():
        raise OutputError("{path} is a folder or a device.", "Give a file name with {--o}.", path=path)
    if not path.stat().st_mode & 0o222:
        raise OutputError("{path} is read-only.", "Allow writing to it.", ELSEWHERE, path=path)
    # Only Windows refuses to open a file that a spreadsheet has open. Elsewhere there is just its lock file.
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if os.name != "nt" and os.access(path.with_name(lock), os.F_OK):
            remedy = Message("Close it and run this again, or else delete {lock}.", lock=lock)
            raise LockedError("{path} is open in a spreadsheet.", remedy, path=path)
    path.open("r+b").close()


def _temporary(path: Path) -> Path:
    """A long name is cut, to leave room for the ending, and is still told from others by its checksum."""
    folder, name = os.path.split(os.path.realpath(path))
    name = name if len(name) <= 40 else f"{name[:32]}{zlib.crc32(os.fsencode(name)):08x}"
    return Path(folder, f".{name}.{os.getpid()}.tmp")


def _set_mode(file: Path, mode: int, private_as: Sequence[Path]) -> None:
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

"""Writing where a file may already be. A version that a person saved is never overwritten.

kcsxl does not look for edits. Unless a file still has the seal that kcsxl gave it, it is kept as a backup.
"""

import itertools
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kcsxl.errors import InputError, OutputError
from kcsxl.messages import Message
from kcsxl.reading.sources.source import Source
from kcsxl.xlsx.atomic_write import ELSEWHERE, check_writable, clear_temporaries, save, writing
from kcsxl.xlsx.package import Package


@dataclass(frozen=True)
class Destination:
    """The path that a command will write to, and what was there before."""

    path: Path
    found: bytes | None
    """The file that was there when the work began."""
    sources: list[Path]
    in_place: bool = False

    @staticmethod
    def at(path: Path, suffixes: list[str], sources: Iterable[Path | None]) -> "Destination":
        """Return the destination for a file that is made from `sources`, after checking that it can be written.

        The file will be as private as its sources, and may not be one of them.
        """
        if path.suffix.lower() not in suffixes:
            raise InputError(
                "kcsxl cannot write this kind of file: {path}.",
                "The name must end in {ends}.",
                path=path,
                ends=" / ".join(suffixes),
            )
        check_writable(path)
        given = [source for source in sources if source]
        with writing(path):
            if path.exists() and any(map(path.samefile, given)):
                raise OutputError("{path} is the input itself.", "Choose another output with {--o}.", path=path)
            return Destination(path, _contents(path), given)

    def refuse_to_replace(self, force: bool) -> None:
        if self.found is not None and not force:
            remedy = Message("Give {--force} to replace it and keep a backup.")
            raise OutputError(
                "{path} exists already, and is not a kcsxl result of this kind.", remedy, ELSEWHERE, path=self.path
            )

    def write(self, data: bytes) -> Path | None:
        """Write the file, and return the backup of the version that was there, if one was made."""
        backup = self.path.with_name(f"{self.path.stem}.backup{self.path.suffix}")
        with writing(backup):
            clear_temporaries(backup)
            backing_up = self._needs_backup(origin_of(data), backup) and (self.in_place or self.found != data)

        def check_and_back_up() -> None:
            self._refuse_if_changed()
            if backing_up:
                self._back_up(origin_of(data), backup)
                self._refuse_if_changed()

        save(self.path, data, self.sources, check_and_back_up)
        return backup if backing_up else None

    def _needs_backup(self, origin: str | None, backup: Path) -> bool:
        """Return whether the file that was found must be backed up before one of this `origin` replaces it.

        kcsxl's own last file serves to undo a refresh, but it does not push aside a backup that a person saved.
        """
        if self.found is None:
            return False
        if origin is None or origin_of(self.found) != origin:
            return True
        if not self.in_place:
            return False
        a_person_saved_the_backup = backup.exists() and origin_of(backup.read_bytes()) is None
        return not a_person_saved_the_backup

    def _back_up(self, origin: str | None, backup: Path) -> None:
        """Save the file that was found as the backup. An older backup that matters moves to `older_versions`."""
        with writing(backup):
            older = _contents(backup)
            if older not in (None, self.found) and (origin is None or origin_of(older) != origin):
                folder = older_versions(backup)
                folder.mkdir(exist_ok=True)
                saved = time.strftime("%Y-%m-%d %H%M%S", time.localtime(backup.stat().st_mtime))
                names = (f"{saved}{f' ({n})' if n > 1 else ''}{backup.suffix}" for n in itertools.count(1))
                backup.rename(next(folder / name for name in names if not (folder / name).exists()))
        save(backup, self.found or b"", [self.path])
        with suppress(OSError):  # the time is only a help in finding a version again
            os.utime(backup, (time.time(), self.path.stat().st_mtime))

    def _refuse_if_changed(self) -> None:
        if _contents(self.path) not in (None, self.found):
            raise OutputError(
                "{path} was saved during the fit, so kcsxl did not replace it.", "Run this again.", path=self.path
            )


def result_destination(source: Source, refreshing: bool, output: Any, in_place: bool, model_only: bool) -> Destination:
    """Return where a fit's result goes: into the input itself, to `output`, or beside the input.

    A workbook with macros keeps its extension.
    """
    suffix = source.package.suffix if source.package and not model_only else ".xlsx"
    if in_place and (output or model_only or not source.package):
        remedy = Message("Leave out {--in-place}, or leave out {--o} and {--model-only}.")
        raise InputError("{--in-place} adds sheets to the input itself, which must be an .xlsx or .xlsm file.", remedy)
    if source.path and source.package and (in_place or refreshing) and not model_only:
        with writing(Path(output or source.path)):
            is_the_input = not output or (Path(output).exists() and source.path.samefile(output))
        if is_the_input:
            check_writable(source.path)
            return Destination(source.path, source.package.data, [], in_place=True)
    if output:
        return Destination.at(Path(output), [suffix], [source.path])
    if source.path is None:
        raise InputError("{source} has no file beside which to write.", "Give the output's path.", source=source.label)
    path = source.path.with_name(f"{source.path.stem}.{'model' if refreshing else 'svm'}{suffix}")
    return Destination.at(path, [suffix], [source.path])


def older_versions(backup: Path) -> Path:
    """Return the folder NAME.backups, which is beside NAME.backup.xlsx."""
    return backup.with_name(f"{backup.stem}s")


def origin(*parts: object) -> str:
    """Return a hash of all that a file is made from. Only a file of the same origin can stand in for another."""
    return f"{zlib.crc32(ascii(parts).encode()):08x}"


def origin_of(data: bytes | None) -> str | None:
    """Return the origin in a file's seal, or None if the file has no valid seal."""
    try:
        return Package(data or b"", "").origin
    except InputError:
        return None


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None

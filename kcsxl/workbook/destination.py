"""Where a result goes, and making sure that nothing there is lost."""

import itertools
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from kcsxl.errors import InputError, OutputError
from kcsxl.messages import some
from kcsxl.report.sheets.predict import Typed
from kcsxl.tables.sources import Source, open_source
from kcsxl.workbook.previous import BACKUP, ORIGIN, Earlier
from kcsxl.xlsx.graft import SIGNATURE, Graft
from kcsxl.xlsx.save import check_writable, save


@dataclass(frozen=True)
class Destination:
    path: Path
    in_place: bool
    typed: Typed
    """What to keep in Predict."""
    previous: bytes | None = None
    """The file that is there now."""
    backup: Path | None = None
    edited: tuple[str, ...] = ()
    """Sheets of ours whose edits will survive only in the backup."""
    origin: str = ""
    """A checksum of the source's name."""
    foreign: bool = False
    """Whether the file that is there now came from another source."""

    @property
    def records(self) -> dict[str, str]:
        """The next run may replace a backup that it recognises by these. One that is the only copy has no record."""
        spare = self.backup and self.previous and not (self.edited or self.foreign)
        return {BACKUP: _checksum(self.previous or b"") if spare else "", ORIGIN: self.origin}

    def write(self, graft: Graft) -> None:
        def keep_previous() -> None:
            if self.previous is not None and self.path.exists() and self.path.read_bytes() != self.previous:
                raise OutputError(f"{self.path} was saved during the fit, so it was left as it is. Run this again.")
            if self.backup:
                save(self.backup, copy_previous, like=self.path)

        def copy_previous(file: BinaryIO) -> None:
            file.write(self.previous or b"")

        save(self.path, graft.write, keep_previous)


def choose_destination(
    source: Source, earlier: Earlier | None, output: Path | None, in_place: bool, force: bool, model_only: bool
) -> Destination:
    path = _path(source, bool(earlier), output, in_place, model_only)
    check_writable(path)
    typed = earlier.typed if earlier and not model_only else Typed()
    if source.path and path.exists() and path.samefile(source.path):
        if model_only or not (in_place or earlier) or not source.package:
            advice = "Choose another -o." if model_only else "Give --in-place to add the sheets to it, or another -o."
            raise OutputError(f"{path} is the input itself. {advice}")
        edited = tuple(earlier.edited_sheets()) if earlier else ()
        data = source.package.data
        return Destination(path, True, typed, data, _backup_path(path, data, earlier), edited)
    origin = _checksum(source.label.encode(errors="replace"))
    if not path.exists():
        return Destination(path, False, typed, origin=origin)

    old = _earlier_result(path)
    if old is None:
        if not force:
            raise OutputError(
                f"{path} exists and is not a kcsxl result. Choose another -o, or give --force to replace it."
            )
        return Destination(path, False, typed, origin=origin)
    # What was typed into a full result may be private, and must not travel in a model that is handed on.
    private = model_only and "summary" in old.titles
    if not force and (lost := old.losses() + ["what was typed into Predict"] * bool(private and old.typed.height)):
        raise OutputError(
            f"Writing {path} again would lose {some(lost, 4)}.\n"
            f'Refresh it with kcsxl fit "{path}", choose another -o, or give --force.'
        )
    # Formatting and drawings are not tracked, so a file that another program has saved is backed up.
    data, foreign = old.package.data, old.record(ORIGIN) not in (origin, "")
    backup = _backup_path(path, data, old) if foreign or old.package.zip.comment != SIGNATURE else None
    typed = old.typed if old.typed.height and not private else typed
    return Destination(path, False, typed, data, backup, origin=origin, foreign=foreign)


def _path(source: Source, refreshing: bool, output: Path | None, in_place: bool, model_only: bool) -> Path:
    suffix = source.package.suffix if source.package and not model_only else ".xlsx"
    if in_place and (output or model_only or not source.package):
        raise InputError("--in-place adds sheets to an .xlsx or .xlsm input, and does not go with -o or --model-only.")
    if output:
        if output.suffix.lower() != suffix:
            reason = ", to keep the workbook's macros" * (suffix == ".xlsm")
            raise InputError(f"The output {output} must end in {suffix}{reason}.")
        return output
    if source.path is None:
        raise InputError(f"{source.label} has no file beside which to write. Give the output's path.")
    if in_place or (refreshing and not model_only):
        return source.path
    return source.path.with_name(f"{source.path.stem}.{'model' if refreshing else 'svm'}{suffix}")


def _earlier_result(path: Path) -> Earlier | None:
    try:
        return Earlier.within(open_source(path))
    except InputError:
        return None


def _backup_path(path: Path, data: bytes, earlier: Earlier | None) -> Path:
    replaceable = {_checksum(data), earlier and earlier.record(BACKUP)}
    for number in itertools.count(1):
        backup = path.with_name(f"{path.stem}.backup{f'-{number}' * (number > 1)}{path.suffix}")
        if not backup.exists() or (backup.is_file() and _checksum(backup.read_bytes()) in replaceable):
            break
    return backup


def _checksum(data: bytes) -> str:
    return f"{zlib.crc32(data):08x}-{len(data)}"

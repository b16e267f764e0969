"""The files that the user has opened, and the private folder for those that came through the browser."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

_PREFIX = "kcsxl-window-"
_SECONDS_UNTIL_ABANDONED = 3 * 86_400
"""A window that was killed leaves its folder behind. One on a laptop that sleeps over a weekend has not."""
_BARRED_BY_WINDOWS = re.compile(r'[\x00-\x1f<>:"|?*]|^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))', re.IGNORECASE)
_LONGEST_STEM, _LONGEST_SUFFIX = 70, 10


class OpenedFile(NamedTuple):
    path: Path
    is_copy: bool = False
    """Whether it is a private copy. A browser does not tell where a file came from, so its results are downloaded."""


@dataclass(frozen=True)
class PrivateFolder:
    """A folder that only this user can read. Each copy is in a folder of its own, so that it can keep its name."""

    path: Path

    def new_path(self, name: str) -> Path:
        """Return a place for a file, under a name that is as close to this one as any system allows."""
        self.path.mkdir(0o700, exist_ok=True)
        plain = Path(_BARRED_BY_WINDOWS.sub("_", re.split(r"[/\\]", name)[-1]).strip(". ") or "_")
        return Path(tempfile.mkdtemp(dir=self.path), plain.stem[:_LONGEST_STEM] + plain.suffix[:_LONGEST_SUFFIX])

    def receive(self, name: str, contents: BinaryIO) -> Path:
        path = self.new_path(name)
        with path.open("wb") as file:
            shutil.copyfileobj(contents, file)
        return path

    def mark_as_in_use(self) -> None:
        with suppress(OSError):
            os.utime(self.path)


def without_private_folders(text: str) -> str:
    """Return text in which each private copy is called by its name alone."""
    return re.sub(rf"{re.escape(str(Path(tempfile.gettempdir(), _PREFIX)))}\w+[/\\]\w+[/\\]", "", text)


@contextmanager
def private_folder() -> Iterator[PrivateFolder]:
    """Yield a new private folder and remove it afterwards. Any that an earlier window abandoned is removed first."""
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _SECONDS_UNTIL_ABANDONED:
                shutil.rmtree(other)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder:
        yield PrivateFolder(Path(folder))

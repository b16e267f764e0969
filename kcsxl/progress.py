"""How far a job has come, and how long it still needs.

The work divides itself into parts. Each part takes a share of what is left of the part around it, so a part that is
skipped costs nothing, and a loop of unknown length never runs out. A front end reads the `Progress` from another
thread. Unless one is `watching`, these functions do nothing but log each stage.
"""

import logging
import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from kcsxl.messages import _, language, plural, using_language

Item = TypeVar("Item")

_LEAST_SECONDS, _SECONDS_FOR_A_MEGABYTE = 2.0, 9.0
"""A fit takes about this long, with the square root of the file's size. That is the guess until work has been timed."""
log = logging.getLogger("kcsxl")


@dataclass
class Progress:
    stage: str = ""
    done: float = 0.0
    """The share of the whole job that is done."""
    span: tuple[float, float] = (0.0, 1.0)
    """The shares of the whole job at which the present part starts and ends."""
    expected_seconds: float = _LEAST_SECONDS
    language: str = field(default_factory=language)
    started: float = field(default_factory=time.monotonic)

    def seconds_left(self, elapsed: float) -> float:
        """Return the time left. The more of the job is done, the more its own pace counts, and the less the guess."""
        rest = 1 - self.done
        return rest * (elapsed + rest * self.expected_seconds)

    @property
    def time_left(self) -> str:
        """The time left in words, which are no more exact than the estimate."""
        seconds = self.seconds_left(time.monotonic() - self.started)
        with using_language(self.language):
            if seconds > 90:
                return plural("About {count} minute left", "About {count} minutes left", round(seconds / 60))
            if seconds > 4:
                return _("About {count} seconds left", count=5 * round(seconds / 5))
            return _("A few seconds left")


_watched: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def watching() -> Iterator[Progress]:
    """Follow the work that this thread does within the block."""
    token = _watched.set(progress := Progress())
    try:
        yield progress
    finally:
        _watched.reset(token)


def begin(source: object) -> None:
    """Start the clock for a job on this source. A job starts anew after a question, and when it is run again."""
    if progress := _watched.get():
        megabytes = 0.0
        with suppress(OSError, TypeError, ValueError):  # the source may be no file, which its reader reports
            megabytes = Path(source).stat().st_size / 1e6  # type: ignore[arg-type]
        progress.expected_seconds = _LEAST_SECONDS + _SECONDS_FOR_A_MEGABYTE * math.sqrt(megabytes)
        progress.done, progress.span, progress.started = 0.0, (0.0, 1.0), time.monotonic()


@contextmanager
def part(share: float) -> Iterator[None]:
    """Count the block as this share of what is left of the present part."""
    progress = _watched.get() or Progress()
    around = progress.span
    progress.span = own = (progress.done, progress.done + share * (around[1] - progress.done))
    try:
        yield
    finally:
        progress.done, progress.span = own[1], around


@contextmanager
def stage(title: str, share: float) -> Iterator[None]:
    """Count the block as a `part` that the user sees by name."""
    log.info(title)
    progress = _watched.get() or Progress()
    around, progress.stage, progress.language = progress.stage, title, language()
    try:
        with part(share):
            yield
    finally:
        progress.stage = around


def steps(items: Collection[Item]) -> Iterator[Item]:
    """Yield the items, whose turns share out equally what is left of the present part."""
    progress = _watched.get() or Progress()
    around, first = progress.span, progress.done
    width = (around[1] - first) / max(len(items), 1)
    for index, item in enumerate(items):
        progress.span = (first + index * width, first + (index + 1) * width)
        yield item
        progress.done = first + (index + 1) * width
    progress.span = around


def reached(share: float) -> None:
    """Report that this share of the present part is done."""
    if progress := _watched.get():
        start, end = progress.span
        progress.done = max(progress.done, start + min(share, 1.0) * (end - start))

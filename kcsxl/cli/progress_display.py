"""Showing a job's progress on standard error: a bar on a terminal, and a line every few seconds in a pipe or a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kcsxl.progress import Progress

_SECONDS_BEFORE_A_BAR, _SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_LOOKS = 1.0, 5.0, 0.2
_BAR_WIDTH = 24


class ProgressDisplay:
    """It draws from a thread of its own. `printable` makes a stage's title safe to print, as it may name a file."""

    def __init__(self, printable: Callable[[str], str]) -> None:
        self._printable, self._lock, self._last_line = printable, threading.RLock(), 0.0
        self._live: Any = None

    @contextmanager
    def following(self, job: Progress) -> Iterator[None]:
        """Show the job's progress within the block, whenever it is in a stage."""
        over = threading.Event()

        def follow() -> None:
            with suppress(OSError):  # whatever is printed next reports a broken stream
                while not over.wait(_SECONDS_BETWEEN_LOOKS):
                    self._show(job)

        threading.Thread(target=follow, daemon=True).start()
        try:
            yield
        finally:
            with self.cleared():
                over.set()

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Keep the bar off the screen within the block."""
        with self._lock:
            if self._live:
                self._live.stop()
            self._live = None
            yield

    def _show(self, job: Progress) -> None:
        with self._lock:
            now, stage = time.monotonic(), self._printable(job.stage)
            if not stage or now - job.started < _SECONDS_BEFORE_A_BAR:
                return
            words = f"{job.done:4.0%}  {stage}  ({job.time_left})"
            if sys.stderr.isatty():
                self._draw(job.done, words)
            elif now - max(job.started, self._last_line) > _SECONDS_BETWEEN_LINES:
                self._last_line = now
                print(words, file=sys.stderr, flush=True)

    def _draw(self, done: float, words: str) -> None:
        from rich.console import Console  # late, since a quick job never needs these
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        line = Table.grid(padding=(0, 2))
        line.add_row(ProgressBar(total=1, completed=done, width=_BAR_WIDTH), Text(words, no_wrap=True))
        if self._live is None:
            console = Console(stderr=True)
            self._live = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live.start()
        self._live.update(line, refresh=True)

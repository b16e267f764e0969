"""Printing: on any console, with users' text kept inert, and with progress on standard error."""

import codecs
import json
import logging
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SPELT = {
    "λ": "lambda",
    "β": "beta",
    "γ": "gamma",
    "ε": "epsilon",
    "ν": "nu",
    "Σ": "sum ",
    "−": "-",
    "–": "-",
}
_SPELT |= {"²": "^2", "≤": "<=", "≥": ">=", "…": "...", "·": "*", "×": "x"}
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 5


def prepare() -> None:
    """A console that lacks a character gets it spelt out or escaped, rather than a crash."""

    def spell(error: Any) -> tuple[str, int]:
        letters = error.object[error.start : error.end]
        return "".join(_SPELT.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end

    codecs.register_error("kcsxl", spell)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="kcsxl")


def say(*lines: str, error: bool = False) -> None:
    print(_CONTROL.sub("?", "\n".join(lines)), file=sys.stderr if error else sys.stdout, flush=True)


def say_json(report: dict[str, Any]) -> None:
    print(json.dumps(report), flush=True)


class _Progress(logging.Handler):
    """A spinner on a terminal. In a log, a line now and then."""

    def __init__(self) -> None:
        super().__init__()
        self.spinner: Any = None
        self.last_line = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(record.getMessage(), error=True)
        elif self.spinner or sys.stderr.isatty():
            self._spin(_CONTROL.sub("?", record.getMessage()))
        elif time.monotonic() - self.last_line > _QUIET_SECONDS:
            self.last_line = time.monotonic()
            say(record.getMessage(), error=True)

    def _spin(self, message: str) -> None:
        from rich.console import Console
        from rich.text import Text

        if self.spinner is None:
            self.spinner = Console(stderr=True).status("", spinner="line", refresh_per_second=4)
            self.spinner.start()
        self.spinner.update(Text(message))


@contextmanager
def progress() -> Iterator[None]:
    log, handler = logging.getLogger("kcsxl"), _Progress()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        if handler.spinner:
            handler.spinner.stop()

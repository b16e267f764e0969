"""Printing on any console, with control characters in users' text made harmless and progress on standard error."""

import codecs
import io
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from kcsxl.cli import BAD_INPUT
from kcsxl.cli.progress_display import ProgressDisplay
from kcsxl.messages import _
from kcsxl.progress import watching

_ASCII_SPELLINGS = {
    "λ": "lambda",
    "β": "beta",
    "γ": "gamma",
    "ε": "epsilon",
    "ν": "nu",
    "Σ": "sum ",
    "−": "-",
    "–": "-",
}
_ASCII_SPELLINGS |= {"²": "^2", "≤": "<=", "≥": ">=", "…": "...", "·": "*", "×": "x", "→": "->"}
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_printable = partial(_CONTROL.sub, "?")
_display = ProgressDisplay(_printable)


def prepare() -> None:
    """Set the encoding of the standard streams.

    Pipes and files get UTF-8. A stream that lacks a character gets it spelt out or escaped, rather than a crash.
    """

    def spell(error: Any) -> tuple[str, int]:
        letters = error.object[error.start : error.end]
        return "".join(_ASCII_SPELLINGS.get(letter) or ascii(letter)[1:-1] for letter in letters), error.end

    codecs.register_error("kcsxl", spell)
    # pythonw has no streams.
    sys.stdin, sys.stdout, sys.stderr = (stream or io.StringIO() for stream in (sys.stdin, sys.stdout, sys.stderr))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Japanese Windows the programs at the other end of a pipe, such as more and PowerShell, expect cp932.
            keep_encoding = stream.isatty() or stream.encoding == "cp932" or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=stream.encoding if keep_encoding else "utf-8", errors="kcsxl")


@contextmanager
def handling_print_errors() -> Iterator[None]:
    """Exit with a message if printing fails within the block.

    Errors with files are reported where they occur, so one that gets here is in printing.
    """
    try:
        yield
    except OSError as error:
        with suppress(OSError):
            say(
                _("The report could not be printed: {cause}. Any file written is whole.", cause=error.strerror),
                error=True,
            )
        for stream in (sys.stdout, sys.stderr):  # or Python would try again at exit, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(BAD_INPUT)


def say(*lines: object, error: bool = False) -> None:
    """Print lines, with each control character replaced by a question mark."""
    with _display.cleared():
        print(_printable("\n".join(map(str, lines))), file=sys.stderr if error else sys.stdout, flush=True)


def say_json(report: dict[str, Any]) -> None:
    say(json.dumps(report))


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), error=True)


@contextmanager
def progress() -> Iterator[None]:
    """Show kcsxl's progress and warnings on standard error within the block."""
    log, handler = logging.getLogger("kcsxl"), _Warnings(logging.WARNING)
    log.addHandler(handler)
    try:
        with watching() as job, _display.following(job):
            yield
    finally:
        log.removeHandler(handler)

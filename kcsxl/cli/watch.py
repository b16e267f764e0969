"""Waiting on a file: to fit again each time it is saved, or to fit once it is closed."""

import time
from collections.abc import Callable
from pathlib import Path

from kcsxl.api.outcome import Outcome
from kcsxl.cli import terminal
from kcsxl.errors import InputError, KcsxlError, LockedError
from kcsxl.messages import _

_POLL_SECONDS = 0.3

Stamp = tuple[int, int] | None
"""A file's time of modification and its size, or None while it is being saved."""


def keep_fitting(file: Path, run: Callable[[bool], Outcome], force: bool) -> None:
    """Fit again each time the file is saved, until Ctrl-C.

    `force` holds for the first result only: it must not pass over references that are made later.
    """
    if not file.is_file():
        raise InputError("There is no file {path}.", "Check its name and folder.", path=file)
    terminal.say(_("Watching {file}. Press Ctrl-C to stop.", file=file), error=True)
    handled: Stamp = None

    def attempt() -> Outcome:
        nonlocal handled
        handled = _stamp(file)
        return run(force)

    try:
        while True:
            if _stable_stamp(file) in (None, handled):
                continue
            try:
                outcome = once_unlocked(file, attempt)
            except KcsxlError as error:
                terminal.say(error, _("Waiting for the next save."), error=True)
            else:
                force = False
                handled = _stamp(file) if outcome.in_place else handled
    except KeyboardInterrupt:
        terminal.say(_("Stopped watching."), error=True)


def once_unlocked(file: Path, run: Callable[[], Outcome]) -> Outcome:
    """Return what `run` returns, trying again while another program holds the input or the output.

    No attempt is made in the middle of a save.
    """
    last_cause = None
    while True:
        try:
            return run()
        except LockedError as error:
            if error.cause != last_cause:
                terminal.say(error.cause, _("Waiting until it is closed. Save any changes first."), error=True)
            last_cause = error.cause
        while _stable_stamp(file) is None:
            continue


def _stable_stamp(file: Path) -> Stamp:
    """Wait a moment and return the file's stamp, or None if a save is under way."""
    before = _stamp(file)
    time.sleep(_POLL_SECONDS)
    return before if before == _stamp(file) else None


def _stamp(file: Path) -> Stamp:
    try:
        status = file.stat()
    except OSError:  # Excel saves by renaming, so for a moment there is no file
        return None
    return status.st_mtime_ns, status.st_size

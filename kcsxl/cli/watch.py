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


def keep_fitting(file: Path, run: Callable[[bool], Outcome], force: bool) -> None:
    """Until Ctrl-C. `force` holds for the first result only: it must not pass over references that are made later."""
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
            if _settled(file) in (None, handled):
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
    """Try again for as long as another program holds the input or the output, but never in the middle of a save."""
    told = None
    while True:
        try:
            return run()
        except LockedError as error:
            if error.cause != told:
                terminal.say(error.cause, _("Waiting until it is closed. Save any changes first."), error=True)
            told = error.cause
        while _settled(file) is None:
            continue


def _settled(file: Path) -> Stamp:
    """None while a save is under way."""
    before = _stamp(file)
    time.sleep(_POLL_SECONDS)
    return before if before == _stamp(file) else None


def _stamp(file: Path) -> Stamp:
    try:
        status = file.stat()
    except OSError:  # Excel saves by renaming, so for a moment there is no file
        return None
    return status.st_mtime_ns, status.st_size

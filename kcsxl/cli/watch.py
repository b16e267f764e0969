"""Fitting again each time a file is saved."""

import time
from collections.abc import Callable
from pathlib import Path

from kcsxl.api.fit_workbook import Outcome
from kcsxl.cli import terminal
from kcsxl.errors import InputError, KcsxlError, LockedError

_POLL_SECONDS = 0.3

Stamp = tuple[int, int] | None


def keep_fitting(file: Path, run: Callable[[bool], Outcome], force: bool) -> None:
    """Until Ctrl-C. `force` holds for the first result only: it must not wipe out edits that are made later."""
    if not file.is_file():
        raise InputError(f"There is no file {file}. Check its name and folder.")
    terminal.say(f"Watching {file}. Press Ctrl-C to stop.", error=True)
    handled, waiting = None, False
    try:
        while True:
            stamp = _settled(file)
            if stamp in (None, handled):
                continue
            try:
                outcome = run(force)
            except LockedError as error:
                if not waiting:
                    terminal.say(f"{error}\nWaiting until it is closed.", error=True)
                waiting = True
                continue
            except KcsxlError as error:
                terminal.say(f"{error}\nWaiting for the next save.", error=True)
            else:
                force = False
                stamp = _stamp(file) if outcome.destination.in_place else stamp
            handled, waiting = stamp, False
    except KeyboardInterrupt:
        terminal.say("Stopped watching.", error=True)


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

"""Fitting again each time a file is saved."""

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
                    terminal.say(error, _("Waiting until it is closed."), error=True)
                waiting = True
                continue
            except KcsxlError as error:
                terminal.say(error, _("Waiting for the next save."), error=True)
            else:
                force = False
                stamp = _stamp(file) if outcome.in_place else stamp
            handled, waiting = stamp, False
    except KeyboardInterrupt:
        terminal.say(_("Stopped watching."), error=True)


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

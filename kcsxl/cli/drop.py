"""Running a command from Explorer, in a console that would close as soon as it ends."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

from kcsxl.cli import BAD_INPUT, INTERRUPTED, terminal
from kcsxl.messages import _

RunCommand = Callable[[list[str]], None]


def run_dropped(run: RunCommand, command: str, files: list[str]) -> int:
    """Run a command on each file and return the worst exit code. Ctrl-C stops the rest, but a failure does not."""
    lines = [[command]] if command == "shortcut" else [[command, "--open", "--", file] for file in files]
    if not lines:
        terminal.say(_("Drop a workbook or a CSV file on this program."), error=True)
    codes = []
    for line in lines:
        codes.append(_exit_code(run, line))
        if INTERRUPTED in codes:
            return INTERRUPTED
    if sys.stdin.isatty():
        terminal.say(_("\nPress Enter to close this window."), error=True)
        with suppress(EOFError):
            input()
    return max(codes, default=BAD_INPUT)


def _exit_code(run: RunCommand, arguments: list[str]) -> int:
    try:
        run(arguments)
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception:  # a fault of ours, which must stay on the screen to be reported
        traceback.print_exc()
        return 1
    return 0

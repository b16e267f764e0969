"""Running a command from Explorer, on the files that were dropped, in a window that would close as soon as it ends."""

import shlex
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kcsxl.cli import BAD_INPUT, INTERRUPTED, terminal
from kcsxl.messages import _

RunCommand = Callable[[list[str]], None]

_OPTIONS_FOR_FILES = {"fit": ["--open", "--wait"], "excel": ["--open"]}
"""The options that are added to each command that takes a file."""


def run_dropped(run: RunCommand, command: str, files: list[str]) -> int:
    """Run a command on each file and return the worst exit code. Ctrl-C stops the rest, but a failure does not."""
    if command not in _OPTIONS_FOR_FILES:
        code = _exit_code(run, [command])
        _prompt(_("\nPress Enter to close this window."))
        return code
    codes, files = [], files or _ask_for_file()
    model = _model_among(files) if command == "fit" else None
    for file in files:
        if model is None:
            codes.append(_with_retries(run, [command, *_OPTIONS_FOR_FILES[command]], file))
        elif file != model:
            answers = Path(file).with_name(f"{Path(file).stem}.answers.xlsx")
            codes.append(
                _with_retries(run, ["predict", "--open", f"--output={answers}", str(Path(model).absolute())], file)
            )
        if INTERRUPTED in codes:
            break
    if codes and codes[-1] not in (BAD_INPUT, INTERRUPTED):  # after bad input, Enter has just been pressed
        _prompt(_("\nPress Enter to close this window."))
    return max(codes, default=BAD_INPUT)


def _model_among(files: list[str]) -> str | None:
    """Return the file whose model is to answer for the others, or None if each file is to be fitted.

    One result among tables could be meant either way, so the user is asked.
    """
    results = [file for file in files if Path(file).stem.lower().endswith((".svm", ".model"))]
    if len(results) != 1 or len(files) == 1:
        return None
    question = _(
        "Type 1 to have {model} answer for the rows of the other files, or 2 to fit each file. Then press Enter.",
        model=Path(results[0]).name,
    )
    return results[0] if _prompt(question) in ("1", "１") else None


def _with_retries(run: RunCommand, arguments: list[str], file: str) -> int:
    """Run a command on a file, offer to try again with options after bad input, and return the exit code.

    An error may advise an option, and whoever dropped the file has nowhere else to give it.
    """
    given: list[str] = []
    while (code := _exit_code(run, [*arguments, *given, "--", file])) == BAD_INPUT:
        if given:
            terminal.say(_("That was with: {options}", options=" ".join(given)), error=True)
        typed = _prompt(_("\nTo try again with options, type them all. Or press Enter to leave this file."))
        if not typed:
            break
        given = _split_arguments(typed)
    return code


def _split_arguments(line: str) -> list[str]:
    """Return the arguments in a line as Windows splits them: only double quotes group, and a backslash is itself."""
    words = shlex.shlex(line + '"' * (line.count('"') % 2), posix=True)
    words.whitespace_split, words.quotes, words.escape, words.commenters = True, '"', "", ""
    words.whitespace += "\u3000"
    return list(words)


def _ask_for_file() -> list[str]:
    """Ask for a file, and return a list of that file or of none.

    A file that is dropped on a console is typed into it, in quotes if it has a space.
    """
    name = _prompt(_("Drop a workbook or a CSV file into this window, and press Enter.")).strip('"')
    return [name] if name else []


def _prompt(prompt: str) -> str:
    """Return the line that the user types, or "" if there is nobody to ask."""
    if sys.stdin.isatty():
        terminal.say(prompt, error=True)
        with suppress(EOFError):
            return input().strip()
    return ""


def _exit_code(run: RunCommand, arguments: list[str]) -> int:
    try:
        run(arguments)
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception:  # a fault of ours, which must stay on the screen to be reported
        traceback.print_exc()
        return 1
    return 0

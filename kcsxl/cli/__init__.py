"""The command line. It parses, calls the API and presents; it holds no defaults and does no arithmetic."""

import gc
import sys

from kcsxl.cli import ctrl_c

DIFFERENCE, BAD_INPUT, INTERRUPTED = 1, 2, 130
"""Exit codes."""


def main() -> None:
    """Run the command that is in `sys.argv`, in the language that it asks for."""
    # Looking for garbage among the imported modules, at the usual rate and at exit, takes a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        ctrl_c.listen()
        with ctrl_c.undisguised():
            _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()


def _run(arguments: list[str]) -> None:
    # Imports come only now, so that Ctrl-C during them is caught too. The help is translated on import.
    from kcsxl.messages import LANGUAGES, using_language

    line = " ".join(arguments).replace("--lang=", "--lang ").lower()
    with using_language(next((code for code in LANGUAGES if f"--lang {code}" in line), None)):
        from kcsxl.cli import commands

        commands.run(arguments)

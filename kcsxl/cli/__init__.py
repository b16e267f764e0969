"""The command line. It parses, calls the API and presents; it holds no defaults and does no arithmetic."""

import gc
import sys

from kcsxl.cli import terminal
from kcsxl.cli.commands import app


def main() -> None:
    terminal.prepare()
    # Looking for garbage among the imported modules, at the usual rate and at exit, takes a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        app(sys.argv[1:], prog_name="kcsxl")  # passing the arguments stops click expanding * and [ ] on Windows
    finally:
        gc.freeze()

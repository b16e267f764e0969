"""The command line. It parses, calls the API and presents; it holds no defaults and does no arithmetic."""

import sys

from kcsxl.cli import terminal
from kcsxl.cli.commands import app


def main() -> None:
    terminal.prepare()
    app(sys.argv[1:], prog_name="kcsxl")  # passing the arguments stops click expanding * and [ ] on Windows

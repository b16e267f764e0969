"""The command line that does the same as an order."""

import re
import shlex
import sys
from pathlib import Path

from kcsxl.app.drafts import Order, answers_beside
from kcsxl.app.files import without_private_folders
from kcsxl.messages import flag
from kcsxl.options import OPTIONS, SWITCH


def command_line(order: Order) -> str:
    """Return the command, quoted for this system's shell. A file that came through the browser has no folder."""
    path = order.draft.file.path
    words = ["kcsxl", order.command, *([_file(order.model)] if order.model else []), _file(path)]
    if order.command == "predict":
        words += ["-o", _file(answers_beside(path))]
    for name, value in order.options.items():
        if name in OPTIONS and OPTIONS[name].values is SWITCH:
            words.append(flag(name if SWITCH.read(value) else f"no_{name}"))
        elif value:
            words += [flag(name), value]
        else:
            words.append(f"--{flag(name).lstrip('-')}=")  # PowerShell would drop an empty argument
    words += [flag("force")] if order.force else []
    return " ".join(map(quoted_for_windows if sys.platform == "win32" else _quoted_for_unix, words))


def quoted_for_windows(word: str) -> str:
    """Return a word for the command prompt. `subprocess.list2cmdline` would leave the > of a goal to redirect."""
    return word if re.fullmatch(r"[\w.:=+\\/-]+", word) else '"{}"'.format(word.replace('"', '""'))


def _quoted_for_unix(word: str) -> str:
    return word if re.fullmatch(r"[\w.,=/-]+", word) else shlex.quote(word)  # it would quote all Japanese


def _file(path: Path) -> str:
    name = without_private_folders(str(path))
    return f"./{name}" if name.startswith("-") else name

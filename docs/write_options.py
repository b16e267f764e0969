"""Write the tables of docs/reference/options.md from the command line's own help: python docs/write_options.py"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kcsxl.cli.commands import app
from kcsxl.cli.parameters import GroupedOption
from kcsxl.options import OPTIONS

PAGE = Path(__file__).with_name("reference") / "options.md"


def _row(option: Any) -> str:
    written = ", ".join([*option.opts, *option.secondary_opts]) + ("" if option.is_flag else f" {option.metavar}")
    meaning = re.sub(r"(?<![\w-])--?[A-Za-z][\w-]*", r"`\g<0>`", option.help)
    return "| {} | {} |".format(*(text.replace("|", r"\|") for text in (f"`{written}`", meaning)))


def _table(title: str, options: list[Any], remark: str = "") -> Iterator[str]:
    yield from [f"### {title}", "", *([remark, ""] if remark else [])]
    yield from ["| Option | Meaning |", "| --- | --- |", *map(_row, options), ""] if options else []


def tables() -> Iterator[str]:
    """Yield the lines: each shared group of options once, and then each command's own options."""
    commands = {name: one for name, one in app.commands.items() if not one.hidden}
    shared, groups = {name.lower(): str(option.group) for name, option in OPTIONS.items()}, defaultdict(list)

    def is_shared(option: Any) -> bool:
        return isinstance(option, GroupedOption) and option.name in shared and option.group == shared[option.name]

    for option in filter(is_shared, commands["fit"].params):
        groups[option.group].append(option)
    yield from ["## Options that commands share", ""]
    for title, options in groups.items():
        yield from _table(title, options)
    yield from ["## Each command's own options", ""]
    for name, command in commands.items():
        options = [option for option in command.params if option.param_type_name == "option"]
        taken = ", ".join(dict.fromkeys(option.group for option in options if is_shared(option)))
        own = [option for option in options if not is_shared(option)]
        yield from _table(f"kcsxl {name}", own, f"It also takes these groups of options: {taken}.")


def updated_page() -> str:
    before, _old, after = re.split(r"(?s)(?<=<!-- options -->)(.*)(?=<!-- /options -->)", PAGE.read_text("utf-8"))
    return "\n".join([before, *tables(), after])


if __name__ == "__main__":
    PAGE.write_text(updated_page(), "utf-8")

"""Aligned tables as plain lines, which read the same on a console, in a pipe and in a file."""

import io
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kcsxl.columns import label_text

_WIDEST, _NARROWEST = 96, 60
"""The widest leaves four of 100 columns spare, since a Japanese console gives each Greek letter two."""
GAP = 2


def width() -> int:
    """Return the columns that a report may take."""
    room = shutil.get_terminal_size().columns - 1 if sys.stdout.isatty() else _WIDEST
    return max(min(room, _WIDEST), _NARROWEST)


def as_printed(cell: Any, digits: int = 6) -> str:
    """Return a cell on one line, in the characters that standard output will show, so that it can be measured."""
    text = f"{cell:.{digits}g}" if isinstance(cell, float) else "" if cell is None else cell
    text = " ".join((label_text(text) if isinstance(text, int) else str(text)).split())
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, sys.stdout.errors or "replace").decode(encoding)


def clipped(cell: Any, room: int) -> str:
    """Return a cell's text, cut short if it would take more columns than that."""
    text = Text(as_printed(cell))
    if text.cell_len > room:
        text.truncate(room - 3, overflow="crop")
        text.append("...")
    return text.plain


def wrapped(cell: Any, room: int, most: int | None = None) -> list[str]:
    """Return a cell's text as lines of at most `room` columns. What would pass `most` lines is cut."""
    text = as_printed(cell)
    pieces = [""]
    for letter in text:  # Japanese has no spaces, so it breaks after any wide letter, but keeps its punctuation
        last = pieces[-1][-1:]
        if last == " " or (cell_len(last) == 2 and last not in "（「" and letter not in " 、。）」"):
            pieces.append("")
        pieces[-1] += letter
    lines = [""]
    for piece in pieces:
        if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > room:
            lines.append("")
        for letter in piece:
            if letter != " " and cell_len(lines[-1] + letter) > room:
                lines.append("")
            lines[-1] += letter
    if most and len(lines) > most:
        lines = [*lines[: most - 1], clipped("".join(lines[most - 1 :]), room)]
    return [line.rstrip() for line in lines]


def aligned(rows: Iterable[Sequence[Any]], right: Collection[int] = (), indent: int = 0) -> list[str]:
    """Return a line for each row, with its cells in columns. Those at the places in `right` are set to the right."""
    texts = [list(map(as_printed, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    table = Table.grid(padding=(0, GAP, 0, 0))
    for place in range(len(widths)):
        table.add_column(justify="right" if place in right else "left", no_wrap=True)
    for row in texts:
        table.add_row(*map(Text, row))  # as Text, a user's [brackets] are not taken for markup
    printed = io.StringIO()
    room = sum(widths) + (GAP + 1) * len(widths) + 1
    Console(file=printed, width=room, color_system=None, legacy_windows=False, force_jupyter=False).print(table)
    return [(" " * indent + line).rstrip() for line in printed.getvalue().splitlines()]


def with_header(
    header: Sequence[str], rows: Sequence[Sequence[Any]], digits: int = 6, wraps_last: bool = False
) -> list[str]:
    """Return a table under a ruled header. A column that is mostly figures is set to the right."""
    columns = [[as_printed(cell, digits) for cell in cells] for cells in zip(header, *rows, strict=True)]
    right = [at for at, cells in enumerate(columns) if 2 * sum(map(_is_figure, cells[1:])) > sum(map(bool, cells[1:]))]
    texts = [list(row) for row in zip(*columns, strict=True)]
    if wraps_last:
        room = max(width() - sum(max(map(cell_len, cells)) + GAP for cells in columns[:-1]), _NARROWEST // 2)
        texts = [
            [*([""] * len(leading) if number else leading), line]
            for *leading, last in texts
            for number, line in enumerate(wrapped(last, room))
        ]
    first, *others = aligned(texts, right)
    return [first, "-" * min(max(map(cell_len, [first, *others])), width()), *others]


def _is_figure(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[^\w\s]?[\d.,]+(e[-+]\d+|\D{0,3})", text))

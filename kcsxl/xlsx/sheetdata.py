"""A page's cells as <sheetData>, with inline text so that the host's shared strings stay untouched."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from kcsxl.formula.address import Area, address, letters
from kcsxl.xlsx.markup import escape
from kcsxl.xlsx.page import NOT_AVAILABLE, Formula, Page, Strip
from kcsxl.xlsx.styles import StyleSheet

_ROWS_AT_ONCE = 5000
_LONGEST_TEXT = 32_767


def extent(page: Page) -> Area:
    bottom = max((strip.top + len(strip.values) - 1 for strip in page.strips), default=1)
    return Area(1, 1, max(bottom, 1), max((strip.column for strip in page.strips), default=1))


def sheet_data(page: Page, styles: StyleSheet) -> Iterator[bytes]:
    """Where strips overlap, the later one wins."""
    yield b"<sheetData>"
    last = extent(page).bottom
    for first in range(1, last + 1, _ROWS_AT_ONCE):
        rows = range(first, min(first + _ROWS_AT_ONCE, last + 1))
        columns: dict[int, list[str]] = {}
        for strip in page.strips:
            part = range(max(strip.top, rows.start), min(strip.top + len(strip.values), rows.stop))
            if part:
                if strip.column not in columns:
                    columns[strip.column] = [""] * len(rows)
                columns[strip.column][part.start - first : part.stop - first] = _cells(strip, part, styles)
        lines = map("".join, zip(*(columns[column] for column in sorted(columns)), strict=True))
        yield "".join(
            f'<row r="{row}"{_height(page, row)}>{line}</row>'
            for row, line in zip(rows, lines, strict=False)
            if line or row in page.heights
        ).encode()
    yield b"</sheetData>"


def _height(page: Page, row: int) -> str:
    if page.heights.get(row) == 0:
        return ' hidden="1"'
    return f' ht="{page.heights[row]}" customHeight="1"' if row in page.heights else ""


def _cells(strip: Strip, rows: range, styles: StyleSheet) -> list[str]:
    values = strip.values[rows.start - strip.top : rows.stop - strip.top]
    opening = f'<c r="{letters(strip.column)}'
    style = f'" s="{styles.index(strip.style)}"' if strip.style else '"'
    visible = strip.style is not None and bool(strip.style.fill or strip.style.rule)
    if isinstance(values, np.ndarray) and values.dtype == float:  # most cells are, and most of a large model are blank
        filled = np.flatnonzero(np.isfinite(values))
        cells = (
            [f"{opening}{row}{style}/>" for row in rows] if visible and len(filled) < len(rows) else [""] * len(rows)
        )
        for at, value in zip(filled.tolist(), values[filled].tolist(), strict=True):
            cells[at] = f"{opening}{rows[at]}{style}><v>{value!r}</v></c>"
        return cells
    return [
        f"{opening}{row}{style}{content}" if (content := _content(value, strip.column, row)) != "/>" or visible else ""
        for row, value in zip(rows, values.tolist() if isinstance(values, np.ndarray) else values, strict=True)
    ]


def _content(value: Any, column: int, row: int) -> str:
    """The rest of a <c> element, after its address and style."""
    if type(value) is float:
        return f"><v>{value!r}</v></c>" if math.isfinite(value) else "/>"
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, Formula):
        cells = value.array.plain if isinstance(value.array, Area) else address(row, column)
        entry = f' t="array" ref="{cells}"' if value.array else ""
        return _valued(value.value, f"<f{entry}>{escape(value.text)}</f>")
    return "/>" if value is None else _valued(value, "")


def _valued(value: Any, formula: str) -> str:
    if isinstance(value, bool | np.bool_):
        return f' t="b">{formula}<v>{int(value)}</v></c>'
    if value is NOT_AVAILABLE:
        return f' t="e">{formula}<v>#N/A</v></c>'
    if isinstance(value, str):
        return f' t="str">{formula}<v>{escape(value)}</v></c>'
    if value is None or not math.isfinite(value):
        return f">{formula}</c>"
    return f">{formula}<v>{value if isinstance(value, int) else float(value)!r}</v></c>"


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f' t="inlineStr"><is><t{space}>{escape(text[:_LONGEST_TEXT])}</t></is></c>'

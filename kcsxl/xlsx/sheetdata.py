"""A page's cells as <sheetData>, with inline text so that the host's shared strings stay untouched."""

import itertools
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from kcsxl.formula.address import Area, address, letters
from kcsxl.formula.arrays import Error
from kcsxl.xlsx.blocks import Block, Contents, FormulaBlock, UserFormula, ValueBlock, overlap, places
from kcsxl.xlsx.markup import escape
from kcsxl.xlsx.page import Page
from kcsxl.xlsx.styles import Style, StyleSheet

_ROWS_AT_ONCE, _CELLS_AT_ONCE = 5000, 4_000_000
_FEWEST_SHARING = 30
"""The fewest rows that share one formula. A shorter block gains nothing, and is easier for a script to read whole."""
_MOST_ADDRESSED_CELLS = 1_000_000
"""In a larger workbook, a constant has no address if it follows another cell. That halves the size of the file.

The standard allows it, but a few readers do not, so an ordinary workbook has every address.
"""
_LONGEST_GAP = 3
_LONGEST_TEXT = 32_767


class _Strip(NamedTuple):
    """One column of a block, ready to be written."""

    rows: range
    column: int
    style: Style | None
    values: Contents
    formulas: list[str] | None = None
    """The <f> element of each calculated cell. It is empty for a cell that another's array formula fills."""


def extent(page: Page) -> Area:
    bottom = max((block.rows[-1] for block in page.blocks), default=1)
    return Area(1, 1, bottom, max((block.columns[-1] for block in page.blocks), default=1))


def sheet_data(page: Page, styles: StyleSheet) -> Iterator[bytes]:
    yield b"<sheetData>"
    whole, shared_numbers = extent(page), itertools.count()
    strips = [strip for block in page.blocks for strip in _strips(page, block, shared_numbers)]
    at_once = min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // whole.width)
    is_large = page.book.cell_count > _MOST_ADDRESSED_CELLS
    for first in range(1, whole.bottom + 1, at_once):
        rows = range(first, min(first + at_once, whole.bottom + 1))
        columns: dict[int, list[str]] = {}
        for strip in strips:
            if strip.rows.stop > first and strip.rows[part := overlap(strip.rows, first, rows[-1])]:
                if strip.column not in columns:
                    columns[strip.column] = [""] * len(rows)
                columns[strip.column][places(strip.rows[part], first)] = _cells(strip, part, styles)
        placed, earlier, last = [], ["<row>" if is_large else ""] * len(rows), 0
        for column, cells in sorted(columns.items()):
            placed.append(_placed(cells, column, rows, earlier, column - last - 1))
            earlier, last = cells if is_large else earlier, column
        lines = map("".join, zip(*placed, strict=True))
        yield "".join(
            f'<row r="{row}"{_height(page, row)}>{line}</row>'
            for row, line in zip(rows, lines, strict=False)
            if line or row in page.heights
        ).encode()
    yield b"</sheetData>"


def _placed(cells: list[str], column: int, rows: range, earlier: list[str], gap: int) -> list[str]:
    """Return a column's cells, each with what a reader needs to place it.

    A reader can count on from a cell of the `earlier` column, over a short `gap` of empty cells. Other cells get their
    address, if they do not have it yet.
    """
    if gap == 0 and all(earlier):
        return cells
    addressed, empties, is_near = f'<c r="{letters(column)}', "<c/>" * gap, gap <= _LONGEST_GAP
    return [
        cell
        if not cell or cell.startswith(addressed)
        else empties + cell
        if before and is_near
        else f'{addressed}{row}"{cell[2:]}'
        for cell, before, row in zip(cells, earlier, rows, strict=True)
    ]


def _strips(page: Page, block: Block, shared_numbers: Iterator[int]) -> Iterator[_Strip]:
    if isinstance(block, ValueBlock):
        yield _Strip(block.rows, block.columns[0], block.style, block.values)
        return
    assert isinstance(block, FormulaBlock)
    formulas, filled = _formula_elements(block, shared_numbers), [""] * len(block.rows)
    for column, values in zip(block.columns, page.book.calculation.result(block).cells()[0].T, strict=True):
        own = formulas + filled[len(formulas) :] if column == block.columns[0] else filled
        yield _Strip(block.rows, column, block.style, values, own)


def _formula_elements(block: FormulaBlock, shared_numbers: Iterator[int]) -> list[str]:
    """Return the <f> element of each row that has a formula."""
    rows = block.rows
    if block.is_shared and len(rows) >= _FEWEST_SHARING:
        cells, group = Area(rows[0], block.columns[0], rows[-1], block.columns[0]), next(shared_numbers)
        first = f'<f t="shared" ref="{cells.plain}" si="{group}">{block.rendering.texts(1, escape)[0]}</f>'
        return [first, *[f'<f t="shared" si="{group}"/>'] * (len(rows) - 1)]
    texts = block.rendering.texts(len(block.formula_rows), escape)
    if not block.array:
        return [f"<f>{text}</f>" for text in texts]
    height = len(block.rows) // len(block.formula_rows)
    areas = (Area(row, block.columns[0], row + height - 1, block.columns[-1]) for row in block.formula_rows)
    return [f'<f t="array" ref="{area.plain}">{text}</f>' for area, text in zip(areas, texts, strict=True)]


def _height(page: Page, row: int) -> str:
    if page.heights.get(row) == 0:
        return ' hidden="1"'
    return f' ht="{page.heights[row]}" customHeight="1"' if row in page.heights else ""


def _cells(strip: _Strip, part: slice, styles: StyleSheet) -> list[str]:
    """Return the <c> element of each cell in a part of a strip, or empty text for one that need not be written.

    Only a formula has its address yet. It always needs one, because `scan` finds formulas without counting cells.
    """
    rows, values, opening = strip.rows[part], strip.values[part], f'<c r="{letters(strip.column)}'
    style = f' s="{styles.index(strip.style)}"' if strip.style else ""
    is_numeric = isinstance(values, np.ndarray) and values.dtype == float
    if strip.formulas is not None:
        calculated = zip(rows, strip.formulas[part], np.asarray(values).tolist(), strict=True)
        if is_numeric:
            return [f'{opening}{row}"{style}>{formula}<v>{value!r}</v></c>' for row, formula, value in calculated]
        return [f'{opening}{row}"{style}{_valued(value, formula)}' for row, formula, value in calculated]
    visible = strip.style is not None and bool(strip.style.fill or strip.style.rule)
    if isinstance(values, np.ndarray) and is_numeric:  # most cells are, and most of a large model are blank
        filled = np.flatnonzero(np.isfinite(values))
        cells = [f"<c{style}/>" if visible else ""] * len(rows)
        for at, value in zip(filled.tolist(), values[filled].tolist(), strict=True):
            cells[at] = f"<c{style}><v>{value!r}</v></c>"
        return cells
    return [
        f'{opening}{row}"{style}{_user_formula(value, strip.column, row)}'
        if type(value) is UserFormula
        else f"<c{style}{content}"
        if (content := _content(value)) != "/>" or visible
        else ""
        for row, value in zip(rows, values.tolist() if isinstance(values, np.ndarray) else values, strict=True)
    ]


def _content(value: Any) -> str:
    """Return the rest of a <c> element, after its address and style."""
    if type(value) is float:
        return f"><v>{value!r}</v></c>" if math.isfinite(value) else "/>"
    if isinstance(value, str):
        return _text(value)
    return "/>" if value is None else _valued(value, "")


def _user_formula(formula: UserFormula, column: int, row: int) -> str:
    entry = f' t="array" ref="{address(row, column)}"' if formula.array else ""
    return _valued(formula.value, f"<f{entry}>{escape(formula.text)}</f>")


def _valued(value: Any, formula: str) -> str:
    if isinstance(value, str):
        return f' t="str">{formula}<v>{escape(value) if value else ""}</v></c>'
    if isinstance(value, bool | np.bool_):
        return f' t="b">{formula}<v>{int(value)}</v></c>'
    if isinstance(value, Error):
        return f' t="e">{formula}<v>{value.value}</v></c>'
    if value is None or not math.isfinite(value):
        return f">{formula}</c>"
    return f">{formula}<v>{value if isinstance(value, int) else float(value)!r}</v></c>"


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    space = ' xml:space="preserve"' if text != text.strip() else ""
    return f' t="inlineStr"><is><t{space}>{escape(text[:_LONGEST_TEXT])}</t></is></c>'

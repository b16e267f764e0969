"""Finding λ, w0, f and L on a hand-made sheet. An area that runs to the foot of the sheet is a column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_COLUMNS, MAX_ROWS, Area
from kcsxl.messages import Message
from kcsxl.reading.cells.kinds import is_error_cell, is_number_or_date
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.sources.source import Source


def _caption(symbols: str, words: str) -> re.Pattern[str]:
    """Return a pattern for a symbol, a word or both, as in b, 切片, 切片 b = and バイアス(b)."""
    symbol, word = f"(?:{symbols})", f"(?:{words})"
    return re.compile(rf"(?:{symbol}|{word}|{word} ?[(:]? ?{symbol}\)?|{symbol} ?[(:]? ?{word}\)?) ?[=:]?")


_F = r"[fg](?: ?\(.{1,8}\))|f|fx"
F_CAPTION = _caption(_F, "(?:識別|判別|決定|分類)(?:関数|式)(?:の?値)?|(?:識別|判別|決定)値")
_LAMBDA_CAPTION = _caption(
    r"(?:λ|lambdas?|α|alphas?) ?[in]?",
    "(?:lagrange )?multipliers?|(?:未定)?乗数|双対変数|ラムダ|アルファ"
    "|(?:ラグランジュ|ラグランジェ|lagrange) ?の?(?:未定)?(?:乗数|係数)",
)
_SCORE_CAPTION = _caption(
    rf"{_F}|y ?\(x\)", r"score|decision(?: value| function)?|(?:判別|識別)?(?:スコア|得点)|出力値?"
)
_W0_CAPTION = re.compile(r"w ?0 ?[=:]?")
_BIAS_CAPTION = _caption("w ?0|b|β ?0", "bias(?: term)?|intercept|切片|バイアス項?|定数項")
_OBJECTIVE_CAPTION = _caption(
    r"l ?d?(?: ?\(.{1,8}\))?",
    "objective(?: function)?|(?:目的|評価|双対|ラグランジュ)関数(?:の?値)?|目的セル|ラグランジアン",
)


def locate_lambdas(source: Source, sheet: str | None, given: str | None) -> tuple[Grid, Area]:
    """Return the cells of λ: where the user says, or else by the saved Solver model, or else by a caption such as λ."""
    if given and (area := _named_area(source, given)) and area.sheet:
        return source.grid(area.sheet, option="lambdas"), area
    grids = [source.grid(name) for name in ([sheet] if sheet else source.sheets)]
    if given:
        found = _by_caption(grids, _exactly(given)) or _at_address(grids, given)
    else:
        found = _in_solver_model(source, grids) or _by_caption(grids, _LAMBDA_CAPTION)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            "λ could be on any of {sheets!q:12}.", "Choose with {--sheet}.", sheets=[grid.sheet for grid, _ in found]
        )
    remedy = Message("Give {--lambdas} the header, letter or cells of λ.")
    if given:
        raise InputError("{file} has no column {name!q}.", remedy, option="lambdas", file=source.label, name=given)
    raise InputError("{file} has no saved Solver model and no column headed λ.", remedy, file=source.label)


def locate_w0(source: Source, grid: Grid, given: str | None, data: Sequence[Area]) -> tuple[Grid, Area] | None:
    """Return the cell of w0: where the user says, or else by a caption such as w0."""
    if not given:
        return _captioned_cell(grid, _W0_CAPTION, data) or _captioned_cell(grid, _BIAS_CAPTION, data)
    area = _named_area(source, given)
    if area is None or area.height * area.width > 1:
        raise InputError("{option} cannot be {typed!q}.", "It must be one cell, such as B20.", option="w0", typed=given)
    grid = source.grid(area.sheet, option="w0") if area.sheet else grid
    if grid.values(area)[0, 0] == "":
        raise InputError(
            "{where}, {cell} is empty.", "Give {--w0} the cell that holds w0.", where=grid.where, cell=area.plain
        )
    return grid, area


def locate_objective(source: Source, grid: Grid, data: Sequence[Area]) -> tuple[Grid, Area] | None:
    """Return the cell of L: by a caption such as L, or else the one that the saved Solver model optimises."""
    saved = source.package.area("solver_opt", grid.sheet) if source.package else None
    in_model = (source.grid(saved.sheet or grid.sheet), saved) if saved else None
    return _captioned_cell(grid, _OBJECTIVE_CAPTION, data) or in_model


def locate_f(grid: Grid, header_row: int, given: str | None, last_input: int) -> Area | None:
    """Return the cells of f: where the user says, or else under a header such as f(x).

    Up to the column `last_input`, a header such as "score" is taken for data.
    """
    if not given:
        scores = [(row, column) for row, column in _matches(grid, _SCORE_CAPTION) if column > last_input]
        columns = (_column_under(grid, *place) for place in _matches(grid, F_CAPTION) + scores)
        return next((area for area in columns if area and area.top == header_row + 1), None)
    found = _by_caption([grid], _exactly(given)) or _at_address([grid], given)
    if not found:
        remedy = Message("Give {--f} a header, a letter or cells.")
        raise InputError("{where} has no numbers in {text!q}.", remedy, option="f", where=grid.where, text=given)
    return found[0][1]


def _in_solver_model(source: Source, grids: list[Grid]) -> list[tuple[Grid, Area]]:
    areas = [(grid, source.package.area("solver_adj", grid.sheet)) for grid in grids if source.package]
    return [(source.grid(area.sheet or grid.sheet), area) for grid, area in areas if area]


def _by_caption(grids: list[Grid], pattern: re.Pattern[str]) -> list[tuple[Grid, Area]]:
    """Return, for each sheet, the column under the first caption that heads one, or else the row that follows one."""
    found = []
    for grid in grids:
        places = _matches(grid, pattern)
        areas = (find(grid, *place) for find in (_column_under, _row_after) for place in places)
        if area := next(filter(None, areas), None):
            found.append((grid, area))
    return found


def _column_under(grid: Grid, row: int, column: int) -> Area | None:
    """Return the column of figures under a caption, if there is one.

    A blank λ is 0, so the column may start empty, as long as the table beside it does not.
    """
    below = grid.values(Area(row + 1, column, row + 2, column)).ravel()
    if any(isinstance(cell, str) and cell[:1].isalpha() for cell in below):
        return None
    sides = [side for side in (column - 1, column + 1) if not _is_figure(_cell(grid, row, side))]
    in_table = any(_cell(grid, row + 1, side) != "" for side in sides)
    return Area(row + 1, column, MAX_ROWS, column) if in_table or any(map(_is_figure, below)) else None


def _row_after(grid: Grid, row: int, column: int) -> Area | None:
    """Return the row of two or more figures to the right of a caption, if there is one."""
    cells = grid.values(Area(row, column, row, MAX_COLUMNS))[0, 1:]
    run = takewhile(lambda cell: cell == "" or _is_figure(cell), cells)
    filled = [offset for offset, cell in enumerate(run, 1) if cell != ""]
    return Area(row, column + 1, row, column + filled[-1]) if len(filled) > 1 else None


def _captioned_cell(grid: Grid, pattern: re.Pattern[str], data: Sequence[Area]) -> tuple[Grid, Area] | None:
    """Return the figure to the right of a caption, or else the one that stands alone under it.

    A word that recurs in its column of the data is a category, and not a caption.
    """
    matches = _matches(grid, pattern)
    uses = Counter(column for _, column in matches)
    places = [(row, column) for row, column in matches if uses[column] == 1 or not data[0].top <= row <= data[0].bottom]
    cells = [(row, column + 1) for row, column in places]
    cells += [(row + 1, column) for row, column in places if not _is_figure(_cell(grid, row + 2, column))]
    for row, column in cells:
        area = Area(row, column, row, column, grid.sheet)
        if _is_figure(_cell(grid, row, column)) and not any(map(area.overlaps, data)):
            return grid, area
    return None


def _cell(grid: Grid, row: int, column: int) -> Any:
    return grid.values(Area(row, column, row, column))[0, 0]


def _is_figure(cell: Any) -> bool:
    """Return whether a cell holds a number, or the error of a formula that should give one."""
    return is_number_or_date(cell) or is_error_cell(cell)


def _at_address(grids: list[Grid], text: str) -> list[tuple[Grid, Area]]:
    """Return the sheets that have a figure in these cells, or in the column with this letter."""
    area = Area.parse(f"{text}:{text}" if text.isalpha() else text)
    if area is None:
        return []
    return [(grid, area) for grid in grids if any(map(_is_figure, grid.cells[np.ix_(*grid.within(area))].flat))]


def _matches(grid: Grid, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    """Return the row and column of each cell whose whole text matches the pattern."""
    words = {cell for cell in set(grid.cells.flat) if isinstance(cell, str) and pattern.fullmatch(label_key(cell))}
    found = np.argwhere(np.frompyfunc(words.__contains__, 1, 1)(grid.cells).astype(bool)) if words else ()
    return [(int(grid.rows[row]), int(grid.columns[column])) for row, column in found]


def _named_area(source: Source, text: str) -> Area | None:
    return (source.package.area(text) if source.package else None) or Area.parse(text)


def _exactly(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(label_key(text)))

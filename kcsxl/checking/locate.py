"""Finding λ, w0 and f on a sheet that a person laid out. An area that runs to the foot of the sheet is a column."""

import re

import numpy as np

from kcsxl.cells.kinds import is_quantity
from kcsxl.columns import label_key
from kcsxl.errors import InputError, quoted
from kcsxl.reading.grid import Grid
from kcsxl.reading.sources import Source
from kcsxl.xlsx.address import MAX_ROWS, Area

F_CAPTION = re.compile(r"f(?: ?\(.{1,8}\))?|fx")
_LAMBDA_CAPTION = re.compile(r"(?:λ|lambdas?|α|alphas?) ?i?")
_W0_CAPTION = re.compile(r"w ?0 ?[=:]?")


def locate_lambdas(source: Source, sheet: str | None, given: str | None) -> tuple[Grid, Area]:
    """Where the user says, or else by the saved Solver model, or else under a header such as λ."""
    if given and (area := _named_area(source, given)) and area.sheet:
        return source.grid(area.sheet), area
    grids = [source.grid(name) for name in ([sheet] if sheet else source.sheets)]
    if given:
        found = _under_caption(grids, _exactly(given)) or _at_address(grids, given)
    else:
        found = _in_solver_model(source, grids) or _under_caption(grids, _LAMBDA_CAPTION)
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"λ could be on {' or '.join(quoted(grid.sheet) for grid, _ in found)}. Choose with --sheet.")
    cause = f"has no column {quoted(given)}" if given else "has no saved Solver model and no column headed λ"
    raise InputError(f"{source.label} {cause}. Give --lambdas the header, letter or cells of λ.")


def locate_w0(source: Source, grid: Grid, given: str | None) -> tuple[Grid, Area] | None:
    """Where the user says, or else right of a cell that says w0."""
    if not given:
        beside = (Area(row, column + 1, row, column + 1) for row, column in _matches(grid, _W0_CAPTION))
        return next(((grid, area) for area in beside if is_quantity(grid.values(area)[0, 0])), None)
    area = _named_area(source, given)
    if area is None or area.height * area.width > 1:
        raise InputError(f"--w0 is {quoted(given)}, but must be one cell, such as B20.")
    grid = source.grid(area.sheet) if area.sheet else grid
    if grid.values(area)[0, 0] == "":
        raise InputError(f"{grid.where}, {area.plain} is empty. Give --w0 the cell that holds w0.")
    return grid, area


def locate_f(grid: Grid, header_row: int, given: str | None) -> Area | None:
    """Where the user says, or else under a header such as f(x) beside the data."""
    if not given:
        return next((area for _, area in _under_caption([grid], F_CAPTION) if area.top == header_row + 1), None)
    for _, area in _under_caption([grid], _exactly(given)) or _at_address([grid], given):
        return area
    raise InputError(f"{grid.where} has no column {quoted(given)}. Give --f a header, a letter or cells.")


def _in_solver_model(source: Source, grids: list[Grid]) -> list[tuple[Grid, Area]]:
    areas = [(grid, source.package.area("solver_adj", grid.sheet)) for grid in grids if source.package]
    return [(source.grid(area.sheet or grid.sheet), area) for grid, area in areas if area]


def _under_caption(grids: list[Grid], pattern: re.Pattern[str]) -> list[tuple[Grid, Area]]:
    """On each sheet, the column under the first such caption that has no other word just below it."""
    found = []
    for grid in grids:
        for row, column in _matches(grid, pattern):
            below = grid.values(Area(row + 1, column, row + 2, column)).flat
            if not any(isinstance(cell, str) and cell[:1].isalpha() for cell in below):
                found.append((grid, Area(row + 1, column, MAX_ROWS, column)))
                break
    return found


def _at_address(grids: list[Grid], text: str) -> list[tuple[Grid, Area]]:
    """The sheets that have a number in these cells, or in the column with this letter."""
    area = Area.parse(f"{text}:{text}" if text.isalpha() else text)
    if area is None:
        return []
    return [(grid, area) for grid in grids if any(map(is_quantity, grid.cells[np.ix_(*grid.within(area))].flat))]


def _matches(grid: Grid, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    words = {cell for cell in set(grid.cells.flat) if isinstance(cell, str) and pattern.fullmatch(label_key(cell))}
    found = np.argwhere(np.frompyfunc(words.__contains__, 1, 1)(grid.cells).astype(bool)) if words else ()
    return [(int(grid.rows[row]), int(grid.columns[column])) for row, column in found]


def _named_area(source: Source, text: str) -> Area | None:
    return (source.package.area(text) if source.package else None) or Area.parse(text)


def _exactly(text: str) -> re.Pattern[str]:
    return re.compile(re.escape(label_key(text)))

"""Finding the data, λ, w0 and f on a sheet that a person laid out."""

import re
from dataclasses import replace

import numpy as np

from kcsxl.cells.kinds import is_number
from kcsxl.checking.claim import Claim, Figures, read_figures
from kcsxl.columns import label_key
from kcsxl.errors import InputError, quoted
from kcsxl.options import Selection
from kcsxl.reading.choice import choose_region
from kcsxl.reading.finder import Region, find_regions
from kcsxl.reading.grid import Grid
from kcsxl.reading.sources import Source
from kcsxl.reading.table import Table, type_table
from kcsxl.xlsx import scan
from kcsxl.xlsx.address import MAX_ROWS, Area

_LAMBDA = re.compile(r"(?:λ|lambdas?|α|alphas?) ?i?")
_F = re.compile(r"f(?: ?\(.{1,8}\))?|fx")
_W0 = re.compile(r"w ?0 ?[=:]?")


def read_handmade(source: Source, selection: Selection, lambdas: str | None, w0: str | None, f: str | None) -> Claim:
    grid, place = _find_lambdas(source, selection, lambdas)
    table, aligned = _find_table(source, grid, place, selection, f)
    labelled = ~np.isnan(table.target.values) if table.target else np.ones(len(table.rows), bool)

    def beside_the_data(sheet: Grid, column: int, required: bool) -> Figures | None:
        figures = read_figures(sheet, Area(int(table.rows[0]), column, int(table.rows[-1]), column), required)
        return figures and figures.take(table.rows[labelled] - table.rows[0])

    claimed = beside_the_data(grid, place.left, True) if aligned else read_figures(grid, place, True)
    assert claimed
    if len(claimed.values) != labelled.sum():
        raise InputError(
            f"{grid.where}, {place.plain} holds {len(claimed.values)} λ, but the data in {table.region.title} has "
            f"{labelled.sum()} rows. Name them with --lambdas and --range."
        )
    data = table.region.grid
    f_place = _locate(data, f, "--f") if f else _captioned(data, _F, int(table.rows[0]) - 1)
    shown = None
    if f_place:
        whole = f_place.bottom == MAX_ROWS
        shown = beside_the_data(data, f_place.left, False) if whole else read_figures(data, f_place, False)
    if shown and len(shown.values) != len(claimed.values):
        raise InputError(
            f"--f names {len(shown.values)} cells, but there are {len(claimed.values)} λ. Give one for each."
        )
    return Claim(table, claimed, _find_w0(source, grid, w0), shown)


def _find_lambdas(source: Source, selection: Selection, given: str | None) -> tuple[Grid, Area]:
    """The cells of λ, or a column from its first λ to the foot of the sheet."""
    if given and (area := _named_area(source, given)) and area.sheet:
        return source.grid(area.sheet), area
    grids = [source.grid(sheet) for sheet in ([selection.sheet] if selection.sheet else source.sheets)]
    found: list[tuple[Grid, Area]] = []
    if not given and source.package:
        saved = [(grid, source.package.area("solver_adj", grid.sheet)) for grid in grids]
        found = [(source.grid(area.sheet or grid.sheet), area) for grid, area in saved if area]
    if not found:
        pattern = re.compile(re.escape(label_key(given))) if given else _LAMBDA
        found = [(grid, area) for grid in grids if (area := _captioned(grid, pattern))]
    if not found and given and (area := Area.parse(given if not given.isalpha() else f"{given}:{given}")):
        found = [
            (grid, area)
            for grid in grids
            if any(map(is_number, grid.cells[np.ix_(*grid.within(area))].flat)) or grid.delimiter
        ]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"λ could be on {' or '.join(quoted(grid.sheet) for grid, _ in found)}. Choose with --sheet.")
    cause = f"has no column {quoted(given)}" if given else "has no saved Solver model and no column headed λ"
    raise InputError(f"{source.label} {cause}. Give --lambdas the header, letter or cells of λ.")


def _find_table(source: Source, grid: Grid, place: Area, selection: Selection, f: str | None) -> tuple[Table, bool]:
    """The data, and whether λ stands on its rows. People put the data left of λ and their workings right of it."""
    formulas = _formula_cells(source, grid)
    failure = None
    if place.width == 1 and not selection.range:
        bottom = place.bottom
        top = max(place.top - 1, 1) if bottom < MAX_ROWS or place.top > 1 else 1
        for right in (place.left, place.left + 1, int(grid.columns[-1])):
            rows, columns = grid.within(Area(top, 1, bottom, right))
            part = replace(
                grid,
                cells=grid.cells[np.ix_(rows, columns)],
                rows=grid.rows[rows],
                columns=grid.columns[columns],
                tables={},
                lengths=None,
            )
            regions = [
                region
                for region in find_regions(part)
                if len(region.rows) > 1 and region.area.left <= place.left <= region.area.right + 2
            ]
            for region in sorted(regions, key=lambda region: region.area.top)[:1]:
                try:
                    table = _typed(region, selection, formulas, place.left, f)
                except InputError as error:
                    failure = failure or error
                else:
                    moved = replace(
                        table.region,
                        grid=grid,
                        rows=rows[table.region.rows],
                        columns=columns[table.region.columns],
                        header=None,
                        skipped={},
                    )
                    return replace(table, region=moved), True
    try:
        region = choose_region(source, selection, [selection.target or "t", *selection.features])[0]
        aligned = region.grid is grid and place.width == 1 and place.top <= region.area.top + 1 <= place.bottom
        return _typed(region, selection, _formula_cells(source, region.grid), place.left if aligned else 0, f), aligned
    except InputError as error:
        raise failure or error from None


def _typed(
    region: Region, selection: Selection, formulas: set[tuple[int, int]], lambda_column: int, f: str | None
) -> Table:
    """Type the table without λ, f and the columns that are worked out by formulas."""
    grid, ignore, signs = region.grid, list(selection.ignore), []
    # Sums and captions under the data hold no row of it.
    constants = np.array(
        [[(grid.rows[row], grid.columns[column]) not in formulas for column in region.columns] for row in region.rows]
    )
    typed_in = (
        grid.filled[np.ix_(region.rows, region.columns)] & constants & (grid.columns[region.columns] != lambda_column)
    )
    counts = typed_in.sum(axis=1)
    short = np.flatnonzero(
        (counts < counts[0]) | (np.diff(grid.rows[region.rows], prepend=grid.rows[region.rows[0]]) > 1)
    )
    region = replace(region, rows=region.rows[: short[0]]) if len(short) and short[0] > 1 else region

    for position, (name, column) in enumerate(zip(region.names, region.columns, strict=True)):
        cells = {label_key(cell).lstrip("+") for cell in grid.cells[region.rows, column]}
        if (
            grid.columns[column] == lambda_column
            or _F.fullmatch(label_key(name))
            or label_key(name) == label_key(f or "\0")
        ):
            ignore.append(name)
        elif cells == {"1", "-1"}:
            signs.append(name)
        elif not constants[0, position] and typed_in.any() and name not in (*selection.features, selection.target):
            ignore.append(name)
    target = selection.target or next(
        (name for name in signs if label_key(name)[:1] == "t"), signs[-1] if signs else None
    )
    table = type_table(region, replace(selection, ignore=tuple(ignore), target=target), "classify")
    assert table.target
    labels = table.target.values
    if len(np.unique(labels[~np.isnan(labels)])) != 2:
        raise InputError(f"{grid.where}: {quoted(table.target.name)} does not hold two classes. Name t with --target.")

    # A sheet often has the label twice: in words, and as t.
    features = [
        c
        for c in table.features
        if selection.features or len(set(zip(c.values, labels, strict=True))) > 2 or len(labels) < 5
    ]
    return replace(table, features=features or table.features)


def _find_w0(source: Source, grid: Grid, given: str | None) -> Figures | None:
    if given:
        area = _named_area(source, given)
        if area is None or area.height * area.width > 1:
            raise InputError(f"--w0 is {quoted(given)}, but must be one cell, such as B20.")
        sheet = source.grid(area.sheet) if area.sheet else grid
        if sheet.values(area)[0, 0] == "":
            raise InputError(f"{sheet.where}, {area.plain} is empty. Give --w0 the cell that holds w0.")
        return read_figures(sheet, area, False)
    for row, column in _matches(grid, _W0):
        area = Area(row, column + 1, row, column + 1)
        if is_number(grid.values(area)[0, 0]):
            return read_figures(grid, area, False)
    return None


def _named_area(source: Source, text: str) -> Area | None:
    return (source.package.area(text) if source.package else None) or Area.parse(text)


def _locate(grid: Grid, text: str, option: str) -> Area:
    area = _captioned(grid, re.compile(re.escape(label_key(text)))) or Area.parse(
        f"{text}:{text}" if text.isalpha() else text
    )
    if area is None:
        raise InputError(f"{grid.where} has no column {quoted(text)}. Give {option} a header, a letter or cells.")
    return area


def _captioned(grid: Grid, pattern: re.Pattern[str], row: int | None = None) -> Area | None:
    """The column under the first caption that matches and has no other caption just below it."""
    for top, column in _matches(grid, pattern):
        below = grid.values(Area(top + 1, column, top + 2, column))[:, 0].tolist()
        if row in (None, top) and not any(isinstance(cell, str) and cell[:1].isalpha() for cell in below):
            return Area(top + 1, column, MAX_ROWS, column)
    return None


def _matches(grid: Grid, pattern: re.Pattern[str]) -> list[tuple[int, int]]:
    words = {cell for cell in set(grid.cells.flat) if isinstance(cell, str) and pattern.fullmatch(label_key(cell))}
    found = np.argwhere(np.frompyfunc(words.__contains__, 1, 1)(grid.cells).astype(bool)) if words else ()
    return [(int(grid.rows[row]), int(grid.columns[column])) for row, column in found]


def _formula_cells(source: Source, grid: Grid) -> set[tuple[int, int]]:
    sheet = source.package.sheet(grid.sheet or "") if source.package else None
    if not source.package or not sheet:
        return set()
    cells = scan.cells(scan.sheet_xml(source.package, sheet.part), scan.shared_strings(source.package))
    return {(cell.row, cell.column) for cell in cells if cell.formula is not None}

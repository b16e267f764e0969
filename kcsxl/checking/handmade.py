"""Reading a sheet that a person laid out: its data, told apart from its workings, and its solution."""

from dataclasses import dataclass, replace

import numpy as np

from kcsxl.cells.kinds import is_number
from kcsxl.checking.claim import Claim, Figures, column_area, read_figures
from kcsxl.checking.locate import F_CAPTION, locate_f, locate_lambdas, locate_objective, locate_w0
from kcsxl.columns import Mask, label_key
from kcsxl.errors import InputError
from kcsxl.messages import quoted
from kcsxl.options import Options
from kcsxl.tables.choice import choose_region
from kcsxl.tables.finder import Region, find_regions
from kcsxl.tables.grid import Grid
from kcsxl.tables.header import sort_of
from kcsxl.tables.sources import Source
from kcsxl.tables.table import Table
from kcsxl.tables.training import type_table
from kcsxl.xlsx import scan
from kcsxl.xlsx.address import MAX_ROWS, Area

FORMULAS = "formulas"
"""Why a column was left out of the table, if it was taken for workings."""


def read_handmade(source: Source, selection: Options, lambdas: str | None, w0: str | None, f: str | None) -> Claim:
    grid, place = locate_lambdas(source, selection.sheet, lambdas)
    table = _DataFinder(source, selection, grid, place, f).table()
    claimed = _for_each_row(table, grid, place, required=True)
    assert claimed
    data, inputs = table.region.grid, [column_area(table, column.name) for column in table.typed_columns]
    last_input = max(*(area.left for area in inputs), place.left if place.width == 1 and data is grid else 0)
    f_place = locate_f(data, int(table.rows[0]) - 1, f, last_input)
    shown = _for_each_row(table, data, f_place, required=False) if f_place else None
    intercept, objective = (
        read_figures(*cell, required=False) if cell else None
        for cell in (locate_w0(source, grid, w0, inputs), locate_objective(source, grid, inputs))
    )
    notes = []
    if not intercept:
        origin = "λ and f" if shown else "λ"
        notes.append(f"No value of w0 was found, so it was worked out from {origin}. To check yours, give --w0 CELL.")
    if not shown:
        notes.append("No values of f were found, so they were worked out from λ. To check yours, give --f COL.")
    return Claim(table, claimed, intercept, shown, objective, notes)


def _for_each_row(table: Table, grid: Grid, place: Area, required: bool) -> Figures | None:
    """The figures of the labelled rows: those beside them in a column, or all the cells of a range."""
    assert table.target
    rows = table.rows[~np.isnan(table.target.values)]
    if place.bottom == MAX_ROWS and place.top > rows[-1]:
        raise InputError(
            f"{grid.where}: the column from {place.row(0).plain} is not beside the data in {table.region.title}. "
            f"Give {'--lambdas' if required else '--f'} its cells."
        )
    if place.bottom == MAX_ROWS or (place.top, place.bottom, place.width) == (rows[0], rows[-1], 1):
        figures = read_figures(grid, Area(int(rows[0]), place.left, int(rows[-1]), place.left), required)
        return figures.take(rows - rows[0]) if figures else None
    if place.height * place.width != len(rows):
        raise InputError(
            f"{grid.where}, {place.plain} is {place.height * place.width} cells, but the data in {table.region.title} "
            f"has {len(rows)} labelled rows. Name the data with --range."
        )
    return read_figures(grid, place, required)


@dataclass
class _DataFinder:
    source: Source
    selection: Options
    grid: Grid
    lambdas: Area
    f_name: str | None

    def table(self) -> Table:
        """People put the data left of λ and their workings right of it, so look there first and then further."""
        failures, column = [], self.lambdas.left
        beside = self.lambdas.width == 1 and not self.selection.range
        for right in (column, column + 1, int(self.grid.columns[-1])) if beside else ():
            try:
                if region := self._beside_lambdas(right):
                    return self._typed(region)
            except InputError as error:
                failures.append(error)
        try:
            wanted = [self.selection.target or "t", *(self.selection.features or ())]
            return self._typed(choose_region(self.source, self.selection, wanted)[0])
        except InputError as error:
            raise (failures[0] if failures else error) from None

    def _beside_lambdas(self, right: int) -> Region | None:
        place = self.lambdas
        regions = find_regions(self.grid, Area(max(place.top - 1, 1), 1, place.bottom, right))
        near = [r for r in regions if len(r.rows) > 1 and r.area.left <= place.left <= r.area.right + 2]
        return min(near, key=lambda region: region.area.top, default=None)

    def _typed(self, region: Region) -> Table:
        """Type the table without λ, f and the columns that formulas work out, unless one of those is t."""
        selection, grid = self.selection, region.grid
        typed_in = self._typed_in(region)
        region = replace(region, rows=region.rows[: _data_height(region, typed_in)])
        ignore, signs, formulas = list(selection.ignore or ()), [], []
        for position, (name, column) in enumerate(zip(region.names, region.columns, strict=True)):
            if self._holds_lambdas(region)[position] or F_CAPTION.fullmatch(label_key(name)) or name == self.f_name:
                ignore.append(name)
            elif {label_key(cell).lstrip("+") for cell in grid.cells[region.rows, column]} == {"1", "-1"}:
                signs.append(name)
            elif (
                typed_in.any()
                and not typed_in[0, position]
                and name not in (*(selection.features or ()), selection.target)
            ):
                formulas.append(name)
        signs.sort(key=lambda name: label_key(name).startswith("t"))
        target = selection.target or (signs[-1] if signs else None)
        table = type_table(region, replace(selection, ignore=(*ignore, *formulas), target=target), "classify")
        worked_out = [name for name in formulas if name not in ignore and is_number(table.raw(name)[0])]
        table.left_out.update(dict.fromkeys(worked_out, FORMULAS))

        assert table.target
        labels = table.target.values
        if len(np.unique(labels[~np.isnan(labels)])) != 2:
            raise InputError(f"{grid.where}: {quoted(table.target.name)} is not two classes. Name t with --target.")
        if selection.features or len(labels) < 5:
            return table
        # A sheet often has the label twice: in words, and as t.
        features = [column for column in table.features if len(set(zip(column.values, labels, strict=True))) > 2]
        return replace(table, features=features or table.features)

    def _holds_lambdas(self, region: Region) -> Mask:
        here = region.grid is self.grid and self.lambdas.top <= region.area.bottom and self.lambdas.width == 1
        return (region.grid.columns[region.columns] == self.lambdas.left) & here

    def _typed_in(self, region: Region) -> Mask:
        """Which of the region's cells hold a constant other than λ."""
        grid, package, formulas = region.grid, self.source.package, set()
        if package and (sheet := package.sheet(grid.sheet or "")):
            cells = scan.cells(scan.sheet_xml(package, sheet.part), scan.shared_strings(package))
            formulas = {(cell.row, cell.column) for cell in cells if cell.formula is not None}
        rows, columns = grid.rows[region.rows].tolist(), grid.columns[region.columns].tolist()
        constant = np.array([[(row, column) not in formulas for column in columns] for row in rows])
        return grid.filled[np.ix_(region.rows, region.columns)] & constant & ~self._holds_lambdas(region)


def _data_height(region: Region, typed_in: Mask) -> int:
    """The data ends at the first row that is mostly unlike its first, or at all unlike it after a gap."""
    columns = typed_in[0]
    sorts = np.frompyfunc(sort_of, 1, 1)(region.grid.cells[np.ix_(region.rows, region.columns[columns])])
    alike = ((sorts == sorts[0]) & typed_in[:, columns]).sum(axis=1)
    after_gap = np.append(False, np.diff(region.grid.rows[region.rows]) > 1)
    ends = np.flatnonzero((2 * alike < columns.sum()) | (after_gap & (alike < columns.sum())))
    return int(ends[0]) if len(ends) else len(region.rows)

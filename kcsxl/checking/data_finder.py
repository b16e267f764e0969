"""Telling the data on a hand-made sheet from its workings."""

from dataclasses import dataclass, replace

import numpy as np

from kcsxl.checking.locate import F_CAPTION
from kcsxl.columns import Mask, label_key
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import cell_type, is_number
from kcsxl.reading.column_lookup import rejoin_split_names
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region, find_regions
from kcsxl.reading.sources.grid import Grid
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table
from kcsxl.reading.training_table import find_table, type_table
from kcsxl.xlsx import scan


@dataclass
class DataFinder:
    """The search for the training table on a sheet whose λ has been found."""

    source: Source
    options: Options
    grid: Grid
    lambdas: Area
    f_name: str | None

    def table(self) -> Table:
        """Return the training table.

        People put the data left of λ and their workings right of it, so the search starts on the left and then widens.
        """
        failures, column = [], self.lambdas.left
        beside = self.lambdas.width == 1 and not self.options.range
        for right in (column, column + 1, int(self.grid.columns[-1])) if beside else ():
            try:
                if region := self._beside_lambdas(right):
                    return self._as_table(region)
            except InputError as error:
                failures.append(error)
        try:
            return self._as_table(find_table(self.source, replace(self.options, target=self.options.target or "t")))
        except InputError as error:
            raise (failures[0] if failures else error) from None

    def _beside_lambdas(self, right: int) -> Region | None:
        """Return the topmost region that holds or adjoins λ, looking no further than the column `right`."""
        place = self.lambdas
        regions = find_regions(self.grid, Area(max(place.top - 1, 1), 1, place.bottom, right))
        near = [r for r in regions if len(r.rows) > 1 and r.area.left <= place.left <= r.area.right + 2]
        return min(near, key=lambda region: region.area.top, default=None)

    def _as_table(self, region: Region) -> Table:
        """Return the region as a table, without λ, f and the calculated columns, unless one of those is t."""
        options, grid = self.options, region.grid
        constants = self._constants(region)
        region = replace(region, rows=region.rows[: _data_height(region, constants)])
        ignore, signs, formulas = rejoin_split_names(region.names, options.ignore or ()), [], []
        named = (*rejoin_split_names(region.names, options.features or ()), options.target)
        for position, (name, column) in enumerate(zip(region.names, region.columns, strict=True)):
            holds_f = F_CAPTION.fullmatch(label_key(name)) or name == self.f_name
            if holds_f or self._holds_lambdas(region)[position]:
                ignore.append(name)
            elif {label_key(cell).lstrip("+") for cell in grid.cells[region.rows, column]} == {"1", "-1"}:
                signs.append(name)
            elif constants.any() and not constants[0, position] and name not in named:
                formulas.append(name)
        signs.sort(key=lambda name: label_key(name).startswith("t"))
        target = options.target or (signs[-1] if signs else None)
        table = type_table(region, replace(options, ignore=(*ignore, *formulas), target=target))
        worked_out = [name for name in formulas if name not in ignore and is_number(table.raw(name)[0])]
        table.left_out.update(dict.fromkeys(worked_out, Exclusion.FORMULAS))

        assert table.target
        labels = table.target.values
        if len(np.unique(labels[~np.isnan(labels)])) != 2:
            raise InputError(
                "{where}: {name!q} does not hold exactly two classes.",
                "Name t with {--target}.",
                where=grid.where,
                name=table.target.name,
            )
        if options.features or len(labels) < 5:
            return table
        # A sheet often has the label twice: in words, and as t.
        features = [column for column in table.features if len(set(zip(column.values, labels, strict=True))) > 2]
        return replace(table, features=features or table.features)

    def _holds_lambdas(self, region: Region) -> Mask:
        """Return which of the region's columns holds λ, as a mask."""
        here = region.grid is self.grid and self.lambdas.top <= region.area.bottom and self.lambdas.width == 1
        return (region.grid.columns[region.columns] == self.lambdas.left) & here

    def _constants(self, region: Region) -> Mask:
        """Return which of the region's cells hold a constant other than λ."""
        grid, package, formulas = region.grid, self.source.package, set()
        if package and (sheet := package.sheet(grid.sheet or "")):
            cells = scan.cells(scan.sheet_xml(package, sheet.part), scan.shared_strings(package))
            formulas = {(cell.row, cell.column) for cell in cells if cell.formula is not None}
        rows, columns = grid.rows[region.rows].tolist(), grid.columns[region.columns].tolist()
        constant = np.array([[(row, column) not in formulas for column in columns] for row in rows])
        return grid.filled[np.ix_(region.rows, region.columns)] & constant & ~self._holds_lambdas(region)


def _data_height(region: Region, constants: Mask) -> int:
    """Return the number of rows of data.

    The data ends at the first row that is mostly unlike its first row, or is at all unlike it after a gap.
    """
    columns = constants[0]
    sorts = np.frompyfunc(cell_type, 1, 1)(region.grid.cells[np.ix_(region.rows, region.columns[columns])])
    alike = ((sorts == sorts[0]) & constants[:, columns]).sum(axis=1)
    after_gap = np.append(False, np.diff(region.grid.rows[region.rows]) > 1)
    mostly_unlike, partly_unlike = 2 * alike < columns.sum(), alike < columns.sum()
    ends = np.flatnonzero(mostly_unlike | (after_gap & partly_unlike))
    return int(ends[0]) if len(ends) else len(region.rows)

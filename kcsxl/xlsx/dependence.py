"""Which cells of a workbook depend on certain others, through any chain of formulas, names, tables and pivots."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

from kcsxl.formula.address import Area
from kcsxl.formula.lexer import Reference, references
from kcsxl.xlsx import stored_formulas
from kcsxl.xlsx.package import Package, SheetEntry


class Dependants:
    """The cells of some sheets that depend on any reference for which `is_origin` holds."""

    def __init__(self, package: Package, sheets: Iterable[SheetEntry], is_origin: Callable[[Reference], bool]) -> None:
        self.package, self.is_origin = package, is_origin
        # The sorted rows of the dependants, by sheet and column.
        self.rows: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.names: set[str] = set()
        waiting: list[tuple[Area | str, list[Reference]]] = [
            (name.name.casefold(), list(references(name.text, name.sheet))) for name in package.names
        ]
        for sheet in sheets:
            found = [*stored_formulas.in_cells(package, sheet), *stored_formulas.pivots(package, sheet)]
            waiting += [(cells, list(references(text, sheet.name))) for cells, text in found]

        # A chain that runs down a sheet, or up it, is followed to its end in one pass.
        while len(rest := [entry for entry in waiting if not self._mark(*entry)]) < len(waiting):
            waiting = rest[::-1]

    def any_in(self, area: Area) -> bool:
        """Return whether any cell of the area is a dependant."""
        for column, rows in self.rows[(area.sheet or "").casefold()].items():
            first = bisect_left(rows, area.top)
            if area.left <= column <= area.right and first < len(rows) and rows[first] <= area.bottom:
                return True
        return False

    def _mark(self, holder: Area | str, uses: list[Reference]) -> bool:
        """Record some cells or a defined name as dependants if any of their `uses` is one. Return whether it is."""
        if not any(map(self._depends, uses)):
            return False
        if isinstance(holder, str):
            self.names.add(holder)
            return True
        for column in range(holder.left, holder.right + 1):
            for row in range(holder.top, holder.bottom + 1):
                insort(self.rows[(holder.sheet or "").casefold()][column], row)
        return True

    def _depends(self, reference: Reference) -> bool:
        if self.is_origin(reference) or reference.name in self.names:
            return True
        if table := self.package.tables.get(reference.name):
            area = stored_formulas.table_cells(table, reference)
            return self.is_origin(Reference(area.sheet, area)) or self.any_in(area)
        return bool(reference.area and self.any_in(replace(reference.area, sheet=reference.sheet)))

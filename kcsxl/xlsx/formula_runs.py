"""A workbook's formulas as runs, each filled down some rows, and the cells that they draw on.

A sheet of 100,000 rows has a handful of runs, so only a handful of formulas are ever taken apart.
"""

import html
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from kcsxl.formula.address import Area, column_number
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.stored_formulas import Reference, copied, references, table_cells

_FORMULA_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*>\s*<f\b([^>]*?)(?:/>|>([^<]*)</f>)')
_RELATIVE_ROW = re.compile(rb"""("[^"]*"|'[^']*'|\[[^\]]*\])|(?<![\w.])(\$?[A-Z]{1,3})(\d+)(?![\w.(!\[])""")
_SHARED = re.compile(rb'\bsi="(\d+)"')
_SPILLS = re.compile(rb'\bref="([\w:]+)"')


class Precedent(NamedTuple):
    """The cells behind one reference, as the first cell of a run has it and as the last does."""

    first: Area
    last: Area

    @property
    def swept(self) -> Area:
        return replace(
            self.first, top=min(self.first.top, self.last.top), bottom=max(self.first.bottom, self.last.bottom)
        )


@dataclass(eq=False)
class Run:
    sheet: str
    column: int
    top: int
    bottom: int
    shape: object
    """The same for all cells of a column that were filled down from one, even across a gap."""
    text: str
    origin: tuple[int, int]
    """The row and column of the cell that has this very text."""
    spills: bool = False
    """Whether one formula fills all the cells."""

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    def formula(self, row: int) -> str:
        if self.spills or self.origin == (row, self.column):
            return self.text
        return copied(self.text, row - self.origin[0], self.column - self.origin[1])


class Formulas:
    """Of a whole workbook. A sheet is scanned when its formulas are first asked for."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self._sheets: dict[str, SheetFormulas] = {}
        self._uses: dict[Run, list[Precedent]] = {}
        self._titles = {sheet.name.casefold(): sheet.name for sheet in package.sheets}
        self._names = {(name.name.casefold(), name.sheet): name for name in package.names}

    def sheet(self, title: str) -> "SheetFormulas":
        return self._sheets.setdefault(title, SheetFormulas(self, title))

    def uses(self, run: Run) -> list[Precedent]:
        if run not in self._uses:
            ends = [list(self._areas(run.formula(row), run.sheet, row)) for row in dict.fromkeys((run.top, run.bottom))]
            self._uses[run] = [Precedent(*pair) for pair in zip(ends[0], ends[-1], strict=False)]
        return self._uses[run]

    def sources(self, runs: Iterable[Run]) -> set[Area]:
        """Every range that these runs draw on, through any chain of formulas, names and Solver models."""
        seen, found = set(waiting := list(runs)), set[Area]()
        while waiting:
            areas = [use.swept for use in self.uses(waiting.pop())]
            areas += [objective for cells, objective in self._solved if any(map(cells.overlaps, areas))]
            for area in set(areas) - found:
                found.add(area)
                new = set(self.sheet(area.sheet or "").within(area)) - seen
                seen |= new
                waiting += new
        return found

    @cached_property
    def _solved(self) -> list[tuple[Area, Area]]:
        """Solver's variables look typed in, but follow from its objective."""
        models = []
        for title in self._titles.values():
            variables, objective = self._names.get(("solver_adj", title)), self.package.area("solver_opt", title)
            if variables and objective:
                models += [(cells, objective) for cells in self._areas(variables.text, title, 0)]
        return models

    def _areas(self, formula: str, sheet: str, row: int, names: frozenset[str] = frozenset()) -> Iterator[Area]:
        """`names` are those being followed, which a circular one would lead back to."""
        for reference in references(formula, sheet):
            if reference.external:
                continue
            if reference.area:
                if title := self._titles.get((reference.sheet or "").casefold()):
                    yield replace(reference.area, sheet=title)
            elif table := self.package.tables.get(reference.name):
                area, own_row = table_cells(table, reference), "#this row" in reference.columns.casefold()
                yield replace(area, top=row, bottom=row) if own_row or "@" in reference.columns else area
            elif reference.name not in names and (text := self._defined(reference, sheet)):
                yield from self._areas(text, sheet, row, names | {reference.name})

    def _defined(self, reference: Reference, sheet: str) -> str | None:
        name = self._names.get((reference.name, reference.sheet or sheet)) or self._names.get((reference.name, None))
        return name.text if name else None


@dataclass(eq=False)
class SheetFormulas:
    book: Formulas
    title: str

    @cached_property
    def columns(self) -> dict[int, list[Run]]:
        """Each column's runs, from the top."""
        package = self.book.package
        entry = package.sheet(self.title)
        return _runs(self.title, scan.sheet_xml(package, entry.part)) if entry and entry.part in package else {}

    def within(self, area: Area) -> Iterator[Run]:
        numbers = range(area.left, area.right + 1) if area.width < len(self.columns) else self.columns
        for runs in (self.columns.get(number, []) for number in numbers if area.left <= number <= area.right):
            for index in range(bisect_left(runs, area.top, key=lambda run: run.bottom), len(runs)):
                if runs[index].top > area.bottom:
                    break
                yield runs[index]


def _runs(sheet: str, xml: bytes) -> dict[int, list[Run]]:
    columns: dict[int, list[Run]] = defaultdict(list)
    shared: dict[bytes, tuple[bytes, bytes, tuple[int, int]]] = {}
    for name, number, settings, text in _FORMULA_CELL.findall(xml) if b"</f>" in xml else ():
        row, column = int(number), column_number(name.decode())
        found = (_shape(text, row), text, (row, column))
        if group := _SHARED.search(settings):
            found = shared.setdefault(group[1], found)
        shape, text, origin = found
        runs, cells = columns[column], _SPILLS.search(settings) if b'"array"' in settings else None
        if cells and (area := Area.parse(cells[1].decode())) and area.height * area.width > 1:
            for filled in range(area.left, area.right + 1):
                columns[filled].append(Run(sheet, filled, row, area.bottom, origin, _decoded(text), origin, True))
        elif runs and runs[-1].bottom == row - 1 and runs[-1].shape == (shape, origin[1]):
            runs[-1].bottom = row
        elif text:
            runs.append(Run(sheet, column, row, row, (shape, origin[1]), _decoded(text), origin))
    return {column: runs for column, runs in columns.items() if runs}


def _shape(text: bytes, row: int) -> bytes:
    return _RELATIVE_ROW.sub(lambda found: found[1] or b"%s[%d]" % (found[2], int(found[3]) - row), text)


def _decoded(text: bytes) -> str:
    return html.unescape(text.decode(errors="replace"))

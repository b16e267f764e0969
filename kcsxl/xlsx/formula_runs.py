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
from kcsxl.formula.lexer import FormulaPattern, Reference, copied, references, tokens
from kcsxl.xlsx import scan
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.stored_formulas import table_cells

_FORMULA_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*>\s*<f\b([^>]*?)(?:/>|>([^<]*)</f>)')
_SHARED = re.compile(rb'\bsi="(\d+)"')
_SPILLS = re.compile(rb'\bref="([\w:]+)"')


class Precedent(NamedTuple):
    """The cells behind one reference, as seen from the first cell of a run and from its last."""

    first: Area
    last: Area

    @property
    def swept(self) -> Area:
        """All the cells that the reference passes over, from the top of the run to its bottom."""
        return replace(
            self.first, top=min(self.first.top, self.last.top), bottom=max(self.first.bottom, self.last.bottom)
        )


@dataclass(eq=False)
class Run:
    """Adjacent cells of one column that hold the same formula, filled down."""

    sheet: str
    column: int
    top: int
    bottom: int
    shape: object
    """A key that is equal for all the runs of a column that were filled down from one cell, even across a gap."""
    text: str
    origin: tuple[int, int]
    """The row and column of the cell that has this very text."""
    spills: bool = False
    """Whether one formula fills all the cells."""

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def is_link(self) -> bool:
        """Whether the formula only fetches one cell of a sheet that it names, as =Data!B2 does."""
        match list(tokens(self.text.removeprefix("+"))):
            case [("cells", cells, prefix)]:
                return bool(prefix) and ":" not in cells
        return False

    @property
    def is_counter(self) -> bool:
        """Whether the formula only adds a number to a cell in a relative row, or takes one off, as =A2+1 does."""
        match list(tokens(self.text)):
            case [("cells", cells, ""), ("symbol", "+" | "-", _), ("number", _, _)]:
                return ":" not in cells and "$" not in cells[1:]
        return False

    def formula(self, row: int) -> str:
        """Return the formula that the run has in `row`."""
        if self.spills or self.origin == (row, self.column):
            return self.text
        return copied(self.text, row - self.origin[0], self.column - self.origin[1])


class Formulas:
    """The formulas of a whole workbook. A sheet is scanned when its formulas are first asked for."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self._sheets: dict[str, SheetFormulas] = {}
        self._uses: dict[Run, list[Precedent]] = {}
        self._titles = {sheet.name.casefold(): sheet.name for sheet in package.sheets}
        self._names = {(name.name.casefold(), name.sheet): name for name in package.names}

    def sheet(self, title: str) -> "SheetFormulas":
        return self._sheets.setdefault(title, SheetFormulas(self, title))

    def uses(self, run: Run) -> list[Precedent]:
        """Return the cells that a run refers to, directly or through names and tables."""
        if run not in self._uses:
            ends = [list(self._areas(run.formula(row), run.sheet, row)) for row in dict.fromkeys((run.top, run.bottom))]
            self._uses[run] = [Precedent(*pair) for pair in zip(ends[0], ends[-1], strict=False)]
        return self._uses[run]

    def sources(self, runs: Iterable[Run]) -> set[Area]:
        """Return every range that these runs draw on, through any chain of formulas, names and Solver models."""
        seen, found = set(waiting := list(runs)), set[Area]()
        while waiting:
            areas = [use.swept for use in self.uses(waiting.pop())]
            areas += [objective for cells, objective in self._solver_models if any(map(cells.overlaps, areas))]
            for area in set(areas) - found:
                found.add(area)
                new = set(self.sheet(area.sheet or "").within(area)) - seen
                seen |= new
                waiting += new
        return found

    @cached_property
    def _solver_models(self) -> list[tuple[Area, Area]]:
        """The variable cells and the objective of each saved Solver model.

        The variables look as if they were typed in, but they follow from the objective.
        """
        models = []
        for title in self._titles.values():
            variables, objective = self._names.get(("solver_adj", title)), self.package.area("solver_opt", title)
            if variables and objective:
                models += [(cells, objective) for cells in self._areas(variables.text, title, 0)]
        return models

    def _areas(self, formula: str, sheet: str, row: int, names: frozenset[str] = frozenset()) -> Iterator[Area]:
        """Yield the cells of this workbook that a formula in `row` of `sheet` refers to.

        `names` are the defined names that are being followed, which a circular one would lead back to.
        """
        for reference in references(formula, sheet):
            if reference.external:
                continue
            if reference.area:
                if title := self._titles.get((reference.sheet or "").casefold()):
                    yield replace(reference.area, sheet=title)
            elif table := self.package.tables.get(reference.name):
                area = table_cells(table, reference)
                own_row_only = "#this row" in reference.columns.casefold() or "@" in reference.columns
                yield replace(area, top=row, bottom=row) if own_row_only else area
            elif reference.name not in names and (text := self._definition(reference, sheet)):
                yield from self._areas(text, sheet, row, names | {reference.name})

    def _definition(self, reference: Reference, sheet: str) -> str | None:
        """Return the formula of a defined name. A name that is scoped to the sheet hides the workbook's."""
        name = self._names.get((reference.name, reference.sheet or sheet)) or self._names.get((reference.name, None))
        return name.text if name else None


@dataclass(eq=False)
class SheetFormulas:
    """The formulas of one sheet."""

    book: Formulas
    title: str

    @cached_property
    def columns(self) -> dict[int, list[Run]]:
        """Each column's runs, from the top."""
        package = self.book.package
        entry = package.sheet(self.title)
        return _runs(self.title, scan.sheet_xml(package, entry.part)) if entry and entry.part in package else {}

    def within(self, area: Area) -> Iterator[Run]:
        """Yield the runs that have a cell in the area."""
        numbers = range(area.left, area.right + 1) if area.width < len(self.columns) else self.columns
        for runs in (self.columns.get(number, []) for number in numbers if area.left <= number <= area.right):
            for index in range(bisect_left(runs, area.top, key=lambda run: run.bottom), len(runs)):
                if runs[index].top > area.bottom:
                    break
                yield runs[index]


def _runs(sheet: str, xml: bytes) -> dict[int, list[Run]]:
    """Return the runs of each column that has any."""
    columns: dict[int, list[Run]] = defaultdict(list)
    shared: dict[bytes, tuple[FormulaPattern, str, tuple[int, int]]] = {}
    latest_shapes: dict[int, FormulaPattern] = {}
    for name, number, settings, stored in _FORMULA_CELL.findall(xml) if b"</f>" in xml else ():
        row, column = int(number), column_number(name.decode())
        group = _SHARED.search(settings)
        if group and group[1] in shared:
            shape, text, origin = shared[group[1]]
        else:
            text, origin, above = _decoded(stored), (row, column), latest_shapes.get(column)
            # Most formulas are the one above, filled down. Checking that is much faster than lexing them.
            shape = latest_shapes[column] = (
                above if above and above.formula(row) == text else FormulaPattern.of(text, row)
            )
            if group:
                shared[group[1]] = shape, text, origin

        runs, cells = columns[column], _SPILLS.search(settings) if b'"array"' in settings else None
        if cells and (area := Area.parse(cells[1].decode())) and area.height * area.width > 1:
            for filled in range(area.left, area.right + 1):
                columns[filled].append(Run(sheet, filled, row, area.bottom, origin, text, origin, spills=True))
        elif runs and runs[-1].bottom == row - 1 and runs[-1].shape == (shape, origin[1]):
            runs[-1].bottom = row
        elif text:
            runs.append(Run(sheet, column, row, row, (shape, origin[1]), text, origin))
    return {column: runs for column, runs in columns.items() if runs}


def _decoded(text: bytes) -> str:
    return html.unescape(text.decode(errors="replace"))

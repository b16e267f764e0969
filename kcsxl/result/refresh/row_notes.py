"""What a user typed beside the rows of Results: reading it, and finding its places on the next Results sheet."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from kcsxl.columns import label_text
from kcsxl.formula.address import MAX_ROWS, Area, address, letters
from kcsxl.formula.lexer import Token, moved, references, tokens
from kcsxl.messages import Message, _
from kcsxl.reading.table import Table
from kcsxl.result.names import HEADER
from kcsxl.result.refresh.entered_cases import CarriedFormula, entry_in
from kcsxl.result.refresh.matching import cell_keys, match_rows
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.result.refresh.shown_rows import ShownRows
from kcsxl.xlsx import scan, stored_formulas
from kcsxl.xlsx.blocks import UserFormula

_WIDEST_GAP = 50


class Note(NamedTuple):
    row: int
    column: int
    entry: Any
    dated: bool


@dataclass
class RowNotes:
    """The cells in the columns that the user added to Results, and the new place of each row that they were in."""

    shown: ShownRows | None = None
    notes: list[Note] = field(default_factory=list)
    rows: dict[int, int | None] = field(default_factory=dict)
    """The new sheet's row for each old one that showed a row of the table, or None if that row is gone."""
    count: int = 0
    """The number of rows in the new table."""
    day_shift: int = 0
    carried: list[CarriedFormula] = field(default_factory=list)
    """After `placed`, the formulas. Their references to this sheet are widened to whole columns."""

    @staticmethod
    def read(last: PreviousResult, table: Table) -> "RowNotes":
        """Return the notes on the `last` result, with their rows found in the new `table`."""
        if not (shown := last.shown_rows) or not (notes := list(_notes_on(last, shown))):
            return RowNotes()
        typed = {column.name: column for column in table.typed_columns}
        old = shown.keys([name for name in last.record.columns if name in table.region.names])
        new = {name: cell_keys(typed[name].cells() if name in typed else table.raw(name)) for name in old}
        noted = {note.row for note in notes}
        wanted = [index for index, row in enumerate(shown.sheet_rows) if row in noted]
        found = match_rows(old, new, table.identifiers, wanted)
        rows = {row: HEADER + 1 + found[at] if at in found else None for at, row in enumerate(shown.sheet_rows)}
        return RowNotes(shown, notes, rows, len(table.rows), last.package.day_shift)

    @property
    def lost(self) -> list[Note]:
        """The notes whose rows are gone. A formula without its row says nothing."""
        return [n for n in self.notes if self.rows.get(n.row, 0) is None and not isinstance(n.entry, UserFormula)]

    def report(self) -> list[Message]:
        """Return the message that quotes the `lost` notes, if there are any."""
        if not self.shown or not self.lost:
            return []
        numbers = dict(zip(self.shown.sheet_rows, self.shown.table_rows, strict=True))
        listed = [_("{note!q} (row {row})", note=label_text(n.entry), row=numbers[n.row]) for n in self.lost]
        return [
            Message(
                "These notes on Results have no row any more, and stay in the previous version: {notes:5}.",
                notes=listed,
            )
        ]

    def own_columns(self, free: int) -> list[int]:
        """Return the new places of the user's columns, from the first `free` one. A column stays put if it can."""
        places = []
        for old in sorted({note.column for note in self.notes}):
            places.append(old if free <= old < free + _WIDEST_GAP else free)
            free = places[-1] + 1
        return places

    def placed(self, headers: Sequence[str], day_shift: int) -> list[Note]:
        """Return the notes as they go on a sheet that has kcsxl's `headers`."""
        if not (shown := self.shown):
            return []
        own = zip(sorted({note.column for note in self.notes}), self.own_columns(len(headers) + 1), strict=True)
        columns = _same_headers(shown.ours, headers) | dict(own)
        placed, last = [], max(self.rows, default=shown.header)

        def new_row(row: int) -> int | None:
            if row <= shown.header:
                return max(row + HEADER - shown.header, 1)
            return self.rows[row] if row in self.rows else HEADER + self.count + (row - last if row > last else row)

        for note in self.notes:
            if row := new_row(note.row):
                entry = note.entry
                if isinstance(entry, UserFormula):
                    entry = replace(entry, text=self._followed(entry.text, note, columns, new_row, last))
                elif note.dated and isinstance(entry, float):
                    entry += self.day_shift - day_shift
                placed.append(Note(row, columns[note.column], entry, note.dated))
        return placed

    def _followed(
        self, formula: str, note: Note, columns: Mapping[int, int], new_row: Callable[[int], int | None], last: int
    ) -> str:
        """Return a formula with each cell of this sheet followed to its new place. A whole column stays whole."""
        assert self.shown
        sheet, first, pieces = self.shown.grid.sheet or "", self.shown.header + 1, list[tuple[str, str, str]]()

        def column(number: int) -> int:
            return columns.get(number, number)

        def end_of_range(row: int) -> int:
            ends = {first: HEADER + 1, last: HEADER + self.count}
            return ends.get(row) or (row == note.row and new_row(row)) or row

        for token in tokens(formula):
            text = token.prefix + token.text
            if not (area := _area_on(sheet, token)):
                pieces.append((text, text, text))
                continue
            row = new_row(area.top) if area.height == 1 else MAX_ROWS
            follow = end_of_range if area.height > 1 else dict.fromkeys([area.top], row or 0).__getitem__
            before = f"{letters(area.left)}:{letters(area.right)}"
            after = f"{letters(column(area.left))}:{letters(column(area.right))}"
            pieces.append((moved(text, sheet, column, follow) if row else "#REF!", before, after))
        followed, before, after = map("".join, zip(*pieces, strict=True))
        self.carried.append(CarriedFormula(address(note.row, note.column), before, after))
        return followed


def _notes_on(last: PreviousResult, shown: ShownRows) -> Iterator[Note]:
    grid, sheet = shown.grid, last.package.sheet(last.titles["results"])
    assert sheet
    own, below = set(shown.own_columns), grid.rows > shown.header
    offered = [at for at in own if grid.values(Area(shown.header, at, shown.header, at))[0, 0] == _("Your note")]
    if not own or (own == {*offered} and not grid.filled[below][:, grid.columns.searchsorted(offered)].any()):
        return  # scanning a long sheet is slow
    cells = scan.cells(scan.sheet_xml(last.package, sheet.part), scan.shared_strings(last.package))
    for cell in stored_formulas.expand_shared(cell for cell in cells if cell.column in own):
        row, column = grid.rows.searchsorted(cell.row), grid.columns.searchsorted(cell.column)
        is_dated = bool(row < len(grid.rows)) and hasattr(grid.cells[row, column], "year")
        if (entry := entry_in(cell)) not in (None, ""):
            yield Note(cell.row, cell.column, entry, is_dated)


def _same_headers(old: Mapping[int, str], headers: Sequence[str]) -> dict[int, int]:
    """Return the new number of each of kcsxl's columns that is still there."""
    free, columns = dict(enumerate(headers, 1)), {}
    for number, name in old.items():
        same = [at for at in (number, *free) if free.get(at) == name]
        if same:
            columns[number] = same[0]
            del free[same[0]]
    return columns


def _area_on(sheet: str, token: Token) -> Area | None:
    """Return the cells that a token refers to, if they are on this sheet."""
    for reference in references(token.prefix + token.text, sheet) if token.kind == "cells" else ():
        if not reference.external and (reference.sheet or "").casefold() == sheet.casefold():
            return reference.area
    return None

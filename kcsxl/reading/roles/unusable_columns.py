"""Evidence that a column has nothing to learn from: identifiers, notes, constants and empty columns."""

from collections.abc import Iterator

import numpy as np

from kcsxl.columns import Column, label_key
from kcsxl.reading.cells.codes import is_headed_as_codes
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.kinds import WORD, cell_type, is_missing
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles.members import holds_whole_numbers, known_values
from kcsxl.reading.vocabulary import is_headed, pattern

MAX_CATEGORIES = 1000
_FEWEST_ROW_NUMBERS = 8


def margin_notes(cells: list[ColumnCells], headed: list[bool]) -> Iterator[int]:
    """Yield the mostly empty columns that have no header, or stand at the right edge with remarks and their figures."""
    for index, column in enumerate(cells):
        if any(headed) and not headed[index] and 2 * column.values.count("") > len(column.values):
            yield index
    edge: list[tuple[int, set[int]]] = []
    for index in reversed(range(len(cells))):
        values = cells[index].values
        if 3 * values.count("") < 2 * len(values):
            break
        edge.insert(0, (index, {row for row, cell in enumerate(values) if cell != ""}))
    captioned: set[int] = set()
    for index, rows in edge:
        entries = [cells[index].values[row] for row in rows]
        remarks = len(set(entries)) == len(entries) > 1 and all(cell_type(cell) == WORD for cell in entries)
        if remarks or (rows and rows <= captioned):
            yield index
        captioned |= rows if remarks else set()


def exclusion_as_text(cells: ColumnCells) -> Exclusion | None:
    """Return why a column that is not all numbers is ruled out. Its header and its cells must both say so."""
    as_notes, as_identifier = is_headed(cells.name, "remarks", "description"), is_headed(cells.name, "identifier")
    if not (as_notes or as_identifier):
        return None
    distinct = {cell for cell in set(cells.values) if not is_missing(cell)}
    hardly_repeats = 2 * len(distinct) > len(cells.values)
    if as_notes and (hardly_repeats or 2 * sum(cell in distinct for cell in cells.values) <= len(cells.values)):
        return Exclusion.NOTES if any(cell_type(cell) == WORD for cell in distinct) else None
    return Exclusion.IDENTIFIER if as_identifier and hardly_repeats else None


def exclusion_by_values(column: Column) -> Exclusion | None:
    """Return why a column's values leave nothing to learn from, or None."""
    known = known_values(column)
    if not len(known):
        return Exclusion.EMPTY
    if known.min() == known.max() and (len(known) == len(column.values) or column.kind != "category"):
        return Exclusion.CONSTANT
    if column.kind != "category":
        return None
    distinct = len(column.levels)
    if _hardly_repeat(distinct, len(known)) and (distinct > 10 or len(known) == len(column.values)):
        return Exclusion.IDENTIFIER
    if distinct in (2, 3) and all(pattern("values", "split").fullmatch(label_key(level)) for level in column.levels):
        return Exclusion.SPLIT
    return Exclusion.FREE_TEXT if distinct > MAX_CATEGORIES else None


def is_enumeration(column: Column) -> bool:
    """Return whether the values are whole numbers that never repeat and have few gaps, as no measurement's do."""
    known = known_values(column)
    is_dense = holds_whole_numbers(column) and len(known) > 3 and np.ptp(known) < 2 * len(known)
    return bool(is_dense) and len(np.unique(known)) == len(known)


def counts_rows(column: Column) -> bool:
    """Return whether an enumeration starts and ends where the numbers of the rows would."""
    known = known_values(column)
    return len(known) >= _FEWEST_ROW_NUMBERS and known.min() in (0, 1, 2) and bool(np.ptp(known) < len(column.values))


def may_be_an_identifier(column: Column) -> bool:
    """Return whether the column is whole numbers that seldom repeat, under a header such as ID or Postcode."""
    if not holds_whole_numbers(column):
        return False
    distinct, count = len(np.unique(known_values(column))), len(known_values(column))
    if is_headed_as_codes(column):
        return _hardly_repeat(distinct, count)
    return is_headed(column.name, "identifier") and distinct > 0.9 * count


def looks_like_an_identifier(column: Column) -> bool:
    """Return whether the header and the values agree on that. Serial numbers are of one length, unlike measurements."""
    digits = np.floor(np.log10(np.abs(known_values(column)).clip(1)))
    is_serial = is_enumeration(column) or not np.ptp(digits)
    return is_headed_as_codes(column) or (is_headed(column.name, "identifier") and is_serial)


def _hardly_repeat(distinct: int, count: int) -> bool:
    return distinct == count > 3 or (distinct > 10 and 2 * distinct > count)

"""Turning a column of cells into a typed `Column`. Every cell counts, and none is passed over in silence."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from kcsxl.columns import Column, ColumnKind, label_key, label_text
from kcsxl.errors import InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.categories import category_column
from kcsxl.reading.cells.column_cells import BadCellsError, ColumnCells, combined_error, count_cells
from kcsxl.reading.cells.column_numbers import plain_numbers, read_numbers, refuse_huge, refuse_mixed_percentages
from kcsxl.reading.cells.number_or_category import are_categories
from kcsxl.reading.cells.numbers import numeric_codes


def typed_column(
    cells: ColumnCells, kind: ColumnKind | None = None, *, no_categories: bool = False, is_target: bool = False
) -> Column:
    """Return the column as `kind` or, without one, as the kind that its cells show.

    With `no_categories`, the cells choose only between numbers and dates. In a target, a gap is never a category.
    """
    errors: list[InputError] = []
    while True:
        try:
            column = _typed_or_first_error(cells, kind, no_categories, is_target)
            break
        except BadCellsError as error:
            # The bad cells are blanked, so that one run also reports the cells that are bad in other ways.
            errors.append(error)
            rest = ["" if _is_among(cell, error.bad_values) else cell for cell in cells.as_list()]
            cells = replace(cells.scratch_copy(), values=rest)
        except UnclearError as error:
            errors.append(error)
            break
    if errors:
        raise combined_error(errors)
    return column


def _is_among(cell: Any, bad_values: Collection[Any]) -> bool:
    """Return whether a cell was refused. Among other types, a logical value is refused as its text."""
    return cell in bad_values or (isinstance(cell, bool) and label_text(cell) in bad_values)


def _typed_or_first_error(cells: ColumnCells, kind: ColumnKind | None, no_categories: bool, is_target: bool) -> Column:
    def retyped(values: list[Any]) -> Column:
        return _typed_or_first_error(replace(cells, values=values), kind, no_categories, is_target)

    if kind != "category" and (plain := plain_numbers(cells)) is not None:
        return _without_missing_codes(cells, Column(cells.name, kind or "number", plain), Counter())
    if isinstance(cells.values, np.ndarray):
        return retyped(cells.as_list())
    types = set(map(type, cells.values))
    if bool in types and len(types) > 1:
        # True == 1 in Python, so the two would share a dictionary key.
        return retyped([label_text(cell) if isinstance(cell, bool) else cell for cell in cells.values])
    counts = Counter(cells.values)
    if ditto_marks := set(filter(kinds.is_ditto, counts)):
        return retyped(_with_dittos_filled(cells, ditto_marks))
    return _typed_by_distinct_values(cells, counts, kind, no_categories, is_target)


def _typed_by_distinct_values(
    cells: ColumnCells, counts: Counter[Any], kind: ColumnKind | None, no_categories: bool, is_target: bool
) -> Column:
    """Return the typed column, reading each different value only once."""
    codes = set(map(label_key, cells.missing_codes))
    coded = {cell for cell in counts if label_key(kinds.category_text(cell)) in codes} if codes else set()
    if error_cells := {cell for cell in counts if kinds.is_error_cell(cell) and cell not in coded}:
        _refuse_error_cells(cells, error_cells)
    present = [cell for cell in counts if not kinds.is_missing(cell) and cell not in coded]

    def count(values: Collection[Any]) -> int:
        return sum(counts[cell] for cell in values)

    def as_categories() -> Column:
        _note_missing_codes(cells, _counts_by_text(counts, coded))
        return category_column(cells, counts, present, coded, is_target)

    if kind == "category":
        return as_categories()
    must_be_numeric = bool(kind or no_categories)
    numbers = read_numbers(cells, counts, present, must_be_numeric)
    words = [cell for cell in present if cell not in numbers.values and not kinds.stands_for_no_number(cell)]
    if not must_be_numeric and are_categories(counts, numbers.values, words, len(present)):
        if count(numbers.values) > count(words):
            cells.note(
                Message("{name!q} was read as categories, because it has {word!q} among its numbers.", word=words[0])
            )
        return as_categories()

    mostly_dates = 2 * count(numbers.dates) > count(numbers.values)
    kind = kind or ("date" if mostly_dates else "number")
    if words and not numbers.values and not cells.trained:
        cause = Message("Column {name!q} holds no numbers or dates, but words such as {found!q}.")
        cells.refuse(words, cause, Message("Take it out of {--numbers}."))
    _refuse_other_kinds(cells, kind, words, numbers.dates)
    refuse_huge(cells, numbers.values)
    refuse_mixed_percentages(cells, counts, numbers.values)
    values = np.array([numbers.values.get(cell, math.nan) for cell in cells.values], float)
    column = Column(cells.name, kind, values, unit=numbers.unit, reading=numbers.reading)
    return _without_missing_codes(cells, column, _counts_by_text(counts, coded))


def _with_dittos_filled(cells: ColumnCells, marks: set[Any]) -> list[Any]:
    """Return the values, with each ditto mark replaced by the value above it."""
    if cells.values[0] in marks:
        place, found = cells.place([0]), cells.values[0]
        raise InputError(
            '{place}: {found!q} means "as above", but no value is above it.', cells.remedy, place=place, found=found
        )
    values = list(cells.values)
    rows = [row for row, cell in enumerate(values) if cell in marks]
    for row in rows:
        values[row] = values[row - 1]
    mark, count = cells.values[rows[0]], count_cells(len(rows))
    cells.note(Message("In {name!q}, {mark!q} was read as the value above ({cells}).", mark=mark, cells=count))
    return values


def _without_missing_codes(cells: ColumnCells, column: Column, found_as_text: Counter[str]) -> Column:
    """Return the column with NaN for each number that is a code for a missing value.

    `found_as_text` counts the codes that were recognised by their text, so that one note covers both.
    """
    if not cells.missing_codes:
        return column
    coded = np.isin(column.values, numeric_codes(cells.missing_codes))
    _note_missing_codes(cells, found_as_text + Counter(map(label_text, column.values[coded].tolist())))
    reading = column.reading._replace(missing=cells.missing_codes)
    return replace(column, values=np.where(coded, math.nan, column.values), reading=reading)


def _note_missing_codes(cells: ColumnCells, found: Counter[str]) -> None:
    if found:
        count = count_cells(found.total())
        cells.note(Message("In {name!q}, {codes!q} counted as missing ({cells}).", codes=sorted(found), cells=count))


def _counts_by_text(counts: Counter[Any], values: Collection[Any]) -> Counter[str]:
    return sum((Counter({kinds.category_text(cell): counts[cell]}) for cell in values), Counter())


def _refuse_other_kinds(cells: ColumnCells, kind: ColumnKind, words: list[Any], dates: list[Any]) -> None:
    """Refuse words among numbers or dates, and dates among numbers."""
    if kind == "number" and (strays := words or dates):
        cause = Message("{found!q} is not a number, but the rest of column {name!q} is.")
        cells.refuse(strays, cause, cells.remedy, *_missing_code_remedy(strays))
    if words:
        cause = Message("{found!q} is not a date, but the rest of column {name!q} is.")
        cells.refuse(words, cause, cells.remedy, *_missing_code_remedy(words))


def _missing_code_remedy(strays: list[Any]) -> list[Message]:
    """Return the advice to give --missing, if every stray cell is a placeholder such as n.d."""
    if not all(map(kinds.is_placeholder, strays)):
        return []
    return [Message("Or, if it means a missing value, give {--missing:{word}}.", word=strays[0])]


def _refuse_error_cells(cells: ColumnCells, error_cells: set[Any]) -> NoReturn:
    if error_values := error_cells - {kinds.UNCALCULATED}:
        cells.refuse(error_values, Message("{found!q} is an error value in column {name!q}."))
    remedy = Message("Open the file in Excel or LibreOffice and save it, so that its formulas are calculated.")
    cells.refuse(
        error_cells, Message("a formula in column {name!q} has not been calculated, so it has no stored value."), remedy
    )

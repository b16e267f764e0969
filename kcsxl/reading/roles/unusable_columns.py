"""Finding the columns that have nothing to learn from: identifiers, notes, constants and empty columns."""

import re
from functools import partial
from typing import Any

import numpy as np

from kcsxl.columns import Column, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.kinds import WORD, cell_type, is_missing, is_number_or_date
from kcsxl.reading.cells.typed_columns import type_each, typed_feature
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles.named_roles import Roles

MAX_CATEGORIES = 1000

_IDENTIFIER = re.compile(
    r"(?:.*[ .-])?(?:id|no\.?|nr\.?|number|serial|key|index|idx)|.*(?:#|番号|連番|通番|[^a-z ](?:id|no\.?))"
    r"|row|row ?names|unnamed: ?0|行"
)
_MEASURE = re.compile(r".+[ .-](?:number|index)")
_NUMBERED = re.compile(
    r"\b(?:id|row|record|serial|part|item|order|invoice|account|customer|patient|employee|student|member|sample|case"
    r"|lot|batch|run|test|ticket|policy|phone|reference|code)[ .-](?:number|index)"
)
_NOTES = re.compile(r"(?:comment|note|remark|memo|description|bemerkung)(?:s|en)?|備考|メモ|コメント|摘要|注記?")


def usable_columns(
    roles: Roles, cells: list[ColumnCells], headed: list[bool], seeking_target: bool, errors: dict[int, InputError]
) -> dict[int, Column]:
    """Return the columns in `roles.rest` that could be learned from or predicted.

    The others are added to `roles.left_out` or, if they have bad cells, to `errors`.
    """
    seeking_features, rest = not roles.options.features, [index for index in roles.rest if index not in roles.left_out]
    to_spare = len(rest) > [seeking_target, seeking_features].count(True)
    for index in rest:
        column = cells[index]
        marginal = any(headed) and not headed[index] and 2 * column.values.count("") > len(column.values)
        if column.overrides.as_categories is None and (
            reason := Exclusion.NOTES if marginal else _exclusion_by_header(column)
        ):
            roles.left_out[index] = reason
    if not (seeking_target or seeking_features):
        return {}
    _exclude_margin_notes(roles, cells)
    jobs = {index: partial(typed_feature, cells[index]) for index in rest if index not in roles.left_out}
    # Beside named features, a column with bad cells is merely not the target.
    columns = type_each(jobs, errors if seeking_features else {})
    for index, typed in columns.items():
        reason = _exclusion_by_values(typed, first=index == rest[0] and to_spare)
        if reason in (Exclusion.EMPTY, Exclusion.CONSTANT) or (reason and cells[index].overrides.as_categories is None):
            roles.left_out[index] = reason
    return {index: column for index, column in columns.items() if index not in roles.left_out}


def _exclude_margin_notes(roles: Roles, cells: list[ColumnCells]) -> None:
    """Leave out the columns at the right edge that hold a few unrepeated remarks, or the figures beside them."""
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
        if (
            (remarks or (rows and rows <= captioned))
            and index in roles.rest
            and cells[index].overrides.as_categories is None
        ):
            roles.left_out.setdefault(index, Exclusion.NOTES)
        captioned |= rows if remarks else set()


def _exclusion_by_header(cells: ColumnCells) -> Exclusion | None:
    """Return why a column's header and a glance at its cells rule it out, whatever else they hold, or None."""
    key = label_key(re.sub("(?<=[a-z])(?=I[Dd]$)", " ", cells.name))
    if not (_NOTES.fullmatch(key) or _IDENTIFIER.fullmatch(key)):
        return None
    distinct = [cell for cell in set(cells.values) if not is_missing(cell)]
    if _NOTES.fullmatch(key):
        return Exclusion.NOTES if not all(map(is_number_or_date, distinct)) else None
    if _MEASURE.fullmatch(key) and not _NUMBERED.search(key) and not _are_serial(distinct, len(cells.values)):
        return None
    fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", label_text(cell)) for cell in distinct[:100])
    counts_up = not key.endswith(("index", "number")) or 3 * len(distinct) > len(cells.values)
    many = 2 * len(distinct) > len(cells.values) or len(distinct) > 50
    return Exclusion.IDENTIFIER if many and counts_up and not fractions else None


def _are_serial(distinct: list[Any], rows: int) -> bool:
    """Return whether the values are serial numbers, and not a measure such as a Reynolds number.

    Serial numbers run on with few gaps, or are long and of one length.
    """
    texts = [label_text(cell).strip() for cell in distinct]
    if not texts or not all(text.isdecimal() and len(text) < 30 for text in texts):
        return not all(map(is_number_or_date, distinct))
    numbers = list(map(int, texts))
    running = len(numbers) > 0.9 * rows and max(numbers) - min(numbers) < 1.5 * len(numbers)
    return running or min(map(len, texts)) == max(map(len, texts)) > 5


def _exclusion_by_values(column: Column, first: bool) -> Exclusion | None:
    """Return why a column has nothing to learn from, or None. `first` says that it leads other features."""
    known = column.values[~np.isnan(column.values)]
    if not len(known):
        return Exclusion.EMPTY
    if known.min() == known.max() and (len(known) == len(column.values) or column.kind != "category"):
        return Exclusion.CONSTANT
    if column.kind == "category":
        distinct = len(column.levels)
        unique = distinct == len(column.values) > 3 or (distinct > 10 and 2 * distinct > len(known))
        if unique:
            return Exclusion.IDENTIFIER
        return Exclusion.FREE_TEXT if distinct > MAX_CATEGORIES else None
    if first and len(known) >= 8 and column.kind == "number" and (known == known.round()).all():
        spread = np.ptp(known) + 1
        if len(np.unique(known)) == len(known) == spread and known.min() in (0, 1, 2):
            return Exclusion.ROW_NUMBERS
    return None

"""Telling codes from numbers. Postal code 94622 is not more than 90176, and 007 is not seven."""

from typing import Any

import numpy as np

from kcsxl.columns import Column
from kcsxl.reading.cells.kinds import is_padded
from kcsxl.reading.column_lookup import BRACKETED
from kcsxl.reading.vocabulary import header_key, is_headed


def is_headed_as_codes(column: Column) -> bool:
    """Return whether the column is whole numbers under a header such as ZIP Code.

    With only two values it would make no difference, so the answer is then no.
    """
    if column.kind != "number" or column.unit or not _is_headed(column, "codes"):
        return False
    known = column.values[~np.isnan(column.values)]
    return bool((known % 1 == 0).all() and len(np.unique(known)) > 2)


def padded_code(column: Column, cells: Any) -> str | None:
    """Return a cell such as 007 among whole numbers, unless the header says that they count, as in month 06."""
    if column.kind != "number" or isinstance(cells, np.ndarray) or (np.nan_to_num(column.values) % 1).any():
        return None
    if _is_headed(column, "count"):
        return None
    return next(filter(is_padded, dict.fromkeys(cells)), None)


def _is_headed(column: Column, kind: str) -> bool:
    return is_headed(BRACKETED.sub("", header_key(column.name)), kind)

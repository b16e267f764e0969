"""A lot or a date that is written once for its block of rows, with blanks below."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from kcsxl.columns import Column, label_text
from kcsxl.reading.cells.kinds import is_blank

_FEWEST_BLOCKS = 3
_UNLIKELY = 0.01


def may_head_blocks(values: Any) -> bool:
    """Return whether the first cell is filled, and about half of the others or more are blank."""
    if isinstance(values, np.ndarray):
        return bool(not np.isnan(values[0]) and 3 * np.isnan(values).sum() >= len(values))
    return not is_blank(values[0]) and 3 * (values.count("") + values.count(None)) >= len(values)


def heads_blocks(column: Column, is_leading: bool) -> bool:
    """Return whether a column with many blanks names blocks, and is not just unknown in those rows.

    Such a column never repeats the value above. That is evidence if chance would have repeated one, or if the values
    run on as dates and lot numbers do. A column `is_leading` if no measurement stands to its left.
    """
    written = column.values[~np.isnan(column.values)]
    steps = np.diff(written)
    if len(written) < _FEWEST_BLOCKS or not steps.all():
        return False
    runs_on = bool((steps > 0).all() or (steps < 0).all())
    if column.kind == "date":
        return runs_on and (is_leading or len(written) > 2 * _FEWEST_BLOCKS)
    if column.kind == "number":
        return runs_on and is_leading and not (written % 1).any()
    shapes = [re.sub(r"\d+", "0", label_text(level)) for level in column.levels]
    are_serial_codes = all(one == other for one, other in pairwise(shapes)) and len(shapes) == len(written)
    avoids_repeats = len(shapes) == len(written) or (1 - 1 / len(shapes)) ** len(steps) < _UNLIKELY
    return are_serial_codes or (is_leading and avoids_repeats)


def filled_down(values: list[Any]) -> list[Any]:
    """Return the cells with the value above in each blank."""
    filled = list(values)
    for row in range(1, len(filled)):
        if is_blank(filled[row]) or filled[row] != filled[row]:
            filled[row] = filled[row - 1]
    return filled

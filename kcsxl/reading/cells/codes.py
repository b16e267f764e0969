"""Telling codes from numbers. Postal code 94622 is not more than 90176, and 007 is not seven."""

import re
from typing import Any

import numpy as np

from kcsxl.columns import Column
from kcsxl.reading.cells.kinds import is_padded
from kcsxl.reading.column_lookup import BRACKETED, header_key

_THING = (
    r"(?:flight|part|item|product|model|article|order|invoice|account|store|shop|branch|route|train|bus|machine|line"
    r"|lot|batch|room|phone|telephone|ticket|policy|catalog|catalogue|drawing|tool|station|supplier|vendor|customer"
    r"|employee|operator|plant|site|department|dept|region|district|area|mold|mould|die|cavity|material|job|agent)"
)
_CODE_HEADER = re.compile(
    r"(?:.*[ .-])?(?:zip(?: ?code)?\d?|post(?:al)? ?code|postal|plz|postleitzahl|fips|sku|isbn|ean|upc|id|cd|p/n)"
    rf"|(?!.* of code)(?:.*[ .-])?code|(?:.*[ .-])?{_THING}[ .-]?(?:no\.?|nr\.?|num|number|#|code|id)|flight|phone"
    r"|.*(?:コード|番号|品番|型番|図番|機番|店番|便名|号機|区分)|.*[^ -~](?:id|cd|no\.?)|〒"
    r"|.*(?:artikel|teile|flug)nummer"
)
_COUNT_HEADER = re.compile(
    r"(?:.*[ .-])?(?:year|month|week|day|hour|minute|second|age|yy|mm|dd|hh|hr|min|sec|count|qty|quantity|amount)s?"
    r"|.*[年月週日時分秒齢数量額]"
)


def is_headed_as_codes(column: Column) -> bool:
    """Return whether the column is whole numbers under a header such as ZIP Code.

    With only two values it would make no difference, so the answer is then no.
    """
    if column.kind != "number" or column.unit or not _CODE_HEADER.fullmatch(_key_without_unit(column.name)):
        return False
    known = column.values[~np.isnan(column.values)]
    return bool((known % 1 == 0).all() and len(np.unique(known)) > 2)


def padded_code(column: Column, cells: Any) -> str | None:
    """Return a cell such as 007 among whole numbers, unless the header says that they count, as in month 06."""
    if column.kind != "number" or isinstance(cells, np.ndarray) or (np.nan_to_num(column.values) % 1).any():
        return None
    if _COUNT_HEADER.fullmatch(_key_without_unit(column.name)):
        return None
    return next(filter(is_padded, dict.fromkeys(cells)), None)


def _key_without_unit(name: str) -> str:
    return BRACKETED.sub("", header_key(name))

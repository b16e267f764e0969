"""The rows within a table that are not data: repeated headers, totals and notes."""

import re
from typing import Any

import numpy as np

from kcsxl.cells import kinds
from kcsxl.cells.numbers import parse_number
from kcsxl.columns import Indices, label_key
from kcsxl.reading.header import WORD, Profile, only_words, sort_of

_TOTAL = re.compile(r"(?:grand |sub ?-?)?totals?\b.{0,12}|.{0,20} total|(?:sum|summe|gesamt|計):?|.{0,10}[合総小]計")
_STATISTIC = re.compile(
    r"(?:mean|average|avg|median|count|min|max|std|stdev|sd|平均値?|件数|最[大小]値?|標準偏差)[.:]?"
)
_LAST_ROWS = 6
_FAR_BELOW = 20


def extra_rows(
    body: np.ndarray, numbers: Indices, counts: Indices, header: np.ndarray, profile: Profile
) -> dict[int, str]:
    """What each such row of `body` is. `numbers` are the rows' own, and `counts` say how many cells each fills.

    Only the short rows and the last few are looked at, so this is quick. A row of spaces has the empty reason.
    """
    reasons = {}
    for row in header:
        column = int((row != "").argmax())
        for index in np.flatnonzero(body[:, column] == row[column]).tolist():
            if list(map(label_key, body[index])) == list(map(label_key, row)):
                reasons[index] = "a repeated header"

    odd = np.union1d(np.flatnonzero(counts < profile.width), np.arange(len(body))[-_LAST_ROWS:]).tolist()
    for index in (index for index in odd if index not in reasons):
        row = body[index].tolist()
        filled = [column for column, cell in enumerate(row) if not kinds.is_blank(cell)]
        if not filled:
            reasons[index] = ""
        elif _is_captioned_total(row, filled, profile):
            reasons[index] = "a total"
        elif _is_note(row, filled, profile):
            reasons[index] = "a note"
        elif len(filled) == 1 and index > 0 and numbers[index] - numbers[index - 1] > _FAR_BELOW:
            reasons[index] = "a stray cell"

    last = max((index for index in odd if index not in reasons), default=0)
    if last >= _LAST_ROWS and counts[last] < profile.width:
        above = np.delete(body[:last], [index for index in reasons if index < last], axis=0)
        if _adds_up(body[last], above, profile):
            reasons[last] = "a total"
    return reasons


def _is_captioned_total(row: list[Any], filled: list[int], profile: Profile) -> bool:
    """Max may be a name and Average a rating, so such a word counts only where the row is unlike the others."""
    short = len(filled) < profile.width
    for column in (column for column in filled if isinstance(row[column], str)):
        key, familiar = label_key(row[column]), profile.is_familiar(column, row[column])
        if _TOTAL.fullmatch(key) and (not familiar or (short and column == filled[0])):
            return True
        averaged = key.startswith(("mean", "av", "平均")) and column == filled[0]
        if _STATISTIC.fullmatch(key) and not familiar and (short or averaged or profile.numeric[column]):
            return True
    return False


def _is_note(row: list[Any], filled: list[int], profile: Profile) -> bool:
    if len(filled) == 1:
        return len(row) > 1 and sort_of(row[filled[0]]) == WORD
    unfamiliar = not any(profile.is_familiar(column, row[column]) for column in filled)
    return any(profile.numeric) and len(filled) < profile.width and only_words(row) and unfamiliar


def _adds_up(row: np.ndarray, above: np.ndarray, profile: Profile) -> bool:
    """Whether a row without a caption holds the sums of the rows above it."""

    def number(cell: Any) -> float:
        return (parse_number(cell, ".") if isinstance(cell, str) else kinds.native_value(cell)) or 0.0

    columns = [column for column in np.flatnonzero(profile.numeric) if number(row[column])]
    matches = (np.isclose(sum(map(number, above[:, column])), number(row[column]), rtol=1e-6) for column in columns)
    return bool(columns) and all(matches)

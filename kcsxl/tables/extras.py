"""The rows within a table that are not data: repeated headers, totals and notes."""

from typing import Any

import numpy as np

from kcsxl.cells import kinds
from kcsxl.columns import Indices, label_key
from kcsxl.tables.header import WORD, Profile, only_words, sort_of
from kcsxl.tables.reasons import Reason
from kcsxl.tables.totals import Totals

_LAST_ROWS = 6  # footnotes may fill a whole row
_FAR_BELOW = 20  # rows: about a screenful


def extra_rows(
    body: np.ndarray, numbers: Indices, counts: Indices, header: np.ndarray, profile: Profile
) -> dict[int, Reason]:
    """What each such row of `body` is. `numbers` are the rows' own, and `counts` say how many cells each fills.

    Only the short rows and the last few can be notes, so this is quick. A row of spaces is `EMPTY`.
    """
    reasons = {}
    for row in header:
        column = int((row != "").argmax())
        for index in np.flatnonzero(body[:, column] == row[column]).tolist():
            if list(map(label_key, body[index])) == list(map(label_key, row)):
                reasons[index] = Reason.REPEATED_HEADER

    odd = np.union1d(np.flatnonzero(counts < profile.width), np.arange(len(body))[-_LAST_ROWS:]).tolist()
    for index in (index for index in odd if index not in reasons):
        row = body[index].tolist()
        filled = [column for column, cell in enumerate(row) if not kinds.is_blank(cell)]
        if not filled:
            reasons[index] = Reason.EMPTY
        elif _is_note(row, filled, profile):
            reasons[index] = Reason.NOTE
        elif len(filled) == 1 and index > 0 and numbers[index] - numbers[index - 1] > _FAR_BELOW:
            reasons[index] = Reason.STRAY_CELL
    return reasons | dict.fromkeys(Totals(body, numbers, profile, reasons).rows(), Reason.TOTAL)


def _is_note(row: list[Any], filled: list[int], profile: Profile) -> bool:
    if len(filled) == 1:
        return len(row) > 1 and sort_of(row[filled[0]]) == WORD
    unfamiliar = not any(profile.is_familiar(column, row[column]) for column in filled)
    return any(profile.numeric) and len(filled) < profile.width and only_words(row) and unfamiliar

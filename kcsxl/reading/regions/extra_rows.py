"""Finding the rows within a table that are not data: repeated headers, totals, notes and workings."""

from typing import Any

import numpy as np

from kcsxl.columns import ColumnKind, Indices, label_key
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.kinds import BLANK, NUMBER, WORD, cell_type
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.profile import TableProfile, only_words
from kcsxl.reading.regions.totals import TotalRowFinder

_LAST_ROWS = 6  # footnotes may fill a whole row
_FAR_BELOW = 20  # rows: about a screenful


def extra_rows(
    body: np.ndarray,
    row_numbers: Indices,
    filled_counts: Indices,
    header: np.ndarray,
    profile: TableProfile,
    known: dict[int, Exclusion],
    features: dict[int, ColumnKind],
) -> dict[int, Exclusion]:
    """Return the reason for each row of `body` that is not data, by its index.

    `row_numbers` are the sheet's, and `filled_counts` say how many cells each row fills. The `known` rows are those
    that formulas have shown not to be data. For rows to predict, `features` has the kind of each column that the model
    reads, by its position.

    Only the short rows and the last few can be notes, so this is quick. A row of spaces is `EMPTY`.
    """
    reasons = dict(known)
    for row in header:
        column = int((row != "").argmax())
        for index in np.flatnonzero(body[:, column] == row[column]).tolist():
            if list(map(label_key, body[index])) == list(map(label_key, row)):
                reasons[index] = Exclusion.REPEATED_HEADER

    odd = np.union1d(np.flatnonzero(filled_counts < profile.width), np.arange(len(body))[-_LAST_ROWS:]).tolist()
    for index in (index for index in odd if index not in reasons):
        row = body[index].tolist()
        filled = [column for column, cell in enumerate(row) if not kinds.is_blank(cell)]
        if not filled:
            reasons[index] = Exclusion.EMPTY
        elif _is_note(row, filled, profile) and not _is_unfinished_case(index, filled, row_numbers, features):
            reasons[index] = Exclusion.NOTE
        elif len(filled) == 1 and index > 0 and row_numbers[index] - row_numbers[index - 1] > _FAR_BELOW:
            reasons[index] = Exclusion.STRAY_CELL
    categories = [position for position, kind in features.items() if kind == "category"]
    reasons |= dict.fromkeys(TotalRowFinder(body, row_numbers, profile, reasons, categories).rows(), Exclusion.TOTAL)
    return dict.fromkeys(_typed_workings(body, row_numbers, profile, reasons), Exclusion.WORKINGS) | reasons


def _typed_workings(
    body: np.ndarray, row_numbers: Indices, profile: TableProfile, others: dict[int, Exclusion]
) -> list[int]:
    """Return the rows of calculations that were typed in below the data, after a gap or a total.

    They form blocks in which no row is like data and some cell is unlike it.
    """
    rest = np.delete(np.arange(len(body)), list(others))
    blocks = np.split(rest, np.flatnonzero(np.diff(row_numbers[rest]) > 1) + 1)
    found: list[int] = []
    for block in reversed(blocks[1:]):
        unlike = False
        for index in block.tolist():
            fitting, odd = _likeness(body[index].tolist(), profile)
            if 3 * fitting > 2 * profile.width:
                return found
            unlike |= odd
        if unlike:
            found += block.tolist()
    return found


def _likeness(row: list[Any], profile: TableProfile) -> tuple[int, bool]:
    """Return how many cells are like their columns, and whether any is a word among numbers or the reverse.

    A row that has one of the table's labels is like data in every cell: what else it holds are typing errors.
    """
    fitting, odd, labelled = 0, False, False
    for column, cell in enumerate(row):
        its_type, numeric, words = cell_type(cell), profile.numeric[column], profile.words[column]
        caption = its_type == WORD and not any(map(str.isdigit, str(cell)[:2])) and not kinds.is_placeholder(cell)
        misplaced = caption if numeric else its_type == NUMBER and words.total() > 2
        odd |= misplaced
        fitting += its_type != BLANK and not misplaced
        labelled |= profile.is_familiar(column, cell) and words[label_key(cell)] > 2
    full = sum(not kinds.is_blank(cell) for cell in row) >= profile.width
    return len(row) if labelled and full else fitting, odd


def _is_unfinished_case(index: int, filled: list[int], row_numbers: Indices, features: dict[int, ColumnKind]) -> bool:
    """Return whether a row of words is a case to predict whose numbers are still to come, and so is owed an answer."""
    follows_on = index == 0 or row_numbers[index] == row_numbers[index - 1] + 1
    return bool(features and follows_on) and all(features.get(column, "category") == "category" for column in filled)


def _is_note(row: list[Any], filled: list[int], profile: TableProfile) -> bool:
    if len(filled) == 1:
        return len(row) > 1 and cell_type(row[filled[0]]) == WORD
    unfamiliar = not any(profile.is_familiar(column, row[column]) for column in filled)
    return any(profile.numeric) and len(filled) < profile.width and only_words(row) and unfamiliar

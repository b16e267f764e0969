"""Finding a table's header, if it has one, and the names that it gives the columns."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from kcsxl.columns import label_key, label_text
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.kinds import NUMBER, WORD, cell_type
from kcsxl.reading.cells.number_or_category import sample_looks_numeric
from kcsxl.reading.cells.numbers import is_unit, parse_bound, parse_number, split_unit
from kcsxl.reading.column_lookup import BRACKETED

_HEADER_SEARCH_ROWS = 30  # titles and notes rarely take more
_SAMPLE_ROWS = 150  # so that a profile costs the same for any table


def only_words(row: list[Any]) -> bool:
    return all(kinds.is_blank(cell) or cell_type(cell) == WORD for cell in row)


@dataclass(frozen=True)
class TableProfile:
    """What a sample of the rows shows about each column."""

    numeric: list[bool]
    """Whether each column is mostly numbers."""
    words: list[Counter[str]]
    """How often each word occurs in each column, by its key."""
    width: int
    """How many cells a typical row fills."""

    @staticmethod
    def of(cells: np.ndarray) -> "TableProfile":
        sample = cells[
            np.unique(np.r_[: min(len(cells), _HEADER_SEARCH_ROWS), : len(cells) : len(cells) // _SAMPLE_ROWS + 1])
        ]
        counts = (sample != "").sum(axis=1)
        sample = sample[counts >= min(2, counts.max())]
        numeric, words = [], []
        for column in sample.T.tolist():
            types = [_type_allowing_units(cell) for cell in column]
            numeric.append(sample_looks_numeric(types))
            words.append(
                Counter(label_key(cell) for cell, its_type in zip(column, types, strict=True) if its_type == WORD)
            )
        return TableProfile(numeric, words, int(np.median((sample != "").sum(axis=1))))

    def is_familiar(self, column: int, cell: Any) -> bool:
        """Return whether a word is one that its column repeats, as it does a label or a category."""
        return not self.numeric[column] and self.words[column][label_key(cell)] > 1

    def is_header(self, row: list[Any]) -> bool:
        """Return whether a row has words where the numbers are, and hardly any word that its column repeats."""
        types = [_type_allowing_units(cell) for cell in row]
        if types.count(WORD) < (2 if self.width > 2 else 1):
            return False
        familiar = sum(self.is_familiar(column, cell) for column, cell in enumerate(row))
        if familiar and 2 * familiar >= self.numeric.count(False):
            return False
        over_numbers = [its_type for its_type, numeric in zip(types, self.numeric, strict=True) if numeric]
        return not over_numbers or over_numbers.count(WORD) > over_numbers.count(NUMBER)

    def names_every_number(self, row: list[Any]) -> bool:
        """Return whether a row has a different word over each column of numbers. Its other words may be labels."""
        over = [cell for cell, numeric in zip(row, self.numeric, strict=True) if numeric]
        words = {cell for cell in over if _type_allowing_units(cell) == WORD and not kinds.is_placeholder(cell)}
        typo = len(over) == 1 and any(map(str.isdigit, label_text(over[0])))
        return len(words) == len(over) > 0 and not typo

    def is_numeric_header(self, row: list[Any]) -> bool:
        """Return whether a row of mostly numbers is a header: 0, 1, 2, or ordered years or the like beside a name."""
        numbers = [number for cell in row if (number := parse_number(label_text(cell), ".")) is not None]
        if numbers == list(range(len(row))) and len(row) > 2:
            return True
        named = any(
            cell_type(cell) == WORD and words[label_key(cell)] == 1 and (numeric or 3 * len(words) < words.total())
            for cell, numeric, words in zip(row, self.numeric, self.words, strict=True)
        )
        steps = {after - before for before, after in pairwise(numbers)}
        in_order = len(numbers) > 4 and (min(steps) > 0 or max(steps) < 0)
        return named and (steps == {1} or in_order)


def find_header(cells: np.ndarray) -> tuple[range, TableProfile]:
    """Return the header's rows among these non-empty rows, and the profile of the table.

    The header is the last row that looks like one before the data begins. Titles and notes may stand above it. Without
    a header, the range is empty and starts at the first row of data.
    """
    profile, top = TableProfile.of(cells), cells[:_HEADER_SEARCH_ROWS].tolist()
    counts = [len(row) - row.count("") for row in top]
    wide = [index for index, count in enumerate(counts) if count >= max(min(2, profile.width), profile.width / 2)]
    last, full_rows = None, 0
    for index in wide:
        full = counts[index] >= profile.width
        unheaded = not full_rows and (last is None or counts[last] < counts[index])
        is_header = profile.is_header(top[index]) or (unheaded and profile.names_every_number(top[index]))
        if index < len(cells) - 1 and (is_header or _repeats_later(cells, index)):
            last = index
            if full and not any(profile.numeric):
                break
        elif full:
            # Under a complete header one full row is data. Elsewhere it may be a note such as "Date, 2024-01-05".
            full_rows += 1
            under_complete_header = last is not None and counts[last] >= profile.width > 2
            if full_rows >= 3 or under_complete_header:
                break
    if last is None:
        first = wide[0] if wide else 0
        return range(first, first + 1 if profile.is_numeric_header(top[first]) else first), profile
    has_upper_row = last > 0 and list(map(cell_type, top[last - 1])).count(WORD) >= min(2, cells.shape[1])
    return range(last - 1 if has_upper_row else last, last + 1), profile


def column_names(rows: list[list[Any]]) -> list[str]:
    """Return the names from one header row, or from two: groups or codes above the names, or units below them."""
    *above, lower = ([" ".join(label_text(cell).split()) for cell in row] for row in rows)
    if not above:
        return lower
    upper = above[0]
    if all(upper) and len(set(upper)) == len(upper):
        units = [low.strip("()[]（） ") for low in lower]
        units = ["" if kinds.stands_for_no_number(unit) else unit for unit in units]
        known = sum(is_unit(unit) or low[0] in "([（" for unit, low in zip(units, lower, strict=True) if unit)
        if 2 * known > sum(map(bool, units)):
            pairs = zip(upper, units, strict=True)
            return [f"{name} ({unit})" if unit and not BRACKETED.search(name) else name for name, unit in pairs]
        if not all(lower) or len(set(lower)) < len(lower):
            return upper
    names, group = [], ""
    for high, low in zip(upper, lower, strict=True):
        group = high or group
        is_repeated = low and lower.count(low) > 1
        names.append(f"{group} {low}".strip() if is_repeated else low or high)
    return names


@lru_cache(maxsize=4096, typed=True)
def _type_allowing_units(cell: Any) -> int:
    return NUMBER if isinstance(cell, str) and (split_unit(cell) or _is_bound(cell)) else cell_type(cell)


def _is_bound(text: str) -> bool:
    """Return whether the text is a limit such as <0.1. With whole numbers, it is as often a category or a header."""
    return "." in text and parse_bound(text, ".") is not None


def _repeats_later(cells: np.ndarray, index: int) -> bool:
    """Return whether a header is printed again further down, which makes it look like familiar words."""
    if not only_words(cells[index].tolist()) or NUMBER not in map(cell_type, cells[index + 1].tolist()):
        return False
    return bool((cells[index + 1 :] == cells[index]).all(axis=1).any())

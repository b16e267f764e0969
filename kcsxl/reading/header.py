"""Where a table's header is, if it has one, and what it calls the columns."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from kcsxl.cells import kinds
from kcsxl.cells.numbers import parse_number, split_unit
from kcsxl.columns import label_key, label_text

_DEEPEST = 30
_SAMPLE = 150

BLANK, NUMBER, WORD = range(3)


def sort_of(cell: Any) -> int:
    if kinds.is_missing(cell) or kinds.is_fault(cell):
        return BLANK
    return NUMBER if kinds.is_quantity(cell) else WORD


@dataclass(frozen=True)
class Profile:
    """What a sample of the rows shows about each column."""

    numeric: list[bool]
    words: list[Counter[str]]
    width: int
    """How many cells a typical row fills."""

    @staticmethod
    def of(cells: np.ndarray) -> "Profile":
        sample = cells[np.unique(np.r_[: min(len(cells), _DEEPEST), : len(cells) : len(cells) // _SAMPLE + 1])]
        counts = (sample != "").sum(axis=1)
        sample = sample[counts >= min(2, counts.max())]
        numeric, words = [], []
        for column in sample.T.tolist():
            sorts = [sort_of(cell) for cell in column]
            measures = sum(bool(split_unit(cell)) for cell in column if isinstance(cell, str))
            numeric.append(sorts.count(NUMBER) + measures >= max(1, sorts.count(WORD) - measures - 1))
            words.append(Counter(label_key(cell) for cell, sort in zip(column, sorts, strict=True) if sort == WORD))
        return Profile(numeric, words, int(np.median((sample != "").sum(axis=1))))

    def heads(self, row: list[Any]) -> bool:
        """Whether a row has words where the numbers are, and none of the words that the other columns repeat."""
        sorts = [sort_of(cell) for cell in row]
        over_numbers = [sort for sort, numeric in zip(sorts, self.numeric, strict=True) if numeric]
        if (
            2 * (len(row) - row.count("")) < self.width
            or sorts.count(WORD) < min(2, self.width - 1, len(row))
            or not sorts.count(WORD)
        ):
            return False
        familiar = self._familiar(row)
        if not over_numbers:
            return 2 * familiar < sorts.count(WORD)
        measures = sum(isinstance(cell, str) and bool(split_unit(cell)) and not cell[1:3].isalpha() for cell in row)
        return over_numbers.count(WORD) - measures > over_numbers.count(NUMBER) and 2 * familiar <= len(row) - len(
            over_numbers
        ) - 1 + (not familiar)

    def heads_with_numbers(self, row: list[Any]) -> bool:
        """Whether a row of mostly numbers is a header: years or wavelengths in order, beside a name."""
        numbers = [parse_number(label_text(cell), ".") for cell in row if sort_of(cell) == NUMBER]
        if numbers == list(range(len(row))) and len(row) > 2:
            return True
        if None in numbers or len(numbers) < 2 or self._familiar(row):
            return False
        named = any(
            sort_of(cell) == WORD and (numeric or 3 * len(words) < words.total())
            for cell, numeric, words in zip(row, self.numeric, self.words, strict=True)
        )
        steps = [b - a for a, b in pairwise(numbers)]  # type: ignore[operator]
        return named and (min(steps) > 0 or max(steps) < 0) and (len(numbers) > 4 or set(steps) == {1})

    def _familiar(self, row: list[Any]) -> int:
        columns = zip(row, self.numeric, self.words, strict=True)
        return sum(not numeric and words[label_key(cell)] > 1 for cell, numeric, words in columns)


def find_header(cells: np.ndarray) -> tuple[range, Profile]:
    """The header's rows among these non-empty rows. Without a header, an empty range at the first row of data."""
    profile = Profile.of(cells)
    top = cells[:_DEEPEST].tolist()
    wide = [
        index
        for index, row in enumerate(top)
        if len(row) - row.count("") >= max(min(2, profile.width), profile.width / 2)
    ]
    last, full_rows = None, 0
    for index in wide:
        if index < len(cells) - 1 and (profile.heads(top[index]) or _repeats_later(cells, index)):
            last = index
            if not any(profile.numeric) and len(top[index]) - top[index].count("") >= profile.width:
                break
        elif len(top[index]) - top[index].count("") >= profile.width:
            full_rows += 1
            if full_rows >= (
                1 if last is not None and len(top[last]) - top[last].count("") >= profile.width > 2 else 3
            ):
                break
    if last is None:
        first = wide[0] if wide else 0
        return range(first, first + profile.heads_with_numbers(top[first])), profile
    upper = last > 0 and sum(sort_of(cell) == WORD for cell in top[last - 1]) >= min(2, len(top[last]))
    return range(last - upper, last + 1), profile


def _repeats_later(cells: np.ndarray, index: int) -> bool:
    """A header that is printed again further down would otherwise look like familiar words."""
    row = cells[index].tolist()
    if any(sort_of(cell) != WORD for cell in row if cell != "") or index + 1 == len(cells):
        return False
    return NUMBER in map(sort_of, cells[index + 1].tolist()) and bool(
        (cells[index + 1 :] == cells[index]).all(axis=1).any()
    )


def column_names(rows: list[list[Any]]) -> list[str]:
    """Names from one header row, or from two: groups or codes above the names, or units below them."""
    *above, lower = ([" ".join(label_text(cell).split()) for cell in row] for row in rows)
    if not above:
        return lower
    upper = above[0]
    units = not all(lower) or len(set(lower)) < len(lower) or all(name[0] in "([（" for name in lower)
    if units and all(upper) and len(set(upper)) == len(upper):
        return upper
    names, group = [], ""
    for high, low in zip(upper, lower, strict=True):
        group = high or group
        names.append(high if not low else f"{group} {low}".strip() if lower.count(low) > 1 else low)
    return names

"""What a sample of a table's rows shows about its columns, before it is known which rows are data."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from kcsxl.columns import label_key, label_text
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.kinds import NUMBER, WORD, cell_type
from kcsxl.reading.cells.number_or_category import sample_looks_numeric
from kcsxl.reading.cells.numbers import parse_bound, split_unit

HEADER_SEARCH_ROWS = 30  # titles and notes rarely take more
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
            np.unique(np.r_[: min(len(cells), HEADER_SEARCH_ROWS), : len(cells) : len(cells) // _SAMPLE_ROWS + 1])
        ]
        counts = (sample != "").sum(axis=1)
        sample = sample[counts >= min(2, counts.max())]
        types = np.frompyfunc(_type_allowing_units, 1, 1)(sample)
        numeric = list(map(sample_looks_numeric, types.T.tolist()))
        # A header of several rows may repeat a word downwards, which must not make that word familiar.
        with_numbers = (types == NUMBER).any(axis=1)
        first = int(with_numbers.argmax()) if 2 * with_numbers.sum() > len(sample) else 0
        words = [
            Counter(map(label_key, column[is_word]))
            for column, is_word in zip(sample[first:].T, (types[first:] == WORD).T, strict=True)
        ]
        return TableProfile(numeric, words, int(np.median((sample != "").sum(axis=1))))

    def is_familiar(self, column: int, cell: Any) -> bool:
        """Return whether a word is one that its column repeats, as it does a label or a category."""
        return not self.numeric[column] and self.words[column][label_key(cell)] > 1

    def holds_familiar_words(self, row: list[Any]) -> bool:
        """Return whether a row has a familiar word in half or more of the columns of words."""
        familiar = sum(self.is_familiar(column, cell) for column, cell in enumerate(row))
        return familiar > 0 and 2 * familiar >= self.numeric.count(False)

    def is_header(self, row: list[Any]) -> bool:
        """Return whether a row has words where the numbers are, and hardly any word that its column repeats."""
        types = [_type_allowing_units(cell) for cell in row]
        if types.count(WORD) < (2 if self.width > 2 else 1):
            return False
        if self.holds_familiar_words(row):
            return False
        over_numbers = [its_type for its_type, numeric in zip(types, self.numeric, strict=True) if numeric]
        return not over_numbers or over_numbers.count(WORD) > over_numbers.count(NUMBER)

    def names_every_number(self, row: list[Any]) -> bool:
        """Return whether a row has a different word over each column of numbers. Its other words may be labels."""
        over = [cell for cell, numeric in zip(row, self.numeric, strict=True) if numeric]
        words = {cell for cell in over if _type_allowing_units(cell) == WORD and not kinds.is_placeholder(cell)}
        typo = len(over) == 1 and any(map(str.isdigit, label_text(over[0])))
        return len(words) == len(over) > 0 and not typo


@lru_cache(maxsize=4096, typed=True)
def _type_allowing_units(cell: Any) -> int:
    if (own := cell_type(cell)) == NUMBER or not isinstance(cell, str):
        return own
    return NUMBER if split_unit(cell) or _is_bound(cell) else own


def _is_bound(text: str) -> bool:
    """Return whether the text is a limit such as <0.1. With whole numbers, it is as often a category or a header."""
    return "." in text and parse_bound(text, ".") is not None

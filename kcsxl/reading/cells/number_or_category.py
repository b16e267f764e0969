"""Whether a column holds numbers or categories, judged by its cells.

`codes.py` adds the evidence of the header and of leading zeros. The workbook that refits itself has a simpler rule of
its own, in `template/`, because its formulas must be able to apply it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.numbers import split_unit

MOST_SCALE_VALUES = 12
"""A column with up to this many different values may be a scale, such as 1, 2 and 3+."""


def are_categories(counts: Counter[Any], numbers: Collection[Any], words: Collection[Any], distinct: int) -> bool:
    """Return whether a column holds words, or codes such as 1, 2 and 3+, rather than numbers with typos.

    `counts` has every cell. `numbers` and `words` are the different values of each type, and `distinct` is the number
    of different values that are not missing.
    """
    if not words:
        return not numbers and distinct > 0
    number_count, word_count = sum(counts[cell] for cell in numbers), sum(counts[cell] for cell in words)

    words_are_placeholders = len(numbers) > 2 and all(map(kinds.is_placeholder, words))
    if words_are_placeholders:
        return False

    every_word_recurs = min(counts[cell] for cell in words) >= max(3, number_count / 100)
    if distinct <= MOST_SCALE_VALUES and every_word_recurs:
        return True

    with_units = sum(counts[cell] for cell in words if isinstance(cell, str) and split_unit(cell))
    words_are_typos = len(words) <= 3 or 2 * with_units > word_count
    if len(numbers) > MOST_SCALE_VALUES and words_are_typos:
        return False

    too_many_for_typos = word_count >= 10 and 4 * word_count > number_count
    return word_count > number_count or too_many_for_typos


def sample_looks_numeric(cell_types: Sequence[int]) -> bool:
    """Return whether a sample of a sheet's column is mostly numbers, allowing one word more for its header.

    This serves to find the header. `are_categories` cannot, because it needs to know which rows are data: it
    would take a dozen captions above or below a short column for categories.
    """
    return cell_types.count(kinds.NUMBER) >= max(1, cell_types.count(kinds.WORD) - 1)

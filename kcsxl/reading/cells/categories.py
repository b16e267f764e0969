"""Reading a column of cells as categories. Spellings with one key are one category, shown in its commonest spelling."""

import math
from collections import Counter
from typing import Any

import numpy as np

from kcsxl.columns import CellReading, Column, label_key, label_text
from kcsxl.messages import Message
from kcsxl.reading.cells import ambiguities, kinds
from kcsxl.reading.cells.ambiguities import Ambiguity, AmbiguityKind
from kcsxl.reading.cells.column_cells import ColumnCells


def category_column(
    cells: ColumnCells, counts: Counter[Any], present: list[Any], coded: set[Any], is_target: bool
) -> Column:
    """Return the cells as a column of categories.

    `counts` has every cell. Those that are not `present` look missing, and the `coded` ones are known to be.
    """
    texts, words = {cell: kinds.category_text(cell) for cell in present}, {}
    for cell in counts.keys() - coded - texts.keys():
        if label_key(cell) in ambiguities.AMBIGUOUS_MISSING_WORDS and isinstance(cell, str):
            words[cell] = cell.strip()
    reading = cells.trained or _detect_reading(cells, counts, texts, words, is_target)
    reading = reading._replace(missing=cells.missing_codes)
    texts |= {cell: word for cell, word in words.items() if label_key(word) in map(label_key, reading.real)}
    if reading.real and not is_target:
        texts = dict.fromkeys(counts, kinds.BLANK_CATEGORY) | texts

    # A model of text answers for each cell as it is spelled, as its formulas do.
    keys = {cell: text if reading.text else reading.key(text) for cell, text in texts.items()}
    shown = {keys[cell]: cell for cell in sorted(texts, key=lambda cell: (counts[cell], label_text(cell)))}
    index = {
        key: position for position, key in enumerate(sorted(shown, key=lambda key: (label_key(texts[shown[key]]), key)))
    }
    codes = {cell: index[key] for cell, key in keys.items()}
    levels = [shown[key] if isinstance(shown[key], bool) else texts[shown[key]] for key in index]
    if merged := {codes[cell] for cell in present if label_text(cell) != label_text(shown[keys[cell]])}:
        kept = [levels[code] for code in sorted(merged)]
        cells.note(Message("In {name!q}, look-alike spellings were merged into {kept!q:5}.", kept=kept))
    values = np.array([codes.get(cell, math.nan) for cell in cells.values], float)
    return Column(cells.name, "category", values, tuple(levels), reading=reading)


def _detect_reading(
    cells: ColumnCells, counts: Counter[Any], texts: dict[Any, str], words: dict[Any, str], is_target: bool
) -> CellReading:
    """Return which of the `words` for a missing value are real categories, and which capitals matter."""
    spellings: Counter[str] = Counter()
    for cell, text in texts.items():
        spellings[text] += counts[cell]

    real = words if cells.overrides.all_real else {}
    # Where a feature has no other gap, NA is a category of its own whatever it means.
    if not real and (is_target or len(counts) > len(texts) + 1):
        real = {
            cell: word
            for cell, word in words.items()
            if ambiguities.may_be_real(word, counts[cell], spellings, is_target)
        }
        if real and not cells.overrides.no_more_missing:
            cause = Message("{found!q} in {name!q} could be a category, or could mean a missing value.")
            cells.ambiguities.append(
                Ambiguity(AmbiguityKind.WORD, cells.name, sorted(set(real.values())), cells.message_about(real, cause))
            )

    groups = [] if cells.overrides.match_case is False else ambiguities.spellings_by_case(spellings)
    if cells.overrides.match_case is None:
        groups = [group for group in groups if ambiguities.case_may_matter(group, spellings)]
        if groups:
            cause = Message("In {name!q}, {texts!q:6} differ only in case.", name=cells.name, texts=groups[0])
            cells.ambiguities.append(Ambiguity(AmbiguityKind.CASE, cells.name, groups[0], cause))
    return CellReading(real=tuple(sorted(set(real.values()))), capitals=ambiguities.distinguishing_capitals(groups))

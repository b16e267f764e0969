"""Evidence that a column of text, or of thousands of codes, tells something about the target."""

import re
from dataclasses import replace

import numpy as np

from kcsxl.columns import CODES, WORDS, Column, Floats, label_text
from kcsxl.evidence.text import learn_scores
from kcsxl.reading.roles.copies import row_keys
from kcsxl.reading.roles.members import known_values
from kcsxl.reading.roles.probe import Probe, as_outputs
from kcsxl.reading.roles.unusable_columns import MAX_CATEGORIES

_MOST_ROWS = 3000
_FEWEST_LETTERS, _FEWEST_WORDINGS = 6, 10
_OFTEN_NEW = 0.1
_SURE, _SURE_BESIDE_OTHERS = 4.0, 2.5
"""The standard errors by which scores must agree with the target, and with what the other columns leave of it."""


def as_text(column: Column, kind: str) -> Column:
    return replace(column, reading=column.reading._replace(text=(kind,), capitals=()))


def possible_kinds(column: Column) -> list[str]:
    """Return how a category could be learned from, if its values are too many or too often new for it to stay one.

    Serial numbers are no words: their digits would give away the order of the rows.
    """
    sizes = np.unique(known_values(column), return_counts=True)[1]
    if column.kind != "category" or 2 * sizes.sum() < len(column.values):
        return []
    wordings = [re.sub(r"[\W\d_]+", "", label_text(level)) for level in column.levels[:: len(sizes) // 500 + 1]]
    is_wordy = np.mean([len(text.encode("utf-8", "replace")) for text in wordings]) >= _FEWEST_LETTERS
    are_words = is_wordy and len(set(wordings)) >= _FEWEST_WORDINGS and (sizes == 1).sum() >= _OFTEN_NEW * sizes.sum()
    are_codes = len(sizes) > MAX_CATEGORIES and sizes.sum() >= 1.25 * len(sizes)
    return [WORDS] * bool(are_words) + [CODES] * bool(are_codes)


def helps(column: Column, target: Column, as_classes: bool, others: Probe | None) -> bool:
    """Return whether held-out scores agree with the target. Words must also add to what the `others` tell.

    Equal texts are held out together, so that it is their words that count.
    """
    are_words, rows = column.reading.text == (WORDS,), np.flatnonzero(~np.isnan(target.values))
    rows = rows[np.argsort(row_keys([column.values[rows], target.values[rows]]), kind="stable")]
    rows = np.union1d(rows[:_MOST_ROWS], others.sample if others else rows[:0]) if are_words else rows
    own, classes = column.take(rows), np.unique(target.values[rows])
    outputs = as_outputs(target.values[rows], classes) if as_classes else target.values[rows, None]
    units = np.nan_to_num(own.values, nan=-1).astype(np.intp) if are_words else np.arange(len(rows))
    scores = learn_scores(own, outputs, np.ones(len(rows)), units).held_out
    if _agreement(scores, outputs) < _SURE:
        return False
    if not (others and are_words):
        return True
    scores = scores[rows.searchsorted(others.sample)]
    if as_classes and len(classes) > 2:  # the sample may lack a rare class
        present = np.isin(classes, target.values[others.sample])
        scores = scores[:, present][:, int(present.sum() == 2) :]
    return _agreement(scores, others.held_out_errors) > _SURE_BESIDE_OTHERS


def _agreement(scores: Floats, values: Floats) -> float:
    """Return the covariance of two tables' columns, in its standard errors."""
    products = ((scores - scores.mean(axis=0)) * (values - values.mean(axis=0))).sum(axis=1)
    return float(products.sum() / (np.sqrt(np.square(products).sum()) or np.inf))

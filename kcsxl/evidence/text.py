"""Scores for short texts, and for columns of thousands of codes: ridge regression on the terms that each contains.

A text's terms are its substrings of up to five characters, so no language needs a tokenizer, and a sheet needs only
FIND. A code is one term.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import CODES, Column, Floats, Indices, Label, label_text, lower_case

GAP, LONGEST_TEXT = "_", 500
"""What stands for a space and for either end of a text, and how many of its characters count."""
_LONGEST_TERM = 5
_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F) if chr(code) != GAP}
_HALF_WIDTH_KANA = {
    ord(usual): chr(code) + mark
    for code in range(0xFF66, 0xFF9E)
    for mark in ("", "ﾞ", "ﾟ")
    if len(usual := unicodedata.normalize("NFKC", chr(code) + mark)) == 1
}
_UNUSUAL_WIDTH, _FIRST_JAPANESE = re.compile("[\uff01-\uff5e\uff66-\uff9f]+"), "\u3000"
_NUMBER = re.compile(r"\d+")
_MOST_TERMS, _MOST_CODES = 2000, 20_000
_RIDGES: tuple[float, ...] = (0.1, 0.3, 1.0, 3.0, 10.0)
_FOLDS = 5


class TextScores(NamedTuple):
    terms: tuple[str, ...]
    weights: Floats
    """A row for each term, and a column for each output."""
    held_out: Floats
    """Each row's scores, from terms and weights that were found without it."""


def prepared(label: Label, kind: str) -> str:
    """Return a value as its terms are sought in it."""
    text = lower_case(" ".join(label_text(label).split()))[:LONGEST_TEXT]
    return text if kind == CODES else f"{GAP}{text.replace(' ', GAP)}{GAP}"


def terms_in(text: str, kind: str) -> Iterable[str]:
    if kind == CODES:
        return [text]
    longest = _LONGEST_TERM * (2 if "ﾞ" in text or "ﾟ" in text else 1)  # at half width, a kana may take two characters
    return {text[at : at + size] for size in range(1, longest + 1) for at in range(len(text) - size + 1)}


@lru_cache(maxsize=4)
def presence(levels: tuple[Label, ...], kind: str, terms: tuple[str, ...] | None = None) -> tuple[Any, tuple[str, ...]]:
    """Return a sparse table of which terms each level contains, and those terms. A last, empty row is for a gap.

    Without `terms`, they are all that occur, in sorted order. A number that only one text has then gives none,
    because the digits of a serial number tell the order of the rows.
    """
    from scipy.sparse import csr_array

    texts = [prepared(level, kind) for level in levels]
    is_learning_words = terms is None and kind != CODES
    pieces = (
        _around_lone_numbers(list(map(_at_usual_width, texts))) if is_learning_words else [[text] for text in texts]
    )
    found = [{term for piece in own for term in terms_in(piece, kind)} for own in pieces]
    terms = tuple(sorted(set().union(*found))) if terms is None else terms
    places = {term: place for place, term in enumerate(terms)}
    rows = [sorted(places[term] for term in own if term in places) for own in found]
    starts = np.cumsum([0, *map(len, rows), 0])
    columns = np.fromiter((place for row in rows for place in row), np.int32, starts[-1])
    return csr_array((np.ones(len(columns)), columns, starts), (len(rows) + 1, len(terms))), terms


def _at_usual_width(text: str) -> str:
    return _UNUSUAL_WIDTH.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)


def _around_lone_numbers(texts: list[str]) -> list[list[str]]:
    counts = Counter(number for text in texts for number in set(_NUMBER.findall(text)))
    return [_NUMBER.sub(lambda number: number[0] if counts[number[0]] > 1 else " ", text).split(" ") for text in texts]


def scores_of(present: Any, weights: Floats) -> Floats:
    """Return the scores of rows that have these terms. A row counts as a vector of length 1."""
    return _of_unit_length(present) @ weights


def rows_of(column: Column) -> Indices:
    """Return each row's place in the table of `presence`."""
    return np.nan_to_num(column.values, nan=len(column.levels)).astype(np.intp)


def learn_scores(column: Column, targets: Floats, weights: Floats, units: Indices) -> TextScores:
    """Return the scores that predict some columns of targets. The rows of one of the `units` are held out together."""
    (kind,) = column.reading.text
    table, terms = presence(column.levels, kind)
    present, weights = table[rows_of(column)], weights / weights.mean()
    unit = np.unique(units, return_inverse=True)[1]
    folds = np.random.RandomState(0).permutation(unit.max() + 1)[unit] % _FOLDS
    held_out, ridges = np.zeros(targets.shape), _RIDGES
    for testing in (folds == fold for fold in np.unique(folds) if folds.any()):
        kept, solutions = _solved(present[~testing], targets[~testing], weights[~testing], kind, ridges)
        tried = [scores_of(present[testing][:, kept], solution) for solution in solutions]
        errors = [np.square(targets[testing] - targets.mean(axis=0) - scores).sum() for scores in tried]
        held_out[testing], ridges = tried[np.argmin(errors)], (ridges[np.argmin(errors)],)
    kept, (solution, *_others) = _solved(present, targets, weights, kind, ridges)
    digits = 7 - int(np.log10(np.abs(solution).max(initial=0.0) or 1.0))
    chosen = dict(zip((terms[place] for place in kept), solution.round(digits), strict=True))
    if kind != CODES and any(max(prepared(level, kind)) >= _FIRST_JAPANESE for level in column.levels):
        # A formula cannot ignore width, so each term is there in every width.
        chosen |= {term.translate(width): own for width in (_WIDE, _HALF_WIDTH_KANA) for term, own in chosen.items()}
    return TextScores(tuple(chosen), np.array(list(chosen.values())), held_out)


def _solved(
    present: Any, targets: Floats, weights: Floats, kind: str, ridges: tuple[float, ...]
) -> tuple[Indices, list[Floats]]:
    """Return the terms that tell most, by chi-squared, and their weights for each ridge."""
    from scipy.sparse.linalg import LinearOperator, cg

    centred, counts = targets - np.average(targets, 0, weights), present.sum(axis=0)
    telling = np.square(present.T @ (centred / (centred.std(axis=0) + 1e-300))).sum(axis=1) / (counts + 1)
    fewest, most = (1, _MOST_CODES) if kind == CODES else (2, _MOST_TERMS)
    order = np.argsort(-np.where(counts >= fewest, telling, -1.0).astype(np.float32), kind="stable")
    kept = np.sort(order[: max(min(most, int((counts >= fewest).sum())), 1)])
    x = _of_unit_length(present[:, kept])
    across, shape = (x * weights[:, None]).T.tocsr(), (len(kept), targets.shape[1])

    def solution(ridge: float) -> Floats:
        size = shape[0] * shape[1]
        normal = LinearOperator(
            (size, size), lambda w: (across @ (x @ w.reshape(shape))).ravel() + ridge * w, dtype=float
        )
        return cg(normal, (across @ centred).ravel(), rtol=1e-4, maxiter=200)[0].reshape(shape)

    return kept, list(map(solution, ridges))


def _of_unit_length(present: Any) -> Any:
    return (present / np.sqrt(np.maximum(present.sum(axis=1), 1))[:, None]).tocsr()

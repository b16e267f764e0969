"""Values that can be read in two ways: 9999 among ages, NA among regions, and rr beside RR.

An ambiguous cell is read as it stands, which loses nothing. If its column is then used, the user is asked.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, label_key
from kcsxl.errors import Choice, UnclearError
from kcsxl.messages import Message, one_per_line
from kcsxl.options import NONE, Options, listed
from kcsxl.reading import vocabulary

AMBIGUOUS_MISSING_WORDS = vocabulary.words("missing_or_real")
_NINES = re.compile(r"-9|-?99+(?:\.9+)?|-9\.9+")
_FAR = 3
"""How far away a code lies, in spreads of the other values. A price of 999, or a cap of 99,999, comes closer."""
_YES_NO_WORDS = vocabulary.words("yes_or_no")
_ABBREVIATION = re.compile(r"[A-Z&/]{2,5}")
_SYMBOL = re.compile(r"[A-Z][a-z]?")


class AmbiguityKind(Enum):
    CODE = auto()
    """A number, such as 9999, that may be a code for a missing value."""
    WORD = auto()
    """A word, such as NA, that may be a category or a missing value."""
    CASE = auto()
    """Categories that differ only in the case of their letters."""


class Ambiguity(NamedTuple):
    """Some values in one column that the user must be asked about."""

    kind: AmbiguityKind
    column: str
    texts: Sequence[str]
    cause: Message


def suspect_codes(values: Floats) -> list[float]:
    """Return the runs of nines that lie far from all other values, or are negative where no other value is."""
    known = values[~np.isnan(values)]
    if not len(known) or not any(_NINES.fullmatch(f"{end:.15g}") for end in (known.min(), known.max())):
        return []
    distinct = np.unique(known)
    nines = [value for value in {*distinct[:3].tolist(), *distinct[-3:].tolist()} if _NINES.fullmatch(f"{value:.15g}")]
    others = known[~np.isin(known, nines)]
    if not len(others) or others.min() == others.max():
        return []
    low, first, third, high = np.percentile(others, (0, 25, 75, 100))
    long_tailed = high > third + _FAR * (third - first)
    suspects = []
    for value in sorted(nines):
        likely_a_code = value < 0 or (np.count_nonzero(known == value) > 2 and not long_tailed)
        reach = (high - low) * (1 if likely_a_code else _FAR)
        if not low - reach <= value <= high + reach or value <= -99 < 0 <= low:
            suspects.append(value)
    return suspects


def may_be_real(word: str, count: int, others: Counter[str], is_target: bool) -> bool:
    """Return whether a word such as NA is written like the other categories, or is too common to be a lost label."""
    yes_or_no = set(map(label_key, others)) <= _YES_NO_WORDS
    alike = any(
        form.fullmatch(word) and 3 * sum(bool(form.fullmatch(other)) for other in others) >= 2 * len(others) > 0
        for form in (_ABBREVIATION, _SYMBOL)
    )
    common = is_target and count >= 3 and 4 * count >= others.total()
    return (alike and not yes_or_no and count > 1) or common


def spellings_by_case(counts: Counter[str]) -> list[list[str]]:
    """Return each group of texts that differ only in the case of their letters."""
    groups = defaultdict(list)
    for text in sorted(counts):
        groups[text.lower()].append(text)
    return [group for group in groups.values() if len(group) > 1]


def case_may_matter(group: Sequence[str], counts: Counter[str]) -> bool:
    """Return whether texts that differ only in case may be different categories.

    Male and male are one word typed carelessly. Short codes, and mixtures such as AaBb, may differ on purpose.
    """
    common = [text for text in group if counts[text] > 1 and 20 * counts[text] >= max(map(counts.__getitem__, group))]
    key = label_key(group[0])
    if len(common) < 2 or key in _YES_NO_WORDS:
        return False
    short_code = key.isalnum() and (len(key) <= 2 or len(set(filter(str.isalpha, key))) == 1)
    careless = all(text in (text.lower(), text.upper(), text.title(), text.capitalize()) for text in common)
    return short_code or not careless


def distinguishing_capitals(groups: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """Return the capital letters that tell the spellings within these groups apart."""
    places = (set(letters) for group in groups for letters in zip(*group, strict=False))
    return tuple(sorted({letter for letters in places if len(letters) > 1 for letter in letters if letter.isupper()}))


def ambiguity_question(
    ambiguities: Sequence[Ambiguity], options: Options, real_elsewhere: Collection[str] = ()
) -> UnclearError:
    """Return one question about all the ambiguities that are of the same kind as the first.

    The codes in `real_elsewhere` are real values in some other column, so they are not offered for every column.
    """
    kind = ambiguities[0].kind
    ambiguities = [ambiguity for ambiguity in ambiguities if ambiguity.kind is kind]
    columns, given = [ambiguity.column for ambiguity in ambiguities], options.missing or ()
    if kind is AmbiguityKind.CASE:
        choices = [
            Choice("match_case", listed(columns), Message("They are different categories")),
            Choice("match_case", NONE, Message("They are the same category")),
        ]
    else:
        codes = [
            text if kind is AmbiguityKind.CODE and text not in real_elsewhere else f"{ambiguity.column}={text}"
            for ambiguity in ambiguities
            for text in ambiguity.texts
        ]
        real = [f"{name}={NONE}" for name in columns]
        choices = [
            Choice("missing", listed([*given, *dict.fromkeys(codes)]), Message("It stands for a missing value")),
            Choice("missing", listed([*given, *real]), Message("It is a real value")),
        ]
    causes = one_per_line([ambiguity.cause for ambiguity in ambiguities])
    return UnclearError("{causes}", "Choose one:", *(choice.line for choice in choices), choices=choices, causes=causes)

"""The words of a text that do most for an answer."""

import re

import numpy as np

from kcsxl.columns import Label
from kcsxl.evidence import text
from kcsxl.model.text import Text

_NAMED_WORDS = 3
_KANJI, _KATAKANA, _HIRAGANA, _PARTICLES = (
    "\u3400-\u9fff々",
    "\u30a1-\u30faーｦ-ﾟ",
    "\u3041-\u3096",
    "がをはにのでともへやか",
)
_PREFIX = f"[おご](?=[{_KANJI}])"
_WORD = re.compile(
    rf"[^\W_\u3000-\u9fffｦ-ﾟ]+|[{_KATAKANA}]+"
    rf"|(?:{_PREFIX})?(?:[{_KANJI}]+(?![{_PARTICLES}])[{_HIRAGANA}](?=[{_KANJI}]))*[{_KANJI}]+"
    rf"(?:(?![がをはにのでともへや])(?:(?!を|{_PREFIX})[{_HIRAGANA}])+)?"
    rf"|(?<![{_KANJI}{_KATAKANA}{_HIRAGANA}])(?![{_PARTICLES}][^{_HIRAGANA}])[{_HIRAGANA}][{_HIRAGANA}ー]+"
)
"""A whole word. Japanese has no spaces, so there it is katakana, kanji with their ending, or hiragana alone."""


def telling_words(feature: Text, value: Label, sign: float) -> str:
    """Return the words of a text that move a score most one way. A term's weight is spread over its letters."""
    own, weight_of = text.prepared(value, *feature.reading.text), feature.weight_of
    credit = np.zeros(len(own))
    for term in sorted(set(text.terms_in(own, *feature.reading.text)) & weight_of.keys()):
        credit[(start := own.find(term)) : start + len(term)] += sign * weight_of[term] / len(term)
    words = {match[0]: credit[slice(*match.span())].sum() for match in reversed(list(_WORD.finditer(own)))}
    named = sorted((word for word in words if words[word] > 0), key=lambda word: -words[word])
    return ", ".join(named[:_NAMED_WORDS]) or "…"

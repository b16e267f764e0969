"""The functions of text."""

from collections.abc import Callable

import numpy as np

from kcsxl.columns import lower_case
from kcsxl.formula.arrays import NUMBER, TEXT, Array, Error, as_texts, failing, logicals, with_errors_of
from kcsxl.formula.expression import Function, Shape


def _of_texts(name: str, calculate: Callable[..., str]) -> Function:
    def rule(*arguments: Array) -> Array:
        texts = np.frompyfunc(calculate, len(arguments), 1)(*map(as_texts, arguments))
        return with_errors_of(Array(TEXT, np.zeros(texts.shape), texts), *arguments)

    return Function(name, rule, Shape.ELEMENTWISE)


def _find(wanted: Array, within: Array) -> Array:
    places = np.frompyfunc(str.find, 2, 1)(as_texts(within), as_texts(wanted)).astype(float) + 1
    return with_errors_of(failing(places == 0, Error.VALUE, Array(NUMBER, places)), wanted, within)


def _exact(one: Array, other: Array) -> Array:
    return with_errors_of(logicals(as_texts(one) == as_texts(other)), one, other)


FIND = Function("FIND", _find, Shape.ELEMENTWISE)
CHAR = _of_texts("CHAR", lambda code: chr(int(code)))
EXACT = Function("EXACT", _exact, Shape.ELEMENTWISE)
LEFT = _of_texts("LEFT", lambda text, count: text[: int(count)])
LOWER = _of_texts("LOWER", lower_case)
MID = _of_texts("MID", lambda text, first, count: text[int(first) - 1 :][: int(count)])
SUBSTITUTE = _of_texts("SUBSTITUTE", lambda text, old, new: text.replace(old, new) if old else text)
TRIM = _of_texts("TRIM", lambda text: " ".join(filter(None, text.split(" "))))

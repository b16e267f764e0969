"""Excel's rules for its operators."""

from collections.abc import Callable

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.arrays import (
    BLANK,
    NUMBER,
    TEXT,
    Array,
    Error,
    as_numbers,
    as_texts,
    checked,
    failing,
    logicals,
    with_errors_of,
)

_SAME_NUMBER = 2.0**-48
"""The relative difference below which numbers agree in their 15 digits, and so compare as equal."""


def on_numbers(calculate: Callable[..., Floats | Array]) -> Callable[..., Array]:
    """Return the rule for an operator or function of numbers, which converts its arguments and passes errors on."""

    def rule(*arguments: Array) -> Array:
        converted = [as_numbers(argument) for argument in arguments]
        result = calculate(*(argument.numbers for argument in converted))
        return with_errors_of(result if isinstance(result, Array) else checked(result), *converted)

    return rule


def order(left: Array, right: Array) -> Floats:
    """Return a number that is below 0 where the left value is the lesser, 0 where they are equal, and else above 0.

    Any text is above any number, and TRUE and FALSE are above any text. A blank is 0, empty text or FALSE, whichever
    suits the other side. Text compares without regard to case; its order is that of the code points, which is
    Excel's for plain letters and digits only.
    """
    difference = left.numbers - right.numbers
    difference[np.abs(difference) <= _SAME_NUMBER * np.abs(left.numbers)] = 0.0
    if all(type(side.kinds) is int and side.kinds == NUMBER for side in (left, right)):
        return difference
    if left.has(TEXT) or right.has(TEXT):
        difference += np.subtract(*_ranks(left, right))
    comparable = (left.kinds == right.kinds) | (left.kinds == BLANK) | (right.kinds == BLANK)
    return np.where(comparable, difference, np.subtract(left.kinds, right.kinds, dtype=float))


def _ranks(*sides: Array) -> list[Floats]:
    """Return the place of each text among those of all sides."""
    keys = [[text.lower() for text in np.ravel(np.asarray(side.texts, object))] for side in sides]
    places = {key: place for place, key in enumerate(sorted(set().union(*keys)))}
    return [
        np.array([places[key] for key in own], float).reshape(np.shape(side.texts))
        for own, side in zip(keys, sides, strict=True)
    ]


def _comparison(holds: np.ufunc) -> Callable[[Array, Array], Array]:
    return lambda left, right: with_errors_of(logicals(holds(order(left, right), 0)), left, right)


def _joined(left: Array, right: Array) -> Array:
    texts = as_texts(left) + as_texts(right)
    return with_errors_of(Array(TEXT, np.zeros(texts.shape), texts), left, right)


def _quotient(dividend: Floats, divisor: Floats) -> Array:
    return failing(divisor == 0, Error.DIVISION, checked(dividend / divisor))


def _power(base: Floats, exponent: Floats) -> Array:
    """Return the power as Excel has it. 0^0 is #NUM! there, though it is 1 in numpy and in LibreOffice."""
    powers = checked(base ** (exponent.item() if exponent.size == 1 else exponent))
    if (exponent > 0).all():
        return powers
    powers = failing((base == 0) & (exponent == 0), Error.NUMBER, powers)
    return failing((base == 0) & (exponent < 0), Error.DIVISION, powers)


OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "=": _comparison(np.equal),
    "<>": _comparison(np.not_equal),
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "&": _joined,
    "+": on_numbers(np.add),
    "-": on_numbers(np.subtract),
    "*": on_numbers(np.multiply),
    "/": on_numbers(_quotient),
    "^": on_numbers(_power),
}
negated = on_numbers(np.negative)

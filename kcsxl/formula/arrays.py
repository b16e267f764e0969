"""The values that formulas work on, and Excel's rules for turning one kind of value into another.

A formula is evaluated for all the rows that it is filled down at once. So every value is an array with three axes:
[formula, row, column]. An axis of length 1 is repeated, as numpy and Excel both do.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

import numpy as np

from kcsxl.columns import Floats

NUMBER, TEXT, LOGICAL, BLANK, ERROR = range(5)
"""The kinds of value. The first three are in the order in which Excel compares them."""
_NUMERIC_TEXT = re.compile(r" *[-+]?(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]?\d+)? *", re.ASCII)
_ZERO = np.zeros((1, 1, 1))


class Error(Enum):
    NOT_AVAILABLE = "#N/A"
    VALUE = "#VALUE!"
    DIVISION = "#DIV/0!"
    NUMBER = "#NUM!"
    REFERENCE = "#REF!"


@dataclass(eq=False, slots=True)
class Array:
    """Values of any kinds. `kinds` and `texts` are each an array, or else one value that holds for all."""

    kinds: Any
    numbers: Floats
    """The numbers, in the full shape. TRUE is 1, and whatever else is no number is 0."""
    texts: Any = ""
    """The text, or the name of the error. Whatever else has empty text."""
    is_reference: bool = False
    """Whether the values are still those of cells. SUM and its like pass over text in cells, but not text as such."""

    @staticmethod
    def of(table: Any) -> "Array":
        """Return one value, a column of them or a table. None and NaN are blank, as they are on a sheet."""
        if not isinstance(table, list | tuple | range | np.ndarray):
            kind, number, text = _split(table)
            return Array(kind, _ZERO + number, text)
        if not isinstance(table, np.ndarray) or table.dtype.kind not in "biuf":
            table = np.array(table, object)
        table = table.reshape(1, len(table), -1)
        if table.dtype == object:
            kinds, numbers, texts = np.frompyfunc(_split, 1, 3)(table)
            return Array(kinds.astype(np.int8), numbers.astype(float), texts).simplified()
        if table.dtype == bool:
            return logicals(table)
        blank = ~np.isfinite(table)
        if blank.any():
            return Array(np.where(blank, BLANK, NUMBER), np.where(blank, 0.0, table))
        return Array(NUMBER, table.astype(float, copy=False))

    @staticmethod
    def for_each_row(table: Any) -> "Array":
        """Return a value, or a row of values, for each row that a formula is filled down."""
        return Array.of(table).rearranged(lambda part: part.swapaxes(0, 1))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape

    @property
    def is_single(self) -> bool:
        """Whether each formula has just one value here."""
        return self.numbers.shape[1:] == (1, 1)

    def has(self, kind: int) -> bool:
        return self.kinds == kind if type(self.kinds) is int else bool((self.kinds == kind).any())

    def are(self, kind: int) -> np.ndarray:
        """Return whether each value is of this kind."""
        return np.full(self.shape, self.kinds == kind)

    def rearranged(self, rearrange: Callable[[np.ndarray], np.ndarray]) -> "Array":
        """Return the values in other places, given a function that moves those of any numpy array of this shape."""
        kinds, texts = (
            rearrange(np.broadcast_to(part, self.shape)) if isinstance(part, np.ndarray) else part
            for part in (self.kinds, self.texts)
        )
        return Array(kinds, rearrange(self.numbers), texts, self.is_reference)

    def repeated_to(self, shape: tuple[int, ...]) -> "Array":
        return self if shape == self.shape else self.rearranged(lambda part: np.broadcast_to(part, shape))

    def simplified(self) -> "Array":
        """Return the same values, with one kind for all if they share it. Arithmetic is then quicker."""
        if type(self.kinds) is int or not self.kinds.size or (self.kinds != (kind := int(self.kinds.flat[0]))).any():
            return self
        return Array(kind, self.numbers, self.texts if kind in (TEXT, ERROR) else "", self.is_reference)

    def cells(self) -> np.ndarray:
        """Return the values as Python has them: float, str, bool, None or `Error`."""
        if type(self.kinds) is int and self.kinds == NUMBER:
            return self.numbers
        cells, texts = self.numbers.astype(object), np.broadcast_to(np.asarray(self.texts, object), self.shape)
        for kind, source in ((TEXT, texts), (LOGICAL, self.numbers != 0), (BLANK, None)):
            np.copyto(cells, source, where=self.kinds == kind)  # type: ignore[arg-type]
        if self.has(ERROR):
            cells[self.are(ERROR)] = list(map(Error, texts[self.are(ERROR)]))
        return cells

    def numbers_only(self) -> Floats:
        """Return the numbers, with NaN for any other value."""
        return np.where(self.kinds == NUMBER, self.numbers, np.nan)


def logicals(truths: np.ndarray) -> Array:
    return Array(LOGICAL, truths.astype(float))


def checked(numbers: Floats) -> Array:
    """Return the results of arithmetic, with #NUM! for any that is not a finite number."""
    if math.isfinite(numbers.sum()):
        return Array(NUMBER, numbers)
    return where(np.isfinite(numbers), Array(NUMBER, numbers), Array.of(Error.NUMBER))


def where(condition: np.ndarray, if_so: Array, if_not: Array) -> Array:
    def chosen(one: Any, other: Any, dtype: type) -> Any:
        if not isinstance(one, np.ndarray) and not isinstance(other, np.ndarray) and one == other:
            return one
        return np.where(condition, np.asarray(one, dtype), np.asarray(other, dtype))

    kinds, texts = chosen(if_so.kinds, if_not.kinds, np.int8), chosen(if_so.texts, if_not.texts, object)
    return Array(kinds, np.where(condition, if_so.numbers, if_not.numbers), texts).simplified()


def failing(condition: Any, error: Error, otherwise: Array) -> Array:
    """Return the values, but with the error where the condition holds."""
    return where(condition, Array.of(error), otherwise) if condition.any() else otherwise


def with_errors_of(result: Array, *arguments: Array) -> Array:
    """Return the result, but with the first argument's error wherever an argument has one."""
    for argument in reversed(arguments):
        if argument.has(ERROR):
            result = where(argument.are(ERROR), argument, result)
    return result


def first_error(values: Array) -> Array:
    """Return one value for each formula: its first error, if it has any."""
    if not values.has(ERROR):
        return Array(NUMBER, _ZERO)
    first = values.are(ERROR).reshape(values.shape[0], -1).argmax(axis=1)
    return values.rearranged(lambda part: part.reshape(len(part), -1)[np.arange(len(part)), first, None, None])


def as_numbers(values: Array) -> Array:
    """Return the values as arithmetic takes them. A blank is 0, TRUE is 1, and text that is no number is #VALUE!."""
    if not values.has(TEXT):
        return with_errors_of(Array(NUMBER, values.numbers), values)
    numbers = np.frompyfunc(lambda text: float(text) if _NUMERIC_TEXT.fullmatch(text) else math.nan, 1, 1)(values.texts)
    numbers = np.where(values.kinds == TEXT, np.asarray(numbers, float), values.numbers)
    return with_errors_of(failing(np.isnan(numbers), Error.VALUE, Array(NUMBER, numbers)), values)


def as_logicals(values: Array) -> Array:
    """Return the values as a condition takes them. A number is TRUE unless it is 0, and text is #VALUE!."""
    truths = logicals(values.numbers != 0)
    return with_errors_of(failing(values.are(TEXT), Error.VALUE, truths) if values.has(TEXT) else truths, values)


def as_texts(values: Array) -> np.ndarray:
    """Return the text that & makes of each value."""
    texts = np.full(values.shape, values.texts, object)
    if values.has(NUMBER):
        texts[values.are(NUMBER)] = list(map(_number_text, values.numbers[values.are(NUMBER)].tolist()))
    if values.has(LOGICAL):
        texts[values.are(LOGICAL)] = np.where(values.numbers[values.are(LOGICAL)], "TRUE", "FALSE")
    return texts


def _number_text(number: float) -> str:
    text = f"{number + 0.0:.15G}"
    return np.format_float_positional(float(text), trim="-") if 1e-9 <= abs(number) < 1e-4 else text


def _split(cell: Any) -> tuple[int, float, str]:
    """Return a value's kind, number and text."""
    if isinstance(cell, str):
        return TEXT, 0.0, cell
    if isinstance(cell, bool | np.bool_):
        return LOGICAL, float(cell), ""
    if isinstance(cell, Error):
        return ERROR, 0.0, cell.value
    return (BLANK, 0.0, "") if cell is None or not math.isfinite(cell) else (NUMBER, float(cell), "")

"""The functions that make one number of many."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.arrays import BLANK, NUMBER, Array, Error, as_numbers, checked, failing, first_error, with_errors_of
from kcsxl.formula.expression import Function, Shape


def _counted(argument: Array) -> Array:
    """Return an argument as SUM takes it. Only in a value that is given directly do text and TRUE become numbers."""
    return as_numbers(argument) if argument.is_single and not argument.is_reference else argument


def _numbers_among(arguments: list[Array]) -> Floats:
    """Return [formula, value] for all the arguments together, with NaN for each value that is no number."""
    tables = [argument.numbers_only().reshape(argument.shape[0], -1) for argument in arguments]
    if len(tables) == 1:
        return tables[0]
    formulas = max(map(len, tables))
    return np.hstack([table if len(table) == formulas else table.repeat(formulas, axis=0) for table in tables])


def _count(numbers: Floats) -> Floats:
    return (numbers == numbers).sum(axis=1, dtype=float)


def _aggregate(name: str, calculate: Callable[[Floats], Floats], of_no_numbers: float | Error) -> Function:
    def rule(*arguments: Array) -> Array:
        counted = list(map(_counted, arguments))
        results = calculate(_numbers_among(counted))[:, None, None]
        if isinstance(of_no_numbers, Error):
            result = failing(np.isnan(results), of_no_numbers, checked(results))
        else:
            result = checked(np.where(np.isnan(results), of_no_numbers, results))
        return with_errors_of(result, *map(first_error, counted))

    return Function(name, rule, Shape.SINGLE)


def _mean(numbers: Floats) -> Floats:
    return np.nansum(numbers, axis=1) / _count(numbers)


def _ranked(numbers: Floats, places: Floats) -> Floats:
    """Return each formula's number at a place in rising order, counting from 0."""
    at = places.clip(0, numbers.shape[1] - 1).astype(np.intp)
    return np.take_along_axis(np.sort(numbers, axis=1), at[:, None], axis=1)[:, 0]


def _median(numbers: Floats) -> Floats:
    count = _count(numbers)
    return (_ranked(numbers, (count - 1) // 2) + _ranked(numbers, count // 2)) / 2


def _large(values: Array, rank: Array) -> Array:
    numbers, rank = _numbers_among([_counted(values)]), as_numbers(rank)
    ranks, count = np.ceil(rank.numbers[:, 0, 0]), _count(numbers)
    found = checked(_ranked(numbers, count - ranks)[:, None, None])
    found = failing(((ranks < 1) | (ranks > count))[:, None, None], Error.NUMBER, found)
    return with_errors_of(found, first_error(values), rank)


def _sum_of_products(*arguments: Array) -> Array:
    """Return SUMPRODUCT. Whatever is no number counts as 0, even TRUE."""
    products = reduce(np.multiply, (argument.numbers * (argument.kinds == NUMBER) for argument in arguments))
    return with_errors_of(checked(products.sum(axis=(1, 2), keepdims=True)), *map(first_error, arguments))


def _sum_of_squared_differences(x: Array, y: Array) -> Array:
    squares = np.square(x.numbers - y.numbers) * ((x.kinds == NUMBER) & (y.kinds == NUMBER))
    return with_errors_of(checked(squares.sum(axis=(1, 2), keepdims=True)), first_error(x), first_error(y))


def _count_of_numbers(*arguments: Array) -> Array:
    return Array(NUMBER, _count(_numbers_among(list(map(_counted, arguments))))[:, None, None])


def _count_of_entries(values: Array) -> Array:
    return Array(NUMBER, (~values.are(BLANK)).sum(axis=(1, 2), keepdims=True, dtype=float))


SUM = _aggregate("SUM", lambda numbers: np.nansum(numbers, axis=1), 0.0)
MAX = _aggregate("MAX", lambda numbers: np.fmax.reduce(numbers, axis=1), 0.0)
MIN = _aggregate("MIN", lambda numbers: np.fmin.reduce(numbers, axis=1), 0.0)
AVERAGE = _aggregate("AVERAGE", _mean, Error.DIVISION)
MEDIAN = _aggregate("MEDIAN", _median, Error.NUMBER)
STDEVP = _aggregate("STDEVP", lambda numbers: np.sqrt(_mean((numbers - _mean(numbers)[:, None]) ** 2)), Error.DIVISION)
LARGE = Function("LARGE", _large, Shape.SINGLE)
SUMPRODUCT = Function("SUMPRODUCT", _sum_of_products, Shape.SINGLE)
SUMXMY2 = Function("SUMXMY2", _sum_of_squared_differences, Shape.SINGLE, ranges=(0, 1))
COUNT = Function("COUNT", _count_of_numbers, Shape.SINGLE)
COUNTA = Function("COUNTA", _count_of_entries, Shape.SINGLE)

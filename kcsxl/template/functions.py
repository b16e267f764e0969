"""The spreadsheet functions and operators that the formula workbook uses, as far as it uses them.

A value is a number, text, a truth value, None for an empty cell, or a matrix of those. NaN stands for any error.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from kcsxl.columns import Floats, label_text
from kcsxl.formula.address import address


def is_error(value: Any) -> bool:
    return isinstance(value, float) and math.isnan(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, float) and not math.isnan(value)


def _number(value: Any) -> Any:
    return value.astype(float, copy=False) if isinstance(value, np.ndarray) else np.float64(value or 0)


def _matrix(value: Any) -> Floats:
    return np.atleast_2d(_number(value))


def _text(value: Any) -> str:
    return "" if value is None else label_text(value)


def _numbers(*values: Any) -> Floats:
    """Text and empty cells are passed over."""
    found = []
    for cells in map(np.ravel, values):
        found.append(cells if cells.dtype == float else [cell for cell in cells if isinstance(cell, float)])
    return np.concatenate(found)


def _of_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*map(_number, values))


def _summary(function: Callable[[Floats], Any], of_none: float = math.nan) -> Callable[..., float]:
    return lambda *values: float(function(found)) if len(found := _numbers(*values)) else of_none


def _index(cells: Any, row: float, column: float = 1) -> Any:
    if is_error(row) or is_error(column):
        return math.nan
    cells = np.atleast_2d(cells)
    if len(cells) == 1 and column == 1:
        row, column = 1, row
    return cells[int(row) - 1, int(column) - 1] if row <= len(cells) else None


def _match(wanted: Any, cells: Any, _exactly: float) -> float:
    places = np.flatnonzero(np.ravel(cells) == wanted)
    return float(places[0] + 1) if places.size else math.nan


def _inverse(cells: Any) -> Any:
    try:
        return np.linalg.inv(_matrix(cells))
    except np.linalg.LinAlgError:
        return np.full_like(cells, math.nan)


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": _of_numbers(operator.lt),
    "<=": _of_numbers(operator.le),
    ">": _of_numbers(operator.gt),
    ">=": _of_numbers(operator.ge),
    "&": lambda left, right: _text(left) + _text(right),
    "+": _of_numbers(operator.add),
    "-": _of_numbers(operator.sub),
    "*": _of_numbers(operator.mul),
    "/": _of_numbers(operator.truediv),
    "^": _of_numbers(operator.pow),
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ABS": _of_numbers(np.abs),
    "ADDRESS": lambda row, column, _relative: address(int(row), int(column)),
    "AND": lambda *values: all(values),
    "AVERAGE": _summary(np.mean),
    "COS": _of_numbers(np.cos),
    "COUNT": _summary(len, 0.0),
    "COUNTA": lambda cells: float(sum(cell is not None for cell in np.ravel(cells))),
    "EXP": _of_numbers(np.exp),
    "INDEX": _index,
    "INT": _of_numbers(np.floor),
    "ISBLANK": lambda value: value is None,
    "ISERROR": is_error,
    "ISLOGICAL": lambda value: isinstance(value, bool | np.bool_),
    "ISNUMBER": _is_number,
    "LARGE": lambda cells, rank: np.sort(_numbers(cells))[-int(rank)],
    "LOG10": _of_numbers(np.log10),
    "LOWER": lambda value: _text(value).lower(),
    "MATCH": _match,
    "MAX": _summary(np.max, 0.0),
    "MEDIAN": _summary(np.median),
    "MIN": _summary(np.min, 0.0),
    "MINVERSE": _inverse,
    "MMULT": lambda left, right: _matrix(left) @ _matrix(right),
    "MOD": _of_numbers(np.mod),
    "NA": lambda: math.nan,
    "NOT": operator.not_,
    "OR": lambda *values: any(values),
    "SIN": _of_numbers(np.sin),
    "SQRT": _of_numbers(np.sqrt),
    "STDEVP": _summary(np.std),
    "SUBSTITUTE": lambda value, old, new: _text(value).replace(old, new),
    "SUM": _summary(np.sum, 0.0),
    "SUMPRODUCT": lambda *values: float(np.sum(reduce(operator.mul, map(_number, values)))),
    "TRANSPOSE": np.transpose,
    "TRIM": lambda value: " ".join(filter(None, _text(value).split(" "))),
}

"""The functions of dates. A workbook counts its days from 1900 or from 1904."""

from collections.abc import Callable

import numpy as np

from kcsxl.columns import DAY_ZERO, Floats
from kcsxl.formula.arrays import Array, Error, checked, failing
from kcsxl.formula.evaluation import Evaluator
from kcsxl.formula.expression import Expression, Function, Shape
from kcsxl.formula.operators import on_numbers

_DAY_ZERO = np.datetime64(DAY_ZERO, "D")
_LAST_DAY = 2_958_465  # 9999-12-31
_FALSE_LEAP_DAY = 60  # Excel counts a 29 February 1900, so earlier serials are one day out


def _of_a_day(name: str, calculate: Callable[[np.ndarray], np.ndarray]) -> Function:
    """Return a function of a serial. `calculate` gets it as whole days from 1900."""

    def rule(evaluator: Evaluator, argument: Expression) -> Array:
        def of_serials(serials: Floats) -> Array:
            days = np.floor(serials) + evaluator.workbook.day_shift
            result = checked(calculate(days.clip(0, _LAST_DAY).astype(int)).astype(float))
            return failing((serials < 0) | (days > _LAST_DAY), Error.NUMBER, result)

        return on_numbers(of_serials)(evaluator.value(argument))

    return Function(name, rule, Shape.ELEMENTWISE, lazy=True)


def _month(days: np.ndarray) -> np.ndarray:
    dates = _DAY_ZERO + np.where(days < _FALSE_LEAP_DAY, days.clip(1) + 1, days)
    return dates.astype("datetime64[M]").astype(int) % 12 + 1


def _date(evaluator: Evaluator, *arguments: Expression) -> Array:
    """Return DATE, for a date from March 1900 on."""

    def serial(year: Floats, month: Floats, day: Floats) -> Floats:
        first = (12 * (year.astype(int) - 1970) + month.astype(int) - 1).astype("datetime64[M]")
        return (first.astype("datetime64[D]") - _DAY_ZERO).astype(float) + day - 1 - evaluator.workbook.day_shift

    return on_numbers(serial)(*map(evaluator.value, arguments))


DATE = Function("DATE", _date, Shape.ELEMENTWISE, lazy=True)
MONTH = _of_a_day("MONTH", _month)
WEEKDAY = _of_a_day("WEEKDAY", lambda days: (days - 1) % 7 + 1)

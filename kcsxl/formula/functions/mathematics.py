"""The functions of single numbers, and of matrices."""

from collections.abc import Callable

import numpy as np

from kcsxl.columns import Floats
from kcsxl.formula.arrays import NUMBER, Array, Error, checked, failing, first_error, with_errors_of
from kcsxl.formula.expression import Function, Shape
from kcsxl.formula.operators import on_numbers


def _of_numbers(name: str, calculate: Callable[..., Floats | Array]) -> Function:
    return Function(name, on_numbers(calculate), Shape.ELEMENTWISE)


def _of_matrices(name: str, calculate: Callable[..., Floats]) -> Function:
    """Return a function that takes nothing but numbers. Even a blank or TRUE is #VALUE!."""

    def rule(*matrices: Array) -> Array:
        result = checked(calculate(*(matrix.numbers for matrix in matrices)))
        for matrix in matrices:
            result = failing(~matrix.are(NUMBER).all(axis=(1, 2), keepdims=True), Error.VALUE, result)
        return with_errors_of(result, *map(first_error, matrices))

    return Function(name, rule)


def _rounded(numbers: Floats, digits: Floats) -> Floats:
    """Return numbers rounded as ROUND does.

    A half goes away from 0, and so does what would be a half but for rounding error, such as 2.675 * 100.
    """
    scale = 10.0 ** np.trunc(digits)
    return np.sign(numbers) * np.floor(np.abs(numbers) * scale * (1 + 2.0**-52) + 0.5) / scale


def _remainder(dividend: Floats, divisor: Floats) -> Array:
    return failing(divisor == 0, Error.DIVISION, checked(np.mod(dividend, divisor)))


def _inverse(matrix: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(matrix), float)
    except np.linalg.LinAlgError:
        return np.full(matrix.shape, np.nan)


ABS, INT, SQRT = _of_numbers("ABS", np.abs), _of_numbers("INT", np.floor), _of_numbers("SQRT", np.sqrt)
EXP, LN, LOG10 = _of_numbers("EXP", np.exp), _of_numbers("LN", np.log), _of_numbers("LOG10", np.log10)
ASINH = _of_numbers("ASINH", np.arcsinh)
SIN, COS = _of_numbers("SIN", np.sin), _of_numbers("COS", np.cos)
ROUND, MOD = _of_numbers("ROUND", _rounded), _of_numbers("MOD", _remainder)
MMULT, MINVERSE = _of_matrices("MMULT", np.matmul), _of_matrices("MINVERSE", _inverse)

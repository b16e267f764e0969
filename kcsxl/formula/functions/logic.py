"""The functions that choose, and those that tell what kind a value is."""

import numpy as np

from kcsxl.formula.arrays import (
    BLANK,
    ERROR,
    LOGICAL,
    NUMBER,
    Array,
    Error,
    as_logicals,
    failing,
    first_error,
    logicals,
    where,
    with_errors_of,
)
from kcsxl.formula.evaluation import Evaluator
from kcsxl.formula.expression import Constant, Expression, Function, Shape

_FALSE = Constant(False)


def _if(evaluator: Evaluator, condition: Expression, if_so: Expression, if_not: Expression = _FALSE) -> Array:
    """Return IF. A branch that no row takes is not evaluated."""
    truths = as_logicals(evaluator.value(condition))
    taken = truths.numbers != 0
    if truths.is_single and (taken.all() or not taken.any()):
        return with_errors_of(evaluator.value(if_so if taken.any() else if_not), truths)
    return with_errors_of(where(taken, evaluator.value(if_so), evaluator.value(if_not)), truths)


def _if_error(evaluator: Evaluator, tried: Expression, otherwise: Expression) -> Array:
    values = evaluator.value(tried)
    return where(values.are(ERROR), evaluator.value(otherwise), values) if values.has(ERROR) else values


def _connective(name: str, decisive: bool) -> Function:
    """Return AND or OR, which is `decisive` if any value is. Text and blanks in cells are passed over."""

    def rule(*arguments: Array) -> Array:
        given = [
            as_logicals(values) if values.is_single and not values.is_reference else values for values in arguments
        ]
        any_counted = any_decisive = np.zeros((1, 1, 1), bool)
        for values in given:
            counted = values.are(NUMBER) | (values.kinds == LOGICAL)
            any_counted = any_counted | counted.any(axis=(1, 2), keepdims=True)
            any_decisive = any_decisive | (counted & ((values.numbers != 0) == decisive)).any(
                axis=(1, 2), keepdims=True
            )
        result = failing(~any_counted, Error.VALUE, logicals(any_decisive == decisive))
        return with_errors_of(result, *map(first_error, given))

    return Function(name, rule, Shape.SINGLE)


def _not(values: Array) -> Array:
    truths = as_logicals(values)
    return with_errors_of(logicals(truths.numbers == 0), truths)


def _is_not_available(values: Array) -> Array:
    return logicals(values.are(ERROR) & (values.texts == Error.NOT_AVAILABLE.value))


def _kind_test(name: str, kind: int) -> Function:
    return Function(name, lambda values: logicals(values.are(kind)), Shape.ELEMENTWISE)


IF = Function("IF", _if, Shape.ELEMENTWISE, lazy=True)
IFERROR = Function("IFERROR", _if_error, Shape.ELEMENTWISE, lazy=True)
AND, OR = _connective("AND", decisive=False), _connective("OR", decisive=True)
NOT = Function("NOT", _not, Shape.ELEMENTWISE)
NA = Function("NA", lambda: Array.of(Error.NOT_AVAILABLE), Shape.SINGLE)
ISNA = Function("ISNA", _is_not_available, Shape.ELEMENTWISE)
ISBLANK, ISERROR = _kind_test("ISBLANK", BLANK), _kind_test("ISERROR", ERROR)
ISLOGICAL, ISNUMBER = _kind_test("ISLOGICAL", LOGICAL), _kind_test("ISNUMBER", NUMBER)

"""Whether a target holds classes or a number."""

import numpy as np

from kcsxl.columns import Column
from kcsxl.options import OPTIONS, Options
from kcsxl.reading.roles.members import known_values
from kcsxl.reading.roles.probe import Probe

_FEWEST_COUNTS = 5
_LEAST_EXPLAINED = 0.05
_ORDER_MATTERS = 3
"""How many times better the odds of the explained variance must be for the value than for the classes."""


def apparent_task(target: Column) -> str:
    """Return "regress" for a continuous target, and else "classify".

    A few values that repeat, or codes counted from 0 or 1, are classes.
    """
    if target.kind == "category":
        return "classify"
    values = known_values(target)
    distinct = np.unique(values)
    if len(distinct) <= 2:
        return "classify"
    if (distinct != distinct.round()).any():
        return "regress"
    coded = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    few = len(distinct) <= 10 or (coded and len(distinct) <= 30)
    return "classify" if few and len(values) >= 2 * len(distinct) else "regress"


def may_be_a_count(target: Column, options: Options) -> bool:
    """Return whether apparent classes could as well be a number, and no option has settled that."""
    is_settled = (
        options.task or options.gives_numbers or any(OPTIONS[o].tasks == ("classify",) for o in options.given())
    )
    if is_settled or target.kind != "number" or apparent_task(target) != "classify":
        return False
    return len(np.unique(known_values(target))) >= _FEWEST_COUNTS


def order_matters(probe: Probe) -> bool:
    """Return whether the value is far easier to predict than the exact class. For codes, the two are as hard."""
    number, classes = probe.explained_as_number_and_as_classes()
    return number > _LEAST_EXPLAINED and number * (1 - classes) > _ORDER_MATTERS * classes * (1 - number)

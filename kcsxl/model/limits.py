"""How far a column's values may go before the training rows say nothing about them."""

import math
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Mask

EXTREME_GAP = 20
"""The distance of an extreme value from the rest, in spans of all the others. No income or price trails off so far."""


class Limits(NamedTuple):
    """The limits of a feature. Beyond `least` and `most` there is a caution, and from the far limits on no answer."""

    far_below: float = -math.inf
    least: float = -math.inf
    most: float = math.inf
    far_above: float = math.inf


def beyond_range(values: Floats) -> Limits:
    """Return limits that are a quarter of the training range out, or more where the values are few or trail off."""
    values = np.sort(values[~is_extreme(values)])
    # np.quantile would take most of the time of a search on a wide table.
    least, low, high, most = np.interp(
        np.array([0, 0.01, 0.99, 1]) * (len(values) - 1), np.arange(len(values)), values
    ).tolist()
    margin = (most - least) * (0.25 + 4 / len(values)) or abs(most) or 1.0
    if (values == values.round()).all():
        margin = max(margin, 2.5)  # a count that has been 0 or 1 may well be 2
    return _rounded(least - max(margin, 3 * (low - least)), least, most, most + max(margin, 3 * (most - high)))


def fences(values: Floats) -> Limits:
    """Return limits for finding outliers, whose range may hold the very spikes. On a bell curve, far is at 4.4σ."""
    low, middle, high = np.quantile(values, [0.025, 0.5, 0.975], method="nearest").tolist()
    loose = beyond_range(values)
    if len(values) < 40 or len(np.unique(values)) < 10:
        return loose
    below = low - 1.25 * (middle - low) if low < middle else loose.far_below
    above = high + 1.25 * (high - middle) if middle < high else loose.far_above
    inside = values[(below < values) & (values < above)]
    return _rounded(below, float(inside.min()), float(inside.max()), above)


def far_in_time(values: Floats, reach: float) -> Limits:
    """Return limits that allow other times, but not a mistyped year: five spans away, and at least `reach`."""
    margin = max(5 * float(np.ptp(values)), reach)
    first, last = float(values.min()) - margin, float(values.max()) + margin
    return _rounded(first, first, last, last)


def is_extreme(values: Floats) -> Mask:
    """Return whether each value is one of the few, such as 999999, that a huge gap parts from the rest."""
    known = values[~np.isnan(values)]
    few = max(len(known) // 100, 1)
    if len(known) < 10:
        return np.zeros(len(values), bool)
    low, high = np.partition(known, [few, -1 - few])[[few, -1 - few]]
    gap = EXTREME_GAP * (high - low) or math.inf
    return (values < low - gap) | (values > high + gap)


def _rounded(far_below: float, least: float, most: float, far_above: float) -> Limits:
    """Return the limits rounded outwards, to numbers that no program alters in saving."""
    span = max(far_above - far_below, 1e-9 * abs(most))
    digits = 4 - math.floor(math.log10(span))
    step = 10.0**-digits
    below = (round((round(value / step) - 1) * step, digits) for value in (far_below, least))
    above = (round((round(value / step) + 1) * step, digits) for value in (most, far_above))
    return Limits(*below, *above)

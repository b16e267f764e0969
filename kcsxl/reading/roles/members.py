"""Evidence about columns whose values repeat. Each value, such as one lot or one customer, is a *member*."""

import numpy as np

from kcsxl.columns import Column, Floats

FEWEST_MEMBERS = 5
_LARGEST_SHARE = 0.4
_SHORT_STAY = 1 / 5
"""The share of the whole time within which a lot begins and ends. It is the length of one fold."""


def known_values(column: Column) -> Floats:
    return column.values[~np.isnan(column.values)]


def holds_whole_numbers(column: Column) -> bool:
    return column.kind == "number" and not column.unit and not (np.floor(column.values) < column.values).any()


def member_count(column: Column) -> int:
    """Return the number of members, or 0 if rows could not be held out by this column."""
    if column.kind != "category" and not holds_whole_numbers(column):
        return 0
    sizes = np.unique(known_values(column), return_counts=True)[1]
    repeats = sizes.sum() >= 1.25 * len(sizes) and 2 * sizes.sum() >= len(column.values)
    return len(sizes) if repeats and len(sizes) >= FEWEST_MEMBERS and sizes.max() <= _LARGEST_SHARE * sizes.sum() else 0


def pair_count(one: Floats, other: Floats) -> int:
    """Return the number of different pairs of values."""
    return len(np.unique(np.nan_to_num(one) + 1j * np.nan_to_num(other)))


def is_fixed_by(column: Column, other: Column) -> bool:
    """Return whether each member of the other column has one value in this one, as a store has one size."""
    return pair_count(column.values, other.values) == len(np.unique(np.nan_to_num(other.values)))


def first_moments(members: Floats, times: Floats) -> Floats | None:
    """Return when each row's member first appeared, if members come and go as lots do, or else None."""
    member = np.unique(members, return_inverse=True)[1]
    first, last = np.full(member.max() + 1, np.inf), np.full(member.max() + 1, -np.inf)
    np.minimum.at(first, member, times)
    np.maximum.at(last, member, times)
    return first[member] if np.median((last - first)[member]) < _SHORT_STAY * np.ptp(times) else None


def comes_and_goes(column: Column, times: Floats) -> bool:
    known = ~np.isnan(column.values + times)
    return bool(known.any()) and first_moments(column.values[known], times[known]) is not None

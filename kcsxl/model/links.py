"""The columns that cannot change one at a time: nested categories, strongly correlated numbers, and mixtures."""

from collections.abc import Iterator, Sequence
from itertools import compress, permutations
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.model.coded_features import Category, Coded
from kcsxl.model.features import Blank, Feature
from kcsxl.model.text import Text

_CORRELATED = 0.9
"""The correlation from which one number leaves another under half of its spread."""
_NESTED = 0.95
"""The share of the errors in guessing one category that knowing another must save: Goodman and Kruskal's lambda."""
_ATTRIBUTE = 0.98
"""The share of a number's variance that a category must explain, as a store does its floor area."""
STEADY = 0.05
"""The most that a fixed sum of numbers varies, as a share of the standard deviation of its parts."""
_SPARE_ROWS = 10
"""The rows that are needed beyond one for each category or column, or chance alone could make a link."""
_RANKED_ROWS = 600
"""Enough rows to know a high correlation to about 0.01."""
_MOST_NUMBERS, _MOST_CATEGORIES = 300, 20


class Link(NamedTuple):
    """Some features that move together, by their indices. The one that tells most about the others is first."""

    features: tuple[int, ...]
    is_mixture: bool = False
    """Whether they have the same sum in every row. Each part can still change, if the others make room."""


def find_links(features: Sequence[Feature], stored: Floats) -> tuple[Link, ...]:
    """Return the links that some rows show. No feature is in two, and an idle one can only be part of a mixture."""
    own = {f.name: at for at, f in reversed(list(enumerate(features))) if _can_be_linked(f) and np.ptp(stored[:, at])}
    ranked = sorted(own.values(), key=lambda at: (-features[at].influence, at))
    numbers = [at for at in ranked if not isinstance(features[at], Coded)][:_MOST_NUMBERS]
    categories = [at for at in ranked if isinstance(features[at], Coded) and not features[at].is_idle]
    categories = sorted(categories[:_MOST_CATEGORIES], key=lambda at: -len(np.unique(stored[:, at])))
    if len(ranked) < 2 or len(stored) < 2 + _SPARE_ROWS:
        return ()

    correlations = np.atleast_2d(np.corrcoef(stored.T[numbers])) if numbers else np.empty((0, 0))
    sums = fixed_sums(stored, numbers, correlations) if len(stored) >= len(numbers) + _SPARE_ROWS else []
    mixtures = [parts for parts in sums if len(parts) > 2 and stored[:, parts].min() >= 0]
    is_left = np.array(
        [not features[at].is_idle and not any(at in parts for parts in mixtures) for at in numbers], bool
    )
    numbers = list(compress(numbers, is_left))
    depends = _dependence(stored, categories, numbers, correlations[np.ix_(is_left, is_left)])
    return (
        *(Link(tuple(parts), is_mixture=True) for parts in mixtures),
        *(Link(tuple(family)) for family in _families(depends, categories + numbers)),
    )


def fixed_sums(rows: Floats, places: list[int], correlations: Floats) -> list[list[int]]:
    """Return each set of the columns at these places whose sum is the same in every row."""
    return [
        parts
        for parts in _families(_in_one_equation(correlations, 0.01), places)
        if rows[:, parts].sum(axis=1).std() < STEADY * rows[:, parts].std(axis=0).mean()
    ]


def _can_be_linked(feature: Feature) -> bool:
    return isinstance(feature, Category) or not isinstance(feature, Coded | Text | Blank)


def _dependence(stored: Floats, categories: list[int], numbers: list[int], correlations: Floats) -> Mask:
    """Return whether each of these features, the categories first, all but fixes each other one."""
    count, sample = len(categories), stored[:: len(stored) // _RANKED_ROWS + 1].T[numbers]
    depends = np.zeros((count + len(numbers),) * 2, bool)
    if len(numbers) > 1:
        # By ranks, since a single extreme row can give any two columns a high correlation.
        ranks = [np.searchsorted(np.sort(column), column) for column in sample]
        with np.errstate(invalid="ignore"):  # a column that seldom varies may not do so in these rows
            depends[count:, count:] = np.abs(np.corrcoef(ranks)) >= _CORRELATED
        if len(stored) >= len(numbers) + _SPARE_ROWS:
            depends[count:, count:] |= _in_one_equation(correlations, 0.1)
    codes = [np.unique(stored[:, at], return_inverse=True)[1] for at in categories]
    for first, second in permutations(range(count), 2):
        depends[first, second] = _lies_within(codes[first], codes[second])
    for first, own in enumerate(codes):
        depends[first, count:] = [_is_attribute(own, stored[:, at]) for at in numbers]
    return depends


def _lies_within(fine: Indices, coarse: Indices) -> bool:
    """Return whether one category tells another. The first row of each is no evidence, and so is not counted."""
    counts = np.zeros((fine.max() + 1, coarse.max() + 1))
    np.add.at(counts, (fine, coarse), 1)
    by_chance = (len(fine) - len(counts)) * (1 - counts.sum(axis=0).max() / len(fine))
    return bool(by_chance >= _SPARE_ROWS / 2 and len(fine) - counts.max(axis=1).sum() <= (1 - _NESTED) * by_chance)


def _is_attribute(codes: Indices, values: Floats) -> bool:
    sizes = np.bincount(codes)
    within, spare = np.square(values - (np.bincount(codes, values) / sizes)[codes]).sum(), len(codes) - len(sizes)
    return bool(spare >= _SPARE_ROWS and within / spare <= (1 - _ATTRIBUTE) * values.var())


def _in_one_equation(correlations: Floats, least_share: float) -> Mask:
    """Return whether each pair of columns has so much of a share in a linear equation that all the rows satisfy."""
    variances, directions = np.linalg.eigh(correlations)
    steady = directions[:, variances < STEADY**2]
    return np.abs(steady @ steady.T) > least_share


def _families(joined: Mask, members: list[int]) -> Iterator[list[int]]:
    """Yield each set of two or more members that a chain of pairs joins, in their given order."""
    labels = np.arange(len(members))
    for first, second in np.argwhere(joined).tolist():
        labels[labels == labels[second]] = labels[first]
    for label in dict.fromkeys(labels.tolist()):
        if len(places := np.flatnonzero(labels == label)) > 1:
            yield [members[place] for place in places]

"""The values along which What if charts a column, and how the columns that are linked to it follow."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats
from kcsxl.model.baselines import typical_by_category
from kcsxl.model.changes import Change, Remix, Replacement, Shift
from kcsxl.model.frozen import FrozenModel
from kcsxl.rounding import round_significant

_MOST_POINTS, _FEWEST_POINTS = 13, 5
_CHANGES_A_CHART = 56
"""The most points × parts in the chart of a mixture's part. Each point changes all the parts, which takes time."""


class Sweep(NamedTuple):
    column: Column
    """The column, with the values to chart."""
    change: Change
    followers: list[str]
    """The other columns that change with it."""


def sweeps(model: FrozenModel, columns: list[Column], names: list[str]) -> Iterator[Sweep]:
    """Yield the sweep of each named column, given the training rows of all the model's own.

    A text has none. Linked columns share one, but the parts of a mixture each have their own.
    """
    encoding, named, done = model.encoding, {column.name: column for column in columns}, set[str]()
    for name in (name for name in names if name in named):
        link = encoding.link_of(name)
        column = named[encoding.features[link.features[0]].name if link and not link.is_mixture else name]
        affordable = _CHANGES_A_CHART // len(link.features) if link and link.is_mixture else _MOST_POINTS
        points = _points(column, min(max(affordable, _FEWEST_POINTS), _MOST_POINTS))
        if column.name in done or column.holds_words or len(points) < 2:
            continue
        done.add(column.name)
        swept, places = replace(column, values=points), encoding.places(column.name)
        values = np.column_stack([encoding.features[index].stored(swept) for index in places])
        if not link:
            yield Sweep(swept, Replacement(places, values), [])
            continue
        own = next(index for index in link.features if index in places)
        others, stored = [index for index in link.features if index != own], encoding.stored(columns)
        rest = [index for index in places if index != own]
        first, last = values[:, places.index(own)], values[:, [places.index(index) for index in rest]]
        change: Change
        if link.is_mixture:
            usual = np.tile(stored[:, others].mean(axis=0), (len(points), 1))
            change = Remix([own, *others], np.column_stack([first, usual]))
        elif column.kind == "category":
            change = Replacement([own, *others], typical_by_category(encoding, link, stored, first))
        else:
            change = _shift([own, *others, *rest], first, last, stored)
        yield Sweep(swept, change, [encoding.features[index].name for index in others])


def _shift(features: list[int], first: Floats, further: Floats, stored: Floats) -> Shift:
    """Return the change in which linked numbers follow the first. Its column's `further` features come last."""
    lead, followers = stored[:, features[0]], stored[:, features[1 : len(features) - further.shape[1]]].T
    slopes = [round_significant(float(np.cov(lead, values, bias=True)[0, 1] / lead.var()), 6) for values in followers]
    ranges = [(float(values.min()), float(values.max())) for values in followers]
    return Shift(features, np.column_stack([first, np.zeros((len(first), len(slopes))), further]), slopes, ranges)


def _points(column: Column, most: int) -> Floats:
    """Return the commonest values of a column that has few, or else even steps over all but its extremes."""
    known = column.values[~np.isnan(column.values)]
    distinct, counts = np.unique(known, return_counts=True)
    if column.kind == "category" or len(distinct) <= most:
        return np.sort(distinct[np.argsort(-counts, kind="stable")[:most]])
    low, high = np.quantile(known, [0.003, 0.997], method="nearest")
    points = np.linspace(low, high, most)
    in_days = column.kind == "date" and np.ptp(points) > 30
    return points.round() if in_days else np.array([round_significant(point, 10) for point in points])

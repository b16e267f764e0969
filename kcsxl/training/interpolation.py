"""The error between the levels of a column, such as between the three temperatures of a designed experiment.

No held-out row lies there, so cross-validation cannot see it. But the model is right at the levels, and a polynomial
through its answers there is a second opinion on the values between them. Their difference estimates the error, as it
does in an embedded Runge–Kutta pair.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.intervals import COVERAGE, BetweenLevels
from kcsxl.reading.roles.probe import CLEARLY
from kcsxl.rounding import round_significant
from kcsxl.training.encoded_rows import EncodedRows

_ROWS, _MOST_COLUMNS = 100, 8
_FEWEST_LEVELS, _MOST_LEVELS, _ROWS_A_LEVEL = 3, 100, 3
"""A column has levels if it has so few values, and each comes so many times on average."""
_POINTS = (3, 4, 6)
"""The numbers of nearby levels that a polynomial goes through. Smooth curves need many, and uneven levels need few."""
_MINOR = 0.1
"""The share of the worst column's error below which another's is not worth a mention."""
_DESIGNED = 0.15
"""The χ² for each degree of freedom below which levels were planned. Rows that came by chance have about 1."""


class _Column(NamedTuple):
    name: str
    errors: Floats
    """The error of each sampled row, were it moved towards the next level of this column."""
    widening: BetweenLevels


@dataclass(frozen=True, eq=False)
class Interpolation:
    """What a regression's error gains between the levels of its columns."""

    columns: tuple[_Column, ...] = ()
    """The worst comes first."""
    is_designed: bool = False
    """Whether somebody planned the levels. If the rows came by chance, new ones will have the same few values."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self._leading]

    @property
    def widenings(self) -> tuple[BetweenLevels, ...]:
        return tuple(column.widening for column in self._leading)

    @property
    def coarse_names(self) -> list[str]:
        """The planned columns with so few levels that any curve through them looks like a parabola."""
        return sorted(c.name for c in self.columns if self.is_designed and len(c.widening.levels) == _FEWEST_LEVELS)

    def rmse(self, at_the_levels: float) -> float:
        """Return the error of rows that are between the levels of every column, from that of held-out rows."""
        return math.hypot(at_the_levels, _rms(np.sum([column.errors for column in self.columns], axis=0)))

    def matters(self, at_the_levels: float) -> bool:
        return self.rmse(at_the_levels) > CLEARLY * at_the_levels

    @property
    def _leading(self) -> list[_Column]:
        return [column for column in self.columns if _rms(column.errors) > _MINOR * _rms(self.columns[0].errors)]


def interpolation(model: FrozenModel, rows: EncodedRows, compiled: bool) -> Interpolation:
    """Measure the most influential of the columns that have levels."""
    features, random = model.encoding.features, np.random.RandomState(0)
    sample = rows.stored[random.randint(len(rows.stored), size=_ROWS)]
    columns, sizes = [], []
    for index in np.argsort(-model.encoding.influences, kind="stable").tolist():
        feature = features[index]
        if not feature.is_measurement or feature.is_idle or feature.name == rows.data.time:
            continue
        levels, level = np.unique(rows.stored[:, index], return_inverse=True)
        if _FEWEST_LEVELS <= len(levels) <= min(_MOST_LEVELS, len(rows.stored) / _ROWS_A_LEVEL):
            f, errors = _errors_between(model, sample, index, levels, random, compiled)
            width = round_significant(float(np.quantile(np.abs(errors), COVERAGE)), 4)
            errors *= f if model.head.logarithmic else 1.0
            columns.append(_Column(feature.name, errors, BetweenLevels(index, width, tuple(levels.tolist()))))
            sizes.append(np.bincount(level, rows.data.counts).astype(float))
        if len(columns) == _MOST_COLUMNS:
            break
    columns.sort(key=lambda column: -_rms(column.errors))
    return Interpolation(tuple(columns), bool(sizes) and _are_planned(sizes))


def _are_planned(sizes: list[Floats]) -> bool:
    """Return whether the levels of some columns have numbers of rows that are too symmetric for chance.

    A design runs the lowest level as often as the highest, and so on inwards, though it may favour the centre.
    """
    chi_square = sum(np.sum((each - each[::-1]) ** 2 / (each + each[::-1])) / 2 for each in sizes)
    return bool(chi_square < _DESIGNED * sum(len(each) // 2 for each in sizes))


def _errors_between(
    model: FrozenModel, sample: Floats, index: int, levels: Floats, random: np.random.RandomState, compiled: bool
) -> tuple[Floats, Floats]:
    """Move each row towards a neighbouring level. Return f there, and how far the best polynomial differs.

    The polynomials are on the scales that the model has, so with the logarithm a difference is a share of f.
    """
    own = np.searchsorted(levels, sample[:, index])
    lower = (own - random.randint(2, size=len(sample))).clip(0, len(levels) - 2)
    values = levels[lower] + random.random_sample(len(sample)) * np.diff(levels)[lower]
    nearest = levels[np.argsort(np.abs(levels - values[:, None]), axis=1)[:, : max(_POINTS)]]
    tried = np.column_stack([values, nearest])
    moved = np.repeat(sample, tried.shape[1], axis=0)
    moved[:, index] = tried.ravel()
    f = model.answer_stored(moved, compiled=compiled).f.reshape(tried.shape)
    y = np.log(f + 1e-300) if model.head.logarithmic else f
    scales = [model.encoding.features[index].dimensions(tried.ravel()).reshape(tried.shape)]
    if model.head.logarithmic and levels[0] > 0:  # a power law fits the same levels, and may differ between them
        scales.append(np.log(tried))
    return f[:, 0], max((_least_difference(x, y) for x in scales), key=_rms)


def _least_difference(x: Floats, y: Floats) -> Floats:
    """Return how far the first y of each row is from the nearest of the polynomials through the next ones."""
    opinions = [_polynomial_at(x[:, 0], x[:, 1 : 1 + count], y[:, 1 : 1 + count]) for count in _POINTS]
    # Across a wide gap between uneven levels, a polynomial can swing far beyond anything that the column does.
    most = np.ptp(y, axis=1)
    return min(((opinion - y[:, 0]).clip(-most, most) for opinion in opinions), key=_rms)


def _polynomial_at(x: Floats, nodes: Floats, values: Floats) -> Floats:
    """Return, for each row, Lagrange's polynomial through its nodes and their values, at its x."""
    total = np.zeros(len(x))
    for place in range(nodes.shape[1]):
        others = np.delete(nodes, place, axis=1)
        total += values[:, place] * np.prod((x[:, None] - others) / (nodes[:, [place]] - others), axis=1)
    return total


def _rms(errors: Floats) -> float:
    return math.sqrt(np.mean(np.square(errors)))

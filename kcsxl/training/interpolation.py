"""The error between the levels of a column, such as between the three temperatures of a designed experiment.

No held-out row lies there, so cross-validation cannot see it. But the model is right at the levels, and a polynomial
through its answers there is a second opinion on the values between them. Their difference estimates the error, as it
does in an embedded Runge–Kutta pair.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.intervals import COVERAGE, BetweenLevels
from kcsxl.reading.roles.probe import CLEARLY
from kcsxl.rounding import round_significant
from kcsxl.training.encoded_rows import EncodedRows

_ROWS, _MOST_COLUMNS = 100, 8
_MOST_LEVELS, _ROWS_A_LEVEL = 100, 3
"""A column has levels if it has no more values than this, and each comes so many times on average."""
_POINTS = (3, 4, 6)
"""The numbers of nearby levels that a polynomial goes through. Smooth curves need many, and uneven levels need few."""
_MINOR = 0.1
"""The share of the whole error below which a column's part is not worth a mention."""


class _Column(NamedTuple):
    name: str
    errors: Floats
    """The error of each sampled row, were it moved towards the next level of this column."""
    widening: BetweenLevels


@dataclass(frozen=True, eq=False)
class Interpolation:
    """What a regression's error gains between the levels of its columns."""

    columns: list[_Column]
    """The worst comes first."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def widenings(self) -> tuple[BetweenLevels, ...]:
        return tuple(column.widening for column in self.columns)

    def rmse(self, at_the_levels: float) -> float:
        """Return the error of rows that are between the levels of every column, from that of held-out rows."""
        return math.hypot(at_the_levels, _rms(np.sum([column.errors for column in self.columns], axis=0)))

    def matters(self, at_the_levels: float) -> bool:
        return self.rmse(at_the_levels) > CLEARLY * at_the_levels


def interpolation(model: FrozenModel, rows: EncodedRows, compiled: bool) -> Interpolation:
    """Measure the most influential of the columns that have levels."""
    features, random = model.encoding.features, np.random.RandomState(0)
    sample = rows.stored[random.randint(len(rows.stored), size=_ROWS)]
    columns: list[_Column] = []
    for index in np.argsort(-model.encoding.influences, kind="stable").tolist():
        feature = features[index]
        if not feature.is_measurement or feature.is_idle or feature.name == rows.data.time:
            continue
        levels, sizes = np.unique(rows.stored[:, index], return_counts=True)
        has_levels = min(_POINTS) <= len(levels) <= min(_MOST_LEVELS, len(rows.stored) / _ROWS_A_LEVEL)
        if has_levels and not _are_counts(levels, sizes):
            f, errors = _errors_between(model, sample, index, levels, random, compiled)
            width = np.quantile(np.abs(errors / f if model.head.logarithmic else errors), COVERAGE)
            widening = BetweenLevels(index, round_significant(float(width), 4), tuple(levels.tolist()))
            columns.append(_Column(feature.name, errors, widening))
        if len(columns) == _MOST_COLUMNS:
            break
    columns.sort(key=lambda column: -_rms(column.errors))
    return Interpolation([column for column in columns if _rms(column.errors) > _MINOR * _rms(columns[0].errors)])


def _are_counts(levels: Floats, sizes: Indices) -> bool:
    """Return whether the values are counts, such as of visits, which have nothing between them.

    An experiment may number its levels 1, 2, 3 too, but it runs each about as often as the others.
    """
    count_up = levels[0] >= 0 and not (levels % 1).any() and np.diff(levels).min() == 1
    return bool(count_up and sizes.max() > 2 * sizes.min())


def _errors_between(
    model: FrozenModel, sample: Floats, index: int, levels: Floats, random: np.random.RandomState, compiled: bool
) -> tuple[Floats, Floats]:
    """Move each row towards a neighbouring level. Return f there, and how far the best polynomial differs."""
    own = np.searchsorted(levels, sample[:, index])
    lower = (own - random.randint(2, size=len(sample))).clip(0, len(levels) - 2)
    values = levels[lower] + random.random_sample(len(sample)) * np.diff(levels)[lower]
    nearest = levels[np.argsort(np.abs(levels - values[:, None]), axis=1)[:, : max(_POINTS)]]
    tried = np.column_stack([values, nearest])
    moved = np.repeat(sample, tried.shape[1], axis=0)
    moved[:, index] = tried.ravel()
    f = model.answer_stored(moved, compiled=compiled).f.reshape(tried.shape)
    x = model.encoding.features[index].dimensions(tried.ravel()).reshape(tried.shape)
    opinions = [_polynomial_at(x[:, 0], x[:, 1 : 1 + count], f[:, 1 : 1 + count]) for count in _POINTS]
    return f[:, 0], min((opinion - f[:, 0] for opinion in opinions), key=_rms)


def _polynomial_at(x: Floats, nodes: Floats, values: Floats) -> Floats:
    """Return, for each row, Lagrange's polynomial through its nodes and their values, at its x."""
    total = np.zeros(len(x))
    for place in range(nodes.shape[1]):
        others = np.delete(nodes, place, axis=1)
        total += values[:, place] * np.prod((x[:, None] - others) / (nodes[:, [place]] - others), axis=1)
    return total


def _rms(errors: Floats) -> float:
    return math.sqrt(np.mean(np.square(errors)))

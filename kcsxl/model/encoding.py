"""Encoding and scaling, as plain data that a sheet can hold.

A row has three forms: the user's cells; the *stored* row, with gaps filled and each category as its number;
and the *vector* that the kernel sees, scaled and with one 0/1 entry for each category.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcsxl.cells.kinds import MISSING_TEXT
from kcsxl.columns import Column, Floats, Indices, Kind, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import quoted

MAX_DIMENSIONS = 4000


@dataclass(frozen=True)
class Feature:
    name: str
    kind: Kind
    centre: float = 0.0
    scale: float = 1.0
    fill: float | None = None
    """What stands in for a missing number. None where the training rows had no gaps."""
    levels: tuple[str, ...] = ()
    """The categories, numbered from 1. If the training rows had gaps, the last one is NA."""
    extent: tuple[float, float] = (0.0, 0.0)
    """Round limits a little beyond the training values, within which to draw the model."""
    unit: str = ""

    @staticmethod
    def learn(column: Column, weights: Floats, scaling: str, gaps: bool) -> "Feature":
        known = ~np.isnan(column.values)
        if column.kind == "category":
            seen = np.unique(column.values[known]).astype(int)
            levels = [label_text(column.levels[code]) for code in seen] + [MISSING_TEXT] * (not known.all())
            return Feature(column.name, "category", levels=tuple(levels))

        fill = _median(column.values[known], weights[known]) if gaps or not known.all() else None
        values = np.where(known, column.values, fill or 0.0)
        centre, scale = 0.0, 1.0
        if scaling == "standard":
            centre = float(np.average(values, weights=weights))
            scale = float(np.sqrt(np.average((values - centre) ** 2, weights=weights)))
        elif scaling == "minmax":
            centre, scale = float(values.min()), float(np.ptp(values))
        scale = scale if np.ptp(values) and scale else 1.0
        return Feature(column.name, column.kind, centre, scale, fill, extent=_extent(values), unit=column.unit)

    def stored(self, column: Column) -> Floats:
        """NaN where the model cannot use a value: an unexpected gap, or a category it never saw."""
        if self.unit and column.unit and label_key(self.unit) != label_key(column.unit):
            raise InputError(
                f"Column {quoted(self.name)} is in {quoted(column.unit)}, but the model learned it in "
                f"{quoted(self.unit)}. Convert the values."
            )
        if self.kind != "category":
            return column.values if self.fill is None else np.nan_to_num(column.values, nan=self.fill)
        numbers = {label_key(level): number for number, level in enumerate(self.levels, 1)}
        table = np.array([numbers.get(label_key(level), np.nan) for level in (*column.levels, MISSING_TEXT)])
        return table[np.nan_to_num(column.values, nan=-1).astype(int)]


@dataclass(frozen=True)
class Encoding:
    features: tuple[Feature, ...]

    @staticmethod
    def learn(columns: Sequence[Column], weights: Floats, scaling: str, gaps: Sequence[bool]) -> "Encoding":
        """`gaps` says which columns have missing values somewhere, perhaps outside these rows."""
        pairs = zip(columns, gaps, strict=True)
        encoding = Encoding(tuple(Feature.learn(column, weights, scaling, gap) for column, gap in pairs))
        if encoding.dimensions > MAX_DIMENSIONS:
            widest = max(encoding.features, key=lambda feature: len(feature.levels))
            raise InputError(
                f"The columns and their categories make {encoding.dimensions:,} dimensions, and the limit is "
                f"{MAX_DIMENSIONS:,}. Leave some out, such as {quoted(widest.name)}, with --ignore."
            )
        return encoding

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def dimensions(self) -> int:
        return sum(len(feature.levels) or 1 for feature in self.features)

    @property
    def numeric(self) -> bool:
        return all(feature.kind != "category" for feature in self.features)

    def stored(self, columns: Sequence[Column]) -> Floats:
        return np.column_stack([feature.stored(column) for feature, column in zip(self.features, columns, strict=True)])

    def vectors(self, stored: Floats) -> Floats:
        sources, centres, scales, indicators = self._by_dimension
        vectors = np.ascontiguousarray(stored.take(sources, axis=1), float)
        vectors -= centres
        vectors /= scales
        vectors[:, indicators] = vectors[:, indicators] == 0
        return vectors if np.isfinite(vectors).all() else np.nan_to_num(vectors)

    @cached_property
    def _by_dimension(self) -> tuple[Indices, Floats, Floats, Indices]:
        """The column, centre and scale of each, and which are indicators. Their centre is the category's number."""
        table = [
            (index, centre, feature.scale, bool(feature.levels))
            for index, feature in enumerate(self.features)
            for centre in range(1, len(feature.levels) + 1) or [feature.centre]
        ]
        sources, centres, scales, indicators = np.array(table, float).T
        return sources.astype(np.intp), centres.copy(), scales.copy(), np.flatnonzero(indicators)

    def axes(self) -> Floats:
        """The stored rows whose vectors are the unit vectors, to hold a linear model as w."""
        rows = np.tile([feature.centre for feature in self.features], (self.dimensions, 1))
        first = 0
        for index, feature in enumerate(self.features):
            steps = np.arange(1, len(feature.levels) + 1) if feature.levels else np.array([feature.scale])
            rows[first : first + len(steps), index] += steps
            first += len(steps)
        return rows

    def obstacles(self, columns: Sequence[Column], stored: Floats) -> dict[int, str]:
        """For each row that cannot be answered, why not."""
        reasons = {}
        for row in np.flatnonzero(np.isnan(stored).any(axis=1)).tolist():
            index = int(np.isnan(stored[row]).argmax())
            name, code, levels = self.names[index], columns[index].values[row], columns[index].levels
            reasons[row] = f"missing {name}" if np.isnan(code) else f"unknown {name}: {label_text(levels[int(code)])}"
        return reasons


def _extent(values: Floats) -> tuple[float, float]:
    span = float(np.ptp(values)) or 1.0
    digits = -math.floor(math.log10(span / 5))
    return round(float(values.min()) - span / 5, digits), round(float(values.max()) + span / 5, digits)


def _median(values: Floats, weights: Floats) -> float:
    if not len(values):
        return 0.0
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    middle = [np.searchsorted(running, running[-1] / 2, side) for side in ("left", "right")]
    return float(values[order[np.minimum(middle, len(values) - 1)]].mean())

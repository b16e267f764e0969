"""The features of a model together: from columns to stored rows, and from those to the kernel's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Column, Floats, label_text
from kcsxl.errors import InputError
from kcsxl.model.features import FEATURES, Feature

MAX_DIMENSIONS = 4000


@dataclass(frozen=True)
class Encoding:
    features: tuple[Feature, ...]

    @staticmethod
    def learn(columns: Sequence[Column], weights: Floats, scaling: str, gaps: Sequence[bool]) -> "Encoding":
        """`gaps` says which columns have missing values somewhere, perhaps outside these rows."""
        pairs = zip(columns, gaps, strict=True)
        encoding = Encoding(tuple(FEATURES[column.kind].learn(column, weights, scaling, gap) for column, gap in pairs))
        if encoding.dimensions > MAX_DIMENSIONS:
            raise InputError(
                "The columns and their categories make {count:,} dimensions, and the limit is {limit:,}.",
                "Leave some out, as with {--ignore:{widest}}.",
                count=encoding.dimensions,
                limit=MAX_DIMENSIONS,
                widest=max(encoding.features, key=lambda feature: len(feature.levels)).name,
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
        parts = [feature.dimensions(values) for feature, values in zip(self.features, stored.T, strict=True)]
        vectors = np.ascontiguousarray(np.concatenate(parts).T)
        return vectors if np.isfinite(vectors).all() else np.nan_to_num(vectors)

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

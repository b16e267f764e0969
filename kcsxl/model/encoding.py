"""The features of a model together: from columns to stored rows, and from those to the kernel's vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from kcsxl.columns import WORDS, Column, Floats, Input, Mask, label_text
from kcsxl.model.coded_features import Category, Coded, Month, Weekday
from kcsxl.model.features import Blank, Date, DateTrend, Feature, Skewed, Trend
from kcsxl.model.links import Link
from kcsxl.model.text import Text
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.terms import MISSING, OUTSIDE, UNKNOWN

FEATURES: dict[str, type[Feature]] = {
    kind.kind: kind for kind in (Feature, Skewed, Date, Category, Trend, DateTrend, Blank, Month, Weekday, Text)
}
"""Each kind of feature, by the name under which a workbook stores it."""
NEGLIGIBLE_INFLUENCE = 0.04995
"""A row keeps its answer if the features that are past their limits have less than a twentieth of the influence.

Influences have four decimals, so no sum of them is within rounding error of this.
"""


@dataclass(frozen=True)
class Encoding:
    features: tuple[Feature, ...]
    """The features, in the order of their columns. Those of one column have its name, and stand together."""
    target_format: NumberFormat = GENERAL
    """How the user's table shows the target, and so how the model's answers are shown."""
    links: tuple[Link, ...] = field(default=(), compare=False)
    least_reason: float | None = field(default=None, compare=False)
    """The least contribution that is named as a reason. It is None until it and the links have been measured."""

    @cached_property
    def sources(self) -> list[Feature]:
        """The first feature of each column."""
        first = {feature.name: feature for feature in reversed(self.features)}
        return [first[name] for name in dict.fromkeys(feature.name for feature in self.features)]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.sources]

    @property
    def inputs(self) -> list[Input]:
        """The columns that a new row needs."""
        return [Input(feature.name, feature.reads, feature.reading) for feature in self.sources]

    def places(self, name: str) -> list[int]:
        """Return the indices of the features that come from one column."""
        return self._places.get(name, [])

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for index, feature in enumerate(self.features):
            places.setdefault(feature.name, []).append(index)
        return places

    def link_of(self, name: str) -> Link | None:
        """Return the link that a column is part of, if any."""
        return next((link for link in self.links if any(self.features[at].name == name for at in link.features)), None)

    @cached_property
    def number_formats(self) -> dict[str, NumberFormat]:
        return {feature.name: feature.number_format for feature in self.sources}

    @cached_property
    def scores_of_words(self) -> dict[str, list[Text]]:
        """The features of each column of text."""
        texts = [feature for feature in self.features if isinstance(feature, Text) and WORDS in feature.reading.text]
        return {text.name: [other for other in texts if other.name == text.name] for text in texts}

    @property
    def has_text(self) -> bool:
        return any(isinstance(feature, Text) for feature in self.features)

    @cached_property
    def dimensions(self) -> int:
        return sum(feature.size for feature in self.features)

    @property
    def numeric(self) -> bool:
        """Whether every feature is the user's own number, so that the model can be drawn over them."""
        return all(feature.is_plain for feature in self.features)

    @property
    def has_trend(self) -> bool:
        return any(feature.is_trend for feature in self.features)

    @cached_property
    def kernel_order(self) -> list[int]:
        """The features as the kernel has their dimensions, with a trend last."""
        return sorted(range(len(self.features)), key=lambda index: self.features[index].is_trend)

    def stored(self, columns: Sequence[Column]) -> Floats:
        """Return the rows as the model stores them, with a number for each feature."""
        named = self._named(columns)
        # In this order each feature's numbers lie together, which is how they are mostly read.
        return np.array([feature.stored(named[feature.name]) for feature in self.features], float).T

    def vectors(self, stored: Floats) -> Floats:
        """Return stored rows as the kernel sees them."""
        vectors, first = np.empty((len(stored), self.dimensions)), 0
        for feature, at, size in self._runs:
            vectors[:, first : first + size] = feature.dimensions(stored.T[at]).reshape(size, len(stored)).T
            first += size
        return vectors if np.isfinite(vectors).all() else np.nan_to_num(vectors)

    @cached_property
    def _runs(self) -> list[tuple[Feature, Any, int]]:
        """The features in the kernel's order, with their places and their dimensions.

        Neighbouring numbers of one kind are joined into one feature, whose centre and scale have a row for each.
        """
        runs: list[tuple[Feature, Any, int]] = []
        for kind, run in groupby(self.kernel_order, lambda index: type(self.features[index])):
            places = list(run)
            features = [self.features[index] for index in places]
            if kind in (Feature, Skewed):
                stacked: Any = {n: np.array([[getattr(f, n)] for f in features]) for n in ("centre", "scale", "bend")}
                runs.append((kind("", **stacked), places, len(places)))
            else:
                runs += [(feature, place, feature.size) for feature, place in zip(features, places, strict=True)]
        return runs

    def axes(self) -> Floats:
        """Return stored rows whose vectors lie along one dimension each, to hold a linear model as w."""
        rows = np.tile([feature.centre for feature in self.features], (self.dimensions, 1))
        first = 0
        for index in self.kernel_order:
            feature = self.features[index]
            steps = np.arange(1, feature.size + 1) if isinstance(feature, Coded) else np.array([feature.scale])
            rows[first : first + len(steps), index] += steps
            first += len(steps)
        return rows

    @cached_property
    def limits(self) -> Floats:
        """The features' limits, with a row for each of the four `Limits`."""
        return np.array([feature.limits for feature in self.features]).T

    def far(self, stored: Floats) -> Mask:
        """Return whether each row is at or past the far limits of features that matter."""
        return ((stored <= self.limits[0]) | (stored >= self.limits[3])) @ self.influences > NEGLIGIBLE_INFLUENCE

    @cached_property
    def influences(self) -> Floats:
        return np.array([feature.influence for feature in self.features])

    def with_influences(self, influences: Floats) -> "Encoding":
        pairs = zip(self.features, influences.tolist(), strict=True)
        return replace(self, features=tuple(replace(feature, influence=influence) for feature, influence in pairs))

    @cached_property
    def linear_weights(self) -> tuple[float, ...]:
        """The linear weight of each dimension but a trend, or none if they are all 1."""
        features = [feature for feature in self.features if not feature.is_trend]
        if all(feature.linear_weight == 1 for feature in features):
            return ()
        return tuple(feature.linear_weight for feature in features for _dimension in range(feature.size))

    def cautions(self, stored: Floats) -> list[list[str]]:
        """Return a line for each value of each row that is outside the training data, any that is far off first."""
        cautions: list[list[str]] = [[] for _row in stored]
        lines = [OUTSIDE.of(name=feature.name) for feature in self.features]
        beyond = (stored < self.limits[1]) | (stored > self.limits[2])
        far = (stored <= self.limits[0]) | (stored >= self.limits[3])
        for flags in (far, beyond & ~far):
            for row, index in np.argwhere(flags).tolist():
                cautions[row].append(lines[index])
        return cautions

    def obstacles(self, columns: Sequence[Column], stored: Floats) -> dict[int, str]:
        """Return the reason, for each row that cannot be answered."""
        reasons, named = dict[int, str](), self._named(columns)
        for row in np.flatnonzero(np.isnan(stored).any(axis=1)).tolist():
            name = self.features[int(np.isnan(stored[row]).argmax())].name
            code, levels = named[name].values[row], named[name].levels
            reasons[row] = (
                MISSING.of(name=name) if np.isnan(code) else UNKNOWN.of(name=name, value=label_text(levels[int(code)]))
            )
        return reasons

    def _named(self, columns: Sequence[Column]) -> dict[str, Column]:
        """Return the columns by the names of their features.

        New rows have just the `inputs`, however they are headed. Training rows may have a column that is unused.
        """
        names = self.names if len(columns) == len(self.sources) else [column.name for column in columns]
        return dict(zip(names, columns, strict=True))

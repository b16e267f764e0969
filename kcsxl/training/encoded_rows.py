"""Training rows with the encoding that is learned from them, and from no others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kcsxl.columns import Column, Floats
from kcsxl.errors import InputError
from kcsxl.evidence.text import TextScores
from kcsxl.model.coded_features import Coded
from kcsxl.model.encoding import FEATURES, Encoding
from kcsxl.model.features import Blank, DateTrend, EncodingOptions, Feature, Skewed, Trend
from kcsxl.model.text import Text
from kcsxl.training.column_weights import column_weights
from kcsxl.training.dataset import Dataset
from kcsxl.training.parameters import Form, LearnedKernel
from kcsxl.training.tasks import Machines

MAX_DIMENSIONS = 4000
_FARTHEST = 4.0
"""The most standard deviations from the centre at which a row stands, before its feature is weighted."""


@dataclass(frozen=True, eq=False)
class EncodedRows:
    data: Dataset
    form: Form

    @cached_property
    def learned(self) -> Dataset:
        """The rows with the target as the machines see it."""
        return self.data.task.for_form(self.data, self.form)

    @cached_property
    def encoding(self) -> Encoding:
        if self.form.learned and self.form.learned.encoding:
            return self.form.learned.encoding
        encoding = Encoding(tuple(self._features()))
        if not encoding.features:
            raise InputError(
                "{name!q} is the only column to learn from.", "Give {--time-as:trend}.", name=self.data.time
            )
        if encoding.dimensions > MAX_DIMENSIONS:
            raise InputError(
                "The columns and their categories make {count:,} dimensions, and the limit is {limit:,}.",
                "Leave some out, as with {--ignore:{widest}}.",
                count=encoding.dimensions,
                limit=MAX_DIMENSIONS,
                widest=max(encoding.features, key=lambda feature: feature.size).name,
            )
        if learned := self.form.learned:
            return Encoding(tuple(self._with_learned_weights(encoding, learned)))
        if self.form.column_weights == "equal":
            return encoding
        stored = encoding.stored(self.data.columns)
        weights, spreads = column_weights(encoding, stored, self.learned), self._spreads(encoding, stored)
        # The rows are as far apart as before, so that a width means the same whichever rows the weights are from.
        power = 1 if self.form.distance == "cityblock" else 2
        weights *= ((spreads.sum() or 1.0) / (spreads @ weights**power or 1.0)) ** (1 / power)
        pairs = zip(encoding.features, weights.tolist(), strict=True)
        return Encoding(tuple(feature if feature.is_trend else feature.weighted(weight) for feature, weight in pairs))

    @cached_property
    def stored(self) -> Floats:
        """The rows as the model stores them. A text has its held-out scores, which are as good as a new row's."""
        stored = self.encoding.stored(self.data.columns)
        for name, scores in self._text_scores.items():
            stored[:, self.encoding.places(name)] = scores.held_out
        return stored

    @cached_property
    def _text_scores(self) -> dict[str, TextScores]:
        return self.data.text_scores(self.learned.y)

    @cached_property
    def vectors(self) -> Floats:
        return self.encoding.vectors(self.stored)

    @cached_property
    def variance(self) -> float:
        """The variance summed over the dimensions, but for a trend. For d standardised columns it is d."""
        vectors = self.vectors[:, : self.encoding.dimensions - self.encoding.has_trend]
        deviations = vectors - np.average(vectors, 0, self.data.weights) if vectors.size else vectors
        return float(np.average(np.square(deviations).sum(axis=1), weights=self.data.weights)) or 1.0

    @cached_property
    def spread(self) -> float:
        """Half the mean measure between two rows, which for the Euclidean distance is the variance."""
        if self.form.distance == "euclidean":
            return self.variance
        return float(self._spreads(self.encoding, self.stored).sum()) or 1.0

    @cached_property
    def machines(self) -> Machines:
        return self.data.task.machines(self.learned)

    def _with_learned_weights(self, encoding: Encoding, learned: LearnedKernel) -> Iterator[Feature]:
        for feature, values in zip(encoding.features, encoding.stored(self.data.columns).T, strict=True):
            if feature.is_measurement:  # a column that is nearly always 0 would put its few other rows far from all
                feature = feature.weighted(_FARTHEST / max(np.abs(feature.dimensions(values)).max(), _FARTHEST))
            if feature.is_trend:
                yield feature.weighted(learned.trend)
            elif feature.is_idle or (weights := learned.features.get(feature.key)) is None:
                yield feature
            elif weights.linear:
                yield replace(feature.weighted(weights.radial), linear_weight=weights.linear / weights.radial**2)
            else:
                yield feature.idle()

    def _features(self) -> Iterator[Feature]:
        data, form = self.data, self.form
        limits = data.task.limits if form.outside == "refuse" else None
        for column in data.columns:
            gaps, new = column.name in data.gaps, column.name in data.expects_new or column.name in form.idle
            how = EncodingOptions(data.weights, form.scale, gaps, limits, new, column.name == data.time)
            features: Iterable[Feature] = (self._feature(kind, column, how) for kind in self._kinds(column, gaps))
            if column.reading.text:
                features = Text.of_scores(column, self._text_scores[column.name])
            yield from (feature.idle() if column.name in form.idle else feature for feature in features)

    def _feature(self, kind: type[Feature], column: Column, how: EncodingOptions) -> Feature:
        known, key = self.data.learned_features, (kind, column, how.scaling, how.limits, how.expects_new)
        if key not in known:
            known[key] = kind.learn(column, how)
        return known[key]

    def _kinds(self, column: Column, gaps: bool) -> list[type[Feature]]:
        form = self.form
        if column.name == self.data.time and form.time_as != ("number",):
            kinds = FEATURES | {"trend": DateTrend if column.kind == "date" else Trend}
            return [kinds[use] for use in form.time_as if use in kinds]
        kind = Skewed if form.learned and column.name in form.learned.skewed else FEATURES[column.kind]
        return [kind, Blank] if gaps and column.kind != "category" and form.column_weights == "learned" else [kind]

    def _spreads(self, encoding: Encoding, stored: Floats) -> Floats:
        """Return each feature's part in `spread`."""
        shares, cityblock = self.data.weights / self.data.weights.sum(), self.form.distance == "cityblock"
        spreads = np.zeros(len(encoding.features))
        for index, (feature, values) in enumerate(zip(encoding.features, stored.T, strict=True)):
            if isinstance(feature, Coded):
                spreads[index] = 1 - np.square(np.bincount(values.astype(np.intp), shares)).sum()
            elif cityblock:
                order = np.argsort(values)
                below = np.cumsum(shares[order])[:-1]
                spreads[index] = np.diff(values[order]) @ (below * (1 - below))
            else:
                spreads[index] = shares @ np.square(values - shares @ values)
            spreads[index] *= 0.0 if feature.is_trend else feature.scale ** (-1 if cityblock else -2)
        return spreads

"""The rows on which a kernel is tuned, dealt into blocks."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # it loads each of its slow parts on first use

from kcsxl.columns import Floats, Indices
from kcsxl.evidence.likelihood import MOST_RADIAL_WEIGHTS, Block
from kcsxl.training.column_weights import column_weights
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.splitting import assign_parts


class Size(NamedTuple):
    """The most rows of a sample, and of each block. A block's cost grows with the cube of its rows."""

    rows: int
    block_rows: int


QUICK, THOROUGH = Size(800, 400), Size(2000, 800)
_OVERFULL = 1.25
"""How far a block may exceed its size."""


class Sample:
    """A sample of some rows, whose features are standardised and not yet weighted."""

    def __init__(self, rows: EncodedRows, size: Size, like: "Sample | None" = None) -> None:
        """Take the sample. Its weights stand for the same features as those of the one that it is `like`."""
        self.rows, self.encoding = rows, rows.encoding
        kept = rows.learned.thin(size.rows)[1]
        self.data, self._stored = rows.learned.take(kept), rows.stored[kept]
        self.features = [feature for feature in self.encoding.features if not feature.is_trend]
        units = self.data.units
        # Each class keeps some rows, so the sample of many classes is larger than was asked for.
        count = math.ceil(max(min(len(self.data), size.rows), len(self.data) / _OVERFULL) / size.block_rows)
        # A lot stays in one block, which shows what its rows share. Only a huge one is cut up.
        order = np.lexsort((units, assign_parts(units, self.data.strata, count)))
        self.members = np.array_split(order, count)
        """The rows of each block."""
        self.radial_places: Indices = like.radial_places if like else self._radial_places()
        self.most_signal = self.data.supervised_task.most_signal

    def _radial_places(self) -> Indices:
        if len(self.features) <= MOST_RADIAL_WEIGHTS:
            return np.arange(len(self.features))
        telling = column_weights(self.encoding, self._stored, self.data)
        telling = telling[[not feature.is_trend for feature in self.encoding.features]]
        return np.minimum(np.argsort(np.argsort(-telling, kind="stable")), MOST_RADIAL_WEIGHTS - 1)

    @cached_property
    def targets(self) -> Floats:
        """They are not scaled, so that the evidence of one sample can be compared with another's."""
        return self.data.supervised_task.tuning_targets(self.data)

    def blocks(self, distance: str) -> list[Block]:
        data, vectors = self.data, self.encoding.vectors(self._stored)
        owners = np.repeat(np.arange(len(self.features)), [feature.size for feature in self.features])
        times, vectors = vectors[:, -1] if self.encoding.has_trend else None, vectors[:, : len(owners)]
        noise, metric = self.rows.data.weights.mean() / data.weights, _METRICS[distance]
        places, least_noise = self.radial_places[owners], data.supervised_task.least_noise
        blocks, targets = [], self.targets - self.targets.mean(axis=0)
        for rows in self.members:
            distances = np.empty((places.max(initial=-1) + 1, math.comb(len(rows), 2)), np.float32)
            for place in range(len(distances)):
                columns = vectors[np.ix_(rows, places == place)]
                distances[place] = scipy.spatial.distance.pdist(columns[:, columns.any(axis=0)], metric)
            own_times, groups = None if times is None else times[rows], data.groups[rows] if data.group else None
            blocks.append(
                Block(distances, vectors[rows], owners, own_times, groups, noise[rows], targets[rows], least_noise)
            )
        return blocks


_METRICS = {"cityblock": "cityblock", "euclidean": "sqeuclidean"}

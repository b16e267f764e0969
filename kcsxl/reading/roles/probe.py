"""A quick model of a few hundred rows, whose held-out errors show what a column is.

One inverse gives the errors for leaving out any set of rows, so every column can be tried as a group.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy  # it loads each of its slow parts on first use

from kcsxl.columns import Column, Floats, Indices
from kcsxl.evidence.ascent import Ascent, Peak
from kcsxl.evidence.likelihood import MOST_RADIAL_WEIGHTS, MOST_SIGNAL_OF_CLASSES, Block, Evidence
from kcsxl.evidence.sampling import rare_ones_first
from kcsxl.reading.roles.copies import are_copies, row_keys

SLIGHTLY, CLEARLY, FAR = 1.03, 1.15, 1.3
"""Ratios of held-out errors. A header's hint stands unless it costs slightly. Without a hint, it takes more."""
_ROWS, _ROWS_OF_A_MEMBER = 400, 4
_STEPS, _FURTHER_STEPS = 15, 4
_NOISE, _NOISE_OF_CLASSES = 0.01, 0.15
"""The noise that is added to a target, in its standard deviations. Errors far below it are all as good as none."""


class Comparison(NamedTuple):
    """How the held-out errors of the same rows rise from an easier case to a harder one."""

    ratio: float
    """The ratio of the root mean squares."""
    standard_errors: float
    """The rise, in its standard errors."""

    def exceeds(self, ratio: float) -> bool:
        """Return whether the errors rise by more than this ratio, and by more than chance."""
        return self.ratio > ratio and self.standard_errors > 2.5


class Probe:
    """The model of a target on some columns, which go by their indices. It does not depend on the order of the rows."""

    def __init__(self, columns: Mapping[int, Column], target: Column, as_classes: bool, keep: set[int]) -> None:
        """Take the sample. Of a wide table only the columns that tell most are used, and those to `keep`."""
        self.target, self.as_classes = target, as_classes
        labelled = np.flatnonzero(~np.isnan(target.values))
        values = [column.values[labelled] for column in (target, *columns.values())]
        keys = row_keys(values)
        self._rows = labelled[np.unique(keys, return_index=True)[1] if are_copies(values) else np.argsort(keys)]
        is_favoured = as_classes and len(self._rows) > _ROWS
        self.sample = self._rows[rare_ones_first(target.values[self._rows])[:_ROWS] if is_favoured else slice(_ROWS)]
        self.columns = dict(columns) if len(columns) <= MOST_RADIAL_WEIGHTS else self._most_telling(columns, keep)
        self.radial_places = np.arange(len(self.columns))
        self.most_signal = MOST_SIGNAL_OF_CLASSES if as_classes else math.inf
        self._ascent = Ascent(self, "cityblock")

    def blocks(self, distance: str) -> list[Block]:
        return [self._block(self.sample)]

    @property
    def held_out_errors(self) -> Floats:
        """What the columns leave unexplained in each row of the `sample`."""
        return self._evidence.held_out_errors()

    def without(self, index: int) -> Comparison:
        """Compare the errors with and without a column."""
        rest = self._ascent.climb(self._leaving_out(index), _FURTHER_STEPS)
        return self._compare(self._evidence.held_out_errors(), self._evidence_at(rest).held_out_errors())

    def for_new_members(self, column: Column) -> Comparison:
        """Compare the errors for rows whose member is known with those for rows of a member that is held out whole.

        Holding out any large set costs something, so the known members' rows are held out in random sets as large.
        """
        rows, evidence = self.sample, self._evidence
        if len(self._rows) > _ROWS < _ROWS_OF_A_MEMBER * len(np.unique(column.values[self._rows])):
            # Few members would be in the sample twice, so the tuning could not see what the rows of one share.
            rows = self._whole_members(column)
            block = self._block(rows)._replace(groups=_members(column.values[rows]))
            evidence = Evidence(block, self._ascent.numbers(self._peak)._replace(group=1.0))
        members = _members(column.values[rows])
        at_random = np.random.RandomState(0).permutation(members)
        return self._compare(evidence.held_out_errors(at_random), evidence.held_out_errors(members))

    def for_new_values(self, index: int) -> Comparison:
        """Compare the errors with and without a column, for values of it that were not seen.

        A number tells something about its neighbours, and a code tells nothing.
        """
        members = _members(self.columns[index].values[self.sample])
        without = self._evidence_at(self._leaving_out(index))
        return self._compare(self._evidence.held_out_errors(members), without.held_out_errors(members), members)

    def bends_along(self, index: int) -> bool:
        """Return whether a cubic in one column fits clearly better than a line, for the target and for its logarithm.

        A dose bends so. A trend does not, and can be carried on beyond the last row.
        """
        block, values = self._ascent.blocks[0], self.target.values[self.sample]
        x = block.vectors[:, block.owners == list(self.columns).index(index)]
        line = np.column_stack([np.ones(len(x)), block.vectors])
        targets = np.column_stack([values, np.log(values) if values.min() > 0 else values])
        straight, bent = (_least_squares_errors(design, targets) for design in (line, np.hstack([line, x**2, x**3])))
        return bool((straight > FAR * bent).all())

    def explained_as_number_and_as_classes(self) -> tuple[float, float]:
        """Return the share of the variance that is explained, of the target's value and of its classes."""
        values = self.target.values[self.sample]
        targets = np.column_stack([values, values[:, None] == np.unique(values)])
        block = self._ascent.blocks[0]._replace(targets=targets - targets.mean(axis=0))
        squares = np.mean(Evidence(block, self._ascent.numbers(self._peak)).held_out_errors() ** 2, axis=0)
        variances = targets.var(axis=0) + 1e-300
        return 1 - squares[0] / variances[0], 1 - squares[1:].sum() / variances[1:].sum()

    @cached_property
    def _peak(self) -> Peak:
        return self._ascent.climb(self._ascent.origin, _STEPS)

    @cached_property
    def _evidence(self) -> Evidence:
        return self._evidence_at(self._peak)

    def _evidence_at(self, peak: Peak) -> Evidence:
        return Evidence(self._ascent.blocks[0], self._ascent.numbers(peak))

    def _leaving_out(self, index: int) -> Peak:
        return replace(self._peak, active=np.array(list(self.columns)) != index)

    def _compare(self, easier: Floats, harder: Floats, members: Indices | None = None) -> Comparison:
        """Return the comparison. If the rows of each of some `members` err together, they count as one."""
        before, after = (np.square(errors).sum(axis=1) + 1e-300 for errors in (easier, harder))
        # The roots keep one huge error from swamping the test.
        rises = np.sqrt(after) - np.sqrt(before)
        rises = rises if members is None else np.bincount(members, rises)
        standard_error = rises.std() / math.sqrt(len(rises)) or math.inf
        return Comparison(math.sqrt(after.mean() / before.mean()), float(rises.mean() / standard_error))

    def _whole_members(self, column: Column) -> Indices:
        """Return a sample that has several rows of each of its members."""
        keys = np.unique(row_keys([column.values[self._rows]]), return_inverse=True)[1]
        if self.as_classes:  # a member counts as being of the rarest class that it has
            _labels, classes, sizes = np.unique(self.target.values[self._rows], return_inverse=True, return_counts=True)
            rarest = np.full(keys.max() + 1, len(keys))
            np.minimum.at(rarest, keys, sizes[classes])
            keys = np.argsort(rare_ones_first(rarest))[keys]
        order = np.argsort(keys, kind="stable")
        turns = np.arange(len(order)) - np.searchsorted(keys[order], keys[order])
        return self._rows[order[turns < 2 * _ROWS_OF_A_MEMBER][:_ROWS]]

    def _block(self, rows: Indices) -> Block:
        parts = []
        distances: Any = np.empty((len(self.columns), math.comb(len(rows), 2)), np.float32)
        for place, column in enumerate(self.columns.values()):
            if column.kind == "category":
                codes = np.nan_to_num(column.values[rows], nan=-1)[:, None]
                parts.append(codes == np.unique(codes))
                distances[place] = 2 * scipy.spatial.distance.pdist(codes, "hamming")
            else:
                parts.append(self._standardised(column, rows))
                distances[place] = scipy.spatial.distance.pdist(parts[-1], "cityblock")
        owners, targets = np.repeat(self.radial_places, [part.shape[1] for part in parts]), self._targets(rows)
        vectors = np.hstack(parts, dtype=float)
        return Block(distances, vectors, owners, None, None, np.ones(len(rows)), targets - targets.mean(axis=0))

    def _targets(self, rows: Indices) -> Floats:
        if self.as_classes:
            targets = as_outputs(self.target.values[rows], np.unique(self.target.values[rows]))
        else:
            targets = self._standardised(self.target, rows)
        noise = (_NOISE_OF_CLASSES if self.as_classes else _NOISE) * (targets.std(axis=0) + 1e-6)
        return targets + noise * np.random.RandomState(0).normal(size=targets.shape)

    def _standardised(self, column: Column, rows: Indices) -> Floats:
        """Return a column of these rows, on the scale of the sample and without its extremes."""
        known = np.sort(column.values[self.sample][~np.isnan(column.values[self.sample])])
        if not len(known):
            return np.zeros((len(rows), 1))
        known = known.clip(low := known[len(known) // 100], high := known[-1 - len(known) // 100])
        values = np.nan_to_num(column.values[rows], nan=known[len(known) // 2]).clip(low, high)
        return (values[:, None] - known.mean()) / (known.std() or 1.0)

    def _most_telling(self, columns: Mapping[int, Column], keep: set[int]) -> dict[int, Column]:
        targets = self._targets(self.sample)

        def promise(index: int) -> float:
            if index in keep or columns[index].kind == "category":
                return math.inf if index in keep else len(self.sample)
            return float(np.abs(self._standardised(columns[index], self.sample).T @ targets).max())

        return {index: columns[index] for index in sorted(sorted(columns, key=promise)[-MOST_RADIAL_WEIGHTS:])}


def as_outputs(labels: Floats, classes: Floats | Indices) -> Floats:
    """Return a column of 0 and 1 for each class. Of two classes, only the second needs one."""
    return (labels[:, None] == classes[int(len(classes) == 2) :]).astype(float)


def _least_squares_errors(design: Floats, targets: Floats) -> Floats:
    """Return the standard error of the residuals, for each target."""
    slopes, _squares, rank, _values = np.linalg.lstsq(design, targets, rcond=None)
    return np.sqrt(np.square(design @ slopes - targets).sum(axis=0) / max(len(design) - rank, 1))


def _members(values: Floats) -> Indices:
    """Return a number for each row's member. A row that has none is a member of its own."""
    return np.unique(np.where(np.isnan(values), -0.5 - np.arange(len(values)), values), return_inverse=True)[1]

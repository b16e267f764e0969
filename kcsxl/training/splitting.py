"""Which rows train and which test, in validation and in the search alike.

A splitter puts each row into a part, and then speaks of parts only, so that its splits hold for any sample of the
rows. Another way to hold rows out is another class with these members, chosen in `splitter_for`.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.options import Options
from kcsxl.reading.roles.members import first_moments
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.training.dataset import Dataset
from kcsxl.training.tasks import SupervisedTask
from kcsxl.training.tasks.classification import FEWEST_OF_A_CLASS

FOLDS = 5
FORWARD_FOLDS = 3
"""The default number of forward folds.

Each then looks ahead by a quarter to a half of what it learned from, as forecasts do.
"""
ONE_FOLD_ABOVE = 10_000
"""The number of rows above which one fold is ample to test by, unless a number of folds was asked for."""
_TWO_TRIALS_ABOVE = 2500
"""The number of rows above which two parts are enough to choose by."""


class Split(NamedTuple):
    """The parts that train a model, and those that test it."""

    training: frozenset[int]
    testing: frozenset[int]


class Splitter:
    """Stratified k-fold splits, which keep groups whole. Fold k is made of the parts k, k + fold_count, and so on."""

    scheme, by = "random", ""
    backward: tuple[Split, ...] = ()
    """The split that tests the rows that no fold does, so that a wrong label among them can still be found."""

    def __init__(self, data: Dataset, folds: int | None) -> None:
        units, self.groups = data.units, data.groups if data.group else None
        count = len(np.unique(units))
        self.fold_count = min(folds or FOLDS, count)
        # With few folds, each has several parts, so that the search within one still has parts to test by.
        self._count = min(self.fold_count * math.ceil(FOLDS / self.fold_count), count)
        self.parts = assign_parts(units, data.strata, self._count)
        tested = self.fold_count if folds or len(data) <= ONE_FOLD_ABOVE else 1
        held = [frozenset(range(fold, self._count, self.fold_count)) for fold in range(tested)]
        self.folds = [Split(frozenset(range(self._count)) - testing, testing) for testing in held]
        if data.group:
            self.scheme, self.by = "group", data.group

    def within(self, fold: Split) -> list[Split]:
        """Return the splits of a fold's training rows that its search goes by. Neighbouring folds share trials."""
        offsets = (1, -1) if len(self.parts) > _TWO_TRIALS_ABOVE else (1, -1, 2, -2)
        others = dict.fromkeys((min(fold.testing) + offset) % self._count for offset in offsets)
        splits = [Split(fold.training - {part}, frozenset({part})) for part in others if part in fold.training]
        return [split for split in splits if split.training]

    @property
    def for_choosing(self) -> list[Split]:
        """The splits that the final choice goes by."""
        return [split for fold in self.folds for split in self.within(fold)]

    @property
    def for_the_use_of_time(self) -> list[list[Split]]:
        """Each set of splits that has an equal say in how the time is used."""
        return [self.for_choosing]


class Forward(Splitter):
    """Time-series splits: each period is tested with all those before it. The first two only ever train."""

    scheme = "time"

    def __init__(self, data: Dataset, folds: int | None, times: Floats) -> None:
        self.by, self.fold_count = data.time, folds or FORWARD_FOLDS
        count, self.groups = self.fold_count + 2, data.groups if data.group else None
        _moments, moment, sizes = np.unique(times, return_inverse=True, return_counts=True)
        periods = (np.cumsum(sizes) - sizes) * count // len(times)
        if len(np.unique(periods)) < count:  # most rows share a few moments
            periods = np.arange(len(sizes)) * count // len(sizes)
        self.parts = periods[moment]
        self._steps = [Split(frozenset(range(part)), frozenset({part})) for part in range(1, count)]
        self.folds = self._steps[1:] if folds or len(data) <= ONE_FOLD_ABOVE else self._steps[-1:]
        gaps = () if data.time_moves_on else range(1, count - 1)
        self._gaps = [Split(frozenset(range(count)) - {part}, frozenset({part})) for part in gaps]
        if len(self.folds) > 1:
            self.backward = (Split(frozenset(range(2, count)), frozenset({0, 1})),)

    def within(self, fold: Split) -> list[Split]:
        return self._steps[: self._steps.index(fold)][-2:]

    @property
    def for_choosing(self) -> list[Split]:
        return self.folds if len(self.folds) > 1 else self.within(self.folds[0])

    @property
    def for_the_use_of_time(self) -> list[list[Split]]:
        """The splits that test later periods and, if new rows may be within the range, those between others too."""
        return [self.for_choosing, self._gaps] if self._gaps else [self.for_choosing]


def split(data: Dataset, options: Options) -> tuple[Dataset, Splitter | None]:
    """Return the rows with `expects_new` filled in, and how they are to be held out, if at all."""
    if splitter := splitter_for(data, options.folds):
        return replace(data, expects_new=data.expects_new | columns_with_new_categories(data, splitter)), splitter
    if option := "catch" if options.catch else "cutoff" if options.cutoff else None:
        if options.validates and len(data) >= FEWEST_ROWS and not data.supervised_task.can_be_validated(data):
            raise InputError(
                "{option} needs {fewest} or more rows of {label!q}, but the table has {count}.",
                "Add such rows, or leave {option} out.",
                option=option,
                fewest=FEWEST_OF_A_CLASS,
                label=data.classes[data.head.decision.focus],
                count=int((data.y == data.head.decision.focus).sum()),
            )
        remedy = Message("Give {rows} or more rows, and {--folds} other than 0.", rows=FEWEST_ROWS)
        raise InputError("{option} needs cross-validation.", remedy, option=option)
    return data, None


def splitter_for(data: Dataset, folds: int | None) -> Splitter | None:
    """Return the splitter for so many `folds`, or None if no rows are to be held out, or there are too few."""
    fewest = 2 * max(folds, FOLDS) if folds else FEWEST_ROWS
    if folds == 0 or len(data) < fewest:
        return None
    if not isinstance(data.task, SupervisedTask) or not data.task.can_be_validated(data):
        return None
    if (times := _times(data)) is not None and len(np.unique(times)) >= (folds or FORWARD_FOLDS) + 2:
        forward = Forward(data, folds, times)
        # If all the earlier rows are of one class, there is nothing to learn before the last period.
        if not data.classes or np.ptp(data.y[among(forward.parts, forward.folds[-1].training)]):
            return forward
    if data.group and len(np.unique(data.groups)) < 3:
        raise InputError(
            "{name!q} has fewer than three groups to hold out.",
            "Add rows of other groups.",
            "Or give {--group:none}.",
            option="group",
            name=data.group,
        )
    return Splitter(data, folds)


def among(parts: Indices, wanted: frozenset[int]) -> Mask:
    """Return whether each row is in one of the wanted parts."""
    return np.isin(parts, list(wanted))


def columns_with_new_categories(data: Dataset, splitter: Splitter) -> frozenset[str]:
    """Return the columns in which held-out rows meet categories that their training rows lack."""
    sides = [[among(splitter.parts, parts) for parts in fold] for fold in splitter.folds]
    names = set()
    for column in (column for column in data.columns if column.kind == "category"):
        known = ~np.isnan(column.values)
        if any(
            np.setdiff1d(column.values[testing & known], column.values[training]).size for training, testing in sides
        ):
            names.add(column.name)
    return frozenset(names)


def _times(data: Dataset) -> Floats | None:
    """Return when each row, or else its group, began. Return None if groups run on through time, as customers do."""
    times = data.times
    return first_moments(data.groups.astype(float), times) if times is not None and data.group else times


def assign_parts(units: Indices, strata: Indices, parts: int) -> Indices:
    """Return each row's part. The rows of a unit stay together, or they would flatter. Large units go first."""
    _units, first, unit, sizes = np.unique(units, return_index=True, return_inverse=True, return_counts=True)
    shuffled = np.random.RandomState(0).permutation(len(first))
    order = np.lexsort((-np.log2(sizes / np.median(sizes)).round()[shuffled], strata[first][shuffled]))
    dealt = np.empty(len(first), np.intp)
    dealt[shuffled[order]] = np.arange(len(first)) % parts
    return dealt[unit]

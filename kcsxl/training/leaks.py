"""Leaks: columns that all but fix the target, found by how well each predicts it alone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.errors import KcsxlError
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.reading.vocabulary import is_headed
from kcsxl.svm.cores import one_blas_thread
from kcsxl.svm.programme import UnsolvedError
from kcsxl.training.dataset import Dataset
from kcsxl.training.fit import Fit
from kcsxl.training.metrics import Metrics
from kcsxl.training.splitting import FOLDS
from kcsxl.training.tasks import Classification, Regression, SupervisedTask
from kcsxl.training.tuning import tune
from kcsxl.training.validation import calibrate, validate

_UNEXPLAINED = 0.02
"""The most of a number's variance that a leak leaves unexplained."""
_STILL_WRONG = 0.15
"""The most that a leak still gets wrong, of the mistakes made by always answering the commonest class."""
_EXACT_SHARE, _ALL_BUT_EXACT = 0.9, 0.001
"""A leak may also be a line through this share of the rows, with at most that mean square error, in squared IQRs."""


class Leaks(NamedTuple):
    sets: list[tuple[str, ...]]
    """Each leak's columns. There are several if it is one category, spread over columns of 0 and 1."""
    without_them: Metrics | None
    """The held-out figures of a fit on the other columns, if one can be made."""

    @property
    def columns(self) -> list[str]:
        return [name for names in self.sets for name in names]


@one_blas_thread()
def measure_leaks(fit: Fit) -> Leaks:
    """Return a fit's leaks. If it has any, the other columns are tuned and validated anew, which is slow."""
    sets, options = leaking_columns(fit.data), fit.problem.options
    names = Leaks(sets, None).columns
    others = tuple(column for column in fit.data.columns if column.name not in names)
    if names and fit.validation and others:
        splitter = fit.validation.splitter
        with suppress(KcsxlError, UnsolvedError):  # parameters that were given may not suit the other columns
            tuning = tune(replace(fit.data, columns=others), splitter, options)
            validation = validate(tuning, splitter, options, tuning.rows.encoding.influences)
            validation = calibrate(tuning.rows.learned.head, validation, tuning.rows, fit.problem.settings)[1]
            return Leaks(sets, validation.held_out)
    return Leaks(sets, None)


def leaking_columns(data: Dataset) -> list[tuple[str, ...]]:
    """Return the names of each leak's columns. The time is never one, as it is always known beforehand."""
    if not isinstance(data.task, SupervisedTask) or len(data.columns) < 2 or len(data) < FEWEST_ROWS:
        return []
    sample = data.take(np.random.RandomState(0).permutation(len(data))[:5000])
    # A value that only marks its own lot would look like one, so lots are held out whole.
    lots = sample.lot_columns
    parts = np.unique((sample.grouped_by(lots[0]) if lots else sample).units, return_inverse=True)[1] % FOLDS
    # A few huge values hold nearly all the variance, so a column must tell the order of the others too.
    views = [sample, replace(sample, y=_ranks(sample.y))] if isinstance(data.task, Regression) else [sample]

    def leaks(column: Column) -> bool:
        if column.holds_words:  # to tell the answer is what a text is there for, unless it is a later remark
            return is_headed(column.name, "remarks") and _words_tell_it(column, sample)
        if isinstance(data.task, Regression) and column.kind == "number" and _is_mostly_a_line(column.values, sample.y):
            return True
        return all(_predicts_alone(column, view, parts) for view in views)

    alone = [column.name for column in sample.columns if column.name != data.time and leaks(column)]
    spread = [names for names, column in _one_hot_blocks(sample) if not set(names) & set(alone) and leaks(column)]
    return [*((name,) for name in alone), *spread]


def _words_tell_it(column: Column, data: Dataset) -> bool:
    scores = data.text_scores(data.y)[column.name].held_out
    likeliest = Column("", "category", scores.argmax(axis=1).astype(float))
    summary = likeliest if scores.shape[1] > 1 else Column("", "number", scores[:, 0])
    return _predicts_alone(summary, data, np.arange(len(data)) % FOLDS)


def _one_hot_blocks(data: Dataset) -> Iterator[tuple[tuple[str, ...], Column]]:
    """Yield each run of 0/1 columns in which no row has two ones, with the one category that they spell."""
    runs, taken = [list[Column]()], np.zeros(len(data))
    for column in data.columns:
        is_flag = bool(np.isin(column.values, (0, 1)).all())
        if not is_flag or (taken * column.values).any():
            runs, taken = [*runs, []], np.zeros(len(data))
        if is_flag:
            runs[-1].append(column)
            taken += column.values
    for run in (run for run in runs if len(run) > 1):
        codes = np.column_stack([column.values for column in run]) @ np.arange(1.0, len(run) + 1)
        yield tuple(column.name for column in run), Column("", "category", codes)


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / 2


def _predicts_alone(column: Column, data: Dataset, parts: Indices) -> bool:
    y, known = data.y, ~np.isnan(column.values)
    target = np.eye(len(data.classes))[data.strata] if isinstance(data.task, Classification) else y[:, None]
    # One neighbour follows a code or a sharp curve, and many see a cut-off through noise.
    guesses = [_held_out(column, target, parts, reach) for reach in (1, int(len(y) ** 0.5 / 2))]
    if isinstance(data.task, Classification):
        mistakes = len(y) - np.bincount(data.strata).max()
        wrong = min((guess.argmax(axis=1) != y).sum() for guess in guesses)
        return bool(mistakes >= 5 and wrong <= max(_STILL_WRONG * mistakes, 1))
    unexplained = min(np.mean((guess[:, 0] - y) ** 2) for guess in guesses) / (y.var() or 1.0)
    if column.kind != "category" and known.mean() > 0.9 and column.values[known].std() and y[known].std():
        values = column.values[known]
        unexplained = min(unexplained, *(1 - np.corrcoef(x, y[known])[0, 1] ** 2 for x in (values, _ranks(values))))
    return bool(y.var() and unexplained < _UNEXPLAINED)


def _is_mostly_a_line(x: Floats, y: Floats) -> bool:
    """Return whether y is a straight line of x but for a few slips, by least trimmed squares."""
    if not (x.std() > 0 and y.std() > 0 and abs(np.corrcoef(x, y)[0, 1]) > 0.5):
        return False
    design, kept = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std()]), np.arange(len(x))
    for _round in range(5):
        squares = np.square(design @ np.linalg.lstsq(design[kept], y[kept], rcond=None)[0] - y)
        kept = np.argsort(squares)[: int(_EXACT_SHARE * len(x))]
    return bool(squares[kept].mean() < _ALL_BUT_EXACT * np.subtract(*np.percentile(y, [75, 25])) ** 2)


def _held_out(column: Column, target: Floats, parts: Indices, reach: int) -> Floats:
    """Return, for each row, the mean target of other parts' rows that have its value or, for a number, are near it."""
    values, guesses = np.nan_to_num(column.values, nan=np.inf), np.tile(target.mean(axis=0), (len(target), 1))
    for part in np.unique(parts):
        held, others = np.flatnonzero(parts == part), np.flatnonzero(parts != part)
        others = others[np.argsort(values[others], kind="stable")]
        sums = np.vstack([np.zeros(target.shape[1]), np.cumsum(target[others], axis=0)])
        first, last = (np.searchsorted(values[others], values[held], side) for side in ("left", "right"))
        if column.kind != "category":
            spare = np.where(np.isfinite(values[held]), np.maximum(reach - (last - first), 0), 0)
            first, last = np.maximum(first - spare, 0), np.minimum(last + spare, len(others))
        found = last > first
        guesses[held[found]] = ((sums[last] - sums[first]) / np.maximum(last - first, 1)[:, None])[found]
    return guesses

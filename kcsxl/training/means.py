"""A model to hand on, which holds nobody's row: it stores means of several rows, and answers much as the full one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.model.coded_features import Category, Coded
from kcsxl.model.encoding import Encoding
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import RegressionHead
from kcsxl.model.intervals import COVERAGE
from kcsxl.model.text import Text
from kcsxl.reading.table import Table
from kcsxl.svm.cores import one_blas_thread
from kcsxl.svm.inner_loops import fastest_loops
from kcsxl.training.dataset import Dataset
from kcsxl.training.fit import Fit

FEWEST_IN_A_MEAN = 5
_FEWEST_OF_A_CATEGORY = 3
_MOST_MEANS = 4000
_ROWS_A_MEAN = 10
"""So many rows for each mean are enough to fix its coefficient."""
_ROWS_AT_ONCE = 1024
_MANY_INDIVIDUALS, _ROWS_OF_AN_INDIVIDUAL = 10, 15


def column_of_individuals(table: Table) -> str | None:
    """Return the name of a feature whose many members have few rows each, and targets of their own.

    Its members may be people. A model that knew them would give each one's target away, by name.
    """
    for column in table.features:
        if (
            column.name in table.structure.harder_when_new
            and len(column.levels) >= _MANY_INDIVIDUALS
            and len(column.values) < _ROWS_OF_AN_INDIVIDUAL * len(column.levels)
        ):
            return column.name
    return None


@one_blas_thread()
def model_to_hand_on(fit: Fit) -> FrozenModel:
    """Return the model with means in place of its stored rows. No row is in two means, or differences would show it.

    The coefficients are those that best give the full model's sums, and there are far too few of them to work
    the targets out from. A model whose parameters were given stays exact, and a linear one holds no row anyway.
    """
    if not fit.is_learned or fit.model.kernel.is_linear:
        return fit.model
    model, stored = _without_rare_categories(fit.model, fit.data)
    encoding = model.encoding
    vectors = encoding.vectors(stored)
    size = max(FEWEST_IN_A_MEAN, len(stored) // _MOST_MEANS + 1)
    clusters = [rows for layer in _layers(fit.data) for rows in _clusters(vectors, layer, size)]
    means = np.array([_mean(encoding, stored[rows]) for rows in clusters])
    stored = np.vstack([stored, *_as_new_members(encoding, stored)])
    means = _rounded(encoding, np.vstack([means, *_for_other_categories(encoding, stored, means)]), stored)
    sample = _with_rows_between_levels(model, stored[:: len(stored) // (_ROWS_A_MEAN * len(means)) + 1])
    coefficients, offsets = _least_squares(model, encoding.vectors(means), sample)
    on_means = replace(
        model, rows=means, weights_of_rows=coefficients, intercepts=model.intercepts + offsets, holds_means=True
    )
    return _with_wider_ranges(on_means, model, sample)


def _without_rare_categories(model: FrozenModel, data: Dataset) -> tuple[FrozenModel, Floats]:
    """Return the model and its training rows without the categories of a row or two, which would show their targets.

    Such a category keeps its number but loses its name, and its rows take the commonest one.
    """
    columns = {column.name: column for column in data.columns}
    features = [
        feature.with_common_terms(columns[feature.name], _FEWEST_OF_A_CATEGORY)
        if isinstance(feature, Text)
        else feature
        for feature in model.encoding.features
    ]
    stored = Encoding(tuple(features)).stored(data.columns)
    for index, feature in enumerate(features):
        if feature.levels:
            codes = stored[:, index].astype(np.intp)
            sizes = np.bincount(codes, data.counts, feature.size + 1)
            is_rare = (sizes < _FEWEST_OF_A_CATEGORY) & (np.arange(len(sizes)) != sizes.argmax())
            stored[is_rare[codes], index] = sizes.argmax()
            levels = (f"(withheld {code})" if is_rare[code] else name for code, name in enumerate(feature.levels, 1))
            features[index] = replace(feature, levels=tuple(levels))
    return replace(model, encoding=replace(model.encoding, features=tuple(features))), stored


def _layers(data: Dataset) -> list[Indices]:
    """Return sets of rows within which to take means. None has two rows of one group, who may be one person."""
    if not data.group or len(np.unique(data.groups)) < FEWEST_IN_A_MEAN:
        return [np.arange(len(data))]
    order = np.argsort(data.groups, kind="stable")
    turns = np.arange(len(order)) - np.searchsorted(data.groups[order], data.groups[order])
    return [order[turns == turn] for turn in np.flatnonzero(np.bincount(turns) >= FEWEST_IN_A_MEAN)]


def _clusters(vectors: Floats, rows: Indices, size: int) -> list[Indices]:
    """Return groups of `size` or more rows that are alike, by halving them along their widest dimension."""
    count = len(rows) // size
    if count < 2:
        return [rows]
    own = vectors[rows]
    rows, half = rows[np.argsort(own[:, own.var(axis=0).argmax()], kind="stable")], len(rows) * (count // 2) // count
    return _clusters(vectors, rows[:half], size) + _clusters(vectors, rows[half:], size)


def _mean(encoding: Encoding, stored: Floats) -> Floats:
    """Return the mean of some stored rows. A category has no mean, and takes its commonest value."""
    mean = stored.mean(axis=0)
    for index, feature in enumerate(encoding.features):
        if isinstance(feature, Coded):
            mean[index] = np.bincount(stored[:, index].astype(np.intp)).argmax()
    return mean


def _for_other_categories(encoding: Encoding, stored: Floats, means: Floats) -> Iterator[Floats]:
    """Yield the mean of all rows with each category that no other mean has, or its effect would be lost."""
    overall = _mean(encoding, stored)
    for index, feature in enumerate(encoding.features):
        if isinstance(feature, Coded) and not feature.is_idle:
            for category in np.setdiff1d(stored[:, index], means[:, index]):
                yield np.where(np.arange(len(overall)) == index, category, overall)


def _as_new_members(encoding: Encoding, stored: Floats) -> Iterator[Floats]:
    """Yield some rows with a new category in each column that takes one, so that such rows are answered alike too."""
    for index, feature in enumerate(encoding.features):
        if isinstance(feature, Category) and feature.takes_new and not feature.is_idle:
            yield np.where(np.arange(stored.shape[1]) == index, feature.new_member, stored[::10])


def _with_rows_between_levels(model: FrozenModel, stored: Floats) -> Floats:
    """Return the rows and, if the model errs more between some columns' levels, as many again that lie there."""
    if not model.head.intervals or not model.head.intervals.between_levels:
        return stored
    moved, random = stored.copy(), np.random.RandomState(0)
    for feature, _width, levels in model.head.intervals.between_levels:
        places = random.uniform(0, len(levels) - 1, len(stored))
        moved[:, feature] = np.interp(places, np.arange(len(levels)), levels)
    return np.vstack([stored, moved])


def _rounded(encoding: Encoding, means: Floats, stored: Floats) -> Floats:
    """Return means rounded to about a twentieth of a column's spread. Of four zeros and one value, it would show."""
    steps = 10 ** np.round(np.log10(np.maximum(stored.std(axis=0), 1e-100) / 20))
    is_coded = [isinstance(feature, Coded) for feature in encoding.features]
    return np.where(is_coded | (np.ptp(stored, axis=0) == 0), means, np.round(means / steps) * steps)


def _with_wider_ranges(model: FrozenModel, full: FrozenModel, stored: Floats) -> FrozenModel:
    """Return the model with ranges that allow for its distance from the full one."""
    if not isinstance(head := model.head, RegressionHead) or not (intervals := head.intervals):
        return model
    own, exact = (one.answer_stored(stored).f[:, 0] for one in (model, full))
    apart = float(np.quantile(np.abs(own - exact) / (own if intervals.relative else 1.0), COVERAGE))
    below, above = (np.hypot(ends, apart) for ends in (intervals.below, intervals.above))
    wider = replace(intervals, below=tuple((-below).tolist()), above=tuple(above.tolist()))
    return replace(model, head=replace(head, intervals=wider))


def _least_squares(model: FrozenModel, means: Floats, stored: Floats) -> tuple[Floats, Floats]:
    """Return the coefficients of the means, and the constants, that best give the model's sums at the stored rows."""
    count = len(means) + 1
    products, moments = np.zeros((count, count)), np.zeros((count, len(model.intercepts)))
    for first in range(0, len(stored), _ROWS_AT_ONCE):
        rows = stored[first : first + _ROWS_AT_ONCE]
        K = fastest_loops().between(model.kernel, model.encoding.vectors(rows), means)
        design = np.column_stack([K, np.ones(len(rows))])
        products += design.T @ design
        moments += design.T @ model.kernel_sums(rows)[0]
    # A faint ridge keeps the coefficients of means that are almost alike from growing huge and cancelling.
    products[np.diag_indices(count)] *= 1 + 1e-9
    solved = np.linalg.solve(products + 1e-12 * np.eye(count), moments).astype(float)
    return solved[:-1], solved[-1]

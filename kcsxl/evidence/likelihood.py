"""The evidence of a block of rows, and its gradient with respect to the numbers of the kernel."""

import math
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import scipy  # it loads each of its slow parts on first use
from scipy.linalg import blas, lapack

from kcsxl.columns import Floats, Indices
from kcsxl.svm import cholesky

GAMMA = 200.0
"""The shape of the KCS curve. At this γ its matrix is definite enough for rows that have almost no noise."""

MOST_RADIAL_WEIGHTS = 48
"""In a wider table, the features that tell least alone share one weight in the distance."""
MOST_SIGNAL_OF_CLASSES = 4.0
"""The most amplitude for classes. Long runs of equal labels would pass for a target that has no noise at all."""

_FLOAT32_CONDITION = 2e4
"""The condition number up to which float32, which takes half the time, is exact enough to climb by."""


class Numbers(NamedTuple):
    """The numbers of the kernel. Variances are relative to that of a row's noise, which is 1.

    A gradient has the same form, and is with respect to their logarithms.
    """

    amplitude: float
    """a, the variance of the radial part."""
    trend: float
    growth: float
    """The factor by which the product of two times multiplies the linear part."""
    group: float
    """The variance that the rows of one lot share. No new lot has it, so the model leaves it out."""
    radial: Floats
    """w, for each row of `Block.distances`."""
    linear: Floats
    """s, for each feature."""


class Block(NamedTuple):
    """A few hundred rows. The evidence of a table is taken as the product of its blocks', so its cost is linear."""

    distances: Floats
    """d_j between every two rows, as [j, pair], in float32 and in the order of `pdist`."""
    vectors: Floats
    """The rows, centred and without any trend."""
    owners: Indices
    """The feature that each dimension of the vectors comes from."""
    times: Floats | None
    groups: Indices | None
    noise: Floats
    """Each row's variance, which is the inverse of its weight."""
    targets: Floats
    """A column for a number or for two classes, and otherwise one for each class."""
    least_noise: float = 0.0
    """The share of the targets' variance that counts as noise in any case. An exact fit has no highest evidence."""


class Evidence:
    """The evidence of one block. It raises `LinAlgError` if the numbers make the matrix indefinite.

    The intercept is integrated out and the scale of the targets is at its best value, so neither needs a number.
    """

    def __init__(self, block: Block, numbers: Numbers) -> None:
        self.block, self.numbers = block, numbers
        rows, outputs = block.targets.shape
        size = rows * numbers.amplitude + np.square(block.vectors).sum(axis=0) @ numbers.linear[block.owners]
        is_coarse = size < _FLOAT32_CONDITION * block.noise.min() and block.times is None
        self._precision: Any = np.float32 if is_coarse else np.float64
        u = numbers.radial.astype(np.float32) @ block.distances
        self._stretch = GAMMA / np.maximum(GAMMA - u, 0.1)
        self._curve = np.exp(np.maximum(-u * self._stretch, -20), dtype=self._precision)
        self._vectors: Floats = (block.vectors * np.sqrt(numbers.linear[block.owners])).astype(self._precision)
        self._factor = cholesky.factorise(self._covariance())
        solve = lapack.get_lapack_funcs("potrs", dtype=self._precision)
        solved = solve(self._factor.T, np.column_stack([np.ones(rows), block.targets]), lower=1)[0].astype(float)
        self._for_ones, precision = solved[:, 0], solved[:, 0].sum()
        self._coefficients = solved[:, 1:] - np.outer(self._for_ones, solved[:, 1:].sum(axis=0) / precision)
        freedom = (rows - 1) * outputs
        unexplained = np.vdot(self._coefficients, block.targets) / freedom
        self._variance = max(unexplained, block.least_noise * np.mean(block.targets**2), 1e-30)
        misfit = math.log(self._variance) + unexplained / self._variance - 1
        half_log_determinant = np.log(self._factor.diagonal(), dtype=float).sum() + math.log(precision) / 2
        self.cost = float(freedom / 2 * misfit + outputs * half_log_determinant)
        """The negative logarithm of the evidence, but for a constant."""

    def gradient(self) -> Numbers:
        """Return the gradient of the cost."""
        block, numbers, outputs = self.block, self.numbers, self._coefficients.shape[1]
        # By the entries of the covariance it is (outputs · P − c cᵀ / variance) / 2, where P is the inverse with the
        # intercept projected out. Each entry of the upper triangle stands for its mirror image too, and so is doubled.
        outer = np.column_stack([self._coefficients / math.sqrt(self._variance), math.sqrt(outputs) * self._projection])
        add_outer = blas.get_blas_funcs("syrk", dtype=self._precision)
        by_entry = add_outer(-1.0, outer, beta=outputs, c=self._inverse().T, lower=1, overwrite_c=1).T
        by_entry[np.diag_indices(len(by_entry))] /= 2
        by_curve = numbers.amplitude * scipy.spatial.distance.squareform(by_entry, checks=False) * self._curve
        by_distance = -(by_curve * self._stretch**2).astype(np.float32, copy=False)
        amplitude = by_curve.sum(dtype=float) + numbers.amplitude * float(by_entry.trace())
        group = 0.0 if block.groups is None else numbers.group * by_entry[_alike(block.groups)].sum()
        trend = growth = 0.0
        if block.times is not None:
            by_times = by_entry * np.outer(block.times, block.times)
            trend, growth = numbers.trend * by_times.sum(), numbers.growth * np.vdot(by_times, self._linear)
            by_entry += numbers.growth * by_times
        by_dimension = np.einsum("ij,ij->j", by_entry @ self._vectors, self._vectors)
        linear = np.bincount(block.owners, by_dimension, len(numbers.linear)).astype(float)
        return Numbers(amplitude, trend, growth, group, numbers.radial * (block.distances @ by_distance), linear)

    def held_out_errors(self, groups: Indices | None = None) -> Floats:
        """Return each row's target less what the other rows predict for it, or the rows of the other `groups`."""
        if groups is None:
            return self._coefficients / self._precisions.diagonal()[:, None]
        errors, order, sizes = np.empty_like(self._coefficients), np.argsort(groups, kind="stable"), np.bincount(groups)
        for size in np.unique(sizes[sizes > 0]):
            rows = order[sizes[groups[order]] == size].reshape(-1, size)
            own = self._precisions[rows[:, :, None], rows[:, None, :]]
            errors[rows] = np.linalg.solve(own + 1e-14 * np.eye(size), self._coefficients[rows])
        return errors

    @cached_property
    def _precisions(self) -> Floats:
        """The inverse of the covariance, with the intercept projected out."""
        upper = self._inverse()
        return upper + np.triu(upper, 1).T - np.outer(self._projection, self._projection)

    @cached_property
    def _linear(self) -> Floats:
        return self._vectors @ self._vectors.T

    def _covariance(self) -> Floats:
        """Return the covariance, of which only the upper triangle is complete."""
        block, numbers = self.block, self.numbers
        matrix = scipy.spatial.distance.squareform(numbers.amplitude * self._curve, checks=False)
        add_products = blas.get_blas_funcs("syrk", dtype=self._precision)
        if self._vectors.size:
            matrix = add_products(1.0, self._vectors.T, 1.0, matrix.T, trans=1, lower=1, overwrite_c=1).T
        if block.times is not None:
            matrix += np.outer(block.times, block.times) * (numbers.trend + numbers.growth * self._linear)
        if block.groups is not None:
            matrix += numbers.group * _alike(block.groups)
        matrix[np.diag_indices(len(matrix))] += numbers.amplitude + block.noise
        return matrix

    def _inverse(self) -> Floats:
        """Return the upper triangle of the inverse of the covariance, with 0 below it."""
        return cholesky.invert(self._factor * _upper_triangle(len(self._factor)))

    @property
    def _projection(self) -> Floats:
        """The vector whose outer product the intercept takes off that inverse."""
        return self._for_ones / math.sqrt(self._for_ones.sum())


@lru_cache(maxsize=8)
def _upper_triangle(size: int) -> Floats:
    return np.triu(np.ones((size, size), np.float32))


def _alike(groups: Indices) -> Floats:
    return groups[:, None] == groups

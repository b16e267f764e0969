"""Rows in tiles, one row to a lane, and the kernel between one point and a whole tile."""

import math
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm.compiled.jit import inline
from kcsxl.svm.compiled.lanes import WIDTH, Lanes, absolute, exp2, filled, load, maximum, sqrt
from kcsxl.svm.kernels import BaseKernel, RadialKernel

_LOG2_E = math.log2(math.e)
_SHAPES = ("linear", "poly", "rbf", "kcs", "wendland")
_LINEAR, _POLYNOMIAL, _GAUSSIAN, _KCS, _WENDLAND = range(len(_SHAPES))


class Curve(NamedTuple):
    """A kernel as plain numbers, which numba can cache. Its parameters are in the order of its fields."""

    shape: int
    radial: bool
    cityblock: bool
    cutoff: float
    first: float = 0.0
    second: float = 0.0

    def straightened(self) -> "Curve":
        """Return the curve whose value is the measure itself."""
        return self._replace(shape=_LINEAR)


def curve_of(kernel: BaseKernel) -> Curve:
    if kernel.name not in _SHAPES:
        raise NotImplementedError(f"The kernel {kernel.name} has no compiled curve.")
    radial, parameters = isinstance(kernel, RadialKernel), map(float, kernel.parameters.values())
    return Curve(_SHAPES.index(kernel.name), radial, kernel.cityblock, float(kernel.cutoff), *parameters)


@inline
def curve_lanes(curve: Curve, measure: Lanes) -> Lanes:
    """Return the kernel's curve at each lane's measure."""
    if curve.shape == _KCS:
        beta, gamma = curve.first, curve.second
        return exp2(measure * (-beta * _LOG2_E) / maximum(1.0 - measure * (beta / gamma), 0.0))
    if curve.shape == _GAUSSIAN:
        return exp2(measure * (-curve.first * _LOG2_E))
    if curve.shape == _WENDLAND:
        rho, power = sqrt(measure) * (1 / curve.first), curve.second
        return _power(maximum(1.0 - rho, 0.0), int(power)) * (rho * power + 1.0)
    if curve.shape == _POLYNOMIAL:
        return _power(measure + curve.second, int(curve.first))
    return measure


def aligned(shape: tuple[int, ...], precision: type = np.float64) -> Floats:
    """Return an uninitialised array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    buffer: Floats = np.empty(size + 16, precision)
    start = -buffer.__array_interface__["data"][0] % 64 // buffer.itemsize
    return buffer[start : start + size].reshape(shape)


def padded(values: Floats, filler: float | Floats) -> Floats:
    """Return a copy that is lengthened to whole tiles."""
    out = aligned((-(-len(values) // WIDTH) * WIDTH, *values.shape[1:]))
    out[: len(values)], out[len(values) :] = values, filler
    return out


def new_block(tiles: Floats) -> Floats:
    return aligned((WIDTH, WIDTH), tiles.dtype.type)


def tiled(x: Floats, precision: type = np.float64) -> Floats:
    """Return x as [tile, column, lane]. The last tile is filled up with the last row."""
    full = len(x) // WIDTH
    tiles = aligned((-(-len(x) // WIDTH), x.shape[1], WIDTH), precision)
    tiles[:full] = x[: full * WIDTH].reshape(full, WIDTH, x.shape[1]).transpose(0, 2, 1)
    tiles[full:] = x[np.minimum(np.arange(full * WIDTH, (full + 1) * WIDTH), len(x) - 1)].T
    return tiles


@inline
def measure_lanes(curve: Curve, tiles: Floats, tile: int, points: Floats, point: int) -> Lanes:
    """Return the dot product or the distance between one point and each row of a tile.

    Callers measure many points before they apply the curve to any, because two short loops keep the processor busier
    than one long one.
    """
    dimensions, row = points.shape[1], np.uintp(point)
    measure = filled(tiles, 0.0)
    if not curve.radial:
        for k in range(dimensions):
            measure = measure + load(tiles, tile * dimensions + k) * points[row, k]
    elif curve.cityblock:
        for k in range(dimensions):
            measure = measure + absolute(load(tiles, tile * dimensions + k) - points[row, k])
    else:
        for k in range(dimensions):
            apart = load(tiles, tile * dimensions + k) - points[row, k]
            measure = measure + apart * apart
    return measure


@inline
def _power(base: Lanes, exponent: int) -> Lanes:
    """Return base**exponent by squaring, for exponent ≥ 1."""
    result, exponent = base, exponent - 1
    while exponent:
        if exponent & 1:
            result = result * base
        base, exponent = base * base, exponent >> 1
    return result

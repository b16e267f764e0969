"""Rows in tiles, one row to a lane, and the kernel between one point and a whole tile."""

import math

import numpy as np

from kcsxl.columns import Floats
from kcsxl.kernels import KCS, Gaussian, Kernel, Polynomial, Wendland
from kcsxl.solver.compiled.jit import inline
from kcsxl.solver.compiled.lanes import WIDTH, Lanes, exp2, filled, load, maximum, sqrt

Curve = tuple[int, float, float]
"""A kernel as plain numbers, which numba can cache: its shape and two parameters."""

_KCS, _GAUSSIAN, _WENDLAND, _POWER = range(4)
_LOG2_E = math.log2(math.e)


def curve_of(kernel: Kernel) -> Curve:
    match kernel:
        case KCS(beta, gamma):
            return _KCS, float(beta), float(gamma)
        case Gaussian(beta):
            return _GAUSSIAN, float(beta), 0.0
        case Wendland(radius, power):
            return _WENDLAND, 1 / radius, float(power)
        case Polynomial(degree, coef0):
            return _POWER, float(coef0), float(degree)
    return _POWER, 0.0, 1.0


def aligned(shape: tuple[int, ...], precision: type = np.float64) -> Floats:
    """An uninitialised array that starts on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    buffer: Floats = np.empty(size + 16, precision)
    start = -buffer.__array_interface__["data"][0] % 64 // buffer.itemsize
    return buffer[start : start + size].reshape(shape)


def padded(values: Floats, filler: float | Floats) -> Floats:
    """A copy lengthened to whole tiles."""
    out = aligned((-(-len(values) // WIDTH) * WIDTH, *values.shape[1:]))
    out[: len(values)], out[len(values) :] = values, filler
    return out


def tiled(x: Floats, precision: type) -> Floats:
    """x as [tile, column, lane]. The last tile is filled up with the last row."""
    by_row = padded(x, x[-1]).reshape(-1, WIDTH, x.shape[1])
    tiles = aligned((len(by_row), x.shape[1], WIDTH), precision)
    tiles[:] = by_row.transpose(0, 2, 1)
    return tiles


@inline
def measure_lanes(curve: Curve, tiles: Floats, tile: int, points: Floats, point: int) -> Lanes:
    """The dot product or squared distance. Callers measure many points before they apply the curve to any:
    two short loops keep the processor busier than one long one.
    """
    dimensions, row = points.shape[1], np.uintp(point)
    measure = filled(tiles, 0.0)
    if curve[0] == _POWER:
        for k in range(dimensions):
            measure = measure + load(tiles, tile * dimensions + k) * points[row, k]
    else:
        for k in range(dimensions):
            apart = load(tiles, tile * dimensions + k) - points[row, k]
            measure = measure + apart * apart
    return measure


@inline
def curve_lanes(curve: Curve, measure: Lanes) -> Lanes:
    shape, first, second = curve
    if shape == _POWER:
        return _power(measure + first, int(second))
    if shape == _GAUSSIAN:
        return exp2(measure * (-first * _LOG2_E))
    if shape == _KCS:
        return exp2(measure * (-first * _LOG2_E) / maximum(1.0 - measure * (first / second), 0.0))
    rho = sqrt(measure) * first
    return _power(maximum(1.0 - rho, 0.0), int(second)) * (rho * second + 1.0)


@inline
def _power(base: Lanes, exponent: int) -> Lanes:
    """base**exponent by squaring, for exponent ≥ 1."""
    result, exponent = base, exponent - 1
    while exponent:
        if exponent & 1:
            result = result * base
        base, exponent = base * base, exponent >> 1
    return result

"""The dense engine's inner loops. `svm.numpy_loops` offers the same names in numpy."""

from functools import partial

import numpy as np

from kcsxl.columns import Floats
from kcsxl.svm import cores, numpy_loops
from kcsxl.svm.compiled.jit import inline, jit
from kcsxl.svm.compiled.lanes import WIDTH, filled, largest, load, maximum, store, tag, tagged
from kcsxl.svm.compiled.products import Multiplied, add_products
from kcsxl.svm.compiled.sums import Sums, add_block
from kcsxl.svm.compiled.tiles import Curve, aligned, curve_lanes, curve_of, new_block, padded, tiled
from kcsxl.svm.compiled.wide import Sources, as_sources, as_targets, measure_block
from kcsxl.svm.kernels import BaseKernel, Kernel
from kcsxl.svm.numpy_loops import State
from kcsxl.svm.programme import BLOCKED, Box
from kcsxl.svm.work import Meter

SMO_STEPS_A_ROW = 200  # by then they have cost about as much as the exact engine would

move = inline(numpy_loops.move)


def matrix(kernel: Kernel, x: Floats, precision: type, meter: Meter) -> Floats:
    """Return K(x, x), as a view of a matrix whose rows are whole tiles."""
    work = meter.kernel_values(len(x) ** 2, x.shape[1], precision is np.float32)
    seen = kernel.base.dimensions.of(x)
    curve, (tiles, origin) = curve_of(kernel.base), as_targets(kernel.base, seen, precision)
    points = as_sources(curve, seen, origin, precision)
    K = aligned((len(x), len(tiles) * WIDTH), precision)
    cores.in_slices(
        lambda first, last: fill_matrix(curve, tiles, points, K, new_block(tiles), first, last), len(x), work
    )
    if kernel.has_added_terms:
        rows = kernel.added_features(x)
        add = partial(add_products, K, tiled(rows, precision), Multiplied.of(rows, precision), np.arange(len(x)))
        cores.in_slices(add, len(x), work)
    return K[:, : len(x)]


def between(kernel: Kernel, a: Floats, b: Floats) -> Floats:
    """Return K(a, b), on this thread alone."""
    K = _table(kernel.base, curve_of(kernel.base), a, b)
    return K + kernel.added_features(a) @ kernel.added_features(b).T


def measures(kernel: BaseKernel, a: Floats, b: Floats) -> Floats:
    """Return the distances or dot products from which the curve gives K(a, b)."""
    return _table(kernel, curve_of(kernel).straightened(), a, b)


def _table(base: BaseKernel, curve: Curve, a: Floats, b: Floats) -> Floats:
    tiles, origin = as_targets(base, base.dimensions.of(b), np.float64)
    K, points = aligned((len(a), len(tiles) * WIDTH)), as_sources(curve, base.dimensions.of(a), origin, np.float64)
    fill_matrix(curve, tiles, points, K, new_block(tiles), 0, len(a))
    return K[:, : len(b)]


class CurveSums:
    """Fixed rows x, at which weighted sums of the kernel's curve are computed for one set of sources after another."""

    def __init__(self, kernel: BaseKernel, x: Floats, precision: type, meter: Meter) -> None:
        self.tiles, self.origin = as_targets(kernel, x, precision)
        self.curve, self.precision, self.meter = curve_of(kernel), precision, meter
        self.reached = np.zeros(len(x), bool)

    def sums(self, sources: Floats, weights: Floats) -> Floats:
        """Return K(x, sources) @ weights, with a column for each machine, and set `reached`."""
        count, sums, float32 = len(self.reached), Sums.zeroed(self.tiles, weights), self.precision is np.float32
        work = self.meter.kernel_values(count * len(sources), sources.shape[1], float32, count * len(sums.weights))
        points = as_sources(self.curve, sources, self.origin, self.precision)

        def add(first: int, last: int) -> None:
            _add_sums(self.curve, self.tiles, points, sums, new_block(self.tiles), first, last)

        cores.in_slices(add, len(self.tiles), work)
        values, self.reached = sums.by_row(count)
        return values


def state_of(g: Floats, c: Floats, box: Box) -> State:
    """Return copies of the arrays, padded to whole tiles. The padding can move neither way."""
    up, down = box.offsets(c)
    g, c, lower, upper = (padded(values, 0) for values in (g, c, box.lower, box.upper))
    return State(g, padded(up, -BLOCKED), padded(down, BLOCKED), c, lower, upper, float(box.epsilon))


def smo(K: Floats, g: Floats, c: Floats, box: Box, tol: float, steps: int, meter: Meter) -> None:
    """Do what `numpy_loops.smo` does, for up to 4,096 rows."""
    state = state_of(g, c, box)
    width = len(state.g)
    if K.strides == (width * K.itemsize, K.itemsize):
        rows = np.lib.stride_tricks.as_strided(K, (len(K), width))
    else:
        rows = np.pad(K, ((0, 0), (0, width - len(K))))
    taken = smo_steps(rows, aligned((width,)), state, float(tol), steps)
    meter.steps(taken, taken * len(c))
    g[:], c[:] = state.g[: len(c)], state.c[: len(c)]


@jit
def fill_matrix(curve: Curve, tiles: Floats, points: Sources, K: Floats, block: Floats, first: int, last: int) -> None:
    """Write the curve's values into the rows of K from `first` to `last`."""
    across = K.shape[1] // WIDTH
    for top in range(first, last, WIDTH):
        count = min(WIDTH, last - top)
        for tile in range(across):
            measure_block(curve, tiles, tile, points, top, count, block)
            for n in range(count):
                store(K, (top + n) * across + tile, curve_lanes(curve, load(block, n)))


@jit
def _add_sums(curve: Curve, tiles: Floats, points: Sources, sums: Sums, block: Floats, first: int, last: int) -> None:
    """Add the weighted values of all the sources to the sums of the tiles from `first` to `last`."""
    for tile in range(first, last):
        strongest = filled(tiles, 0.0)
        for top in range(0, len(points.rows), WIDTH):
            count = min(WIDTH, len(points.rows) - top)
            measure_block(curve, tiles, tile, points, top, count, block)
            for n in range(count):
                K = curve_lanes(curve, load(block, n))
                store(block, n, K)
                strongest = maximum(strongest, K)
            add_block(block, top // WIDTH, sums, tile)
        store(sums.strongest, tile, strongest)


@jit
def smo_steps(K: Floats, diagonal: Floats, state: State, tol: float, steps: int) -> int:
    """Take up to `steps` steps of SMO, and return how many were taken. `diagonal` is scratch space."""
    g, up, down, tiles, flattest = state.g, state.up, state.down, K.shape[1] // WIDTH, 1e-100
    for n in range(K.shape[1]):
        diagonal[n] = K[min(n, len(K) - 1), n]
        flattest = max(flattest, 1e-12 * abs(diagonal[n]))
    i, j, step = 0, 0, 0.0
    for taken in range(steps + 1):
        # One pass applies the last step to g and finds the row that gains most from rising.
        rising = filled(g, -2 * BLOCKED)
        for t in range(tiles):
            slope = load(g, t) - (load(K, i * tiles + t) * filled(g, step) - load(K, j * tiles + t) * filled(g, step))
            store(g, t, slope)
            rising = maximum(rising, tagged(slope + load(up, t), t))
        i = tag(largest(rising))
        if taken == steps:
            break

        # A second finds the partner with which L would rise most.
        top = g[i] + up[i]
        gaps, gains = filled(g, 0.0), filled(g, -1.0)
        for t in range(tiles):
            slope = maximum(top - load(g, t) - load(down, t), 0.0)
            curvature = maximum(load(diagonal, t) + diagonal[i] - load(K, i * tiles + t) * 2.0, flattest)
            gaps, gains = maximum(gaps, slope), maximum(gains, tagged(slope * slope / curvature, t))
        if not largest(gaps) > tol:
            break
        j = tag(largest(gains))
        if j >= len(K):
            break
        step = move(state, i, j, max(diagonal[i] + diagonal[j] - 2.0 * K[i, j], flattest))
    return taken

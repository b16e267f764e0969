"""The dense engine's inner loops. `solver.plain` offers the same names in numpy."""

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.kernels import Kernel
from kcsxl.solver import cores
from kcsxl.solver.compiled import wide
from kcsxl.solver.compiled.jit import jit
from kcsxl.solver.compiled.lanes import WIDTH, filled, largest, load, maximum, store, tag, tagged
from kcsxl.solver.compiled.pairs import State, move, state_of
from kcsxl.solver.compiled.sums import Sums, Weights, add_block, by_block, by_row, new_block, zeroed
from kcsxl.solver.compiled.tiles import Curve, aligned, curve_lanes, curve_of, padded
from kcsxl.solver.programme import BLOCKED, Box, Meter

SMO_STEPS_A_ROW = 200


def entry_cost(dimensions: int, precision: type) -> float:
    """Nanoseconds for one kernel value."""
    return (0.2 + 0.012 * dimensions) * (1 if precision is np.float32 else 2.3)


def step_cost(rows: int | Indices) -> float | Floats:
    """Nanoseconds for one SMO step."""
    return 40 + 0.35 * rows


def matrix(kernel: Kernel, x: Floats, precision: type, meter: Meter) -> Floats:
    """K(x, x), as a view of a matrix whose rows are whole tiles."""
    cost = len(x) ** 2 * entry_cost(x.shape[1], precision)
    meter.spend(cost)
    curve, (tiles, origin) = curve_of(kernel), wide.as_targets(kernel, x, precision)
    points, K = wide.as_sources(x, origin, precision), aligned((len(x), len(tiles) * WIDTH), precision)
    cores.in_slices(
        lambda first, last: fill_matrix(curve, tiles, points, K, new_block(tiles), first, last), len(x), cost
    )
    return K[:, : len(x)]


class Targets:
    """Rows at which sums of kernel values are wanted, again and again."""

    def __init__(self, kernel: Kernel, x: Floats, precision: type, meter: Meter) -> None:
        self.tiles, self.origin = wide.as_targets(kernel, x, precision)
        self.curve, self.precision, self.meter = curve_of(kernel), precision, meter
        self.reached = np.zeros(len(x), bool)

    def sums(self, sources: Floats, weights: Floats) -> Floats:
        """K(x, sources) @ weights, with a column for each machine. It sets `reached` too."""
        count, entries = len(self.reached), by_block(weights)
        cost = count * (len(sources) * entry_cost(sources.shape[1], self.precision) + len(entries[-1]) / 16)
        self.meter.spend(cost)
        points = wide.as_sources(sources, self.origin, self.precision)
        sums = zeroed(self.tiles, weights.shape[1])

        def add(first: int, last: int) -> None:
            _add_sums(self.curve, self.tiles, points, entries, sums, new_block(self.tiles), first, last)

        cores.in_slices(add, len(self.tiles), cost)
        values, self.reached = by_row(sums, count)
        return values


def smo(K: Floats, g: Floats, c: Floats, box: Box, tol: float, steps: int, meter: Meter) -> None:
    """`plain.smo`, for up to 4,096 rows."""
    state, diagonal = state_of(g, c, box), padded(K.diagonal(), 0)
    width = len(diagonal)
    if K.strides == (width * K.itemsize, K.itemsize):
        rows = np.lib.stride_tricks.as_strided(K, (len(K), width))
    else:
        rows = np.pad(K, ((0, 0), (0, width - len(K))))
    taken = smo_steps(rows, diagonal, state, float(tol), steps, 1e-12 * np.abs(diagonal).max() + 1e-100)
    meter.spend(100_000 + taken * step_cost(len(c)))
    g[:], c[:] = state[0][: len(c)], state[3][: len(c)]


@jit
def fill_matrix(
    curve: Curve, tiles: Floats, points: wide.Sources, K: Floats, block: Floats, first: int, last: int
) -> None:
    for top in range(first, last, WIDTH):
        count = min(WIDTH, last - top)
        for tile in range(len(tiles)):
            wide.measure_block(curve, tiles, tile, points, top, count, block)
            for n in range(count):
                store(K, (top + n) * len(tiles) + tile, curve_lanes(curve, load(block, n)))


@jit
def _add_sums(
    curve: Curve,
    tiles: Floats,
    points: wide.Sources,
    weights: Weights,
    sums: Sums,
    block: Floats,
    first: int,
    last: int,
) -> None:
    for tile in range(first, last):
        strongest = filled(tiles, 0.0)
        for top in range(0, len(points[0]), WIDTH):
            count = min(WIDTH, len(points[0]) - top)
            wide.measure_block(curve, tiles, tile, points, top, count, block)
            for n in range(count):
                K = curve_lanes(curve, load(block, n))
                store(block, n, K)
                strongest = maximum(strongest, K)
            add_block(block, weights, top // WIDTH, sums, tile)
        store(sums[1], tile, strongest)


@jit
def smo_steps(K: Floats, diagonal: Floats, state: State, tol: float, steps: int, flattest: float) -> int:
    g, up, down = state[:3]
    tiles = len(g) // WIDTH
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

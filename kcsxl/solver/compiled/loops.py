"""The dense engine's inner loops. `solver.plain` offers the same names in numpy."""

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.kernels import FAINT, Kernel
from kcsxl.solver import cores
from kcsxl.solver.compiled.jit import inline, jit
from kcsxl.solver.compiled.lanes import WIDTH, Lanes, filled, largest, load, maximum, store, tag, tagged
from kcsxl.solver.compiled.pairs import State, move, state_of
from kcsxl.solver.compiled.tiles import Curve, aligned, curve_lanes, curve_of, padded, tiled, two_measures
from kcsxl.solver.programme import BLOCKED, Box, Meter

SMO_STEPS_A_ROW = 200

Weights = tuple[Indices, Indices, Floats]
"""The non-zero weights of each source row: where its entries start, their machines and their values."""


def entry_cost(dimensions: int, precision: type) -> float:
    """Nanoseconds for one kernel value."""
    return (0.2 + 0.012 * dimensions) * (1 if precision is np.float32 else 2.3)


def matrix(kernel: Kernel, x: Floats, precision: type, meter: Meter) -> Floats:
    """K(x, x), as a view of a matrix whose rows are whole tiles."""
    cost = len(x) ** 2 * entry_cost(x.shape[1], precision)
    meter.spend(cost)
    curve, tiles = curve_of(kernel), tiled(x, precision)
    points: Floats = x.astype(precision, order="C")
    K = aligned((len(x), len(tiles) * WIDTH), precision)
    cores.in_slices(lambda first, last: _fill(curve, tiles, points, K, first, last), len(x), cost)
    return K[:, : len(x)]


class Targets:
    """Rows at which sums of kernel values are wanted, again and again."""

    def __init__(self, kernel: Kernel, x: Floats, precision: type, meter: Meter) -> None:
        self.curve, self.tiles, self.count = curve_of(kernel), tiled(x, precision), len(x)
        self.precision, self.meter = precision, meter
        self.strongest: Floats = np.zeros((len(self.tiles), WIDTH), precision)

    @property
    def reached(self) -> np.ndarray:
        return self.strongest.ravel()[: self.count] > FAINT

    def sums(self, sources: Floats, weights: Floats) -> Floats:
        """K(x, sources) @ weights, with a column for each machine. It sets `reached` too."""
        entries = by_source(weights)
        cost = self.count * (len(sources) * entry_cost(sources.shape[1], self.precision) + len(entries[2]) / 16)
        self.meter.spend(cost)
        points: Floats = sources.astype(self.precision, order="C")
        out = zeroed_sums(len(self.tiles), weights.shape[1])

        def add(first: int, last: int) -> None:
            _add_sums(self.curve, self.tiles, points, entries, out, self.strongest, first, last)

        cores.in_slices(add, len(self.tiles), cost)
        return by_row(out)[: self.count]


def by_source(weights: Floats) -> Weights:
    rows, machines = np.nonzero(weights)
    starts = np.searchsorted(rows, np.arange(len(weights) + 1))
    return starts, np.ascontiguousarray(machines), weights[rows, machines]


def zeroed_sums(tiles: int, machines: int) -> Floats:
    out = aligned((tiles, machines, WIDTH))
    out.fill(0)
    return out


def by_row(sums: Floats) -> Floats:
    return sums.transpose(0, 2, 1).reshape(len(sums) * WIDTH, sums.shape[1])


def smo(K: Floats, g: Floats, c: Floats, box: Box, tol: float, steps: int, meter: Meter) -> None:
    """`plain.smo`, for up to 4,096 rows."""
    state, diagonal = state_of(g, c, box), padded(K.diagonal(), 0)
    width = len(diagonal)
    if K.strides == (width * K.itemsize, K.itemsize):
        rows = np.lib.stride_tricks.as_strided(K, (len(K), width))
    else:
        rows = np.pad(K, ((0, 0), (0, width - len(K))))
    taken = _smo(rows, diagonal, state, float(tol), steps, 1e-12 * np.abs(diagonal).max() + 1e-100)
    meter.spend(100_000 + taken * (40 + 0.35 * len(c)))
    g[:], c[:] = state[0][: len(c)], state[3][: len(c)]


@jit
def _fill(curve: Curve, tiles: Floats, points: Floats, K: Floats, first: int, last: int) -> None:
    for tile in range(len(tiles)):
        for row in range(first, last, 2):
            measures = two_measures(curve, tiles, tile, points, row, min(row + 1, last - 1))
            for n in range(min(2, last - row)):
                store(K, (row + n) * len(tiles) + tile, curve_lanes(curve, measures[1] if n else measures[0]))


@jit
def _add_sums(
    curve: Curve, tiles: Floats, points: Floats, weights: Weights, out: Floats, strongest: Floats, first: int, last: int
) -> None:
    for tile in range(first, last):
        for source in range(0, len(points), 2):
            measures = two_measures(curve, tiles, tile, points, source, min(source + 1, len(points) - 1))
            for n in range(min(2, len(points) - source)):
                add_source(
                    curve_lanes(curve, measures[1] if n else measures[0]), tile, source + n, weights, out, strongest
                )


@inline
def add_source(K: Lanes, tile: int, source: int, weights: Weights, out: Floats, strongest: Floats) -> None:
    starts, machines, values = weights
    store(strongest, tile, maximum(K, load(strongest, tile)))
    for entry in range(starts[source], starts[source + 1]):
        at = tile * out.shape[1] + machines[entry]
        store(out, at, load(out, at) + K * filled(out, values[entry]))


@jit
def _smo(K: Floats, diagonal: Floats, state: State, tol: float, steps: int, flattest: float) -> int:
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

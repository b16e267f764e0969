"""Many small programmes in one call. Each gets its whole kernel matrix, in float64."""

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import Kernel
from kcsxl.solver import cores
from kcsxl.solver.compiled.jit import inline, jit
from kcsxl.solver.compiled.lanes import WIDTH, load, store
from kcsxl.solver.compiled.loops import entry_cost, fill_matrix, smo_steps, step_cost
from kcsxl.solver.compiled.pairs import State
from kcsxl.solver.compiled.sums import new_block
from kcsxl.solver.compiled.tiles import Curve, aligned, curve_of
from kcsxl.solver.compiled.wide import Sources, as_sources
from kcsxl.solver.programme import BLOCKED, Box, Meter

_STEPS_A_ROW = 50


def maximise(
    kernel: Kernel,
    x: Floats,
    rows: Indices,
    edges: Indices,
    y: Floats,
    box: Box,
    c: Floats,
    chosen: Mask,
    tol: float,
    meter: Meter,
) -> tuple[Floats, Floats]:
    """c and g after SMO on the chosen programmes of a `Batch`."""
    columns = np.stack([y, *box.offsets(c), c, box.lower, box.upper])
    sizes, steps = np.diff(edges) * chosen, np.zeros(len(chosen))
    lanes, dimensions = -(-int(sizes.max()) // WIDTH) * WIDTH, x.shape[1]
    cost = float(np.square(sizes).sum() * entry_cost(dimensions, np.float64) + 5000 * chosen.sum())

    def run(first: int, last: int) -> None:
        tiles, points = (
            aligned((lanes // WIDTH, dimensions, WIDTH)),
            as_sources(np.zeros((lanes, dimensions)), None, np.float64),
        )
        room = tiles, points, aligned((lanes * lanes,)), new_block(tiles), aligned((7, lanes))
        _solve(curve_of(kernel), x, rows, edges, sizes, columns, float(box.epsilon), tol, room, steps, first, last)

    cores.in_slices(run, len(chosen), 10 * cost)
    meter.spend(cost + np.dot(steps, step_cost(sizes)))
    return columns[3], columns[0]


@jit
def _solve(
    curve: Curve,
    x: Floats,
    rows: Indices,
    edges: Indices,
    sizes: Indices,
    columns: Floats,
    epsilon: float,
    tol: float,
    room: tuple[Floats, Sources, Floats, Floats, Floats],
    steps: Floats,
    first: int,
    last: int,
) -> None:
    """`columns` holds a `State` for all programmes, with y in place of g until each is solved."""
    tiles, points, flat, block, own = room
    for index in range(first, last):
        start, size = edges[index], sizes[index]
        lanes = -(-size // WIDTH) * WIDTH
        for n in range(lanes):
            at = start + min(n, size - 1)
            for k in range(x.shape[1]):
                points[0][n, k] = tiles[n // WIDTH, k, n % WIDTH] = x[rows[at], k]
            for part in range(6):
                own[part, n] = columns[part, at]
            if n >= size:
                own[1, n], own[2, n] = -BLOCKED, BLOCKED
        K = flat[: size * lanes].reshape(size, lanes)
        fill_matrix(curve, tiles[: lanes // WIDTH], points, K, block, 0, size)

        diagonal, flattest = own[6, :lanes], 1e-100
        for n in range(lanes):
            diagonal[n] = K[min(n, size - 1), n]
            flattest = max(flattest, 1e-12 * abs(diagonal[n]))
        state = own[0, :lanes], own[1, :lanes], own[2, :lanes], own[3], own[4], own[5], epsilon
        if size:
            _gradient(K, columns[0, start:], state)
            steps[index] = smo_steps(K, diagonal, state, tol, _STEPS_A_ROW * size, flattest)
            _gradient(K, columns[0, start:], state)
        for n in range(size):
            columns[0, start + n], columns[3, start + n] = own[0, n], own[3, n]


@inline
def _gradient(K: Floats, y: Floats, state: State) -> None:
    """g = y − Kc afresh, without the rounding that SMO's updates gather."""
    g, c, tiles = state[0], state[3], K.shape[1] // WIDTH
    for n in range(len(K)):
        g[n] = y[n]
    for n in range(len(K)):
        for tile in range(tiles if c[n] else 0):
            store(g, tile, load(g, tile) - load(K, n * tiles + tile) * c[n])

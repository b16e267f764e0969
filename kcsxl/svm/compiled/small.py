"""Plain SMO on many small programmes in one call. Each gets its whole kernel matrix, in float64."""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.svm import cores
from kcsxl.svm.compiled.jit import inline, jit
from kcsxl.svm.compiled.lanes import WIDTH, load, store
from kcsxl.svm.compiled.loops import fill_matrix, smo_steps, state_of
from kcsxl.svm.compiled.products import Multiplied, add_products
from kcsxl.svm.compiled.tiles import Curve, aligned, curve_of, new_block, tiled
from kcsxl.svm.compiled.wide import Sources, as_sources
from kcsxl.svm.numpy_loops import State
from kcsxl.svm.programme import BLOCKED, Batch
from kcsxl.svm.work import Meter

_STEPS_A_ROW = 50
"""The most steps for each row. Most problems need a few, and one that needs more is better finished by Newton steps."""


class FlatBatch(NamedTuple):
    """A `Batch` as numba can take it. c, g and each programme's count of steps are written in place."""

    x: Floats
    rows: Indices
    edges: Indices
    y: Floats
    ridge: Floats
    multiplied: Multiplied
    state: State
    steps: Indices


class Workspace(NamedTuple):
    """One thread's scratch memory, which is enough for the largest programme."""

    tiles: Floats
    multiplied: Floats
    sources: Sources
    matrix: Floats
    block: Floats
    diagonal: Floats
    state: State


def maximise(batch: Batch, chosen: Indices, c: Floats, tol: float, meter: Meter) -> tuple[Floats, Floats]:
    """Return c and g, of which only the chosen programmes' parts mean anything."""
    box, sizes, steps = batch.box, np.diff(batch.edges), np.zeros(len(batch), np.intp)
    curve, x = curve_of(batch.kernel.base), np.ascontiguousarray(batch.kernel.base.dimensions.of(batch.x))
    multiplied = Multiplied.of(batch.kernel.added_features(batch.x), np.float64)
    ridge = box.ridge_times(np.ones(len(c)))
    flat = FlatBatch(x, batch.rows, batch.edges, batch.y, ridge, multiplied, state_of(batch.y, c, box), steps)
    blank = np.zeros((-(-sizes[chosen].max() // WIDTH) * WIDTH, x.shape[1]))

    def run(first: int, last: int) -> None:
        tiles, (diagonal, *parts) = tiled(blank), aligned((len(State._fields), len(blank)))
        sources, state = as_sources(curve, blank, None, np.float64), State._make([*parts, float(box.epsilon)])
        products = aligned((len(tiles), multiplied.rows.shape[1], WIDTH))
        workspace = Workspace(tiles, products, sources, aligned((len(blank) ** 2,)), new_block(tiles), diagonal, state)
        _solve(curve, flat, chosen[first:last], workspace, tol)

    # The steps cost about ten times as much as the matrix.
    cores.in_slices(run, len(chosen), 10 * meter.kernel_values(np.square(sizes[chosen]).sum(), blank.shape[1]))
    meter.steps(steps.sum(), int(steps @ sizes))
    return flat.state.c[: len(c)], flat.state.g[: len(c)]


@jit
def _solve(curve: Curve, flat: FlatBatch, chosen: Indices, workspace: Workspace, tol: float) -> None:
    state = workspace.state
    for index in chosen:
        start, size = flat.edges[index], flat.edges[index + 1] - flat.edges[index]
        lanes = -(-size // WIDTH) * WIDTH
        _copy_in(flat, start, size, lanes, workspace)
        K = workspace.matrix[: size * lanes].reshape(size, lanes)
        fill_matrix(curve, workspace.tiles, workspace.sources, K, workspace.block, 0, size)
        add_products(K, workspace.multiplied, flat.multiplied, flat.rows[start:], 0, size)
        for n in range(size):
            K[n, n] += flat.ridge[start + n]
        _gradient(K, flat.y[start:], state)
        flat.steps[index] = smo_steps(K, workspace.diagonal, state, tol, _STEPS_A_ROW * size)
        _gradient(K, flat.y[start:], state)
        for n in range(size):
            flat.state.c[start + n], flat.state.g[start + n] = state.c[n], state.g[n]


@inline
def _copy_in(flat: FlatBatch, start: int, size: int, lanes: int, workspace: Workspace) -> None:
    """Copy one programme into the workspace. The lanes beyond its last row repeat that row, and cannot move."""
    own, whole = workspace.state, flat.state
    for n in range(lanes):
        at = start + min(n, size - 1)
        for k in range(flat.x.shape[1]):
            workspace.sources.rows[n, k] = workspace.tiles[n // WIDTH, k, n % WIDTH] = flat.x[flat.rows[at], k]
        for k in range(flat.multiplied.rows.shape[1]):
            workspace.multiplied[n // WIDTH, k, n % WIDTH] = flat.multiplied.rows[flat.rows[at], k]
        own.g[n], own.c[n], own.lower[n], own.upper[n] = whole.g[at], whole.c[at], whole.lower[at], whole.upper[at]
        own.up[n], own.down[n] = (whole.up[at], whole.down[at]) if n < size else (-BLOCKED, BLOCKED)


@inline
def _gradient(K: Floats, y: Floats, state: State) -> None:
    """Compute g = y − Kc afresh, without the rounding that SMO's updates gather."""
    g, c, tiles = state.g, state.c, K.shape[1] // WIDTH
    for n in range(len(K)):
        g[n] = y[n]
    for n in range(len(K)):
        if c[n]:
            for tile in range(tiles):
                store(g, tile, load(g, tile) - load(K, n * tiles + tile) * c[n])

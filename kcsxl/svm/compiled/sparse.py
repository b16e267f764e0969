"""The sparse engine, for kernels that are 0 beyond a short distance.

Rows are kept in k-d tree order, so a row's neighbours lie in a few tiles and an SMO step touches only
those. Computing a kernel row costs about as much as fetching it from memory would, so none is stored and
memory grows with the rows alone.
"""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.svm import cores
from kcsxl.svm.compiled.jit import inline, jit
from kcsxl.svm.compiled.lanes import WIDTH, filled, largest, load, maximum, store, tag, tagged
from kcsxl.svm.compiled.loops import move, state_of
from kcsxl.svm.compiled.sums import Sums, add_block
from kcsxl.svm.compiled.tiles import Curve, aligned, curve_lanes, curve_of, measure_lanes, new_block, padded
from kcsxl.svm.compiled.tree import Tree, box_distance, tiles_near
from kcsxl.svm.kernels import BaseKernel
from kcsxl.svm.numpy_loops import State
from kcsxl.svm.programme import BLOCKED, Iterate, Programme
from kcsxl.svm.work import Meter

_TILES_A_CALL = 2_000_000  # of two columns. Python gets control back this often, so that Ctrl-C is heard
_STEPS_A_ROW = 60  # beyond this SMO is crawling, and the dense engine takes over
_STAY = 0.3  # the share of the worst gap down to which steps stay among rows that are in the cache
_FLATTEST = 1e-12  # the least curvature, as equal rows have none


class Tournament(NamedTuple):
    """A tournament tree of two levels: the largest value in each tile, and in each group of `WIDTH` tiles.

    Each value is tagged with its position.
    """

    per_tile: Floats
    per_group: Floats


class Row(NamedTuple):
    """A row of K, on the tiles that are near enough to matter."""

    near: Indices
    values: Floats


def maximise(programme: Programme, tree: Tree, c: Floats, tol: float, meter: Meter) -> Iterate:
    """Return the maximum or, if SMO is crawling, the point reached."""
    box, y, c = programme.box[tree.order], programme.y[tree.order], c[tree.order]
    curve, tiles, tol = curve_of(programme.kernel.base), len(tree.tiles), tol * programme.unit
    row, steps_left = Row(np.empty(tiles, np.intp), aligned((tiles, WIDTH))), _STEPS_A_ROW * len(c)
    while True:
        g = y - _sums(curve, tree, tree, c[:, None], meter)[0][:, 0] if c.any() else y
        if not box.gap(c, g) > tol or steps_left <= 0:
            return Iterate(tree.unsorted(c), tree.unsorted(g), "sparse")
        state, rising, falling, done = state_of(g, c, box), _new_tournament(tiles), _new_tournament(tiles), False
        while not done and steps_left > 0:
            done, taken, touched = _smo(curve, tree, state, rising, falling, row, 0.99 * tol)
            steps_left -= taken + 1
            meter.kernel_values(touched * WIDTH, tree.x.shape[1])
            meter.sparse_steps(taken, touched * WIDTH)
        c = state.c[: len(c)]


def sums(kernel: BaseKernel, x: Floats, sources: Tree, weights: Floats, meter: Meter) -> tuple[Floats, Mask]:
    """Return K(x, sources) @ weights, and which rows of x any source reaches."""
    targets = Tree.of(x)
    values, reached = _sums(curve_of(kernel), targets, sources, weights[sources.order], meter)
    return targets.unsorted(values), targets.unsorted(reached)


def _new_tournament(tiles: int) -> Tournament:
    per_tile = padded(np.full(tiles, -2 * BLOCKED), -2 * BLOCKED)
    return Tournament(per_tile, padded(per_tile[::WIDTH], -2 * BLOCKED))


def _sums(curve: Curve, targets: Tree, sources: Tree, weights: Floats, meter: Meter) -> tuple[Floats, Mask]:
    count, totals = len(targets.x), Sums.zeroed(targets.tiles, weights)
    # Prediction needs the rows of weight 0, which are there to reach points; the gradient does not.
    wanted = weights.any(axis=1) if targets is sources else np.ones(len(sources.x), bool)
    work = meter.kernel_values(count * wanted.sum() * sources.share_near(curve.cutoff), targets.x.shape[1])

    def add(first: int, last: int) -> None:
        scratch = Row(np.empty(len(sources.tiles), np.intp), new_block(targets.tiles))
        _add_sums(curve, targets, sources, wanted, totals, scratch, first, last)

    cores.in_slices(add, len(targets.tiles), work)
    return totals.by_row(count)


@jit
def _add_sums(
    curve: Curve, targets: Tree, sources: Tree, wanted: Mask, sums: Sums, scratch: Row, first: int, last: int
) -> None:
    tiles, boxes, points, (near, block) = targets.tiles, targets.boxes, sources.x, scratch
    for tile in range(first, last):
        strongest, leaf = filled(tiles, 0.0), len(boxes) // 2 + tile
        for n in range(tiles_near(sources.boxes, boxes[leaf, 0], boxes[leaf, 1], curve.cutoff, near)):
            for row in range(min(WIDTH, len(points) - near[n] * WIDTH)):
                source = near[n] * WIDTH + row
                if wanted[source] and box_distance(boxes, leaf, points[source], points[source]) < curve.cutoff:
                    K = curve_lanes(curve, measure_lanes(curve, tiles, tile, points, source))
                    store(block, row, K)
                    strongest = maximum(strongest, K)
                elif wanted[source]:
                    store(block, row, filled(block, 0.0))
            add_block(block, near[n], sums, tile)
        store(sums.strongest, tile, strongest)


@jit
def _smo(
    curve: Curve, tree: Tree, state: State, rising: Tournament, falling: Tournament, row: Row, tol: float
) -> tuple[bool, int, int]:
    """Take steps until the gap is within tol or the time slice is over.

    Return whether the gap is within tol, the number of steps, and the number of tiles touched. `rising` holds g + up,
    and `falling` holds −(g + down).
    """
    g, up, down, (near, values) = state.g, state.up, state.down, row
    for tile in range(len(near)):
        near[tile] = tile
    _update(state, rising, falling, row, len(near), 0.0)

    taken, touched, group_i, group_j, worth_staying = 0, 0, 0, 0, np.inf
    while touched * (tree.x.shape[1] + 8) < 10 * _TILES_A_CALL:
        i, j = _winner(rising, group_i), _winner(falling, group_j)
        if not g[i] + up[i] - g[j] - down[j] > worth_staying:
            # Move to the worst groups, and stay while they are nearly the worst: their rows are in the cache.
            group_i, group_j = _winning_group(rising), _winning_group(falling)
            i, j = _winner(rising, group_i), _winner(falling, group_j)
            worth_staying = max(tol, _STAY * (g[i] + up[i] - g[j] - down[j]))
        top = g[i] + up[i]
        gap = top - g[j] - down[j]
        if not gap > tol:
            return True, taken, touched

        # Rows out of reach all have curvature 2, so the steepest stands for them; a neighbour may do better.
        near_i = _kernel_row(curve, tree, i, row)
        best, curvature = gap * gap / 2 * (1 - 1e-9), 2.0
        for n in range(near_i):
            tile, K = near[n], load(values, n)
            slope = maximum(top - load(g, tile) - load(down, tile), 0.0)
            gain = largest(tagged(slope * slope / maximum(2.0 - K * 2.0, _FLATTEST), 0))
            if gain > best:
                best, j = gain, tile * WIDTH + tag(gain)
                curvature = max(2.0 - 2.0 * values[n, tag(gain)], _FLATTEST)

        step = move(state, i, j, curvature)
        _update(state, rising, falling, row, near_i, step)
        near_j = _kernel_row(curve, tree, j, row)
        _update(state, rising, falling, row, near_j, -step)
        taken, touched = taken + 1, touched + near_i + near_j
    return False, taken, touched


@inline
def _kernel_row(curve: Curve, tree: Tree, i: int, row: Row) -> int:
    """Fill `row` for row i, and return how many tiles are near it."""
    count = tiles_near(tree.boxes, tree.x[i], tree.x[i], curve.cutoff, row.near)
    for n in range(count):
        store(row.values, n, measure_lanes(curve, tree.tiles, row.near[n], tree.x, i))
    for n in range(count):
        store(row.values, n, curve_lanes(curve, load(row.values, n)))
    return count


@inline
def _update(state: State, rising: Tournament, falling: Tournament, row: Row, count: int, step: float) -> None:
    """Subtract step × a kernel row from g, and replay the tournaments that it touches."""
    for n in range(count):
        tile = row.near[n]
        slope = load(state.g, tile) - load(row.values, n) * step if step else load(state.g, tile)
        store(state.g, tile, slope)
        rising.per_tile[tile] = largest(tagged(slope + load(state.up, tile), 0))
        falling.per_tile[tile] = largest(tagged(0.0 - slope - load(state.down, tile), 0))
        group = tile // WIDTH
        if n + 1 == count or row.near[n + 1] // WIDTH != group:
            rising.per_group[group] = largest(tagged(load(rising.per_tile, group), 0))
            falling.per_group[group] = largest(tagged(load(falling.per_tile, group), 0))


@inline
def _winning_group(tournament: Tournament) -> int:
    best = filled(tournament.per_group, -4 * BLOCKED)
    for n in range(len(tournament.per_group) // WIDTH):
        best = maximum(best, tagged(load(tournament.per_group, n), n))
    return tag(largest(best))


@inline
def _winner(tournament: Tournament, group: int) -> int:
    """Return the row that has the largest value in a group."""
    tile = group * WIDTH + tag(tournament.per_group[group])
    return tile * WIDTH + tag(tournament.per_tile[tile])

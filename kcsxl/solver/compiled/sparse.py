"""The sparse engine, for kernels that are 0 beyond a short distance.

Rows are kept in k-d tree order, so a row's neighbours lie in a few tiles and an SMO step touches only
those. Computing a kernel row costs about as much as fetching it from memory would, so none is stored and
memory grows with the rows alone.
"""

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.kernels import RadialKernel
from kcsxl.solver import cores
from kcsxl.solver.compiled.jit import inline, jit
from kcsxl.solver.compiled.lanes import WIDTH, filled, largest, load, maximum, store, tag, tagged
from kcsxl.solver.compiled.loops import entry_cost
from kcsxl.solver.compiled.pairs import State, move, state_of
from kcsxl.solver.compiled.sums import Sums, Weights, add_block, by_block, by_row, new_block, zeroed
from kcsxl.solver.compiled.tiles import Curve, aligned, curve_lanes, curve_of, measure_lanes, padded, tiled
from kcsxl.solver.compiled.tree import Tree, box_distance, tiles_near
from kcsxl.solver.programme import BLOCKED, Iterate, Meter, Programme

_TILES_A_CALL = 2_000_000
"""Python gets control back this often, a fraction of a second, so that Ctrl-C is heard."""

_STEPS_A_ROW = 60
_STAY = 0.3
_FLATTEST = 1e-12

Leaders = tuple[Floats, Floats]
"""A two-level tournament: the largest value in each tile, and in each group of `WIDTH` tiles, with tags."""


def maximise(programme: Programme, kernel: RadialKernel, tree: Tree, c: Floats, tol: float, meter: Meter) -> Iterate:
    """The maximum or, if SMO is crawling, the point reached."""
    count, order = len(c), tree.order
    box, y, c = programme.box[order], programme.y[order], c[order]
    curve, tiles, cost = curve_of(kernel), tiled(tree.x, np.float64), entry_cost(tree.x.shape[1], np.float64)
    row, near = aligned((len(tiles), WIDTH)), np.empty(len(tiles), np.intp)

    def gradient() -> Floats:
        return y - _sums(kernel, tree, tiles, tree, c[:, None], meter)[0][:, 0] if c.any() else y

    g, steps = gradient(), 0
    while box.gap(c, g) > tol * programme.unit and steps < _STEPS_A_ROW * count:
        state, done = state_of(g, c, box), False
        leaders = _leaders(len(tiles)), _leaders(len(tiles))
        while not done and steps < _STEPS_A_ROW * count:
            done, taken, touched = _smo(
                curve,
                kernel.cutoff,
                tree.x,
                tree.boxes,
                tiles,
                state,
                *leaders,
                row,
                near,
                0.99 * tol * programme.unit,
            )
            steps += taken + 1
            meter.spend(600 * taken + touched * (WIDTH * cost + 30))
        c = state[3][:count]
        g = gradient()

    back = np.empty_like(order)
    back[order] = np.arange(count)
    return Iterate(c[back], g[back], "sparse")


def sums(kernel: RadialKernel, x: Floats, sources: Tree, weights: Floats, meter: Meter) -> tuple[Floats, Mask]:
    """K(x, sources) @ weights, and which rows of x any source reaches."""
    targets = Tree.of(x)
    values, reached = _sums(kernel, targets, tiled(targets.x, np.float64), sources, weights[sources.order], meter)
    back = np.empty_like(targets.order)
    back[targets.order] = np.arange(len(x))
    return values[back], reached[back]


def share_near(kernel: RadialKernel, tree: Tree) -> float:
    """The share of all tiles that a typical row has to visit."""
    sample, boxes = tree.x[:: len(tree.x) // 32 + 1, None], tree.leaf_boxes[:: len(tree.x) // 200_000 + 1]
    apart = np.maximum(np.maximum(boxes[:, 0] - sample, sample - boxes[:, 1]), 0.0)
    return float((np.square(apart).sum(axis=2) < kernel.cutoff).mean())


def _leaders(tiles: int) -> Leaders:
    per_tile = padded(np.full(tiles, -2 * BLOCKED), -2 * BLOCKED)
    return per_tile, padded(per_tile[::WIDTH], -2 * BLOCKED)


def _sums(
    kernel: RadialKernel, targets: Tree, tiles: Floats, sources: Tree, weights: Floats, meter: Meter
) -> tuple[Floats, Mask]:
    curve, entries, count = curve_of(kernel), by_block(weights), len(targets.x)
    totals = zeroed(tiles, weights.shape[1])
    # Prediction needs the rows of weight 0, which are there to reach points; the gradient does not.
    wanted = weights.any(axis=1) | (targets is not sources)
    cost = count * wanted.sum() * share_near(kernel, sources) * entry_cost(tiles.shape[1], np.float64)
    meter.spend(cost)

    def add(first: int, last: int) -> None:
        index, block = (sources.x, sources.boxes, wanted, np.empty(len(sources.boxes), np.intp)), new_block(tiles)
        _add_near_sums(curve, kernel.cutoff, tiles, targets.leaf_boxes, index, entries, totals, block, first, last)

    cores.in_slices(add, len(tiles), cost)
    return by_row(totals, count)


@jit
def _add_near_sums(
    curve: Curve,
    cutoff: float,
    tiles: Floats,
    tile_boxes: Floats,
    index: tuple[Floats, Floats, Mask, Indices],
    weights: Weights,
    totals: Sums,
    block: Floats,
    first: int,
    last: int,
) -> None:
    points, boxes, wanted, near = index
    for tile in range(first, last):
        strongest = filled(tiles, 0.0)
        for n in range(tiles_near(boxes, tile_boxes[tile, 0], tile_boxes[tile, 1], cutoff, near)):
            for row in range(min(WIDTH, len(points) - near[n] * WIDTH)):
                source = near[n] * WIDTH + row
                if wanted[source] and box_distance(tile_boxes, tile, points[source], points[source]) < cutoff:
                    K = curve_lanes(curve, measure_lanes(curve, tiles, tile, points, source))
                    store(block, row, K)
                    strongest = maximum(strongest, K)
                elif wanted[source]:
                    store(block, row, filled(block, 0.0))
            add_block(block, weights, near[n], totals, tile)
        store(totals[1], tile, strongest)


@jit
def _smo(
    curve: Curve,
    cutoff: float,
    x: Floats,
    boxes: Floats,
    tiles: Floats,
    state: State,
    rising: Leaders,
    falling: Leaders,
    row: Floats,
    near: Indices,
    tol: float,
) -> tuple[bool, int, int]:
    """Take steps until the gap is within tol or the time slice is over. `falling` holds −(g + down)."""
    g, up, down = state[:3]
    for tile in range(len(tiles)):
        near[tile] = tile
    _update(state, rising, falling, row, near, len(tiles), 0.0)

    taken, touched, group_i, group_j, worth_staying = 0, 0, 0, 0, np.inf
    while touched * (x.shape[1] + 8) < 10 * _TILES_A_CALL:
        i, j = _leader(rising, group_i), _leader(falling, group_j)
        if not g[i] + up[i] - g[j] - down[j] > worth_staying:
            # Move to the worst groups, and stay while they are nearly the worst: their rows are in the cache.
            group_i, group_j = _leading_group(rising), _leading_group(falling)
            i, j = _leader(rising, group_i), _leader(falling, group_j)
            worth_staying = max(tol, _STAY * (g[i] + up[i] - g[j] - down[j]))
        top = g[i] + up[i]
        gap = top - g[j] - down[j]
        if not gap > tol:
            return True, taken, touched

        # Rows out of reach all have curvature 2, so the steepest stands for them; a neighbour may do better.
        near_i = _kernel_row(curve, cutoff, x, boxes, tiles, i, row, near)
        best, curvature = gap * gap / 2 * (1 - 1e-9), 2.0
        for n in range(near_i):
            tile, K = near[n], load(row, n)
            slope = maximum(top - load(g, tile) - load(down, tile), 0.0)
            gain = largest(tagged(slope * slope / maximum(2.0 - K * 2.0, _FLATTEST), 0))
            if gain > best:
                best, j = gain, tile * WIDTH + tag(gain)
                curvature = max(2.0 - 2.0 * row[n, tag(gain)], _FLATTEST)

        step = move(state, i, j, curvature)
        _update(state, rising, falling, row, near, near_i, step)
        near_j = _kernel_row(curve, cutoff, x, boxes, tiles, j, row, near)
        _update(state, rising, falling, row, near, near_j, -step)
        taken, touched = taken + 1, touched + near_i + near_j
    return False, taken, touched


@inline
def _kernel_row(
    curve: Curve, cutoff: float, x: Floats, boxes: Floats, tiles: Floats, i: int, row: Floats, near: Indices
) -> int:
    """List the tiles near row i, put the kernel's values on them into `row`, and return how many there are."""
    count = tiles_near(boxes, x[i], x[i], cutoff, near)
    for n in range(count):
        store(row, n, measure_lanes(curve, tiles, near[n], x, i))
    for n in range(count):
        store(row, n, curve_lanes(curve, load(row, n)))
    return count


@inline
def _update(
    state: State, rising: Leaders, falling: Leaders, row: Floats, near: Indices, count: int, step: float
) -> None:
    """Subtract step × a kernel row from g, and replay the tournaments that it touches."""
    g, up, down = state[:3]
    for n in range(count):
        tile = near[n]
        slope = load(g, tile) - load(row, n) * step if step else load(g, tile)
        store(g, tile, slope)
        rising[0][tile] = largest(tagged(slope + load(up, tile), 0))
        falling[0][tile] = largest(tagged(0.0 - slope - load(down, tile), 0))
        group = tile // WIDTH
        if n + 1 == count or near[n + 1] // WIDTH != group:
            rising[1][group] = largest(tagged(load(rising[0], group), 0))
            falling[1][group] = largest(tagged(load(falling[0], group), 0))


@inline
def _leading_group(leaders: Leaders) -> int:
    per_group = leaders[1]
    best = filled(per_group, -4 * BLOCKED)
    for n in range(len(per_group) // WIDTH):
        best = maximum(best, tagged(load(per_group, n), n))
    return tag(largest(best))


@inline
def _leader(leaders: Leaders, group: int) -> int:
    per_tile, per_group = leaders
    tile = group * WIDTH + tag(per_group[group])
    return tile * WIDTH + tag(per_tile[tile])

"""A k-d tree whose leaves are tiles, to find the tiles that a compact kernel can reach.

The tree is implicit. Node 1 covers tiles [0, leaves), node k has the children 2k and 2k + 1, and `leaves`
is a power of two. Nodes beyond the last tile have empty boxes.
"""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.svm.compiled.jit import inline, jit
from kcsxl.svm.compiled.lanes import WIDTH
from kcsxl.svm.compiled.tiles import tiled


class Tree(NamedTuple):
    order: Indices
    """The original position of each row."""
    x: Floats
    tiles: Floats
    boxes: Floats
    """The bounding boxes, as [node, low or high corner, column]."""

    @staticmethod
    def of(x: Floats) -> "Tree":
        leaves = 1 << (-(-len(x) // WIDTH) - 1).bit_length()
        order, x, boxes = np.arange(len(x)), np.array(x, order="C"), np.empty((2 * leaves, 2, x.shape[1]))
        _build(x, order, boxes)
        return Tree(order, x, tiled(x), boxes)

    def unsorted(self, values: np.ndarray) -> np.ndarray:
        """Return values that are in the tree's order in the original order."""
        original = np.empty_like(values)
        original[self.order] = values
        return original

    def share_near(self, cutoff: float) -> float:
        """Return the share of all tiles that a typical row has to visit, from a sample of rows and tiles."""
        leaves = self.boxes[len(self.boxes) // 2 :][: len(self.tiles)]
        sample, boxes = self.x[:: len(self.x) // 32 + 1, None], leaves[:: len(self.x) // 200_000 + 1]
        apart = np.maximum(np.maximum(boxes[:, 0] - sample, sample - boxes[:, 1]), 0.0)
        return float((np.square(apart).sum(axis=2) < cutoff).mean())


@inline
def tiles_near(boxes: Floats, low: Floats, high: Floats, cutoff: float, found: Indices) -> int:
    """Find the tiles within squared distance `cutoff` of the box from `low` to `high`, and return their count.

    They are written to `found`, in order.
    """
    leaves, count, node = len(boxes) // 2, 0, 1
    while node:
        if box_distance(boxes, node, low, high) < cutoff:
            if node < leaves:
                node *= 2
                continue
            found[count] = node - leaves
            count += 1
        while node & 1:
            node >>= 1
        if node:
            node += 1
    return count


@inline
def box_distance(boxes: Floats, node: int, low: Floats, high: Floats) -> float:
    """Return the squared distance between a node's bounding box and the box from `low` to `high`."""
    distance = 0.0
    for k in range(len(low)):
        apart = max(boxes[node, 0, k] - high[k], low[k] - boxes[node, 1, k], 0.0)
        distance += apart * apart
    return distance


@jit
def _build(x: Floats, order: Indices, boxes: Floats) -> None:
    """Sort x and `order` into the tree's order, and fill in `boxes`. Each node splits along its widest column."""
    span, first_of_level = len(boxes) // 2 * WIDTH, 1
    for node in range(1, len(boxes)):
        if node == 2 * first_of_level:
            span, first_of_level = span // 2, node
        start = (node - first_of_level) * span
        stop = min(start + span, len(x))
        widest = 0
        for k in range(x.shape[1]):
            low, high = np.inf, -np.inf
            for row in range(start, stop):
                low, high = min(low, x[row, k]), max(high, x[row, k])
            boxes[node, 0, k], boxes[node, 1, k] = low, high
            if high - low > boxes[node, 1, widest] - boxes[node, 0, widest]:
                widest = k
        if span > WIDTH and start + span // 2 < stop:
            _select(x, order, widest, start, stop - 1, start + span // 2)


@inline
def _select(x: Floats, order: Indices, column: int, left: int, right: int, rank: int) -> None:
    """Hoare's selection: reorder rows left to right so that none before `rank` exceeds any after it."""
    while left < right:
        a, b, c = x[left, column], x[rank, column], x[right, column]
        pivot = max(min(a, b), min(max(a, b), c))
        i, j = left, right
        while i <= j:
            while x[i, column] < pivot:
                i += 1
            while x[j, column] > pivot:
                j -= 1
            if i <= j:
                order[i], order[j] = order[j], order[i]
                for k in range(x.shape[1]):
                    x[i, k], x[j, k] = x[j, k], x[i, k]
                i, j = i + 1, j - 1
        if j < rank:
            left = i
        if rank < i:
            right = j

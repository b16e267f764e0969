"""Spreading work over the cores. The threads sleep when idle, and results never depend on how many there are."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from kcsxl.solver.programme import Meter

Item = TypeVar("Item")
Result = TypeVar("Result")

COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_WORTH_A_THREAD = 2e5
_LONGEST_SLICE = 2e8
_thread = threading.local()


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in parallel unless this already is one of the parallel threads."""
    items = list(items)
    if len(items) < 2 or COUNT < 2 or hasattr(_thread, "pooled"):
        return [function(item) for item in items]
    abandoned = threading.Event()

    def run(item: Item) -> Result:
        Meter.abandoned.set(abandoned)
        return function(item)

    try:
        return list(_pool(os.getpid()).map(run, items))
    finally:
        abandoned.set()


def in_slices(function: Callable[[int, int], object], count: int, nanoseconds: float) -> None:
    """Call function(first, last) over range(count), in slices short enough for Ctrl-C to be heard."""
    slices = int(nanoseconds / _LONGEST_SLICE + 1) * min(COUNT, int(nanoseconds / _WORTH_A_THREAD + 1))
    edges = sorted({count * index // slices for index in range(slices + 1)})

    def run(index: int) -> None:
        Meter.stop_if_abandoned()
        function(edges[index], edges[index + 1])

    each(run, range(len(edges) - 1))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(COUNT, "kcsxl", lambda: setattr(_thread, "pooled", True))

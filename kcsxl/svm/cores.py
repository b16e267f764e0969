"""Spreading work over the cores. The threads sleep when idle, and results never depend on how many there are."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from kcsxl import progress
from kcsxl.messages import language, using_language

Item = TypeVar("Item")
Result = TypeVar("Result")

COUNT = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

_WORTH_A_THREAD = 2e-4
"""The fewest seconds of work to give a thread. Waking one for less costs more than it saves."""
_LONGEST_SLICE = 0.2
_thread = threading.local()
_limiting = threading.Lock()


def each(
    function: Callable[[Item], Result], items: Iterable[Item], parallel: bool = True, as_steps: bool = False
) -> list[Result]:
    """Return `function` of each item. The calls run in parallel, unless this thread is already one of the pool's.

    With `as_steps`, the calls are all that is left of the present part of the job, and its progress follows them.
    """
    items = list(items)
    in_a_worker = hasattr(_thread, "abandoned")
    if not parallel or len(items) < 2 or COUNT < 2 or in_a_worker:
        return [function(item) for item in (progress.steps(items) if as_steps else items)]
    abandoned, callers_language = threading.Event(), language()

    def run(item: Item) -> Result:
        _thread.abandoned = abandoned
        with using_language(callers_language):
            return function(item)

    futures: list[Future[Result]] = []
    try:
        with one_blas_thread():
            futures.extend(_pool(os.getpid()).submit(run, item) for item in items)
            return [_awaited(future) for future in (progress.steps(futures) if as_steps else futures)]
    finally:
        abandoned.set()
        for future in futures:
            future.cancel()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread inside the block.

    The threads of BLAS spin while they wait. Among ours, they make a factorisation several times slower.

    The setting belongs to the whole process, so only the first to come changes it, and puts it back.
    """
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting.release()


def stop_if_abandoned() -> None:
    """Raise `KeyboardInterrupt` in a worker whose caller has stopped waiting.

    Ctrl-C reaches only the main thread, which passes it on to the others in this way.
    """
    if hasattr(_thread, "abandoned") and _thread.abandoned.is_set():
        raise KeyboardInterrupt


def in_slices(function: Callable[[int, int], object], count: int, seconds: float) -> None:
    """Call function(first, last) over range(count), in slices short enough for Ctrl-C to be heard."""
    slices = int(seconds / _LONGEST_SLICE + 1) * min(COUNT, int(seconds / _WORTH_A_THREAD + 1))
    edges = sorted({count * index // slices for index in range(slices + 1)})

    def run(index: int) -> None:
        stop_if_abandoned()
        function(edges[index], edges[index + 1])

    each(run, range(len(edges) - 1))


def _awaited(future: Future[Result]) -> Result:
    """Return the future's result. Each wait is short, because Windows hears Ctrl-C only between waits."""
    while not future.done():
        wait([future], _LONGEST_SLICE)
    return future.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return the thread pool of this process. Each has its own, since a fork inherits no threads."""
    return ThreadPoolExecutor(COUNT, "kcsxl")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()

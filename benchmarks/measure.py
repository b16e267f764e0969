"""Timing, peak memory and Markdown tables."""

import multiprocessing
import os
import resource
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The median time in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def alone(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result of a call in a fresh process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_with_peak, function, arguments).result()


def _with_peak(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, float]:
    result = function(*arguments)
    return result, max(
        resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    ) / 1024


class Run(NamedTuple):
    seconds: float
    processor: float
    megabytes: float


def command(*words: object, limit: float | None = None) -> Run:
    """Run a command, which must succeed unless it is stopped at the `limit` of seconds."""
    return alone(_run_command, list(map(str, words)), limit)[0]


def kcsxl_command(*words: object) -> Run:
    return command(sys.executable, "-m", "kcsxl", *words)


def _run_command(words: list[str], limit: float | None) -> Run:
    """This runs in a small process of its own, since a child starts with its parent's peak memory."""
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            errors = process.communicate(timeout=limit)[1]
            assert process.returncode == 0, errors.decode()
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:.3g} s"

"""Carrying out an order, in a process of its own. It sends its progress down a pipe, and then its outcome."""

import _thread
import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import kcsxl
from kcsxl.app.controls import worded
from kcsxl.app.drafts import Order, answers_beside
from kcsxl.app.problems import Problem, problem_of
from kcsxl.messages import using_language
from kcsxl.progress import watching

if TYPE_CHECKING:
    from kcsxl.app.reports import Report


_SECONDS_BETWEEN_REPORTS = 0.2


class Status(NamedTuple):
    """What the page of progress shows."""

    stage: str
    share: float = 0.0
    left: str = ""
    warning: str = ""


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.texts.append(worded(record.getMessage()))


def await_an_order(pipe: Any, rows: int) -> None:
    """Load what a table of so many rows needs while the user is still choosing. Then carry out the order that comes."""
    with suppress(KeyboardInterrupt, EOFError, OSError):
        from kcsxl.api.warm_up import warm_ups

        import_module("kcsxl.api.fit_workbook")
        logging.getLogger("kcsxl").addHandler(logging.NullHandler())
        for warm_up in takewhile(lambda _next: not pipe.poll(), warm_ups(rows)):
            warm_up()
        _work(pipe, *pipe.recv())


def _work(pipe: Any, order: Order, path: Path, language: str) -> None:
    """Carry out the order on the file at `path`, and send a `Report` or a `Problem`. If stopped, send neither."""
    with suppress(KeyboardInterrupt, BrokenPipeError), using_language(language):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=_interrupt_when_told, args=[pipe], daemon=True).start()
        outcome: Report | Problem
        try:
            with _reporting_progress(pipe):
                outcome = _carry_out(order, path)
        except Exception as error:
            outcome = problem_of(error, order.options)
        pipe.send(outcome)


@contextmanager
def _reporting_progress(pipe: Any) -> Iterator[None]:
    """Send the `Status` every moment within the block."""
    warnings, over = _Warnings(), threading.Event()
    logging.getLogger("kcsxl").addHandler(warnings)

    def report() -> None:
        with suppress(OSError):  # the window has gone, and the interruption is on its way
            while not over.wait(_SECONDS_BETWEEN_REPORTS):
                if job.stage:
                    pipe.send(Status(job.stage, job.done, job.time_left, " ".join(warnings.texts)))

    with watching() as job:
        (reporter := threading.Thread(target=report, daemon=True)).start()
        try:
            yield
        finally:
            over.set()
            reporter.join()


def _interrupt_when_told(pipe: Any) -> None:
    """Act as Ctrl-C does, which leaves every file whole, once the window says so or has gone."""
    with suppress(EOFError, OSError):
        pipe.recv()
    _thread.interrupt_main()


def _carry_out(order: Order, path: Path) -> "Report":
    from kcsxl.app import reports  # late, since the server imports this module and needs no charts to start

    options: dict[str, Any] = order.options
    if order.command == "check":
        return reports.of_check(kcsxl.check(path, **options))
    if order.model:
        return reports.of_answers(
            kcsxl.predict_file(order.model, path, answers_beside(path), force=order.force, **options)
        )
    outcome = kcsxl.fit_workbook(path, force=order.force, **options)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the workbook is written, so the user should hear of it
    return reports.of_fit(outcome)

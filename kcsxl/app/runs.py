"""An order that is being carried out, as the server sees it: its stage, the time left, and a way to stop it."""

import multiprocessing
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kcsxl.app.drafts import Order
from kcsxl.app.problems import Problem
from kcsxl.app.worker import Status, await_an_order
from kcsxl.messages import _, language, using_language

if TYPE_CHECKING:
    from kcsxl.app.reports import Report

_SECONDS_TO_STOP = 3
"""A process that has not stopped by then is killed. Files are written by renaming, so that leaves them whole too."""


class Worker:
    """A process that waits for one order, on a table of about so many rows."""

    def __init__(self, rows: int) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the locks of the server's threads
        self.pipe, other_end = context.Pipe()
        self.process = context.Process(target=await_an_order, args=(other_end, rows), daemon=True)
        self.process.start()
        other_end.close()


class Run:
    """It starts when it is made. Once it `is_over`, it has an `outcome` unless it was stopped."""

    def __init__(self, order: Order, draft_number: int, path: Path, worker: Worker) -> None:
        self.order, self.draft_number, self.status = order, draft_number, Status(_("Starting"))
        self.outcome: Report | Problem | None = None
        self.was_downloaded = False
        self._language, self._was_stopped = language(), False
        self._pipe, self._process = worker.pipe, worker.process
        self._pipe.send((order, path, self._language))
        self._over = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_over(self) -> bool:
        return self._over.is_set()

    @property
    def output(self) -> Path | None:
        """The workbook that it wrote, if any."""
        return getattr(self.outcome, "output", None)

    def wait(self, seconds: float) -> None:
        self._over.wait(seconds)

    def stop(self) -> None:
        """Stop the work, and return once its process has ended."""
        self._was_stopped = True
        with suppress(OSError):
            self._pipe.send("stop")
        if not self._over.wait(_SECONDS_TO_STOP):
            self._process.kill()
            self._over.wait(_SECONDS_TO_STOP)

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while isinstance(news := self._pipe.recv(), Status):
                self.status = news
            # Stopping the work in the middle of an import can look like an error.
            self.outcome = None if self._was_stopped and isinstance(news, Problem) else news
        if not self.outcome:
            self._process.join()
        if not self.outcome and not self._was_stopped:
            with using_language(self._language):
                self.outcome = Problem(
                    _("The work ended early, perhaps for lack of memory. Every file is whole. Try a smaller table.")
                )
        self._over.set()
        self._process.join()
        self._pipe.close()

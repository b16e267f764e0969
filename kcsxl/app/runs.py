"""An order that is being carried out, as the server sees it: its stage, the time left, and a way to stop it."""

import math
import multiprocessing
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from kcsxl.app.drafts import Order
from kcsxl.app.problems import Problem
from kcsxl.app.survey import Survey
from kcsxl.app.worker import Progress, work
from kcsxl.messages import _, language, plural, using_language

if TYPE_CHECKING:
    from kcsxl.app.reports import Report

_SECONDS_TO_STOP = 3
"""A process that has not stopped by then is killed. Files are written by renaming, so that leaves them whole too."""


class Run:
    """It starts when it is made. Once it `is_over`, it has an `outcome` unless it was stopped."""

    def __init__(self, order: Order, draft_number: int, path: Path, expected_seconds: float) -> None:
        self.order, self.draft_number, self.expected_seconds = order, draft_number, expected_seconds
        self.stage, self.warnings = _("Starting"), list[str]()
        self.outcome: Report | Problem | None = None
        self._language, self._started, self._was_stopped = language(), time.monotonic(), False
        context = multiprocessing.get_context("spawn")  # a fork would copy the locks of the server's threads
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=work, args=(other_end, order, path, self._language), daemon=True)
        self._process.start()
        other_end.close()
        self._over = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_over(self) -> bool:
        return self._over.is_set()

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

    def status(self) -> dict[str, object]:
        """Return what the page of progress shows."""
        elapsed = time.monotonic() - self._started
        left = self.expected_seconds - elapsed
        if left > 90:
            words = plural("About {count} minute left", "About {count} minutes left", round(left / 60))
        elif left > 5:
            words = _("About {count} seconds left", count=5 * math.ceil(left / 5))
        elif elapsed < 1.3 * self.expected_seconds + 3:
            words = _("A few seconds left")
        else:
            words = _(
                "This is taking longer than expected: {time} so far", time="{}:{:02}".format(*divmod(int(elapsed), 60))
            )
        share = 1 - math.exp(-2 * elapsed / self.expected_seconds)  # it slows down, and never claims to be done
        return {
            "over": self.is_over,
            "stage": self.stage,
            "left": words,
            "share": share,
            "warning": " ".join(self.warnings),
        }

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while isinstance(news := self._pipe.recv(), Progress):
                if news.is_warning:
                    self.warnings.append(news.text)
                else:
                    self.stage = news.text
            self.outcome = news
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


def expected_seconds(order: Order, survey: Survey | None) -> float:
    """Return a rough time for an order. The curve follows the table of times in docs/performance.md."""
    if survey is None:
        return 4.0
    is_searched = order.command == "fit" and survey.options.validates
    width = 1 + sum(column.is_feature for column in survey.columns) / 100
    each_target = (0.09 if is_searched else 0.03) * math.sqrt(survey.row_count) * width
    return 2 + max(len(survey.targets), 1) * each_target + (3 if order.options.get("aim") else 0)

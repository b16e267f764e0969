"""All that one launch of the window remembers: its files, its drafts and its runs."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path

from kcsxl.app.drafts import Draft, Order
from kcsxl.app.files import OpenedFile, PrivateFolder
from kcsxl.app.runs import Run, Worker
from kcsxl.app.survey import Survey, survey
from kcsxl.app.visitors import Visitors
from kcsxl.messages import language

_SURVEYS_KEPT = 20


class Window:
    """Pages refer to drafts and runs by number, so no request can name a file that the user did not open."""

    def __init__(self, folder: PrivateFolder, open_file: Callable[[Path], bool]) -> None:
        self.folder, self.open_file = folder, open_file
        self.language, self.visitors = language(), Visitors()
        self.drafts: list[Draft] = []
        self.runs: list[Run] = []
        self._surveys: OrderedDict[object, Future[Survey]] = OrderedDict()
        self._spare: Worker | None = None
        self._lock = threading.Lock()

    @property
    def opened(self) -> dict[int, Draft]:
        """The latest draft of each file, by its number. A copy takes the place of an earlier one of the same name."""
        latest = {
            draft.file.path.name if draft.file.is_copy else draft.file.path: number
            for number, draft in enumerate(self.drafts)
        }
        return {number: self.drafts[number] for number in latest.values()}

    @property
    def results(self) -> dict[int, Run]:
        """The latest run that wrote a workbook of each name, by its number."""
        latest = {run.output.name: number for number, run in enumerate(self.runs) if run.output}
        return {number: self.runs[number] for number in latest.values()}

    @property
    def unsaved(self) -> list[str]:
        """The names of the results that exist only in the private folder."""
        runs = self.results.values()
        return [run.output.name for run in runs if run.output and run.order.is_downloaded and not run.was_downloaded]

    @property
    def is_working(self) -> bool:
        return not all(run.is_over for run in self.runs)

    def open(self, path: Path, is_copy: bool = False, options: Mapping[str, str] | None = None) -> int:
        """Return the number of a file's first draft."""
        return self._add(Draft(OpenedFile(path, is_copy), options or {}))

    def change(self, number: int, changes: Mapping[str, str | None]) -> int:
        """Return the number of the draft that these changes make of another."""
        changed = self.drafts[number].changed(changes, number)
        return number if changed.options == self.drafts[number].options else self._add(changed)

    def survey(self, draft: Draft, afresh: bool = False) -> Future[Survey]:
        """Return the survey of a draft, which is begun unless there is one of the file as it now is."""
        path, options, saved = draft.file.path, draft.options_for_preview, None
        with suppress(OSError, ValueError):
            saved = path.stat().st_mtime_ns
        key = (path, saved, language(), frozenset(options.items()))
        with self._lock:
            if afresh or key not in self._surveys:
                future = self._surveys[key] = Future()
                # An executor's thread would keep the program from ending while a large file is read.
                threading.Thread(
                    target=copy_context().run, args=[lambda: future.set_result(survey(path, options))], daemon=True
                ).start()
            self._surveys.move_to_end(key)
            if len(self._surveys) > _SURVEYS_KEPT:
                self._surveys.popitem(last=False)
            return self._surveys[key]

    def expect_an_order(self, rows: int) -> None:
        """Have a process get ready for a table of so many rows, so that its fit starts at once."""
        with self._lock:
            self._spare = self._spare or Worker(rows)

    def start(self, order: Order, draft_number: int) -> int:
        """Start an order, and return the number of its run. What is to be downloaded is made from a copy of its own."""
        path = order.draft.file.path
        if order.is_downloaded and order.command != "check":
            with path.open("rb") as contents:
                path = self.folder.receive(path.name, contents)
        with self._lock:
            spare, self._spare = self._spare, None
            self.runs.append(Run(order, draft_number, path, spare if spare and spare.process.is_alive() else Worker(0)))
            return len(self.runs) - 1

    def stop_all(self) -> None:
        if self._spare:
            self._spare.process.kill()
            self._spare.process.join()
        for run in self.runs:
            if not run.is_over:
                run.stop()

    def _add(self, draft: Draft) -> int:
        with self._lock:
            self.drafts.append(draft)
            return len(self.drafts) - 1

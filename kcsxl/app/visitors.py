"""Knowing whether any page of the window is still open."""

import threading

SECONDS_AFTER_CLOSING = 60
"""This leaves time for the next page to load, or for a tab that was closed by mistake to be opened again."""
SECONDS_OF_SILENCE = 600
"""A page reports every few seconds, but a hidden tab may do so only once a minute, and a browser may crash."""
_SECONDS_TO_SAY_GOODBYE = 2


class Visitors:
    """The open pages, each with the seconds for which it still counts as open.

    Seconds are counted, and not read off a clock, so that a laptop can sleep without losing its window.
    """

    def __init__(self) -> None:
        self._pages: dict[str, int] = {}
        self._spare_seconds = SECONDS_OF_SILENCE
        self._is_dismissed = False
        self._lock = threading.Lock()

    @property
    def are_expected(self) -> bool:
        return (bool(self._pages) and not self._is_dismissed) or self._spare_seconds > 0

    def report(self, page: str, is_open: bool) -> None:
        with self._lock:
            self._pages[page] = SECONDS_OF_SILENCE if is_open else SECONDS_AFTER_CLOSING
            self._spare_seconds = min(self._spare_seconds, _SECONDS_TO_SAY_GOODBYE)

    def expect_a_page(self) -> None:
        """Allow time for a page that has been asked for to load and report."""
        with self._lock:
            self._spare_seconds = max(self._spare_seconds, SECONDS_AFTER_CLOSING)

    def dismiss(self) -> None:
        """Expect nobody any more, once there has been time to say so."""
        with self._lock:
            self._is_dismissed, self._spare_seconds = True, _SECONDS_TO_SAY_GOODBYE

    def count_a_second(self) -> None:
        with self._lock:
            self._pages = {page: seconds - 1 for page, seconds in self._pages.items() if seconds > 1}
            self._spare_seconds -= 1

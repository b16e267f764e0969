"""Making Ctrl-C end a command in the same way wherever it lands, even within another library's import."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_pressed = threading.Event()


class _CtrlC(KeyboardInterrupt):
    """Ctrl-C, under a class of its own so that the exit code is always ours.

    When a plain `KeyboardInterrupt` passes through `exec`, as it often does during an import, Python records it as
    unhandled even though it is caught later. Python then ends the process by the signal.
    """


def listen() -> None:
    """Take over Ctrl-C, unless the process was started to ignore it, as a job in the background is."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)


@contextmanager
def undisguised() -> Iterator[None]:
    """Raise `KeyboardInterrupt` for any error that follows Ctrl-C.

    A compiled module that is interrupted while it loads reports an `ImportError`, for example.
    """
    try:
        yield
    except Exception as error:
        if _pressed.is_set():
            raise _CtrlC from error
        raise


def _interrupt(*_signal_and_frame: object) -> None:
    _pressed.set()
    raise _CtrlC

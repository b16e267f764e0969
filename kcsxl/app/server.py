"""Starting the window's server, showing its page, and ending when nobody needs it."""

import logging
import secrets
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import waitress

from kcsxl.app.files import private_folder
from kcsxl.app.guard import HOST, guarded
from kcsxl.app.routes import application
from kcsxl.app.window import Window
from kcsxl.errors import InputError
from kcsxl.reading.sources.file_format import MAX_FILE_BYTES

_THREADS = 8
"""A page that waits for its table to be read holds one of these."""


def serve(files: Sequence[Path], port: int, announce: Callable[[str], None], open_file: Callable[[Path], bool]) -> None:
    """Serve the window until its last page has closed. Port 0 is any that is free.

    `announce` is given the address of the first page. `open_file` starts the spreadsheet, and tells whether it could.
    """
    _leave_tidily_on_signals()
    listener = listening(port)  # the server's thread uses it for as long as the process lasts
    with private_folder() as folder:
        window = Window(folder, open_file)
        drafts = [window.open(path.absolute()) for path in files]
        _server, address = started(window, listener)
        try:
            announce(f"{address}file/{drafts[0]}" if len(drafts) == 1 else address)
            for draft in window.drafts[:1]:  # it is read while the browser starts
                window.survey(draft)
            while window.visitors.are_expected or window.is_working:
                time.sleep(1)
                window.visitors.count_a_second()
                folder.mark_as_in_use()
        finally:
            window.stop_all()


def started(window: Window, listener: socket.socket) -> tuple[Any, str]:
    """Serve a window from a thread, and return the server and the address of its start page."""
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = waitress.create_server(
        guarded(application(window), port, token),
        sockets=[listener],
        threads=_THREADS,
        max_request_body_size=MAX_FILE_BYTES + 1,  # it goes by the declared length, before the body is read
        ident="kcsxl",
    )
    threading.Thread(target=server.run, daemon=True).start()
    return server, f"http://{HOST}:{port}/{token}/"


def listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            "The window cannot use port {port}: {cause}.", "Give another port, or none.", port=port, cause=cause
        ) from error


def _leave_tidily_on_signals() -> None:
    """Turn a request to end, or the closing of the terminal, into an exit that removes the private copies."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, frame: sys.exit())

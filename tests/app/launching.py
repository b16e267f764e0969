"""Starting `kcsxl app` as a user does, and a Chromium to look at it with."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

LAPTOP = {"width": 1366, "height": 768}
_WITHOUT_NETWORK = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def chromium_path():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=_WITHOUT_NETWORK)


@contextmanager
def launched(*arguments, environment=None, before=""):
    """Yield the process and the address that it prints. `before` is Python to run in it first."""
    code = f"{before}\nfrom kcsxl.cli import main; main()"
    command = [sys.executable, "-c", code, "app", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | (environment or {})) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.terminate()

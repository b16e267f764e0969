"""A LibreOffice of our own, to edit a workbook in as a person would. `calc_server` has the requests."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

# What has to be stopped and deleted after the last test.
RUNNING = ExitStack()


def python_with_uno():
    """Return a Python that can drive LibreOffice, or None if there is none."""
    for python in (sys.executable, "/usr/bin/python3") if shutil.which("soffice") and os.name == "posix" else ():
        if Path(python).exists() and not subprocess.run([python, "-c", "import uno"], capture_output=True).returncode:
            return python
    return None


class Calc:
    def __init__(self, server, group):
        self.server, self.group = server, group

    def __getattr__(self, name):
        def request(*arguments):
            print(json.dumps([name, *arguments], default=str), file=self.server.stdin, flush=True)
            reply = json.loads(self.server.stdout.readline())
            if "error" in reply:
                raise RuntimeError(reply["error"])
            return reply["result"]

        return request


@contextmanager
def running_calc(python, profile):
    pipe = f"kcsxl-{uuid.uuid4().hex}"
    command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
    office = subprocess.Popen([*command, f"--accept=pipe,name={pipe};urp;"], start_new_session=True)
    script = [python, str(Path(__file__).with_name("calc_server.py")), pipe]
    try:
        with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            yield Calc(server, office.pid)
    finally:
        os.killpg(office.pid, signal.SIGTERM)
        office.wait()


@cache
def shared_profile():
    """Return the folder in which this process's LibreOffice keeps its settings."""
    return Path(RUNNING.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))


@cache
def shared_calc():
    """Return the LibreOffice that all the tests in this process share, or None if none can be driven."""
    python = python_with_uno()
    return python and RUNNING.enter_context(running_calc(python, shared_profile()))

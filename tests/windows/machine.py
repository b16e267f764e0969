"""This Windows computer: the unpacked programs, other programs' locks, and a console to sit at."""

import csv
import ctypes
import json
import os
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import openpyxl
import win32con
import win32console
import win32file

PORTABLE = Path(sys.executable).parents[1]
KCSXL = PORTABLE / "kcsxl.exe"
CODE_PAGE = int(os.environ["KCSXL_CODE_PAGE"])

_REFERENCE = Path(__file__).parents[1] / "reference"
with (_REFERENCE / "delivery.csv").open(encoding="utf-8") as file:
    DELIVERY = [[float(x), float(y), t] for x, y, t in list(csv.reader(file))[1:]]
JAPANESE = [["東", "北", "判定"], *([x, y, "合格" if t == "yes" else "不合格"] for x, y, t in DELIVERY)]
_CASES = json.loads((_REFERENCE / "cases.json").read_text("utf-8"))
EXACT = next(case for case in _CASES if case["name"] == "delivery_poly")["expect"]


def run(*command, code=0):
    """What a command prints through a pipe, which is cp932 on Japanese Windows and UTF-8 on any other."""
    done = subprocess.run(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
    text = done.stdout.decode("cp932" if CODE_PAGE == 932 else "utf-8")
    assert done.returncode == code, text
    assert "Traceback" not in text, text
    return text


def named(path, name):
    """The value of the cell with a defined name."""
    book = openpyxl.load_workbook(path, data_only=True)
    sheet, cell = next(book.defined_names[name].destinations)
    return book[sheet][cell].value


def until(condition, seconds=60, explain=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return result


@contextmanager
def held(path, readable=True):
    """As Excel holds a workbook: others may read it, unless it is on OneDrive."""
    share = win32con.FILE_SHARE_READ if readable else 0
    access = win32con.GENERIC_READ | win32con.GENERIC_WRITE
    handle = win32file.CreateFile(str(path), access, share, None, win32con.OPEN_EXISTING, 0, None)
    try:
        yield handle
    finally:
        handle.Close()


class Visit:
    """A visit to the window at an address, as a browser with no scripts would make it. It ends by pressing Quit."""

    def __init__(self, address):
        self.root = address.partition("file/")[0]
        self.browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.post("quit")

    def get(self, page, form=None):
        with self.browser.open(self.root + page, form, timeout=60) as answer:
            return answer.read().decode()

    def post(self, page, **fields):
        return self.get(page, urllib.parse.urlencode(fields).encode())

    def fit(self, **fields):
        self.post("job/0", fit="", **fields)
        return self.outcome(0)

    def outcome(self, run):
        until(lambda: json.loads(self.get(f"run/{run}/status"))["over"])
        return self.get(f"run/{run}")


class Console:
    """A console of its own with a program in it, whose screen can be read and whose keys can be pressed."""

    def __init__(self, *command):
        self.process = subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW)

    def __enter__(self):
        kernel = ctypes.windll.kernel32
        kernel.FreeConsole()
        until(lambda: kernel.AttachConsole(self.process.pid))
        kernel.SetConsoleCtrlHandler(None, True)  # Ctrl-C reaches everything on the console
        self.keys, self.output = (
            win32console.PyConsoleScreenBufferType(
                win32file.CreateFile(name, win32con.GENERIC_READ | win32con.GENERIC_WRITE, 3, None, 3, 0, None)
            )
            for name in ("CONIN$", "CONOUT$")
        )
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        ctypes.windll.kernel32.FreeConsole()
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)

    @property
    def screen(self):
        """With its lines run together."""
        size = self.output.GetConsoleScreenBufferInfo()["Size"]
        return self.output.ReadConsoleOutputCharacter(size.X * size.Y, win32console.PyCOORDType(0, 0)).rstrip()

    def await_text(self, text, count=1):
        until(lambda: "".join(self.screen.split()).count("".join(text.split())) >= count, explain=lambda: self.screen)

    def type(self, text):
        for letter in text.replace("\n", "\r"):
            key = win32console.PyINPUT_RECORDType(win32console.KEY_EVENT)
            key.KeyDown, key.RepeatCount, key.Char = True, 1, letter
            key.VirtualKeyCode = win32con.VK_RETURN if letter == "\r" else 0
            self.keys.WriteConsoleInput([key])

    def press_ctrl_c(self):
        win32console.GenerateConsoleCtrlEvent(win32console.CTRL_C_EVENT, 0)

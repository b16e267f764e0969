"""The user's desktop: opening a workbook or a page, and the shortcuts that tables are dropped on."""

import os
import subprocess
import sys
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path

from kcsxl.cli import terminal
from kcsxl.errors import InputError, OutputError
from kcsxl.messages import _

SHORTCUT = "Fit (kcsxl).lnk"
_CREATE_FOLDER = 0x8000


def open_file(path: Path) -> bool:
    """Open a file as a double-click would, and return whether that worked. It is written, so a failure is no error."""
    try:
        if sys.platform == "win32":
            os.startfile(path.absolute())
        else:
            # Not waited for, as xdg-open may last as long as the spreadsheet does.
            program, nowhere = "open" if sys.platform == "darwin" else "xdg-open", subprocess.DEVNULL
            subprocess.Popen(
                [program, path.absolute()], stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
            )
    except OSError:
        terminal.say(_("No program was found to open {path}. Open it yourself.", path=path), error=True)
        return False
    return True


def open_page(address: str) -> None:
    """Open an address in the user's browser. That is not waited for, as it may last as long as the browser does."""

    def browse() -> None:
        if not webbrowser.open(address) and sys.platform == "win32":  # there may be no console to read the address in
            import win32api

            win32api.MessageBox(0, f"{_('Open this address in your browser. Ctrl-C copies it.')}\n\n{address}", "kcsxl")

    threading.Thread(target=browse, daemon=True).start()


def add_shortcuts() -> Iterator[str]:
    """Create the shortcuts on the desktop and under Send to, and yield lines that report it."""
    paths = _shortcut_paths()
    import pythoncom
    from win32com.shell import shell

    link = pythoncom.CoCreateInstance(shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink)
    link.SetPath(str(Path(sys.executable).with_name("pythonw.exe")))  # python would open a console beside the page
    link.SetArguments("-P -m kcsxl app")  # -P, or a .py file beside the dropped table could be imported
    link.SetDescription(_("Drop a table here to fit a model to it."))
    for path in paths:
        try:
            link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), True)
        except pythoncom.com_error as error:
            raise OutputError("{path} could not be written.", "Allow writing to its folder.", path=path) from error
        yield _("Wrote {path}", path=path)
    yield _("Drop a table on the shortcut, or right-click the table and choose Send to.")


def remove_shortcuts() -> Iterator[str]:
    """Delete the shortcuts, and yield lines that report it."""
    from kcsxl.xlsx.atomic_write import writing

    found = [path for path in _shortcut_paths() if path.exists()]
    for path in found:
        with writing(path):
            path.unlink()
        yield _("Removed {path}", path=path)
    if not found:
        yield _("There were no shortcuts to remove.")


def _shortcut_paths() -> list[Path]:
    """Return where the shortcuts belong. Windows is asked for the folders, because OneDrive moves the desktop."""
    if sys.platform != "win32":
        raise InputError("The shortcuts are for Windows.", "Here, run kcsxl app.")
    from win32com.shell import shell, shellcon

    folders = shellcon.CSIDL_DESKTOPDIRECTORY, shellcon.CSIDL_SENDTO
    return [Path(shell.SHGetFolderPath(0, folder | _CREATE_FOLDER, None, 0), SHORTCUT) for folder in folders]

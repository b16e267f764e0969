"""Setting this computer up for the worksheet functions, and listing the steps that are left to the user."""

import os
import shutil
import sys
import venv
import zlib
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.xlsx.atomic_write import writing

_ADD_IN = "xlwings.xlam"
_TRUST_VBA_STEP = Message(
    "In Excel, under File > Options > Trust Center > Trust Center Settings > Macro Settings, tick "
    '"Trust access to the VBA project object model".'
)
_WORKBOOK_STEPS = (
    Message("Open this workbook and enable its macros."),
    Message('On the xlwings tab click "Import Functions", then press Ctrl+Alt+F9 and save.'),
)


@dataclass
class ExcelSetup:
    """The outcome of setting up: what was done, and what is left to do."""

    interpreter: Path
    """The Python that the workbook is to start."""
    notes: list[Message] = field(default_factory=list)
    steps: list[Message] = field(default_factory=list)
    """The steps that are left for the user."""


def set_up() -> ExcelSetup:
    """Install what xlwings needs where that is possible, and return the outcome."""
    setup = ExcelSetup(Path(sys.executable))
    if sys.platform == "win32":
        _provide_libraries(setup)
        _check_path_encoding(setup)
        _provide_add_in(setup)
    else:
        setup.notes.append(
            Message(
                "Worksheet functions work only on Windows. On this computer, kcsxl fit --watch refits at each save."
            )
        )
        setup.steps.append(Message("To set up a Windows computer, run kcsxl excel on that computer."))
    if not _trusts_vba_access():
        setup.steps.append(_TRUST_VBA_STEP)
    setup.steps += _WORKBOOK_STEPS
    return setup


def xlwings_file(*parts: str) -> Path:
    """Return the path of a file in the xlwings package.

    It is found without importing xlwings, which on Windows ends any hidden Excel as it exits.
    """
    return Path(str(_xlwings().locate_file("xlwings")), *parts)


def _xlwings() -> metadata.Distribution:
    try:
        return metadata.distribution("xlwings")
    except metadata.PackageNotFoundError:
        raise InputError("xlwings is not installed.", "Install kcsxl again.") from None


def _provide_libraries(setup: ExcelSetup) -> None:
    """Copy xlwings' DLLs to where the add-in looks for them, which is only beside Python and one folder up.

    pip install --user puts them elsewhere, and Python's own folder may be closed to us. So they go into a virtual
    environment that has nothing else, and sees all that this Python does.
    """
    xlwings = _xlwings()
    names = [f"xlwings{bits}-{xlwings.version}.dll" for bits in (32, 64)]
    if any(all((folder / name).exists() for name in names) for folder in setup.interpreter.parents[:2]):
        return
    libraries = [Path(file.locate()) for file in xlwings.files or () if file.name in names]
    if len(libraries) < len(names) or not all(map(Path.exists, libraries)):
        raise InputError("The installation of xlwings lacks {names}.", "Install kcsxl again.", names=names)
    home = Path(sys.prefix)
    if sys.prefix == sys.base_prefix:
        # Not in AppData, where what the Store's Python writes is hidden from other programs.
        home = Path.home() / ".kcsxl" / f"python-{zlib.crc32(os.fsencode(sys.executable)):08x}"
        setup.interpreter = home / "Scripts" / "python.exe"
    with writing(home):
        if not setup.interpreter.exists():
            venv.create(home, system_site_packages=True)
        for library in libraries:
            if not (home / library.name).exists():
                shutil.copy(library, home)
                setup.notes.append(Message("Copied {name} to {folder}.", name=library.name, folder=home))


def _check_path_encoding(setup: ExcelSetup) -> None:
    """Add a step if Python's path cannot be written in the system's code page, in which VBA hands it to Windows."""
    if str(setup.interpreter).encode("mbcs", "replace").decode("mbcs") != str(setup.interpreter):
        step = Message(
            "Excel cannot start {path}, because the path has letters from outside this system's language.",
            "Move kcsxl to a folder named only in the letters A to Z, and write this workbook again.",
            path=setup.interpreter,
        )
        setup.steps.append(step)


def _provide_add_in(setup: ExcelSetup) -> None:
    """Install the xlwings add-in. One that is already there is never replaced: other workbooks may need its version."""
    ours = xlwings_file("addin", _ADD_IN).resolve()
    folder = Path(os.environ["APPDATA"], "Microsoft", "Excel", "XLSTART")
    installed = folder / _ADD_IN
    # This form runs both in Command Prompt and in PowerShell.
    command = f'cmd /c copy /y "{ours}" "{installed}"'
    try:
        if not installed.exists():
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ours, installed)
            setup.notes.append(Message("Put the xlwings add-in into {folder}.", folder=folder))
            setup.steps.append(Message("If Excel is running, close all its windows, so that it loads the add-in."))
        elif installed.read_bytes() != ours.read_bytes():
            step = Message(
                "Excel has another version of the xlwings add-in. To replace it, close Excel and run: {command}",
                command=command,
            )
            setup.steps.append(step)
    except OSError:
        setup.steps.append(Message("To install the xlwings add-in, close Excel and run: {command}", command=command))
    if "LocalCache" in installed.resolve().parts:  # the Store's Python wrote to a copy of AppData that is its own
        setup.steps.append(Message("To install the xlwings add-in, close Excel and run: {command}", command=command))


def _trusts_vba_access() -> bool:
    """Return whether Excel trusts access to the VBA project object model.

    This is a security setting, so it is read and never changed. Every Excel since 2016 is version 16.
    """
    if sys.platform != "win32":
        return False
    import winreg

    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, r"Software\Microsoft\Office\16.0\Excel\Security") as key:
            return winreg.QueryValueEx(key, "AccessVBOM")[0] == 1
    except OSError:
        return False

"""Reading a file's bytes, and telling its format from them."""

from pathlib import Path

from kcsxl.errors import InputError, LockedError
from kcsxl.messages import Message
from kcsxl.xlsx.locks import is_lock
from kcsxl.xlsx.package import Package

MAX_FILE_BYTES = 2**30

_FORMATS = {
    ".csv": Message("delimited text"),
    ".xlsx": Message("an .xlsx workbook"),
    ".xls": Message("an .xls workbook"),
    ".xlsb": Message("an .xlsb workbook"),
    ".ods": Message("an .ods spreadsheet"),
}
_READ_AS = {".tsv": ".csv", ".txt": ".csv", ".xlsm": ".xlsx"}
_MARKUP = (b"%pdf", b"<html", b"<!doctype", b"<?xml", b"<table")


def read_file(path: Path) -> bytes:
    """Return a file's bytes, or raise an error that tells the user what to do."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError("{path} is over the limit of 1 GB.", "Copy part of the table to a new file.", path=path)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError("There is no file {path}.", "Check its name and folder.", path=path) from None
    except OSError as error:
        if is_lock(error, path):
            raise LockedError(
                "{path} is locked and cannot be read. Excel locks a workbook on OneDrive while it is open.",
                "Close it and run this again.",
                path=path,
            ) from error
        why = Message("it is a folder") if path.is_dir() else error.strerror  # Windows says that it is denied
        raise InputError(
            "{path} cannot be read: {why}.", "Name a file that you can open.", path=path, why=why
        ) from error


def format_of(data: bytes, path: Path) -> str:
    """Return the usual suffix of the format that the contents show, which must be the one that the name promises."""
    name, promised = path.name, _READ_AS.get(path.suffix.lower(), path.suffix.lower())
    if promised not in _FORMATS:
        remedy = Message("Save it as one of {suffixes}.", suffixes=", ".join([*_FORMATS, *_READ_AS]))
        raise InputError("{name} is not a kind of file that kcsxl reads.", remedy, name=name)
    if not data.strip():
        raise InputError("{name} is empty.", "Save the table again.", name=name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise encrypted_error(name)
        found = ".xls"
    elif data.startswith(b"PK\x03\x04"):
        found = _format_of_package(Package(data, name))
    elif data[:200].lstrip(b"\xef\xbb\xbf \r\n\t").lower().startswith(_MARKUP):
        raise InputError(
            "{name} is really a web page, XML or PDF.", "Open it in Excel and save it as .xlsx.", name=name
        )
    elif promised != ".csv" and b"\0\0" in data[:1000]:
        raise InputError(
            "{name} is damaged: it is not {kind}.", "Use another copy.", name=name, kind=_FORMATS[promised]
        )
    else:
        found = ".csv"
    if found != promised:
        raise InputError(
            "{name} is really {kind}.", "Rename it to end in {end}.", name=name, kind=_FORMATS[found], end=found
        )
    return promised


def _format_of_package(package: Package) -> str:
    if "content.xml" in package:
        return ".ods"
    return ".xlsb" if package.workbook_part.endswith(".bin") else ".xlsx"


def encrypted_error(name: str) -> InputError:
    return InputError(
        "{name} is encrypted.", "Open it in Excel, remove the password (File > Info) and save a copy.", name=name
    )

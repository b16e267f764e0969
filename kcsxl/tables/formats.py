"""Telling what kind of file this really is."""

from pathlib import Path

from kcsxl.errors import InputError
from kcsxl.xlsx.package import Package

MAX_FILE_BYTES = 2**30

TEXT, PACKAGE = "delimited text", "an .xlsx workbook"
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), TEXT),
    **dict.fromkeys((".xlsx", ".xlsm"), PACKAGE),
    ".xls": "an .xls workbook",
    ".xlsb": "an .xlsb workbook",
    ".ods": "an .ods spreadsheet",
}
_MARKUP = (b"%pdf", b"<html", b"<!doctype", b"<?xml", b"<table")


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of 1 GB. Copy part of the table to a new file.")
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a file that you can open.") from error


def format_of(data: bytes, path: Path) -> str:
    """The format that the contents show, which must be the one that the name promises."""
    name, promised = path.name, _FORMATS.get(path.suffix.lower())
    if not promised:
        raise InputError(f"{name} is not a kind of file that kcsxl reads. Save it as one of {', '.join(_FORMATS)}.")
    if not data.strip():
        raise InputError(f"{name} is empty. Save the table again.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise encrypted(name)
        found = ".xls"
    elif data.startswith(b"PK\x03\x04"):
        package = Package(data, name)
        found = ".ods" if "content.xml" in package else ".xlsb" if package.workbook_part.endswith(".bin") else ".xlsx"
    elif data[:200].lstrip(b"\xef\xbb\xbf \r\n\t").lower().startswith(_MARKUP):
        raise InputError(f"{name} is really a web page, XML or PDF. Open it in Excel and save it as .xlsx.")
    elif promised != TEXT and b"\0\0" in data[:1000]:
        raise InputError(f"{name} is damaged: it is not {promised}. Use another copy.")
    else:
        found = ".csv"
    if _FORMATS[found] != promised:
        raise InputError(f"{name} is really {_FORMATS[found]}. Rename it to end in {found}.")
    return promised


def encrypted(name: str) -> InputError:
    return InputError(f"{name} is encrypted. Open it in Excel, remove the password (File > Info) and save a copy.")

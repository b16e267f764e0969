"""Writing an example workbook."""

from os import PathLike
from pathlib import Path

from kcsxl.errors import InputError
from kcsxl.examples import ABOUT
from kcsxl.examples.lessons import example_book
from kcsxl.messages import quoted, some
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.save import check_free, save


def write_example(name: str = "delivery", output: str | PathLike[str] | None = None, *, force: bool = False) -> Path:
    if name not in ABOUT:
        raise InputError(f"There is no example {quoted(name)}. The examples are {some(list(ABOUT))}.")
    path = Path(output or ".")
    path = path / f"{name}.xlsx" if path.is_dir() else path
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"The output {path} must end in .xlsx.")
    check_free(path, force)
    save(path, new_workbook(example_book(name)).write)
    return path

"""Writing an example workbook."""

import os
from pathlib import Path

from kcsxl.errors import InputError
from kcsxl.examples import ABOUT
from kcsxl.examples.lessons import example_book
from kcsxl.workbook.destination import Destination, origin
from kcsxl.xlsx.graft import new_workbook


def write_example(name: str = "delivery", output: str | os.PathLike[str] | None = None, *, force: bool = False) -> Path:
    if name not in ABOUT:
        raise InputError("There is no example {name!q}.", "The examples are {names}.", name=name, names=list(ABOUT))
    path = Path(output or ".")
    path = path / f"{name}.xlsx" if os.access(f"{path}/.", os.F_OK) and path.is_dir() else path
    destination = Destination.at(path, [".xlsx"], [])
    destination.refuse_to_replace(force)
    destination.write(new_workbook(example_book(name)).package(origin(name)).data)
    return path

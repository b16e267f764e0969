"""Writing an example workbook."""

from os import PathLike
from pathlib import Path

from kcsxl.errors import InputError
from kcsxl.examples import ABOUT
from kcsxl.examples.book import example_book
from kcsxl.messages import using_language
from kcsxl.options import Options
from kcsxl.result.destination import Destination, origin
from kcsxl.xlsx.atomic_write import writing
from kcsxl.xlsx.graft import new_workbook


def write_example(
    name: str = "delivery", output: str | PathLike[str] | None = None, *, force: bool = False, lang: str | None = None
) -> Path:
    if name not in ABOUT:
        raise InputError("There is no example {name!q}.", "The examples are {names:9}.", name=name, names=list(ABOUT))
    path = Path(output or ".")
    with writing(path):
        if path.is_dir():
            path /= f"{name}.xlsx"
    destination = Destination.at(path, [".xlsx"], [])
    destination.refuse_to_replace(force)
    with using_language(Options.parse({"lang": lang}).lang):
        destination.write(new_workbook(example_book(name)).package(origin(name)).data)
    return path

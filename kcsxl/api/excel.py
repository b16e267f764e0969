"""The macro-enabled workbook in which the worksheet functions are already in place."""

import sys
from datetime import timedelta
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.api import ranges
from kcsxl.api.earlier import our_sheets
from kcsxl.api.fit import fit_table
from kcsxl.columns import DAY_ZERO
from kcsxl.errors import InputError, KcsxlError, OutputError
from kcsxl.examples import data_file
from kcsxl.options import parse_keywords
from kcsxl.reading.sources import open_source
from kcsxl.reading.table import read_table
from kcsxl.report.live_sheets import CONFIGURATION, START, Live, live_book, training_ranges
from kcsxl.xlsx.graft import Graft
from kcsxl.xlsx.package import Package
from kcsxl.xlsx.save import check_free, save

MAX_ROWS = 5000


def write_excel(
    data: Any = None, output: str | PathLike[str] | None = None, *, force: bool = False, **options: Any
) -> Path:
    """Do what `kcsxl excel` does, and return the path written."""
    given, selection = parse_keywords(options)
    source = open_source(data_file("delivery") if data is None else data, selection.encoding)
    beside = source.path if data is not None and source.path else Path("delivery")
    path = Path(output) if output else beside.with_name(f"{beside.stem}.live.xlsm")
    if path.suffix.lower() != ".xlsm":
        raise InputError(f"The output {path} must end in .xlsm: the functions reach Python through a macro.")
    if path.exists() and source.path and path.samefile(source.path):
        raise OutputError(f"{path} is the input itself. Choose another -o.")
    check_free(path, force)

    table = read_table(source, selection, given.task, our_sheets(source).values())
    if len(table.rows) > MAX_ROWS or table.weights:
        raise InputError(f"A live workbook takes up to {MAX_ROWS:,} rows, without weights. Use kcsxl fit --watch.")
    fit = fit_table(table, given, validate=False)
    pinned = fit.used.given() | ({"positive": fit.classes[1]} if fit.binary else {})
    settings = [
        [name, "inf" if value == float("inf") else value]
        for name, value in pinned.items()
        if name not in ("folds", "textbook")
    ]

    # The stored values are the functions' own, so the sheet is right before Python has been connected.
    x, t = training_ranges(table)
    for index in (index for index, column in enumerate(table.features) if column.kind == "date"):
        for row in x[1:]:
            row[index] = row[index] and DAY_ZERO + timedelta(days=row[index])  # as Excel hands a date over
    block = ranges.model_block(x, t, settings)
    try:
        boundary = ranges.boundary(block)
    except KcsxlError:
        boundary = []
    results = ranges.lambdas(x, t, settings), ranges.decisions(block, x), ranges.predictions(block, x)
    live = Live(fit, table, settings, block, *results, boundary, ranges.MOST_BOUNDARY_POINTS, sys.executable)

    graft = Graft(_template())
    graft.put(live_book(live))
    save(path, graft.write)
    return path


def _template() -> Package:
    """xlwings' quickstart workbook, which has its VBA reference set, with the sheets named as ours are."""
    spec = find_spec("xlwings")
    if spec is None or spec.origin is None:
        raise InputError("xlwings is not installed. Run: pip install xlwings")
    template = Package(Path(spec.origin).with_name("quickstart.xlsm").read_bytes(), "xlwings' template")
    graft = Graft(template)
    graft.rename(template.sheets[0].name, START)
    graft.rename("_xlwings.conf", CONFIGURATION)
    return graft.package()

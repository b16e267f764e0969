"""The macro-enabled workbook in which the worksheet functions are already in place."""

from dataclasses import replace
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.api.excel_setup import ExcelSetup, set_up, xlwings_file
from kcsxl.columns import DAY_ZERO, excel_serial
from kcsxl.errors import InputError, KcsxlError
from kcsxl.examples import data_file
from kcsxl.live_workbook.content import Live, data_columns
from kcsxl.live_workbook.sheets import CONFIGURATION, START, live_book
from kcsxl.messages import using_language
from kcsxl.options import NONE, Options, as_setting
from kcsxl.reading.roles.schema import RowStructure
from kcsxl.reading.several_targets import refuse_several
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.table import Table, reading_options
from kcsxl.reading.worksheet_ranges import Range
from kcsxl.result.destination import Destination, origin
from kcsxl.result.refresh.same_problem import table_to_learn
from kcsxl.template.read_back import table_of_template
from kcsxl.training.fit import Fit, fit_table
from kcsxl.worksheet_functions import calls
from kcsxl.xlsx.graft import Graft
from kcsxl.xlsx.package import Package

MAX_ROWS = 5000


def write_excel(
    data: Any = None, output: str | PathLike[str] | None = None, *, force: bool = False, **options: Any
) -> tuple[Path, ExcelSetup]:
    """Do what `kcsxl excel` does. Return the path written, and what was and was not set up."""
    given = Options.parse(options, without=("aim", "vary", "horizon"))
    with using_language(given.lang):
        return _written(data, output, force, given)


def _written(data: Any, output: Any, force: bool, given: Options) -> tuple[Path, ExcelSetup]:
    source = open_source(data_file("delivery") if data is None else data, given.encoding)
    beside = source.path if data is not None and source.path else Path("delivery")
    path = Path(output) if output else beside.with_name(f"{beside.stem}.live.xlsm")
    destination = Destination.at(path, [".xlsm"], [source.path])
    destination.refuse_to_replace(force)

    table = table_to_learn(*table_of_template(source, given))
    refuse_several(table)
    if len(table.rows) > MAX_ROWS or table.weights:
        raise InputError(
            "A live workbook takes up to {n:,} rows, and no row weights.", "Use kcsxl fit --watch.", n=MAX_ROWS
        )
    fit, setup, graft = fit_table(table, given), set_up(), Graft(_template())
    graft.put(live_book(_live(fit, table, setup)))
    destination.write(graft.package(origin(beside.resolve())).data)
    return path, setup


def _live(fit: Fit, table: Table, setup: ExcelSetup) -> Live:
    """Return the workbook's contents. Its stored values are the functions' own, so it is right before Python runs."""
    # With nothing left to choose, only an answer that goes by probability needs held-out rows at each edit.
    folds, table = (
        0 if fit.model.head.decision.is_by_f_alone else None,
        replace(table.with_features(fit.model.encoding.names), structure=RowStructure()),
    )
    time = fit.data.time if fit.data.time in fit.model.encoding.names else NONE
    # The cut-off must stay with its class when another becomes the rarest.
    focus = fit.data.classes[fit.model.head.decision.focus] if fit.used.cutoff else None
    pinned = replace(fit.used, focus=focus, folds=folds, textbook=None)
    pinned = replace(pinned, group=NONE, time=time, time_as=None if time == NONE else pinned.time_as)
    pinned = replace(pinned, **reading_options(table))
    settings = [[name, as_setting(value)] for name, value in pinned.given().items()]
    x, t = _arguments(table)
    block = calls.model_block(x, t, settings)
    try:
        boundary = calls.boundary(block)
    except KcsxlError:
        boundary = []
    predictions = [
        [excel_serial(cell) if isinstance(cell, datetime) else cell] for (cell,) in calls.predictions(block, x)
    ]
    answers = calls.lambdas(x, t, settings), calls.decisions(block, x), predictions
    return Live(fit, table, settings, block, *answers, boundary, str(setup.interpreter), setup.steps)


def _arguments(table: Table) -> tuple[Range, Range | None]:
    """Return x and t as Excel will hand them over, with dates as dates."""
    columns = data_columns(table)
    for cells, column in zip(columns, table.typed_columns, strict=True):
        if column.kind == "date":
            cells[1:] = [None if days is None else DAY_ZERO + timedelta(days=days) for days in cells[1:]]
    x = [list(row) for row in zip(*columns[: len(table.features)], strict=True)]
    return x, [[cell] for cell in columns[-1]] if table.target else None


def _template() -> Package:
    """Return xlwings' quickstart workbook, which has its VBA reference set, with the sheets named as ours are."""
    template = Package(xlwings_file("quickstart.xlsm").read_bytes(), "xlwings' template")
    graft = Graft(template)
    graft.rename(template.sheets[0].name, START)
    graft.rename("_xlwings.conf", CONFIGURATION)
    # A setting for pictures, of which there are none, has a value that Microsoft's validator refuses.
    markup = graft.workbook
    markup.remove([node for node in markup.items("extLst") if "defaultImageDpi" in markup.text(node)])
    return graft.package()

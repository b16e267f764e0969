"""The tables beside the training one: the test table, and the score sheet of new rows."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kcsxl.columns import Input
from kcsxl.errors import InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.options import Options
from kcsxl.reading.new_rows import read_rows
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.reading.table import Table
from kcsxl.result.names import our_sheets


def with_test_file(
    source: Source, table: Table, given: Options, frame: Any, output: Path
) -> tuple[Source | None, Table]:
    """Return the test table's source, and the training table with that file's path as the result is to store it.

    A stored path starts from the workbook's folder, so that the two can be moved together.
    """
    options = table.options
    if frame is not None:
        return open_source(frame), table
    if not options.test:
        return source if options.test_sheet else None, table
    path = stored = Path(options.test) if given.test or not source.path else source.path.parent / options.test
    with suppress(ValueError):  # it is on another drive
        stored = Path(os.path.relpath(path, output.parent))
    table = replace(table, options=replace(options, test=stored.as_posix()))
    if given.test or path.exists():
        return open_source(path, options.encoding), table
    note = Message("The test table {path} was not found, so the model was not tested on it.", path=path)
    return None, replace(table, notes=[*table.notes, note])


def read_test_table(source: Source, table: Table) -> Table:
    if table.target is None:
        raise InputError(
            "{--test} needs a target to compare with, and outlier detection has none.", "Use kcsxl predict."
        )
    return _other_rows(source, table, "test_sheet", table.target.as_input)


def read_score_sheet(source: Source, table: Table) -> Table:
    return _other_rows(source, table, "score_sheet")


def _other_rows(source: Source, table: Table, option: str, target: Input | None = None) -> Table:
    options = replace(table.options, sheet=getattr(table.options, option), range=None)
    features = [column.as_input for column in table.features]
    try:
        if options.sheet:
            source.grid(options.sheet, option=option)
        return read_rows(source, options, features, target, our_sheets(source.package).values(), table)
    except InputError as error:
        if isinstance(error, UnclearError):  # --sheet and --range would choose the training table
            offered = [choice for choice in error.choices if choice.option != "range"]
            error.choices = [c._replace(option=option) if c.option == "sheet" else c for c in offered]
        error.option = option if error.option == "sheet" else error.option
        raise

"""Answering for the rows of a file."""

import csv
import io
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.cells.numbers import parse_number
from kcsxl.columns import Floats, label_text
from kcsxl.model.fitted import Answers, Model
from kcsxl.options import Options
from kcsxl.report.sheets.predictions import TITLE, predictions_book
from kcsxl.tables.scoring import read_rows
from kcsxl.tables.sources import open_source
from kcsxl.tables.table import Table, likely_decimal
from kcsxl.workbook.destination import Destination, origin
from kcsxl.workbook.names import our_sheets
from kcsxl.workbook.previous import read_model
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.package import SIGNATURE


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    model: Model
    table: Table
    answers: Answers
    output: Path | None = None
    backup: Path | None = None

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The prediction and, where the model has them, f and the probability. None where there is no answer."""
        model, answers = self.model, self.answers
        columns = {"prediction": model.verdicts(answers)}
        if len(model.classes) == 2:
            columns["f"] = [None if row in answers.obstacles else f for row, f in enumerate(answers.f[:, 0].tolist())]
        if model.decision.slopes:
            columns["probability"] = self._where_answered(model.shown_probability(answers))
        if model.intervals:
            columns["low"], columns["high"] = map(
                self._where_answered, model.intervals.ends(answers.f[:, 0], answers.stored)
            )
        if any(self.cautions):
            columns["caution"] = ["; ".join(found) or None for found in self.cautions]
        return columns

    @cached_property
    def cautions(self) -> list[list[str]]:
        return self.model.encoding.cautions(self.answers.stored)

    def _where_answered(self, values: Floats) -> list[float | None]:
        return [value if ok else None for value, ok in zip(values.tolist(), self.answers.answered, strict=True)]

    def as_json(self) -> dict[str, Any]:
        """What `kcsxl predict --json` prints."""
        return {
            "output": self.output and str(self.output),
            "rows": self.table.rows.tolist(),
            **{name: values for name, values in self.columns.items() if name != "caution"},
            "cautions": self.cautions,
            "skipped": [{"row": row, "reason": str(reason)} for row, reason in self.table.skipped.items()],
        }


def predict_file(
    model: str | PathLike[str] | Model,
    new: Any,
    output: str | PathLike[str] | None = None,
    *,
    force: bool = False,
    **reading: Any,
) -> Predictions:
    """Do what `kcsxl predict` does. `reading` takes sheet, range, encoding, decimal, dates and missing."""
    options = Options.parse(reading)
    fitted, holder = (model, None) if isinstance(model, Model) else (read_model(open_source(model)), Path(model))
    source = open_source(new, options.encoding)
    destination = Destination.at(Path(output), [".xlsx", ".csv"], [source.path, holder]) if output else None
    table = read_rows(source, options, fitted.encoding.inputs, passed_over=our_sheets(source.package).values())
    predictions = Predictions(fitted, table, fitted.answer(table.features))
    return _written(predictions, destination, force) if destination else predictions


def _written(predictions: Predictions, destination: Destination, force: bool) -> Predictions:
    """An earlier workbook of predictions is replaced unless it was changed. Of a CSV, that cannot be told."""
    path, found = destination.path, destination.found or b""
    if path.suffix.lower() == ".csv":
        data = _csv(predictions)
        destination.refuse_to_replace(force or found == data)
    else:
        data = new_workbook(predictions_book(predictions.table, predictions.columns)).package(origin(TITLE)).data
        destination.refuse_to_replace(force or (SIGNATURE in found[-60:] and open_source(path).sheets == [TITLE]))
    return replace(predictions, output=path, backup=destination.write(data))


def _csv(predictions: Predictions) -> bytes:
    """UTF-8 with a byte-order mark, which is how Excel recognises it, and with the input's separators."""
    table, text = predictions.table, io.StringIO()
    delimiter = ";" if table.region.grid.delimiter == ";" else ","
    columns = [[name, *table.raw(name)] for name in table.region.names]
    columns += [[name, *values] for name, values in predictions.columns.items()]
    comma = delimiter == ";" and likely_decimal(table.region) == ","
    csv.writer(text, delimiter=delimiter).writerows(
        [_field(cell, comma) for cell in row] for row in zip(*columns, strict=True)
    )
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _field(cell: Any, decimal_comma: bool) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", "," if decimal_comma else ".")
    text = "" if cell is None else label_text(cell)
    # A spreadsheet would run text that starts like a formula. An apostrophe keeps it text.
    risky = text.lstrip()[:1] in ("=", "+", "-", "@", "＝", "＋", "－", "＠") and len(text) > 1
    number = text[:1] != "=" and any(parse_number(text, mark) is not None for mark in ".,") if risky else False
    return f"'{text}" if risky and not number else text

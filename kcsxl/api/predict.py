"""Answering for the rows of a file."""

import csv
import io
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.api.model import Model
from kcsxl.columns import label_text
from kcsxl.messages import using_language
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.new_rows import read_rows
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.table import likely_decimal
from kcsxl.result.destination import Destination, origin
from kcsxl.result.names import our_sheets
from kcsxl.result.refresh.previous import read_model
from kcsxl.result.sheets.scored_list import TITLE, predictions_book
from kcsxl.result.table_answers import TableAnswers
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.package import SIGNATURE


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(TableAnswers):
    output: Path | None = None
    backup: Path | None = None

    def as_json(self) -> dict[str, Any]:
        """Return what `kcsxl predict --json` prints."""
        return {
            "output": self.output and str(self.output),
            "rows": self.table.rows.tolist(),
            **self.figures,
            "probability_of": self.model.head.positive if self.model.head.has_probabilities else None,
            "cautions": self.cautions,
            "reasons": [[reason._asdict() for reason in found] for found in self.reasons],
            "skipped": [{"row": row, "reason": reason.in_english} for row, reason in self.table.skipped.items()],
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
    fitted, holder = (model.frozen, None) if isinstance(model, Model) else (read_model(open_source(model)), Path(model))
    source = open_source(new, options.encoding)
    destination = Destination.at(Path(output), [".xlsx", ".csv"], [source.path, holder]) if output else None
    table = read_rows(source, options, fitted.encoding.inputs, excluded_sheets=our_sheets(source.package).values())
    predictions = Predictions(fitted, table, fitted.answer(table.features))
    with using_language(options.lang):
        return _written(predictions, destination, force) if destination else predictions


def _written(predictions: Predictions, destination: Destination, force: bool) -> Predictions:
    """Write the predictions. An earlier workbook of them is replaced unless it was changed; a CSV cannot tell."""
    path, found = destination.path, destination.found or b""
    if path.suffix.lower() == ".csv":
        data = _csv(predictions)
        destination.refuse_to_replace(force or found == data)
    else:
        data = new_workbook(predictions_book(predictions)).package(origin(TITLE)).data
        destination.refuse_to_replace(force or (SIGNATURE in found[-60:] and open_source(path).sheets == [TITLE]))
    return replace(predictions, output=path, backup=destination.write(data))


def _csv(predictions: Predictions) -> bytes:
    """Return UTF-8 with a byte-order mark, which is how Excel recognises it, and with the input's separators."""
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
    number = text[:1] != "=" and apparent_number(text) is not None if risky else False
    return f"'{text}" if risky and not number else text

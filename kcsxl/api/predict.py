"""Answering for the rows of a file."""

import csv
import io
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl.api.load import read_model
from kcsxl.cells.numbers import parse_number
from kcsxl.columns import label_text
from kcsxl.errors import InputError, OutputError
from kcsxl.model.fitted import Answers, Model
from kcsxl.options import Options
from kcsxl.report.sheets.predictions import TITLE, predictions_book
from kcsxl.tables.scoring import read_rows
from kcsxl.tables.sources import open_source
from kcsxl.tables.table import Table, likely_decimal
from kcsxl.workbook.previous import our_sheets
from kcsxl.xlsx.graft import SIGNATURE, new_workbook
from kcsxl.xlsx.save import check_free, save


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    model: Model
    table: Table
    answers: Answers
    output: Path | None

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        """The prediction and, where the model has them, f and the probability. None where there is no answer."""
        model, answers = self.model, self.answers
        columns = {"prediction": model.verdicts(answers)}
        if len(model.classes) == 2:
            columns["f"] = [None if row in answers.obstacles else f for row, f in enumerate(answers.f[:, 0].tolist())]
        if model.slopes:
            chances = model.probabilities(answers.scores)
            shown = chances[:, 1] if model.binary else chances.max(axis=1)
            columns["probability"] = [p if ok else None for p, ok in zip(shown.tolist(), answers.answered, strict=True)]
        return columns

    def as_json(self) -> dict[str, Any]:
        """What `kcsxl predict --json` prints."""
        return {
            "output": self.output and str(self.output),
            "rows": self.table.rows.tolist(),
            **self.columns,
            "skipped": [{"row": row, "reason": reason} for row, reason in self.table.skipped.items()],
        }


def predict_file(
    model: str | PathLike[str] | Model,
    new: Any,
    output: str | PathLike[str] | None = None,
    *,
    force: bool = False,
    **reading: Any,
) -> Predictions:
    """Do what `kcsxl predict` does. `reading` takes sheet, range, encoding, decimal and dates."""
    selection = Options.parse(reading)
    fitted, holder = (model, None) if isinstance(model, Model) else (read_model(open_source(model)), Path(model))
    source = open_source(new, selection.encoding)
    features = [(feature.name, feature.kind) for feature in fitted.encoding.features]
    table = read_rows(source, selection, features, passed_over=our_sheets(source).values())
    predictions = Predictions(fitted, table, fitted.answer(table.features), Path(output) if output else None)
    if path := predictions.output:
        if path.exists() and any(given and path.samefile(given) for given in (holder, source.path)):
            raise OutputError(f"{path} is one of the inputs. Choose another -o.")
        _write(predictions, path, force)
    return predictions


def _write(predictions: Predictions, path: Path, force: bool) -> None:
    """An earlier workbook of predictions is replaced unless it was changed. Of a CSV, that cannot be told."""
    if path.suffix.lower() == ".csv":
        data = _csv(predictions)
        check_free(path, force or (path.is_file() and path.read_bytes() == data))
        save(path, lambda file: file.write(data))
    elif path.suffix.lower() == ".xlsx":
        check_free(
            path,
            force or (path.is_file() and path.read_bytes().endswith(SIGNATURE) and open_source(path).sheets == [TITLE]),
        )
        save(path, new_workbook(predictions_book(predictions.table, predictions.columns)).write)
    else:
        raise InputError(f"The output {path} must end in .xlsx or .csv.")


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

"""Answering for the rows of a file."""

import csv
import io
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from kcsxl import progress
from kcsxl.api.load import load
from kcsxl.api.model import Model
from kcsxl.columns import label_text
from kcsxl.messages import _, using_language
from kcsxl.model.frozen import shared_inputs
from kcsxl.model.reasons import Reason
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.new_rows import read_rows
from kcsxl.reading.sources.source import open_source
from kcsxl.reading.table import Table, likely_decimal
from kcsxl.result.destination import Destination, origin
from kcsxl.result.names import our_sheets
from kcsxl.result.sheets.scored_list import TITLE, answer_columns, predictions_book
from kcsxl.result.table_answers import TableAnswers
from kcsxl.xlsx.graft import new_workbook
from kcsxl.xlsx.package import SIGNATURE


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(TableAnswers):
    output: Path | None = None
    backup: Path | None = None

    def as_json(self) -> dict[str, Any]:
        """Return what `kcsxl predict --json` prints."""
        reports = [self._report(answers) for answers in (self, *self.others)]
        return reports[0] | {"models": reports} if self.others else reports[0]

    def _report(self, own: TableAnswers) -> dict[str, Any]:
        return {
            "output": self.output and str(self.output),
            "target": own.model.target or None,
            "rows": self.table.rows.tolist(),
            **own.figures,
            "probability_of": own.model.head.positive if own.model.head.has_probabilities else None,
            "rank": own.ranks,
            "cautions": own.cautions,
            "reasons": [list(map(_as_json, found)) for found in own.reasons],
            "similar": [own.known.numbers[places].tolist() if own.known else [] for places in own.similar],
            "skipped": [{"row": row, "reason": reason.in_english} for row, reason in self.table.skipped.items()],
        }


def predict_file(
    model: str | PathLike[str] | Model,
    new: Any,
    output: str | PathLike[str] | None = None,
    *,
    force: bool = False,
    target: str | None = None,
    **reading: Any,
) -> Predictions:
    """Do what `kcsxl predict` does. `reading` takes sheet, range, encoding, decimal, dates and missing.

    Of several targets, all are answered for unless one is named.
    """
    options = Options.parse(reading)
    progress.begin(new)
    with progress.stage(_("Reading the table"), 0.3):
        loaded, holder = (model, None) if isinstance(model, Model) else (load(model), Path(model))
        models = list(loaded.for_target(target).models.values())
        source = open_source(new, options.encoding)
        destination = Destination.at(Path(output), [".xlsx", ".csv"], [source.path, holder]) if output else None
        inputs, ours = shared_inputs([one.frozen for one in models]), our_sheets(source.package).values()
        table = read_rows(source, options, inputs, excluded_sheets=ours)
    with using_language(options.lang), progress.stage(_("Working out the answers"), 1.0):
        with progress.part(0.3):
            first, *others = (_answers(one, table) for one in progress.steps(models))
        predictions = Predictions(first.model, first.table, first.answers, first.known, tuple(others))
        return _written(predictions, destination, force) if destination else predictions


def _as_json(reason: Reason) -> dict[str, Any]:
    return reason._asdict() | ({"linked": dict(reason.linked)} if reason.linked else {})


def _answers(model: Model, table: Table) -> TableAnswers:
    own = replace(table, features=model.frozen.own_columns(table.features))
    return TableAnswers(model.frozen, own, model.frozen.answer(own.features), model.known_rows)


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
    columns += [[header, *values] for _key, header, values, _source in answer_columns(predictions)]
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

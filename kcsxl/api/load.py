"""Reading a model back from its workbook."""

from dataclasses import replace
from os import PathLike

import numpy as np

from kcsxl.api.model import Model
from kcsxl.messages import follow_workbook
from kcsxl.reading.cells.kinds import is_number
from kcsxl.reading.sources.source import Source, open_source
from kcsxl.result.known_rows import read_known_rows
from kcsxl.result.names import suffixes_in
from kcsxl.result.refresh.previous import PreviousResult, read_model, source_order


def load(path: str | PathLike[str], target: str | None = None) -> Model:
    """Return the model in a workbook that kcsxl wrote, even if Excel or LibreOffice has saved it since.

    Of several targets it is the one that is named, or else the first.
    """
    source = open_source(path)
    if result := PreviousResult.within(source):
        follow_workbook(result.language)
    first, *others = (_model(source, suffix) for suffix in suffixes_in(source.package))
    return replace(first, others=tuple(others)).for_target(target)


def _model(source: Source, suffix: str) -> Model:
    model, cells = read_model(source, suffix=suffix), source.named(f"svm_lambda{suffix}")
    if cells is None:
        return Model(model)
    lambdas = [cell if is_number(cell) else 0.0 for cell in cells[source_order(source), 0]]
    return Model(model, np.array(lambdas), known=read_known_rows(source, model, suffix))

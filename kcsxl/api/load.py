"""Reading a model back from its workbook."""

from os import PathLike

import numpy as np

from kcsxl.api.model import Model
from kcsxl.reading.cells.kinds import is_number
from kcsxl.reading.sources.source import open_source
from kcsxl.result.refresh.previous import read_model, source_order


def load(path: str | PathLike[str]) -> Model:
    """Return the model in a workbook that kcsxl wrote, even if Excel or LibreOffice has saved it since."""
    source = open_source(path)
    model, cells = read_model(source), source.named("svm_lambda")
    if cells is None:
        return Model(model)
    lambdas = [cell if is_number(cell) else 0.0 for cell in cells[source_order(source), 0]]
    return Model(model, np.array(lambdas))

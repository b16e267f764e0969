"""Reading a model back from its workbook."""

from dataclasses import replace
from os import PathLike

import numpy as np

from kcsxl.cells.kinds import is_number
from kcsxl.errors import InputError
from kcsxl.model.block import from_block
from kcsxl.model.fitted import Model
from kcsxl.tables.sources import Source, open_source


def load(path: str | PathLike[str]) -> Model:
    """The model in a workbook that kcsxl wrote, even if Excel or LibreOffice has saved it since."""
    source = open_source(path)
    model, lambdas = read_model(source), source.named("svm_lambda")
    if lambdas is None:
        return model
    return replace(model, lambdas=np.array([cell if is_number(cell) else 0.0 for cell in lambdas[:, 0]]))


def read_model(source: Source) -> Model:
    cells = source.named("svm_model")
    if cells is None:
        raise InputError(f"{source.label} holds no kcsxl model. Give a workbook that kcsxl fit wrote.")
    return from_block(cells.tolist(), f"The model in {source.label}")

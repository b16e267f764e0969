"""Columns from what a Python caller passes: lists, numpy arrays and DataFrames."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kcsxl.columns import Column, label_key
from kcsxl.errors import InputError
from kcsxl.messages import quoted, some
from kcsxl.tables.cells import Cells


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "iloc")


def series_values(series: Any) -> Any:
    """A pandas column as an array of numbers, or else as a list of cells with None for the missing ones."""
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return series.to_numpy()
    return [None if gap else cell for cell, gap in zip(series.tolist(), series.isna().tolist(), strict=True)]


def columns_of(x: Any, expected: Sequence[str] | None = None) -> list[Cells]:
    """The columns of x. With `expected` names, a DataFrame's are matched by name and an array's by position."""
    if expected and hasattr(x, "to_frame") and set(expected) <= set(map(str, x.index)):
        x = x.to_frame().T  # one row of a DataFrame
    if is_frame(x):
        names = [str(name) for name in x.columns]
        values = [series_values(x.iloc[:, index]) for index in range(len(names))]
        keys = [label_key(name) for name in names]
        if expected and list(expected) != names:
            if not (absent := [quoted(name) for name in expected if label_key(name) not in keys]):
                values = [values[names.index(n) if n in names else keys.index(label_key(n))] for n in expected]
            elif list(expected) != _default_names(len(expected)):  # a model of an array has no names to insist on
                raise InputError(f"X has no column {some(absent)}. The model needs {some(expected, 8)}.")
    else:
        array = _array(x, "X")
        if array.ndim < 2:
            array = array.reshape((1, -1) if expected and len(expected) > 1 else (-1, 1))
        if array.ndim > 2 or not array.shape[1]:
            raise InputError(f"X has the shape {array.shape}, but must have a row for each case and a column or more.")
        names, values = _default_names(array.shape[1]), [_cells(column) for column in array.T]
    if expected and len(values) != len(expected):
        raise InputError(f"X has {len(values)} columns, but the model needs {len(expected)}: {some(expected, 8)}.")
    return [_located(name, cells, "X") for name, cells in zip(expected or names, values, strict=True)]


def column_of(values: Any, what: str) -> Cells:
    if hasattr(values, "isna") and not is_frame(values):
        return _located(what if values.name is None else str(values.name), series_values(values), what)
    array = _array(values, what)
    if array.size != max(array.shape, default=0):
        raise InputError(f"{what} has the shape {array.shape}, but must hold one value for each row.")
    return _located(what, _cells(array.ravel()), what)


def labels_of(y: Any) -> Column:
    """Labels from Python are taken exactly as they are, so that predictions compare equal to them."""
    cells = column_of(y, "y")
    if isinstance(cells.values, np.ndarray) or not any(isinstance(cell, str) for cell in cells.values):
        return cells.typed()
    levels = sorted({cell for cell in cells.values if cell is not None and cell == cell and cell != ""}, key=str)
    codes = {level: float(code) for code, level in enumerate(levels)}
    return Column(cells.name, "category", np.array([codes.get(cell, np.nan) for cell in cells.values]), tuple(levels))


def _array(values: Any, what: str) -> np.ndarray:
    if hasattr(values, "toarray"):
        raise InputError(f"{what} is a sparse matrix. Give {what}.toarray() instead.")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of {what} differ in length. Give every row the same columns.") from error
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def _cells(column: np.ndarray) -> Any:
    if column.dtype.kind in "fiu":
        return column
    cells = (column.astype("datetime64[us]") if column.dtype.kind == "M" else column).tolist()
    return [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]


def _default_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]


def _located(name: str, values: Any, what: str) -> Cells:
    return Cells(name, values, lambda positions: f"{what}, row {some([index + 1 for index in positions], 1)}")

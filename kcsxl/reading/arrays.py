"""Reading what a Python caller passes: lists, numpy arrays and DataFrames. Numbers stay in their arrays."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Column, Input
from kcsxl.errors import InputError
from kcsxl.formula.address import MAX_COLUMNS
from kcsxl.messages import _
from kcsxl.options import Options
from kcsxl.reading.cells.column_cells import SAMPLED_ROWS, ColumnCells, Conventions
from kcsxl.reading.cells.numbers import decimal_mark
from kcsxl.reading.cells.overrides import column_overrides
from kcsxl.reading.cells.typed_columns import typed_inputs
from kcsxl.reading.column_lookup import Headings, has_all, model_columns


def is_frame(value: Any) -> bool:
    """Return whether the value is a DataFrame, without importing pandas."""
    return hasattr(value, "columns") and hasattr(value, "iloc")


def columns_of(x: Any, flat_is_row: bool = False) -> tuple[list[str], list[Any]]:
    """Return the names and the columns of x. Each column is an array of numbers, or else a list of cells.

    A one-dimensional x is one row if `flat_is_row`, and otherwise one column.
    """
    if is_frame(x):
        return _distinct_names([str(name) for name in x.columns]), [
            _series_cells(x.iloc[:, index]) for index in range(x.shape[1])
        ]
    array = _as_array(x, "X")
    if array.ndim < 2:
        array = array.reshape((1, -1) if flat_is_row else (-1, 1))
    if array.ndim > 2 or not array.shape[1]:
        raise InputError(
            "X has the shape {shape}.", "Give one row for each case, and at least one column.", shape=str(array.shape)
        )
    return _default_names(array.shape[1]), [_array_cells(column) for column in array.T]


def column_of(values: Any, argument: str, rows: int, conventions: Conventions) -> ColumnCells:
    """Return the cells of y or of the weights, which must have one value for each of X's `rows`."""
    if hasattr(values, "isna") and not is_frame(values):
        name, column = argument if values.name is None else str(values.name), _series_cells(values)
    else:
        array = _as_array(values, argument)
        if array.size != max(array.shape, default=0):
            raise InputError(
                "{name} has the shape {shape}.", "Give one value for each row.", name=argument, shape=str(array.shape)
            )
        name, column = argument, _array_cells(array.ravel())
    if len(column) != rows:
        raise InputError(
            "X has {rows} rows, but {name} has {count} values.",
            "Give one value for each row.",
            rows=rows,
            name=argument,
            count=len(column),
        )
    return _located(name, column, conventions, argument)


def new_columns(x: Any, features: Sequence[Input], inputs: Sequence[str]) -> list[Column]:
    """Return a model's features, read from x. `inputs` are all the columns of its training X, if those are known."""
    wanted = [feature.name for feature in features]
    inputs = list(inputs or wanted)
    if hasattr(x, "to_frame") and len(x) <= MAX_COLUMNS and has_all([str(name) for name in x.index], wanted):
        x = x.to_frame().T  # one row of a DataFrame
    names, columns = columns_of(x, flat_is_row=len(wanted) > 1)
    # A model of an array has no names to insist on.
    headed = is_frame(x) and (inputs != _default_names(len(inputs)) or has_all(names, wanted))
    if not headed:
        names = inputs if len(inputs) == len(names) else [""] * len(names)
    conventions, indices = conventions_of(columns, Options()), model_columns("X", names, wanted, headed)
    cells = [_located(name, columns[index], conventions) for name, index in zip(wanted, indices, strict=True)]
    typed = typed_inputs(cells, features)
    log_notes(cells)
    return typed


def conventions_of(columns: list[Any], options: Options) -> Conventions:
    """Return how these columns write numbers and dates, from the options and from a sample of the cells."""
    samples = [column[:: len(column) // SAMPLED_ROWS + 1] for column in columns if isinstance(column, list)]
    texts = (cell for row in zip(*samples, strict=True) for cell in row if isinstance(cell, str))
    return Conventions(options.decimal, decimal_mark(texts), options.dates)


def cells_of(headings: Headings, columns: list[Any], options: Options) -> list[ColumnCells]:
    """Return the cells of each column, with its conventions and overrides."""
    conventions, overrides = conventions_of(columns, options), column_overrides(headings, options)
    return [
        replace(_located(name, column, conventions), overrides=override)
        for name, column, override in zip(headings.names, columns, overrides, strict=True)
    ]


def _located(name: str, values: Any, conventions: Conventions, argument: str = "X") -> ColumnCells:
    """Return cells that messages name by their argument and row, such as "X, row 3"."""

    def place(positions: Sequence[int]) -> str:
        return _("{where}, row {rows:1}", where=argument, rows=[position + 1 for position in positions])

    return ColumnCells(name, values, place, conventions)


def log_notes(columns: Sequence[ColumnCells]) -> None:
    """Log each column's notes as warnings, since a Python caller has no report to show them in."""
    for cells in columns:
        for note in cells.notes:
            logging.getLogger("kcsxl").warning("%s", note)


def _distinct_names(names: list[str]) -> list[str]:
    return [f"{name} ({n + 1})" if (n := names[:index].count(name)) else name for index, name in enumerate(names)]


def _series_cells(series: Any) -> Any:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return series.to_numpy()
    return [None if gap else cell for cell, gap in zip(series.tolist(), series.isna().tolist(), strict=True)]


def _as_array(values: Any, argument: str) -> np.ndarray:
    if hasattr(values, "toarray"):
        raise InputError("{name} is a sparse matrix.", "Give {name}.toarray() instead.", name=argument)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(
            "The rows of {name} differ in length.", "Give every row the same columns.", name=argument
        ) from error
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def _array_cells(column: np.ndarray) -> Any:
    if column.dtype.kind in "fiu":
        return column
    cells = (column.astype("datetime64[us]") if column.dtype.kind == "M" else column).tolist()
    return [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]


def _default_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]

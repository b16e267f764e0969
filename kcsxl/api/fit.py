"""Fitting in memory."""

from typing import TYPE_CHECKING, Any

from kcsxl.errors import InputError
from kcsxl.learning.fit import Fit, fit_columns, fit_table
from kcsxl.options import MODEL, Options
from kcsxl.tables.arrays import column_of, columns_of, is_frame, labels_of

if TYPE_CHECKING:
    pass


def fit(X: Any, y: Any = None, *, weights: Any = None, **options: Any) -> Fit:
    """Fit a model to the rows of X and their labels or values y. Options are named as on the command line.

    Without y, X is a whole table (a DataFrame, an openpyxl worksheet or a path) and the target is one of its
    columns, or else X is an array in which to find outliers.
    """
    whole_table = is_frame(X) or hasattr(X, "iter_rows") or isinstance(X, str) or hasattr(X, "__fspath__")
    if y is None and whole_table and (weights is None or isinstance(weights, str)):
        from kcsxl.tables.sources import open_source
        from kcsxl.tables.training import read_table

        parsed = selection = Options.parse(options | {"weights": weights})
        return fit_table(read_table(open_source(X, selection.encoding), selection, parsed.task), parsed)

    parsed = selection = Options.parse(options)
    if parsed.given() != parsed.given(MODEL):
        raise InputError("target, features and the like choose from a whole table. Leave them out, or leave out y.")
    if y is None and parsed.task is None:
        raise InputError('There are no labels. Give y, or task="outliers".')
    columns = [cells.typed() for cells in columns_of(X)]
    target = None if y is None else labels_of(y)
    weighting = None if weights is None else column_of(weights, "weights").weights()
    for name, column in (("y", target), ("weights", weighting)):
        if column and len(column.values) != len(columns[0].values):
            raise InputError(f"X has {len(columns[0].values)} rows, but {name} has {len(column.values)} values.")
    return fit_columns(columns, target, parsed, weighting.values if weighting else None)

"""Fitting in memory."""

import logging
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.api.model import FittedModel
from kcsxl.errors import InputError
from kcsxl.formula.address import letters
from kcsxl.messages import _
from kcsxl.model.heads import ClassesHead
from kcsxl.options import FOR_FILES, FOR_WORKBOOKS, Options
from kcsxl.reading import arrays
from kcsxl.reading.cells.kinds import is_blank, is_ditto
from kcsxl.reading.cells.typed_columns import typed_features, typed_labels, typed_weights
from kcsxl.reading.column_lookup import Headings
from kcsxl.reading.roles.candidates import Candidates
from kcsxl.reading.roles.named_roles import named_roles
from kcsxl.reading.roles.resolver import resolve
from kcsxl.training.fit import Fit, fit_columns

log = logging.getLogger("kcsxl")


def fit(X: Any, y: Any = None, *, weights: Any = None, **options: Any) -> FittedModel:
    """Fit a model to the rows of X and their labels or values y. Options are named as on the command line.

    Without y, X is a whole table (a DataFrame, an openpyxl worksheet or a path) and the target is one of its
    columns, or else X is an array in which to find outliers. `weights` is a number for each row, or a column of X.
    """
    if isinstance(weights, str):
        options, weights = options | {"weights": weights}, None
    whole_table = arrays.is_frame(X) or hasattr(X, "iter_rows") or isinstance(X, str) or hasattr(X, "__fspath__")
    if y is not None or weights is not None or not whole_table:
        return _fit_arrays(X, y, weights, Options.parse(options, without=FOR_FILES))

    # Late: the readers of files are slow to import.
    from kcsxl.reading.sources.source import open_source
    from kcsxl.result.refresh.same_problem import read_refits
    from kcsxl.template.read_back import table_of_template

    given = Options.parse(options, without=FOR_WORKBOOKS)
    source, given = table_of_template(open_source(X, given.encoding), given)
    first, *others = (FittedModel.of(refit.fit()) for refit in read_refits(source, given, None))
    return replace(first, others=tuple(others))


def _fit_arrays(X: Any, y: Any, weights: Any, options: Options) -> FittedModel:
    if y is None and options.task is None:
        raise InputError("There is no target to learn.", 'Give y, or task="outliers".')
    names, columns = arrays.columns_of(X)
    roles = named_roles(Headings("X", names, [letters(index + 1) for index in range(len(names))]), options)
    cells = arrays.cells_of(roles.headings, columns, roles.options)
    conventions = cells[0].conventions
    features = typed_features({index: cells[index] for index in (roles.features if options.features else roles.rest)})

    labels = None if y is None else arrays.column_of(y, "y", len(columns[0]), conventions)
    weighting = None if roles.weights is None else cells[roles.weights]
    if weights is not None:
        weighting = arrays.column_of(weights, "weights", len(columns[0]), conventions)
    target = typed_labels(labels, options, ask_about_typos=False) if labels else None
    labelled = target if options.task != "outliers" else None
    schema = resolve(roles, Candidates(cells, None, features, roles.left_out), labelled)
    structure = schema.structure
    arrays.log_notes([*cells, labels] if labels else cells)
    if structure.group and not options.group:
        log.warning(_("Rows of one {name!q} are held out together.", name=structure.group.name))
    row_weights = typed_weights(weighting).values if weighting else None
    fitted = fit_columns(list(schema.features.values()), target, options, row_weights, structure)
    if labels and isinstance(head := fitted.predictor.head, ClassesHead) and isinstance(labels.values, list):
        head = replace(head, classes=_as_the_caller_has_them(fitted, labels.values))
        fitted = replace(fitted, predictor=replace(fitted.predictor, head=head))
    return replace(FittedModel.of(fitted), inputs=tuple(names))


def _as_the_caller_has_them(fitted: Fit, y: list[Any]) -> tuple[Any, ...]:
    """Return each class in the caller's commonest spelling and type, so that predictions compare equal to y."""
    classes = fitted.predictor.head.classes
    spellings = [Counter(y[row] for row in np.flatnonzero(fitted.y == index)) for index in range(len(classes))]
    commonest = [max(counts, key=counts.__getitem__) for counts in spellings]
    return tuple(
        read if is_blank(own) or is_ditto(own) or own != own else own
        for own, read in zip(commonest, classes, strict=True)
    )

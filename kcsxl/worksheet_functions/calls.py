"""The worksheet functions' work, on ranges given as lists of rows. Results line up with the input's rows."""

import hashlib
from collections import OrderedDict
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from kcsxl.columns import DAY_ZERO, Floats, Indices, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message, _
from kcsxl.model.block import TITLE, from_block, to_block
from kcsxl.model.contours import MOST_BOUNDARY_POINTS, Surface
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Answers
from kcsxl.options import Options, as_setting, names_in
from kcsxl.reading.cells.kinds import WORD, cell_type, is_blank, is_error_cell, is_number
from kcsxl.reading.column_lookup import place_of_target, rejoin_split_names
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.reading.several_targets import OF_THE_FIRST_TARGET
from kcsxl.reading.table import Table
from kcsxl.reading.worksheet_ranges import Range, new_rows, numeric_range, training_rows, without_trailing_blank_rows
from kcsxl.svm.kernels import KERNELS, kcs, make_kernel
from kcsxl.training.fit import Fit, fit_table
from kcsxl.training.leaks import leaking_columns
from kcsxl.worksheet_functions.arguments import FOR_KERNELS, parse_options

MOST_GRAM_ROWS = 2000

_FIGURES = {
    "accuracy": ("accuracy", "baseline", "balanced_accuracy", "auc"),
    "rmse": ("rmse", "baseline", "mae", "r2"),
}
_FURTHER_FIGURES = ("scheme", "by", "same_as_last", "focus", "caught", "missed", "false_alarms")
_LAST_DAY = 2_958_465  # 9999-12-31
_CACHED_FITS = 16
_SPARE_ROWS = 10_000  # more empty rows than this mean that a whole column was selected
_fits: OrderedDict[str, Fit] = OrderedDict()


def kernel(x: Range, y: Range, beta: Range | None = None, gamma: Range | None = None) -> float:
    a, b = numeric_range(x, "x")[0].ravel(), numeric_range(y, "y")[0].ravel()
    if len(a) != len(b):
        raise InputError(
            "x has {x} values and y has {y}.", "Give two points with the same columns.", x=len(a), y=len(b)
        )
    options = Options.parse({"beta": _single(beta, "beta"), "gamma": _single(gamma, "gamma")})
    return float(kcs(np.linalg.norm(a - b), 0, options.beta or 1.0, options.gamma or 1.0))


def gram(x: Range, options: Range | None = None) -> list[list[Any]]:
    """Return the kernel matrix. Header rows are left out, so that it is square, and an empty row leaves a gap."""
    points, rows = numeric_range(x, "x")
    if rows[-1] - rows[0] >= MOST_GRAM_ROWS:
        raise InputError(
            "x has {rows:,} rows, and the limit is {limit:,}.", "Select fewer.", rows=len(points), limit=MOST_GRAM_ROWS
        )
    given = parse_options(options, FOR_KERNELS)
    settled = given.resolved(given.task or "classify")
    name = settled.kernel or ""
    if name not in KERNELS or given.scale not in (None, "none"):
        raise InputError("KCS_GRAM cannot choose a kernel, and does not scale.", "Name a kernel, and leave out scale.")
    matrix = np.full((rows[-1] - rows[0] + 1,) * 2, "", object)
    chosen = make_kernel(name, KERNELS[name].defaults | settled.given(), points.shape[1])
    matrix[np.ix_(rows - rows[0], rows - rows[0])] = chosen(points, points)
    return matrix.tolist()


def lambdas(x: Range, t: Range | None, options: Range | None = None) -> list[list[Any]]:
    table, fit = _fitted(x, t, options)
    column = _aligned_with_input(fit.lambdas[fit.trained_on].tolist(), table.rows[fit.trained_on], table)
    return [[row[0] for row in column]] if len(x) == 1 else column


def intercepts(x: Range, t: Range | None, options: Range | None = None) -> Any:
    model = _fitted(x, t, options)[1].model
    return model.w0 if model.head.has_one_machine else [model.intercepts.tolist()]


def model_block(x: Range, t: Range | None, options: Range | None = None) -> list[list[Any]]:
    """Return the cells of a fitted model, for KCS_FIT. The models of several targets stand one below another."""
    given = parse_options(options)
    fits = [_fit_of(x, labels, own)[1] for labels, own in _each_target(t, given)]
    rows = [row for fit in fits for row in to_block(fit.model).cells()]
    width = max(map(len, rows))
    return [["" if cell is None else cell for cell in row] + [""] * (width - len(row)) for row in rows]


def validation(x: Range, t: Range | None, options: Range | None = None) -> list[list[Any]]:
    table, fit = _fitted(x, t, options)
    if fit.validation is None:
        remedy = Message("Give labels, {rows} or more rows, and {--folds} other than 0.", rows=FEWEST_ROWS)
        raise InputError("The model cannot be validated.", remedy)
    held = fit.validation.held_out
    figures = fit.validation.figures()
    lines = [[name, figures[name]] for name in (*_FIGURES[held.main_name], "rows", "unanswered")]
    if gaps := sum(table.gaps(fit.trained_on).values()):
        lines.append(["missing values", gaps])
    lines += [[name, as_setting(value)] for name, value in fit.used.given().items()]
    lines += [[name, figures[name]] for name in _FURTHER_FIGURES if figures.get(name) is not None]
    lines += [["giveaway", name] for name in leaking_columns(fit.data)]
    if held.no_better:
        lines.append(["note", _("The model is no better than its baseline.")])
    if held.few:
        lines.append(["note", _("Too few rows for these figures to mean much.")])
    return lines


def decisions(model: Range, new_x: Range, target: Range | None = None) -> list[list[Any]]:
    fitted, table = _model_and_rows(model, new_x, target)
    answers = fitted.answer(table.features)
    if not fitted.head.classes:
        return _aligned_with_input(fitted.verdicts(answers), table.rows, table)
    values = answers.f.tolist()
    for row, reason in answers.obstacles.items():
        values[row] = [reason] + [""] * (len(values[row]) - 1)
    return _aligned_with_input(values, table.rows, table)


def predictions(model: Range, new_x: Range, target: Range | None = None) -> list[list[Any]]:
    fitted, table = _model_and_rows(model, new_x, target)
    return _aligned_with_input(_dated(fitted, fitted.verdicts(fitted.answer(table.features))), table.rows, table)


def probabilities(model: Range, new_x: Range, target: Range | None = None) -> list[list[Any]]:
    fitted, table = _model_and_rows(model, new_x, target)
    answers = fitted.answer(table.features)
    return _where_answered(fitted.head.reported_probability(answers)[:, None], answers, table)


def ranges(model: Range, new_x: Range, target: Range | None = None) -> list[list[Any]]:
    fitted, table = _model_and_rows(model, new_x, target)
    answers = fitted.answer(table.features)
    return _where_answered(fitted.head.ranges(answers), answers, table)


def cautions(model: Range, new_x: Range, target: Range | None = None) -> list[list[Any]]:
    fitted, table = _model_and_rows(model, new_x, target)
    if not np.isfinite(fitted.encoding.limits).any() and any(column.kind != "category" for column in table.features):
        raise InputError("This model does not record the range of its training data.", "Fit it with outside=refuse.")
    found = fitted.encoding.cautions(fitted.encoding.stored(table.features))
    return _aligned_with_input(["; ".join(map(str, lines)) for lines in found], table.rows, table)


def boundary(model: Range) -> list[list[Any]]:
    fitted = _model(model)
    features = fitted.encoding.features
    if not fitted.encoding.numeric or len(features) > (2 if fitted.head.classes else 1):
        raise InputError("A boundary needs classes and one or two numeric columns.", "Use KCS_F for this model.")
    axes = [np.linspace(*feature.extent, 141) for feature in features]
    if len(features) == 1:
        answers = fitted.answer_stored(axes[0][:, None])
        curve = answers.f.max(axis=1)
        points: Floats = np.column_stack([axes[0], curve])
    else:
        points = Surface.of(fitted, *axes).contour(fitted.head.boundary)
    if not len(points):
        raise InputError(
            "The model predicts the same class everywhere near the data.", "Fit it with a larger C or beta."
        )
    if len(points) > MOST_BOUNDARY_POINTS:
        points = points[~np.isnan(points[:, 0])]
        points = points[np.linspace(0, len(points) - 1, MOST_BOUNDARY_POINTS).astype(int)]
    return np.where(np.isnan(points), "", points.astype(object)).tolist()


def _each_target(t: Range | None, given: Options) -> list[tuple[Range | None, Options]]:
    """Return the labels and the options of each column of t, or of those that the option `target` names."""
    asked = replace(given, target=None)
    if not t or len(t) < 2 or (len(t[0]) < 2 and not given.target):
        return [(t, asked)]
    names = [label_text(cell) for cell in t[0] if cell_type(cell) == WORD]
    if len(set(names)) < len(t[0]):
        raise InputError(
            "t has {count} columns.", "Select the targets with their headers, or select only one.", count=len(t[0])
        )
    wanted = rejoin_split_names(names, names_in(given.target)) if given.target else names
    places = [place_of_target(names, name) for name in wanted]
    return [
        ([[row[place]] for row in t], asked if place == places[0] else asked.without(OF_THE_FIRST_TARGET))
        for place in places
    ]


def _fitted(x: Range, t: Range | None, options: Range | None) -> tuple[Table, Fit]:
    """Return the table and the fit of the first target."""
    return _fit_of(x, *_each_target(t, parse_options(options))[0])


def _fit_of(x: Range, t: Range | None, given: Options) -> tuple[Table, Fit]:
    """Return the table and its fit. Cells that need the same fit share it. The key is the content itself."""
    table = training_rows(x, None if given.task == "outliers" else t or [[None]], given)
    columns = [(c.as_input, c.levels, c.unit, hashlib.sha256(c.values.tobytes()).digest()) for c in table.typed_columns]
    key = repr((given, columns, table.structure.summary))
    if key not in _fits:
        _fits[key] = fit_table(table, given)
        if len(_fits) > _CACHED_FITS:
            _fits.popitem(last=False)
    _fits.move_to_end(key)
    return table, _fits[key]


def _model(cells: Range, target: Range | None = None) -> FrozenModel:
    """Return the first model in some cells, or that of a target.

    An array formula fills its spare cells with #N/A, which are left out.
    """
    rows = [row for row in without_trailing_blank_rows(cells) if not is_error_cell(row[0])]
    width = next((index for index, cell in enumerate(rows[0]) if is_error_cell(cell)), None) if rows else None
    starts = [at for at, row in enumerate(rows) if row[0] == TITLE] or [0]
    blocks = [
        [row[:width] for row in rows[start:stop]] for start, stop in zip(starts, [*starts[1:], None], strict=True)
    ]
    if is_blank(wanted := _single(target, "target")):
        return from_block(blocks[0], _("The first argument"))
    models = [from_block(block, _("The first argument")) for block in blocks]
    return models[place_of_target([model.target for model in models], label_text(wanted))]


def _model_and_rows(model: Range, new_x: Range, target: Range | None) -> tuple[FrozenModel, Table]:
    fitted = _model(model, target)
    return fitted, new_rows(new_x, fitted.encoding.inputs)


def _dated(fitted: FrozenModel, values: list[Any]) -> list[Any]:
    """Return the values as dates if the labels were. Excel makes them serials of the workbook's own calendar."""
    if not fitted.dated:
        return values
    return [DAY_ZERO + timedelta(days=day) if is_number(day) and 0 <= day < _LAST_DAY else day for day in values]


def _where_answered(values: Floats, answers: Answers, table: Table) -> list[list[Any]]:
    return _aligned_with_input(
        np.where(answers.answered[:, None], values.astype(object), "").tolist(), table.rows, table
    )


def _aligned_with_input(values: list[Any], rows: Indices, table: Table) -> list[list[Any]]:
    """Return one row for each of the input's, except that the empty end of a whole column is left off."""
    lines = [value if isinstance(value, list) else [value] for value in values]
    height, last = table.region.grid.given_rows, int(table.region.grid.rows[-1])
    result = [[""] * (len(lines[0]) if lines else 1)] * (height if height - last <= _SPARE_ROWS else last)
    for row, line in zip(rows.tolist(), lines, strict=True):
        result[row - 1] = line
    return result


def _single(cells: Range | None, name: str) -> Any:
    values = [cell for row in cells or () for cell in row]
    if len(values) > 1:
        raise InputError("{name} is {count} cells.", "Give one number.", name=name, count=len(values))
    return values[0] if values else None

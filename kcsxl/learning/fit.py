"""The whole of learning: choose, train, validate, and say what went wrong in the user's terms."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Mask, label_text
from kcsxl.errors import InputError, NoSolutionError
from kcsxl.learning import insight, labels
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.metrics import Scored, judge
from kcsxl.learning.space import Space
from kcsxl.learning.tasks import Encoded, Trained, train, weights_of
from kcsxl.learning.trials import Choice
from kcsxl.learning.validation import Plan, Validation, has_enough_rows
from kcsxl.messages import quoted
from kcsxl.model.fitted import OUTLIER_CLASSES, Model
from kcsxl.options import MODEL, Options
from kcsxl.solver import EXACT_ROWS, UnsolvedError

if TYPE_CHECKING:
    from kcsxl.tables.table import Table

COMPILED_ABOVE = 250
"""A search on more rows than this uses the compiled loops."""

log = logging.getLogger("kcsxl")


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Model):
    """A model, with what is known about how it was fitted. Arrays have an entry for each row given."""

    lambdas: Floats = field(repr=False)
    given: Options = field(repr=False)
    used: Options = field(repr=False)
    """The options with nothing left to choose. Given again, they fit the same model."""
    trained_on: Mask = field(repr=False)
    y: Floats = field(repr=False)
    """The index of each row's class, or its value. NaN where the row was not trained on."""
    bounds: Floats = field(repr=False)
    """The upper limit of each λ: C times the row's weight."""
    gap: float
    engine: str = field(repr=False)
    validation: Validation | None = field(repr=False)
    comparison: list[Choice] = field(repr=False)
    """The best parameters for each kernel tried, the winner first. Empty if nothing was searched for."""
    data: Dataset = field(repr=False)

    @cached_property
    def giveaways(self) -> list[str]:
        return insight.giveaways(self.data)

    @property
    def support_count(self) -> int:
        return int(np.count_nonzero(self.lambdas))

    @property
    def bounded_count(self) -> int:
        return int(np.count_nonzero(self.trained_on & (np.abs(self.lambdas) >= self.bounds * (1 - 1e-12))))

    @property
    def class_counts(self) -> dict[str, int]:
        if self.task != "classify":
            return {}
        counts = np.bincount(self.y[self.trained_on].astype(np.intp)).tolist()
        return dict(zip(map(label_text, self.classes), counts, strict=True))


def fit_table(table: "Table", options: Options, validate: bool = True) -> Fit:
    weights, rows = table.weights.values if table.weights else None, table.rows
    return fit_columns(table.features, table.target, options, weights, lambda index: str(rows[index]), validate)


def fit_columns(
    columns: Sequence[Column],
    target: Column | None,
    options: Options,
    weights: Floats | None = None,
    name_row: Callable[[int], str] = lambda index: str(index + 1),
    validate: bool = True,
) -> Fit:
    """Rows with no label, no values or weight 0 are not trained on. `name_row` names a row in messages.

    Without `validate` the same parameters are chosen, but the choice is not judged.
    """
    task = options.task or (labels.infer_task(target) if target else "outliers")
    given = Options(**options.given(MODEL))
    options = given.resolved(task)
    weights = np.ones(len(columns[0].values)) if weights is None else weights
    used = (weights > 0) & ~np.logical_and.reduce([np.isnan(column.values) for column in columns])
    if task != "outliers":
        if target is None:
            raise InputError(f"The task {task} needs a target: give the labels or values to learn.")
        used &= ~np.isnan(target.values)
    if used.sum() < 2:
        raise InputError(f"Learning needs two or more rows with a label, but there are {used.sum()}. Add rows.")

    classes, y = _targets(task, target.take(used) if target else None, int(used.sum()), options)
    name = target.name if target and task != "outliers" else ""
    data, position = Dataset.merge(task, name, classes, [column.take(used) for column in columns], y, weights[used])
    if options.C == math.inf and task == "classify":
        _refuse_contradictions(data, position, lambda index: name_row(int(np.flatnonzero(used)[index])))

    try:
        trained, final, validation, comparison = _learn(data, options, validate)
    except UnsolvedError as error:
        raise NoSolutionError(_explain(error.args[0], options)) from None

    def per_row(values: Floats, elsewhere: float = 0.0) -> Floats:
        """Spread a merged row's value over its source rows."""
        out = np.full(len(used), elsewhere)
        out[used] = values
        return out

    c = trained.solutions.c
    merged = np.bincount(trained.batch.rows, c if task == "regress" else np.abs(c), len(data))
    shares = weights[used] / data.weights[position]
    model = replace(
        trained.certified(), slopes=validation.slopes if validation else (), lambdas=per_row(merged[position] * shares)
    )
    return Fit(
        **{part.name: getattr(model, part.name) for part in fields(Model)},
        given=given,
        used=final,
        trained_on=used,
        y=per_row(y, math.nan),
        bounds=per_row((final.C or 1.0) * weights_of(data, final)[position] * shares),
        gap=float(trained.solutions.gap.max()),
        engine=trained.solutions.engine,
        validation=validation,
        comparison=comparison,
        data=data,
    )


def score_table(model: Model, columns: Sequence[Column], target: Column, where: str) -> Scored:
    """Judge a model on a table that it was not fitted to. Rows with no label are left out."""
    labelled = ~np.isnan(target.values)
    if not labelled.any():
        raise InputError(f"{where} has no labels in {quoted(target.name)}, so it cannot judge the model.")
    y = target.values[labelled]
    if model.task == "classify":
        distinct, index = np.unique(y, return_inverse=True)
        found = [target.levels[int(code)] if target.levels else code for code in distinct.tolist()]
        y = np.array([labels.find_class(model.classes, label, where) for label in found], float)[index]
    answers = model.answer([column.take(labelled) for column in columns])
    return judge(y, answers.scores, answers.answered, np.ones(len(y), np.intp), model.classes)


def _targets(task: str, target: Column | None, rows: int, options: Options) -> tuple[tuple, Floats]:
    if task == "outliers" or target is None:
        return OUTLIER_CLASSES, np.zeros(rows)
    if task == "classify":
        return labels.classes_of(target, options.positive)
    if target.kind == "category":
        raise InputError(f"Regression needs numbers, but {quoted(target.name)} holds text. Use --task classify.")
    return (), target.values


def _learn(data: Dataset, options: Options, validate: bool) -> tuple[Trained, Options, Validation | None, list[Choice]]:
    rows, enough = Encoded(data, options.scale or ""), has_enough_rows(data, options)
    if options.kernel == "auto" and not enough:
        raise InputError(
            "--kernel auto compares kernels by cross-validation, which cannot be done here. Name a kernel."
        )
    space = None if options.kernel == "auto" else Space.around(options, rows)
    searching = enough and (space is None or bool(space.axes))
    plan = Plan(data, options, len(data) > (COMPILED_ABOVE if searching else EXACT_ROWS)) if enough else None
    comparison = plan.choose() if plan and searching else []
    final = space.centre if space and not comparison else comparison[0].options

    log.info(f"Fitting {data.counts.sum():,} rows")
    trained = train(rows, final, compiled=len(data) > EXACT_ROWS)
    return trained, final, plan.validate(final, searching) if plan and validate else None, comparison


def _refuse_contradictions(data: Dataset, position: Indices, name_row: Callable[[int], str]) -> None:
    for clash in np.flatnonzero(np.diff(data.groups) == 0)[:1]:
        first, second = sorted(int(np.argmax(position == row)) for row in (clash, clash + 1))
        raise NoSolutionError(
            f"Rows {name_row(first)} and {name_row(second)} are the same point with different labels, so no hard "
            "margin exists. Correct one of them, or give a finite C, such as -C 10."
        )


def _explain(cause: str, options: Options) -> str:
    scale = " or --scale standard" if options.scale == "none" else ""
    if cause == "indefinite":
        larger = "a larger gamma or beta, the wendland kernel" if options.kernel == "kcs" else "coef0 of 0 or more"
        return (
            f"The dual has no maximum, because the kernel matrix is indefinite. Use {larger}, or a smaller, finite C."
        )
    if options.C == math.inf and options.task == "regress":
        return "No curve of this kernel passes within epsilon of every row. Give a finite C, or a larger epsilon."
    if options.C == math.inf:
        doubt = "" if cause == "unbounded" else " that float64 can resolve"
        return (
            f"No hard margin exists{doubt}: the classes are not separable with this kernel. "
            f"Give a finite C, such as -C 10, or use another kernel{scale}."
        )
    if cause == "stalled":
        return f"The solver did not converge within its limit of work. Use a smaller C, a larger --tol{scale}."
    return f"The kernel values are too large for float64 to give a reliable f. Use a smaller C{scale}."

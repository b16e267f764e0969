"""The whole of learning: choose, train, validate, and say what went wrong in the user's terms."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Column, Floats, Label, Mask, label_text
from kcsxl.errors import InputError, NoSolutionError
from kcsxl.kernels import KERNELS
from kcsxl.learning import insight, labels
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.metrics import Scored, judge
from kcsxl.learning.parameters import Parameters
from kcsxl.learning.search import Search
from kcsxl.learning.space import Space
from kcsxl.learning.splitting import splitter_for
from kcsxl.learning.tasks import Encoded, train, weights_of
from kcsxl.learning.trials import Choice
from kcsxl.learning.validation import Validation, cross_validate
from kcsxl.messages import Message, _
from kcsxl.model.fitted import OUTLIER_CLASSES, Model
from kcsxl.options import AUTO, MODEL, Options
from kcsxl.solver.programme import Cause, UnsolvedError
from kcsxl.solver.solve import EXACT_ROWS, is_concave

if TYPE_CHECKING:
    from kcsxl.tables.table import Table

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
    given = replace(Options(**options.given(MODEL)), textbook=options.textbook or None)
    options = given.resolved(task)
    weights = np.ones(len(columns[0].values)) if weights is None else weights
    source = _source_rows(columns, None if task == "outliers" else target, weights, task, options.positive)
    data, position = source.merged()
    if options.C == math.inf and task == "classify":
        _refuse_contradictions(data, name_row)

    rows, splitter = Encoded(data, options.given()["scale"]), splitter_for(data, options.folds)
    space = None if options.kernel == AUTO else Space(options.given()["kernel"], options, rows)
    search = Search(rows, splitter, options) if splitter and (space is None or space.axes) else None
    if search:
        comparison = search.compare(search.splitter.folds)
        final = comparison[0].parameters
    elif space:
        comparison, final = [], space.centre
    else:
        raise InputError(
            "{--kernel:auto} needs cross-validation, which cannot be done here.", "Name a kernel.", option="kernel"
        )

    log.info(_("Fitting {rows:,} rows", rows=len(source)))
    try:
        exact = len(data) <= EXACT_ROWS  # a small table is solved to rounding error, unless a tol was given
        model, batch, solution = train(rows, replace(final, tol=0.0) if exact and not given.tol else final, not exact)
        validation = cross_validate(data, splitter, final, search, options.tol) if splitter and validate else None
    except UnsolvedError as error:
        raise _explained(error.cause, task, final) from None

    def per_row(values: Floats, elsewhere: float = 0.0) -> Floats:
        out = np.full(len(weights), elsewhere)
        out[source.sources] = values
        return out

    # A merged row's λ and bound are shared among its source rows by their weights.
    shares = source.weights / data.weights[position]
    merged = np.bincount(batch.rows, solution.c if task == "regress" else np.abs(solution.c), len(data))
    model = replace(model, slopes=validation.slopes if validation else (), lambdas=per_row(merged[position] * shares))
    model = replace(model, status="optimal") if is_concave(batch) else model
    return Fit(
        **{part.name: getattr(model, part.name) for part in fields(Model)},
        given=given,
        used=final.as_options(options),
        trained_on=per_row(source.weights) > 0,
        y=per_row(source.y, math.nan),
        bounds=per_row(final.numbers.get("C", 1.0) * weights_of(data, final)[position] * shares),
        gap=solution.gap,
        engine=solution.engine,
        validation=validation,
        comparison=comparison,
        data=data,
    )


def score_table(model: Model, columns: Sequence[Column], target: Column, where: str) -> Scored:
    """Judge a model on a table that it was not fitted to. Rows with no label are left out."""
    labelled = ~np.isnan(target.values)
    if not labelled.any():
        raise InputError(
            "{where} has no labels in {name!q}, so it cannot judge the model.", where=where, name=target.name
        )
    y = target.values[labelled]
    if model.task == "classify":
        found, index = labels.distinct_labels(target.take(labelled))
        y = np.array([labels.find_class(model.classes, label, table=where) for label in found], float)[index]
    answers = model.answer([column.take(labelled) for column in columns])
    return judge(y, answers.scores, answers.answered, np.ones(len(y), np.intp), model.classes)


def _source_rows(
    columns: Sequence[Column], target: Column | None, weights: Floats, task: str, positive: Label | None
) -> Dataset:
    if target is None and task != "outliers":
        raise InputError("The task {task} needs a target.", "Give the labels or values to learn.", task=task)
    y = target.values if target else np.zeros(len(weights))
    blank = np.logical_and.reduce([np.isnan(column.values) for column in columns])
    rows = np.flatnonzero((weights > 0) & ~blank & ~np.isnan(y))
    if len(rows) < 2:
        raise InputError("Learning needs two or more rows with a label, but has {rows}.", "Add rows.", rows=len(rows))
    classes: tuple[Label, ...] = OUTLIER_CLASSES if task == "outliers" else ()
    y, name = y[rows], target.name if target else ""
    if target and task == "classify":
        classes, y = labels.classes_of(target.take(rows), positive)
    elif target and target.kind == "category":
        raise InputError("Regression needs numbers, but {name!q} holds text.", "Use {--task:classify}.", name=name)
    taken = tuple(column.take(rows) for column in columns)
    return Dataset(task, name, classes, taken, y, weights[rows], counts=np.ones_like(rows), groups=rows, sources=rows)


def _refuse_contradictions(data: Dataset, name_row: Callable[[int], str]) -> None:
    clashes = np.flatnonzero(np.diff(data.groups) == 0)
    if clashes.size:
        raise NoSolutionError(
            "Rows {rows} are the same point with different labels, so no hard margin exists.",
            "Correct one of them.",
            "Or give a finite C, such as {--C:10}.",
            rows=[name_row(row) for row in sorted(data.sources[clashes[0] : clashes[0] + 2].tolist())],
        )


def _explained(cause: Cause, task: str, parameters: Parameters) -> NoSolutionError:
    scaling = [Message("Or use {--scale:standard}.")] if parameters.scale == "none" else []
    hard, smaller = parameters.numbers.get("C") == math.inf, Message("Use a smaller {--C}.")
    if cause is Cause.INDEFINITE:
        remedies = *KERNELS[parameters.kernel].if_indefinite, Message("Or use a smaller, finite {--C}.")
        return NoSolutionError("The dual has no maximum, because the kernel matrix is indefinite.", *remedies)
    if hard and task == "regress":
        remedies = Message("Give a finite {--C}."), Message("Or give a larger {--epsilon}.")
        return NoSolutionError("No curve of this kernel passes within epsilon of every row.", *remedies)
    if hard:
        remedies = Message("Give a finite C, such as {--C:10}."), Message("Or use another kernel."), *scaling
        if cause is Cause.UNBOUNDED:
            return NoSolutionError("No hard margin exists: the classes are not separable with this kernel.", *remedies)
        return NoSolutionError("No hard margin exists that float64 can resolve with this kernel.", *remedies)
    if cause is Cause.STALLED:
        remedies = smaller, Message("Or use a larger {--tol}."), *scaling
        return NoSolutionError("The solver did not converge within its limit of work.", *remedies)
    if cause is Cause.WRONG:
        return NoSolutionError("The solver's result failed its verification.", smaller, *scaling)
    return NoSolutionError("The kernel values are too large for float64 to give a reliable f.", smaller, *scaling)

"""The whole of learning: choose, train, validate, and say what went wrong in the user's terms."""

import logging
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Label, Mask, label_text
from kcsxl.errors import InputError, KcsxlError, NoSolutionError
from kcsxl.messages import Message, _
from kcsxl.model.decision import Decision
from kcsxl.model.frozen import OUTLIER_CLASSES, Model
from kcsxl.model.reasons import typical_rows
from kcsxl.options import AUTO, DECISIONS, MODEL, NONE, Options
from kcsxl.reading.roles.group_and_time import RowStructure
from kcsxl.svm.cores import one_blas_thread
from kcsxl.svm.kernels import KERNELS
from kcsxl.svm.programme import Cause, UnsolvedError
from kcsxl.svm.solve import EXACT_ROWS, is_concave
from kcsxl.training import labels
from kcsxl.training.dataset import Dataset
from kcsxl.training.density import train_density
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.leaks import leaking_columns
from kcsxl.training.metrics import Metrics, judge
from kcsxl.training.parameters import Parameters, forms_for, open_numbers, time_is_open
from kcsxl.training.search.hill_climbing import Search
from kcsxl.training.search.space import Space
from kcsxl.training.search.trials import Candidate
from kcsxl.training.splitting import FEWEST_ROWS, Splitter, columns_with_new_categories, splitter_for
from kcsxl.training.tasks import train, weights_of
from kcsxl.training.validation import Validation, cross_validate

if TYPE_CHECKING:
    from kcsxl.reading.table import Table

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
    weights: Floats = field(repr=False)
    costs: Floats = field(repr=False)
    """C times each row's weight and its class's."""
    merged: Indices = field(repr=False)
    """The row of `data` that each became."""
    gap: float
    engine: str = field(repr=False)
    validation: Validation | None = field(repr=False)
    comparison: list[Candidate] = field(repr=False)
    """The best parameters for each form tried, the winner first. Empty if nothing was searched for."""
    data: Dataset = field(repr=False)

    @cached_property
    def leaking_columns(self) -> list[str]:
        return leaking_columns(self.data)

    @cached_property
    def without_leaks(self) -> Metrics | None:
        """The held-out figures of a fit on the other columns."""
        others = tuple(column for column in self.data.columns if column.name not in self.leaking_columns)
        if not (self.leaking_columns and self.validation and others):
            return None
        data, splitter = replace(self.data, columns=others), self.validation.splitter
        options = self.given.resolved(self.task)
        with suppress(KcsxlError, UnsolvedError):  # numbers that were given may not suit the other columns
            rows, final, search, _comparison = _choose(data, splitter, options)
            return cross_validate(rows, splitter, final, search, options, self.decision.focus).held_out
        return None

    @property
    def by_kernel(self) -> list[Candidate]:
        """The best of the `comparison` for each kernel."""
        best = {choice.parameters.form.kernel: choice for choice in reversed(self.comparison)}
        return [choice for choice in self.comparison if choice is best[choice.parameters.form.kernel]]

    @property
    def bounds(self) -> Floats:
        """The upper limit of each λ."""
        return np.full(len(self.costs), math.inf) if self.used.loss == "squared" else self.costs

    @property
    def ridge(self) -> Floats:
        """What is added to the diagonal of K, for each row that was trained on."""
        costs = self.costs[self.trained_on]
        return 1 / costs if self.used.loss == "squared" else np.zeros(len(costs))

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


class _Solved(NamedTuple):
    model: Model
    lambdas: Floats
    gap: float
    engine: str


def fit_table(table: "Table", options: Options) -> Fit:
    weights, rows = table.weights.values if table.weights else None, table.rows
    return fit_columns(table.features, table.target, options, weights, table.structure, lambda index: str(rows[index]))


@one_blas_thread()
def fit_columns(
    columns: Sequence[Column],
    target: Column | None,
    options: Options,
    weights: Floats | None = None,
    structure: RowStructure = RowStructure(),  # noqa: B008
    name_row: Callable[[int], str] = lambda index: str(index + 1),
) -> Fit:
    """Rows with no label, no values or weight 0 are not trained on. `name_row` names a row in messages."""
    task = options.task or (labels.infer_task(target) if target else "outliers")
    given = replace(Options(**options.given(MODEL, DECISIONS)), textbook=options.textbook or None, score_sheet=None)
    options = given.resolved(task)
    weights = np.ones(len(columns[0].values)) if weights is None else weights
    source = _source_rows(columns, None if task == "outliers" else target, weights, task, options.positive)
    source, options = _with_structure(source, structure, options)
    data, position = source.merged()
    if options.C == math.inf and task == "classify":
        _refuse_contradictions(data, name_row)

    splitter, focus = splitter_for(data, options.folds), _focus(data, options)
    if splitter:
        data = replace(data, expects_new=columns_with_new_categories(data, splitter))
    elif options.catch or options.cutoff:
        remedy = Message("Give {rows} or more rows, and {--folds} other than 0.", rows=FEWEST_ROWS)
        raise InputError("{option} needs held-out rows.", remedy, option="catch" if options.catch else "cutoff")
    rows, final, search, comparison = _choose(data, splitter, options)
    log.info(_("Fitting {rows:,} rows", rows=len(source)))
    try:
        solved = _solve(rows, final, exactly=not given.tol, compiled=bool(search and search.compiled))
        validation = cross_validate(rows, splitter, final, search, options, focus) if splitter else None
    except UnsolvedError as error:
        raise _explained(error.cause, task, final) from None

    def per_row(values: Floats, elsewhere: float = 0.0) -> Floats:
        out = np.full(len(weights), elsewhere)
        out[source.sources] = values
        return out

    # A merged row's λ and cost are shared among its source rows by their weights.
    shares = source.weights / data.weights[position]
    decision, intervals = (
        (validation.held_out.decision, validation.intervals) if validation else (Decision(focus=focus), None)
    )
    typical = typical_rows(rows.encoding, rows.stored, data.weights)
    lambdas = per_row(solved.lambdas[position] * shares)
    dated = task != "outliers" and target is not None and target.kind == "date"
    model = replace(solved.model, decision=decision, intervals=intervals, typical=typical, lambdas=lambdas, dated=dated)
    return Fit(
        **{part.name: getattr(model, part.name) for part in fields(Model)},
        given=given,
        used=replace(final.as_options(options, bool(data.time)), catch=None, cutoff=decision.cutoff),
        trained_on=per_row(source.weights) > 0,
        y=per_row(source.y, math.nan),
        weights=weights,
        costs=per_row(final.numbers.get("C", 1.0) * weights_of(data, final)[position] * shares),
        merged=per_row(position.astype(float), -1).astype(np.intp),
        gap=solved.gap,
        engine=solved.engine,
        validation=validation,
        comparison=comparison,
        data=data,
    )


def score_table(model: Model, table: "Table", where: str) -> Metrics:
    """Judge a model on a table that it was not fitted to. Rows with no label are left out."""
    target = table.target
    assert target
    weights = table.weights.values if table.weights else np.ones(len(target.values))
    labelled = ~np.isnan(target.values) & (weights > 0)
    if not labelled.any():
        raise InputError(
            "{where} has no labels in {name!q}, so it cannot judge the model.", where=where, name=target.name
        )
    y = target.values[labelled]
    if model.task == "classify":
        found, index = labels.distinct_labels(target.take(labelled))
        y = np.array([labels.find_class(model.classes, label, table=where) for label in found], float)[index]
    answers, counts = model.answer([column.take(labelled) for column in table.features]), np.ones(len(y), np.intp)
    return judge(y, answers.scores, answers.answered, weights[labelled], counts, model.classes, model.decision)


def _choose(
    data: Dataset, splitter: Splitter | None, options: Options
) -> tuple[EncodedRows, Parameters, Search | None, list[Candidate]]:
    forms = forms_for(options, data, searching=splitter is not None)
    if splitter and (len(forms) > 1 or open_numbers(forms[0].kernel, options) or time_is_open(options, data)):
        search = Search(data, splitter, options)
        comparison = search.compare(forms)
        final = comparison[0].parameters
        return search.samples[-1].encoded(final.form), final, search, comparison
    if options.kernel == AUTO:
        raise InputError(
            "{--kernel:auto} needs cross-validation, which cannot be done here.", "Name a kernel.", option="kernel"
        )
    rows = EncodedRows(data, forms[0])
    return rows, Space(rows, options).centre, None, []


def _solve(rows: EncodedRows, final: Parameters, exactly: bool, compiled: bool) -> _Solved:
    """A small table is solved to rounding error, if that is wanted. `compiled` says that those loops are loaded."""
    if final.form.outliers_by == "density":
        return _Solved(*train_density(rows, final), 0.0, "none")
    small, start = len(rows.data) <= EXACT_ROWS, None
    if small and compiled and final.form.loss == "squared":  # it has one peak, so a head start changes nothing
        start = train(rows, replace(final, tol=1e-7), compiled)[2].c
    model, batch, solution = train(rows, replace(final, tol=0.0) if small and exactly else final, not small, start)
    lambdas = np.bincount(batch.rows, solution.c if model.task == "regress" else np.abs(solution.c), len(rows.data))
    model = replace(model, status="optimal") if is_concave(batch) else model
    return _Solved(model, lambdas.astype(float), solution.gap, solution.engine)


def _focus(data: Dataset, options: Options) -> int:
    """The rarest class, or the later of equals, which of two is the positive one."""
    if data.task != "classify":
        return 0
    if options.focus is not None:
        return labels.find_class(data.classes, options.focus, "focus")
    return len(data.classes) - 1 - int(data.class_totals[::-1].argmin())


def _with_structure(source: Dataset, structure: RowStructure, options: Options) -> tuple[Dataset, Options]:
    """A time that is no feature only orders the rows. A row with no group is one of its own."""
    if group := structure.group:
        codes = group.values[source.sources]
        groups = np.where(np.isnan(codes), -1 - np.arange(len(codes)), codes).astype(np.intp)
        source = replace(source, group=group.name, groups=groups)
    if time := structure.time:
        if all(column.name != time.name for column in source.columns):
            source = replace(source, columns=(*source.columns, time.take(source.sources)))
            options = replace(options, time_as=(NONE,))
        if time.kind != "date" and {"month", "weekday"} & set(options.time_as or ()):
            raise InputError(
                "{name!q} holds no dates, so it has no seasons.",
                "Give {--time-as:trend}.",
                option="time_as",
                name=time.name,
            )
        source = replace(source, time=time.name)
    return source, options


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
    return Dataset(task, name, classes, taken, y, weights[rows], np.ones_like(rows), rows, np.zeros_like(rows), rows)


def _refuse_contradictions(data: Dataset, name_row: Callable[[int], str]) -> None:
    clashes = np.flatnonzero((np.diff(data.points) == 0) & (np.diff(data.y) != 0))
    if clashes.size:
        raise NoSolutionError(
            "Rows {rows} are the same point with different labels, so no hard margin exists.",
            "Correct one of them.",
            "Or give a finite C, such as {--C:10}.",
            rows=[name_row(row) for row in sorted(data.sources[clashes[0] : clashes[0] + 2].tolist())],
        )


def _explained(cause: Cause, task: str, parameters: Parameters) -> NoSolutionError:
    scaling = [Message("Or use {--scale:standard}.")] if parameters.form.scale == "none" else []
    hard, smaller = parameters.numbers.get("C") == math.inf, Message("Use a smaller {--C}.")
    if cause is Cause.INDEFINITE:
        remedies = *KERNELS[parameters.form.kernel].if_indefinite, Message("Or use a smaller, finite {--C}.")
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

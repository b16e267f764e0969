"""The first phase of a fit: from typed columns to the rows to train on, and the options that apply to them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Column, Floats, Indices
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.options import DECISIONS, MODEL, NONE, Options
from kcsxl.reading.roles.copies import are_copies
from kcsxl.reading.roles.schema import RowStructure
from kcsxl.reading.roles.task_choice import apparent_task
from kcsxl.settings import Origin, Settings
from kcsxl.training.dataset import Dataset
from kcsxl.training.tasks import TASKS, OutlierDetection, SupervisedTask, Task


@dataclass(frozen=True, eq=False)
class Problem:
    """What is to be learned."""

    data: Dataset
    """The rows to train on, sorted and merged."""
    settings: Settings
    """The settings that are settled before any training."""
    dated: bool
    """Whether the target holds dates."""
    weights: Floats
    """The weight of each row that was given."""
    unmerged: Dataset
    """The given rows that are trained on, in their own order."""
    merged_into: Indices
    """The row of `data` that each of those became."""

    @property
    def options(self) -> Options:
        return self.settings.values

    def for_each_given_row(self, values: Floats, otherwise: float = 0.0) -> Floats:
        """Return a value for each row that was given, from one for each of the `unmerged` rows."""
        spread_out = np.full(len(self.weights), otherwise)
        spread_out[self.unmerged.sources] = values
        return spread_out

    def shared_out(self, amounts: Floats) -> Floats:
        """Return an amount for each row that was given. A merged row's is shared among its rows by their weights."""
        shares = self.unmerged.weights / self.data.weights[self.merged_into]
        return self.for_each_given_row(amounts[self.merged_into] * shares)


def prepare(
    columns: Sequence[Column],
    target: Column | None,
    asked: Options,
    weights: Floats | None,
    structure: RowStructure,
    row_numbers: Indices | None,
    kept: Collection[str],
) -> Problem:
    """Return the problem. Rows with no label, no values or weight 0 are not trained on.

    The options that are named in `kept` come from the last fit, and not from the user.
    """
    task = TASKS[asked.task or structure.task or (apparent_task(target) if target else OutlierDetection.name)]
    given = replace(Options(**asked.given(MODEL, DECISIONS)), textbook=asked.textbook or None, score_sheet=None)
    # Whoever asks for the textbook method has chosen all that it implies.
    settings = Settings.of(given.resolved(task.name).given(), Origin.USER if given.textbook else Origin.DEFAULT)
    settings |= Settings.of({"task": task.name}, Origin.DETECTED) | Settings.of(given.given(), Origin.USER)
    settings |= Settings.of({name: getattr(given, name) for name in kept}, Origin.DETECTED)
    target = target if isinstance(task, SupervisedTask) else None
    weights = np.ones(len(columns[0].values)) if weights is None else weights

    _refuse_unknown_idle_columns(columns, given)
    unmerged = replace(_rows_to_train_on(task, columns, target, weights, given), row_numbers=row_numbers)
    if group := structure.group:
        unmerged = unmerged.grouped_by(group.take(unmerged.sources))
    if time := structure.time:
        if all(column.name != time.name for column in columns):  # it is no feature, and only orders the rows
            unmerged = replace(unmerged, columns=(*unmerged.columns, time.take(unmerged.sources)))
            settings |= Settings.of({"time_as": (NONE,)}, Origin.DETECTED)
        _refuse_seasons_without_dates(time, settings.values)
        unmerged = _with_time(unmerged, time, structure)
    unmerged = replace(
        unmerged, expects_new=frozenset(structure.expects_new), harder_when_new=structure.harder_when_new
    )
    data, merged_into = unmerged.merged()
    is_tuned = target and (settings.values.validates or given.tune_by == "evidence")
    if is_tuned and len(data) < len(unmerged) and not are_copies([unmerged.y, *(c.values for c in unmerged.columns)]):
        data, merged_into = unmerged.merged(splitting=True)
    dated = target is not None and target.kind == "date"
    return Problem(task.settled(data, settings.values), settings, dated, weights, unmerged, merged_into)


def _rows_to_train_on(
    task: Task, columns: Sequence[Column], target: Column | None, weights: Floats, options: Options
) -> Dataset:
    if target is None and isinstance(task, SupervisedTask):
        raise InputError("The task {task} needs a target.", "Name the column to predict.", task=task.name)
    empty = np.logical_and.reduce([np.isnan(column.values) for column in columns])
    unlabelled = np.isnan(target.values) if target else np.zeros_like(empty)
    rows = np.flatnonzero((weights > 0) & ~empty & ~unlabelled)
    if len(rows) < 2:
        raise InputError(
            "A model needs at least two rows with a target value, and the table has {rows}.",
            "Add rows.",
            rows=len(rows),
        )
    head, y = task.head_and_y(target, rows, options)
    return Dataset(
        task,
        head,
        target.name if target else "",
        tuple(column.take(rows) for column in columns),
        y,
        weights[rows],
        counts=np.ones_like(rows),
        points=rows,
        groups=np.zeros_like(rows),
        sources=rows,
    )


def _with_time(data: Dataset, time: Column, structure: RowStructure) -> Dataset:
    shares, moves_on, is_required = (
        structure.take(data.sources).year_shares,
        structure.time_moves_on,
        structure.time_is_required,
    )
    return replace(data, time=time.name, year_shares=shares, time_moves_on=moves_on, time_is_required=is_required)


def _refuse_unknown_idle_columns(columns: Sequence[Column], options: Options) -> None:
    names = [column.name for column in columns]
    if unknown := [name for name in options.idle or () if name not in names]:
        remedy = Message("Use one of {known!q:9}.", known=names)
        raise InputError("{option} names {name!q}, which is not a feature.", remedy, option="idle", name=unknown[0])


def _refuse_seasons_without_dates(time: Column, options: Options) -> None:
    if time.kind != "date" and {"month", "weekday"} & set(options.time_as or ()):
        raise InputError(
            "{name!q} holds no dates, so it has no months or weekdays.",
            "Give {--time-as:trend}.",
            option="time_as",
            name=time.name,
        )

"""The last two phases of a fit: cross-validation, and calibration on the rows that it held out.

Validation goes around the search, so that no row tests a choice that it took part in.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kcsxl import progress
from kcsxl.columns import Column, Floats, Indices, Mask
from kcsxl.messages import _
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Head
from kcsxl.model.new_members import NewMember
from kcsxl.options import Options
from kcsxl.settings import Settings
from kcsxl.svm import cores
from kcsxl.svm.programme import TOLERANCE
from kcsxl.svm.solve import EXACT_ROWS
from kcsxl.training import importance
from kcsxl.training.budget import MOST_EXACT_ROWS
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.interpolation import Interpolation
from kcsxl.training.metrics import Metrics, RegressionMetrics
from kcsxl.training.naive_forecast import naive_forecast
from kcsxl.training.parameters import Parameters
from kcsxl.training.search.trials import ROUGH
from kcsxl.training.solving import train
from kcsxl.training.splitting import Split, Splitter, among
from kcsxl.training.tuning import Tuning

_ROUGH_ABOVE = 2500
"""The number of rows above which folds are solved roughly, since a gap of a hundredth then moves no figure."""
_SHORT_SERIES = 200
"""The number of rows below which the first periods are too short to tune a model on."""


class FoldResult(NamedTuple):
    """A model, and its scores for the rows that it had not seen."""

    model: FrozenModel
    rows: Indices
    scores: Floats
    answered: Mask


@dataclass(frozen=True, eq=False)
class Validation:
    """The outcome of cross-validation: the held-out figures, and each fold's model."""

    held_out: Metrics
    rows: Indices = field(repr=False)
    """The rows of the dataset that were held out, in the order of `held_out`."""
    splitter: Splitter = field(repr=False)
    data: Dataset = field(repr=False)
    fold_results: list[FoldResult] = field(repr=False)
    """Each fold's result: with the final parameters if the task calibrates on refits, and else with its own."""
    compiled: bool = field(repr=False)
    nested: bool = field(repr=False)
    """Whether each fold tested parameters that were chosen without it."""
    earliest: FoldResult | None = field(repr=False)
    """For classes in time, the rows that only ever train, as scored by the later ones. They are in no figure."""
    for_new: tuple["Validation", ...] = ()
    """For each column whose new members are harder than its known ones, the validation by that column."""
    interpolation: Interpolation = field(default=Interpolation(), repr=False)

    @property
    def folds(self) -> int:
        return self.splitter.fold_count

    @property
    def error_between_levels(self) -> float | None:
        """The RMSE between the levels of a designed table, if it is clearly more than that of the held-out rows."""
        between, error = self.interpolation, self.held_out.error
        return between.rmse(error) if between.is_designed and between.matters(error) else None

    @cached_property
    def importances(self) -> dict[str, float]:
        """Each column's permutation importance, the greatest first."""
        folds = [(fold.model, self.data.take(fold.rows)) for fold in self.fold_results]
        with progress.stage(_("Measuring which columns matter"), 0.3):
            return importance.importances(folds, self.data, self.compiled)

    def figures(self) -> dict[str, Any]:
        splitter = self.splitter
        figures = self.held_out.figures() | {"folds": self.folds, "scheme": splitter.scheme, "by": splitter.by or None}
        for_new = [{"name": new.splitter.by, **new.figures()} for new in self.for_new]
        if rmse := self.error_between_levels:
            figures["between_levels"] = {"names": self.interpolation.names, "rmse": rmse}
        return figures | {"for_new": for_new}


def validate(tuning: Tuning, splitter: Splitter, options: Options, influences: Floats) -> Validation:
    """Return the held-out answers, as yet uncalibrated. Each fold tests parameters that were chosen without it.

    The final model's `influences` say which rows are too far out, so that the same ones go unanswered.
    """
    with progress.stage(_("Testing on held-out rows"), 1.0):
        return _for_known_and_new(tuning, splitter, options, influences)


def _for_known_and_new(tuning: Tuning, splitter: Splitter, options: Options, influences: Floats) -> Validation:
    data = tuning.rows.data
    columns = [column for column in data.harder_columns if column.name not in tuning.parameters.form.idle]
    unnested = replace(tuning, search=None)
    with progress.part(1 / (1 + len(columns))):
        validation = _validate(tuning, splitter, options, influences, columns)
    held, is_short_series = validation.held_out, splitter.scheme == "time" and len(data) < _SHORT_SERIES
    # Once it is known not to be noise, choosing flatters a short series less than choosing on its start harms it.
    if is_short_series and isinstance(held, RegressionMetrics) and held.beats_the_mean and tuning.search:
        validation = _validate(unnested, splitter, options, influences, columns)
    # A search has trials only for the folds of its own splitter, and its two numbers hardly flatter.
    by_member = tuning if tuning.parameters.form.learned else unnested
    splitters = [Splitter(data.grouped_by(column), options.folds) for column in columns]
    for_new = tuple(_validate(by_member, each, options, influences, []) for each in progress.steps(splitters))
    return replace(validation, for_new=for_new)


def _validate(
    tuning: Tuning, splitter: Splitter, options: Options, influences: Floats, known: list[Column]
) -> Validation:
    """Return the validation by one splitter. A fold tests only rows whose members of the `known` columns it saw."""
    data, final, search, folds = tuning.rows.data, tuning.parameters, tuning.search, splitter.folds
    task, forward = data.supervised_task, splitter.scheme == "time"
    compiled = search.compiled if search else len(data) > EXACT_ROWS
    tol = options.tol or (TOLERANCE if len(data) <= _ROUGH_ABOVE else ROUGH)

    training = {split: data.take(among(splitter.parts, split.training)) for split in (*folds, *splitter.backward)}
    # A learned kernel's few numbers cannot flatter a large table's figures. A single fold had no part in a search.
    has_own = search is not None and (len(data) <= MOST_EXACT_ROWS if final.form.learned else len(folds) > 1)
    nested = has_own or not (final.form.learned or (tuning.comparison and len(folds) > 1))

    def own_parameters(fold: Split) -> Parameters:
        return tuning.for_fold(fold, training[fold]) if has_own else final

    with progress.part(0.6 if has_own else 0.0):
        # A search keeps its trials for all the folds to share, so only the evidence can tune them side by side.
        tuned = cores.each(own_parameters, folds, has_own and bool(final.form.learned), as_steps=True)
    own_jobs = list(zip(folds, tuned, strict=True))
    refit_jobs = [(fold, final) for fold in folds if task.calibrates_on_refits]
    backward_jobs = [(split, final) for split in splitter.backward if task.calibrates_on_refits]
    jobs = dict.fromkeys([*own_jobs, *refit_jobs, *backward_jobs])

    # A class or a series that first appears in a period is too new to test there.
    known = [c for c in data.columns if c.shown_kind == "category"] if forward and data.has_series else known
    seen = [*(column.values for column in known), *([data.y] if forward and data.classes else [])]

    def run(job: tuple[Split, Parameters]) -> FoldResult:
        split, parameters = job
        encoded = EncodedRows(training[split], parameters.form)
        model = train(encoded, replace(parameters, tol=tol), compiled, table_rows=len(data))[0]
        model = replace(model, encoding=model.encoding.with_influences(influences))
        rows = _testable_rows(splitter, split, seen)
        stored = model.encoding.stored(data.take(rows).columns)
        answers = model.answer_stored(stored, compiled=compiled)
        return FoldResult(model, rows, answers.scores, answers.covered & ~np.isnan(stored).any(axis=1))

    results = dict(zip(jobs, cores.each(run, jobs, compiled, as_steps=True), strict=True))
    own, refits, backward = ([results[job] for job in kind] for kind in (own_jobs, refit_jobs, backward_jobs))
    if refits and data.head.has_one_machine:
        own = list(map(_on_the_scale_of, refits, own))

    rows, scores, answered = (np.concatenate(part) for part in list(zip(*own, strict=True))[1:])
    truth = data.take(rows)
    metrics = task.metrics(data.head, truth.y, scores, answered, truth.weights, truth.counts)
    if splitter.groups is not None:
        metrics = replace(metrics, groups=splitter.groups[rows])
    if forward:
        means = [np.full(len(result.rows), training[fold].mean) for fold, result in zip(folds, own, strict=True)]
        series, last = naive_forecast(data, rows)
        metrics = replace(metrics, mean=np.concatenate(means), last=last, series=series)
    return Validation(metrics, rows, splitter, data, refits or own, compiled, nested, next(iter(backward), None))


def _testable_rows(splitter: Splitter, split: Split, seen: list[Floats]) -> Indices:
    """Return the rows that a split tests, without those that have a value of `seen` that its training rows lack."""
    training, testing = (among(splitter.parts, parts) for parts in split)
    for values in (np.nan_to_num(values, nan=-1) for values in seen):
        known = testing & np.isin(values, values[training])
        testing = known if known.any() else testing
    return np.flatnonzero(testing)


def calibrate(head: Head, validation: Validation, rows: EncodedRows, settings: Settings) -> tuple[Head, Validation]:
    """Return the head with its probabilities, cut-off or ranges, and the validation as that head would answer."""
    head = rows.data.supervised_task.calibrated(head, validation, rows, settings)

    def with_the_head(fold: FoldResult) -> FoldResult:
        return fold._replace(model=replace(fold.model, head=head))

    members, for_new = [], []
    for new in validation.for_new:
        feature = rows.encoding.places(new.splitter.by)[0]
        numbers, held = rows.data.supervised_task.for_new_members(head, new)
        members.append(NewMember(feature, rows.encoding.features[feature].new_member, numbers))
        for_new.append(replace(new, held_out=replace(held, decision=head.decision)))
    return head.with_new_members(tuple(members)), replace(
        validation,
        for_new=tuple(for_new),
        held_out=replace(validation.held_out, decision=head.decision),
        fold_results=list(map(with_the_head, validation.fold_results)),
        earliest=validation.earliest and with_the_head(validation.earliest),
    )


def _on_the_scale_of(refit: FoldResult, own: FoldResult) -> FoldResult:
    """Return a fold's own ranking of its rows, with the f that the final parameters give each rank.

    One cut-off then fits all folds.
    """
    scores = np.empty_like(own.scores)
    scores[np.argsort(own.scores[:, 1], kind="stable")] = refit.scores[np.argsort(refit.scores[:, 1], kind="stable")]
    return own._replace(scores=scores)

"""Cross-validation around the search, so that no row judges a choice that it took part in."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Floats, Indices, Mask
from kcsxl.errors import InputError
from kcsxl.messages import Message, _
from kcsxl.model.decision import Decision
from kcsxl.model.frozen import Model
from kcsxl.model.intervals import Intervals
from kcsxl.options import Options
from kcsxl.svm import cores
from kcsxl.svm.programme import TOLERANCE
from kcsxl.svm.solve import EXACT_ROWS
from kcsxl.training import calibration, importance
from kcsxl.training.conformal import autocorrelated_intervals, conformal_intervals
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.metrics import ClassificationMetrics, Metrics, judge
from kcsxl.training.naive_forecast import naive_forecast
from kcsxl.training.parameters import Parameters
from kcsxl.training.search.hill_climbing import Search
from kcsxl.training.search.trials import ROUGH
from kcsxl.training.splitting import Split, Splitter, among
from kcsxl.training.tasks import train

_ROUGH_ABOVE = 2500
"""Rows. Among so many, a gap of a hundredth moves no figure."""

log = logging.getLogger("kcsxl")


class FoldResult(NamedTuple):
    model: Model
    rows: Indices
    scores: Floats
    answered: Mask


@dataclass(frozen=True, eq=False)
class Validation:
    held_out: Metrics
    rows: Indices = field(repr=False)
    """Which rows of the dataset those are."""
    splitter: Splitter = field(repr=False)
    intervals: Intervals | None = field(repr=False)
    data: Dataset = field(repr=False)
    fold_results: list[FoldResult] = field(repr=False)
    """Each fold's model, with the rows that it had not seen."""
    compiled: bool = field(repr=False)
    nested: bool = field(repr=False)
    """Whether each fold judged numbers that were chosen without it."""
    earliest: FoldResult | None = field(repr=False)
    """Classes in time: the rows that only ever train, judged by the later ones. They are in no figure."""

    @property
    def folds(self) -> int:
        return self.splitter.fold_count

    @cached_property
    def importances(self) -> dict[str, float]:
        log.info(_("Measuring which columns matter"))
        return importance.importances(
            [(fold.model, self.data.take(fold.rows)) for fold in self.fold_results], self.compiled
        )

    def figures(self) -> dict[str, Any]:
        splitter = self.splitter
        return self.held_out.figures() | {"folds": self.folds, "scheme": splitter.scheme, "by": splitter.by or None}


def cross_validate(
    rows: EncodedRows, splitter: Splitter, final: Parameters, search: Search | None, options: Options, focus: int
) -> Validation:
    """Each fold judges numbers that were chosen without it. With one fold, those are the final ones."""
    data, folds = rows.data, splitter.folds
    compiled = search.compiled if search else len(data) > EXACT_ROWS
    tol = options.tol or (TOLERANCE if len(data) <= _ROUGH_ABOVE else ROUGH)
    # An early period is too short to choose by. Choosing flatters an RMSE less than having fewer rows harms it.
    nested = len(folds) == 1 or not (search and splitter.scheme == "time" and data.task == "regress")
    chosen = {fold: search.within(fold, final.form) if search and nested and folds[1:] else final for fold in folds}
    looking_back = [(split, final) for split in splitter.backward if data.task == "classify"]
    log.info(_("Judging on held-out rows"))
    splits = [*folds, *(split for split, _final in looking_back)]
    sides = {split: EncodedRows(data.take(among(splitter.parts, split.training)), final.form) for split in splits}

    def run(job: tuple[Split, Parameters]) -> FoldResult:
        fold, parameters = job
        model = train(sides[fold], replace(parameters, tol=tol), compiled)[0]
        held = np.flatnonzero(among(splitter.parts, fold.judging))
        stored = model.encoding.stored(data.take(held).columns)
        answers = model.answer_stored(stored, compiled=compiled)
        return FoldResult(model, held, answers.scores, answers.covered & ~np.isnan(stored).any(axis=1))

    # Probabilities must suit the final numbers, since the scale of f depends on them.
    calibrating = [(fold, final) for fold in folds] if data.task == "classify" else []
    jobs = dict.fromkeys([*chosen.items(), *calibrating, *looking_back])
    done = dict(zip(jobs, cores.each(run, jobs, compiled), strict=True))
    own, finals = [done[job] for job in chosen.items()], [done[job] for job in calibrating]
    if len(data.classes) == 2:
        own = list(map(_on_the_scale_of, finals, own))
    held, scores, answered = (np.concatenate(part) for part in list(zip(*own, strict=True))[1:])
    truth, intervals = data.take(held), None
    scored = judge(truth.y, scores, answered, truth.weights, truth.counts, data.classes, Decision(focus=focus))
    scored = replace(scored, groups=truth.groups if data.group else None)
    if isinstance(scored, ClassificationMetrics):
        scored = replace(scored, decision=_decision(np.concatenate([fold.scores for fold in finals]), scored, options))
    else:
        f, stored = scores[:, 0], rows.stored[held]
        if splitter.scheme == "time" and truth.times is not None:
            intervals = autocorrelated_intervals(f, truth.y, truth.times, len(folds), stored, rows.encoding)
        intervals = intervals or conformal_intervals(f, truth.y, truth.weights, stored, rows.encoding)
    if splitter.scheme == "time":
        means = [np.full(len(judged.rows), sides[fold].data.mean) for fold, judged in zip(folds, own, strict=True)]
        series, last = naive_forecast(data, held)
        scored = replace(scored, mean=np.concatenate(means), last=last, series=series)

    def deciding(fold: FoldResult) -> FoldResult:
        return fold._replace(model=replace(fold.model, decision=scored.decision))

    fold_results, earliest = (
        list(map(deciding, finals or own)),
        deciding(done[looking_back[0]]) if looking_back else None,
    )
    return Validation(scored, held, splitter, intervals, data, fold_results, compiled, nested, earliest)


def _on_the_scale_of(final: FoldResult, own: FoldResult) -> FoldResult:
    """A fold's own numbers rank its rows, and the final numbers give the ranks their f. So one cut-off fits all."""
    scores = np.empty_like(own.scores)
    scores[np.argsort(own.scores[:, 1], kind="stable")] = final.scores[np.argsort(final.scores[:, 1], kind="stable")]
    return own._replace(scores=scores)


def _decision(calibrating: Floats, held: ClassificationMetrics, options: Options) -> Decision:
    rows, focus = held.answered if held.answered.any() else ~held.answered, held.decision.focus
    scores, y, weights = held.scores[rows], held.y[rows].astype(np.intp), held.weights[rows]
    decision = calibration.calibrated_decision(calibrating[rows], y, weights, focus)
    if options.catch:
        if not (y == focus).any():
            remedy = Message("Add such rows, or give {--cutoff}.")
            raise InputError(
                "No held-out row is {label!q}, so {option} has nothing to go by.",
                remedy,
                option="catch",
                label=held.classes[focus],
            )
        return calibration.cutoff_for_recall(decision, scores, y, weights, options.catch)
    if options.cutoff or options.C or options.class_weight or not held.tells_apart:
        return replace(decision, cutoff=options.cutoff)
    return calibration.best_f1_cutoff(decision, scores, y, weights)

"""Training for classes: a C-SVM for each pair of them, and then probabilities and a cut-off from held-out rows."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Mask
from kcsxl.errors import InputError, NoSolutionError
from kcsxl.evidence.likelihood import MOST_SIGNAL_OF_CLASSES
from kcsxl.messages import Message
from kcsxl.model.decision import Decision
from kcsxl.model.heads import ClassesHead, Head, class_pairs, classes_head
from kcsxl.options import NONE, Options
from kcsxl.rounding import round_significant
from kcsxl.settings import Settings
from kcsxl.svm.programme import Box
from kcsxl.training import calibration, labels
from kcsxl.training.metrics import ClassificationMetrics, Metrics, mean_of_classes
from kcsxl.training.tasks.base import Machines, SupervisedTask, cost_terms

if TYPE_CHECKING:
    from kcsxl.training.dataset import Dataset
    from kcsxl.training.encoded_rows import EncodedRows
    from kcsxl.training.parameters import Form, Parameters
    from kcsxl.training.validation import Validation

FEWEST_OF_A_CLASS = 3
"""The fewest rows that each of two classes must have for validation."""


class Classification(SupervisedTask):
    name = ClassesHead.task
    metrics_type = ClassificationMetrics
    calibrates_on_refits = True
    least_noise = 1e-3
    most_signal = MOST_SIGNAL_OF_CLASSES

    def head_and_y(self, target: Column | None, rows: Indices, options: Options) -> tuple[Head, Floats]:
        assert target
        classes, y = labels.classes_of(target.take(rows), options.positive)
        return classes_head(classes), y

    def y_for(self, head: Head, target: Column, where: str) -> Floats:
        found, index = labels.distinct_labels(target)
        return np.array([labels.find_class(head.classes, label, table=where) for label in found], float)[index]

    def settled(self, data: Dataset, options: Options) -> Dataset:
        """Return the rows with the class to catch settled.

        By default it is the rarest, or the later of equals, which of two is the positive one.
        """
        if options.C == math.inf:
            _refuse_contradictions(data)
        if options.focus is not None:
            focus = labels.find_class(data.classes, options.focus, "focus")
        else:
            focus = len(data.classes) - 1 - int(data.class_totals[::-1].argmin())
        return replace(data, head=classes_head(data.classes, Decision(focus=focus)))

    def strata(self, y: Floats) -> Indices:
        return y.astype(np.intp)

    def machines(self, data: Dataset) -> Machines:
        members = [np.flatnonzero(data.strata == label) for label in range(len(data.classes))]
        present, pairs = np.array([len(rows) > 0 for rows in members]), np.array(class_pairs(len(members)))
        trained = np.flatnonzero(present[pairs].all(axis=1))
        rows = [np.sort(np.concatenate([members[label] for label in pairs[index]])) for index in trained]
        sizes = [len(part) for part in rows]
        joined = np.concatenate([np.empty(0, np.intp), *rows])
        t = np.where(data.y[joined] == np.repeat(pairs[trained, 1], sizes), 1, -1).astype(np.int8)
        return Machines(trained, joined.astype(np.int32), np.cumsum([0, *sizes]), t, present[pairs] @ [-1.0, 1.0])

    def row_weights(self, data: Dataset, form: Form) -> Floats:
        return data.weights * labels.class_weights(form.class_weight, data.classes, data.class_totals)[data.strata]

    def constraints(self, y: Floats, weights: Floats, parameters: Parameters) -> tuple[Box, float]:
        most, ridge = cost_terms(weights, parameters)
        return Box(np.minimum(y * most, 0.0), np.maximum(y * most, 0.0), ridge=ridge), 0.0

    def can_be_validated(self, data: Dataset) -> bool:
        return bool(np.sort(np.bincount(data.strata))[-2] >= FEWEST_OF_A_CLASS)

    def tuning_targets(self, data: Dataset) -> Floats:
        """Return a column of 0 and 1 for each class. Of two classes, one column says it all."""
        return np.eye(len(data.classes))[data.strata, int(data.head.has_one_machine) :]

    def relative_loss(self, loss: float) -> float:
        return math.log(loss)

    def calibrated(self, head: Head, validation: Validation, rows: EncodedRows, settings: Settings) -> Head:
        held, focus, options = validation.held_out, head.decision.focus, settings.values
        assert isinstance(held, ClassificationMetrics)
        usable = _usable(held)
        scores, y, weights = held.scores[usable], held.y[usable].astype(np.intp), held.weights[usable]
        # A learned model's loss draws f towards the commonest class. Class weights are a wish to move the boundary.
        by_probability = rows.form.learned is not None and rows.form.class_weight == NONE
        decision = replace(_decision_from(validation, focus), by_probability=by_probability)
        is_of_interest = head.has_one_machine or settings.is_users("focus")
        if options.catch:
            if not (y == focus).any():
                raise InputError(
                    "No held-out row is {label!q}, so {option} cannot set a cut-off.",
                    Message("Add such rows, or give {--cutoff}."),
                    option="catch",
                    label=head.classes[focus],
                )
            decision = calibration.cutoff_for_recall(decision, scores, y, weights, options.catch)
        elif options.cutoff or options.C or options.class_weight or not (is_of_interest and held.auc_beats_chance):
            decision = replace(decision, cutoff=options.cutoff)
        else:
            decision = calibration.best_f1_cutoff(decision, scores, y, weights)
        return classes_head(head.classes, decision)

    def for_new_members(self, head: Head, validation: Validation) -> tuple[tuple[float, ...], Metrics]:
        """Return the change to f after which the head's own probabilities and cut-off hold for new members too."""
        usual, own, held = head.decision, _decision_from(validation, head.decision.focus), validation.held_out
        factor, shifts = own.slopes[0] / usual.slopes[0], np.subtract(own.offsets, usual.offsets) / usual.slopes[0]
        shifts = np.diff(shifts) / 2 if head.has_one_machine else shifts
        scores = factor * held.scores + head.scores(shifts[None])
        return tuple(round_significant(number, 6) for number in (factor, *shifts)), replace(held, scores=scores)

    def permutation_error(self, head: Head, scores: Floats, truth: Dataset) -> float:
        """Return the mean, over the classes, of the share that is missed."""
        totals = truth.class_totals
        # As if the classes were equally common, so that neither a rare class nor the cut-off decides what matters.
        odds = head.decision.probabilities(scores) / np.where(totals > 0, totals, np.inf)
        # A row is missed by the chance that other classes get, so a lesser cause shows though it turns no answer.
        own = odds[np.arange(len(odds)), truth.strata] / (odds.sum(axis=1) + 1e-300)
        return mean_of_classes(1 - own, truth.strata, truth.weights)

    def losses(self, predictions: Floats, y: Floats) -> Floats:
        return (predictions != y).astype(float)

    def consensus(self, data: Dataset, groups: Indices) -> Floats:
        totals = [np.bincount(groups, data.weights * (data.y == y)) for y in range(len(data.classes))]
        return np.argmax(totals, axis=0).astype(float)


def _usable(held: Metrics) -> Mask:
    return held.answered if held.answered.any() else ~held.answered


def _decision_from(validation: Validation, focus: int) -> Decision:
    """Return the probabilities that fit the scores which the final parameters give to held-out rows."""
    held = validation.held_out
    usable, scores = _usable(held), np.concatenate([fold.scores for fold in validation.fold_results])
    return calibration.calibrated_decision(scores[usable], held.y[usable].astype(np.intp), held.weights[usable], focus)


def _refuse_contradictions(data: Dataset) -> None:
    clashes = np.flatnonzero((np.diff(data.points) == 0) & (np.diff(data.y) != 0))
    if clashes.size:
        raise NoSolutionError(
            "Rows {rows} are the same point with different labels, so no hard margin exists.",
            "Correct one of them.",
            "Or give a finite C, such as {--C:10}.",
            rows=[str(data.row_number(row)) for row in sorted(data.sources[clashes[0] : clashes[0] + 2].tolist())],
        )

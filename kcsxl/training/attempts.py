"""The middle phases of a fit: tune, solve and validate. A designed table may go through them twice."""

from dataclasses import replace
from typing import NamedTuple

from kcsxl import progress
from kcsxl.messages import _
from kcsxl.options import Options
from kcsxl.svm.programme import UnsolvedError
from kcsxl.training.interpolation import interpolation
from kcsxl.training.parameters import LearnedKernel
from kcsxl.training.preparing import Problem
from kcsxl.training.solving import Solved, solve_on_all_rows
from kcsxl.training.splitting import Splitter
from kcsxl.training.tuning import Tuning, tune
from kcsxl.training.unsolved import explaining_failure
from kcsxl.training.validation import Validation, validate

_WORTH_A_CHANGE = 1.5
"""By how many times the smooth fit must cut the error between the levels. That error is only an estimate."""


class Attempt(NamedTuple):
    tuning: Tuning
    solved: Solved
    validation: Validation | None


def best_attempt(problem: Problem, splitter: Splitter | None, learned: LearnedKernel | None) -> Attempt:
    """Return the usual attempt, or one with the smooth distance if that errs far less between the levels of a design.

    The city-block distance can fit a grid almost exactly, with a corner at each level and straight lines between.
    """
    usual = _attempt(problem, problem.options, splitter, learned)
    error = usual.validation and usual.validation.error_between_levels
    if not error or problem.options.distance or usual.tuning.parameters.form.distance != "cityblock":
        return usual
    smooth = _attempt(problem, replace(problem.options, distance="euclidean"), splitter, learned)
    assert smooth.validation
    smooth_error = smooth.validation.interpolation.rmse(smooth.validation.held_out.error)
    return smooth if _WORTH_A_CHANGE * smooth_error < error else usual


def _attempt(problem: Problem, options: Options, splitter: Splitter | None, learned: LearnedKernel | None) -> Attempt:
    tuning = tune(problem.data, splitter, options, learned)
    with progress.stage(_("Fitting {rows:,} rows", rows=len(problem.unmerged)), 0.55 if splitter else 1.0):
        tuning, solved = _solve(tuning, exactly=not problem.settings.is_users("tol"))
    if not splitter:
        return Attempt(tuning, solved, None)
    with explaining_failure(problem.data.task, tuning.parameters):
        validation = validate(tuning, splitter, options, solved.model.encoding.influences)
    if not problem.data.classes:
        validation = replace(validation, interpolation=interpolation(solved.model, tuning.rows, validation.compiled))
    return Attempt(tuning, solved, validation)


def _solve(tuning: Tuning, exactly: bool) -> tuple[Tuning, Solved]:
    """Return the tuning that was solved, and its solution. Parameters that won on a sample can stall on all rows."""
    with explaining_failure(tuning.rows.data.task, tuning.parameters):
        try:
            return tuning, solve_on_all_rows(tuning, exactly)
        except UnsolvedError:
            if not (runner_up := tuning.runner_up()):
                raise
    return _solve(runner_up, exactly)

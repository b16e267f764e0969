"""Saying in the user's terms why the solver found no solution."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from kcsxl.errors import NoSolutionError
from kcsxl.messages import Message
from kcsxl.svm.kernels import KERNELS
from kcsxl.svm.programme import Cause, UnsolvedError
from kcsxl.training.parameters import Parameters
from kcsxl.training.tasks import Task


@contextmanager
def explaining_failure(task: Task, parameters: Parameters) -> Iterator[None]:
    try:
        yield
    except UnsolvedError as error:
        raise _explained(error.cause, task, parameters) from None


def _explained(cause: Cause, task: Task, parameters: Parameters) -> NoSolutionError:
    scaling = [Message("Or use {--scale:standard}.")] if parameters.form.scale == "none" else []
    smaller = Message("Use a smaller {--C}.")
    if cause is Cause.INDEFINITE:
        remedies = *KERNELS[parameters.form.kernel].if_indefinite, Message("Or use a smaller, finite {--C}.")
        return NoSolutionError("The dual problem has no maximum, because the kernel matrix is indefinite.", *remedies)
    if parameters.numbers.get("C") == math.inf:
        if error := task.no_hard_margin():
            return error
        remedies = Message("Give a finite C, such as {--C:10}."), Message("Or use another kernel."), *scaling
        if cause is Cause.UNBOUNDED:
            return NoSolutionError("No hard margin exists: the classes are not separable with this kernel.", *remedies)
        return NoSolutionError(
            "No hard margin exists with this kernel, within the precision of the computer's numbers.", *remedies
        )
    if cause is Cause.STALLED:
        remedies = smaller, Message("Or use a larger {--tol}."), *scaling
        return NoSolutionError("The solver did not converge within its limit of iterations.", *remedies)
    if cause is Cause.WRONG:
        return NoSolutionError("The solver's result failed its verification.", smaller, *scaling)
    return NoSolutionError("The kernel values are too large for f to be computed reliably.", smaller, *scaling)

"""Why a sheet differs: each of the usual mistakes leaves its own pattern."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from kcsxl.checking.claim import Claim
from kcsxl.checking.dual_point import DualPoint
from kcsxl.columns import Floats, Indices
from kcsxl.messages import Message, flag
from kcsxl.result.words import kernel_line
from kcsxl.svm.kernels import KCS, BaseKernel, Gaussian, Kernel, Linear, Polynomial
from kcsxl.training.fit import Fit

_SOLVED = 0.02
"""The optimality gap below which a λ is taken for a solution."""

_SOLVER_PRECISION = 1e-5
_MOST_ROWS_TO_GUESS = 500  # each of some 300 guesses costs a kernel table


@dataclass(frozen=True, eq=False)
class Evidence:
    """The sheet's solution (`theirs`) beside kcsxl's (`ours`), from which the causes are inferred."""

    claim: Claim
    rows: Indices
    fit: Fit
    theirs: DualPoint
    ours: DualPoint
    w0: float
    f: Floats
    our_f: Floats
    objective_within: bool
    balanced: bool
    f_tolerance: float

    def close(self, a: Floats | float, b: Floats | float) -> bool:
        return bool(np.nanmax(np.abs(np.subtract(a, b))) <= self.f_tolerance)


def likely_causes(evidence: Evidence) -> list[Message]:
    theirs, ours = evidence.theirs, evidence.ours
    mended = replace(theirs, lambdas=np.abs(theirs.lambdas))
    if not evidence.balanced and (folded := _folded_bias(evidence)):
        return [folded]
    sizes_balance = abs(mended.balance) <= _SOLVED * mended.lambdas.sum()
    if (theirs.lambdas < -theirs.slack).any() and sizes_balance and evidence.close(mended.sums, ours.sums):
        place = evidence.claim.lambdas.place(theirs.lambdas < 0)
        remedy = Message("The sizes are right, so the cells may hold λt or −λ.")
        return [Message("A flipped sign: λ is negative in {place}.", remedy, place=place)]
    if broken := list(_broken_constraints(evidence)):
        return broken
    if evidence.objective_within and np.ptp(theirs.sums - ours.sums) <= 2 * evidence.f_tolerance:
        return [_mistake_in_w0_or_f(evidence)]
    return [_not_our_maximum(evidence)]


def _folded_bias(evidence: Evidence) -> Message | None:
    """Return the message for a sheet that folds w0 into the kernel, or None if this one does not.

    Many tutorials append a 1 to every row. That adds 1 to K, makes w0 = Σλt, and drops the constraint Σλt = 0.
    """
    theirs, slack = evidence.theirs, 2 * evidence.f_tolerance
    signed = bool((theirs.lambdas < -theirs.slack).any())
    point = replace(theirs, lambdas=theirs.lambdas * theirs.t) if signed else theirs
    margins = point.t * (point.sums + point.balance)
    too_low = (margins < 1 - slack) & (point.lambdas < point.bounds - point.slack)
    too_high = (margins > 1 + slack) & (point.lambdas > point.slack)
    if point.outside.any() or too_low.any() or too_high.any():
        return None
    if evidence.close(point.sums + point.balance, evidence.our_f):
        outcome = Message("Here f is the same, but the multipliers are not the λ of this problem.")
    else:
        outcome = Message("That also shrinks w0, so f differs.")
    return Message(
        "The bias is folded into the kernel: the sheet solves K + 1 without the constraint Σλt = 0, and its w0 is "
        "Σλt = {w0:.6g}.",
        *([Message("The cells hold λt, with the sign of the class.")] if signed else []),
        outcome,
        w0=point.balance,
    )


def _broken_constraints(evidence: Evidence) -> Iterator[Message]:
    theirs, lambdas = evidence.theirs, evidence.claim.lambdas
    if (below := theirs.outside & (theirs.lambdas < 0)).any():
        remedy = Message("Add λ ≥ 0 to the Solver model.")
        yield Message("A broken constraint: λ is negative in {place}.", remedy, place=lambdas.place(below))
    if (above := theirs.outside & (theirs.lambdas > 0)).any():
        remedy = Message("Add λ ≤ C to the Solver model.", "Or give {--C}.")
        yield Message("A broken constraint: λ is above C in {place}.", remedy, place=lambdas.place(above))
    if evidence.balanced:
        return
    total, share = theirs.balance, abs(theirs.balance) / np.abs(theirs.lambdas).sum()
    if abs(total) <= _SOLVER_PRECISION and share < 0.1:
        yield Message(
            "Solver was too coarse: it accepted Σλt = {total:.3g} as 0. "
            "That is {share:.1%} of Σλ, so the constraint is broken.",
            "Divide the constraint cell by the size of λ, or lower the Constraint Precision.",
            total=total,
            share=share,
        )
    else:
        yield Message(
            "A broken constraint: Σλt is {total:.3g}, not 0.", "Add Σλt = 0 to the Solver model.", total=total
        )


def _mistake_in_w0_or_f(evidence: Evidence) -> Message:
    """Return the message for a sheet whose λ is a solution, so that the mistake is in w0 or in f."""
    claim = evidence.claim
    shown = claim.f.values if claim.f else evidence.f
    if evidence.close(shown, -evidence.our_f):
        remedy = Message("Check the column of t.", "Or give {--positive}.")
        return Message("A flipped sign: f has the right size and the opposite sign on every row.", remedy)
    if not evidence.close(evidence.w0, evidence.fit.model.w0):
        return _wrong_w0(evidence)
    if evidence.close(shown, evidence.theirs.sums - evidence.fit.model.w0):
        return Message("A flipped sign: the formulas for f subtract w0, which should be added.")
    off = np.abs(shown - evidence.our_f) > evidence.f_tolerance
    if claim.f and off.any():
        place = claim.f.place(off)
        return Message(
            "λ and w0 are right, but f in {place} does not follow from them.", "Check those formulas.", place=place
        )
    return Message(
        "Solver stopped early or was too coarse: λ is nearly right, but not closely enough for f.", "Solve again."
    )


def _wrong_w0(evidence: Evidence) -> Message:
    theirs, value, right = evidence.theirs, evidence.w0, evidence.fit.model.w0
    w0 = Message("w0 in {place}", place=evidence.claim.w0.place()) if evidence.claim.w0 else "w0"
    if evidence.close(value, -right):
        return Message(
            "A flipped sign: {w0} is {value:.6g} and should be {right:.6g}.", w0=w0, value=value, right=right
        )
    misses = np.abs(theirs.t - theirs.sums - value)
    good = evidence.rows[np.minimum(theirs.lambdas, theirs.bounds - theirs.lambdas).argmax()]
    remedy = Message("Use a row with 0 < λ < C, such as row {row}.", row=good)
    if misses.min() <= evidence.f_tolerance / 10:
        row = evidence.rows[misses.argmin()]
        return Message("{w0} was taken from the wrong row: row {row} is not on the margin.", remedy, w0=w0, row=row)
    if np.abs(-theirs.t - theirs.sums - value).min() <= evidence.f_tolerance / 10:
        return Message("A flipped sign: {w0} gives f = −t on the row that it came from. It should give f = t.", w0=w0)
    return Message("λ is right, but {w0} is not. It may have been taken from the wrong row.", remedy, w0=w0)


def _not_our_maximum(evidence: Evidence) -> Message:
    theirs, fit, shown = evidence.theirs, evidence.fit, evidence.claim.f
    if theirs.gap <= _SOLVED and fit.model.status != "optimal":
        better = Message("kcsxl's solution is better, with L = {L:.6g}.", L=fit.model.objective)
        if theirs.objective > fit.model.objective:
            better = Message("The sheet's solution is better, with L = {L:.6g}.", L=theirs.objective)
        return Message(
            "A different local optimum: the kernel matrix is indefinite, so L has more than one peak.", better
        )
    if not theirs.lambdas.any():
        return Message("Solver stopped early, or was never run: every λ is 0.", "Choose Data > Solver > Solve.")
    if theirs.gap > _SOLVED and len(theirs.t) <= _MOST_ROWS_TO_GUESS and (other := _another_problem(evidence)):
        return other
    if shown and np.nanmedian(np.abs(shown.values - theirs.sums - evidence.w0)) > 10 * evidence.f_tolerance:
        return Message(
            "The sheet may use another kernel: with this kernel, its λ does not give its f.", "Give {--kernel}."
        )
    if theirs.objective < 0:
        return Message(
            "The sheet may use other features or another kernel: with these, L is negative, which is worse than λ = 0.",
            "Give {--features} or {--kernel}.",
        )
    return Message(
        "Solver stopped early or was too coarse: λ keeps its constraints, but L is {short:.2%} short of the maximum.",
        "Solve again from here, with a smaller Convergence and with Automatic Scaling.",
        short=1 - theirs.objective / fit.model.objective,
    )


def _another_problem(evidence: Evidence) -> Message | None:
    """Return the message that names another C or kernel, or both, for which this λ is the solution, if any."""
    theirs, largest = evidence.theirs, float(evidence.theirs.lambdas.max())
    points = [(theirs, "")]
    if np.count_nonzero(theirs.lambdas >= largest * (1 - 1e-6)) > 1:
        capped, C = replace(theirs, bounds=np.full(len(theirs.t), largest)), f"{largest:.6g}"
        if capped.gap <= _SOLVED / 10 and not evidence.close(theirs.sums, 0):
            return Message("Another C: this λ is the solution for C = {C}.", "If you meant that, give {--C:{C}}.", C=C)
        points.append((capped, C))
    for point, C in points:
        if kernel := _solved_kernel(point):
            values = {"kernel": kernel.name, **{name: f"{x:.4g}" for name, x in kernel.parameters.items()}, "C": C}
            options = " ".join(flag(name, value) for name, value in values.items() if value)
            remedy = Message("If you meant that, give {options}.", options=options)
            return Message("Another kernel: this λ solves {kernel}.", remedy, kernel=kernel_line(kernel))
    return None


def _solved_kernel(point: DualPoint) -> BaseKernel | None:
    """Return a kernel for which this λ is a solution. A width is fitted only if enough rows remain to confirm it."""

    def gap(kernel: Kernel) -> float:
        return replace(point, kernel=kernel).gap

    for kernel in (Linear(), *(Polynomial(degree, coef0) for degree in (2, 3, 4) for coef0 in (0.0, 1.0))):
        if gap(kernel) <= _SOLVED / 10:
            return kernel
    free = (point.lambdas > point.slack) & (point.lambdas < point.bounds - point.slack)
    if free.sum() < 4:
        return None
    logs = np.linspace(-6, 5, 45) - np.log(point.x.var(axis=0).sum())
    for gamma in (None, 1.0, 2.0, 5.0, 10.0, 20.0):

        def radial(log_beta: float, gamma: float | None = gamma) -> BaseKernel:
            return Gaussian(float(np.exp(log_beta))) if gamma is None else KCS(float(np.exp(log_beta)), gamma)

        rough = min(logs, key=lambda log_beta: gap(radial(log_beta)))
        best = minimize_scalar(lambda log_beta: gap(radial(log_beta)), bounds=(rough - 0.25, rough + 0.25))
        if best.fun <= _SOLVED / 10:
            return radial(best.x)
    return None

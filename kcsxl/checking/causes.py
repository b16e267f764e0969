"""Why a sheet differs: each of the usual mistakes leaves its own pattern."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar

from kcsxl.checking.claim import Claim
from kcsxl.checking.trial import Trial
from kcsxl.columns import Floats, Indices
from kcsxl.kernels import KCS, Gaussian, Kernel, Linear, Polynomial
from kcsxl.learning.fit import Fit
from kcsxl.report.words import kernel_line

_SOLVED = 0.02
"""The optimality gap below which a λ is taken for a solution."""

_SOLVER_PRECISION = 1e-5
_MOST_ROWS_TO_GUESS = 500


@dataclass(frozen=True, eq=False)
class Evidence:
    claim: Claim
    rows: Indices
    fit: Fit
    theirs: Trial
    ours: Trial
    w0: float
    f: Floats
    our_f: Floats
    objective_within: bool
    balanced: bool
    f_tolerance: float

    def close(self, a: Floats | float, b: Floats | float) -> bool:
        return bool(np.nanmax(np.abs(np.subtract(a, b))) <= self.f_tolerance)


def likely_causes(evidence: Evidence) -> list[str]:
    theirs, ours = evidence.theirs, evidence.ours
    if flipped := _flipped_lambdas(evidence):
        return [flipped]
    if broken := list(_broken_constraints(evidence)):
        return broken
    if evidence.objective_within and np.ptp(theirs.sums - ours.sums) <= 2 * evidence.f_tolerance:
        return [_after_the_lambdas(evidence)]
    return [_not_our_maximum(evidence)]


def _flipped_lambdas(evidence: Evidence) -> str | None:
    theirs = evidence.theirs
    mended = replace(theirs, lambdas=np.abs(theirs.lambdas))
    if (theirs.lambdas < -theirs.slack).any() and evidence.close(mended.sums, evidence.ours.sums):
        place = evidence.claim.lambdas.place(theirs.lambdas < 0)
        return f"A flipped sign: λ is negative in {place}. Its size is right, so the cells may hold λt or −λ."
    return None


def _broken_constraints(evidence: Evidence) -> Iterator[str]:
    theirs, lambdas = evidence.theirs, evidence.claim.lambdas
    if (below := theirs.outside & (theirs.lambdas < 0)).any():
        yield f"A broken constraint: λ is negative in {lambdas.place(below)}. Add λ ≥ 0 to the Solver model."
    if (above := theirs.outside & (theirs.lambdas > 0)).any():
        yield f"A broken constraint: λ is above C in {lambdas.place(above)}. Add λ ≤ C to the Solver model, or give -C."
    if evidence.balanced:
        return
    share = abs(theirs.balance) / np.abs(theirs.lambdas).sum()
    if abs(theirs.balance) <= _SOLVER_PRECISION and share < 0.1:
        yield (
            f"Solver was too coarse: it let Σλt = {theirs.balance:.3g} pass for 0, but that is {share:.1%} of Σλ, so "
            "the constraint is broken. Divide the constraint cell by the size of λ, or lower the Constraint Precision."
        )
    else:
        yield f"A broken constraint: Σλt is {theirs.balance:.3g}, not 0. Add Σλt = 0 to the Solver model."


def _after_the_lambdas(evidence: Evidence) -> str:
    """λ is a solution, so the mistake is in w0 or in f."""
    claim, theirs, ours_w0 = evidence.claim, evidence.theirs, evidence.fit.w0
    where = f" in {claim.w0.place()}" if claim.w0 else ""
    shown = claim.f.values if claim.f else evidence.f
    if evidence.close(shown, -evidence.our_f):
        return "A flipped sign: f has the right size and the opposite sign on every row. Check t, or give --positive."
    if evidence.close(evidence.w0, ours_w0):
        if evidence.close(shown, theirs.sums - ours_w0):
            return "A flipped sign: the formulas for f subtract w0, which should be added."
        off = np.abs(shown - evidence.our_f) > evidence.f_tolerance
        if claim.f and off.any():
            return f"λ and w0 are right, but f in {claim.f.place(off)} does not follow from them. Check those formulas."
    elif evidence.close(evidence.w0, -ours_w0):
        return f"A flipped sign: w0{where} is {evidence.w0:.6g} and should be {ours_w0:.6g}."
    else:
        misses = np.abs(theirs.t - theirs.sums - evidence.w0)
        good = evidence.rows[np.minimum(theirs.lambdas, theirs.bounds - theirs.lambdas).argmax()]
        advice = f"Use a row with 0 < λ < C, such as row {good}."
        if misses.min() <= evidence.f_tolerance / 10:
            row = evidence.rows[misses.argmin()]
            return f"w0{where} was taken from the wrong row: row {row} is not on the margin. {advice}"
        if np.abs(-theirs.t - theirs.sums - evidence.w0).min() <= evidence.f_tolerance / 10:
            return f"A flipped sign: w0{where} makes f = −t on the row that it was taken from, and should make f = t."
        return f"λ is right but w0{where} is not, and was perhaps taken from the wrong row. {advice}"
    return "Solver stopped early or was too coarse: λ is nearly right, but not closely enough for f. Solve again."


def _not_our_maximum(evidence: Evidence) -> str:
    theirs, fit = evidence.theirs, evidence.fit
    if theirs.gap <= _SOLVED and fit.status != "optimal":
        better = "The sheet's" if theirs.objective > fit.objective else "kcsxl's"
        return (
            f"A different local optimum: the kernel matrix is indefinite, so L has more than one peak. {better} is "
            f"the better one, with L = {max(theirs.objective, fit.objective):.6g}."
        )
    if not theirs.lambdas.any():
        return "Solver stopped early, or was never run: every λ is 0. Choose Data > Solver > Solve."
    if theirs.gap > _SOLVED and len(theirs.t) <= _MOST_ROWS_TO_GUESS:
        largest = float(theirs.lambdas.max())
        capped = replace(theirs, bounds=np.full(len(theirs.t), largest))
        at_cap = int(np.count_nonzero(theirs.lambdas >= largest * (1 - 1e-6)))
        if at_cap > 1 and capped.gap <= _SOLVED / 10 and not evidence.close(theirs.sums, 0):
            return f"Another C: this λ is the solution for C = {largest:.6g}. If that is meant, give -C {largest:.6g}."
        for trial in (theirs, *[capped] * (at_cap > 1)):
            if kernel := _solved_kernel(trial):
                options = "".join(f" --{name} {value:.4g}" for name, value in kernel.parameters.items())
                advice = (
                    f"If that is meant, give --kernel {kernel.name}{options}{f' -C {largest:.6g}' * (trial is capped)}."
                )
                return f"Another kernel: this λ solves {kernel_line(kernel)}. {advice}"
    shown = evidence.claim.f
    if shown and np.nanmedian(np.abs(shown.values - theirs.sums - evidence.w0)) > 10 * evidence.f_tolerance:
        return "Another kernel, perhaps: the sheet's f does not follow from its λ with this one. Give --kernel."
    if theirs.objective < 0:
        return (
            "Other features or another kernel, perhaps: with these, L is negative, which is worse than λ = 0. "
            "Give --features or --kernel."
        )
    short = 1 - theirs.objective / fit.objective
    return (
        f"Solver stopped early or was too coarse: λ keeps its constraints, but L is {short:.2%} short of the maximum. "
        "Solve again from here, with a smaller Convergence and with Automatic Scaling."
    )


def _solved_kernel(trial: Trial) -> Kernel | None:
    """A kernel for which this λ is a solution. A width is fitted only if enough rows remain to confirm it."""

    def gap(kernel: Kernel) -> float:
        return replace(trial, kernel=kernel).gap

    for kernel in (Linear(), *(Polynomial(degree, coef0) for degree in (2, 3, 4) for coef0 in (0.0, 1.0))):
        if gap(kernel) <= _SOLVED / 10:
            return kernel
    free = (trial.lambdas > trial.slack) & (trial.lambdas < trial.bounds - trial.slack)
    if free.sum() < 4:
        return None
    logs = np.linspace(-6, 5, 45) - np.log(trial.x.var(axis=0).sum())
    for gamma in (None, 1.0, 2.0, 5.0, 10.0, 20.0):

        def radial(log_beta: float, gamma: float | None = gamma) -> Kernel:
            return Gaussian(float(np.exp(log_beta))) if gamma is None else KCS(float(np.exp(log_beta)), gamma)

        rough = min(logs, key=lambda log_beta: gap(radial(log_beta)))
        best = minimize_scalar(lambda log_beta: gap(radial(log_beta)), bounds=(rough - 0.25, rough + 0.25))
        if best.fun <= _SOLVED / 10:
            return radial(best.x)
    return None

"""Comparing a sheet's solution with kcsxl's. λ need not be unique, so the verdict rests on L, the constraints and f."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from kcsxl.checking.causes import Evidence, likely_causes
from kcsxl.checking.claim import Claim, Figures, columns_used
from kcsxl.checking.dual_point import DualPoint
from kcsxl.columns import Floats, label_key
from kcsxl.messages import _
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import RegressionHead
from kcsxl.reading.table import Table
from kcsxl.result.words import model_line
from kcsxl.training.fit import Fit

_IMPLIED_F = "ΣλtK + w0"
"""The name of the f that follows from a sheet's λ and w0. No cell holds it."""


@dataclass(frozen=True)
class Tolerances:
    objective: float = 1e-3
    """The tolerance of L, relative to L."""
    f: float = 0.01
    balance: float = 1e-3
    """The tolerance of Σλt, relative to Σλ."""

    def same_objective(self, objective: float, fit: Fit) -> bool:
        return bool(abs(objective - fit.model.objective) <= self.objective * abs(fit.model.objective))


@dataclass(frozen=True)
class ComparedFigure:
    """One figure as the sheet and as kcsxl have it. For λ and f, it is that of the cell that is furthest off."""

    name: str
    theirs: float | None
    """The sheet's value, or None for a w0 or an f that was not found. L and Σλt are what follows from its λ."""
    ours: float
    within: bool | None
    """Whether the difference is within tolerance, or None where it is not tested."""
    cell: str | None = None

    @property
    def difference(self) -> float | None:
        return None if self.theirs is None else self.theirs - self.ours


@dataclass(frozen=True)
class Reconciliation:
    """The outcome of `kcsxl check`: the figures compared, and the likely causes of any difference."""

    model: str
    sheet: str | None
    lines: list[ComparedFigure]
    used: dict[str, list[str]]
    """The cells that were read, by what they were taken for."""
    causes: list[str] = field(default_factory=list)
    cells: dict[str, list[str]] = field(default_factory=dict)
    """The cells that are off, by quantity."""
    changed_rows: list[int] = field(default_factory=list)
    """The source rows whose class differs."""
    notes: list[str] = field(default_factory=list)
    not_found: list[str] = field(default_factory=list)
    """The figures that were looked for in vain, and so were not compared."""

    @property
    def agrees(self) -> bool:
        return not self.causes and all(line.within is not False for line in self.lines)

    def as_json(self) -> dict[str, Any]:
        """Return what `kcsxl check --json` prints."""
        lines = [asdict(line) | {"difference": line.difference} for line in self.lines]
        return {"agrees": self.agrees, **asdict(self), "lines": lines}


def reconcile(claim: Claim, fit: Fit, tolerances: Tolerances) -> Reconciliation:
    """Return the comparison of a sheet's λ, w0, f and L with those of a two-class fit."""
    used = fit.trained_on
    x = fit.model.encoding.vectors(fit.model.encoding.stored(claim.table.features))[used]
    theirs = DualPoint(fit.dual_kernel, x, 2 * fit.y[used] - 1, claim.lambdas.values, fit.bounds[used], fit.ridge)
    ours = DualPoint(fit.dual_kernel, x, theirs.t, fit.lambdas[used], fit.bounds[used], fit.ridge)
    shown = None if claim.f is None else claim.f.values
    if claim.w0:
        w0 = float(claim.w0.values[0])
    else:
        w0 = theirs.w0 if shown is None else float(np.nanmedian(shown - theirs.sums))

    notes, our_w0 = [], fit.model.w0
    (low, high), slack = ours.w0_range, tolerances.f
    if low + slack < high and low - slack <= w0 <= high + slack and abs(w0 - fit.model.w0) > slack:
        span = _(
            "Every support vector is at its bound, so any w0 from {low:.6g} to {high:.6g} is optimal.",
            low=low,
            high=high,
        )
        notes.append(_("{span} kcsxl takes the middle.", span=span))
        our_w0 = float(np.clip(w0, low, high))
    our_f = fit.model.answer(claim.table.features).f[used, 0] - fit.model.w0 + our_w0
    # Their f must be right both as shown and as it follows from their λ: stored values can be out of date.
    implied = theirs.sums + w0
    held = implied if shown is None else shown
    f = np.where(np.isnan(held), implied, held)
    f_off, implied_off = (np.abs(values - our_f) > tolerances.f for values in (held, implied))
    objective_within = tolerances.same_objective(theirs.objective, fit)
    balanced = abs(theirs.balance) <= tolerances.balance * np.abs(theirs.lambdas).sum()
    lines = [
        ComparedFigure("L", theirs.objective, fit.model.objective, objective_within),
        ComparedFigure("Σλt", theirs.balance, 0.0, bool(balanced)),
        ComparedFigure("w0", w0 if claim.w0 else None, our_w0, None, claim.w0.cells[0] if claim.w0 else None),
        _furthest("λ", theirs.lambdas, ours.lambdas, False if theirs.outside.any() else None, claim.lambdas),
        _furthest("f", held, our_f, not f_off.any(), claim.f),
    ]
    if shown is None:  # what follows from their λ is judged, but is not their f
        lines[-1] = replace(lines[-1], theirs=None)
    elif (implied_off & ~f_off).any():
        lines.append(_furthest(_IMPLIED_F, implied, our_f, False))
    description, sheet = model_line(fit, ("C",)), claim.lambdas.sheet
    lambdas_off = np.abs(theirs.lambdas - ours.lambdas) > 10 * ours.slack
    solved, wrong_objective = all(line.within is not False for line in lines), []
    # A sheet that minimises holds −L.
    if claim.objective and objective_within and not tolerances.same_objective(abs(claim.objective.values[0]), fit):
        lines[0] = ComparedFigure(
            "L", float(claim.objective.values[0]), fit.model.objective, False, claim.objective.cells[0]
        )
        wrong_objective = [
            _("L in {place} does not follow from the sheet's λ. Check its formula.", place=claim.objective.place())
        ]
    if solved:
        if lambdas_off.any():
            notes.append(
                _(
                    "λ differs from kcsxl's but gives the same L and f, so the problem has more than one solution, "
                    "or nearly so."
                )
            )
        notes += claim.notes
        return Reconciliation(description, sheet, lines, claim.used, wrong_objective, {}, [], notes, claim.not_found)

    cells = {
        "λ": claim.lambdas.take(lambdas_off | theirs.outside).cells,
        "w0": claim.w0.cells if claim.w0 and abs(w0 - our_w0) > tolerances.f else [],
        "f": claim.f.take(f_off).cells if claim.f else [],
    }
    rows = claim.table.rows[used]
    evidence = Evidence(claim, rows, fit, theirs, ours, w0, f, our_f, objective_within, bool(balanced), tolerances.f)
    if (theirs.lambdas * theirs.t >= 0).all() and theirs.outside.any():  # the cells hold λt, as the sheet's f expects
        f = replace(theirs, lambdas=np.abs(theirs.lambdas)).sums + w0 if shown is None else shown
    changed = rows[(f > 0) != (our_f > 0)].tolist()
    causes = [str(cause) for cause in likely_causes(evidence)] + wrong_objective
    off = {name: found for name, found in cells.items() if found}
    return Reconciliation(
        description, sheet, lines, claim.used, causes, off, changed, notes + claim.notes, claim.not_found
    )


def _furthest(
    name: str, theirs: Floats, ours: Floats, within: bool | None, cells: Figures | None = None
) -> ComparedFigure:
    worst = int(np.nanargmax(np.abs(theirs - ours)))
    return ComparedFigure(name, float(theirs[worst]), float(ours[worst]), within, cells.cells[worst] if cells else None)


def reconcile_model(stored: FrozenModel, fit: Fit, table: Table, tolerances: Tolerances) -> Reconciliation:
    """Return the comparison of the model block in one of our workbooks with a new fit, for any task."""
    description = model_line(fit, ("C",))
    solved = fit.model
    if solved.head.nonnegative and not stored.head.nonnegative:  # before format 3, f did not stop at 0
        solved = replace(solved, head=RegressionHead(logarithmic=solved.head.logarithmic))
    theirs, ours = stored.answer(table.features), solved.answer(table.features)
    lines = [
        ComparedFigure("L", stored.objective, fit.model.objective, tolerances.same_objective(stored.objective, fit))
    ]
    their_classes, our_classes = (
        np.array([label_key(label) for label in model.head.classes]) for model in (stored, fit.model)
    )
    relabelled, changed = not np.array_equal(their_classes, our_classes), []
    if theirs.f.shape == ours.f.shape:
        unit = fit.data.spread
        within = np.abs(theirs.f - ours.f).max() <= tolerances.f * unit
        lines.append(_furthest("f", theirs.f.ravel(), ours.f.ravel(), bool(within)))
        their_answers, our_answers = theirs.scores.argmax(axis=1), ours.scores.argmax(axis=1)
        differs = (
            their_classes[their_answers] != our_classes[our_answers] if relabelled else their_answers != our_answers
        )
        changed = table.rows[differs].tolist()
    used = columns_used(table, None)
    if all(line.within for line in lines) and not relabelled:
        return Reconciliation(description, None, lines, used)
    cause = _("The stored model is not the solution for this data: the data or the Model sheet was changed. Fit again.")
    if relabelled:
        cause = _(
            "The Model sheet has the classes {found!q:5}, but they should be {right!q:5}, in that order. Fit again.",
            found=stored.head.classes,
            right=fit.model.head.classes,
        )
    return Reconciliation(description, None, lines, used, [cause], changed_rows=changed)

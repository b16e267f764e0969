"""Reconciling a workbook with an exact solve."""

import math
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from kcsxl.api.earlier import Earlier
from kcsxl.api.fit import fit_table
from kcsxl.api.load import read_model
from kcsxl.api.workbook import read_training_table
from kcsxl.cells.kinds import is_number
from kcsxl.checking.claim import Claim, Figures, read_figures
from kcsxl.checking.compare import Reconciliation, Tolerances, reconcile, reconcile_model
from kcsxl.checking.handmade import read_handmade
from kcsxl.errors import InputError
from kcsxl.options import KERNEL_SETTINGS, Options, Selection, parse_keywords
from kcsxl.reading.sources import Source, open_source


def check(
    book: str | PathLike[str],
    *,
    lambdas: str | None = None,
    w0: str | None = None,
    f: str | None = None,
    objective_tolerance: float | None = None,
    f_tolerance: float | None = None,
    **options: Any,
) -> Reconciliation:
    """Do what `kcsxl check` does. It never searches: omitted options are the workbook's own, or else textbook."""
    given, selection = parse_keywords(options)
    source = open_source(book, selection.encoding)
    tolerances = Tolerances(objective_tolerance or Tolerances.objective, f_tolerance or Tolerances.f)
    earlier = Earlier.within(source)
    if earlier and not lambdas:
        return _check_our_own(source, earlier, given, selection, tolerances)
    claim = read_handmade(source, selection, lambdas, w0, f)
    return reconcile(claim, fit_table(claim.table, replace(given, textbook=True, folds=0, task="classify")), tolerances)


def _check_our_own(
    source: Source, earlier: Earlier, given: Options, selection: Selection, tolerances: Tolerances
) -> Reconciliation:
    if "summary" not in earlier.titles:
        raise InputError(f"{source.label} has no Summary and data to check against. Check the full result.")
    model, (used, columns) = read_model(source), earlier.settings(2)
    # Used shows a compact kernel's width both ways. The model's own parameters say it once.
    settings = [name for name in model.kernel.parameters if name in KERNEL_SETTINGS]
    unused: dict[str, Any] = dict.fromkeys(set(KERNEL_SETTINGS) - set(settings))
    used = replace(used, **unused, folds=0)
    chosen = replace(earlier.settings()[1], target=columns.target, features=columns.features, ignore=())
    table = read_training_table(source, selection.over(chosen), used, earlier)
    fit = fit_table(table, given.over(used))
    if not fit.binary:
        return reconcile_model(model, fit, table, tolerances)

    def figures(name: str, sheet: str | None = None, rows: Any = slice(None)) -> Figures | None:
        area = earlier.package.area(name, sheet)
        found = read_figures(source.grid(area.sheet), area, name in ("solver_adj", "svm_lambda")) if area else None
        if found and len(found.values) not in (
            1,
            len(table.rows) if rows is fit.trained_on else fit.trained_on.sum(),
        ):
            raise InputError(
                f"The data in {source.label} has gained or lost rows since the fit. Run kcsxl fit on it first."
            )
        return found and found.take(rows)

    # λ stands on two sheets, and a person may have changed either.
    results = []
    if (sheet := earlier.titles.get("solver")) and (solver_lambdas := figures("solver_adj", sheet)):
        typed = {
            name: cells[0, 0] for name in (*settings, "C") if (cells := source.named(f"svm_solver_{name}")) is not None
        }
        changed = {
            name: value
            for name, value in typed.items()
            if is_number(value) and not math.isclose(value, getattr(used, name) or 0)
        }
        solved = fit_table(table, given.over(Options.parse(changed).over(used))) if changed else fit
        claim = Claim(table, solver_lambdas, figures("svm_solver_w0"), figures("svm_solver_f"))
        results.append(reconcile(claim, solved, tolerances))
    if stored_lambdas := figures("svm_lambda", rows=fit.trained_on):
        shown = figures("svm_f", rows=fit.trained_on)
        if shown is None and (area := earlier.package.area("svm_f")):
            cells = [f"{area.row(row).plain}" for row in np.flatnonzero(fit.trained_on)]
            shown = Figures(model.answer(table.features).f[fit.trained_on, 0], area.sheet, cells)
        results.append(reconcile(Claim(table, stored_lambdas, figures("svm_w0"), shown), fit, tolerances))
    results.append(reconcile_model(model, fit, table, tolerances))
    return next((result for result in results if not result.agrees), results[0])

"""Reconciling a workbook with an exact solve."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from kcsxl.api.fit_workbook import read_training_table
from kcsxl.api.load import read_model
from kcsxl.cells.kinds import is_number
from kcsxl.checking.claim import Claim, Figures, read_figures
from kcsxl.checking.compare import Reconciliation, Tolerances, reconcile, reconcile_model
from kcsxl.checking.handmade import FORMULAS, read_handmade
from kcsxl.errors import InputError, KcsxlError
from kcsxl.learning.fit import fit_table
from kcsxl.messages import quoted, some
from kcsxl.options import KERNEL_SETTINGS, MODEL, Options
from kcsxl.tables.sources import open_source
from kcsxl.workbook.previous import Earlier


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
    given = selection = Options.parse(options)
    source = open_source(book, selection.encoding)
    tolerances = Tolerances(objective_tolerance or Tolerances.objective, f_tolerance or Tolerances.f)
    earlier = Earlier.within(source)
    if earlier and not lambdas:
        return _OwnWorkbook(earlier, given, selection, tolerances).check()
    textbook = replace(given, textbook=True, folds=0, task="classify")
    return _check_handmade(
        lambda chosen: read_handmade(source, chosen, lambdas, w0, f), selection, textbook, tolerances
    )


def _check_handmade(
    read: Callable[[Options], Claim], selection: Options, options: Options, tolerances: Tolerances
) -> Reconciliation:
    """Columns of formulas are mostly workings. They are the features if that alone makes the sheet agree."""

    def judge(claim: Claim) -> Reconciliation:
        return reconcile(claim, fit_table(claim.table, options), tolerances)

    claim = read(selection)
    formulas = [name for name, reason in claim.table.left_out.items() if reason == FORMULAS]
    if selection.features or not formulas:
        return judge(claim)
    typed_in, listed = [column.name for column in claim.table.features], some([quoted(name) for name in formulas], 5)
    for features in (typed_in, formulas, typed_in + formulas):
        with suppress(KcsxlError):
            if (result := judge(read(replace(selection, features=tuple(features))))).agrees:
                return result
    hint = f"The formulas in {listed} were not taken for features. If some are, name them with --features."
    return judge(replace(claim, notes=[*claim.notes, hint]))


class _OwnWorkbook:
    """A result of kcsxl's, solved again with the options that it used."""

    def __init__(self, earlier: Earlier, given: Options, selection: Options, tolerances: Tolerances) -> None:
        self.earlier, self.source, self.given, self.tolerances = earlier, earlier.source, given, tolerances
        if "summary" not in earlier.titles:
            raise InputError(f"{self.source.label} has no Summary and data to check against. Check the full result.")
        self.model, columns = read_model(self.source), earlier.settings(2)
        used = Options(**columns.given(MODEL))
        # Used shows a compact kernel's width both ways. The model's own parameters say it once.
        unused: dict[str, Any] = {name: None for name in KERNEL_SETTINGS if name not in self.model.kernel.parameters}
        self.used = replace(used, **unused, folds=0)
        chosen = replace(earlier.settings(), target=columns.target, features=columns.features, ignore=None)
        self.table = read_training_table(self.source, selection.over(chosen), self.used, earlier)
        self.fit = fit_table(self.table, given.over(self.used))

    def check(self) -> Reconciliation:
        """The solution stands on up to three sheets, and any may have been changed. The first to differ is shown."""
        found = [self._solver_sheet(), self._results_sheet()] if self.fit.binary else []
        results = [*filter(None, found), reconcile_model(self.model, self.fit, self.table, self.tolerances)]
        return next((result for result in results if not result.agrees), results[0])

    def _solver_sheet(self) -> Reconciliation | None:
        count, sheet = int(self.fit.trained_on.sum()), self.earlier.titles.get("solver")
        lambdas = self._figures("solver_adj", count, sheet, required=True) if sheet else None
        if lambdas is None:
            return None
        changed = {}
        for name in (*KERNEL_SETTINGS, "C"):
            cells = self.source.named(f"svm_solver_{name}")
            if cells is not None and is_number(cells[0, 0]) and not math.isclose(cells[0, 0], getattr(self.used, name)):
                changed[name] = cells[0, 0]
        fit = fit_table(self.table, self.given.over(Options.parse(changed).over(self.used))) if changed else self.fit
        w0, f = self._figures("svm_solver_w0", 1), self._figures("svm_solver_f", count)
        claim = Claim(self.table, lambdas, w0, f, self._figures("solver_opt", 1, sheet))
        return reconcile(claim, fit, self.tolerances)

    def _results_sheet(self) -> Reconciliation | None:
        rows = self.fit.trained_on
        lambdas, f = self._figures("svm_lambda", len(rows), required=True), self._figures("svm_f", len(rows))
        if lambdas is None:
            return None
        claim = Claim(self.table, lambdas.take(rows), self._figures("svm_w0", 1), f.take(rows) if f else None)
        return reconcile(claim, self.fit, self.tolerances)

    def _figures(self, name: str, count: int, sheet: str | None = None, required: bool = False) -> Figures | None:
        area = self.earlier.package.area(name, sheet)
        if area and area.height != count:
            raise InputError(f"The data in {self.source.label} has gained or lost rows. Run kcsxl fit on it first.")
        return read_figures(self.source.grid(area.sheet), area, required) if area else None

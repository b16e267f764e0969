"""A result of kcsxl's, solved again with the options that it used."""

import math
from dataclasses import replace

from kcsxl import progress
from kcsxl.checking.claim import Claim, Figures, read_figures
from kcsxl.checking.compare import Reconciliation, Tolerances, reconcile, reconcile_model
from kcsxl.columns import label_key
from kcsxl.errors import InputError
from kcsxl.messages import Message, _
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import OutliersHead
from kcsxl.options import KERNEL_SETTINGS, MODEL, NONE, Options, names_in
from kcsxl.reading.cells.kinds import is_number
from kcsxl.reading.several_targets import OF_THE_FIRST_TARGET
from kcsxl.result.names import suffixes_in
from kcsxl.result.record import OFFSET
from kcsxl.result.refresh.previous import PreviousResult, read_model, source_order
from kcsxl.result.refresh.same_problem import table_to_learn
from kcsxl.result.words import of_target
from kcsxl.training.fit import fit_table
from kcsxl.training.parameters import LearnedKernel


def check_own_result(result: PreviousResult, given: Options, tolerances: Tolerances) -> Reconciliation:
    """Return the comparison for the first target that differs, or else for the first. `given` may name some targets."""
    if result.record.used.range is None:
        remedy = Message("Check the full result workbook instead.")
        raise InputError("{file} has no data to check against.", remedy, file=result.source.label)
    models = [read_model(result.source, trusting=True, suffix=suffix) for suffix in suffixes_in(result.package)]
    named = {label_key(name) for name in (given.target, *names_in(given.target))} if given.target else set()
    if asked := [model for model in models if label_key(model.target) in named]:
        given = given.without(["target"])
    asked = asked or models
    checks = {}
    for model in progress.steps(asked):
        own = given if model is asked[0] else given.without(OF_THE_FIRST_TARGET)
        checks[model.target] = _OwnModel(result, model, own, tolerances).check(with_sheets=model is models[0])
    differing = [target for target, check in checks.items() if not check.agrees]
    shown = (differing or list(checks))[0]
    if len(models) == 1:
        return checks[shown]
    notes = [*checks[shown].notes]
    if agreeing := [target for target in checks if target not in (shown, *differing)]:
        notes.append(_("The exact solve agrees for {names!q:6}.", names=agreeing))
    if differing[1:]:
        notes.append(_("The exact solve differs for {names!q:6} too.", names=differing[1:]))
    return replace(checks[shown], model=of_target(shown, checks[shown].model), notes=notes)


class _OwnModel:
    """The stored model of one target, beside a new solution."""

    def __init__(self, result: PreviousResult, model: FrozenModel, given: Options, tolerances: Tolerances) -> None:
        self.result, self.source, self.given, self.tolerances = result, result.source, given, tolerances
        record = result.record_for(model.target)
        self.model, used = model, record.used
        # Used may show a compact kernel's width both ways. The model's own parameters say it once.
        own: dict = {
            name: value for name, value in self.model.kernel.base.parameters.items() if name in KERNEL_SETTINGS
        }
        self.used = replace(Options(**used.without(KERNEL_SETTINGS).given(MODEL)), **own, folds=0)
        columns = Options(task=used.task, target=used.target, features=used.features, weights=used.weights)
        columns = replace(columns, group=used.group or NONE, time=used.time or NONE)
        if not used.outliers_by and isinstance(self.model.head, OutliersHead):
            self.used = replace(self.used, outliers_by="svm")  # all that there was in format 1
        self.table = table_to_learn(self.source, given.over(columns), result)
        self.learned = LearnedKernel.of(self.model, record.facts.get(OFFSET, 0.0))
        self.fit = fit_table(self.table, given.over(self.used), self.learned)

    def check(self, with_sheets: bool) -> Reconciliation:
        """Return the comparison for the first sheet that differs, or else for the first sheet.

        The first target's solution stands on up to three sheets, and any may have been changed.
        """
        has_lambdas = with_sheets and self.fit.model.head.positive is not None
        found = [self._solver_sheet(), self._results_sheet()] if has_lambdas else []
        results = [*filter(None, found), reconcile_model(self.model, self.fit, self.table, self.tolerances)]
        return next((result for result in results if not result.agrees), results[0])

    def _solver_sheet(self) -> Reconciliation | None:
        count, sheet = int(self.fit.trained_on.sum()), self.result.titles.get("solver")
        lambdas = self._figures("solver_adj", count, sheet, required=True) if sheet else None
        if lambdas is None:
            return None
        if size := self._figures("svm_solver_size", 1):  # before there was one, Solver changed λ itself
            lambdas = replace(lambdas, values=lambdas.values * size.values[0])
        changed = {}
        for name, used in self.used.given().items():
            cells = self.source.named(f"svm_solver_{name}")
            if cells is not None and is_number(cells[0, 0]) and not math.isclose(cells[0, 0], used):
                changed[name] = cells[0, 0]
        options = self.given.over(Options.parse(changed).over(self.used))
        fit = fit_table(self.table, options, self.learned) if changed else self.fit
        w0, f = self._figures("svm_solver_w0", 1), self._figures("svm_solver_f", count)
        claim = Claim(self.table, lambdas, w0, f, self._figures("solver_opt", 1, sheet))
        return reconcile(claim, fit, self.tolerances)

    def _results_sheet(self) -> Reconciliation | None:
        used = self.fit.trained_on
        lambdas, f = self._figures("svm_lambda", len(used), required=True), self._figures("svm_f", len(used))
        if lambdas is None:
            return None
        rows = source_order(self.source)[used]
        claim = Claim(self.table, lambdas.take(rows), self._figures("svm_w0", 1), f.take(rows) if f else None)
        return reconcile(claim, self.fit, self.tolerances)

    def _figures(self, name: str, count: int, sheet: str | None = None, required: bool = False) -> Figures | None:
        area = self.result.package.area(name, sheet)
        if area and area.height != count:
            raise InputError("The data in {file} has gained or lost rows.", "Refresh it first.", file=self.source.label)
        return read_figures(self.source.grid(area.sheet), area, required) if area else None

"""Checking a formula workbook against an exact solve of its rows and settings. None of its workings is read."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.checking.claim import Claim, Figures, read_figures
from kcsxl.checking.compare import Reconciliation, Tolerances, reconcile
from kcsxl.columns import Column, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message, _
from kcsxl.options import Options
from kcsxl.reading.cells.kinds import ErrorCell, cell_number, is_blank, is_number
from kcsxl.reading.table import Table
from kcsxl.svm.kernels import KERNELS
from kcsxl.template.names import BALANCED, NOT_KNOWN, normalised
from kcsxl.template.read_back import Template
from kcsxl.terms import SOLVED
from kcsxl.training.fit import fit_table
from kcsxl.training.labels import class_weights

_CALCULATE = Message("Open it in a spreadsheet, recalculate it and save it.")


def check_template(workbook: Template, given: Options, tolerances: Tolerances) -> Reconciliation:
    """Return how the workbook's λ, w0 and f compare with those of an exact solve."""
    status, file = workbook.cells("svm_status")[0], workbook.source.label
    if isinstance(status, ErrorCell) or is_blank(status):
        raise InputError("{file} was saved without its values.", _CALCULATE, file=file)
    if not label_text(status).startswith(tuple(SOLVED.spellings)):
        raise InputError("{file} shows no answer to check. {status}", file=file, status=status)

    table = _complete_rows(workbook)
    fit = fit_table(table, given.over(_options(workbook, table)))
    positions = table.rows - workbook.headers[-1].top - 1

    def figures(name: str, rows: Any) -> Figures:
        area = workbook.area(name)
        if np.max(rows) >= area.height:
            raise InputError("{file} has more rows than it has room for.", _CALCULATE, file=file)
        found = read_figures(workbook.source.grid(area.sheet), area, required=True)
        assert found
        return found.take(rows)

    claim = Claim(table, figures("svm_lambda", positions), figures("svm_w0", [0]), figures("svm_f", positions))
    result = reconcile(claim, fit, tolerances)
    if result.agrees or given.given():
        return result
    cause = _("The workbook was saved without being recalculated, or one of its formulas was typed over.")
    return replace(result, causes=[cause])


def _complete_rows(workbook: Template) -> Table:
    """Return the rows that the workings learn from, read as they read them."""
    region = workbook.region
    cells = region.grid.cells[region.rows]
    complete = [
        not any(map(is_blank, row)) and any(normalised(cell) != NOT_KNOWN for cell in row[:-1]) for row in cells
    ]
    region = replace(region, rows=region.rows[complete])
    labels = [workbook.setting("negative"), workbook.setting("positive")]

    def column(index: int, kind: str, levels: list[Any] | None = None) -> Column:
        typed = region.values(index)
        if kind == "number":
            values = [math.nan if normalised(cell) == NOT_KNOWN else cell_number(cell) for cell in typed]
        else:
            levels = levels or list(dict.fromkeys(map(normalised, typed)))
            codes = {normalised(level): float(code) for code, level in enumerate(levels)}
            values = [codes.get(normalised(cell)) for cell in typed]
        if None in values:
            place = region.grid.place(region.rows[[value is None for value in values]], index)
            raise InputError("{place} was changed after the last calculation.", _CALCULATE, place=place)
        return Column(region.names[index], "category" if levels else "number", np.array(values), tuple(levels or ()))

    features = [column(index, kind) for index, kind in enumerate(workbook.kinds.values())]
    return Table(region, features, column(len(features), "category", labels))


def _options(workbook: Template, table: Table) -> Options:
    """Return the options that mean what the workbook's settings do."""
    assert table.target
    kernel, classes = normalised(workbook.setting("kernel")), table.target.levels
    settings = {name: workbook.setting(name) for name in (*KERNELS[kernel].settings, "C")} if kernel in KERNELS else {}
    balanced = class_weights(BALANCED, classes, np.bincount(table.target.values.astype(int), minlength=2).astype(float))
    typed = workbook.setting("negative_weight"), workbook.setting("positive_weight")
    weights = [weight if is_number(weight) else other for weight, other in zip(typed, balanced.tolist(), strict=True)]
    if weights != [1, 1]:
        settings["class_weight"] = dict(zip(classes, weights, strict=True))
    model = {"kernel": kernel, "scale": workbook.setting("scaling"), "positive": classes[1], "task": "classify"}
    return Options.parse(settings | model | {"folds": 0})

"""What a formula workbook starts out with: a table, settings, and a word on where those came from."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from kcsxl.columns import Column, label_text
from kcsxl.messages import RowCount, _
from kcsxl.model.decision import Decision
from kcsxl.options import AUTO, NONE, as_setting
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.reading.table import Table
from kcsxl.result import words
from kcsxl.svm.kernels import KCS
from kcsxl.template.names import BALANCED
from kcsxl.training.fit import Fit
from kcsxl.training.labels import class_weights
from kcsxl.training.metrics import ClassificationMetrics

ROOMS = (100, 200)
MOST_COLUMNS = 100
TEMPLATE_COLUMNS = 10
LEAST_GAMMA = KCS.axes(1.0)["gamma"].default
"""The least γ that is taken. Below it, the matrix of KCS is far from definite, and the steps may miss the maximum."""

_DEFAULTS = {
    "kernel": KCS.name,
    "beta": AUTO,
    "radius": AUTO,
    "gamma": LEAST_GAMMA,
    "degree": 2,
    "coef0": 1.0,
    "C": 10.0,
    "scaling": "standard",
    "positive_weight": 1.0,
    "negative_weight": 1.0,
}


class DataColumn(NamedTuple):
    name: str
    kind: str
    """The kind of a `Column`, or auto where the cells are to decide."""
    cells: list[Any]


@dataclass(frozen=True)
class Plan:
    room: int
    """How many rows the workbook takes."""
    features: list[DataColumn]
    label: DataColumn
    note: DataColumn
    settings: dict[str, Any]
    comparison: str = ""
    """The sentences that compare the workbook's model with the one that `kcsxl fit` would choose."""
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def empty(room: int) -> "Plan":
        """Return the plan of a workbook with no rows."""
        features = [DataColumn(_("Column {n}", n=number), AUTO, []) for number in range(1, TEMPLATE_COLUMNS + 1)]
        settings = _DEFAULTS | {"positive": _("yes"), "negative": _("no")}
        return Plan(room, features, DataColumn(_("Label"), AUTO, []), DataColumn(_("Your note"), AUTO, []), settings)

    @staticmethod
    def of(table: Table, fit: Fit, rival: Fit, room: int) -> "Plan":
        """Return the plan of a workbook that starts out as `fit`. `rival` is what `kcsxl fit` makes of the table."""
        rows, classes = np.flatnonzero(fit.trained_on), [_as_typed(label) for label in fit.model.head.classes]
        features = [
            _data_column(column.take(rows)) for column in table.with_features(fit.model.encoding.names).features
        ]
        in_words = all(isinstance(label, str) for label in classes)
        label = DataColumn(fit.model.target, "category" if in_words else AUTO, [classes[int(y)] for y in fit.y[rows]])
        note = DataColumn(_("Your note"), AUTO, [])
        if table.identifiers:
            names = table.raw(table.identifiers[0])
            note = DataColumn(table.identifiers[0], AUTO, [label_text(names[row]) or None for row in rows])

        used = {name: as_setting(value) for name, value in fit.used.given().items() if name in _DEFAULTS}
        settings = _DEFAULTS | used | {"negative": classes[0], "positive": classes[1], "scaling": fit.used.scale}
        weights = class_weights(fit.used.class_weight or NONE, fit.model.head.classes, fit.data.class_totals).tolist()
        for name, weight in zip(("negative_weight", "positive_weight"), weights, strict=True):
            settings[name] = BALANCED if fit.used.class_weight == BALANCED else weight
        return Plan(room, features, label, note, settings, _comparison(fit, rival), _notes(table, fit))


def _as_typed(label: Any) -> Any:
    return label_text(label) if isinstance(label, bool) else label


def _data_column(column: Column) -> DataColumn:
    """Return a column as it is typed. A value that is missing says so, since an empty cell makes a row half typed."""
    shown = label_text if column.kind == "category" else float
    return DataColumn(column.name, column.kind, [MISSING_TEXT if c is None else shown(c) for c in column.cells()])


def _notes(table: Table, fit: Fit) -> list[str]:
    notes = [str(note) for note in table.notes]
    if left_out := list(table.with_features(fit.model.encoding.names).left_out):
        notes.append(_("Not used from your table: {names!q:8}.", names=left_out))
    if unlabelled := table.rows[~fit.trained_on].tolist():
        notes.append(_("Row {rows:5} of your table had no label, and was left out.", rows=unlabelled))
    return notes


def _comparison(fit: Fit, rival: Fit) -> str:
    """Return the sentences that say how well each model did on held-out rows.

    The sheet answers by the sign of f, whatever cut-off a fit would move to.
    """
    rows = RowCount(int(fit.trained_on.sum()))
    held, rival_held = (model.validation and model.validation.held_out for model in (fit, rival))
    if not (isinstance(held, ClassificationMetrics) and isinstance(rival_held, ClassificationMetrics)):
        return _(
            "With its first rows and settings, this is the model that kcsxl fit gives. "
            "It was not tested on held-out rows."
        )
    own = _(
        "With its first {rows}, this model was right on {share:.0%} of held-out rows.",
        rows=rows,
        share=replace(held, decision=Decision(focus=held.decision.focus)).accuracy,
    )
    line = words.model_line(rival, ("C",))
    same_C = math.isclose(fit.used.C or 0, rival.used.C or 0)
    moves_cutoff = bool(rival.model.head.decision.cutoff)
    if rival.model.kernel == fit.model.kernel and same_C and rival.used.loss == fit.used.loss and not moves_cutoff:
        other = _("kcsxl fit would choose the same model.")
    elif rival.comparison and not rival.comparison[0].parameters.form.is_plain:
        other = _(
            "kcsxl fit would choose one with learned column weights, which is right on {share:.0%}.",
            share=rival_held.accuracy,
        )
    elif moves_cutoff:
        other = _(
            "kcsxl fit would choose {line}, move the cut-off, and be right on {share:.0%}.",
            line=line,
            share=rival_held.accuracy,
        )
    else:
        other = _("kcsxl fit would choose {line}, which is right on {share:.0%}.", line=line, share=rival_held.accuracy)
    return _("{own} {other}", own=own, other=other)

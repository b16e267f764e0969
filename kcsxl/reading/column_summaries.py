"""Each column's kind, role and reason in words, for a preview and for SVM Columns alike."""

from typing import NamedTuple

import numpy as np

from kcsxl.columns import DAY_ZERO, Column
from kcsxl.messages import _, paragraph, plural
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.table import Table
from kcsxl.terms import KINDS, ROLES


class ColumnSummary(NamedTuple):
    name: str
    kind: str | None
    """It is None for a column that is empty or cannot be read."""
    role: str
    reason: str


def summarise(table: Table) -> list[ColumnSummary]:
    typed, summaries = {column.name: column for column in table.typed_columns}, []
    features = {column.name for column in table.features}
    for name in table.region.names:
        role, kind = (
            _role(table, name, name in features),
            typed[name].shown_kind if name in typed else table.apparent_kind(name),
        )
        summaries.append(
            ColumnSummary(
                name, kind and KINDS[kind], ROLES[role], _reason(table, name, role, typed.get(name), name in features)
            )
        )
    return summaries


def _role(table: Table, name: str, learned: bool) -> str:
    structure = table.structure
    holders = {"target": table.target, "weights": table.weights, "group": structure.group, "time": structure.time}
    if name in table.options.all_targets:
        return "target"
    for role, column in holders.items():
        if column and column.name == name:
            return role
    return "feature" if learned else "ignore"


def _reason(table: Table, name: str, role: str, column: Column | None, learned: bool) -> str:
    """Return why a column has its role, what it holds, and what was decided about its cells."""
    options, parts = table.options, []
    if role == "ignore":
        unlisted = _("not among the features that you named") if options.features else _("not used by this task")
        why = table.left_out.get(name, unlisted)
        parts.append(_("Left out, as you asked.") if why is Exclusion.IGNORED else _("Left out: {why}.", why=why))
    elif name in ((options.features or ()) if role == "feature" else [getattr(options, role), *options.all_targets]):
        parts.append(_("Chosen in the settings."))
    if role == "group":
        parts += [
            _("Rows of one group are held out together."),
            _("Also used as a feature.") if learned else _("Not used as a feature."),
        ]
    if role == "time":
        parts += [
            _("The date column: the model is tested on later rows."),
            _("May also be used as a feature.") if learned else _("Not used as a feature."),
        ]
    remarks = [remark.cause() for remark in table.remarks.get(name, ())]
    return paragraph([*parts, *remarks, *([_contents(column)] if column else [])])


def _contents(column: Column) -> str:
    known = column.values[~np.isnan(column.values)]
    if not len(known):
        return _("Empty.")
    if column.holds_words:
        text = _("{count:,} different texts.", count=len(column.levels))
    elif column.levels:
        common = np.argsort(-np.bincount(known.astype(np.intp)), kind="stable")[: len(np.unique(known))]
        text = _("Values: {levels!q:4}.", levels=[column.levels[code] for code in common])
    else:
        low, high = (_shown(float(end), column) for end in (known.min(), known.max()))
        text = _("Range: {low} to {high}.", low=low, high=high)
    gaps = len(column.values) - len(known)
    missing = plural("{count:,} value is missing.", "{count:,} values are missing.", gaps) if gaps else ""
    return paragraph([text, missing])


def _shown(value: float, column: Column) -> str:
    if column.kind == "date":
        return str(np.datetime64(DAY_ZERO, "D") + int(np.clip(value, -6e5, 3e6)))
    if column.number_format.has_unit:
        return column.number_format.text(value)
    comma = "," if np.nanmax(np.abs(column.values)) >= 1e4 else ""  # years have none
    code = comma + (".0f" if 1e5 <= abs(value) < 1e15 else ".6g")
    return f"{value:{code}} {column.unit}".strip()

"""Options as cells, for the table on the Summary: Setting is what was asked for, and Used is what came of it."""

import math
from collections.abc import Mapping
from typing import Any

from kcsxl.columns import label_key, label_text
from kcsxl.layout import UNUSED
from kcsxl.options import AUTO, NONE, OPTIONS, SWITCH, Options, as_setting
from kcsxl.reading.cells.kinds import is_blank
from kcsxl.terms import OPTION_VALUES, recognised
from kcsxl.training.fit import Fit


def used_options(fit: Fit) -> dict[str, Any]:
    """Return every option of the model as it was used. A compact kernel's width is there both ways."""
    head, kernel = fit.model.head, fit.model.kernel
    used = fit.used.given() | {name: value for name, value in kernel.base.parameters.items() if name in OPTIONS}
    if (radial := kernel.radial) and math.isfinite(radial.support) and not radial.cityblock:
        used.setdefault("radius", radial.support)
    if head.positive is not None:
        used["positive"] = head.positive
    if head.has_probabilities:
        used["focus"] = head.classes[head.decision.focus]
    return used | {"textbook": bool(fit.used.textbook), "folds": fit.validation.folds if fit.validation else 0}


def to_cells(options: Options, absent: str) -> dict[str, Any]:
    return {name: OPTIONS[name].values.as_term(_cell(name, getattr(options, name), absent)) for name in OPTIONS}


def untranslated(name: str, cell: Any) -> Any:
    """Return an option's cell with a word of ours in English. A name that looks like such a word is in quotes."""
    return recognised(cell, OPTIONS[name].values.terms) if name in OPTIONS else cell


def from_cells(cells: Mapping[str, Any]) -> Options:
    values = {}
    for name, cell in cells.items():
        if is_blank(cell) or (_means_absent(cell) and (name, label_key(cell)) != ("kernel", AUTO)):
            continue
        is_name = name in OPTIONS and OPTIONS[name].values.expected is None and name not in ("features", "ignore")
        values[name] = cell[1:-1] if is_name and _is_quoted(cell) else cell
    return Options.parse(values)


def _cell(name: str, value: Any, absent: str) -> Any:
    if OPTIONS[name].values is SWITCH:
        return "yes" if value else "no"
    if value is None or value == ():
        return None if name == "kernel" else absent  # as the kernel, auto means to compare them all
    if isinstance(value, tuple):
        values = OPTIONS[name].values
        return ", ".join(str(values.as_term(entry)) if values.expected else _listed(entry) for entry in value)
    is_name = OPTIONS[name].values.expected is None
    return f'"{value}"' if is_name and (_looks_like_ours(value) or _is_quoted(value)) else as_setting(value)


def _listed(name: str) -> str:
    plain = not _looks_like_ours(name) and not set(name) & set(',、"')
    return name if plain else '"{}"'.format(name.replace('"', '""'))


def _looks_like_ours(name: Any) -> bool:
    return _means_absent(name) or recognised(name, (OPTION_VALUES[AUTO], OPTION_VALUES[NONE])) != name


def _means_absent(cell: Any) -> bool:
    return label_key(cell) in (AUTO, UNUSED)


def _is_quoted(cell: Any) -> bool:
    text = label_text(cell)
    return len(text) > 2 and text[0] == text[-1] == '"'

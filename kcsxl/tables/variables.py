"""A column of cells as a feature, as labels or as weights. Files, frames, arrays and ranges all come through here."""

from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np

from kcsxl.cells.kinds import is_blank, is_dash
from kcsxl.columns import Column, Kind, label_key
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.tables.cells import Cells

_YES_OR_NO = {"y", "yes", "t", "true", "1", "n", "no", "f", "false", "0"}


def typed_feature(cells: Cells, kind: Kind | None = None) -> Column:
    """As the `kind` that a model has for it or, in training, as what its cells show it to be."""
    if kind:
        return replace(cells, expects_units=True).typed(kind)
    remedy = Message("Correct these cells.", "Or leave the column out with {--ignore:{name}}.", name=cells.name)
    column = replace(cells, remedy=remedy).typed()
    # A column of 1 or blank is a tick, like one of x or blank. As a number it would be constant.
    gaps = np.isnan(column.values)
    ticks = column.kind == "number" and gaps.any() and not gaps.all() and (column.values[~gaps] == 1).all()
    return replace(column, kind="category", values=column.values - 1, levels=("1",)) if ticks else column


def typed_weights(cells: Cells) -> Column:
    column = cells.typed("number")
    if wrong := np.flatnonzero(~(column.values >= 0)).tolist():
        place, found = cells.place(wrong), cells.values[wrong[0]]
        raise InputError(
            "{place}: {found!q} is not a weight.", "Give every row one of 0 or more.", place=place, found=found
        )
    return column


def typed_labels(cells: Cells, ask_about_typos: bool, already_typed: Column | None = None) -> Column:
    labels = already_typed or cells.typed()
    unlabelled = {cells.values[row] for row in np.flatnonzero(np.isnan(labels.values))}
    words = sorted(cell for cell in unlabelled if isinstance(cell, str) and not is_blank(cell))
    if labels.kind == "category" and (dashes := _dashes_for_no_label(labels)):
        labels = replace(cells, values=["" if is_dash(c) else c for c in cells.values], notes=[]).typed("category")
        words += dashes
    for word in words:
        cells.note(Message("{word!q} in {name!q} was taken as no label.", "If it is a class, rename it.", word=word))
    if ask_about_typos and len(labels.levels) > 2:
        _refuse_two_spellings(cells, _counts(labels))
        _refuse_lone_label(cells, labels)
    return labels


def _counts(labels: Column) -> dict[str, int]:
    counts = np.bincount(labels.values[~np.isnan(labels.values)].astype(np.intp))
    return dict(zip(map(label_key, labels.levels), counts.tolist(), strict=False))


def _dashes_for_no_label(labels: Column) -> list[str]:
    """A dash beside two classes or more is no label, unless it is the opposite of + or the commonest of them."""
    counts = _counts(labels)
    dashes = [key for key in counts if is_dash(key)]
    if len(counts) - len(dashes) < 2 or {"+", "±"} & counts.keys() or max(counts, key=counts.__getitem__) in dashes:
        return []
    return dashes


def _refuse_lone_label(cells: Cells, labels: Column) -> None:
    """A label that stands once, beside two others or much like one, would otherwise become a class of its own."""
    counts = _counts(labels)
    common = {key: level for key, level in zip(counts, labels.levels, strict=True) if counts[key] >= 3}
    for lone in [key for key, count in counts.items() if count == 1]:
        if any(len(counts) == 3 or SequenceMatcher(None, lone, key).ratio() >= 0.65 for key in common):
            cells.refuse(
                {cell for cell in cells.values if label_key(cell) == lone},
                Message("{found!q} stands only once in column {name!q}, beside {usual!q:4}.", usual=[*common.values()]),
                Message("Correct it.", "Or give {--task:classify} if it really is a class of its own."),
            )


def _refuse_two_spellings(cells: Cells, counts: dict[str, int]) -> None:
    """Y, N, yes and no are two classes, and so are M, F, male and female."""
    initials = {key for key in counts if key.isalpha() and len(key) == 1}
    shortened = len(initials) > 1 and sorted(initials) == sorted(key[0] for key in counts.keys() - initials)
    if shortened or counts.keys() <= _YES_OR_NO:
        usual = counts.keys() - initials if shortened else set(sorted(counts, key=counts.__getitem__)[-2:])
        cells.refuse(
            {cell for cell in set(cells.values) if label_key(cell) in counts.keys() - usual},
            Message("{found!q} seems to be another spelling in {name!q}, beside {usual!q}.", usual=sorted(usual)),
            Message("Spell each class one way.", "Or give {--task:classify} if they really differ."),
        )

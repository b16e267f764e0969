"""The training rows among which similar ones are sought, and their copy on the hidden sheet."""

from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import Indices, int_if_whole, label_text
from kcsxl.formula.address import Area
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.similar import KnownRows
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.reading.cells.kinds import is_blank, is_number
from kcsxl.reading.sources.source import Source

_MOST_ROWS, _MOST_CELLS = 10_000, 150_000
FIRST_STORED = 3
"""The columns before the stored values have each row's number, its identifier and its target."""


def rows_to_keep(trained_on: Indices, width: int) -> Indices:
    """Return the rows that are kept, for a model with so many features. Of a large table they are an even sample."""
    most = max(min(_MOST_ROWS, _MOST_CELLS // width), 100)
    return trained_on[np.linspace(0, len(trained_on) - 1, min(most, len(trained_on))).round().astype(np.intp)]


def write_known_rows(workings: Workings, known: KnownRows, suffix: str) -> Area:
    columns: list[Any] = [known.numbers, known.identifiers, known.truths, *known.stored.T]
    areas = [workings.column(_("known row"), values) for values in columns]
    whole = replace(areas[0], right=areas[-1].right)
    workings.page.book.name(f"svm_similar{suffix}", whole, hidden=True)
    return whole


def read_known_rows(source: Source, model: FrozenModel, suffix: str) -> KnownRows | None:
    """Return the rows in a result. A model that was handed on, or one of an earlier format, has none."""
    cells = source.named(f"svm_similar{suffix}")
    if cells is None or cells.shape[1] != FIRST_STORED + len(model.encoding.features):
        return None
    if not all(map(is_number, np.delete(cells, [1, 2], axis=1).flat)):
        return None
    identifiers, truths = ([None if is_blank(c) else int_if_whole(c) for c in cells[:, at].tolist()] for at in (1, 2))
    return KnownRows(model, cells[:, 0].astype(np.intp), identifiers, truths, cells[:, FIRST_STORED:].astype(float))


def in_words(known: KnownRows, place: int) -> str:
    """Return a row as it is listed, such as: P-104 (NG)."""
    name, truth = known.identifiers[place], known.truths[place]
    name = _("row {number}", number=known.numbers[place]) if name is None else label_text(name)
    return name if truth is None else f"{name} ({_shown(truth, known.model.encoding.target_format)})"


def _shown(truth: Any, number_format: NumberFormat) -> str:
    if not is_number(truth):
        return label_text(truth)
    return (
        number_format.rounded_text(truth, 5)
        if number_format == GENERAL and round(truth, 4) != truth
        else replace(number_format, is_grouped=True).text(truth)
    )

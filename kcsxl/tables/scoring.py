"""Reading a table of rows to put to a model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kcsxl.columns import Indices, Kind
from kcsxl.options import Options
from kcsxl.tables.choice import choose_region
from kcsxl.tables.finder import Region
from kcsxl.tables.names import match_name, model_columns
from kcsxl.tables.reasons import Reason
from kcsxl.tables.sources import Source
from kcsxl.tables.table import Table, cells_of, reading_notes
from kcsxl.tables.variables import typed_feature, typed_labels, typed_weights


def read_rows(
    source: Source,
    options: Options,
    features: Sequence[tuple[str, Kind]],
    target: str | None = None,
    passed_over: Collection[str] = (),
) -> Table:
    wanted = [name for name, _ in features] + ([target] if target else [])
    region = choose_region(source, options, wanted, passed_over)
    return type_rows(replace(region, where=source.label), options, wanted, [kind for _, kind in features])


def type_rows(region: Region, options: Options, wanted: list[str], kinds: list[Kind]) -> Table:
    """`wanted` names a feature for each of `kinds`, and then the target if there is to be one."""
    indices = model_columns(region.where, region.names, wanted, headed=region.header is not None)
    labelled = len(wanted) > len(kinds)
    if not labelled:
        region = _with_doubtful_rows(region, region.columns[indices], kinds)
    cells = cells_of(region, options)
    used = [cells[index] for index in indices]
    named = zip(used, kinds, wanted, strict=False)
    features = [replace(typed_feature(column, kind), name=name) for column, kind, name in named]
    labels = typed_labels(used[-1], ask_about_typos=False) if labelled else None
    weighted = match_name(region.names, options.weights) if labelled and options.weights else None
    weights = None if weighted is None else typed_weights(cells[weighted])
    return Table(region, features, labels, weights, notes=reading_notes(region, used), options=options)


def _with_doubtful_rows(region: Region, columns: Indices, kinds: list[Kind]) -> Region:
    """A name with no values yet looks like a note, and the category Average like a total. Both are owed an answer."""
    filled, worded = region.grid.filled, np.array(kinds) == "category"

    def is_data(row: int, reason: Reason) -> bool:
        if reason is Reason.TOTAL:
            return bool(worded.any() and filled[row, columns].all())
        follows_on = filled[row - 1, region.columns].any()
        return reason is Reason.NOTE and bool(follows_on) and not filled[row, columns[~worded]].any()

    rows = {row for row, reason in region.skipped.items() if is_data(row, reason)}
    skipped = {row: reason for row, reason in region.skipped.items() if row not in rows}
    return replace(region, rows=np.union1d(region.rows, list(rows)), skipped=skipped) if rows else region

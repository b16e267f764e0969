"""Reading a table of rows to put to a model."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kcsxl.columns import Kind
from kcsxl.errors import InputError
from kcsxl.messages import quoted, some
from kcsxl.options import Options
from kcsxl.tables.choice import choose_region
from kcsxl.tables.extras import NOTE, TOTAL
from kcsxl.tables.finder import Region
from kcsxl.tables.header import match_name
from kcsxl.tables.roles import without_dashes
from kcsxl.tables.sources import Source
from kcsxl.tables.table import Table, cells_of, reading_notes


def read_rows(
    source: Source,
    selection: Options,
    features: Sequence[tuple[str, Kind]],
    target: str | None = None,
    passed_over: Collection[str] = (),
) -> Table:
    """Columns are matched by name or, if the table has no header, by position."""
    names = [name for name, _ in features] + ([target] if target else [])
    region, _ = choose_region(source, selection, names, passed_over)
    places = [match_name(region.names, name) for name in names]
    if absent := [name for name, place in zip(names, places, strict=True) if place is None]:
        if region.header is not None or len(region.names) != len(names):
            has = some([quoted(name) for name in region.names], 8) if any(region.named) else "no header"
            raise InputError(
                f"{source.label} has no column {some([quoted(name) for name in absent], 5)}, which the model needs. "
                f"It has {has}. Head the columns as they were in training."
            )
        places = list(range(len(names)))
    indices = [place for place in places if place is not None]
    if not target:
        region = _with_doubtful_rows(region, indices, [kind for _, kind in features])
    cells = cells_of(region, selection, "Correct these cells.")
    found = [replace(cells[index], expects_units=True) for index in indices[: len(features)]]
    columns = [column.typed(kind) for column, (_, kind) in zip(found, features, strict=True)]
    labels = without_dashes(cells[indices[-1]].typed(), cells[indices[-1]]) if target else None
    return Table(region, columns, labels, notes=reading_notes(region, [cells[index] for index in indices]))


def _with_doubtful_rows(region: Region, indices: list[int], kinds: list[Kind]) -> Region:
    """A name with no values yet looks like a note, and the category Average like a total. Both are owed an answer."""
    filled, columns, worded = region.grid.filled, region.columns[indices], np.array(kinds) == "category"

    def is_data(row: int, reason: str) -> bool:
        if reason == TOTAL:
            return bool(worded.any() and filled[row, columns].all())
        return (
            reason == NOTE and bool(filled[row - 1, region.columns].any()) and not filled[row, columns[~worded]].any()
        )

    rows = {row for row, reason in region.skipped.items() if is_data(row, reason)}
    skipped = {row: reason for row, reason in region.skipped.items() if row not in rows}
    return replace(region, rows=np.union1d(region.rows, list(rows)), skipped=skipped) if rows else region

"""Reading a table of rows to put to a model."""

from collections.abc import Collection, Sequence

from kcsxl.columns import Kind, label_key
from kcsxl.errors import InputError, quoted, some
from kcsxl.options import Selection
from kcsxl.reading.choice import choose_region
from kcsxl.reading.sources import Source
from kcsxl.reading.table import Table, cells_of, reading_notes


def read_rows(
    source: Source,
    selection: Selection,
    features: Sequence[tuple[str, Kind]],
    target: str | None = None,
    passed_over: Collection[str] = (),
) -> Table:
    """Columns are matched by name or, if the table has no header, by position."""
    names = [name for name, _ in features] + ([target] if target else [])
    region, _ = choose_region(source, selection, names, passed_over)
    cells = cells_of(region, selection, "Correct these cells.")
    keys = [label_key(name) for name in region.names]
    if absent := [name for name in names if label_key(name) not in keys]:
        if region.header is not None or len(keys) != len(names):
            has = some([quoted(name) for name in region.names], 8) if any(region.named) else "no header"
            raise InputError(
                f"{source.label} has no column {some([quoted(name) for name in absent], 5)}, which the model needs. "
                f"It has {has}. Head the columns as they were in training."
            )
        found = cells
    else:
        found = [cells[keys.index(label_key(name))] for name in names]
    columns = [column.typed(kind) for column, (_, kind) in zip(found, features, strict=False)]
    return Table(region, columns, found[-1].typed() if target else None, notes=reading_notes(region))

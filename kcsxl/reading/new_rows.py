"""Reading a table of new rows for a model to predict."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from kcsxl.columns import ColumnKind, Indices, Input
from kcsxl.options import Options
from kcsxl.reading.cells.overrides import ColumnOverrides
from kcsxl.reading.cells.typed_columns import typed_inputs, typed_labels, typed_weights
from kcsxl.reading.column_lookup import match_name, model_columns
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.regions.table_choice import choose_region
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table, cells_of, reading_notes


def read_rows(
    source: Source,
    options: Options,
    features: Sequence[Input],
    target: Input | None = None,
    excluded_sheets: Collection[str] = (),
) -> Table:
    """Find the table that has a model's columns, and return it typed as the model's own rows were."""
    region = choose_region(source, options, _names(features, target), excluded_sheets)
    return type_rows(replace(region, where=source.label), options, features, target)


def type_rows(region: Region, options: Options, features: Sequence[Input], target: Input | None = None) -> Table:
    """Return a region's rows, typed as the model's own rows were."""
    indices = model_columns(region.where, region.names, _names(features, target), headed=region.header is not None)
    if target is None:
        region = _with_skipped_cases(region, region.columns[indices], [feature.kind for feature in features])
    cells = cells_of(region, options)
    used, labels = [cells[index] for index in indices], None
    columns = typed_inputs(used[: len(features)], features)
    if target:
        overrides = ColumnOverrides(as_categories=target.kind == "category" or None)
        known = replace(used[-1], overrides=overrides, trained=target.reading)
        labels = typed_labels(known, options, ask_about_typos=False)
    weights_index = match_name(region.names, options.weights) if target and options.weights else None
    weights = None if weights_index is None else typed_weights(cells[weights_index])
    return Table(region, columns, labels, weights, notes=reading_notes(region, used), options=options)


def _names(features: Sequence[Input], target: Input | None) -> list[str]:
    return [column.name for column in (*features, target) if column]


def _with_skipped_cases(region: Region, columns: Indices, kinds: list[ColumnKind]) -> Region:
    """Return the region with those skipped rows restored that may be cases to predict.

    A name with no values yet looks like a note, and the category Average like a total. Both are owed an answer.
    """
    filled, categorical = region.grid.filled, np.array(kinds) == "category"

    def is_data(row: int, reason: Exclusion) -> bool:
        if reason is Exclusion.TOTAL:
            return bool(categorical.any() and filled[row, columns].all())
        follows_on = filled[row - 1, region.columns].any()
        return reason is Exclusion.NOTE and bool(follows_on) and not filled[row, columns[~categorical]].any()

    rows = {row for row, reason in region.skipped.items() if is_data(row, reason)}
    skipped = {row: reason for row, reason in region.skipped.items() if row not in rows}
    return replace(region, rows=np.union1d(region.rows, list(rows)), skipped=skipped) if rows else region

"""Reading a table of new rows for a model to predict."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from kcsxl.columns import Input
from kcsxl.options import Options
from kcsxl.reading.cells.overrides import ColumnOverrides
from kcsxl.reading.cells.typed_columns import typed_inputs, typed_labels, typed_weights
from kcsxl.reading.column_lookup import has_all, match_name, model_columns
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
    training: Table | None = None,
) -> Table:
    """Find the table that has a model's columns, and return it typed as the model's own rows were.

    A table with no header may hold just those columns, or else all those of the `training` table.
    """
    wanted, kinds = _names(features, target), [] if target else [feature.kind for feature in features]
    region = choose_region(source, options, wanted, excluded_sheets, kinds=kinds)
    if training and region.header is None:
        region = _named_as_in_training(region, training, wanted)
    return type_rows(replace(region, where=source.label), options, features, target)


def type_rows(region: Region, options: Options, features: Sequence[Input], target: Input | None = None) -> Table:
    """Return a region's rows, typed as the model's own rows were."""
    indices = model_columns(region.where, region.names, _names(features, target), headed=region.header is not None)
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


def _named_as_in_training(region: Region, training: Table, wanted: list[str]) -> Region:
    """Return a region that has no header with the training table's names, if it is laid out as that table is.

    It may lack the target's column. An empty column is no part of a region, so the columns' letters are tried too.
    """
    names, target = training.region.names, training.target and training.target.name
    by_letter = dict(zip(training.region.letters, names, strict=True))
    without_target = [name for name in names if name != target]
    for layout in (names, without_target, [by_letter[letter] for letter in region.letters if letter in by_letter]):
        if len(layout) == len(region.names) and has_all(layout, wanted):
            return replace(region, names=layout)
    return region

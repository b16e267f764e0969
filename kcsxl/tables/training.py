"""Reading the table to learn from."""

from collections.abc import Collection
from dataclasses import replace

from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.options import Options
from kcsxl.tables.choice import choose_region
from kcsxl.tables.finder import Region
from kcsxl.tables.header import NUMBER, WORD, sort_of
from kcsxl.tables.inference import choose_target, usable_columns
from kcsxl.tables.roles import named_roles
from kcsxl.tables.sources import Source
from kcsxl.tables.structure import take_structure
from kcsxl.tables.table import Table, cells_of, reading_notes, without_empty_rows
from kcsxl.tables.variables import typed_feature, typed_labels, typed_weights
from kcsxl.xlsx.address import Area


def read_table(source: Source, options: Options, passed_over: Collection[str | None] = ()) -> Table:
    return type_table(find_table(source, options, passed_over), options)


def find_table(
    source: Source, options: Options, passed_over: Collection[str | None] = (), near: Area | None = None
) -> Region:
    """Of several tables, one that overlaps `near` comes first, and then one with the columns that the options name."""
    wanted = [name for name in (options.target, *(options.features or ())) if name]
    return choose_region(source, options, wanted, passed_over, near)


def type_table(region: Region, options: Options, derived: Collection[str] = (), chosen: bool = True) -> Table:
    """`derived` are the headers of columns computed from the model's own answers, which are never read.

    Any features in the options were `chosen` one by one, or else are simply all the columns that were selected.
    """
    try:
        return _typed(region, options, derived, chosen)
    except InputError:
        _refuse_sideways(region)
        raise


def _typed(region: Region, options: Options, derived: Collection[str], chosen: bool) -> Table:
    if len(region.rows) < 2:
        raise InputError("{where} has fewer than two rows of data.", "Add rows below the header.", where=region.where)
    roles, cells = named_roles(region, options, derived), cells_of(region, options)
    named = {index: typed_feature(cells[index]) for index in roles.features}
    seeking = roles.target is None and options.task != "outliers"
    found = usable_columns(roles, cells, region.named, seeking)
    target = choose_target(roles, found) if seeking else roles.target
    features = {index: column for index, column in (named if options.features else found).items() if index != target}
    structure = take_structure(replace(roles, features=roles.features if chosen else []), cells, features, target)
    if not features:
        raise roles.no_features()

    labels = None
    if target is not None and options.task != "outliers":
        labels = typed_labels(cells[target], options.task is None, found.get(target))
    weights = None if roles.weights is None else typed_weights(cells[roles.weights])
    left_out = {region.names[index]: reason for index, reason in sorted(roles.left_out.items())}
    notes = reading_notes(
        region, [column for index, column in enumerate(cells) if index in features or index == target]
    )
    if region.lesser:
        notes.append(
            Message("Smaller tables were passed over: {titles}.", "Choose with {--range}.", titles=region.lesser)
        )
    table = Table(region, list(features.values()), labels, weights, left_out, notes, roles.options, structure)
    return without_empty_rows(table)


def _refuse_sideways(region: Region) -> None:
    """For a table that could not be read: a wide one with its names down the side is the likelier cause."""
    rows = sorted([*region.rows.tolist(), *region.skipped])
    if len(region.columns) < max(6, len(rows) + 2):
        return
    sorts = [[sort_of(cell) for cell in region.grid.cells[row, region.columns[:30]]] for row in rows]
    of_words, of_numbers = (any(set(row[1:]) == {sort} for row in sorts) for sort in (WORD, NUMBER))
    heads = region.grid.cells[region.header, region.columns].tolist() if region.header is not None else []
    unheaded = 2 * len(set(heads)) <= len(heads)
    if all(row[0] == WORD for row in sorts) and of_numbers and (of_words or unheaded):
        raise InputError(
            "{where}, {cells}: the table seems to run sideways, with a column for each case.",
            "Copy it, and use Paste Special > Transpose to give each case a row.",
            where=region.where,
            cells=region.area.plain,
        ) from None

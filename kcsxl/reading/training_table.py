"""Reading the table to learn from."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial

from kcsxl.columns import Column
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.messages import Message
from kcsxl.options import Options, names_in
from kcsxl.reading.cells.typed_columns import (
    ask_about_ambiguities,
    ask_about_blank_labels,
    raise_if_any,
    type_each,
    typed_labels,
    typed_weights,
)
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.regions.sideways import refuse_sideways
from kcsxl.reading.regions.table_choice import choose_region
from kcsxl.reading.roles.candidates import candidates_in
from kcsxl.reading.roles.named_roles import named_roles
from kcsxl.reading.roles.resolver import resolve
from kcsxl.reading.roles.telling_blanks import columns_with_telling_blanks
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table, cells_of, reading_notes, without_empty_rows


def read_table(source: Source, options: Options, excluded_sheets: Collection[str | None] = ()) -> Table:
    """Find the table in a source, and return it with its columns typed and given their roles."""
    return type_table(find_table(source, options, excluded_sheets), options)


def find_table(
    source: Source, options: Options, excluded_sheets: Collection[str | None] = (), near: Area | None = None
) -> Region:
    """Return the region to learn from.

    Of several tables, one that overlaps `near` comes first, and then one with the columns that the options name.
    """
    wanted = [*names_in(options.target or ()), *(options.features or ())]
    return choose_region(source, options, wanted, excluded_sheets, near)


def type_table(region: Region, options: Options, derived: Collection[str] = (), chosen: bool = True) -> Table:
    """Return a region's columns, typed and given their roles.

    `derived` are the headers of columns computed from the model's own answers, which are never read.

    Any features in the options were `chosen` one by one, or else are simply all the columns that were selected.
    """
    try:
        return _typed_table(region, options, derived, chosen)
    except InputError as error:
        refuse_sideways(region, error)
        raise


def _typed_table(
    region: Region, options: Options, derived: Collection[str], chosen: bool, unfilled: Collection[int] = ()
) -> Table:
    if len(region.rows) < 2:
        raise InputError("{where} has fewer than two rows of data.", "Add rows below the header.", where=region.where)
    roles = named_roles(region, options, derived)
    as_written = cells_of(region, roles.options)
    found = candidates_in(region, roles, as_written, chosen, unfilled)
    cells, target, errors = found.cells, found.target, dict(found.errors)

    jobs: dict[int, Callable[[], Column]] = {}
    if target is not None and options.task != "outliers":
        errors.pop(target, None)
        jobs[target] = partial(typed_labels, cells[target], options, ask_about_typos=options.task is None)
    if roles.weights is not None:
        jobs[roles.weights] = partial(typed_weights, cells[roles.weights])
    others: dict[int | None, Column] = dict(type_each(jobs, errors).items())
    raise_if_any(errors)
    labels, weights = others.get(target), others.get(roles.weights)
    if labels and not unfilled and (unfilled := columns_with_telling_blanks(found, as_written, labels)):
        return _typed_table(region, options, derived, chosen, unfilled)

    schema = resolve(replace(roles, features=roles.features if chosen else []), found, labels)
    used = dict(schema.features) | ({target: labels} if target is not None and labels else {})
    ask_about_ambiguities([(cells[index], used[index]) for index in sorted(used)], roles.options)
    if target is not None and labels:
        ask_about_blank_labels(cells[target], labels)

    left_out = {region.names[index]: reason for index, reason in sorted(schema.left_out.items())}
    # How a column was read is also why it may have been left out.
    noted = sorted(
        {*used, *(i for i, why in schema.left_out.items() if why in (Exclusion.IDENTIFIER, Exclusion.GROUP))}
    )
    notes = reading_notes(region, [cells[index] for index in noted])
    notes += _region_notes(
        region, region.formulas.dependent_on(target, schema.features) if labels and target is not None else []
    )
    remarks = {region.names[index]: [*schema.reasons.get(index, ()), *cells[index].notes] for index in noted}
    features = list(schema.features.values())
    table = Table(region, features, labels, weights, left_out, notes, roles.options, schema.structure, remarks)
    return without_empty_rows(table)


def _region_notes(region: Region, leaks: Collection[int]) -> Iterator[Message]:
    """Yield the notes on features that are computed from the target, and on other tables that were passed over."""
    if leaks:
        remedy = Message("If it is not known at the time of predicting, take it out of {--features}.")
        yield Message("{names!q:5} is computed from the target.", remedy, names=[region.names[i] for i in leaks])
    if titles := region.smaller_tables:
        yield Message("These smaller tables were not used: {titles}.", "Choose with {--range}.", titles=titles)
    if titles := region.calculation_tables:
        yield Message(
            "These tables look like calculations, and were not used: {titles}.", "Choose with {--range}.", titles=titles
        )

"""Reading the table to learn from."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from kcsxl.columns import Column
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.messages import Message
from kcsxl.options import Options
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.typed_columns import (
    ask_about_ambiguities,
    ask_about_blank_labels,
    raise_if_any,
    type_each,
    typed_feature,
    typed_labels,
    typed_weights,
)
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.regions.sideways import refuse_sideways
from kcsxl.reading.regions.table_choice import choose_region
from kcsxl.reading.roles.group_and_time import take_structure
from kcsxl.reading.roles.named_roles import Roles, named_roles
from kcsxl.reading.roles.target_choice import choose_target
from kcsxl.reading.roles.unusable_columns import usable_columns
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
    wanted = [name for name in (options.target, *(options.features or ())) if name]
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


def _typed_table(region: Region, options: Options, derived: Collection[str], chosen: bool) -> Table:
    if len(region.rows) < 2:
        raise InputError("{where} has fewer than two rows of data.", "Add rows below the header.", where=region.where)
    roles = named_roles(region, options, derived)
    cells, errors = cells_of(region, roles.options), dict[int, InputError]()
    target, features, remarks = _choose_target_and_features(region, roles, cells, chosen, errors)

    jobs: dict[int, Callable[[], Column]] = {}
    if target is not None and options.task != "outliers":
        errors.pop(target, None)
        jobs[target] = partial(typed_labels, cells[target], options, ask_about_typos=options.task is None)
    if roles.weights is not None:
        jobs[roles.weights] = partial(typed_weights, cells[roles.weights])
    others: dict[int | None, Column] = dict(type_each(jobs, errors).items())
    raise_if_any(errors)
    labels, weights = others.get(target), others.get(roles.weights)

    structure = take_structure(replace(roles, features=roles.features if chosen else []), cells, features, target)
    if not features:
        raise roles.no_features()
    used = features | ({target: labels} if target is not None and labels else {})
    ask_about_ambiguities([(cells[index], used[index]) for index in sorted(used)], roles.options)
    if target is not None and labels:
        ask_about_blank_labels(cells[target], labels)

    left_out = {region.names[index]: reason for index, reason in sorted(roles.left_out.items())}
    # That a column was read as codes is also why it may have been left out.
    noted = {*used, *(index for index, reason in roles.left_out.items() if reason is Exclusion.IDENTIFIER)}
    notes = reading_notes(region, [cells[index] for index in sorted(noted)])
    if target is not None and labels and (leaks := region.formulas.dependent_on(target, features)):
        remedy = Message("If it is not known before the target is, take it out of {--features}.")
        notes.append(
            Message("{names!q:5} is computed from the target.", remedy, names=[region.names[i] for i in leaks])
        )
    if region.smaller_tables:
        notes.append(
            Message(
                "Smaller tables were passed over: {titles}.", "Choose with {--range}.", titles=region.smaller_tables
            )
        )
    if region.calculation_tables:
        notes.append(
            Message(
                "Taken for workings: {titles}.", "If one is the data, give {--range}.", titles=region.calculation_tables
            )
        )
    remarks_by_name = {region.names[index]: [*remarks.get(index, ()), *cells[index].notes] for index in noted}
    table = Table(
        region, list(features.values()), labels, weights, left_out, notes, roles.options, structure, remarks_by_name
    )
    return without_empty_rows(table)


def _choose_target_and_features(
    region: Region, roles: Roles, cells: list[ColumnCells], chosen: bool, errors: dict[int, InputError]
) -> tuple[int | None, dict[int, Column], dict[int, list[Message]]]:
    """Return the target's index, the features, and remarks on why each was chosen.

    The errors of columns that have bad cells and would be used are added to `errors`.
    """
    options, formulas, remarks = roles.options, region.formulas, {}
    roles.left_out.update({index: Exclusion.WORKINGS for index in formulas.side_columns() if index in roles.rest})
    named = type_each({index: partial(typed_feature, cells[index]) for index in roles.features}, errors)
    target, seeking_target = roles.target, roles.target is None and options.task != "outliers"
    usable = usable_columns(roles, cells, region.named, seeking_target, errors)
    computed = formulas.computed_from([*usable, *named, *errors])
    if seeking_target:
        # Errors in a column of formulas do not matter if it turns out to depend on the target.
        if errors.keys() - computed:
            raise_if_any(errors)
        target, why = choose_target(roles, usable, [index for index in computed if index in usable])
        remarks[target] = [why]
    features = {index: column for index, column in (named if options.features else usable).items() if index != target}
    named_by_user = options.features and chosen
    if target is not None and options.task != "outliers" and not named_by_user:
        for index in formulas.dependent_on(target, roles.rest):
            if roles.left_out.get(index) is not Exclusion.WORKINGS:
                roles.left_out[index] = Exclusion.OF_TARGET
            features.pop(index, None)
            errors.pop(index, None)
    independent = features.keys() - set(formulas.dependent_on(target, features) if target is not None else ())
    remarks |= {
        index: [Message("It is a formula of other columns, but not of the target.")]
        for index in computed
        if index in independent
    }
    return target, features, remarks

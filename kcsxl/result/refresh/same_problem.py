"""Reading the table to learn from, so that a refresh fits the same problem and never learns from our own answers."""

from dataclasses import replace
from typing import Any

from kcsxl.columns import Column, label_key
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.formula.lexer import Reference
from kcsxl.messages import Message
from kcsxl.options import COLUMNS, OPTIONS, Options
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.roles.named_roles import find_column
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table
from kcsxl.reading.training_table import find_table, type_table
from kcsxl.result.names import TITLES, is_our_name, our_sheets
from kcsxl.result.record import DATES, DECIMAL, UNIT
from kcsxl.result.refresh.kept_settings import KeptSettings
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.xlsx.dependence import Dependants


def table_to_learn(source: Source, given: Options, previous: PreviousResult | None = None) -> Table:
    """Return the table. Its `options` are those `given`, on top of any that still hold from the `previous` result."""
    kept = KeptSettings.of(previous) if previous else None
    options, passed_over = given.over(kept.options if kept else Options()), list(our_sheets(source.package).values())
    others = {label_key(name) for name in (options.score_sheet, None if options.test else options.test_sheet) if name}
    passed_over += [sheet for sheet in source.sheets if sheet and label_key(sheet) in others]
    region = find_table(source, options, passed_over, previous.area if previous else None)
    if kept is None:
        return type_table(region, options, _columns_from_our_answers(source, region))

    table = type_table(
        region, given.over(_settings_still_valid(kept, given, region)), _columns_from_our_answers(source, region)
    )
    return replace(table, features=[_as_first_read(column, kept.previous.record.facts) for column in table.features])


def _as_first_read(column: Column, facts: dict[str, Any]) -> Column:
    """Return a column with the unit, decimal mark and date order that it had before it was copied from a text file."""
    unit, mark, order = (facts.get(key + column.name, "") for key in (UNIT, DECIMAL, DATES))
    decimal, dates = column.reading.decimal or tuple(mark.split()), column.reading.dates or tuple(order.split())
    return replace(column, unit=column.unit or unit, reading=column.reading._replace(decimal=decimal, dates=dates))


def _settings_still_valid(kept: KeptSettings, given: Options, region: Region) -> Options:
    """Return the kept settings that still hold for this table, with these options `given`."""
    stored, previous = kept.options, kept.previous
    used, where = previous.record.used, region.grid.where
    before, same_table = Area.parse(used.range or ""), previous.area is None or previous.area.overlaps(region.area)
    columns = region.area.left, region.area.right
    if region.header is None and before and (before.left, before.right) != columns and used.target and same_table:
        if not given.target:
            remedy = Message("Name the column to predict with {--target}.")
            raise InputError("{where}: the table has no header, and its columns have changed.", remedy, where=where)
        stored = stored.without(stored.given(COLUMNS))

    # They were found by evidence, such as the order of the rows, that an edit can remove.
    found = {name: column for name in ("group", "time") if (column := getattr(used, name)) in region.names}
    taken = {given.target, given.weights, given.group, given.time, *(given.features or ())}
    stored = replace(stored, **{n: c for n, c in found.items() if not getattr(stored, n) and c not in taken})

    target = given.target or stored.target or used.target
    if not given.target and ("target" in given.cleared or target in (*(given.features or ()), *(given.ignore or ()))):
        target = None
    elif not given.target and target and target == used.target and target not in region.names:
        if not same_table:
            target = None
        elif not any(label_key(name) == label_key(target) for name in region.names):
            remedy = Message("Head it so again, or name the column to predict with {--target}.")
            raise InputError("{where} no longer has the column {name!q} to predict.", remedy, where=where, name=target)
    target = target and region.names[find_column(region, target, "target")]
    if label_key(target) == label_key(used.target):
        return replace(stored, target=target)

    outdated = [
        name for name in stored.given() if OPTIONS[name].of_target and (name == "cutoff" or not kept.is_new(name))
    ]
    features, ignore = (
        tuple(n for n in names or () if n != target) or None for names in (stored.features, stored.ignore)
    )
    return replace(stored.without(outdated), target=target, features=features, ignore=ignore)


def _columns_from_our_answers(source: Source, region: Region) -> list[str]:
    """Return the columns that depend on a result of ours, in this workbook or in one that it links to."""
    package, ours = source.package, our_sheets(source.package).values()
    if package is None or not (ours or package.related(package.workbook_part, "externalLink")):
        return []
    own_titles, usual_titles = ({title.casefold() for title in titles} for titles in (ours, TITLES.values()))

    def is_an_answer(reference: Reference) -> bool:
        sheet = (reference.sheet or "").casefold()
        if reference.external:
            return sheet in usual_titles or is_our_name(reference.name)
        return sheet in own_titles

    dependants = Dependants(package, [sheet for sheet in package.sheets if sheet.name not in ours], is_an_answer)
    areas = (region.grid.area(region.rows, region.columns[index : index + 1]) for index in range(len(region.names)))
    return [name for name, area in zip(region.names, areas, strict=True) if dependants.any_in(area)]

"""Reading the table to learn from, so that a refresh fits the same problem and never learns from our own answers."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

from kcsxl.columns import Column, label_key
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.messages import Message
from kcsxl.options import COLUMNS, OPTIONS, Options, names_in
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.roles.named_roles import find_column
from kcsxl.reading.several_targets import for_target, targets_in
from kcsxl.reading.sources.source import Source
from kcsxl.reading.table import Table
from kcsxl.reading.training_table import find_table, type_table
from kcsxl.result.names import our_sheets
from kcsxl.result.record import DATES, DECIMAL, UNIT, with_columns_renamed
from kcsxl.result.refresh import unused_columns
from kcsxl.result.refresh.feedback import columns_from_our_answers
from kcsxl.result.refresh.kept_problem import KeptProblem
from kcsxl.result.refresh.kept_settings import KeptSettings
from kcsxl.result.refresh.matching import cell_keys, match_columns
from kcsxl.result.refresh.previous import PreviousResult
from kcsxl.training.fit import Fit, fit_table

_MOST_SENTENCES = 3
_NEEDING_THEIR_COLUMNS = ("target", "features", "weights", "group", "time")
"""The settings in which a column that is gone is an error. The others just forget it."""


@dataclass(frozen=True)
class Refit:
    """A table to learn from, with what it keeps of the last fit."""

    table: Table
    """Its `options` are what the user asks for, now or in settings that still hold."""
    last: PreviousResult | None = None
    """The result that this fit continues, with its columns under their present names."""
    kept: dict[str, Any] = field(default_factory=dict)
    """The further options that keep the problem the same."""
    changes: list[Message] = field(default_factory=list)
    """What has become of the table's columns."""

    def holder_of(self, option: str, source: Source) -> Source:
        """Return the file with the sheet that an option names: the source, or the result to which the user added it."""
        last, sheet = self.last, label_key(getattr(self.table.options, option))
        return last.source if last and sheet in map(label_key, last.own_sheets(source)) else source

    def fit(self) -> Fit:
        options = replace(self.table.options, **self.kept)
        return fit_table(replace(self.table, options=options), options, kept=self.kept)


def table_to_learn(source: Source, given: Options, previous: PreviousResult | None = None) -> Table:
    """Return the table of the first target.

    Its `options` are those `given`, on top of any that still hold from the `previous` result.
    """
    first, *others = (refit.table for refit in read_refits(source, given, previous))
    return replace(first, for_other_targets=[column for other in others for column in other.typed_columns])


def read_refits(source: Source, given: Options, last: PreviousResult | None) -> list[Refit]:
    """Return the table for each target, read as the `last` result's was.

    That result is either in the source, or is about to be replaced. Then it counts only if it is of the same table.
    """
    kept = KeptSettings.of(last, source) if last else None
    options, passed_over = given.over(kept.options if kept else Options()), list(our_sheets(source.package).values())
    others = {label_key(name) for name in (options.score_sheet, None if options.test else options.test_sheet) if name}
    passed_over += [sheet for sheet in source.sheets if sheet and label_key(sheet) in others]
    region = find_table(source, options, passed_over, last.area if last else None)
    derived = columns_from_our_answers(source, region)

    def afresh(asked: Options, continued: PreviousResult | None = None) -> list[Refit]:
        return [Refit(type_table(region, each, derived), continued) for each in _for_each(asked, region, derived)]

    if not last:
        return afresh(given)
    in_its_place = last.source is source and (last.area is None or last.area.overlaps(region.area))
    last = last.with_columns_renamed(_renamed_columns(last, region, in_its_place))
    same_table = in_its_place or _has_most_inputs(last, region.names)
    if not same_table and last.source is not source:
        return afresh(given)
    kept = KeptSettings.of(last, source) if last.renames else kept
    assert kept
    asked = _settings_that_hold(kept, given, region, same_table)
    if not same_table or _has_lost_its_letters(last, region):
        return afresh(asked, last)
    refits, released = [], given.cleared | kept.edited
    for each in _for_each(asked, region, derived):
        problem = KeptProblem(last.record_for(each.target), region, each, released, last.new_features)
        refits.append(_with_the_problem_kept(problem, region, derived, last))
    return refits


def _for_each(options: Options, region: Region, derived: Collection[str]) -> list[Options]:
    """Return the options for each target."""
    names = targets_in(region, options, derived)
    if len(names) < 2:
        return [replace(options, target=names[0]) if names else options]
    return [for_target(options, name, names) for name in names]


def _settings_that_hold(kept: KeptSettings, given: Options, region: Region, same_table: bool) -> Options:
    """Return the options `given`, on top of the kept settings that still hold. Those are about the first target."""
    named = given.target or (kept.options.target if "target" not in given.cleared else None)
    if not named or len(names_in(named)) < 2 or len(names := targets_in(region, Options(target=named))) < 2:
        return given.over(_settings_still_valid(kept, given, region, same_table))
    return replace(
        given.over(_settings_still_valid(kept, replace(given, target=names[0]), region, same_table)), target=named
    )


def _with_the_problem_kept(
    problem: KeptProblem, region: Region, derived: Collection[str], last: PreviousResult
) -> Refit:
    table, record = type_table(region, problem.for_reading(), derived), problem.last
    freed = problem.freed if problem.keeps_the_inputs else []
    judged = unused_columns.judge(table, record, freed, derived)
    if more_inputs := [name for name in freed if judged.get(name) is Exclusion.NO_INPUT]:
        table = type_table(region, problem.for_reading(more_inputs), derived)

    asked = problem.as_asked(table.options)
    kept = {name: value for name, value in table.options.given().items() if value != getattr(asked, name)}
    table = replace(
        table,
        features=[_as_first_read(column, record.facts) for column in table.features],
        left_out=unused_columns.reasons(table, record, judged),
        options=asked,
    )
    changes = [*_renamings(last.renames), *unused_columns.offers(table, record, judged)]
    return Refit(table, last, kept | problem.for_fitting(table), changes)


def _renamings(renames: dict[str, str]) -> list[Message]:
    if len(renames) > _MOST_SENTENCES:
        return [Message("Columns were renamed: {moves:8}.", moves=[f"{old} → {new}" for old, new in renames.items()])]
    return [Message("The column {old!q} is now headed {now!q}.", old=old, now=new) for old, new in renames.items()]


def _renamed_columns(last: PreviousResult, region: Region, in_its_place: bool) -> dict[str, str]:
    """Return the new header of each column of the last fit that has one. Of another table, most must have stayed."""
    old_names = list(last.record.columns)
    if region.header is None or set(old_names) <= set(region.names) or set(region.names) <= set(old_names):
        return {}
    old = last.shown_rows.keys(old_names) if last.shown_rows else {}
    columns = zip(region.names, region.columns.tolist(), strict=True)
    new = {name: cell_keys(region.values(at)) for name, at in columns if name in old or name not in old_names}
    renames = match_columns(old_names, region.names, old, new)
    return renames if in_its_place or 2 * len(renames) <= len(old_names) else {}


def _has_most_inputs(last: PreviousResult, names: list[str]) -> bool:
    """Return whether a table has the last fit's target, and at least half of its inputs."""
    inputs, target = last.record.inputs, last.record.used.target
    return target in (None, *names) and 2 * len(set(inputs) & set(names)) >= max(len(inputs), 1)


def _has_lost_its_letters(last: PreviousResult, region: Region) -> bool:
    """Return whether a table with no header has other columns than it had, so that their names mean others."""
    before = Area.parse(last.record.used.range or "")
    return region.header is None and bool(
        before and (before.left, before.right) != (region.area.left, region.area.right)
    )


def _as_first_read(column: Column, facts: dict[str, Any]) -> Column:
    """Return a column with the unit, decimal mark and date order that it had before it was copied from a text file."""
    unit, mark, order = (facts.get(key + column.name, "") for key in (UNIT, DECIMAL, DATES))
    decimal, dates = column.reading.decimal or tuple(mark.split()), column.reading.dates or tuple(order.split())
    return replace(column, unit=column.unit or unit, reading=column.reading._replace(decimal=decimal, dates=dates))


def _settings_still_valid(kept: KeptSettings, given: Options, region: Region, same_table: bool) -> Options:
    """Return the kept settings that still hold for this table, with these options `given`."""
    stored, record = kept.options, kept.previous.record
    used, where = record.used, region.grid.where
    if same_table and used.target and _has_lost_its_letters(kept.previous, region):
        if not given.target:
            remedy = Message("Name the column to predict with {--target}.")
            raise InputError("{where}: the table has no header, and its columns have changed.", remedy, where=where)
        stored = stored.without(stored.given(COLUMNS))
    if gone := dict.fromkeys(record.columns.keys() - set(region.names)):
        needed = {option: getattr(stored, option) for option in _NEEDING_THEIR_COLUMNS}
        stored = replace(with_columns_renamed(stored, gone), **needed)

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

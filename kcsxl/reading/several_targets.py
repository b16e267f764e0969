"""Which columns are the targets, where there are several, and the options for each."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from kcsxl.columns import Floats, Mask
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.options import OPTIONS, Options, names_in
from kcsxl.reading.column_lookup import match_name, rejoin_split_names
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.roles.goals import MAXIMISE, MINIMISE, parse_goals
from kcsxl.reading.roles.named_roles import find_column
from kcsxl.reading.roles.target_choice import is_outcome
from kcsxl.reading.table import Table
from kcsxl.reading.training_table import type_table

MOST_TARGETS = 100
OF_THE_FIRST_TARGET = frozenset({"catch", *(name for name, option in OPTIONS.items() if option.of_target)})
_FEWEST_AMOUNTS = 5


def targets_in(region: Region, options: Options, derived: Collection[str] = ()) -> list[str]:
    """Return the targets that the options name or imply, by their exact headers. There may be none.

    A column with a goal is a target, unless it is named as a factor, or is only limited beside named targets.
    """
    pieces = [options.target] if options.target else []
    if options.target and match_name(region.names, options.target) is None:
        pieces = rejoin_split_names(region.names, names_in(options.target))
    names = [region.names[find_column(region, piece, "target")] for piece in pieces]
    if options.aim:
        factors = [*(options.vary or ()), *(options.features or ())]
        taken = {match_name(region.names, name) for name in rejoin_split_names(region.names, factors)}
        goals = [goal for goal in parse_goals(options.aim, region) if goal.aim in (MAXIMISE, MINIMISE) or not names]
        names += [goal.column for goal in goals if region.names.index(goal.column) not in taken]
        if not names:
            remedy = Message("Take the column to improve out of {--vary} and {--features}.")
            raise InputError("{option} has goals only for factors, and none for a result.", remedy, option="aim")
    if options.horizon and not names:
        with suppress(InputError):  # the reading for a target says what is wrong
            names = _still_running(type_table(region, replace(options, task="outliers"), derived))
    if len(names := list(dict.fromkeys(names))) > MOST_TARGETS:
        raise InputError(
            "There are {count} targets, and the limit is {limit}.",
            "Name fewer with {option}.",
            option="target",
            count=len(names),
            limit=MOST_TARGETS,
        )
    return names


def series_side_by_side(table: Table) -> list[str]:
    """Return the columns of a table that has a row for each period and a column for each product, or else none.

    A column such as Sales among others that are not headed so is rather the target, with its causes beside it.
    """
    structure = table.structure
    if (moments := structure.moments) is None or len(np.unique(moments)) < len(moments):
        return []
    calendar = [column.name for column in (structure.time, structure.year_part) if column]
    columns = [column for column in (*table.features, table.target) if column and column.name not in calendar]
    are_amounts = all(
        c.kind == "number" and len(np.unique(c.values[c.values >= 0])) >= _FEWEST_AMOUNTS for c in columns
    )
    are_headed_alike = len(set(map(is_outcome, columns))) == 1
    return [column.name for column in columns] if are_amounts and are_headed_alike else []


def _still_running(table: Table) -> list[str]:
    """Return those of the `series_side_by_side` that go on to the last period, but for their total."""
    names, moments = series_side_by_side(table), table.structure.moments
    if moments is None or not names:
        return []
    columns = [column for column in table.features if column.name in names]
    ends = [np.nanmax(moments[~np.isnan(column.values)]) for column in columns]
    totals = are_totals(np.array([column.values for column in columns]))
    return [c.name for c, end, is_total in zip(columns, ends, totals, strict=True) if end == max(ends) and not is_total]


def are_totals(series: Floats) -> Mask:
    """Return whether each row of figures is the sum of the others, as far as rounding tells."""
    whole = np.nansum(series, axis=0)
    return np.isclose(2 * np.nan_to_num(series), whole, rtol=0.005).all(axis=1) & (len(series) > 2)


def for_target(options: Options, name: str, names: list[str]) -> Options:
    """Return the options for one of several targets. Those that are about a target's values are for the first."""
    own = options if name == names[0] else options.without(OF_THE_FIRST_TARGET)
    features, ignore = (
        tuple(column for column in columns or () if column not in names) or None
        for columns in (own.features, own.ignore)
    )
    return replace(own, target=name, all_targets=tuple(names), features=features, ignore=ignore)


def refuse_several(table: Table) -> None:
    """Raise an error if the options name several targets, for a workbook that holds one model."""
    if table.options.all_targets:
        raise InputError(
            "This kind of workbook takes only one target.", "Name only one, or use kcsxl fit.", option="target"
        )

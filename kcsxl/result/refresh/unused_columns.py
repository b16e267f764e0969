"""Judging the columns that a refresh does not learn from: why each is left out, and which could be offered."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.options import NONE, listed
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.table import Table
from kcsxl.reading.training_table import type_table
from kcsxl.result.record import LEFT_OUT, Record, RecordedColumn

_MAY_PASS = (
    Exclusion.EMPTY,
    Exclusion.CONSTANT,
    Exclusion.DERIVED,
    Exclusion.OF_TARGET,
    Exclusion.WORKINGS,
    Exclusion.OTHER_TARGET,
)
"""The reasons that new rows or an edit can end."""
_MOST_SPELLED_OUT = 10


def judge(table: Table, last: Record, freed: Collection[str], derived: Collection[str]) -> dict[str, Exclusion]:
    """Return the reason for leaving out each unused column that is new or `freed`, or whose reason may have passed.

    The reason is NO_INPUT for a column that a first fit would learn from.
    """
    settled = {*(column.name for column in table.typed_columns), *table.left_out, table.options.target}
    unused = (name for name in table.region.names if name not in settled)
    names = [name for name in unused if name in freed or _needs_judging(last.columns.get(name))]
    return dict.fromkeys(names, Exclusion.NO_INPUT) | _exclusions(table, names, derived)


def reasons(table: Table, last: Record, judged: Mapping[str, Exclusion]) -> dict[str, Exclusion]:
    """Return why each column is left out. Unless it has been judged again, the reason is the last fit's."""
    earlier = {name: column.exclusion for name, column in last.columns.items()}
    known = {name: why for name, why in earlier.items() if why and why is not Exclusion.IGNORED} | dict(judged)
    if time := table.structure.time:
        known[time.name] = Exclusion.TIME
    in_use = {column.name for column in (*table.features, table.target, table.weights) if column}
    known = {name: why for name, why in known.items() if name not in in_use} | table.left_out
    return {name: known[name] for name in table.region.names if name in known}


def _needs_judging(column: RecordedColumn | None) -> bool:
    return column is None or column.use == LEFT_OUT or column.exclusion in _MAY_PASS


def _exclusions(table: Table, names: Sequence[str], derived: Collection[str]) -> dict[str, Exclusion]:
    """Return the reason for each of these columns that a first fit would leave out.

    A bad cell in one of them stops nothing, since the column is not in use.
    """
    if not names:
        return {}
    options, read = table.options, {*names, table.features[0].name, table.options.target}
    others = tuple(name for name in table.region.names if name not in read)
    alone = replace(options, features=None, ignore=others, weights=None, group=NONE, time=NONE, text=None)
    try:
        left_out = type_table(table.region, alone, derived).left_out
    except InputError:
        halves = (names[: len(names) // 2], names[len(names) // 2 :]) if len(names) > 1 else ()
        left_out = {name: why for half in halves for name, why in _exclusions(table, half, derived).items()}
    return {name: left_out[name] for name in names if name in left_out}


def offers(table: Table, last: Record, judged: Collection[str]) -> list[Message]:
    """Return the messages that name the columns which have become fit to learn from, and say how to use them."""
    usable = (name for name in judged if table.left_out.get(name) is Exclusion.NO_INPUT)
    names = [name for name in usable if name not in last.columns or not table.options.features]
    inputs, messages = [column.name for column in table.features], []
    for are_new in (True, False):
        if chosen := [name for name in names if (name not in last.columns and last.has_every_column) == are_new]:
            remedies = [Message("To use a column, make its role feature on the Columns sheet, and refresh.")]
            if len(inputs) + len(chosen) <= _MOST_SPELLED_OUT:
                remedies.append(Message("Or give {--features:{names}}.", names=listed([*inputs, *chosen])))
            if are_new:
                messages.append(Message("New in the table, and not used: {names!q:8}.", *remedies, names=chosen))
            else:
                messages.append(Message("The model could also learn from {names!q:8}.", *remedies, names=chosen))
    return messages

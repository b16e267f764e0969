"""The report of what has changed from one fit to the next.

It leaves out what follows from another change, and the numbers that every fit tunes afresh.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import UNUSED
from kcsxl.messages import Message, RowCount
from kcsxl.number_format import NumberFormat
from kcsxl.options import DECISIONS, MODEL, OPTIONS
from kcsxl.reading.exclusions import Exclusion
from kcsxl.result import setting_cells
from kcsxl.result.record import DIGEST, TARGET_FORMAT, Record

_OF_THE_PROBLEM = ("task", "positive", "focus", "cutoff", "kernel", "target_scale", "weights", "group", "time")
"""The settings that change what the answers or the figures mean, whoever chose them."""
_OF_THE_PLACE = ("target", "sheet", "range")


def changes_of_all(old: list[Record], new: list[Record], noticed: list[Message]) -> list[Message]:
    """Return what has changed for the first target, and how each further one's model has."""
    if not old:
        return []
    further, said = list[Message](), set(map(str, _model_changes(old[0], new[0])))
    for before, now in zip(old[1:], new[1:], strict=True):
        if _has_another_target(before, now):
            further.append(Message("The model now also predicts {name!q}.", name=now.used.target))
        else:
            own = (change for change in _model_changes(before, now) if str(change) not in said)
            further += [Message("{target}: {text}", target=now.used.target, text=change) for change in own]
    if dropped := [name for name in _targets(old[0])[1:] if name not in _targets(new[0])]:
        further.append(Message("The model no longer predicts {names!q}.", names=dropped))
    return _changes_between(old[0], new[0], noticed, further)


def _targets(record: Record) -> list[str]:
    others = [name for name, column in record.columns.items() if column.exclusion is Exclusion.OTHER_TARGET]
    return [record.used.target or "", *others]


def _changes_between(old: Record, new: Record, noticed: list[Message], further: list[Message]) -> list[Message]:
    """Return what has changed, with what was `noticed` already. The records must name their columns alike."""
    found = [*_table_changes(old, new), *noticed, *_input_changes(old, new), *_model_changes(old, new), *further]
    same_values = old.facts.get(DIGEST) == new.facts[DIGEST]
    if not found and same_values and _asked(old) == _asked(new):
        return [Message("Nothing has changed since the last fit.")]
    return found


def _asked(record: Record) -> dict[str, str]:
    cells = setting_cells.to_cells(record.asked.without(_OF_THE_PLACE), UNUSED)
    return {name: _shown(cell) for name, cell in cells.items()}


def _has_another_target(old: Record, new: Record) -> bool:
    return bool(old.used.target and new.used.target and old.used.target != new.used.target)


def _table_changes(old: Record, new: Record) -> Iterator[Message]:
    before, now = old.used, new.used
    cells = [Area.parse(options.range or "") for options in (before, now)]
    if before.sheet and before.sheet != now.sheet:
        yield Message("The table is now on {now!q}, not {old!q}.", now=now.sheet, old=before.sheet)
    elif cells[0] and cells[1] and not cells[0].overlaps(cells[1]):
        yield Message("The table is now in {now}, not {old}.", now=now.range, old=before.range)
    if _has_another_target(old, new):
        yield Message("The model now predicts {now!q}, not {old!q}.", now=now.target, old=before.target)

    # The digests can be compared only if they are of the same columns, read in the same way.
    kinds = [{name: column.kind for name, column in record.columns.items() if column.kind} for record in (old, new)]
    read_alike = kinds[0] == kinds[1] and all(
        getattr(old.asked, name) == getattr(new.asked, name) for name in ("missing", "blank_label", "match_case")
    )
    if (rows := old.facts.get("rows")) not in (None, new.facts["rows"]):
        yield Message("The model now learns from {now}, not {old:,.0f}.", now=RowCount(new.facts["rows"]), old=rows)
    elif read_alike and old.facts.get(DIGEST) not in (None, new.facts[DIGEST]):
        yield Message("Values in the table have changed since the last fit.")


def _input_changes(old: Record, new: Record) -> Iterator[Message]:
    before, now = dict.fromkeys(old.inputs), dict.fromkeys(new.inputs)
    if before and (added := [name for name in now if name not in before]):
        yield Message("The model now also learns from {names!q:8}.", names=added)
    if dropped := [name for name in before if name not in now and name not in _targets(new)]:
        yield Message("The model no longer learns from {names!q:8}.", names=dropped)
    retyped = [name for name in now if name in before and old.columns[name].kind not in ("", new.columns[name].kind)]
    if moves := [f"{name} {old.columns[name].kind} → {new.columns[name].kind}" for name in retyped]:
        yield Message("Changed since the last fit: {moves:20}.", moves=moves)


def _model_changes(old: Record, new: Record) -> Iterator[Message]:
    same_target = not _has_another_target(old, new)
    before, now = (setting_cells.to_cells(record.used, UNUSED) for record in (old, new))
    old_settings, settings = old.settings, new.settings

    def matters(name: str) -> bool:
        if name not in old.options or (name == "radius" and new.used.beta):
            return False
        if OPTIONS[name].group in (MODEL, DECISIONS) and settings.is_users(name):
            return True
        if not same_target and OPTIONS[name].group in (MODEL, DECISIONS):
            return False
        return name in _OF_THE_PROBLEM or (OPTIONS[name].group in (MODEL, DECISIONS) and old_settings.is_users(name))

    texts = {name: (_shown(before[name]), _shown(now[name])) for name in OPTIONS if matters(name)}
    moves = [f"{name} {old_text} → {text}" for name, (old_text, text) in texts.items() if old_text != text]
    if moves:
        yield Message("Changed since the last fit: {moves:20}.", moves=moves)
    if not same_target:
        return
    amount = partial(NumberFormat.parse(new.facts.get(TARGET_FORMAT, "")).rounded_text, digits=4)
    for key, figure, shown in (("accuracy", Message("accuracy"), "{:.1%}".format), ("rmse", Message("RMSE"), amount)):
        figures = [shown(record.facts[key]) for record in (old, new) if key in record.facts]
        if len(set(figures)) == 2:
            yield Message("Held-out {name} went from {old} to {now}.", name=figure, old=figures[0], now=figures[1])
    newly_given = new.asked.given().keys() - old.asked.given().keys()
    if newly_given & {"C", "beta"} and not moves and old.facts.keys() & {"accuracy", "rmse"}:
        yield Message("These settings were tuned on the same rows, so the test figures are now optimistic.")


def _shown(cell: Any) -> str:
    return f"{cell:.4g}" if isinstance(cell, float) else label_text(cell)

"""What the user has changed on SVM Columns, as settings.

The Setting cells own the options. This sheet shows what came of them, and hides a copy of each yellow cell as it was
written. Only a cell that differs from its copy asks for anything, and a refresh moves that request into the settings.
A column that is made a feature needs no setting, since a refresh keeps its inputs.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from kcsxl import terms
from kcsxl.columns import label_key, label_text
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.options import NONE, Options, listed, names_in
from kcsxl.reading.sources.source import Source

NAME, LETTER, KIND, ROLE, REASON, WRITTEN_KIND, WRITTEN_ROLE = range(1, 8)
KINDS, ROLES = tuple(terms.KINDS.values()), tuple(terms.ROLES.values())
_FOR_ONE_COLUMN = {"target": None, "weights": None, "group": NONE, "time": NONE}
"""The roles that are options too, and the setting that says that no column has it."""


class ColumnRow(NamedTuple):
    name: str
    kind: str
    role: str
    written_kind: str
    written_role: str
    cells: Area

    def refusal(self, column: int, error: InputError) -> InputError:
        cell = self.cells.column(column - 1)
        return InputError("Sheet {sheet!q}, {cell}: {error}", sheet=cell.sheet, cell=cell.plain, error=error.message)


def with_column_edits(lines: list[ColumnRow], settings: Options, asked: Options) -> Options:
    """Return the settings with the edits on SVM Columns applied.

    `settings` are the current Setting cells. `asked` are those of the last fit.
    """
    moved = [line for line in lines if line.role != line.written_role]
    changes: dict[str, Any] = {}
    targets, taking = ([line.name for line in among if line.role == "target"] for among in (lines, moved))
    has_several = len(taking) > 1 or sum(line.written_role == "target" for line in lines) > 1
    for role, nobody in _FOR_ONE_COLUMN.items():
        setting = getattr(settings, role)
        if role == "target" and has_several and targets:
            if any("target" in (line.role, line.written_role) for line in moved):
                order = [name for name in names_in(setting or ()) if name in targets]
                changes[role] = listed(dict.fromkeys([*order, *targets])) if targets[1:] else targets[0]
        elif (
            taker := _column_given_role(moved, role, setting if setting != getattr(asked, role) else None)
        ) is not None:
            changes[role] = taker
        elif (leaver := next((line for line in moved if line.written_role == role), None)) and setting in (
            None,
            leaver.name,
        ):
            if role == "target" and settings.task != "outliers":
                error = InputError("no column is the target any more.", "Give another column that role.")
                raise leaver.refusal(ROLE, error)
            changes[role] = nobody

    retyped = [line for line in lines if line.kind != line.written_kind]
    changes["categories"] = _edited(settings.categories, retyped, [line for line in retyped if line.kind == "category"])
    changes["numbers"] = _edited(settings.numbers, retyped, [line for line in retyped if line.kind in KINDS[:2]])
    changes["text"] = _edited(settings.text, retyped, [line for line in retyped if line.kind == "text"])
    # Naming a column's kind would by itself bring back one that was left out as an identifier.
    changes["ignore"] = _edited(settings.ignore, moved, [line for line in moved + retyped if line.role == "ignore"])
    if settings.features:
        others = [line for line in moved if line.role != "time"]
        changes["features"] = _edited(settings.features, others, [line for line in moved if line.role == "feature"])
    return replace(settings, **changes)


def column_rows(source: Source) -> Iterator[ColumnRow]:
    """Yield the rows of SVM Columns. A cell that was cleared asks for nothing, and nor does a row that was added."""
    area, cells = source.package and source.package.area("svm_columns"), source.named("svm_columns")
    if not area or cells is None:
        return
    if area.width != WRITTEN_ROLE:
        raise InputError(
            "Columns were added to {sheet!q} or deleted from it.", "Undo that, or delete the sheet.", sheet=area.sheet
        )
    for index, row in enumerate(cells.tolist()):
        kind, role, was_kind, was_role = (
            label_key(terms.recognised(row[at - 1], (*KINDS, *ROLES)))
            for at in (KIND, ROLE, WRITTEN_KIND, WRITTEN_ROLE)
        )
        if not was_role:
            continue
        line = ColumnRow(
            label_text(row[NAME - 1]), kind or was_kind, role or was_role, was_kind, was_role, area.row(index)
        )
        for column, word, allowed in ((KIND, line.kind, kinds_for(was_kind)), (ROLE, line.role, ROLES)):
            if word not in (*allowed, was_kind if column == KIND else was_role):
                error = InputError("it cannot be {word!q}.", "Choose among {allowed!q:6}.", word=word, allowed=allowed)
                raise line.refusal(column, error)
        yield line


def kinds_for(kind: str) -> tuple[str, ...]:
    """Return the kinds that a column may be changed to. Whether it is a number or a date is for its cells to say."""
    return (terms.KINDS[kind], terms.KINDS["category"]) if kind in ("number", "date") else KINDS


def _column_given_role(moved: list[ColumnRow], role: str, new_setting: str | None) -> str | None:
    given_role = [line for line in moved if line.role == role]
    if len(given_role) > 1:
        names = [line.name for line in given_role]
        error = InputError(
            "{names!q} cannot share the role {role}.", "Give it to one.", names=names, role=terms.ROLES[role]
        )
        raise given_role[1].refusal(ROLE, error)
    if given_role and new_setting and label_key(new_setting) != label_key(given_role[0].name):
        error = InputError(
            "the setting {role} was changed to {name!q}.", "Undo one of the two.", role=role, name=new_setting
        )
        raise given_role[0].refusal(ROLE, error)
    return given_role[0].name if given_role else None


def _edited(
    names: tuple[str, ...] | None, leaving: list[ColumnRow], joining: list[ColumnRow]
) -> tuple[str, ...] | None:
    gone = {label_key(line.name) for line in leaving}
    kept = [name for name in names or () if label_key(name) not in gone]
    return tuple(dict.fromkeys([*kept, *(line.name for line in joining)])) or None

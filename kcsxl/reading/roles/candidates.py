"""The first step towards a schema: typing the columns, finding the target, and ruling out what cannot be a feature."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from kcsxl.columns import Column
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.reading.cells import blocks
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.typed_columns import raise_if_any, type_each, typed_feature
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.regions.finder import Region
from kcsxl.reading.roles import unusable_columns as unusable
from kcsxl.reading.roles.named_roles import Roles
from kcsxl.reading.roles.target_choice import choose_target
from kcsxl.reading.roles.texts import possible_kinds
from kcsxl.reading.roles.times import as_calendar_time
from kcsxl.reading.vocabulary import is_headed

_MAY_BE_TEXT = (Exclusion.IDENTIFIER, Exclusion.NOTES, Exclusion.FREE_TEXT)


@dataclass(frozen=True, eq=False)
class Candidates:
    """What the options, the formulas and the values say, before anything is measured. Columns go by their indices."""

    cells: list[ColumnCells]
    target: int | None
    columns: Mapping[int, Column]
    """The columns that may be features."""
    left_out: Mapping[int, Exclusion]
    row_numbers: Collection[int] = frozenset()
    """Those of the `columns` that number the rows, and so can only be of use as a time."""
    suspects: Collection[int] = frozenset()
    """Those that look like identifiers, and are features only if they prove to help."""
    reasons: Mapping[int, Message] = field(default_factory=dict)
    errors: Mapping[int, InputError] = field(default_factory=dict)
    """The errors of the columns that have bad cells and would be used."""
    texts: Mapping[int, Column] = field(default_factory=dict)
    """Columns that are left out, unless their words or their many codes prove to help."""


def candidates_in(
    region: Region, roles: Roles, cells: list[ColumnCells], chosen: bool, unfilled: Collection[int] = ()
) -> Candidates:
    """Return the candidates of a table. Any features in the options were `chosen` one by one, or else all selected.

    The blanks of the `unfilled` columns are known to tell something, so those columns are kept as they are.
    """
    options, formulas = roles.options, region.formulas
    seeking_target = roles.target is None and options.task != "outliers"
    cells = with_blocks_filled(cells, {roles.target, roles.weights, *unfilled})
    rest = roles.rest if seeking_target or not options.features else []
    undecided = [index for index in rest if cells[index].overrides.as_categories is None and index not in unfilled]
    left_out = _for_each(set(unusable.margin_notes(cells, region.named)) & set(undecided), Exclusion.NOTES)
    left_out |= _for_each(set(formulas.side_columns()) & set(roles.rest), Exclusion.WORKINGS)

    errors: dict[int, InputError] = {}
    wanted = [index for index in (*roles.features, *rest) if index not in left_out]
    typed = type_each({index: partial(typed_feature, cells[index]) for index in wanted}, errors)
    for index in (index for index in rest if index not in left_out and index not in unfilled):
        if reason := _exclusion(cells[index], typed.get(index)):
            left_out[index] = reason
    # Beside named features, a column with bad cells is merely not the target.
    errors = {i: e for i, e in errors.items() if i not in left_out and (i in roles.features or not options.features)}
    usable = {index: typed[index] for index in rest if index in typed and index not in left_out}
    texts = {index: typed[index] for index in rest if index in typed and left_out.get(index) in _MAY_BE_TEXT}
    texts = {index: column for index, column in texts.items() if possible_kinds(column)}
    has_spare = texts or len(usable) > [seeking_target, not options.features].count(True)
    row_numbers, suspects = _identifying(usable, region, [i for i in undecided if i in usable and has_spare], rest)

    target, reasons = roles.target, {}
    computed = formulas.computed_from([*usable, *roles.features, *errors])
    if seeking_target:
        # Errors in a column of formulas do not matter if it turns out to depend on the target.
        if errors.keys() - computed:
            raise_if_any(errors)
        identifying = row_numbers | {index for index in suspects if is_headed(usable[index].name, "identifier")}
        named_as_text = {index for index in usable if usable[index].name in (options.text or ())}
        offered = {index: column for index, column in usable.items() if index not in identifying | named_as_text}
        so_far = roles.left_out | left_out | _for_each(identifying, Exclusion.IDENTIFIER)
        users = {index: set(formulas.dependent_on(index, roles.rest)) for index in offered} if computed else {}
        target, reasons[target] = choose_target(
            replace(roles, left_out=so_far), offered, computed, users, bool(texts or named_as_text)
        )

    features = [index for index in (roles.features if options.features else usable) if index in typed]
    if target is not None and options.task != "outliers" and not (options.features and chosen):
        targets = [target, *map(region.names.index, options.all_targets)]
        left_out = (
            left_out
            | {index: Exclusion.OF_TARGET for one in targets for index in formulas.dependent_on(one, roles.rest)}
            | {index: reason for index, reason in left_out.items() if reason is Exclusion.WORKINGS}
        )
    columns = {index: typed[index] for index in features if index != target and index not in left_out}
    dependent = formulas.dependent_on(target, columns) if target is not None else ()
    for index in columns.keys() & set(computed) - set(dependent):
        reasons[index] = Message("Calculated from other columns, but not from the target.")
    errors = {index: error for index, error in errors.items() if index not in left_out}
    texts = {
        index: column for index, column in texts.items() if left_out[index] in _MAY_BE_TEXT and not options.features
    }
    row_numbers, suspects = row_numbers & columns.keys(), suspects & columns.keys()
    return Candidates(cells, target, columns, roles.left_out | left_out, row_numbers, suspects, reasons, errors, texts)


def with_blocks_filled(cells: list[ColumnCells], spared: set[int | None]) -> list[ColumnCells]:
    """Return the cells, with each lot or date that is written once for its block of rows repeated down that block."""
    filled, is_leading = list(cells), True
    for index, column in enumerate(cells):
        if index not in spared and blocks.may_head_blocks(column.values):
            typed = type_each({index: partial(typed_feature, column.scratch_copy())}, {}).get(index)
            if typed and blocks.heads_blocks(typed, is_leading):
                filled[index] = replace(column, values=blocks.filled_down(column.as_list()), is_filled_down=True)
                column.note(Message("{name!q} is written only on the first row of each block, so it was filled down."))
                continue
        is_leading = is_leading and index == 0  # the first column may be an identifier
    return filled


def _for_each(indices: Iterable[int], reason: Exclusion) -> dict[int, Exclusion]:
    return dict.fromkeys(indices, reason)


def _exclusion(cells: ColumnCells, column: Column | None) -> Exclusion | None:
    """Return why a column is no feature, or None. The `column` is None if its cells could not be typed."""
    by_values = unusable.exclusion_by_values(column) if column else None
    if cells.overrides.as_categories is not None:
        return by_values if by_values in (Exclusion.EMPTY, Exclusion.CONSTANT) else None
    is_text = column is None or column.kind == "category"
    return (unusable.exclusion_as_text(cells) if is_text else None) or by_values


def _identifying(
    columns: dict[int, Column], region: Region, among: list[int], order: list[int]
) -> tuple[set[int], set[int]]:
    """Return the columns that surely number the rows, and those that may be identifiers."""
    row_numbers, suspects = set[int](), set[int]()
    for index in among:
        column = columns[index]
        if not unusable.is_enumeration(column):
            suspects |= {index} if unusable.may_be_an_identifier(column) else set()
        elif not as_calendar_time(index, columns):
            leads = index == order[0] and (unusable.counts_rows(column) or (any(region.named) > region.named[index]))
            (row_numbers if leads or is_headed(column.name, "identifier") else suspects).add(index)
    return row_numbers, suspects

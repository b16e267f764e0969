"""The last step of the resolver: the column to hold out by, and those whose new members are harder."""

from dataclasses import replace

from kcsxl.columns import Column
from kcsxl.messages import Message
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles import times
from kcsxl.reading.roles.draft import MANY_MEMBERS, Draft, hints_at_a_group, hints_at_codes, is_noticeable
from kcsxl.reading.roles.members import comes_and_goes, member_count
from kcsxl.reading.roles.probe import CLEARLY, FAR
from kcsxl.reading.roles.schema import RowStructure

_MOST_HARDER = 3


def with_groups(draft: Draft, structure: RowStructure, time: times.Time | None) -> RowStructure:
    """Return the structure with the column to hold out by, and the features that are harder when new."""
    spared, columns = {time.column, time.part} if time else set(), draft.columns
    counts = {
        index: count
        for index, column in columns.items()
        if index not in spared and (column.shown_kind == "category" or index not in draft.features)
        if (count := member_count(column))
    }
    moments = structure.moments
    lots = [
        i for i in counts if moments is not None and _may_be_codes(columns[i]) and comes_and_goes(columns[i], moments)
    ]
    lot = hold_out_by(draft, sorted(lots, key=counts.__getitem__))
    rises = {
        index: rise
        for index in counts.keys() - lots
        if draft.can_measure
        and (index in draft.features or counts[index] >= MANY_MEMBERS or hints_at_a_group(columns[index]))
        if is_noticeable(rise := draft.probe().for_new_members(columns[index]))
    }

    def is_harder(index: int, ratio: float) -> bool:
        return index in rises and rises[index].exceeds(ratio)

    # A column that is no input cannot tell a known member from a new one, so all must be taken for new.
    unseen = [
        i
        for i in counts.keys() - draft.features.keys() - set(lots)
        if is_harder(i, FAR) or hints_at_a_group(columns[i])
    ]
    idle = [i for i in counts.keys() - rises if draft.is_open(i) and _looks_like_a_group(columns[i], counts[i])]
    group = hold_out_by(draft, sorted([*unseen, *idle], key=counts.__getitem__))

    harder = sorted((i for i in draft.features if is_harder(i, CLEARLY)), key=lambda i: -rises[i].ratio)
    for index in harder[:_MOST_HARDER]:
        draft.reasons[index].append(Message("Predictions are less accurate for new values than for known ones."))
    numerous = [i for i in counts.keys() & draft.features if counts[i] >= MANY_MEMBERS or hints_at_a_group(columns[i])]
    return replace(
        structure,
        group=lot or group,
        harder_when_new=tuple(columns[index].name for index in harder[:_MOST_HARDER]),
        expects_new=tuple(columns[index].name for index in sorted({*harder[:_MOST_HARDER], *numerous})),
    )


def _looks_like_a_group(column: Column, members: int) -> bool:
    """Return whether the header, or the fewness of each member's rows, suggests that a category is no feature."""
    return hints_at_a_group(column) or MANY_MEMBERS < members >= len(column.values) / 3


def hold_out_by(draft: Draft, indices: list[int]) -> Column | None:
    """Return the first of these columns. None of them stays a feature, unless the user chose it."""
    for index in indices:
        if draft.is_open(index) or (index == indices[0] and index not in draft.features):
            draft.leave_out(index, Exclusion.GROUP if index == indices[0] else Exclusion.IDENTIFIER)
    return draft.as_categories(indices[0]) if indices else None


def _may_be_codes(column: Column) -> bool:
    return column.kind == "category" or hints_at_codes(column)

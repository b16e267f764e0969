"""The roles as they stand while the resolver works, and the measurements that its steps share."""

from collections import defaultdict
from functools import cached_property, partial

import numpy as np

from kcsxl.columns import Column
from kcsxl.reading.cells.codes import is_headed_as_codes
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.cells.typed_columns import type_each, typed_feature
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles import task_choice
from kcsxl.reading.roles.candidates import Candidates
from kcsxl.reading.roles.members import holds_whole_numbers, known_values, member_count
from kcsxl.reading.roles.named_roles import Roles
from kcsxl.reading.roles.probe import CLEARLY, SLIGHTLY, Comparison, Probe
from kcsxl.reading.roles.schema import FEWEST_ROWS
from kcsxl.reading.vocabulary import is_headed

MANY_MEMBERS = 10
"""From so many members on, more are to be expected."""
_NOT_DATA = (
    Exclusion.OTHER_TARGET,
    Exclusion.DERIVED,
    Exclusion.OF_TARGET,
    Exclusion.WORKINGS,
    Exclusion.NOTES,
    Exclusion.SPLIT,
)


class Draft:
    def __init__(self, roles: Roles, candidates: Candidates, labels: Column | None) -> None:
        self.roles, self.options, self.candidates, self.labels = roles, roles.options, candidates, labels
        self.features, self.left_out = dict(candidates.columns), dict(candidates.left_out)
        self.row_numbers, self.texts = set(candidates.row_numbers), dict(candidates.texts)
        self.reasons = defaultdict(list, {index: [reason] for index, reason in candidates.reasons.items()})
        self.task = self.options.task or (labels and task_choice.apparent_task(labels))
        self.has_rows_to_hold_out = len(known_values(labels) if labels else candidates.cells[0].values) >= FEWEST_ROWS
        self.can_measure = bool(labels and self.has_rows_to_hold_out and np.ptp(known_values(labels)))
        self.seeks_time = self.options.validates and not self.options.time
        self.seeks_groups = self.options.validates and not self.options.group and self.has_rows_to_hold_out
        self._probes: dict[tuple[object, ...], Probe] = {}

    @cached_property
    def _others(self) -> dict[int, Column]:
        """The columns that are no features, but by which rows might be held out."""
        cells, taken = self.candidates.cells, {self.candidates.target, self.roles.weights, *self.candidates.columns}
        free = [i for i in range(len(cells)) if i not in taken and self.candidates.left_out.get(i) not in _NOT_DATA]
        return type_each({index: partial(typed_feature, cells[index].scratch_copy()) for index in free}, {})

    @property
    def columns(self) -> dict[int, Column]:
        return self._others | dict(self.candidates.columns) | self.features

    def probe(self, also: int | None = None, without: int | None = None) -> Probe:
        """Return the model of the features as they now stand, but `without` one, and no row numbers but `also`."""
        assert self.labels
        columns = {i: c for i, c in self.features.items() if i not in self.row_numbers or i == also}
        columns = {index: column for index, column in columns.items() if index != without} or self.features
        key = (self.task, *((index, column.kind) for index, column in columns.items()))
        if key not in self._probes:
            keep = {i for i, c in columns.items() if i in (also, *self.candidates.suspects) or hints_at_codes(c)}
            self._probes[key] = Probe(columns, self.labels, self.task == "classify", keep)
        return self._probes[key]

    def is_open(self, index: int) -> bool:
        """Return whether a column is a feature that may yet be left out."""
        return index in self.features and index not in self.roles.features and len(self.features) > 1

    def leave_out(self, index: int, reason: Exclusion) -> None:
        self.features.pop(index, None)
        self.left_out[index] = reason

    def as_categories(self, index: int) -> Column:
        column = self.columns.get(index)
        is_ready = column and column.kind == "category"
        return column if column and is_ready else typed_column(self.candidates.cells[index].scratch_copy(), "category")


def is_noticeable(rise: Comparison) -> bool:
    """Return whether a rise in the errors is enough to overrule a header. In a small table it need not be certain."""
    return rise.ratio > CLEARLY or rise.exceeds(SLIGHTLY)


def hints_at_a_group(column: Column) -> bool:
    return is_headed(column.name, "group")


def hints_at_codes(column: Column) -> bool:
    if not holds_whole_numbers(column):
        return False
    return is_headed_as_codes(column) or (hints_at_a_group(column) and bool(member_count(column)))

"""The problem that the last fit solved, as options for the next one.

What the last fit detected stays so, unless the user has said otherwise since. These options are never written into
the Setting cells, which hold only what the user asked for.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Indices, Label, label_key
from kcsxl.options import NONE, Options
from kcsxl.reading.column_lookup import Headings, rejoin_split_names
from kcsxl.reading.roles.named_roles import find_column
from kcsxl.reading.table import Table
from kcsxl.result.record import Record
from kcsxl.training.labels import distinct_labels

_KINDS = {"categories": ("category",), "numbers": ("number", "date"), "text": ("text",)}
"""The options that say how a column is read, with the kinds that each gives."""
_ROLES = ("target", "weights", "group", "time")


@dataclass(frozen=True)
class KeptProblem:
    last: Record
    headings: Headings
    asked: Options
    """What the user asks for in this fit."""
    released: Collection[str]
    """The options that the user has changed or cleared since the last fit."""
    new_features: Collection[str]
    """The columns that the user has given the role of a feature on SVM Columns."""

    @property
    def has_the_same_target(self) -> bool:
        return self.asked.target == self.last.used.target

    @property
    def keeps_the_inputs(self) -> bool:
        """Whether the inputs are the last fit's. They are not if any column could be taken for the target."""
        has_its_target = bool(self.asked.target) or self.asked.task == "outliers"
        return has_its_target and self._is_open("features") and bool(self._inputs)

    @cached_property
    def freed(self) -> list[str]:
        """The columns whose roles the user has taken away or changed. Each is an input if a first fit would use it."""
        before, names = self.last, set[str | None]()
        for option in _ROLES:
            had, has = getattr(before.used, option), self.named(option)
            if had not in has and (has or getattr(self.asked, option) or option in self.released):
                names |= {had, *(has if option == "time" else ())}
        if not self.has_the_same_target:
            names |= {before.used.target, before.used.time}
        names |= set(before.asked.ignore or ())
        for option in _KINDS:
            names |= set(self.named(option)) - set(getattr(before.asked, option) or ())
        names -= {*self._inputs, *self._taken}
        return [name for name in self.headings.names if name in names]

    def for_reading(self, more_inputs: Collection[str] = ()) -> Options:
        """Return the options that read the table with the same inputs, of the same kinds, and the same time."""
        asked, used, kept = self.asked, self.last.used, dict[str, Any]()
        if self.keeps_the_inputs:
            inputs = {*self._inputs, *more_inputs}
            kept["features"] = tuple(name for name in self.headings.names if name in inputs)

        # A fit that was not validated did not look for a time.
        time = used.time or NONE
        has_gone = time in self.last.columns and time not in self.headings.names
        is_taken = time in (*self.named("target"), *self.named("weights"), *self.named("group"))
        if self._is_open("time") and not has_gone and not is_taken and (time != NONE or used.folds):
            kept["time"] = time

        before = self.last.asked
        said = {name for option in _KINDS for name in (*self.named(option), *(getattr(before, option) or ()))}
        kinds = {name: self.last.columns[name].kind for name in self.last.inputs if name not in self._taken}
        if self.has_the_same_target and used.target and used.task == "regress" and self._is_open("task"):
            kinds[used.target] = "number"
        present = set(self.headings.names) - said - {used.time, *self.named("time")}
        kinds = {name: kind for name, kind in kinds.items() if kind and name in present}
        for option, own_kinds in _KINDS.items():
            names = (*self.named(option), *(name for name, kind in kinds.items() if kind in own_kinds))
            kept[option] = names or None
        kept["text"] = asked.text if asked.text == (NONE,) else kept["text"]
        return replace(asked, **kept)

    def as_asked(self, read_with: Options) -> Options:
        """Return the options that a table was read with, less all that `for_reading` added to them."""
        lists: dict[str, Any] = {name: tuple(self.named(name)) or None for name in ("features", *_KINDS)}
        lists["text"] = lists["text"] or self.asked.text
        return replace(read_with, **lists, time=read_with.time if self.asked.time else None)

    def for_fitting(self, table: Table) -> dict[str, Any]:
        """Return the options that keep the task, the positive class and the class to catch."""
        used = self.last.used
        if not (self.has_the_same_target and table.target and self.asked.task in (None, used.task)):
            return {}
        if not (self.asked.task or self._is_open("task")):
            return {}
        kept: dict[str, Any] = {"task": used.task}
        if used.task == "classify":
            labels, rows = _classes_of(table)
            if 2 * len(labels) > len(rows):  # the labels have given way to measurements
                return {}
            classes = list(map(label_key, labels))
            kept |= {"focus": used.focus} if label_key(used.focus) in classes else {}
            kept |= {"positive": used.positive} if label_key(used.positive) in classes and len(classes) == 2 else {}
        return {name: value for name, value in kept.items() if value is not None and self._is_open(name)}

    def named(self, option: str) -> list[str]:
        """Return the columns that the user names in an option, by their exact headers."""
        value, headings = getattr(self.asked, option), self.headings
        pieces = [value] if isinstance(value, str) else rejoin_split_names(headings.names, value or ())
        if len(pieces) == 1 and label_key(pieces[0]) in ("", NONE) and pieces[0] not in headings.names:
            return []
        return [headings.names[find_column(headings, piece, option)] for piece in pieces]

    def _is_open(self, option: str) -> bool:
        return getattr(self.asked, option) is None and option not in self.released

    @cached_property
    def _taken(self) -> set[str]:
        """The columns that have a role which no input can have."""
        return {
            *self.named("target"),
            *self.named("weights"),
            *self.named("ignore"),
            *self.named("group"),
            *self.asked.all_targets,
        }

    @cached_property
    def _inputs(self) -> set[str]:
        inputs = {*self.last.inputs, *self.new_features}
        if self.asked.time_as not in (None, (NONE,)) or "time_as" in self.released:
            inputs |= {self.last.used.time or "", *self.named("time")}
        if self.asked.text == (NONE,):
            inputs -= {name for name, column in self.last.columns.items() if column.kind == "text"}
        return inputs.intersection(self.headings.names) - self._taken


def _classes_of(table: Table) -> tuple[list[Label], Indices]:
    """Return the classes of the rows that will be trained on, and each row's index into them."""
    assert table.target
    rows = ~np.isnan(table.target.values)
    return distinct_labels(table.target.take(rows & (table.weights.values > 0) if table.weights else rows))

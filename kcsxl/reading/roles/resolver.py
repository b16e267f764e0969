"""The one place that settles each column's role.

What the user says comes first, then the formulas and the values, and then what held-out rows show. A header only
suggests what to measure. Each step below decides what the earlier ones left open, and none undoes another.
"""

from dataclasses import replace

import numpy as np

from kcsxl.columns import CODES, WORDS, Column
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.options import NONE, WIDTHS, Options, listed
from kcsxl.reading.cells.codes import is_headed_as_codes
from kcsxl.reading.cells.typed_columns import typed_feature
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles import task_choice, times
from kcsxl.reading.roles.candidates import Candidates
from kcsxl.reading.roles.draft import MANY_MEMBERS, Draft, hints_at_codes, is_noticeable
from kcsxl.reading.roles.groups import hold_out_by, with_groups
from kcsxl.reading.roles.members import is_fixed_by, known_values, member_count
from kcsxl.reading.roles.named_roles import Roles
from kcsxl.reading.roles.probe import CLEARLY, FAR
from kcsxl.reading.roles.schema import FEWEST_ROWS, RowStructure, Schema
from kcsxl.reading.roles.texts import as_text, helps, possible_kinds
from kcsxl.reading.roles.unusable_columns import exclusion_by_values, looks_like_an_identifier, may_be_an_identifier
from kcsxl.reading.vocabulary import is_headed
from kcsxl.svm.cores import one_blas_thread


@one_blas_thread()
def resolve(roles: Roles, candidates: Candidates, labels: Column | None) -> Schema:
    """Return the schema. The features in `roles` are those that the user chose, which are never left out."""
    return _Resolver(roles, candidates, labels).schema()


class _Resolver(Draft):
    def schema(self) -> Schema:
        measured_task = self._settle_task()
        classes = self.labels if self.task == "classify" else None
        time = self._named_time() or (times.calendar_time(self.columns, classes) if self.seeks_time else None)
        time = None if time and self.seeks_time and self._is_a_factor(time.column, time.part) else time
        time = self._settle_identifiers(time)
        self._settle_codes(time)
        self._settle_text()
        time = time or self._counter_of_a_panel()
        structure = replace(self._structure_of(time), task=measured_task)
        if self.roles.group is not None:
            structure = replace(structure, group=hold_out_by(self, [self.roles.group]))
        elif self.seeks_groups:
            structure = with_groups(self, structure, time)
        if not self.features:
            raise replace(self.roles, left_out=self.left_out).no_features()
        reasons = {index: tuple(found) for index, found in self.reasons.items()}
        return Schema(self.features, self.left_out, reasons, structure)

    def _settle_task(self) -> str | None:
        """Return "regress" if whole numbers that look like classes prove to be a count, or are to be forecast."""
        if self.options.horizon and not self.options.task and self.labels and self.labels.kind != "category":
            self.task = "regress"
            return self.task
        if not (self.labels and self.can_measure and self.features and self.options.validates):
            return None
        if not task_choice.may_be_a_count(self.labels, self.options):
            return None
        self.task = "regress"
        if not task_choice.order_matters(self.probe()):
            self.task = "classify"
        elif self.candidates.target is not None:
            reason = Message("Predicted as a number, because the other columns follow the order of its values.")
            self.reasons[self.candidates.target].append(reason)
        return self.task

    def _named_time(self) -> times.Time | None:
        if (index := self.roles.time) is None:
            return None
        column = self.columns.get(index) or typed_feature(self.candidates.cells[index])
        if column.kind == "category" or np.isnan(column.values).all():
            raise InputError(
                "{name!q} holds no dates or numbers, so it cannot be {option}.",
                "Name another column.",
                option="time",
                name=column.name,
            )
        return times.as_calendar_time(index, self.columns | {index: column}) or times.Time(index, False)

    def _settle_identifiers(self, time: times.Time | None) -> times.Time | None:
        """Leave out the columns that only identify their rows. Return the time, which one of them may prove to be."""
        takes_a_trend = self.options.time_as or (self.options.validates and not self.options.given().keys() & WIDTHS)
        for index in sorted(self.candidates.row_numbers):
            is_useful = self._tells_the_target(index)
            if is_useful:
                self.row_numbers.remove(index)
            may_be_time = self.options.horizon or (is_useful and self.can_measure and not self._is_a_factor(index))
            if not time and self.seeks_time and (may_be_time or is_headed(self.features[index].name, "counted_time")):
                time = times.Time(index, False)
            if not (takes_a_trend if time and time.column == index else is_useful):
                self.leave_out(index, Exclusion.ROW_NUMBERS)
        suspects = [index for index in sorted(self.candidates.suspects) if not time or index != time.column]
        for index in [index for index in suspects if not self._proves_useful(index)]:
            if self.is_open(index):
                self.leave_out(index, Exclusion.IDENTIFIER)
        return time

    def _tells_the_target(self, index: int) -> bool:
        """Return whether what look like row numbers predict a number, as a dose or a week does.

        Rows that were numbered in the order of their target look the same, so then the user is asked.
        """
        column, labels = self.features[index], self.labels
        if not labels or self.task != "regress" or not self.options.validates or not np.ptp(known_values(labels)):
            return False
        steps = np.diff(known_values(labels.take(np.argsort(column.values))))
        follows_the_target = (steps >= 0).all() or (steps <= 0).all()
        is_an_id = is_headed(column.name, "identifier") or column.name == f"Column {self.roles.headings.letters[index]}"
        if is_an_id and (follows_the_target or not self.can_measure):
            return False
        if follows_the_target and not is_headed(column.name, "counted_time"):
            raise _numbered_or_set(column, labels, self.options)
        rise = self.probe(index).without(index)
        return rise.exceeds(CLEARLY) or rise.ratio > 2

    def _is_a_factor(self, index: int, part: int | None = None) -> bool:
        """Return whether a counter with no header of a time is the factor of an experiment, as its curve shows."""
        column = self.columns[index]
        if (
            column.kind != "number"
            or part is not None
            or self.options.horizon
            or is_headed(column.name, "counted_time")
        ):
            return False
        can_tell = self.can_measure and self.task == "regress" and index in self.probe().columns
        return can_tell and self.probe().bends_along(index)

    def _proves_useful(self, index: int) -> bool:
        if not self.can_measure:
            return not looks_like_an_identifier(self.features[index])
        if index not in self.probe().columns:
            return False
        return is_noticeable(self.probe().without(index))

    def _settle_codes(self, time: times.Time | None) -> None:
        """Read as categories those whole numbers that are codes, such as the number of a store or of a heat."""
        spared = {time.column, time.part} if time else set()
        for index in [index for index in self.features if index not in spared and self._are_codes(index)]:
            cells, hinted = self.candidates.cells[index], hints_at_codes(self.features[index])
            self.features[index] = self.as_categories(index)
            cells.ambiguities.clear()
            remedy = Message("If they are quantities, give {--numbers:{name}}.", name=cells.name)
            if hinted:
                cells.note(Message("{name!q} was read as codes, because of its header.", remedy))
            else:
                cells.note(Message("{name!q} was read as codes, because each value has an effect of its own.", remedy))
            if (reason := exclusion_by_values(self.features[index])) and self.is_open(index):
                self.texts[index] = self.features[index]
                self.leave_out(index, reason)

    def _are_codes(self, index: int) -> bool:
        column, candidates = self.features[index], self.candidates
        is_decided = candidates.cells[index].overrides.as_categories is not None or index in candidates.suspects
        if is_decided or column.kind != "number" or may_be_an_identifier(column):
            return False
        if hints_at_codes(column):
            if not self.can_measure or index not in self.probe().columns:
                return is_headed_as_codes(column)
            return not is_noticeable(self.probe().for_new_values(index))
        is_meant_as_it_is = self.options.given().keys() & WIDTHS and self.options.tune_by != "evidence"
        if not (self.can_measure and self.seeks_groups) or is_meant_as_it_is:
            return False
        categories = [other for other in self.features.values() if other.kind == "category"]
        if member_count(column) < MANY_MEMBERS or any(is_fixed_by(column, other) for other in categories):
            return False
        probe = self.probe()
        is_harder = index in probe.columns and probe.for_new_members(column).exceeds(FAR)
        return is_harder and probe.for_new_values(index).ratio < CLEARLY

    def _settle_text(self) -> None:
        """Learn from the columns that are named as text, and from any others whose words or many codes help."""
        named, cells = self.options.text or (), self.candidates.cells
        if named and named != (NONE,) and not self.labels:
            raise InputError("{option} needs a target.", "Leave it out, or change {--task}.", option="text")
        found = {index: as_text(column, WORDS) for index, column in self.features.items() if column.name in named}
        if self.labels and self.can_measure and self.options.may_be_learned and named != (NONE,):
            for index, column in (self.features | self.texts).items():
                kinds = [] if index in found else possible_kinds(column)
                is_category = cells[index].overrides.as_categories
                tried = (as_text(column, kind) for kind in kinds if kind == CODES or not is_category)
                others = self.probe(without=index) if kinds and self.features.keys() - {index} else None
                helpful = (one for one in tried if helps(one, self.labels, self.task == "classify", others))
                if text := next(helpful, as_text(column, CODES) if CODES in kinds and index in self.features else None):
                    found[index] = text
        for index in (index for index in self.texts.keys() - found.keys() if self.options.text != (NONE,)):
            self.reasons[index].append(Message("Used as text only if that improves the model."))
        for index, column in found.items():
            self.left_out.pop(index, None)
            cells[index].ambiguities.clear()
            cells[index].notes.clear()
            how = (
                Message("The model learns from its words.")
                if column.holds_words
                else Message("The model learns a score for each code.")
            )
            self.reasons[index].append(how)
        self.features = dict(sorted((self.features | found).items())) if found else self.features

    def _counter_of_a_panel(self) -> times.Time | None:
        """Return a column such as Week, whose consecutive numbers tell the rows of each series apart."""
        columns = self.columns if self.seeks_time else {}
        for index, column in sorted(columns.items(), key=lambda item: not is_headed(item[1].name, "counted_time")):
            others = {at: other for at, other in columns.items() if at != index}
            if not times.counts_up(column) or not times.tells_rows_apart(column.values, others):
                continue
            if is_headed(column.name, "counted_time"):
                return times.Time(index, False)
            is_long = len(np.unique(column.values)) >= FEWEST_ROWS and np.nanmin(column.values) in (0, 1)
            is_measurable = is_long and self.can_measure and self.task == "regress" and index in self.features
            if is_measurable and index in self.probe().columns and self.probe().for_new_values(index).exceeds(FAR):
                return None if self._is_a_factor(index) else times.Time(index, False)
        return None

    def _structure_of(self, time: times.Time | None) -> RowStructure:
        if not time:
            return RowStructure()
        column = self.columns.get(time.column) or typed_feature(self.candidates.cells[time.column])
        if time.part is not None:
            self.reasons[time.part].append(Message("The period within each year of {name!q}.", name=column.name))
        if self.roles.time is None and column.kind == "number" and time.part is None:
            remedy = Message("If it is not a time, give {--time:none}.")
            self.reasons[time.column].append(Message("Read as a time, because it counts up like periods.", remedy))
        is_required = time.column in self.roles.features
        part = None if time.part is None else self.columns[time.part]
        return RowStructure(
            None, column, part, time.parts_in_a_year, time.moves_on or bool(self.options.horizon), is_required
        )


def _numbered_or_set(column: Column, labels: Column, options: Options) -> UnclearError:
    choices = [
        Choice("ignore", listed([*(options.ignore or ()), column.name]), Message("It only numbers the rows")),
        Choice("numbers", listed([*(options.numbers or ()), column.name]), Message("It is a feature")),
    ]
    return UnclearError(
        "{name!q} counts up with the rows, which are sorted by {target!q}. It could be a row number or a feature.",
        "Choose one:",
        *(choice.line for choice in choices),
        choices=choices,
        name=column.name,
        target=labels.name,
    )

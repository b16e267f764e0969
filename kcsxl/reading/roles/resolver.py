"""The one place that settles each column's role.

What the user says comes first, then the formulas and the values, and then what held-out rows show. A header only
suggests what to measure. Each step below decides what the earlier ones left open, and none undoes another.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from kcsxl.columns import CODES, WORDS, Column
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.options import NONE, WIDTHS, Options, listed
from kcsxl.reading.cells.codes import is_headed_as_codes
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.cells.typed_columns import type_each, typed_feature
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles import task_choice, times
from kcsxl.reading.roles.candidates import Candidates
from kcsxl.reading.roles.members import comes_and_goes, holds_whole_numbers, is_fixed_by, known_values, member_count
from kcsxl.reading.roles.named_roles import Roles
from kcsxl.reading.roles.probe import CLEARLY, FAR, SLIGHTLY, Comparison, Probe
from kcsxl.reading.roles.schema import FEWEST_ROWS, RowStructure, Schema
from kcsxl.reading.roles.texts import as_text, helps, possible_kinds
from kcsxl.reading.roles.unusable_columns import exclusion_by_values, looks_like_an_identifier, may_be_an_identifier
from kcsxl.reading.vocabulary import is_headed
from kcsxl.svm.cores import one_blas_thread

_MANY_MEMBERS = 10
"""From so many members on, more are to be expected."""
_MOST_HARDER = 3
_NOT_DATA = (
    Exclusion.OTHER_TARGET,
    Exclusion.DERIVED,
    Exclusion.OF_TARGET,
    Exclusion.WORKINGS,
    Exclusion.NOTES,
    Exclusion.SPLIT,
)


@one_blas_thread()
def resolve(roles: Roles, candidates: Candidates, labels: Column | None) -> Schema:
    """Return the schema. The features in `roles` are those that the user chose, which are never left out."""
    return _Resolver(roles, candidates, labels).schema()


class _Resolver:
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

    def schema(self) -> Schema:
        measured_task = self._settle_task()
        classes = self.labels if self.task == "classify" else None
        time = self._named_time() or (times.calendar_time(self._columns, classes) if self.seeks_time else None)
        time = None if time and self.seeks_time and self._is_a_factor(time.column, time.part) else time
        time = self._settle_identifiers(time)
        self._settle_codes(time)
        self._settle_text()
        time = time or self._counter_of_a_panel()
        structure = replace(self._structure_of(time), task=measured_task)
        if self.roles.group is not None:
            structure = replace(structure, group=self._hold_out_by([self.roles.group]))
        elif self.seeks_groups:
            structure = self._with_groups(structure, time)
        if not self.features:
            raise replace(self.roles, left_out=self.left_out).no_features()
        reasons = {index: tuple(found) for index, found in self.reasons.items()}
        return Schema(self.features, self.left_out, reasons, structure)

    # What the steps share

    @cached_property
    def _others(self) -> dict[int, Column]:
        """The columns that are no features, but by which rows might be held out."""
        cells, taken = self.candidates.cells, {self.candidates.target, self.roles.weights, *self.candidates.columns}
        free = [i for i in range(len(cells)) if i not in taken and self.candidates.left_out.get(i) not in _NOT_DATA]
        return type_each({index: partial(typed_feature, cells[index].scratch_copy()) for index in free}, {})

    @property
    def _columns(self) -> dict[int, Column]:
        return self._others | dict(self.candidates.columns) | self.features

    def _probe(self, also: int | None = None, without: int | None = None) -> Probe:
        """Return the model of the features as they now stand, but `without` one, and no row numbers but `also`."""
        assert self.labels
        columns = {i: c for i, c in self.features.items() if i not in self.row_numbers or i == also}
        columns = {index: column for index, column in columns.items() if index != without} or self.features
        key = (self.task, *((index, column.kind) for index, column in columns.items()))
        if key not in self._probes:
            keep = {i for i, c in columns.items() if i in (also, *self.candidates.suspects) or _hints_at_codes(c)}
            self._probes[key] = Probe(columns, self.labels, self.task == "classify", keep)
        return self._probes[key]

    def _is_open(self, index: int) -> bool:
        """Return whether a column is a feature that may yet be left out."""
        return index in self.features and index not in self.roles.features and len(self.features) > 1

    def _leave_out(self, index: int, reason: Exclusion) -> None:
        self.features.pop(index, None)
        self.left_out[index] = reason

    def _as_categories(self, index: int) -> Column:
        column = self._columns.get(index)
        is_ready = column and column.kind == "category"
        return column if column and is_ready else typed_column(self.candidates.cells[index].scratch_copy(), "category")

    # The steps, in order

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
        if not task_choice.order_matters(self._probe()):
            self.task = "classify"
        elif self.candidates.target is not None:
            reason = Message("Its values have an order that the other columns tell, so it is a number.")
            self.reasons[self.candidates.target].append(reason)
        return self.task

    def _named_time(self) -> times.Time | None:
        if (index := self.roles.time) is None:
            return None
        column = self._columns.get(index) or typed_feature(self.candidates.cells[index])
        if column.kind == "category" or np.isnan(column.values).all():
            raise InputError(
                "{name!q} holds no dates or numbers, so it cannot be {option}.",
                "Name another column.",
                option="time",
                name=column.name,
            )
        return times.as_calendar_time(index, self._columns | {index: column}) or times.Time(index, False)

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
                self._leave_out(index, Exclusion.ROW_NUMBERS)
        suspects = [index for index in sorted(self.candidates.suspects) if not time or index != time.column]
        for index in [index for index in suspects if not self._proves_useful(index)]:
            if self._is_open(index):
                self._leave_out(index, Exclusion.IDENTIFIER)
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
        rise = self._probe(index).without(index)
        return rise.exceeds(CLEARLY) or rise.ratio > 2

    def _is_a_factor(self, index: int, part: int | None = None) -> bool:
        """Return whether a counter with no header of a time is the factor of an experiment, as its curve shows."""
        column = self._columns[index]
        if (
            column.kind != "number"
            or part is not None
            or self.options.horizon
            or is_headed(column.name, "counted_time")
        ):
            return False
        can_tell = self.can_measure and self.task == "regress" and index in self._probe().columns
        return can_tell and self._probe().bends_along(index)

    def _proves_useful(self, index: int) -> bool:
        if not self.can_measure:
            return not looks_like_an_identifier(self.features[index])
        if index not in self._probe().columns:
            return False
        return _is_noticeable(self._probe().without(index))

    def _settle_codes(self, time: times.Time | None) -> None:
        """Read as categories those whole numbers that are codes, such as the number of a store or of a heat."""
        spared = {time.column, time.part} if time else set()
        for index in [index for index in self.features if index not in spared and self._are_codes(index)]:
            cells, hinted = self.candidates.cells[index], _hints_at_codes(self.features[index])
            self.features[index] = self._as_categories(index)
            cells.ambiguities.clear()
            remedy = Message("If they are quantities, give {--numbers:{name}}.", name=cells.name)
            if hinted:
                cells.note(Message("{name!q} was read as codes, as its header says.", remedy))
            else:
                cells.note(Message("{name!q} was read as codes, as each value has an effect of its own.", remedy))
            if (reason := exclusion_by_values(self.features[index])) and self._is_open(index):
                self.texts[index] = self.features[index]
                self._leave_out(index, reason)

    def _are_codes(self, index: int) -> bool:
        column, candidates = self.features[index], self.candidates
        is_decided = candidates.cells[index].overrides.as_categories is not None or index in candidates.suspects
        if is_decided or column.kind != "number" or may_be_an_identifier(column):
            return False
        if _hints_at_codes(column):
            if not self.can_measure or index not in self._probe().columns:
                return is_headed_as_codes(column)
            return not _is_noticeable(self._probe().for_new_values(index))
        is_meant_as_it_is = self.options.given().keys() & WIDTHS and self.options.tune_by != "evidence"
        if not (self.can_measure and self.seeks_groups) or is_meant_as_it_is:
            return False
        categories = [other for other in self.features.values() if other.kind == "category"]
        if member_count(column) < _MANY_MEMBERS or any(is_fixed_by(column, other) for other in categories):
            return False
        probe = self._probe()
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
                others = self._probe(without=index) if kinds and self.features.keys() - {index} else None
                helpful = (one for one in tried if helps(one, self.labels, self.task == "classify", others))
                if text := next(helpful, as_text(column, CODES) if CODES in kinds and index in self.features else None):
                    found[index] = text
        for index in (index for index in self.texts.keys() - found.keys() if self.options.text != (NONE,)):
            self.reasons[index].append(Message("It is learned from as text only if that proves to help."))
        for index, column in found.items():
            self.left_out.pop(index, None)
            cells[index].ambiguities.clear()
            cells[index].notes.clear()
            how = Message("Its words are learned from.") if column.holds_words else Message("Each code gets a score.")
            self.reasons[index].append(how)
        self.features = dict(sorted((self.features | found).items())) if found else self.features

    def _counter_of_a_panel(self) -> times.Time | None:
        """Return a column such as Week, whose consecutive numbers tell the rows of each series apart."""
        columns = self._columns if self.seeks_time else {}
        for index, column in sorted(columns.items(), key=lambda item: not is_headed(item[1].name, "counted_time")):
            others = {at: other for at, other in columns.items() if at != index}
            if not times.counts_up(column) or not times.tells_rows_apart(column.values, others):
                continue
            if is_headed(column.name, "counted_time"):
                return times.Time(index, False)
            is_long = len(np.unique(column.values)) >= FEWEST_ROWS and np.nanmin(column.values) in (0, 1)
            is_measurable = is_long and self.can_measure and self.task == "regress" and index in self.features
            if is_measurable and index in self._probe().columns and self._probe().for_new_values(index).exceeds(FAR):
                return None if self._is_a_factor(index) else times.Time(index, False)
        return None

    def _structure_of(self, time: times.Time | None) -> RowStructure:
        if not time:
            return RowStructure()
        column = self._columns.get(time.column) or typed_feature(self.candidates.cells[time.column])
        if time.part is not None:
            self.reasons[time.part].append(Message("It divides each year of {name!q}.", name=column.name))
        if self.roles.time is None and column.kind == "number" and time.part is None:
            remedy = Message("If it is no time, give {--time:none}.")
            self.reasons[time.column].append(Message("It counts up as periods do.", remedy))
        is_required = time.column in self.roles.features
        part = None if time.part is None else self._columns[time.part]
        return RowStructure(
            None, column, part, time.parts_in_a_year, time.moves_on or bool(self.options.horizon), is_required
        )

    def _with_groups(self, structure: RowStructure, time: times.Time | None) -> RowStructure:
        """Return the structure with the column to hold out by, and the features that are harder when new."""
        spared, columns = {time.column, time.part} if time else set(), self._columns
        counts = {
            index: count
            for index, column in columns.items()
            if index not in spared and (column.shown_kind == "category" or index not in self.features)
            if (count := member_count(column))
        }
        moments = structure.moments
        lots = [
            i
            for i in counts
            if moments is not None and _may_be_codes(columns[i]) and comes_and_goes(columns[i], moments)
        ]
        lot = self._hold_out_by(sorted(lots, key=counts.__getitem__))
        rises = {
            index: rise
            for index in counts.keys() - lots
            if self.can_measure
            and (index in self.features or counts[index] >= _MANY_MEMBERS or _hints_at_a_group(columns[index]))
            if _is_noticeable(rise := self._probe().for_new_members(columns[index]))
        }

        def is_harder(index: int, ratio: float) -> bool:
            return index in rises and rises[index].exceeds(ratio)

        # A column that is no input cannot tell a known member from a new one, so all must be taken for new.
        unseen = [
            i
            for i in counts.keys() - self.features.keys() - set(lots)
            if is_harder(i, FAR) or _hints_at_a_group(columns[i])
        ]
        idle = [
            i for i in counts.keys() - rises if self._is_open(i) and self._looks_like_a_group(columns[i], counts[i])
        ]
        group = self._hold_out_by(sorted([*unseen, *idle], key=counts.__getitem__))

        harder = sorted((i for i in self.features if is_harder(i, CLEARLY)), key=lambda i: -rises[i].ratio)
        for index in harder[:_MOST_HARDER]:
            self.reasons[index].append(Message("Its new values are harder to answer for than its known ones."))
        numerous = [
            i for i in counts.keys() & self.features if counts[i] >= _MANY_MEMBERS or _hints_at_a_group(columns[i])
        ]
        return replace(
            structure,
            group=lot or group,
            harder_when_new=tuple(columns[index].name for index in harder[:_MOST_HARDER]),
            expects_new=tuple(columns[index].name for index in sorted({*harder[:_MOST_HARDER], *numerous})),
        )

    def _looks_like_a_group(self, column: Column, members: int) -> bool:
        """Return whether the header, or the fewness of each member's rows, suggests that a category is no feature."""
        return _hints_at_a_group(column) or _MANY_MEMBERS < members >= len(column.values) / 3

    def _hold_out_by(self, indices: list[int]) -> Column | None:
        """Return the first of these columns. None of them stays a feature, unless the user chose it."""
        for index in indices:
            if self._is_open(index) or (index == indices[0] and index not in self.features):
                self._leave_out(index, Exclusion.GROUP if index == indices[0] else Exclusion.IDENTIFIER)
        return self._as_categories(indices[0]) if indices else None


def _numbered_or_set(column: Column, labels: Column, options: Options) -> UnclearError:
    choices = [
        Choice("ignore", listed([*(options.ignore or ()), column.name]), Message("It only numbers the rows")),
        Choice("numbers", listed([*(options.numbers or ()), column.name]), Message("It is a setting")),
    ]
    return UnclearError(
        "{name!q} counts the rows, which are in the order of {target!q}.",
        "Choose one:",
        *(choice.line for choice in choices),
        choices=choices,
        name=column.name,
        target=labels.name,
    )


def _is_noticeable(rise: Comparison) -> bool:
    """Return whether a rise in the errors is enough to overrule a header. In a small table it need not be certain."""
    return rise.ratio > CLEARLY or rise.exceeds(SLIGHTLY)


def _hints_at_a_group(column: Column) -> bool:
    return is_headed(column.name, "group")


def _hints_at_codes(column: Column) -> bool:
    if not holds_whole_numbers(column):
        return False
    return is_headed_as_codes(column) or (_hints_at_a_group(column) and bool(member_count(column)))


def _may_be_codes(column: Column) -> bool:
    return column.kind == "category" or _hints_at_codes(column)

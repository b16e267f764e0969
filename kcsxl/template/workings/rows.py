"""Workings: from the cells on Data to the complete rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from enum import IntEnum

from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import AND, COLUMN, COUNTA, IF, INDEX, ISNUMBER, MATCH, MAX, OR, SUM, SUMPRODUCT
from kcsxl.formula.sentences import sentence
from kcsxl.messages import Message, _
from kcsxl.template.formula_parts import as_text, columns_of, count_where
from kcsxl.template.names import KINDS, TERMS
from kcsxl.template.workings.entries import Holds, as_read, read_entries, whole_column
from kcsxl.template.workings.page import WorkingsPage
from kcsxl.terms import Term, in_english


class Kind(IntEnum):
    """How a column is read."""

    UNUSED = 0
    NUMBER = 1
    CATEGORY = 2


class Rows:
    """The cells that say how the columns are read, which rows are complete, and what those rows hold.

    Tables are by position on Data as far as `place`. From `source` on, they have the complete rows first.
    """

    def __init__(
        self, work: WorkingsPage, headers: Sequence[Area], settings: Mapping[str, Area], kinds: Area, room: int
    ) -> None:
        """The last of the `headers` is the label's. The `settings` and `kinds` are the Summary's yellow cells."""
        self.work, self.headers, self.room, self.width = work, headers, room, len(headers) - 1
        self._read_settings(settings, kinds)
        self.entries = read_entries(work, headers, columns_of(self.names), room)
        self._judge_columns()
        self._find_complete_rows()
        self._gather_complete_rows()

    @property
    def feature_names(self) -> list[Area]:
        return columns_of(self._without_label(self.names))

    def faulty_column(self, holds: Expression) -> Expression:
        """Return an array formula for a column in which a row has an error, or text in place of a number, or else 0."""
        is_faulty = holds.equals(Holds.ERROR) + self.kinds.equals(Kind.NUMBER) * holds.equals(Holds.TEXT)
        return MAX(self.column_numbers * (self.kinds > Kind.UNUSED) * is_faulty)

    def count_entered(self, holds: Expression, least: Holds = Holds.NOT_KNOWN) -> Expression:
        """Return the formula for how many of the columns in use a row has filled."""
        return SUMPRODUCT((self.kinds > Kind.UNUSED) * (holds >= least))

    def _without_label(self, area: Area) -> Area:
        return area.part(columns=range(self.width))

    def _read_settings(self, settings: Mapping[str, Area], kinds: Area) -> None:
        work = self.work
        work.step(_("The settings as they were typed"), _("Spaces and capitals do not count."))
        self.settings = {
            name: work.figure(name, _in_english(as_read(cell), TERMS.get(name, ()))) for name, cell in settings.items()
        }
        self.column_numbers = self._without_label(work.count_across(_("Column"), range(1, self.width + 2)))
        self.names = work.line(_("Name"), map(_column_name, self.headers))
        self.sheet_columns = work.line(_("Its place on the sheet"), map(COLUMN, self.headers))
        self.asked_kinds = work.line(
            _("Read as"), (_in_english(as_read(kinds.row(index)), KINDS) for index in range(self.width))
        )

    def _judge_columns(self) -> None:
        work, holds = self.work, columns_of(self.entries.holds)
        work.step(
            _("The columns"),
            _("Kind 0 is not in use, 1 is numbers and 2 is categories. Unless set, it is 1 if a third are numbers."),
        )
        self.kinds = work.line(_("Kind"), map(_kind, columns_of(self.asked_kinds), holds))
        self.past_room = work.line(_("Entries past the room"), map(_count_past_room, self.headers, holds))
        self.columns_used = work.figure(_("Columns in use"), count_where(self.kinds > Kind.UNUSED))

    def _find_complete_rows(self) -> None:
        work, holds = self.work, self._without_label(self.entries.holds)
        work.step(
            _("Which rows are complete"),
            _("A row needs one of the two labels, which gives t = +1 or −1, and a value in every column in use."),
        )
        work.table(self.room)
        label = self.entries.values.column(self.width).each_row
        is_positive, is_negative = (
            as_text(label).equals(as_text(self.settings[name])) for name in ("positive", "negative")
        )
        self.signs = work.column("t", IF(label.equals(""), 0, IF(is_positive, 1, IF(is_negative, -1, 0))))
        self.mislabelled = work.column(_("Other label"), label.differs_from("") * self.signs.each_row.equals(0))
        self.faults = work.column(_("Faulty column"), self.faulty_column(holds.each_row), array=True)

        entered, known = self.count_entered(holds.each_row), self.count_entered(holds.each_row, Holds.NUMBER)
        is_labelled, is_sound = self.signs.each_row.differs_from(0), self.faults.each_row.equals(0)
        is_complete = AND(is_labelled, is_sound, entered.equals(self.columns_used), known > 0)
        self.complete = work.column(_("Complete"), 1 * is_complete)
        is_begun = OR(label.differs_from(""), entered > 0)
        self.half_typed = work.column(_("Incomplete"), 1 * AND(self.complete.each_row.equals(0), is_begun))
        self.place = work.column(_("Count so far"), SUM(self.complete.rows_so_far))

        def count_gaps(kind: Area, column: Area) -> Expression:
            return (kind > Kind.UNUSED) * SUMPRODUCT(self.signs.differs_from(0) * (column < Holds.NOT_KNOWN))

        self.gaps = work.line(
            _("Labelled rows that lack it"), map(count_gaps, columns_of(self.kinds), columns_of(holds))
        )
        self.count = work.figure("n", SUM(self.complete), _("The number of complete rows."))

    def _gather_complete_rows(self) -> None:
        work = self.work
        work.step(_("The complete rows, moved to the top"), _("The spare rows have t = 0, and so count for nothing."))
        self.index = work.table(self.room)
        number = self.index.each_row
        self.source = work.column(_("Position"), IF(number > self.count, 0, MATCH(number, self.place, 0)))
        position = self.source.each_row
        self.t = work.column("t", IF(position.equals(0), 0, INDEX(self.signs, position)))
        self.used = work.column("t²", self.t.each_row**2)

        def value(kind: Area, column: Area) -> Expression:
            cell = INDEX(column, position)
            if_in_use = IF(kind.equals(Kind.CATEGORY), as_text(cell), IF(ISNUMBER(cell), cell, ""))
            return IF((position * kind).equals(0), "", if_in_use)

        values = map(value, columns_of(self.kinds), columns_of(self.entries.values))
        self.values = work.columns(self.feature_names, values)


def _in_english(setting: Expression, terms: Iterable[Term]) -> Expression:
    """Return the formula for a setting with these terms in English, so that either language may be typed."""
    formula = setting
    for term in terms:
        if str(term) != term:
            formula = IF(setting.equals(term), in_english(term), formula)
    return formula


def _column_name(header: Area) -> Expression:
    unnamed = sentence(Message("Column {n}", n=COLUMN(header)))
    return IF(as_text(header).equals(""), unnamed, as_text(header))


def _kind(asked: Area, holds: Area) -> Expression:
    """Return the formula for a column's `Kind`, from its setting and what its cells hold."""
    numbers, texts = count_where(holds.equals(Holds.NUMBER)), count_where(holds.equals(Holds.TEXT))
    is_numeric = OR(asked.equals("number"), AND(asked.differs_from("category"), numbers > 0, 2 * numbers >= texts))
    is_unused = OR(asked.equals("ignore"), MAX(holds) < Holds.NOT_KNOWN)
    return IF(is_unused, Kind.UNUSED, IF(is_numeric, Kind.NUMBER, Kind.CATEGORY))


def _count_past_room(header: Area, holds: Area) -> Expression:
    down_to_header = replace(header, top=1)
    return COUNTA(whole_column(header)) - COUNTA(down_to_header) - count_where(holds > Holds.NOTHING)

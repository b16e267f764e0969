"""From a column of cells to a typed `Column`. Every cell counts, and none is passed over in silence."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NoReturn

import numpy as np

from kcsxl.columns import CellReading, Column, ColumnKind, Floats, label_key, label_text
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.messages import Message, plural
from kcsxl.reading.cells import kinds
from kcsxl.reading.cells.ambiguities import Ambiguity, lines
from kcsxl.reading.cells.categories import categories_of
from kcsxl.reading.cells.dates import is_season, parse_date
from kcsxl.reading.cells.numbers import decimal_mark, is_unit, limit_text, parse_bound, parse_number, split_unit
from kcsxl.reading.cells.overrides import ColumnOverrides

LARGEST = 1e100
SAMPLED_ROWS = 200
"""How many rows are enough to tell a table's decimal mark."""
_FEW_VALUES = 12
"""Up to this many different cells may be a scale such as 1, 2 and 3+."""
_MOST_COMPLAINTS = 30


class BadCellsError(InputError):
    """Some cells must be corrected."""

    culprits: Collection[Any] = ()


def together(errors: Sequence[InputError]) -> InputError:
    """All the bad cells at once. A question waits until they are corrected."""
    faults = [error for error in errors if not isinstance(error, UnclearError)]
    if len(faults) < 2:
        return (faults or errors)[0]
    shown = [error.message for error in faults[:_MOST_COMPLAINTS]]
    if len(faults) > len(shown):
        shown.append(Message("There are {count:,} more of these.", count=len(faults) - len(shown)))
    return InputError("{all}", all=lines(shown))


@dataclass(frozen=True)
class Conventions:
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    likely_decimal: str | None = None
    """What the rest of the table shows it to be, for a column that does not tell by itself."""
    dates: str | None = None
    delimiter: str | None = None


@dataclass(frozen=True)
class ColumnCells:
    """A column of cells that can say where they are."""

    name: str
    values: Any
    """A list of cells, or an array of numbers."""
    place: Callable[[Sequence[int]], str]
    """Names the cells at some positions, for a message."""
    conventions: Conventions = Conventions()
    overrides: ColumnOverrides = ColumnOverrides()
    remedy: Message = Message("Correct these cells.")
    trained: CellReading | None = None
    """How the model's own rows were read. Nothing is then in doubt, and even one cell may have a unit taken off."""
    notes: list[Message] = field(default_factory=list)
    """What `typed` decided that the user should know."""
    ambiguities: list[Ambiguity] = field(default_factory=list)

    def aside(self) -> "ColumnCells":
        """For a reading whose notes and doubts are of no concern."""
        return replace(self, notes=[], ambiguities=[])

    def typed(self, kind: ColumnKind | None = None, quantities: bool = False, labels: bool = False) -> Column:
        """The column as `kind` or, without one, as what its cells show it to be.

        `quantities` rules categories out. Among `labels`, a gap is never a category.
        """
        errors: list[InputError] = []
        cells = self
        while True:  # cells that are refused are set aside, to find those of every other kind in the same run
            try:
                column = cells._typed(kind, quantities, labels)
                break
            except BadCellsError as error:
                errors.append(error)
                rest = ["" if cell in error.culprits else cell for cell in cells._listed]
                cells = replace(cells.aside(), values=rest)
            except UnclearError as error:
                errors.append(error)
                break
        if errors:
            raise together(errors)
        return column

    def refuse(self, culprits: Iterable[Any], cause: Message, *remedies: Message) -> NoReturn:
        """Name all the cells that hold these values. `cause` may speak of the first as {found}, and of {name}."""
        culprits = set(culprits)
        error = BadCellsError("{placed}", *(remedies or [self.remedy]), placed=self.placed(culprits, cause))
        error.culprits = culprits
        raise error

    def placed(self, culprits: Collection[Any], cause: Message) -> Message:
        positions = [index for index, cell in enumerate(self._listed) if cell in culprits]
        cause = Message(cause.template, found=self.values[positions[0]], name=self.name, **cause.values)
        return Message("{place}: {why}", place=self.place(positions), why=cause)

    def note(self, note: Message) -> None:
        self.notes.append(Message(note.template, *note.remedies, name=self.name, **note.values))

    @property
    def missing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(self.trained or CellReading()).missing, *self.overrides.missing]))

    @property
    def _listed(self) -> list[Any]:
        return self.values.tolist() if isinstance(self.values, np.ndarray) else self.values

    def _typed(self, kind: ColumnKind | None, only_quantities: bool, labels: bool) -> Column:
        if kind != "category" and (plain := self._plain_numbers()) is not None:
            return self._without_codes(Column(self.name, kind or "number", plain), Counter())
        if isinstance(self.values, np.ndarray):
            return replace(self, values=self._listed)._typed(kind, only_quantities, labels)
        types = set(map(type, self.values))
        if bool in types and len(types) > 1:
            # True == 1 in Python, so the two would share a dictionary key.
            texts = [label_text(cell) if isinstance(cell, bool) else cell for cell in self.values]
            return replace(self, values=texts)._typed(kind, only_quantities, labels)

        counts = Counter(self.values)
        if marks := set(filter(kinds.is_ditto, counts)):
            return replace(self, values=self._without_ditto(marks))._typed(kind, only_quantities, labels)
        codes = set(map(label_key, self.missing))
        coded = {cell for cell in counts if label_key(kinds.code_text(cell)) in codes} if codes else set()
        if faults := {cell for cell in counts if kinds.is_error_cell(cell) and cell not in coded}:
            self._refuse_faults(faults)
        present = [cell for cell in counts if not kinds.is_missing(cell) and cell not in coded]
        if kind == "category":
            return self._categories(counts, present, coded, labels)

        quantities, dated, column = self._quantities(counts, present, bool(kind or only_quantities))
        others = [cell for cell in present if cell not in quantities and not kinds.stands_for_no_number(cell)]
        numbers, words, dates = (sum(counts[cell] for cell in cells) for cells in (quantities, others, dated))
        if not (kind or only_quantities) and _are_categories(counts, quantities, others, len(present)):
            if numbers > words:
                self.note(Message("{name!q} was read as categories, as it has {word!q} among numbers.", word=others[0]))
            return self._categories(counts, present, coded, labels)
        kind = kind or ("date" if 2 * dates > numbers else "number")
        if kind == "number" and (strays := others or dated):
            cause = Message("{found!q} is not a number, but the rest of column {name!q} is.")
            self.refuse(strays, cause, self.remedy, *self._as_missing(strays))
        if others:
            cause = Message("{found!q} is not a date, but the rest of column {name!q} is.")
            self.refuse(others, cause, self.remedy, *self._as_missing(others))
        if huge := [cell for cell, value in quantities.items() if not abs(value) < LARGEST]:
            self.refuse(huge, Message("{found!q} is too large to compute with."))
        self._refuse_mixed_percentages(counts, quantities)
        values = np.array([quantities.get(cell, math.nan) for cell in self.values], float)
        return self._without_codes(replace(column, kind=kind, values=values), _only(counts, coded))

    def _categories(self, counts: Counter[Any], present: list[Any], coded: set[Any], labels: bool) -> Column:
        self._note_codes(_only(counts, coded))
        return categories_of(self, counts, present, coded, labels)

    def _without_ditto(self, marks: set[Any]) -> list[Any]:
        if self.values[0] in marks:
            place, found = self.place([0]), self.values[0]
            raise InputError("{place}: {found!q} has no value above it.", self.remedy, place=place, found=found)
        values = list(self.values)
        rows = [row for row, cell in enumerate(values) if cell in marks]
        for row in rows:
            values[row] = values[row - 1]
        mark, cells = self.values[rows[0]], _count_cells(len(rows))
        self.note(Message("In {name!q}, {mark!q} was read as the value above ({cells}).", mark=mark, cells=cells))
        return values

    def _without_codes(self, column: Column, already: Counter[str]) -> Column:
        """`already` counts the cells that were known for codes by their text."""
        if not self.missing:
            return column
        coded = np.isin(column.values, [x for code in self.missing if (x := parse_number(code, ".")) is not None])
        self._note_codes(already + Counter(map(label_text, column.values[coded].tolist())))
        reading = column.reading._replace(missing=self.missing)
        return replace(column, values=np.where(coded, math.nan, column.values), reading=reading)

    def _note_codes(self, found: Counter[str]) -> None:
        if found:
            cells = _count_cells(found.total())
            self.note(Message("In {name!q}, {codes!q} counted as missing ({cells}).", codes=sorted(found), cells=cells))

    def _as_missing(self, strays: list[Any]) -> list[Message]:
        if not all(map(kinds.is_placeholder, strays)):
            return []
        return [Message("Or, if it means that the value is not known, give {--missing:{word}}.", word=strays[0])]

    def _plain_numbers(self) -> Floats | None:
        """The quick way, for a column that holds nothing but numbers."""
        values = self.values
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
            return None if (np.abs(values) >= LARGEST).any() else values.astype(float)
        types = set(map(type, values))
        dotted = (self.conventions.decimal or self._assumed_mark()) == "."
        if types <= {float, int} or (types == {str} and dotted and "_" not in "".join(values)):
            with suppress(ValueError, OverflowError):
                numbers = np.fromiter(map(float, values), float, len(values))
                return None if (np.abs(numbers) >= LARGEST).any() else numbers
        return None

    def _quantities(
        self, counts: Counter[Any], present: list[Any], expected: bool
    ) -> tuple[dict[Any, float], list[Any], Column]:
        """The value of each cell that has one, which of those cells are dates, and a column that says how."""
        values = {cell: value for cell in present if (value := kinds.cell_number(cell)) is not None}
        dated: list[Any] = [cell for cell in values if isinstance(cell, date)]
        texts = [cell for cell in present if isinstance(cell, str) and any(map(str.isdigit, cell))]

        bare, unit = self._without_unit(counts, present, texts) or (dict(zip(texts, texts, strict=True)), "")
        mark = self._decimal_mark(bare)
        if values and texts and not self.conventions.decimal and not decimal_mark(texts):
            self._refuse_unlikely_thousands(list(values.values()), texts, mark)
        values |= {text: number for text in texts if (number := parse_number(bare[text], mark)) is not None}
        marked = any(text in values and "," in text for text in texts) or (mark == "," and bool(values))

        dates, order = self._dates([text for text in texts if text not in values])
        bounds = self._bounds(counts, [text for text in texts if text not in values], values, mark, expected)
        spelt = tuple(sorted({_as_bound(text, mark) for text in bounds}))
        reading = CellReading(bounds=spelt, decimal=(mark,) if marked else (), dates=order)
        # A time or a duration is read as a small serial too, but is no date.
        dated += [text for text, value in dates.items() if value >= 100]
        return values | dates | bounds, dated, Column(self.name, "number", np.empty(0), unit=unit, reading=reading)

    def _bounds(
        self, counts: Counter[Any], texts: list[str], numbers: dict[Any, float], mark: str, expected: bool
    ) -> dict[str, float]:
        """Among measurements, <0.1 is one too. In a scale such as 1, 2, 3 and >3, it is a category."""
        bounds = {text: value for text in texts if (value := parse_bound(text, mark)) is not None}
        plain = set(numbers.values())
        is_scale = len(plain) <= _FEW_VALUES and (len(plain) < 3 or not plain.isdisjoint(bounds.values()))
        measured = not is_scale or any(number % 1 for number in plain)
        if not bounds or not (expected or (measured and len(numbers) > len(texts) - len(bounds))):
            return {}
        self.note(
            Message(
                "In {name!q}, {found!q:4} could not be measured ({cells}). "
                "A value below a limit was read as half that limit, and one above a limit as the limit.",
                found=sorted(bounds),
                cells=_count_cells(sum(counts[text] for text in bounds)),
            )
        )
        return bounds

    def _without_unit(
        self, counts: Counter[Any], present: list[Any], texts: list[str]
    ) -> tuple[dict[str, str], str] | None:
        """The number in each text and their unit, if the whole column has one. A few cells that lack it are refused."""
        if not any(split_unit(text) and not kinds.is_number_or_date(limit_text(text)) for text in texts[:5]):
            return None
        parts = {text: part for text in texts if (part := split_unit(text))}
        unit = Counter(parts[cell][1] for cell in self.values if cell in parts).most_common(1)[0][0]
        bare = {text: number for text, (number, its_unit) in parts.items() if its_unit == unit}
        if len(bare) < 3 and not (self.trained is not None and is_unit(unit)):
            return None
        odd = {cell for cell in present if cell not in bare and not kinds.stands_for_no_number(cell)}
        if not odd:
            self.note(Message("The unit {unit!q} was taken off {name!q}.", unit=unit))
            return bare, unit
        with_unit, without = (sum(counts[cell] for cell in cells) for cells in (bare, odd))
        measured = len(bare) > 10 or self.trained is not None
        # Codes such as 1A and 2B have the same form, so an unknown unit or a short list needs a large majority.
        majority = 1 if measured and is_unit(unit) else 9
        if with_unit >= majority * without and (measured or without <= 2):
            self.refuse(
                odd, Message("{found!q} is not a number of {unit!q}, but the rest of column {name!q} is.", unit=unit)
            )
        return None

    def _refuse_unlikely_thousands(self, numbers: list[float], texts: list[str], mark: str) -> None:
        """The text 1,250 among numbers such as 2.07 is as likely to be 1.25."""
        if any(number % 1 for number in numbers):
            limit, other = 10 * max(map(abs, numbers)), "," if mark == "." else "."
            readings = {text: (parse_number(text, mark), parse_number(text, other)) for text in texts}
            if unclear := {text for text, (a, b) in readings.items() if a and b and abs(a) > limit > abs(b)}:
                self._ask_mark(unclear)

    def _refuse_mixed_percentages(self, counts: Counter[Any], quantities: dict[Any, float]) -> None:
        """Beside 77.8%, 0.446 is a percentage too, but 44.6 has probably lost its sign."""
        signed = {cell for cell in quantities if isinstance(cell, str) and ("%" in cell or "％" in cell)}
        if not signed:
            return
        usual = 2 * sum(counts[cell] for cell in signed) >= sum(counts[cell] for cell in quantities)
        limit = max(2 * max(abs(quantities[cell]) for cell in signed), 0 if usual else 1)
        large = [cell for cell, value in quantities.items() if abs(value) > limit]
        if large and usual:
            self.refuse(large, Message("{found!q} has no % sign, unlike the rest of column {name!q}."))
        if large:
            self.refuse(signed, Message("{found!q} has a % sign, unlike the rest of column {name!q}."))

    def _decimal_mark(self, texts: dict[str, str]) -> str:
        conventions, digits = self.conventions, {cell: limit_text(text) for cell, text in texts.items()}
        if mark := conventions.decimal or decimal_mark(digits.values()) or self._shown_mark():
            return mark
        unclear = {cell for cell, text in digits.items() if parse_number(text, ".") != parse_number(text, ",")}
        commas = {cell for cell in unclear if "," in cell}
        # Where commas part the fields, a point is the mark. A sign for money says so too.
        bare = {cell for cell in commas if not set(cell) & set("$£¥￥円\\")}
        if conventions.delimiter == ";" and unclear:
            self._ask_mark(unclear)
        if conventions.delimiter not in (None, ",") and bare:
            self._ask_mark(bare)
        if bare and all(parse_number(text, ".") is not None for text in digits.values()):
            remedy = Message("If it is a decimal mark, give {--decimal:,}.")
            self.note(
                Message("In {name!q}, the comma of {text!q} was read as parting thousands.", remedy, text=min(bare))
            )
        return "."

    def _shown_mark(self) -> str | None:
        """By the rest of the table or else, unless commas part the fields, by the model's own rows."""
        remembered = self.trained.decimal if self.trained and self.conventions.delimiter != "," else ()
        return self.conventions.likely_decimal or next(iter(remembered), None)

    def _assumed_mark(self) -> str | None:
        return self._shown_mark() or (None if self.conventions.delimiter == ";" else ".")

    def _ask_mark(self, unclear: Collection[str]) -> NoReturn:
        text = limit_text(next(cell for cell in self.values if cell in unclear))
        digits = part[0] if (part := split_unit(text)) else text
        raise UnclearError(
            "{placed}",
            "Type it as a number.",
            "Or give {--decimal:.} or {--decimal:,} to say which.",
            placed=self.placed(unclear, Message("{found!q} could have a decimal mark or a thousands separator.")),
            choices=[
                Choice("decimal", mark, Message("It is {number}", number=label_text(parse_number(digits, mark))))
                for mark in ",."
            ],
        )

    def _dates(self, texts: list[str]) -> tuple[dict[str, float], tuple[str, ...]]:
        """Their values, and the order of day and month if any of them depends on it."""
        if all(map(is_season, texts)) and len(texts) > 1:
            return {}, ()
        readings = {
            order: {text: value for text in texts if (value := parse_date(text, order)) is not None}
            for order in ("dmy", "mdy")
        }
        day_first, month_first = readings.values()
        if day_first == month_first:
            return day_first, ()
        order = self.conventions.dates or max(readings, key=lambda order: len(readings[order]))
        if not self.conventions.dates and len(day_first) == len(month_first):
            unclear = [text for text in day_first if day_first[text] != month_first.get(text)]
            if self.trained and self.trained.dates:
                (order,) = self.trained.dates
            elif all(text.count(".") > 1 for text in unclear):  # nearly all who write points put the day first
                remedy = Message("If not, give {--dates:mdy}.")
                self.note(Message("In {name!q}, {text!q} was read with the day first.", remedy, text=unclear[0]))
            else:
                raise UnclearError(
                    "{placed}",
                    "Write the year first, as in 2024-01-05.",
                    "Or give {--dates:dmy} or {--dates:mdy}.",
                    placed=self.placed(set(unclear), Message("{found!q} could have the day or the month first.")),
                    choices=[
                        Choice("dates", "dmy", Message("The day is first")),
                        Choice("dates", "mdy", Message("The month is first")),
                    ],
                )
        return readings[order], (order,)

    def _refuse_faults(self, faults: set[Any]) -> NoReturn:
        if errors := faults - {kinds.UNCALCULATED}:
            self.refuse(errors, Message("{found!q} is an error value in column {name!q}."))
        remedy = Message("Open the file in Excel or LibreOffice and save it, so that its formulas are calculated.")
        self.refuse(faults, Message("a formula in column {name!q} has no stored value."), remedy)


def _only(counts: Counter[Any], cells: Collection[Any]) -> Counter[str]:
    return sum((Counter({kinds.code_text(cell): counts[cell]}) for cell in cells), Counter())


def _count_cells(count: int) -> str:
    return plural("{count:,} cell", "{count:,} cells", count)


def _as_bound(text: str, mark: str) -> str:
    """In the one spelling that a model keeps."""
    limit = parse_number(limit_text(text), mark)
    return f"{'>' if parse_bound(text, mark) == limit else '<'}{label_text(limit)}"


def _are_categories(counts: Counter[Any], quantities: dict[Any, float], others: list[Any], distinct: int) -> bool:
    """Tell a column of words, or of codes such as 1, 2 and 3+, from a column of numbers with typos."""
    numbers, words = sum(counts[cell] for cell in quantities), sum(counts[cell] for cell in others)
    if not others:
        return not quantities and distinct > 0
    if len(quantities) > 2 and all(map(kinds.is_placeholder, others)):
        return False
    if distinct <= _FEW_VALUES and min(counts[cell] for cell in others) >= max(3, numbers / 100):
        return True
    nearly_numbers = sum(counts[cell] for cell in others if isinstance(cell, str) and split_unit(cell))
    if numbers and len(quantities) > 12 and (len(others) <= 3 or 2 * nearly_numbers > words):
        return False
    return words > numbers or (words >= 10 and 4 * words > numbers)

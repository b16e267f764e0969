"""From a column of cells to a typed `Column`. Every cell counts, and none is passed over in silence."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, NoReturn

import numpy as np

from kcsxl.cells import kinds
from kcsxl.cells.dates import parse_date
from kcsxl.cells.numbers import decimal_mark, is_unit, parse_number, split_unit
from kcsxl.columns import Column, Floats, Kind, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message

LARGEST = 1e100
SAMPLED_ROWS = 200
"""How many rows are enough to tell a table's decimal mark."""
_EITHER_MARK = Message("{found!q} could have a decimal mark or a thousands separator.")
_NAME_THE_MARK = Message("Type it as a number.", "Or give {--decimal:.} or {--decimal:,} to say which.")


@dataclass(frozen=True)
class Conventions:
    decimal: str | None = None
    """The decimal mark, if the user gave it."""
    likely_decimal: str | None = "."
    """What the rest of the table suggests, for a column that does not tell by itself."""
    dates: str | None = None


@dataclass(frozen=True)
class Cells:
    """A column of cells that can say where they are."""

    name: str
    values: Any
    """A list of cells, or an array of numbers."""
    place: Callable[[Sequence[int]], str]
    """Names the cells at some positions, for a message."""
    conventions: Conventions = Conventions()
    remedy: Message = Message("Correct these cells.")
    expects_units: bool = False
    """Whether even one cell may have a unit taken off, as it may where a model expects a number."""
    notes: list[Message] = field(default_factory=list)
    """What `typed` decided that the user should know."""

    def typed(self, kind: Kind | None = None) -> Column:
        """The column as `kind` or, without one, as what its cells show it to be."""
        if kind != "category" and (plain := self._plain_numbers()) is not None:
            return Column(self.name, kind or "number", plain)
        if isinstance(self.values, np.ndarray):
            return replace(self, values=self.values.tolist()).typed(kind)
        types = set(map(type, self.values))
        if bool in types and len(types) > 1:
            # True == 1 in Python, so the two would share a dictionary key.
            texts = [label_text(cell) if isinstance(cell, bool) else cell for cell in self.values]
            return replace(self, values=texts).typed(kind)

        counts = Counter(self.values)
        if faults := {cell for cell in counts if kinds.is_fault(cell)}:
            self._refuse_faults(faults)
        present = [cell for cell in counts if not kinds.is_missing(cell)]
        if kind == "category":
            return self._categories(counts, present)

        quantities, dated, unit = self._quantities(counts, present)
        others = [cell for cell in present if cell not in quantities and not kinds.stands_for_no_number(cell)]
        numbers, words, dates = (sum(counts[cell] for cell in cells) for cells in (quantities, others, dated))
        if kind is None and _are_categories(counts, quantities, others, len(present)):
            if numbers > words:
                self.note(Message("{name!q} was read as categories, as it has {word!q} among numbers.", word=others[0]))
            return self._categories(counts, present)
        kind = kind or ("date" if 2 * dates > numbers else "number")
        if kind == "number" and (strays := others or dated):
            self.refuse(strays, Message("{found!q} is not a number, but the rest of column {name!q} is."))
        if others:
            self.refuse(others, Message("{found!q} is not a date, but the rest of column {name!q} is."))
        if huge := [cell for cell, value in quantities.items() if not abs(value) < LARGEST]:
            self.refuse(huge, Message("{found!q} is too large to compute with."))
        self._refuse_mixed_percentages(counts, quantities)
        values = np.array([quantities.get(cell, math.nan) for cell in self.values], float)
        return Column(self.name, kind, values, unit=unit)

    def refuse(self, culprits: Iterable[Any], cause: Message, *remedies: Message) -> NoReturn:
        """Name all the cells that hold these values. `cause` may speak of the first as {found}, and of {name}."""
        wanted = set(culprits)
        positions = [index for index, cell in enumerate(self.values) if cell in wanted]
        cause = Message(cause.template, found=self.values[positions[0]], name=self.name, **cause.values)
        raise InputError("{place}: {why}", *(remedies or [self.remedy]), place=self.place(positions), why=cause)

    def note(self, note: Message) -> None:
        self.notes.append(Message(note.template, *note.remedies, name=self.name, **note.values))

    def _plain_numbers(self) -> Floats | None:
        """The quick way, for a column that holds nothing but numbers."""
        values = self.values
        if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
            return None if (np.abs(values) >= LARGEST).any() else values.astype(float)
        types = set(map(type, values))
        dotted = (self.conventions.decimal or self.conventions.likely_decimal) == "."
        if types <= {float, int} or (types == {str} and dotted and "_" not in "".join(values)):
            with suppress(ValueError, OverflowError):
                numbers = np.fromiter(map(float, values), float, len(values))
                return None if (np.abs(numbers) >= LARGEST).any() else numbers
        return None

    def _quantities(self, counts: Counter[Any], present: list[Any]) -> tuple[dict[Any, float], list[Any], str]:
        """The value of each cell that has one, which of those cells are dates, and the unit that they share."""
        values = {cell: value for cell in present if (value := kinds.native_value(cell)) is not None}
        dated = [cell for cell in values if isinstance(cell, date)]
        texts = [cell for cell in present if isinstance(cell, str) and any(map(str.isdigit, cell))]

        bare, unit = self._without_unit(counts, present, texts) or (dict(zip(texts, texts, strict=True)), "")
        mark = self._decimal_mark(bare)
        if values and texts and not self.conventions.decimal and not decimal_mark(texts):
            self._refuse_unlikely_thousands(list(values.values()), texts, mark)
        values |= {text: number for text in texts if (number := parse_number(bare[text], mark)) is not None}

        dates = self._dates([text for text in texts if text not in values])
        # A time or a duration is read as a small serial too, but is no date.
        return values | dates, dated + [text for text, value in dates.items() if value >= 100], unit

    def _without_unit(
        self, counts: Counter[Any], present: list[Any], texts: list[str]
    ) -> tuple[dict[str, str], str] | None:
        """The number in each text and their unit, if the whole column has one. A few cells that lack it are refused."""
        if not any(split_unit(text) and not kinds.is_quantity(text) for text in texts[:5]):
            return None
        parts = {text: part for text in texts if (part := split_unit(text))}
        unit = Counter(parts[cell][1] for cell in self.values if cell in parts).most_common(1)[0][0]
        bare = {text: number for text, (number, its_unit) in parts.items() if its_unit == unit}
        if len(bare) < 3 and not (self.expects_units and is_unit(unit)):
            return None
        odd = {cell for cell in present if cell not in bare and not kinds.stands_for_no_number(cell)}
        if not odd:
            self.note(Message("The unit {unit!q} was taken off {name!q}.", unit=unit))
            return bare, unit
        with_unit, without = (sum(counts[cell] for cell in cells) for cells in (bare, odd))
        measured = len(bare) > 10 or self.expects_units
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
                self.refuse(unclear, _EITHER_MARK, _NAME_THE_MARK)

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
        if mark := self.conventions.decimal or decimal_mark(texts.values()) or self.conventions.likely_decimal:
            return mark
        if unclear := {cell for cell, text in texts.items() if parse_number(text, ".") != parse_number(text, ",")}:
            self.refuse(unclear, _EITHER_MARK, _NAME_THE_MARK)
        return "."

    def _dates(self, texts: list[str]) -> dict[str, float]:
        orders = [self.conventions.dates] if self.conventions.dates else ["dmy", "mdy"]
        readings = [
            {text: value for text in texts if (value := parse_date(text, order)) is not None} for order in orders
        ]
        best, other = max(readings, key=len), min(reversed(readings), key=len)
        if len(best) == len(other) and best != other:
            unclear = [text for text in best if best[text] != other.get(text)]
            remedy = Message("Write the year first, as in 2024-01-05.", "Or give {--dates:dmy} or {--dates:mdy}.")
            self.refuse(unclear, Message("{found!q} could have the day or the month first."), remedy)
        return best

    def _categories(self, counts: Counter[Any], present: list[Any]) -> Column:
        """Spellings with one key are one category, which is shown in its commonest spelling."""
        keys = {cell: label_key(cell) for cell in present}
        shown = {keys[cell]: cell for cell in sorted(present, key=lambda cell: (counts[cell], label_text(cell)))}
        index = {key: position for position, key in enumerate(sorted(shown))}
        codes = {cell: index[key] for cell, key in keys.items()}
        levels = [
            shown[key] if isinstance(shown[key], bool) else " ".join(label_text(shown[key]).split()) for key in index
        ]
        if merged := {codes[cell] for cell, key in keys.items() if label_text(cell) != label_text(shown[key])}:
            kept = [levels[code] for code in sorted(merged)]
            self.note(Message("In {name!q}, look-alike spellings were merged into {kept!q:5}.", kept=kept))
        values = np.array([codes.get(cell, math.nan) for cell in self.values], float)
        return Column(self.name, "category", values, tuple(levels))

    def _refuse_faults(self, faults: set[Any]) -> NoReturn:
        if errors := faults - {kinds.UNCALCULATED}:
            self.refuse(errors, Message("{found!q} is an error value in column {name!q}."))
        remedy = Message("Open the file in Excel or LibreOffice and save it, so that its formulas are calculated.")
        self.refuse(faults, Message("a formula in column {name!q} has no stored value."), remedy)


def _are_categories(counts: Counter[Any], quantities: dict[Any, float], others: list[Any], distinct: int) -> bool:
    """Tell a column of words, or of codes such as 1, 2 and 3+, from a column of numbers with typos."""
    numbers, words = sum(counts[cell] for cell in quantities), sum(counts[cell] for cell in others)
    if not others:
        return not quantities and distinct > 0
    if len(quantities) > 2 and all(map(kinds.is_placeholder, others)):
        return False
    if distinct <= 12 and min(counts[cell] for cell in others) >= max(3, numbers / 100):
        return True
    nearly_numbers = sum(counts[cell] for cell in others if isinstance(cell, str) and split_unit(cell))
    if numbers and len(quantities) > 12 and (len(others) <= 3 or 2 * nearly_numbers > words):
        return False
    return words > numbers or (words >= 10 and 4 * words > numbers)

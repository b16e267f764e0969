"""Cell addresses, and the references that formulas make to them. Rows and columns count from 1, as they do in Excel."""

import re
from dataclasses import dataclass
from functools import cache

from kcsxl.formula.expression import Expression

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384

_AREA = re.compile(
    r"(?:(?:'((?:[^']|'')+)'|([^'!]+))!)?"
    r"\$?([A-Z]{1,3})?\$?([0-9]{1,7})?(?:(:)\$?([A-Z]{1,3})?\$?([0-9]{1,7})?)?",
    re.IGNORECASE,
)


@cache
def letters(column: int) -> str:
    rest, last = divmod(column - 1, 26)
    return (letters(rest) if rest else "") + chr(ord("A") + last)


@cache
def column_number(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(name.upper())))


def address(row: int, column: int) -> str:
    return f"{letters(column)}{row}"


@dataclass(frozen=True)
class Area(Expression):
    """A rectangle of cells, corners included. In a formula, and as text, it is an absolute reference."""

    top: int
    left: int
    bottom: int
    right: int
    sheet: str | None = None

    @staticmethod
    def parse(text: str) -> "Area | None":
        """Read B2, $B$2:$D$9, B:D, 2:9 or 'My data'!B2:D9. Anything else gives None."""
        match = _AREA.fullmatch(text.strip().removeprefix("="))
        if not match:
            return None
        in_quotes, bare, left, top, colon, right, bottom = match.groups()
        if not colon:
            right, bottom = left, top
        complete = (left or top) if colon else (left and top)
        if not complete or bool(left) != bool(right) or bool(top) != bool(bottom):
            return None
        rows = sorted((int(top), int(bottom))) if top else [1, MAX_ROWS]
        columns = sorted((column_number(left), column_number(right))) if left else [1, MAX_COLUMNS]
        if rows[0] < 1 or rows[1] > MAX_ROWS or columns[1] > MAX_COLUMNS:
            return None
        return Area(rows[0], columns[0], rows[1], columns[1], in_quotes.replace("''", "'") if in_quotes else bare)

    @property
    def height(self) -> int:
        return self.bottom - self.top + 1

    @property
    def width(self) -> int:
        return self.right - self.left + 1

    @property
    def each_row(self) -> "RelativeReference":
        """The area's first row, in a formula's first row; its second row, in the second; and so on down."""
        return RelativeReference(self)

    @property
    def rows_so_far(self) -> "GrowingReference":
        """The area's first row, in a formula's first row; its first two rows, in the second; and so on down."""
        return GrowingReference(self)

    @property
    def each_cell(self) -> "RelativeReference":
        """The cell at hand, in a conditional format that covers the area."""
        return RelativeReference(self.column(0), fixed_columns=False)

    def row(self, index: int) -> "Area":
        """Return one row of the area, counting from 0."""
        return Area(self.top + index, self.left, self.top + index, self.right, self.sheet)

    def column(self, index: int) -> "Area":
        """Return one column of the area, counting from 0."""
        return Area(self.top, self.left + index, self.bottom, self.left + index, self.sheet)

    def part(self, rows: range | None = None, columns: range | None = None) -> "Area":
        """Return some of the area's rows and columns, counting from 0."""
        rows, columns = rows or range(self.height), columns or range(self.width)
        top, left = self.top + rows.start, self.left + columns.start
        return Area(top, left, top + len(rows) - 1, left + len(columns) - 1, self.sheet)

    def overlaps(self, other: "Area") -> bool:
        rows, columns = (
            self.top <= other.bottom and other.top <= self.bottom,
            self.left <= other.right and other.left <= self.right,
        )
        return self.sheet == other.sheet and rows and columns

    @property
    def plain(self) -> str:
        """The address as a person would write it: B2:D9."""
        return self.local.replace("$", "")

    @property
    def local(self) -> str:
        """An absolute reference from the same sheet: $B$2:$D$9."""
        first, last = f"${letters(self.left)}${self.top}", f"${letters(self.right)}${self.bottom}"
        return first if first == last else f"{first}:{last}"

    def __str__(self) -> str:
        return sheet_prefix(self.sheet) + self.local


@dataclass(eq=False, slots=True)
class RelativeReference(Expression):
    """A reference to one row of an area, which moves down with the formula that holds it."""

    area: Area
    step: int = 1
    """How many rows it moves for each formula."""
    fixed_columns: bool = True


@dataclass(eq=False, slots=True)
class GrowingReference(Expression):
    """A reference whose top is fixed and whose bottom moves down with the formula, as in a running total."""

    area: Area


@cache
def sheet_prefix(sheet: str | None) -> str:
    """Return what stands before an address on that sheet: 'My data'!"""
    return "" if sheet is None else "'{}'!".format(sheet.replace("'", "''"))


EVERYWHERE = Area(1, 1, MAX_ROWS, MAX_COLUMNS)

"""The text of an expression, for each row that it is filled down."""

from collections.abc import Callable, Sequence
from itertools import groupby, repeat

from kcsxl.formula.address import MAX_ROWS, Area, GrowingReference, RelativeReference, letters, sheet_prefix
from kcsxl.formula.expression import ArrayConstant, Call, Constant, Expression, Known, Name, Operation, RowConstants

MAX_LENGTH = 8192
MAX_NESTING = 64
_LONGEST_PREFIX = len(sheet_prefix("x" * 31))
_LONGEST_ROW = len(str(MAX_ROWS))
_PRECEDENCE = {"=": 0, "<>": 0, "<": 0, "<=": 0, ">": 0, ">=": 0, "&": 1, "+": 2, "-": 2, "*": 3, "/": 3, "^": 4}
_NEGATION = 5
"""A minus sign binds more tightly than ^, so that -A1^2 is positive."""


class Rendering:
    """An expression as text on one sheet, without the leading equals sign."""

    def __init__(self, expression: Expression, sheet: str | None) -> None:
        self.sheet = sheet
        self.nesting = 0
        """How many functions deep it is."""
        self.growth = 0
        """How many characters it could gain, if sheets were given the longest names and it were filled to the end."""
        self._pieces: list[str | range | Sequence[str]] = []
        """Text, and between it what changes from row to row."""
        self._add(expression, 0, 0)
        runs = groupby(self._pieces, lambda piece: type(piece) is str)
        self._pieces = [piece for is_text, run in runs for piece in (["".join(run)] if is_text else run)]  # type: ignore[arg-type]

    def __str__(self) -> str:
        """Return the text in the first row."""
        return self.texts(1)[0]

    @property
    def length(self) -> int:
        """The length of its text in the first row."""
        return sum(len(piece if isinstance(piece, str) else str(piece[0])) for piece in self._pieces)

    @property
    def fits(self) -> bool:
        """Whether it is within Excel's limits, and will stay so whatever the sheets are renamed to."""
        return self.length + self.growth <= MAX_LENGTH and self.nesting <= MAX_NESTING

    def texts(self, count: int, escape: Callable[[str], str] = str) -> list[str]:
        """Return the text in each of `count` rows. `escape` is applied once to what all of them share."""
        shared = [escape(piece) if isinstance(piece, str) else piece for piece in self._pieces]
        changing = {piece: list(map(str, piece[:count])) for piece in set(shared) if not isinstance(piece, str)}
        if not changing:
            return shared * count  # type: ignore[return-value]
        columns = [repeat(piece) if isinstance(piece, str) else changing[piece] for piece in shared]
        return list(map("".join, zip(*columns, strict=False)))

    def _add(self, expression: Expression, precedence: int, depth: int, as_range: bool = False) -> None:
        """Add an expression's pieces, in brackets if it binds less tightly than `precedence`."""
        pieces = self._pieces
        match expression:
            case Area():
                pieces.append(self._prefix(expression) + _absolute(expression, as_range))
            case Operation(sign, arguments):
                own = _PRECEDENCE[sign] if len(arguments) == 2 else _NEGATION
                pieces.append("(" * (own < precedence))
                if len(arguments) == 2:
                    self._add(arguments[0], own + (own == 0), depth)  # a=b=c would read as a claim about all three
                pieces.append(sign)
                self._add(arguments[-1], min(own + 1, _NEGATION), depth)
                pieces.append(")" * (own < precedence))
            case Constant(value):
                pieces.append(_constant(value))
            case Call(function, arguments):
                self.nesting = max(self.nesting, depth + 1)
                pieces.append(f"{function.name}(")
                for index, argument in enumerate(arguments):
                    pieces.append("," * (index > 0))
                    self._add(argument, 0, depth + 1, index in function.ranges)
                pieces.append(")")
            case RelativeReference(area, step, fixed_columns):
                rows, dollar = range(area.top, MAX_ROWS + 1, step), "$" * fixed_columns
                columns = (area.left, area.right) if area.width > 1 or as_range else (area.left,)
                for before, column in zip((self._prefix(area), ":"), columns, strict=False):
                    pieces += [before + dollar + letters(column), rows]
                self.growth += len(columns) * (_LONGEST_ROW - len(str(area.top)))
            case GrowingReference(area):
                self._add(area.row(0).column(0), 0, depth)
                pieces += [f":${letters(area.right)}", range(area.top, MAX_ROWS + 1)]
                self.growth += _LONGEST_ROW - len(str(area.top))
            case Name(name):
                pieces.append(name)
            case Known(inner):
                self._add(inner, precedence, depth)
            case RowConstants(numbers):
                pieces.append(tuple(map(_constant, map(float, numbers))))
            case ArrayConstant(numbers):
                pieces.append("{" + ",".join(map(_constant, map(float, numbers))) + "}")

    def _prefix(self, area: Area) -> str:
        if area.sheet in (None, self.sheet):
            return ""
        prefix = sheet_prefix(area.sheet)
        self.growth += max(_LONGEST_PREFIX - len(prefix), 0)
        return prefix


def _absolute(area: Area, as_range: bool) -> str:
    if area.height == MAX_ROWS:
        return f"${letters(area.left)}:${letters(area.right)}"
    return f"{area.local}:{area.local}" if as_range and area.height == area.width == 1 else area.local


def _constant(value: float | str | bool) -> str:
    if isinstance(value, str):
        return '"{}"'.format(value.replace('"', '""'))
    return str(value).upper() if isinstance(value, bool) else f"{value + 0.0:.15G}"

"""Working out each formula as it is written, so that it is stored with its value.

The method is thus stated once, in formulas, with no copy in numpy to keep in step. A formula may refer only to cells
that were written before it.
"""

import re
from collections import defaultdict, deque
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from kcsxl.formula.address import Area
from kcsxl.template.functions import FUNCTIONS, OPERATORS, is_error

_OPERAND = re.compile(
    r'("(?:[^"]|"")*"'
    r"|(?:'(?:[^']|'')+'!)?\$[A-Z]+(?:\$\d+)?(?::\$[A-Z]+(?:\$\d+)?)?"
    r"|\{[\d,]+\}|\b\d+(?:\.\d+)?(?:[Ee][-+]?\d+)?|\bTRUE\b|\bFALSE\b)"
)
_TOKEN = re.compile(r"[A-Z][A-Z0-9]*\(|<>|<=|>=|\S")
_STRENGTHS = {
    sign: strength
    for strength, signs in enumerate(["= <> < <= > >=", "&", "+ -", "* /", "^"])
    for sign in signs.split()
}
_NEGATION = "negation"


class Call(NamedTuple):
    """A function or an operator. An argument that is a number is the place of an operand in the formula."""

    name: str
    arguments: tuple["Call | int", ...]


class Calculator:
    def __init__(self) -> None:
        self.cells: dict[str | None, dict[tuple[int, int], Any]] = defaultdict(dict)
        self.last_rows: dict[str | None, int] = defaultdict(int)
        self.ranges: dict[Area, np.ndarray] = {}

    def store(self, sheet: str, top: int, column: int, values: list[Any]) -> None:
        for row, value in enumerate(values, top):
            self.cells[sheet][row, column] = float(value) if type(value) is int else value
        self.last_rows[sheet] = max(self.last_rows[sheet], top + len(values) - 1)

    def read(self, area: Area) -> Any:
        cells = self.cells[area.sheet]
        if area.height == area.width == 1:
            return cells.get((area.top, area.left))
        if area not in self.ranges:
            rows = range(area.top, min(area.bottom, self.last_rows[area.sheet]) + 1)
            found = [[cells.get((row, column)) for column in range(area.left, area.right + 1)] for row in rows]
            numeric = all(isinstance(cell, float) for row in found for cell in row)
            self.ranges[area] = np.array(found, float if numeric else object)
        return self.ranges[area]

    def calculate(self, formula: str, place: Area) -> Any:
        """References are absolute, and have their sheet."""
        pieces = _OPERAND.split(formula)
        with np.errstate(all="ignore"):
            return self._value(_parsed("@".join(pieces[::2])), pieces[1::2], place)

    def _value(self, node: Call | int, operands: list[str], place: Area) -> Any:
        if isinstance(node, int):
            operand = _operand(operands[node])
            return self.read(operand) if isinstance(operand, Area) else operand
        values = (self._value(argument, operands, place) for argument in node.arguments)
        match node:
            case Call("IF", (_condition, if_so, if_not)):
                condition = next(values)
                if isinstance(condition, np.ndarray):
                    return np.where(condition, *values)
                return (
                    condition if is_error(condition) else self._value(if_so if condition else if_not, operands, place)
                )
            case Call("IFERROR", _):
                return next(values) if is_error(first := next(values)) else first
            case Call("ROW", ()):
                return float(place.top)
            case Call("ROW" | "COLUMN", (int(reference),)):
                area = _operand(operands[reference])
                return float(area.top if node.name == "ROW" else area.left)
        if node.name == _NEGATION:
            return OPERATORS["-"](0.0, next(values))
        return (OPERATORS.get(node.name) or FUNCTIONS[node.name])(*values)


@lru_cache(maxsize=4096)
def _operand(text: str) -> Any:
    if text.startswith('"'):
        return text[1:-1].replace('""', '"')
    if text.startswith("{"):
        return np.array([text[1:-1].split(",")], float)
    if text in ("TRUE", "FALSE"):
        return text == "TRUE"
    return float(text) if text[0].isdigit() else Area.parse(text)


@cache
def _parsed(shape: str) -> Call | int:
    """`shape` is a formula with @ for each operand. Thousands of formulas share a few hundred shapes."""
    tokens, places = deque([*_TOKEN.findall(shape), ")"]), iter(range(len(shape)))

    def expression(weakest: int = 0) -> Call | int:
        left = term()
        while _STRENGTHS.get(tokens[0], -1) >= weakest:
            sign = tokens.popleft()
            left = Call(sign, (left, expression(_STRENGTHS[sign] + 1)))
        return left

    def term() -> Call | int:
        token = tokens.popleft()
        if token == "@":
            return next(places)
        if token == "-":
            return Call(_NEGATION, (term(),))
        arguments = [] if tokens[0] == ")" else [expression()]
        while tokens.popleft() == ",":
            arguments.append(expression())
        return arguments[0] if token == "(" else Call(token.removesuffix("("), tuple(arguments))

    return expression()

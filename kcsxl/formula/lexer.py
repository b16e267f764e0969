"""The one lexer for formulas that are given as text, and what is built on it: finding and rewriting references.

A formula is written as a workbook stores it: in A1 style, in English and without the leading "=". Any text can be
lexed, so a damaged formula raises no error.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from kcsxl.formula.address import EVERYWHERE, Area, column_number, letters

Kind = Literal["text", "error", "number", "cells", "name", "symbol", "stray"]

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[0-9]+"
_IN_BRACKETS = r"'[\[\]']|[^\[\]]"  # an apostrophe escapes a bracket in the name of a table's column
_BRACKETS = rf"\[(?:{_IN_BRACKETS}|\[(?:{_IN_BRACKETS})*+\])*+\]"
_WORD_ENDS = r"(?![\w.(\[!])"  # or else LOG10( would be a cell, and the sheets Jan:Mar! would be columns
_TOKEN = re.compile(
    rf"""
      (?P<symbol> <> | <= | >= | [^\w"'\#$.\[\]\\] )  # first, as it is the commonest and the quickest to tell
    | (?P<text> "(?:[^"]|"")*" )
    | (?P<error> \#N/A | \#[A-Z/0]+[!?] )
    | (?P<prefix> (?: '(?:[^']|'')+' | [\w.\[\]]++ ) ! )?
      (?: (?P<cells> {_COLUMN}{_ROW} (?: :{_COLUMN}{_ROW} )? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW} ) {_WORD_ENDS}
        | (?P<number> (?: [0-9]+\.?[0-9]* | \.[0-9]+ ) (?: [Ee][-+]?[0-9]+ )? ) {_WORD_ENDS}
        | (?P<name> [\w.\\]+ (?:{_BRACKETS})? | {_BRACKETS} | (?(prefix)|(?!)) )  # it may be empty only after a prefix
      )
    | (?P<stray> . )
    """,
    re.VERBOSE | re.DOTALL,
)
_COORDINATE = re.compile(r"[0-9]+|[A-Za-z]+")
_RELATIVE_ROW = re.compile(r"(?<![$0-9])[0-9]+")


class Token(NamedTuple):
    """One piece of a formula. Joining the `prefix` and `text` of all the tokens gives the formula back."""

    kind: Kind
    """A "name" is that of a function, a defined name or an Excel table. It is empty after the sheet in Data!#REF!."""
    text: str
    prefix: str = ""
    """The workbook and sheet in front of cells or a name, as they are written: 'My data'! or [1]Data!."""


class Reference(NamedTuple):
    """A reference to some cells, or else to a defined name or an Excel table."""

    sheet: str | None
    area: Area | None
    name: str = ""
    """The name, in lower case."""
    columns: str = ""
    """The brackets that follow a table's name, with what is in them."""
    external: bool = False
    """Whether it points into another workbook."""


class FormulaPattern(NamedTuple):
    """What the formulas of a column have in common if they were filled down from one cell."""

    template: str
    """The formula as a format string, with a field in place of each relative row."""
    offsets: tuple[int, ...]
    """How far each of those rows is below the formula's own."""

    @staticmethod
    def of(formula: str, row: int) -> "FormulaPattern":
        """Return the shape of a formula that stands in `row`."""
        offsets = []

        def field(relative_row: re.Match[str]) -> str:
            offsets.append(int(relative_row[0]) - row)
            return "{}"

        def with_fields(token: re.Match[str]) -> str:
            prefix, cells = token.group("prefix", "cells")
            return (prefix or "") + _RELATIVE_ROW.sub(field, cells) if cells else token[0]

        template = _TOKEN.sub(with_fields, formula.replace("{", "{{").replace("}", "}}"))
        return FormulaPattern(template, tuple(offsets))

    def formula(self, row: int) -> str:
        """Return the formula that has this shape in `row`. This is much faster than lexing one."""
        return self.template.format(*[row + offset for offset in self.offsets])


def tokens(formula: str) -> Iterator[Token]:
    """Yield the tokens of a formula.

    An operator, a parenthesis, a separator or a space is a "symbol". A character that starts no token, such as a quote
    that is never closed, is "stray".
    """
    for match in _TOKEN.finditer(formula):
        kind = cast(Kind, match.lastgroup)
        yield Token(kind, match[kind], match["prefix"] or "")


def references(formula: str, own_sheet: str | None) -> Iterator[Reference]:
    """Yield what a formula on `own_sheet` refers to, in order.

    Functions are among the names, since a defined name can be called too. In a formula that uses INDIRECT, any text
    may be an address, and so it is searched as well.
    """
    for match in _TOKEN.finditer(formula):  # making a `Token` of every symbol would double the time
        kind = match.lastgroup
        if kind in ("cells", "name"):
            yield _reference(match, own_sheet)
        elif kind == "text" and "INDIRECT" in formula.upper():
            yield from _references_in_text(match["text"][1:-1])


def moved(formula: str, sheet: str, column: Callable[[int], int], row: Callable[[int], int]) -> str:
    """Return a formula on `sheet` as it is once that sheet's columns and rows have moved.

    `column` and `row` give the new number for an old one. Absolute references follow too.
    """

    def follow(match: re.Match[str]) -> str:
        return str(row(int(match[0]))) if match[0].isdigit() else letters(column(column_number(match[0])))

    def rewritten(token: Token) -> str:
        is_on_the_sheet = token.kind == "cells" and (_unquoted(token.prefix) or sheet).casefold() == sheet.casefold()
        return token.prefix + (_COORDINATE.sub(follow, token.text) if is_on_the_sheet else token.text)

    return "".join(map(rewritten, tokens(formula)))


def copied(formula: str, down: int, right: int) -> str:
    """Return a formula as it is once copied to another cell. A reference stops at the top or the left edge."""
    result = ""
    for text, coordinate in _split_at_coordinates(formula):
        if not coordinate or text.endswith("$"):
            result += text + coordinate
        elif coordinate.isdigit():
            result += text + str(max(int(coordinate) + down, 1))
        else:
            result += text + letters(max(column_number(coordinate) + right, 1))
    return result


def _reference(token: re.Match[str], own_sheet: str | None) -> Reference:
    prefix, cells, name = token.group("prefix", "cells", "name")
    workbook, _, sheet = _unquoted(prefix).rpartition("]") if prefix else ("", "", "")
    if cells and (area := Area.parse(cells)):
        return Reference(sheet or own_sheet, area, "", "", bool(workbook))
    # What looks like a cell but lies beyond the edge of a sheet, as ZZZ1 does, is a name.
    name, bracket, columns = (cells or name).partition("[")
    return Reference(sheet or None, None, name.casefold(), bracket + columns, bool(workbook))


def _unquoted(prefix: str) -> str:
    """Return a token's prefix without its quotes and its exclamation mark."""
    return prefix[1:-2].replace("''", "'") if prefix.startswith("'") else prefix[:-1]


def _references_in_text(text: str) -> Iterator[Reference]:
    """Yield the references in text for INDIRECT. The mere start of an address stands for its whole sheet."""
    for reference in references(text, None):
        yield reference._replace(area=reference.area or EVERYWHERE, name="") if reference.sheet else reference


@lru_cache(maxsize=1024)  # a shared formula is copied to each of its cells in turn
def _split_at_coordinates(formula: str) -> tuple[tuple[str, str], ...]:
    """Return each column letter and row number of the references, paired with the text that comes before it.

    That text ends in $ if the coordinate is absolute. The last pair has the rest of the formula, and no coordinate.
    """
    pairs, end = [], 0
    for token in _TOKEN.finditer(formula):
        if token.lastgroup == "cells":
            for coordinate in _COORDINATE.finditer(formula, *token.span("cells")):
                pairs.append((formula[end : coordinate.start()], coordinate[0]))
                end = coordinate.end()
    return (*pairs, (formula[end:], ""))

"""The functions that find a value by its place, or a place by its value."""

import numpy as np

from kcsxl.formula.address import MAX_ROWS, Area, RelativeReference, address
from kcsxl.formula.arrays import BLANK, ERROR, NUMBER, TEXT, Array, Error, as_numbers, failing, with_errors_of
from kcsxl.formula.evaluation import Evaluator
from kcsxl.formula.expression import Expression, Function, Shape
from kcsxl.formula.operators import order

_RELATIVE = 4
"""The argument by which ADDRESS gives B2 and not $B$2."""


def _index(evaluator: Evaluator, source: Expression, *places: Expression) -> Array:
    """Return INDEX. One place counts along a single row or column. A row of 0 asks for the whole column."""
    numbers = [as_numbers(evaluator.value(place)) for place in places]
    # Of a tall area, only the rows that are asked for are read.
    table = None if isinstance(source, Area) else evaluator.value(source)
    height, width = table.shape[1:] if table else (evaluator.area_of(source).height, evaluator.area_of(source).width)
    rows, columns = (*(np.trunc(place.numbers) for place in numbers), np.ones((1, 1, 1)))[:2]
    if len(places) == 1 and height == 1:
        rows, columns = columns, rows
    if rows.size == 1 and rows.item() == 0 and not numbers[0].has(ERROR):
        rows = np.arange(1.0, height + 1)[None, :, None]
    down, across = rows.clip(1, height).astype(int) - 1, columns.clip(1, width).astype(int) - 1
    if table is None:
        wanted = range(int(down.min()), int(down.max()) + 1) if width == 1 or height == MAX_ROWS else range(height)
        table, down = evaluator.value(evaluator.area_of(source).part(wanted)), down - wanted.start
    found = table.rearranged(lambda part: part[np.arange(len(part))[:, None, None], down, across])
    found = failing((rows > height) | (columns > width), Error.REFERENCE, found)
    return with_errors_of(failing((rows < 1) | (columns < 1), Error.VALUE, found), *numbers)


def _match(wanted: Array, among: Array, kind_of_match: Array) -> Array:
    """Return MATCH, only for the exact match of a number or a truth value. In text, it takes * and ? for wildcards."""
    if kind_of_match.numbers.any() or wanted.has(TEXT):
        raise NotImplementedError("MATCH is only for finding a number or a truth value exactly.")
    matches = (order(wanted, among) == 0) & (wanted.kinds == among.kinds) & (among.kinds != BLANK)
    matches = matches.reshape(len(matches), -1)
    places = Array(NUMBER, matches.argmax(axis=1)[:, None, None] + 1.0)
    return with_errors_of(failing(~matches.any(axis=1)[:, None, None], Error.NOT_AVAILABLE, places), wanted)


def _row(evaluator: Evaluator, reference: Expression | None = None) -> Array:
    if reference is None:
        return Array.for_each_row(np.array(evaluator.rows))
    area = evaluator.area_of(reference)
    if isinstance(reference, RelativeReference):
        return Array.for_each_row(np.arange(area.top, area.bottom + 1, reference.step))
    return Array.of(np.arange(area.top, area.bottom + 1))


def _column(evaluator: Evaluator, reference: Expression) -> Array:
    area = evaluator.area_of(reference)
    return Array.of(np.arange(area.left, area.right + 1)[None])


def _address(row: Array, column: Array, style: Array) -> Array:
    if style.numbers.item() != _RELATIVE:
        raise NotImplementedError("ADDRESS is only for addresses such as B2.")
    row, column = as_numbers(row), as_numbers(column)
    texts = np.frompyfunc(address, 2, 1)(row.numbers.astype(int), column.numbers.clip(1).astype(int))
    addresses = failing(
        (row.numbers < 1) | (column.numbers < 1), Error.VALUE, Array(TEXT, np.zeros(texts.shape), texts)
    )
    return with_errors_of(addresses, row, column)


INDEX = Function("INDEX", _index, lazy=True, ranges=(0,))
MATCH = Function("MATCH", _match, Shape.SINGLE, ranges=(1,))
ROW, COLUMN = Function("ROW", _row, lazy=True), Function("COLUMN", _column, lazy=True)
ADDRESS = Function("ADDRESS", _address, Shape.ELEMENTWISE)
TRANSPOSE = Function("TRANSPOSE", lambda table: table.rearranged(lambda part: part.swapaxes(1, 2)))
ISREF = Function(
    "ISREF", lambda evaluator, tested: Array.of(isinstance(tested, Area | RelativeReference)), Shape.SINGLE, lazy=True
)

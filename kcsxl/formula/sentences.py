"""Messages as formulas."""

from copy import copy
from functools import reduce

from kcsxl.formula.expression import Constant, Expression
from kcsxl.messages import Message

_MARK = "\0"


def sentence(message: Message) -> Expression:
    """Return the formula for a translated message. The sheet fills in those of its values that are expressions."""
    marks = {name: _MARK + name + _MARK for name, value in message.values.items() if isinstance(value, Expression)}
    marked = copy(message)
    marked.values = message.values | marks
    pieces = enumerate(marked.cause().split(_MARK))  # words and the names of values take turns
    parts = [message.values[piece] if index % 2 else Constant(piece) for index, piece in pieces if piece]
    return reduce(Expression.__and__, parts)

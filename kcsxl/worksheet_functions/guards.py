"""Between Excel and a function: every argument becomes a list of rows, and every failure one line of text."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kcsxl.errors import KcsxlError
from kcsxl.messages import Message
from kcsxl.reading.cells.kinds import ErrorCell
from kcsxl.reading.worksheet_ranges import Range, without_trailing_blank_rows
from kcsxl.worksheet_functions import calls
from kcsxl.worksheet_functions.arguments import FOR_FITTING, FOR_KERNELS

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "KCS_KERNEL": calls.kernel,
    "KCS_GRAM": calls.gram,
    "KCS_LAMBDAS": calls.lambdas,
    "KCS_W0": calls.intercepts,
    "KCS_FIT": calls.model_block,
    "KCS_VALIDATE": calls.validation,
    "KCS_F": calls.decisions,
    "KCS_PREDICT": calls.predictions,
    "KCS_PROBABILITY": calls.probabilities,
    "KCS_RANGE": calls.ranges,
    "KCS_CAUTION": calls.cautions,
    "KCS_BOUNDARY": calls.boundary,
}
_OPTIONS_TAKEN = {"KCS_GRAM": FOR_KERNELS} | dict.fromkeys(
    ("KCS_LAMBDAS", "KCS_W0", "KCS_FIT", "KCS_VALIDATE"), FOR_FITTING
)
FAILURE = "#KCS! "
_LONGEST_TEXT = 255
_COM_ERRORS = range(-2_146_830_000, -2_146_820_000)
"""Excel's newer error values, which xlwings passes on as these integers."""


def guarded_call(name: str, arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    """Return a worksheet function's result as Excel can take it, or one line of text if it fails."""
    try:
        ranges, named = [_rows(value) for value in arguments], {key: _rows(value) for key, value in keywords.items()}
        for rows in (*ranges, *named.values()):
            if isinstance(rows[0][0], str) and rows[0][0].startswith(FAILURE):
                return rows[0][0]  # an earlier function failed, and its cause is the one to show
        result = FUNCTIONS[name](*ranges, **named)
    except KcsxlError as error:
        return _failure(name, error.message)
    except Exception as error:  # Excel would show a traceback in the cell
        logging.getLogger("kcsxl").exception("%s failed", name)
        remedy = Message("Check the ranges in its arguments.")
        return _failure(name, Message("{name} failed with {error}.", remedy, name=name, error=type(error).__name__))
    return [list(map(_for_excel, row)) for row in result] if isinstance(result, list) else _for_excel(result)


def _for_excel(cell: Any) -> Any:
    """Return a cell as Excel can take it: text translated and cut to length, and an integer as a float.

    Excel's numbers are floats. A large integer would travel as VT_I8, which 32-bit Excel does not know.
    """
    if isinstance(cell, str):
        return str(cell)[:_LONGEST_TEXT]
    return float(cell) if type(cell) is int else cell


def _rows(value: Any) -> Range:
    """Return an argument as a list of rows. An omitted argument is a blank cell."""
    value = value.tolist() if hasattr(value, "tolist") else value
    rows: Any = value if isinstance(value, list | tuple) else [value]
    rows = rows if rows and isinstance(rows[0], list | tuple) else [rows or [None]]
    used = [
        [ErrorCell("#ERROR") if type(cell) is int and cell in _COM_ERRORS else cell for cell in row]
        for row in without_trailing_blank_rows(rows)
    ]
    return used + [[None] * len(rows[0])] * (len(rows) - len(used))


def _failure(name: str, message: Message) -> str:
    def spelling(option: str, value: str) -> str | None:
        if option not in _OPTIONS_TAKEN.get(name, ()):
            return None
        return f"{option}={value}" if value else option

    return (FAILURE + " ".join(message.render(spelling).split()))[:_LONGEST_TEXT]

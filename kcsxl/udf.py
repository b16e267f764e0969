"""Worksheet functions for Excel on Windows, through xlwings. A function's docstring is its help in Excel.

Each argument arrives as a list of rows with error cells spelt out. An omitted one is a blank cell. The type
hints stay off what xlwings sees, because it would choose converters by them.
"""

import inspect
import logging
from collections.abc import Callable
from typing import Any

import xlwings

from kcsxl.cells.kinds import Fault
from kcsxl.errors import KcsxlError
from kcsxl.functions import calls
from kcsxl.tables.ranges import Range

_LONGEST_TEXT = 255
_COM_ERRORS = range(-2_146_830_000, -2_146_820_000)
"""Excel's newer error values, which xlwings passes on as these integers."""

_TRAINING = {
    "x": "The features, a row for each case. Headers and empty rows are fine.",
    "t": "The label or value of each row of x, in a column or a row. A row with a blank is not trained on.",
    "options": 'Two columns of names and values, or text such as "kernel=poly; degree=2". What is omitted is chosen.',
}
_MODEL = "The block that KCS_FIT returns, or svm_model in a workbook that kcsxl wrote."
_SCORING = {
    "model": _MODEL,
    "new_x": "The cases to answer for, a row each, with the columns of the training data.",
}


def _worksheet_function(**helps: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        def guarded(*arguments: Any, **keywords: Any) -> Any:
            try:
                result = function(*map(_cells, arguments), **{name: _cells(value) for name, value in keywords.items()})
            except KcsxlError as error:
                return _failure(str(error))
            except Exception as error:  # Excel would show a traceback in the cell
                logging.getLogger("kcsxl").exception("%s failed", function.__name__)
                return _failure(
                    f"{function.__name__} failed with {type(error).__name__}. Check the ranges that it was given."
                )
            if not isinstance(result, list):
                return result
            return [[cell[:_LONGEST_TEXT] if isinstance(cell, str) else cell for cell in row] for row in result]

        parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
        guarded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        guarded.__name__, guarded.__doc__, guarded.__annotations__ = function.__name__, function.__doc__, {}
        for name, text in helps.items():
            guarded = xlwings.arg(name, ndim=2, err_to_str=True, doc=text)(guarded)
        return xlwings.func(category="kcsxl", call_in_wizard=False)(guarded)

    return register


def _cells(value: Any) -> Range:
    value = value.tolist() if hasattr(value, "tolist") else value
    rows = value if isinstance(value, list | tuple) else [value]
    rows = rows if rows and isinstance(rows[0], list | tuple) else [rows or [None]]
    if isinstance(rows[0][0], str) and rows[0][0].startswith(_failure("")):
        raise KcsxlError(rows[0][0].removeprefix(_failure("")))
    return [[Fault("#ERROR") if type(cell) is int and cell in _COM_ERRORS else cell for cell in row] for row in rows]


def _failure(message: str) -> str:
    """One line, with the options named as they are in a sheet."""
    line = " ".join(message.replace("--", "").replace("-C ", "C=").split())
    return f"#KCS! {line}"[:_LONGEST_TEXT]


@_worksheet_function(
    x="A point: one cell, or a row or column of coordinates.",
    y="Another point with as many coordinates.",
    beta="The width. Larger is narrower. 1 if omitted.",
    gamma="The shape. The kernel is 0 from the distance SQRT(gamma/beta) on. 1 if omitted.",
)
def KCS_KERNEL(x: Range, y: Range, beta: Range | None = None, gamma: Range | None = None) -> Any:
    """The KCS (compact support) kernel between two points, without scaling."""
    return calls.kernel(x, y, beta, gamma)


@_worksheet_function(
    x="The points, a row each.",
    options="The kernel and its parameters. KCS with beta = gamma = 1 if omitted.",
)
def KCS_GRAM(x: Range, options: Range | None = None) -> Any:
    """The kernel table: K for every pair of rows, without scaling."""
    return calls.gram(x, options)


@_worksheet_function(**_TRAINING)
def KCS_LAMBDAS(x: Range, t: Range, options: Range | None = None) -> Any:
    """The lambda of each row, from an exact solve of the dual problem."""
    return calls.lambdas(x, t, options)


@_worksheet_function(**_TRAINING)
def KCS_W0(x: Range, t: Range, options: Range | None = None) -> Any:
    """The constant w0 of the fitted f(x). With many classes, one for each pair."""
    return calls.intercepts(x, t, options)


@_worksheet_function(**_TRAINING)
def KCS_FIT(x: Range, t: Range, options: Range | None = None) -> Any:
    """Fits a model and returns it as a block of cells, for KCS_F, KCS_PREDICT and KCS_BOUNDARY."""
    return calls.model_block(x, t, options)


@_worksheet_function(**_TRAINING)
def KCS_VALIDATE(x: Range, t: Range, options: Range | None = None) -> Any:
    """How well the model does on held-out rows, and the parameters that it uses."""
    return calls.validation(x, t, options)


@_worksheet_function(**_SCORING)
def KCS_F(model: Range, new_x: Range) -> Any:
    """f(x) for each row. With many classes, a score for each class."""
    return calls.decisions(model, new_x)


@_worksheet_function(**_SCORING)
def KCS_PREDICT(model: Range, new_x: Range) -> Any:
    """The class or value for each row, or else the reason that there is none."""
    return calls.predictions(model, new_x)


@_worksheet_function(model=_MODEL)
def KCS_BOUNDARY(model: Range) -> Any:
    """Points to chart: the boundary f(x) = 0 for two features, or the curve of f(x) for one."""
    return calls.boundary(model)

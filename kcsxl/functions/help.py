"""Each worksheet function under its name in Excel, with its help and the options that it takes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from kcsxl.functions import calls
from kcsxl.functions.arguments import FOR_FITTING, FOR_KERNELS
from kcsxl.messages import Message


@dataclass(frozen=True)
class Function:
    call: Callable[..., Any]
    help: Message
    options: Collection[str] = ()
    arguments: dict[str, Message] = field(default_factory=dict)
    """The help for those that differ from `ARGUMENTS`."""


ARGUMENTS = {
    "x": Message("The features, a row for each case. Headers and empty rows are fine."),
    "t": Message("The label or value of each row of x, in a column or a row. A row with a blank is not trained on."),
    "options": Message(
        'Two columns of names and values, or text such as "kernel=poly; degree=2". What is omitted is chosen.'
    ),
    "model": Message("The block that KCS_FIT returns, or svm_model in a workbook that kcsxl wrote."),
    "new_x": Message("The cases to answer for, a row each, with the columns of the training data."),
    "y": Message("Another point with as many coordinates."),
    "beta": Message("The width. Larger is narrower. 1 if omitted."),
    "gamma": Message("The shape. The kernel is 0 from the distance SQRT(gamma/beta) on. 1 if omitted."),
}
FUNCTIONS = {
    "KCS_KERNEL": Function(
        calls.kernel,
        Message("The KCS (compact support) kernel between two points, without scaling."),
        arguments={"x": Message("A point: one cell, or a row or column of coordinates.")},
    ),
    "KCS_GRAM": Function(
        calls.gram,
        Message("The kernel table: K for every pair of rows, without scaling."),
        FOR_KERNELS,
        {
            "x": Message("The points, a row each."),
            "options": Message("The kernel and its parameters. KCS with beta = gamma = 1 if omitted."),
        },
    ),
    "KCS_LAMBDAS": Function(
        calls.lambdas, Message("The lambda of each row, from an exact solve of the dual problem."), FOR_FITTING
    ),
    "KCS_W0": Function(
        calls.intercepts,
        Message("The constant w0 of the fitted f(x). With many classes, one for each pair."),
        FOR_FITTING,
    ),
    "KCS_FIT": Function(
        calls.model_block,
        Message("Fits a model and returns it as a block of cells, for KCS_F, KCS_PREDICT and KCS_BOUNDARY."),
        FOR_FITTING,
    ),
    "KCS_VALIDATE": Function(
        calls.validation,
        Message("How well the model does on held-out rows, and the parameters that it uses."),
        FOR_FITTING,
    ),
    "KCS_F": Function(calls.decisions, Message("f(x) for each row. With many classes, a score for each class.")),
    "KCS_PREDICT": Function(
        calls.predictions, Message("The class or value for each row, or else the reason that there is none.")
    ),
    "KCS_BOUNDARY": Function(
        calls.boundary,
        Message("Points to chart: the boundary f(x) = 0 for two features, or the curve of f(x) for one."),
    ),
}

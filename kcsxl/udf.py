"""Registers the worksheet functions with xlwings, for Excel on Windows."""

import inspect
from collections.abc import Callable
from typing import Any

import xlwings

from kcsxl.functions.guards import FUNCTIONS, guarded_call
from kcsxl.functions.help import FUNCTION_HELP, argument_help


def _register(name: str) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return guarded_call(name, arguments, keywords)

    # The type hints stay off what xlwings sees, because it would choose converters by them.
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(FUNCTIONS[name]).parameters.values()]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__name__, call.__doc__, call.__annotations__ = name, str(FUNCTION_HELP[name]), {}
    for parameter in parameters:
        call = xlwings.arg(parameter.name, ndim=2, err_to_str=True, doc=str(argument_help(name, parameter.name)))(call)
    return xlwings.func(category="kcsxl", call_in_wizard=False)(call)


KCS_KERNEL = _register("KCS_KERNEL")
KCS_GRAM = _register("KCS_GRAM")
KCS_LAMBDAS = _register("KCS_LAMBDAS")
KCS_W0 = _register("KCS_W0")
KCS_FIT = _register("KCS_FIT")
KCS_VALIDATE = _register("KCS_VALIDATE")
KCS_F = _register("KCS_F")
KCS_PREDICT = _register("KCS_PREDICT")
KCS_PROBABILITY = _register("KCS_PROBABILITY")
KCS_RANGE = _register("KCS_RANGE")
KCS_CAUTION = _register("KCS_CAUTION")
KCS_BOUNDARY = _register("KCS_BOUNDARY")

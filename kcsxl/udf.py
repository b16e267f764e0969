"""The registration of the worksheet functions with xlwings. Their work is in `worksheet_functions.calls`.

xlwings offers them to Excel on Windows only.
"""

import inspect
from collections.abc import Callable
from typing import Any

import xlwings
from xlwings.conversion import ValueAccessor

from kcsxl.worksheet_functions.guards import FUNCTIONS, guarded_call
from kcsxl.worksheet_functions.help import FUNCTION_HELP, argument_help

_WORTH_CLIPPING = 10_000
"""The height from which a range is clipped. For fewer rows, asking where the data ends is slower than fetching."""


class _UsedRows(ValueAccessor):
    """A converter that fetches a tall range, such as a whole column, only as far down as its sheet is used.

    The rest is blank.
    """

    @staticmethod
    def reader(options: dict[str, Any]) -> Callable[[Any], None]:
        fetch = ValueAccessor.reader(options)

        def read(context: Any) -> None:
            cells = context.range
            if cells is None or cells.shape[0] < _WORTH_CLIPPING:
                fetch(context)
                return
            (height, width), used = cells.shape, cells.sheet.used_range
            kept = min(max(used.row + used.shape[0] - cells.row, 1), height)
            context.range = cells.sheet.range(
                (cells.row, cells.column), (cells.row + kept - 1, cells.column + width - 1)
            )
            fetch(context)
            context.value += [[None] * width] * (height - kept)

        return read


def _register(name: str) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return guarded_call(name, arguments, keywords)

    # The type hints stay off what xlwings sees, because it would choose converters by them.
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(FUNCTIONS[name]).parameters.values()]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__name__, call.__doc__, call.__annotations__ = name, str(FUNCTION_HELP[name]), {}
    for parameter in parameters:
        about = str(argument_help(name, parameter.name))
        call = xlwings.arg(parameter.name, _UsedRows, ndim=2, err_to_str=True, doc=about)(call)
    # Never call_in_wizard=False: its test for the wizard also holds while a workbook opens, and then gives 0.
    return xlwings.func(category="kcsxl")(call)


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

"""Kernel support vector machines for people who work in Excel."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kcsxl.version import __version__

if TYPE_CHECKING:
    from kcsxl.api.check import check
    from kcsxl.api.fit import fit
    from kcsxl.api.fit_workbook import fit_workbook
    from kcsxl.api.load import load
    from kcsxl.api.model import Model
    from kcsxl.api.predict import predict_file
    from kcsxl.api.preview import preview
    from kcsxl.api.write_formulas import write_formulas
    from kcsxl.errors import InputError, KcsxlError, NoSolutionError, OutputError, UnclearError
    from kcsxl.svm.kernels import kcs

__all__ = [
    "InputError",
    "KcsxlError",
    "Model",
    "NoSolutionError",
    "OutputError",
    "UnclearError",
    "__version__",
    "check",
    "fit",
    "fit_workbook",
    "kcs",
    "load",
    "predict_file",
    "preview",
    "write_formulas",
]

# Imported on first use, so that fitting arrays needs only numpy and scipy and the command line starts quickly.
_HOMES = {
    "check": "api.check",
    "fit": "api.fit",
    "fit_workbook": "api.fit_workbook",
    "kcs": "svm.kernels",
    "load": "api.load",
    "predict_file": "api.predict",
    "preview": "api.preview",
    "write_formulas": "api.write_formulas",
    "Model": "api.model",
    **dict.fromkeys(["InputError", "KcsxlError", "NoSolutionError", "OutputError", "UnclearError"], "errors"),
}


def __getattr__(name: str) -> Any:
    if name in ("estimators", "udf"):
        return import_module(f"kcsxl.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'kcsxl' has no attribute {name!r}")
    return getattr(import_module(f"kcsxl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""What a fit needs to know, with nothing left to choose. `Options` is what was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from kcsxl.options import AUTO, NONE, WIDTHS, Options
from kcsxl.svm.kernels import KERNELS, RadialKernel
from kcsxl.training.dataset import Dataset

WEIGHTED_FORM: dict[str, Any] = {
    "distance": "cityblock",
    "loss": "squared",
    "column_weights": "learned",
    "linear_term": 0.25,
}
"""The form that suits business tables, whose columns differ in kind and in worth."""
_REGRESSION_LINEAR_TERM = 0.05
"""The linear term for regression.

It is less than for classes, because a row that lies far out pulls at a line with the square of its error.
"""
MOST_WEIGHTED_ROWS = 50_000
"""The most rows for which the weighted form is tried.

The weighted form stores nearly every row, and a sheet takes about a second to answer from this many.
"""
_NUMBERS = {*WIDTHS, "C", "epsilon", "degree"}


@dataclass(frozen=True)
class Form:
    """The kind of model, without its numbers. It is chosen once, for all folds. The defaults are the plain SVM's."""

    kernel: str
    scale: str
    class_weight: str = NONE
    distance: str = "euclidean"
    loss: str = "hinge"
    column_weights: str = "equal"
    linear_term: float = 0.0
    time_as: tuple[str, ...] = (NONE,)
    outside: str = "answer"
    outliers_by: str = "svm"

    @property
    def is_plain(self) -> bool:
        return all(getattr(self, name) == getattr(Form, name) for name in WEIGHTED_FORM)


@dataclass(frozen=True)
class Parameters:
    form: Form
    tol: float
    """The gap at which to stop. 0 asks for rounding error."""
    numbers: Mapping[str, float]
    """The numbers that apply to this kernel and task, under the names of their options."""

    def __hash__(self) -> int:
        return hash((self.form, frozenset(self.numbers.items())))

    def __getitem__(self, name: str) -> float:
        return self.numbers[name]

    def changed(self, **numbers: float) -> "Parameters":
        return replace(self, numbers={**self.numbers, **numbers})


def open_numbers(kernel: str, options: Options) -> set[str]:
    """Return the numbers that are left to a search."""
    names = {*KERNELS[kernel].axes(1.0), "C", *(["epsilon"] if options.task == "regress" else [])}
    return names - options.given().keys() - ({"beta"} if options.radius else set())


def forms_for(options: Options, data: Dataset, searching: bool) -> list[Form]:
    """Return the forms that the resolved `options` leave open, the plainest first. A search chooses among them."""
    given = options.given()
    asked = {part.name: given[part.name] for part in fields(Form) if part.name in given and part.name != "kernel"}
    forms = []
    for kernel in KERNELS if options.kernel == AUTO else [given["kernel"]]:
        usual: dict[str, Any] = {"kernel": kernel, "time_as": _usual_time(given, data)}
        if data.task.name == "outliers" and issubclass(KERNELS[kernel], RadialKernel):
            usual["outliers_by"] = options.outliers_by or ("svm" if given.keys() & {*WIDTHS, "gamma"} else "density")
        if (searching and open_numbers(kernel, options)) or usual.get("outliers_by") == "density":
            usual["outside"] = "refuse"
        forms.append(Form(**usual | asked))
        free = searching and not options.textbook and not given.keys() & _NUMBERS
        if kernel == "kcs" and free and len(data) <= MOST_WEIGHTED_ROWS:
            usual |= WEIGHTED_FORM | ({"linear_term": _REGRESSION_LINEAR_TERM} if data.task.name == "regress" else {})
            forms.append(Form(**usual | asked))
    return list(dict.fromkeys(forms))


def time_is_open(options: Options, data: Dataset) -> bool:
    """Return whether it is left to the search how the time column is used."""
    return bool(data.time) and not options.time_as and not options.given().keys() & WIDTHS


def _usual_time(given: dict[str, Any], data: Dataset) -> tuple[str, ...]:
    """Return how the time is used where validation does not choose."""
    if data.time and given.keys() & WIDTHS:
        return ("number",)
    return ("trend",) if data.time and (data.task.name == "regress" or len(data.columns) == 1) else (NONE,)

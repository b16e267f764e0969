"""What a fit needs to know, with nothing left to choose. `Options` is what was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from kcsxl.model.encoding import Encoding
from kcsxl.model.frozen import FrozenModel
from kcsxl.options import AUTO, NONE, OPTIONS, WIDTHS, Options
from kcsxl.svm.kernels import GROWTH, KCS, KERNELS, RadialKernel
from kcsxl.training.dataset import Dataset

_FEWEST_TO_LEARN_FROM = 8
_EVIDENCE_FORM: dict[str, Any] = {
    "scale": "standard",
    "loss": "squared",
    "column_weights": "learned",
    "tune_by": "evidence",
}
PLAIN_FORM: dict[str, Any] = {
    "distance": "euclidean",
    "loss": "hinge",
    "column_weights": "equal",
    "linear_term": 0.0,
    "tune_by": "search",
}


class FeatureWeights(NamedTuple):
    """How much a feature counts. An idle one has 0 for both."""

    radial: float
    """The factor of its dimensions in the distance."""
    linear: float
    """Its share of the linear term."""


@dataclass(frozen=True, eq=False)
class LearnedKernel:
    """What tuning by evidence has found, besides the numbers that have an option."""

    skewed: frozenset[str]
    """The columns that count by their logarithm."""
    features: Mapping[tuple[str, str], FeatureWeights] = field(default_factory=dict)
    """The weights, by each feature's `key`. There are none before the tuning."""
    trend: float = 1.0
    growth: float = 0.0
    offset: float = 0.0
    """What is added to w0, so that a model of the logarithm is right on average and not just at the median."""
    encoding: Encoding | None = None
    """The features with their weights already in them, if those are taken from a stored model."""

    @staticmethod
    def of(model: FrozenModel, offset: float) -> "LearnedKernel":
        """Return what a stored model was tuned to. Another processor would tune it a little differently."""
        growth = model.kernel.constants.get(GROWTH, 0.0)
        return LearnedKernel(frozenset(), growth=growth, offset=offset, encoding=model.encoding)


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
    target_scale: str = "linear"
    tune_by: str = "search"
    idle: tuple[str, ...] = ()
    learned: LearnedKernel | None = None

    @property
    def options(self) -> dict[str, Any]:
        """Its parts, by the names of their options."""
        return {part.name: getattr(self, part.name) for part in fields(self) if part.name in OPTIONS}

    @property
    def for_encoding(self) -> "Form":
        """The form without its linear term, on which the encoding does not depend."""
        return replace(self, linear_term=0.0)

    @property
    def keeps_to_the_data(self) -> bool:
        """Whether its answers stay within what the rows support. One with given parameters answers as given."""
        return bool(self.learned) or self.outside == "refuse"

    @property
    def is_plain(self) -> bool:
        return all(getattr(self, name) == value for name, value in PLAIN_FORM.items())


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
    """Return the forms that the resolved `options` leave open. Any that is tuned by evidence comes last."""
    given = options.given()
    asked = {part.name: given[part.name] for part in fields(Form) if part.name in given and part.name != "kernel"}
    kernels, forms = list(KERNELS) if options.kernel == AUTO else [given["kernel"]], []
    for kernel in kernels if options.tune_by != "evidence" else ():
        usual: dict[str, Any] = {"kernel": kernel, "time_as": _usual_time(given, data)}
        if data.task.name == "outliers" and issubclass(KERNELS[kernel], RadialKernel):
            usual["outliers_by"] = options.outliers_by or ("svm" if given.keys() & {*WIDTHS, "gamma"} else "density")
        if (searching and open_numbers(kernel, options)) or usual.get("outliers_by") == "density":
            usual["outside"] = "refuse"
        forms.append(Form(**usual | asked))
    # The evidence needs no held-out rows, and suits a few numbers far better than the defaults do.
    can_learn = searching or (options.validates and data.task.name == "regress" and len(data) >= _FEWEST_TO_LEARN_FROM)
    is_free = can_learn and KCS.name in kernels and not options.textbook and not options.gives_numbers
    agrees = all(given.get(name, value) == value for name, value in _EVIDENCE_FORM.items())
    if options.tune_by == "evidence" or (is_free and agrees):
        usual = {"kernel": KCS.name, "time_as": _usual_time(given, data), "outside": "refuse"}
        # The plain model would win a tie. But new members, a text's scores and a search for settings need weights.
        needs_weights = options.aim or data.harder_when_new or any(column.reading.text for column in data.columns)
        rivals = [] if needs_weights and len(kernels) == 1 else forms
        return [*rivals, Form(**usual | asked | _EVIDENCE_FORM)]
    return forms


def time_is_open(options: Options, data: Dataset) -> bool:
    """Return whether it is left to the search how the time column is used."""
    return bool(data.time) and not options.time_as and not options.given().keys() & WIDTHS


def _usual_time(given: dict[str, Any], data: Dataset) -> tuple[str, ...]:
    """Return how the time is used where validation does not choose."""
    if data.time and (given.keys() & WIDTHS or (data.task.name == "classify" and not data.time_moves_on)):
        return ("number",)
    return ("trend",) if data.time and (data.task.name == "regress" or data.needs_its_time) else (NONE,)

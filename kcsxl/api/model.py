"""A model as Python callers use it: on arrays, lists and DataFrames."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from kcsxl.columns import Floats, Indices, Label, Mask
from kcsxl.errors import InputError
from kcsxl.model.baselines import ready_to_explain
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import Answers, OutliersHead
from kcsxl.model.reasons import Reason, reasons_for
from kcsxl.model.similar import KnownRows
from kcsxl.options import Options
from kcsxl.reading.arrays import new_columns
from kcsxl.reading.column_lookup import place_of_target
from kcsxl.svm.kernels import BaseKernel
from kcsxl.terms import in_english

if TYPE_CHECKING:
    from kcsxl.training.fit import Fit
    from kcsxl.training.validation import Validation


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """f(x) = Σ λ t K(x, row) + w0. `kcsxl.fit` and `kcsxl.load` return one."""

    frozen: FrozenModel
    lambdas: Floats | None = None
    """λ of each training row, in the order given. For regression it is signed; for many classes, summed."""
    inputs: tuple[str, ...] = ()
    """After `fit(X, y)`, all the columns of X, so that an array like it can be scored though some were left out."""
    known: KnownRows | None = None
    """The training rows that its workbook keeps."""
    others: tuple["Model", ...] = ()

    def __repr__(self) -> str:
        shown = ("task", "target", "features", "classes", "kernel", "status")
        return f"Model({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @property
    def models(self) -> dict[str, "Model"]:
        """The model of each target that was fitted together with this one, by its name. This one is the first."""
        return {model.target: model for model in (self, *self.others)}

    def for_target(self, target: str | None) -> "Model":
        """Return the model of one of the targets, or this one for None."""
        if target is None:
            return self
        return replace(list(self.models.values())[place_of_target(list(self.models), target)], others=())

    @property
    def task(self) -> str:
        return self.frozen.head.task

    @property
    def target(self) -> str:
        return self.frozen.target

    @property
    def features(self) -> list[str]:
        """The columns that it answers from."""
        return self.frozen.encoding.names

    @property
    def classes(self) -> tuple[Label, ...]:
        """The classes. If there are two, the negative one comes first."""
        return tuple(map(in_english, self.frozen.head.classes))

    @property
    def kernel(self) -> BaseKernel:
        """The kernel by its name and parameters, without any linear term or trend that is added to it."""
        return self.frozen.kernel.base

    @property
    def w0(self) -> Any:
        """The intercept: a number, or with many classes an array that has one for each pair."""
        return self.frozen.w0

    @property
    def objective(self) -> float:
        """L, summed over the machines."""
        return self.frozen.objective

    @property
    def status(self) -> str:
        return self.frozen.status

    @property
    def cutoff(self) -> float | None:
        """The probability from which the class to catch is the answer. With many classes there need be none."""
        return self.frozen.head.cutoff

    def decision_function(self, X: Any) -> Floats:
        """Return f(x) for each row. With many classes, return a score for each: its worst f against any other."""
        f = self._answers(X).f
        return f[:, 0] if self.frozen.head.has_one_machine else f

    def predict(self, X: Any) -> np.ndarray:
        """Return the class or the value for each row. A learned model gives None or NaN where no data is nearby."""
        answers = self._answers(X)
        predictions, refused = self.frozen.head.predictions(answers), self._refused(answers)
        if isinstance(self.frozen.head, OutliersHead):
            predictions = np.array(self.classes)[answers.classes]
        if not refused.any():
            return predictions
        predictions = predictions.astype(object if self.classes else float)
        predictions[refused] = None if self.classes else np.nan
        return predictions

    def predict_proba(self, X: Any) -> Floats:
        """Return the probability of each of `classes`, for each row."""
        return self.frozen.head.probabilities(self._answers(X))

    def predict_range(self, X: Any) -> Floats:
        """Return, for each row, the low and the high end of a range that holds nine values in ten."""
        answers = self._answers(X)
        return np.where(self._refused(answers)[:, None], np.nan, self.frozen.head.ranges(answers))

    def covers(self, X: Any) -> Mask:
        """Return whether each row is near the training data. Where it is not, f says little."""
        return self._answers(X).covered

    def cautions(self, X: Any) -> list[list[str]]:
        """Return, for each row, a line for each column whose value is outside the training data."""
        return [list(map(in_english, lines)) for lines in self.frozen.encoding.cautions(self._answers(X).stored)]

    def reasons(self, X: Any) -> list[list[Reason]]:
        """Return, for each row, up to three columns that do most for its answer, with their `value` and `effect`."""
        columns = new_columns(X, self.frozen.encoding.inputs, self.inputs)
        return reasons_for(
            self._with_baselines, columns, self.frozen.answer(columns), np.arange(len(columns[0].values))
        )

    @cached_property
    def _with_baselines(self) -> FrozenModel:
        return ready_to_explain(self.frozen)

    def similar(self, X: Any) -> Indices:
        """Return, for each row, the numbers of the three training rows that are most like it, nearest first.

        They are the rows' numbers on their sheet, where the header is row 1, or else count from 1.
        """
        if not (known := self.known_rows):
            raise InputError(
                "This model keeps no training rows.",
                "Refresh the full result with this version of kcsxl, and load that.",
            )
        return known.numbers[known.nearest(self._answers(X).stored)]

    @property
    def known_rows(self) -> KnownRows | None:
        """The rows among which similar ones are sought."""
        return self.known

    def _refused(self, answers: Answers) -> Mask:
        return ~answers.covered & self.frozen.refuses_far_rows

    def _answers(self, X: Any) -> Answers:
        answers = self.frozen.answer(new_columns(X, self.frozen.encoding.inputs, self.inputs))
        if answers.obstacles:
            raise InputError(
                "X, row {rows:1}: {obstacle}. No training row had such a value.",
                "Correct the value, or fit again with rows that include it.",
                rows=[row + 1 for row in answers.obstacles],
                obstacle=next(iter(answers.obstacles.values())),
            )
        return answers


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel(Model):
    """A model as `kcsxl.fit` returns it, which also has the record of how it was fitted."""

    fit: "Fit" = field(kw_only=True)

    @staticmethod
    def of(fit: "Fit") -> "FittedModel":
        return FittedModel(fit.predictor, fit.lambdas, fit=fit)

    @property
    def known_rows(self) -> KnownRows:
        rows = self.fit.problem.unmerged
        numbers, unknown = np.array(list(map(rows.row_number, rows.sources))), [None] * len(rows)
        return self.known or KnownRows(
            self.frozen, numbers, unknown, unknown, self.frozen.encoding.stored(rows.columns)
        )

    @property
    def used(self) -> Options:
        """The options with nothing left to choose. Given again, they fit the same model."""
        return self.fit.used

    @property
    def gap(self) -> float:
        """The largest violation of the optimality conditions."""
        return self.fit.gap

    @property
    def validation(self) -> "Validation | None":
        return self.fit.validation

"""A fitted model, and what it answers for typed columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, Input, Mask
from kcsxl.model.encoding import Encoding
from kcsxl.model.entries import Entries
from kcsxl.model.heads import Answers, Head
from kcsxl.model.reasons import leading_columns
from kcsxl.svm.evaluate import evaluate
from kcsxl.svm.kernels import Kernel

_SUMS_AT_ONCE = 1_500_000
"""The most kernel sums that are held at once, which is 12 MB. With 100 classes, each row has 4,950."""


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """Σ coefficient · K(x, stored row) + w0 for each of its machines, and the head that makes answers of those."""

    head: Head
    target: str
    kernel: Kernel
    encoding: Encoding
    rows: Floats = field(repr=False)
    weights_of_rows: Any = field(repr=False)
    """The `coefficients`, perhaps as a sparse array: of 100 classes' machines, a row takes part in one in fifty."""
    intercepts: Floats = field(repr=False)
    objective: float
    """L, summed over the machines."""
    status: str
    typical: Floats | None = field(default=None, repr=False)
    """Stored rows against which a row's reasons are measured."""
    learned_from: tuple[Floats, Floats] | None = field(default=None, repr=False)
    """The training rows, as stored, and their weights. They are kept only until `typical` is worked out from them."""
    dated: bool = field(default=False, repr=False)
    """Whether the target was a date, so that the classes or values are serials."""
    holds_means: bool = field(default=False, repr=False)
    """Whether the stored rows are means of several training rows, and not those rows themselves."""
    refuses_far_rows: bool = field(default=False, repr=False)
    """Whether Python gives no answer where a sheet says that no data is nearby."""

    @property
    def predicts_dates(self) -> bool:
        return self.dated and not self.head.classes

    @property
    def w0(self) -> Any:
        """The intercept: a number, or with many classes an array that has one for each machine."""
        return float(self.intercepts[0]) if self.head.has_one_machine else self.intercepts

    @property
    def coefficients(self) -> Floats:
        """The coefficient of each stored row in each machine. With 100 classes this can take 400 MB."""
        held = self.weights_of_rows
        return held if isinstance(held, np.ndarray) else held.toarray()

    @cached_property
    def nonzero_coefficients(self) -> Entries:
        return Entries.of(self.weights_of_rows)

    @cached_property
    def vectors(self) -> Floats:
        """The stored rows as the kernel sees them."""
        return self.encoding.vectors(self.rows)

    @cached_property
    def leading_columns(self) -> list[str]:
        """The columns that are tried as reasons."""
        return leading_columns(self)

    def answer(self, columns: Sequence[Column]) -> Answers:
        stored = self.encoding.stored(columns)
        return self.answer_stored(stored, self.encoding.obstacles(columns, stored))

    def own_columns(self, columns: Iterable[Column]) -> list[Column]:
        """Return the model's inputs, out of columns that other targets use too."""
        named = {column.name: column for column in columns}
        return [named[name] for name in self.encoding.names]

    def answer_stored(self, stored: Floats, obstacles: dict[int, str] | None = None, compiled: bool = False) -> Answers:
        """Return the answers for rows that are already encoded. `compiled` says that those loops are loaded."""
        far, parts, stride = self.encoding.far(stored), [], _SUMS_AT_ONCE // len(self.intercepts)
        for first in range(0, max(len(stored), 1), stride):
            rows = slice(first, first + stride)
            sums, reached = self.kernel_sums(stored[rows], compiled)
            parts.append((self.head.f(sums, self.intercepts, far[rows]), reached))
        f, reached = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        f = self.head.for_own_case(f, stored)
        scores = self.head.scores(f)
        return Answers(stored, f, scores, self.head.decision.classes(scores), reached & ~far, obstacles or {})

    def kernel_sums(self, stored: Floats, compiled: bool = False) -> tuple[Floats, Mask]:
        """Return Σ coefficient · K for each row and machine, and whether any stored row reaches each row."""
        return evaluate(self.kernel, self.encoding.vectors(stored), self.vectors, self.weights_of_rows, compiled)

    def verdicts(self, answers: Answers) -> list[Any]:
        """Return what a sheet shows for each row: the class or value, or else the reason that there is none."""
        shown = self.head.predictions(answers).tolist()
        for row in np.flatnonzero(~answers.covered).tolist():
            shown[row] = self.head.verdict_far_from_data
        for row, reason in answers.obstacles.items():
            shown[row] = reason
        return shown


def shared_inputs(models: Sequence[FrozenModel]) -> list[Input]:
    """Return the columns that any of these models needs, each as the first of them reads it."""
    inputs: dict[str, Input] = {}
    for entry in (entry for model in models for entry in model.encoding.inputs):
        inputs.setdefault(entry.name, entry)
    return list(inputs.values())

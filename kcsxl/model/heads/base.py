"""What every head does. The defaults suit a model with one machine, whose f is its sum plus w0."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, cast

import numpy as np

from kcsxl.columns import Floats, Indices, Label, Mask
from kcsxl.errors import InputError
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression
from kcsxl.model.decision import Decision
from kcsxl.model.intervals import Intervals
from kcsxl.model.new_members import NewMember, StoredValue
from kcsxl.terms import NO_DATA, Term

if TYPE_CHECKING:
    from kcsxl.model.frozen import FrozenModel

ContributionWording = Callable[[float, int], str]
"""A function from a column's contribution and the index of the row's class, to text such as "+38.2 points for NG"."""


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model says about some rows."""

    stored: Floats
    f: Floats
    """A column with f(x). With many classes, the scores."""
    scores: Floats
    """A column for each class. For regression, the value."""
    classes: Indices
    """The index of the class that is the answer."""
    covered: Mask
    """Whether each row is near the training data."""
    obstacles: dict[int, str]
    """The rows that could not be put to the model, and why."""

    @property
    def answered(self) -> Mask:
        mask = self.covered.copy()
        mask[list(self.obstacles)] = False
        return mask


class ModelCells(Protocol):
    """The cells of a model on its sheet, as far as a head's formulas refer to them."""

    @property
    def cutoff(self) -> Area | None:
        """The cut-off in use, if the model has probabilities. With two classes, the f that it comes to is below it."""

    def row(self, key: str, width: int = 1, left: int = 2) -> Area:
        """Return cells from a row of the model block."""

    def named(self, key: str) -> Expression:
        """Return the defined name of one of the model's parts."""


class Head(ABC):
    """The part of a model that turns its machines' sums into answers, in numpy and as formulas.

    In a formula, `outputs` are the cells that hold each row's `Answers.f`.
    """

    task: ClassVar[str]
    """The value of the option `task`."""
    has_one_machine: ClassVar[bool] = True
    """Whether there is one f(x) and one w0, and not a score for each class."""
    answers_everywhere: ClassVar[bool] = False
    """Whether being far from the data is itself an answer."""
    explains_both_ways: ClassVar[bool] = False
    """Whether a column that lowers the answer is as much a reason for it as one that raises it."""

    classes: tuple[Label, ...] = ()
    decision: Decision = Decision()
    intervals: Intervals | None = None
    logarithmic: bool = False
    nonnegative: bool = False
    new_members: tuple[NewMember, ...] = ()

    @property
    def machine_names(self) -> list[str]:
        return ["f(x)"]

    @property
    def has_probabilities(self) -> bool:
        return bool(self.decision.slopes)

    @property
    def cutoff(self) -> float | None:
        """The probability from which the class to catch is the answer, if there is one."""
        return self.decision.cutoff

    @property
    def positive(self) -> Label | None:
        """The class for which f(x) > 0, if the model is for two classes."""
        return None

    @property
    def boundary(self) -> float:
        """The f at which the answer changes from one class to another."""
        return 0.0

    # Scores

    def f(self, sums: Floats, intercepts: Floats, far: Mask) -> Floats:
        """Return `Answers.f`, from each machine's kernel sum. `far` marks the rows that are past a column's limits."""
        return sums + intercepts

    def f_formula(self, kernel_sum: Expression, w0: Expression, is_far: Expression | None) -> Expression:
        """Return the formula for f of a model with one machine."""
        return kernel_sum + w0

    def with_new_members(self, members: tuple[NewMember, ...]) -> Self:
        return replace(cast(Any, self), new_members=members)

    def for_own_case(self, f: Floats, stored: Floats) -> Floats:
        """Return f as it is calibrated for each row's members, known or new."""
        return f

    def own_case_formula(self, cells: ModelCells, stored: StoredValue, f: Expression, column: int) -> Expression:
        """Return the formula for one column of `for_own_case`."""
        return f

    def scores(self, f: Floats) -> Floats:
        return f

    # The verdict

    def predictions(self, answers: Answers) -> np.ndarray:
        """Return the class or the value that f gives for each row."""
        types = set(map(type, self.classes))
        return np.array(self.classes, None if len(types) == 1 and Term not in types else object)[answers.classes]

    @abstractmethod
    def prediction_formula(self, cells: ModelCells, outputs: Area) -> Expression: ...

    @property
    def verdict_far_from_data(self) -> Label:
        return NO_DATA

    def verdict_far_from_data_formula(self, cells: ModelCells) -> Expression:
        return Constant(NO_DATA)

    def probabilities(self, answers: Answers) -> Floats:
        """Return the probability of each class, for each row."""
        if not self.has_probabilities:
            raise InputError(
                "This model has no probabilities.",
                "Probabilities need classes and cross-validation. Fit again with folds above 0.",
            )
        return self.decision.probabilities(answers.scores)

    def reported_probability(self, answers: Answers) -> Floats:
        """Return the one probability that programs are given for each row: that of the class that is the answer."""
        return self.probabilities(answers)[np.arange(len(answers.classes)), answers.classes]

    def shown_probability(self, answers: Answers) -> Floats:
        """Return the one probability that a person is shown for each row."""
        return self.reported_probability(answers)

    def ranges(self, answers: Answers) -> Floats:
        """Return the low and the high end of each row's 90% range."""
        return self.range_around(answers.f[:, 0], answers.stored)

    def range_around(self, f: Floats, stored: Floats) -> Floats:
        """Return the two ends of the range for rows that have this f."""
        if not self.intervals:
            raise InputError(
                "This model has no prediction ranges.",
                "Ranges need a numeric target and cross-validation. Fit again with folds above 0.",
            )
        return np.column_stack(self.intervals.ends(f, stored, self.new_members))

    def range_formulas(self, cells: ModelCells, outputs: Area, stored: Area) -> list[Expression]:
        """Return the formulas for the two ends of each row's range, or none if the model has no ranges."""
        return []

    # Reasons

    def explained(self, model: "FrozenModel", stored: Floats, classes: Indices) -> Floats:
        """Return the figure to which a column contributes, for each row and the class that it is said to be."""
        scores = model.answer_stored(stored).scores
        figures = self.decision.probabilities(scores) if self.has_probabilities else scores
        return figures[np.arange(len(stored)), classes]

    def priority(self, answers: Answers) -> Floats:
        """Return the figure by which a list is ranked, from the highest: how likely the class to catch is."""
        is_a_share = self.has_probabilities and not self.has_one_machine
        return (self.probabilities(answers) if is_a_share else answers.scores)[:, self.decision.focus]

    def interest(self, answers: Answers) -> Floats:
        """Return how likely somebody is to ask why each row got its answer, as a figure to sort by."""
        return answers.scores[:, self.decision.focus]

    @abstractmethod
    def contribution_wording(self) -> ContributionWording: ...

    # What if

    def watched_class_formula(self, cells: ModelCells, outputs: Area) -> Expression | None:
        """Return the number of the class whose figure is charted, if that depends on the case."""
        return None

    def charted_formula(self, cells: ModelCells, outputs: Area, watched_class: Area | None) -> Expression:
        """Return the figure that is charted as a column changes."""
        return outputs.each_row

    def explained_formula(self, model: "FrozenModel", charted: Expression, kernel_sum: Expression) -> Expression:
        """Return the figure to which a column makes its contribution."""
        return charted

    def reason_raises_formula(self, cells: ModelCells, verdict: Area, contributions: Area) -> Expression:
        """Return whether the case's strongest reason is one that raises that figure."""
        return Constant(1) > 0


def signed(amount: float) -> str:
    """Return a contribution to a probability or a score as text, with its sign."""
    return f"{amount:+.2f}" if abs(amount) < 1 else f"{amount:+.1f}"

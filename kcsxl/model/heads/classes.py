"""The heads that choose a class. Two classes have one machine, and more have one for each pair."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import numpy as np

from kcsxl.columns import Floats, Label, Mask, label_text
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Constant, Expression, Operand
from kcsxl.formula.functions import EXACT, EXP, IF, INDEX, ISNUMBER, LN, MATCH, MAX, MIN, ROUND, SUMPRODUCT
from kcsxl.messages import _
from kcsxl.model import new_members
from kcsxl.model.decision import LEAST_PROBABILITY, Decision
from kcsxl.model.heads.base import Answers, ContributionWording, Head, ModelCells, signed
from kcsxl.model.new_members import NewMember, StoredValue


def class_pairs(count: int) -> list[tuple[int, int]]:
    """Return the two classes of each machine. Its f is negative for the first and positive for the second."""
    return list(combinations(range(count), 2))


def classes_head(classes: tuple[Label, ...], decision: Decision = Decision()) -> "ClassesHead":  # noqa: B008
    return (TwoClassesHead if len(classes) == 2 else ManyClassesHead)(classes, decision)


@dataclass(frozen=True)
class ClassesHead(Head):
    task = "classify"

    classes: tuple[Label, ...]
    decision: Decision = field(default=Decision(), repr=False)
    new_members: tuple[NewMember, ...] = field(default=(), repr=False)

    def for_own_case(self, f: Floats, stored: Floats) -> Floats:
        if not self.new_members:
            return f
        numbers = new_members.for_each_row(self.new_members, stored, np.eye(1, 1 + f.shape[1]))
        return f * numbers[:, :1] + numbers[:, 1:]

    def own_case_formula(self, cells: ModelCells, stored: StoredValue, f: Expression, column: int) -> Expression:
        number = partial(new_members.formula, self.new_members, cells, stored)
        return f * number(0, Constant(1)) + number(1 + column, Constant(0)) if self.new_members else f

    @abstractmethod
    def probability_formula(self, cells: ModelCells, outputs: Area, index: int) -> Expression:
        """Return the formula for the probability of one of the `classes`."""

    def contribution_wording(self) -> ContributionWording:
        pattern, unit = (_("{push} points", push="{push}"), 100) if self.has_probabilities else ("{push}", 1)
        pattern = _("{push} for {label}", push=pattern, label="{label}")

        def worded(amount: float, index: int) -> str:
            amount, index = self._beneficiary(amount, index)
            return pattern.format(push=signed(unit * amount), label=label_text(self.classes[index]))

        return worded

    def _beneficiary(self, amount: float, index: int) -> tuple[float, int]:
        """Return a contribution to a class as it is best said: its amount, and the class that it is for."""
        return amount, index

    def _calibration_cells(self, cells: ModelCells) -> tuple[Area, Area]:
        return cells.row("probability slopes", len(self.classes)), cells.row("probability offsets", len(self.classes))


class TwoClassesHead(ClassesHead):
    """The head for two classes, which are the negative one and then the positive one."""

    @property
    def positive(self) -> Label:
        return self.classes[1]

    @property
    def cutoff(self) -> float | None:
        return self.decision.cutoff_in_effect if self.has_probabilities else self.decision.cutoff

    @property
    def boundary(self) -> float:
        return self.decision.threshold

    def boundary_formula(self, cells: ModelCells, cutoff: Area) -> Expression:
        """Return the formula for the f at which the probability of the class to catch is the `cutoff`."""
        slopes, offsets = self._calibration_cells(cells)
        odds = LN(MAX(cutoff, LEAST_PROBABILITY) / MAX(1 - cutoff, LEAST_PROBABILITY))
        odds_of_positive = odds if self.decision.focus else -odds
        f = (odds_of_positive - offsets.column(1) + offsets.column(0)) / 2 / slopes.column(1)
        even_odds = (offsets.column(0) - offsets.column(1)) / 2 / slopes.column(1)
        return IF(ISNUMBER(cutoff), ROUND(f, 11), even_odds if self.decision.by_probability else 0)

    def scores(self, f: Floats) -> Floats:
        return np.hstack([-f, f])

    def prediction_formula(self, cells: ModelCells, outputs: Area) -> Expression:
        classes, boundary = cells.row("classes", 2), cells.cutoff.row(1) if cells.cutoff else 0
        return IF(outputs.each_row > boundary, classes.column(1), classes.column(0))

    def reported_probability(self, answers: Answers) -> Floats:
        """Return the probability of the positive class."""
        return self.probabilities(answers)[:, 1]

    def shown_probability(self, answers: Answers) -> Floats:
        """Return the probability of the class to catch, which is what the cut-off is compared with."""
        return self.probabilities(answers)[:, self.decision.focus]

    def probability_formula(self, cells: ModelCells, outputs: Area, index: int) -> Expression:
        slopes, offsets = self._calibration_cells(cells)
        log_odds = 2 * slopes.column(1) * outputs.each_row + offsets.column(1) - offsets.column(0)
        return 1 / (1 + EXP(MIN(700, -log_odds if index else log_odds)))  # EXP overflows a little past 700

    def charted_formula(self, cells: ModelCells, outputs: Area, watched_class: Area | None) -> Expression:
        if self.has_probabilities:
            return self.probability_formula(cells, outputs, self.decision.focus)
        return outputs.each_row

    def reason_raises_formula(self, cells: ModelCells, verdict: Area, contributions: Area) -> Expression:
        charted_class = self.decision.focus if self.has_probabilities else 1
        return EXACT(verdict, cells.row("classes", left=2 + charted_class))

    def _beneficiary(self, amount: float, index: int) -> tuple[float, int]:
        """Return a contribution as a positive amount, and the class that gains it.

        What is taken from one class goes to the other.
        """
        return (-amount, 1 - index) if amount < 0 else (amount, index)


class ManyClassesHead(ClassesHead):
    """The head for more than two classes, with a machine for each pair.

    A class's score is its worst f against any other, so a class that wins all of its contests is the answer. Unlike a
    count of votes, that seldom ties, and it varies smoothly, as probabilities need.
    """

    has_one_machine = False

    @property
    def machine_names(self) -> list[str]:
        names = list(map(label_text, self.classes))
        return [f"{names[second]} vs {names[first]}" for first, second in class_pairs(len(names))]

    def f(self, sums: Floats, intercepts: Floats, far: Mask) -> Floats:
        scores = np.full((len(self.classes), len(sums)), np.inf)
        by_machine = np.ascontiguousarray(sums.T + intercepts[:, None])
        first = 0
        for index in range(len(scores) - 1):
            against_later = by_machine[first : first + len(scores) - 1 - index]
            first += len(against_later)
            np.minimum(scores[index], -against_later.max(axis=0), out=scores[index])
            np.minimum(scores[index + 1 :], against_later, out=scores[index + 1 :])
        return np.ascontiguousarray(scores.T)

    def score_formulas(self, contests: Area) -> list[Expression]:
        """Return the formula for each class's score, from a column of f for each machine."""
        own: list[list[Expression]] = [[] for _label in self.classes]
        for machine, (first, second) in enumerate(class_pairs(len(self.classes))):
            own[first].append(-contests.column(machine).each_row)
            own[second].append(contests.column(machine).each_row)
        return [MIN(*results) for results in own]

    def prediction_formula(self, cells: ModelCells, outputs: Area) -> Expression:
        return INDEX(cells.named("classes"), self.watched_class_formula(cells, outputs))

    def watched_class_formula(self, cells: ModelCells, outputs: Area) -> Expression:
        """Return the answer as a formula: the class to catch from its cut-off on, and else the best of the others."""
        everyone, focus = range(len(self.classes)), self.decision.focus

        def merits(classes: range) -> Expression:
            scores = outputs.part(columns=classes).each_row
            if not self.decision.by_probability:
                return scores
            slopes, offsets = self._calibration_cells(cells)
            return scores + offsets.part(columns=classes) / slopes.column(0)

        def best_of(*sets: range) -> Expression:
            number = MATCH(MAX(*map(merits, filter(None, sets))), merits(everyone), 0)
            return SUMPRODUCT(number) if self.decision.by_probability else number  # it makes the sums an array

        if not cells.cutoff:
            return best_of(everyone)
        caught = self.probability_formula(cells, outputs, focus) >= cells.cutoff
        best_other = best_of(everyone[:focus], everyone[focus + 1 :])
        return IF(ISNUMBER(cells.cutoff), IF(caught, focus + 1, best_other), best_of(everyone))

    def probability_formula(self, cells: ModelCells, outputs: Area, index: int) -> Expression:
        return self.probability_of_number_formula(cells, outputs, index + 1)

    def probability_of_number_formula(self, cells: ModelCells, outputs: Area, number: Operand) -> Expression:
        """Return the formula for the probability of the class with this number, counting from 1."""
        (slopes, offsets), scores = self._calibration_cells(cells), outputs.each_row
        own = EXP(slopes.column(0) * (INDEX(scores, number) - MAX(scores)) + INDEX(offsets, number))
        return own / SUMPRODUCT(EXP(slopes.column(0) * (scores - MAX(scores)) + offsets))

    def charted_formula(self, cells: ModelCells, outputs: Area, watched_class: Area | None) -> Expression:
        assert watched_class
        if self.has_probabilities:
            return self.probability_of_number_formula(cells, outputs, watched_class)
        return INDEX(outputs.each_row, watched_class)

"""From the scores of the classes to their probabilities, and to the class that is the answer."""

import math
from dataclasses import dataclass

import numpy as np

from kcsxl.columns import Floats, Indices

LEAST_PROBABILITY = 1e-15
"""The least distance of a cut-off from 0 and from 1, so that its odds are finite."""


@dataclass(frozen=True)
class Decision:
    """A softmax of the scores, calibrated on held-out rows, and perhaps a cut-off on the probability of one class."""

    slopes: tuple[float, ...] = ()
    """For each class, how quickly probability grows with the score where that class leads. Empty if not validated."""
    offsets: tuple[float, ...] = ()
    focus: int = 0
    """The class to catch."""
    cutoff: float | None = None
    """The probability from which that class is the answer."""
    by_probability: bool = False
    """Whether the likeliest class wins where no cut-off decides. Otherwise the highest score does, which is f = 0."""

    def probabilities(self, scores: Floats) -> Floats:
        lead = scores - scores.max(axis=1, keepdims=True)
        odds = np.exp(lead * np.array(self.slopes)[scores.argmax(axis=1), None] + self.offsets)
        return odds / odds.sum(axis=1, keepdims=True)

    def merits(self, scores: Floats) -> Floats:
        """Return figures of which the highest wins, where no cut-off decides."""
        return scores + np.divide(self.offsets, self.slopes) if self.by_probability else scores

    def classes(self, scores: Floats) -> Indices:
        """Return the index of the class that is the answer, for each row."""
        merits = self.merits(scores)
        if self.cutoff is None:
            return merits.argmax(axis=1)
        others = np.where(np.arange(scores.shape[1]) == self.focus, -np.inf, merits).argmax(axis=1)
        return np.where(self.probabilities(scores)[:, self.focus] >= self.cutoff, self.focus, others)

    @property
    def is_by_f_alone(self) -> bool:
        """Whether the answers would be the same without probabilities."""
        return self.cutoff is None and not self.by_probability

    @property
    def cutoff_in_effect(self) -> float:
        """The probability at which the answer changes, with two classes."""
        if self.is_by_f_alone:
            return float(self.probabilities(np.zeros((1, 2)))[0, self.focus])
        return 0.5 if self.cutoff is None else self.cutoff

    @property
    def threshold(self) -> float:
        """The f at which the answer changes, with two classes."""
        if self.is_by_f_alone:
            return 0.0
        cutoff = min(max(self.cutoff_in_effect, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
        odds = math.log(cutoff / (1 - cutoff)) * (1 if self.focus else -1)
        return (odds - self.offsets[1] + self.offsets[0]) / (2 * self.slopes[1])

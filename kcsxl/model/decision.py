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
    """The probability from which that class is the answer. Without one the highest score wins, which is f = 0."""

    def probabilities(self, scores: Floats) -> Floats:
        lead = scores - scores.max(axis=1, keepdims=True)
        odds = np.exp(lead * np.array(self.slopes)[scores.argmax(axis=1), None] + self.offsets)
        return odds / odds.sum(axis=1, keepdims=True)

    def classes(self, scores: Floats) -> Indices:
        """Return the index of the class that is the answer, for each row."""
        if self.cutoff is None:
            return scores.argmax(axis=1)
        others = np.where(np.arange(scores.shape[1]) == self.focus, -np.inf, scores).argmax(axis=1)
        return np.where(self.probabilities(scores)[:, self.focus] >= self.cutoff, self.focus, others)

    @property
    def at_zero(self) -> float:
        """The cut-off that is the same as f = 0, with two classes."""
        return float(self.probabilities(np.zeros((1, 2)))[0, self.focus])

    @property
    def threshold(self) -> float:
        """The f at which the answer changes, with two classes."""
        if self.cutoff is None:
            return 0.0
        cutoff = min(max(self.cutoff, LEAST_PROBABILITY), 1 - LEAST_PROBABILITY)
        odds = math.log(cutoff / (1 - cutoff)) * (1 if self.focus else -1)
        return (odds - self.offsets[1] + self.offsets[0]) / (2 * self.slopes[1])

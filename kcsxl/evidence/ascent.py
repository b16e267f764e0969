"""Finding the most probable numbers for one sample and one distance, and the features that are idle."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from kcsxl import progress
from kcsxl.columns import Floats, Indices, Mask
from kcsxl.evidence.likelihood import Block, Evidence, Numbers
from kcsxl.svm import cores

# A point holds logarithms: first the numbers below, then how far each feature's radial and linear weight is from the
# common one. At the origin, every number is at the centre of its prior.
_AMPLITUDE, _TREND, _GROWTH, _GROUP, _RADIAL, _LINEAR = range(_COMMON := 6)
_USUAL = np.array([1.7, 2.0, 0.3, 0.3, 0.5, 0.17])
"""The centre of each common number's prior. The two weights are totals, which the features share out."""
_COMMON_SPREADS = np.array([0.85, 2.0, 2.0, 2.0, 0.6, 0.85])
_RADIAL_SPREAD, _LINEAR_SPREAD = 0.4, 0.6
"""The scales of the priors. With few rows, these keep one lucky feature from taking over."""
_FREEDOM = 4
"""The priors are Student's t with so many degrees of freedom, whose tails let many rows overrule them."""
_STRIDES = np.array([0.5, 1.0, 1.0, 0.5, 0.4, 0.6])
"""About how well the rows fix each common number. The ascent works in these units."""
_FAR, _FARTHEST = 3.0, 14.0
_MOST_AMPLITUDE = 1e5
"""At ten times this, the rounding of the distances outweighs the noise, and makes the covariance indefinite."""

_STEPS, _TRIAL_STEPS = 40, 4
_LEVEL = 0.1
"""A climb ends when two steps have gained less than this for each block."""
_HOPELESS = 1e12
_LINEAR_STARTS = (1e1, 1e3, 1e5)
_IDLE_GAIN = 1.5
"""What leaving out each idle feature must add to the logarithm of the evidence.

Picking out features that tell only a little adds up to about 1 by chance.
"""


@dataclass(frozen=True, eq=False)
class Peak:
    """A point, and its cost: the negative logarithm of the evidence and of the prior."""

    point: Floats
    cost: float
    active: Mask
    """The features that are not idle."""


class Rows(Protocol):
    """The rows that a kernel is tuned on."""

    radial_places: Indices
    """For each feature, which of the radial weights it has."""
    most_signal: float
    """The most amplitude that the radial part may have."""

    def blocks(self, distance: str) -> list[Block]: ...


_USUAL_CLIMBS = 2
"""About how many whole climbs the tuning of a table takes, which its progress goes by."""

Sample = TypeVar("Sample", bound=Rows)


class Ascent(Generic[Sample]):
    def __init__(self, sample: Sample, distance: str) -> None:
        self.sample, self.distance, self._places = sample, distance, sample.radial_places
        count, self._radial_count = len(self._places), self._places.max(initial=-1) + 1
        self._centre = np.log(_USUAL)
        self._centre[[_RADIAL, _LINEAR]] -= math.log(max(count, 1))
        self._centre[_RADIAL] -= math.log(2) if distance == "euclidean" else 0.0  # the mean of d² is about twice d's
        own = np.repeat([_RADIAL_SPREAD, _LINEAR_SPREAD], [self._radial_count, count])
        self._spreads, self._strides = np.append(_COMMON_SPREADS, own), np.append(_STRIDES, own)
        self.origin = Peak(np.zeros(len(self._spreads)), math.inf, np.ones(count, bool))

    @cached_property
    def blocks(self) -> list[Block]:
        return self.sample.blocks(self.distance)

    def numbers(self, peak: Peak) -> Numbers:
        common = np.exp(self._centre + peak.point[:_COMMON])
        radial, linear = np.split(np.exp(peak.point[_COMMON:]), [self._radial_count])
        radial *= common[_RADIAL] * np.bincount(self._places, peak.active).astype(bool)
        amplitude, trend, growth, group = common[:_RADIAL].tolist()
        return Numbers(amplitude, trend, growth, group, radial, common[_LINEAR] * linear * peak.active)

    def best(self) -> Peak:
        """Return the better of two peaks: that of the usual numbers, and that of an almost linear kernel.

        Spectra need the second, which no short climb from the first would find.
        """
        usual, starts = self.climb(self.origin), []
        for total in _LINEAR_STARTS:
            point = self.origin.point.copy()
            point[_LINEAR] = math.log(total / _USUAL[_LINEAR])
            starts.append(self._measured(replace(self.origin, point=point)))
        start = min(starts, key=_by_cost)
        return min(usual, self.climb(start), key=_by_cost) if start.cost < usual.cost else usual

    def climb(self, start: Peak, steps: int = _STEPS) -> Peak:
        """Return the best point that L-BFGS finds in about so many evaluations."""
        from scipy.optimize import Bounds, minimize  # late: it is slow to import

        met: list[float] = []

        def objective(scaled: Floats) -> tuple[float, Floats]:
            with progress.part(1 / (_USUAL_CLIMBS * _STEPS)):
                cost, gradient = self._cost_and_gradient(replace(start, point=scaled * self._strides))
            # A huge cost would shrink the next step to nothing, and so end the climb.
            met.append(max(met) + 1 if met and cost == _HOPELESS else cost)
            return met[-1], gradient * self._strides

        costs = [math.inf] * 2

        def stop_when_level(intermediate_result: Any) -> None:
            costs.append(intermediate_result.fun)
            if costs[-3] - costs[-1] < _LEVEL * len(self.blocks):
                raise StopIteration

        lowest, highest = np.full(len(start.point), -_FARTHEST), np.full(len(start.point), _FARTHEST)
        lowest[_GROUP] = -math.inf  # with every number bounded both ways, scipy's first step would leap to a corner
        highest[_AMPLITUDE] = math.log(min(self.sample.most_signal, _MOST_AMPLITUDE) / _USUAL[_AMPLITUDE])
        found = minimize(
            objective,
            start.point / self._strides,
            jac=True,
            bounds=Bounds(lowest / self._strides, highest / self._strides),
            callback=stop_when_level,
            options={"maxfun": steps, "ftol": 0.0},
        )
        if met[0] == _HOPELESS and start.point.any():  # a peak of other rows can be impossible for these
            return self.climb(replace(start, point=self.origin.point), steps)
        return self._no_narrower_than_needed(replace(start, point=found.x * self._strides, cost=float(found.fun)))

    def challenge(self, start: Peak, cost_to_beat: float) -> Peak:
        """Return the peak near one that was found for another sample or distance. A hopeless climb is cut short."""
        before = self._measured(start)
        after = self.climb(before, _TRIAL_STEPS)
        # Each further stretch of a climb gains far less than the first did.
        hopeful = after.cost - (before.cost - after.cost) / 2 < cost_to_beat
        return self.climb(after) if hopeful else after

    def without_idle_features(self, peak: Peak) -> Peak:
        """Return the peak without the features that only add noise, if the evidence is clearly higher without them."""
        if self._radial_count < len(self._places):  # among so many, one that tells a little looks idle too
            return peak
        suspects = np.flatnonzero(peak.point[_COMMON:][self._places] < _RADIAL_SPREAD)
        idle = np.zeros(len(peak.active), bool)
        for feature in suspects:
            idle[feature] = self._measured(replace(peak, active=np.arange(len(idle)) != feature)).cost < peak.cost
        if not idle.any() or idle.all():
            return peak
        # With under ten rows for each feature, one that matters can well look idle.
        cost_to_beat = peak.cost - _IDLE_GAIN * idle.sum() * (
            1 + 10 * len(idle) / sum(len(b.noise) for b in self.blocks)
        )
        point = np.where(np.concatenate([np.zeros(_COMMON, bool), idle, idle]), 0.0, peak.point)
        pruned = self.climb(Peak(point, math.inf, ~idle), _TRIAL_STEPS)
        return pruned if pruned.cost < cost_to_beat else peak

    def held_out_errors(self, peak: Peak) -> Floats:
        """Return the error of each row of the blocks, had it been left out of its own."""
        return np.concatenate([Evidence(block, self.numbers(peak)).held_out_errors() for block in self.blocks])

    def _no_narrower_than_needed(self, peak: Peak) -> Peak:
        """Return the peak with the usual radial weights, if it has far larger ones that gain nothing.

        Where the linear part explains everything, the evidence is flat along them, and a climb can leave them so large
        that no row reaches another.
        """
        own = slice(_COMMON, _COMMON + self._radial_count)
        if peak.point[_RADIAL] + peak.point[own].max(initial=0.0) < _FAR:
            return peak
        point = peak.point.copy()
        point[_RADIAL] = point[own] = 0.0
        return min(peak, self._measured(replace(peak, point=point)), key=_by_cost)

    def _measured(self, peak: Peak) -> Peak:
        """Return the point with its cost."""
        numbers = self.numbers(peak)
        try:
            costs = cores.each(lambda block: Evidence(block, numbers).cost, self.blocks)
        except np.linalg.LinAlgError:
            return replace(peak, cost=_HOPELESS)
        return replace(peak, cost=sum(costs) + self._prior(peak.point)[0])

    def _cost_and_gradient(self, peak: Peak) -> tuple[float, Floats]:
        numbers, (cost, gradient) = self.numbers(peak), self._prior(peak.point)

        def of_block(block: Block) -> tuple[float, Numbers]:
            cores.stop_if_abandoned()
            evidence = Evidence(block, numbers)
            return evidence.cost, evidence.gradient()

        try:
            results = cores.each(of_block, self.blocks)
        except np.linalg.LinAlgError:
            return _HOPELESS, gradient
        for block_cost, (*common, radial, linear) in results:
            cost += block_cost
            gradient += np.concatenate([common, [radial.sum(), linear.sum()], radial, linear])
        return cost, gradient

    def _prior(self, point: Floats) -> tuple[float, Floats]:
        """Return the negative logarithm of the prior, and its gradient."""
        variances = _FREEDOM * self._spreads**2
        cost = (_FREEDOM + 1) / 2 * np.log1p(point**2 / variances).sum()
        return float(cost), (_FREEDOM + 1) * point / (variances + point**2)


def _by_cost(peak: Peak) -> float:
    return peak.cost

"""Choosing the omitted parameters.

A large table is searched on a sample first and then on ever more rows, because the best width narrows as rows
get denser. Work is counted, not timed, so the result is the same on every run.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from kcsxl.columns import Indices
from kcsxl.kernels import KERNELS
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.space import GAMMA, Space
from kcsxl.learning.tasks import Encoded
from kcsxl.learning.trials import LONGEST_TRIAL, Choice, Split, Trials
from kcsxl.options import Options

_FIRST_SAMPLE = 1600
# Each is tried in this direction, which costs less work, before any is tried in reverse.
_MOVES = (
    {"beta": 1, "C": -1},
    {"beta": 1},
    {"C": -1},
    {"beta": 2, "C": -2},  # good parameters lie along a ridge, which a longer stride follows across its dips
    {"epsilon": 1},
    {"degree": -1, "C": 2},
    {"coef0": 1, "C": -2},
)
_LONGEST_CLIMB = 14.0
_PRICE_OF_SPARSITY = 3e-3
_ASTRAY = 0.02


class Search:
    def __init__(self, data: Dataset, parts: Indices, options: Options, compiled: bool) -> None:
        self.options = options
        sizes = [max(_FIRST_SAMPLE, 60 * len(data.classes))]
        while sizes[-1] * 1.5 < len(data):
            sizes.append(sizes[-1] * 4)
        self.samples = []
        for size in [*sizes[:-1], len(data)]:
            sample, kept = data.thin(size)
            self.samples.append(Trials(Encoded(sample, options.scale or ""), parts[kept], kept.mean(), compiled))

    def compare(self, splits: Sequence[Split]) -> list[Choice]:
        """The best options for each kernel in question, the best of all first."""
        kernels = list(KERNELS) if self.options.kernel == "auto" else [self.options.kernel]
        rivals = [replace(self.options, kernel=kernel) for kernel in kernels]
        choices = self._race(rivals, splits)
        if self._neglects_a_class(choices[0]):
            balanced = self._race([replace(rival, class_weight="balanced") for rival in rivals], splits)
            if balanced[0].skill > choices[0].skill + 0.05:
                return balanced
        return choices

    def _neglects_a_class(self, choice: Choice) -> bool:
        data = self.samples[-1].rows.data
        if data.task != "classify" or self.options.class_weight or self.options.C:
            return False
        unbalanced = data.class_totals.max() > 2 * data.class_totals.min()
        return bool(unbalanced and choice.skill < (0.2 if len(data.classes) == 2 else 0.1))

    def _race(self, rivals: list[Options], splits: Sequence[Split]) -> list[Choice]:
        first, *larger = self.samples
        climbers = [_Climber(Space.around(rival, first.rows), first, splits) for rival in rivals]
        choices = [climber.climb(climber.space.scan(first.rows.vectors)) for climber in climbers]
        for sample in larger:
            # Four times the rows cost at least four times the work.
            if 4 * min(choices, key=_by_loss).work > LONGEST_TRIAL * len(splits):
                break
            moved = [replace(climber, trials=sample) for climber in climbers]
            refined = [climber.climb(climber.seeds(choice)) for climber, choice in zip(moved, choices, strict=True)]
            if math.isinf(min(refined, key=_by_loss).loss):
                break
            climbers, choices = moved, refined
        return sorted(map(_Climber.tighten, climbers, choices), key=_by_loss)


@dataclass(frozen=True)
class _Climber:
    """One kernel's parameters, tried on one sample."""

    space: Space
    trials: Trials
    splits: Sequence[Split]

    def seeds(self, earlier: Choice) -> list[Options]:
        """The choice on a thinner sample, and the narrower widths that it may have been too thin to see."""
        space, rows = self.space, self.trials.rows
        if "beta" not in space.axes or (earlier.skill > 0.3 and rows.encoding.dimensions > 3):
            return [earlier.options]
        narrow = space.narrow(space.nearest(earlier.options, C=3 * space.unit), rows.vectors)[:3]
        return [*(seed for seed in narrow if (seed.beta or 0) > 2 * (earlier.options.beta or 0)), earlier.options]

    def climb(self, seeds: Iterable[Options]) -> Choice:
        """Start from the best seed, and step to a better neighbour until there is none or the work is spent."""
        seen = {choice.options: choice for choice in self.trials.judge(list(dict.fromkeys(seeds)), self.splits, None)}
        best = min(seen.values(), key=_by_loss)
        moves = [{name: sign * step for name, step in move.items()} for sign in (1, -1) for move in _MOVES]
        while sum(choice.work for choice in seen.values()) < _LONGEST_CLIMB:
            # A move in reverse about doubles the work, and near the limit would only be cut short.
            affordable = 2 * best.work < LONGEST_TRIAL * len(self.splits)
            neighbours = ((m, self.space.moved(best.options, m)) for m in moves if affordable or m in _MOVES)
            move, neighbour = next(((m, n) for m, n in neighbours if n and n not in seen), ({}, None))
            if neighbour is None:
                break
            seen[neighbour] = self._judge(neighbour, best.options)
            if seen[neighbour].loss < best.loss:
                best, moves = seen[neighbour], [move, *(other for other in moves if other is not move)]
        return best

    def tighten(self, best: Choice) -> Choice:
        """Lower γ, which shrinks the support, for as long as that costs next to nothing.

        The climb is made at a large γ: a small one makes L so far from concave that a large C goes astray. The
        final fit has more rows than a trial, which acts like a larger C, so each step must hold for twice the C too.
        """
        sparse = len(self.trials.parts) > 10_000 and self.trials.rows.encoding.dimensions <= 4
        allowed = best.loss + (_PRICE_OF_SPARSITY if sparse else _PRICE_OF_SPARSITY / 10)
        while (tighter := self.space.moved(best.options, {"gamma": -1})) and (sparse or (tighter.gamma or 0) >= GAMMA):
            choice = self._judge(tighter, best.options)
            denser = replace(tighter, C=2 * (tighter.C or 1.0))
            if choice.loss > allowed or self._judge(denser, tighter, patience=2).loss > allowed + _ASTRAY:
                break
            best, allowed = choice, min(allowed, choice.loss + _PRICE_OF_SPARSITY)
        return best

    def _judge(self, options: Options, warm: Options, patience: float = 1.0) -> Choice:
        return self.trials.judge([options], self.splits, warm, patience)[0]


def _by_loss(choice: Choice) -> float:
    return choice.loss

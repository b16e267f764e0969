"""Choosing the omitted parameters.

A large table is searched on a sample first and then on ever more rows, because the best width narrows as rows
get denser. Work is counted, not timed, so the result is the same on every run.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from kcsxl.kernels import KERNELS
from kcsxl.learning.parameters import Parameters
from kcsxl.learning.space import Space
from kcsxl.learning.splitting import Split, Splitter
from kcsxl.learning.tasks import Encoded
from kcsxl.learning.trials import Choice, Trials
from kcsxl.options import Options
from kcsxl.solver.work import LONGEST_CLIMB, LONGEST_TRIAL

_COMPILED_ABOVE = 250  # on more rows, a search repays loading the compiled loops
_FIRST_SAMPLE = 1600  # a trial then has under 1,000 rows, and the whole sweep takes about a second
_PRICE_OF_SPARSITY = 3e-3  # the loss that a smaller support may add: about a quarter point of accuracy
_ASTRAY = 0.02  # a rise in loss that is no longer noise, but a poor local optimum


class Search:
    def __init__(self, rows: Encoded, splitter: Splitter, options: Options) -> None:
        data = rows.data
        self.data, self.splitter, self.options, self.compiled = data, splitter, options, len(data) > _COMPILED_ABOVE
        sizes = [max(_FIRST_SAMPLE, 60 * len(data.classes))]
        while sizes[-1] * 1.5 < len(data):
            sizes.append(sizes[-1] * 4)
        self.samples = [
            Trials(Encoded(sample, rows.scaling), splitter.parts[kept], kept.mean(), self.compiled)
            for sample, kept in map(data.thin, [*sizes[:-1], len(data)])
        ]

    def compare(self, folds: list[Split]) -> list[Choice]:
        """The best parameters for each kernel in question, the best of all first, by trials within these folds."""
        splits = [split for fold in folds for split in self.splitter.within(fold)]
        choices = self._race(self.options, splits)
        if self._neglects_a_class(choices[0]):
            balanced = self._race(replace(self.options, class_weight="balanced"), splits)
            if balanced[0].skill > choices[0].skill + 0.05:
                return balanced
        return choices

    def _neglects_a_class(self, choice: Choice) -> bool:
        if self.data.task != "classify" or self.options.class_weight or self.options.C:
            return False
        totals = self.data.class_totals
        return bool(totals.max() > 2 * totals.min() and choice.skill < (0.2 if len(totals) == 2 else 0.1))

    def _race(self, options: Options, splits: list[Split]) -> list[Choice]:
        first, *larger = self.samples
        kernels = [options.kernel] if options.kernel in KERNELS else list(KERNELS)
        climbers = [_Climber(Space(kernel, options, first.rows), first, splits) for kernel in kernels]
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
    splits: list[Split]

    def seeds(self, earlier: Choice) -> list[Parameters]:
        """The choice on a thinner sample, and the narrower widths that it may have been too thin to see."""
        space, rows, point = self.space, self.trials.rows, earlier.parameters
        # In more than a few dimensions, more rows bring the neighbours hardly any nearer.
        if "beta" not in space.axes or (earlier.skill > 0.3 and rows.encoding.dimensions > 3):
            return [point]
        narrow = space.narrow(space.nearest(point, C=3 * space.unit), rows.vectors)[:3]
        return [*(seed for seed in narrow if seed["beta"] > 2 * point["beta"]), point]

    def climb(self, seeds: Iterable[Parameters]) -> Choice:
        """Start from the best seed, and step to a better neighbour until there is none or the work is spent."""
        seen = {choice.parameters: choice for choice in self.trials.judge(list(dict.fromkeys(seeds)), self.splits)}
        best, cheap = min(seen.values(), key=_by_loss), self.space.moves
        moves = cheap + [{name: -step for name, step in move.items()} for move in cheap]
        while sum(choice.work for choice in seen.values()) < LONGEST_CLIMB:
            # A move in reverse about doubles the work, and near the limit would only be cut short.
            affordable = 2 * best.work < LONGEST_TRIAL * len(self.splits)
            neighbours = ((m, self.space.moved(best.parameters, m)) for m in moves if affordable or m in cheap)
            move, neighbour = next(((m, n) for m, n in neighbours if n and n not in seen), ({}, None))
            if neighbour is None:
                break
            seen[neighbour] = self._judge(neighbour, best.parameters)
            if seen[neighbour].loss < best.loss:
                best, moves = seen[neighbour], [move, *(other for other in moves if other is not move)]
        return best

    def tighten(self, best: Choice) -> Choice:
        """Shrink the support, as a lower γ does for KCS, for as long as that costs next to nothing.

        The climb is made at a large γ: a small one makes L so far from concave that a large C goes astray. The
        final fit has more rows than a trial, which acts like a larger C, so each step must hold for twice the C too.
        """
        # Only many rows in few dimensions gain much from the sparse engine, and so may go below the default.
        sparse = len(self.trials.parts) > 10_000 and self.trials.rows.encoding.dimensions <= 4
        name, allowed = self.space.tightening, best.loss + (_PRICE_OF_SPARSITY if sparse else _PRICE_OF_SPARSITY / 10)
        while tighter := self.space.moved(best.parameters, {name: -1}):
            if not sparse and tighter[name] < self.space.centre[name]:
                break
            choice, denser = self._judge(tighter, best.parameters), tighter.changed(C=2 * tighter["C"])
            if choice.loss > allowed or self._judge(denser, tighter, patience=2).loss > allowed + _ASTRAY:
                break
            best, allowed = choice, min(allowed, choice.loss + _PRICE_OF_SPARSITY)
        return best

    def _judge(self, point: Parameters, warm: Parameters, patience: float = 1.0) -> Choice:
        return self.trials.judge([point], self.splits, warm, patience)[0]


def _by_loss(choice: Choice) -> float:
    return choice.loss

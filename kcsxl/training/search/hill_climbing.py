"""Choosing the omitted parameters.

A large table is searched on a sample first and then on ever more rows, because the best width narrows as rows
get denser. Work is counted, not timed, so the result is the same on every run.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

from kcsxl.options import Options
from kcsxl.svm.inner_loops import is_sparse
from kcsxl.svm.kernels import KERNELS, RadialKernel
from kcsxl.svm.work import LONGEST_CLIMB, LONGEST_TRIAL
from kcsxl.training.dataset import Dataset
from kcsxl.training.parameters import Form, Parameters, time_is_open
from kcsxl.training.search.space import FixedPoint, Space
from kcsxl.training.search.time_uses import possible_uses, price_of
from kcsxl.training.search.trials import Candidate, Trials
from kcsxl.training.solving import kernel_for
from kcsxl.training.splitting import Split, Splitter

COMPILED_ABOVE = 250  # on more rows, a search repays loading the compiled loops
_FIRST_SAMPLE = 1300  # a trial is then small enough to be solved in one call
_PRICE_OF_SPARSITY = 3e-3  # the loss that a smaller support may add: about a quarter point of accuracy
_LOCAL_OPTIMUM_RISE = 0.02  # a rise in loss that is no longer noise, but a poor local optimum
_ELIMINATION_MARGIN = 0.06  # the share of the loss that a form does not make up in further trials
_NOISE = 3e-4  # a fall in loss that is not worth a further step


class Search:
    """The search for the best form and numbers: hill climbing, with successive halving over ever larger samples."""

    def __init__(self, data: Dataset, splitter: Splitter, options: Options) -> None:
        self.data, self.splitter, self.options, self.compiled = data, splitter, options, len(data) > COMPILED_ABOVE
        self._is_mixed = len({column.kind == "category" for column in data.columns}) > 1
        sizes = [max(_FIRST_SAMPLE, 60 * len(data.classes))]
        while sizes[-1] * 1.5 < len(data):
            sizes.append(sizes[-1] * 4)
        self.samples = [
            Trials(sample, splitter.parts[kept], kept.mean(), self.compiled)
            for sample, kept in map(data.thin, [*sizes[:-1], len(data)])
        ]

    def compare(self, forms: list[Form], learned: Parameters | None) -> list[Candidate]:
        """Return the best parameters for each form, the best of all first.

        Any parameters that were `learned` by evidence take part as they are, and settle the time, the target's
        scale and the idle columns for all.
        """
        splits = self.splitter.for_choosing
        if learned:
            settled = {name: getattr(learned.form, name) for name in ("time_as", "target_scale", "idle")}
            forms = [replace(form, **settled) for form in forms]
        elif time_is_open(self.options, self.data):
            time_as = self._time_uses(forms[0], list(chain(*self.splitter.for_the_use_of_time)))
            forms = [replace(form, time_as=time_as) for form in forms]
        choices = self._successive_halving(forms, splits, learned)
        if len(choices) == 1 and not learned and self._neglects_a_class(choices[0]):
            balanced = self._successive_halving([replace(forms[0], class_weight="balanced")], splits)
            return min(choices, balanced, key=lambda rivals: rivals[0].loss)
        return choices

    def within(self, fold: Split, form: Form) -> Parameters:
        """Return the numbers for a form, by trials that the fold has no part in."""
        return self._successive_halving([form], self.splitter.within(fold))[0].parameters

    def _time_uses(self, form: Form, splits: list[Split]) -> tuple[str, ...]:
        """Return the uses of the time column that do best in a coarse sweep of the numbers."""
        trials = self.samples[0]

        def loss(uses: tuple[str, ...]) -> float:
            space = Space(trials.encoded(replace(form, time_as=uses)), self.options)
            best = min(choice.loss for choice in trials.evaluate(list(dict.fromkeys(space.scan())), splits))
            return self.data.supervised_task.relative_loss(best) + price_of(uses)

        return min(possible_uses(self.data, issubclass(KERNELS[form.kernel], RadialKernel)), key=loss)

    def _neglects_a_class(self, choice: Candidate) -> bool:
        """Return whether the classes are imbalanced and the candidate is little better than chance.

        With the hinge loss, f may then lie flat at the margin of the common class, and rank nothing.
        """
        if self.data.task.name != "classify" or self.options.class_weight or self.options.C:
            return False
        totals = self.data.class_totals
        return bool(totals.max() > 2 * totals.min() and choice.skill < (0.2 if len(totals) == 2 else 0.1))

    def _first_round(self, climbers: list["_Climber"]) -> list[Candidate]:
        """Return each form's best candidate on the first sample.

        Every form climbs on a few trials that test every row once. Only those that may win go on to all.
        """
        early = [
            replace(climber, splits=_covering_splits(climber.splits)).climb(climber.space.scan())
            for climber in climbers
        ]
        best = min(early, key=_by_loss)
        return [
            climber.climb([choice.parameters]) if self._may_win(choice, best) else choice._replace(is_eliminated=True)
            for climber, choice in zip(climbers, early, strict=True)
        ]

    def _may_win(self, choice: Candidate, best: Candidate, is_first_sample: bool = True) -> bool:
        """Return whether a candidate is close enough to the best to stay in the search.

        Until some form has found the pattern, any may. The plain one gains most from further rows. But it does
        not catch up with a learned kernel where numbers and categories mix, or once it has had four times the rows.
        With many classes it still can, because the machines of a learned model share one budget of stored rows.
        """
        margin = _ELIMINATION_MARGIN * (2 if choice.parameters.form.is_plain and len(self.samples) > 1 else 1)
        if best.parameters.form.learned and (
            self._is_mixed or (not is_first_sample and self.data.head.has_one_machine)
        ):
            margin = 0.0
        behind = (
            choice.loss - best.loss
            if self.data.task.name == "regress"
            else (choice.loss - best.loss) / (best.loss + 0.02)
        )
        return not choice.is_eliminated and (best.skill < 0.15 or not behind > margin)

    def _ranking_key(self, choice: Candidate) -> tuple[bool, float]:
        """Return the key by which candidates are ranked: whether eliminated, and then the loss with a penalty.

        The plain form keeps few rows and a compact support, so it wins a tie. But it takes all columns to be worth
        the same. Where numbers and categories mix, or some columns are idle, it must lead by more than chance.
        """
        are_unlike = self._is_mixed or choice.parameters.form.idle
        price = _PRICE_OF_SPARSITY / 3 - (choice.standard_error if are_unlike else 0.0)
        return choice.is_eliminated, choice.loss + (0.0 if choice.parameters.form.is_plain else price)

    def _successive_halving(
        self, forms: list[Form], splits: list[Split], learned: Parameters | None = None
    ) -> list[Candidate]:
        first, *larger = self.samples
        spaces = [Space(first.encoded(form), self.options) for form in forms]
        climbers = [_Climber(space, first, splits) for space in (*spaces, *([FixedPoint(learned)] if learned else []))]
        choices = self._first_round(climbers) if len(climbers) > 1 else [climbers[0].climb(climbers[0].space.scan())]
        for sample in larger:
            # Four times the rows cost at least four times the work.
            if not forms or 4 * min(choices[: len(forms)], key=_by_loss).work > LONGEST_TRIAL * len(climbers[0].splits):
                break
            moved = [replace(climber, trials=sample, splits=_covering_splits(splits)) for climber in climbers]
            best = min(choices, key=_by_loss)
            choices = [
                choice._replace(is_eliminated=not self._may_win(choice, best, sample is larger[0]))
                for choice in choices
            ]
            if all(choice.is_eliminated or choice.parameters.form.learned for choice in choices):
                break
            refined = [
                choice if choice.is_eliminated else climber.refine(choice)
                for climber, choice in zip(moved, choices, strict=True)
            ]
            if math.isinf(min(map(_by_loss, refined))):
                break
            climbers, choices = moved, refined
        ranked = sorted(zip(climbers, choices, strict=True), key=lambda pair: self._ranking_key(pair[1]))
        return [climber.tighten(choice) if climber is ranked[0][0] else choice for climber, choice in ranked]


@dataclass(frozen=True)
class _Climber:
    """A hill climb over one form's numbers, on one sample."""

    space: Space
    trials: Trials
    splits: list[Split]

    def refine(self, earlier: Candidate) -> Candidate:
        """Return the best candidate on these rows, given the best on fewer."""
        return self.climb(self._seeds(earlier))

    def _seeds(self, earlier: Candidate) -> list[Parameters]:
        """Return the choice on a thinner sample, and the narrower widths that it may have been too thin to see."""
        space, point = self.space, earlier.parameters
        if "beta" not in space.axes:
            return [point]
        # Only a width that more rows bring within reach is worth a trial.
        finest = space.narrow(point)[0]["beta"]
        narrow = space.narrow(space.nearest(point, C=3 * space.unit), self.trials.encoded(point.form))
        seeds = [seed for seed in narrow[:3] if seed["beta"] > 2 * point["beta"]]
        return [*seeds, point] if earlier.skill < 0.3 or narrow[0]["beta"] > 2 * finest else [point]

    def climb(self, seeds: Iterable[Parameters]) -> Candidate:
        """Start from the best seed, and step to a better neighbour until there is none or the work is spent."""
        seen = {choice.parameters: choice for choice in self.trials.evaluate(list(dict.fromkeys(seeds)), self.splits)}
        best, cheap = min(seen.values(), key=_by_loss), self.space.moves
        moves = cheap + [{name: -step for name, step in move.items()} for move in cheap]
        while sum(choice.work for choice in seen.values()) < LONGEST_CLIMB:
            # A move in reverse about doubles the work, and near the limit would only be cut short.
            affordable = 2 * best.work < LONGEST_TRIAL * len(self.splits)
            neighbours = ((m, self.space.moved(best.parameters, m)) for m in moves if affordable or m in cheap)
            move, neighbour = next(((m, n) for m, n in neighbours if n and n not in seen), ({}, None))
            if neighbour is None:
                break
            seen[neighbour] = self._evaluate(neighbour, best.parameters)
            if seen[neighbour].loss < best.loss - _NOISE:
                best, moves = seen[neighbour], [move, *(other for other in moves if other is not move)]
        return best

    def tighten(self, best: Candidate) -> Candidate:
        """Shrink the support, as a lower γ does for KCS, for as long as that costs next to nothing.

        The climb is made at a large γ: a small one makes L so far from concave that a large C goes astray. The
        final fit has more rows than a trial, which acts like a larger C, so each step must hold for twice the C too.
        """
        name, lowest, allowed = self.space.tightening, best.loss, best.loss + _PRICE_OF_SPARSITY / 10
        while tighter := self.space.moved(best.parameters, {name: -1}):
            # Only the sparse engine gains enough to go below the default, or to pay for it.
            rows = self.trials.encoded(tighter.form)
            if is_sparse(kernel_for(rows, tighter), rows.vectors):
                allowed = max(allowed, lowest + _PRICE_OF_SPARSITY)
            elif tighter[name] < self.space.centre[name]:
                break
            choice, denser = self._evaluate(tighter, best.parameters), tighter.changed(C=2 * tighter["C"])
            if (
                choice.loss > allowed
                or self._evaluate(denser, tighter, patience=2).loss > allowed + _LOCAL_OPTIMUM_RISE
            ):
                break
            best, lowest = choice, min(lowest, choice.loss)
        return best

    def _evaluate(self, point: Parameters, warm: Parameters, patience: float = 1.0) -> Candidate:
        return self.trials.evaluate([point], self.splits, warm, patience)[0]


def _covering_splits(splits: list[Split]) -> list[Split]:
    """Return the splits of as few trials as test every part that these splits do."""
    few, judged = [], set[int]()
    for split in splits:
        if not split.testing <= judged:
            few += [other for other in splits if other.training == split.training]
            judged = judged.union(*(other.testing for other in few))
    return few


def _by_loss(choice: Candidate) -> float:
    return math.inf if choice.is_eliminated else choice.loss

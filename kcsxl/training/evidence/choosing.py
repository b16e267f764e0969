"""What the evidence cannot tell, because it takes the rows to be alike: held-out rows choose those things."""

from dataclasses import replace

from kcsxl.evidence.likelihood import MOST_RADIAL_WEIGHTS
from kcsxl.options import Options
from kcsxl.rounding import round_significant
from kcsxl.training.budget import MOST_EXACT_ROWS
from kcsxl.training.dataset import Dataset
from kcsxl.training.evidence.learning import Learning, learn_for_a_fold
from kcsxl.training.parameters import Form, Parameters, time_is_open
from kcsxl.training.search.time_uses import AS_A_NUMBER, possible_uses, price_of
from kcsxl.training.search.trials import Trials
from kcsxl.training.splitting import Split, Splitter

_DECISIVE = 1.0
"""A gain in the evidence of each row that means that a typical row's error is e times smaller."""
_LINEAR_FACTORS = (0.2, 10.0, 100.0, 1000.0)
_C_STEP = 3.0
_MOST_C, _MOST_PROJECTED_C = 1e8, 1e5
"""Rows with no noise gain from any larger C, until the ridge, 1 / C, is lost in the rounding of K."""
_CLEAR_GAIN = 2.0
"""Another C or linear term must save the loss of so many rows. Less than that is as likely to be chance."""


class Learner:
    """The tuning of one form on a table. `trials` are on a sample of its rows."""

    def __init__(self, data: Dataset, options: Options, trials: Trials, splitter: Splitter) -> None:
        self.data, self.options, self.trials, self.splitter = data, options, trials, splitter
        self._C_factor = self._linear_factor = 1.0
        self._clear_gain = _CLEAR_GAIN / len(trials.data)

    def choose(self, form: Form) -> Parameters:
        """Return the parameters, with the target's scale, the use of time and C settled where those are open."""
        if open_time := time_is_open(self.options, self.data):
            uses = possible_uses(self.data, with_growth=True)
            form = replace(form, time_as=max(uses, key=len))
        best = self._on_the_better_scale(form)
        if open_time:
            best = self._with_the_best_time(best, uses)
        tuned = best.finished()
        if len(self.data.columns) > MOST_RADIAL_WEIGHTS and self.options.linear_term is None:
            tuned = self._with_the_best_linear_term(tuned)
        return tuned if self.options.C else self._with_the_best_C(tuned)

    def for_fold(self, training: Dataset, final: Parameters) -> Parameters:
        """Return the parameters that a fold's training rows give, for the choices that were made."""
        own = learn_for_a_fold(training, final.form, self.options)
        return _with_linear_term(own, self._linear_factor).changed(C=own["C"] * self._C_factor)

    def _loss(self, parameters: Parameters, splits: list[Split] | None = None) -> float:
        candidate = self.trials.evaluate([parameters], splits or self.splitter.for_choosing)[0]
        return self.data.supervised_task.relative_loss(candidate.loss)

    def _on_the_better_scale(self, form: Form) -> Learning:
        """Return the tuning on the target itself, or on its logarithm.

        The logarithm must have the higher evidence, and also the lower held-out error in the user's units. But that
        error is all the largest values', so it has no say where the small ones would be far worse off.
        """
        usual = Learning(self.data, form, self.options)
        if self.options.target_scale or not self.data.supervised_task.may_take_the_logarithm(self.data):
            return usual
        logarithmic = Learning(self.data, replace(form, target_scale="log"), self.options)
        gain = usual.cost - logarithmic.cost
        is_better = gain > _DECISIVE or (gain > 0 and self._loss(logarithmic.draft) < self._loss(usual.draft))
        return logarithmic if is_better else usual

    def _with_the_best_time(self, with_all_uses: Learning, uses: list[tuple[str, ...]]) -> Learning:
        """Each set of uses is tried with the weights that were tuned for all of them together."""
        draft = with_all_uses.draft

        def loss(parameters: Parameters) -> float:
            losses = [self._loss(parameters, splits) for splits in self.splitter.for_the_use_of_time]
            return sum(losses) / len(losses) + price_of(parameters.form.time_as)

        form = min((replace(draft, form=replace(draft.form, time_as=chosen)) for chosen in uses), key=loss).form
        best = with_all_uses if form == draft.form else Learning(self.data, form, self.options)
        as_a_number = Learning(self.data, replace(form, time_as=AS_A_NUMBER), self.options)
        return min(best, as_a_number, key=lambda learning: loss(learning.draft))

    def _with_the_best_linear_term(self, tuned: Parameters) -> Parameters:
        """In a spectrum the target can hide in a direction of little variance, which the evidence thinks unlikely."""
        losses = {factor: self._loss(_with_linear_term(tuned, factor)) for factor in _LINEAR_FACTORS}
        losses[1.0] = self._loss(tuned) - self._clear_gain
        self._linear_factor = min(losses, key=losses.__getitem__)
        return _with_linear_term(tuned, self._linear_factor)

    def _with_the_best_C(self, tuned: Parameters) -> Parameters:
        """The evidence takes classes for numbers, and errors in time for independent, so its C can be off."""
        most = (_MOST_C if len(self.data) <= MOST_EXACT_ROWS else _MOST_PROJECTED_C) / (1 + tuned.form.linear_term)
        best = start = tuned.changed(C=min(tuned["C"], round_significant(most)))
        for step in (1 / _C_STEP, _C_STEP):
            while (moved := best.changed(C=round_significant(best["C"] * step)))["C"] <= most:
                if not self._loss(moved) < self._loss(best) - self._clear_gain:
                    break
                best = moved
            if best is not start:
                break
        self._C_factor = best["C"] / tuned["C"]
        return best


def _with_linear_term(parameters: Parameters, factor: float) -> Parameters:
    linear_term = round_significant(factor * parameters.form.linear_term, 6)
    return replace(parameters, form=replace(parameters.form, linear_term=linear_term))

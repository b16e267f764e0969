"""The phase of a fit that settles the parameters: by a search where rows can be held out, and else by default."""

from dataclasses import dataclass, replace

from kcsxl import progress
from kcsxl.errors import InputError
from kcsxl.messages import _
from kcsxl.options import AUTO, NONE, OPTIONS, Options
from kcsxl.settings import Origin, Settings
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.evidence.choosing import Learner
from kcsxl.training.evidence.learning import Learning
from kcsxl.training.parameters import Form, LearnedKernel, Parameters, forms_for, open_numbers, time_is_open
from kcsxl.training.search.hill_climbing import Search
from kcsxl.training.search.space import Space
from kcsxl.training.search.trials import Candidate
from kcsxl.training.splitting import Split, Splitter


@dataclass(frozen=True, eq=False)
class Tuning:
    rows: EncodedRows
    """All the training rows, encoded for the chosen form."""
    parameters: Parameters
    search: Search | None
    comparison: list[Candidate]
    """The best parameters for each form that was tried, the winner first. It is empty if there was no search."""
    learner: Learner | None = None

    def for_fold(self, fold: Split, training: Dataset) -> Parameters:
        """Return parameters of the chosen form that were found without the rows that a fold tests."""
        assert self.search
        if self.learner and self.parameters.form.learned:
            return self.learner.for_fold(training, self.parameters)
        return self.search.within(fold, self.parameters.form)

    def runner_up(self) -> "Tuning | None":
        """Return the tuning for the next best candidate, if there is one."""
        if len(self.comparison) < 2:
            return None
        best = self.comparison[1].parameters
        return replace(
            self, rows=EncodedRows(self.rows.data, best.form), parameters=best, comparison=self.comparison[1:]
        )

    def settings(self, earlier: Settings) -> Settings:
        """Return the `earlier` settings, with all that they left open filled in."""
        form, data = self.parameters.form, self.rows.data
        chosen = {name: value for name, value in form.options.items() if data.task.name in OPTIONS[name].tasks}
        if form.class_weight == NONE:
            chosen.pop("class_weight", None)
        if not form.idle:
            chosen.pop("idle", None)
        if not data.time:
            chosen.pop("time_as", None)
        origin = Origin.LEARNED if self.search or form.learned else Origin.DEFAULT
        settings = Settings.of(chosen | dict(self.parameters.numbers), origin) | earlier
        return settings | Settings.of({"kernel": form.kernel}, origin) if earlier.values.kernel == AUTO else settings


def tune(data: Dataset, splitter: Splitter | None, options: Options, learned: LearnedKernel | None = None) -> Tuning:
    """Return the parameters to fit with: those that the evidence or a search finds, or else the defaults.

    With a kernel that was `learned` before, the options must give all its numbers.
    """
    forms = forms_for(options, data, searching=splitter is not None)
    by_evidence = forms.pop() if forms[-1].tune_by == "evidence" else None
    if by_evidence and learned:
        return _untuned(data, replace(by_evidence, learned=learned), options)
    is_open = by_evidence or len(forms) > 1 or open_numbers(forms[0].kernel, options) or time_is_open(options, data)
    if splitter and is_open:
        search = Search(data, splitter, options)
        learner = Learner(data, options, search.samples[0], splitter)
        with progress.stage(_("Choosing the parameters"), 0.4):
            with progress.part(0.6 if by_evidence else 0.0):
                chosen = learner.choose(by_evidence) if by_evidence else None
            comparison = search.compare(forms, chosen)
        best = comparison[0].parameters
        return Tuning(search.samples[-1].encoded(best.form), best, search, comparison, learner)
    if by_evidence:
        with progress.stage(_("Choosing the parameters"), 0.6):
            best = Learning(data, by_evidence, options).finished()
        return Tuning(EncodedRows(data, best.form), best, None, [])
    if options.kernel == AUTO:
        raise InputError(
            "{--kernel:auto} needs cross-validation, which cannot be done here.", "Name a kernel.", option="kernel"
        )
    return _untuned(data, forms[0], options)


def _untuned(data: Dataset, form: Form, options: Options) -> Tuning:
    """Return the numbers that were given, and the defaults of the others."""
    rows = EncodedRows(data, form)
    return Tuning(rows, Space(rows, options).centre, None, [])

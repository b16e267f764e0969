"""The phase of a fit that settles the parameters: by a search where rows can be held out, and else by default."""

from dataclasses import asdict, dataclass

from kcsxl.errors import InputError
from kcsxl.options import AUTO, NONE, OPTIONS, Options
from kcsxl.settings import Origin, Settings
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.parameters import Parameters, forms_for, open_numbers, time_is_open
from kcsxl.training.search.hill_climbing import Search
from kcsxl.training.search.space import Space
from kcsxl.training.search.trials import Candidate
from kcsxl.training.splitting import Splitter


@dataclass(frozen=True, eq=False)
class Tuning:
    rows: EncodedRows
    """All the training rows, encoded for the chosen form."""
    parameters: Parameters
    search: Search | None
    comparison: list[Candidate]
    """The best parameters for each form that was tried, the winner first. It is empty if there was no search."""

    def settings(self, earlier: Settings) -> Settings:
        """Return the `earlier` settings, with all that they left open filled in."""
        form, data = self.parameters.form, self.rows.data
        chosen = {name: value for name, value in asdict(form).items() if data.task.name in OPTIONS[name].tasks}
        if form.class_weight == NONE:
            chosen.pop("class_weight", None)
        if not data.time:
            chosen.pop("time_as", None)
        origin = Origin.LEARNED if self.search else Origin.DEFAULT
        settings = Settings.of(chosen | dict(self.parameters.numbers), origin) | earlier
        return settings | Settings.of({"kernel": form.kernel}, origin) if earlier.values.kernel == AUTO else settings


def tune(data: Dataset, splitter: Splitter | None, options: Options) -> Tuning:
    """Return the parameters to fit with: those that a search finds, or else the defaults."""
    forms = forms_for(options, data, searching=splitter is not None)
    if splitter and (len(forms) > 1 or open_numbers(forms[0].kernel, options) or time_is_open(options, data)):
        search = Search(data, splitter, options)
        comparison = search.compare(forms)
        best = comparison[0].parameters
        return Tuning(search.samples[-1].encoded(best.form), best, search, comparison)
    if options.kernel == AUTO:
        raise InputError(
            "{--kernel:auto} needs cross-validation, which cannot be done here.", "Name a kernel.", option="kernel"
        )
    rows = EncodedRows(data, forms[0])
    return Tuning(rows, Space(rows, options).centre, None, [])

"""Cross-validation around the search, so that no row judges a choice that it took part in."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.learning import insight
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.metrics import Scored, judge
from kcsxl.learning.parameters import Parameters
from kcsxl.learning.search import Search
from kcsxl.learning.splitting import ONE_FOLD_ABOVE, Split, Splitter, among
from kcsxl.learning.tasks import Encoded, train
from kcsxl.learning.trials import ROUGH
from kcsxl.messages import _
from kcsxl.model.fitted import Model
from kcsxl.solver import cores
from kcsxl.solver.programme import TOLERANCE
from kcsxl.solver.solve import EXACT_ROWS

log = logging.getLogger("kcsxl")


@dataclass(frozen=True, eq=False)
class Validation:
    held_out: Scored
    folds: int
    judged: int
    """How many of the folds were held out in turn."""
    importances: dict[str, float]
    slopes: tuple[float, ...]


def cross_validate(
    data: Dataset, splitter: Splitter, final: Parameters, search: Search | None, tol: float | None
) -> Validation:
    """Each fold judges a choice made without it. With one fold, that is the final choice. `tol` is as asked for."""
    folds, compiled = splitter.folds, search.compiled if search else len(data) > EXACT_ROWS
    tol = tol or (TOLERANCE if len(data) <= ONE_FOLD_ABOVE else ROUGH)
    chosen = {fold: search.compare([fold])[0].parameters if search and len(folds) > 1 else final for fold in folds}
    log.info(_("Judging on held-out rows"))

    def run(job: tuple[Split, Parameters]) -> tuple[Model, Dataset]:
        fold, parameters = job
        training, judging = (data.take(among(splitter.parts, parts)) for parts in fold)
        model, *_details = train(Encoded(training, parameters.scale), replace(parameters, tol=tol), compiled)
        return model, judging

    # Probabilities must suit the final parameters, since the scale of f depends on them.
    calibrating = [(fold, final) for fold in folds] if data.task == "classify" else []
    jobs = dict.fromkeys([*chosen.items(), *calibrating])
    done = dict(zip(jobs, cores.each(run, jobs, compiled), strict=True))
    slopes = insight.probability_slopes(_score([done[job] for job in calibrating])) if calibrating else ()
    own = [done[job] for job in chosen.items()]
    log.info(_("Measuring which columns matter"))
    return Validation(_score(own), splitter.fold_count, len(folds), insight.importances(own, compiled), slopes)


def _score(folds: list[tuple[Model, Dataset]]) -> Scored:
    answers = [(model.answer(held.columns), held) for model, held in folds]
    parts = [(held.y, answer.scores, answer.answered, held.counts) for answer, held in answers]
    y, scores, answered, counts = map(np.concatenate, zip(*parts, strict=True))
    return judge(y, scores, answered, counts, folds[0][0].classes)

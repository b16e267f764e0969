"""Cross-validation around the search, so that no row judges a choice that it took part in."""

import logging
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kcsxl.learning import insight
from kcsxl.learning.dataset import Dataset
from kcsxl.learning.metrics import Scored, judge
from kcsxl.learning.search import Search
from kcsxl.learning.tasks import Encoded, train
from kcsxl.learning.trials import ROUGH, Choice, Split
from kcsxl.model.fitted import Model
from kcsxl.options import Options
from kcsxl.solver import TOLERANCE, cores

FOLDS = 5
FEWEST_ROWS = 20
FEWEST_OF_A_CLASS = 3
ONE_FOLD_ABOVE = 10_000
"""Above this many rows one fold is ample to judge by, unless a number of folds was asked for."""

log = logging.getLogger("kcsxl")


@dataclass(frozen=True, eq=False)
class Validation:
    held_out: Scored
    folds: int
    judged: int
    """How many of the folds were held out in turn."""
    importances: dict[str, float]
    slopes: tuple[float, ...]


def has_enough_rows(data: Dataset, options: Options) -> bool:
    if data.task == "outliers" or options.folds == 0:
        return False
    groups = int(data.groups[-1]) + 1
    if groups < (2 * options.folds if options.folds else FEWEST_ROWS) or groups < 2 * FOLDS:
        return False
    return data.task == "regress" or np.sort(np.bincount(data.strata))[-2] >= FEWEST_OF_A_CLASS


class Plan:
    """Which rows are held out when. Fold k is made of the parts k, k + folds, and so on."""

    def __init__(self, data: Dataset, options: Options, compiled: bool) -> None:
        self.data, self.options, self.compiled = data, options, compiled
        self.folds = options.folds or FOLDS
        self.judged = self.folds if options.folds or len(data) <= ONE_FOLD_ABOVE else 1
        self.part_count = self.folds * math.ceil(FOLDS / self.folds)
        self.parts = data.deal(self.part_count)

    @cached_property
    def search(self) -> Search:
        return Search(self.data, self.parts, self.options, self.compiled)

    def choose(self) -> list[Choice]:
        """The final choice for each kernel, the best first."""
        return self.search.compare([split for fold in range(self.judged) for split in self._splits(fold)])

    def validate(self, final: Options, searched: bool) -> Validation:
        """Each fold judges a choice that was made without it. With one judged fold, that is the final choice."""
        folds = range(self.judged)
        repeat = searched and self.judged > 1
        choices = [self.search.compare(self._splits(fold))[0].options if repeat else final for fold in folds]
        log.info("Judging on held-out rows")
        held = [self.data.take(self.parts % self.folds == fold) for fold in folds]
        wanted = list(dict.fromkeys([*enumerate(choices), *((fold, final) for fold in folds)]))
        trained = cores.each(self._train, wanted) if self.compiled else map(self._train, wanted)
        models = dict(zip(wanted, trained, strict=True))

        own = [(models[key], held[key[0]]) for key in enumerate(choices)]
        # Probabilities must suit the final parameters, since the scale of f depends on them.
        calibrating = [(models[fold, final], held[fold]) for fold in range(self.judged)]
        slopes = insight.probability_slopes(self._score(calibrating)) if self.data.task == "classify" else ()
        log.info("Measuring which columns matter")
        return Validation(self._score(own), self.folds, self.judged, insight.importances(own, self.compiled), slopes)

    def _splits(self, fold: int) -> list[Split]:
        own = frozenset(range(fold, self.part_count, self.folds))
        offsets = (1, -1, 2, -2) if len(self.data) <= 2500 else (1, -1)
        others = dict.fromkeys((fold + offset) % self.part_count for offset in offsets)
        return [(own | {part}, part) for part in others if part not in own]

    def _train(self, job: tuple[int, Options]) -> Model:
        fold, options = job
        rows = Encoded(self.data.take(self.parts % self.folds != fold), options.scale or "")
        tol = options.tol or (TOLERANCE if len(self.data) <= ONE_FOLD_ABOVE else ROUGH)
        return train(rows, replace(options, tol=tol), compiled=self.compiled).model

    def _score(self, folds: list[tuple[Model, Dataset]]) -> Scored:
        answers = [model.answer(held.columns) for model, held in folds]
        return judge(
            np.concatenate([held.y for _, held in folds]),
            np.vstack([answer.scores for answer in answers]),
            np.concatenate([answer.answered for answer in answers]),
            np.concatenate([held.counts for _, held in folds]),
            self.data.classes,
        )

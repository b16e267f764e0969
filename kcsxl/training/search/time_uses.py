"""The ways to learn from the time column that are worth a trial."""

from itertools import combinations

import numpy as np

from kcsxl.options import NONE
from kcsxl.training.dataset import Dataset

AS_A_NUMBER = ("number",)
_PRICE = 0.02
"""The share of the RMSE, or of the log-loss, that each use must save."""


def possible_uses(data: Dataset, with_growth: bool) -> list[tuple[str, ...]]:
    """Return each set of uses that the times allow. A season needs rows from all parts of it."""
    assert data.times is not None
    uses = ["trend"]
    if any(column.name == data.time and column.kind == "date" for column in data.columns):
        span, spacing = np.ptp(data.times), np.median(np.diff(np.unique(np.floor(data.times))))
        uses += ["month"] if span > 365 and spacing < 120 else []
        uses += ["weekday"] if span > 14 and spacing < 6 else []
    sets = [chosen for size in range(1, len(uses) + 1) for chosen in combinations(uses, size)]
    if with_growth and not data.classes:
        sets += [("trend", "growth", *chosen[1:]) for chosen in sets if "trend" in chosen]
    return sets if data.needs_its_time else [(NONE,), *sets]


def price_of(uses: tuple[str, ...]) -> float:
    """Return what is added to the relative loss of a model with these uses."""
    return _PRICE * len(set(uses) - {NONE})

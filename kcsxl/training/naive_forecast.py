"""The forecast to beat: the same as last time, in the same shop or line if that does better."""

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.training.dataset import Dataset


def naive_forecast(data: Dataset, tested: Indices) -> tuple[tuple[str, ...], Floats]:
    """Return the columns that tell one series from another, and the forecast for each of the `tested` rows."""
    columns = data.columns if data.has_series else ()
    categories = {column.name: column.values for column in columns if column.shown_kind == "category"}
    answers = {}
    for names in [(), *((name,) for name in categories), tuple(categories)]:
        keys = np.nan_to_num(np.column_stack([np.zeros(len(data)), *map(categories.__getitem__, names)]), nan=-1)
        answers[names] = _previous_values(data, np.unique(keys, axis=0, return_inverse=True)[1].ravel())
        answers[names] = np.where(np.isnan(answers[names]), answers[()], answers[names])

    def for_tested(names: tuple[str, ...]) -> Floats:
        return np.where(np.isnan(answers[names]), data.y, answers[names])[tested]

    def error(names: tuple[str, ...]) -> float:
        return float(data.weights[tested] @ data.supervised_task.losses(for_tested(names), data.y[tested]))

    best = min(answers, key=error)
    return best, for_tested(best)


def _previous_values(data: Dataset, series: Indices) -> Floats:
    """Return each row's series as it was at the moment before: its mean or commonest class, or NaN at the start."""
    assert data.times is not None
    cells, cell = np.unique(np.column_stack([series, data.times]), axis=0, return_inverse=True)
    cell = cell.ravel()
    answers = data.supervised_task.consensus(data, cell)
    return np.append(np.nan, np.where(np.diff(cells[:, 0]) == 0, answers[:-1], np.nan))[cell]

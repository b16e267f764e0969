"""The forecast to beat: the same as last time, in the same shop or line if that does better."""

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.training.dataset import Dataset


def naive_forecast(data: Dataset, judged: Indices) -> tuple[tuple[str, ...], Floats]:
    """The columns that tell one series from another, and that answer for each of the `judged` rows."""
    columns = data.columns if data.has_series else ()
    categories = {column.name: column.values for column in columns if column.kind == "category"}
    answers = {}
    for names in [(), *((name,) for name in categories), tuple(categories)]:
        keys = np.nan_to_num(np.column_stack([np.zeros(len(data)), *map(categories.__getitem__, names)]), nan=-1)
        answers[names] = _before(data, np.unique(keys, axis=0, return_inverse=True)[1].ravel())
        answers[names] = np.where(np.isnan(answers[names]), answers[()], answers[names])

    def error(names: tuple[str, ...]) -> float:
        off = np.nan_to_num(answers[names][judged] - data.y[judged])
        return float(data.weights[judged] @ (off**2 if data.task == "regress" else off != 0))

    best = min(answers, key=error)
    return best, np.where(np.isnan(answers[best]), data.y, answers[best])[judged]


def _before(data: Dataset, series: Indices) -> Floats:
    """For each row, the mean value or the commonest class at its series' moment before. NaN if there was none."""
    assert data.times is not None
    cells, cell = np.unique(np.column_stack([series, data.times]), axis=0, return_inverse=True)
    cell = cell.ravel()
    if data.task == "regress":
        answers = np.bincount(cell, data.weights * data.y) / np.bincount(cell, data.weights)
    else:
        answers = np.argmax([np.bincount(cell, data.weights * (data.y == y)) for y in range(len(data.classes))], 0)
    return np.append(np.nan, np.where(np.diff(cells[:, 0]) == 0, answers[:-1], np.nan))[cell]

"""No header and no order of the rows ruins a model."""

from functools import cache

import numpy as np
import pytest

import kcsxl
from tests.roles.kinds import KINDS
from tests.spreadsheets import sweep

HEADERS = [
    *("Subject", "Customer", "Lot", "Household", "Batch No", "ロット", "ID", "No", "Store Code", "品番", "Index"),
    *("Year", "Month", "Day", "Week", "Date", "日付", "Date of birth", "Notes", "Forecast", "Label", "Yield", "alpha"),
]


def error_on_new_rows(train, new):
    """Return the RMSE or the share of wrong classes. A row with no answer gets the commonest one, or the mean."""
    target = train.columns[-1]
    model = kcsxl.fit(train, target=target)
    if model.classes:
        return np.mean(model.predict(new) != new[target])
    return np.sqrt(np.mean((np.nan_to_num(model.predict(new), nan=train[target].mean()) - new[target]) ** 2))


@cache
def error_as_generated(kind, seed):
    return error_on_new_rows(*kind(np.random.default_rng(seed)))


@pytest.mark.parametrize("trial", [0, *sweep(*range(1, 12))])
@pytest.mark.parametrize("kind", KINDS)
def test_the_error_is_much_the_same_under_other_headers_and_in_another_order(kind, trial):
    seed, random = trial // 4, np.random.default_rng([trial, KINDS.index(kind)])
    train, new = kind(np.random.default_rng(seed))
    by = random.choice([*train.columns, None])
    train = train.sort_values(by) if by else train.sample(frac=1, random_state=trial)
    names = [*random.choice(HEADERS, train.shape[1] - 1, replace=False).tolist(), train.columns[-1]]
    error = error_on_new_rows(train.set_axis(names, axis=1), new.set_axis(names, axis=1))
    assert error < 1.15 * error_as_generated(kind, seed), f"{names}, sorted by {by}"

"""Which rows train and which judge."""

import numpy as np
import pandas as pd
import pytest

import kcsxl
from kcsxl.training import validation
from kcsxl.training.search import trials
from kcsxl.training.splitting import Splitter, among
from tests.tables import rings


@pytest.mark.parametrize("folds", [2, 3, 5, 7])
def test_each_row_judges_once_and_never_in_its_own_search(folds):
    splitter = Splitter(kcsxl.fit(*rings(70), folds=0).fit.data, folds)
    assert (sum(among(splitter.parts, fold.testing) for fold in splitter.folds) == 1).all()
    for fold in splitter.folds:
        assert not fold.training & fold.testing
        assert splitter.within(fold)
        for split in splitter.within(fold):
            assert split.training | split.testing <= fold.training
            assert not split.training & split.testing


def test_no_trial_or_fold_learns_from_rows_after_those_that_judge_it(monkeypatch):
    trained, train = set(), trials.train

    def recording(rows, *arguments, **settings):
        trained.add(tuple(sorted(rows.data.sources)))
        return train(rows, *arguments, **settings)

    monkeypatch.setattr(trials, "train", recording)
    monkeypatch.setattr(validation, "train", recording)
    frame = pd.DataFrame(rings(50)[0]).assign(Day=pd.date_range("2024-01-01", periods=50))
    held = kcsxl.fit(frame, np.arange(50) + 0.5).validation.held_out
    assert trained == {tuple(range(rows)) for rows in (20, 30, 40)}
    assert sorted(held.y) == list(np.arange(20, 50) + 0.5)

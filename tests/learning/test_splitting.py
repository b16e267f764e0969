"""Which rows train and which judge."""

import numpy as np
import pytest

import kcsxl
from kcsxl.learning import fit, trials, validation
from kcsxl.learning.splitting import Split, Splitter, among
from tests.tables import rings


@pytest.mark.parametrize("folds", [2, 3, 5, 7])
def test_each_row_judges_once_and_never_in_its_own_search(folds):
    splitter = Splitter(kcsxl.fit(*rings(70), folds=0).data, folds)
    assert (sum(among(splitter.parts, fold.judging) for fold in splitter.folds) == 1).all()
    for fold in splitter.folds:
        assert not fold.training & fold.judging
        assert splitter.within(fold)
        for split in splitter.within(fold):
            assert split.training | split.judging <= fold.training
            assert not split.training & split.judging


class Forward:
    """Five stretches of the source order, of which the last judges."""

    def __init__(self, data, folds):
        self.parts, self.fold_count = data.sources * 5 // len(data), 5
        self.folds = [Split(frozenset(range(4)), frozenset({4}))]

    def within(self, fold):
        return [Split(frozenset(range(part)), frozenset({part})) for part in (2, 3)]


def test_another_splitter_governs_the_search_and_validation(monkeypatch):
    trained, train = set(), trials.train

    def recording(rows, *arguments):
        trained.add(tuple(sorted(rows.data.sources)))
        return train(rows, *arguments)

    monkeypatch.setattr(fit, "splitter_for", Forward)
    monkeypatch.setattr(trials, "train", recording)
    monkeypatch.setattr(validation, "train", recording)
    held = kcsxl.fit(rings(50)[0], np.arange(50) + 0.5).validation.held_out
    assert trained == {tuple(range(rows)) for rows in (20, 30, 40)}
    assert sorted(held.y) == list(np.arange(40, 50) + 0.5)

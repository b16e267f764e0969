"""The coefficients that are not 0, and the order into which training rows are sorted."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from kcsxl.model.entries import Entries
from kcsxl.training.dataset import _sorted_by


@pytest.mark.parametrize("kind", [np.array, csr_array])
def test_each_column_of_a_table_has_its_own_entries(kind):
    columns = Entries.of(kind(np.array([[0, 2.0, 0], [3.0, 0, 0], [4.0, 5.0, 0]]))).by_column()
    found = [np.nan_to_num(column[:], nan=-1).tolist() for column in columns]
    assert found == [[-1, 3, 4], [2, -1, 5], [-1, -1, -1]]


@pytest.mark.parametrize("width", [1, 3, 11])
def test_sorting_only_the_ties_gives_the_order_of_a_full_sort(width):
    random = np.random.default_rng(width)
    keys, last = list(random.integers(2, size=(width, 300)).astype(float)), random.random(300)
    order, differs = _sorted_by(keys, [last])
    assert order.tolist() == np.lexsort([last, *keys[::-1]]).tolist()
    assert differs.sum() == len(np.unique(np.array(keys).T, axis=0))

"""The two kinds of trivial formula that the reader does not take for a calculation."""

import pytest

from kcsxl.xlsx.formula_runs import Run


@pytest.mark.parametrize(
    ("formula", "is_link", "is_counter"),
    [
        ("Data!B2", True, False),
        ("+'My data'!$B$2", True, False),
        ("Data!B2:B9", False, False),
        ("Data!B2+1", False, False),
        ("B2", False, False),
        ("A2+1", False, True),
        ("$A2-0.5", False, True),
        ("A$2+1", False, False),
        ("A2*2", False, False),
        ("A2+B2", False, False),
    ],
)
def test_links_and_counters_are_told_from_other_formulas(formula, is_link, is_counter):
    run = Run("Here", 1, 3, 9, None, formula, (3, 1))
    assert (run.is_link, run.is_counter) == (is_link, is_counter)

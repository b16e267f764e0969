"""The delivery example as ranges, and a result as a list."""

from tests.cases import CASES
from tests.tables import DELIVERY

X, T = [row[:2] for row in DELIVERY], [row[2:] for row in DELIVERY]


EXACT = CASES["delivery_poly"]["expect"]


def column(result):
    return [row[0] for row in result] if isinstance(result, list) else [result]

"""Hand-made sheets for the delivery example."""

from itertools import zip_longest
from pathlib import Path

from tests.cases import CASES
from tests.spreadsheets import write_book
from tests.tables import DELIVERY, HEADER

REFERENCE = Path(__file__).parents[2] / "workbooks" / "reference"


EXACT = CASES["delivery_poly"]["expect"]


def by_hand(tmp_path, lambdas=EXACT["lambdas"], f=EXACT["f"]):
    rows = [
        [*row, 1 if row[2] == "yes" else -1, weight or None, value]
        for row, weight, value in zip(DELIVERY, lambdas, f, strict=True)
    ]
    return write_book(
        tmp_path / "hand.xlsx", [["My SVM"], [], [*HEADER, "t", "weight", "score"], *rows, [], ["b", EXACT["w0"]]]
    )


def plain_rows(*extra):
    """The delivery table with t and λ in C and D. Each extra column starts with its header."""
    data = [[a, b, 1 if label == "yes" else -1] for a, b, label in DELIVERY]
    columns = [["λ", *EXACT["lambdas"]], *extra]
    return [[*row, *rest] for row, *rest in zip_longest([["x1", "x2", "t"], *data], *columns)]

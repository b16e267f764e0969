"""The defined names and the fixed words of the formula workbook, on which writing it and reading it back agree."""

from typing import Any

from kcsxl.columns import label_text
from kcsxl.options import AUTO
from kcsxl.reading.cells.kinds import MISSING_TEXT

MARKER, VERSION = "svm_formulas", 1
"""The hidden name that marks a formula workbook, and the version of the layout, which is that name's value."""
SETTINGS = (
    *("positive", "negative", "kernel", "beta", "radius", "gamma", "degree", "coef0", "C"),
    *("scaling", "positive_weight", "negative_weight"),
)
"""The settings on the Summary. The cell of each is named svm_ and then the setting."""
KINDS = (AUTO, "number", "category", "ignore")
"""The ways in which a column may be set to be read."""
SOLVED, NOT_SOLVED = "Solved", "Not solved"
"""How `svm_status` starts, in every language."""
BALANCED = "balanced"
NOT_KNOWN = MISSING_TEXT.lower()


def header_name(number: int) -> str:
    """Return the hidden name of a header on Data, which follows its column. The last is the label's."""
    return f"svm_data_header_{number}"


def normalised(cell: Any) -> str:
    """Return a word or a label as the sheet compares it: in lower case, and without spare spaces."""
    return " ".join(filter(None, label_text(cell).replace("\u3000", " ").split(" "))).lower()

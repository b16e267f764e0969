"""The defined names and the fixed words of the formula workbook, on which writing it and reading it back agree."""

from typing import Any

from kcsxl import terms
from kcsxl.columns import label_text
from kcsxl.options import AUTO, OPTIONS
from kcsxl.reading.cells.kinds import MISSING_TEXT
from kcsxl.terms import OPTION_VALUES

MARKER, VERSION = "svm_formulas", 1
"""The hidden name that marks a formula workbook, and the version of the layout, which is that name's value."""
SETTINGS = (
    *("positive", "negative", "kernel", "beta", "radius", "gamma", "degree", "coef0", "C"),
    *("scaling", "positive_weight", "negative_weight"),
)
"""The settings on the Summary. The cell of each is named svm_ and then the setting."""
KINDS = (OPTION_VALUES[AUTO], terms.KINDS["number"], terms.KINDS["category"], terms.ROLES["ignore"])
"""The ways in which a column may be set to be read."""
BALANCED = "balanced"
SCALINGS = OPTIONS["scale"].values.own_terms
TERMS = {
    "scaling": SCALINGS,
    **dict.fromkeys(("beta", "radius"), (OPTION_VALUES[AUTO],)),
    **dict.fromkeys(("positive_weight", "negative_weight"), (OPTION_VALUES[BALANCED],)),
}
"""The words of ours that each setting takes."""
NOT_KNOWN = MISSING_TEXT.lower()


def header_name(number: int) -> str:
    """Return the hidden name of a header on Data, which follows its column. The last is the label's."""
    return f"svm_data_header_{number}"


def normalised(cell: Any) -> str:
    """Return a word or a label as the sheet compares it: in lower case, and without spare spaces."""
    return " ".join(filter(None, label_text(cell).replace("\u3000", " ").split(" "))).lower()

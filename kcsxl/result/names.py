"""The sheets, defined names and fixed places of a kcsxl workbook."""

import re
from collections.abc import Collection
from itertools import count, takewhile

from kcsxl.svm.kernels import KERNELS
from kcsxl.xlsx.package import DefinedName, Package

TITLES = {
    "summary": "SVM Summary",
    "best": "SVM Best settings",
    "forecast": "SVM Forecast",
    "decisions": "SVM Decisions",
    "whatif": "SVM What if",
    "results": "SVM Results",
    "predict": "SVM Predict",
    "list": "SVM List",
    "details": "SVM Details",
    "model": "SVM Model",
    "models": "SVM Other models",
    "solver": "SVM Solver",
    "columns": "SVM Columns",
    "workings": "SVM Workings",
}
HEADER = 4
"""The row of the headers on Results and Predict."""

ANSWERS = {"class": 1, "f": 2, "probability": 3, "negative": 4, "low": 5, "high": 6, "remark": 7}
"""The columns of Predict that come before the inputs, whatever the model.

`negative` is the probability of the negative class, which is shown instead where that is the class to catch."""

_PARAMETERS = "|".join(name for kind in KERNELS.values() for name in kind.parameter_types())
_OUR_NAME = re.compile(
    f"svm_(?:{_PARAMETERS}|model|classes|kind|rows|coef|w0|centre|scale|reach|lambda|f|class|status|stale|settings"
    r"|format|columns|cutoff|record|source|source_end|held_out|results_headers|similar|figures|top_n|top_reached"
    r"|caught|missed|false_alarms|cheapest|cost_miss|cost_alarm"
    r"|(?:predict|solver|sheet|digest|whatif|list|ranked|best|forecast)_\w+)(?:_\d+)?"
)


def suffix_of(index: int) -> str:
    """Return what the names of a target end in. The first has the plain names, and the second has svm_w0_2."""
    return f"_{index + 1}" if index else ""


def suffixes_in(package: Package | None) -> list[str]:
    """Return the suffix of each of a workbook's targets."""
    further = takewhile(lambda suffix: package and package.area(f"svm_model{suffix}"), map(suffix_of, count(1)))
    return ["", *further]


def answer_columns(targets: int) -> dict[str, int]:
    """Return the columns of Predict for the answers of so many targets. The ID and then the inputs follow them."""
    keys = (key + suffix_of(index) for index in range(targets) for key in ANSWERS)
    return {key: column for column, key in enumerate(keys, 1)}


def marker(role: str) -> str:
    """Return the hidden name that marks a sheet as ours. It covers every cell, so deleting some does not break it."""
    return f"svm_sheet_{role}"


def our_sheets(package: Package | None) -> dict[str, str]:
    """Return the title of each sheet that bears our mark, by its role. A title alone makes no sheet ours."""
    titles = {}
    for role in TITLES:
        if package and (area := package.area(marker(role))) and (sheet := package.sheet(area.sheet or "")):
            titles[role] = sheet.name
    return titles


def is_our_name(name: str) -> bool:
    """Return whether a result, of any task and kernel, may define this name."""
    return bool(_OUR_NAME.fullmatch(name))


def was_defined_by_us(name: DefinedName, titles: Collection[str]) -> bool:
    """Return whether kcsxl defined this name. The user's own names are theirs, even those for our cells."""
    if name.sheet:
        return name.sheet in titles and name.name.startswith(("solver_", "_xlnm."))
    on_our_sheets = name.area.sheet in titles if name.area else "#REF!" in name.text
    return is_our_name(name.name) and (
        on_our_sheets or name.name.startswith(("svm_source", "svm_format", "svm_digest"))
    )

"""What the window calls each option, so that its messages name a control and never a flag."""

import re

from kcsxl.app.files import without_private_folders
from kcsxl.messages import Message, _
from kcsxl.options import OPTIONS

_LABELS = {
    "task": Message("Kind of answer"),
    "kernel": Message("Kernel"),
    "beta": Message("Width β"),
    "gamma": Message("Shape γ"),
    "radius": Message("Radius"),
    "degree": Message("Degree"),
    "coef0": Message("Constant coef0"),
    "C": Message("Cost C"),
    "epsilon": Message("Free error ε"),
    "nu": Message("Share to flag"),
    "scale": Message("Scaling"),
    "class_weight": Message("Class weights"),
    "positive": Message("Positive class"),
    "textbook": Message("The textbook method"),
    "folds": Message("Number of folds"),
    "tol": Message("Tolerance"),
    "time_as": Message("Use of the time"),
    "distance": Message("Distance measure"),
    "loss": Message("Loss function"),
    "column_weights": Message("Column weights"),
    "linear_term": Message("Linear term"),
    "outside": Message("Values outside the data"),
    "outliers_by": Message("Method for outliers"),
    "target_scale": Message("Scale of the target"),
    "tune_by": Message("Tuning method"),
    "idle": Message("Idle columns"),
    "target": Message("Predict this"),
    "features": Message("Learn from it"),
    "ignore": Message("Leave out"),
    "weights": Message("Row weights"),
    "group": Message("Lot or group"),
    "time": Message("Date or period"),
    "categories": Message("Categories"),
    "numbers": Message("Numbers"),
    "text": Message("Free text"),
    "blank_label": Message("A blank label means"),
    "match_case": Message("Columns where case matters"),
    "sheet": Message("Sheet"),
    "range": Message("Range"),
    "decimal": Message("Decimal mark"),
    "dates": Message("Order of dates"),
    "encoding": Message("Text encoding"),
    "missing": Message("Treat as blank"),
    "test_sheet": Message("Sheet to test on"),
    "focus": Message("Class to catch"),
    "catch": Message("Share to catch"),
    "cutoff": Message("Cut-off probability"),
    "score_sheet": Message("Answer for another sheet"),
    "aim": Message("Reach goals"),
    "vary": Message("Change only these"),
    "horizon": Message("Periods ahead"),
    "lambdas": Message("Cells of λ"),
    "w0": Message("Cell of w0"),
    "f": Message("Cells of f(x)"),
    "force": Message("Write it anyway"),
    "o": Message("Download instead"),
}
_TASKS = {"classify": Message("A class"), "regress": Message("A number"), "outliers": Message("Find unusual rows")}
_OPTIONS_OF_ROLES = {"feature": "features"}
_CHOSEN_AS_A_ROLE = ("features", "ignore", "weights", "group", "time")
_OPTIONS_OF_KINDS = {"number": "numbers", "category": "categories", "text": "text"}
_QUOTED_OR_FLAG = re.compile(r'"[^"]*"|「[^」]*」|(?<![A-Za-z0-9-])(?:--([a-z][a-z0-9-]*)|-(C)(?![A-Za-z0-9]))')


def label(option: str) -> str:
    """Return the name of an option's control. One that has no words of its own goes by its name, as in a workbook."""
    return str(_LABELS.get(option, option))


def value_label(option: str, value: str) -> str:
    return str(_TASKS.get(value, value)) if option == "task" else value


def role_label(role: str) -> str:
    return label(_OPTIONS_OF_ROLES.get(role, role))


def kind_label(kind: str) -> str:
    return _("Dates") if kind == "date" else label(_OPTIONS_OF_KINDS[kind])


def with_value(option: str, value: str) -> str:
    """Return a control's name, with a value for it if there is one."""
    return f"{label(option)}: {value_label(option, value)}" if value else label(option)


def as_control(option: str, value: str) -> str | None:
    """Return an option as a message of the window names it, or None if the window has no control for it."""
    if option not in _LABELS and (option not in OPTIONS or option in ("test", "lang")):
        return None
    if option in _CHOSEN_AS_A_ROLE and not value:
        return "[{}: {}]".format(_("Role"), label(option))
    return f"[{with_value(option, value)}]"


def worded(text: object) -> str:
    """Return a message as a page shows it.

    Some text, such as the headline, arrives with its flags already written. A user's words in it are in quotes.
    """
    if isinstance(text, Message):
        return without_private_folders(text.render(as_control))

    def replacement(match: re.Match[str]) -> str:
        option = (match[1] or match[2] or "").replace("-", "_")
        return as_control(option, "") or match[0]

    return without_private_folders(_QUOTED_OR_FLAG.sub(replacement, str(text)))

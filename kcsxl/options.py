"""The one table of options. The command line, its help, the Settings cells and the keywords are all made from it.

What is given is used as given, and None means "choose". `training.parameters` has the settled form.
"""

import csv
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from itertools import permutations
from typing import Any

from kcsxl.columns import Label, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import LANGUAGES, Message
from kcsxl.svm.kernels import KERNELS, RadialKernel
from kcsxl.terms import OPTION_VALUES, Term, recognised

WIDTHS = {"beta", "radius", "coef0"}
"""The options that set a kernel's width. Once one is given, it was meant for the columns as they are."""
OWN_NUMBERS = {*WIDTHS, "gamma", "C", "epsilon", "degree", "linear_term"}
"""Once the user gives one of these, the model is theirs and not a learned one."""
AUTO = "auto"
TASKS = ("classify", "regress", "outliers")
KERNEL_SETTINGS = tuple(dict.fromkeys(name for kind in KERNELS.values() for name in kind.settings))
MODEL, COLUMNS, READING, TESTING = Message("Model"), Message("Columns"), Message("Reading"), Message("Testing")
DECISIONS, LANGUAGE = Message("Decisions"), Message("Language")
NONE = "none"
TIME_USES = ("trend", "growth", "month", "weekday")
_TIME_TERMS = [OPTION_VALUES[use] for use in TIME_USES]
FORM = (
    "distance",
    "loss",
    "column_weights",
    "linear_term",
    "time_as",
    "outside",
    "outliers_by",
    "tune_by",
    "target_scale",
    "idle",
)
"""The options that the width, C and the other numbers get their meaning from."""


@dataclass(frozen=True)
class Values:
    """What an option takes."""

    placeholder: str
    read: Callable[[Any], Any]
    """A function from a value as people type it, to the value or to None if it is not allowed."""
    expected: Message | None = None
    """The words for what is allowed. None for the user's own names, which may be any text, `auto` too."""
    choices: tuple[str, ...] = ()
    """The entries of a drop-down."""
    is_list: bool = False
    """Whether it takes several entries, with commas between them."""
    words: tuple[str, ...] = ()
    """The values that are words of ours, and so are translated. `auto` is one for every option."""

    @property
    def terms(self) -> list[Term]:
        return [OPTION_VALUES[AUTO], *self.own_terms]

    @property
    def own_terms(self) -> list[Term]:
        return [OPTION_VALUES[word] for word in self.words]

    def as_term(self, value: Any) -> Any:
        """Return a value as a term if it is a word of ours, and any other as it is."""
        return OPTION_VALUES[value] if isinstance(value, str) and value in (AUTO, *self.words) else value


@dataclass(frozen=True)
class Option:
    group: Message
    values: Values
    help: Message
    tasks: tuple[str, ...] = TASKS
    symbol: str = ""
    unscaled: bool = False
    """Whether it is in the units that the kernel sees, so that giving it leaves the columns unscaled."""
    of_target: bool = False
    """Whether it loses its meaning with another target."""


def _option(*row: Any, **more: Any) -> Any:
    return field(default=None, metadata={"option": Option(*row, **more)})


def _number(allowed: Callable[[float], bool], expected: Message, kind: type = float) -> Values:
    def read(value: Any) -> Any:
        text = label_key(value).replace("∞", "inf").replace("%", "e-2") if isinstance(value, str | bool) else value
        try:
            number = float(text)
        except (TypeError, ValueError):
            return None
        return kind(number) if allowed(number) else None

    return Values("N", read, expected)


def _one_of(*choices: str, are_names: bool = False, **synonyms: str) -> Values:
    known = dict(zip(choices, choices, strict=True)) | synonyms
    words = tuple(choice for choice in choices if choice in OPTION_VALUES and not are_names)
    expected = Message("one of {choices!q:9}", choices=[OPTION_VALUES[c] if c in words else c for c in choices])
    return Values("|".join(choices), lambda value: known.get(label_key(value)), expected, choices, words=words)


def names_in(value: Any) -> tuple[str, ...]:
    """Return the names in a list, or in text with commas. A name that holds a comma is put in quotes."""
    if not isinstance(value, str):
        return tuple(map(label_text, value if isinstance(value, Iterable) else [value]))
    text = " ".join(value.splitlines())
    parts = next(csv.reader([text if '"' in text else text.replace("、", ",")], skipinitialspace=True))
    return tuple(part.strip() for part in parts if part.strip())


def listed(names: Iterable[str]) -> str:
    """Return names as they are typed for an option that takes several."""
    return ",".join('"{}"'.format(name.replace('"', '""')) if set(name) & set(',、"') else name for name in names)


def _one_or_several(value: Any) -> str:
    return listed(map(label_text, value)) if isinstance(value, list | tuple) else label_text(value)


def _class_weights(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{label_text(label)}={weight}" for label, weight in value.items())
    return str(value)


def _time_uses(value: Any) -> tuple[str, ...] | None:
    words = {label_key(recognised(word, OPTION_VALUES.values())) for word in names_in(value)}
    if words in ({NONE}, {"number"}):
        return tuple(words)
    words |= {"trend"} if "growth" in words else set()
    return tuple(use for use in TIME_USES if use in words) if words <= set(TIME_USES) else None


_OF_A_RADIAL_KERNEL = {"distance", "linear_term", "outliers_by", "tune_by"}
_LABELLED = ("classify", "regress")
_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
SWITCH = Values("", lambda value: _SWITCHES.get(label_key(value)), Message("yes or no"), words=("yes", "no"))
_NAME, _COLUMN, _LIST = Values("NAME", label_text), Values("COL", label_text), Values("A,B", names_in, is_list=True)
_COLUMN_OR_NONE, _LIST_OR_NONE = replace(_COLUMN, words=(NONE,)), replace(_LIST, words=(NONE,))
_POSITIVE = _number(lambda value: 1e-100 < value < 1e100, Message("a positive number"))
_SHARE = _number(lambda value: 0 < value < 1, Message("a number between 0 and 1"))


@dataclass(frozen=True)
class Options:
    """What was asked for. Build it with `Options.parse`. The Settings cells are in this order, so add at the end."""

    # fmt: off
    task: str | None = _option(
        MODEL, _one_of(*TASKS),
        Message("Classification, regression or outlier detection. By default the target decides."), of_target=True)
    kernel: str | None = _option(
        MODEL, _one_of(*KERNELS, AUTO, are_names=True, gaussian="rbf", polynomial="poly"),
        Message("The kernel. The default is kcs, and auto compares them all."))
    beta: float | None = _option(
        MODEL, _POSITIVE, Message("The width of kcs, rbf or wendland. A larger beta follows the rows more closely."),
        symbol="β", unscaled=True)
    gamma: float | None = _option(
        MODEL, _POSITIVE, Message("The shape of kcs. A larger gamma is more like rbf."), symbol="γ")
    radius: float | None = _option(
        MODEL, _POSITIVE, Message("The distance at which kcs or wendland falls to 0. Give this or beta."),
        unscaled=True)
    degree: int | None = _option(
        MODEL, _number(lambda value: value in range(1, 21), Message("a whole number from 1 to 20"), int),
        Message("The degree of the polynomial kernel."))
    coef0: float | None = _option(
        MODEL, _number(math.isfinite, Message("a number")), Message("The constant in the polynomial kernel."),
        unscaled=True)
    C: float | None = _option(
        MODEL, _number(lambda value: value > 0, Message("a positive number, or inf for a hard margin")),
        Message("The cost of an error, and the upper limit of lambda. inf gives a hard margin."), _LABELLED)
    epsilon: float | None = _option(
        MODEL, _number(lambda value: 0 <= value < math.inf, Message("0 or a positive number")),
        Message("In regression, errors smaller than this are ignored."), ("regress",), "ε", of_target=True)
    nu: float | None = _option(
        MODEL, _SHARE, Message("The share of normal rows that may be flagged as outliers."),
        ("outliers",), "ν", of_target=True)
    scale: str | None = _option(
        MODEL, _one_of("standard", "minmax", "none"),
        Message("How numbers are scaled. The default is standard, or none if you give beta, radius or coef0."))
    class_weight: str | None = _option(
        MODEL, Values("W", _class_weights, Message("balanced, none or a list"), ("balanced", NONE),
                      words=("balanced", NONE)),
        Message('The weight of each class: balanced, none, or a list such as "yes=3, no=1".'), ("classify",),
        of_target=True)
    positive: Label | None = _option(
        MODEL, Values("LABEL", lambda label: label), Message("The class for which f(x) > 0."), ("classify",),
        of_target=True)
    textbook: bool | None = _option(
        MODEL, SWITCH, Message("Solve the textbook problem: the kernel (x.y)^2, a hard margin and no scaling."))
    folds: int | None = _option(
        MODEL, _number(lambda value: value in (0, *range(2, 21)), Message("0, or a whole number from 2 to 20"), int),
        Message("The number of cross-validation folds. 0 turns off testing and tuning."))
    tol: float | None = _option(MODEL, _SHARE, Message("The solver stops when the optimality gap is below this."))
    target: str | None = _option(
        COLUMNS, Values("COL", _one_or_several, is_list=True),
        Message("The column to predict, by header or letter. You may name several."))
    features: tuple[str, ...] | None = _option(COLUMNS, _LIST, Message("The columns to learn from."))
    ignore: tuple[str, ...] | None = _option(COLUMNS, _LIST, Message("Columns to leave out."))
    weights: str | None = _option(COLUMNS, _COLUMN, Message("A column that gives each row's weight."))
    sheet: str | None = _option(READING, _NAME, Message("The sheet that holds the table."))
    range: str | None = _option(
        READING, Values("CELLS", label_text),
        Message("The table's cells, such as B3:F40, or the name of an Excel table or range."))
    decimal: str | None = _option(
        READING, _one_of(".", ","), Message("The decimal mark, for text such as 1,250 that could be read two ways."))
    dates: str | None = _option(
        READING, _one_of("dmy", "mdy"), Message("The order of day and month, for text such as 03/04/2025."))
    encoding: str | None = _option(READING, _NAME, Message("The encoding of a text file, such as cp932."))
    test: str | None = _option(
        TESTING, Values("FILE", label_text), Message("A file with a separate table to test the model on."), _LABELLED)
    test_sheet: str | None = _option(
        TESTING, _NAME, Message("A sheet with a separate table to test the model on."), _LABELLED)
    group: str | None = _option(
        COLUMNS, _COLUMN_OR_NONE,
        Message("A column such as lot or customer, whose groups are held out together. Give none for no groups."))
    time: str | None = _option(
        COLUMNS, _COLUMN_OR_NONE,
        Message("The date column, by which the model is tested on later rows. Give none to test at random."))
    time_as: tuple[str, ...] | None = _option(
        MODEL, Values("USES", _time_uses, Message("any of {uses:5}, or else number or none", uses=_TIME_TERMS),
                      words=(*TIME_USES, "number", NONE)),
        Message("What to learn from the date column: any of {uses:5}, or else number or none.", uses=_TIME_TERMS),
        of_target=True)
    distance: str | None = _option(
        MODEL, _one_of("euclidean", "cityblock"), Message("How kcs or rbf measures the distance between rows."),
        _LABELLED)
    loss: str | None = _option(
        MODEL, _one_of("hinge", "squared"),
        Message("The loss function, which sets the cost of a row on the wrong side of the margin."), _LABELLED)
    column_weights: str | None = _option(
        MODEL, _one_of("learned", "equal"),
        Message("Whether each column's weight is learned from the data, or all are equal."), _LABELLED)
    linear_term: float | None = _option(
        MODEL, _number(lambda value: 0 <= value < 1e100, Message("0 or a positive number")),
        Message("The weight of a linear term, x.y, that is added to the kernel."), _LABELLED)
    outside: str | None = _option(
        MODEL, _one_of("refuse", "answer"),
        Message("Whether to predict for a value that is far outside the training data."))
    outliers_by: str | None = _option(
        MODEL, _one_of("density", "svm"),
        Message("How outliers are found. The default is density, or a one-class svm if you give kernel parameters."),
        ("outliers",))
    focus: Label | None = _option(
        DECISIONS, Values("LABEL", lambda label: label),
        Message("The class to catch, such as the defects. By default, the rarest."), ("classify",), of_target=True)
    catch: float | None = _option(
        DECISIONS, _SHARE, Message("The share of that class to catch, such as 0.9. This sets the cut-off."),
        ("classify",))
    cutoff: float | None = _option(
        DECISIONS, _SHARE, Message("A row is flagged when its probability of that class reaches this."), ("classify",),
        of_target=True)
    score_sheet: str | None = _option(DECISIONS, _NAME, Message("A sheet of new rows to predict for at each refresh."))
    categories: tuple[str, ...] | None = _option(
        COLUMNS, _LIST, Message("Columns to read as categories, though they hold numbers."))
    numbers: tuple[str, ...] | None = _option(
        COLUMNS, _LIST, Message("Columns to read as numbers or dates, though they look like codes."))
    missing: tuple[str, ...] | None = _option(
        READING, Values("CODES", names_in, is_list=True, words=(NONE,)),
        Message("Codes for a missing value, such as 9999 or Age=99. {--missing:none} takes every value as real."))
    blank_label: Label | None = _option(
        COLUMNS, Values("LABEL", lambda label: label),
        Message("The class that a blank in the target stands for, such as OK."), of_target=True)
    match_case: tuple[str, ...] | None = _option(
        COLUMNS, _LIST_OR_NONE,
        Message("Columns in which RR and rr are different categories. Give none to ignore case."))
    lang: str | None = _option(
        LANGUAGE, _one_of(*LANGUAGES), Message("The language. By default, the workbook's own, or else the system's."))
    target_scale: str | None = _option(
        MODEL, _one_of("linear", "log"), Message("Whether to learn the target itself, or its logarithm."),
        ("regress",), of_target=True)
    tune_by: str | None = _option(
        MODEL, _one_of("evidence", "search"),
        Message("How to tune. evidence learns a weight for each column, and search tries widths and values of C."),
        _LABELLED)
    idle: tuple[str, ...] | None = _option(
        MODEL, _LIST, Message("Columns that stay on the sheets, but have no effect on predictions."), _LABELLED,
        of_target=True)
    text: tuple[str, ...] | None = _option(
        COLUMNS, _LIST_OR_NONE, Message("Columns of short text to learn from. Give none to use no text."), _LABELLED)
    aim: str | None = _option(
        DECISIONS, Values("GOALS", label_text, is_list=True),
        Message('Goals to find the best settings for, such as "Strength>=55, Cost=min".'), _LABELLED)
    vary: tuple[str, ...] | None = _option(
        DECISIONS, _LIST, Message("The factors that may be changed to reach those goals."), _LABELLED)
    horizon: int | None = _option(
        DECISIONS, _number(lambda value: value in range(1, 401), Message("a whole number from 1 to 400"), int),
        Message("How many periods to forecast."), ("regress",))
    # fmt: on

    all_targets: tuple[str, ...] = field(default=(), repr=False, compare=False)
    """Where several targets are fitted, all of them. `target` is then the one that these options are for."""

    cleared: frozenset[str] = field(default=frozenset(), repr=False, compare=False)
    """The options that were given as `auto` or as empty text, which sets a stored value aside."""

    @staticmethod
    def parse(given: Mapping[str, Any], without: Collection[str] = ()) -> "Options":
        """Return options from names and values as people type them. `without` are those that the caller cannot use."""
        values: dict[str, Any] = {}
        cleared = set()
        for key, typed in given.items():
            name = _option_named(key)
            if typed is None:
                continue
            if name in without:
                raise InputError("{option} does not apply here.", "Leave it out.", option=name)
            kind = OPTIONS[name].values
            if name != "missing":  # the Japanese for "none" is also a common code for a missing value
                typed = recognised(typed, kind.terms if kind.expected else kind.own_terms)
            value = kind.read(typed) if label_key(typed) else ()
            if value == () or (kind.expected and name != "kernel" and label_key(typed) == AUTO):
                cleared.add(name)
            elif value is None:
                remedy = Message("It must be {expected}.", expected=kind.expected)
                raise InputError("{option} cannot be {typed!q}.", remedy, option=name, typed=typed)
            else:
                values[name] = value
        return Options(**values, cleared=frozenset(cleared))

    def given(self, *groups: Message) -> dict[str, Any]:
        values = {name: getattr(self, name) for name, option in OPTIONS.items() if option.group in groups or not groups}
        return {name: value for name, value in values.items() if value is not None}

    def without(self, names: Collection[str]) -> "Options":
        return Options(**{name: value for name, value in self.given().items() if name not in names})

    def over(self, stored: "Options") -> "Options":
        """Return these options on top of earlier ones, less those earlier ones that they make meaningless."""
        dropped = set(self.cleared)
        if self.textbook or (self.textbook is False and stored.textbook):
            dropped |= {"kernel", *KERNEL_SETTINGS, "C", "scale", "folds", *FORM, "catch", "cutoff"}
        if self.kernel:
            dropped |= set(KERNEL_SETTINGS) - set(_settings_of(self.kernel))
            dropped |= set() if self.kernel == (stored.kernel or "kcs") else _OF_A_RADIAL_KERNEL
        if self.task:
            dropped |= {name for name, option in OPTIONS.items() if self.task not in option.tasks}
        for rivals in ({"beta", "radius"}, {"sheet", "range"}, {"test", "test_sheet"}, {"catch", "cutoff"}):
            if rivals & self.given().keys():
                dropped |= rivals
        if self.folds == 0:
            dropped |= {"catch", "cutoff"}
        if self.focus is not None and stored.focus is not None and label_key(self.focus) != label_key(stored.focus):
            dropped.add("cutoff")
        if self.features:
            dropped.add("ignore")
        if "aim" in self.cleared:
            dropped.add("vary")
        for one, other in permutations(("categories", "numbers", "text"), 2):
            kept = tuple(name for name in getattr(stored, one) or () if name not in (getattr(self, other) or ()))
            stored = replace(stored, **dict[str, Any]({one: kept or None}))
        return replace(stored.without(dropped), **self.given())

    def resolved(self, task: str) -> "Options":
        """Return the options with the defaults that are never searched for, after checking that they agree."""
        given = self.given()
        kernel = self.kernel or ("poly" if self.textbook else "kcs")
        for name in given:
            if task not in OPTIONS[name].tasks:
                remedy = Message("Leave it out, or change {--task}.")
                raise InputError(
                    "{option} does not apply to the task {task}.", remedy, option=name, task=OPTION_VALUES[task]
                )
            if name in KERNEL_SETTINGS and name not in _settings_of(kernel):
                raise _not_of_this_kernel(name, kernel)
        if self.vary and not self.aim:
            raise InputError("{option} applies only together with {--aim}.", "Give both, or neither.", option="vary")
        if self.beta and self.radius:
            raise InputError("{--beta} and {option} both set the kernel's width.", "Give only one.", option="radius")
        if self.catch and self.cutoff:
            raise InputError("{--catch} and {option} both set the cut-off.", "Give only one.", option="cutoff")
        self._check_form(kernel)
        unscaled = self.textbook or any(OPTIONS[name].unscaled for name in given)
        defaults: dict[str, Any] = {"kernel": kernel, "task": task, "scale": "none" if unscaled else "standard"}
        if self.textbook:
            defaults |= {"folds": 0} | ({"C": math.inf} if task == "classify" else {})
            defaults |= {"degree": 2, "coef0": 0.0} if kernel == "poly" else {}
        return replace(self, **defaults | given)

    @property
    def gives_numbers(self) -> bool:
        """Whether the user gave one of the numbers that make the model theirs, and not a learned one."""
        return bool(self.given().keys() & OWN_NUMBERS)

    @property
    def may_be_learned(self) -> bool:
        """Whether the rows are to choose the model, and so may choose how its columns are read."""
        return self.validates and not self.gives_numbers and not self.textbook

    @property
    def validates(self) -> bool:
        return self.folds != 0 and bool(self.folds or not self.textbook)

    def _check_form(self, kernel: str) -> None:
        kinds = list(KERNELS.values()) if kernel == AUTO else [KERNELS[kernel]]
        radial = all(issubclass(kind, RadialKernel) for kind in kinds)
        for name, clashes in (
            ("distance", self.distance == "cityblock" and not all(kind.takes_cityblock for kind in kinds)),
            ("linear_term", self.linear_term and not radial),
            ("outliers_by", self.outliers_by == "density" and not radial),
            ("tune_by", self.tune_by == "evidence" and kernel != "kcs"),
        ):
            if clashes:
                remedy = Message("Leave it out, or give {--kernel:kcs}.")
                raise InputError("{option} does not apply to kernel {kernel}.", remedy, option=name, kernel=kernel)
        if self.tune_by == "evidence" and (self.loss == "hinge" or self.column_weights == "equal"):
            raise InputError(
                "{--tune-by:evidence} needs the squared loss and learned weights.",
                "Leave out {option}, or give {--tune-by:search}.",
                option="loss" if self.loss == "hinge" else "column_weights",
            )
        if self.distance == "cityblock" and self.radius:
            raise InputError(
                "{option} applies only to the Euclidean distance.", "With cityblock, give {--beta}.", option="radius"
            )


OPTIONS: dict[str, Option] = {entry.name: entry.metadata["option"] for entry in fields(Options) if entry.metadata}
FOR_WORKBOOKS = ("test", "test_sheet", "score_sheet", "aim", "vary", "horizon")
"""The options that ask for more than a model, and so need a result to put it in."""
FOR_FILES = ("target", "sheet", "range", "encoding", "lang", *FOR_WORKBOOKS)
"""The options that mean nothing where the features and the labels are handed over as arrays or ranges."""


def as_setting(value: Any) -> Any:
    """Return an option's value as a cell or JSON can hold it."""
    return ", ".join(value) if isinstance(value, tuple) else "inf" if value == math.inf else value


def _option_named(key: str) -> str:
    names = {label_key(word): name for name, option in OPTIONS.items() for word in (name, option.symbol or name)}
    typed = label_key(str(key).replace("-", " "))
    if typed in names:
        return names[typed]
    remedy = Message("Use kernel, beta, gamma, C and so on.")
    for close in get_close_matches(typed, names, 1):
        remedy = Message("Did you mean {name}?", name=names[close])
    raise InputError("There is no option {key!q}.", remedy, key=key)


def _settings_of(kernel: str) -> tuple[str, ...]:
    return () if kernel == AUTO else KERNELS[kernel].settings


def _not_of_this_kernel(name: str, kernel: str) -> InputError:
    owner = next(kind.name for kind in KERNELS.values() if name in kind.settings)
    remedy = Message("Leave it out, or give {--kernel:{owner}}.", owner=owner)
    if (kernel, name) == ("rbf", "gamma"):
        remedy = Message("In kcsxl the width of rbf is beta, as in exp(-beta r²). Give {--beta} instead.")
    return InputError("{option} does not apply to kernel {kernel}.", remedy, option=name, kernel=kernel)

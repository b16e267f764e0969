"""Every option, its limits and its default. What is given is used as given; None means "choose"."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from difflib import get_close_matches
from typing import Any, Self

from kcsxl.columns import Label, label_key, label_text
from kcsxl.errors import InputError, quoted
from kcsxl.kernels import KERNELS

TASKS = ("classify", "regress", "outliers")
SCALES = ("standard", "minmax", "none")
KERNEL_CHOICES = (*KERNELS, "auto")
KERNEL_SETTINGS = ("beta", "gamma", "radius", "degree", "coef0")
MAX_FOLDS = 20


@dataclass(frozen=True)
class Selection:
    """Which cells of a file are the table, what their columns are for, and how its text is read."""

    sheet: str | None = None
    range: str | None = None
    """An address such as B3:F40 or Data!B:F, an Excel table's name or a defined name."""
    target: str | None = None
    """A column is given by its header or, failing that, by its letter."""
    features: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    weights: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    """"." or ",", for text in which 1,234 could be read either way."""
    dates: str | None = None
    """"dmy" or "mdy", for text in which 01/02/2024 could be read either way."""

    def __post_init__(self) -> None:
        for name, allowed in (("decimal", (".", ",")), ("dates", ("dmy", "mdy"))):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise InputError(f"{name} is {quoted(value)}, but must be {' or '.join(map(quoted, allowed))}.")

    def over(self, stored: "Selection") -> "Selection":
        """This selection on top of an earlier one."""
        given = {name: value for name, value in asdict(self).items() if value}
        if self.sheet or self.range:
            stored = replace(stored, sheet=None, range=None)
        named = (self.target, *self.features, *self.ignore)
        features, ignore = (
            tuple(name for name in names if name not in named) for names in (stored.features, stored.ignore)
        )
        return replace(replace(stored, features=features, ignore=ignore), **given)


def as_setting(value: Any) -> Any:
    """An option's value as a cell or JSON can hold it."""
    return "inf" if value == math.inf else value


def split_list(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.replace("、", ",").split(",") if part.strip())


def parse_keywords(given: Mapping[str, Any]) -> tuple["Options", Selection]:
    """Sort keywords, named as on the command line, into what to fit and what to read."""
    names = {field.name for field in fields(Selection)}
    selection: dict[str, Any] = {}
    for name in names & given.keys():
        if (value := given[name]) is not None and name in ("features", "ignore"):
            selection[name] = split_list(value) if isinstance(value, str) else tuple(map(label_text, value))
        elif value is not None:
            selection[name] = label_text(value)
    return Options.parse({name: given[name] for name in given if name not in names}), Selection(**selection)


@dataclass(frozen=True)
class Options:
    """What to fit. Build it with `Options.parse`, which takes values as people type them."""

    task: str | None = None
    positive: Label | None = None
    kernel: str | None = None
    beta: float | None = None
    gamma: float | None = None
    radius: float | None = None
    degree: int | None = None
    coef0: float | None = None
    C: float | None = None
    epsilon: float | None = None
    nu: float | None = None
    class_weight: str | None = None
    scale: str | None = None
    folds: int | None = None
    tol: float | None = None
    textbook: bool = False

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        names = {field.name.casefold(): field.name for field in fields(cls)} | _SYMBOLS
        values = {}
        for key, value in given.items():
            name = names.get(label_key(key).lstrip("-").replace("-", "_").replace(" ", "_"))
            if name is None:
                close = get_close_matches(label_key(key), names, 1)
                hint = f"Did you mean {names[close[0]]}?" if close else "Use kernel, beta, gamma, C and so on."
                raise InputError(f"There is no option {quoted(key)}. {hint}")
            if value is not None and label_key(value) not in ("", "auto" if name != "kernel" else ""):
                values[name] = _parse(name, value)
        return cls(**values)

    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        if not self.textbook:
            del values["textbook"]
        return {name: value for name, value in values.items() if value is not None}

    def over(self, stored: "Options") -> "Options":
        """These options on top of earlier ones, less those earlier ones that they make meaningless."""
        kept = stored.given()
        kernel = self.kernel or ("poly" if self.textbook and not stored.textbook else None)
        dropped = {"beta", "radius"} if self.beta or self.radius else set()
        if kernel:
            dropped |= {"kernel", *KERNEL_SETTINGS} - set(KERNELS[kernel].settings if kernel in KERNELS else ())
        if self.task:
            dropped |= _NOT_FOR_TASK[self.task]
        return Options(**{name: kept[name] for name in kept.keys() - dropped} | self.given())

    def check_kernel(self) -> str:
        """The kernel's name, after checking that the kernel has the parameters given."""
        kernel = self.kernel or ("poly" if self.textbook else "kcs")
        _check_kernel_settings(kernel, self.given())
        return kernel

    def resolved(self, task: str) -> "Options":
        """With the defaults filled in that are never searched for, after checking that the options agree."""
        given = self.given()
        for name in sorted(_NOT_FOR_TASK[task] & given.keys()):
            raise InputError(f"{name} does not apply to the task {task}. Leave it out, or change --task.")
        kernel = self.check_kernel()
        defaults: dict[str, Any] = {"kernel": kernel, "task": task}
        defaults["scale"] = "none" if given.keys() & {"beta", "radius", "coef0", "textbook"} else "standard"
        if self.textbook:
            defaults |= {"folds": 0} | ({"C": math.inf} if task == "classify" else {})
            defaults |= {"degree": 2, "coef0": 0.0} if kernel == "poly" else {}
        return replace(self, **defaults | given)


_SYMBOLS = {"β": "beta", "γ": "gamma", "ε": "epsilon", "ν": "nu"}
_CHOICES = {"task": TASKS, "kernel": KERNEL_CHOICES, "scale": SCALES}
_SYNONYMS = {"gaussian": "rbf", "polynomial": "poly"}
_NOT_FOR_TASK = {
    "classify": {"epsilon", "nu"},
    "regress": {"nu", "positive", "class_weight"},
    "outliers": {"C", "epsilon", "positive", "class_weight"},
}
_POSITIVE = (lambda value: 1e-100 < value < 1e100, "a positive number")
_LIMITS = {
    "beta": _POSITIVE,
    "gamma": _POSITIVE,
    "radius": _POSITIVE,
    "degree": (lambda value: value in range(1, 21), "a whole number from 1 to 20"),
    "coef0": (math.isfinite, "a number"),
    "C": (lambda value: value > 0, "a positive number, or inf for a hard margin"),
    "epsilon": (lambda value: 0 <= value < math.inf, "0 or a positive number"),
    "nu": (lambda value: 0 < value < 1, "a share between 0 and 1, such as 0.05"),
    "folds": (
        lambda value: value in (0, *range(2, MAX_FOLDS + 1)),
        f"0, or a whole number from 2 to {MAX_FOLDS}",
    ),
    "tol": (lambda value: 0 < value < 1, "a number between 0 and 1, such as 0.001"),
}


def _parse(name: str, value: Any) -> Any:
    key = label_key(value)
    if name in _CHOICES:
        if (choice := _SYNONYMS.get(key, key)) in _CHOICES[name]:
            return choice
        expected = f"one of {', '.join(_CHOICES[name])}"
    elif name in _LIMITS:
        allowed, expected = _LIMITS[name]
        try:
            number = float(key.replace("∞", "inf") if isinstance(value, str | bool) else value)
        except (TypeError, ValueError):
            number = math.nan
        if allowed(number):
            return int(number) if name in ("degree", "folds") else number
    elif name == "textbook":
        if key in ("true", "yes", "1", "false", "no", "0"):
            return key in ("true", "yes", "1")
        expected = "yes or no"
    elif isinstance(value, Mapping):
        return ", ".join(f"{label_text(label)}={weight}" for label, weight in value.items())
    else:
        return value if name == "positive" else str(value)
    raise InputError(f"{name} is {quoted(label_text(value))}, but must be {expected}.")


def _check_kernel_settings(kernel: str, given: Mapping[str, Any]) -> None:
    if "beta" in given and "radius" in given:
        raise InputError("beta and radius both set the kernel's width. Give only one of them.")
    if kernel == "rbf" and "gamma" in given:
        raise InputError("The rbf kernel has no gamma: its width is beta, as in exp(-beta r²). Give beta instead.")
    for name in KERNEL_SETTINGS:
        if name in given and (kernel == "auto" or name not in KERNELS[kernel].settings):
            owners = " or ".join(kind.name for kind in KERNELS.values() if name in kind.settings)
            raise InputError(f"{name} does not apply to kernel {kernel}. Leave it out, or use kernel {owners}.")

"""A target's classes, and which of them is the positive one."""

import re
from collections.abc import Sequence

import numpy as np

from kcsxl.columns import Column, Floats, Indices, Label, int_if_whole, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import OptionName
from kcsxl.reading.cells.numbers import parse_number
from kcsxl.reading.vocabulary import pattern, words

MAX_CLASSES = 100  # 4,950 machines, each a column of the model's sheet


def distinct_labels(target: Column) -> tuple[list[Label], Indices]:
    codes, index = np.unique(target.values, return_inverse=True)
    return [target.levels[int(code)] if target.levels else int_if_whole(code) for code in codes.tolist()], index


def classes_of(target: Column, positive: Label | None) -> tuple[tuple[Label, ...], Floats]:
    """Return the classes, with the positive one last if there are two, and each row's index into them."""
    classes, index = distinct_labels(target)
    if len(classes) < 2:
        raise InputError(
            "Every row of {name!q} is {label!q}, but learning needs two classes.",
            "Add rows of another class.",
            "Or choose another {--target}.",
            "Or use {--task:outliers}.",
            name=target.name,
            label=classes[0],
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            "{name!q} has {count:,} different labels, and the limit is {limit} classes.",
            "To predict a number, give {--task:regress}.",
            "Or choose another {--target}.",
            name=target.name,
            count=len(classes),
            limit=MAX_CLASSES,
        )
    if positive is not None and len(classes) > 2:
        raise InputError(
            "{option} needs two classes, but {name!q} has {classes!q:6}.",
            option="positive",
            name=target.name,
            classes=classes,
        )
    if len(classes) == 2:
        first_is_positive = _positivity(classes[0]) > _positivity(classes[1])
        if first_is_positive if positive is None else find_class(classes, positive, "positive") == 0:
            return (classes[1], classes[0]), (1 - index).astype(float)
    return tuple(classes), index.astype(float)


def class_weights(setting: str, classes: Sequence[Label], totals: Floats) -> Floats:
    """Return a factor for each class, from "balanced", "none" or a list such as "yes=3, no=1"."""
    factors = np.ones(len(classes))
    if label_key(setting) == "none":
        return factors
    if label_key(setting) == "balanced":
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    entry = r"\s*(.+?)\s*[=:]\s*([0-9.]+(?:e[-+]?[0-9]+)?)\s*(?:[,;]|$)"
    if not re.fullmatch(f"(?:{entry})+", setting):
        raise InputError(
            "{option} cannot be {typed!q}.",
            'It must be balanced, none or a list like "yes=3, no=1".',
            option="class_weight",
            typed=setting,
        )
    for label, text in re.findall(entry, setting):
        if not (factor := parse_number(text, ".")):
            raise InputError("{option} must give {label!q} a weight above 0.", option="class_weight", label=label)
        factors[find_class(classes, label, "class_weight")] = factor
    return factors


def find_class(classes: Sequence[Label], label: Label, option: str = "", table: str = "") -> int:
    """Return the index of a label that this option, or else this table, names."""
    number = parse_number(label, ".") if isinstance(label, str) else None
    exact = [index for index, known in enumerate(classes) if label_text(known) == label_text(label)]
    alike = [index for index, known in enumerate(classes) if label_key(known) == label_key(label) or known == number]
    if exact or alike:
        return (exact or alike)[0]
    where = OptionName(option) if option else table
    raise InputError(
        "{where} names {label!q}, but the classes are {classes!q:6}.",
        option=option,
        where=where,
        label=label,
        classes=classes,
    )


def _positivity(label: Label) -> int:
    """Return 1 for a word such as yes, −1 for a word such as no, and 0 for any other."""
    key = label_key(label)
    return 1 if key in words("yes") else -1 if key in words("no") or pattern("values", "negated").fullmatch(key) else 0

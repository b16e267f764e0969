"""Choosing the target column when no option names it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np

from kcsxl.columns import Column, label_key
from kcsxl.errors import Choice, InputError, UnclearError
from kcsxl.messages import Message
from kcsxl.reading.column_lookup import BRACKETED
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles.named_roles import Roles
from kcsxl.reading.vocabulary import is_headed

_MOST_CHOICES = 40
_FEWEST_ALIKE = 4
"""Among so many columns of numbers, the last one is just another measurement."""


def is_named_like_a_target(name: str) -> bool:
    return len(label_key(name)) > 1 and _has_a_target_word(name)


def choose_target(
    roles: Roles, columns: dict[int, Column], computed: Collection[int], users: Mapping[int, set[int]], has_text: bool
) -> tuple[int, Message]:
    """Return the index of the column that is named like a target, or else looks like one, and the reason.

    If that is unclear, the user is asked. A column that is `computed` from others is offered, but never taken.
    `users` are the columns whose formulas depend on each. If the table `has_text`, that may be the only feature.
    """
    where = roles.headings.where
    computed = [index for index in computed if index in columns]
    typed = {index: column for index, column in columns.items() if index not in computed}
    if (roles.features or has_text) and len(typed) == len(columns) == 1:
        return next(iter(typed)), Message("It is the only column that is not a feature.")
    if roles.options.horizon and len(numbers := [i for i, c in columns.items() if c.kind == "number"]) == 1:
        return numbers[0], Message("It is the only column of numbers to forecast.")
    if len(columns) < 2 and not (roles.features and columns):
        raise InputError(
            "{where} has too few usable columns. A model needs a target and a feature, each with more than one value.",
            "Name the columns with {--target} and {--features}, or use {--task:outliers}.",
            *roles.explanation(),
            where=where,
        )
    names = roles.headings.names
    constant = [names[index] for index, reason in roles.left_out.items() if reason is Exclusion.CONSTANT]
    if (unvaried := list(filter(is_named_like_a_target, constant))) and not _named_like_targets(columns):
        raise InputError(
            "{where}: {name!q} is the same in every row, so there is nothing to learn.",
            "Add rows of another class.",
            "Or choose another {--target}.",
            "Or use {--task:outliers}.",
            where=where,
            name=unvaried[0],
        )
    # The user's own verdict may be a formula. A column that is headed as a prediction is not that verdict.
    rivals = [columns[index] for index in computed if not is_headed(columns[index].name, "prediction")]
    found = _evident_target(typed, rivals, roles.options.task) if len(typed) > 1 else None
    if found and not _feeds_a_model_of_another(found[0], typed, users):
        return found

    ranked = _ranked(columns, computed)
    likeliest, *others = [columns[index].name for index in ranked]
    remedies = [Message("Name it with {--target}, such as {--target:{name}}.", name=likeliest)]
    if others:
        remedies.append(Message("Other candidates: {names!q:12}.", names=others))
    choices = [
        Choice("target", columns[i].name, _describe_contents(columns[i], i in computed)) for i in ranked[:_MOST_CHOICES]
    ]
    raise UnclearError(
        "{where}: it is not clear which column to predict.",
        *remedies,
        *roles.explanation(),
        choices=choices,
        where=where,
    )


def _evident_target(columns: dict[int, Column], rivals: list[Column], task: str | None) -> tuple[int, Message] | None:
    """Return the target's index and the reason, or None if no column clearly is the target."""
    keys = {index: label_key(column.name) for index, column in columns.items()}
    first, *_rest, last = order = list(columns)
    labels = [index for index in order if _label_count(columns[index])]
    two_valued = [index for index in labels if _label_count(columns[index]) == 2]
    named, by_name = _named_like_targets(columns), Message("Its header suggests a target.")

    if last in named or (keys[last] == "y" and "x1" in keys.values()):
        return last, by_name
    # A number at the end is as plausible a target as labels before it, unless it is one of many measurements.
    measurements = [index for index in order if index not in labels and columns[index].kind == "number"]
    ends_in_an_outcome = is_outcome(columns[last]) or (last in measurements and len(measurements) < _FEWEST_ALIKE)
    if len(named) == 1 and (last not in two_valued or " " not in keys[named[0]]):
        is_declared = is_headed(columns[named[0]].name, "declared_target") or task == "classify"
        is_rivalled = ends_in_an_outcome and not is_declared and not _holds_coded_labels(columns[named[0]])
        return None if is_rivalled else (named[0], by_name)
    if any(is_named_like_a_target(column.name) for column in rivals):
        return None
    if all(columns[index].kind == "date" for index in order[:-1]) and columns[last].kind != "date":
        return last, Message("The other columns are dates.")
    if task == "regress":
        return (last, Message("It is the last column.")) if columns[last].kind != "category" else None
    last_is_lone_binary = last in two_valued and order[-2] not in two_valued
    last_is_unrivalled_multiclass = last in labels and not two_valued
    starts_with_an_outcome = first in measurements and is_outcome(columns[first]) and task != "classify"
    if last_is_lone_binary or (last_is_unrivalled_multiclass and not starts_with_an_outcome):
        return last, Message("It is the last column, and looks like labels.")
    # A yes or no in the middle is as often a feature of a quantity at the end.
    at_an_end = labels == [first] or (labels == two_valued and columns[last].kind == "date")
    is_a_factor = len(labels) == 1 and not _holds_coded_labels(columns[labels[0]])
    contested = is_outcome(columns[last]) or (ends_in_an_outcome and is_a_factor) or any(map(_label_count, rivals))
    suits_the_task = task == "classify" and (at_an_end or two_valued)
    if len(labels) == 1 and ((at_an_end and not contested) or suits_the_task):
        return labels[0], Message("No other column looks like labels.")
    return None


def _feeds_a_model_of_another(index: int, columns: dict[int, Column], users: Mapping[int, set[int]]) -> bool:
    """Return whether the sheet's formulas take this column in before they meet other labels, as a score does."""
    own = users.get(index, set())
    return any(_label_count(column) and set() < users.get(other, set()) < own for other, column in columns.items())


def _holds_coded_labels(column: Column) -> bool:
    """Return whether the column is two numbers such as 0 and 1, as people code the answers for a model."""
    return column.kind == "number" and _label_count(column) == 2


def _has_a_target_word(name: str) -> bool:
    return is_headed(name, "target") or is_headed(name, "declared_target")


def _named_like_targets(columns: dict[int, Column]) -> list[int]:
    """Return the columns that are headed like a target.

    A short name such as t is as often a measurement, so it needs more evidence.
    """
    keys, last = {index: label_key(column.name) for index, column in columns.items()}, max(columns)
    matching = [i for i, c in columns.items() if _has_a_target_word(c.name) and not is_headed(c.name, "prediction")]
    return [index for index in matching if _label_count(columns[index]) or index == last or len(keys[index]) > 3]


def _ranked(columns: dict[int, Column], computed: Collection[int]) -> list[int]:
    """Return the columns, likeliest target first: by header, then by standing at an end, then by few labels.

    Those of a numbered series, such as wavelengths, come last.
    """
    typed, named = [index for index in columns if index not in computed] or list(columns), _named_like_targets(columns)
    stems = {index: re.sub(r"[\d.]+", "", column.name) for index, column in columns.items()}
    sizes = Counter(stems.values())

    def likelihood(index: int) -> tuple[bool, ...]:
        column, count = columns[index], _label_count(columns[index])
        stands_alone = sizes[stems[index]] < _FEWEST_ALIKE
        leads = index == typed[0] and bool(count)
        evidence = is_outcome(column), index == typed[-1], leads, count == 2, bool(count)
        return index in named, index not in computed, column.kind != "date", stands_alone, *evidence

    return sorted(columns, key=likelihood)[::-1]


def _describe_contents(column: Column, computed: bool) -> Message:
    values = sorted(set(column.cells()) - {None}, key=str)
    if column.kind == "date":
        contents = Message("dates")
    elif column.levels or _label_count(column):
        contents = Message("{values!q:4}", values=values)
    else:
        contents = Message("numbers from {low:,.6g} to {high:,.6g}", low=min(values), high=max(values))
    return Message("{contents}, by a formula", contents=contents) if computed else contents


def is_outcome(column: Column) -> bool:
    """Return whether the column is numbers under a header such as Price or Yield."""
    return column.kind == "number" and is_headed(BRACKETED.sub("", column.name), "outcome")


def _label_count(column: Column) -> int:
    """Return the number of classes if the column could hold labels, and otherwise 0."""
    known = column.values[~np.isnan(column.values)]
    distinct = np.unique(known)
    if column.kind == "category":
        return len(distinct) if len(distinct) < max(len(known), 3) else 0
    few = len(distinct) == 2 or (len(distinct) <= 10 and 3 * len(distinct) <= len(known))
    return len(distinct) if few and (distinct == distinct.round()).all() else 0

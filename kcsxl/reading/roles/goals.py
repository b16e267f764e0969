"""The goals of `--aim`, such as "Strength>=55, Yield=max"."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Floats, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.reading.cells.dates import parse_date
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.reading.column_lookup import Headings, match_name
from kcsxl.reading.roles.named_roles import find_column
from kcsxl.terms import AIMS, recognised

MAXIMISE, MINIMISE = "max", "min"
_SYNONYMS = {"maximum": MAXIMISE, "minimum": MINIMISE}
_SIGN = re.compile("[>＞][=＝]?|[<＜][=＝]?|[≥≧≤≦=＝]")
_BETWEEN = re.compile(r"\s*([-\d.,]+)\s*([<＜>＞][=＝]?|[≤≦≥≧])\s*(.+?)\s*([<＜≤≦>＞≥≧].+)")
_MIRRORED = str.maketrans("<＜≤≦>＞≥≧", ">>≥≥<<≤≤")
_SEPARATOR = re.compile(r"(?<!\d),|,(?!\d{3}\b)|[、，;；\n]")


@dataclass(frozen=True)
class Goal:
    """What is wanted of one column."""

    column: str
    aim: str | None = None
    """MAXIMISE, MINIMISE, a value to come close to, or a class."""
    least: float = -math.inf
    most: float = math.inf

    @property
    def is_limited(self) -> bool:
        return math.isfinite(self.least) or math.isfinite(self.most)


def parse_goals(text: str, headings: Headings, values: Mapping[str, Floats] | None = None) -> list[Goal]:
    """Return a goal for each column that the text names. A column may be named twice, as for both of its limits.

    The `values` of the columns of numbers tell whether 83% is 83 or 0.83, and whether less than 1 means at most 0.
    """
    goals: dict[str, Goal] = {}
    for name, sign, typed in _comparisons(text, headings):
        known = (values or {}).get(name, np.empty(0))
        value = _in_the_units_of(known, typed)
        goal = goals.get(name, Goal(name))
        if sign[0] in "=＝":
            word = label_key(recognised(value, AIMS.values()))
            word = _SYNONYMS.get(word, word)
            goals[name] = replace(goal, aim=word if word in (MAXIMISE, MINIMISE) else value)
            if goal.aim not in (None, goals[name].aim):
                raise InputError("{option} has two aims for {name!q}.", "Give only one.", option="aim", name=name)
        elif (number := _limit(value)) is None:
            raise InputError(
                "{option}: the limit {value!q} of {name!q} is not a number.",
                "Give a number, or a date such as 2026-03-31.",
                option="aim",
                name=name,
                value=value,
            )
        else:
            margin = int(len(known) > 0 and not (known % 1).any() and sign in "<>＜＞" and number % 1 == 0)
            is_least = sign[0] in ">＞≥≧"
            goals[name] = replace(goal, least=number + margin) if is_least else replace(goal, most=number - margin)
        if goals[name].least > goals[name].most:
            raise InputError(
                "{option}: the lower limit of {name!q} is above its upper limit.",
                "Correct it.",
                option="aim",
                name=name,
            )
    return list(goals.values())


def as_text(goals: Iterable[tuple[str, object, object, object]]) -> str:
    """Return the option for some columns, each with its aim, its least and its most. A blank asks for nothing."""
    return ", ".join(
        f"{name}{sign}{label_text(value)}"
        for name, *values in goals
        for sign, value in zip(("=", ">=", "<="), values, strict=True)
        if value is not None and label_key(value)
    )


def with_new_names(text: str, renames: Mapping[str, str | None]) -> str:
    for old, new in renames.items():
        pattern = rf"(^|[,、，;；])(\s*){re.escape(old)}(?=\s*(?:{_SIGN.pattern}))"
        text = re.sub(pattern, r"\g<1>\g<2>" + (new or old).replace("\\", "\\\\"), text)
    return text


def _limit(typed: str) -> float | None:
    """Return a number, or the serial of a date that can be read in only one way."""
    number, dates = apparent_number(typed), {parse_date(typed, order) for order in ("dmy", "mdy")} - {None}
    return dates.pop() if number is None and len(dates) == 1 else number


def _in_the_units_of(known: Floats, typed: str) -> str:
    """Return a value as a percentage or as a share, if it is far from the column's values and would so be near."""
    if not len(known) or (number := apparent_number(typed)) is None:
        return typed
    near = [abs(number * factor - np.median(known)) <= 3 * np.ptp(known) for factor in (1, 100, 0.01)]
    if near[1] and abs(number) <= 1 and ("%" in label_key(typed) or not near[0]):
        return label_text(number * 100)
    return label_text(number / 100) if near[2] and not near[0] and np.abs(known).max() <= 1 else typed


def _comparisons(text: str, headings: Headings) -> Iterator[tuple[str, str, str]]:
    """Yield each header with its sign and its value. A header may itself hold commas and signs."""
    pending = ""
    for piece in filter(str.strip, _SEPARATOR.split(text)):
        pending = f"{pending},{piece}" if pending else piece
        if (between := _BETWEEN.fullmatch(pending)) and (index := match_name(headings.names, between[3])) is not None:
            yield headings.names[index], between[2].translate(_MIRRORED), between[1]
            pending = between[3] + between[4]
        for sign in _SIGN.finditer(pending):
            index, value = match_name(headings.names, pending[: sign.start()].strip()), pending[sign.end() :].strip()
            if index is not None and value:
                yield headings.names[index], sign[0], value
                pending = ""
                break
    if sign_left := _SIGN.search(pending):
        find_column(headings, pending[: sign_left.start()].strip(), "aim")
    if pending:
        raise InputError(
            "{option} cannot be {typed!q}.",
            'Name each column by its header, as in "Strength>=55, Yield=max, Cost=min".',
            option="aim",
            typed=pending,
        )

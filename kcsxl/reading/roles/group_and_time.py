"""Finding the group column and the time column, which decide how rows are held out for validation."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kcsxl.columns import Column, Floats
from kcsxl.errors import InputError
from kcsxl.options import WIDTHS
from kcsxl.reading.cells.column_cells import ColumnCells
from kcsxl.reading.cells.type_inference import typed_column
from kcsxl.reading.column_lookup import header_key
from kcsxl.reading.exclusions import Exclusion
from kcsxl.reading.roles.named_roles import Roles

_FEWEST_GROUPS, _FEWEST_UNNAMED_GROUPS = 5, 15
_FEWEST_TIMES = 5
_NOT_DATA = (Exclusion.DERIVED, Exclusion.OF_TARGET, Exclusion.WORKINGS)
_ID_SUFFIX = r"(?:[ .-]?(?:id|no\.?|nr\.?|num|number|code|name|key|ref|#|番号|名|コード|ナンバー))"
_GROUP_HEADER = re.compile(
    r"(?:(?:production|material|study|製造|生産|原料|材料) ?)?"
    r"(?:lot|batch|charge(?= ?(?:nr|no|id))|wafer|cust(?:omer)?|client|subj(?:ect)?(?! ?name)|patient|participant"
    r"|person|respondent|user|member|household|account|employee|student|donor|animal|speaker|specimen"
    r"|ロット|バッチ|顧客|お客様|得意先|取引先|会員|患者|被験者|症例|個体|世帯|社員|利用者|ユーザー?)"
    + _ID_SUFFIX
    + "?"
)
_ID_HEADER = re.compile(r"(?:.+?)?" + _ID_SUFFIX)
_BIRTH_DATE_HEADER = re.compile(r"birth|\bborn\b|\bd\.?o\.?b\b|geburt|naissance|生年|誕生")
_RECORD_DATE_HEADER = re.compile(
    r"(?:(?:record|order|sales?|invoice|transaction|inspection|measurement|sample|sampling|test|production|log|report"
    r"|observation|visit|ship|shipping|purchase|event|reading) ?)?(?:date|time|date ?time|time ?stamp|day|week|month"
    r"|period|datum)|(?:recorded|measured|inspected|sold|ordered|logged|created) (?:at|on)|日付|日時|時刻|年月日?|月|週"
    r"|(?:記録|検査|測定|計測|製造|生産|受注|注文|出荷|販売|売上|取引|発生|実施|購入)(?:日|日時|日付|年月日?|月|時刻)"
)
_COUNTED_TIME = re.compile(r"(?:fiscal )?year|yr|week|month|day|period|quarter|年度?|週|期")


@dataclass(frozen=True, eq=False)
class RowStructure:
    """The columns that say which rows belong together and when each row was recorded."""

    group: Column | None = None
    time: Column | None = None


def take_structure(
    roles: Roles, cells: list[ColumnCells], features: dict[int, Column], target: int | None
) -> RowStructure:
    """Return the group and time columns that the options name or, if the model is validated, that are detected.

    This changes `features` and `roles.left_out`: a group stops being a feature, and a time may become one.
    """
    options, group, time = roles.options, roles.group, roles.time
    free = [i for i in range(len(cells)) if i not in (target, roles.weights) and roles.left_out.get(i) not in _NOT_DATA]
    if options.validates and not options.time:
        known = features | {i: typed_column(cells[i]) for i in free if roles.left_out.get(i) is Exclusion.ROW_NUMBERS}
        time = _find_time({i: column for i in free if i != group and (column := known.get(i) or _dates(cells[i]))})
    if options.validates and not options.group:
        # A column that the user asked to learn from is no group. Nor is the only one that there is to learn from.
        kept = {time, *roles.features, *(features if len(features) == 1 else ())}
        group = _find_group({index: cells[index] for index in free if index not in kept}, features)
    structure = RowStructure(None if group is None else _categories(cells[group]))
    if group is not None:
        features.pop(group, None)
        roles.left_out[group] = Exclusion.GROUP
    if time is None:
        return structure
    column = features.get(time) or typed_column(cells[time])
    if column.kind == "category" or np.isnan(column.values).all():
        raise InputError(
            "{name!q} holds no dates or numbers, so it cannot be {option}.",
            "Name another column.",
            option="time",
            name=column.name,
        )
    may_be_a_trend = options.time_as or (options.validates and not options.given().keys() & WIDTHS)
    if (
        roles.left_out.get(time) in (Exclusion.ROW_NUMBERS, Exclusion.IDENTIFIER)
        and may_be_a_trend
        and not options.features
    ):
        # Weeks 1 to 52 only look like row numbers.
        del roles.left_out[time]
        features[time] = column
        for index in sorted(features):
            features[index] = features.pop(index)
    return replace(structure, time=column)


def _categories(cells: ColumnCells) -> Column:
    return typed_column(cells.scratch_copy(), "category")


def _dates(cells: ColumnCells) -> Column | None:
    """Return a column that is not a feature as dates, or None if it holds anything else."""
    with suppress(InputError):
        if typed_column(replace(cells.scratch_copy(), values=cells.values[:20])).kind == "date":
            return typed_column(cells.scratch_copy())
    return None


def _find_time(columns: dict[int, Column]) -> int | None:
    """Return the index of a date by which the rows are in order, or whose header says that it dates them."""
    evidence = {}
    for index, column in columns.items():
        key = header_key(column.name)
        counted = column.kind == "number" and _COUNTED_TIME.fullmatch(key)
        if not (column.kind == "date" or counted) or _BIRTH_DATE_HEADER.search(key):
            continue
        known = column.values[~np.isnan(column.values)]
        if len(known) < 0.9 * len(column.values) or len(np.unique(known)) < _FEWEST_TIMES:
            continue
        steps = np.sign(np.diff(known))
        order = abs(steps.sum()) / np.count_nonzero(steps)
        # A month that runs from 1 to 12 and starts again is a season, and not a time.
        ordered, named = order == 1 if counted else order >= 0.7, not counted and _RECORD_DATE_HEADER.fullmatch(key)
        if ordered or named:
            evidence[index] = (column.kind == "date", bool(ordered), bool(named), order)
    return max(evidence, key=evidence.__getitem__, default=None)


def _find_group(cells: dict[int, ColumnCells], features: dict[int, Column]) -> int | None:
    """Return the index of the group column, judged by its header or else by its rows.

    Of several, the one with the largest groups is taken, since it holds the others.
    """
    evidence = {}
    for index, column in cells.items():
        key, feature = header_key(column.name), features.get(index)
        named, has_id_suffix = _GROUP_HEADER.fullmatch(key), _ID_HEADER.fullmatch(key)
        if feature and feature.kind != "category" and not ((named or has_id_suffix) and _are_whole(feature.values)):
            continue
        if not (named or has_id_suffix or feature or isinstance(column.values[0], str)):
            continue
        with suppress(InputError):
            codes = (feature or _categories(column)).values
            count, known = len(np.unique(codes[~np.isnan(codes)])), np.count_nonzero(~np.isnan(codes))
            if known < 1.25 * count or 2 * known < len(codes):
                continue
            others = [other for at, other in features.items() if at != index]
            if count >= _FEWEST_GROUPS and (
                named or (count >= _FEWEST_UNNAMED_GROUPS and _features_reveal_group(codes, others))
            ):
                evidence[index] = (bool(named), -count)
    return max(evidence, key=evidence.__getitem__, default=None)


def _are_whole(values: Floats) -> bool:
    return bool((np.nan_to_num(values) % 1 == 0).all())


def _features_reveal_group(codes: Floats, others: list[Column]) -> bool:
    """Return whether a row's numbers reveal its group, so that a model could recognise it instead of learning.

    Where each group's rows stand together, new rows bring new groups, and less evidence will do.
    """
    from scipy.spatial.distance import cdist

    numbers = [column.values for column in others if column.kind == "number" and np.nanstd(column.values)]
    if not numbers:
        return False
    x = np.nan_to_num(np.column_stack([(values - np.nanmean(values)) / np.nanstd(values) for values in numbers]))
    runs = 1 + np.count_nonzero(np.diff(np.nan_to_num(codes, nan=-1)))
    together = runs <= 1.2 * len(np.unique(codes))
    whole_groups = np.argsort(codes, kind="stable")[:4000]
    x, codes = x[whole_groups], codes[whole_groups]
    sample = np.arange(len(x))[:: len(x) // 300 + 1]
    distances = cdist(x[sample], x, "sqeuclidean")
    distances[distances == 0] = np.inf
    accuracy, chance = np.mean(codes[distances.argmin(axis=1)] == codes[sample]), np.mean(codes[sample, None] == codes)
    return bool(accuracy >= max(0.3 if together else 0.8, 4 * chance))

"""The roles that no option names: which columns have nothing to learn from, and which is the target."""

import re
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_missing, is_quantity
from kcsxl.columns import Column, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.tables.cells import Cells
from kcsxl.tables.reasons import Reason
from kcsxl.tables.roles import Roles
from kcsxl.tables.variables import typed_feature

MAX_CATEGORIES = 1000

_IDENTIFIER = re.compile(
    r"(?:.*[ .-])?(?:id|no\.?|nr\.?|number|serial|key|index|idx)|.*(?:#|番号|連番|通番|[^a-z ](?:id|no\.?))"
    r"|row|row ?names|unnamed: ?0|行"
)
_MEASURE = re.compile(r".+[ .-](?:number|index)")
_NUMBERED = re.compile(
    r"\b(?:id|row|record|serial|part|item|order|invoice|account|customer|patient|employee|student|member|sample|case"
    r"|lot|batch|run|test|ticket|policy|phone|reference|code)[ .-](?:number|index)"
)
_NOTES = re.compile(r"(?:comment|note|remark|memo|description|bemerkung)(?:s|en)?|備考|メモ|コメント|摘要|注記?")
_TARGET = re.compile(
    r"(?:.*[ .-])?(?:class|label|target|outcome)(?:es|s)?|t|t ?i|result|response|species|diagnosis|survived|churn"
    r"|.*(?:判定|可否|合否|良否|ラベル|クラス|目的変数|教師)|正解|結果"
)


def usable_columns(roles: Roles, cells: list[Cells], headed: list[bool], seeking_target: bool) -> dict[int, Column]:
    """Those of `roles.rest` that could be learned from or predicted. The others are added to `roles.left_out`."""
    columns, seeking_features = {}, not roles.options.features
    to_spare = len(roles.rest) > [seeking_target, seeking_features].count(True)
    for index in roles.rest:
        column = cells[index]
        marginal = any(headed) and not headed[index] and 2 * column.values.count("") > len(column.values)
        reason = Reason.NOTES if marginal else _dismiss_by_name(column)
        if not reason and (seeking_target or seeking_features):
            try:
                columns[index] = typed_feature(column)
            except InputError:
                if seeking_features:
                    raise
                continue  # beside named features, a column with bad cells is merely not the target
            reason = _dismiss(columns[index], first=index == roles.rest[0] and to_spare)
        if reason:
            roles.left_out[index] = reason
    return {index: column for index, column in columns.items() if index not in roles.left_out}


def _dismiss_by_name(cells: Cells) -> Reason | None:
    """Why a column's header and a glance at its cells rule it out, whatever else they hold."""
    key = label_key(re.sub("(?<=[a-z])(?=I[Dd]$)", " ", cells.name))
    if not (_NOTES.fullmatch(key) or _IDENTIFIER.fullmatch(key)):
        return None
    distinct = [cell for cell in set(cells.values) if not is_missing(cell)]
    if _NOTES.fullmatch(key):
        return Reason.NOTES if not all(map(is_quantity, distinct)) else None
    if _MEASURE.fullmatch(key) and not _NUMBERED.search(key) and not _are_serial(distinct, len(cells.values)):
        return None
    fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", label_text(cell)) for cell in distinct[:100])
    counts_up = not key.endswith(("index", "number")) or 3 * len(distinct) > len(cells.values)
    many = 2 * len(distinct) > len(cells.values) or len(distinct) > 50
    return Reason.IDENTIFIER if many and counts_up and not fractions else None


def _are_serial(distinct: list[Any], rows: int) -> bool:
    """Tell codes from a measure such as a Reynolds number: they run on with few gaps, or are long and of one length."""
    texts = [label_text(cell).strip() for cell in distinct]
    if not texts or not all(text.isdecimal() and len(text) < 30 for text in texts):
        return not all(map(is_quantity, distinct))
    numbers = list(map(int, texts))
    running = len(numbers) > 0.9 * rows and max(numbers) - min(numbers) < 1.5 * len(numbers)
    return running or min(map(len, texts)) == max(map(len, texts)) > 5


def _dismiss(column: Column, first: bool) -> Reason | None:
    """Why there is nothing to learn from a column. `first` says that it leads a table with other features."""
    known = column.values[~np.isnan(column.values)]
    if not len(known):
        return Reason.EMPTY
    if known.min() == known.max() and (len(known) == len(column.values) or column.kind != "category"):
        return Reason.CONSTANT
    if column.kind == "category":
        distinct = len(column.levels)
        unique = distinct == len(column.values) > 3 or (distinct > 10 and 2 * distinct > len(known))
        return Reason.IDENTIFIER if unique else Reason.FREE_TEXT if distinct > MAX_CATEGORIES else None
    if first and len(known) >= 8 and column.kind == "number" and (known == known.round()).all():
        spread = np.ptp(known) + 1
        if len(np.unique(known)) == len(known) == spread and known.min() in (0, 1, 2):
            return Reason.ROW_NUMBERS
    return None


def choose_target(roles: Roles, columns: dict[int, Column]) -> int:
    """The column that is named like a target, or else the one that looks like it. Where that is unclear, ask."""
    where = roles.headings.where
    if roles.features and len(columns) == 1:
        return next(iter(columns))
    if len(columns) < 2:
        raise InputError(
            "{where} has too few usable columns: learning needs a target and a feature, and both must vary.",
            "Name the columns with {--target} and {--features}, or use {--task:outliers}.",
            *roles.explanation(),
            where=where,
        )
    keys = {index: label_key(column.name) for index, column in columns.items()}
    counts = {index: _label_count(column) for index, column in columns.items()}
    first, *_, last = order = list(columns)
    labels = [index for index in order if counts[index]]
    two_valued = [index for index in labels if counts[index] == 2]
    # A short name such as t is as often a quantity, so it needs more to go on.
    named = [i for i in order if _TARGET.fullmatch(keys[i]) and (i in labels or i == last or len(keys[i]) > 3)]

    if last in named or (keys[last] == "y" and "x1" in keys.values()):
        return last
    if len(named) == 1 and (last not in two_valued or " " not in keys[named[0]]):
        return named[0]
    last_stands_out = order[-2] not in two_valued if last in two_valued else last in labels and not two_valued
    if last_stands_out or roles.options.task == "regress":
        return last
    if len(labels) == 1 and (labels == [first] or two_valued):
        return labels[0]
    likeliest, *others = [columns[index].name for index in reversed(dict.fromkeys([*(named or labels), last]))]
    remedies = [Message("Name it with {--target}, such as {--target:{name}}.", name=likeliest)]
    if others:
        remedies.append(Message("Other candidates: {names!q:8}.", names=others))
    raise InputError("{where}: it is not clear which column to predict.", *remedies, *roles.explanation(), where=where)


def _label_count(column: Column) -> int:
    """The number of classes if the column could hold labels, and otherwise 0."""
    known = column.values[~np.isnan(column.values)]
    distinct = np.unique(known)
    if column.kind == "category":
        return len(distinct) if len(distinct) < max(len(known), 3) else 0
    few = len(distinct) == 2 or (len(distinct) <= 10 and 3 * len(distinct) <= len(known))
    return len(distinct) if few and (distinct == distinct.round()).all() else 0

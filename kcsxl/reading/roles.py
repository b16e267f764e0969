"""What each column is for: the target, a feature, or nothing to learn from."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from kcsxl.cells.column import Cells
from kcsxl.cells.kinds import is_missing
from kcsxl.columns import Column, label_key, label_text
from kcsxl.errors import InputError, quoted, some
from kcsxl.reading.finder import Region
from kcsxl.xlsx.address import letters

MAX_CATEGORIES = 1000

_IDENTIFIER = re.compile(
    r"(?:.*[ .-])?(?:id|no\.?|nr\.?|number|serial|key|index|idx)|.*(?:#|番号|連番|通番|[^a-z ](?:id|no\.?))"
    r"|row|row ?names|unnamed: ?0|行"
)
_NOTES = re.compile(r"(?:comment|note|remark|memo|description|bemerkung)(?:s|en)?|備考|メモ|コメント|摘要|注記?")
_TARGET = re.compile(
    r"(?:.*[ .-])?(?:class|label|target|outcome)(?:es|s)?|t|t ?i|result|response|species|diagnosis|survived|churn"
    r"|.*(?:判定|可否|合否|良否|ラベル|クラス|目的変数|教師)|正解|結果"
)


def find_column(region: Region, wanted: str, option: str) -> int:
    """By header or, failing that, by letter."""
    for names in (region.names, map(label_key, region.names)):
        for index, name in enumerate(names):
            if name in (wanted, label_key(wanted)):
                return index
    for index, column in enumerate(region.columns):
        if letters(region.grid.columns[column]) == wanted.strip().upper():
            return index
    close = get_close_matches(wanted, region.names, 1)
    hint = f"Did you mean {quoted(close[0])}?" if close else f"It has {some([quoted(n) for n in region.names], 12)}."
    raise InputError(f"{region.grid.where} has no column {quoted(wanted)} for {option}. {hint}")


def find_columns(region: Region, wanted: Sequence[str], option: str) -> list[int]:
    """A header that holds commas arrives in pieces, which are put together again."""
    keys = {label_key(name).replace(", ", ","): index for index, name in enumerate(region.names)}
    found, start = [], 0
    while start < len(wanted):
        spans = [
            ",".join(map(label_key, wanted[start:stop])) for stop in range(start + 1, min(start + 8, len(wanted)) + 1)
        ]
        length = max((length for length, key in enumerate(spans, 1) if key in keys), default=1)
        found.append(keys[spans[length - 1]] if length > 1 else find_column(region, wanted[start], option))
        start += length
    return list(dict.fromkeys(found))


def dismiss_by_name(cells: Cells) -> str | None:
    """Why a column's header and a glance at its cells rule it out, whatever else they hold."""
    key = label_key(re.sub("(?<=[a-z])(?=I[Dd]$)", " ", cells.name))
    if not (_NOTES.fullmatch(key) or _IDENTIFIER.fullmatch(key)):
        return None
    distinct = [cell for cell in set(cells.values) if not is_missing(cell)]
    if _NOTES.fullmatch(key):
        return "notes" if any(isinstance(c, str) and not c.strip("-+.,0123456789 ") == "" for c in distinct) else None
    fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", label_text(cell)) for cell in distinct[:100])
    counts_up = not key.endswith(("index", "number")) or 3 * len(distinct) > len(cells.values)
    many = 2 * len(distinct) > len(cells.values) or len(distinct) > 50
    return "an identifier" if many and counts_up and not fractions else None


def dismiss(column: Column, first: bool) -> str | None:
    """Why there is nothing to learn from a column. `first` says that it leads a table with other features."""
    known = column.values[~np.isnan(column.values)]
    if not len(known):
        return "empty"
    if known.min() == known.max() and (len(known) == len(column.values) or column.kind != "category"):
        return "constant"
    if column.kind == "category":
        distinct = len(column.levels)
        unique = distinct == len(column.values) > 3 or (distinct > 10 and 2 * distinct > len(known))
        return "an identifier" if unique else "free text" if distinct > MAX_CATEGORIES else None
    if first and len(known) >= 8 and column.kind == "number" and (known == known.round()).all():
        spread = np.ptp(known) + 1
        if len(np.unique(known)) == len(known) == spread and known.min() in (0, 1, 2):
            return "row numbers"
    return None


def choose_target(where: str, names: dict[int, str], columns: dict[int, Column], task: str | None) -> int:
    """The column that is named like a target, or else the one that looks like it. Where that is unclear, ask."""
    order = list(names)
    if len(order) < 2:
        raise InputError(
            f"{where} has too few usable columns: learning needs a target and at least one feature that varies. "
            "Check the table, name columns with --target and --features, or use --task outliers."
        )
    keys = {index: label_key(name) for index, name in names.items()}
    named = [index for index in order if _TARGET.fullmatch(keys[index])]
    counts = {index: _label_count(column) for index, column in columns.items()}
    labels = [index for index in order if counts.get(index)]
    named = [index for index in named if index in labels or (len(keys[index]) > 3 or index == order[-1])]
    two_valued, last = [index for index in labels if counts[index] == 2], order[-1]

    if last in named or (keys[last] == "y" and last not in labels and "x1" in keys.values()):
        return last
    if len(named) == 1 and (last not in two_valued or " " not in keys[named[0]]):
        return named[0]
    if task == "regress" or (
        last in labels and (last in two_valued or not two_valued) and order[-2] not in two_valued[:-1]
    ):
        return last
    if len(labels) == 1 and (labels[0] == order[0] or two_valued):
        return labels[0]
    likely = [quoted(names[index]) for index in reversed(dict.fromkeys([*(named or labels), last]))]
    raise InputError(
        f"{where}: it is not clear which column to predict. Name it with --target, such as --target {likely[0]}."
        + (f" Other candidates: {some(likely[1:], 8)}." if likely[1:] else "")
    )


def _label_count(column: Column) -> int:
    """The number of classes if the column could hold labels, and otherwise 0."""
    known = column.values[~np.isnan(column.values)]
    distinct = np.unique(known)
    if column.kind == "category":
        return len(distinct) if len(distinct) < max(len(known), 3) else 0
    few = len(distinct) == 2 or (len(distinct) <= 10 and 3 * len(distinct) <= len(known))
    return len(distinct) if few and (distinct == distinct.round()).all() else 0

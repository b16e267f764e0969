"""What each column is for: the target, a feature, or nothing to learn from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from typing import Any

import numpy as np

from kcsxl.cells.kinds import is_dash, is_missing, is_quantity
from kcsxl.columns import Column, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import quoted, some
from kcsxl.tables.cells import Cells
from kcsxl.tables.finder import Region
from kcsxl.tables.header import match_name
from kcsxl.xlsx.address import letters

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
_YES_OR_NO = {"y", "yes", "t", "true", "1", "n", "no", "f", "false", "0"}
_NOTES = re.compile(r"(?:comment|note|remark|memo|description|bemerkung)(?:s|en)?|備考|メモ|コメント|摘要|注記?")
_TARGET = re.compile(
    r"(?:.*[ .-])?(?:class|label|target|outcome)(?:es|s)?|t|t ?i|result|response|species|diagnosis|survived|churn"
    r"|.*(?:判定|可否|合否|良否|ラベル|クラス|目的変数|教師)|正解|結果"
)


def find_column(region: Region, wanted: str, option: str) -> int:
    """By header or, failing that, by letter."""
    if (index := match_name(region.names, wanted)) is not None:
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
        return "notes" if not all(map(is_quantity, distinct)) else None
    if _MEASURE.fullmatch(key) and not _NUMBERED.search(key) and not _are_serial(distinct, len(cells.values)):
        return None
    fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", label_text(cell)) for cell in distinct[:100])
    counts_up = not key.endswith(("index", "number")) or 3 * len(distinct) > len(cells.values)
    many = 2 * len(distinct) > len(cells.values) or len(distinct) > 50
    return "an identifier" if many and counts_up and not fractions else None


def _are_serial(distinct: list[Any], rows: int) -> bool:
    """Tell codes from a measure such as a Reynolds number: they run on with few gaps, or are long and of one length."""
    texts = [label_text(cell).strip() for cell in distinct]
    if not texts or not all(text.isdecimal() and len(text) < 30 for text in texts):
        return not all(map(is_quantity, distinct))
    numbers = list(map(int, texts))
    running = len(numbers) > 0.9 * rows and max(numbers) - min(numbers) < 1.5 * len(numbers)
    return running or min(map(len, texts)) == max(map(len, texts)) > 5


def typed_feature(cells: Cells) -> Column:
    """A column of 1 or blank is a tick, like one of x or blank. As a number it would be constant."""
    column = cells.typed()
    gaps = np.isnan(column.values)
    ticks = column.kind == "number" and gaps.any() and not gaps.all() and (column.values[~gaps] == 1).all()
    return replace(column, kind="category", values=column.values - 1, levels=("1",)) if ticks else column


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


def choose_target(where: str, columns: dict[int, Column], task: str | None) -> int:
    """The column that is named like a target, or else the one that looks like it. Where that is unclear, ask."""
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
    if last_stands_out or task == "regress":
        return last
    if len(labels) == 1 and (labels == [first] or two_valued):
        return labels[0]
    likely = [quoted(columns[index].name) for index in reversed(dict.fromkeys([*(named or labels), last]))]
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


def without_dashes(labels: Column, cells: Cells) -> Column:
    """A dash beside two classes or more is no label, unless it is the opposite of + or the commonest of them."""
    dashes = [code for code, level in enumerate(labels.levels) if is_dash(level)]
    if not dashes or len(labels.levels) - len(dashes) < 2 or {"+", "±"} & set(map(label_key, labels.levels)):
        return labels
    if np.bincount(labels.values[~np.isnan(labels.values)].astype(np.intp)).argmax() in dashes:
        return labels
    cells.notes.append(f"A dash in {quoted(labels.name)} was taken as no label. If it is a class, give it a name.")
    return replace(cells, values=["" if is_dash(cell) else cell for cell in cells.values]).typed("category")


def refuse_misspelt_label(labels: Column, cells: Cells) -> None:
    """A label that stands once, beside two others or much like one, would otherwise become a class of its own."""
    if len(labels.levels) < 3:
        return
    counts = np.bincount(labels.values[~np.isnan(labels.values)].astype(np.intp))
    keys = [label_key(level) for level in labels.levels]
    _refuse_two_spellings(cells, dict(zip(keys, counts.tolist(), strict=False)))
    common = [index for index, count in enumerate(counts) if count >= 3]
    for rare in np.flatnonzero(counts == 1) if common else ():
        if len(keys) == 3 or any(SequenceMatcher(None, keys[rare], keys[index]).ratio() >= 0.65 for index in common):
            others = some([quoted(label_text(labels.levels[index])) for index in common], 4)
            cells.refuse(
                {cell for cell in cells.values if label_key(cell) == keys[rare]},
                f"stands only once in column {quoted(labels.name)}, beside {others}",
                "Correct it, or give --task classify if it really is a class of its own.",
            )


def _refuse_two_spellings(cells: Cells, counts: dict[str, int]) -> None:
    """Y, N, yes and no are two classes, and so are M, F, male and female."""
    initials = {key for key in counts if key.isalpha() and len(key) == 1}
    shortened = len(initials) > 1 and sorted(initials) == sorted(key[0] for key in counts.keys() - initials)
    if shortened or counts.keys() <= _YES_OR_NO:
        usual = counts.keys() - initials if shortened else set(sorted(counts, key=counts.__getitem__)[-2:])
        listed = some([quoted(key) for key in sorted(usual)])
        cells.refuse(
            {cell for cell in set(cells.values) if label_key(cell) in counts.keys() - usual},
            f"seems to be another spelling in column {quoted(cells.name)}, beside {listed}",
            "Spell each class one way, or give --task classify if they really differ.",
        )

"""The model block: a rectangle of plain values that is the only stored form of a model.

Its first column names each row, the next columns belong to the features, and the last to the machines.
docs/workbook.md describes it.
"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from kcsxl.columns import CellReading, Floats, int_if_whole, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.model.decision import Decision
from kcsxl.model.encoding import Encoding
from kcsxl.model.features import FEATURES, Feature
from kcsxl.model.frozen import Model, pairs
from kcsxl.model.intervals import Intervals
from kcsxl.model.limits import Limits
from kcsxl.options import TASKS
from kcsxl.reading.cells.kinds import cell_number, is_blank, is_number
from kcsxl.svm.kernels import KERNELS, RadialKernel

TITLE = "kcsxl model"
VERSION = 2
"""Version 1 lacks only the checksum and some rows, so both are read alike."""
LIMITS = ("far below", "least", "most", "far above")
_READING = ("missing code", "real word", "capital", "beyond detection", "decimal mark", "date order")
"""The rows for the parts of a `CellReading`."""


@dataclass(frozen=True)
class Block:
    """`head` is everything down to the caption row; the stored rows follow, numbered from 1."""

    head: list[list[Any]]
    body: Floats
    """Each stored row's values and coefficients."""

    @property
    def width(self) -> int:
        return max(1 + self.body.shape[1], *map(len, self.head))

    def row_of(self, key: str) -> int:
        return [row[0] for row in self.head].index(key)

    def cells(self) -> list[list[Any]]:
        width, body = self.width, [[number, *row] for number, row in enumerate(self.body.tolist(), 1)]
        return [row + [None] * (width - len(row)) for row in (*self.head, *body)]


def to_block(model: Model) -> Block:
    features, gap = model.encoding.features, [None] * len(model.encoding.features)
    names, decision, kernel = [feature.name for feature in features], model.decision, model.kernel
    head: list[list[Any]] = [
        [TITLE, VERSION, " ".join(map(str, _checksum(model)))],
        ["task", model.task],
        ["target", model.target, "date" if model.dated else None],
        ["classes", *model.classes],
        ["probability slopes", *decision.slopes],
        ["probability offsets", *decision.offsets],
        ["class to catch", decision.focus + 1 if model.classes else None],
        ["cut-off", decision.cutoff],
        ["status", model.status],
        ["L", model.objective],
        ["kernel", model.kernel.name],
        *([name, value] for name, value in model.kernel.parameters.items()),
    ]
    if isinstance(kernel, RadialKernel):
        head.append(["reach", kernel.reach])
        head += [["distance", "cityblock" if kernel.cityblock else "euclidean"], ["linear term", kernel.linear_term]]
        head.append(["growth", kernel.growth])
    if model.logarithmic:
        head.append(["the sum is", "ln f"])
    if intervals := model.intervals:
        head.append(["ranges by", 0 if intervals.feature is None else intervals.feature + 1])
        head += [["band from", *intervals.starts], ["low end", *intervals.below], ["high end", *intervals.above]]
    head += [
        ["stored rows", len(model.rows)],
        ["column", *names, *machine_names(model)],
        ["kind", *(feature.kind for feature in features)],
        ["centre", *(feature.centre for feature in features)],
        ["scale", *(feature.scale for feature in features)],
        ["draw from", *(feature.extent[0] for feature in features)],
        ["draw to", *(feature.extent[1] for feature in features)],
        ["if missing", *(feature.fill for feature in features)],
    ]
    if np.isfinite(model.encoding.limits).any():
        for key, limits in zip(LIMITS, model.encoding.limits.tolist(), strict=True):
            head.append([key, *(limit if math.isfinite(limit) else None for limit in limits)])
    if model.typical is not None:
        head += [[f"typical {number}", *row] for number, row in enumerate(model.typical.tolist(), 1)]
    if any(feature.unit for feature in features):
        head.append(["unit", *(feature.unit or None for feature in features)])
    for part, key in enumerate(_READING):
        head += _list_rows(key, [feature.reading[part] for feature in features])
    head += _list_rows("category", [feature.levels for feature in features])
    head.append(["w0", *gap, *model.intercepts.tolist()])
    head.append(["row", *names, *["coefficient"] * len(model.intercepts)])
    return Block(head, np.hstack([model.rows, model.coefficients]))


def _list_rows(key: str, lists: list[tuple[str, ...]]) -> list[list[Any]]:
    """Numbered rows in which each feature's list runs down its column."""
    return [[f"{key} {number}", *row] for number, row in enumerate(zip_longest(*lists), 1)]


def _list(head: dict[str, list[Any]], key: str, index: int) -> tuple[str, ...]:
    return tuple(map(label_text, _filled([row[index] for name, row in head.items() if name.startswith(f"{key} ")])))


def machine_names(model: Model) -> list[str]:
    if len(model.classes) <= 2:
        return ["f(x)"]
    return [f"{label_text(model.classes[b])} vs {label_text(model.classes[a])}" for a, b in pairs(len(model.classes))]


def from_block(cells: Sequence[Sequence[Any]], where: object, trusting: bool = False) -> Model:
    """Read a block, with or without spare blank rows and columns around it. `where` names it in messages.

    One that was edited is refused, unless the caller is `trusting`.
    """
    rows = [list(row) for row in cells if len(row) and not is_blank(row[0])]
    if not rows or rows[0][0] != TITLE or len(rows[0]) < 3:
        remedy = Message("Use the whole block that starts with {title!q}.", title=TITLE)
        raise InputError("{where} is not a model.", remedy, where=where)
    version, checksum = rows[0][1:3]
    if version not in range(1, VERSION + 1):
        raise newer_format(where, version)
    try:
        head = {row[0]: row[1:] for row in rows if isinstance(row[0], str)}
        model = _read(head, [row[1:] for row in rows if is_number(row[0])])
        intact = trusting or version == 1 or _has_checksum(model, checksum)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = error.message if isinstance(error, InputError) else Message("It is cut short or was edited.")
        remedy = Message("Use the whole block, or fit again.")
        raise InputError("{where} cannot be read. {cause}", remedy, where=where, cause=cause) from error
    if not intact:
        raise edited_model(where)
    return model


def newer_format(where: object, version: Any) -> InputError:
    return InputError(
        "{where} has format version {n}.", "Upgrade kcsxl to read it.", where=where, n=label_text(version)
    )


def edited_model(where: object) -> InputError:
    remedy = Message("Undo the edit, or fit again.")
    return InputError("{where} was edited after the fit, so its answers would be wrong.", remedy, where=where)


def _checksum(model: Model) -> tuple[int, float, float]:
    """Of all that the answers depend on: a hash of the words, and a sum over the numbers with its tolerance.

    Programs round the last digits when they save, so numbers cannot be hashed. They count by their logarithms,
    so that a large one hides no change in a small one.
    """
    features, words = model.encoding.features, [model.task, model.kernel.name, *model.classes]
    words += [word for feature in features for word in (feature.name, feature.kind, feature.unit, *feature.levels)]
    words += [word for feature in features for part in feature.reading for word in part]
    scaling = [(feature.centre, feature.scale, feature.fill or 0.0) for feature in features]
    decision, limits, kernel = model.decision, model.encoding.limits, model.kernel
    numbers: list[Any] = [model.rows, model.coefficients, model.intercepts, scaling, limits[np.isfinite(limits)]]
    numbers += [decision.slopes, decision.offsets, decision.focus if decision.slopes else 0, decision.cutoff or 0.0]
    numbers += [*kernel.parameters.values(), kernel.linear_term, kernel.growth, kernel.cityblock, model.logarithmic]
    if intervals := model.intervals:
        numbers += [intervals.starts, intervals.below, intervals.above]
    terms = np.arcsinh(1e30 * np.concatenate([np.ravel(part) for part in numbers]))
    terms *= np.linspace(1, 2, len(terms))
    text = "\n".join(label_key(label_text(word)[:255]) for word in words)  # a worksheet function returns no more
    return zlib.crc32(text.encode(errors="replace")), float(terms.sum()), float(f"{1e-14 * np.abs(terms).sum():.1g}")


def _has_checksum(model: Model, recorded: Any) -> bool:
    (words, total, tolerance), (found_words, found_total) = map(float, str(recorded).split()), _checksum(model)[:2]
    return words == found_words and abs(total - found_total) <= tolerance


def _read(head: dict[str, list[Any]], body: list[list[Any]]) -> Model:
    count = len(_filled(head["kind"]))
    features = tuple(_feature(head, index) for index in range(count))
    task, classes = head["task"][0], tuple(map(int_if_whole, _filled(head["classes"])))
    machines = max(1, len(pairs(len(classes))))
    kind = KERNELS.get(head["kernel"][0])
    if kind is None or task not in TASKS or (task != "regress" and len(classes) < 2):
        raise InputError("Its kernel, task or classes were edited.")
    if len(body) != head["stored rows"][0]:
        raise InputError("It has {count:,} of its {all:,g} stored rows.", count=len(body), all=head["stored rows"][0])

    parameters = {name: number(_number(head[name][0])) for name, number in kind.parameter_types().items()}
    if "distance" in head:
        parameters |= {"cityblock": head["distance"][0] == "cityblock", "linear_term": _number(head["linear term"][0])}
        parameters["growth"] = _number(head["growth"][0])
    encoding = Encoding(features)
    typical = [list(map(_number, row[:count])) for key, row in head.items() if key.startswith("typical ")]
    rows = [[_number(cell) for cell in row[:count]] for row in body]
    weights = [[0.0 if is_blank(cell) else _number(cell) for cell in row[count : count + machines]] for row in body]
    return Model(
        task=task,
        target=label_text(head["target"][0] or ""),
        dated=head["target"][1] == "date",
        logarithmic="the sum is" in head,
        classes=classes,
        kernel=kind(**parameters, trend=encoding.has_trend and not kind.linear),
        encoding=encoding,
        rows=np.array(rows).reshape(len(body), count),
        weights_of_rows=np.array(weights).reshape(len(body), machines),
        intercepts=np.array([_number(head["w0"][count + machine]) for machine in range(machines)]),
        objective=_number(head["L"][0]),
        status=head["status"][0],
        decision=_decision(head),
        typical=np.array(typical) if typical else None,
        intervals=_intervals(head) if "ranges by" in head else None,
    )


def _decision(head: dict[str, list[Any]]) -> Decision:
    slopes, focus, cutoff = (_numbers(head, key) for key in ("probability slopes", "class to catch", "cut-off"))
    offsets = _numbers(head, "probability offsets") or (0.0,) * len(slopes)
    return Decision(slopes, offsets, int(focus[0]) - 1 if focus else 0, cutoff[0] if cutoff else None)


def _intervals(head: dict[str, list[Any]]) -> Intervals:
    feature = int(_number(head["ranges by"][0]))
    return Intervals(
        feature - 1 if feature else None, *(_numbers(head, key) for key in ("band from", "low end", "high end"))
    )


def _feature(head: dict[str, list[Any]], index: int) -> Feature:
    fill, scale = head["if missing"][index], _number(head["scale"][index])
    if not scale or head["kind"][index] not in FEATURES:
        raise InputError("The kind or scale of a column was edited.")
    return FEATURES[head["kind"][index]](
        label_text(head["column"][index]),
        _number(head["centre"][index]),
        scale,
        None if is_blank(fill) else _number(fill),
        _list(head, "category", index),
        (_number(head["draw from"][index]), _number(head["draw to"][index])),
        label_text(head["unit"][index] or "") if "unit" in head else "",
        Limits(*(_limit(head, key, index, none) for key, none in zip(LIMITS, Limits(), strict=True))),
        CellReading(*(_list(head, key, index) for key in _READING)),
    )


def _limit(head: dict[str, list[Any]], key: str, index: int, none: float) -> float:
    return none if key not in head or is_blank(head[key][index]) else _number(head[key][index])


def _numbers(head: dict[str, list[Any]], key: str) -> tuple[float, ...]:
    return tuple(map(_number, _filled(head.get(key, []))))


def _filled(cells: list[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def _number(cell: Any) -> float:
    value = cell_number(cell)
    if value is None:
        raise InputError("It has {cell!q} where a number belongs.", cell="" if is_blank(cell) else cell)
    return value

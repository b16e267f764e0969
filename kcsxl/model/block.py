"""The model block: a rectangle of plain values that is the only stored form of a model.

Its first column names each row, the next columns belong to the features, and the last to the machines.
docs/reference/model-format.md describes it.
"""

import itertools
import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile, zip_longest
from typing import Any

import numpy as np

from kcsxl.columns import CellReading, int_if_whole, label_key, label_text
from kcsxl.errors import InputError
from kcsxl.messages import Message
from kcsxl.model.baselines import ready_to_explain
from kcsxl.model.decision import Decision
from kcsxl.model.encoding import FEATURES, Encoding
from kcsxl.model.features import Feature, Skewed
from kcsxl.model.frozen import FrozenModel
from kcsxl.model.heads import ClassesHead, Head, OutliersHead, RegressionHead, classes_head
from kcsxl.model.intervals import BetweenLevels, Intervals
from kcsxl.model.limits import Limits
from kcsxl.model.links import Link
from kcsxl.model.new_members import NewMember, row_key
from kcsxl.model.text import Text
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.reading.cells.kinds import cell_number, is_blank, is_number
from kcsxl.svm.kernels import GROWTH, KERNELS, LINEAR_TERM, Kernel, RadialKernel, extended
from kcsxl.terms import in_english, recognised

TITLE = "kcsxl model"
VERSION = 3
"""The format's version. The earlier ones lack only some rows, and the first its checksum, so all are read alike."""
LIMITS = ("far below", "least", "most", "far above")
FEATURE_ROWS = {"linear weight": "linear_weight", "bend": "bend", "influence": "influence"}
"""The rows that are left out if they would hold nothing but 1, and the field of a feature that each holds."""
_MIXTURE = "mixture"
_READING = (
    "missing code",
    "real word",
    "capital",
    "beyond detection",
    "decimal mark",
    "date order",
    "period",
    "blank",
    "text by",
)
"""The rows for the parts of a `CellReading`."""


@dataclass(frozen=True)
class ModelBlock:
    """A model as cells."""

    header: list[list[Any]]
    """Everything down to the caption row. The stored rows follow, numbered from 1."""
    model: FrozenModel
    """The model, whose rows and coefficients are the body."""

    @property
    def height(self) -> int:
        return len(self.header) + len(self.model.rows)

    @property
    def width(self) -> int:
        return max(map(len, self.header))

    @cached_property
    def keys(self) -> list[str]:
        """The name of each row of the header."""
        return [row[0] for row in self.header]

    def cells(self) -> list[list[Any]]:
        numbers = np.hstack([self.model.rows, self.model.coefficients]).tolist()
        width, body = self.width, [[number, *row] for number, row in enumerate(numbers, 1)]
        return [row + [None] * (width - len(row)) for row in (*self.header, *body)]


def to_block(model: FrozenModel) -> ModelBlock:
    model = ready_to_explain(model)
    features, gap = model.encoding.features, [None] * len(model.encoding.features)
    names, head, kernel = [feature.name for feature in features], model.head, model.kernel.base
    decision, constants = head.decision, model.kernel.constants
    header: list[list[Any]] = [
        [TITLE, VERSION, " ".join(map(str, _checksum(model)))],
        ["task", head.task],
        ["target", model.target, "date" if model.dated else None],
        ["classes", *head.classes],
        ["probability slopes", *decision.slopes],
        ["probability offsets", *decision.offsets],
        ["class to catch", decision.focus + 1 if head.classes else None],
        ["cut-off", decision.cutoff],
        ["status", model.status],
        ["L", model.objective],
        ["kernel", kernel.name],
        *([name, value] for name, value in kernel.parameters.items()),
    ]
    if isinstance(kernel, RadialKernel):
        header += [["reach", kernel.reach], ["distance", kernel.measure_name]]
        header += [[name, constants.get(name, 0.0)] for name in (LINEAR_TERM, GROWTH)]
    if model.encoding.target_format != GENERAL:
        header.append(["target format", model.encoding.target_format.code])
    if head.logarithmic:
        header.append(["the sum is", "ln f"])
    if decision.by_probability:
        header.append(["the answer is", "the likeliest"])
    if model.refuses_far_rows:
        header.append(["outside", "refuse"])
    if head.nonnegative:
        header.append(["f is at least", 0])
    if head.intervals and head.intervals.relative:
        header.append(["ranges are", "shares of f"])
    if intervals := head.intervals:
        header.append(["ranges by", 0 if intervals.feature is None else intervals.feature + 1])
        header += [["band from", *intervals.starts], ["low end", *intervals.below], ["high end", *intervals.above]]
        header += [
            [each.row_key(place), each.feature + 1, each.width, *each.levels]
            for place, each in enumerate(intervals.between_levels)
        ]
    header += [[row_key(at), new.feature + 1, new.code, *new.numbers] for at, new in enumerate(head.new_members)]
    header += [
        [f"linked {number}", _MIXTURE if link.is_mixture else "together", " ".join(str(at + 1) for at in link.features)]
        for number, link in enumerate(model.encoding.links, 1)
    ]
    header += [
        ["least reason", model.encoding.least_reason],
        ["stored rows", len(model.rows), *(["means"] if model.holds_means else [])],
        ["column", *names, *head.machine_names],
        ["kind", *(feature.kind for feature in features)],
        ["centre", *(feature.centre for feature in features)],
        ["scale", *(feature.scale for feature in features)],
        ["draw from", *(feature.extent[0] for feature in features)],
        ["draw to", *(feature.extent[1] for feature in features)],
        ["if missing", *(feature.fill for feature in features)],
    ]
    header += [[key, *values] for key, values in _feature_rows(model).items()]
    if np.isfinite(model.encoding.limits).any():
        for key, limits in zip(LIMITS, model.encoding.limits.tolist(), strict=True):
            header.append([key, *(limit if math.isfinite(limit) else None for limit in limits)])
    if model.typical is not None:
        header += [[f"typical {number}", *row] for number, row in enumerate(model.typical.tolist(), 1)]
    if any(feature.unit for feature in features):
        header.append(["unit", *(feature.unit or None for feature in features)])
    if any(feature.number_format != GENERAL for feature in features):
        header.append(["number format", *(feature.number_format.code for feature in features)])
    for part, key in enumerate(_READING):
        header += _list_rows(key, [feature.reading[part] for feature in features])
    header += _list_rows("category", [feature.levels for feature in features])
    texts = [feature if isinstance(feature, Text) else Text("") for feature in features]
    header += _list_rows("term", [() if text.part else text.terms for text in texts])
    header += _list_rows("weight", [text.weights for text in texts])
    header.append(["w0", *gap, *model.intercepts.tolist()])
    header.append(["row", *names, *["coefficient"] * len(model.intercepts)])
    return ModelBlock(header, model)


def _feature_rows(model: FrozenModel) -> dict[str, list[float]]:
    rows = {key: [getattr(feature, name) for feature in model.encoding.features] for key, name in FEATURE_ROWS.items()}
    is_skewed = any(isinstance(feature, Skewed) for feature in model.encoding.features)
    return {key: values for key, values in rows.items() if set(values) != {1} or (key == "bend" and is_skewed)}


def _list_rows(key: str, lists: list[tuple[Any, ...]]) -> list[list[Any]]:
    """Return numbered rows in which each feature's list runs down its column."""
    return [[f"{key} {number}", *row] for number, row in enumerate(zip_longest(*lists), 1)]


def _list(header: dict[str, list[Any]], key: str, index: int) -> tuple[str, ...]:
    return tuple(map(label_text, _listed_cells(header, key, index)))


def _listed_cells(header: dict[str, list[Any]], key: str, index: int) -> list[Any]:
    rows = takewhile(lambda row: row is not None, (header.get(f"{key} {number}") for number in itertools.count(1)))
    return _filled([row[index] for row in rows if row])


def from_block(cells: Sequence[Sequence[Any]], where: object, trusting: bool = False) -> FrozenModel:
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
        header = {row[0]: row[1:] for row in rows if isinstance(row[0], str)}
        model = _read(header, [row[1:] for row in rows if is_number(row[0])])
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


def _checksum(model: FrozenModel) -> tuple[int, float, float]:
    """Return a hash of the words that the answers depend on, a sum over the numbers, and that sum's tolerance.

    Programs round the last digits when they save, so numbers cannot be hashed. They count by their logarithms,
    so that a large one hides no change in a small one.
    """
    features, head, kernel = model.encoding.features, model.head, model.kernel.base
    words = [head.task, kernel.name, *map(in_english, head.classes)]
    words += [word for feature in features for word in (feature.name, feature.kind, feature.unit, *feature.levels)]
    words += [word for feature in features for part in feature.reading for word in part]
    texts = [feature for feature in features if isinstance(feature, Text)]
    words += [term for text in texts if not text.part for term in text.terms]
    scaling = [(feature.centre, feature.scale, feature.fill or 0.0) for feature in features]
    decision, limits, constants = head.decision, model.encoding.limits, model.kernel.constants
    numbers: list[Any] = [model.intercepts, scaling, limits[np.isfinite(limits)]]
    numbers += [decision.slopes, decision.offsets, decision.focus if decision.slopes else 0, decision.cutoff or 0.0]
    numbers += [*kernel.parameters.values(), constants.get(LINEAR_TERM, 0.0), constants.get(GROWTH, 0.0)]
    numbers += [kernel.cityblock, head.logarithmic]
    if intervals := head.intervals:
        numbers += [intervals.starts, intervals.below, intervals.above]
        numbers += [[each.feature, each.width, *each.levels] for each in intervals.between_levels]
    # What format 2 lacks counts only where it is there, so that the checksum of such a model stays as it was.
    numbers += [
        *_feature_rows(model).values(),
        *(text.weights for text in texts),
        *([new.feature, new.code, *new.numbers] for new in head.new_members),
        np.flatnonzero([False, head.nonnegative, bool(intervals and intervals.relative), decision.by_probability]),
    ]
    # The stored rows, the coefficients and the rest stand in one line, and each is weighted by its place there.
    entries, rest = model.nonzero_coefficients, np.concatenate([np.ravel(part) for part in numbers])
    first, last = model.rows.size, model.rows.size + math.prod(entries.shape)
    in_table = first + entries.rows * entries.shape[1] + entries.columns
    places = np.concatenate([np.arange(first), in_table, last + np.arange(len(rest))])
    terms = np.arcsinh(1e30 * np.concatenate([model.rows.ravel(), entries.values, rest])) * (1 + places / places[-1])
    text = "\n".join(label_key(label_text(word)[:255]) for word in words)  # a worksheet function returns no more
    return zlib.crc32(text.encode(errors="replace")), float(terms.sum()), float(f"{1e-14 * np.abs(terms).sum():.1g}")


def _has_checksum(model: FrozenModel, recorded: Any) -> bool:
    (words, total, tolerance), (found_words, found_total) = map(float, str(recorded).split()), _checksum(model)[:2]
    return words == found_words and abs(total - found_total) <= tolerance


def _read(header: dict[str, list[Any]], body: list[list[Any]]) -> FrozenModel:
    count = len(_filled(header["kind"]))
    features = tuple(_feature(header, index) for index in range(count))
    least_reason = _number(header["least reason"][0]) if "least reason" in header else None
    encoding = Encoding(features, _number_format(header, "target format", 0), _links(header, count), least_reason)
    head = _head(header)
    if head is None or header["kernel"][0] not in KERNELS:
        raise InputError("Its kernel, task or classes were edited.")
    if len(body) != (expected := header["stored rows"][0]):
        raise InputError("It has {count:,} of its {all:,g} stored rows.", count=len(body), all=expected)
    machines = len(head.machine_names)
    typical = [list(map(_number, row[:count])) for key, row in header.items() if key.startswith("typical ")]
    rows = [[_number(cell) for cell in row[:count]] for row in body]
    weights = [[0.0 if is_blank(cell) else _number(cell) for cell in row[count : count + machines]] for row in body]
    return FrozenModel(
        head=head,
        target=label_text(header["target"][0] or ""),
        dated=header["target"][1] == "date",
        kernel=_kernel(header, encoding),
        encoding=encoding,
        rows=np.array(rows).reshape(len(body), count),
        weights_of_rows=np.array(weights).reshape(len(body), machines),
        intercepts=np.array([_number(header["w0"][count + machine]) for machine in range(machines)]),
        objective=_number(header["L"][0]),
        status=header["status"][0],
        typical=np.array(typical) if typical else None,
        holds_means=header["stored rows"][1] == "means",
        refuses_far_rows="outside" in header,
    )


def _head(header: dict[str, list[Any]]) -> Head | None:
    """Return the head for the block's task, or None if there is no such task with these classes."""
    classes = tuple(map(int_if_whole, _filled(header["classes"])))
    match header["task"][0]:
        case RegressionHead.task if not classes:
            intervals = _intervals(header) if "ranges by" in header else None
            return RegressionHead(intervals, "the sum is" in header, "f is at least" in header, _new_members(header))
        case ClassesHead.task if len(classes) >= 2:
            return classes_head(classes, _decision(header)).with_new_members(_new_members(header))
        case OutliersHead.task if (
            tuple(recognised(name, OutliersHead.classes) for name in classes) == OutliersHead.classes
        ):
            return OutliersHead()
    return None


def _kernel(header: dict[str, list[Any]], encoding: Encoding) -> Kernel:
    kind = KERNELS[header["kernel"][0]]
    parameters = {name: number(_number(header[name][0])) for name, number in kind.parameter_types().items()}
    if "distance" not in header:
        return extended(kind(**parameters), trend=encoding.has_trend)
    base = kind(**parameters, cityblock=header["distance"][0] == "cityblock")
    linear_term, growth = (_number(header[name][0]) for name in (LINEAR_TERM, GROWTH))
    return extended(base, linear_term, encoding.has_trend, growth, encoding.linear_weights)


def _decision(header: dict[str, list[Any]]) -> Decision:
    slopes, focus, cutoff = (_numbers(header, key) for key in ("probability slopes", "class to catch", "cut-off"))
    offsets = _numbers(header, "probability offsets") or (0.0,) * len(slopes)
    by_probability = "the answer is" in header
    return Decision(slopes, offsets, int(focus[0]) - 1 if focus else 0, cutoff[0] if cutoff else None, by_probability)


def _new_members(header: dict[str, list[Any]]) -> tuple[NewMember, ...]:
    return tuple(NewMember(int(row[0]) - 1, int(row[1]), row[2:]) for row in _numbered_rows(header, row_key))


def _numbered_rows(header: dict[str, list[Any]], key_at: Callable[[int], str]) -> list[tuple[float, ...]]:
    return [_numbers(header, key) for key in takewhile(header.__contains__, map(key_at, itertools.count()))]


def _links(header: dict[str, list[Any]], features: int) -> tuple[Link, ...]:
    indices = {str(index + 1): index for index in range(features)}
    rows = (row for key, row in header.items() if key.startswith("linked "))
    return tuple(Link(tuple(indices[number] for number in str(row[1]).split()), row[0] == _MIXTURE) for row in rows)


def _intervals(header: dict[str, list[Any]]) -> Intervals:
    feature = int(_number(header["ranges by"][0]))
    starts, below, above = (_numbers(header, key) for key in ("band from", "low end", "high end"))
    between = tuple(
        BetweenLevels(int(row[0]) - 1, row[1], row[2:]) for row in _numbered_rows(header, BetweenLevels.row_key)
    )
    return Intervals(feature - 1 if feature else None, starts, below, above, "ranges are" in header, between)


def _feature(header: dict[str, list[Any]], index: int) -> Feature:
    fill, scale = header["if missing"][index], _number(header["scale"][index])
    if not scale or header["kind"][index] not in FEATURES:
        raise InputError("The kind or scale of a column was edited.")
    feature = FEATURES[header["kind"][index]](
        label_text(header["column"][index]),
        _number(header["centre"][index]),
        scale,
        None if is_blank(fill) else _number(fill),
        _list(header, "category", index),
        (_number(header["draw from"][index]), _number(header["draw to"][index])),
        label_text(header["unit"][index] or "") if "unit" in header else "",
        Limits(*(_limit(header, key, index, none) for key, none in zip(LIMITS, Limits(), strict=True))),
        CellReading(*(_list(header, key, index) for key in _READING)),
        number_format=_number_format(header, "number format", index),
        **{name: _number(header[key][index]) for key, name in FEATURE_ROWS.items() if key in header},
    )
    if not isinstance(feature, Text):
        return feature
    first, weights = header["column"].index(header["column"][index]), _listed_cells(header, "weight", index)
    return replace(
        feature, part=index - first, terms=_list(header, "term", first), weights=tuple(map(_number, weights))
    )


def _number_format(header: dict[str, list[Any]], key: str, index: int) -> NumberFormat:
    return NumberFormat.parse(label_text(header[key][index])) if key in header else GENERAL


def _limit(header: dict[str, list[Any]], key: str, index: int, none: float) -> float:
    return none if key not in header or is_blank(header[key][index]) else _number(header[key][index])


def _numbers(header: dict[str, list[Any]], key: str) -> tuple[float, ...]:
    return tuple(map(_number, _filled(header.get(key, []))))


def _filled(cells: list[Any]) -> list[Any]:
    return [cell for cell in cells if not is_blank(cell)]


def _number(cell: Any) -> float:
    value = cell_number(cell)
    if value is None:
        raise InputError("It has {cell!q} where a number belongs.", cell="" if is_blank(cell) else cell)
    return value

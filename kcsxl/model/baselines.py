"""The typical values against which reasons are measured. Linked columns take theirs together, as rows have them."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from kcsxl.columns import Floats
from kcsxl.model.coded_features import Category, Coded
from kcsxl.model.encoding import Encoding
from kcsxl.model.links import Link, find_links
from kcsxl.rounding import round_significant

if TYPE_CHECKING:
    from kcsxl.model.frozen import FrozenModel

_TYPICAL_ROWS = 3
_ONE_POINT = 0.01
"""The least contribution that is a reason: of a probability or a score, or as a share of a number's spread."""
_SAMPLED_ROWS, _ANSWERED_ROWS, _CANDIDATES = 5000, 200, 40
_FEWEST_IN_A_MEAN = 5
_DEVIATIONS_IN_A_RANGE = 3.29
"""The width of a 90% range, in standard deviations of a normal distribution."""


def _typical_rows(encoding: Encoding, stored: Floats, weights: Floats) -> Floats:
    """Return three stored rows of typical values. A category has its three commonest values in turn.

    A number has the mean of its middle half in each, which unlike the median is nobody's own value.
    """
    rows = np.empty((_TYPICAL_ROWS, len(encoding.features)))
    for index, (feature, values) in enumerate(zip(encoding.features, stored.T, strict=True)):
        if isinstance(feature, Coded):
            totals = np.bincount(values.astype(np.intp), weights)
            common = np.argsort(-totals, kind="stable")[:_TYPICAL_ROWS]
            rows[:, index] = np.resize(common[totals[common] >= totals.max() / 5], _TYPICAL_ROWS)
        else:
            rows[:, index] = 0.0 if feature.kind == "blank" else np.sort(values)[_middle_half(values)].mean()
    return rows


def _with_baselines(model: "FrozenModel", stored: Floats) -> "FrozenModel":
    """Return the model with what its reasons need from its training rows: links, typical rows and a least reason."""
    encoding = model.encoding
    if len(stored) > _SAMPLED_ROWS:
        stored = stored.T.take(np.sort(np.random.RandomState(0).permutation(len(stored))[:_SAMPLED_ROWS]), axis=1).T
    typical = _typical_rows(encoding, stored, np.ones(len(stored))) if model.typical is None else model.typical.copy()
    links: tuple[Link, ...] = ()
    # An impossible combination is just what makes an outlier, so there each column changes alone.
    if not model.head.answers_everywhere:
        links = find_links(encoding.features, stored)
        linked = {index for link in links for index in link.features}
        categories = (at for at, feature in enumerate(encoding.features) if isinstance(feature, Category))
        for link in (*links, *(Link((at,)) for at in categories if at not in linked)):
            typical[:, link.features] = _typical_together(model, link, stored, typical)
    encoding = replace(encoding, links=links, least_reason=_least_reason(model, stored))
    return replace(model, encoding=encoding, typical=typical)


def ready_to_explain(model: "FrozenModel") -> "FrozenModel":
    """Return the model with its baselines. One of an earlier format has them from its own rows."""
    if model.encoding.least_reason is not None:
        return model
    if model.learned_from:
        stored, weights = model.learned_from
        of_all_rows = _typical_rows(model.encoding, stored, weights)
        return _with_baselines(replace(model, typical=of_all_rows, learned_from=None), stored)
    measured = _with_baselines(model, model.rows)
    if model.holds_means or model.kernel.is_linear:  # these store no real rows
        typical = measured.typical if model.typical is None else model.typical
        return replace(model, typical=typical, encoding=replace(measured.encoding, links=()))
    return measured


def typical_by_category(encoding: Encoding, link: Link, stored: Floats, codes: Floats) -> Floats:
    """Return the typical values of a link's features for some categories of its first, with a row for each."""
    rows = np.empty((len(codes), len(link.features)))
    for row, code in zip(rows, codes, strict=True):
        own = stored[stored[:, link.features[0]] == code]
        for place, index in enumerate(link.features):
            if isinstance(encoding.features[index], Coded):
                row[place] = np.bincount(own[:, index].astype(np.intp)).argmax()
            else:
                row[place] = own[:, index].mean()
    return rows


def _typical_together(model: "FrozenModel", link: Link, stored: Floats, typical: Floats) -> Floats:
    """Return values for the typical rows that a link's features can have at once."""
    lead, features = stored[:, link.features[0]], model.encoding.features
    if link.is_mixture:
        return stored[:, link.features].mean(axis=0)
    if not isinstance(features[link.features[0]], Coded):
        return stored.T[list(link.features)][:, np.argsort(lead, kind="stable")[_middle_half(lead)]].mean(axis=1)
    codes = typical[:, link.features[0]]
    if 2 * np.isin(lead, codes).sum() < len(lead) or not np.isin(codes, lead).all():
        codes = _middling_categories(model, link, stored, typical[0])
    values = typical_by_category(model.encoding, link, stored, codes)
    is_number = [not isinstance(features[index], Coded) for index in link.features]
    is_rare = (lead == codes[:, None]).sum(axis=1, keepdims=True) < _FEWEST_IN_A_MEAN
    # The mean of a row or two would give their values away in a model that is handed on.
    return np.where(is_rare & is_number, typical[:, link.features], values)


def _middling_categories(model: "FrozenModel", link: Link, stored: Floats, case: Floats) -> Floats:
    """Return the categories at the quartiles of the answer. Of many, the commonest could as well be the extremes."""
    codes, counts = np.unique(stored[:, link.features[0]], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_CANDIDATES]
    cases = np.tile(case, (len(commonest), 1))
    cases[:, link.features] = typical_by_category(model.encoding, link, stored, codes[commonest])
    ranked = commonest[np.argsort(model.head.priority(model.answer_stored(cases)), kind="stable")]
    shares = np.cumsum(counts[ranked]) / counts[ranked].sum()
    return codes[ranked[np.searchsorted(shares, (0.25, 0.5, 0.75))]]


def _least_reason(model: "FrozenModel", stored: Floats) -> float:
    """Return the least contribution worth naming. A number's spread is that of the answers and of their errors."""
    if model.head.classes:
        return _ONE_POINT
    answers = model.answer_stored(stored[:: len(stored) // _ANSWERED_ROWS + 1])
    width = float(np.median(np.ptp(model.head.ranges(answers), axis=1))) if model.head.intervals else 0.0
    return round_significant(_ONE_POINT * math.hypot(answers.f.std(), width / _DEVIATIONS_IN_A_RANGE))


def _middle_half(values: Floats) -> slice:
    return slice(len(values) // 4, len(values) - len(values) // 4)

"""From some rows to the parameters of the model with the highest evidence."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from kcsxl.columns import Floats
from kcsxl.evidence.ascent import Ascent, Peak
from kcsxl.evidence.likelihood import GAMMA
from kcsxl.options import Options
from kcsxl.rounding import round_significant
from kcsxl.svm.programme import TOLERANCE
from kcsxl.training.dataset import Dataset
from kcsxl.training.encoded_rows import EncodedRows
from kcsxl.training.evidence.sample import QUICK, THOROUGH, Sample, Size
from kcsxl.training.parameters import FeatureWeights, Form, LearnedKernel, Parameters

_SKEWED, _SKEWED_BESIDE_A_LOGARITHM = 1.0, 0.25
"""The skewness above which a feature's logarithm is tried.

With the logarithm of the target little skew is enough, because a long tail would otherwise grow exponentially.
"""
_GAIN_A_ROW = 0.15
"""What a row's cost must fall by for a choice to replace the usual one, which is the safer with untidy values.

It is a fall of about a seventh in the error.
"""


class Learning:
    """The tuning of one form. Of the `options`, the distance and any numbers are used as given.

    The weights depend on nothing but the rows, the form and the distance, so the options as used give them again.
    """

    def __init__(self, data: Dataset, form: Form, options: Options) -> None:
        """Tune on a quick sample, which settles the distance, and whether skewed columns count by their logarithm."""
        self.options = options
        least = _SKEWED_BESIDE_A_LOGARITHM if form.target_scale == "log" else _SKEWED
        skewed = frozenset(c.name for c in data.columns if c.kind == "number" and _skewness(c.values) > least)
        ascent = Ascent(_sample(data, form, skewed, QUICK), "cityblock")
        peak = ascent.best()
        if skewed:
            as_they_are = _sample(data, form, frozenset(), QUICK, like=ascent.sample)
            ascent, peak = _better(ascent, peak, Ascent(as_they_are, "cityblock"))
        if options.distance != "cityblock":
            smooth = Ascent(ascent.sample, "euclidean")
            # City-block curves have a corner at every row, which a search for the best settings would make for.
            handicap = -math.inf if options.distance == "euclidean" else -_GAIN_A_ROW if options.aim else _GAIN_A_ROW
            ascent, peak = _better(ascent, peak, smooth, handicap)
        self._ascent, self._peak = ascent, peak
        self.cost = (peak.cost + data.supervised_task.cost_of_scale(ascent.sample.data)) / len(ascent.sample.data)
        """The negative logarithm of the evidence for each row, in the target's own units."""

    @cached_property
    def draft(self) -> Parameters:
        """The parameters from the quick sample, which are good enough to compare forms by."""
        return _as_given(_parameters(self._ascent, self._peak), self.options)

    def finished(self) -> Parameters:
        """Return the parameters from a thorough sample, without the features that it shows to be idle."""
        ascent, peak, quick = self._ascent, self._peak, self._ascent.sample
        if len(quick.members) > 1:
            ascent = Ascent(Sample(quick.rows, THOROUGH, like=quick), ascent.distance)
            peak = ascent.climb(peak)
        return _as_given(_parameters(ascent, ascent.without_idle_features(peak)), self.options)


def learn_for_a_fold(data: Dataset, form: Form, options: Options) -> Parameters:
    """Return parameters of a form that was learned, tuned afresh on a fold's training rows.

    They are only a draft, which saves time and errs on the modest side.
    """
    assert form.learned
    ascent = Ascent(_sample(data, form, form.learned.skewed, QUICK), form.distance)
    return _as_given(_parameters(ascent, ascent.best()), options)


def _skewness(values: Floats) -> float:
    """Return the skewness, or 0 for a column that has no use for a logarithm."""
    known = values[~np.isnan(values)]
    if len(np.unique(known)) < 3 or known.min() < 0:
        return 0.0
    return float(np.mean(((known - known.mean()) / known.std()) ** 3))


def _sample(data: Dataset, form: Form, skewed: frozenset[str], size: Size, like: Sample | None = None) -> Sample:
    return Sample(EncodedRows(data, replace(form, idle=(), learned=LearnedKernel(skewed))), size, like)


def _better(
    usual: Ascent[Sample], peak: Peak, other: Ascent[Sample], handicap: float = _GAIN_A_ROW
) -> tuple[Ascent[Sample], Peak]:
    """Return the other ascent with its peak, if that leads by the `handicap` for each row, and else the usual one."""
    cost_to_beat = peak.cost - handicap * len(usual.sample.data)
    rival = other.challenge(peak, cost_to_beat)
    return (other, rival) if rival.cost < cost_to_beat else (usual, peak)


def _parameters(ascent: Ascent[Sample], peak: Peak) -> Parameters:
    """Return a peak in the terms of an SVM, whose radial kernel has an amplitude of 1."""
    sample, numbers = ascent.sample, ascent.numbers(peak)
    rows, power = sample.rows, 1 if ascent.distance == "cityblock" else 2
    radial = numbers.radial[sample.radial_places]
    beta, linear_total = (float(radial.mean()), float(numbers.linear.sum())) if len(radial) else (1.0, 0.0)
    features = {
        feature.key: FeatureWeights((weight / beta) ** (1 / power), share / linear_total)
        for feature, weight, share in zip(sample.features, radial.tolist(), numbers.linear.tolist(), strict=True)
    }
    assert rows.form.learned
    in_blocks = sample.data.take(np.concatenate(sample.members))
    learned = replace(
        rows.form.learned,
        features=features,
        trend=math.sqrt(numbers.trend / numbers.amplitude),
        growth=numbers.growth * linear_total / numbers.trend,
        offset=rows.data.supervised_task.offset_for_scale(in_blocks, lambda: ascent.held_out_errors(peak)),
    )
    linear_term = round_significant(linear_total / numbers.amplitude)
    busy = {name for (name, _kind), weights in features.items() if weights.linear} | {rows.data.time}
    idle = tuple(name for name in sample.encoding.names if name not in busy)
    form = replace(rows.form, distance=ascent.distance, linear_term=linear_term, idle=idle, learned=learned)
    # What a lot's rows share is noise to the model.
    noise = (1 + (numbers.group if rows.data.group else 0.0)) * rows.data.weights.mean()
    chosen = {"beta": round_significant(beta), "gamma": GAMMA, "C": round_significant(numbers.amplitude / noise)}
    return Parameters(form, TOLERANCE, chosen | rows.data.supervised_task.numbers_of_the_squared_loss)


def _as_given(parameters: Parameters, options: Options) -> Parameters:
    given = options.given()
    form = parameters.form
    form = replace(form, linear_term=given.get("linear_term", form.linear_term), idle=options.idle or form.idle)
    numbers = {name: given.get(name, value) for name, value in parameters.numbers.items()}
    return Parameters(
        form, given.get("tol", TOLERANCE), numbers | ({"radius": options.radius} if options.radius else {})
    )

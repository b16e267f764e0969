"""Ranges for a regression, from its held-out errors: conformal prediction within bands of rows that err alike."""

from collections.abc import Iterator

import numpy as np

from kcsxl.columns import Floats, Indices
from kcsxl.model.coded_features import Coded
from kcsxl.model.encoding import Encoding
from kcsxl.model.intervals import COVERAGE, Intervals
from kcsxl.rounding import round_significant

_ROWS_A_BAND = 60
"""The number of rows that a band is meant to have.

With fewer, the ends of a band would rest on its two or three worst rows. It then has only a scale of its own.
"""
_ROWS_A_SCALE = 25
_MOST_BANDS = 6
_MOST_CATEGORIES = 12
_TAIL = (1 - COVERAGE) / 2


def conformal_intervals(f: Floats, errors: Floats, weights: Floats, stored: Floats, encoding: Encoding) -> Intervals:
    """Return ranges from the quantiles of the held-out errors y − f, in each band."""
    sizes, (feature, starts, bands) = _absolute_errors(errors), _best_bands(f, errors, stored, encoding)
    members = [bands == band for band in range(len(starts))]
    # Each error is measured by the others of its band, as a new row's will be, and by two usual ones.
    counts, sums = (
        np.bincount(bands, minlength=len(starts)) + 2,
        np.bincount(bands, sizes, len(starts)) + 2 * sizes.mean(),
    )
    relative = errors * (counts[bands] - 1) / (sums[bands] - sizes)
    ends = [
        _error_quantiles(errors[rows], weights[rows])
        if 3 * rows.sum() >= 2 * _ROWS_A_BAND
        else _error_quantiles(relative * scale, weights)
        for rows, scale in zip(members, sums / counts, strict=True)
    ]
    below, above = zip(*ends, strict=True)
    return Intervals(feature, tuple(starts.tolist()), below, above)


def autocorrelated_intervals(
    f: Floats, errors: Floats, times: Floats, folds: int, stored: Floats, encoding: Encoding
) -> Intervals | None:
    """Return ranges from a t distribution, or None if the effective sample size allows `conformal_intervals`.

    Errors that are correlated in time have a small effective sample size, and say little about their own tails.
    """
    moment = np.unique(times, return_inverse=True)[1]
    run = np.bincount(moment, errors) / np.bincount(moment)
    autocorrelation = min(max(float(run[1:] @ run[:-1] / (run @ run or 1.0)), 0.0), 1.0)
    effective_size = max(len(run) * (1 - autocorrelation) / (1 + autocorrelation), folds)
    if autocorrelation < 0.5 or effective_size > _ROWS_A_BAND / 2:
        return None
    # Such errors differ from one period to the next, and so seem to differ along any column that drifts.
    feature, starts, bands = _best_bands(f, errors, stored, encoding, categories_only=True)
    squares = [np.mean((errors[bands == band] if band in bands else errors) ** 2) for band in range(len(starts))]
    halves = [_student_half_width(float(square), effective_size) for square in squares]
    return Intervals(feature, tuple(starts.tolist()), tuple(-half for half in halves), tuple(halves))


def interval_for_new_members(errors: Floats, weights: Floats, members: int) -> tuple[float, float]:
    """Return the two ends of the range for rows of a new member. The errors of one member count as one."""
    if members >= _ROWS_A_BAND / 2:
        return _error_quantiles(errors, weights)
    half = _student_half_width(float(np.average(errors**2, weights=weights)), members)
    return -half, half


def _student_half_width(mean_square: float, freedom: float) -> float:
    from scipy.special import stdtrit

    return round_significant(stdtrit(freedom, 1 - _TAIL) * np.sqrt(mean_square * (1 + 1 / freedom)), 4)


def _absolute_errors(errors: Floats) -> Floats:
    return np.abs(errors) + 1e-9 * np.abs(errors).mean() + 1e-300


def _best_bands(
    f: Floats, errors: Floats, stored: Floats, encoding: Encoding, categories_only: bool = False
) -> tuple[int | None, Floats, Indices]:
    """Return the feature and the starts of the bands that best tell large errors from small, and each row's band.

    There is a single band unless some bands do so by more than chance.
    """
    best, sizes = 0.0, _absolute_errors(errors)
    choice: tuple[int | None, Floats, Indices] = None, np.zeros(1), np.zeros(len(f), np.intp)
    for feature, starts in _bandings(f, stored, encoding):
        if categories_only and (feature is None or encoding.features[feature].kind != "category"):
            continue
        bands = np.searchsorted(starts[1:], f if feature is None else stored[:, feature], "right")
        counts, sums = np.bincount(bands), np.bincount(bands, sizes)
        # The gain in log-likelihood if errors are Laplace with a scale for each band, less a price for each.
        scales = sums[counts > 0] / counts[counts > 0] / sizes.mean()
        gain = -counts[counts > 0] @ np.log(scales) - (len(starts) - 1) * (1.5 if feature is None else 3.0)
        if gain > best:
            best, choice = gain, (feature, starts, bands)
    return choice


def _bandings(f: Floats, stored: Floats, encoding: Encoding) -> Iterator[tuple[int | None, Floats]]:
    """Yield each way to band the rows: a feature, or None for f, and where its bands start.

    A trend is passed over, since every new row would fall into its last band.
    """
    count = min(max(len(f) // _ROWS_A_BAND, 2), _MOST_BANDS)
    if len(f) < 2 * _ROWS_A_SCALE:
        return
    if not encoding.has_trend:
        yield None, _band_starts(f, count)
    for index, feature in enumerate(encoding.features):
        if isinstance(feature, Coded) and feature.size <= _MOST_CATEGORIES:
            yield index, np.arange(1.0, feature.size + 1)
        elif feature.is_measurement:
            yield index, _band_starts(stored[:, index], count)


def _band_starts(values: Floats, count: int) -> Floats:
    """Return the starts of bands of equal size. Cuts lie between two values, so rounding moves no row across one."""
    distinct = np.unique(values)
    cuts = np.searchsorted(distinct, np.quantile(values, np.arange(1, count) / count), "right")
    cuts = np.unique(cuts.clip(1, len(distinct) - 1)) if len(distinct) > 1 else cuts[:0]
    return np.array(
        [round_significant(start, 12) for start in (distinct[0], *(distinct[cuts - 1] + distinct[cuts]) / 2)]
    )


def _error_quantiles(errors: Floats, weights: Floats) -> tuple[float, float]:
    """Return the low and the high quantile of the errors, between which `COVERAGE` of future errors fall.

    The k-th of n errors has k / (n + 1) of all future ones below it.
    """
    order = np.argsort(errors)
    shares = weights[order] / weights.mean()
    below = (np.cumsum(shares) - shares / 2 + 0.5) / (len(errors) + 1)
    low, high = np.interp([_TAIL, 1 - _TAIL], below, errors[order]).tolist()
    return round_significant(min(low, 0.0), 4), round_significant(max(high, 0.0), 4)

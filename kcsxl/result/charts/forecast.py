"""A number over time: what happened, and what was forecast for rows that the model had not seen."""

from collections import Counter
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats, label_text
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.model.encoding import NEGLIGIBLE_INFLUENCE
from kcsxl.reading.roles.copies import row_keys
from kcsxl.reading.table import Table
from kcsxl.result.findings import Findings

_MOST_MOMENTS = 1500


def uses_time(findings: Findings) -> bool:
    """Return whether time moves the model's answers enough for a chart over time to show how good they are."""
    own = (feature for feature in findings.model.encoding.features if feature.name == findings.fit.data.time)
    return sum(feature.influence for feature in own if not feature.is_idle) > NEGLIGIBLE_INFLUENCE


def over_time(workings: Workings, findings: Findings) -> Any:
    """Return the chart, which shows only the largest of several series.

    Where most moments have several rows, it shows their means, and no range, since that is for a single row.
    """
    fit, structure, test = findings.fit, findings.table.structure, findings.test_table
    model, head, shift = findings.model, findings.head, workings.page.book.day_shift
    time, own_moments = structure.time, structure.moments
    assert time
    assert own_moments is not None
    shift = shift if time.kind == "date" else 0
    f = np.where(
        fit.trained_on,
        findings.held_out_answers[:, 0],
        np.where(findings.answers.answered, findings.answers.f[:, 0], np.nan),
    )
    series = _largest_series(findings)
    times, rows = (
        _within(series, findings.table, own_moments - shift),
        np.column_stack([f, head.range_around(f, findings.answers.stored)]),
    )
    actual, later = _points(times, fit.y), np.empty((0, 2))
    for table in (test, findings.listed.table if findings.listed else None):
        if table and (their_moments := structure.of_rows(table.features).moments) is not None:
            dates = _within(series, table, their_moments) - shift
            answers = model.answer(table.features)
            f = np.where(answers.answered, answers.f[:, 0], np.nan)
            later = _points(dates, table.target.values) if table is test and table.target else later
            times = np.append(times, dates)
            rows = np.vstack([rows, np.column_stack([f, head.range_around(f, answers.stored)])])
    forecast, own_times = _by_moment(times, rows), times[: len(fit.y)][fit.trained_on]
    own_times = own_times[~np.isnan(own_times)]
    if as_means := 2 * len(np.unique(own_times)) <= len(own_times):
        forecast = forecast[:, :2]
        actual, later = (_by_moment(points[:, 0], points[:, 1:]) for points in (actual, later))
    # A long series is thinned by whole moments, so that no point is drawn against the range of another's.
    every = np.unique(np.concatenate([actual[:, 0], later[:, 0], forecast[:, 0]]))
    kept = every[:: len(every) // _MOST_MOMENTS + 1]
    actual, later, forecast = (points[np.isin(points[:, 0], kept)] for points in (actual, later, forecast))

    moments = np.concatenate([actual[:, 0], later[:, 0], forecast[:, 0]])
    x = Axis.of_dates(time.name, moments, shift) if time.kind == "date" else Axis.around(time.name, moments)
    heights = np.concatenate([actual[:, 1], later[:, 1], forecast[:, 1:].ravel()])
    y = Axis.around(model.target, heights, findings.target_axis_format)
    title = " / ".join(label_text(value) for value in series.values() if value is not None) or model.target
    plot = Plot(workings, title, x, y, 6.0 if len(model.encoding.names) > 2 else 9.0, day_shift=shift)
    size = 4 if len(moments) < 300 else 2
    plot.dots(_("Actual, mean") if as_means else _("Actual"), actual[:, 0], actual[:, 1], look.GREY, size)
    plot.dots(_("Actual, test rows"), later[:, 0], later[:, 1], look.ORANGE, size + 1)
    plot.line(_("Forecast"), forecast[:, 0], forecast[:, 1], look.BLUE, 1.25)
    if not as_means:
        plot.line(_("90% range"), forecast[:, 0], forecast[:, 2], look.paler(look.BLUE), 0.75)
        plot.line("", forecast[:, 0], forecast[:, 3], look.paler(look.BLUE), 0.75)
    return plot.chart


def _largest_series(findings: Findings) -> dict[str, Any]:
    """Return the largest series, as its value in each of the columns that tell the series apart."""
    assert findings.fit.validation
    columns = [column for column in findings.table.features if column.name in findings.fit.validation.held_out.series]
    moments = findings.table.structure.moments
    assert moments is not None

    def cells(keys: list[Column]) -> int:
        return len(np.unique(row_keys([moments, *(key.values for key in keys)])))

    for column in list(columns):  # an offer may sharpen the naive forecast, but it tells no series apart
        others = [other for other in columns if other is not column]
        columns = others if cells(others) == cells(columns) else columns
    totals = Counter[tuple[Any, ...]]()
    for *values, amount in zip(*(column.cells() for column in columns), np.nan_to_num(findings.fit.y), strict=True):
        totals[tuple(values)] += abs(amount)
    return dict(zip((column.name for column in columns), totals.most_common(1)[0][0], strict=True))


def _within(series: dict[str, Any], table: Table, times: Floats) -> Floats:
    """Return the times, with NaN for the rows of other series."""
    for column in table.features:
        if column.name in series:
            times = np.where([cell == series[column.name] for cell in column.cells()], times, np.nan)
    return times


def _points(times: Floats, values: Floats) -> Floats:
    return np.column_stack([times, values])[~np.isnan(times + values)]


def _by_moment(times: Floats, values: Floats) -> Floats:
    """Return each moment, beside the mean of its first values.

    Any two more are the ends of ranges, and a moment's range then holds those of all its rows.
    """
    known = ~np.isnan(times) & ~np.isnan(values).any(axis=1)
    moments, index, counts = np.unique(times[known], return_inverse=True, return_counts=True)
    first, *ends = values[known].T
    columns = [np.bincount(index, first, len(moments)) / counts]
    for extreme, start, column in zip((np.minimum, np.maximum), (np.inf, -np.inf), ends, strict=False):
        columns.append(np.full(len(moments), start))
        extreme.at(columns[-1], index, column)
    return np.column_stack([moments, *columns])

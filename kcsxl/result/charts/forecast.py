"""A number over time: what happened, and what was forecast for rows that the model had not seen."""

from collections import Counter
from typing import Any

import numpy as np

from kcsxl.columns import Column, Floats
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.reading.roles.copies import row_keys
from kcsxl.reading.table import Table
from kcsxl.result.findings import Findings

_MOST_MOMENTS = 1500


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
    actual, later = (points[:: len(points) // _MOST_MOMENTS + 1] for points in (actual, later))

    moments = np.concatenate([actual[:, 0], later[:, 0], forecast[:, 0]])
    x = Axis.of_dates(time.name, moments, shift) if time.kind == "date" else Axis.around(time.name, moments)
    y = Axis.around(model.target, np.concatenate([actual[:, 1], later[:, 1], forecast[:, 1:].ravel()]))
    title = _("Actual and forecast over time")
    if series:
        title = _("Actual and forecast for {values!q}", values=list(series.values()))
    plot = Plot(workings, title, x, y, 6.0 if len(model.encoding.names) > 2 else 9.0, day_shift=shift)
    size = 4 if len(moments) < 300 else 2
    plot.dots(_("Actual, mean") if as_means else _("Actual"), actual[:, 0], actual[:, 1], look.GREY, size)
    plot.dots(_("Actual, test rows"), later[:, 0], later[:, 1], look.ORANGE, size + 1)
    plot.line(_("Forecast, unseen rows"), forecast[:, 0], forecast[:, 1], look.BLUE, 1.25)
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
    """Return each moment, beside the mean of its values."""
    known = ~np.isnan(times) & ~np.isnan(values).any(axis=1)
    moments, index, counts = np.unique(times[known], return_inverse=True, return_counts=True)
    means = [np.bincount(index, column, len(moments)) / counts for column in values[known].T]
    return np.column_stack([moments, *means])[:: len(moments) // _MOST_MOMENTS + 1]

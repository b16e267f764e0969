"""A quantity over time: what happened, and what was forecast for rows that the model had not seen."""

from typing import Any

import numpy as np

from kcsxl.columns import Floats
from kcsxl.messages import _
from kcsxl.report import look
from kcsxl.report.charts.native import Axis, Plot
from kcsxl.report.study import Study
from kcsxl.report.workings import Workings

_MOST_MOMENTS = 1500


def over_time(workings: Workings, study: Study, shift: int) -> Any:
    """Rows of one moment are shown by their mean."""
    fit, time, test = study.fit, study.table.structure.time, study.test_table
    assert time and fit.intervals
    shift = shift if time.kind == "date" else 0
    f = np.where(fit.trained_on, study.held_out[:, 0], np.where(study.answers.answered, study.answers.f[:, 0], np.nan))
    times, rows = time.values - shift, np.column_stack([f, *fit.intervals.ends(f, study.stored)])
    actual, later = _by_moment(times, fit.y[:, None]), np.empty((0, 2))
    if test and test.target and time.name in fit.encoding.names:
        dates = test.features[fit.encoding.names.index(time.name)].values
        answers = fit.answer(test.features)
        later = _by_moment(dates - shift, test.target.values[:, None])
        times = np.append(times, dates - shift)
        rows = np.vstack(
            [rows, np.column_stack([answers.f[:, 0], *fit.intervals.ends(answers.f[:, 0], answers.stored)])]
        )
    forecast = _by_moment(times, rows)

    moments = np.concatenate([actual[:, 0], later[:, 0], forecast[:, 0]])
    x = Axis.of_dates(time.name, moments, shift) if time.kind == "date" else Axis.around(time.name, moments)
    y = Axis.around(fit.target, np.concatenate([actual[:, 1], later[:, 1], forecast[:, 1:].ravel()]))
    plot = Plot(
        workings, _("Actual and forecast over time"), x, y, 6.0 if len(fit.encoding.names) > 2 else 9.0, day_shift=shift
    )
    size = 4 if len(moments) < 300 else 2
    plot.dots(_("Actual"), actual[:, 0], actual[:, 1], look.GREY, size)
    plot.dots(_("Actual, test rows"), later[:, 0], later[:, 1], look.ORANGE, size + 1)
    plot.line(_("Forecast, unseen rows"), forecast[:, 0], forecast[:, 1], look.BLUE, 1.25)
    plot.line(_("90% range"), forecast[:, 0], forecast[:, 2], look.paler(look.BLUE), 0.75)
    plot.line("", forecast[:, 0], forecast[:, 3], look.paler(look.BLUE), 0.75)
    return plot.chart


def _by_moment(times: Floats, values: Floats) -> Floats:
    """Each moment, beside the mean of its values."""
    known = ~np.isnan(times) & ~np.isnan(values).any(axis=1)
    moments, index, counts = np.unique(times[known], return_inverse=True, return_counts=True)
    means = [np.bincount(index, column, len(moments)) / counts for column in values[known].T]
    return np.column_stack([moments, *means])[:: len(moments) // _MOST_MOMENTS + 1]

"""SVM Forecast: a grid of series by period, with totals, each series' own error, and the ranges."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from kcsxl.columns import Floats, label_text
from kcsxl.formula.address import Area
from kcsxl.formula.expression import Expression
from kcsxl.formula.functions import COUNT, IF, SUM
from kcsxl.layout import look
from kcsxl.layout.charts import Axis, Plot
from kcsxl.layout.number_styles import estimate_style, widest_text
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.number_format import NumberFormat
from kcsxl.planning.forecast import Forecast
from kcsxl.planning.periods import captions
from kcsxl.terms import NO_DATA
from kcsxl.xlsx.page import Page

_PAST_SHOWN = 104


def write_forecast(page: Page, forecast: Forecast, workings: Workings, formats: Mapping[str, NumberFormat]) -> None:
    """Write the sheet. `formats` has the number format of each target."""
    lines, periods = forecast.lines, list(map(label_text, captions(forecast.periods)))
    about = _("The typical error is the RMSE of each series, tested on past periods.")
    look.open_page(page, _("Forecast from {first} to {last}", first=periods[0], last=periods[-1]), about)
    names, last = [forecast.name_of(line) or line.target for line in lines], len(periods) + 1
    own_formats = [formats[line.target] for line in lines]
    runs, grand_total = _styled_runs(forecast, own_formats), np.nansum([line.predictions for line in lines])
    page.width(1, look.fitting_width(names, 18))
    widest = [f"{periods[-1]}  ", *(widest_text(grand_total, style) for _run, style in runs)]  # a header is bold
    for column in range(2, last + 3):
        page.width(column, look.fitting_width(widest, 12))

    def grid(top: int, title: str, rows: list[Floats], gap: str | None, further: list[str]) -> Area:
        page.across(top, 1, [title, *periods, *further], look.HEADER)
        page.down(top + 1, 1, names, replace(look.TEXT, bold=True))
        for run, style in runs:
            for column, values in enumerate(np.transpose(rows[run.start : run.stop]).tolist(), 2):
                page.down(top + 1 + run.start, column, [gap if value != value else value for value in values], style)
        return page.area(top + 1, 2, len(rows), len(periods))

    values = grid(5, _("Forecast"), [line.predictions for line in lines], NO_DATA, [_("Total"), _("Typical error")])
    page.book.name("svm_forecast_values", values)
    for run, style in runs:
        total, top = replace(style, bold=True, fill=look.SHADE), values.top + run.start
        page.fill_down(top, last + 1, len(run), _sum_if_whole(values.part(run).each_row, len(periods)), total)
        page.down(top, last + 2, np.array([lines[at].error for at in run]), replace(style, colour=look.GREY))
    row = values.bottom + 1
    if len(lines) > 1 and forecast.can_be_added_up:
        columns = replace(values, right=last + 1)
        sums = [_sum_if_whole(columns.column(index), len(lines)) for index in range(columns.width)]
        page.across(row, 1, [_("Total"), *sums], total)
        row += 1

    chart = _chart(workings, forecast, own_formats[0])
    look.place(page, chart, row + 1, 1)
    row = look.row_below(page, row + 1, chart.height) + 1
    for key, title in (("low", _("90% range, from")), ("high", _("90% range, to"))):
        ends = grid(row, title, [getattr(line, key) for line in lines], None, [])
        page.book.name(f"svm_forecast_{key}", ends)
        row = ends.bottom + 2
    page.sheet.freeze_panes = "B1"
    page.sheet.page_setup.fitToHeight = int(row < 70)
    page.sheet.print_area = page.area(1, 1, row - 2, max(last + 2, 9)).plain


def _styled_runs(forecast: Forecast, formats: list[NumberFormat]) -> list[tuple[range, look.Style]]:
    """Return each run of lines that have one number format, with its style."""
    runs = []
    for number_format, places in groupby(range(len(formats)), formats.__getitem__):
        own = list(places)
        style = estimate_style(number_format, [forecast.lines[at].predictions for at in own])
        runs.append((range(own[0], own[-1] + 1), style))
    return runs


def _sum_if_whole(cells: Expression, count: int) -> Expression:
    return IF(COUNT(cells).equals(count), SUM(cells), "")


def _chart(workings: Workings, forecast: Forecast, number_format: NumberFormat) -> Any:
    """Return the chart of all the series together or, if they are not alike, of the first."""
    lines = forecast.lines if forecast.can_be_added_up else forecast.lines[:1]
    time, later = forecast.periods.time, forecast.periods.moments
    assert time and later is not None
    shift, past = workings.page.book.day_shift if time.kind == "date" else 0, np.vstack([line.past for line in lines])
    moments, period = np.unique(past[:, 0] - shift, return_inverse=True)
    moments, actual = moments[-_PAST_SHOWN:], np.bincount(period, past[:, 1])[-_PAST_SHOWN:]
    later, predicted = later - shift, np.sum([line.predictions for line in lines], axis=0)
    ends = [lines[0].low, lines[0].high] if len(lines) == 1 else []

    span = np.append(moments, later)
    x = Axis.of_dates(time.name, span, shift) if time.kind == "date" else Axis.around(time.name, span)
    y = Axis.around("", np.concatenate([actual, predicted, *ends]), number_format)
    title = _("Total") if len(lines) > 1 else forecast.name_of(lines[0]) or lines[0].target
    plot = Plot(workings, title, x, y, 5.0, day_shift=shift)
    plot.line(_("Actual"), moments, actual, look.GREY)
    if len(later) > 1:
        plot.line(_("Forecast"), later, predicted, look.BLUE, 2)
    else:
        plot.dots(_("Forecast"), later, predicted, look.BLUE)
    for name, values in zip((_("90% range"), ""), ends, strict=False):
        plot.line(name, later, values, look.paler(look.BLUE), 0.75)
    return plot.chart

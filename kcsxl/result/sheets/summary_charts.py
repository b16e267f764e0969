"""The charts of SVM Summary, at the sizes that fill its page."""

from typing import Any

import numpy as np
from openpyxl.drawing.colors import ColorChoice

from kcsxl.layout import look
from kcsxl.layout.charts import bars, printable
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.result import key_figures, words
from kcsxl.result.findings import Findings
from kcsxl.result.sheets.forecast_grid import write_forecast
from kcsxl.result.sheets.summary_parts import GAP, HIGHEST_CHART, WIDTH, place_charts
from kcsxl.result.task_views import view_of
from kcsxl.xlsx.page import Book, Page

_MAIN_SHARE, _MOST_BARS, _MOST_TARGETS = 0.62, 10, 3
_TALLER_MAP = 1.5
"""The centimetres that are added for a chart that cannot be stretched. The page is printed a little smaller."""


def main_chart(workings: Workings, findings: Findings) -> Any:
    """Return the chart of the forecast if one was asked for, and otherwise that of the model."""
    if findings.forecast:
        spare = Book().page("Forecast")
        write_forecast(spare, findings.forecast, workings, findings.target_formats)
        return spare.sheet._charts[0]
    return view_of(findings.head).main_chart(workings, findings)


def draw_one_target(page: Page, row: int, height: float, workings: Workings, findings: Findings) -> None:
    """Draw one or two charts in a row that is to be so many centimetres high."""
    main, side = main_chart(workings, findings), _side_chart(workings, findings)
    main_width = WIDTH * _MAIN_SHARE if side else WIDTH
    is_to_scale = view_of(findings.head).draws_the_model(findings) and not findings.forecast
    height = min(height + _TALLER_MAP, HIGHEST_CHART) if is_to_scale else height
    charts = [_resize(main, main_width, height, is_to_scale)]
    charts += [_resize(side, WIDTH - main_width - GAP, height)] if side else []
    place_charts(page, row, charts, is_to_scale)


def draw_several_targets(page: Page, row: int, height: float, workings: Workings, findings: Findings) -> None:
    """Draw the forecast if there is one, and otherwise a chart for each of the first targets."""
    if findings.forecast:
        charts = [main_chart(workings, findings)]
    else:
        charts = [view_of(each.head).small_chart(workings, each) for each in findings.each[:_MOST_TARGETS]]
    place_charts(page, row, [_resize(chart, (WIDTH + GAP) / len(charts) - GAP, height) for chart in charts])


def _side_chart(workings: Workings, findings: Findings) -> Any | None:
    validation = findings.fit.validation
    if not findings.table.target and not key_figures.leads_with_solution(findings):
        return _columns_behind_outliers(workings, findings)
    has_few_lambdas = findings.fit.support_count <= _MOST_BARS or view_of(findings.head).draws_the_model(findings)
    if not validation or (key_figures.leads_with_solution(findings) and has_few_lambdas):
        return _lambdas(workings, findings)
    if not words.leading_columns(findings.fit):
        return None
    return view_of(findings.head).importance_chart(workings, findings, _MOST_BARS)


def _lambdas(workings: Workings, findings: Findings) -> Any | None:
    lambdas, rows = findings.fit.lambdas, findings.table.rows
    largest = np.argsort(-np.abs(lambdas), kind="stable")[: min(findings.fit.support_count, _MOST_BARS)]
    if not largest.size:
        return None
    name = view_of(findings.head).lambda_header
    labels = [_("Row {row}: {value}", row=rows[at], value=words.precise(lambdas[at]).text) for at in largest]
    title = _("The largest {name}", name=name) if len(largest) < findings.fit.support_count else ""
    title = title or _("{name} of each support vector", name=name)
    return _labelled_bars(workings, title, labels, np.abs(lambdas[largest]), look.BLUE)


def _columns_behind_outliers(workings: Workings, findings: Findings) -> Any | None:
    outliers = np.flatnonzero(findings.answers.classes == 0)
    columns = [reason.column for row in outliers for reason in findings.reasons[row][:1]]
    if not columns or len(findings.model.encoding.names) < 2:
        return None
    names, counts = np.unique(columns, return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_BARS]
    labels = [words.of_target(printable(str(names[at]), 24), counts[at]) for at in order]
    return _labelled_bars(workings, _("Outliers by their main reason"), labels, counts[order], look.ORANGE)


def _labelled_bars(workings: Workings, title: str, labels: list[str], lengths: np.ndarray, colour: str) -> Any:
    """Return bars whose labels hold their values, and which therefore need no scale."""
    chart = bars(workings, title, ("", ""), labels, [(title, lengths, colour)], sideways=True)
    chart.y_axis.delete, chart.y_axis.scaling.min, chart.y_axis.scaling.max = True, 0, 1.05 * float(lengths.max())
    return chart


def _resize(chart: Any, width: float, height: float, is_to_scale: bool = False) -> Any:
    """Give a chart another size in centimetres. The margins keep the room that their words need.

    A plot that `is_to_scale` keeps its shape, so that its rings stay round, and stands in the middle.
    """
    if plot := chart.layout and chart.layout.manualLayout:
        left, top, across, down = (
            plot.x * chart.width,
            plot.y * chart.height,
            plot.w * chart.width,
            plot.h * chart.height,
        )
        right = min(chart.width - left - across, _legend_width(chart))
        wider, higher = (width - left - right) / across, 1 + (height - chart.height) / down
        if is_to_scale:
            scale = min(wider, higher)
            left, top = left + across * (wider - scale) / 2, top + down * (higher - scale) / 2
            wider = higher = scale
        plot.x, plot.y, plot.w, plot.h = left / width, top / height, across * wider / width, down * higher / height
        for line in (series.spPr.ln for series in chart.series):
            if isinstance(line.solidFill, ColorChoice) and type(line.solidFill) is not ColorChoice:
                line.w = round(line.w * higher)  # the translucent lines of a shade must still just touch
    chart.width, chart.height = width, height
    return chart


def _legend_width(chart: Any) -> float:
    """Return the centimetres that a scatter chart needs at its right."""
    longest = max((look.text_width(series.tx.v) for series in chart.series), default=0)
    return 2.2 + 0.17 * longest if chart.legend else 0.8

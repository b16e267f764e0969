"""The forecast of each series for the coming periods."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcsxl.columns import Floats, label_text
from kcsxl.errors import InputError
from kcsxl.planning.future import Future, future_of
from kcsxl.planning.periods import captions
from kcsxl.reading.roles.schema import RowStructure
from kcsxl.reading.several_targets import are_totals
from kcsxl.reading.table import Table
from kcsxl.training.fit import Fit


class SeriesForecast(NamedTuple):
    target: str
    series: str | None
    predictions: Floats
    """One for each period. It is NaN where no data is nearby, and so are the ends of its range."""
    low: Floats
    high: Floats
    error: float
    """The RMSE of this series' held-out rows, or NaN if it has none."""
    past: Floats
    """A row for each earlier period, with its moment and its value."""


@dataclass(frozen=True, eq=False)
class Forecast:
    periods: RowStructure
    lines: list[SeriesForecast]

    @property
    def can_be_added_up(self) -> bool:
        """Whether the lines are alike: the series of one target, or a column for each product, and no total."""
        if (
            are_totals(np.array([[line.past[:, 1].sum()] for line in self.lines])).any()
            and self.lines[0].series is None
        ):
            return False
        return len({line.target for line in self.lines}) in (1, len(self.lines))

    def name_of(self, line: SeriesForecast) -> str | None:
        """Return what tells a line from the others. A single series of a single target needs no name."""
        has_several_targets = len({other.target for other in self.lines}) > 1
        return " / ".join(filter(None, [line.target if has_several_targets else None, line.series])) or None


def forecast(fitted: list[tuple[Fit, Table]]) -> Forecast:
    """Return the forecast for each target's fit and table."""
    futures = [future_of(table) for _fit, table in fitted]
    starts = {
        fit.model.target: captions(future.periods)[0] for (fit, _table), future in zip(fitted, futures, strict=True)
    }
    if len(set(starts.values())) > 1:
        raise InputError(
            "The targets end in different periods, so their forecasts would start at {starts:4}.",
            "Fill in the missing values, or forecast one target at a time.",
            starts=list({start: f"{label_text(start)} ({name})" for name, start in starts.items()}.values()),
        )
    lines = [line for (fit, table), future in zip(fitted, futures, strict=True) for line in _lines(fit, table, future)]
    return Forecast(futures[0].periods, lines)


def _lines(fit: Fit, table: Table, future: Future) -> Iterator[SeriesForecast]:
    model, moments = fit.model, table.structure.moments
    assert moments is not None
    answers = model.answer(model.own_columns(future.columns))
    ranges = model.head.ranges(answers) if model.head.intervals else np.full((len(answers.f), 2), np.nan)
    figures = np.where(answers.answered[:, None], np.hstack([answers.f, ranges]), np.nan)
    errors = np.full(len(fit.data) + 1, np.nan)  # the last is for the rows that were not trained on
    if fit.validation:
        errors[fit.validation.rows] = fit.validation.held_out.scores[:, 0] - fit.validation.held_out.y
    for index, (name, own) in enumerate(zip(future.series, np.split(figures, len(future.series)), strict=True)):
        rows = (future.series_of_rows == index) & fit.trained_on
        tested = errors[fit.merged[rows]]
        error = float(np.sqrt(np.nanmean(tested**2))) if not np.isnan(tested).all() else np.nan
        yield SeriesForecast(
            model.target, name, own[:, 0], own[:, 1], own[:, 2], error, np.c_[moments[rows], fit.y[rows]]
        )

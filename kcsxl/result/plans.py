"""The best settings and the forecast, in words for the Summary and the terminal, and as JSON."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from kcsxl.columns import label_text
from kcsxl.messages import Message, _, paragraph
from kcsxl.number_format import NumberFormat
from kcsxl.planning.forecast import Forecast
from kcsxl.planning.periods import captions
from kcsxl.planning.recipes import BestSettings, Recipe
from kcsxl.reading.cells.kinds import apparent_number
from kcsxl.result.findings import Findings
from kcsxl.result.words import amount, number, prediction_text


def lines(findings: Findings) -> Iterator[str]:
    """Yield the outcome of each plan that was asked for."""
    if best := findings.best:
        top = best.recipes[0]
        columns = (factor.column for factor in best.space.factors)
        varied = [column.name for column in columns if column.kind != "date" and not column.holds_words]
        inputs = _with_dates_as_text(best, top)
        formats = {factor.column.name: factor.column.number_format for factor in best.space.factors}
        settings = [f"{name} = {setting_text(inputs[name], formats[name])}" for name in varied]
        by_target = {each.model.target: each for each in findings.each}
        outcomes = [
            f"{name} = {prediction_text(by_target[name], value) if name in top.ranges else _shown(value)}"
            for name, value in top.predictions.items()
        ]
        if varied:
            yield _("Best settings: {settings:12}.", settings=settings)
        chance = [_("Chance of meeting every limit: {chance}.", chance=_percent(top.chance))] * has_limits(findings)
        yield paragraph([_("Predicted there: {outcomes:8}.", outcomes=outcomes), *chance])
    if forecast := findings.forecast:
        first, *_others, last = map(label_text, captions(forecast.periods) * 2)
        total = float(np.sum([line.predictions for line in forecast.lines]))
        if not findings.others and not np.isnan(total):
            shown = amount(findings, total).text
            yield _("The forecast from {first} to {last} adds up to {total}.", first=first, last=last, total=shown)
        else:
            yield _("The forecast runs from {first} to {last}.", first=first, last=last)


def setting_text(value: Any, number_format: NumberFormat) -> str:
    """Return a factor's setting as the user's table would show it, with no digit lost."""
    has_unit = isinstance(value, int | float) and number_format.has_unit
    return number_format.for_exactly([value]).text(value) if has_unit else label_text(value)


def remarks_on_recipes(findings: Findings) -> Iterator[Message]:
    assert findings.best
    yield Message("The best comes first. The chance is for one run, and includes the model's uncertainty.")
    space = findings.best.space
    for parts, total in space.sums:
        names = [space.factors[place].column.name for place in parts]
        yield Message("{names!q:12} add up to {total:g}, as in your runs.", names=names, total=total)
    if idle := [factor.column.name for factor in space.factors if factor.is_idle and not factor.is_fixed]:
        yield Message("The runs show no effect of {names!q:6}.", names=idle)
    yield from cautions(findings)


def as_json(findings: Findings) -> dict[str, Any]:
    report: dict[str, Any] = {}
    if best := findings.best:
        for key, recipes in (("best", best.recipes), ("next_runs", best.experiments)):
            report[key] = [recipe._asdict() | {"inputs": _with_dates_as_text(best, recipe)} for recipe in recipes]
    if findings.forecast:
        report["forecast"] = list(_forecast_rows(findings.forecast))
    return report


def cautions(findings: Findings) -> Iterator[Message]:
    """Yield what to be careful of in the best settings, if those were asked for."""
    if not findings.best:
        return
    aimed_at = [goal.column for goal in findings.best.goals]
    poor = [each.model.target for each in findings.each if each.held_out and each.held_out.no_better]
    if poor := [name for name in poor if name in aimed_at]:
        yield Message("The runs do not predict {names!q}, so these settings may do nothing for it.", names=poor)
    if not findings.best.is_supported:
        yield Message("Your limits allow only settings that are unlike any of your runs.")
    for goal in findings.best.goals:
        ends, wanted = findings.best.recipes[0].ranges.get(goal.column), apparent_number(goal.aim or "")
        if ends and wanted is not None and not ends[0] <= wanted <= ends[1]:
            yield Message("Even the best settings do not bring {name!q} to {aim}.", name=goal.column, aim=goal.aim)
    if max(recipe.chance for recipe in findings.best.recipes) < 0.5:
        yield Message("No setting is likely to meet all the limits.")


def has_limits(findings: Findings) -> bool:
    assert findings.best
    heads = {each.model.target: each.head for each in findings.each}
    return any(goal.is_limited or heads[goal.column].classes for goal in findings.best.goals if goal.column in heads)


def _with_dates_as_text(best: BestSettings, recipe: Recipe) -> dict[str, Any]:
    dates = (factor.column for factor in best.space.factors if factor.column.kind == "date")
    return recipe.inputs | {
        column.name: replace(column, values=np.array([recipe.inputs[column.name]])).cells_with_dates_as_text()[0]
        for column in dates
    }


def _forecast_rows(forecast: Forecast) -> Iterator[dict[str, Any]]:
    for line in forecast.lines:
        for time, *figures in zip(captions(forecast.periods), line.predictions, line.low, line.high, strict=True):
            prediction, low, high, error = (None if np.isnan(x) else float(x) for x in (*figures, line.error))
            named = {"time": time, "series": forecast.name_of(line), "target": line.target}
            yield named | {"prediction": prediction, "low": low, "high": high, "rmse": error}


def _percent(chance: float) -> str:
    return _("over 99%") if chance > 0.995 else f"{chance:.0%}"


def _shown(value: Any) -> str:
    return number(value) if isinstance(value, float) else label_text(value)

"""Invented tables for the everyday jobs. Each function returns the rows of each sheet, with the header first."""

import datetime
from collections.abc import Callable
from typing import Any

import numpy as np

from kcsxl.messages import _

Sheets = dict[str, list[list[Any]]]


def homes() -> Sheets:
    """Return flats that sell by their area, for less if old or far from a station. The floor plays no part."""
    random = np.random.default_rng(0)
    districts = _("Centre,Riverside,Hills").split(",")
    rows: list[list[Any]] = [_("Listing,District,Area (m2),Age,Minutes to station,Floor,Price").split(",")]
    for number in range(1, 301):
        district, area, age, minutes, floor = random.integers([0, 28, 0, 1, 1], [3, 111, 46, 21, 13]).tolist()
        price = (5200, 4300, 3600)[district] * area * (0.62 + 0.38 * np.exp(-age / 15)) * (1 - 0.012 * minutes)
        rounded = int(round(price * random.lognormal(0, 0.06), -3))
        rows.append([f"H-{number:03}", districts[district], area, age, minutes, floor, rounded])
    return {_("Homes"): rows}


def inspection() -> Sheets:
    """Return parts that fail when too hot or too cold, and more often on line C. Humidity plays no part."""
    random = np.random.default_rng(0)
    header: list[Any] = _("Part No,Date,Lot,Line,Temperature,Pressure,Humidity,Result").split(",")
    log, may = [header], [header[:-1]]
    for number in range(1260):
        day, line = datetime.date(2026, 1, 1) + datetime.timedelta(number // 10), "ABC"[random.integers(3)]
        heat, pressure, humidity = random.normal([220, 5, 50], [6, 0.4, 8]).round(1).tolist()
        odds = (heat - 220) ** 2 / 18 + 3 * (line == "C") + 3 * (5 - pressure) - 10
        row = [f"P-{number + 1:04}", day, f"L-{number // 10 + 1:03}", line, heat, pressure, humidity]
        if day.month == 5:
            may.append(row)
        else:
            log.append([*row, "NG" if random.logistic() < odds else "OK"])
    return dict(zip(_("Log,May").split(","), (log, may), strict=True))


def experiments() -> Sheets:
    """Return runs of an adhesive, whose resin, filler and binder add up to 100. Strength costs money."""
    random = np.random.default_rng(0)
    rows: list[list[Any]] = [_("Run,Temperature,Minutes,Catalyst,Resin,Filler,Binder,Strength,Yield,Cost").split(",")]
    for number in range(1, 101):
        heat, minutes, resin, filler = random.integers([150, 20, 40, 10], [211, 61, 71, 31]).tolist()
        catalyst = "AB"[random.integers(2)]
        strength = 44 - ((heat - 188) / 10) ** 2 + 0.22 * resin - ((filler - 16) / 6) ** 2 + 2 * (catalyst == "B")
        share = 93 - ((minutes - 44) / 8) ** 2 - ((heat - 172) / 14) ** 2
        cost = 400 + 6 * resin + 2 * minutes + heat + 25 * (catalyst == "B")
        responses = random.normal([strength, share, cost], [0.7, 0.6, 6]).round(1).tolist()
        rows.append([f"R-{number:03}", heat, minutes, catalyst, resin, filler, 100 - resin - filler, *responses])
    return {_("Runs"): rows}


def sales() -> Sheets:
    """Return four years of three shops, which grow at different rates and sell most in summer."""
    random = np.random.default_rng(0)
    shops = list(zip(_("North,South,West").split(","), (900, 600, 350), (0.004, 0.012, 0.008), strict=True))
    rows: list[list[Any]] = [_("Month,Shop,Sales").split(",")]
    for number in range(48):
        month, season = datetime.date(2023 + number // 12, number % 12 + 1, 1), 1 - 0.2 * np.cos(number * np.pi / 6)
        for shop, size, growth in shops:
            rows.append([month, shop, round(size * (1 + growth * number) * season * random.normal(1, 0.03))])
    return {_("Shops"): rows}


INVENTED: dict[str, Callable[[], Sheets]] = {table.__name__: table for table in (homes, inspection, experiments, sales)}

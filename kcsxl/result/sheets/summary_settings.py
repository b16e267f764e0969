"""The Settings on the Summary. Every option keeps its row, and those that do not apply to this fit are hidden."""

import math
from dataclasses import replace
from typing import Any

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _
from kcsxl.options import AUTO, KERNEL_SETTINGS, NONE, OPTIONS, SWITCH
from kcsxl.result.findings import Findings
from kcsxl.result.record import Record
from kcsxl.result.task_views import view_of
from kcsxl.xlsx.page import ROW_HEIGHT, Page

WIDTHS = (24, 22, 26)
_FOR_TEXT_FILES = ("decimal", "dates", "encoding")


def write_settings(page: Page, top: int, findings: Findings, record: Record, workings: Workings) -> Area:
    look.heading(page, top, _("Settings"), len(WIDTHS))
    advice = _("Change a yellow cell, save, and drop this workbook on Fit or run kcsxl fit on it.")
    look.paragraph(page, top + 1, advice, range(1, 4), 90, look.NOTE)
    page.across(top + 2, 1, [_("Option"), _("Setting"), _("Used")], replace(look.HEADER, align="left"))
    for row, (name, setting, used) in enumerate(record.option_rows(), top + 3):
        page.put(row, 1, name, look.TEXT)
        cell = page.put(row, 2, setting, replace(look.INPUT, align="left", wrap=True))
        page.put(row, 3, used, replace(look.TEXT, wrap=True))
        page.put(row, 5, str(OPTIONS[name].help), look.NOTE)
        lines = max(look.text_width(setting) / WIDTHS[1], look.text_width(used) / WIDTHS[2])
        shown = name in record.asked.given() or _applies(name, findings)
        page.heights[row] = ROW_HEIGHT * min(math.ceil(lines), 3) if shown else 0
        if shown and (choices := _choices(name, findings)):
            look.add_drop_down(page, cell, workings.column(name, list(map(OPTIONS[name].values.as_term, choices))))
    return Area(top + 3, 1, row, 3, page.title)


def _applies(name: str, findings: Findings) -> bool:
    fit, head, kernel = findings.fit, findings.head, findings.model.kernel.base
    conditions = {
        "positive": head.positive is not None,
        "textbook": view_of(head).has_solver_sheet,
        "distance": kernel.takes_cityblock,
        "linear_term": kernel.radial is not None,
        "radius": "radius" in kernel.settings and not kernel.cityblock,
        "tune_by": kernel.name == "kcs",
        "time_as": bool(fit.data.time),
        "horizon": bool(fit.data.time),
        "vary": findings.best is not None,
        "folds": findings.table.target is not None,
        "tol": fit.solves_the_dual,
        **dict.fromkeys(("focus", "catch", "cutoff"), head.has_probabilities),
        **dict.fromkeys(_FOR_TEXT_FILES, False),
    }
    suits_the_kernel = name not in KERNEL_SETTINGS or name in kernel.settings
    return head.task in OPTIONS[name].tasks and conditions.get(name, suits_the_kernel)


def _choices(name: str, findings: Findings) -> list[Any]:
    values = OPTIONS[name].values
    if values is SWITCH:
        return ["yes", "no"]
    if values.placeholder == "COL":
        return [AUTO, *([NONE] if name in ("group", "time") else []), *findings.table.region.names]
    if values.placeholder == "LABEL":
        return [AUTO, *map(label_text, findings.head.classes)]
    return list(dict.fromkeys([AUTO, *values.choices])) if values.choices else []

"""The Settings on the Summary. Every option keeps its row, and those that do not apply to this fit are hidden."""

import math
from dataclasses import replace
from typing import Any

from kcsxl.columns import label_text
from kcsxl.formula.address import Area
from kcsxl.layout import look
from kcsxl.layout.workings import Workings
from kcsxl.messages import _, paragraph
from kcsxl.options import AUTO, KERNEL_SETTINGS, NONE, OPTIONS, SWITCH
from kcsxl.result.findings import Findings
from kcsxl.result.record import Record
from kcsxl.result.sheets.summary_parts import COLUMN_WIDTH, COLUMNS, band, height_of
from kcsxl.xlsx.page import ROW_HEIGHT, Page

_HELP = replace(look.ASIDE, size=9, wrap=True, rule=look.LINE)
_USUAL = {
    *("task", "kernel", *KERNEL_SETTINGS, "C", "epsilon", "nu", "positive", "class_weight", "target_scale", "folds"),
    *("target", "features", "ignore", "group", "time", "time_as", "test_sheet"),
    *("focus", "catch", "cutoff", "score_sheet", "aim", "vary", "horizon"),
}
"""The settings that are shown wherever they apply. The others are shown only if the user has set them."""


def write_settings(page: Page, top: int, findings: Findings, record: Record, workings: Workings) -> Area:
    look.heading(page, top, _("Settings"), len(COLUMNS))
    advice = _("Change a yellow cell, save, and drop this workbook on Fit or run kcsxl fit on it.")
    band(
        page,
        top + 1,
        paragraph([advice, _("Rarer settings are in hidden rows.")]),
        replace(look.PROSE, colour=look.GREY),
    )
    page.across(top + 2, 1, [_("Option"), _("Setting"), _("Used")], replace(look.HEADER, align="left"))
    for row, (name, setting, used) in enumerate(record.option_rows(), top + 3):
        page.put(row, 1, name, look.TEXT)
        cell = page.put(row, 2, setting, replace(look.INPUT, align="left", wrap=True))
        page.put(row, 3, used, replace(look.TEXT, wrap=True))
        page.put(row, 4, str(OPTIONS[name].help), _HELP)
        lines = max(look.text_width(setting), look.text_width(used)) / COLUMN_WIDTH
        shown = name in record.asked.given() or (name in _USUAL and _applies(name, findings))
        height = max(ROW_HEIGHT * min(math.ceil(lines), 3), height_of(str(OPTIONS[name].help), _HELP))
        page.heights[row] = height if shown else 0
        if shown and (choices := _choices(name, findings)):
            look.add_drop_down(page, cell, workings.column(name, list(map(OPTIONS[name].values.as_term, choices))))
    return Area(top + 3, 1, row, 3, page.title)


def _applies(name: str, findings: Findings) -> bool:
    fit, head, kernel = findings.fit, findings.head, findings.model.kernel.base
    conditions = {
        "positive": head.positive is not None,
        "radius": "radius" in kernel.settings and not kernel.cityblock and not fit.is_learned,
        "epsilon": fit.parameters.form.loss != "squared",
        "time_as": bool(fit.data.time),
        "horizon": bool(fit.data.time),
        "aim": not head.classes or findings.best is not None,
        "vary": findings.best is not None,
        **dict.fromkeys(("target", "folds"), findings.table.target is not None),
        **dict.fromkeys(("group", "time"), fit.validation is not None),
        **dict.fromkeys(("focus", "catch", "cutoff"), head.has_probabilities),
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

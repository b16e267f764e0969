"""The table of options on the Summary: Setting is what was asked for, and Used is what came of it."""

import math
from collections.abc import Sequence
from typing import Any

from kcsxl.cells.kinds import is_blank
from kcsxl.columns import label_key, label_text
from kcsxl.kernels import RadialKernel
from kcsxl.learning.fit import Fit
from kcsxl.options import Options, as_setting
from kcsxl.report.study import Study
from kcsxl.xlsx.address import Area

AUTO = "auto"
OPTIONS = (
    "task kernel beta gamma radius degree coef0 C epsilon nu scale class_weight positive textbook folds tol".split()  # noqa: SIM905
)
SELECTION = ("target", "features", "ignore", "weights", "sheet", "range", "decimal", "dates")


def used_options(fit: Fit) -> dict[str, Any]:
    used = fit.used.given() | fit.kernel.parameters | {"textbook": bool(fit.used.textbook)}
    if isinstance(fit.kernel, RadialKernel) and math.isfinite(fit.kernel.support):
        used["radius"] = fit.used.radius or fit.kernel.support
    used.pop("power", None)
    if fit.binary:
        used["positive"] = fit.classes[1]
    return used | {"folds": fit.validation.folds if fit.validation else 0}


def setting_rows(study: Study, data_sheet: str) -> list[tuple[str, Any, Any]]:
    fit, table = study.fit, study.table
    # "auto" as the kernel means to compare them all, so the default kernel is spelt out.
    given = study.selection.given() | {"kernel": fit.kernel.name, "textbook": False} | fit.given.given()
    used = used_options(fit) | {
        "target": fit.target,
        "features": fit.encoding.names,
        "ignore": list(table.left_out),
        "weights": table.weights and table.weights.name,
        "sheet": data_sheet,
        "range": table.region.area.plain,
    }
    if study.selection.sheet:
        given["sheet"] = data_sheet
    if (cells := study.selection.range) and (Area.parse(cells) or data_sheet != table.region.grid.sheet):
        given["range"] = used["range"]
    return [
        (name, _cell(name, given.get(name), AUTO), _cell(name, used.get(name), "–")) for name in (*OPTIONS, *SELECTION)
    ]


def parse_settings(rows: Sequence[Sequence[Any]], column: int = 1) -> Options:
    """From the table's rows: column 1 is Setting and column 2 is Used."""
    values = {label_text(row[0]).strip(): row[column] for row in rows if not is_blank(row[0])}
    unset = {"", "–", AUTO}
    return Options.parse(
        {
            name: value
            for name, value in values.items()
            if label_key(value) not in unset or (name, label_key(value)) == ("kernel", AUTO)
        }
    )


def _cell(name: str, value: Any, absent: str) -> Any:
    if name == "textbook":
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    return absent if value is None or value == "" else as_setting(value)

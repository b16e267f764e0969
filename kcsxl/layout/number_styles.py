"""Cell styles that carry the user's own number formats."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from kcsxl.columns import Column
from kcsxl.layout import look
from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.xlsx.styles import Style


def value_style(column: Column, base: Style = look.CELL) -> Style:
    """Return the style for a column's own values. Numbers with no format and many decimals are shown rounded."""
    if column.kind != "number":
        return look.column_style(column.kind, base)
    is_short = np.allclose(column.values, column.values.round(4), 0, 1e-9, equal_nan=True)
    if column.number_format.decimals is None and not is_short:
        return estimate_style(column.number_format, column.values, base)
    return replace(base, number_format=column.number_format.code)


def estimate_style(number_format: NumberFormat, values: ArrayLike, base: Style = look.CELL) -> Style:
    """Return the style for predictions, ranges or errors in a column's unit, given some values to be expected."""
    known = np.extract(np.isfinite(numbers := np.asarray(values, float)), numbers)
    if number_format == GENERAL and not look.has_plain_size(np.abs(known).max(initial=0.0)):
        return look.figures(values, base)
    return replace(
        base, number_format=number_format.for_estimates([known.min(), known.max()] if len(known) else []).code
    )


def widest_text(values: ArrayLike, style: Style) -> str:
    """Return the longest text that such values have in a style. A column that is too narrow for it would show ####."""
    if style.number_format in (look.DATE_FORMAT, look.MOMENT_FORMAT):
        return style.number_format
    sizes, shown = np.abs(np.asarray(values, float)), NumberFormat.parse(style.number_format)
    return "" if shown == GENERAL else shown.text(-float(sizes[np.isfinite(sizes)].max(initial=0.0)))

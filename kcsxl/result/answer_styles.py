"""How a model's answers and errors are shown in cells."""

from dataclasses import replace

from numpy.typing import ArrayLike

from kcsxl.layout import look
from kcsxl.layout.number_styles import estimate_style
from kcsxl.model.frozen import FrozenModel
from kcsxl.xlsx.page import Book


def answer_style(model: FrozenModel, values: ArrayLike, book: Book, base: look.Style = look.CELL) -> look.Style:
    """Return the style for answers like these values, and for the ends of their ranges.

    A model counts its dates from 1900, so a workbook that counts from 1904 would show them four years late.
    """
    if model.predicts_dates and not book.day_shift:
        return replace(base, number_format=look.MOMENT_FORMAT)
    return error_style(model, values, base)


def error_style(model: FrozenModel, values: ArrayLike, base: look.Style = look.CELL) -> look.Style:
    """Return the style for the errors of answers like these values."""
    if model.predicts_dates:
        return replace(base, number_format="#,##0.0")
    return look.CENTRED if model.head.classes else estimate_style(model.encoding.target_format, values, base)

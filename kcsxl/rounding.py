"""Rounding for numbers that people are to read or type."""


def round_significant(value: float, digits: int = 2) -> float:
    """Return a number with so many significant digits."""
    return float(f"{value:.{digits}g}")

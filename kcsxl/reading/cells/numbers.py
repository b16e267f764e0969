"""Parsing numbers as people type them: 1,234.5 and 1.234,5, １２, 45%, ¥1,200, (30), ▲30."""

import math
import re
import unicodedata
from collections.abc import Iterable

from kcsxl.number_format import GENERAL, NumberFormat
from kcsxl.reading.vocabulary import pattern

_SIGNS = str.maketrans("−–‐▲△’", "-----'", "\ufeff\u200b\u200e\u200f")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[¥\\€£₩₹円]|EUR|USD|JPY|GBP|CHF)"
_FORMATTED_NUMBER = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[-+]?) ?(?P<prefix>{_CURRENCY}? ?)(?P<late>[-+]?)"
    rf"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9.,])?)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"(?P<space> ?)(?P<percent>%)?(?P<suffix>{_CURRENCY}?)(?P<last>-?)(?(open)\))"
)
_DIGITS = {
    decimal: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}})"
        rf"(?:[{decimal}][0-9]*)?"
    )
    for decimal, group in (".,", ",.")
}
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,9})?")
_BOUND = re.compile(r"(?:(?P<below>[<≤≦])|[>≥≧])=? ?(?P<after>.+)|(?P<before>.+?) ?(?:(?P<under>未満|以下)|以上|超)")
_WITH_UNIT = re.compile(r"([-+]?[0-9][0-9.,]*) ?([^0-9\s.,/:+-][^0-9\s]{0,7})")


def parse_number(text: str, decimal: str) -> float | None:
    """Return the number that `text` spells when `decimal` is the decimal mark, or None."""
    text = unicodedata.normalize("NFKC", text).translate(_SIGNS).strip()
    if text.startswith('="') and text.endswith('"'):
        text = text[2:-1]
    match = _FORMATTED_NUMBER.fullmatch(text)
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    signs = match["sign"] + match["late"] + match["last"] + ("-" if match["open"] else "")
    integer_part, _, fraction = match["digits"].partition(decimal)
    digits = re.sub("[^0-9]", "", integer_part)
    if len(signs) > 1 or not (digits or fraction):
        return None
    exponent = int((match["exponent"] or "e0")[1:12]) - (2 if match["percent"] else 0)
    value = float(f"{signs}{digits}.{fraction}e{exponent}")
    return value if math.isfinite(value) else None


def symbols_of(text: str) -> NumberFormat:
    """Return a format with the currency symbol or the % sign that a number is written with."""
    match = _FORMATTED_NUMBER.fullmatch(unicodedata.normalize("NFKC", text).translate(_SIGNS).strip())
    if not match:
        return GENERAL
    prefix = match["prefix"].lstrip().replace("\\", "¥")  # Shift-JIS has the yen sign where ASCII has the backslash
    return NumberFormat(prefix, match["suffix"] and match["space"] + match["suffix"], is_percent=bool(match["percent"]))


def parse_plain_number(text: str) -> float | None:
    """Return the number that `text` spells if nothing is lost by storing it as one, and otherwise None.

    A leading zero, a separator, a symbol or more digits than Excel keeps would be lost.
    """
    return float(text) if len(text) <= 16 and _PLAIN.fullmatch(text) else None


def numeric_codes(codes: Iterable[str]) -> list[float]:
    """Return the numbers among some codes for a missing value. Options and models write them with a decimal point."""
    return [number for code in codes if (number := parse_number(code, ".")) is not None]


def parse_bound(text: str, decimal: str) -> float | None:
    """Return the number that stands in for a value beyond a limit of detection, or None for any other text.

    That is half the limit for <0.1, and the limit for >100.
    """
    match = _BOUND.fullmatch(unicodedata.normalize("NFKC", text).strip())
    limit = parse_number(match["after"] or match["before"], decimal) if match else None
    if match is None or limit is None:
        return None
    return limit / 2 if limit > 0 and (match["below"] or match["under"]) else limit


def limit_text(text: str) -> str:
    """Return the limit in a text such as <0.1. Any other text is returned as it is."""
    match = _BOUND.fullmatch(unicodedata.normalize("NFKC", text).strip())
    return match["after"] or match["before"] if match else text


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark that most of these texts need in order to be numbers, or None if they do not show it."""
    votes = 0
    for text in texts:
        if "." in text or "," in text or not text.isascii():
            votes += (parse_number(text, ".") is not None) - (parse_number(text, ",") is not None)
            if abs(votes) >= 20:
                break
    return None if not votes else "." if votes > 0 else ","


def is_unit(text: str) -> bool:
    """Return whether the text is one of the common units, such as kg, °C or m/s."""
    return bool(pattern("values", "unit").fullmatch(unicodedata.normalize("NFKC", text).casefold()))


def split_unit(text: str) -> tuple[str, str] | None:
    """Return ("12", "kg") for "12 kg", or None if the text is not a number followed by a unit."""
    match = _WITH_UNIT.fullmatch(unicodedata.normalize("NFKC", text).translate(_SIGNS).strip())
    return (match[1], match[2]) if match and not pattern("values", "name_suffix").fullmatch(match[2]) else None

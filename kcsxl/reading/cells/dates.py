"""Parsing dates and times as people type them: 2024-01-05, 5/1/24, 5 Jan 2024, 2024年1月5日, 令和6年1月5日, 9:30.

A month, such as 2020/01, 2020年1月 or Jan 2020, is its first day.
"""

import re
import unicodedata
from datetime import datetime, timedelta

from kcsxl.columns import excel_serial

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_ERAS = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988, "昭和": 1925, "s": 1925}
_CLOCK = re.compile(
    r"(?:^|[ t,]+|(?<=\d)[-_])(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?(z| ?[-+]\d\d:?\d\d)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? | ?\([月火水木金土日]\)")
_SPACING = re.compile(r" *([-/年月日]|令和|平成|昭和|(?<=\d)\.|(?<=\d )\.) *")
_ERA = rf"({'|'.join(_ERAS)})(\d{{1,2}}|元)"
_YEAR_FIRST = re.compile(rf"(?:(\d{{4}})|{_ERA})[-/.年 ](\d{{1,2}})[-/.月 ](\d{{1,2}})[日.]?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]| (?=\d+ \d{4}))(\d{1,2})\2(\d{4}|\d{2})")
_MONTH_LAST = re.compile(rf"(?:((?:19|20)\d\d)|{_ERA}(?=年))[-/年](\d{{1,2}})(?:月[分度]?)?")
_MONTH_FIRST = re.compile(r"(\d{1,2})[-/]((?:19|20)\d\d)")
_MONTH_NAMED = re.compile(r"([a-z]{3,9})\.?(?:,?[- /]?((?:19|20)\d\d)|-(\d\d))|((?:19|20)\d\d)[- /]([a-z]{3,9})")
_SEASON = re.compile(r"\d\d(\d\d)[-/](\d\d)")
_NAMED = re.compile(r"(?:(\d{1,2})\.?[- /]?([a-z]{3,9})\.?|([a-z]{3,9})\.?[- ](\d{1,2})),?[- /]?(\d{4}|\d{2})")


def parse_date(text: str, order: str) -> float | None:
    """Return the Excel serial that `text` spells, or None. `order`, "dmy" or "mdy", is for dates such as 1/2/2024."""
    text = _WEEKDAY.sub("", unicodedata.normalize("NFKC", text).strip().casefold())
    time = timedelta()
    if clock := _CLOCK.search(text):
        hours, am_or_pm = int(clock[1]), clock[4]
        if am_or_pm:
            hours = hours % 12 + (12 if am_or_pm == "pm" else 0)
        time = timedelta(hours=hours, minutes=int(clock[2]), seconds=float(clock[3] or 0))
        text = text[: clock.start()]
        if not text:
            return time / timedelta(days=1)
    text = _SPACING.sub(r"\1", " ".join(text.split()))
    parts = _year_month_day(text, order) or _first_of_month(text)
    try:
        return excel_serial(datetime(*parts) + time) if parts else None
    except (ValueError, OverflowError):
        return None


def is_season(text: str) -> bool:
    """Return whether the text is a season such as 2009-10, which runs into the next year and is not October."""
    match = _SEASON.fullmatch(text.strip())
    return bool(match and (int(match[1]) + 1) % 100 == int(match[2]))


def month_number(text: str) -> int:
    """Return the number of a month that is written as Jan, January or 1月, or else 0."""
    key = unicodedata.normalize("NFKC", text).strip(" .").casefold()
    return int(key[:-1]) if re.fullmatch(r"\d\d?月", key) else _month(key) if len(key) > 2 else 0


def _year_month_day(text: str, order: str) -> tuple[int, int, int] | None:
    if match := _YEAR_FIRST.fullmatch(text):
        return _leading_year(match), int(match[4]), int(match[5])
    if match := _YEAR_LAST.fullmatch(text):
        first, second = int(match[1]), int(match[3])
        return (_year(match[4]), second, first) if order == "dmy" else (_year(match[4]), first, second)
    if not _MONTH_NAMED.fullmatch(text) and (match := _NAMED.fullmatch(text)):
        return _year(match[5]), _month(match[2] or match[3]), int(match[1] or match[4])
    return None


def _first_of_month(text: str) -> tuple[int, int, int] | None:
    if match := _MONTH_LAST.fullmatch(text):
        return _leading_year(match), int(match[4]), 1
    if match := _MONTH_FIRST.fullmatch(text):
        return int(match[2]), int(match[1]), 1
    if match := _MONTH_NAMED.fullmatch(text):
        return _year(match[2] or match[3] or match[4]), _month(match[1] or match[5]), 1
    return None


def _month(word: str) -> int:
    """Return the number of the month that starts with this word, or else 0, which no date has."""
    return next((number for number, name in enumerate(_MONTHS, 1) if name.startswith(word)), 0)


def _leading_year(match: re.Match[str]) -> int:
    return int(match[1]) if match[1] else _ERAS[match[2]] + int(match[3].replace("元", "1"))


def _year(digits: str) -> int:
    """Return the year that two or four digits spell. Two digits are read as Excel reads them."""
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < 30 else 1900)

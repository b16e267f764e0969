"""How the user writes a column's numbers, such as £6,140 or 12.5%: as a spreadsheet's format code, and as text."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|[#0?.,]*[#0?][#0?.,]*|.', re.IGNORECASE | re.DOTALL)
_DIGITS = re.compile(r"(?P<whole>[#?,]*0?|[#?]*,[#?0]+)(?:\.(?P<fraction>[#0?]*))?(?P<thousands>,*)")
_NOT_LITERAL = re.compile(r"[A-Za-z@/]|\[[<>=hms]")
"""The start of a token that makes a format one for dates, text, fractions, exponents or conditions."""
_LONGEST_AFFIX = 20
_MOST_DECIMALS = 12


@dataclass(frozen=True)
class NumberFormat:
    """The parts of a number format that carry over to other figures in the same unit. The default is General."""

    prefix: str = ""
    suffix: str = ""
    decimals: int | None = None
    """None shows as many as a value has."""
    is_grouped: bool = False
    """Whether thousands are separated."""
    is_percent: bool = False
    thousands: int = 0
    """How many times a value is divided by 1,000 to be shown, as in £12k."""

    @staticmethod
    def parse(code: str) -> "NumberFormat":
        """Return the format of positive numbers in a spreadsheet's code, or General if it is not one for amounts."""
        affixes, digits, is_percent = ["", ""], None, False
        for token in _TOKEN.findall(code):
            if token == ";":
                break
            if token == "%":
                is_percent = True
            elif token.casefold() == "general" or token[0] in "#0?" or (token[0] in ".," and len(token) > 1):
                if digits is not None:
                    return GENERAL
                digits = token
            elif _NOT_LITERAL.match(token):
                return GENERAL
            else:
                affixes[digits is not None] += _literal(token)
        prefix, suffix = affixes[0].lstrip(), affixes[1].rstrip()
        if digits is None or not all(len(text) <= _LONGEST_AFFIX for text in affixes):
            return GENERAL
        if digits.casefold() == "general":
            return NumberFormat(prefix, suffix)
        if not (parts := _DIGITS.fullmatch(digits)):
            return GENERAL
        whole = parts["whole"].rstrip(",")
        thousands = len(digits) - len(digits.rstrip(","))
        return NumberFormat(prefix, suffix, len(parts["fraction"] or ""), "," in whole, is_percent, thousands)

    @property
    def code(self) -> str:
        """The format as a cell or a chart's axis takes it."""
        digits = "General"
        if self.decimals is not None:
            digits = ("#,##0" if self.is_grouped else "0") + ("." + "0" * self.decimals if self.decimals else "")
            digits += "," * self.thousands + "%" * self.is_percent
        return _quoted(self.prefix) + digits + _quoted(self.suffix)

    @property
    def has_unit(self) -> bool:
        """Whether a number is shown with more than its digits."""
        return bool(self.prefix or self.suffix or self.is_percent or self.thousands)

    def text(self, value: float, signed: bool = False) -> str:
        """Return a value as a cell in this format shows it."""
        if not math.isfinite(value):
            return str(value)
        size, grouping = abs(value) * self._factor, "," * self.is_grouped
        if self.decimals is not None:
            digits = f"{size * (1 + 1e-14):{grouping}.{self.decimals}f}"  # a spreadsheet rounds a half up
        else:
            digits = f"{size:{grouping}.0f}" if 1e7 <= size < 1e15 else f"{size:{grouping}.7g}"
        sign = "" if not digits.strip("0.") else "-" if value < 0 else "+" * signed
        return f"{sign}{self.prefix}{digits}{'%' * self.is_percent}{self.suffix}"

    def rounded_text(self, value: float, digits: int = 3, signed: bool = False) -> str:
        """Return an estimate, such as an RMSE, with about so many digits: £1,284, £12.50, 3.21% or 0.0456."""
        if value and not 1e-6 <= abs(value) * self._factor < 1e15:
            rounded = float(f"{value:.{digits}g}")
            return replace(self, decimals=None).text(rounded, signed)
        shown = replace(self, decimals=0).with_digits(value, digits)
        if self.prefix and self.decimals == 0 and abs(value) * self._factor >= 10:  # prices that are in whole pounds
            shown = replace(shown, decimals=0)
        return shown.text(value, signed)

    def with_digits(self, size: float, digits: int = 3) -> "NumberFormat":
        """Return the format with enough decimals to show so many digits of a number of this size."""
        shown = abs(size) * self._factor
        needed = digits - 1 - math.floor(math.log10(shown) + 1e-9) if 0 < shown < math.inf else 0
        return self._with_decimals(max(self.decimals or 0, needed), is_grouped=True)

    def for_estimates(self, values: Iterable[float]) -> "NumberFormat":
        """Return the format for predictions like these. It shows their size and, within seven digits, how they differ.

        A number with no format of its own gets no separator below 10,000, since it may be a year.
        """
        known = [value for value in values if math.isfinite(value)] or [0.0]
        size, spread = max(map(abs, known)), max(known) - min(known)
        shown = self.with_digits(size, 5 if self == GENERAL else 3).with_digits(
            max(spread, size / 1e4) if spread else 0
        )
        return replace(shown, is_grouped=size >= 1e4) if self == GENERAL else shown

    def for_steps(self, step: float) -> "NumberFormat":
        """Return the format for the ticks of an axis, which has only the decimals that its round step needs."""
        if not self.has_unit:
            return NumberFormat(decimals=0, is_grouped=True) if step >= 1000 and not step % 1 else GENERAL
        return replace(self, decimals=0, is_grouped=self.is_grouped or step * self._factor >= 1000).for_exactly([step])

    def for_exactly(self, values: Iterable[float]) -> "NumberFormat":
        """Return the format with as many more decimals as it takes to round none of these values."""
        if self.decimals is None:
            return self
        decimals = self.decimals
        for shown in (value * self._factor for value in values):
            while decimals < _MOST_DECIMALS and not math.isclose(round(shown, decimals), shown, rel_tol=1e-8):
                decimals += 1
        return self if decimals == self.decimals else self._with_decimals(decimals, self.is_grouped)

    def _with_decimals(self, decimals: int, is_grouped: bool) -> "NumberFormat":
        is_money_with_one = decimals == 1 and self.prefix and not self.thousands  # nobody writes £12.5
        return replace(self, decimals=2 if is_money_with_one else min(decimals, _MOST_DECIMALS), is_grouped=is_grouped)

    @property
    def _factor(self) -> float:
        return (100.0 if self.is_percent else 1.0) / 1000.0**self.thousands


GENERAL = NumberFormat()


def _literal(token: str) -> str:
    """Return the text that a token of a code shows. Padding and colours show none, and [$£-809] shows £."""
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    return "" if token[0] in "_*" else token[1:-1] if token[0] == '"' else token[-1]


def _quoted(text: str) -> str:
    """Return text as a literal in a code, which can hold no quotation mark, and which a backslash could leave open."""
    text = "".join(filter(str.isprintable, text.replace("\xa0", " "))).replace('"', "″").replace("\\", "¥")
    return f'"{text}"' if text else ""

"""Messages and their translation. Everything that kcsxl says goes through here, and through one gettext catalogue.

Text is a literal template, never an f-string or a sum of pieces, so that it can be extracted and translated.
Beside those of `str.format`, a template has these fields:

    {column!q}                    a user's text, in quotes
    {rows:5}, {columns!q:8}       a list, of which that many are shown
    {--ignore}, {--task:regress}  an option, and one with a value, as the front end at hand spells it
"""

import gettext
import io
import locale
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from kcsxl.columns import label_text

OptionFormat = Callable[[str, str], str | None]
"""A function that writes an option and its value as one front end does, or returns None if that lacks the option."""

LANGUAGES = ("en", "ja")
CATALOGUES = Path(__file__).with_name("locale")
_chosen_language: ContextVar[str | None] = ContextVar("language", default=None)
_follows_workbooks: ContextVar[bool] = ContextVar("follows_workbooks", default=False)


def language() -> str:
    """Return the code of the language in use."""
    return _chosen_language.get() or _system_language()


@contextmanager
def using_language(chosen: str | None) -> Iterator[None]:
    """Show messages in this language within the block. None keeps the language as it is."""
    token = _chosen_language.set(chosen or _chosen_language.get())
    try:
        yield
    finally:
        _chosen_language.reset(token)


@contextmanager
def following_workbooks(chosen: str | None) -> Iterator[None]:
    """Show messages in this language within the block or, given None, in that of the workbook being worked on."""
    token = _follows_workbooks.set(chosen is None)
    try:
        with using_language(chosen):
            yield
    finally:
        _follows_workbooks.reset(token)


def follow_workbook(code: str | None) -> None:
    """Take up a workbook's language for the rest of a block of `following_workbooks`. Elsewhere nothing changes."""
    if code and _follows_workbooks.get():
        _chosen_language.set(code)


@cache
def _system_language() -> str:
    """Return the code of the system's language. Windows names its locale Japanese_Japan, and the others ja_JP."""
    names = [os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")]
    name = next(filter(None, names), None) or locale.setlocale(locale.LC_CTYPE)
    return next((code for code in LANGUAGES if name.lower().startswith(code)), "en")


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    import polib

    return gettext.GNUTranslations(
        io.BytesIO(polib.pofile(str(CATALOGUES / f"{code}.po"), encoding="utf-8").to_binary())
    )


def flag(option: str, value: str = "") -> str:
    """Return an option and its value as they are written on the command line."""
    dashes = "-" if len(option) == 1 and option != "f" else "--"
    shown = value if re.fullmatch(r"[\w.=+-]*", value) else f'"{value}"'
    return f"{dashes}{option.replace('_', '-')} {shown}".rstrip()


class Message:
    """A statement and its remedies, which are translated and formatted only when they are shown.

    A front end leaves out each remedy that needs an option which it does not take.
    """

    def __init__(self, cause: str, /, *remedies: "str | Message", **values: Any) -> None:
        self.template, self.remedies, self.values = cause, remedies, values

    def cause(self, option_format: OptionFormat = flag) -> str:
        """Return the statement as text."""
        return _MessageFormatter(option_format).text(self.template, self.values)

    def remedy(self, option_format: OptionFormat = flag) -> str:
        """Return as text the remedies that this front end can offer."""
        offered = []
        for remedy in self.remedies:
            formatter = _MessageFormatter(option_format)
            text = (
                formatter.text(remedy, self.values) if isinstance(remedy, str) else formatter.format_field(remedy, "")
            )
            if formatter.options_available:
                offered.append(text)
        return paragraph(offered)

    def render(self, option_format: OptionFormat = flag) -> str:
        """Return the statement and then its remedies, as text."""
        return paragraph([self.cause(option_format), self.remedy(option_format)])

    def __str__(self) -> str:
        return self.render()


def _(template: str, /, **values: Any) -> str:
    """Return text for a sheet or the terminal, translated and formatted at once."""
    return Message(template, **values).cause()


def plural(one: str, many: str, count: int) -> str:
    """Return the singular or the plural template, translated and filled in with {count}."""
    return _catalogue(language()).ngettext(one, many, int(count)).format(count=count)


@dataclass(frozen=True)
class RowCount:
    """A value for a template, which reads "1 row", "2 rows" and so on. It is translated only when it is shown."""

    rows: int

    def __format__(self, format_spec: str) -> str:
        return plural("{count:,} row", "{count:,} rows", self.rows)


def quoted(value: object, limit: int = 60) -> str:
    """Return a user's text as it goes into a message: in quotes, on one line and not too long."""
    text = " ".join(label_text(value).split())
    return _('"{text}"', text=text if len(text) <= limit else text[: limit - 1] + "…")


def short_list(items: Sequence[object], limit: int = 3) -> str:
    """Return the first few items as a phrase: "C14, C20, C21 and 2 more"."""
    shown = [str(item) for item in items[:limit]]
    if len(items) > limit:
        shown.append(_("{count:,} more", count=len(items) - limit))
    if len(shown) < 2:
        return "".join(shown)
    return _("{others} and {last}", others=_(", ").join(shown[:-1]), last=shown[-1])


def paragraph(sentences: Iterable[str]) -> str:
    """Return sentences as one text. Japanese has no space after its full stop."""
    return "".join(text if text.endswith("。") else f"{text} " for text in sentences if text).rstrip()


def one_per_line(messages: Sequence[Message]) -> Message:
    """Return one message that shows each of these on a line of its own.

    They are joined in halves, so that a thousand do not nest a thousand deep.
    """
    if len(messages) == 1:
        return messages[0]
    half = len(messages) // 2
    return Message("{first}\n{second}", first=one_per_line(messages[:half]), second=one_per_line(messages[half:]))


class OptionName(str):
    """A value that is shown as the front end spells the option of this name."""


class _MessageFormatter(Formatter):
    """The formatter of templates, which also records whether the front end takes every option that they name."""

    def __init__(self, option_format: OptionFormat) -> None:
        self.option_format, self.options_available = option_format, True

    def text(self, template: str, values: dict[str, Any]) -> str:
        return self.vformat(_catalogue(language()).gettext(template), (), values)

    def get_value(self, key: Any, args: Any, kwargs: Any) -> Any:
        return OptionName(key[2:].replace("-", "_")) if key.startswith("--") else kwargs[key]

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        if conversion is None:
            return value
        return [quoted(item) for item in value] if isinstance(value, list | tuple) else quoted(value)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, OptionName):
            written = self.option_format(value, format_spec)
            self.options_available &= written is not None
            return written or value
        if isinstance(value, Message):
            return paragraph([self.text(value.template, value.values), value.remedy(self.option_format)])
        if isinstance(value, list | tuple):
            return short_list(value, int(format_spec or 3))
        return format(value, format_spec)

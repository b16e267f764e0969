"""The word lists, which are kept in vocabulary.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from kcsxl.columns import label_key


def header_key(name: str) -> str:
    """Return a header's key, with the words of StoreID or zipCode set apart."""
    return label_key(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))


def is_headed(name: str, *kinds: str) -> bool:
    """Return whether a header is among the words for these kinds of column."""
    return bool(pattern("headers", *kinds).fullmatch(header_key(name)))


@cache
def pattern(section: str, *names: str) -> re.Pattern[str]:
    """Return the expression that matches any of these entries."""
    entries = [_sections()[section][name] for name in names]
    return re.compile("|".join(entry if isinstance(entry, str) else "|".join(entry) for entry in entries))


def words(name: str) -> frozenset[str]:
    return frozenset(_sections()["words"][name].split())


@cache
def _sections() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))

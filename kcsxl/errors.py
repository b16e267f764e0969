"""The errors a user can act on. Each message names the place, the cause and the remedy."""

from collections.abc import Sequence


class KcsxlError(ValueError):
    """Base of every error whose message is written for the user."""


class InputError(KcsxlError):
    """The data, a file or an option cannot be used as it is."""


class NoSolutionError(KcsxlError):
    """The dual problem has no maximum, or none that float64 can reach."""


class OutputError(KcsxlError):
    """The result could not be written. Nothing was changed."""


class LockedError(OutputError):
    """Another program, usually Excel, holds the output open."""


def quoted(value: object, limit: int = 40) -> str:
    """A user's text as it goes into a message: in quotes, on one line and not too long."""
    text = " ".join(str(value).split())
    return f'"{text if len(text) <= limit else text[: limit - 1] + "…"}"'


def some(items: Sequence[object], limit: int = 3) -> str:
    """The first few of many places: "C14, C20, C21 and 2 more"."""
    shown = [str(item) for item in items[:limit]]
    if len(items) > limit:
        shown.append(f"{len(items) - limit:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", "5,300 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

"""Turning the table of options into Typer's parameters and help. Values stay text here, and the API checks them."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from kcsxl.messages import Message, _, flag
from kcsxl.options import OPTIONS, SWITCH


def option(name: str, metavar: str | None, text: object, group: object) -> Any:
    """Return the Typer option of this name, with its help text under the heading `group`."""
    flags = {"output": ["-o", "--output"], "C": ["-C", "--C"]}.get(name, [flag(name)])
    return typer.Option(*flags, metavar=metavar, help=str(text), show_default=False, rich_help_panel=str(group))


def with_options(*groups: Message) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a decorator that replaces a command's **options with the options of these groups.

    An option that takes a list may be given more than once, and its lists are joined.
    """
    lists = {name for name, row in OPTIONS.items() if row.group in groups and row.values.is_list}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_lists_joined(**given: Any) -> None:
            command(**given | {name: ",".join(given[name]) if given[name] else None for name in lists})

        signature = inspect.signature(command)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        for name, row in OPTIONS.items():
            if row.group not in groups:
                continue
            declared = option(name, row.values.placeholder, row.help, row.group)
            kind: Any = Annotated[list[str] | None, declared] if name in lists else Annotated[str | None, declared]
            if row.values is SWITCH:
                kind = Annotated[bool | None, option(f"{name}/{flag(f'no_{name}')}", None, row.help, row.group)]
            parameters.append(
                inspect.Parameter(name.lower(), inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            )
        with_lists_joined.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        with_lists_joined.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_lists_joined

    return decorate


def _translated(help_text: str) -> str:
    """Return the help with Typer's own words translated, which Typer has no way to do."""
    for english, own in {
        "Usage:": _("Usage:"),
        "Options:": _("Options:"),
        "Commands:": _("Commands:"),
        "[required]": _("[required]"),
        "Show this message and exit.": _("Show this message and exit."),
    }.items():
        help_text = help_text.replace(english, own)
    return help_text


class MainHelp(TyperGroup):
    """The top-level command, with its help translated."""

    def get_help(self, ctx: Any) -> str:
        return _translated(super().get_help(ctx))


class GroupedHelp(TyperCommand):
    """A command whose help is plain text with the options in groups.

    Typer shows groups only in its boxed help, which a Japanese or a piped console garbles.
    """

    def get_help(self, ctx: Any) -> str:
        return _translated(super().get_help(ctx))

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            usual = _("Arguments") if parameter.param_type_name == "argument" else _("Options")
            groups[getattr(parameter, "rich_help_panel", None) or usual].append(parameter.get_help_record(ctx))
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)

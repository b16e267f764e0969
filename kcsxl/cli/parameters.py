"""Turning the table of options into Click's parameters and help. Values stay text here, and the API checks them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from kcsxl.cli import usage_errors
from kcsxl.messages import Message, _, flag
from kcsxl.options import OPTIONS, SWITCH

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class GroupedOption(click.Option):
    """An option that the help lists under the heading of its group."""

    def __init__(self, names: Sequence[str], group: object, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.group = str(group)


class DescribedArgument(click.Argument):
    """An argument that the help describes."""

    def __init__(self, names: Sequence[str], about: str, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.about = about

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return str(self.metavar), f"{self.about}  {_('[required]')}" if self.required else self.about


def argument(name: str, about: str, metavar: str | None = None, **settings: Any) -> Decorator:
    """Return the decorator that adds an argument. It is a path, unless the `settings` give another type."""
    settings = {"type": Path, "metavar": metavar or name.upper()} | settings
    return click.argument(name, cls=DescribedArgument, about=about, **settings)


def option(name: str, metavar: str | None, text: object, group: object, **settings: Any) -> Decorator:
    """Return the decorator that adds an option. With no `metavar` it is a flag."""
    flags = {"output": ["-o", "--output"], "C": ["-C", "--C"]}.get(name, [flag(name)])
    settings |= {"metavar": metavar} if metavar else {"is_flag": True}
    return click.option(*flags, cls=GroupedOption, group=group, help=str(text), **settings)


def options_of(*groups: Message) -> Decorator:
    """Return the decorator that adds the options of these groups.

    An option that takes a list may be given more than once, and its lists are joined.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for name, row in reversed(OPTIONS.items()):
            if row.group in groups and row.values is SWITCH:
                command = option(f"{name}/{flag(f'no_{name}')}", None, row.help, row.group, default=None)(command)
            elif row.group in groups:
                settings = {"multiple": True, "callback": _joined} if row.values.is_list else {}
                command = option(name, row.values.placeholder, row.help, row.group, **settings)(command)
        return command

    return decorate


def _joined(context: click.Context, parameter: click.Parameter, lists: Sequence[str]) -> str | None:
    return ",".join(lists) if lists else None


class GroupedHelp(click.Command):
    """A command whose help and errors are translated, and whose help has the options in groups."""

    allow_extra_args = True  # so that `parse_args` can word that error too

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with usage_errors.reworded(ctx):
            rest = super().parse_args(ctx, args)
        if rest and not isinstance(self, click.Group):
            usage_errors.refuse(ctx, usage_errors.left_over(rest))
        return rest

    def get_help(self, ctx: click.Context) -> str:
        text = super().get_help(ctx)
        for english, own in {
            "Usage:": _("Usage:"),
            "Commands:": _("Commands:"),
            "Show this message and exit.": _("Show this message and exit."),
        }.items():
            text = text.replace(english, own)
        return text

    def get_short_help_str(self, limit: int = 0) -> str:
        """Return the whole first paragraph, which Click would cut off in mid-sentence."""
        return str(self.help).partition("\n")[0]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            usual = _("Arguments") if isinstance(parameter, click.Argument) else _("Options")
            if record := parameter.get_help_record(ctx):
                groups[parameter.group if isinstance(parameter, GroupedOption) else usual].append(record)
        for title, records in groups.items():
            with formatter.section(title):
                formatter.write_dl(records)


class Commands(click.Group, GroupedHelp):
    """The top-level command. Its help lists the others in the order in which they are defined."""

    command_class = GroupedHelp

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        shown = [name for name, command in self.commands.items() if not command.hidden]
        return self.commands.get(cmd_name) or usage_errors.refuse(ctx, usage_errors.no_such(cmd_name, shown))

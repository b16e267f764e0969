"""Click's errors for a mistyped command line, in kcsxl's own words and so in the user's language."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NoReturn

import click

from kcsxl.cli import BAD_INPUT, terminal
from kcsxl.messages import Message, _


def refuse(context: click.Context, message: Message) -> NoReturn:
    """Say what is wrong and where the help is, and end the command."""
    terminal.say(message, _("For help, run: {command} --help", command=context.command_path), error=True)
    context.exit(BAD_INPUT)


def no_such(name: str, known: Sequence[str]) -> Message:
    """Return the message for an unknown command or option."""
    hints = [Message("Did you mean {name}?", name=close) for close in get_close_matches(name, known, 1, 0.7)]
    if name.startswith("-"):
        return Message("There is no option {name!q} here.", *hints, name=name)
    return Message("There is no command {name!q}.", *hints, name=name)


def left_over(arguments: Sequence[str]) -> Message:
    return Message(
        "The command has no use for {names!q:3}.",
        "If a name has spaces, put it in double quotes.",
        "Join several columns with commas.",
        names=arguments,
    )


@contextmanager
def reworded(context: click.Context) -> Iterator[None]:
    """Refuse any mistake that Click finds within the block."""
    parameters = context.command.get_params(context)
    options = {flag: each for each in parameters for flag in (*each.opts, *each.secondary_opts) if flag.startswith("-")}
    try:
        yield
    except click.NoSuchOption as error:
        refuse(context, no_such(error.option_name, list(options)))
    except click.BadOptionUsage as error:
        refuse(context, _what_it_takes(options[error.option_name], context))
    except click.BadParameter as error:
        assert error.param
        refuse(context, _what_it_takes(error.param, context))


def _what_it_takes(parameter: click.Parameter, context: click.Context) -> Message:
    """Return the message for a value that is missing, wrong or not wanted."""
    flag, value = parameter.opts[-1], parameter.make_metavar(context)
    if not isinstance(parameter, click.Option):
        return Message("The command needs {value}. {about}", value=value, about=getattr(parameter, "about", ""))
    if parameter.is_flag:
        return Message("{flag} takes no value.", flag=flag)
    if isinstance(parameter.type, click.types.IntParamType | click.types.FloatParamType):
        return Message("{flag} needs a plain number of 0 or more.", flag=flag)
    return Message("{flag} needs a value, as in {flag} {value}.", flag=flag, value=value)
